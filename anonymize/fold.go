package anonymize

import (
	"bytes"
	"html"
	"strconv"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"ledgerproof/formats"
)

// folder gives every spelling of a text one form: case-folded, decomposed
// (NFKD), with one space for any white space and no invisible characters.
// It is for one goroutine.
type folder struct {
	// recent spares a look-up in the Unicode tables for each character.
	recent [1024]foldedRune
	caser  *cases.Caser
}

type foldedRune struct {
	r    rune
	text string
	mark bool
}

var foldedASCII = func() (table [256]byte) {
	for c := range byte(utf8.RuneSelf) {
		if table[c] = byte(unicode.ToLower(rune(c))); unicode.IsSpace(rune(c)) {
			table[c] = ' '
		}
	}
	return table
}()

// fold returns the folded text in the memory of room.
func (f *folder) fold(room, text []byte) []byte {
	out, reorder := room[:0], false
	for {
		if out, text = foldASCII(out, text); len(text) == 0 {
			break
		}
		r, size := utf8.DecodeRune(text)
		folded := f.rune(r)
		text = text[size:]
		// Turkish İ folds to i and a dot, and its lower case is plain i.
		if last := lastByte(out); r == '\u0307' && last == 'i' || folded.text == " " && last == ' ' {
			continue
		}
		reorder = reorder || folded.mark && lastByte(out) >= utf8.RuneSelf
		out = append(out, folded.text...)
	}
	if reorder {
		return append(out[:0], norm.NFD.Bytes(out)...)
	}
	return out
}

func lastByte(text []byte) byte {
	if len(text) == 0 {
		return 0
	}
	return text[len(text)-1]
}

// foldASCII appends text up to its first other character, and returns the rest.
func foldASCII(out, text []byte) (_, rest []byte) {
	previous, n := lastByte(out), len(out)
	if cap(out)-n < len(text) {
		out = append(make([]byte, 0, 2*(n+len(text))), out...)
	}
	out = out[:n+len(text)]
	for i, c := range text {
		if c >= utf8.RuneSelf {
			return out[:n], text[i:]
		}
		c = foldedASCII[c]
		out[n] = c
		if (c^' ')|(previous^' ') != 0 {
			n++
		}
		previous = c
	}
	return out[:n], nil
}

func (f *folder) rune(r rune) *foldedRune {
	known := &f.recent[int(r)%len(f.recent)]
	if known.r == r {
		return known
	}
	*known = foldedRune{r: r, mark: unicode.IsMark(r)}
	switch {
	case r == 'İ' || r == 'ı':
		known.text = "i"
	case r == '’' || r == 'ʼ':
		known.text = "'"
	case unicode.Is(unicode.Pd, r):
		known.text = "-"
	case unicode.IsSpace(r):
		known.text = " "
	case !unicode.Is(unicode.Cf, r):
		if f.caser == nil {
			f.caser = new(cases.Fold())
		}
		known.text = norm.NFKD.String(f.caser.String(norm.NFKD.String(string(r))))
	}
	return known
}

// unescape undoes one level of JSON, percent and HTML escapes, in the memory
// of room. Each of them shortens the text.
func unescape(room, text []byte) (plain []byte, changed bool) {
	plain = text
	if bytes.IndexByte(plain, '\\') >= 0 {
		plain = formats.AppendUnescaped(room[:0], plain)
	}
	if bytes.IndexByte(plain, '%') >= 0 {
		plain = appendUnpercent(room[:0], plain)
	}
	if bytes.IndexByte(plain, '&') >= 0 && bytes.IndexByte(plain, ';') >= 0 {
		plain = append(room[:0], html.UnescapeString(string(plain))...)
	}
	if len(plain) == len(text) {
		return room, false
	}
	return plain, true
}

// appendUnpercent leaves a stray % as it is, where net/url gives up on the whole text.
func appendUnpercent(dst, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(string(text[i+1:i+3]), 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		dst = append(dst, c)
	}
	return dst
}
