package finding

import "slices"

// Verdict is the outcome of a check. The zero value is no verdict.
type Verdict string

// The verdicts.
const (
	Verified     Verdict = "verified"
	Inconclusive Verdict = "inconclusive"
	Failed       Verdict = "failed"
)

// Worse returns the worse of two verdicts.
func (v Verdict) Worse(other Verdict) Verdict {
	order := []Verdict{Verified, Inconclusive, Failed}
	if slices.Index(order, other) > slices.Index(order, v) {
		return other
	}
	return v
}

// VerdictOf returns the verdict that follows from a severity.
func VerdictOf(s Severity) Verdict {
	return map[Severity]Verdict{Failure: Failed, Doubt: Inconclusive, Note: Verified}[s]
}

// Meaning says in one sentence what a verdict means.
func (v Verdict) Meaning() string {
	return map[Verdict]string{
		Verified:     "No inconsistency was found: each record matches its recomputed hash, and every link holds.",
		Inconclusive: "Nothing shows an edit, but the hashes cannot rule one out: the writer itself could have produced what was found.",
		Failed:       "The file holds something that the untouched writer cannot have produced.",
	}[v]
}
