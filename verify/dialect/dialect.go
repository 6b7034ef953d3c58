// Package dialect rebuilds the JSON text that a writer hashed. JSON libraries
// agree on what a text means but not on its bytes, and a hash sees the bytes.
package dialect

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"ledgerproof/formats"
)

// Order is how an object's members are arranged.
type Order uint8

// The orders.
const (
	Stored     Order = iota
	CodePoint        // Python's sort_keys
	CodeUnit         // UTF-16, as in RFC 8785
	IndexFirst       // JavaScript: array indexes in numeric order, then the rest as stored
)

// Numbers is how numbers are spelled.
type Numbers uint8

// The spellings.
const (
	AsStored   Numbers = iota
	Python             // 250.0, 1e-07; 20 and 20.0 differ
	ECMAScript         // 250, 1e-7
)

// Dialect is one library's way of writing JSON.
type Dialect struct {
	Order   Order
	Spaced  bool // ", " and ": " in place of "," and ":"
	Escapes formats.Escapes
	Numbers Numbers
}

// The dialects of the three main writers.
var (
	PythonSorted = Dialect{CodePoint, true, formats.EscapeNonASCII, Python}
	JavaScript   = Dialect{IndexFirst, false, formats.EscapeLeast, ECMAScript}
)

// Append appends v.
func (d Dialect) Append(dst []byte, v *formats.Value) []byte {
	switch v.Kind {
	case formats.String:
		return formats.AppendString(dst, v.Text, d.Escapes)
	case formats.Number:
		return d.Numbers.Append(dst, v)
	case formats.Array:
		dst = append(dst, '[')
		for i := range v.Items {
			if i > 0 {
				dst = d.separate(dst, ',')
			}
			dst = d.Append(dst, &v.Items[i])
		}
		return append(dst, ']')
	case formats.Object:
		var room [24]*formats.Value
		dst = append(dst, '{')
		for _, member := range d.Order.Arrange(room[:0], v) {
			dst = d.Append(d.AppendName(dst, member.Name), member)
		}
		return append(dst, '}')
	}
	return formats.AppendJSON(dst, v)
}

// AppendName starts a member of the object that dst ends in.
func (d Dialect) AppendName(dst, name []byte) []byte {
	if dst[len(dst)-1] != '{' {
		dst = d.separate(dst, ',')
	}
	return d.separate(formats.AppendString(dst, name, d.Escapes), ':')
}

func (d Dialect) separate(dst []byte, mark byte) []byte {
	if d.Spaced {
		return append(dst, mark, ' ')
	}
	return append(dst, mark)
}

// Arrange appends the members of an object to an empty list, in this order.
func (o Order) Arrange(list []*formats.Value, object *formats.Value) []*formats.Value {
	for i := range object.Items {
		list = append(list, &object.Items[i])
	}
	if o != Stored {
		slices.SortStableFunc(list, func(a, b *formats.Value) int { return o.Compare(a.Name, b.Name) })
	}
	return list
}

// Compare orders two member names.
func (o Order) Compare(a, b []byte) int {
	switch o {
	case CodePoint:
		return bytes.Compare(a, b)
	case CodeUnit:
		return compareCodeUnits(a, b)
	case IndexFirst:
		return cmp.Compare(arrayIndex(a), arrayIndex(b))
	}
	return 0
}

func compareCodeUnits(a, b []byte) int {
	units := func(r rune) int64 {
		if r > 0xFFFF {
			return int64(0xD7C0+r>>10)<<16 | int64(0xDC00+r&0x3FF)
		}
		return int64(r) << 16
	}
	for len(a) > 0 && len(b) > 0 {
		ra, na := formats.DecodeRune(a)
		rb, nb := formats.DecodeRune(b)
		if ra != rb {
			return cmp.Compare(units(ra), units(rb))
		}
		a, b = a[na:], b[nb:]
	}
	return cmp.Compare(len(a), len(b))
}

// IsIndex reports whether JavaScript treats a member name as an array index.
func IsIndex(name []byte) bool { return arrayIndex(name) < math.MaxUint32 }

func arrayIndex(name []byte) uint64 {
	if len(name) == 0 || name[0]-'0' > 9 || name[0] == '0' && len(name) > 1 {
		return math.MaxUint32
	}
	index, err := strconv.ParseUint(string(name), 10, 32)
	if err != nil {
		return math.MaxUint32
	}
	return index
}

// Append appends a number.
func (n Numbers) Append(dst []byte, v *formats.Value) []byte {
	if n == AsStored || v.PlainInteger() && (n == Python || len(v.Text) < 16) && string(v.Text) != "-0" {
		return append(dst, v.Text...)
	}
	f, _ := v.Float()
	switch size := math.Abs(f); {
	case n == Python:
		return formats.AppendFloat(dst, f)
	case f == 0:
		return append(dst, '0')
	case math.IsNaN(f) || math.IsInf(f, 0):
		// JavaScript would have stored null, so this must not hash like null.
		return append(dst, v.Text...)
	case size >= 1e-6 && size < 1e21:
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	if end := len(dst); dst[end-4] == 'e' && dst[end-2] == '0' {
		return append(dst[:end-2], dst[end-1])
	}
	return dst
}

// AppendWellFormed appends text as JavaScript encodes it for hashing: a lone surrogate becomes U+FFFD.
func AppendWellFormed(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := formats.DecodeRune(text)
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst
}
