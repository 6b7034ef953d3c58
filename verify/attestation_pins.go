package verify

import (
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

// pinned compares a ledger with what one trusted attestation fixes.
type pinned struct {
	*Attestation
	use     *AttestationUse
	exact   map[Digest]int
	byID    map[IDTag]bool
	deleted map[IDTag]bool

	// matched has, by index, one more than the pin that a record equals; found counts those.
	matched ledger.Column[uint32]
	found   int
	// near holds the records that have only a pin's id.
	near     map[int]Digest
	returned []int

	// settle fills these in.
	applies bool
	// excused holds the pinned records that a later erasure has changed again.
	excused map[int]bool
}

func newPinned(a *Attestation, use *AttestationUse) *pinned {
	p := &pinned{Attestation: a, use: use, byID: map[IDTag]bool{}, deleted: map[IDTag]bool{}, exact: map[Digest]int{},
		near: map[int]Digest{}, excused: map[int]bool{}}
	for i := range p.count() {
		d, _ := a.pin(i)
		p.exact[*d], p.byID[d.ID()] = i, true
	}
	for id := range slices.Chunk(a.Pins.Deleted, idTagSize) {
		p.deleted[IDTag(id)] = true
	}
	return p
}

func (p *pinned) count() int { return len(p.Pins.Redacted) / pinSize }

func (p *pinned) matches(index int) bool { return *p.matched.At(index) != 0 }

// fixesLink reports whether a record and the one before it are both as pinned, and were neighbours then.
func (p *pinned) fixesLink(l *Ledger, index int) bool {
	pinnedAt := func(index int) int {
		_, position := p.pin(int(*p.matched.At(index)) - 1)
		return position
	}
	previous := l.Index(max(1, l.Position(index)-1))
	return p.matches(index) && p.matches(previous) && pinnedAt(previous)+1 == pinnedAt(index)
}

func (p *pinned) upheld() bool { return p.Verdict == ledger.Upheld }

func (p *pinned) visitor(d *ledger.Description) ledger.Visitor {
	digester := NewDigester(p.Pins.Salt, d, func(name []byte) bool { return slices.Contains(p.Pins.Omitted, d.Index(string(name))) })
	var notes []func() // the maps are shared, so they wait for the commit
	countOne := func() { p.found++ }
	return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
		index := row.Index
		if id := row.Role(ledger.RoleID); id != formats.None {
			tag := digester.Tag('i', id.Text)
			if p.deleted[IDTag(tag[:])] {
				notes = append(notes, func() { p.returned = append(p.returned, index) })
			}
			if !p.byID[IDTag(tag[:])] {
				return
			}
		}
		own := digester.Digest(row)
		if pin, found := p.find(row, digester, &own); found {
			e.Set(ledger.Attested, p.upheld())
			*p.matched.At(index), notes = uint32(pin+1), append(notes, countOne)
		} else if p.byID[own.ID()] {
			notes = append(notes, func() { p.near[index] = own })
		}
	}, Commit: func() error {
		for _, note := range notes {
			note()
		}
		notes = notes[:0]
		return nil
	}}
}

// find returns the pin that a row equals, or that it equalled before the writer filled in its outcome.
func (p *pinned) find(row *ledger.Row, digester *Digester, own *Digest) (pin int, found bool) {
	if pin, found = p.exact[*own]; found {
		return pin, true
	}
	mark := row.Mark()
	defer row.Restore(mark)
	equal := func() bool {
		pin, found = p.exact[digester.Digest(row)]
		return found
	}
	row.Uncaret(equal)
	for form := 0; !found && row.Description.Rewind != nil && row.Description.Rewind(row, form); form++ {
		equal()
		row.Restore(mark)
	}
	return pin, found
}

// erasable are the groups that an erasure may change.
var erasable = GroupsOf(ledger.GroupText, ledger.GroupNotes, ledger.GroupHashes)

// settle decides, once the records are in order, whether the attestation is about
// this ledger and what has changed since. It returns the findings by position.
func (p *pinned) settle(l *Ledger, later []*pinned) (findings []placedFinding) {
	report := func(position int, code ledger.Code, format string, args ...any) {
		findings = append(findings, placedFinding{position, ledger.NewFinding(code, format, args...)})
	}
	reshaped := slices.ContainsFunc(later, func(o *pinned) bool { return o.Changes.Rehashed+o.Changes.Deleted > 0 })
	hasHead := p.After.Head == "" || reshaped || l.ByHash().First(ledger.TagOf([]byte(p.After.Head))) != 0
	if p.applies = hasHead || p.found+len(p.near)+len(p.returned) > 0; !p.applies {
		report(0, ledger.AttestationMisfit, "The file has neither the head nor any record of the attestation %s.", p.Input.Name)
		return findings
	}
	// A narrower kind of export may lack records honestly.
	absent := ledger.ErasureChanged
	if p.After.Container.IsDatabase() && !l.Table().Container.IsDatabase() {
		absent = ledger.AttestationMisfit
	}
	missing, blind := 0, p.blind(l)
	for pin, index := range p.strays(l) {
		wanted, position := p.pin(pin)
		own, changed := p.near[index], Groups(0)
		if index >= 0 {
			changed, position = own.Differs(wanted), l.Position(index)
		}
		switch {
		case index < 0 && slices.ContainsFunc(later, func(o *pinned) bool { return o.deleted[wanted.ID()] }):
		case index < 0 && l.Description.Path(ledger.RoleID) == nil && position <= l.Len():
			report(position, ledger.ErasureChanged, "The record is not the one that the erasure left at this position.")
		case index < 0:
			missing++
		case slices.ContainsFunc(later, func(o *pinned) bool { return o.changedAgain(l, index, changed) }):
			p.excused[index] = true
		case changed&^blind == 0:
			report(position, ledger.AttestationMisfit, "The export leaves out fields that the attestation fixes in this record.")
		default:
			report(position, ledger.ErasureChanged, "Changed since the erasure: the fields in the group %s.", changed&^blind)
		}
	}
	if missing > 0 {
		report(0, absent, "Missing: %s that the attestation %s fixes.", ledger.Plural(missing, "redacted record"), p.Input.Name)
	} else if !hasHead && findings == nil {
		report(0, absent, "No record has the head that the attestation %s fixes.", p.Input.Name)
	}
	for _, index := range p.returned {
		report(l.Position(index), ledger.ErasureChanged, "The record is attested as deleted.")
	}
	return findings
}

type placedFinding struct {
	position int
	ledger.Finding
}

// strays yields each pin that no record equals, with the index of the record that has its id, or -1.
func (p *pinned) strays(l *Ledger) func(yield func(pin, index int) bool) {
	seen, withID := make([]bool, p.count()+1), map[IDTag]int{}
	for position := 1; position <= l.Len(); position++ {
		seen[*p.matched.At(l.Index(position))] = true
	}
	for index, d := range p.near {
		withID[d.ID()] = max(withID[d.ID()], index+1)
	}
	return func(yield func(pin, index int) bool) {
		for pin := range p.count() {
			d, position := p.pin(pin)
			if seen[p.exact[*d]+1] {
				continue
			}
			index := withID[d.ID()] - 1
			// Where records share an id, the position tells them apart.
			if position >= 1 && position <= l.Len() {
				if there, isNear := p.near[l.Index(position)]; isNear && there.ID() == d.ID() {
					index = l.Index(position)
				}
			}
			if !yield(pin, index) {
				return
			}
		}
	}
}

// changedAgain reports whether this attestation accounts for a change to a record that an earlier one fixed.
func (p *pinned) changedAgain(l *Ledger, index int, changed Groups) bool {
	return p.matches(index) && changed&^erasable == 0 || p.rehashed(l, index, changed)
}

// rehashed reports whether a record has only its recomputed hashes to show for this erasure.
func (p *pinned) rehashed(l *Ledger, index int, changed Groups) bool {
	return changed == GroupsOf(ledger.GroupHashes) && p.Changes.Rehashed > 0 && l.AtIndex(index).Has(ledger.Holds)
}

// blind returns the groups of the fields that the attested export had and this one lacks.
func (p *pinned) blind(l *Ledger) (set Groups) {
	for i, f := range l.Description.Fields {
		if l.Present(f.Name) == 0 && !slices.Contains(p.Pins.Omitted, i) && !l.Table().Container.IsDatabase() {
			set |= GroupsOf(f.Group)
			for _, part := range f.Parts {
				set |= GroupsOf(part.Group)
			}
		}
	}
	return set
}
