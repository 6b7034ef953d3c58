package formats

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
)

// loading follows what loading a dump would do.
// A dump is never run, so this is how we know that it gives the rows that we read.
type loading struct {
	tables              map[*Table]*loadedTable
	triggers            []*trigger
	pragma, foreignKeys bool
	hasNUL              bool
}

type loadedTable struct {
	// definition is nil for a view, a virtual table and SQLite's own tables.
	*definition
	// rowid is the column that is stored as the rowid, or -1.
	rowid int
	// watched are the columns that can refuse or convert a value.
	watched []int
	// rowids are those that the INSERT statements give, in that column or apart from the columns.
	rowids uniqueKey
	// triggersBefore counts the triggers that were created before the last row.
	triggersBefore int
	strictIndex    bool
	// objection says why a row may not be stored as it stands.
	objection string
}

var keySeed = maphash.MakeSeed()

// define works out what follows from the definition as a whole.
func (l *loadedTable) define(d *definition) {
	l.definition = d
	l.rowid = -1
	byName := map[string]int{}
	for i := range d.columns {
		column := &d.columns[i]
		column.affinity = affinityOf(column.declaredType, d.strict)
		byName[lowerASCII(column.name)] = i
	}
	keyColumns := 0
	for _, key := range d.keys {
		for i := range key.parts {
			part := &key.parts[i]
			at, found := byName[part.name]
			keyColumns++
			if !found || keyColumns > maxKeyColumns {
				l.objection = "the table has keys that were not evaluated"
				return
			}
			column := &d.columns[at]
			part.column = at
			part.collation = cmp.Or(part.collation, column.collation)
			if key.primary && len(key.parts) == 1 && column.declaredType == "integer" && !d.withoutRowid {
				l.rowid = at
			}
			column.notNull = column.notNull || key.primary && (d.strict || d.withoutRowid)
		}
	}
	if l.rowid >= 0 {
		d.keys = slices.DeleteFunc(d.keys, func(key *uniqueKey) bool { return key.primary })
	}
	for i, column := range d.columns {
		if d.strict || column.notNull || column.affinity >= numericAffinity {
			l.watched = append(l.watched, i)
		}
	}
}

// admit notes what could keep a row from being loaded as it stands.
func (l *loading) admit(s *statement, t *Table) {
	table := l.tables[t]
	table.triggersBefore = len(l.triggers)
	if table.definition == nil || table.objection != "" {
		return
	}
	s.dropRowid(len(table.columns))
	// Any other number of cells is an error for whoever reads the table.
	if len(s.cells) == len(table.columns) {
		table.objection = table.admit(s)
	}
}

func (l *loadedTable) admit(s *statement) (objection string) {
	if l.strictIndex {
		return "the table has a unique or computed index from before its rows, which was not evaluated"
	}
	for i, name := range s.columns[:min(len(s.columns), len(l.columns))] {
		if name != l.columns[i].name && lowerASCII(name) != lowerASCII(l.columns[i].name) {
			return "a row has a column name that its table lacks"
		}
	}
	for _, i := range l.watched {
		cell, column := &s.cells[i], &l.columns[i]
		switch {
		case cell.Kind == Null && column.notNull:
			return "a row has a NULL in a column that is declared NOT NULL"
		case cell.Kind == String && column.affinity >= numericAffinity && isRespelledNumber(cell.Text):
			return "a row has text that its column would turn into a number"
		case l.strict && !column.takesStrictly(cell):
			return "a row has a value that its STRICT column refuses"
		}
	}
	if l.rowid >= 0 {
		rowid, whole := s.cells[l.rowid].Int()
		if !whole {
			return "a row has an INTEGER PRIMARY KEY that is no whole number"
		}
		l.rowids.seen = append(l.rowids.seen, uint64(rowid))
	}
	if s.rowidDropped {
		rowid, whole := s.rowid.Int()
		if !whole || l.rowid >= 0 || l.withoutRowid {
			return "a row has a rowid that its table cannot take"
		}
		l.rowids.seen = append(l.rowids.seen, uint64(rowid))
	}
	for _, key := range l.keys {
		key.add(s.cells, l.columns)
	}
	return ""
}

func (c *columnDefinition) takesStrictly(cell *Value) bool {
	switch {
	case cell.Kind == Null, c.declaredType == "any":
		return true
	case c.affinity == textAffinity:
		return cell.Kind != Blob
	case c.affinity == realAffinity:
		return cell.Kind == Number
	case c.affinity == numericAffinity:
		return isWhole(cell)
	}
	return cell.Kind == Blob
}

func isWhole(v *Value) bool {
	_, whole := v.Int()
	return whole
}

// isRespelledNumber is true of text such as 007, which comes back from a numeric column as 7.
func isRespelledNumber(text []byte) bool {
	if len(bytes.TrimLeft(text, "0123456789+-.eE \t\n\r\f\v")) > 0 {
		return false
	}
	f, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	return (err == nil || math.IsInf(f, 0)) && strconv.FormatFloat(f, 'f', -1, 64) != string(text)
}

// add notes a row's values, as its columns would store and compare them.
func (k *uniqueKey) add(cells []Value, columns []columnDefinition) {
	var room [128]byte
	text := room[:0]
	for _, part := range k.parts {
		cell := cells[part.column]
		affinity := columns[part.column].affinity
		if cell.Kind == String && affinity >= numericAffinity && isJSONNumber(cell.Text) {
			cell.Kind = Number
		}
		start := len(text)
		switch {
		case cell.Kind == Null:
			return // unlike any other
		case cell.Kind == Number:
			text = appendStoredNumber(text, &cell, affinity)
		case cell.Kind == String && part.collation == "nocase":
			text = append(text, lowerASCII(string(cell.Text))...)
		case cell.Kind == String && part.collation == "rtrim":
			text = append(text, bytes.TrimRight(cell.Text, " ")...)
		default:
			text = append(text, cell.Text...)
		}
		if cell.Kind == Number && affinity == textAffinity {
			cell.Kind = String
		}
		text = binary.BigEndian.AppendUint32(text, uint32(len(text)-start))
		text = append(text, byte(cell.Kind))
	}
	k.seen = append(k.seen, maphash.Bytes(keySeed, text))
}

// appendStoredNumber spells numbers alike that are equal in a column.
func appendStoredNumber(text []byte, number *Value, affinity affinity) []byte {
	if whole, ok := number.Int(); ok && number.PlainInteger() && affinity != realAffinity {
		return strconv.AppendInt(text, whole, 10)
	}
	f, _ := number.Float()
	if affinity != textAffinity && f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return strconv.AppendInt(text, int64(f), 10)
	}
	return AppendFloat(text, f)
}

func (k *uniqueKey) repeats() bool {
	slices.Sort(k.seen)
	for i := 1; i < len(k.seen); i++ {
		if k.seen[i] == k.seen[i-1] {
			return true
		}
	}
	return false
}

func (d *dump) inspect(t *Table) error {
	if doubt := d.doubt(t); doubt != "" && t.File.ctx.Err() == nil {
		t.note(RowsDiffer, "Loading this dump may give other rows than it shows: %s.", doubt)
	}
	t.noteMeddling(d.load.triggers)
	return t.File.ctx.Err()
}

// doubt says why loading may give a table other rows than were read, if it may.
func (d *dump) doubt(t *Table) string {
	switch {
	case d.load.tables[t].definition == nil:
		return ""
	case d.fires(t):
		return "a trigger is created before rows that set it off"
	case d.load.pragma:
		return "it has a PRAGMA that can make later statements fail"
	case d.load.hasNUL:
		return "it has a zero byte, at which the sqlite3 shell drops the rest of the line"
	}
	for other, table := range d.load.tables {
		if other != t && table.definition != nil && table.rollsBack && d.load.refusal(other) != "" {
			return "a row of another table can undo the whole load"
		}
	}
	return d.load.refusal(t)
}

// refusal says why a table's own constraints may refuse or change one of its rows, if they may.
func (l *loading) refusal(t *Table) string {
	table := l.tables[t]
	switch {
	case table.objection != "":
		return table.objection
	case table.references && l.foreignKeys:
		return "it turns on foreign keys, which were not evaluated"
	case slices.ContainsFunc(table.keys, (*uniqueKey).repeats), table.rowids.repeats():
		return "two rows agree in a column that is declared unique"
	case table.oddChecks:
		return "the table has a CHECK constraint that was not evaluated"
	case table.checks && tryChecks(t, table.definition) != nil:
		return "SQLite did not accept every row under the table's CHECK constraints"
	}
	return ""
}

// fires reports whether loading may set off a trigger that can change the table, or keep a row out of it.
func (d *dump) fires(t *Table) bool {
	name := lowerASCII(t.Name)
	harmful := func(g *trigger) bool {
		return g.refuses || g.meddles(name) || slices.Contains(g.adds, name)
	}
	// A trigger that writes can set off any other that exists by then.
	reached := 0
	for i, g := range d.load.triggers {
		on := d.load.tables[d.byName[g.table]]
		switch {
		case g.meddles(name) && i < d.load.tables[t].triggersBefore:
			return true
		case !g.onLoad || on == nil || i >= on.triggersBefore:
		case g.table == name || harmful(g):
			return true
		case len(g.adds)+len(g.rewrites) > 0:
			reached = max(reached, on.triggersBefore)
		}
	}
	return slices.ContainsFunc(d.load.triggers[:reached], harmful)
}
