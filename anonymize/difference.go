package anonymize

import (
	"bytes"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// difference is how a record differs from its earlier self.
type difference struct {
	redacted, altered []string
	rehashed          bool
	// text is set if a text that held no identifier became the marker.
	text bool
	// unsure is set if a redaction is in a form that cannot be told from an edit.
	unsure bool
	finder *finder
}

func (c *comparison) differenceOf(old *formats.Value, row *ledger.Row) (d difference) {
	compare := func(record *formats.Value, place int, was, now *formats.Value) {
		name, f := string(record.Items[place].Name), &row.Description.Others
		if i := row.Description.Index(name); i >= 0 {
			f = row.Description.Fields[i]
		}
		own := difference{finder: c.finder}
		own.walk(f, was, now)
		if own.altered == nil && own.redacted == nil && !own.rehashed {
			return
		}
		shown := c.Subjects.memberName(record, place)
		// An export of rows may leave a column out. A database that lost one was changed.
		databases := c.before.Summary.Container.Traits().WholeTables && c.after.Summary.Container.Traits().WholeTables
		if c.before.has(name) != c.after.has(name) && !databases {
			c.lacking[shown] = true
			return
		}
		d.rehashed = d.rehashed || own.rehashed
		d.text = d.text || own.text
		if own.altered != nil {
			d.altered = append(d.altered, shown)
		}
		if own.redacted != nil {
			d.redacted = append(d.redacted, shown)
		}
		if own.unsure {
			c.unsure[shown] = true
		}
	}
	for place, from := range pairMembers(old, &row.Value, false) {
		if place < 0 {
			compare(old, from, &old.Items[from], formats.None)
		} else {
			compare(&row.Value, place, item(old, from), &row.Items[place])
		}
	}
	return d
}

func item(v *formats.Value, place int) *formats.Value {
	if place < 0 {
		return formats.None
	}
	return &v.Items[place]
}

func (d *difference) walk(f *field.Field, was, now *formats.Value) {
	if f.Parts != nil && was.Kind == now.Kind && was.Kind >= formats.Object {
		for place, from := range pairMembers(was, now, f.Group == field.GroupNotes) {
			a, b := item(was, from), item(now, place)
			part := f.Part(item(now, place).Name)
			switch {
			case place < 0 && f.Part(a.Name) != nil:
				d.walk(f.Part(a.Name), a, b)
			case part != nil:
				d.walk(part, a, b)
			case place < 0 && f.Group == field.GroupNotes && d.finder.holds(a):
				d.redacted = append(d.redacted, f.Name)
			case place < 0 || from < 0:
				d.altered = append(d.altered, f.Name)
			case was.Kind == formats.Array:
				d.walk(f, a, b)
			default:
				d.piece(f, a, b, !bytes.Equal(a.Name, b.Name))
			}
		}
		return
	}
	d.piece(f, was, now, false)
}

func (d *difference) piece(f *field.Field, was, now *formats.Value, renamed bool) {
	switch {
	case f.Group == field.GroupStorage, !renamed && same(f, was, now):
	case f.Group == field.GroupHashes:
		d.rehashed = true
	case f.Group == field.GroupText && now.Is(field.Redacted):
		d.redacted, d.text = append(d.redacted, f.Name), d.text || !d.finder.holds(was)
	case f.Group == field.GroupNotes && erases(was, now):
		d.redacted = append(d.redacted, f.Name)
	case f.Group.Erasable() && (!renamed || f.Group == field.GroupNotes):
		d.ownForm(f, was, now)
	default:
		d.altered = append(d.altered, f.Name)
	}
}

// ownForm takes an erasure that did not use the marker.
func (d *difference) ownForm(f *field.Field, was, now *formats.Value) {
	found := d.finder.replacementOf(was, now)
	if found == edited {
		d.altered = append(d.altered, f.Name)
		return
	}
	d.redacted = append(d.redacted, f.Name)
	// To blank one text of a record can change what the others mean.
	d.unsure = d.unsure || found != blanked || f.Group == field.GroupText && !d.finder.holds(was)
}

// anyField compares values of which nothing is known.
var anyField = &field.Field{}

func same(f *field.Field, was, now *formats.Value) bool {
	if was.Kind == now.Kind && was.Kind < formats.Object && bytes.Equal(was.Text, now.Text) {
		return true
	}
	if now.Kind == formats.Blob && was.Kind == formats.String {
		return bytes.Equal(was.Text, formats.CellText(now)) // JSON has a blob as hex digits
	}
	return bytes.Equal(seal.Canonical(nil, f, was), seal.Canonical(nil, f, now))
}

// erases reports whether now is was with nothing but whole strings, numbers or member names replaced by the marker.
func erases(was, now *formats.Value) bool {
	if was.Kind >= formats.Object {
		if was.Kind != now.Kind {
			return false
		}
		for place, from := range pairMembers(was, now, true) {
			if place < 0 || from < 0 || !erases(&was.Items[from], &now.Items[place]) {
				return false
			}
		}
		return true
	}
	marked := now.Kind == formats.String && isMarkerName(now.Text) || now.Is(quotedMarker)
	if same(anyField, was, now) || marked && was.Kind >= formats.Number {
		return true
	}
	innerWas, wasJSON := innerJSON(was)
	innerNow, isJSON := innerJSON(now)
	return wasJSON && isJSON && erases(&innerWas, &innerNow)
}

// quotedMarker is the marker in a text that must stay JSON.
const quotedMarker = `"` + field.Redacted + `"`

// innerJSON parses a string that holds an object or an array.
func innerJSON(v *formats.Value) (formats.Value, bool) {
	text := bytes.TrimSpace(v.Text)
	if v.Kind != formats.String || len(text) < 2 || text[0] != '{' && text[0] != '[' || v.Is(field.Redacted) {
		return formats.Value{}, false
	}
	inner, err := new(formats.Parser).Parse(v.Text)
	return inner, err == nil
}

// pairMembers yields the place of each item of now with that of its earlier
// self, and -1 for one that the other lacks. If renamed is set, members whose
// name is the marker take those that lost theirs, in order.
func pairMembers(was, now *formats.Value, renamed bool) func(yield func(place, from int) bool) {
	return func(yield func(place, from int) bool) {
		origins, taken := make([]int, len(now.Items)), make([]bool, len(was.Items))
		var byName map[string]int
		for place := range now.Items {
			from := place
			if name := now.Items[place].Name; place >= len(was.Items) || !bytes.Equal(was.Items[place].Name, name) {
				if byName == nil && was.Kind == formats.Object {
					byName = map[string]int{}
					for i := range was.Items {
						byName[string(was.Items[i].Name)] = i + 1
					}
				}
				from = byName[string(name)] - 1
			}
			origins[place] = -1
			if from >= 0 && !taken[from] {
				origins[place], taken[from] = from, true
			}
		}
		free := 0
		for place, from := range origins {
			if from < 0 && renamed && isMarkerName(now.Items[place].Name) {
				if i := slices.Index(taken[free:], false); i >= 0 {
					from, taken[free+i], free = free+i, true, free+i
				}
			}
			if !yield(place, from) {
				return
			}
		}
		for from := range taken {
			if !taken[from] && !yield(-1, from) {
				return
			}
		}
	}
}

// isMarkerName is true of the marker, and of the marker with a number to keep it unique.
func isMarkerName(name []byte) bool {
	return string(bytes.TrimRight(name, " 0123456789")) == field.Redacted
}
