package erasure

import (
	"bytes"
	"math"
	"slices"

	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

var (
	// erasable are the groups that an erasure may change.
	erasable   = seal.GroupsOf(field.GroupText, field.GroupNotes, field.GroupHashes)
	onlyHashes = seal.GroupsOf(field.GroupHashes)
)

// steps are the erasures that may lie between a reference, which is a seal or
// an earlier attestation, and the ledger.
type steps struct {
	ledger *ledger.Chain
	all    []*pinned
	// confirmed has those to which every step from the reference was compared. The
	// value is the last position of their result that can descend from the reference.
	confirmed map[*pinned]int
}

// link finds the attestations that this one was made after.
func (p *pinned) link(all []*pinned) {
	for _, o := range all {
		name, continues := o.reference, slices.Contains(p.Continues, o.reference)
		if p.version1 {
			name, continues = o.Fingerprint, p.Digest("sidecar") == "" && o.attestsFile(p.Digest("before"))
		}
		if continues {
			p.continued = append(p.continued, o)
		}
		if continues || slices.Contains(p.Follows, name) {
			p.followed = append(p.followed, o)
		}
	}
}

// mayFollow goes by the signers' clocks where neither attestation names the other.
func (p *pinned) mayFollow(o *pinned) bool {
	return p.Fingerprint != o.Fingerprint && !p.SamePass(o.Attestation) &&
		(slices.Contains(p.followed, o) || !slices.Contains(o.followed, p) && p.Time >= o.Time)
}

// onlyErased reports whether the comparison showed no edit. Such an erasure
// can turn a failure into a doubt, even if it is not upheld for another reason.
func (p *pinned) onlyErased() bool {
	contradicted := slices.ContainsFunc(p.Claims, func(c statement.Claim) bool {
		return c.Code == finding.OtherChange && c.Result == statement.Contradicted
	})
	return p.Changes.Compared && !contradicted && p.Before != nil && p.Before.Verdict != string(finding.Failed)
}

// stepsSince takes this attestation as the reference.
func (p *pinned) stepsSince(l *ledger.Chain, all []*pinned) *steps {
	s := &steps{ledger: l, confirmed: map[*pinned]int{}}
	for _, o := range all {
		if o.onlyErased() && o.mayFollow(p) {
			s.all = append(s.all, o)
		}
	}
	s.confirm(func(o *pinned) bool {
		// Version 1 let any third attestation excuse a difference from this one.
		unsure := o.version1 && len(o.Follows) > 1 && !slices.Contains(o.continued, p)
		return slices.Contains(o.followed, p) && !unsure
	})
	return s
}

// confirm finds the upheld erasures that were compared with the reference, or that started from the result of one.
func (s *steps) confirm(compared func(*pinned) bool) {
	for known := -1; known < len(s.confirmed); {
		known = len(s.confirmed)
		for _, p := range s.all {
			if _, done := s.confirmed[p]; done || !p.upheld() {
				continue
			}
			for _, o := range p.continued {
				if last, found := s.confirmed[o]; found {
					s.confirmed[p] = min(last, o.After.Records)
				}
			}
			if compared(p) {
				s.confirmed[p] = math.MaxInt
			}
		}
	}
}

func (s *steps) isConfirmed(p *pinned) bool {
	_, found := s.confirmed[p]
	return found
}

func (s *steps) rehashes() bool {
	return slices.ContainsFunc(s.all, (*pinned).rehashes)
}

// rehashes is also true of a case that changed no hash itself, where its pass may have.
func (p *pinned) rehashes() bool { return p.Changes.Rehashed > 0 || p.leftAll() }

func (s *steps) deletions() (total int) {
	for _, p := range s.all {
		total += p.Changes.Deleted
	}
	return total
}

// explainChange returns the erasure that left a record as it is, if the erasures
// together changed all the groups in which it differs from the reference.
func (s *steps) explainChange(index int, changed seal.Groups) (by *pinned, confirmed bool) {
	e := s.ledger.AtIndex(index)
	// Without its key no hash matches, which is a doubt of its own.
	sound := e.Status() == ledger.Matches || e.Status() != ledger.Differs && s.ledger.Total(finding.KeyMissing) > 0
	rehashed := sound && s.rehashes()
	unexplained := changed &^ onlyHashes
	for _, p := range s.all {
		own, pinned := p.pinOf(index)
		unexplained &^= own.erased
		left := pinned && (own.changed == 0 || own.changed == onlyHashes && rehashed)
		if changed == onlyHashes && rehashed && p.rehashes() {
			left = true
		}
		if left && !confirmed {
			by, confirmed = p, s.isConfirmed(p) && own.position <= s.confirmed[p]
		}
	}
	if unexplained != 0 {
		by, confirmed = nil, false
	}
	if confirmed {
		return by, true
	}
	pass, confirmed := s.explainByPass(index, changed)
	if confirmed || by == nil {
		by = pass
	}
	return by, confirmed
}

// explainLoss returns the erasure that may have deleted the reference's records with these id tags, under its salt.
// No attestation of version 2 names a deleted record.
// It is enough that all the others are as the last deletion left them.
func (s *steps) explainLoss(lost []seal.IDTag, salt []byte) (by *pinned, confirmed bool) {
	var unnamed []*pinned
	room := 0
	lost, confirmed = slices.Clone(lost), true
	for _, p := range s.all {
		if !p.version1 || !bytes.Equal(p.Pins.Salt, salt) {
			unnamed, room = append(unnamed, p), room+p.Changes.Deleted
			continue
		}
		count := len(lost)
		lost = slices.DeleteFunc(lost, func(id seal.IDTag) bool { return p.deleted[id] })
		if len(lost) < count {
			by, confirmed = p, confirmed && s.isConfirmed(p)
		}
	}
	if len(lost) == 0 {
		return by, confirmed
	}
	if len(lost) > room {
		return nil, false
	}
	for _, p := range unnamed {
		if p.idsMatch && s.isConfirmed(p) {
			return p, true
		}
		if p.Changes.Deleted > 0 {
			by = p
		}
	}
	return by, false
}
