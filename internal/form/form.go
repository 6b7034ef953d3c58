// Package form reads the small YAML or JSON files that people fill in by hand.
package form

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"ledgerproof/formats"
)

// Read fills the struct that into points at. Keys are the fields' yaml tags,
// or else their json tags, whatever their case, spaces, hyphens and
// underscores. A key without a value is left alone, and one value stands for a
// list of one. Errors name the line and never repeat a value.
func Read(path string, into any) error {
	text, _, err := formats.ReadText(path)
	if err != nil {
		return err
	}
	if err := Parse(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Parse is Read for text.
func Parse(text []byte, into any) error {
	if jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return fill(reflect.ValueOf(into).Elem(), parseJSON(text), "the form")
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s; use plain spaces to indent and after each key's colon, "+
			"and put a value that holds a colon in quotes",
			strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return errors.New("text follows the end of the form")
	}
	return fill(reflect.ValueOf(into).Elem(), document.Content[0], "the form")
}

func fill(v reflect.Value, node *yaml.Node, name string) error {
	problem := func(what string) error { return fmt.Errorf("line %d: %s %s", node.Line, name, what) }
	single := node.Kind == yaml.ScalarNode
	if single && (node.Tag == "!!null" || strings.TrimSpace(node.Value) == "") {
		return nil
	}
	if single && node.Style == 0 && len(node.LineComment) > 1 && node.LineComment[1] != ' ' {
		return problem("is cut short by a #; put the value in quotes")
	}
	text, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return fill(v.Elem(), node, name)
	case !isText && v.Kind() == reflect.Slice:
		return fillList(v, node, name)
	case !isText && v.Kind() == reflect.Struct && node.Kind == yaml.MappingNode:
		return fillStruct(v, node)
	case !isText && v.Kind() == reflect.Struct:
		keys, _ := fieldsOf(v)
		return problem("takes lines of the form `key: value`, with the keys " + strings.Join(keys, ", "))
	case !single:
		return problem("takes one value; put it in quotes if it holds a colon or brackets")
	case isText:
		if err := text.UnmarshalText([]byte(node.Value)); err != nil {
			return problem(err.Error())
		}
	case v.Kind() == reflect.String:
		v.SetString(strings.TrimSpace(node.Value))
	case node.Decode(v.Addr().Interface()) != nil:
		return problem(cmp.Or(map[reflect.Kind]string{reflect.Bool: "takes yes or no"}[v.Kind()], "takes a number"))
	}
	return nil
}

func fillList(v reflect.Value, node *yaml.Node, name string) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	for _, item := range items {
		element := reflect.New(v.Type().Elem()).Elem()
		if err := fill(element, item, name); err != nil {
			return err
		}
		if !element.IsZero() {
			v.Set(reflect.Append(v, element))
		}
	}
	return nil
}

func fillStruct(v reflect.Value, node *yaml.Node) error {
	keys, fields := fieldsOf(v)
	seen := map[int]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		at := slices.IndexFunc(keys, func(known string) bool { return fold(known) == fold(key.Value) })
		if at < 0 {
			return fmt.Errorf("line %d: the key is unknown; the keys here are %s", key.Line, strings.Join(keys, ", "))
		}
		if seen[at] {
			return fmt.Errorf("line %d: %s is given twice", key.Line, keys[at])
		}
		seen[at] = true
		if err := fill(fields[at], pair[1], keys[at]); err != nil {
			return err
		}
	}
	return nil
}

func fieldsOf(v reflect.Value) (keys []string, fields []reflect.Value) {
	for _, f := range reflect.VisibleFields(v.Type()) {
		key, _, _ := strings.Cut(cmp.Or(f.Tag.Get("yaml"), f.Tag.Get("json")), ",")
		if f.IsExported() && !f.Anonymous && key != "-" {
			keys, fields = append(keys, cmp.Or(key, strings.ToLower(f.Name))), append(fields, v.FieldByIndex(f.Index))
		}
	}
	return keys, fields
}

var separators = strings.NewReplacer(" ", "", "-", "", "_", "")

func fold(key string) string { return strings.ToLower(separators.Replace(key)) }
