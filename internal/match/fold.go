package match

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gosimple/unidecode"
	"golang.org/x/text/cases"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// folder reduces a text to its key: its letters and digits alone, in lower case and without accents, with Greek and
// Cyrillic in Latin letters. One key so stands for every spacing and spelling. A folder is for one goroutine.
type folder struct {
	// recent spares a look-up in the Unicode tables for each character.
	recent [1024]glyph
}

// glyph is what one character counts as. An accent or an invisible character has neither key nor gap.
type glyph struct {
	r   rune
	key string
	gap string
}

func (g *glyph) silent() bool { return g.key == "" && g.gap == "" }

// asciiKeys has 0 for all that is no letter or digit.
var asciiKeys = func() (keys [256]byte) {
	for _, c := range []byte(digits + lowerCase + upperCase) {
		keys[c] = c | ' '
	}
	return keys
}()

// appendKey appends the key of text.
func (f *folder) appendKey(key, text []byte) []byte {
	for len(text) > 0 {
		key, text = appendASCIIKey(key, text)
		if len(text) > 0 {
			g, size := f.first(text)
			key = append(key, g.key...)
			text = text[size:]
		}
	}
	return key
}

// appendASCIIKey stops at the first other character, and returns the rest of text.
func appendASCIIKey(key, text []byte) (_, rest []byte) {
	n := len(key)
	key = slices.Grow(key, len(text))[:n+len(text)]
	for i, c := range text {
		if c >= utf8.RuneSelf {
			return key[:n], text[i:]
		}
		c = asciiKeys[c]
		key[n] = c
		n += int(c >> 5 & 1) // digits and small letters have this bit, and a branch would be mispredicted at each word
	}
	return key[:n], nil
}

// appendOrigins appends, for each byte of the key of text, where its character starts.
func (f *folder) appendOrigins(origins []int32, text []byte) []int32 {
	for at := 0; at < len(text); {
		if asciiKeys[text[at]] != 0 {
			origins = append(origins, int32(at))
			at++
			continue
		}
		g, size := f.first(text[at:])
		for range len(g.key) {
			origins = append(origins, int32(at))
		}
		at += size
	}
	return origins
}

func (f *folder) keyOf(text string) string { return string(f.appendKey(nil, []byte(text))) }

// gapOf gives what lies between two letters one form, with a single space for any white space.
func (f *folder) gapOf(text []byte) string {
	gap := ""
	for len(text) > 0 && len(gap) <= maxIdentifier {
		g, size := f.first(text)
		text = text[size:]
		if g.gap != " " || !strings.HasSuffix(gap, " ") {
			gap += g.gap
		}
	}
	return gap
}

// first reads a byte that is no UTF-8 as Windows-1252, as escapes and old mail often hold that.
func (f *folder) first(text []byte) (*glyph, int) {
	r, size := utf8.DecodeRune(text)
	if r == utf8.RuneError && size == 1 {
		r = charmap.Windows1252.DecodeByte(text[0])
	}
	known := &f.recent[int(r)%len(f.recent)]
	if known.r != r || r == 0 {
		*known = glyphOf(r)
	}
	return known, size
}

var (
	caseFolder = cases.Fold()
	// optionalMarks are accents, and the vowel points that Hebrew and Arabic mostly leave out.
	optionalMarks = &unicode.RangeTable{R16: []unicode.Range16{
		{Lo: 0x300, Hi: 0x36f, Stride: 1}, {Lo: 0x5b0, Hi: 0x5bd, Stride: 1}, {Lo: 0x64b, Hi: 0x655, Stride: 1},
		{Lo: 0xfe00, Hi: 0xfe0f, Stride: 1},
	}}
)

func glyphOf(r rune) glyph {
	switch {
	case r == 0:
		return glyph{gap: "\x00"}
	case strings.ContainsRune("’‘ʼʻ`´", r):
		return glyph{r: r, gap: "'"}
	case unicode.Is(unicode.Pd, r):
		return glyph{r: r, gap: "-"}
	case unicode.IsSpace(r):
		return glyph{r: r, gap: " "}
	case unicode.Is(unicode.Cf, r):
		return glyph{r: r}
	case !unicode.In(r, unicode.L, unicode.N, unicode.M):
		return glyph{r: r, gap: norm.NFKC.String(string(r))}
	}
	var key strings.Builder
	for _, part := range norm.NFKD.String(caseFolder.String(norm.NFKD.String(string(r)))) {
		switch {
		case unicode.Is(optionalMarks, part):
		case part >= utf8.RuneSelf && unicode.In(part, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Nd):
			latin, _ := appendASCIIKey(nil, []byte(unidecode.Unidecode(string(part))))
			key.Write(latin)
		case unicode.In(part, unicode.L, unicode.N, unicode.M):
			key.WriteRune(unicode.ToLower(part))
		}
	}
	return glyph{r: r, key: key.String()}
}

// unspaced is true of the scripts that write no space between words.
func unspaced(r rune) bool {
	return r >= 0xe00 && (ideographic(r) || unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// ideographic is true of Chinese, Japanese and Korean, where one character is a syllable or more.
func ideographic(r rune) bool {
	return r == 'ー' || r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}
