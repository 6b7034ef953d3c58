package infer

import (
	"slices"

	"ledgerproof/verify/dialect"
	"ledgerproof/verify/recipe"
)

// This file lists the building blocks that inference tries. Each has a cost:
// the higher it is, the rarer the block, and the smaller its share of the search.

type costed[T any] struct {
	cost  int
	block T
}

// fieldSeparators stand between joined fields.
var fieldSeparators = []costed[string]{
	{0, "|"}, {1, ":"}, {1, ""}, {2, "\x00"}, {3, "\n"}, {3, "\x1f"}, {5, ","}, {6, ";"}, {6, "||"}, {6, "\t"},
	{7, " "}, {7, "-"}, {7, "::"}, {7, "."}, {7, "\x1e"}, {8, "/"}, {8, "&"}, {8, "_"}, {8, " | "}, {8, "#"},
}

// linkSeparators stand between the link and a JSON text.
var linkSeparators = []costed[string]{
	{1, ""}, {2, "\n"}, {3, "|"}, {3, ":"}, {5, "\x00"}, {5, "."}, {6, "||"}, {6, " "}, {6, "\x1f"}, {6, ","},
}

// frames are the ways to put fields together: parts whose list is still to be filled.
func frames() []costed[recipe.Part] {
	list := []*recipe.Part{}
	all := []costed[recipe.Part]{{0, recipe.Part{Object: list}}, {2, recipe.Part{Array: list}}}
	for _, separator := range fieldSeparators {
		counted := recipe.Part{Join: list, Separator: separator.block, LengthPrefix: "decimal"}
		labelled := separator.cost + 4
		if separator.block == "\x1f" || separator.block == "&" {
			labelled = 3
		}
		all = append(all, costed[recipe.Part]{separator.cost, recipe.Part{Join: list, Separator: separator.block}},
			costed[recipe.Part]{labelled, recipe.Part{Join: list, Separator: separator.block, Label: "="}},
			costed[recipe.Part]{separator.cost + 6, recipe.Part{Join: list, Separator: separator.block, Label: ":"}},
			costed[recipe.Part]{separator.cost + 5, counted})
	}
	for _, length := range []costed[string]{{3, "uint32be"}, {4, "uint64be"}, {5, "uint32le"}, {5, "uint64le"}} {
		all = append(all, costed[recipe.Part]{length.cost, recipe.Part{Join: list, LengthPrefix: length.block}})
	}
	return all
}

// dialectCost follows the order of dialect.All.
func dialectCost(place int) int {
	costs := []int{0, 0, 1, 1, 1, 1, 3, 3, 3, 3, 4}
	return costs[min(place, len(costs)-1)]
}

// missingStyles are the ways to hash absent, null and empty values.
var missingStyles = []costed[recipe.Style]{
	{0, recipe.Style{}},
	{1, recipe.Style{IfNull: "omit"}},
	{2, recipe.Style{IfAbsent: "null", IfNull: "null"}},
	{2, recipe.Style{IfAbsent: "empty", IfNull: "empty"}},
	{2, recipe.Style{IfAbsent: "None", IfNull: "None"}},
	{3, recipe.Style{IfAbsent: "omit", IfNull: "omit"}},
	{3, recipe.Style{IfAbsent: "empty"}},
	{3, recipe.Style{IfNull: "omit", DropNestedNulls: true}},
	{3, recipe.Style{IfEmpty: "null"}},
	{3, recipe.Style{IfAbsent: "omit", IfNull: "omit", IfEmpty: "omit"}},
	{4, recipe.Style{IfAbsent: "undefined", IfNull: "null"}},
	{4, recipe.Style{IfEmpty: "None", IfNull: "None"}},
}

// usualConversions are tried on every field that they change.
var usualConversions = []costed[string]{
	{0, ""}, {2, "python-time"}, {3, "zulu-time"}, {4, "spaced-time"}, {2, "python-boolean"}, {4, "string"},
	{5, "sha256"}, {5, "unix-ms"}, {6, "unix-ns"}, {4, "bytes"}, {5, "unprefixed"},
}

// envelope is what stands around the fields. Its part has hole in their place.
type envelope struct {
	cost    int
	part    *recipe.Part
	hasLink bool
}

// hole is a text that no ledger contains.
var hole = &recipe.Part{Text: new("\x00\x01hole\x02\x00")}

func literal(text string) *recipe.Part { return &recipe.Part{Text: &text} }

// envelopesFor lists what may stand around a frame.
func envelopesFor(frame *recipe.Part) []envelope {
	all := []envelope{{0, hole, false}}
	link := &recipe.Part{Field: recipe.LinkField}
	add := func(cost int, separator string, parts ...*recipe.Part) {
		hasLink := slices.ContainsFunc(parts, func(p *recipe.Part) bool { return p.Field != "" })
		all = append(all, envelope{cost, &recipe.Part{Join: parts, Separator: separator}, hasLink})
	}
	around := func(cost int, separator string, link *recipe.Part) {
		add(cost, separator, link, hole)
		add(cost+1, separator, hole, link)
	}
	raw := &recipe.Part{Field: recipe.LinkField, Convert: "bytes"}
	bare := &recipe.Part{Field: recipe.LinkField, Convert: "unprefixed"}
	constant := 6
	if frame.Join == nil {
		for _, separator := range linkSeparators {
			around(separator.cost, separator.block, link)
		}
		around(2, "", raw)
		around(3, "", bare)
		around(6, "\n", bare)
		add(5, "", hole, literal("\n"))
	} else {
		// The link is one of the joined fields already, so these are for a link that is treated otherwise.
		rare := 4
		if frame.Label != "" || frame.LengthPrefix != "" {
			rare = 1
			around(rare, frame.Separator, link)
		}
		around(rare, "", link)
		around(rare+1, "", raw)
		if separator := literal(frame.Separator); frame.Separator != "" {
			add(rare, "", separator, hole)
			add(rare, "", hole, separator)
			add(rare+1, "", link, hole, separator)
			add(rare+1, "", separator, hole, link)
		}
		if frame.LengthPrefix != "" {
			constant = 0
		}
		add(6, frame.Separator, literal("v1"), hole)
	}
	for i, mark := range []string{"01", "00", "02"} {
		add(constant+i, "", &recipe.Part{Hex: mark}, hole)
	}
	return all
}

// digestsOf lists the digests that give so many bytes.
func digestsOf(size int, keyed bool) []costed[string] {
	all := []costed[string]{{0, "sha256"}, {5, "sha3-256"}}
	if size > 32 {
		all = []costed[string]{{0, "sha512"}}
	}
	if !keyed {
		return all
	}
	// A key that was given is most likely needed.
	var both []costed[string]
	for _, digest := range all {
		both = append(both,
			costed[string]{digest.cost, "hmac-" + digest.block},
			costed[string]{digest.cost + 1, digest.block})
	}
	return both
}

// treatment is how each field is written inside a frame.
type treatment struct {
	cost    int
	style   recipe.Style
	convert string
	// recased and listed rename the members, and keep only their names in nested objects.
	recased, listed bool
}

// treatments lists the combinations that are worth a try.
func treatments() []treatment {
	var all []treatment
	for place, d := range dialect.All {
		for _, missing := range missingStyles {
			t := treatment{cost: dialectCost(place) + missing.cost, style: missing.block}
			t.style.JSON = d.Name
			for _, convert := range usualConversions {
				all = append(all, treatment{cost: t.cost + convert.cost, style: t.style, convert: convert.block})
			}
			all = append(all,
				treatment{cost: t.cost + 4, style: t.style, recased: true},
				treatment{cost: t.cost + 3, style: t.style, listed: true})
		}
	}
	slices.SortStableFunc(all, func(a, b treatment) int { return a.cost - b.cost })
	return all
}
