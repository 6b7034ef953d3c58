package seal

import (
	"fmt"
	"slices"
	"strings"

	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// checkColumns finds the groups that differ only because this export leaves a column out.
func (c *Comparison) checkColumns() {
	l, d := c.ledger, c.ledger.Description
	var changed Groups
	for position := 1; position <= l.Len(); position++ {
		changed |= c.matches.At(l.Index(position)).Changed
	}
	var lacking []string
	var lack func(name string, f *field.Field)
	lack = func(name string, f *field.Field) {
		if group := GroupsOf(f.Group); changed&group != 0 {
			c.Blind |= group
			if !slices.Contains(lacking, name) {
				lacking = append(lacking, name)
			}
		}
		for _, part := range f.Parts {
			lack(name, part)
		}
	}
	for _, name := range c.seal.Fields {
		if i := d.Index(name); i >= 0 && l.Present(name) == 0 {
			lack(name, d.Fields[i])
		}
	}
	digester, others := NewDigester(c.seal.Salt, d, nil), slices.Clone(c.seal.Others)
	for _, name := range l.Unlisted {
		tag := digester.nameTag([]byte(name))
		others = slices.DeleteFunc(others, func(sealed string) bool { return sealed == tag })
	}
	if len(others) > 0 && len(l.Unlisted) < ledger.MaxUnlisted {
		lack("a further column", &d.Others)
	}
	if lacking != nil {
		l.Report(0, finding.ColumnMissing,
			"The sealed export had %s and this one does not, so these groups of fields cannot be compared: %s.",
			strings.Join(lacking, ", "), c.Blind)
	}
}

func (c *Comparison) checkRecords(use *Use) {
	l := c.ledger
	c.found = make([]bool, c.seal.Records+1)
	for sealed := 1; sealed <= use.Pruned; sealed++ {
		c.found[sealed] = true // accounted for
	}
	// Without sequence numbers, only the seal says where a record belongs.
	placed := l.Count(ledger.HasSeq) == 0
	lastSealed, matched, extra, endFound := 0, 0, 0, false
	for position := 1; position <= l.Len(); position++ {
		if m := c.matches.At(l.Index(position)); m.Sealed != 0 {
			endFound = endFound || int(m.Sealed) == c.seal.Records
			lastSealed, matched = position, matched+1
			if m.Extra {
				extra++
			}
		}
	}
	// A member that only some records gained is an edit. A column is another export.
	newColumn := extra > 0 && (extra == matched || l.Table().Columns != nil)
	if newColumn {
		l.Report(0, finding.ColumnMissing,
			"This export has a field that the sealed one left out, so the seal cannot vouch for it.")
	}
	completed, previous, takers := 0, uint32(0), c.findReusedIDs()
	for position := 1; position <= l.Len(); position++ {
		m := c.matches.At(l.Index(position))
		m.Changed &^= c.Blind
		switch {
		case m.Sealed == 0 && placed && (position < lastSealed || !endFound && position <= c.seal.Records-use.Pruned):
			l.Report(position, finding.SealChanged, "The record is not the one that the seal has in this place.")
		case m.Sealed == 0:
			use.Unsealed++
		case takers[position]:
			l.Report(position, finding.IDReused,
				"This new record has the id of the one sealed at position %d, which is gone.", m.Sealed)
			m.Uncompared = true
			use.Unsealed++
			use.Missing++
		case placed && m.Sealed <= previous:
			l.Report(position, finding.SealChanged,
				"The record was sealed at position %d, before the one that it now follows.", m.Sealed)
			use.Changed++
		case m.Changed != 0 || m.Extra && !newColumn:
			c.reportChange(position, m)
			use.Changed++
		case m.Uncompared: // a doubt names it already
			use.Changed++
		case m.Completed:
			completed++
		default:
			use.Unchanged++
		}
		if m.Sealed != 0 {
			c.found[m.Sealed], previous = true, m.Sealed
		}
	}
	if use.Unsealed > 0 {
		l.Report(0, finding.NotYetSealed, "Not yet sealed: %s.", words.Plural(use.Unsealed, "record"))
	}
	use.Unsealed += completed
	if completed > 0 {
		l.Report(0, finding.NotYetSealed, "Not yet sealed: the outcome of %s, pending at the time.",
			words.Plural(completed, "record"))
	}
}

func (c *Comparison) reportChange(position int, m *Match) {
	text := GroupsOf(field.GroupText)
	switch l := c.ledger; {
	case m.Redacted && m.Changed == text && !m.Extra:
		l.Report(position, finding.SealRedacted, "The text was redacted after sealing, and nothing else changed.")
	case m.Changed&^text == 0 && m.Extra:
		l.Report(position, finding.SealChanged, "The record has gained a member since it was sealed.")
	case m.Redacted && m.Changed&text != 0:
		l.Report(position, finding.SealChanged, "The redaction hides another edit, in %s.", c.name(m.Changed&^text))
	default:
		l.Report(position, finding.SealChanged, "Changed since the seal: %s.", c.name(m.Changed))
	}
}

// name words groups with the fields in them.
func (c *Comparison) name(set Groups) string {
	if c.names[set] != "" {
		return c.names[set]
	}
	var groups []string
	for g := range field.Group(groupCount) {
		var fields []string
		for _, f := range c.ledger.Description.Fields {
			if f.Group == g {
				fields = append(fields, f.Name)
			}
			for _, part := range f.Parts {
				if part.Group == g && f.Group != g {
					fields = append(fields, f.Name+"."+part.Name)
				}
			}
		}
		if set&GroupsOf(g) != 0 {
			groups = append(groups, fmt.Sprintf("the group %q (%s)", field.GroupNames[g], strings.Join(fields, ", ")))
		}
	}
	c.names[set] = strings.Join(groups, "; ")
	return c.names[set]
}

// checkMissing counts each stretch of sealed records that is gone. Finding.Missing
// holds their sealed positions. Where no id says so, the record after them gives the place.
func (c *Comparison) checkMissing(use *Use) {
	l, after := c.ledger, map[uint32]int{}
	if slices.Contains(c.found[1:], false) && l.Count(ledger.HasSeq) == 0 {
		for position := l.Len(); position >= 1; position-- {
			m := c.matches.At(l.Index(position))
			// A record that took the missing one's place has been named already.
			if replaced := position > 1 && c.matches.At(l.Index(position-1)).Sealed == 0; m.Sealed > 1 &&
				!c.found[m.Sealed-1] && !replaced {
				after[m.Sealed] = position
			}
		}
	}
	for from := 1; from <= c.seal.Records; from++ {
		if c.found[from] {
			continue
		}
		to := from
		for to < c.seal.Records && !c.found[to+1] {
			to++
		}
		use.Missing += to - from + 1
		l.ReportGap(after[uint32(to+1)], finding.SealMissing, finding.Range{From: int64(from), To: int64(to)},
			"Missing: %s, sealed at positions %d to %d of %d.",
			words.Plural(to-from+1, "record"), from, to, c.seal.Records)
		from = to
	}
}
