package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
)

func (c *composer) population() section {
	all := c.ledgersTable(c.ledgers)
	s := section{title: "Population", sheet: "Population", tables: []*table{all, c.activityTable(), c.runsTable()}}
	if c.several {
		s.add(heading{text: "A verdict for each file", basis: computed})
		s.add(all.first(2 * maxRowsInPDF))
	}
	c.eachDetailed(&s, all.name, func(l *verify.Summary) any { return l.Name }, func(l *verify.Summary) {
		s.add(factf("Records", "%s, of which %s match their recomputed hash", words.Thousands(l.Records),
			words.Thousands(l.Holding)))
		p := l.Population
		if l.Records == 0 || p == nil {
			return
		}
		s.add(factf("First and last id", "%s and %s", l.First, l.Last), fact("Gaps", gapsOf(l)))
		if l.Head != "" {
			s.add(fact("Head", digest(l.Head)),
				fact("What the head pins",
					cmp.Or(l.HeadPins, "The hashed fields of the records that its links lead back through.")))
		}
		c.describePeriod(&s, p)
		c.describeCompleteness(&s, l)
		of := either(c.several, ": "+l.Name, "")
		if c.several {
			s.add(heading{text: chainHeading + of, basis: computed}, strip{p})
		}
		if len(p.Activity) > 0 {
			s.add(heading{text: "Records by their stated time" + of, basis: computed}, activity{p})
		}
		describeRuns(&s, p, of)
	})
	if c.Records {
		s.tables = append(s.tables, c.recordsTable("Records", "Every record", func(*record) bool { return true }))
	}
	return s
}

func (c *composer) ledgersTable(ledgers []*verify.Summary) *table {
	return &table{
		name:  "Ledgers",
		title: "A verdict for each ledger",
		note:  "Computed. The worst verdicts come first; times are as the records state them.",
		columns: []column{
			{title: "File", share: 46},
			{title: "Verdict", share: 19},
			{title: "Records", share: 12},
			{title: "Match their hash"},
			{title: "Failure", share: 11},
			{title: "In doubt", share: 12},
			{title: "Redacted"},
			{title: "Read as"},
			{title: "First id"},
			{title: "Last id"},
			{title: "Earliest (UTC)"},
			{title: "Latest (UTC)"},
			{title: "Against the period"},
			{title: "Head"},
			{title: "Completeness"},
		},
		count: len(ledgers),
		row: func(i int) []any {
			l := ledgers[i]
			if l.Error != "" {
				state := marked{"not read", finding.Doubt}
				if isMissing(l) {
					state = marked{"missing", finding.Failure}
				}
				return append([]any{l.Name, state, nil, nil, nil, nil, nil, l.Error}, make([]any, 7)...)
			}
			p, period := cmp.Or(l.Population, &verify.Population{}), ""
			if p.Period != nil {
				period = againstPeriod(p.Period) + " Without records: " + emptyParts(p.Period)
			}
			return []any{l.Name, marked{string(l.Verdict), markOf(l.Verdict)}, l.Records, l.Holding, l.Failed,
				l.Doubted, l.Redacted, formatOf(l),
				l.First, l.Last, p.Total.First, p.Total.Last, period, digest(l.Head), completenessOf(l)}
		},
	}
}

func completenessOf(l *verify.Summary) string {
	if len(l.Pins) == 0 {
		return "not established"
	}
	return joined(" ", strings.Join(l.Pins, " "), l.CompletenessLimit())
}

func gapsOf(l *verify.Summary) string {
	gaps := 0
	for _, tally := range l.Tallies {
		if tally.Code.Explain().Gap {
			gaps += tally.Total
		}
	}
	return either(gaps == 0, "None was found.",
		words.Plural(gaps, "finding")+" of a break in the links or the numbering (section 8).")
}

func periodFound(p *verify.Population) string {
	return p.Total.First.UTC().Format(time.DateTime) + " to " + formatTime(p.Total.Last)
}

func (c *composer) describePeriod(s *section, p *verify.Population) {
	if !p.Total.First.IsZero() {
		s.add(fact("Period found", periodFound(p)))
	}
	if p.Undated > 0 {
		s.add(fact("Without a readable time", words.Plural(p.Undated, "record")))
	}
	s.add(declaration("Period asked for", c.Engagement.Period.String()))
	if p.Period != nil {
		s.add(fact("Against that period", againstPeriod(p.Period)), fact("Parts without records", emptyParts(p.Period)))
	}
}

func againstPeriod(use *verify.PeriodUse) string {
	return fmt.Sprintf("%s within it, %s before it and %s after it.", words.Plural(use.Within, "record"),
		words.Thousands(use.Before), words.Thousands(use.After))
}

func emptyParts(use *verify.PeriodUse) string {
	const most = 200
	var parts []string
	for _, part := range use.Empty {
		parts = append(parts, wordPeriod(part))
	}
	return cmp.Or(someOf(parts, most), "none") + "."
}

// wordPeriod gives whole days with both ends included, and anything else by the clock.
func wordPeriod(p verify.Period) string {
	const day, minutes = 24 * time.Hour, "2006-01-02 15:04"
	if !p.From.Truncate(day).Equal(p.From) || !p.To.Truncate(day).Equal(p.To) {
		return p.From.Format(minutes) + " until " + p.To.Format(minutes)
	}
	return strings.Join(slices.Compact([]string{p.From.Format(time.DateOnly), p.To.Add(-day).Format(time.DateOnly)}),
		" to ")
}

func (c *composer) describeCompleteness(s *section, l *verify.Summary) {
	for _, pin := range l.Pins {
		s.add(fact("Pinned from outside", pin))
	}
	if len(l.Pins) == 0 {
		s.add(unchecked("Completeness",
			"Not established: no count, head or seal held elsewhere was found to agree with the file."))
	} else if limit := l.CompletenessLimit(); limit != "" {
		s.add(unchecked("Completeness", limit))
	}
	rules := c.rulesOf(l)
	if rules.ExpectCount != nil {
		s.add(assertion{label: "Expected count", value: *rules.ExpectCount, basis: declared})
	}
	if rules.ExpectHead != "" {
		s.add(assertion{label: "Expected head", value: digest(rules.ExpectHead), basis: declared})
	}
	for _, head := range rules.EarlierHeads {
		s.add(assertion{label: "Earlier head", value: digest(head), basis: declared})
	}
	if !rules.PrunedBefore.IsZero() {
		s.add(declaration("Pruned before", rules.PrunedBefore.Format(time.DateOnly)))
	}
	reference := c.Engagement.Reference
	s.add(declaration("Source of the reference", SignOff{reference.Source, reference.Date}.String()))
	if seal := l.Seal; seal != nil {
		s.add(fact("Seal", sealHeadline(l)), fact("Seal fingerprint", digest(seal.Fingerprint)))
	}
	if seal := l.Seal; isSealed(l) {
		s.add(factf("Against the seal", "Of %s sealed, %s unchanged, %s changed and %s missing; %s not yet sealed.",
			words.Plural(seal.Sealed, "record"),
			words.Thousands(seal.Unchanged), words.Thousands(seal.Changed), words.Thousands(seal.Missing),
			words.Thousands(seal.Unsealed)),
			unchecked("Before the seal", "A seal shows nothing about changes made before it."))
	}
	for _, period := range l.Continues {
		s.add(fact("Continues", period.String()), fact("Its seal", digest(period.Fingerprint)))
	}
}

func sealHeadline(l *verify.Summary) string {
	seal := l.Seal
	if !seal.Trusted {
		return "A seal was given, but is not trusted and pins nothing."
	}
	headline := fmt.Sprintf("%s of %s unchanged since %s, sealed by %s.",
		words.Thousands(seal.Unchanged), words.Plural(seal.Sealed, "sealed record"), seal.Time, seal.Signer)
	if seal.Pruned > 0 {
		headline += " The oldest " + words.Thousands(seal.Pruned) + " were pruned."
	}
	if seal.Unchanged+seal.Pruned < seal.Sealed && l.Verdict == finding.Verified && len(l.Attestations) > 0 {
		headline += " An attestation accounts for the rest."
	}
	if rest := l.Records - seal.Covered; rest > 0 {
		headline += " It does not cover " + words.Plural(rest, "record") + "."
	}
	return headline
}
