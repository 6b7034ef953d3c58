// Package ledger is what the engine and every writer share: a writer's
// description, the rows of stage one, and the chain of stage two.
package ledger

import (
	"ledgerproof/formats"
	"ledgerproof/internal/ask"
)

// Writer is a program that writes ledgers, as far as a verifier must know it.
type Writer interface {
	Name() string
	// Recognise reports whether the table, which starts with the sample, is this writer's.
	Recognise(t *formats.Table, sample []formats.Record) bool
	// Describe returns the description, which the caller must not change.
	Describe() *Description
	// Start begins the check of one ledger.
	Start(chain *Chain, given Given) (Checker, error)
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

// Evidence is a key or a file that the user supplies beside the ledger.
type Evidence struct {
	Kind ask.Option
	Keys [][]byte
	File *formats.File
	used bool
}

// Used reports whether a checker has taken the evidence. What none takes becomes a doubt.
func (e *Evidence) Used() bool { return e.used }

// Given is all the evidence for one ledger.
type Given []*Evidence

// Take returns the evidence of a kind, which is empty if none was given, and notes that it is used.
func (g Given) Take(kind ask.Option) Evidence {
	for _, e := range g {
		if e.Kind == kind {
			e.used = true
			return *e
		}
	}
	return Evidence{}
}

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
