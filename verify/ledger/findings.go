package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ledgerproof/verify/finding"
)

// maxListed is how many findings of one code are kept. All are counted.
var maxListed = 250_000

type findingList struct {
	severity finding.Severity
	listed   []*finding.Finding // pointers, as growing a list of whole findings leaves much garbage
	total    int
	records  []uint64 // a bit for each index that is named, listed or not
}

// Report adds a finding about the record at a position; 0 means the whole file.
func (c *Chain) Report(position int, code finding.Code, format string, args ...any) {
	c.AddAt(position, finding.New(code, format, args...))
}

// ReportGap reports that sequence numbers are missing before a position; 0 means at the end.
func (c *Chain) ReportGap(position int, code finding.Code, missing finding.Range, format string, args ...any) {
	f := finding.New(code, format, args...)
	f.Missing = &missing
	c.AddAt(position, f)
}

// AddAt adds a finding about the record at a position; 0 means the whole file.
func (c *Chain) AddAt(position int, f finding.Finding) {
	if position > 0 {
		f = f.About(c.Index(position))
	}
	c.add(f)
}

func (c *Chain) add(f finding.Finding) {
	var e *Entry
	if f.Index() >= 0 {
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
	list.total++
	if len(list.listed) < maxListed {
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
func (c *Records) Total(codes ...finding.Code) int {
	total := 0
	for _, code := range codes {
		if list := c.findings[code]; list != nil {
			total += list.total
		}
	}
	return total
}

// Listed returns the kept findings of a code, as they were added. Conclude takes them.
func (c *Chain) Listed(code finding.Code) []*finding.Finding {
	if list := c.findings[code]; list != nil {
		return list.listed
	}
	return nil
}

// Names reports whether a finding of the code names the record with an index.
func (c *Records) Names(code finding.Code, index int) bool {
	list := c.findings[code]
	return list != nil && index/64 < len(list.records) && list.records[index/64]>>(index%64)&1 == 1
}

// Withdraw drops all findings of the codes, when the whole file explains them better.
func (c *Chain) Withdraw(codes ...finding.Code) {
	for _, code := range codes {
		delete(c.findings, code)
	}
}

// WithdrawAt drops the findings of a code about the record at a position, and reports whether there were any.
func (c *Chain) WithdrawAt(position int, code finding.Code) bool {
	index := c.Index(position)
	if !c.Names(code, index) {
		return false
	}
	list := c.findings[code]
	count := len(list.listed)
	list.listed = slices.DeleteFunc(list.listed, func(f *finding.Finding) bool { return f.Index() == index })
	list.records[index/64] &^= 1 << (index % 64)
	list.total -= max(1, count-len(list.listed))
	if list.total == 0 {
		delete(c.findings, code)
	}
	return true
}

// Conclude marks the entries that findings name, and returns the findings:
// the worst first, then in chain order.
func (c *Chain) Conclude() ([]finding.Finding, []finding.Tally, error) {
	var all []*finding.Finding
	var tallies []finding.Tally
	for _, code := range slices.Sorted(maps.Keys(c.findings)) {
		list := c.findings[code]
		all = append(all, list.listed...)
		tallies = append(tallies,
			finding.Tally{Severity: list.severity, Code: code, Total: list.total, Listed: len(list.listed)})
		list.listed = nil
		flags := map[finding.Severity]Flags{finding.Failure: Failed, finding.Doubt: Doubted}[list.severity]
		if code.Explain().Gap {
			flags |= AfterGap
		}
		for index := range min(64*len(list.records), c.read) {
			c.AtIndex(index).Set(flags, list.records[index/64]>>(index%64)&1 == 1)
		}
	}
	err := c.name(all)
	slices.SortStableFunc(all, func(a, b *finding.Finding) int {
		if a.Severity != b.Severity {
			return a.Severity.Rank() - b.Severity.Rank()
		}
		// The whole file comes last.
		return cmp.Compare(uint(a.Position-1), uint(b.Position-1))
	})
	slices.SortStableFunc(tallies, func(a, b finding.Tally) int { return a.Severity.Rank() - b.Severity.Rank() })
	findings := make([]finding.Finding, len(all))
	for i, f := range all {
		findings[i] = *f
	}
	return findings, tallies, err
}

// ReportOmitted reports columns that the export left out, if there are any.
func (c *Chain) ReportOmitted(names []string) {
	if len(names) > 0 {
		c.Report(0, finding.ColumnMissing, "The export has no %s, so not every hash and link can be checked.",
			strings.Join(names, ", "))
	}
}
