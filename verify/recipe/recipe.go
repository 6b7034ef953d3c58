// Package recipe verifies the ledgers of any vendor from a recipe: a small
// JSON file that says where the records are and how they are hashed. It has
// the built-in recipes. Package infer works one out for a ledger that has none.
package recipe

import (
	"iter"
	"strings"
)

// Version is the version of the recipe format. Every later release reads it.
const Version = 1

// Recipe is the content of a recipe file. docs/recipes.md explains each key.
type Recipe struct {
	Version int    `json:"recipe"`
	Name    string `json:"name"`
	Title   string `json:"title,omitempty"`
	// Inferred makes the check accuse only records of a kind that the recipe is known to fit.
	Inferred bool   `json:"inferred,omitzero"`
	Records  string `json:"records,omitempty"`
	// Header is a member that marks a file's first line as no record.
	Header string `json:"header,omitempty"`
	Fields Fields `json:"fields,omitempty"`

	ID         string   `json:"id,omitempty"`
	Order      string   `json:"order,omitempty"`
	Link       string   `json:"link,omitempty"`
	Genesis    []string `json:"genesis,omitempty"`
	AnyGenesis bool     `json:"anyGenesis,omitzero"`
	// EmptyLink is hashed in place of a link that is empty, null or absent.
	EmptyLink string `json:"emptyLink,omitempty"`
	ChainPer  string `json:"chainPer,omitempty"`

	Hash Hash `json:"hash"`
	// Also are further hashes of each record, which nothing links to.
	Also   []Hash    `json:"also,omitempty"`
	Beside []Summary `json:"beside,omitempty"`

	Roles    map[string]string `json:"roles,omitempty"`
	Erasable []string          `json:"erasable,omitempty"`
	Limits   []string          `json:"limits,omitempty"`
}

// Hash says how one stored hash is computed.
type Hash struct {
	// Field is empty if only the next record's link stores the hash.
	Field    string `json:"field,omitempty"`
	Digest   string `json:"digest,omitempty"`
	Encoding string `json:"encoding,omitempty"`
	Prefix   string `json:"prefix,omitempty"`
	// Length cuts the encoded digest short.
	Length int `json:"length,omitzero"`
	// Preimage is nil if it is not known. Only the links are checked then.
	Preimage     *Part   `json:"preimage,omitzero"`
	Alternatives []*Part `json:"alternatives,omitempty"`
}

// Part is a piece of a preimage. It has one of Field, Text, Hex, Join, Object, Array and Record.
type Part struct {
	// When limits a whole preimage to the records that have these values.
	When map[string]string `json:"when,omitempty"`
	// Name is a member's name, where that is not the field's.
	Name string `json:"name,omitempty"`

	Field  string  `json:"field,omitempty"`
	Text   *string `json:"text,omitzero"`
	Hex    string  `json:"hex,omitempty"`
	Join   []*Part `json:"join,omitempty"`
	Object []*Part `json:"object,omitempty"`
	Array  []*Part `json:"array,omitempty"`
	Record string  `json:"record,omitempty"`

	Separator    string   `json:"separator,omitempty"`
	Label        string   `json:"label,omitempty"`
	LengthPrefix string   `json:"lengthPrefix,omitempty"`
	Without      []string `json:"without,omitempty"`
	Set          []*Part  `json:"set,omitempty"`
	Convert      string   `json:"convert,omitempty"`
	Style
}

// Style is how values are written. The parts inside a part inherit it.
type Style struct {
	JSON     string `json:"json,omitempty"`
	IfAbsent string `json:"ifAbsent,omitempty"`
	IfNull   string `json:"ifNull,omitempty"`
	IfEmpty  string `json:"ifEmpty,omitempty"`
	// NestedKeys and DropNestedNulls thin out the objects inside a value.
	NestedKeys      []string `json:"nestedKeys,omitempty"`
	DropNestedNulls bool     `json:"dropNestedNulls,omitzero"`
}

// Summary names what a writer stores beside the chain: members of the object
// around the records, or the columns of a table with a row for each chain.
type Summary struct {
	Table      string `json:"table,omitempty"`
	Chain      string `json:"chain,omitempty"`
	Count      string `json:"count,omitempty"`
	Head       string `json:"head,omitempty"`
	MerkleRoot string `json:"merkleRoot,omitempty"`
}

// Fields are a record's top-level members, in the writer's order.
type Fields []Field

// Field is a member and its type. A question mark after the type says that it may be null or absent.
type Field struct{ Name, Type string }

// Kind returns the type without its question mark.
func (f Field) Kind() string { return strings.TrimSuffix(f.Type, "?") }

func (f Field) optional() bool { return strings.HasSuffix(f.Type, "?") }

// The names that stand for something other than a stored member.
const (
	LinkField = "$link" // the previous record's hash
	LineField = "$line" // the record's own bytes
	NullField = "$null"
)

func (r *Recipe) hashes() []*Hash {
	all := []*Hash{&r.Hash}
	for i := range r.Also {
		all = append(all, &r.Also[i])
	}
	return all
}

func (h *Hash) forms() []*Part {
	if h.Preimage == nil {
		return nil
	}
	return append([]*Part{h.Preimage}, h.Alternatives...)
}

func (h *Hash) keyed() bool { return strings.HasPrefix(h.Digest, "hmac-") }

// Children returns the one list of parts that p has.
func (p *Part) Children() []*Part {
	for _, list := range [][]*Part{p.Join, p.Object, p.Array, p.Set} {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

// With returns a copy of p with other parts in its list.
func (p *Part) With(parts ...*Part) *Part {
	filled := *p
	switch {
	case p.Join != nil:
		filled.Join = parts
	case p.Object != nil:
		filled.Object = parts
	case p.Array != nil:
		filled.Array = parts
	default:
		filled.Set = parts
	}
	return &filled
}

// all yields p and every part inside it.
func (p *Part) all() iter.Seq[*Part] {
	return func(yield func(*Part) bool) {
		for queue := []*Part{p}; len(queue) > 0 && yield(queue[0]); {
			queue = append(queue[1:], queue[0].Children()...)
		}
	}
}
