package recipe

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"ledgerproof/formats"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// excuse reports a doubt in place of a mismatch, if there is ground for one.
type excuse func(*hasher, subject) bool

// excuses knows that an inferred recipe is proved only for records like those
// that hold. A record of another kind may follow a rule that was never seen.
func (c *checker) excuses(holds, fails ledger.Flags) (excuse, error) {
	if !c.Inferred {
		return func(*hasher, subject) bool { return false }, nil
	}
	proved, failing, err := c.countTraits(holds, fails)
	systematic := c.systematicMisfit(holds, fails)
	return func(h *hasher, s subject) bool {
		if name := extraMember(h, s, h.place.in(s.row)); name != "" {
			s.row.Report(finding.ExtraMember, "The hash holds only without the member %.60q.", name)
			return true
		}
		// A hash of the whole record takes any member, so it needs more to call a record new.
		novel, needed := 0, 1
		if h.Preimage.wholeObject() != nil {
			needed = 3
		}
		for _, t := range traitsOf(s.row) {
			if proved[t] == 0 && t.kind == hasVersion {
				novel += needed
			} else if proved[t] == 0 && t.kind == hasValues && failing[t] > 1 {
				novel += needed
			} else if proved[t] == 0 && t.kind != hasValues {
				novel++
			}
		}
		switch {
		case novel >= needed:
			s.row.Report(finding.RecipeMisfit, "The hash does not hold, and no record that holds has the same members and kinds of value.")
		case systematic:
			s.row.Report(finding.RecipeMisfit, "The hash does not hold, like that of so many others that the recipe or the key may have changed.")
		}
		return novel >= needed || systematic
	}, err
}

// systematicMisfit reports whether the mismatches are a third of the ledger, or all of one end.
func (c *checker) systematicMisfit(holds, fails ledger.Flags) bool {
	const several = 3
	failing, atEnds := c.Count(fails), 0
	for position := 1; position <= c.Len() && !c.At(position).Has(holds); position++ {
		atEnds++
	}
	for position := c.Len(); position > 0 && !c.At(position).Has(holds); position-- {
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

// extraMember names a member without which the record holds, or the first of those that the recipe does not list.
func extraMember(h *hasher, s subject, wanted *formats.Value) string {
	const mostTried = 64
	object := &s.row.Value
	if whole := h.Preimage.wholeObject(); whole != nil {
		object = lookUp(object, splitPath(whole.Record))
	}
	holdsWithout := func(members ...*formats.Value) bool {
		defer s.row.Restore(s.row.Mark())
		for _, member := range members {
			s.row.Replace(member, formats.Value{})
		}
		return h.matches(s, wanted) && !wanted.Empty()
	}
	if h.Preimage.wholeObject() == nil || object.Kind != formats.Object {
		return ""
	}
	for i := range min(len(object.Items), mostTried) {
		if holdsWithout(&object.Items[i]) {
			return string(object.Items[i].Name)
		}
	}
	if len(s.row.Others) > 1 && holdsWithout(s.row.Others...) {
		return string(s.row.Others[0].Name)
	}
	return ""
}

// trait is something about a record that could make a writer hash it differently.
type trait struct {
	kind traitKind
	name string
}

type traitKind uint8

const (
	hasMember traitKind = iota
	hasNull
	lacksMember
	hasVersion
	hasValues // name is a kind of value that JSON libraries spell differently
)

func traitsOf(row *ledger.Row) []trait {
	var traits []trait
	values := map[string]bool{}
	for i := range row.Items {
		v := &row.Items[i]
		if versionNames.has(string(v.Name)) {
			traits = append(traits, trait{hasVersion, fmt.Sprintf("%s=%.40s", v.Name, v.Text)})
		}
		if v.Kind == formats.Null {
			traits = append(traits, trait{hasNull, string(v.Name)})
		} else {
			traits = append(traits, trait{hasMember, string(v.Name)})
		}
		noteValues(v, values)
	}
	for i, f := range row.Description.Fields {
		if row.Fields[i] == formats.None {
			traits = append(traits, trait{lacksMember, f.Name})
		}
	}
	for kind := range maps.Keys(values) {
		traits = append(traits, trait{hasValues, kind})
	}
	return traits
}

func noteValues(v *formats.Value, kinds map[string]bool) {
	note := func(kind string, has bool) {
		if has {
			kinds[kind] = true
		}
	}
	note("fraction", v.Kind == formats.Number && !v.PlainInteger())
	note("whole fraction", v.Kind == formats.Number && bytes.HasSuffix(v.Text, []byte(".0")))
	note("exponent", v.Kind == formats.Number && bytes.ContainsAny(v.Text, "eE"))
	note("boolean", v.Kind == formats.Bool)
	note("null", v.Kind == formats.Null)
	note("array", v.Kind == formats.Array)
	note("empty", v.Kind >= formats.String && len(v.Text)+len(v.Items) == 0)
	note("beyond ASCII", slices.ContainsFunc(v.Text, func(b byte) bool { return b >= utf8.RuneSelf }))
	note("control", slices.ContainsFunc(v.Text, func(b byte) bool { return b < ' ' }))
	note("markup", bytes.ContainsAny(v.Text, `<>&`))
	note("quote", bytes.ContainsAny(v.Text, `"\`))
	note("slash", bytes.ContainsAny(v.Text, `/`))
	note("bar", bytes.ContainsAny(v.Text, `|`))
	for i := range v.Items {
		note("nested", v.Items[i].Kind == formats.Object)
		noteValues(&v.Items[i], kinds)
	}
}

// countTraits counts the traits of the records that hold and of those that fail.
func (c *checker) countTraits(holds, fails ledger.Flags) (proved, failing map[trait]int, err error) {
	// These bound the time and memory that a very large ledger takes.
	const mostRecords, mostTraits = 100_000, 10_000
	step := c.Len()/mostRecords + 1
	proved, failing = map[trait]int{}, map[trait]int{}
	err = c.Each(func(position int) bool { return position%step == 0 && c.At(position).Has(holds|fails) }, func(row *ledger.Row, e *ledger.Entry) error {
		counts := failing
		if e.Has(holds) {
			counts = proved
		}
		for _, t := range traitsOf(row) {
			if len(counts) < mostTraits || counts[t] > 0 {
				counts[t]++
			}
		}
		return nil
	})
	return proved, failing, err
}
