package match

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A text is folded window by window, so that memory does not grow with it. Any identifier fits into the overlap.
const (
	window  = 32 << 10
	overlap = 4 << 10
)

// candidateCost is about how many bytes could be searched in the time that it takes to check one place.
const candidateCost = 256

// place is where a form stands in a text.
type place struct {
	*form
	start, end int
}

// searchPlain finds what can be read in a text as it is. Given a family, it finds only what its escapes cut into.
func (s *Searcher) searchPlain(text []byte, l layer, escapes *family) (edits []edit) {
	for from := 0; from < len(text) && (from == 0 || !s.isOutOfBudget()); from += window {
		places := s.placesIn(text, from, l)
		if escapes != nil {
			places = slices.DeleteFunc(places, func(p place) bool { return !escapes.cutsInto(text, p.start, p.end) })
		}
		for _, p := range s.distinct(text, places, l) {
			if p.start < from+window && s.note(p.identifier, text, p.start, p.end, l) {
				edits = append(edits, s.erasures(text, p, l)...)
			}
		}
	}
	return edits
}

// placesIn returns the forms in a window and its overlap that are spaced as they may be, and part of nothing longer.
func (s *Searcher) placesIn(text []byte, from int, l layer) (places []place) {
	part := head(text[from:], window+overlap)
	s.key = s.appendKey(s.key[:0], part)
	s.origins = s.origins[:0]
	hits := s.automaton.FindAllOverlapping(s.key)
	if len(hits) == 0 {
		return nil
	}
	withParts := l.masking || s.hasPartsTogether(hits)
	for _, hit := range hits {
		for _, f := range s.forms[hit.PatternID] {
			wanted := f.kind < namePart || l.masking || f.kind == namePart && withParts
			if !wanted || string(head(s.key[hit.Start:], len(f.key))) != f.key {
				continue
			}
			s.budget -= candidateCost
			if len(s.origins) == 0 {
				s.origins = s.appendOrigins(s.origins, part)
			}
			start, end, fits := s.locate(part, f, hit.Start, l)
			p := place{f, from + start, from + end}
			if fits && s.stands(text, &p, l) {
				places = append(places, p)
			}
		}
	}
	return places
}

// distinct joins the parts of names, and leaves one place where several forms of an identifier overlap.
func (s *Searcher) distinct(text []byte, places []place, l layer) (kept []place) {
	if len(places) == 0 {
		return nil
	}
	byPlace := func(a, b place) int { return cmp.Or(a.start-b.start, b.end-a.end) }
	slices.SortStableFunc(places, byPlace)
	if !l.masking {
		places = s.joinNeighbours(text, places)
		slices.SortStableFunc(places, byPlace)
	}
	ends := map[*identifier]int{}
	for _, p := range places {
		if p.end > ends[p.identifier] {
			kept = append(kept, p)
			ends[p.identifier] = p.end
		}
	}
	return kept
}

// locate finds the characters that gave a stretch of the key, and reports whether their gaps fit the form.
func (s *Searcher) locate(text []byte, f *form, at int, l layer) (start, end int, fits bool) {
	last := at + len(f.key) - 1
	if at > 0 && s.origins[at-1] == s.origins[at] || last+1 < len(s.origins) && s.origins[last+1] == s.origins[last] {
		return 0, 0, false
	}
	start = int(s.origins[at])
	end = start
	for i := range len(f.key) {
		next := int(s.origins[at+i])
		if next < end {
			continue // the same character
		}
		if i > 0 && !f.allowsGap(i, s.gapOf(text[end:next]), text[:end], text[next:], l) {
			return 0, 0, false
		}
		_, size := s.first(text[next:])
		end = next + size
	}
	// Accents and the like belong to the last letter.
	for end < len(text) {
		g, size := s.first(text[end:])
		if !g.silent() || unicode.Is(unicode.Cf, g.r) {
			break
		}
		end += size
	}
	if f.speltOut != "" {
		spelt := spellOut.Replace(strings.ToLower(norm.NFC.String(string(text[start:end]))))
		return start, end, s.keyOf(spelt) == f.speltOut
	}
	return start, end, true
}

var (
	numberGaps = setOf(" -.()/+")
	// wordGaps join the words of a name in prose, file names, links and lists. A plus is a space in a web form.
	wordGaps = []string{" ", "_", "-", ".", "+", ",", ", ", ",+", ",_", "__", "/", ";", "|", "'", "·", "・", "、"}
)

// allowsGap reports whether a gap, which may be empty, can stand before a byte of the key.
func (f *form) allowsGap(at int, gap string, before, after []byte, l layer) bool {
	const longestNumberGap, longName, twoIdeographs = 3, 10, 6
	listed, betweenWords := f.gaps[at]
	if f.kind == phoneNumber || f.kind == account {
		return len(gap) <= longestNumberGap && numberGaps.all([]byte(gap))
	}
	if gap == listed {
		return true
	}
	if !betweenWords || f.kind < code && !l.masking {
		return false
	}
	if listed == "" && len(f.key) <= twoIdeographs {
		return gap == " " // with a comma they are the end of one phrase and the start of the next
	}
	if gap != "" {
		return l.masking || slices.Contains(wordGaps, gap) || gap == strings.ReplaceAll(listed, " ", "+")
	}
	// Short words that run together make another word, as Jo Hanna does.
	left, _ := utf8.DecodeLastRune(before)
	right, _ := utf8.DecodeRune(after)
	return l.unused || l.masking || len(f.key) >= longName || listed == "'" || unspaced(left) ||
		unicode.IsLower(left) && unicode.IsUpper(right) || unicode.IsDigit(left) != unicode.IsDigit(right)
}

var beforeJSONValue = regexp.MustCompile(`":\s?$`)

// erasures returns the edits for one place.
func (s *Searcher) erasures(text []byte, p place, l layer) []edit {
	if p.kind == namePart {
		var edits []edit
		for _, part := range p.parts {
			edits = append(edits, edit{part.start, part.end, s.marker})
		}
		return edits
	}
	inJSON := beforeJSONValue.Match(tail(text[:p.start], 3)) && bytes.ContainsAny(head(text[p.end:], 1), ",}\n")
	if inJSON && decimalDigits[text[p.start]] && !l.escaped {
		return []edit{{p.start, p.end, slices.Concat([]byte(`"`), s.marker, []byte(`"`))}}
	}
	return []edit{{p.start, p.end, s.marker}}
}
