package ledger

import "ledgerproof/internal/compact"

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
	ID, Hash, Link compact.Tag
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
