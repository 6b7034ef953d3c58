package recipe

import (
	"ledgerproof/formats"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe/jsonpath"
)

// excuse reports a doubt in place of a mismatch, if there is ground for one.
type excuse func(*Hasher, Subject) bool

// excuses knows that an inferred recipe is proved only for records like those
// that match. A record of another kind may follow a rule that was never seen.
func (c *checker) excuses(matches, fails ledger.Flags) (excuse, error) {
	if !c.Inferred {
		return func(*Hasher, Subject) bool { return false }, nil
	}
	proved, failing, err := c.countTraits(matches, fails)
	systematic := c.systematicMisfit(matches, fails)
	return func(h *Hasher, s Subject) bool {
		if name := h.ExtraMember(s, h.place.In(s.Row)); name != "" {
			s.Row.Report(finding.ExtraMember, "The hash holds only without the member %.60q.", name)
			return true
		}
		// A hash of the whole record takes any member, so it needs more to call a record new.
		novel, needed := 0, 1
		if h.Preimage.wholeObject() != nil {
			needed = 3
		}
		for _, t := range traitsOf(s.Row) {
			switch {
			case proved[t] > 0:
			case t.kind == hasVersion, t.kind == hasValues && failing[t] > 1:
				novel += needed
			case t.kind != hasValues:
				novel++
			}
		}
		switch {
		case novel >= needed:
			s.Row.Report(finding.RecipeMisfit,
				"The hash does not hold, and no record that holds has the same members and kinds of value.")
		case systematic:
			s.Row.Report(finding.RecipeMisfit,
				"The hash does not hold, like that of so many others that the recipe or the key may have changed.")
		}
		return novel >= needed || systematic
	}, err
}

// systematicMisfit reports whether the mismatches are a third of the ledger, or all of one end.
func (c *checker) systematicMisfit(matches, fails ledger.Flags) bool {
	const several = 3
	failing, atEnds := c.Count(fails), 0
	for position := 1; position <= c.Len() && !c.At(position).Has(matches); position++ {
		atEnds++
	}
	for position := c.Len(); position > 0 && !c.At(position).Has(matches); position-- {
		atEnds++
	}
	return failing >= several && (3*failing >= c.Len() || atEnds >= failing)
}

// wholeObject returns the part that hashes all but some members of an object, or nil.
func (p *Part) wholeObject() *Part {
	for part := range p.all() {
		if part.Record != "" {
			return part
		}
	}
	return nil
}

// ExtraMember names a member without which the record matches, or the first of those that
// the recipe does not list.
func (h *Hasher) ExtraMember(s Subject, wanted *formats.Value) string {
	const mostTried = 64
	object := &s.Row.Value
	if whole := h.Preimage.wholeObject(); whole != nil {
		object = jsonpath.LookUp(object, jsonpath.Split(whole.Record))
	}
	matchesWithout := func(members ...*formats.Value) bool {
		defer s.Row.Restore(s.Row.Mark())
		for _, member := range members {
			s.Row.Replace(member, formats.Value{})
		}
		return h.Matches(s, wanted) && !wanted.Empty()
	}
	if h.Preimage.wholeObject() == nil || object.Kind != formats.Object {
		return ""
	}
	for i := range min(len(object.Items), mostTried) {
		if matchesWithout(&object.Items[i]) {
			return string(object.Items[i].Name)
		}
	}
	if len(s.Row.Others) > 1 && matchesWithout(s.Row.Others...) {
		return string(s.Row.Others[0].Name)
	}
	return ""
}
