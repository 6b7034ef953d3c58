// Package ledger is what the engine and every writer share: a writer's
// description, the rows and summaries that it works on, the catalogue of
// findings, and the types of the signed statements.
package ledger

import "ledgerproof/formats"

// Writer is a program that writes ledgers, as far as a verifier must know it.
type Writer interface {
	Name() string
	// Recognise reports whether the table, which starts with the sample, is this writer's.
	Recognise(t *formats.Table, sample []formats.Record) bool
	// Describe returns the description, which the caller must not change.
	Describe() *Description
	// Start begins the check of one ledger.
	Start(chain *Chain, given *Given) (Checker, error)
}

// Forker is a Writer that can start a run from copies of another run's steps.
type Forker interface {
	// Fork turns a row into the copy that the new run holds, with Row.Replace.
	Fork(row *Row, run string)
}

// Checker checks one ledger in two stages.
type Checker interface {
	// Worker returns stage one, which sees one record alone. Many run at once.
	// It hashes the record, reports what is wrong with it, and fills in its
	// Entry, in which Seq, ID, Hash and Link are already set from the roles.
	Worker() func(*Row, *Entry)
	// CheckChain is stage two: it checks what needs the order of the records.
	CheckChain() error
}

// Given is what the user supplies beside the ledger. A checker takes what it
// uses; what none takes becomes a doubt.
type Given struct {
	Keys      Evidence[[][]byte]
	AnchorKey Evidence[[]byte]
	Events    Evidence[*formats.File]
	Anchors   Evidence[*formats.File]
}

// Evidence is a thing that may have been given.
type Evidence[T any] struct {
	value       T
	given, used bool
}

// Give supplies the thing.
func (e *Evidence[T]) Give(value T) { e.value, e.given = value, true }

// Take returns the thing, if it was given, and notes that it is used.
func (e *Evidence[T]) Take() (T, bool) {
	e.used = true
	return e.value, e.given
}

// Unused reports whether the thing was given and never taken.
func (e *Evidence[T]) Unused() bool { return e.given && !e.used }

// CountNames counts the names that the table's columns or sampled records have.
func CountNames(t *formats.Table, sample []formats.Record, names ...string) int {
	count := 0
	for _, name := range names {
		found := t.HasColumn(name)
		for i := 0; !found && i < len(sample); i++ {
			found = sample[i].Get(name).Kind != formats.Absent
		}
		if found {
			count++
		}
	}
	return count
}
