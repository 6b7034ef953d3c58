package ledger

import (
	"hash/maphash"
	"iter"
	"sync/atomic"
)

// Tag stands for a text in stage two. The seed is new in every process, so
// nobody can prepare two texts with one tag. Only the empty text has tag 0.
type Tag uint64

var seed = maphash.MakeSeed()

// TagOf returns a text's tag.
func TagOf(text []byte) Tag {
	if len(text) == 0 {
		return 0
	}
	return Tag(max(maphash.Bytes(seed, text), 1))
}

// Flags hold what is known about a record.
type Flags uint32

// The flags that all writers share.
const (
	HasSeq      Flags = 1 << iota
	Holds             // its hash was recomputed and matches
	Mismatched        // its hash was recomputed and does not
	IsRedacted        // its erasable text is the redaction marker
	Failed            // a failure names it
	Doubted           // a doubt names it
	AfterGap          // records are missing before it, or its link is broken
	Skipped           // it is no record, such as a header line
	Attested          // a trusted attestation accounts for its erasure
	HoldsInPart       // one of its hashes holds and another does not
	// FirstOwnFlag and the bits above it are for each writer's own use.
	FirstOwnFlag Flags = 1 << 12
)

// Entry is the summary of a record that stage two works on.
type Entry struct {
	Seq            int64
	ID, Hash, Link Tag
	Flags          Flags
	Own            uint32 // for the writer's own use
}

// Has reports whether any of the flags is set.
func (e *Entry) Has(flags Flags) bool { return e.Flags&flags != 0 }

// Set sets the flags if the condition holds.
func (e *Entry) Set(flags Flags, condition bool) {
	if condition {
		e.Flags |= flags
	}
}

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

// first yields the first count values, page by page.
func (c *Column[T]) first(count int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for at := 0; at < count && yield(c.pages[at/pageSize].Load()[:min(pageSize, count-at)]); {
			at += pageSize
		}
	}
}

// Lookup finds the first position with a tag. It builds its table on first
// use, so a ledger without exceptions never pays for it.
type Lookup struct {
	count int
	tag   func(position int) Tag
	slots []uint32
}

// NewLookup covers the positions 1 to count. Those with tag 0 are left out.
func NewLookup(count int, tag func(position int) Tag) *Lookup { return &Lookup{count: count, tag: tag} }

// First returns the first position with the tag, or 0.
func (l *Lookup) First(tag Tag) int {
	if l.slots == nil {
		l.slots = make([]uint32, l.count*3/2+1)
		for position := 1; position <= l.count; position++ {
			if own := l.tag(position); own != 0 {
				if slot := l.slot(own); *slot == 0 {
					*slot = uint32(position)
				}
			}
		}
	}
	return int(*l.slot(tag))
}

func (l *Lookup) slot(tag Tag) *uint32 {
	for i := int(uint64(tag) % uint64(len(l.slots))); ; i++ {
		if i == len(l.slots) {
			i = 0
		}
		if l.slots[i] == 0 || l.tag(int(l.slots[i])) == tag {
			return &l.slots[i]
		}
	}
}
