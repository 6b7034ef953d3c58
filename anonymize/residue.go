package anonymize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/match"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// leftoverSearch is the state of the search for the person in the later export.
type leftoverSearch struct {
	finders []*finder
	// hit is set for each record that holds the person.
	hit     *compact.Column[bool]
	extents []formats.Extent
	packed  packedPieces
}

func (t *trial) newFinder() *finder {
	f := t.Subjects.newFinder()
	t.search.finders = append(t.search.finders, f)
	return f
}

// searchRecords joins the first pass. It only marks records: the few that it marks are read again.
func (t *trial) searchRecords(*verify.Ledger) (verify.Hooks, error) {
	t.search.hit, t.search.extents = new(compact.Column[bool]), nil
	if t.Subjects == nil {
		return verify.Hooks{}, nil
	}
	return verify.Hooks{Visitor: func() ledger.Visitor {
		f := t.newFinder()
		var extents []formats.Extent
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			*t.search.hit.At(row.Index), extents = f.holds(&row.Value), appendExtent(extents, row.Record)
		}, Commit: func() error {
			t.search.extents, extents = append(t.search.extents, extents...), extents[:0]
			return nil
		}}
	}}, nil
}

func appendExtent(extents []formats.Extent, r *formats.Record) []formats.Extent {
	if r.Raw == nil {
		return extents
	}
	return append(extents, formats.Extent{Offset: r.Offset, Size: int64(len(r.Raw))})
}

// searchRest reports the marked records, and searches all else that was handed over.
func (t *trial) searchRest() error {
	if t.Subjects == nil {
		return nil
	}
	f, after := t.newFinder(), t.after
	err := after.Each(func(position int) bool { return *t.search.hit.At(after.Index(position)) }, func(row *ledger.Row, _ *ledger.Entry) error {
		t.reportMembers(f, &row.Value, "", func(finding finding.Finding) finding.Finding { return t.about(row, finding) })
		return nil
	})
	if err != nil {
		return err
	}
	tables, err := otherTables(after.Table())
	if err == nil {
		err = t.searchFile(f, after.Table().File, "", tables, t.search.extents)
	}
	err = errors.Join(err, t.searchBeside(f, "events", t.Verify.Events), t.searchBeside(f, "anchors", t.Verify.Anchors))
	if f.searcher.Incomplete() {
		t.report(finding.NotSearched, "A value expands to more than %d MiB or has more than %d layers of encodings, "+
			"and was searched only in part.", match.MaxUnpacked>>20, match.MaxLayers)
	}
	return err
}

func (t *trial) searchBeside(f *finder, kind, path string) error {
	if path == "" {
		return nil
	}
	file, err := formats.ReadJSON(context.TODO(), formats.InputAt(path, nil), kind == "events")
	if err != nil {
		return fmt.Errorf("--%s %s: %w", kind, path, err)
	}
	defer func() { _ = file.Close() }()
	var tables []*formats.Table
	for table, err := range file.Tables() {
		if err != nil {
			return fmt.Errorf("--%s %s: %w", kind, path, err)
		}
		table.Claim(nil)
		tables = append(tables, table)
	}
	first := len(t.listed)
	err = t.searchFile(f, file, " of the "+kind+" file", tables, nil)
	for i := range t.listed[first:] {
		t.listed[first+i].Ledger = kind
	}
	return err
}

func (t *trial) searchFile(f *finder, file *formats.File, of string, tables []*formats.Table, extents []formats.Extent) error {
	for i, table := range tables {
		in := cmp.Or(of, " of the table "+t.tableName(table, i))
		if table.Computed && table.Columns != nil {
			t.report(finding.NotSearched, "The rows%s have computed columns, and reading them would run the file's own code.", in)
		}
		if table.Computed && slices.ContainsFunc(tables, func(o *formats.Table) bool { return o.Named(table.Name+"_data") || o.Named(table.Name+"_segments") }) {
			t.report(finding.NotSearched, "The full-text index%s keeps words in a packed form. Rebuild or drop it.", in)
		}
		err := eachRecord(table, func(index int, r *formats.Record) error {
			extents = appendExtent(extents, r)
			t.reportMembers(f, &r.Value, " in "+table.Place(index, r)+in, func(finding finding.Finding) finding.Finding {
				finding.Place = table.Place(index, r) + in
				return finding
			})
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, other := range t.search.finders {
		f.searcher.Learn(other.searcher)
	}
	last := ""
	return file.Leftovers(extents, func(l formats.Leftover) {
		if finding, found := t.inLeftover(f, l, of); found && finding.Message != last {
			t.add(finding)
			last = finding.Message
		}
	})
}

func (t *trial) tableName(table *formats.Table, i int) string {
	return fmt.Sprintf("%.60s", t.Subjects.Hide(table.Name, "other table %d", i+1))
}

func (t *trial) inLeftover(f *finder, l formats.Leftover, of string) (hit finding.Finding, found bool) {
	code, r := finding.FileResidue, looseBytes
	if l.Area.Current() {
		code, r = finding.LiveResidue, wholeWords
	}
	if numbers := f.find(l.Text, r); numbers != nil {
		hit = finding.New(code, "%s in %s%s (%s).", t.noteFound(numbers), l.Area, of, l.Place)
	} else if !l.Area.Current() && t.search.packed.in(l.Text) {
		hit = finding.New(code, "A piece of an erased compressed value that held the person is in %s (%s).", l.Area, l.Place)
	}
	if hit.Code == "" {
		return hit, false
	}
	hit.Place = l.Place
	return hit, true
}

// reportMembers reports each member of a record that holds the person. Deeper names are content, and are not given.
func (t *trial) reportMembers(f *finder, record *formats.Value, where string, locate func(finding.Finding) finding.Finding) {
	if !f.holds(record) {
		return
	}
	split := f.splitNames(record)
	for place := range record.Items {
		found := map[int]bool{}
		f.collect(&record.Items[place], found)
		for _, name := range split {
			for _, m := range name.matches {
				if slices.Contains(name.places, place) {
					found[m.Line] = true
				}
			}
		}
		if len(found) > 0 {
			name := t.Subjects.memberName(record, place)
			finding := finding.New(finding.LiveResidue, "%s in %s%s.", t.noteFound(slices.Collect(maps.Keys(found))), name, where)
			finding.Field = name
			t.add(locate(finding))
		}
	}
}

// noteFound words identifiers by their numbers, as the start of a sentence.
func (t *trial) noteFound(numbers []int) string {
	var words []string
	for _, number := range slices.Sorted(slices.Values(numbers)) {
		t.foundAfter[number], words = true, append(words, strconv.Itoa(number))
	}
	if len(words) == 1 {
		return "Identifier " + words[0] + " is"
	}
	return "Identifiers " + strings.Join(words, ", ") + " are"
}

// packedPieces knows erased values that were stored compressed, as base64.
// The middle of such a value cannot be decoded alone, and can be once its pages are put together.
type packedPieces map[uint64]bool

// Any 64 characters of a value contain one whole piece.
const pieceSize, pieceStep = 48, 16

var pieceSeed = maphash.MakeSeed()

func (p packedPieces) add(stored []byte) {
	// The first piece is mostly a header, which other values share.
	for at := pieceStep; at+pieceSize <= len(stored); at += pieceStep {
		p[maphash.Bytes(pieceSeed, stored[at:at+pieceSize])] = true
	}
}

func (p packedPieces) in(text []byte) bool {
	for len(p) > 0 && len(text) >= pieceSize {
		run := span(text, &base64Digits)
		for at := 0; at+pieceSize <= run; at++ {
			if p[maphash.Bytes(pieceSeed, text[at:at+pieceSize])] {
				return true
			}
		}
		text = text[min(run+1, len(text)):]
	}
	return false
}
