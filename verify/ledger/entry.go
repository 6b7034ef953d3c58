package ledger

import "ledgerproof/internal/compact"

// Entry is the summary of a record that stage two works on.
type Entry struct {
	Seq            int64
	ID, Hash, Link compact.Tag
	Flags          Flags
	Own            uint32 // for the writer's own use
}

// HashStatus says what came of recomputing one record's hashes.
type HashStatus uint32

// Only Matches lets anything say that a record is as it was written.
const (
	NotRecomputed HashStatus = iota
	Matches
	MatchesInPart
	Differs
)

// String words the status.
func (s HashStatus) String() string {
	return [...]string{"not recomputed", "matches", "matches in part", "differs"}[s]
}

// Flags hold what else is known about a record. Their two lowest bits
// are its HashStatus, which keeps an Entry at 40 bytes.
type Flags uint32

const statusBits Flags = 3

// The flags that all writers share.
const (
	HasSeq     Flags = 4 << iota
	IsRedacted       // its erasable text is the redaction marker
	Failed           // a failure names it
	Doubted          // a doubt names it
	AfterGap         // records are missing before it, or its link is broken
	Skipped          // it is no record, such as a header line
	Attested         // a trusted attestation accounts for its erasure
	Joined           // a seal shows that the record it links to, if that is not in the file, stood before the first
	// FirstOwnFlag and the bits above it are for each writer's own use.
	FirstOwnFlag
)

// Status returns what came of recomputing the record's hashes.
func (e *Entry) Status() HashStatus { return HashStatus(e.Flags & statusBits) }

// SetStatus notes what came of recomputing them.
func (e *Entry) SetStatus(s HashStatus) { e.Flags = e.Flags&^statusBits | Flags(s) }

// Has reports whether any of the flags is set.
func (e *Entry) Has(flags Flags) bool { return e.Flags&flags != 0 }

// Set sets the flags if the condition is true.
func (e *Entry) Set(flags Flags, condition bool) {
	if condition {
		e.Flags |= flags
	}
}
