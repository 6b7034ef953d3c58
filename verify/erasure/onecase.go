package erasure

import (
	"bytes"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// passState compares a ledger with what an erasure for several cases left. Each case's attestation pins only
// its own records, and its digest of the whole result stands in for the attestations that were not given.
type passState struct {
	of      *pinned
	records compact.Column[passRecord]
	// matches is set, once the records are in order, if the ledger starts with just those that the pass left.
	matches bool
}

type passRecord struct {
	digest seal.Digest
	marked bool
}

// SamePass reports whether two attestations are for cases that were erased together.
func (a *Attestation) SamePass(o *Attestation) bool {
	return a.OneCase && o.OneCase && bytes.Equal(a.Pins.Salt, o.Pins.Salt) && bytes.Equal(a.Pins.State, o.Pins.State)
}

// watchLatestPasses takes the latest pass and the latest that was upheld. The ledger has moved on from any other.
func watchLatestPasses(all []*pinned) (states []*passState) {
	for _, mustBeUpheld := range []bool{false, true} {
		var latest *pinned
		for _, p := range all {
			if p.OneCase && (p.upheld() || !mustBeUpheld) && (latest == nil || p.isLaterThan(latest)) {
				latest = p
			}
		}
		if latest == nil || latest.pass != nil {
			continue
		}
		state := &passState{of: latest}
		states = append(states, state)
		for _, p := range all {
			if p.SamePass(latest.Attestation) {
				p.pass = state
			}
		}
	}
	return states
}

func (p *pinned) isLaterThan(o *pinned) bool {
	return p.Time > o.Time || p.Time == o.Time && !slices.Contains(o.Follows, p.reference)
}

func (s *passState) visitor(d *ledger.Description) ledger.Visitor {
	digester := s.of.digester(d)
	return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
		record := s.records.At(row.Index)
		record.digest = digester.Digest(row)
		row.Walk(func(f *field.Field, v *formats.Value) {
			record.marked = record.marked || f.Group.Erasable() && hasMarker(v)
		})
	}}
}

func hasMarker(v *formats.Value) bool {
	marker := []byte(field.Redacted)
	found := bytes.Contains(v.Name, marker) || bytes.Contains(v.Text, marker)
	for i := 0; !found && i < len(v.Items); i++ {
		found = hasMarker(&v.Items[i])
	}
	return found
}

func (s *passState) compare(l *ledger.Chain) {
	digestAt := func(position int) *seal.Digest { return &s.records.At(l.Index(position)).digest }
	count := s.of.After.Records
	s.matches = count <= l.Len() && bytes.Equal(sumOfDigests(count, digestAt), s.of.Pins.State)
}

// leftAll reports whether the ledger starts with all that the attestation's pass left, whoever it was erased for.
func (p *pinned) leftAll() bool { return p.pass != nil && p.pass.matches }

// explainByPass is explainChange for a record that a pass may have erased for a case whose attestation is missing.
// A pass that was not compared with the reference softens only a record that shows the marker and equals no pin.
func (s *steps) explainByPass(index int, changed seal.Groups) (by *pinned, confirmed bool) {
	position := s.ledger.Position(index)
	isPinned := slices.ContainsFunc(s.all, func(p *pinned) bool { return p.matches(index) })
	for _, p := range s.all {
		if !p.leftAll() || position > p.After.Records || changed&^erasable != 0 {
			continue
		}
		if s.isConfirmed(p) && position <= s.confirmed[p] {
			return p, true
		}
		if !isPinned && p.pass.records.At(index).marked {
			by = p
		}
	}
	return by, false
}
