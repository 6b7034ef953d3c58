package seal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// Comparison is how a ledger compares with a seal.
type Comparison struct {
	// Use is complete after Check.
	Use Use
	// Compared is set once the records were compared: the seal is intact, and for this writer.
	Compared bool
	// Blind are the groups that could not be compared, as the export leaves a column out.
	Blind Groups

	seal    *Seal
	ledger  *ledger.Chain
	matches *compact.Column[Match]
	found   []bool // by sealed position
	names   [1 << groupCount]string
}

// Match returns how the record with an index compares.
func (c *Comparison) Match(index int) Match { return *c.matches.At(index) }

// Found reports whether the sealed record at a position is in the ledger.
func (c *Comparison) Found(sealed int) bool { return c.found[sealed] }

// Covers reports whether every field of the record at a position was compared with a trusted seal.
func (c *Comparison) Covers(position int) bool {
	m := c.matches.At(c.ledger.Index(position))
	return c.Use.Trusted && c.Blind == 0 && m.Sealed != 0 && !m.Completed && !m.Uncompared && !m.Extra
}

// Seal returns the seal that is compared.
func (c *Comparison) Seal() *Seal { return c.seal }

// Compare starts a comparison. Its Visitor takes part in the first pass, and its Check follows the writer's.
func Compare(chain *ledger.Chain, s *Seal) *Comparison {
	d := chain.Description
	return &Comparison{
		Compared: s.Signature.Intact && s.Writer == d.Name && s.Recipe == d.Recipe,
		seal:     s,
		ledger:   chain,
		matches:  new(compact.Column[Match]),
	}
}

// Check reports how the ledger differs from the seal.
func (c *Comparison) Check() error {
	l, s, use := c.ledger, c.seal, &c.Use
	*use = Use{Fingerprint: s.Fingerprint, Signer: s.Signer(), Trusted: s.Trusted && c.Compared, Sealed: s.Records}
	if s.Signature.Intact {
		use.Time = s.Time.Format(time.RFC3339)
	}
	c.checkTrust()
	p := finding.Procedure{
		Name:    "Compare each record with the seal",
		Formula: "Each sealed record is in the file, and the salted digests of all its fields equal the sealed ones.",
		Codes: []finding.Code{finding.SealChanged, finding.SealMissing, finding.SealRedacted, finding.SealUntrusted,
			finding.WriterChanged, finding.NotYetSealed, finding.IDReused},
	}
	if c.Compared {
		c.judgeColumns()
		c.judgeRecords(use)
		c.judgeMissing(use)
		p.Tested = use.Unchanged + use.Changed
	} else {
		p.Skipped = "The seal is altered, or is for another writer."
	}
	l.Procedures = append(l.Procedures, p)
	for position := 1; position <= l.Len(); position++ {
		if c.Covers(position) {
			use.Covered++
		}
	}
	if use.Trusted && l.Total(finding.SealChanged, finding.SealMissing) == 0 && use.Unchanged > 0 && c.Blind == 0 {
		l.References = append(l.References, fmt.Sprintf(
			"%s unchanged since %s, sealed by %s. Nothing is shown about changes before that time.",
			words.Plural(use.Unchanged, "record"), use.Time, use.Signer))
	}
	return s.source.Unchanged()
}

func (c *Comparison) checkTrust() {
	l, s := c.ledger, c.seal
	switch {
	case !s.Signature.Intact:
		l.Report(0, finding.SealUntrusted, "The seal was altered, and was not used: %s.", s.Reason)
	case s.Unexpected():
		l.Report(0, finding.ExpectationMissed, "The seal's fingerprint is %s, and not the expected one.", s.Fingerprint)
	case !s.Trusted:
		l.Report(0, finding.SealUntrusted, "The seal is intact, and its signer %q is not trusted.", s.Signer())
	}
	if s.Signature.Intact && !c.Compared {
		l.Report(0, finding.WriterChanged,
			"The seal was made under the rules of %.60q, and this file was read by those of %q, or by another recipe.",
			s.Writer, l.Description.Name)
	}
}

// Limits says what a trusted seal does not show.
func (c *Comparison) Limits() []string {
	if !c.Use.Trusted {
		return nil
	}
	limit := "The seal shows nothing about changes before " + c.Use.Time
	if c.Use.Unsealed > 0 {
		limit += ", or about the " + words.Plural(c.Use.Unsealed, "record") + " not yet sealed"
	}
	return []string{limit + ". For those, the writer's own limits apply."}
}

// judgeColumns finds the groups that differ only because this export leaves a column out.
func (c *Comparison) judgeColumns() {
	l, d := c.ledger, c.ledger.Description
	var changed Groups
	for position := 1; position <= l.Len(); position++ {
		changed |= c.matches.At(l.Index(position)).Changed
	}
	var lacking []string
	var lack func(name string, f *field.Field)
	lack = func(name string, f *field.Field) {
		if group := GroupsOf(f.Group); changed&group != 0 {
			if c.Blind |= group; !slices.Contains(lacking, name) {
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
		l.Report(0, finding.ColumnMissing, "The sealed export had %s and this one does not, so these groups of fields cannot be compared: %s.",
			strings.Join(lacking, ", "), c.Blind)
	}
}

func (c *Comparison) judgeRecords(use *Use) {
	l := c.ledger
	c.found = make([]bool, c.seal.Records+1)
	// Without sequence numbers, only the seal says where a record belongs.
	placed := l.Count(ledger.HasSeq) == 0
	lastSealed, matched, extra, endFound := 0, 0, 0, false
	for position := 1; position <= l.Len(); position++ {
		if m := c.matches.At(l.Index(position)); m.Sealed != 0 {
			endFound = endFound || int(m.Sealed) == c.seal.Records
			if lastSealed, matched = position, matched+1; m.Extra {
				extra++
			}
		}
	}
	// A member that only some records gained is an edit. A column is another export.
	newColumn := extra > 0 && (extra == matched || l.Table().Columns != nil)
	if newColumn {
		l.Report(0, finding.ColumnMissing, "This export has a field that the sealed one left out, so the seal cannot vouch for it.")
	}
	completed, previous, takers := 0, uint32(0), c.findReusedIDs()
	for position := 1; position <= l.Len(); position++ {
		m := c.matches.At(l.Index(position))
		switch m.Changed &^= c.Blind; {
		case m.Sealed == 0 && placed && (position < lastSealed || !endFound && position <= c.seal.Records):
			l.Report(position, finding.SealChanged, "The record is not the one that the seal has in this place.")
		case m.Sealed == 0:
			use.Unsealed++
		case takers[position]:
			l.Report(position, finding.IDReused, "This new record has the id of the one sealed at position %d, which is gone.", m.Sealed)
			m.Uncompared = true
			use.Unsealed++
			use.Missing++
		case placed && m.Sealed <= previous:
			l.Report(position, finding.SealChanged, "The record was sealed at position %d, before the one that it now follows.", m.Sealed)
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
	if use.Unsealed += completed; completed > 0 {
		l.Report(0, finding.NotYetSealed, "Not yet sealed: the outcome of %s, pending at the time.", words.Plural(completed, "record"))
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

// judgeMissing counts each stretch of sealed records that is gone. Finding.Missing
// holds their sealed positions. Where no id says so, the record after them gives the place.
func (c *Comparison) judgeMissing(use *Use) {
	l, after := c.ledger, map[uint32]int{}
	if slices.Contains(c.found[1:], false) && l.Count(ledger.HasSeq) == 0 {
		for position := l.Len(); position >= 1; position-- {
			m := c.matches.At(l.Index(position))
			// A record that took the missing one's place has been named already.
			if replaced := position > 1 && c.matches.At(l.Index(position-1)).Sealed == 0; m.Sealed > 1 && !c.found[m.Sealed-1] && !replaced {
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
			"Missing: %s, sealed at positions %d to %d of %d.", words.Plural(to-from+1, "record"), from, to, c.seal.Records)
		from = to
	}
}
