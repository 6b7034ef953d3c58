package anonymize

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/match"
	"ledgerproof/internal/scratch"
	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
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
	places, err := c.spoolEarlier(spool)
	if err != nil {
		return err
	}
	var parser formats.Parser
	var text []byte
	partial := &partialErasures{finder: c.finder}
	isUnread := func(position int) bool { return c.fateOf(position)&unread != 0 }
	err = c.after.eachOf(isUnread, func(row *ledger.Row, _ *ledger.Entry) error {
		c.patternsAt[row.Position] = patternsIn(row)
		place := places[c.origin[row.Position]]
		text = slices.Grow(text[:0], int(place.Size))[:place.Size]
		if _, err := spool.ReadAt(text, place.Offset); err != nil {
			return err
		}
		parser.Reset()
		old, err := parser.Parse(text)
		if err != nil {
			return err
		}
		mark := row.Mark()
		partial.widen(&old, row)
		c.comparePair(&old, row)
		row.Restore(mark)
		return nil
	})
	if partial.unchecked > 0 {
		c.report(finding.NotCompared, "A part of %s is redacted. "+
			"Without the identifiers, that cannot be told from an edit.",
			words.Plural(partial.unchecked, "value"))
	}
	if len(c.lacking) > 0 {
		c.report(
			finding.NotCompared,
			"Only one of the exports has %s.",
			strings.Join(slices.Sorted(maps.Keys(c.lacking)), ", "),
		)
	}
	return err
}

// spoolEarlier writes out the earlier records that are to be compared, and returns their places by position.
func (c *comparison) spoolEarlier(spool io.Writer) ([]formats.Extent, error) {
	out := bufio.NewWriter(spool)
	places := make([]formats.Extent, len(c.fates))
	var text []byte
	var size int64
	isUnread := func(earlier int) bool { return c.fates[earlier]&unread != 0 }
	err := c.before.eachOf(isUnread, func(row *ledger.Row, _ *ledger.Entry) error {
		c.seen[row.Position] = c.see(c.finder, row, c.search.packed)
		text = formats.AppendJSON(text[:0], &row.Value)
		places[row.Position] = formats.Extent{Offset: size, Size: int64(len(text))}
		size += int64(len(text))
		_, err := out.Write(text)
		return err
	})
	return places, errors.Join(err, out.Flush())
}

// partialErasures recognises the strings from which only the person's identifiers were taken.
type partialErasures struct {
	*finder
	// unchecked counts the strings that have gained a marker, where there are no subjects to repeat that with.
	unchecked int
}

// widen puts the marker for each such string in a row's notes, which makes it a redaction like any other.
func (p *partialErasures) widen(old *formats.Value, row *ledger.Row) {
	var notes []*formats.Value
	row.Walk(func(f *field.Field, v *formats.Value) {
		if f.Group == field.GroupNotes {
			notes = append(notes, v)
		}
	})
	var walk func(was, now *formats.Value, inNotes bool)
	walk = func(was, now *formats.Value, inNotes bool) {
		inNotes = inNotes || slices.Contains(notes, now)
		if inNotes && p.explains(was, now) {
			row.Replace(now, marker)
		}
		for place, from := range pairMembers(was, now, true) {
			if place >= 0 && from >= 0 {
				walk(&was.Items[from], &now.Items[place], inNotes)
			}
		}
	}
	walk(old, &row.Value, false)
}

// explains erases the earlier string again. To get the later one byte for byte leaves no room for another change.
func (p *partialErasures) explains(was, now *formats.Value) bool {
	if was.Kind != formats.String || now.Kind != formats.String || bytes.Equal(was.Text, now.Text) || erases(was, now) {
		return false
	}
	if p.Subjects != nil && p.erasesTo(was, now) {
		return true
	}
	gained := p.partial && gainsMarker(was, now)
	if gained {
		p.unchecked++
	}
	return gained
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
	*f &= rehashed
	if !d.rehashed {
		*f = 0
	}
	for _, name := range d.redacted {
		*f |= redacted
		c.fields[name] = true
	}
	if c.cases != nil {
		c.fieldsAt[int(c.origin[row.Position])] = d.redacted
	}
	if d.altered != nil {
		c.blame(row.Position, "Changed, and not to the redaction marker: "+strings.Join(d.altered, ", ")+".")
	} else if d.text && !seal.TextRedacted(row) {
		c.blame(row.Position, "Only a part of the record's text is redacted, which can change what the rest means.")
	}
}

// compareWithSeal has only digests, which cannot tell a redacted note from a changed one.
func (c *comparison) compareWithSeal() error {
	sealed, d := c.Verify.Seal, c.after.Description
	digester := seal.NewDigester(c.salt, d, nil)
	var blind seal.Groups
	for _, f := range d.Fields {
		if c.after.has(f.Name) != slices.Contains(sealed.Fields, f.Name) && f.Group != field.GroupStorage &&
			f.Added == nil {
			blind |= seal.GroupsOf(f.Group)
		}
	}
	text, notes, hashes := seal.GroupsOf(
		field.GroupText,
	), seal.GroupsOf(
		field.GroupNotes,
	), seal.GroupsOf(
		field.GroupHashes,
	)
	unsure, markers := 0, markerList().NewSearcher()
	err := c.after.Each(
		func(position int) bool { return c.fateOf(position)&unread != 0 },
		func(row *ledger.Row, _ *ledger.Entry) error {
			earlier, now := c.origin[row.Position], c.after.record(row.Position)
			changed := now.digest.Differs(c.earlier[earlier-1]) &^ hashes
			c.fates[earlier] &^= unread
			if changed&text != 0 && now.textRedacted {
				c.fates[earlier], changed = c.fates[earlier]|redacted, changed&^text
			}
			explained := blind
			if changed&notes != 0 && hasMarkedNotes(row, markers) {
				c.fates[earlier], explained = c.fates[earlier]|redacted, explained|notes
			}
			for form, mark := 0, row.Mark(); changed != 0 && d.Rewind != nil && d.Rewind(row, form); form++ {
				if pending := digester.Digest(row); pending == *c.earlier[earlier-1] {
					changed, c.fates[earlier] = 0, 0
				}
				row.Restore(mark)
			}
			if changed&^explained != 0 {
				c.blame(row.Position, "Changed since the seal, and not to the redaction marker: "+
					"the fields in the group "+(changed&^explained).String()+".")
			} else if changed != 0 {
				unsure++
			}
			return nil
		},
	)
	if unsure > 0 {
		c.report(finding.NotCompared, "In %s, notes have changed or a column is in one export only. "+
			"A seal cannot tell that from an edit.", words.Plural(unsure, "record"))
	}
	return err
}

func hasMarkedNotes(row *ledger.Row, markers *match.Searcher) (marked bool) {
	row.Walk(func(f *field.Field, v *formats.Value) {
		marked = marked ||
			f.Group == field.GroupNotes && (isMarkerName(v.Name) || markers.Find(formats.CellText(v)) != nil)
	})
	return marked
}
