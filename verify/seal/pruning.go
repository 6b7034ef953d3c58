package seal

import (
	"slices"
	"time"

	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// AllowPruning lets the oldest sealed records be gone, if the seal shows that they were from before a day.
func (c *Comparison) AllowPruning(before time.Time) (err error) {
	c.prunedBefore = before
	c.seam, err = Continue(c.ledger, c.seal)
	return err
}

// Prepare comes before the writer's check. Where the seal accounts for what is
// missing before the first record, it tells the writer to start there.
func (c *Comparison) Prepare() {
	l := c.ledger
	if !c.Compared || l.Len() == 0 {
		return
	}
	oldest := c.seal.Records + 1
	for position := 1; position <= l.Len(); position++ {
		if sealed := c.matches.At(l.Index(position)).Sealed; sealed != 0 {
			oldest = min(oldest, int(sealed))
		}
	}
	if c.seam != nil {
		c.Use.Pruned = oldest - 1
	}
	switch {
	case c.Use.Pruned == c.seal.Records && c.Use.Pruned > 0:
		c.seam.Prepare()
	case c.Use.Pruned > 0, c.seal.StartsLater:
		// A sealed record's link was followed when it was sealed.
		for position := 1; position <= l.Len(); position++ {
			l.At(position).Set(ledger.Joined, c.matches.At(l.Index(position)).Sealed != 0)
		}
		l.Past.Known, l.Past.OnlyHead = true, c.seal.version1
		if l.At(1).Has(ledger.Joined) {
			l.Past.Number = max(0, l.At(1).Seq-1)
		}
	}
}

func (c *Comparison) checkPruning() {
	l, count := c.ledger, c.Use.Pruned
	if count == 0 && !c.seal.StartsLater {
		return
	}
	acceptJoined(l)
	if count == c.seal.Records && count > 0 {
		c.seam.checkStart()
	}
	// The records that showed such a doubt may be among those that are gone.
	if i := slices.IndexFunc(c.seal.Doubts, func(t finding.Tally) bool { return t.Code.Explain().Gap }); i >= 0 {
		code := c.seal.Doubts[i].Code
		l.Report(0, finding.SeamUnconfirmed, "When the ledger was sealed it had this doubt: %s (%s).",
			code.Explain().Title, code)
	}
	if count == 0 {
		return
	}
	gone, limit := words.Plural(count, "sealed record"), c.prunedBefore.UTC().Format(time.DateOnly)
	switch newest, known := c.seal.newestOf(count); {
	case !known:
		l.Report(0, finding.PruningUndated, "Pruned: the oldest %s, whose dates the seal does not have.", gone)
	case newest >= dayOf(c.prunedBefore):
		l.Report(0, finding.PrunedTooNew, "Pruned: the oldest %s. One is from %s, which is not before %s.",
			gone, dateOf(newest), limit)
	default:
		l.Report(0, finding.Pruned, "Pruned under retention: the oldest %s, all from before %s by the seal.",
			gone, limit)
	}
}
