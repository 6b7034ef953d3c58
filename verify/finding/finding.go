// Package finding is the catalogue of all that a check can find, and the one way from findings to a verdict.
package finding

import (
	"fmt"
	"slices"
)

// Severity is how much a finding weighs.
type Severity string

// The worst severity gives the verdict.
const (
	Failure Severity = "failure" // the untouched writer cannot have produced this
	Doubt   Severity = "doubt"   // it could have, and the hashes cannot prove it
	Note    Severity = "note"
)

// Rank orders severities, the worst first.
func (s Severity) Rank() int { return slices.Index([]Severity{Failure, Doubt, Note}, s) }

// Finding is one thing that was found. It holds ids, places and digests, never ledger text.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	// Ledger names the file, if there are several.
	Ledger string `json:"ledger,omitempty"`
	// Record is the writer's id, and Position counts from 1 in chain order.
	// A finding about the whole file has neither.
	Record     string `json:"record,omitempty"`
	Position   int    `json:"position,omitzero"`
	Place      string `json:"place,omitempty"`
	Field      string `json:"field,omitempty"`
	Message    string `json:"message"`
	Stored     string `json:"stored,omitempty"`
	Recomputed string `json:"recomputed,omitempty"`
	// Missing is the range of sequence numbers that a gap lacks.
	Missing *Range `json:"missing,omitempty"`

	index int // of the record, plus one
}

// Range is a span of whole numbers, both ends included.
type Range struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// String words the range as ids.
func (r Range) String() string {
	if r.From == r.To {
		return fmt.Sprintf("id %d", r.From)
	}
	return fmt.Sprintf("ids %d to %d", r.From, r.To)
}

// New makes a finding that is about no record.
func New(code Code, format string, args ...any) Finding {
	if len(args) > 0 {
		format = fmt.Sprintf(format, args...)
	}
	return Finding{Severity: code.Explain().Severity, Code: code, Message: format}
}

// Index returns the index of the record that the finding names, or -1.
func (f *Finding) Index() int { return f.index - 1 }

// About returns the finding as one about the record with an index.
func (f Finding) About(index int) Finding {
	f.index = index + 1
	return f
}

// Tally counts the findings of one code.
type Tally struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Total    int      `json:"total"`
	Listed   int      `json:"listed"`
}
