package ledger

import (
	"iter"
	"math"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
)

// Gaps yields the holes in a numbering that should run from 1, each with the
// position after it. The chain is ordered by sequence.
func (c *Records) Gaps() iter.Seq2[int, finding.Range] {
	return func(yield func(int, finding.Range) bool) {
		next := int64(1)
		for position := 1; position <= c.Len(); position++ {
			e := c.At(position)
			if !e.Has(HasSeq) || e.Seq < 1 {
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
func (c *Chain) Numbers() func(seq int64) (position int) {
	tag := func(seq int64) compact.Tag { return compact.Tag(seq) * 0x9E3779B97F4A7C15 * (numberSeed | 1) }
	lookup := compact.NewLookup(c.Len(), func(position int) compact.Tag {
		if e := c.At(position); e.Has(HasSeq) {
			return tag(e.Seq)
		}
		return 0
	})
	return func(seq int64) int { return lookup.First(tag(seq)) }
}

var numberSeed = compact.TagOf([]byte("sequence"))

// ReportRepeatedNumbers reports each record whose sequence number an earlier one has.
func (c *Chain) ReportRepeatedNumbers() {
	first, highest := c.Numbers(), int64(0)
	for position := 1; position <= c.Len(); position++ {
		e := c.At(position)
		if e.Has(HasSeq) && e.Seq > 0 && e.Seq <= highest && first(e.Seq) != position {
			c.Report(position, finding.DuplicateRecord, "The record at position %d also has id %d.", first(e.Seq), e.Seq)
		}
		highest = max(highest, e.Seq)
	}
}

// Require reports the records that lack a field which others have, and returns
// the fields that all lack: an export left those out.
func (c *Chain) Require(names ...string) (omitted []string, err error) {
	var patchy []string
	for _, name := range names {
		if count := c.Present(name); count == 0 && c.Len() > 0 {
			omitted = append(omitted, name)
		} else if count < c.Len() {
			patchy = append(patchy, name)
		}
	}
	if patchy == nil {
		return omitted, nil
	}
	return omitted, c.Revisit(nil, func() Visitor {
		return Visitor{Row: func(row *Row, _ *Entry) {
			for _, name := range patchy {
				if row.Fields[c.Description.Index(name)] == formats.None {
					row.Report(finding.SchemaViolation, `%s breaks the rule "required": the other records have it.`, name).Field = name
				}
			}
		}}
	})
}

// ReportOmitted reports columns that the export left out, if there are any.
func (c *Chain) ReportOmitted(names []string) {
	if len(names) > 0 {
		c.Report(0, finding.ColumnMissing, "The export has no %s, so not every hash and link can be checked.", strings.Join(names, ", "))
	}
}

// ByHash finds records by their stored hash.
func (c *Records) ByHash() *compact.Lookup {
	return compact.NewLookup(c.Len(), func(position int) compact.Tag { return c.At(position).Hash })
}

// IDText is the identity of a record whose id is unique.
func IDText(row *Row) []byte { return row.Role(field.RoleID).Text }

// PlausibleReuses is how many records the writer may have lost to an id that it drew twice:
// the most for which the odds are still one in ten thousand.
func (c *Records) PlausibleReuses() (count int) {
	if c.Description.RandomIDBits == 0 || c.Len() == 0 {
		return 0
	}
	written := max(float64(c.Len()), float64(c.At(c.Len()).Seq))
	// Each record is at risk from those written after it: half of them, unless this is only a part.
	mean := float64(c.Len()) * (written - float64(c.Len())/2) / math.Exp2(float64(c.Description.RandomIDBits))
	for atLeast := 1.0; count < c.Len(); count++ {
		logFactorial, _ := math.Lgamma(float64(count + 1))
		atLeast -= math.Exp(float64(count)*math.Log(mean) - mean - logFactorial) // Poisson
		if atLeast < 1e-4 {
			break
		}
	}
	return count
}
