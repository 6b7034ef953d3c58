package finding

import (
	"cmp"
	"maps"
	"slices"

	"ledgerproof/internal/ask"
)

// Code names a kind of finding. Codes are stable; messages are not.
type Code string

// Explanation is the catalogue's entry for a code. The terminal, the reports
// and the docs all word a finding from it.
type Explanation struct {
	Code     Code
	Severity Severity
	Title    string
	// Meaning says what was seen; for a doubt, also the guilty reading.
	Meaning string
	// Innocent lists the harmless causes that are known.
	Innocent string
	// Next says what to do, or what evidence would settle it.
	Next string
	// Options are what Next asks the user to give, in its order. A front end adds how to give them.
	Options []ask.Option
	// Gap marks a finding about the place before a record, and not about its content.
	Gap bool
}

var catalogue = map[Code]*Explanation{}

func define(code Code, severity Severity, title, meaning, innocent, next string, options ...ask.Option) Code {
	catalogue[code] = &Explanation{
		Code:     code,
		Severity: severity,
		Title:    title,
		Meaning:  meaning,
		Innocent: innocent,
		Next:     next,
		Options:  options,
	}
	return code
}

func gap(code Code) Code {
	catalogue[code].Gap = true
	return code
}

// Explain returns the code's entry. A code from a later release gets a bare one.
func (c Code) Explain() *Explanation {
	if e := catalogue[c]; e != nil {
		return e
	}
	return &Explanation{Code: c, Severity: Doubt, Title: string(c)}
}

// Catalogue lists all entries, the worst first.
func Catalogue() []*Explanation {
	return slices.SortedFunc(maps.Values(catalogue), func(a, b *Explanation) int {
		return cmp.Or(a.Severity.Rank()-b.Severity.Rank(), cmp.Compare(a.Code, b.Code))
	})
}
