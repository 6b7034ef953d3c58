package schema

import (
	"math"
	"math/big"
	"reflect"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"ledgerproof/formats"
)

// node holds the quick checks for one subschema.
type node struct {
	schema *jsonschema.Schema
	// opaque is set if the subschema has a keyword that is not understood here.
	opaque  bool
	kinds   uint16 // a bit for each formats.Kind that may pass
	enough  uint16 // and for each that passes whatever it holds
	integer bool   // a number must be whole
	bounded bool
	least   float64
	most    float64
	texts   []string // the strings of enum or const; other values are left to the library
	listed  bool
	pattern *pattern
	// byPattern is set if a string passes by matching that alone.
	byPattern bool

	properties *[256]*property // by formats.Sketch of the name; nil if there are none
	required   uint64          // a bit for each required property
	others     *node
	items      *node
	all, any   []*node
}

type property struct {
	name string
	rule *node
	bit  uint64
	next *property // with the same sketch
}

// understood lists the fields of jsonschema.Schema that are handled below or assert nothing.
var understood = []string{"Location", "Draft", "Title", "Description", "Default", "Comment", "ReadOnly", "WriteOnly",
	"Examples", "Deprecated", "Always", "Ref", "Types", "Constant", "Enum", "AllOf", "AnyOf", "Required", "Properties",
	"AdditionalProperties", "Items2020", "ContainsEval", "MinLength", "MaxLength", "Pattern", "Minimum", "Maximum"}

var unset = reflect.ValueOf(jsonschema.Schema{
	MinProperties: -1,
	MaxProperties: -1,
	MinItems:      -1,
	MaxItems:      -1,
	MinContains:   1,
	MaxContains:   -1,
})

var kindOfType = map[string]formats.Kind{"null": formats.Null, "boolean": formats.Bool, "number": formats.Number,
	"integer": formats.Number, "string": formats.String, "object": formats.Object, "array": formats.Array}

var nothing = &node{}

func derive(s *jsonschema.Schema, seen map[*jsonschema.Schema]*node) *node {
	if s == nil {
		return nil
	} else if n := seen[s]; n != nil {
		return n
	}
	n := &node{schema: s, opaque: hasOtherKeywords(s) || len(s.Required) > 64, kinds: math.MaxUint16}
	seen[s] = n
	if len(s.Types) > 0 || s.Always != nil && !*s.Always {
		n.kinds, n.integer = 0, !slices.Contains(s.Types, "number")
		for _, name := range s.Types {
			n.kinds |= 1 << kindOfType[name]
		}
	}
	n.bounded, n.least, n.most = s.Minimum != nil || s.Maximum != nil, bound(s.Minimum, -1), bound(s.Maximum, 1)
	n.listed, n.opaque = len(s.Enum)+len(s.Constant) > 0, n.opaque || len(s.Enum) > 0 && len(s.Constant) > 0
	for _, value := range slices.Concat(s.Enum, s.Constant) {
		if text, ok := value.(string); ok {
			n.texts = append(n.texts, text)
		}
	}
	if s.Pattern != nil {
		n.pattern = compilePattern(s.Pattern)
	}
	n.deriveMembers(s, seen)
	n.items = derive(s.Items2020, seen)
	for _, sub := range s.AllOf {
		n.all = append(n.all, derive(sub, seen))
	}
	if s.Ref != nil {
		n.all = append(n.all, derive(s.Ref, seen))
	}
	for _, sub := range s.AnyOf {
		n.any = append(n.any, derive(sub, seen))
	}
	if !n.opaque && n.simple() {
		n.enough = n.kinds & (1<<formats.Null | 1<<formats.Bool)
		if anyLength := s.MinLength < 0 && s.MaxLength < 0; anyLength && s.Pattern == nil {
			n.enough |= n.kinds & (1 << formats.String)
		} else if anyLength {
			n.byPattern = n.kinds&(1<<formats.String) != 0
		}
		if !n.integer && !n.bounded {
			n.enough |= n.kinds & (1 << formats.Number)
		}
	}
	return n
}

func (n *node) deriveMembers(s *jsonschema.Schema, seen map[*jsonschema.Schema]*node) {
	if len(s.Properties) > 0 {
		n.properties = new([256]*property)
	}
	for name, sub := range s.Properties {
		p := &property{name: name, rule: derive(sub, seen)}
		if i := slices.Index(s.Required, name); i >= 0 {
			p.bit = 1 << i
		}
		slot := &n.properties[formats.Sketch([]byte(name))]
		p.next, *slot = *slot, p
	}
	n.required = 1<<len(s.Required) - 1
	switch others := s.AdditionalProperties.(type) {
	case *jsonschema.Schema:
		n.others = derive(others, seen)
	case bool:
		if !others {
			n.others = nothing
		}
	}
}

func hasOtherKeywords(s *jsonschema.Schema) bool {
	value := reflect.ValueOf(s).Elem()
	for i := range value.NumField() {
		if field := value.Type().Field(i); field.IsExported() && !slices.Contains(understood, field.Name) &&
			!reflect.DeepEqual(value.Field(i).Interface(), unset.Field(i).Interface()) {
			return true
		}
	}
	return false
}

func bound(limit *big.Rat, side int) float64 {
	if limit == nil {
		return math.Inf(side)
	}
	f, _ := limit.Float64()
	return f
}

// simple reports whether the members of an object can be checked one by one.
func (n *node) simple() bool { return !n.listed && n.all == nil && n.any == nil }

// checksByMember reports whether v is an object that is valid if its members are.
func (n *node) checksByMember(v *formats.Value) bool {
	return !n.opaque && n.simple() && v.Kind == formats.Object && n.kinds&(1<<v.Kind) != 0
}

// admits is accepts for a member, which may have no rule.
func (n *node) admits(v *formats.Value) bool {
	return n == nil || n.enough>>v.Kind&1 != 0 || n.accepts(v)
}

// accepts reports whether v is certainly valid.
func (n *node) accepts(v *formats.Value) bool {
	if n.byPattern && v.Kind == formats.String {
		return n.pattern.match(v.Text)
	}
	if n.opaque || n.kinds&(1<<v.Kind) == 0 || n.listed && v.Kind != formats.String {
		return false
	}
	ok := true
	switch v.Kind {
	case formats.String:
		ok = n.acceptsString(v.Text)
	case formats.Number:
		ok = (!n.integer || v.PlainInteger()) && (!n.bounded || n.withinBounds(v))
	case formats.Object:
		ok = n.acceptsMembers(v, true)
	case formats.Array:
		for i := 0; ok && n.items != nil && i < len(v.Items); i++ {
			ok = n.items.accepts(&v.Items[i])
		}
	}
	for _, sub := range n.all {
		ok = ok && sub.accepts(v)
	}
	return ok && (n.any == nil || slices.ContainsFunc(n.any, func(sub *node) bool { return sub.accepts(v) }))
}

func (n *node) acceptsString(text []byte) bool {
	// A character takes one to four bytes.
	if s := n.schema; s.MinLength > (len(text)+3)/4 || s.MaxLength >= 0 && len(text) > s.MaxLength {
		return false
	}
	if n.listed && !slices.ContainsFunc(n.texts, func(s string) bool { return s == string(text) }) {
		return false
	}
	return n.pattern == nil || n.pattern.match(text)
}

// withinBounds leaves a number that rounds to a bound to the library, unless both are exact.
func (n *node) withinBounds(v *formats.Value) bool {
	if whole, ok := v.Int(); ok && len(v.Text) < 15 && (n.integer || v.PlainInteger()) {
		f, s := float64(whole), n.schema
		return (f > n.least || f == n.least && s.Minimum.IsInt()) && (f < n.most || f == n.most && s.Maximum.IsInt())
	}
	f, _ := v.Float()
	return f > n.least && f < n.most
}

// acceptsMembers checks which members there are and, if values is set, what they hold.
func (n *node) acceptsMembers(v *formats.Value, values bool) bool {
	var present uint64
	for i := range v.Items {
		member, rule := &v.Items[i], n.others
		if p := n.property(member.Name); p != nil {
			rule, present = p.rule, present|p.bit
		}
		if rule == nothing || values && !rule.admits(member) {
			return false
		}
	}
	return present == n.required
}

func (n *node) property(name []byte) *property {
	if n.properties == nil {
		return nil
	}
	p := n.properties[formats.Sketch(name)]
	for p != nil && p.name != string(name) {
		p = p.next
	}
	return p
}

func (n *node) rule(name []byte) *node {
	if p := n.property(name); p != nil {
		return p.rule
	}
	return n.others
}
