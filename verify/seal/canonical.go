package seal

import (
	"encoding/binary"
	"math"
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/field"
)

// Canonical appends a top-level value in the form that is sealed. Two values
// that differ in it differ in every container.
func Canonical(dst []byte, f *field.Field, v *formats.Value) []byte {
	v = retype(f, v)
	switch {
	case f.Added != nil && (v.Kind == formats.Absent || string(v.Text) == *f.Added), f.Added == nil && isEmpty(v):
		return dst
	case v.Kind < formats.Object:
		return appendScalar(dst, v)
	}
	return appendNested(dst, v)
}

// retype reads text as the number or JSON that a CSV export would make indistinguishable from it.
func retype(f *field.Field, v *formats.Value) *formats.Value {
	if v.Kind != formats.String || len(v.Text) == 0 || !f.Loose && f.Cell < formats.NumberCell {
		return v
	}
	if f.Cell >= formats.NumberCell {
		cell := *v
		formats.TypeCell(&cell, f.Cell)
		return new(cell)
	}
	if number, ok := formats.ParseNumber(v.Text); ok {
		return new(number)
	}
	if v.Text[0] == '{' || v.Text[0] == '[' {
		if parsed, err := new(formats.Parser).Parse(v.Text); err == nil {
			return new(parsed)
		}
	}
	return v
}

// isEmpty is true of NaN too, which SQLite stores as NULL.
func isEmpty(v *formats.Value) bool {
	return v.Empty() || v.Kind == formats.Number && v.Text[0] == 'N'
}

func appendText(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// appendScalar leaves the type out, as CSV does.
func appendScalar(dst []byte, v *formats.Value) []byte {
	var room [32]byte
	switch v.Kind {
	case formats.Number:
		return appendText(append(dst, 's'), canonicalNumber(room[:0], v))
	case formats.Blob:
		return appendText(append(dst, 'x'), v.Text)
	}
	return appendText(append(dst, 's'), v.Text)
}

func appendNested(dst []byte, v *formats.Value) []byte {
	switch v.Kind {
	case formats.Null:
		return append(dst, 'z')
	case formats.Bool:
		return append(dst, v.Text[0])
	case formats.Number:
		return appendScalar(append(dst, 'n'), v)
	case formats.Array:
		dst = append(dst, '[')
		for i := range v.Items {
			dst = appendNested(dst, &v.Items[i])
		}
		return append(dst, ']')
	case formats.Object:
		var room [16]*formats.Value
		dst = append(dst, '{')
		for _, member := range dialect.CodePoint.Arrange(room[:0], v) {
			dst = appendNested(appendText(append(dst, '.'), member.Name), member)
		}
		return append(dst, '}')
	}
	return appendScalar(dst, v)
}

// canonicalNumber keeps all the digits of an integer, and 15 of any other number, as sqlite3's CSV does.
func canonicalNumber(room []byte, v *formats.Value) []byte {
	if v.PlainInteger() && string(v.Text) != "-0" {
		return v.Text
	}
	f, _ := v.Float()
	if f == 0 {
		return append(room, '0')
	}
	text := strconv.AppendFloat(room, f, 'g', 15, 64)
	if size := math.Abs(f); size >= 1e15 && size < 1e21 {
		// JavaScript spells these as integers.
		rounded, _ := strconv.ParseFloat(string(text), 64)
		return strconv.AppendFloat(room, rounded, 'f', -1, 64)
	}
	return text
}
