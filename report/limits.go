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
