package match

import (
	"maps"
	"slices"
	"strings"
	"unicode"
)

// FindAmongWords returns the lines of the identifiers that can be put together from the words of a full-text index,
// which have no order. words says of each whether it is stale. At least one of an identifier's must be.
func (s *Searcher) FindAmongWords(words map[string]bool) []int {
	lines := map[int]bool{}
	folded := map[string]bool{}
	for word, stale := range words {
		key := s.keyOf(word)
		folded[key] = folded[key] || stale
		if !stale {
			continue
		}
		for _, m := range s.Find([]byte(word)) {
			lines[m.Line] = true
		}
	}
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
	for _, f := range slices.Concat(s.forms...) {
		allStored, anyStale := true, false
		for _, word := range strings.FieldsFunc(f.text, isSeparator) {
			stale, stored := folded[s.keyOf(word)]
			allStored = allStored && stored
			anyStale = anyStale || stale
		}
		if allStored && anyStale {
			lines[f.line] = true
		}
	}
	return slices.Sorted(maps.Keys(lines))
}
