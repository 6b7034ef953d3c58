package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
)

// figure is a sum that a writer may record.
type figure struct {
	role, title string
	decimals    int
	of          func(*verify.Run) any
}

var figures = []figure{
	{"outcome", "Blocked", 0, func(r *verify.Run) any { return r.Blocked }},
	{"cost", "Cost", 4, func(r *verify.Run) any { return r.Cost }},
	{"tokens", "Tokens", 0, func(r *verify.Run) any { return r.Tokens }},
	{"carbon", "Carbon", 3, func(r *verify.Run) any { return r.Carbon }},
	{"duration", "Time (ms)", 0, func(r *verify.Run) any { return r.Duration }},
}

func (f figure) unprotected(p *verify.Population) bool {
	return p.Figures[f.role] == "none" || p.Figures[f.role] == string(field.CoverPart)
}

func runID(p *verify.Population, run *verify.Run) string {
	return cmp.Or(run.ID, either(len(p.Runs) > verify.MaxRuns && run == p.Runs[verify.MaxRuns], "(all others)",
		"(no id)"))
}

// describeRuns lists the runs that most deserve a look: those with findings, then the longest.
func describeRuns(s *section, p *verify.Population, of string) {
	name := cmp.Or(p.RunName, "run")
	runs := slices.Clone(p.Runs)
	if len(runs) > maxRunsInPDF {
		slices.SortStableFunc(runs, func(a, b *verify.Run) int {
			return cmp.Or(b.Failed-a.Failed, b.Doubted-a.Doubted, b.Steps-a.Steps)
		})
		runs = runs[:maxRunsInPDF]
	}
	held := slices.DeleteFunc(slices.Clone(figures), func(f figure) bool {
		return p.Figures[f.role] == "" || f.role == "duration"
	})
	t := &table{
		total: true,
		columns: []column{
			{title: capital(name), share: 36},
			{title: "Records", share: 9.5},
			{title: "Failure", share: 8.5},
			{title: "In doubt", share: 9.5},
		},
	}
	for _, f := range held {
		t.columns = append(t.columns, column{
			title:    f.title + either(f.unprotected(p), " †", ""),
			share:    10.8,
			decimals: f.decimals,
		})
	}
	var rows [][]any
	for _, run := range append(runs, &p.Total) {
		row := []any{either(run == &p.Total, "Total of "+words.Plural(len(p.Runs), name), runID(p, run)), run.Steps,
			run.Failed, run.Doubted}
		for _, f := range held {
			row = append(row, f.of(run))
		}
		rows = append(rows, row)
	}
	s.add(heading{text: "By " + name + of, basis: computed}, t.withRows(rows))
	if slices.ContainsFunc(held, func(f figure) bool { return f.unprotected(p) }) {
		s.add(remark("† Unprotected: no hash wholly covers this figure, so an edit to it need not show. " +
			"Sums are in the ledger's own units."))
	}
	if len(runs) < len(p.Runs) {
		s.add(remark(fmt.Sprintf("These are %d of %s: first those with findings, then the longest. "+
			"The workbook's sheet Runs has all of them.",
			len(runs), words.Plural(len(p.Runs), name))))
	}
}

func (c *composer) counted() []*verify.Summary {
	return slices.DeleteFunc(slices.Clone(c.read), func(l *verify.Summary) bool { return l.Population == nil })
}

func (c *composer) runsTable() *table {
	type entry struct {
		ledger *verify.Summary
		run    *verify.Run
	}
	var entries []entry
	unprotected := map[*verify.Summary]string{}
	for _, l := range c.counted() {
		for _, run := range l.Population.Runs {
			entries = append(entries, entry{l, run})
		}
		for _, f := range figures {
			unprotected[l] = joined(", ", unprotected[l],
				either(f.unprotected(l.Population), strings.ToLower(f.title), ""))
		}
	}
	t := &table{name: "Runs", title: "Population by run", count: len(entries),
		note: "Computed, in the ledger's own units. No hash wholly covers the figures that the last column names, " +
			"so an edit to them need not show.",
		columns: []column{
			{title: "Run"},
			{title: "Records"},
			{title: "Failure"},
			{title: "In doubt"},
			{title: "Redacted"},
			{title: "Earliest (UTC)"},
			{title: "Latest (UTC)"},
		}}
	for _, f := range figures {
		t.columns = append(t.columns, column{title: f.title, decimals: f.decimals})
	}
	t.columns = append(t.columns, column{title: "Unprotected figures"})
	t.row = func(i int) []any {
		l, run := entries[i].ledger, entries[i].run
		row := append(make([]any, 0, 14), runID(l.Population, run), run.Steps, run.Failed, run.Doubted, run.Redacted,
			run.First, run.Last)
		for _, f := range figures {
			row = append(row, either(l.Population.Figures[f.role] == "", nil, f.of(run)))
		}
		return append(row, unprotected[l])
	}
	return c.byLedger(t, func(i int) string { return entries[i].ledger.Name })
}

// byLedger adds a last column that names each row's ledger, if there are several.
func (c *composer) byLedger(t *table, name func(i int) string) *table {
	if row := t.row; c.several || c.Rules.Rotated && t.name == "Exceptions" {
		t.columns = append(t.columns, column{title: "File", below: true})
		t.row = func(i int) []any { return append(row(i), name(i)) }
	}
	return t
}

func outcomeName(p *verify.Population, i int) string {
	return either(len(p.Outcomes) == 1, "records", p.Outcomes[i])
}

func (c *composer) activityTable() *table {
	t := &table{
		name:    "Activity",
		title:   "Records by their stated time",
		note:    "Computed from the times and outcomes that the records state.",
		columns: []column{{title: "Span"}, {title: "From (UTC)"}, {title: "Until (UTC)"}},
	}
	var outcomes, names []string
	for _, l := range c.counted() {
		for i, count := range l.Population.Total.Outcomes {
			if name := outcomeName(l.Population, i); count > 0 && !slices.Contains(outcomes, name) {
				outcomes = append(outcomes, name)
			}
		}
	}
	var rows [][]any
	var series []int
	for _, name := range outcomes {
		series = append(series, len(t.columns))
		t.columns = append(t.columns, column{title: capital(name)})
	}
	for _, l := range c.counted() {
		p := l.Population
		for _, span := range p.Activity {
			row := append([]any{spanLabel(span), span.From, span.To}, make([]any, len(outcomes))...)
			for i, count := range span.Outcomes {
				if at := slices.Index(outcomes, outcomeName(p, i)); at >= 0 {
					row[series[at]] = count
				}
			}
			rows, names = append(rows, row), append(names, l.Name)
		}
		if t.chart == nil && len(rows) > 0 {
			t.chart = &chart{
				title:  t.title + either(c.several, ": "+l.Name, ""),
				rows:   len(rows),
				series: series,
				step:   axisStep(activity{p}.busiest()),
			}
		}
	}
	return c.byLedger(t.withRows(rows), func(i int) string { return names[i] })
}

func spanLabel(span verify.Span) string {
	switch width := span.To.Sub(span.From); {
	case width < time.Second:
		return span.From.Format("15:04:05.000")
	case width < time.Minute:
		return span.From.Format(time.TimeOnly)
	case width < 24*time.Hour:
		return span.From.Format("2 Jan 15:04")
	}
	return span.From.Format(time.DateOnly)
}

func (c *composer) recordsTable(name, title string, wanted func(*record) bool) *table {
	var chosen []*record
	var owners []int
	for i, records := range c.records {
		for j := range records {
			if wanted(&records[j]) {
				chosen, owners = append(chosen, &records[j]), append(owners, i)
			}
		}
	}
	t := &table{
		name:  name,
		title: title,
		note:  "Computed. No content of any record is listed; times are as the records state them.",
		columns: []column{
			{title: "Position", share: 9},
			{title: "Record", share: 34},
			{title: "Run", share: 34},
			{title: "Time (UTC)", share: 23},
			{title: "Place"},
			{title: "Status"},
			{title: "Recomputed hash"},
			{title: "Stored hash"},
			{title: "Link"},
		},
		count: len(chosen),
		row: func(i int) []any {
			r := chosen[i]
			hashes := r.entry.Status().String()
			return []any{r.position, r.id, r.run, r.time, r.place, r.status(), hashes, digest(r.hash), digest(r.link)}
		},
	}
	return c.byLedger(t, func(i int) string { return c.Result.Ledgers[owners[i]].Name })
}
