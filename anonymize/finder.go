package anonymize

import (
	"bytes"
	"slices"
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/internal/match"
)

// reach says which matches count.
type reach uint8

const (
	wholeWords reach = iota // in a value
	looseBytes              // in unused bytes, where one column runs into the next
)

// finder searches records for the subjects, on one goroutine.
type finder struct {
	*Subjects
	// searcher is nil if there are no subjects.
	searcher *match.Searcher
	// partial is set if somebody else may have been erased too, whose identifiers are not known.
	partial bool
	// cleanNames are member names that hold no identifier.
	cleanNames [251]string
	digits     []byte
}

func (s *Subjects) newFinder() *finder {
	if s == nil {
		return &finder{}
	}
	return &finder{Subjects: s, searcher: s.list.NewSearcher()}
}

// find returns the lines of the identifiers in text, or nil.
func (f *finder) find(text []byte, r reach) []int {
	switch {
	case f.searcher == nil:
		return nil
	case r == looseBytes:
		return linesOf(f.searcher.FindInUnused(text))
	}
	return linesOf(f.searcher.Find(text))
}

func linesOf(matches []match.Match) (lines []int) {
	for _, m := range matches {
		if !slices.Contains(lines, m.Line) {
			lines = append(lines, m.Line)
		}
	}
	return lines
}

// textOf returns what to search of a value that is no object or array. A whole number has its plain digits,
// however it is stored, and a number with a fraction is nobody's.
func (f *finder) textOf(v *formats.Value) []byte {
	if v.Kind == formats.String || v.Kind == formats.Blob || v.PlainInteger() {
		return v.Text
	}
	if v.Kind != formats.Number || !bytes.HasSuffix(v.Text, []byte("0")) && !bytes.ContainsAny(v.Text, "eE") {
		return nil
	}
	n, whole := v.Int()
	if !whole {
		return nil
	}
	f.digits = strconv.AppendInt(f.digits[:0], n, 10)
	return f.digits
}

// inValue is find for a value that is no object or array.
func (f *finder) inValue(v *formats.Value) []int { return f.find(f.textOf(v), wholeWords) }

// inName is find for a member's name. The same few come with every record.
func (f *finder) inName(name []byte) bool {
	if len(name) == 0 {
		return false
	}
	hash := len(name)*31 + int(name[0])*7 + int(name[len(name)/2])*3 + int(name[len(name)-1])
	slot := &f.cleanNames[hash%len(f.cleanNames)]
	if *slot == string(name) {
		return false
	}
	found := f.find(name, wholeWords) != nil
	if !found {
		*slot = string(name)
	}
	return found
}

// splitName is a name whose words are neighbouring items of one object, array or row.
type splitName struct {
	places  []int
	matches []match.Match
}

// splitNames returns the names that are split over the items of v. Empty items between their words do not count.
func (f *finder) splitNames(v *formats.Value) (names []splitName) {
	const mostParts = 6
	var places []int
	var parts [][]byte
	for place := 0; f.searcher != nil && place < len(v.Items); place++ {
		item := &v.Items[place]
		if item.Empty() {
			continue
		}
		if item.Kind != formats.String || !f.searcher.IsNamePart(item.Text) {
			places, parts = nil, nil
			continue
		}
		places = append(places, place)
		parts = append(parts, item.Text)
		for first := max(0, len(parts)-mostParts); first < len(parts)-1; first++ {
			matches := f.searcher.FindAcross(parts[first:]...)
			if len(matches) > 0 {
				names = append(names, splitName{places[first:], matches})
			}
		}
	}
	return names
}

// holds reports whether an identifier is anywhere in v, its members' names included.
func (f *finder) holds(v *formats.Value) bool {
	if f.searcher == nil {
		return false
	}
	if v.Kind < formats.Object {
		return len(f.searcher.Find(f.textOf(v))) > 0
	}
	for i := range v.Items {
		if f.inName(v.Items[i].Name) || f.holds(&v.Items[i]) {
			return true
		}
	}
	return f.splitNames(v) != nil
}

// eachMatch visits every match in v and its name. holder is the innermost object, array or row that has the
// match, and in is the value that has it, or nil if it is in a name or is split.
func (f *finder) eachMatch(v, parent *formats.Value, visit func(m match.Match, holder, in *formats.Value)) {
	if f.searcher == nil {
		return
	}
	visitAll := func(matches []match.Match, holder, in *formats.Value) {
		for _, m := range matches {
			visit(m, holder, in)
		}
	}
	if f.inName(v.Name) {
		visitAll(f.searcher.Find(v.Name), parent, nil)
	}
	visitAll(f.searcher.Find(f.textOf(v)), parent, v)
	for i := range v.Items {
		f.eachMatch(&v.Items[i], v, visit)
	}
	for _, name := range f.splitNames(v) {
		visitAll(name.matches, v, nil)
	}
}

// linesIn returns the lines of all identifiers in v and its name, or nil.
func (f *finder) linesIn(v *formats.Value) (lines []int) {
	f.eachMatch(v, nil, func(m match.Match, _, _ *formats.Value) {
		if !slices.Contains(lines, m.Line) {
			lines = append(lines, m.Line)
		}
	})
	return lines
}

// holdersIn returns the objects, arrays or rows in v that have a match with one of the keys.
// texts are the strings that have one inside JSON of their own, where its holder is too.
func (f *finder) holdersIn(v *formats.Value, keys []string) (holders, texts []*formats.Value) {
	f.eachMatch(v, v, func(m match.Match, holder, in *formats.Value) {
		switch {
		case !slices.Contains(keys, m.Key()):
		case isJSONText(in):
			texts = append(texts, in)
		default:
			holders = append(holders, holder)
		}
	})
	return holders, texts
}

func isJSONText(v *formats.Value) bool {
	if v == nil {
		return false
	}
	_, isJSON := innerJSON(v)
	return isJSON
}
