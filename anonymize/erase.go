package anonymize

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// eraser replaces text by the marker: all of it, or what is the person.
type eraser struct {
	*finder
	// all is set while the record is of a run that is erased whole.
	all bool
	// wholeStrings takes all of a string that holds the person. Where the old hash stays, the rest of the string
	// would make it easy to guess what went.
	wholeStrings bool
	// replace makes a change, so that a row can undo it.
	replace func(place *formats.Value, v formats.Value)
	// split are the values of the present record that go whole: they hold a name together, or stand beside
	// a match that takes its object with it.
	split []*formats.Value
	// outlines is room for a row's values as they were loaded.
	outlines []formats.Value
}

var marker = formats.Text(field.Redacted)

// eraseRow reports whether it changed the row. withText redacts the GroupText even if it holds nobody.
func (e *eraser) eraseRow(row *ledger.Row, withText bool) bool {
	mark := row.Mark()
	e.replace = row.Replace
	e.split = e.appendSplit(e.split[:0], &row.Value)
	wholeRecord := e.widen(&row.Value, false)
	withText = withText || e.all || wholeRecord || e.inText(row)
	var unpacked bool
	var walk func(f *field.Field, v *formats.Value, isPart bool)
	walk = func(f *field.Field, v *formats.Value, isPart bool) {
		switch {
		case isPart && f.Parts != nil && v.Kind >= formats.Object:
			for i := range v.Items {
				if part := f.Part(v.Items[i].Name); part != nil {
					walk(part, &v.Items[i], true)
					continue
				}
				walk(f, &v.Items[i], v.Kind == formats.Array)
				if f.Group == field.GroupNotes {
					e.eraseName(v, i)
				}
			}
		case f.Group == field.GroupText && withText && !v.Missing() && !v.Is(field.Redacted):
			unpacked = unpacked || row.Stored(v) != v
			row.Replace(v, marker)
		case f.Group == field.GroupNotes:
			e.eraseStrings(v, f.JSONText)
		}
	}
	for i, f := range row.Description.Fields {
		walk(f, row.Fields[i], true)
	}
	for _, other := range row.Others {
		walk(&row.Description.Others, other, true)
	}
	for i, f := range row.Description.Fields {
		// The marker is stored as it is, however the text was.
		if unpacked && f.Group == field.GroupStorage && row.Fields[i].True() {
			row.Replace(row.Fields[i], formats.Boolean(false))
		}
	}
	return row.Mark() > mark
}

// widen adds to split all that stands beside the matches that take their object with them, and reports whether that
// is all of v. If v is known to have such a match and none is found, it spans several values, and all of v goes.
func (e *eraser) widen(v *formats.Value, known bool) (all bool) {
	if e.Subjects == nil || len(e.whole) == 0 {
		return false
	}
	holders, texts := e.holdersIn(v, e.whole)
	if known && holders == nil && texts == nil {
		holders = append(holders, v)
	}
	for _, holder := range holders {
		e.split = appendLeaves(e.split, holder)
	}
	return slices.Contains(holders, v)
}

// appendLeaves appends the strings, numbers and blobs in v, at any depth.
func appendLeaves(values []*formats.Value, v *formats.Value) []*formats.Value {
	for i := range v.Items {
		values = appendLeaves(values, &v.Items[i])
	}
	if v.Kind >= formats.Number && v.Kind < formats.Object && len(v.Text) > 0 {
		values = append(values, v)
	}
	return values
}

// inner returns an eraser for the JSON that is stored as the text of v.
func (e *eraser) inner(v, parsed *formats.Value) *eraser {
	nested := &eraser{finder: e.finder, all: e.all, wholeStrings: e.wholeStrings, replace: overwrite}
	nested.split = e.appendSplit(nil, parsed)
	if slices.Contains(e.split, v) {
		nested.split = appendLeaves(nested.split, parsed)
	} else if e.Subjects != nil && len(e.whole) > 0 {
		_, texts := e.holdersIn(v, e.whole)
		nested.widen(parsed, texts != nil)
	}
	return nested
}

// inText reports whether the row's GroupText holds the person.
func (f *finder) inText(row *ledger.Row) (held bool) {
	split := f.appendSplit(nil, &row.Value)
	row.Walk(func(own *field.Field, v *formats.Value) {
		held = held || own.Group == field.GroupText && (slices.Contains(split, v) || f.holds(v))
	})
	return held
}

// appendSplit appends the values in v, at any depth, that are a part of a split name.
func (f *finder) appendSplit(values []*formats.Value, v *formats.Value) []*formats.Value {
	for _, name := range f.splitNames(v) {
		for _, place := range name.places {
			values = append(values, &v.Items[place])
		}
	}
	for i := range v.Items {
		values = f.appendSplit(values, &v.Items[i])
	}
	return values
}

// eraseStrings goes string by string, into JSON that is stored as text too.
func (e *eraser) eraseStrings(v *formats.Value, staysJSON bool) {
	for i := range v.Items {
		e.eraseStrings(&v.Items[i], false)
		e.eraseName(v, i)
	}
	isText := (v.Kind == formats.String || v.Kind == formats.Blob) && len(v.Text) > 0
	whole := e.all && isText || slices.Contains(e.split, v)
	if !whole && e.inValue(v) == nil || v.Is(field.Redacted) || v.Is(quotedMarker) {
		return
	}
	erased := marker
	if staysJSON {
		erased = formats.Text(quotedMarker)
	}
	inner, isJSON := innerJSON(v)
	if isJSON {
		e.inner(v, &inner).eraseStrings(&inner, false)
		// An identifier that spans several strings takes the whole text.
		spliced := formats.Value{Kind: formats.String, Text: formats.SpliceJSON(v.Text, &inner)}
		if e.inValue(&spliced) == nil {
			erased = spliced
		}
	} else if v.Kind == formats.String && !whole && !e.wholeStrings {
		rest := formats.Value{Kind: formats.String, Text: e.searcher.Erase(v.Text, field.Redacted)}
		if utf8.Valid(rest.Text) && (!staysJSON || json.Valid(rest.Text)) {
			erased = rest
		}
	}
	if !bytes.Equal(erased.Text, v.Text) {
		e.replace(v, erased)
	}
}

func overwrite(place *formats.Value, v formats.Value) {
	place.Kind, place.Text, place.Items = v.Kind, v.Text, v.Items
}

// eraseName renames a member whose name holds the person, and keeps the names of the object distinct.
func (e *eraser) eraseName(object *formats.Value, place int) {
	member := &object.Items[place]
	if !e.inName(member.Name) {
		return
	}
	name := field.Redacted
	for number := place + 1; object.Get(name) != formats.None; number++ {
		name = field.Redacted + " " + strconv.Itoa(number)
	}
	e.replace(member, *member) // so that the name is undone with the value
	member.Name = []byte(name)
}

// eraseOther sets the new values for a row of another table. Nothing
// describes such a row, so its ids and times are told by their names and form.
func (e *eraser) eraseOther(d *ledger.Description, r *formats.Record, values []*formats.Value) {
	row := r.Clone()
	split := e.appendSplit(nil, &row)
	e.split = slices.Clone(split)
	e.widen(&row, false)
	for i := range row.Items {
		v, name := &row.Items[i], strings.ToLower(string(row.Items[i].Name))
		if field := d.Index(name); field >= 0 && !d.Fields[field].Group.Erasable() {
			continue
		}
		_, isTime := field.ParseTime(v)
		isID := name == "id" || strings.HasSuffix(name, "_id")
		column := &eraser{finder: e.finder, all: e.all && !isTime && !isID, split: e.split}
		if isID || i == 0 && v.Kind == formats.Number {
			column.split = split // a key stays, unless it is the person
		}
		column.replace = func(place *formats.Value, now formats.Value) {
			overwrite(place, now)
			values[i] = v
		}
		column.eraseStrings(v, false)
	}
}

// storedChanges returns the values to store for the members of a row that have changed since it was loaded, or nil.
func (e *eraser) storedChanges(row *ledger.Row) []*formats.Value {
	var values []*formats.Value
	e.outlines = e.outlines[:0]
	row.AsLoaded(func() { e.outlines = appendItems(e.outlines, &row.Value) })
	for i := range row.Items {
		now := &row.Items[i]
		if identical(&e.outlines[i], now) {
			continue
		}
		if stored := row.Stored(now); stored.Kind == formats.String && now.Kind >= formats.Object {
			now = &formats.Value{Kind: formats.String, Text: formats.SpliceJSON(stored.Text, now)}
		} else if now.Kind == formats.Bool && stored.Kind != formats.Bool {
			now = &formats.Value{Kind: stored.Kind, Text: []byte(falseLike[string(stored.Text)])}
		}
		values = slices.Grow(values, len(row.Items))[:len(row.Items)]
		values[i] = now
	}
	return values
}

// appendItems copies the items of v at every depth, its own first. The copies
// share their texts, which a replacement never overwrites.
func appendItems(dst []formats.Value, v *formats.Value) []formats.Value {
	first := len(dst)
	dst = append(dst, v.Items...)
	for i := range v.Items {
		start := len(dst)
		dst = appendItems(dst, &v.Items[i])
		dst[first+i].Items = dst[start : start+len(v.Items[i].Items)]
	}
	return dst
}

// falseLike spells false as an export spells true. An erasure sets no flag.
var falseLike = map[string]string{"1": "0", "t": "f", "true": "false", "True": "False", "TRUE": "FALSE"}

func identical(a, b *formats.Value) bool {
	if a.Kind != b.Kind || !bytes.Equal(a.Text, b.Text) || !bytes.Equal(a.Name, b.Name) ||
		len(a.Items) != len(b.Items) {
		return false
	}
	for i := range a.Items {
		if !identical(&a.Items[i], &b.Items[i]) {
			return false
		}
	}
	return true
}
