package seal

import (
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rules"
)

// findReusedIDs finds the sealed records whose random id has passed to a sound new record.
// The writer then replaces the older row, which leaves its child without a parent.
func (c *Comparison) findReusedIDs() (takers map[int]bool) {
	l := c.ledger
	if l.Description.RandomIDBits == 0 {
		return nil
	}
	takers, lost := map[int]bool{}, []uint32(nil)
	for position := l.Len(); position >= 1; position-- {
		e, m := l.At(position), c.matches.At(l.Index(position))
		if m.Sealed == 0 {
			continue
		}
		isNew := e.Has(ledger.HasSeq) && e.Seq > int64(c.seal.Records)
		if !isNew || e.Status() != ledger.Matches || m.Changed&GroupsOf(field.GroupHashes) == 0 {
			break
		}
		takers[position], lost = true, append(lost, m.Sealed)
	}
	if len(lost) > 1+rules.PlausibleReuses(l.Records) {
		return nil
	}
	for _, sealed := range lost {
		c.excuseOrphan(int(sealed))
	}
	return takers
}

// excuseOrphan turns the broken link of the record after a lost one, in its run, into a doubt.
func (c *Comparison) excuseOrphan(lost int) {
	l, rows := c.ledger, tableReader{source: c.seal.table}
	own, err := rows.digest(lost - 1)
	for position := 1; position <= l.Len() && err == nil; position++ {
		m := c.matches.At(l.Index(position))
		if int(m.Sealed) <= lost {
			continue
		}
		var other Digest
		if other, err = rows.digest(int(m.Sealed) - 1); err != nil || other.Run() != own.Run() {
			continue
		}
		if m.Changed == 0 && l.WithdrawAt(position, finding.BrokenLink) {
			l.Report(position, finding.IDReused,
				"The record links to the one sealed at position %d, whose id a later record has taken.", lost)
		}
		return
	}
}
