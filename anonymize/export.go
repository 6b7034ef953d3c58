package anonymize

import (
	"slices"
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// export is a checked ledger with a summary of each record.
type export struct {
	*verify.Ledger
	name    string
	records *compact.Column[record]
	kept    *keptRows
	// liftedGaps counts the gaps that attestations account for.
	liftedGaps int
}

type record struct {
	digest seal.Digest
	// textRedacted is set if all of its GroupText is the marker.
	textRedacted bool
}

func (t *trial) open(path string, options verify.Options, extensions ...verify.Extension) (_ *export, err error) {
	e := &export{name: path}
	t.opening = e
	summarise := func(l *verify.Ledger) (verify.Hooks, error) {
		e.records = new(compact.Column[record])
		e.kept = new(keptRows)
		return verify.Hooks{Visitor: func() ledger.Visitor {
			digester := seal.NewDigester(t.salt, l.Description, nil)
			return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
				*e.records.At(row.Index) = record{digester.Digest(row), seal.TextRedacted(row)}
				if t.before != nil && t.differsInContent(row.Index) {
					e.kept.keep(row)
				}
			}}
		}}, nil
	}
	options.Extensions = slices.Concat(options.Extensions, []verify.Extension{summarise}, extensions)
	if e.Ledger, err = openOneFile(t.ctx, options, path); err != nil {
		return nil, err
	}
	for _, use := range e.Summary.Attestations {
		e.liftedGaps += use.LiftedGaps
	}
	return e, nil
}

// differsInContent reports whether a record of the export that is being opened differs, in more than its hashes,
// from the one that the earlier export has at that index.
func (t *trial) differsInContent(index int) bool {
	changed := t.opening.records.At(index).digest.Differs(&t.before.records.At(index).digest)
	return changed&^seal.GroupsOf(field.GroupHashes) != 0
}

func (e *export) record(position int) *record { return e.records.At(e.Index(position)) }

// has reports whether any record has a top-level member.
func (e *export) has(name string) bool {
	if e.Description.Index(name) >= 0 {
		return e.Present(name) > 0
	}
	return slices.Contains(e.Unlisted, name) || len(e.Unlisted) == ledger.MaxUnlisted
}

// otherTables lists the tables beside the ledger's. Where that has no name, the others are parts of its records.
func otherTables(own *formats.Table) ([]*formats.Table, error) {
	var tables []*formats.Table
	for t, err := range own.File.Tables() {
		if err != nil {
			return nil, err
		}
		if t != own && own.Name != "" {
			tables = append(tables, t)
		}
	}
	return tables, nil
}

// readableTables is otherTables without those in which a full-text index packs its words.
func readableTables(own *formats.Table) ([]*formats.Table, error) {
	tables, err := otherTables(own)
	parts := partsOfIndexes(tables)
	return slices.DeleteFunc(tables, func(t *formats.Table) bool { return slices.Contains(parts, t) }), err
}

func partsOfIndexes(tables []*formats.Table) (parts []*formats.Table) {
	for _, index := range formats.FullTextIndexes(tables) {
		parts = append(parts, index.Parts...)
	}
	return parts
}

// eachRecord is Table.Each that passes over what is no record, which the search sees as plain text.
func eachRecord(t *formats.Table, visit func(index int, r *formats.Record) error) error {
	return t.Scan(nil, func() formats.Worker {
		return formats.Worker{Commit: func(b *formats.Batch) error {
			for i := range b.Records {
				if err := visit(b.First+i, &b.Records[i]); err != nil {
					return err
				}
			}
			return nil
		}}
	})
}

// maxListed is how many findings of one code, and how many runs, an attestation lists.
const maxListed = 1000

// findings are those of the erasure, which are kept apart from those of either chain.
type findings struct {
	listed []finding.Finding
	totals map[finding.Code]int
}

func (f *findings) add(found finding.Finding) {
	if f.totals == nil {
		f.totals = map[finding.Code]int{}
	}
	f.totals[found.Code]++
	if f.totals[found.Code] <= maxListed {
		f.listed = append(f.listed, found)
	}
}

func (f *findings) report(code finding.Code, format string, args ...any) {
	f.add(finding.New(code, format, args...))
}

// about makes a finding name a row, by its position if its id would show the person.
func (t *trial) about(row *ledger.Row, f finding.Finding) finding.Finding {
	return t.placed(f, row.ID(), row.Position, row.Place())
}

func (t *trial) placed(f finding.Finding, id string, position int, place string) finding.Finding {
	f.Record = id
	f.Position = position
	f.Place = place
	if t.Subjects.In(id) {
		f.Record = strconv.Itoa(position)
	}
	return f
}

// memberName names a record's member, by its position if the name would show the person.
func (s *Subjects) memberName(record *formats.Value, place int) string {
	name := string(record.Items[place].Name)
	if len(name) > 60 {
		return "[member " + strconv.Itoa(place+1) + "]"
	}
	return s.Hide(name, "member %d", place+1)
}
