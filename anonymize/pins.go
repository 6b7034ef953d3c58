package anonymize

import (
	"slices"

	"ledgerproof/verify"
	"ledgerproof/verify/ledger"
)

// pin fixes what the erasure left, and carries on the doubts that it put out of sight.
func (c *comparison) pin() {
	pins := c.result.Pins
	for position, earlier := range c.pairs {
		if c.fates[earlier]&redacted != 0 && !c.after.At(position).Has(ledger.Holds) {
			c.keptHashes++
		}
		if c.needsPin(position) {
			c.fates[earlier] |= pinned
			pins.Redacted = verify.AppendPin(pins.Redacted, &c.after.record(position).digest, position)
		}
	}
	for i, d := range c.earlier {
		if id := d.ID(); c.fates[i+1] == deleted {
			pins.Deleted = append(pins.Deleted, id[:]...)
			if number, known := c.numberOf(i + 1); known {
				pins.DeletedNumbers = append(pins.DeletedNumbers, ledger.Range{From: number, To: number})
			}
		}
	}
	pins.DeletedNumbers = verify.JoinRanges(pins.DeletedNumbers)
	for _, tally := range c.result.Before.Tallies {
		if tally.Severity == ledger.Doubt && c.hides(tally.Code) {
			pins.Carried = append(pins.Carried, tally.Code)
		}
	}
	c.pinColumns()
	for name := range c.fields {
		c.result.Changes.Fields = append(c.result.Changes.Fields, c.Subjects.Hide(name, "field %d", c.description().Index(name)+1))
	}
	slices.Sort(c.result.Changes.Fields)
}

// needsPin is true of a redacted record, and of one whose hash or link nothing else can vouch for now.
func (c *comparison) needsPin(position int) bool {
	f, e := c.fateOf(position), c.after.At(position)
	// Some writers store a record's hash only as the next one's link.
	holdsOldHash := c.after.Description.Hash != nil && e.Has(ledger.AfterGap) && c.fateOf(position-1)&redacted != 0
	return f&redacted != 0 || f&rehashed != 0 && !e.Has(ledger.Holds) || holdsOldHash
}

// numberOf returns an earlier record's sequence number. A sealed database without doubts had no gap in them.
func (c *comparison) numberOf(earlier int) (number int64, known bool) {
	if c.before == nil {
		return int64(earlier), c.result.Before.Container.IsDatabase() && c.Verify.Seal.Verdict == verify.Verified
	}
	e := c.before.At(earlier)
	return e.Seq, e.Has(ledger.HasSeq)
}

// hides reports whether the erasure could hide a doubt that the earlier export had.
func (c *comparison) hides(code ledger.Code) bool {
	if c.before == nil {
		return true // a seal does not say which records its doubts were about
	}
	if c.after.Total(code) == 0 && !aboutEvidence(code) {
		return true
	}
	wholeFile := code == ledger.KeyMissing || code == ledger.NoHashHolds || code == ledger.ColumnMissing
	for earlier, f := range c.fates {
		// A gap stays in sight, and so does a link of a record that is still there.
		erased := f&deleted != 0 && code != ledger.Gap || f&pinned != 0 && !code.Explain().Gap
		if erased && (c.before.Names(code, c.before.Index(earlier)) || wholeFile && !c.held(earlier)) {
			return true
		}
	}
	return false
}

// aboutEvidence is true of the doubts that come from a seal or attestation, and not from the ledger.
func aboutEvidence(code ledger.Code) bool {
	return code == ledger.SealUntrusted || code == ledger.SealRedacted || code == ledger.AttestationMisfit
}

// pinUncompared fixes the records that look redacted, when nothing says which were.
func (c *comparison) pinUncompared() {
	for position := 1; position <= c.after.Len(); position++ {
		if r := c.after.record(position); r.textRedacted {
			c.result.Pins.Redacted = verify.AppendPin(c.result.Pins.Redacted, &r.digest, position)
		}
	}
	c.pinColumns()
}

func (c *comparison) pinColumns() {
	for i, f := range c.after.Description.Fields {
		if !c.after.has(f.Name) {
			c.result.Pins.Omitted = append(c.result.Pins.Omitted, i)
		}
	}
}
