package formats

import (
	"bytes"
	"math"
	"strconv"
)

// AppendFloat spells f as Python does: the shortest digits that read back
// exactly, and always with a point or an exponent, so that it stays a float.
func AppendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	case f == math.Trunc(f):
		if math.Signbit(f) {
			dst = append(dst, '-')
		}
		return append(strconv.AppendUint(dst, uint64(size), 10), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

// ParseNumber reads text that is a JSON number, or one of the spellings that
// Python and the sqlite3 shell have for the numbers that JSON lacks.
func ParseNumber(text []byte) (Value, bool) {
	if isJSONNumber(text) {
		return Value{Kind: Number, Text: text}, checkNumber(text) == nil
	}
	switch string(text) {
	case "inf", "Inf", "Infinity":
		return Value{Kind: Number, Text: []byte("Infinity")}, true
	case "-inf", "-Inf", "-Infinity":
		return Value{Kind: Number, Text: []byte("-Infinity")}, true
	case "nan", "NaN":
		return Value{Kind: Number, Text: []byte("NaN")}, true
	}
	return Value{}, false
}

// IsNumeral reports whether ParseNumber reads the text.
func IsNumeral(text []byte) bool {
	_, isNumber := ParseNumber(text)
	return isNumber
}

func isJSONNumber(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte("-"))
	n := digits(text)
	if n == 0 || n > 1 && text[0] == '0' {
		return false
	}
	text = text[n:]
	if len(text) > 0 && text[0] == '.' {
		n = digits(text[1:])
		if n == 0 {
			return false
		}
		text = text[1+n:]
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		text = text[1:]
		if text[0] == '+' || text[0] == '-' {
			text = text[1:]
		}
		return allDigits(text)
	}
	return len(text) == 0
}

// checkNumber refuses numbers on which exact arithmetic would take minutes.
func checkNumber(text []byte) error {
	if len(text) > MaxNumberLength {
		return errLongNumber
	}
	i := len(text) - 1
	for i > 0 && isDigit(text[i]) {
		i--
	}
	if i > 0 && text[i] != '.' && len(text)-1-i > MaxExponentDigits {
		return errLongExponent
	}
	return nil
}

func isDigit(c byte) bool { return c-'0' < 10 }

func digits(text []byte) int {
	for i, c := range text {
		if !isDigit(c) {
			return i
		}
	}
	return len(text)
}

func allDigits(text []byte) bool { return len(text) > 0 && digits(text) == len(text) }
