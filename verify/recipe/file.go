package recipe

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledgerproof/formats"
	"ledgerproof/schema"
	"ledgerproof/verify/dialect"
)

var recipeSchema = sync.OnceValue(func() *schema.Schema { return schema.Embedded("recipe") })

// These are far above any real recipe, and bound the work that one can ask for each record.
const (
	maxFileSize = 256 << 10
	maxParts    = 300
	maxNesting  = 6 // each level may double the text, by quoting it
)

// Load reads a recipe file.
func Load(path string) (*Writer, formats.Checksum, error) {
	text, input, err := formats.ReadText(path)
	if err != nil {
		return nil, input, err
	}
	w, err := Parse(text)
	if err != nil {
		return nil, input, fmt.Errorf("%s: %w", path, err)
	}
	return w, input, nil
}

// Parse reads the text of a recipe.
func Parse(text []byte) (*Writer, error) {
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %d KiB, so it is no recipe", maxFileSize>>10)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the file is empty")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(text, new(jsontext.Value))); ok {
		line := 1 + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte("\n"))
		if errors.Is(syntax, jsontext.ErrDuplicateName) {
			return nil, fmt.Errorf("line %d: the key %.60q occurs twice", line, syntax.JSONPointer.LastToken())
		}
		return nil, fmt.Errorf("line %d: %w; a recipe has straight quotes, no comments and no comma before a closing bracket", line, formats.ErrSyntax)
	}
	root, err := new(formats.Parser).Parse(bytes.Clone(text))
	if err != nil {
		return nil, err
	}
	if version, ok := root.Get("recipe").Int(); !ok {
		return nil, errors.New(`this is no recipe: it lacks "recipe": 1`)
	} else if version > Version {
		return nil, fmt.Errorf("the recipe has version %d, and this release reads up to version %d; install a later one", version, Version)
	}
	var problems []error
	for _, v := range recipeSchema().Validate(&root) {
		problems = append(problems, fmt.Errorf("%s breaks the rule %s", strings.TrimSuffix("recipe."+v.Path, "."), v.Rule))
	}
	if problems != nil {
		return nil, errors.Join(problems[:min(len(problems), 10)]...)
	}
	r := new(Recipe)
	if err := json.Unmarshal(text, r, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	if err := r.validate(); err != nil {
		return nil, err
	}
	return newWriter(r), nil
}

// validate checks what the schema cannot say plainly.
func (r *Recipe) validate() error {
	if r.Hash.Field == "" && (r.Link == "" || r.Hash.Preimage == nil || r.Hash.keyed() || r.Hash.Alternatives != nil) {
		return errors.New(`a "hash" without a "field" needs a "link", one "preimage" and a digest that has no key`)
	}
	if r.Hash.Field == r.Link {
		return errors.New(`"link" and the hash's "field" must differ`)
	}
	for _, h := range r.hashes() {
		for _, form := range h.forms() {
			if len(slices.Collect(form.all())) > maxParts || form.nesting() > maxNesting {
				return fmt.Errorf("a preimage has at most %d parts, %d deep", maxParts, maxNesting)
			}
			for p := range form.all() {
				if err := p.validate(p == form); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (p *Part) validate(whole bool) error {
	kinds := []bool{p.Field != "", p.Text != nil, p.Hex != "", p.Join != nil, p.Object != nil, p.Array != nil, p.Record != ""}
	switch {
	case len(slices.DeleteFunc(kinds, func(has bool) bool { return !has })) != 1:
		return errors.New(`each part of a preimage has exactly one of "field", "text", "hex", "join", "object", "array" and "record"`)
	case p.Join == nil && p.Separator+p.Label+p.LengthPrefix != "":
		return errors.New(`"separator", "label" and "lengthPrefix" go with "join"`)
	case p.Record == "" && (p.Without != nil || p.Set != nil):
		return errors.New(`"without" and "set" go with "record"`)
	case p.When != nil && !whole:
		return errors.New(`"when" goes with a whole preimage, and not with a part of one`)
	case slices.ContainsFunc(slices.Concat(p.Object, p.Set), func(member *Part) bool { return member.memberName() == "" }):
		return errors.New(`each member of an "object" or a "set" that is no stored field needs a "name"`)
	}
	return nil
}

func (p *Part) nesting() (levels int) {
	for _, child := range p.children() {
		levels = max(levels, child.nesting())
	}
	return levels + 1
}

func (p *Part) memberName() string {
	if p.Name != "" {
		return p.Name
	}
	return lastName(p.Field)
}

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
		object.Items = append(object.Items, formats.Value{Kind: formats.String, Name: []byte(field.Name), Text: []byte(field.Type)})
	}
	return out.WriteValue(formats.AppendJSON(nil, &object))
}

// text is the recipe's one spelling. Seals hold its digest, so it must never change.
func (r *Recipe) text() string { return string(appendIndented(nil, new(asValue(r)), "")) + "\n" }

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
		if dst = append(dst, "\n  "+indent...); v.Kind == formats.Object {
			dst = append(formats.AppendString(dst, v.Items[i].Name, formats.EscapeLeast), ": "...)
		}
		dst = appendIndented(dst, &v.Items[i], indent+"  ")
	}
	return append(append(dst, "\n"+indent...), line[len(line)-1])
}
