// Package compact keeps a few bytes for each of many millions of records, and finds them again.
package compact

import (
	"iter"
	"sync/atomic"
)

// Column holds a value for each record. It grows in pages and never copies, so
// workers can fill it at the same time and memory stays at what is used.
type Column[T any] struct {
	pages [MaxRecords / pageSize]atomic.Pointer[[pageSize]T]
}

// MaxRecords is the most records that one ledger may have.
const MaxRecords = 1 << 29

const pageSize = 1 << 15

// At returns the value for an index.
func (c *Column[T]) At(index int) *T {
	slot := &c.pages[uint(index)/pageSize]
	page := slot.Load()
	if page == nil {
		slot.CompareAndSwap(nil, new([pageSize]T))
		page = slot.Load()
	}
	return &page[uint(index)%pageSize]
}

// Filled is At for an index that At has been given. It is small enough for the compiler to inline.
func (c *Column[T]) Filled(index int) *T {
	return &c.pages[uint(index)/pageSize].Load()[uint(index)%pageSize]
}

// Pages yields the first count values, page by page.
func (c *Column[T]) Pages(count int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for at := 0; at < count && yield(c.pages[at/pageSize].Load()[:min(pageSize, count-at)]); {
			at += pageSize
		}
	}
}
