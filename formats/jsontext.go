package formats

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// These repeat a byte through a word.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// AppendUnescaped appends text with its JSON escapes resolved. Unlike the
// libraries it keeps lone surrogates, which JavaScript writers sign.
// A backslash that starts no escape stays as it is.
func AppendUnescaped(dst, text []byte) []byte {
	for dst = slices.Grow(dst, len(text)); ; {
		// Escapes lie close together, where copying word by word beats a search and a copy.
		for len(text) >= 8 {
			w := binary.LittleEndian.Uint64(text)
			binary.LittleEndian.PutUint64(dst[len(dst):len(dst)+8], w)
			if marks := ((w ^ ones*'\\') - ones) &^ w & highs; marks != 0 {
				n := bits.TrailingZeros64(marks) / 8
				dst, text = dst[:len(dst)+n], text[n:]
				break
			}
			dst, text = dst[:len(dst)+8], text[8:]
		}
		for len(text) > 0 && text[0] != '\\' {
			dst, text = append(dst, text[0]), text[1:]
		}
		if len(text) < 2 {
			return append(dst, text...)
		}
		if c := unescaped[text[1]]; c != 0 {
			dst, text = append(dst, c), text[2:]
			continue
		}
		r, ok := codeUnit(text)
		if !ok {
			dst, text = append(dst, '\\'), text[1:]
			continue
		}
		text = text[6:]
		if !utf16.IsSurrogate(r) {
			dst = utf8.AppendRune(dst, r)
		} else if low, _ := codeUnit(text); utf16.DecodeRune(r, low) != utf8.RuneError {
			dst, text = utf8.AppendRune(dst, utf16.DecodeRune(r, low)), text[6:]
		} else {
			dst = append(dst, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
		}
	}
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// codeUnit reads a leading \uXXXX.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	r := hexValue[text[2]]<<12 | hexValue[text[3]]<<8 | hexValue[text[4]]<<4 | hexValue[text[5]]
	return r, r >= 0
}

// hexValue is -1 for what is no hex digit.
var hexValue = func() (values [256]rune) {
	for c := range values {
		values[c] = rune(strings.IndexRune("0123456789abcdef", unicode.ToLower(rune(c))))
	}
	return values
}()

// DecodeRune is utf8.DecodeRune that also reads a lone surrogate.
func DecodeRune(text []byte) (rune, int) {
	if len(text) >= 3 && text[0] == 0xED && text[1]&0xE0 == 0xA0 && text[2]&0xC0 == 0x80 {
		return 0xD000 | rune(text[1]&0x3F)<<6 | rune(text[2]&0x3F), 3
	}
	return utf8.DecodeRune(text)
}

// Escapes says which characters a JSON writer escapes beyond those that it must.
type Escapes uint8

// The choices that writers make.
const (
	EscapeLeast    Escapes = iota // JavaScript
	EscapeNonASCII                // Python's default: U+007F and above
	EscapeHTML                    // Go: < > & U+2028 U+2029
	EscapeOldHTML                 // Go before 1.22, which also lacks \b and \f
)

// AppendString appends text as a JSON string. A byte that is not UTF-8 is
// copied, so that it can never pass for U+FFFD.
func AppendString(dst, text []byte, escapes Escapes) []byte {
	dst = append(dst, '"')
	for {
		dst = slices.Grow(dst, len(text))
		n := copyPlain(dst[len(dst):cap(dst)], text, escapes >= EscapeHTML)
		dst, text = dst[:len(dst)+n], text[n:]
		if len(text) == 0 {
			return append(dst, '"')
		}
		if c := text[0]; shortEscape[c] != 0 && (escapes != EscapeOldHTML || c != '\b' && c != '\f') {
			dst, text = append(dst, '\\', shortEscape[c]), text[1:]
		} else {
			dst, text = appendRunes(dst, text, escapes)
		}
	}
}

// appendRunes appends one character and those after it that are not ASCII, as most scripts have whole words of them.
func appendRunes(dst, text []byte, escapes Escapes) (_, rest []byte) {
	for {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError {
			r, size = DecodeRune(text)
		}
		switch {
		case r == utf8.RuneError && size == 1, !escapes.needs(r):
			dst = append(dst, text[:size]...)
		case r > 0xFFFF:
			high, low := utf16.EncodeRune(r)
			dst = appendCodeUnit(appendCodeUnit(dst, high), low)
		default:
			dst = appendCodeUnit(dst, r)
		}
		text = text[size:]
		if len(text) == 0 || text[0] < utf8.RuneSelf {
			return dst, text
		}
	}
}

var shortEscape = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

func (e Escapes) needs(r rune) bool {
	return e == EscapeNonASCII && r >= 0x7F || r < ' ' || utf16.IsSurrogate(r) ||
		e >= EscapeHTML && (r == '<' || r == '>' || r == '&' || r == 0x2028 || r == 0x2029)
}

// copyPlain copies and counts the leading bytes that no writer escapes, eight at a time.
func copyPlain(dst, text []byte, html bool) (n int) {
	dst = dst[:len(text)]
	if len(text) < 8 || html {
		for n, c := range text {
			if c < ' ' || c >= 0x7F || c == '"' || c == '\\' || html && (c == '<' || c == '>' || c == '&') {
				return n
			}
			dst[n] = c
		}
		return len(text)
	}
	for ; n < len(text)-8; n += 8 {
		if marks := copyWord(dst[n:n+8:n+8], text[n:n+8:n+8]); marks != 0 {
			return n + bits.TrailingZeros64(marks)/8
		}
	}
	n = len(text) - 8
	return n + bits.TrailingZeros64(copyWord(dst[n:], text[n:]))/8
}

// copyWord marks the bytes that are not plain. A carry only ever marks bytes after one that is rightly marked.
func copyWord(dst, text []byte) (marks uint64) {
	w := binary.LittleEndian.Uint64(text)
	binary.LittleEndian.PutUint64(dst, w)
	// Flipping one bit puts the quote next to the control characters.
	return ((w + ones) | ((w ^ ones*2) - ones*'!') | ((w ^ ones*'\\') - ones)) & highs
}

func appendCodeUnit(dst []byte, r rune) []byte {
	const digit = "0123456789abcdef"
	return append(dst, '\\', 'u', digit[r>>12&15], digit[r>>8&15], digit[r>>4&15], digit[r&15])
}

// AppendJSON appends v as compact JSON, with members in stored order and
// numbers in their stored spelling. A blob becomes a string of hex digits.
func AppendJSON(dst []byte, v *Value) []byte {
	switch v.Kind {
	case Absent, Null:
		return append(dst, "null"...)
	case String:
		return AppendString(dst, v.Text, EscapeLeast)
	case Blob:
		return append(hex.AppendEncode(append(dst, '"'), v.Text), '"')
	case Object, Array:
		brackets := "[]"
		if v.Kind == Object {
			brackets = "{}"
		}
		dst = append(dst, brackets[0])
		for i := range v.Items {
			if i > 0 {
				dst = append(dst, ',')
			}
			if v.Kind == Object {
				dst = append(AppendString(dst, v.Items[i].Name, EscapeLeast), ':')
			}
			dst = AppendJSON(dst, &v.Items[i])
		}
		return append(dst, brackets[1])
	}
	return append(dst, v.Text...)
}
