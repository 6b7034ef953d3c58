package recipe

import (
	"encoding/binary"
	"slices"
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe/jsonpath"
)

// Subject is a record and the link that it is hashed with.
type Subject struct {
	Row      *ledger.Row
	Previous *formats.Value
}

// Write returns the bytes of a part for a record that is read by d. link is the path of the link field.
func (p *Part) Write(d *ledger.Description, link string, s Subject) []byte {
	written, _ := compile(p, d, link).appendText(nil, s)
	return written
}

// WriteMember returns the bytes that a member would add to the list of p, and whether it would be there at all.
func (p *Part) WriteMember(member *Part, d *ledger.Description, link string, s Subject) ([]byte, bool) {
	n := compile(p.With(member), d, link)
	written, _ := n.appendText(nil, s)
	if p.Join != nil {
		return written, n.inner[0].value(s).Kind != formats.Absent
	}
	return written[1 : len(written)-1], len(written) > len("{}")
}

func (n *node) applies(row *ledger.Row) bool {
	return !slices.ContainsFunc(n.when, func(c condition) bool { return string(c.place.In(row).Text) != c.value })
}

func (n *node) isJSON() bool { return n.Object != nil || n.Array != nil || n.Record != "" }

// value returns what the node stands for, or formats.None if it is left out.
func (n *node) value(s Subject) *formats.Value {
	var v *formats.Value
	switch {
	case n.constant != nil:
		return n.constant
	case n.isLink:
		v = s.Previous
	case n.Field == LineField:
		v = &formats.Value{Kind: formats.String, Text: n.line(s.Row)}
	case n.Field == "":
		v = &formats.Value{Kind: formats.String, Text: n.appendComposite(nil, s)}
	default:
		v = n.place.In(s.Row)
	}
	v = n.standIn(v)
	if n.convert != nil && !v.Missing() {
		return n.convert(v, n.dialect)
	}
	return v
}

func (n *node) standIn(v *formats.Value) *formats.Value {
	switch {
	case v.Kind == formats.Absent:
		return n.ifAbsent
	case v.Kind == formats.Null:
		return n.ifNull
	case n.ifEmpty != nil && v.Empty():
		return n.ifEmpty
	}
	return v
}

// line returns a record's bytes, rebuilt if its container does not keep them.
func (n *node) line(row *ledger.Row) []byte {
	if row.Table.Traits().RawLines && row.Raw != nil {
		return row.Raw
	}
	record := row.Value
	if row.Table.Columns != nil {
		record.Items = slices.DeleteFunc(slices.Clone(record.Items), func(v formats.Value) bool { return v.Missing() })
	}
	return n.dialect.Append(nil, &record)
}

// appendText appends the node as bytes to hash, and reports whether it is there at all.
func (n *node) appendText(dst []byte, s Subject) ([]byte, bool) {
	if n.Field == "" && n.constant == nil && n.convert == nil {
		return n.appendComposite(dst, s), true
	}
	switch v := n.value(s); {
	case v.Kind == formats.Absent:
		return dst, false
	case v.Kind == formats.Blob, v.Kind == formats.String && (n.JSON == "" || n.convert != nil || n.Field == LineField):
		return append(dst, v.Text...), true
	default:
		return n.appendValue(dst, v), true
	}
}

func (n *node) appendComposite(dst []byte, s Subject) []byte {
	switch {
	case n.Join != nil:
		return n.appendJoined(dst, s)
	case n.Record != "":
		return n.appendRecord(dst, s)
	case n.Object != nil:
		dst = append(dst, '{')
		for _, member := range n.inner {
			dst = member.appendMember(dst, s, n.dialect)
		}
		return append(dst, '}')
	}
	dst = append(dst, '[')
	start := len(dst)
	for _, element := range n.inner {
		before := len(dst)
		if before > start {
			dst = n.dialect.AppendComma(dst)
		}
		dst = element.appendJSON(dst, before, s)
	}
	return append(dst, ']')
}

func (n *node) appendJoined(dst []byte, s Subject) []byte {
	first := true
	for _, part := range n.inner {
		before := len(dst)
		if !first {
			dst = append(dst, n.Separator...)
		}
		if n.Label != "" && len(part.name) > 0 {
			dst = append(append(dst, part.name...), n.Label...)
		}
		start := len(dst)
		var there bool
		dst, there = part.appendText(dst, s)
		if !there {
			dst = dst[:before]
			continue
		}
		first = false
		if n.LengthPrefix != "" {
			var room [24]byte
			dst = slices.Insert(dst, start, appendLength(room[:0], n.LengthPrefix, len(dst)-start)...)
		}
	}
	return dst
}

func appendLength(dst []byte, form string, length int) []byte {
	switch form {
	case "uint32be":
		return binary.BigEndian.AppendUint32(dst, uint32(length))
	case "uint32le":
		return binary.LittleEndian.AppendUint32(dst, uint32(length))
	case "uint64be":
		return binary.BigEndian.AppendUint64(dst, uint64(length))
	case "uint64le":
		return binary.LittleEndian.AppendUint64(dst, uint64(length))
	}
	return append(strconv.AppendInt(dst, int64(length), 10), ':')
}

func (n *node) appendMember(dst []byte, s Subject, outer dialect.Dialect) []byte {
	return n.appendJSON(outer.AppendName(dst, n.name), len(dst), s)
}

// appendJSON appends the node as a JSON value. If it is left out, dst is cut back to before.
func (n *node) appendJSON(dst []byte, before int, s Subject) []byte {
	if n.isJSON() && n.convert == nil {
		return n.appendComposite(dst, s)
	}
	if v := n.value(s); v.Kind != formats.Absent {
		return n.appendValue(dst, v)
	}
	return dst[:before]
}

func (n *node) appendRecord(dst []byte, s Subject) []byte {
	object := &s.Row.Value
	if n.Record != jsonpath.Root {
		object = n.place.In(s.Row)
		if object.Kind != formats.Object {
			return n.appendValue(dst, object)
		}
	}
	type member struct {
		name   []byte
		stored *formats.Value
		set    *node
	}
	members := make([]member, 0, 32)
	for i := range object.Items {
		if v := &object.Items[i]; v.Kind != formats.Absent && !slices.Contains(n.Without, string(v.Name)) {
			members = append(members, member{name: v.Name, stored: v})
		}
	}
	for _, set := range n.inner {
		if i := slices.IndexFunc(members, func(m member) bool { return string(m.name) == string(set.name) }); i >= 0 {
			members[i].set = set
		} else {
			members = append(members, member{name: set.name, set: set})
		}
	}
	if n.dialect.Order != dialect.Stored {
		slices.SortStableFunc(members, func(a, b member) int { return n.dialect.Order.Compare(a.name, b.name) })
	}
	dst = append(dst, '{')
	for _, m := range members {
		if m.set != nil {
			dst = m.set.appendMember(dst, s, n.dialect)
		} else if v := n.standIn(m.stored); v.Kind != formats.Absent {
			dst = n.appendValue(n.dialect.AppendName(dst, m.name), v)
		}
	}
	return append(dst, '}')
}

func (n *node) appendValue(dst []byte, v *formats.Value) []byte {
	if len(v.Items) > 0 && (n.style.NestedKeys != nil || n.style.DropNestedNulls) {
		v = new(n.style.thin(v))
	}
	return n.dialect.Append(dst, v)
}

// thin returns v without the members that the style drops.
func (s *Style) thin(v *formats.Value) formats.Value {
	thinned := formats.Value{Kind: v.Kind, Name: v.Name, Text: v.Text}
	listed := func(member formats.Value) int { return slices.Index(s.NestedKeys, string(member.Name)) }
	for _, item := range v.Items {
		dropped := s.DropNestedNulls && item.Missing() || s.NestedKeys != nil && listed(item) < 0
		if v.Kind == formats.Array || !dropped {
			thinned.Items = append(thinned.Items, s.thin(&item))
		}
	}
	if v.Kind == formats.Object {
		slices.SortStableFunc(thinned.Items, func(a, b formats.Value) int { return listed(a) - listed(b) })
	}
	return thinned
}
