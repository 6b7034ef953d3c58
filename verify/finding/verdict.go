package finding

import (
	"errors"
	"slices"
)

// Verdict is the outcome of a check. The zero value is no verdict.
type Verdict string

// The verdicts.
const (
	Verified     Verdict = "verified"
	Inconclusive Verdict = "inconclusive"
	Failed       Verdict = "failed"
)

var errNoVerdict = errors.New("the findings do not give a verdict; please report this")

// Decide is the only way from findings to a verdict: the worst severity gives it. unconfirmed
// counts the records for which neither a matching hash nor an attestation speaks. Some finding
// must say why, so that a check which forgot to run can never come out as verified.
func Decide(tallies []Tally, unconfirmed int) (Verdict, error) {
	verdict := Verified
	for _, tally := range tallies {
		verdict = verdict.Worse(VerdictOf(tally.Severity))
	}
	if verdict == "" || verdict == Verified && unconfirmed > 0 {
		return "", errNoVerdict
	}
	return verdict, nil
}

// Worse returns the worse of two verdicts, and no verdict if either is none.
func (v Verdict) Worse(other Verdict) Verdict {
	order := []Verdict{Verified, Inconclusive, Failed}
	a, b := slices.Index(order, v), slices.Index(order, other)
	if a < 0 || b < 0 {
		return ""
	}
	return order[max(a, b)]
}

// VerdictOf returns the verdict that follows from a severity.
func VerdictOf(s Severity) Verdict {
	return map[Severity]Verdict{Failure: Failed, Doubt: Inconclusive, Note: Verified}[s]
}

// Meaning says in one sentence what a verdict means.
func (v Verdict) Meaning() string {
	return map[Verdict]string{
		Verified: "No inconsistency was found: each record matches its recomputed hash, and every link holds.",
		Inconclusive: "Nothing shows an edit, but the hashes cannot rule one out: " +
			"the writer itself could have produced what was found.",
		Failed: "The file holds something that the untouched writer cannot have produced.",
	}[v]
}
