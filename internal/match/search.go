package match

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// The limits of the search in one value.
const (
	// MaxLayers bounds the encodings around each other. Backslashes double with each layer, so no record holds more.
	MaxLayers = 28
	// MaxExpansion bounds the bytes that decompression and the layers under it may give.
	MaxExpansion = 48 << 20
	// maxMatches bounds the matches that are listed, but for the first of each line.
	maxMatches = 10000
	// keptRoom is the most memory that a layer keeps from one value to the next.
	keptRoom = 64 << 10
)

// Match is one occurrence of an identifier. It holds personal data, and must not go into a result.
type Match struct {
	// Line is the identifier's line in the list, and Cell its place in a pasted row. Both count from 1.
	Line, Cell int
	// Text is the match as it is spelt once decoded, between Before and After.
	Before, Text, After string
	// Encodings are those that were undone, the outermost first.
	Encodings []string
}

// Key is the same for all matches that are spelt alike and stand between the same two words, whatever their line.
// It can confirm a guess at those, so it must not go into a result either.
func (m *Match) Key() string {
	// A quotation mark ends the surroundings, so that a string has the same keys alone and inside JSON.
	before := strings.Fields(m.Before[strings.LastIndexByte(m.Before, '"')+1:])
	before = before[max(0, len(before)-1):]
	rest, _, _ := strings.Cut(m.After, `"`)
	after := strings.Fields(rest)
	after = after[:min(1, len(after))]
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", before, m.Text, after))
	return fmt.Sprintf("%x", sum[:6])
}

// Searcher searches for the identifiers of a list, on one goroutine.
type Searcher struct {
	*List
	folder
	matches []Match
	// seenLines spares a search through the matches, once there are too many to list.
	seenLines map[int]bool
	encodings []string
	// marker is set while erasing.
	marker []byte
	// budget is how many more bytes the present value may decode to.
	budget int
	// cut is set once the present value is past a limit, and incomplete once any was.
	cut, incomplete bool
	// longer holds what goes on from an identifier in values, such as "mary." before an address.
	longer map[extension]bool
	// The rest is memory for reuse.
	key      []byte
	origins  []int32
	decoded  [MaxLayers + 1][]byte
	inflater inflater
}

// NewSearcher returns a searcher for one goroutine.
func (l *List) NewSearcher() *Searcher {
	return &Searcher{List: l, longer: map[extension]bool{}, seenLines: map[int]bool{}}
}

// layer is what is known of a text from the way to it.
type layer struct {
	// unused is set in bytes that no value owns, where one column runs into the next.
	unused bool
	// masking lets any trace of the person count.
	masking bool
	// guessed is set in bytes that are no text and came from what only looks like base64 or hex.
	guessed bool
	// escaped is set if the text came from escapes, so that a quotation mark put into it might need one.
	escaped bool
	// wideSearched is set under escapes in bytes that were searched for UTF-16 as they stood.
	wideSearched bool
}

// Find returns the matches in a value. They last until the next call.
func (s *Searcher) Find(value []byte) []Match {
	s.start(value, layer{})
	return s.matches
}

// FindInUnused is Find for bytes in which values follow each other with nothing between them, as in a free page.
// A letter or digit next to a match makes it somebody else's only if Find has met them together.
func (s *Searcher) FindInUnused(stretch []byte) []Match {
	s.start(stretch, layer{unused: true})
	return s.matches
}

// Mentions reports whether a text must not be shown: it has an identifier, even inside a word, or a word of a name.
func (s *Searcher) Mentions(text []byte) bool {
	incomplete := s.incomplete
	s.start(text, layer{masking: true})
	s.incomplete = incomplete
	return len(s.matches) > 0 || s.cut
}

// Incomplete reports whether any value so far was past a limit, and so searched only in part.
func (s *Searcher) Incomplete() bool { return s.incomplete }

// Learn takes over what another searcher has met, for FindInUnused and Incomplete.
func (s *Searcher) Learn(other *Searcher) {
	for e := range other.longer {
		s.longer[e] = true
	}
	s.incomplete = s.incomplete || other.incomplete
}

// Erase returns a copy of value with the marker in place of each match, under the encodings that the match had.
// It returns nil if there is no match, and the marker alone if the value cannot be cleared in part.
func (s *Searcher) Erase(value []byte, marker string) []byte {
	// An erasure can lay bare another match, such as one that a letter had joined.
	const rounds = 4
	s.marker = []byte(marker)
	defer func() { s.marker = nil }()
	var erased []byte
	for range rounds {
		edits := s.start(value, layer{})
		if len(s.matches) == 0 {
			return erased
		}
		if s.cut || len(s.matches) >= maxMatches {
			break
		}
		erased = apply(value, edits)
		value = erased
	}
	return []byte(marker)
}

// edit replaces a stretch of a text.
type edit struct {
	start, end int
	with       []byte
}

// ordered sorts edits, and lets the first of those that overlap take in the others.
func ordered(edits []edit) []edit {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	merged := edits[:0]
	for _, e := range edits {
		last := len(merged) - 1
		if last >= 0 && e.start < merged[last].end {
			merged[last].end = max(merged[last].end, e.end)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

func apply(text []byte, edits []edit) []byte {
	out := make([]byte, 0, len(text))
	copied := 0
	for _, e := range ordered(edits) {
		out = append(out, text[copied:e.start]...)
		out = append(out, e.with...)
		copied = e.end
	}
	return append(out, text[copied:]...)
}

func shifted(edits []edit, by int) []edit {
	for i := range edits {
		edits[i].start += by
		edits[i].end += by
	}
	return edits
}

func (s *Searcher) start(value []byte, l layer) []edit {
	if len(s.matches) > 0 {
		s.matches = nil
		clear(s.seenLines)
	}
	// Decoding alone shrinks a text, so this is reached only by a tower of large layers.
	const passes = 16
	s.budget = MaxExpansion + passes*len(value)
	s.cut = false
	edits := s.search(value, l)
	s.inflater.release()
	s.incomplete = s.incomplete || s.cut
	return edits
}

// search notes the matches in a text and in all that is encoded in it. While erasing, it returns the edits to make.
func (s *Searcher) search(text []byte, l layer) []edit {
	if len(text) < s.shortest && !l.masking {
		return nil
	}
	t := traitsOf(text)
	if t&hasNonHex == 0 && !l.masking && s.isOtherHash(text) {
		return s.searchHex(text, l)
	}
	if t.binary(text) {
		return s.searchBinary(text, l)
	}
	return s.searchEscaped(text, t, l)
}

// searchEscaped undoes one family of escapes. A match is checked where none is left, as any of them may stand for a
// letter that goes on from it. Only what decoding would destroy, as in C:\nancy, is checked before.
func (s *Searcher) searchEscaped(text []byte, t traits, l layer) []edit {
	family := familyIn(text, t)
	if family != nil && s.isPastLimits(len(text)) {
		family = nil
	}
	edits := s.searchPlain(text, l, family)
	if family != nil {
		plain := family.undo(s.room(), text)
		l.escaped = true
		inner := s.descend(family.name, plain, l)
		return append(edits, family.lift(text, plain, inner)...)
	}
	l.escaped, l.wideSearched = false, false
	if t&hasDigitOrCapital != 0 {
		edits = append(edits, s.searchRuns(text, l)...)
	}
	return edits
}

// room returns memory for the next layer.
func (s *Searcher) room() []byte { return s.decoded[len(s.encodings)][:0] }

// isPastLimits reports, and notes, that there is no room for one more layer of this size.
func (s *Searcher) isPastLimits(size int) bool {
	past := len(s.encodings) >= MaxLayers || size > s.budget
	s.cut = s.cut || past
	return past
}

// isOutOfBudget reports, and notes, that the present value has had all the work that it may cause.
func (s *Searcher) isOutOfBudget() bool {
	s.cut = s.cut || s.budget <= 0
	return s.budget <= 0
}

// descend searches a text that was decoded from the present layer.
func (s *Searcher) descend(encoding string, decoded []byte, l layer) []edit {
	depth := len(s.encodings)
	if s.isPastLimits(len(decoded)) {
		return nil
	}
	s.budget -= len(decoded)
	if cap(decoded) <= keptRoom {
		s.decoded[depth] = decoded
	}
	s.encodings = append(s.encodings, encoding)
	edits := s.search(decoded, l)
	s.encodings = s.encodings[:depth]
	return edits
}

// note lists a match, and reports whether it is one to erase.
func (s *Searcher) note(id *identifier, text []byte, start, end int, l layer) bool {
	const context = 40
	if len(s.matches) >= maxMatches && s.seenLines[id.line] {
		return false
	}
	m := Match{
		Line: id.line, Cell: id.cell, Encodings: slices.Clone(s.encodings),
		Before: readable(tail(text[:start], context)), Text: readable(text[start:end]),
		After: readable(head(text[end:], context)),
	}
	if len(s.excluded) > 0 && !l.masking && s.excluded[m.Key()] {
		s.passedOver.Store(exclusion{m.Key(), m.Line}, true)
		return false
	}
	s.matches = append(s.matches, m)
	s.seenLines[id.line] = true
	return s.marker != nil
}

func readable(text []byte) string { return strings.ToValidUTF8(string(text), "") }
