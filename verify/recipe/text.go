package recipe

import (
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
)

type longPart Part

// UnmarshalJSONFrom reads a path alone as a part with that field.
func (p *Part) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() == '"' {
		return json.UnmarshalDecode(in, &p.Field)
	}
	return json.UnmarshalDecode(in, (*longPart)(p))
}

// MarshalJSONTo writes a part that has only a field as its path.
func (p *Part) MarshalJSONTo(out *jsontext.Encoder) error {
	if reflect.DeepEqual(p, &Part{Field: p.Field}) {
		return json.MarshalEncode(out, p.Field)
	}
	return json.MarshalEncode(out, (*longPart)(p))
}

// UnmarshalJSONFrom keeps the order of the members, which a map would lose.
func (f *Fields) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	text, err := in.ReadValue()
	if err != nil {
		return err
	}
	object, err := new(formats.Parser).Parse(text.Clone())
	for _, member := range object.Items {
		*f = append(*f, Field{string(member.Name), string(member.Text)})
	}
	return err
}

// MarshalJSONTo writes the fields as one object.
func (f Fields) MarshalJSONTo(out *jsontext.Encoder) error {
	object := formats.Value{Kind: formats.Object}
	for _, field := range f {
		member := formats.Text(field.Type)
		member.Name = []byte(field.Name)
		object.Items = append(object.Items, member)
	}
	return out.WriteValue(formats.AppendJSON(nil, &object))
}

// text is the recipe's one spelling. Seals hold its digest, so it must never change.
func (r *Recipe) text() string { return string(appendIndented(nil, new(asValue(r)), "")) + "\n" }

// Writer returns the recipe's writer. It reads the recipe's text back, so it is the very same as that of a saved file.
func (r *Recipe) Writer() (*Writer, error) { return Parse([]byte(r.text())) }

func asValue(content any) formats.Value {
	// Strings and lists of them can always be written and read back.
	text, _ := json.Marshal(content, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	v, _ := new(formats.Parser).Parse(text)
	return v
}

var oneLine = dialect.Dialect{Spaced: true}

// appendIndented breaks only the objects and arrays that are too long for a line.
func appendIndented(dst []byte, v *formats.Value, indent string) []byte {
	const room = 100
	line := oneLine.Append(nil, v)
	if indent != "" && (len(indent)+len(v.Name)+len(line) <= room || len(v.Items) == 0) {
		return append(dst, line...)
	}
	dst = append(dst, line[0])
	for i := range v.Items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, "\n  "+indent...)
		if v.Kind == formats.Object {
			dst = append(formats.AppendString(dst, v.Items[i].Name, formats.EscapeLeast), ": "...)
		}
		dst = appendIndented(dst, &v.Items[i], indent+"  ")
	}
	return append(append(dst, "\n"+indent...), line[len(line)-1])
}
