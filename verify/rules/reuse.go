package rules

import (
	"math"

	"ledgerproof/verify/ledger"
)

// PlausibleReuses is how many records the writer may have lost to an id that it drew twice:
// the most for which the odds are still one in ten thousand.
func PlausibleReuses(c *ledger.Records) (count int) {
	if c.Description.RandomIDBits == 0 || c.Len() == 0 {
		return 0
	}
	written := max(float64(c.Len()), float64(c.At(c.Len()).Seq))
	// Each record is at risk from those written after it: half of them, unless this is only a part.
	mean := float64(c.Len()) * (written - float64(c.Len())/2) / math.Exp2(float64(c.Description.RandomIDBits))
	for atLeast := 1.0; count < c.Len(); count++ {
		logFactorial, _ := math.Lgamma(float64(count + 1))
		atLeast -= math.Exp(float64(count)*math.Log(mean) - mean - logFactorial) // Poisson
		if atLeast < 1e-4 {
			break
		}
	}
	return count
}
