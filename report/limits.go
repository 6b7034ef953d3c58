package report

import (
	"fmt"
	"slices"
	"strings"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
)

// MainLimit says the most important thing that the result does not cover.
func (r *Report) MainLimit() string {
	read := readable(r.Result.Ledgers)
	if len(read) == 0 {
		return "No file could be read, so nothing was checked."
	}
	var unprotected []string
	for _, l := range read {
		none, _ := l.Uncovered()
		for _, c := range none {
			if !slices.Contains(unprotected, c.Field) {
				unprotected = append(unprotected, c.Field)
			}
		}
	}
	limit := r.completenessLimit(read)
	if unprotected != nil {
		limit += either(len(read) > 1, " In one or more, no hash covers ", " No hash covers ") +
			someOf(unprotected, 10) + "."
	}
	return limit
}

func (r *Report) completenessLimit(read []*verify.Summary) string {
	const reachesBack = "What pins the ledger reaches back only to when it was taken: " +
		"an earlier change, or an event that was never logged, leaves no trace."
	open := slices.DeleteFunc(slices.Clone(read), func(l *verify.Summary) bool { return l.CompletenessLimit() == "" })
	switch {
	case len(open) == 0:
		return reachesBack
	case len(r.Result.Ledgers) > 1:
		return fmt.Sprintf("Completeness is not established for %s: nothing outside the files pins where they end, "+
			"so records cut from the end would not show.", words.Plural(len(open), "ledger"))
	case open[0].Completeness == verify.PinnedEarlier:
		return reachesBack + " Nor do later records that were cut from the end."
	}
	return open[0].CompletenessLimit()
}

func readable(ledgers []*verify.Summary) []*verify.Summary {
	return slices.DeleteFunc(slices.Clone(ledgers), func(l *verify.Summary) bool { return l.Error != "" })
}

// someOf lists the first few items, and counts the rest.
func someOf(items []string, most int) string {
	if len(items) > most+1 {
		return strings.Join(items[:most], ", ") + " and " + words.Thousands(len(items)-most) + " more"
	}
	return strings.Join(items, ", ")
}

// limitsOf lists what the check of one ledger does not cover.
func limitsOf(l *verify.Summary) (limits []assertion) {
	add := func(label, text string) { limits = append(limits, unchecked(label, text)) }
	if l.Error != "" {
		add("Not read", "Nothing in the file was checked: "+l.Error+".")
	}
	var unprotected, partly []string
	none, part := l.Uncovered()
	for _, c := range none {
		unprotected = append(unprotected, c.Field)
	}
	for _, c := range part {
		partly = append(partly, c.Field+" ("+c.By+")")
	}
	if unprotected != nil {
		add("Unprotected fields", "An edit would not show in "+strings.Join(unprotected, ", ")+".")
	}
	if partly != nil {
		add("Covered only in part", strings.Join(partly, "; ")+".")
	}
	if l.Population != nil && l.Population.Total.Unchecked > 0 {
		add("Not recomputed", fmt.Sprintf("No hash was recomputed for %s of %s.",
			words.Thousands(l.Population.Total.Unchecked), words.Plural(l.Records, "record")))
	}
	if l.Population != nil && l.Population.Total.Unmatched > 0 {
		add("Not confirmed", fmt.Sprintf("The hashes of %s of %s match only in part or not at all, "+
			"and no failure is reported for that. An edit to them need not show.",
			words.Thousands(l.Population.Total.Unmatched), words.Plural(l.Records, "record")))
	}
	if l.Inferred {
		add("Inferred recipe", "The recipe was worked out from the file itself. Section 12 prints it; "+
			"compare it with the writer's documentation.")
	}
	if len(l.Pins) > 0 {
		add("The reference", "It reaches back only to when it was taken. "+
			"Nothing shows that it was kept safe, or what changed before it.")
	}
	for _, limit := range l.Limits {
		add("The method", limit)
	}
	return limits
}

// limits gives each limit once, under the names of the files that it holds for.
func (c *composer) limits() section {
	s := section{title: "Limits", sheet: "Limits"}
	var limits []assertion
	holdsFor := map[assertion][]string{}
	for _, l := range c.ledgers {
		for _, limit := range limitsOf(l) {
			if holdsFor[limit] == nil {
				limits = append(limits, limit)
			}
			holdsFor[limit] = append(holdsFor[limit], l.Name)
		}
	}
	var groups []string
	limitsFor := map[string][]block{}
	for _, limit := range limits {
		group := strings.Join(holdsFor[limit], "\x00")
		if limitsFor[group] == nil {
			groups = append(groups, group)
		}
		limitsFor[group] = append(limitsFor[group], limit)
	}
	s.add(unchecked("The scope", "Only the files of section 3 were examined: "+
		"not the live system, its backups, or how it is run."))
	for _, group := range groups {
		if names := strings.Split(group, "\x00"); c.several {
			s.add(heading{text: either(len(names) == len(c.ledgers), "Every file", someOf(names, 7))})
		}
		s.add(limitsFor[group]...)
	}
	return s
}
