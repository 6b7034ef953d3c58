package form

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// parseJSON reads valid JSON. The YAML parser refuses some, such as a character written as two escapes.
func parseJSON(text []byte) *yaml.Node {
	in := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true))
	open := []*yaml.Node{{}}
	line, counted := 1, int64(0)
	for {
		token, err := in.ReadToken()
		if err != nil {
			return open[0].Content[0] // the text is valid, so this is its end
		}
		line += bytes.Count(text[counted:in.InputOffset()], []byte("\n"))
		counted = in.InputOffset()
		node := &yaml.Node{Kind: yaml.ScalarNode, Value: token.String(), Line: line}
		switch token.Kind() {
		case '}', ']':
			open = open[:len(open)-1]
			continue
		case '{':
			node.Kind = yaml.MappingNode
		case '[':
			node.Kind = yaml.SequenceNode
		case '"':
			node.Tag = "!!str"
		case 'n':
			node.Tag = "!!null"
		}
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, node)
		if node.Kind != yaml.ScalarNode {
			open = append(open, node)
		}
	}
}
