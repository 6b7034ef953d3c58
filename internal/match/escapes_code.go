package match

import (
	"bytes"
	"fmt"
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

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
