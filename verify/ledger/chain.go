package ledger

import (
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/resave"
)

// Records is one ledger as anyone may read it: its files, a summary of each record, and
// what was found. Positions count from 1 in chain order, and indexes from 0 in file order.
type Records struct {
	Description *Description
	// Parts are the tables that hold the records: one, unless the files were rotated.
	Parts []*Part
	// BySequence, set by the writer's Start, makes the sequence field give the order.
	BySequence bool
	// Unlisted names the members that records have beyond the description's fields.
	Unlisted []string
	// Past is what a seal says of the records before the first in the file.
	Past struct {
		Known bool
		// Number is their highest sequence number, and Head their last hash if the file starts right after the seal.
		Number int64
		Head   []byte
		// OnlyHead is set if the seal does not say where each run ended.
		OnlyHead bool
	}

	chain     *Chain
	entries   compact.Column[Entry]
	read      int
	order     []uint32 // index by position; nil while the two agree
	positions []uint32 // position by index
	present   []int    // for each field, how many records have it
	findings  map[finding.Code]*findingList
}

// Chain is Records during the check, when findings can be added and withdrawn.
type Chain struct {
	*Records
	// The writer's CheckChain fills these in.
	Procedures []finding.Procedure
	// HeadCovers says which records and fields the last hash really fixes.
	HeadCovers string
	// References word the things outside the file that agree with it.
	References []string

	// Lift, if set, may excuse a finding before it counts. The entry is nil for the whole file.
	Lift func(*finding.Finding, *Entry) bool

	repaired [resave.Count]int
}

// Part is a table of records, and the indexes that they have in the chain.
type Part struct {
	Table        *formats.Table
	First, Count int
	// Repeats counts its first records that the part before has too. They are Skipped.
	Repeats int
}

// NewChain claims the tables for a description.
func NewChain(d *Description, tables ...*formats.Table) *Chain {
	c := &Chain{Records: &Records{Description: d, present: make([]int, len(d.Fields))}}
	c.chain, c.findings = c, map[finding.Code]*findingList{}
	for _, t := range tables {
		t.Claim(d.Columns())
		c.Parts = append(c.Parts, &Part{Table: t})
	}
	return c
}

// Table returns the first part's table.
func (c *Records) Table() *formats.Table { return c.Parts[0].Table }

// Len is the number of records.
func (c *Records) Len() int {
	if c.order != nil {
		return len(c.order)
	}
	return c.read
}

// Index returns the index in file order of the record at a position.
func (c *Records) Index(position int) int {
	if c.order != nil {
		return int(c.order[position-1])
	}
	return position - 1
}

// Position returns the position of the record with an index; 0 if it is Skipped.
func (c *Records) Position(index int) int {
	if c.order != nil {
		return int(c.positions[index])
	}
	return index + 1
}

// InFileOrder reports whether the file lists the records in chain order.
func (c *Records) InFileOrder() bool { return slices.IsSorted(c.order) }

// At returns the entry at a position.
func (c *Records) At(position int) *Entry { return c.entries.Filled(c.Index(position)) }

// AtIndex returns the entry with an index.
func (c *Records) AtIndex(index int) *Entry { return c.entries.At(index) }

// Count returns how many records have any of the flags.
func (c *Records) Count(flags Flags) int {
	count := 0
	for page := range c.entries.Pages(c.read) {
		for i := range page {
			if own := page[i].Flags; own&flags != 0 && own&Skipped == 0 {
				count++
			}
		}
	}
	return count
}

// CountStatus returns how many records have any of the statuses.
func (c *Records) CountStatus(statuses ...HashStatus) (count int) {
	for page := range c.entries.Pages(c.read) {
		for i := range page {
			if slices.Contains(statuses, page[i].Status()) && !page[i].Has(Skipped) {
				count++
			}
		}
	}
	return count
}

// Present returns how many records have the top-level field.
func (c *Records) Present(name string) int { return c.present[c.Description.Index(name)] }

// Sequence returns the highest id that a database says it ever gave to the
// table. Of rotated files, only the last speaks of the end.
func (c *Records) Sequence() (highest int64, known bool, err error) {
	t := c.Parts[len(c.Parts)-1].Table
	if !t.Traits().WholeTables || t.Traits().Server {
		return 0, false, nil
	}
	sequence, err := t.File.Table("sqlite_sequence")
	if sequence == nil {
		return 0, false, err
	}
	err = sequence.Each(func(_ int, r *formats.Record) error {
		if n, ok := r.Get("seq").Int(); ok && r.Get("name").Is(t.Name) && (!known || n > highest) {
			highest, known = n, true
		}
		return nil
	})
	return highest, known, err
}

// ByHash finds records by their stored hash.
func (c *Records) ByHash() *compact.Lookup {
	return compact.NewLookup(c.Len(), func(position int) compact.Tag { return c.At(position).Hash })
}
