package erasure

import (
	"bytes"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// pinned compares a ledger with what one trusted attestation fixes.
type pinned struct {
	*Attestation
	use       *Use
	reference string
	exact     map[seal.Digest]int
	byID      map[seal.IDTag]bool
	deleted   map[seal.IDTag]bool

	// matched has, by index, one more than the pin that a record equals; found counts those.
	matched compact.Column[uint32]
	found   int
	// near holds the records that have only a pin's id: each as it is, and then as it was while pending.
	near     map[int][]seal.Digest
	returned []int
	// ids has each record's id tag by index, if the erasure deleted any.
	ids compact.Column[seal.IDTag]

	// locate fills these in. strays are the pins that no record equals, and strayAt those of them that have a record.
	strays  []stray
	strayAt map[int]stray
	// idsHold is set if the erasure deleted records, and the ledger starts with just those that it left.
	idsMatch bool

	// link fills these in: the attestations that this one names, and those whose whole result it started from.
	followed, continued []*pinned

	// pass is set if the attestation is for one case of a recent erasure.
	pass *passState

	// applies is set by settle.
	applies bool
}

// stray is a pin and the record that has its id. The index is -1 if there is none.
type stray struct {
	pin
	index   int
	changed seal.Groups
}

func newPinned(a *Attestation, use *Use) *pinned {
	p := &pinned{Attestation: a, use: use, reference: a.Reference(), byID: map[seal.IDTag]bool{},
		deleted: map[seal.IDTag]bool{},
		exact:   map[seal.Digest]int{}, near: map[int][]seal.Digest{}, strayAt: map[int]stray{}}
	for i := range p.count() {
		d := a.pin(i).digest
		p.exact[*d], p.byID[d.ID()] = i, true
	}
	for id := range slices.Chunk(a.Pins.Deleted, seal.IDTagSize) {
		p.deleted[seal.IDTag(id)] = true
	}
	return p
}

func (p *pinned) count() int { return len(p.Pins.Redacted) / p.pinSize() }

func (p *pinned) matches(index int) bool { return *p.matched.At(index) != 0 }

// fixesLink reports whether a record and the one before it are both as pinned, and were neighbours then.
func (p *pinned) fixesLink(l *ledger.Chain, index int) bool {
	pinnedAt := func(index int) int { return p.pin(int(*p.matched.At(index)) - 1).position }
	previous := l.Index(max(1, l.Position(index)-1))
	return p.matches(index) && p.matches(previous) && pinnedAt(previous)+1 == pinnedAt(index)
}

func (p *pinned) upheld() bool { return p.Verdict == statement.Upheld }

// digester passes over the fields that the attested export lacked.
func (p *pinned) digester(d *ledger.Description) *seal.Digester {
	return seal.NewDigester(p.Pins.Salt, d, func(name []byte) bool {
		return slices.Contains(p.Pins.Omitted, d.Index(string(name)))
	})
}

func (p *pinned) visitor(d *ledger.Description) ledger.Visitor {
	digester := p.digester(d)
	var notes []func() // the maps are shared, so they wait for the commit
	countOne := func() { p.found++ }
	return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
		index := row.Index
		if id := row.Role(field.RoleID); id != formats.None {
			tag := digester.Tag('i', id.Text)
			p.noteID(index, seal.IDTag(tag[:]))
			if p.deleted[seal.IDTag(tag[:])] {
				notes = append(notes, func() { p.returned = append(p.returned, index) })
			}
			if !p.byID[seal.IDTag(tag[:])] {
				return
			}
		}
		own := digester.Digest(row)
		p.noteID(index, own.ID())
		if pin, found := p.find(row, digester, &own); found {
			e.Set(ledger.Attested, p.upheld())
			*p.matched.At(index), notes = uint32(pin+1), append(notes, countOne)
		} else if p.byID[own.ID()] {
			forms := append([]seal.Digest{own}, pendingForms(row, digester)...)
			notes = append(notes, func() { p.near[index] = forms })
		}
	}, Commit: func() error {
		for _, note := range notes {
			note()
		}
		notes = notes[:0]
		return nil
	}}
}

func (p *pinned) noteID(index int, id seal.IDTag) {
	if p.Changes.Deleted > 0 {
		*p.ids.At(index) = id
	}
}

// pendingForms returns the digests that a row may have had before the writer filled in its outcome.
func pendingForms(row *ledger.Row, digester *seal.Digester) (forms []seal.Digest) {
	mark := row.Mark()
	for form := 0; row.Description.Rewind != nil && row.Description.Rewind(row, form); form++ {
		forms = append(forms, digester.Digest(row))
		row.Restore(mark)
	}
	return forms
}

// find returns the pin that a row equals, or that it equalled before the writer filled in its outcome.
func (p *pinned) find(row *ledger.Row, digester *seal.Digester, own *seal.Digest) (pin int, found bool) {
	pin, found = p.exact[*own]
	if found {
		return pin, true
	}
	mark := row.Mark()
	defer row.Restore(mark)
	equal := func() bool {
		pin, found = p.exact[digester.Digest(row)]
		return found
	}
	row.RepairSilently(equal)
	if found {
		return pin, true
	}
	for _, pending := range pendingForms(row, digester) {
		pin, found = p.exact[pending]
		if found {
			break
		}
	}
	return pin, found
}

// leastChange returns how the first form with the wanted outcome differs, or else how the first of all does.
func leastChange(forms []seal.Digest, wanted *seal.Digest) seal.Groups {
	for _, form := range forms {
		changed := form.Differs(wanted)
		if changed&seal.GroupsOf(field.GroupOutcome) == 0 {
			return changed
		}
	}
	return forms[0].Differs(wanted)
}

// settle decides, once the records are in order, whether the attestation is about
// this ledger and what has changed since. It returns the findings by position.
func (p *pinned) settle(l *ledger.Chain, all []*pinned) (findings []placedFinding) {
	report := func(position int, code finding.Code, format string, args ...any) {
		findings = append(findings, placedFinding{position, finding.New(code, format, args...)})
	}
	later := p.stepsSince(l, all)
	hasHead := p.After.Head == "" || later.rehashes() || later.deletions() > 0 ||
		l.ByHash().First(compact.TagOf([]byte(p.After.Head))) != 0
	p.applies = hasHead || p.found+len(p.near)+len(p.returned) > 0
	if !p.applies {
		report(0, finding.AttestationMisfit, "The file has neither the head nor any record of the attestation %s.",
			p.Checksum.Name)
		return findings
	}
	// A narrower kind of export may lack records honestly.
	absent := finding.ErasureChanged
	if p.After.Container.Traits().WholeTables && !l.Table().Traits().WholeTables {
		absent = finding.AttestationMisfit
	}
	var lost []seal.IDTag
	blind := p.blind(l)
	for _, s := range p.strays {
		if s.index < 0 {
			if l.Description.Path(field.RoleID) == nil && s.position <= l.Len() && later.deletions() == 0 {
				report(s.position, finding.ErasureChanged,
					"The record is not the one that the erasure left at this position.")
			} else {
				lost = append(lost, s.digest.ID())
			}
			continue
		}
		position := l.Position(s.index)
		by, confirmed := later.explainChange(s.index, s.changed)
		switch {
		case confirmed, by != nil && s.changed == onlyHashes:
		case by != nil:
			report(position, finding.ErasureUnconfirmed,
				"The record was erased again by %s, which was not compared with %s.",
				by.Checksum.Name, p.Checksum.Name)
		case s.changed&^blind == 0:
			report(position, finding.AttestationMisfit,
				"The export leaves out fields that the attestation fixes in this record.")
		default:
			report(position, finding.ErasureChanged, "Changed since the erasure: the fields in the group %s.",
				s.changed&^blind)
		}
	}
	missing := words.Plural(len(lost), "redacted record")
	by, confirmed := later.explainLoss(lost, p.Pins.Salt)
	switch {
	case lost != nil && by == nil:
		report(0, absent, "Missing: %s that the attestation %s fixes.", missing, p.Checksum.Name)
	case lost != nil && !confirmed:
		report(0, finding.ErasureUnconfirmed,
			"Missing: %s that %s fixes. Nothing shows that the deletion in %s took just these.",
			missing, p.Checksum.Name, by.Checksum.Name)
	case !hasHead && findings == nil:
		report(0, absent, "No record has the head that the attestation %s fixes.", p.Checksum.Name)
	}
	for _, index := range p.comeBack(l, later) {
		report(l.Position(index), finding.ErasureChanged, "The record is attested as deleted.")
	}
	numbered := p.Pins.DeletedNumbers != nil && l.Count(ledger.HasSeq) > 0
	if findings == nil && p.Changes.Deleted > 0 && !p.version1 && !p.idsMatch && !numbered && later.deletions() == 0 {
		report(0, finding.AttestationMisfit,
			"The file does not start with the records that %s left, so a deleted one may be back.",
			p.Checksum.Name)
	}
	return findings
}

// comeBack returns the indexes of the deleted records that are in the ledger.
func (p *pinned) comeBack(l *ledger.Chain, later *steps) (indexes []int) {
	if p.version1 {
		return p.returned
	}
	last := p.Pins.LastNumber
	for _, o := range later.all {
		if o.Changes.Deleted > 0 {
			last = min(last, o.Pins.LastNumber)
		}
	}
	for position := 1; p.Pins.DeletedNumbers != nil && position <= l.Len(); position++ {
		e := l.At(position)
		if e.Has(ledger.HasSeq) && e.Seq <= last &&
			covers(p.Pins.DeletedNumbers, finding.Range{From: e.Seq, To: e.Seq}) {
			indexes = append(indexes, l.Index(position))
		}
	}
	return indexes
}

type placedFinding struct {
	position int
	finding.Finding
}

// locate finds, once the records are in order, what became of those that the attestation fixes.
func (p *pinned) locate(l *ledger.Chain) {
	seen, withID := make([]bool, p.count()+1), map[seal.IDTag]int{}
	for position := 1; position <= l.Len(); position++ {
		seen[*p.matched.At(l.Index(position))] = true
	}
	for index, forms := range p.near {
		withID[forms[0].ID()] = max(withID[forms[0].ID()], index+1)
	}
	for i := range p.count() {
		s := stray{pin: p.pin(i)}
		if seen[p.exact[*s.digest]+1] {
			continue
		}
		s.index = withID[s.digest.ID()] - 1
		// Where records share an id, the position tells them apart.
		if s.position >= 1 && s.position <= l.Len() {
			there := p.near[l.Index(s.position)]
			if there != nil && there[0].ID() == s.digest.ID() {
				s.index = l.Index(s.position)
			}
		}
		if s.index >= 0 {
			s.changed = leastChange(p.near[s.index], s.digest)
			p.strayAt[s.index] = s
		}
		p.strays = append(p.strays, s)
	}
	if p.Changes.Deleted > 0 && p.After.Records <= l.Len() {
		ids := sumOfIDs(p.After.Records, func(position int) seal.IDTag { return *p.ids.At(l.Index(position)) })
		p.idsMatch = bytes.Equal(ids, p.Pins.IDs)
	}
}

// pinOf returns the pin of the record with an index, and how the record differs from it.
func (p *pinned) pinOf(index int) (_ stray, found bool) {
	if p.matches(index) {
		return stray{pin: p.pin(int(*p.matched.At(index)) - 1), index: index}, true
	}
	s, found := p.strayAt[index]
	return s, found
}

// blind returns the groups of the fields that the attested export had and this one lacks.
func (p *pinned) blind(l *ledger.Chain) (set seal.Groups) {
	for i, f := range l.Description.Fields {
		if l.Present(f.Name) == 0 && !slices.Contains(p.Pins.Omitted, i) && !l.Table().Traits().WholeTables {
			set |= seal.GroupsOf(f.Group)
			for _, part := range f.Parts {
				set |= seal.GroupsOf(part.Group)
			}
		}
	}
	return set
}
