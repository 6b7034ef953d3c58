// Package schema validates records against JSON Schemas, and holds the schemas
// of the known writers and of ledgerproof's own files.
//
// jsonschema/v5 decides every violation. It is too slow to see every record,
// so checks derived from the compiled schema accept the plainly valid ones
// first. Those checks can only accept.
package schema

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"ledgerproof/formats"
)

//go:embed *.schema.json
var embedded embed.FS

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	root *node
}

// Violation is a broken rule. It never quotes the value.
type Violation struct {
	Path string // member names and indexes joined by dots; empty for the record itself
	Rule string
}

// Source returns the text of an embedded schema, such as "meshflow".
func Source(name string) ([]byte, error) { return embedded.ReadFile(name + ".schema.json") }

// Embedded compiles an embedded schema. It panics if there is none of that name.
func Embedded(name string) *Schema {
	text, err := Source(name)
	if err != nil {
		panic(err)
	}
	s, err := Compile(text)
	if err != nil {
		panic(err)
	}
	return s
}

// Compile reads a schema. A reference to anything outside it is an error.
func Compile(text []byte) (*Schema, error) {
	// This bounds nesting and exponents before the library sees them.
	if _, err := new(formats.Parser).Parse(bytes.Clone(text)); err != nil {
		return nil, err
	}
	const location = "ledgerproof:///schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat = true
	compiler.LoadURL = func(url string) (io.ReadCloser, error) {
		return nil, fmt.Errorf("the schema refers to %q, outside itself; copy that part into $defs",
			strings.TrimPrefix(url, "ledgerproof:///"))
	}
	if err := compiler.AddResource(location, bytes.NewReader(text)); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaError](err); ok && invalid.Err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", invalid.Err)
	} else if err != nil {
		return nil, err
	}
	return &Schema{derive(compiled, map[*jsonschema.Schema]*node{})}, nil
}

// Validate returns the rules that v breaks, in a fixed order.
func (s *Schema) Validate(v *formats.Value) []Violation {
	if s.root.accepts(v) {
		return nil
	}
	found := s.root.check(v, "", nil)
	slices.SortFunc(found, func(a, b Violation) int {
		return strings.Compare(a.Path+"\x00"+a.Rule, b.Path+"\x00"+b.Rule)
	})
	return slices.Compact(found)
}

// check asks the library about as small a part of v as it can.
func (n *node) check(v *formats.Value, path string, found []Violation) []Violation {
	if n.checksByMember(v) && n.acceptsMembers(v, false) {
		for i := range v.Items {
			member := &v.Items[i]
			if rule := n.rule(member.Name); !rule.admits(member) {
				found = rule.check(member, join(path, string(member.Name)), found)
			}
		}
		return found
	}
	err := n.schema.Validate(libraryValue(v))
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return violations(invalid, path, found)
	} else if err != nil {
		return append(found, Violation{path, "the schema refers to itself without end"})
	}
	return found
}

// The library's messages for these keywords hold names and rules, but no value.
var quotable = []string{
	"type", "required", "pattern", "enum", "const", "minItems", "maxItems", "minLength", "maxLength",
}

func violations(e *jsonschema.ValidationError, path string, found []Violation) []Violation {
	keyword := e.KeywordLocation[strings.LastIndexByte(e.KeywordLocation, '/')+1:]
	if len(e.Causes) > 0 && keyword != "anyOf" && keyword != "oneOf" {
		for _, cause := range e.Causes {
			found = violations(cause, path, found)
		}
		return found
	}
	rule := strconv.Quote(keyword)
	if slices.Contains(quotable, keyword) {
		rule += ": " + e.Message
	} else if keyword == "additionalProperties" {
		// The library lists the names in map order.
		names := strings.Split(strings.TrimSuffix(strings.TrimPrefix(e.Message, keyword+" "), " not allowed"), ", ")
		rule += fmt.Sprintf(": '%s' is not a listed member", formats.Label(strings.Trim(slices.Min(names), "'")))
	}
	for step := range strings.SplitSeq(e.InstanceLocation, "/") {
		path = join(path, step)
	}
	return append(found, Violation{path, rule})
}

func join(path, step string) string {
	if step == "" {
		return path
	}
	return strings.TrimPrefix(path+"."+formats.Label(step), ".")
}

func libraryValue(v *formats.Value) any {
	switch v.Kind {
	case formats.Bool:
		return v.True()
	case formats.String:
		return string(v.Text)
	case formats.Number:
		// The library panics on what is not a JSON number, so these get stand-ins.
		standIn := map[string]string{"NaN": "0.5", "Infinity": "1e999", "-Infinity": "-1e999"}[string(v.Text)]
		if standIn != "" {
			return json.Number(standIn)
		}
		return json.Number(v.Text)
	case formats.Object:
		members := make(map[string]any, len(v.Items))
		for i := range v.Items {
			members[string(v.Items[i].Name)] = libraryValue(&v.Items[i])
		}
		return members
	case formats.Array, formats.Blob: // a blob is anything but text
		items := make([]any, len(v.Items))
		for i := range v.Items {
			items[i] = libraryValue(&v.Items[i])
		}
		return items
	}
	return nil
}
