package browse

import (
	"bytes"
	"context"
	"fmt"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// ChangeKind is what became of a record or a step.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"    // among records that both have, or anywhere in a run
	Appended ChangeKind = "appended" // after the last record that both have
	Removed  ChangeKind = "removed"
	Changed  ChangeKind = "changed"
	Moved    ChangeKind = "moved" // and not changed otherwise
)

// Change is a record or a step that differs.
type Change struct {
	Kind ChangeKind `json:"change"`
	Node string     `json:"node,omitzero"`
	// Before and After are nil on the side that lacks the record.
	Before *Record       `json:"before,omitzero"`
	After  *Record       `json:"after,omitzero"`
	Moved  bool          `json:"moved,omitzero"`
	Fields []FieldChange `json:"fields,omitzero"`
}

// FieldChange is one value that differs.
type FieldChange struct {
	// Field is a path, such as metadata.tool_calls[0].name.
	Field  string `json:"field"`
	Before Value  `json:"before,omitzero"`
	After  Value  `json:"after,omitzero"`
	Cover  Cover  `json:"cover"`
}

// ChangeCounts count the records or steps by what became of them.
type ChangeCounts struct {
	Unchanged int `json:"unchanged"`
	Changed   int `json:"changed"`
	Moved     int `json:"moved"`
	Removed   int `json:"removed"`
	Added     int `json:"added"`
	Appended  int `json:"appended"`
}

func (c *ChangeCounts) add(kind ChangeKind) {
	switch kind {
	case Changed:
		c.Changed++
	case Moved:
		c.Moved++
	case Removed:
		c.Removed++
	case Added:
		c.Added++
	case Appended:
		c.Appended++
	default:
		c.Unchanged++
	}
}

// side is one of the two things that are compared.
type side struct {
	*Ledger
	read func(position int) (*ledger.Row, error)
	// locate turns a place of align into a position and a step.
	locate func(place int) (position, step int)
}

func (s *side) load(place int) (*ledger.Row, *Record, error) {
	if place == 0 {
		return nil, nil, nil
	}
	position, step := s.locate(place)
	row, err := s.read(position)
	if err != nil {
		return nil, nil, err
	}
	return row, s.recordOf(row, step), nil
}

// comparer compares kept rows field by field.
type comparer struct {
	before, after side
	ignored       func(*field.Field) bool
	change        *Change
	left, right   []byte
}

// compare returns what became of a pair. The Kind is empty if nothing did.
func (c *comparer) compare(ctx context.Context, p pair) (*Change, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c.change = &Change{Moved: p.moved}
	before, record, err := c.before.load(p.before)
	if err != nil {
		return nil, err
	}
	c.change.Before = record
	after, record, err := c.after.load(p.after)
	if err != nil {
		return nil, err
	}
	c.change.After = record
	switch {
	case after == nil:
		c.change.Kind = Removed
		after = before
	case before == nil:
		c.change.Kind = Added
	default:
		eachMember(&before.Value, &after.Value, func(name []byte, a, b *formats.Value) {
			c.compareField(string(name), fieldOf(after.Description, name), a, b)
		})
		if c.change.Fields != nil {
			c.change.Kind = Changed
		} else if p.moved {
			c.change.Kind = Moved
		}
	}
	c.change.Node = Value{after.Role(nodeRole(after.Description))}.String()
	return c.change, nil
}

// compareField goes by the seal's canonical form, so that a container's own spelling is no change.
func (c *comparer) compareField(name string, f *field.Field, a, b *formats.Value) {
	c.left, c.right = seal.Canonical(c.left[:0], f, a), seal.Canonical(c.right[:0], f, b)
	if !bytes.Equal(c.left, c.right) {
		c.descend(name, f, a, b)
	}
}

// descend names the smallest parts in which two values differ.
func (c *comparer) descend(path string, f *field.Field, a, b *formats.Value) {
	switch {
	case f.Group == field.GroupStorage || c.ignored != nil && c.ignored(f):
	case a.Kind == formats.Object && b.Kind == formats.Object:
		eachMember(a, b, func(name []byte, a, b *formats.Value) {
			part := f.Part(name)
			if part == nil {
				part = &field.Field{Cover: f.Cover}
			}
			c.descend(path+"."+string(name), part, a, b)
		})
	case a.Kind == formats.Array && b.Kind == formats.Array:
		for i := range max(len(a.Items), len(b.Items)) {
			c.descend(fmt.Sprintf("%s[%d]", path, i), f, element(a, i), element(b, i))
		}
	case a.Kind != b.Kind || !c.sameScalar(a, b):
		cover := c.after.coverIn(c.change.After.Position, f)
		c.change.Fields = append(c.change.Fields, FieldChange{path, Value{a}, Value{b}, cover})
	}
}

func (c *comparer) sameScalar(a, b *formats.Value) bool {
	var plain field.Field
	c.left, c.right = seal.Canonical(c.left[:0], &plain, a), seal.Canonical(c.right[:0], &plain, b)
	return bytes.Equal(c.left, c.right)
}

func element(array *formats.Value, i int) *formats.Value {
	if i < len(array.Items) {
		return &array.Items[i]
	}
	return formats.None
}

// eachMember visits the members of two objects side by side, a repeated name as often as it occurs.
func eachMember(a, b *formats.Value, visit func(name []byte, a, b *formats.Value)) {
	names := func(object *formats.Value) []compact.Tag {
		tags := make([]compact.Tag, len(object.Items))
		for i := range tags {
			tags[i] = compact.TagOf(object.Items[i].Name)
		}
		return tags
	}
	_ = align(names(a), names(b), func(p pair) error { // it only passes on this function's error
		switch {
		case p.before == 0:
			visit(b.Items[p.after-1].Name, formats.None, &b.Items[p.after-1])
		case p.after == 0:
			visit(a.Items[p.before-1].Name, &a.Items[p.before-1], formats.None)
		default:
			visit(a.Items[p.before-1].Name, &a.Items[p.before-1], &b.Items[p.after-1])
		}
		return nil
	})
}
