// Package rules has the checks of ids, numbers and columns that several writers share.
package rules

import (
	"iter"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// Gaps yields the holes in a numbering that should run from 1, or from the end of a sealed past, each with the
// position after it. The chain is ordered by sequence.
func Gaps(c *ledger.Records) iter.Seq2[int, finding.Range] {
	return func(yield func(int, finding.Range) bool) {
		next := c.Past.Number + 1
		for position := 1; position <= c.Len(); position++ {
			e := c.At(position)
			if !e.Has(ledger.HasSeq) || e.Seq < 1 {
				next++ // the schema has reported it, and it fills one place
				continue
			}
			if e.Seq > next && !yield(position, finding.Range{From: next, To: e.Seq - 1}) {
				return
			}
			next = e.Seq + 1
		}
	}
}

// Numbers finds records by sequence number.
func Numbers(c *ledger.Records) func(seq int64) (position int) {
	tag := func(seq int64) compact.Tag { return compact.Tag(seq) * 0x9E3779B97F4A7C15 * (numberSeed | 1) }
	lookup := compact.NewLookup(c.Len(), func(position int) compact.Tag {
		if e := c.At(position); e.Has(ledger.HasSeq) {
			return tag(e.Seq)
		}
		return 0
	})
	return func(seq int64) int { return lookup.First(tag(seq)) }
}

var numberSeed = compact.TagOf([]byte("sequence"))

// ReportRepeatedNumbers reports each record whose sequence number an earlier one has.
func ReportRepeatedNumbers(c *ledger.Chain) {
	first, highest := Numbers(c.Records), int64(0)
	for position := 1; position <= c.Len(); position++ {
		e := c.At(position)
		if e.Has(ledger.HasSeq) && e.Seq > 0 && e.Seq <= highest && first(e.Seq) != position {
			c.Report(position, finding.DuplicateRecord, "The record at position %d also has id %d.",
				first(e.Seq), e.Seq)
		}
		highest = max(highest, e.Seq)
	}
}
