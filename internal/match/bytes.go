package match

import "unicode/utf8"

const (
	digits    = "0123456789"
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

type byteSet [256]bool

var (
	decimalDigits = setOf(digits)
	hexDigits     = setOf(digits + "abcdefABCDEF")
	hexOrHyphen   = setOf(digits + "abcdefABCDEF-")
	letters       = setOf(lowerCase + upperCase)
	alphanumerics = setOf(digits + lowerCase + upperCase)
	base64Digits  = setOf(digits + lowerCase + upperCase + "+/-_")
	inAddress     = setOf(digits + lowerCase + upperCase + ".-_")
	// notInWords are the characters that base64 has all over, and prose seldom.
	notInWords = setOf(digits + upperCase)
)

func setOf(members string) *byteSet {
	set := new(byteSet)
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// leading counts the bytes of the set that text starts with.
func (set *byteSet) leading(text []byte) int {
	for i, c := range text {
		if !set[c] {
			return i
		}
	}
	return len(text)
}

// trailing counts the bytes of the set that text ends with.
func (set *byteSet) trailing(text []byte) int {
	n := 0
	for n < len(text) && set[text[len(text)-1-n]] {
		n++
	}
	return n
}

// index returns the place of the first byte of the set, or the length of text.
func (set *byteSet) index(text []byte) int {
	for i, c := range text {
		if set[c] {
			return i
		}
	}
	return len(text)
}

func (set *byteSet) all(text []byte) bool { return set.leading(text) == len(text) }

// at is false for a place outside text.
func (set *byteSet) at(text []byte, i int) bool { return i >= 0 && i < len(text) && set[text[i]] }

// traits are the sorts of byte that a text holds. One pass for them rules out most encodings.
type traits uint16

const (
	hasControl traits = 1 << iota
	hasNUL
	hasNonASCII
	hasNonHex // anything but hex digits and hyphens
	hasDigitOrCapital
	hasBackslash
	hasPercent
	hasAmpersand
	hasEquals
	hasESC
)

var byteTraits = func() (table [256]traits) {
	table = [256]traits{0: hasNUL, '\\': hasBackslash, '%': hasPercent, '&': hasAmpersand, '=': hasEquals, esc: hasESC}
	for c := range table {
		switch {
		case c >= utf8.RuneSelf:
			table[c] |= hasNonASCII
		case c < ' ' && c != '\t' && c != '\n' && c != '\r' && c != esc:
			table[c] |= hasControl
		case notInWords[c]:
			table[c] |= hasDigitOrCapital
		}
		if !hexOrHyphen[c] {
			table[c] |= hasNonHex
		}
	}
	return table
}()

func traitsOf(text []byte) (t traits) {
	for ; len(text) >= 4; text = text[4:] {
		t |= byteTraits[text[0]] | byteTraits[text[1]] | byteTraits[text[2]] | byteTraits[text[3]]
	}
	for _, c := range text {
		t |= byteTraits[c]
	}
	return t
}

func (t traits) binary(text []byte) bool {
	return t&hasControl != 0 || t&hasNonASCII != 0 && !utf8.Valid(text)
}

func isText(text []byte) bool { return !traitsOf(text).binary(text) }

// head and tail return at most n bytes.
func head(text []byte, n int) []byte { return text[:min(n, len(text))] }
func tail(text []byte, n int) []byte { return text[max(0, len(text)-n):] }
