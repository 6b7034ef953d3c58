package ledger

import (
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
)

// Chain is one ledger: its files, a summary of each record, and what was found.
// Positions count from 1 in chain order.
type Chain struct {
	Description *Description
	// Parts are the tables that hold the records: one, unless the files were rotated.
	Parts []*Part
	// BySequence, set by the writer's Start, makes the sequence field give the order.
	BySequence bool
	// Unlisted names the members that records have beyond the description's fields.
	Unlisted []string

	// The writer's Judge fills these in.
	Procedures []finding.Procedure
	// HeadCovers says which records and fields the last hash really fixes.
	HeadCovers string
	// References are the things outside the file that agree with it.
	References []string

	// Lift, if set, may excuse a finding before it counts. The entry is nil for the whole file.
	Lift func(*finding.Finding, *Entry) bool
	// MaxListed is how many findings of one code are kept. All are counted.
	MaxListed int

	entries   compact.Column[Entry]
	read      int
	order     []uint32 // index by position; nil while the two agree
	positions []uint32 // position by index
	present   []int    // for each field, how many records have it
	findings  map[finding.Code]*findingList
	repaired  [respellingCount]int
}

// Part is a table of records, and the indexes that they have in the chain.
type Part struct {
	Table        *formats.Table
	First, Count int
}

// DefaultMaxListed keeps every finding of a large ledger in which every record fails.
const DefaultMaxListed = 250_000

// NewChain claims the tables for a description.
func NewChain(d *Description, tables ...*formats.Table) *Chain {
	c := &Chain{Description: d, MaxListed: DefaultMaxListed, present: make([]int, len(d.Fields)), findings: map[finding.Code]*findingList{}}
	for _, t := range tables {
		t.Claim(d.Columns())
		c.Parts = append(c.Parts, &Part{Table: t})
	}
	return c
}

// Table returns the first part's table.
func (c *Chain) Table() *formats.Table { return c.Parts[0].Table }

// Len is the number of records.
func (c *Chain) Len() int {
	if c.order != nil {
		return len(c.order)
	}
	return c.read
}

// Index returns the index in file order of the record at a position.
func (c *Chain) Index(position int) int {
	if c.order != nil {
		return int(c.order[position-1])
	}
	return position - 1
}

// Position returns the position of the record with an index; 0 if it is Skipped.
func (c *Chain) Position(index int) int {
	if c.order != nil {
		return int(c.positions[index])
	}
	return index + 1
}

// InFileOrder reports whether the file lists the records in chain order.
func (c *Chain) InFileOrder() bool { return slices.IsSorted(c.order) }

// At returns the entry at a position.
func (c *Chain) At(position int) *Entry { return c.entries.Filled(c.Index(position)) }

// AtIndex returns the entry with an index.
func (c *Chain) AtIndex(index int) *Entry { return c.entries.At(index) }

// Count returns how many records have any of the flags.
func (c *Chain) Count(flags Flags) int {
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

// Present returns how many records have the top-level field.
func (c *Chain) Present(name string) int { return c.present[c.Description.Index(name)] }

// Sequence returns the highest id that a database says it ever gave to the table.
func (c *Chain) Sequence() (highest int64, known bool, err error) {
	t := c.Table()
	if !t.Container.IsDatabase() {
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
