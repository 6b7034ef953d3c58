package seal

import (
	"math"
	"slices"
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// Match is how a record compares with a seal.
type Match struct {
	// Sealed is the position of its sealed record, or 0 if it has none.
	Sealed  uint32
	Changed Groups
	// Redacted is set if all of its GroupText is the marker.
	Redacted bool
	// Completed is set if the writer has since filled in its outcome, and nothing else changed.
	Completed bool
	// Extra is set if it has a value in a field that the sealed export lacked.
	Extra bool
	// Uncompared is set if the export has lost one of its values, or another record has taken the id.
	Uncompared bool
}

// matcher compares rows with the seal, on one core.
type matcher struct {
	*Comparison
	digester *Digester
	rows     tableReader
	omitted  map[string]bool
	// shift is how far the last record was from its place in the seal.
	shift int
}

// Visitor makes one worker's visitor for the first pass.
func (c *Comparison) Visitor() ledger.Visitor {
	if !c.Compared {
		return ledger.Visitor{}
	}
	m := &matcher{Comparison: c, rows: tableReader{source: c.seal.table}, omitted: map[string]bool{}}
	omitted := m.isOmitted
	if c.seal.OthersCapped {
		omitted = nil
	}
	m.digester = NewDigester(c.seal.Salt, c.ledger.Description, omitted)
	join := func(*ledger.Row, *ledger.Entry) {}
	if c.seam != nil {
		join = c.seam.Visitor().Row
	}
	return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
		join(row, e)
		if err := m.match(row, c.matches.At(row.Index)); err != nil {
			row.Abort(err)
		}
	}}
}

// isOmitted reports whether the sealed export lacked a member.
func (m *matcher) isOmitted(name []byte) bool {
	omitted, known := m.omitted[string(name)]
	if known {
		return omitted
	}
	if i := m.ledger.Description.Index(string(name)); i < 0 {
		omitted = !slices.Contains(m.seal.Others, m.digester.nameTag(name))
	} else {
		// A table without a column is from before a migration, whose default the rows must still have.
		migrated := m.seal.Container.Traits().WholeTables && m.ledger.Description.Fields[i].Added != nil
		omitted = !migrated && !slices.Contains(m.seal.Fields, string(name))
	}
	if len(m.omitted) < 10*ledger.MaxUnlisted {
		m.omitted[string(name)] = omitted
	}
	return omitted
}

func (m *matcher) match(row *ledger.Row, result *Match) error {
	own := m.digester.Digest(row)
	result.Extra = m.digester.Omitted
	position, sealed, err := m.find(row.Index+1+m.shift, &own)
	if position == 0 || err != nil {
		return err
	}
	m.shift, result.Sealed = position-row.Index-1, uint32(position)
	if own == sealed {
		return nil
	}
	mark := row.Mark()
	defer row.Restore(mark)
	equal := func() bool { return m.digester.Digest(row) == sealed }
	if m.roundedOtherwise(row, equal) || row.RepairAll(equal) {
		return nil
	}
	for form := 0; row.Description.Rewind != nil && row.Description.Rewind(row, form); form++ {
		result.Completed = equal() || row.RepairAll(equal)
		if result.Completed {
			return nil
		}
		row.Restore(mark)
	}
	result.Changed, result.Redacted = own.Differs(&sealed), TextRedacted(row)
	for _, excused := range row.Excused() {
		result.Changed &^= GroupsOf(excused.Group)
		result.Uncompared = true
	}
	return nil
}

// roundedOtherwise tries each long number with its 15th digit one off: the
// sqlite3 shell's CSV does not round a tie as C does.
func (m *matcher) roundedOtherwise(row *ledger.Row, equal func() bool) bool {
	if row.Table.Traits().Pages && !row.Table.Untyped && m.seal.Container.Traits().Pages {
		return false
	}
	for i := range row.Items {
		v := retype(&row.Description.Others, &row.Items[i])
		f, isNumber := v.Float()
		if !isNumber || v.PlainInteger() || f == 0 {
			continue
		}
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'e', 14, 64), 64)
		unit, mark := math.Pow10(int(math.Floor(math.Log10(math.Abs(f))))-14), row.Mark()
		for _, other := range []float64{rounded - unit, rounded + unit} {
			row.Replace(&row.Items[i], formats.Value{Kind: formats.Number, Text: formats.AppendFloat(nil, other)})
			if equal() {
				return true
			}
			row.Restore(mark)
		}
	}
	return false
}

// find returns the sealed record with the same id, trying the likely position first.
func (m *matcher) find(likely int, own *Digest) (position int, sealed Digest, err error) {
	if likely >= 1 && likely <= m.seal.Records {
		if sealed, err = m.rows.digest(likely - 1); err != nil || sealed == *own {
			return likely, sealed, err
		}
		if sealed.ID() == own.ID() {
			position = likely
		}
	}
	index, err := m.seal.index()
	const maxTwins = 16
	at := index.byID.First(compact.TagOf(own[:IDTagSize]))
	for tries := 0; at != 0 && tries < maxTwins && err == nil; at, tries = index.next[at], tries+1 {
		var other Digest
		if other, err = m.rows.digest(at - 1); other == *own {
			return at, other, err
		}
		if position == 0 && other.ID() == own.ID() {
			position, sealed = at, other
		}
	}
	return position, sealed, err
}

// TextRedacted reports whether all of a row's GroupText is the redaction marker.
func TextRedacted(row *ledger.Row) bool {
	marked, other := false, false
	row.Walk(func(f *field.Field, v *formats.Value) {
		if f.Group == field.GroupText {
			marked, other = marked || v.Is(field.Redacted), other || !v.Is(field.Redacted) && !v.Missing()
		}
	})
	return marked && !other
}
