package anonymize

import (
	"bufio"
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/scratch"
	"ledgerproof/verify"
	"ledgerproof/verify/ledger"
)

// compareValues settles the pairs whose digests differ in more than redacted
// text. The earlier records wait in a private file, as the orders may differ.
func (c *comparison) compareValues() error {
	if !slices.ContainsFunc(c.fates, func(f fate) bool { return f&unread != 0 }) {
		return nil
	}
	if c.before == nil {
		return c.compareWithSeal()
	}
	spool, err := scratch.NewFile()
	if err != nil {
		return err
	}
	defer func() { _ = spool.Close() }()
	out, places, size := bufio.NewWriter(spool), make([]formats.Extent, len(c.fates)), int64(0)
	var text []byte
	err = c.before.Each(func(earlier int) bool { return c.fates[earlier]&unread != 0 }, func(row *ledger.Row, _ *ledger.Entry) error {
		text = formats.AppendJSON(text[:0], &row.Value)
		places[row.Position], size = formats.Extent{Offset: size, Size: int64(len(text))}, size+int64(len(text))
		_, err := out.Write(text)
		return err
	})
	if err = errors.Join(err, out.Flush()); err != nil {
		return err
	}
	var parser formats.Parser
	err = c.after.Each(func(position int) bool { return c.fateOf(position)&unread != 0 }, func(row *ledger.Row, _ *ledger.Entry) error {
		place := places[c.origin[row.Position]]
		text = slices.Grow(text[:0], int(place.Size))[:place.Size]
		if _, err := spool.ReadAt(text, place.Offset); err != nil {
			return err
		}
		parser.Reset()
		old, err := parser.Parse(text)
		if err == nil {
			c.comparePair(&old, row)
		}
		return err
	})
	if len(c.lacking) > 0 {
		c.report(ledger.NotCompared, "Only one of the exports has %s.", strings.Join(slices.Sorted(maps.Keys(c.lacking)), ", "))
	}
	return err
}

func (c *comparison) comparePair(old *formats.Value, row *ledger.Row) {
	d := c.differenceOf(old, row)
	mark := row.Mark()
	for form := 0; d.altered != nil && row.Description.Rewind != nil && row.Description.Rewind(row, form); form++ {
		// The writer may have filled in the outcome since.
		if pending := c.differenceOf(old, row); pending.altered == nil {
			d = pending
		}
		row.Restore(mark)
	}
	f := &c.fates[c.origin[row.Position]]
	if *f &= rehashed; !d.rehashed {
		*f = 0
	}
	for _, name := range d.redacted {
		*f, c.fields[name] = *f|redacted, true
	}
	if d.altered != nil {
		c.blame(row.Position, "Changed, and not to the redaction marker: "+strings.Join(d.altered, ", ")+".")
	} else if d.text && !verify.TextRedacted(row) {
		c.blame(row.Position, "Only a part of the record's text is redacted, which can change what the rest means.")
	}
}

// difference is how a record differs from its earlier self.
type difference struct {
	redacted, altered []string
	rehashed, text    bool
}

func (c *comparison) differenceOf(old *formats.Value, row *ledger.Row) (d difference) {
	compare := func(record *formats.Value, place int, was, now *formats.Value) {
		name, f := string(record.Items[place].Name), &row.Description.Others
		if i := row.Description.Index(name); i >= 0 {
			f = row.Description.Fields[i]
		}
		var own difference
		if own.walk(f, was, now); own.altered == nil && own.redacted == nil && !own.rehashed {
			return
		}
		shown := c.Subjects.memberName(record, place)
		if c.before.has(name) != c.after.has(name) && !(c.before.Summary.Container.IsDatabase() && c.after.Summary.Container.IsDatabase()) {
			c.lacking[shown] = true
			return
		}
		if d.rehashed, d.text = d.rehashed || own.rehashed, d.text || own.text; own.altered != nil {
			d.altered = append(d.altered, shown)
		}
		if own.redacted != nil {
			d.redacted = append(d.redacted, shown)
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

func (d *difference) walk(f *ledger.Field, was, now *formats.Value) {
	if f.Parts != nil && was.Kind == now.Kind && was.Kind >= formats.Object {
		for place, from := range pairMembers(was, now, f.Group == ledger.GroupNotes) {
			a, b := item(was, from), item(now, place)
			switch part := f.Part(item(now, place).Name); {
			case place < 0 && f.Part(a.Name) != nil:
				d.walk(f.Part(a.Name), a, b)
			case part != nil:
				d.walk(part, a, b)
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

func (d *difference) piece(f *ledger.Field, was, now *formats.Value, renamed bool) {
	switch {
	case f.Group == ledger.GroupStorage, !renamed && same(f, was, now):
	case f.Group == ledger.GroupHashes:
		d.rehashed = true
	case f.Group == ledger.GroupText && now.Is(ledger.Redacted):
		d.redacted, d.text = append(d.redacted, f.Name), true
	case f.Group == ledger.GroupNotes && erases(was, now):
		d.redacted = append(d.redacted, f.Name)
	default:
		d.altered = append(d.altered, f.Name)
	}
}

// anyField compares values of which nothing is known.
var anyField = &ledger.Field{}

func same(f *ledger.Field, was, now *formats.Value) bool {
	if was.Kind == now.Kind && was.Kind < formats.Object && bytes.Equal(was.Text, now.Text) {
		return true
	}
	if now.Kind == formats.Blob && was.Kind == formats.String {
		return bytes.Equal(was.Text, formats.CellText(now)) // JSON has a blob as hex digits
	}
	return bytes.Equal(verify.Canonical(nil, f, was), verify.Canonical(nil, f, now))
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
	marked := now.Is(ledger.Redacted) || now.Is(quotedMarker)
	if same(anyField, was, now) || marked && was.Kind >= formats.Number {
		return true
	}
	innerWas, wasJSON := innerJSON(was)
	innerNow, isJSON := innerJSON(now)
	return wasJSON && isJSON && erases(&innerWas, &innerNow)
}

// quotedMarker is the marker in a text that must stay JSON.
const quotedMarker = `"` + ledger.Redacted + `"`

// innerJSON parses a string that holds an object or an array.
func innerJSON(v *formats.Value) (formats.Value, bool) {
	text := bytes.TrimSpace(v.Text)
	if v.Kind != formats.String || len(text) < 2 || text[0] != '{' && text[0] != '[' || v.Is(ledger.Redacted) {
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
			if origins[place] = -1; from >= 0 && !taken[from] {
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
	return string(bytes.TrimRight(name, " 0123456789")) == ledger.Redacted
}

// compareWithSeal has only digests, which cannot tell a redacted note from a changed one.
func (c *comparison) compareWithSeal() error {
	seal, d := c.Verify.Seal, c.after.Description
	digester := verify.NewDigester(c.salt, d, nil)
	var blind verify.Groups
	for _, f := range d.Fields {
		if c.after.has(f.Name) != slices.Contains(seal.Fields, f.Name) && f.Group != ledger.GroupStorage && f.Added == nil {
			blind |= verify.GroupsOf(f.Group)
		}
	}
	text, notes, hashes := verify.GroupsOf(ledger.GroupText), verify.GroupsOf(ledger.GroupNotes), verify.GroupsOf(ledger.GroupHashes)
	unsure := 0
	err := c.after.Each(func(position int) bool { return c.fateOf(position)&unread != 0 }, func(row *ledger.Row, _ *ledger.Entry) error {
		earlier, now := c.origin[row.Position], c.after.record(row.Position)
		changed := now.digest.Differs(c.earlier[earlier-1]) &^ hashes
		c.fates[earlier] &^= unread
		if changed&text != 0 && now.textRedacted {
			c.fates[earlier], changed = c.fates[earlier]|redacted, changed&^text
		}
		explained := blind
		if hasMarkedNotes(row) && changed&notes != 0 {
			c.fates[earlier], explained = c.fates[earlier]|redacted, explained|notes
		}
		for form, mark := 0, row.Mark(); changed != 0 && d.Rewind != nil && d.Rewind(row, form); form++ {
			if pending := digester.Digest(row); pending == *c.earlier[earlier-1] {
				changed, c.fates[earlier] = 0, 0
			}
			row.Restore(mark)
		}
		if changed&^explained != 0 {
			c.blame(row.Position, "Changed since the seal, and not to the redaction marker: the fields in the group "+(changed&^explained).String()+".")
		} else if changed != 0 {
			unsure++
		}
		return nil
	})
	if unsure > 0 {
		c.report(ledger.NotCompared, "In %s, notes have changed or a column is in one export only. A seal cannot tell that from an edit.", ledger.Plural(unsure, "record"))
	}
	return err
}

func hasMarkedNotes(row *ledger.Row) (marked bool) {
	row.Walk(func(f *ledger.Field, v *formats.Value) {
		marked = marked || f.Group == ledger.GroupNotes && (isMarkerName(v.Name) || bytes.Contains(formats.CellText(v), []byte(ledger.Redacted)))
	})
	return marked
}
