// Package rechain is how a writer recomputes its chain after an erasure. No verdict rests on it.
package rechain

import (
	"bytes"
	"maps"
	"slices"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/ledger"
)

// Rehasher is a Checker that can recompute its chain after an erasure. It
// recomputes only the hashes and links that matched, so that a doubt stays one.
type Rehasher interface {
	// Rehash is called after CheckChain, and may read the chain again. The function
	// that it returns turns a freshly loaded row into the row of the copy: it
	// calls Erase, and sets hashes and links with Row.Replace. That function
	// sees every row, one at a time and in file order.
	Rehash(Erasure) (func(*ledger.Row), error)
}

// Summariser is a Rehasher whose writer stores heads or roots beside the records.
type Summariser interface {
	// Summaries returns each such value for the chain with these hashes, by position less one.
	// The list has the same length and order for any hashes.
	Summaries(hashes []string) []string
}

// Erasure is what happens to the rows of a copy.
type Erasure struct {
	// Erase redacts a freshly loaded row with Row.Replace, and reports whether
	// it changed anything. It does the same each time, and is for one goroutine.
	Erase func(*ledger.Row) bool
	// Text returns the record's text (Record.Raw) as the copy will have it, with all replacements so far.
	Text func(*ledger.Row) []byte
}

// Stamp turns a freshly loaded row into the row of the copy. link is the new
// hash of its parent, or nil if that has not changed. It returns the row's own
// new hash, or nil if that has not changed. It may be called twice for each row.
type Stamp func(row *ledger.Row, e *ledger.Entry, link []byte) (hash []byte)

// Linked is Rehash for a chain in which a record depends on at most one
// other, wherever that is in the file. parent returns its position, or 0.
func Linked(c *ledger.Chain, parent func(position int) int, stamp Stamp) (func(*ledger.Row), error) {
	for position := 1; position <= c.Len(); position++ {
		if p := parent(position); p != 0 && c.Index(p) >= c.Index(position) {
			return Ahead(c, parent, stamp)
		}
	}
	hashes := new(compact.Column[[]byte])
	return func(row *ledger.Row) {
		*hashes.At(row.Position) = bytes.Clone(stamp(row, c.AtIndex(row.Index), *hashes.At(parent(row.Position))))
	}, nil
}

// Ahead is Linked, but stamps every row once before it returns.
func Ahead(c *ledger.Chain, parent func(position int) int, stamp Stamp) (func(*ledger.Row), error) {
	hashes, early := new(compact.Column[[]byte]), map[int]bool{}
	done, waiting := make([]bool, c.Len()+1), map[int][]*ledger.Row{}
	done[0] = true
	link := func(row *ledger.Row) []byte {
		if early[row.Position] {
			return nil
		}
		return *hashes.At(parent(row.Position))
	}
	settle := func(ready ...*ledger.Row) {
		for len(ready) > 0 {
			row := ready[0]
			ready = ready[1:]
			if done[row.Position] {
				continue
			}
			if !done[parent(row.Position)] {
				early[row.Position] = true
			}
			*hashes.At(row.Position) = bytes.Clone(stamp(row, c.AtIndex(row.Index), link(row)))
			done[row.Position] = true
			ready = append(ready, waiting[row.Position]...)
			delete(waiting, row.Position)
		}
	}
	err := c.Each(nil, func(row *ledger.Row, _ *ledger.Entry) error {
		if p := parent(row.Position); done[p] {
			settle(row)
		} else {
			waiting[p] = append(waiting[p], row.Detach())
		}
		return nil
	})
	// What still waits is a circle of links, which no hashes can hold up.
	for _, p := range slices.Sorted(maps.Keys(waiting)) {
		settle(waiting[p]...)
	}
	return func(row *ledger.Row) { stamp(row, c.AtIndex(row.Index), link(row)) }, err
}
