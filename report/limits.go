package report

import (
	"fmt"
	"slices"
	"strings"

	"ledgerproof/verify"
	"ledgerproof/verify/ledger"
)

// MainLimit says the most important thing that the result does not cover.
func (r *Report) MainLimit() string {
	read := readable(r.Result.Ledgers)
	if len(read) == 0 {
		return "No file could be read, so nothing was checked."
	}
	var unprotected []string
	unpinned := 0
	for _, l := range read {
		none, _ := l.Uncovered()
		for _, c := range none {
			if !slices.Contains(unprotected, c.Field) {
				unprotected = append(unprotected, c.Field)
			}
		}
		if len(l.Pins) == 0 {
			unpinned++
		}
	}
	limit := "What pins the ledger reaches back only to when it was taken: an earlier change, or an event that was never logged, leaves no trace."
	if unpinned > 0 && len(r.Result.Ledgers) > 1 {
		limit = fmt.Sprintf("Completeness is not established for %s: nothing outside the files pins them, so records cut from the end would not show.", ledger.Plural(unpinned, "ledger"))
	} else if unpinned > 0 {
		limit = "Completeness is not established: nothing outside the file pins it, so records cut from the end would not show."
	}
	if unprotected != nil {
		limit += " No hash covers " + someOf(unprotected, 10) + "."
	}
	return limit
}

func readable(ledgers []*verify.Summary) []*verify.Summary {
	return slices.DeleteFunc(slices.Clone(ledgers), func(l *verify.Summary) bool { return l.Error != "" })
}

// someOf lists the first few items, and counts the rest.
func someOf(items []string, most int) string {
	if len(items) > most+1 {
		return strings.Join(items[:most], ", ") + " and " + ledger.Thousands(len(items)-most) + " more"
	}
	return strings.Join(items, ", ")
}

// limitsOf lists what the check of one ledger does not cover.
func limitsOf(l *verify.Summary) []string {
	if l.Error != "" {
		return []string{"The file could not be read, and nothing in it was checked: " + l.Error + "."}
	}
	var limits, unprotected, partly []string
	none, part := l.Uncovered()
	for _, c := range none {
		unprotected = append(unprotected, c.Field)
	}
	for _, c := range part {
		partly = append(partly, c.Field+" ("+c.By+")")
	}
	if unprotected != nil {
		limits = append(limits, "An edit would not show in "+strings.Join(unprotected, ", ")+".")
	}
	if partly != nil {
		limits = append(limits, "Covered only in part: "+strings.Join(partly, "; ")+".")
	}
	if l.Population != nil && l.Population.Total.Unchecked > 0 {
		limits = append(limits, fmt.Sprintf("No hash was recomputed for %s of %s.", ledger.Thousands(l.Population.Total.Unchecked), ledger.Plural(l.Records, "record")))
	}
	if l.Inferred {
		limits = append(limits, "The recipe was inferred from the file itself, so nothing shows that it is the rule that the writer documents.")
	}
	if len(l.Pins) > 0 {
		limits = append(limits, "A reference reaches back only to when it was taken. Nothing shows that it was kept safe, or what changed before it.")
	}
	return append(limits, l.Limits...)
}

// limits gives each limit once, and names the files that it holds for.
func (c *composer) limits() section {
	s := section{title: "Limits", sheet: "Limits"}
	var texts []string
	holdsFor := map[string][]string{}
	for _, l := range c.ledgers {
		for _, text := range limitsOf(l) {
			if holdsFor[text] == nil {
				texts = append(texts, text)
			}
			holdsFor[text] = append(holdsFor[text], l.Name)
		}
	}
	for _, text := range texts {
		if names := holdsFor[text]; c.several {
			text += " (" + either(len(names) == len(c.ledgers), "Every file", someOf(names, 3)) + ")"
		}
		s.add(unchecked("", text))
	}
	s.add(unchecked("", "Only the files of section 3 were examined: not the live system, its backups, or how it is run."))
	return s
}
