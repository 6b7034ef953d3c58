package recipe

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledgerproof/formats"
	"ledgerproof/schema"
	"ledgerproof/verify/recipe/jsonpath"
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
	if err := checkSyntax(text); err != nil {
		return nil, err
	}
	root, err := new(formats.Parser).Parse(bytes.Clone(text))
	if err != nil {
		return nil, err
	}
	version, ok := root.Get("recipe").Int()
	if !ok {
		return nil, errors.New(`this is no recipe: it lacks "recipe": 1`)
	}
	if version > Version {
		return nil, fmt.Errorf("the recipe has version %d, and this release reads up to version %d; "+
			"install a later one", version, Version)
	}
	var problems []error
	for _, v := range recipeSchema().Validate(&root) {
		where := strings.TrimSuffix("recipe."+v.Path, ".")
		problems = append(problems, fmt.Errorf("%s breaks the rule %s", where, v.Rule))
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

// checkSyntax names the line of a mistake in the JSON.
func checkSyntax(text []byte) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(text, new(jsontext.Value)))
	if !ok {
		return nil
	}
	line := 1 + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte("\n"))
	if errors.Is(syntax, jsontext.ErrDuplicateName) {
		return fmt.Errorf("line %d: the key %.60q occurs twice", line, syntax.JSONPointer.LastToken())
	}
	return fmt.Errorf("line %d: %w; a recipe has straight quotes, no comments and no comma before a closing bracket",
		line, formats.ErrSyntax)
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
	kinds := []bool{p.Field != "", p.Text != nil, p.Hex != "", p.Join != nil,
		p.Object != nil, p.Array != nil, p.Record != ""}
	unnamed := func(member *Part) bool { return member.MemberName() == "" }
	switch {
	case len(slices.DeleteFunc(kinds, func(has bool) bool { return !has })) != 1:
		return errors.New(`each part of a preimage has exactly one of ` +
			`"field", "text", "hex", "join", "object", "array" and "record"`)
	case p.Join == nil && p.Separator+p.Label+p.LengthPrefix != "":
		return errors.New(`"separator", "label" and "lengthPrefix" go with "join"`)
	case p.Record == "" && (p.Without != nil || p.Set != nil):
		return errors.New(`"without" and "set" go with "record"`)
	case p.When != nil && !whole:
		return errors.New(`"when" goes with a whole preimage, and not with a part of one`)
	case slices.ContainsFunc(slices.Concat(p.Object, p.Set), unnamed):
		return errors.New(`each member of an "object" or a "set" that is no stored field needs a "name"`)
	}
	return nil
}

func (p *Part) nesting() (levels int) {
	for _, child := range p.Children() {
		levels = max(levels, child.nesting())
	}
	return levels + 1
}

// MemberName returns the name that the part has inside an object, or as a label.
func (p *Part) MemberName() string {
	if p.Name != "" {
		return p.Name
	}
	return jsonpath.Last(p.Field)
}
