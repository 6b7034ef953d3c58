package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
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

// NewFinding makes a finding that is about no record.
func NewFinding(code Code, format string, args ...any) Finding {
	if len(args) > 0 {
		format = fmt.Sprintf(format, args...)
	}
	return Finding{Severity: code.Explain().Severity, Code: code, Message: format}
}

// Index returns the index of the record that the finding names, or -1.
func (f *Finding) Index() int { return f.index - 1 }

// Tally counts the findings of one code.
type Tally struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Total    int      `json:"total"`
	Listed   int      `json:"listed"`
}

type findingList struct {
	severity Severity
	listed   []*Finding // pointers, as growing a list of whole findings leaves much garbage
	total    int
	records  []uint64 // a bit for each index that is named, listed or not
}

// Report adds a finding about the record at a position; 0 means the whole file.
func (c *Chain) Report(position int, code Code, format string, args ...any) {
	c.AddAt(position, NewFinding(code, format, args...))
}

// ReportGap reports that sequence numbers are missing before a position; 0 means at the end.
func (c *Chain) ReportGap(position int, code Code, missing Range, format string, args ...any) {
	f := NewFinding(code, format, args...)
	f.Missing = &missing
	c.AddAt(position, f)
}

// AddAt adds a finding about the record at a position; 0 means the whole file.
func (c *Chain) AddAt(position int, f Finding) {
	if position > 0 {
		f.index = c.Index(position) + 1
	}
	c.Add(f)
}

// Add adds a finding.
func (c *Chain) Add(f Finding) {
	var e *Entry
	if f.index > 0 {
		e = c.AtIndex(f.Index())
	}
	if c.Lift != nil && c.Lift(&f, e) {
		return
	}
	list := c.findings[f.Code]
	if list == nil {
		list = &findingList{severity: f.Code.Explain().Severity}
		c.findings[f.Code] = list
	}
	if list.total++; len(list.listed) < c.MaxListed {
		if n := len(list.listed); n > 0 && list.listed[n-1].Message == f.Message {
			f.Message = list.listed[n-1].Message // one copy serves
		}
		f.Severity = list.severity
		list.listed = append(list.listed, &f)
	}
	if e != nil {
		for len(list.records) <= f.Index()/64 {
			list.records = append(list.records, 0)
		}
		list.records[f.Index()/64] |= 1 << (f.Index() % 64)
	}
}

// Total returns how many findings have any of the codes.
func (c *Chain) Total(codes ...Code) int {
	total := 0
	for _, code := range codes {
		if list := c.findings[code]; list != nil {
			total += list.total
		}
	}
	return total
}

// Listed returns the kept findings of a code, as they were added. Conclude takes them.
func (c *Chain) Listed(code Code) []*Finding {
	if list := c.findings[code]; list != nil {
		return list.listed
	}
	return nil
}

// Names reports whether a finding of the code names the record with an index.
func (c *Chain) Names(code Code, index int) bool {
	list := c.findings[code]
	return list != nil && index/64 < len(list.records) && list.records[index/64]>>(index%64)&1 == 1
}

// Withdraw drops all findings of the codes, when the whole file explains them better.
func (c *Chain) Withdraw(codes ...Code) {
	for _, code := range codes {
		delete(c.findings, code)
	}
}

// WithdrawAt drops the findings of a code about the record at a position, and reports whether there were any.
func (c *Chain) WithdrawAt(position int, code Code) bool {
	index := c.Index(position)
	if !c.Names(code, index) {
		return false
	}
	list := c.findings[code]
	count := len(list.listed)
	list.listed = slices.DeleteFunc(list.listed, func(f *Finding) bool { return f.Index() == index })
	list.records[index/64] &^= 1 << (index % 64)
	list.total -= max(1, count-len(list.listed))
	if list.total == 0 {
		delete(c.findings, code)
	}
	return true
}

// Conclude marks the entries that findings name, and returns the findings:
// the worst first, then in chain order.
func (c *Chain) Conclude() ([]Finding, []Tally, error) {
	var all []*Finding
	var tallies []Tally
	for _, code := range slices.Sorted(maps.Keys(c.findings)) {
		list := c.findings[code]
		all, tallies = append(all, list.listed...), append(tallies, Tally{list.severity, code, list.total, len(list.listed)})
		list.listed = nil
		flags := map[Severity]Flags{Failure: Failed, Doubt: Doubted}[list.severity]
		if code.Explain().Gap {
			flags |= AfterGap
		}
		for index := range min(64*len(list.records), c.read) {
			c.AtIndex(index).Set(flags, list.records[index/64]>>(index%64)&1 == 1)
		}
	}
	err := c.name(all)
	slices.SortStableFunc(all, func(a, b *Finding) int {
		if a.Severity != b.Severity {
			return a.Severity.Rank() - b.Severity.Rank()
		}
		// The whole file comes last.
		return cmp.Compare(uint(a.Position-1), uint(b.Position-1))
	})
	slices.SortStableFunc(tallies, func(a, b Tally) int { return a.Severity.Rank() - b.Severity.Rank() })
	findings := make([]Finding, len(all))
	for i, f := range all {
		findings[i] = *f
	}
	return findings, tallies, err
}

// name completes the findings of stage two, which knew only summaries.
func (c *Chain) name(findings []*Finding) error {
	unnamed := map[int][]*Finding{}
	for _, f := range findings {
		if f.index == 0 {
			continue
		}
		if f.Position = c.Position(f.Index()); f.Place == "" {
			unnamed[f.Position] = append(unnamed[f.Position], f)
		} else if f.Record == "" {
			f.Record = strconv.Itoa(f.Position)
		}
		for _, part := range c.Parts {
			if len(c.Parts) > 1 && f.Index() >= part.First && f.Index() < part.First+part.Count {
				f.Ledger = part.Table.File.Path
			}
		}
	}
	if len(unnamed) == 0 {
		return nil
	}
	return c.Revisit(func(position int) bool { return unnamed[position] != nil }, func() Visitor {
		return Visitor{Row: func(row *Row, _ *Entry) {
			for _, f := range unnamed[row.Position] {
				if f.Record, f.Place = row.ID(), row.Place(); f.Code.Explain().Gap && f.Stored == "" {
					f.Stored = Digest(row.Role(RoleLink))
				}
			}
		}}
	})
}
