package formats

import (
	"bytes"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"strings"
)

// definition is a CREATE TABLE statement, as far as it decides what an INSERT stores.
// A dump is never run, so this is how we know that loading it gives the rows that we read.
type definition struct {
	columns       []columnDefinition
	keys          []*uniqueKey
	autoIncrement bool
	strict        bool
	references    bool
	// unevaluated names a rule that could refuse a row, and that only SQLite can apply.
	unevaluated string
	// rowids are those that the INSERT statements give.
	rowids uniqueKey
}

type columnDefinition struct {
	name string
	// numeric is set if SQLite turns text that reads as a number into one.
	numeric, integer bool
	notNull          bool
}

// uniqueKey is a set of columns in which no two rows may agree.
type uniqueKey struct {
	names   []string
	columns []int
	primary bool
	// seen has a hash of the values of each row.
	seen []uint64
}

var keySeed = maphash.MakeSeed()

func (p *sqlParser) tableDefinition(name []byte) statement {
	s := statement{verb: createTable, table: name, definition: new(definition)}
	p.expect('(')
	for more := true; more && p.err == nil; more = p.accept(',') {
		p.columnOrConstraint(&s)
	}
	p.expect(')')
	for p.err == nil && p.peek() != ';' {
		if p.keyword("STRICT") {
			s.definition.strict = true
		} else {
			p.skipToken()
		}
	}
	return s
}

var constraintWords = []string{"CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN", "NOT", "NULL", "DEFAULT",
	"COLLATE", "REFERENCES", "GENERATED", "AS"}

func (p *sqlParser) atKeyword(words []string) bool {
	start := p.at
	found := slices.ContainsFunc(words, p.keyword)
	if found {
		p.at = start
	}
	return found
}

func (p *sqlParser) columnOrConstraint(s *statement) {
	d, column := s.definition, new(columnDefinition)
	if !p.atKeyword(constraintWords[:5]) {
		d.columns = append(d.columns, p.columnAndType())
		column = &d.columns[len(d.columns)-1]
	}
	if len(d.columns) > MaxColumns {
		p.err = errManyColumns
	}
	for p.err == nil && p.peek() != ',' && p.peek() != ')' {
		switch {
		case p.keyword("PRIMARY"):
			p.keyword("KEY")
			p.key(d, column.name).primary = true
		case p.keyword("UNIQUE"):
			p.key(d, column.name)
		case p.keyword("AUTOINCREMENT"):
			d.autoIncrement = true
		case p.keyword("NOT"):
			column.notNull = p.keyword("NULL") || column.notNull
		case p.keyword("CHECK"):
			d.unevaluated = "a CHECK constraint"
		case p.keyword("REFERENCES"):
			d.references = true
		case p.keyword("AS"):
			s.verb = createComputed
		default:
			p.skipGroup()
		}
	}
}

// columnAndType follows "Determination Of Column Affinity" in https://www.sqlite.org/datatype3.html.
func (p *sqlParser) columnAndType() columnDefinition {
	column := columnDefinition{name: string(p.name())}
	declared := ""
	for p.err == nil && !strings.ContainsRune(",()", rune(p.peek())) && !p.atKeyword(constraintWords) {
		declared += lowerASCII(string(p.identifier())) + " "
	}
	has := func(part string) bool { return strings.Contains(declared, part) }
	column.integer = has("int")
	column.numeric = column.integer ||
		declared != "" && !slices.ContainsFunc([]string{"char", "clob", "text", "blob", "any"}, has)
	return column
}

// key reads the columns of a key, which are listed in brackets unless it is declared with its column.
func (p *sqlParser) key(d *definition, column string) *uniqueKey {
	key := new(uniqueKey)
	d.keys = append(d.keys, key)
	if !p.accept('(') {
		key.names = []string{column}
		return key
	}
	for more := true; more && p.err == nil; more = p.accept(',') {
		key.names = append(key.names, string(p.identifier()))
		for p.err == nil && p.peek() != ',' && p.peek() != ')' {
			d.autoIncrement = p.atKeyword([]string{"AUTOINCREMENT"}) || d.autoIncrement
			p.skipGroup()
		}
	}
	p.expect(')')
	return key
}

// skipGroup moves past a token, or past a bracket and all that it holds.
func (p *sqlParser) skipGroup() {
	for depth := 0; p.err == nil; {
		switch {
		case p.accept('('):
			depth++
		case depth > 0 && p.accept(')'):
			depth--
		default:
			p.skipToken()
		}
		if depth == 0 {
			return
		}
	}
}

func (d *definition) names() []string {
	names := make([]string, len(d.columns))
	for i, column := range d.columns {
		names[i] = column.name
	}
	return names
}

// resolveKeys finds the columns that the keys name.
func (d *definition) resolveKeys() {
	for _, key := range d.keys {
		for _, name := range key.names {
			named := func(c columnDefinition) bool { return lowerASCII(c.name) == lowerASCII(name) }
			if i := slices.IndexFunc(d.columns, named); i >= 0 {
				key.columns = append(key.columns, i)
			}
		}
	}
}

// admit notes a row, and says why SQLite would not store it as it stands, if so.
func (d *definition) admit(s *statement) (objection string) {
	if len(s.cells) != len(d.columns) {
		return "" // an error for whoever reads the table
	}
	for i := range s.cells {
		cell, column := &s.cells[i], &d.columns[i]
		switch {
		case len(s.columns) > i && s.columns[i] != column.name && lowerASCII(s.columns[i]) != lowerASCII(column.name):
			return "a column name that its table lacks"
		case cell.Kind == Null && column.notNull:
			return "a NULL in a column that is declared NOT NULL"
		case cell.Kind == String && column.numeric && isRespelledNumber(cell.Text):
			return "text that its column would turn into a number"
		case d.strict && column.numeric && (cell.Kind > Number || column.integer && !isWhole(cell)):
			return "a value that its STRICT column refuses"
		}
	}
	for _, key := range d.keys {
		if key.primary && len(key.columns) == 1 && d.columns[key.columns[0]].integer && !isWhole(&s.cells[key.columns[0]]) {
			return "an INTEGER PRIMARY KEY that is no whole number"
		}
		key.add(s.cells)
	}
	if s.rowidDropped {
		d.rowids.seen = append(d.rowids.seen, uint64(s.rowid))
	}
	return ""
}

func isWhole(v *Value) bool {
	_, whole := v.Int()
	return whole || v.Kind == Null
}

// isRespelledNumber is true of text such as 007, which comes back from a numeric column as 7.
func isRespelledNumber(text []byte) bool {
	if len(text) > MaxNumberLength || len(bytes.Trim(text, "0123456789+-.eE \t\n\r\f\v")) > 0 {
		return false
	}
	f, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	return (err == nil || math.IsInf(f, 0)) && strconv.FormatFloat(f, 'f', -1, 64) != string(text)
}

// add takes values as equal that any of SQLite's collations or affinities would.
func (k *uniqueKey) add(cells []Value) {
	var room [128]byte
	text := room[:0]
	for _, column := range k.columns {
		cell := &cells[column]
		if cell.Kind == Null {
			return // unlike any other
		}
		value := Value{Kind: Number, Text: cell.Text}
		if cell.Kind != Number && !isJSONNumber(cell.Text) {
			for _, c := range bytes.TrimRight(cell.Text, " ") {
				text = append(text, c|0x20)
			}
		} else if whole, ok := value.Int(); ok {
			text = strconv.AppendInt(text, whole, 10)
		} else {
			f, _ := value.Float()
			text = AppendFloat(text, f)
		}
		text = append(text, 0)
	}
	k.seen = append(k.seen, maphash.Bytes(keySeed, text))
}

func (k *uniqueKey) repeats() bool {
	slices.Sort(k.seen)
	count := len(k.seen)
	return len(slices.Compact(k.seen)) < count
}

func (d *dump) inspect(t *Table) error {
	const lead = "Loading this dump may give other rows than it shows: "
	def := d.definitions[t]
	t.attach(d.triggers)
	switch {
	case def == nil:
	case d.fires(t):
		t.note(RowsDiffer, lead+"a trigger is created before rows that set it off.")
	case d.pragma:
		t.note(RowsDiffer, lead+"it has a PRAGMA that can make later statements fail.")
	case d.objections[t] != "":
		t.note(RowsDiffer, lead+"a row has %s.", d.objections[t])
	case def.unevaluated != "":
		t.note(RowsDiffer, lead+"the table has %s, which was not evaluated.", def.unevaluated)
	case def.references && d.foreignKeys:
		t.note(RowsDiffer, lead+"it turns on foreign keys, which were not evaluated.")
	case slices.ContainsFunc(def.keys, (*uniqueKey).repeats), def.rowids.repeats():
		t.note(RowsDiffer, lead+"two rows agree in a column that is declared unique.")
	}
	return nil
}

// fires reports whether loading sets off a trigger that can change the table, or keep a row out of it.
// One trigger can set off another, so any row that follows a meddling one counts.
func (d *dump) fires(t *Table) bool {
	return slices.ContainsFunc(d.triggers[:d.triggersBeforeRows], func(g *trigger) bool {
		return g.meddles(t) || g.onLoad && (g.refuses || g.table == lowerASCII(t.Name))
	})
}
