package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
)

// protection is a kind of verify.Coverage, in words.
type protection struct {
	code, title, meaning string
	// strength runs from 0, for none, to 2.
	strength int
}

var protections = []protection{
	{"mac", "Keyed hash", "An edit shows, unless the editor has the key.", 2},
	{"hash", "Hash", "An edit shows, unless the hashes were recomputed too.", 2},
	{"digest", "Is itself a hash", "It was recomputed or compared.", 2},
	{"seal", "Seal only", "An edit made since the seal shows.", 1},
	{"part", "In part", "An edit to the rest does not show.", 1},
	{"none", "Unprotected", "An edit does not show.", 0},
}

// coverageGroup is the fields that one thing protects in one way.
type coverageGroup struct {
	protection
	by     string
	fields []string
}

func groupCoverage(coverage []verify.Coverage) (groups coverageMap) {
	for _, p := range protections {
		for _, c := range coverage {
			if c.Protection != p.code {
				continue
			}
			at := slices.IndexFunc(groups, func(g coverageGroup) bool { return g.code == p.code && g.by == c.By })
			if at < 0 {
				at = len(groups)
				groups = append(groups, coverageGroup{protection: p, by: c.By})
			}
			groups[at].fields = append(groups[at].fields, c.Field)
		}
	}
	return groups
}

func isSealed(l *verify.Summary) bool { return l.Seal != nil && l.Seal.Trusted }

// sealedShare says in how many records a seal fixes the fields.
func sealedShare(l *verify.Summary) string {
	switch {
	case !isSealed(l) || l.Seal.Covered == 0:
		return "no"
	case l.Seal.Covered == l.Records:
		return "yes"
	}
	return "only " + words.Thousands(l.Seal.Covered) + " of " + words.Plural(l.Records, "record")
}

func (c *composer) coverage() section {
	var rows [][]any
	var names []string
	for _, l := range c.read {
		for _, group := range groupCoverage(l.Coverage) {
			for _, field := range group.fields {
				rows = append(rows, []any{field, group.title, group.by, sealedShare(l), group.meaning})
				names = append(names, l.Name)
			}
		}
	}
	t := (&table{
		name:  "Coverage",
		title: "Field coverage",
		note:  "Computed. What protects each field, in the records whose hash was recomputed.",
		columns: []column{
			{title: "Field"},
			{title: "Protection"},
			{title: "By"},
			{title: "Sealed"},
			{title: "Meaning"},
		},
	}).withRows(rows)
	s := section{title: "Field coverage", tables: []*table{c.byLedger(t, func(i int) string { return names[i] })}}
	s.add(remark("A verdict speaks only for the fields that something protects. " +
		"Before relying on a column, find it here."))
	key := func(l *verify.Summary) any { return []any{l.Coverage, sealedShare(l)} }
	c.eachDetailed(&s, t.name, key, func(l *verify.Summary) {
		if len(l.Coverage) == 0 {
			s.add(fact("", "The file holds no field."))
			return
		}
		s.add(groupCoverage(l.Coverage))
		if share := sealedShare(l); share == "yes" {
			s.add(fact("", "The seal also fixes every record's fields, whole, from the time that it was made."))
		} else if share != "no" {
			s.add(factf("", "The seal fixes the fields of %s. "+
				"The others have no more protection than is shown here.", share))
		}
	})
	return s
}

func procedureResult(l *verify.Summary, p verify.Procedure) any {
	var found []string
	var worst finding.Severity
	for _, tally := range l.Tallies {
		if slices.Contains(p.Codes, tally.Code) {
			found = append(found, words.Thousands(tally.Total)+" "+string(tally.Code))
			worst = cmp.Or(worst, tally.Severity)
		}
	}
	switch p.Result {
	case verify.NoException:
		return marked{"No exception.", sound}
	case verify.HasFindings:
		return marked{joined(" ", strings.Join(found, ", ")+".", p.Skipped), worst}
	case verify.NotPerformed:
		return "Not performed. " + p.Skipped
	case verify.NothingTested:
		return "There was nothing to test."
	}
	return p.Qualification
}

func proceduresTable(ledgers ...*verify.Summary) (t *table, names []string) {
	var rows [][]any
	for _, l := range ledgers {
		for i, p := range l.Procedures {
			rows = append(rows, []any{i + 1, p.Name, p.Formula, either[any](p.Skipped == "", p.Tested, nil),
				procedureResult(l, p), string(either(p.Skipped == "", computed, notChecked))})
			names = append(names, l.Name)
		}
	}
	return (&table{
		name:  "Procedures",
		title: "Procedures and findings",
		note:  noAssurance,
		columns: []column{
			{title: "No.", share: 5.5},
			{title: "Procedure", share: 20},
			{title: "Formula", share: 40},
			{title: "Tested", share: 10},
			{title: "Result", share: 24.5},
			{title: "Basis"},
		},
	}).withRows(rows), names
}

const noAssurance = "These are facts found by fixed procedures. They are no audit or review, and no opinion or " +
	"assurance is given."

func (c *composer) procedures() section {
	all, names := proceduresTable(c.read...)
	s := section{
		title:  "Procedures and findings",
		tables: []*table{c.byLedger(all, func(i int) string { return names[i] })},
	}
	s.add(remark(noAssurance + " A procedure that was not performed is not checked."))
	key := func(l *verify.Summary) any { return []any{l.Procedures, l.Tallies, l.Recipe} }
	c.eachDetailed(&s, all.name, key, func(l *verify.Summary) {
		t, _ := proceduresTable(l)
		s.add(t)
	})
	return s
}

func findingsTable(count int, at func(i int) *finding.Finding) *table {
	return &table{name: "Exceptions", title: "Exceptions", count: count,
		columns: []column{
			{title: "Severity"},
			{title: "Code"},
			{title: "Position", share: 9},
			{title: "Record", share: 29},
			{title: "Place", share: 13},
			{title: "Field"},
			{title: "What was found", share: 49},
			{title: "Stored", below: true},
			{title: "Recomputed", below: true},
			{title: "Expected", below: true},
		},
		row: func(i int) []any {
			f := at(i)
			// Such a finding keeps the reference where others keep what was recomputed.
			expected := f.Code == finding.ExpectationMissed
			return []any{
				marked{string(f.Severity), f.Severity},
				string(f.Code),
				either[any](f.Position > 0, f.Position, nil),
				cmp.Or(f.Record, either(f.Position == 0 && f.Place == "", "(whole file)", "")),
				f.Place,
				f.Field,
				f.Message,
				digest(f.Stored),
				digest(either(expected, "", f.Recomputed)),
				digest(either(expected, f.Recomputed, "")),
			}
		}}
}

func (c *composer) exceptions() section {
	findings, tallies := c.Result.Findings, c.tallies
	all := findingsTable(len(findings), func(i int) *finding.Finding { return &findings[i] })
	all = c.byLedger(all, func(i int) string { return findings[i].Ledger })
	all.note = "Computed. The sheet Findings explains each code. A broken link or a gap is listed at the record " +
		"after it, which may itself be untouched."
	kinds := &table{
		name:  "Findings",
		title: "Findings by kind",
		note:  "Totals are computed and exact. The explanations are general, and accuse nobody.",
		count: len(tallies),
		columns: []column{
			{title: "Severity", share: 14},
			{title: "Finding", share: 50},
			{title: "Code", share: 25},
			{title: "Total", share: 11},
			{title: "Listed"},
			{title: "Meaning"},
			{title: "Innocent causes"},
			{title: "Next step"},
		},
		row: func(i int) []any {
			t, about := tallies[i], tallies[i].Code.Explain()
			return []any{
				marked{string(t.Severity), t.Severity},
				about.Title,
				string(t.Code),
				t.Total,
				t.Listed,
				about.Meaning,
				about.Innocent,
				about.Next,
			}
		},
	}
	s := section{title: "Exceptions", tables: []*table{kinds, all}}
	if len(tallies) == 0 {
		s.add(fact("", "The procedures found no exception."))
		all.note = "Computed. The procedures found no exception."
	} else if len(tallies) > 1 {
		s.add(heading{text: "By kind", basis: computed}, kinds)
	}
	for _, tally := range tallies {
		c.describeFindings(&s, tally, min(40, max(1, maxFindingsInPDF/len(tallies))))
		if tally.Listed < tally.Total {
			all.note += fmt.Sprintf(" Only the first %s of %s with the code %s are listed.",
				words.Thousands(tally.Listed), words.Thousands(tally.Total), tally.Code)
		}
	}
	return s
}

func (c *composer) describeFindings(s *section, tally finding.Tally, room int) {
	var shown []*finding.Finding
	for i := 0; i < len(c.Result.Findings) && len(shown) < room; i++ {
		if f := &c.Result.Findings[i]; f.Code == tally.Code {
			shown = append(shown, f)
		}
	}
	about := tally.Code.Explain()
	s.add(heading{
		text:  fmt.Sprintf("%s (%s, %s)", about.Title, words.Plural(tally.Total, string(tally.Severity)), tally.Code),
		basis: computed,
		mark:  tally.Severity,
	})
	for _, explanation := range []assertion{
		{label: "Meaning", value: about.Meaning},
		{label: "Innocent causes", value: about.Innocent},
		{label: "Next step", value: strings.ReplaceAll(about.Next, "`", "")},
	} {
		if explanation.value != "" {
			s.add(explanation)
		}
	}
	t := findingsTable(len(shown), func(i int) *finding.Finding { return shown[i] })
	s.add(c.byLedger(t, func(i int) string { return shown[i].Ledger }))
	if len(shown) < tally.Total {
		s.add(remark(fmt.Sprintf("This lists the first %d of %s. The workbook's sheet Exceptions has %s.", len(shown),
			words.Thousands(tally.Total),
			either(tally.Listed == tally.Total, "all of them",
				"the first "+words.Thousands(tally.Listed)+"; the rest were counted, and are listed nowhere"))))
	}
}
