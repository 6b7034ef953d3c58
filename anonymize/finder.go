package anonymize

import (
	"bytes"
	"encoding/base64"
	"io"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"ledgerproof/formats"
)

// reach says which matches count.
type reach uint8

const (
	wholeWords reach = iota // in a value
	looseBytes              // in unused bytes, where one column runs into the next
	anywhere                // in a name that would be printed
)

// maxLayers bounds escapes and compression around each other. Backslashes
// double with each layer, so no value can hold more of them.
const maxLayers = 28

// finder searches texts for the subjects, on one goroutine.
type finder struct {
	*Subjects
	folder
	folded []byte
	layers [maxLayers][]byte
	found  []int
	// cleanNames are member names that hold no identifier.
	cleanNames [251]string
	// budget is how much more the present text may expand to.
	budget int64
	// overflowed is set once something was too deep or too large to search.
	overflowed bool
	// longer holds the longer words of current values that contain an
	// identifier. Old copies of them in unused bytes are not the person.
	longer map[surroundings]bool
}

// surroundings are the characters next to a match that make it part of a longer word.
type surroundings struct {
	pattern       int
	before, after rune
}

func (s *Subjects) newFinder() *finder {
	return &finder{Subjects: s, longer: map[surroundings]bool{}}
}

// find returns the numbers of the identifiers in text, or nil. They last until the next call.
func (f *finder) find(text []byte, r reach) []int {
	if f.Subjects == nil || len(text) < f.shortest || r == wholeWords && !f.digestLike && isDigest(text) {
		return nil
	}
	f.found, f.budget = f.found[:0], formats.MaxRecordSize
	if f.search(text, r, 0); len(f.found) == 0 {
		return nil
	}
	return f.found
}

// inValue is find for a value that is no object or array.
func (f *finder) inValue(v *formats.Value) []int {
	switch {
	case v.Kind == formats.Blob:
		return f.find(v.Text, looseBytes)
	case v.Kind == formats.String || v.PlainInteger():
		return f.find(v.Text, wholeWords)
	}
	return nil
}

// inName is find for a member's name. The same few come with every record.
func (f *finder) inName(name []byte) bool {
	if len(name) == 0 {
		return false
	}
	slot := &f.cleanNames[(len(name)*31+int(name[0])*7+int(name[len(name)/2])*3+int(name[len(name)-1]))%len(f.cleanNames)]
	if *slot == string(name) {
		return false
	}
	found := f.find(name, wholeWords) != nil
	if !found {
		*slot = string(name)
	}
	return found
}

// holds reports whether an identifier is anywhere in v, its members' names included.
func (f *finder) holds(v *formats.Value) bool {
	for i := range v.Items {
		if f.inName(v.Items[i].Name) || f.holds(&v.Items[i]) {
			return true
		}
	}
	return f.inValue(v) != nil
}

// collect adds the numbers of all identifiers in v and its name, and reports whether there is any.
func (f *finder) collect(v *formats.Value, found map[int]bool) (held bool) {
	note := func(numbers []int) {
		for _, number := range numbers {
			found[number], held = true, true
		}
	}
	note(f.find(v.Name, wholeWords))
	note(f.inValue(v))
	for i := range v.Items {
		held = f.collect(&v.Items[i], found) || held
	}
	return held
}

func (f *finder) search(text []byte, r reach, layer int) {
	if layer == maxLayers {
		f.overflowed = true
		return
	}
	plain, escaped := unescape(f.layers[layer], text)
	f.layers[layer] = plain
	if f.match(text, r, escaped); escaped {
		f.search(plain, r, layer+1)
	} else {
		f.unpackBase64(text, r, layer)
	}
	if unpacked := f.unpack(text); unpacked != nil {
		f.search(unpacked, r, layer+1)
	}
}

func (f *finder) match(text []byte, r reach, escaped bool) {
	f.folded = f.fold(f.folded, text)
	for _, m := range f.automaton.FindAllOverlapping(f.folded) {
		number := f.numbers[m.PatternID]
		if slices.Contains(f.found, number) {
			continue
		}
		// An escape next to the match may stand for a letter, which the next layer will show.
		if escaped && r == wholeWords && besideEscape(f.folded, m.Start, m.End) {
			continue
		}
		if r == anywhere || f.stands(m.PatternID, m.Start, m.End, r) {
			f.found = append(f.found, number)
		}
	}
}

var escapeAfter, escapeBefore = regexp.MustCompile(`^(\\+u[0-9a-f]{4}|%[0-9a-f]{2}|&#?\w+;)`), regexp.MustCompile(`&#?\w+;$`)

func besideEscape(text []byte, start, end int) bool {
	return escapeAfter.Match(text[end:min(end+12, len(text))]) || escapeBefore.Match(text[max(0, start-12):start])
}

// stands reports whether a match in the folded text is the person, and not a part of something else.
func (f *finder) stands(pattern, start, end int, r reach) bool {
	text, around := f.folded, surroundings{pattern: pattern}
	first, _ := utf8.DecodeRune(text[start:])
	last, _ := utf8.DecodeLastRune(text[:end])
	if before, _ := utf8.DecodeLastRune(text[:start]); joins(before, first) {
		around.before = before
	}
	if after, _ := utf8.DecodeRune(text[end:]); joins(last, after) {
		around.after = after
	}
	if r == looseBytes {
		return !f.longer[around] && !f.longer[surroundings{pattern, around.before, 0}] && !f.longer[surroundings{pattern, 0, around.after}] &&
			!insideHash(text, start, end, hexRun) && !insideBase64(text, start, end)
	}
	if around != (surroundings{pattern: pattern}) {
		f.longer[around] = true
		return false
	}
	return !insideHash(text, start, end, base64Run)
}

// joins reports whether two characters belong to one word. Some scripts write no spaces between words.
func joins(a, b rune) bool {
	inWord := func(r rune) bool {
		return unicode.In(r, unicode.L, unicode.N, unicode.M) &&
			!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	}
	return inWord(a) && inWord(b)
}

var (
	hexRun    = regexp.MustCompile(`[0-9a-f]{32,}|` + uuid)
	base64Run = regexp.MustCompile(`[0-9a-z+/]{22,}=+|` + uuid)
)

const uuid = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`

// insideHash reports whether a match is a small part of a hash or a UUID.
func insideHash(text []byte, start, end int, hashes *regexp.Regexp) bool {
	const window, shortestHash = 96, 23
	// Most matches have too few of a hash's characters around them to need the regular expression.
	from, to := start, start+span(text[start:min(end+window, len(text))], &inHashes)
	for from > max(0, start-window) && inHashes[text[from-1]] {
		from--
	}
	return end-start < 32 && to >= end && to-from >= shortestHash && slices.ContainsFunc(hashes.FindAllIndex(text[from:to], -1), func(hash []int) bool {
		return from+hash[0] <= start && end <= from+hash[1]
	})
}

// insideBase64 reports whether a short match has encoded data on both sides, where any few letters occur by chance.
func insideBase64(text []byte, start, end int) bool {
	const short, side = 8, 32
	around := text[max(0, start-side):min(end+side, len(text))]
	return end-start < short && span(around, &base64Digits) == end-start+2*side && span(around, &hexDigits) < side
}

var (
	hexDigits    = byteSet("0123456789abcdef")
	inHashes     = byteSet("0123456789abcdefghijklmnopqrstuvwxyz+/=-")
	base64Digits = byteSet("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/")
)

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// span counts the leading bytes that are in the set.
func span(text []byte, set *[256]bool) int {
	for i, c := range text {
		if !set[c] {
			return i
		}
	}
	return len(text)
}

func isDigest(text []byte) bool { return len(text) == 64 && span(text, &hexDigits) == 64 }

// gzipInBase64 is how the base64 of any gzip stream starts.
var gzipInBase64 = []byte("H4sI")

func (f *finder) unpackBase64(text []byte, r reach, layer int) {
	for {
		at := bytes.Index(text, gzipInBase64)
		if at < 0 {
			return
		}
		end := at + span(text[at:], &base64Digits)
		packed, _ := base64.RawStdEncoding.AppendDecode(nil, text[at:end]) // a stream that is cut still gives its start
		if unpacked := f.unpack(packed); unpacked != nil {
			f.search(unpacked, r, layer+1)
		}
		text = text[end:]
	}
}

// unpack returns as much as gzip or zlib data gives, or nil for anything else.
func (f *finder) unpack(packed []byte) []byte {
	var reader io.Reader
	var err error
	switch {
	case bytes.HasPrefix(packed, []byte("\x1f\x8b")):
		reader, err = gzip.NewReader(bytes.NewReader(packed))
	case len(packed) > 2 && packed[0] == 'x' && bytes.IndexByte([]byte("\x01\x5e\x9c\xda"), packed[1]) >= 0:
		reader, err = zlib.NewReader(bytes.NewReader(packed))
	}
	if reader == nil || err != nil {
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(reader, f.budget))
	f.budget -= int64(len(text))
	f.overflowed = f.overflowed || f.budget == 0
	return text
}
