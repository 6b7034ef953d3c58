package recipe

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe/jsonpath"
)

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
		if jsonpath.VersionNames.Has(string(v.Name)) {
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

// KindOf returns a text that is the same for records that a writer has no reason to hash differently.
func KindOf(row *ledger.Row) string {
	traits := traitsOf(row)
	slices.SortFunc(traits, func(a, b trait) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
	})
	return fmt.Sprint(traits)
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

// countTraits counts the traits of the records that match and of those that fail.
func (c *checker) countTraits(matches, fails ledger.Flags) (proved, failing map[trait]int, err error) {
	// These bound the time and memory that a very large ledger takes.
	const mostRecords, mostTraits = 100_000, 10_000
	step := c.Len()/mostRecords + 1
	proved, failing = map[trait]int{}, map[trait]int{}
	sampled := func(position int) bool { return position%step == 0 && c.At(position).Has(matches|fails) }
	err = c.Each(sampled, func(row *ledger.Row, e *ledger.Entry) error {
		counts := failing
		if e.Has(matches) {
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
