package match

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"mime"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

const esc = 0x1b

// family is one kind of escape. The standard decoders will not do: they give up on a text at its first stray sign,
// and do not say where in it a decoded byte came from.
type family struct {
	name   string
	needs  traits
	starts *byteSet
	// decode appends what an escape at text[at] stands for. The size is 0 if there is none.
	decode func(dst, text []byte, at int) (_ []byte, size int)
	// special are the printable characters that encode must escape.
	special string
	encode  func(c byte) string
}

var (
	encodedWords = &family{name: "mail header", needs: hasEquals, starts: setOf("="), decode: decodeWords}
	printable    = &family{"quoted-printable", hasEquals, setOf("="), decodePrintable, "=", formatter("=%02X")}
	softBreaks   = &family{starts: setOf("="), needs: hasEquals, decode: decodeSoftBreak}
	// families are in the order in which they are tried. Soft line breaks go early, as they cut other escapes in two.
	families = []*family{
		encodedWords,
		softBreaks,
		{name: "colour codes", needs: hasESC, starts: setOf("\x1b"), decode: decodeColour},
		{"backslash escapes", hasBackslash, setOf(`\`), decodeBackslash, `\"`, encodeBackslash},
		{"percent escapes", hasPercent, setOf("%+"), decodePercent, ` "%&+/=?\`, formatter("%%%02X")},
		{"HTML escapes", hasAmpersand, setOf("&"), decodeHTML, `"&<>`, encodeHTML},
		printable,
	}
)

func formatter(layout string) func(byte) string {
	return func(c byte) string { return fmt.Sprintf(layout, c) }
}

// familyIn returns the family to undo first, or nil.
func familyIn(text []byte, t traits) *family {
	if t&(hasEquals|hasESC|hasBackslash|hasPercent|hasAmpersand) == 0 {
		return nil
	}
	for _, f := range families {
		if t&f.needs == 0 {
			continue
		}
		_, _, size := f.next(nil, text, 0)
		if size > 0 && f == softBreaks {
			return printable
		}
		if size > 0 {
			return f
		}
	}
	return nil
}

// next finds the first escape at or after from. If there is none, at is the length of text.
func (f *family) next(dst, text []byte, from int) (decoded []byte, at, size int) {
	for at = from; ; at++ {
		at += f.starts.index(text[at:])
		if at == len(text) {
			return dst, at, 0
		}
		decoded, size = f.decode(dst, text, at)
		if size > 0 {
			return decoded, at, size
		}
	}
}

func (f *family) undo(plain, text []byte) []byte {
	plain = slices.Grow(plain, len(text))
	var decoded []byte
	for from := 0; from < len(text); {
		var at, size int
		decoded, at, size = f.next(decoded[:0], text, from)
		plain = append(plain, text[from:at]...)
		plain = append(plain, decoded...)
		from = at + size
	}
	return plain
}

// cutsInto reports whether undoing the escapes would destroy a match.
func (f *family) cutsInto(text []byte, start, end int) bool {
	const longestLead = len(`\U0001F60`)
	if f == encodedWords {
		return false
	}
	from := max(0, start-longestLead)
	for from > 0 && text[from-1] == '\\' {
		from-- // else a doubled backslash would be read from its middle
	}
	for at := from; at < end; at++ {
		if !f.starts[text[at]] {
			continue
		}
		decoded, size := f.decode(nil, text, at)
		// A short line that ends in "name=" is more likely a label than a soft break.
		abuts := f == printable && size > 0 && len(decoded) == 0 && at+size == start && letters.at(text, at-1)
		if abuts && isShortLine(text[:at]) || size > 0 && len(decoded) > 0 && at+size > start {
			return true
		}
		at += max(0, size-1)
	}
	return false
}

func isShortLine(before []byte) bool {
	const full = 60
	return len(before) < full || bytes.IndexByte(tail(before, full), '\n') >= 0
}

// cursor walks a text and its decoded form together.
type cursor struct {
	*family
	text []byte
	// source and plain are places that belong together. The next escape is at, and stands for decoded.
	source, plain int
	at, size      int
	decoded       []byte
}

// advance passes the escapes that end at or before a place in the decoded text. Those that stand for nothing and lie
// right at the place are passed only on request.
func (c *cursor) advance(to int, passEmpty bool) {
	for c.size > 0 {
		end := c.plain + c.at - c.source + len(c.decoded)
		if end > to || end == to && len(c.decoded) == 0 && !passEmpty {
			return
		}
		c.step()
	}
}

func (c *cursor) step() {
	c.plain += c.at - c.source + len(c.decoded)
	c.source = c.at + c.size
	c.decoded, c.at, c.size = c.next(c.decoded[:0], c.text, c.source)
}

// lift turns edits of the decoded text into edits of the escaped one. An edit grows to whole escapes.
func (f *family) lift(text, plain []byte, edits []edit) (lifted []edit) {
	if len(edits) == 0 {
		return nil
	}
	c := &cursor{family: f, text: text}
	c.decoded, c.at, c.size = f.next(nil, text, 0)
	for edits = ordered(edits); len(edits) > 0; {
		c.advance(edits[0].start, true)
		from := min(edits[0].start, c.plain+c.at-c.source)
		start := c.source + from - c.plain
		to, taken := from, 0
		for taken == 0 || taken < len(edits) && edits[taken].start < to {
			to = max(to, edits[taken].end)
			taken++
			c.advance(to, false)
			if c.size > 0 && c.plain+c.at-c.source < to {
				c.step()
				to = c.plain
			}
		}
		end := c.source + to - c.plain
		with := apply(plain[from:to], shifted(edits[:taken], -from))
		lifted = append(lifted, edit{start, end, f.redo(with, text[start:end])})
		edits = edits[taken:]
	}
	return lifted
}

// redo escapes a replacement as far as the stretch that it replaces was escaped.
func (f *family) redo(plain, replaced []byte) []byte {
	_, _, size := f.next(nil, replaced, 0)
	if f == encodedWords && size > 0 {
		return encodeWords(plain, replaced)
	}
	if f.encode == nil || size == 0 {
		return plain
	}
	var raw byteSet
	for from := 0; from < len(replaced); {
		_, at, size := f.next(nil, replaced, from)
		for _, c := range replaced[from:at] {
			raw[c] = true
		}
		from = at + size
	}
	var out []byte
	for _, c := range plain {
		special := c < ' ' || c > '~' || strings.IndexByte(f.special, c) >= 0
		if special && !raw[c] {
			out = append(out, f.encode(c)...)
		} else {
			out = append(out, c)
		}
	}
	return out
}

// hexAt reads a number of exactly so many hex digits.
func hexAt(text []byte, at, size int) (value rune, ok bool) {
	if at+size > len(text) || !hexDigits.all(text[at:at+size]) {
		return 0, false
	}
	for _, c := range text[at : at+size] {
		value = value<<4 | rune(hexValue(c))
	}
	return value, true
}

func hexValue(c byte) byte { return c&0xf + c>>6*9 }

// appendUnit decodes the four digits after \u or %u, with a second such escape if they are half of a pair.
func appendUnit(dst, text []byte, at int) (_ []byte, size int) {
	const one = len(`\u0000`)
	r, ok := hexAt(text, at+2, 4)
	if !ok {
		return dst, 0
	}
	low, _ := hexAt(text, at+one+2, 4)
	pair := utf16.DecodeRune(r, low)
	if pair != unicode.ReplacementChar && bytes.HasPrefix(text[at+one:], text[at:at+2]) {
		return utf8.AppendRune(dst, pair), 2 * one
	}
	return utf8.AppendRune(dst, r), one
}

var backslashed = [256]byte{
	'n': '\n', 'r': '\r', 't': '\t', 'b': '\b', 'f': '\f', 'v': '\v', 'e': esc,
	'\\': '\\', '"': '"', '\'': '\'', '/': '/', '.': '.', '@': '@', '_': '_', '-': '-', '+': '+', ' ': ' ', ',': ',',
	'(': '(', ')': ')',
}

var octalDigits = setOf("01234567")

func decodeBackslash(dst, text []byte, at int) (_ []byte, size int) {
	rest := text[at+1:]
	switch {
	case len(rest) == 0:
	case backslashed[rest[0]] != 0:
		return append(dst, backslashed[rest[0]]), 2
	case bytes.HasPrefix(rest, []byte("u{")):
		n := hexDigits.leading(head(rest[2:], 6))
		r, _ := hexAt(rest, 2, n)
		if n > 0 && bytes.HasPrefix(rest[2+n:], []byte("}")) {
			return utf8.AppendRune(dst, r), len(`\u{}`) + n
		}
	case rest[0] == 'u':
		return appendUnit(dst, text, at)
	case rest[0] == 'U':
		r, ok := hexAt(rest, 1, 8)
		if ok {
			return utf8.AppendRune(dst, r), len(`\U00000000`)
		}
	case rest[0] == 'x':
		c, ok := hexAt(rest, 1, 2)
		// PostgreSQL writes \x once, before all the digits.
		if ok && hexDigits.leading(head(rest[1:], 12)) < 12 {
			return append(dst, byte(c)), len(`\x00`)
		}
	case rest[0] <= '3' && octalDigits.leading(head(rest, 3)) == 3:
		return append(dst, rest[0]&7<<6|rest[1]&7<<3|rest[2]&7), len(`\000`)
	}
	return dst, 0
}

func encodeBackslash(c byte) string {
	quoted := strconv.Quote(string([]byte{c}))
	if c < ' ' && !strings.ContainsRune("\n\r\t", rune(c)) {
		return fmt.Sprintf(`\u%04x`, c) // JSON has no \x
	}
	return quoted[1 : len(quoted)-1]
}

func decodePercent(dst, text []byte, at int) (_ []byte, size int) {
	if text[at] == '+' {
		// Before an escaped address a plus is a space. Elsewhere it stays: base64 needs it, and names allow it.
		rest := head(text[at+1:], sight)
		if bytes.HasPrefix(rest[inAddress.leading(rest):], []byte("%40")) {
			return append(dst, ' '), 1
		}
		return dst, 0
	}
	c, ok := hexAt(text, at+1, 2)
	if ok {
		return append(dst, byte(c)), 3
	}
	if bytes.HasPrefix(text[at:], []byte("%u")) {
		return appendUnit(dst, text, at)
	}
	return dst, 0
}

var inReference = setOf(digits + lowerCase + upperCase + "#")

func decodeHTML(dst, text []byte, at int) (_ []byte, size int) {
	const longest = 34
	n := inReference.leading(head(text[at+1:], longest))
	if n == 0 || !bytes.HasPrefix(text[at+1+n:], []byte(";")) {
		return dst, 0
	}
	reference := string(text[at : at+n+2])
	decoded := html.UnescapeString(reference)
	if len(decoded) > 1 && strings.HasSuffix(decoded, ";") {
		return dst, 0 // not known, or only its start is
	}
	return append(dst, decoded...), len(reference)
}

func encodeHTML(c byte) string {
	if c >= utf8.RuneSelf {
		return string([]byte{c})
	}
	return fmt.Sprintf("&#%d;", c)
}

var inColourCode = setOf(digits + ";:?")

func decodeColour(dst, text []byte, at int) (_ []byte, size int) {
	rest := head(text[at+1:], sight)
	if bytes.HasPrefix(rest, []byte("(B")) { // tput sgr0 writes this too
		return dst, 3
	}
	if !bytes.HasPrefix(rest, []byte("[")) {
		return dst, 0
	}
	n := inColourCode.leading(rest[1:])
	if !letters.at(rest, 1+n) {
		return dst, 0
	}
	return dst, n + 3
}

func decodeSoftBreak(dst, text []byte, at int) (_ []byte, size int) {
	const shortestPadded = 11
	size = lineEnd(text[at+1:])
	if size == 0 || bytes.HasSuffix(text[:at], []byte("=")) {
		return dst, 0
	}
	// It may be the padding of base64 instead.
	word := tail(text[:at], base64Digits.trailing(tail(text[:at], sight)))
	if len(word) >= shortestPadded && len(word)%4 == 3 && isShortLine(text[:at]) && looksRandom(word) {
		return dst, 0
	}
	return dst, 1 + size
}

// lineEnd returns the length of the line end that text starts with, or 0.
func lineEnd(text []byte) int {
	if bytes.HasPrefix(text, []byte("\r\n")) {
		return 2
	}
	if bytes.HasPrefix(text, []byte("\n")) {
		return 1
	}
	return 0
}

var (
	upperHex      = setOf(digits + "ABCDEF")
	surePrintable = regexp.MustCompile(`=[0-9A-F]{2}=[0-9A-F]{2}|=3D|=\r?\n|=20\w*=20`)
)

func decodePrintable(dst, text []byte, at int) (_ []byte, size int) {
	const longValue = 16
	c, ok := hexAt(text, at+1, 2)
	if !ok {
		return decodeSoftBreak(dst, text, at)
	}
	// In "amount=2048" or "state=ABxy..." the sign only starts a value.
	rest := head(text[at+3:], longValue)
	isUpper := upperHex.all(text[at+1 : at+3])
	doubtful := !isUpper || alphanumerics[c] || base64Digits.leading(rest) == longValue && looksRandom(rest) ||
		decimalDigits.all(text[at+1:at+3]) && !letters.at(rest, 0) || hexDigits.leading(rest) >= longValue/2
	if !doubtful {
		return append(dst, byte(c)), 3
	}
	inRow := bytes.HasPrefix(rest, []byte("=")) || at >= 3 && text[at-3] == '=' && hexDigits.all(text[at-2:at])
	if inRow || isUpper && surePrintable.Match(text[max(0, at-sight):min(len(text), at+sight)]) {
		return append(dst, byte(c)), 3
	}
	return dst, 0
}

const encodedWord = `=\?[\w*-]{1,40}\?[bBqQ]\?[^?\s]*\?=`

var (
	wordRun     = regexp.MustCompile(`^` + encodedWord + `(?:\s*` + encodedWord + `)*`)
	wordDecoder = mime.WordDecoder{CharsetReader: func(charset string, r io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}}
)

// decodeWords takes adjacent encoded words as one escape, since a name may be cut anywhere between them.
func decodeWords(dst, text []byte, at int) (_ []byte, size int) {
	const longestHeader = 8 << 10
	if !bytes.HasPrefix(text[at:], []byte("=?")) {
		return dst, 0
	}
	words := wordRun.Find(head(text[at:], longestHeader))
	// Escapes of an outer layer go first, if they are in or between the words.
	follows := bytes.Contains(tail(text[:at], len(`?=\\r\\n `)), []byte("?="))
	inString := bytes.ContainsAny(tail(text[:at], longestHeader), `"'\;`)
	if inString && (follows || bytes.Contains(head(text[at:], len(words)+1), []byte(`\`))) {
		return dst, 0
	}
	decoded, err := wordDecoder.DecodeHeader(string(words))
	if err != nil || decoded == string(words) {
		return dst, 0
	}
	return append(dst, decoded...), len(words)
}

// encodeWords writes one word. The standard encoder would leave ASCII as it is, with signs that outer layers escape.
func encodeWords(plain, replaced []byte) []byte {
	if bytes.Contains(bytes.ToUpper(replaced), []byte("?B?")) {
		return fmt.Appendf(nil, "=?utf-8?B?%s?=", base64.StdEncoding.EncodeToString(plain))
	}
	word := []byte("=?utf-8?Q?")
	for _, c := range plain {
		if c > ' ' && c <= '~' && !strings.ContainsRune(`=?_"\`, rune(c)) {
			word = append(word, c)
		} else {
			word = append(word, printable.encode(c)...)
		}
	}
	return append(word, "?="...)
}
