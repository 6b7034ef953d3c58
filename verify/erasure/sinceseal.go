package erasure

import (
	"math"
	"slices"
	"sync"

	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// sinceSeal accounts for the differences from a seal. It lifts one only where
// each step from the seal was compared; if erasures merely fit it, it becomes a doubt.
type sinceSeal struct {
	*Reliance
	steps
	// moved has the indexes of the records that are out of their sealed order, which no erasure explains.
	moved map[int]bool
	// lastSealed is the position of the last record that the seal has.
	lastSealed int
	loss       func() (by *pinned, confirmed bool)
	// rehashed counts the records in which an unconfirmed erasure changed only hashes.
	rehashed int
}

// rewindToSeal takes a record that was completed since the seal in its pending form,
// as an erasure may have come on top.
func (r *Reliance) rewindToSeal() ledger.Visitor {
	digester, readSealed := seal.NewDigester(r.seal.Salt, r.Description, nil), r.seal.Reader()
	return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
		m := r.comparison.Match(row.Index)
		if m.Sealed == 0 || m.Changed&^erasable == 0 {
			return
		}
		sealed, err := readSealed(int(m.Sealed))
		if err != nil {
			row.Abort(err)
		}
		forms := pendingForms(row, digester)
		if forms != nil {
			*r.completed.At(row.Index) = leastChange(forms, &sealed)
		}
	}}
}

func (r *Reliance) traceSeal() *sinceSeal {
	r.settled()
	s := &sinceSeal{Reliance: r, steps: steps{ledger: r.Chain, confirmed: map[*pinned]int{}}, moved: map[int]bool{}}
	var sealed []*pinned // those whose result the seal is of
	for _, p := range r.pinned {
		if len(r.seal.Subject) == 1 && p.attestsFile(r.seal.Subject[0].Digest["sha256"]) {
			sealed, s.confirmed[p] = append(sealed, p), math.MaxInt
		}
	}
	for _, p := range r.pinned {
		// An erasure from before the seal must not soften a later edit.
		predates := slices.ContainsFunc(sealed, func(o *pinned) bool {
			return o == p || slices.Contains(o.followed, p)
		})
		if p.applies && p.onlyErased() && !predates {
			s.all = append(s.all, p)
		}
	}
	s.confirm(s.comparedWithSeal)
	placed, previous := r.Count(ledger.HasSeq) == 0, uint32(0)
	for position := 1; position <= r.Len(); position++ {
		sealed := r.comparison.Match(r.Index(position)).Sealed
		if sealed == 0 {
			continue
		}
		if placed && sealed <= previous {
			s.moved[r.Index(position)] = true
		}
		s.lastSealed, previous = position, sealed
	}
	s.loss = sync.OnceValues(s.findLoss)
	return s
}

// comparedWithSeal reports whether an erasure's earlier export was found to agree with the seal.
// Version 1 could find that on the word of an attestation that had compared nothing, so those must stand too.
func (s *sinceSeal) comparedWithSeal(p *pinned) bool {
	if !p.version1 || !p.MadeAgainst(s.seal) {
		return p.MadeAgainst(s.seal)
	}
	for _, fingerprint := range p.Follows {
		i := slices.IndexFunc(p.followed, func(o *pinned) bool { return o.Fingerprint == fingerprint })
		if i < 0 {
			return false
		}
		earlier := p.followed[i]
		couldLift := slices.ContainsFunc(p.followed, func(o *pinned) bool {
			return o.MadeAgainst(s.seal) && (o == earlier || earlier.mayFollow(o))
		})
		if couldLift && !s.isConfirmed(earlier) {
			return false
		}
	}
	return true
}

func (s *sinceSeal) findLoss() (by *pinned, confirmed bool) {
	var lost []seal.IDTag
	s.err = s.seal.Each(func(position int, d *seal.Digest) {
		if !s.comparison.Found(position) {
			lost = append(lost, d.ID())
		}
	})
	return s.explainLoss(lost, s.seal.Salt)
}

// accountForChange returns the attestation that lifts a finding about a record. It may make a doubt of the finding.
func (s *sinceSeal) accountForChange(f *finding.Finding) *pinned {
	index := f.Index()
	if index < 0 {
		return nil
	}
	m := s.comparison.Match(index)
	if m.Sealed == 0 && s.Position(index) > s.lastSealed {
		// It was appended where deleted records stood. Their loss has a finding of its own.
		by, _ := s.loss()
		return by
	}
	gainedMember := m.Extra && s.Total(finding.ColumnMissing) == 0
	if m.Sealed == 0 || m.Changed == 0 || gainedMember || s.moved[index] {
		return nil
	}
	changed := m.Changed
	if *s.completed.At(index) != 0 {
		changed = *s.completed.At(index)
	}
	by, confirmed := s.explainChange(index, changed)
	switch {
	case by == nil, confirmed:
		return by
	case changed == onlyHashes:
		s.rehashed++
		return by
	case f.Code == finding.SealChanged:
		f.Code = finding.ErasureUnconfirmed
		f.Message = "The record differs from the seal only where an attestation says that it was erased. " +
			"That erasure was not compared with this seal."
	}
	return nil
}

// accountForLoss is accountForChange for sealed records that are gone.
func (s *sinceSeal) accountForLoss(f *finding.Finding) *pinned {
	by, confirmed := s.loss()
	if by == nil || confirmed {
		return by
	}
	f.Code = finding.ErasureUnconfirmed
	f.Message += " An attestation says that records were deleted, and nothing shows that they were just these."
	return nil
}

// conclude runs after the seal's own check.
func (s *sinceSeal) conclude() {
	if s.rehashed > 0 {
		s.Report(0, finding.ErasureUnconfirmed, "In %s only hashes and links differ from the seal. "+
			"The erasure that recomputed them was not compared with this seal.", words.Plural(s.rehashed, "record"))
	}
	for i := range s.Procedures {
		if p := &s.Procedures[i]; slices.Contains(p.Codes, finding.SealChanged) {
			p.Codes = append(slices.Clip(p.Codes), finding.ErasureUnconfirmed)
		}
	}
}
