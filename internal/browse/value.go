package browse

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledgerproof/formats"
)

// Value is a value from a ledger, to be shown.
type Value struct{ *formats.Value }

// IsZero reports whether the record has no such value.
func (v Value) IsZero() bool { return v.Value == nil || v.Kind == formats.Absent }

// String is a string's own text, nothing for null, and JSON for anything else.
func (v Value) String() string {
	if v.IsZero() {
		return ""
	}
	return string(formats.CellText(v.Value))
}

// MarshalJSON gives JSON that any program reads: NaN and the infinities become
// strings, and lone surrogates and other bytes that are not UTF-8 become U+FFFD.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.IsZero() {
		return []byte("null"), nil
	}
	clone := v.Clone()
	makeStrict(&clone)
	return formats.AppendJSON(nil, &clone), nil
}

func makeStrict(v *formats.Value) {
	if v.Kind == formats.Number && bytes.ContainsAny(v.Text, "NI") {
		v.Kind = formats.String
	}
	if v.Kind == formats.String {
		v.Text = validUTF8(v.Text)
	}
	seen := map[string]bool{}
	kept := v.Items[:0]
	for _, item := range v.Items {
		item.Name = validUTF8(item.Name)
		if v.Kind == formats.Array || !seen[string(item.Name)] {
			seen[string(item.Name)] = true
			makeStrict(&item)
			kept = append(kept, item)
		}
	}
	v.Items = kept
}

func validUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return bytes.ToValidUTF8(text, []byte("\uFFFD"))
}

// Stream is a list that is made while it is read, so that it takes no memory.
type Stream[T any] func(yield func(*T) error) error

// Collect reads the whole list.
func (s Stream[T]) Collect() (all []*T, err error) {
	err = s(func(item *T) error {
		all = append(all, item)
		return nil
	})
	return all, err
}

// MarshalJSONTo writes the list as an array.
func (s Stream[T]) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	if err := s(func(item *T) error { return json.MarshalEncode(out, item) }); err != nil {
		return err
	}
	return out.WriteToken(jsontext.EndArray)
}
