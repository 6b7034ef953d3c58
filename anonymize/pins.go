package anonymize

import (
	"bytes"
	"slices"

	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// pin fixes what the erasure left, and carries on the doubts that it put out of sight.
func (c *comparison) pin() error {
	pins := c.result.Pins
	for position, earlier := range c.pairs {
		if c.fates[earlier]&redacted != 0 && c.after.At(position).Status() != ledger.Matches {
			c.keptHashes++
		}
		if c.needsPin(position) {
			c.fates[earlier] |= pinned
		}
	}
	if err := c.pinDeletions(); err != nil {
		return err
	}
	for _, tally := range c.result.Before.Tallies {
		if tally.Severity == finding.Doubt && c.hides(tally.Code) {
			pins.Carried = append(pins.Carried, tally.Code)
		}
	}
	c.result.Changes.Fields = c.shownFields(c.fields)
	return c.fixAfter(func(position int) bool { return c.fateOf(position)&pinned != 0 })
}

func (c *comparison) shownFields(fields map[string]bool) (names []string) {
	for name := range fields {
		names = append(names, c.Subjects.Hide(name, "field %d", c.description().Index(name)+1))
	}
	slices.Sort(names)
	return names
}

// pinDeletions gives the numbers of the deleted records. A tag of their ids would confirm a guess.
func (c *comparison) pinDeletions() (err error) {
	pins := c.result.Pins
	for earlier, f := range c.fates {
		if f != deleted {
			continue
		}
		number, known := c.numberOf(earlier)
		if known {
			pins.DeletedNumbers = append(pins.DeletedNumbers, finding.Range{From: number, To: number})
		}
	}
	pins.DeletedNumbers = erasure.JoinRanges(pins.DeletedNumbers)
	if c.result.Changes.Deleted == 0 {
		return nil
	}
	pins.LastNumber, _, err = c.after.Sequence()
	for position := 1; position <= c.after.Len(); position++ {
		pins.LastNumber = max(pins.LastNumber, c.after.At(position).Seq)
	}
	return err
}

// needsPin is true of a redacted record, and of one whose hash or link nothing else can vouch for now.
func (c *comparison) needsPin(position int) bool {
	f, e := c.fateOf(position), c.after.At(position)
	return f&redacted != 0 || f&rehashed != 0 && e.Status() != ledger.Matches || c.keepsOldHash(position)
}

// keepsOldHash is true of the record after a redacted one, where a writer stores a hash only as the next one's link.
func (c *comparison) keepsOldHash(position int) bool {
	return c.after.Description.Hash != nil && c.after.At(position).Has(ledger.AfterGap) &&
		c.fateOf(position-1)&redacted != 0
}

// numberOf returns an earlier record's sequence number. A sealed database without doubts had no gap in them.
func (c *comparison) numberOf(earlier int) (number int64, known bool) {
	if c.before == nil {
		return int64(
				earlier,
			), c.result.Before.Container.Traits().WholeTables &&
				c.Verify.Seal.Verdict == finding.Verified
	}
	e := c.before.At(earlier)
	return e.Seq, e.Has(ledger.HasSeq)
}

// hides reports whether the erasure could hide a doubt that the earlier export had.
func (c *comparison) hides(code finding.Code) bool {
	if c.before == nil {
		return true // a seal does not say which records its doubts were about
	}
	if code == finding.ErasureUnconfirmed || code == finding.SealRedacted {
		return false // this erasure then names no such evidence, so a check against it has the doubt again
	}
	if c.after.Total(code) == 0 && !aboutEvidence(code) {
		return true
	}
	wholeFile := code == finding.KeyMissing || code == finding.NoHashHolds || code == finding.ColumnMissing
	for earlier, f := range c.fates {
		// A gap stays in sight, and so does a link of a record that is still there.
		erased := f&deleted != 0 && code != finding.Gap || f&pinned != 0 && !code.Explain().Gap
		if erased && (c.before.Names(code, c.before.Index(earlier)) || wholeFile && !c.hashMatched(earlier)) {
			return true
		}
	}
	return false
}

// aboutEvidence is true of the doubts that come from a seal or attestation, and not from the ledger.
func aboutEvidence(code finding.Code) bool {
	return code == finding.SealUntrusted || code == finding.SealRedacted || code == finding.AttestationMisfit ||
		code == finding.ErasureUnconfirmed
}

// fixAfter fixes the later export as a whole, and the wanted records one by one.
func (c *comparison) fixAfter(wanted func(position int) bool) (err error) {
	pins := c.result.Pins
	digestAt := func(position int) *seal.Digest { return &c.after.record(position).digest }
	// A seal's salt stays in the seal: with it, a guess could rebuild the seal.
	if !bytes.Equal(c.salt, pins.Salt) {
		digestAt, err = seal.Digests(c.after.Records, pins.Salt)
		if err != nil {
			return err
		}
	}
	erasure.FixState(pins, c.after.Len(), digestAt)
	for position := 1; position <= c.after.Len(); position++ {
		if wanted(position) {
			pins.Redacted = erasure.AppendPin(pins.Redacted, digestAt(position), position, c.changedGroups(position))
		}
	}
	for i, f := range c.after.Description.Fields {
		if !c.after.has(f.Name) {
			pins.Omitted = append(pins.Omitted, i)
		}
	}
	return nil
}

// changedGroups returns the groups in which a record differs from its earlier self, if it has one.
func (c *comparison) changedGroups(position int) seal.Groups {
	if c.origin[position] == 0 {
		return 0
	}
	return c.after.record(position).digest.Differs(c.earlier[c.origin[position]-1])
}

// nameEarlierEvidence names the seal and the attestations that the earlier export really agreed with.
// A later check lifts a difference from them only on this word.
func (t *trial) nameEarlierEvidence() error {
	a, before := t.result, t.before
	if before == nil {
		return nil
	}
	agrees := before.Total(finding.ErasureChanged, finding.ErasureUnconfirmed, finding.AttestationMisfit) == 0
	c, differences := before.Comparison, before.Total(finding.SealChanged, finding.SealMissing, finding.SealRedacted)
	if agrees && c != nil && c.Compared && c.Blind == 0 && differences == 0 {
		a.Seal = t.Verify.Seal.Reference()
	}
	var continued *erasure.Attestation
	for i, earlier := range t.Verify.Attestations {
		if !before.Summary.Attestations[i].ReliedOn {
			continue
		}
		reference := earlier.Reference()
		if agrees {
			a.Follows = append(a.Follows, reference)
		}
		superseded := slices.ContainsFunc(t.Verify.Attestations, func(o *erasure.Attestation) bool {
			return slices.Contains(o.Follows, reference) || slices.Contains(o.Continues, reference)
		})
		if superseded {
			continue // which spares a pass
		}
		if continued == nil || !continued.SamePass(earlier) {
			left, err := earlier.Left(before.Records)
			if err != nil {
				return err
			}
			if !left {
				continue
			}
		}
		continued = earlier
		a.Continues = append(a.Continues, reference)
	}
	return nil
}
