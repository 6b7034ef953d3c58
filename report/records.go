package report

import (
	"slices"
	"strings"
	"time"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// record is what a report may say of one record: nothing of its content.
type record struct {
	position       int
	id, run, place string
	time           time.Time
	hash, link     string
	entry          ledger.Entry
}

// gatherRecords reads the wanted records again, once their flags are final.
func (d *Draft) gatherRecords(l *verify.Ledger) (verify.Hooks, error) {
	return verify.Hooks{Finish: func() error {
		wanted := func(position int) bool { return d.settings.Records || l.At(position).Has(ledger.IsRedacted) }
		var positions []int
		for position := 1; position <= l.Len(); position++ {
			if wanted(position) {
				positions = append(positions, position)
			}
		}
		records := make([]record, len(positions))
		d.records[l.Summary] = records
		return l.Revisit(wanted, func() ledger.Visitor {
			return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
				slot, _ := slices.BinarySearch(positions, row.Position)
				records[slot] = record{
					position: row.Position, id: row.ID(), run: row.RunID(), place: row.Place(),
					time: verify.StepOf(row).Time, entry: *e,
					hash: field.Digest(&formats.Value{Text: row.Hash()}), link: field.Digest(row.Role(field.RoleLink)),
				}
			}}
		})
	}}, nil
}

func (r *record) status() string {
	var words []string
	for _, state := range []struct {
		flag ledger.Flags
		word string
	}{
		{ledger.Failed, "failure"},
		{ledger.Doubted, "doubt"},
		{ledger.AfterGap, "after a gap"},
		{ledger.IsRedacted, "redacted"},
		{ledger.Attested, "attested"},
	} {
		if r.entry.Has(state.flag) {
			words = append(words, state.word)
		}
	}
	if words != nil {
		return strings.Join(words, ", ")
	}
	return either(r.entry.Status() == ledger.Matches, "no exception", "not confirmed")
}
