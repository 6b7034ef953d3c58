package formats

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of JSON and of SQLite together.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Blob
	Object
	Array
)

// Value is a stored value. Its slices point into buffers that are reused once
// the function that received it returns: Clone what must last longer.
type Value struct {
	Kind Kind
	// Converted is set if the container holds it in a type that does not keep its text: a date,
	// number or formula in a workbook; a time, a short float or parsed JSON in a server.
	Converted bool
	// Name is set on the members of an object.
	Name []byte
	// Text is a string's or blob's content, or the spelling of a number or
	// boolean. A lone surrogate is kept, in the three bytes that UTF-8 would
	// give it. A number may be NaN, Infinity or -Infinity.
	Text []byte
	// Items are an array's elements, or an object's members in stored order.
	Items []Value
}

// None stands for a member that is not there. It is shared: never change it.
var None = &Value{}

// Text makes a string value.
func Text(s string) Value { return Value{Kind: String, Text: []byte(s)} }

// Boolean makes a boolean value.
func Boolean(b bool) Value {
	if b {
		return Value{Kind: Bool, Text: trueText}
	}
	return Value{Kind: Bool, Text: falseText}
}

var trueText, falseText = []byte("true"), []byte("false")

// Get returns the first member with the name, or None.
func (v *Value) Get(name string) *Value {
	if v.Kind == Object {
		for i := range v.Items {
			if string(v.Items[i].Name) == name {
				return &v.Items[i]
			}
		}
	}
	return None
}

// Is reports whether v is exactly this string.
func (v *Value) Is(s string) bool { return v.Kind == String && string(v.Text) == s }

// True reports whether v is the boolean true.
func (v *Value) True() bool { return v.Kind == Bool && v.Text[0] == 't' }

// Missing reports whether v is absent or null.
func (v *Value) Missing() bool { return v.Kind <= Null }

// Empty reports whether v is absent, null or the empty string.
func (v *Value) Empty() bool { return v.Missing() || v.Kind == String && len(v.Text) == 0 }

// Float returns a number's value.
func (v *Value) Float() (float64, bool) {
	if v.Kind != Number {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v.Text), 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// Int returns the value of a whole number, however it is spelled.
func (v *Value) Int() (int64, bool) {
	if v.Kind != Number {
		return 0, false
	}
	if len(v.Text) <= 18 && allDigits(v.Text) {
		n := int64(0)
		for _, c := range v.Text {
			n = 10*n + int64(c-'0')
		}
		return n, true
	}
	if v.PlainInteger() {
		n, err := strconv.ParseInt(string(v.Text), 10, 64)
		return n, err == nil
	}
	f, _ := v.Float()
	return int64(f), f == math.Trunc(f) && math.Abs(f) <= 1<<53
}

// PlainInteger reports whether v is a number without point or exponent.
func (v *Value) PlainInteger() bool {
	return v.Kind == Number && (v.Text[0] == '-' || isDigit(v.Text[0])) && digits(v.Text[1:]) == len(v.Text)-1
}

// Clone returns a copy that shares no memory with v.
func (v *Value) Clone() Value {
	clone := Value{Kind: v.Kind, Converted: v.Converted, Name: bytes.Clone(v.Name), Text: bytes.Clone(v.Text)}
	if len(v.Items) > 0 {
		clone.Items = make([]Value, len(v.Items))
		for i := range v.Items {
			clone.Items[i] = v.Items[i].Clone()
		}
	}
	return clone
}

var programmersName = regexp.MustCompile(`^[A-Za-z_][\w-]{0,59}$|^\d{1,6}$`)

// Label returns a member name or index for a message. A name that no programmer
// would choose may be content, such as an address used as a key, and becomes "*".
func Label(name string) string {
	if programmersName.MatchString(name) {
		return name
	}
	return "*"
}
