package formats

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// serverTable is a table of a server's dump. One whose dump has only rows is not defined.
type serverTable struct {
	// Table is nil until the table is listed.
	*Table
	loadedTable
	name              qualifiedName
	defined, computed bool
	parents           []qualifiedName
	// declared has the type of each column of the definition, and types that of each in the rows.
	declared, types []*columnType
	rowColumns      []string
	// evaluated are the expressions that every row is given to, and defaults those for a column that it lacks.
	evaluated, defaults *mentions
	// constrained is set once a later statement has given it a key or constraint.
	constrained    bool
	routinesBefore int
}

func (t *serverTable) object(why string) { t.objection = cmp.Or(t.objection, why) }

func newView(name qualifiedName) *serverTable {
	view := &serverTable{name: name, defined: true, computed: true}
	view.definition = new(definition)
	return view
}

var (
	serverConstraints = []string{"CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"}
	mysqlIndexes      = []string{"KEY", "INDEX", "FULLTEXT", "SPATIAL"}
	storingEngines    = []string{"innodb", "myisam", "aria", "archive", "rocksdb"}
	jsonCheck         = regexp.MustCompile("^\\(json_valid\\(`([^`]+)`\\)\\)")
	shortKeyPrefix    = regexp.MustCompile(`\(\d\d?\)`)
)

// serverDefinition reads CREATE TABLE from its name on.
func (p *sqlParser) serverDefinition() *serverTable {
	p.phrase("IF", "NOT", "EXISTS")
	t := &serverTable{name: p.qualifiedName(), defined: true, evaluated: newMentions(), defaults: newMentions()}
	d := new(definition)
	p.expect('(')
	for more := p.peek() != ')'; more && p.err == nil; more = p.accept(',') {
		p.serverColumn(t, d)
	}
	p.expect(')')
	charset, collation := p.tableOptions(t)
	for i, declared := range t.declared {
		declared.charset = cmp.Or(declared.charset, charset)
		own := cmp.Or(d.columns[i].collation, collation)
		d.columns[i].collation = ""
		if p.dialect == mysqlDialect && !strings.HasSuffix(own, "_bin") && !strings.HasSuffix(own, "_cs") {
			d.columns[i].collation = "nocase"
		}
	}
	t.define(d)
	return t
}

func (p *sqlParser) serverColumn(t *serverTable, d *definition) {
	column, declared := new(columnDefinition), new(columnType)
	if !p.atKeyword(serverConstraints...) && (p.dialect != mysqlDialect || !p.atKeyword(mysqlIndexes...)) {
		d.columns = append(d.columns, columnDefinition{name: p.serverName()})
		column = &d.columns[len(d.columns)-1]
		declared = p.columnType()
		t.declared = append(t.declared, declared)
	}
	if len(d.columns) > MaxColumns {
		p.err = errManyColumns
	}
	for p.err == nil && p.peek() != ',' && p.peek() != ')' {
		switch {
		case p.phrase("PRIMARY", "KEY"), p.keyword("UNIQUE"):
			p.serverKey(t, d, column.name)
		case p.phrase("NOT", "NULL"), p.keyword("AUTO_INCREMENT"):
			declared.notNull = true
		case p.keyword("UNSIGNED"):
			declared.unsigned = true
		case p.phrase("CHARACTER", "SET"):
			declared.charset, _ = p.serverToken()
		case p.keyword("COLLATE"):
			column.collation, _ = p.serverToken()
		case p.keyword("REFERENCES"):
			d.references = true
		case p.keyword("CHECK") && p.peek() == '(':
			match := jsonCheck.FindSubmatch(p.data[p.at:])
			if match != nil && string(match[1]) == column.name {
				declared.mustBeJSON = true
			} else {
				t.object("the table has a CHECK constraint that was not evaluated")
			}
			p.group(t.evaluated)
		case p.keyword("AS") && p.peek() == '(':
			t.object("the table has a generated column, which was not evaluated")
			p.group(t.evaluated)
		default:
			p.skipClause(t)
		}
	}
}

// group reads a token, with the bracket that it opens or that follows it.
func (p *sqlParser) group(m *mentions) {
	if p.peek() == ';' {
		p.refuse()
	}
	start := p.at
	p.mention(m, func() bool { return p.at > start && (p.data[p.at-1] == ')' || p.peek() != '(') })
}

func (p *sqlParser) skipClause(t *serverTable) {
	_, versioned := p.versioned()
	if versioned {
		t.object("the table's definition differs between versions of the server")
	} else {
		p.group(t.defaults)
	}
}

func (p *sqlParser) serverKey(t *serverTable, d *definition, column string) {
	if p.keyword("KEY") && column == "" && p.peek() != '(' {
		p.serverName()
	}
	start := p.at
	p.key(d, column)
	if shortKeyPrefix.Match(p.data[start:p.at]) {
		t.object("the table has keys that were not evaluated")
	}
}

func (p *sqlParser) tableOptions(t *serverTable) (charset, collation string) {
	value := func() string {
		p.accept('=')
		token, _ := p.serverToken()
		return token
	}
	for p.err == nil && p.peek() != ';' {
		switch {
		case p.atKeyword("AS", "SELECT", "LIKE", "TABLE", "VALUES"):
			p.refuse()
		case p.keyword("ENGINE"):
			if !slices.Contains(storingEngines, value()) {
				t.object("the table's engine may not keep the rows that it is given")
			}
		case p.keyword("CHARSET"), p.phrase("CHARACTER", "SET"):
			charset = value()
		case p.keyword("COLLATE"):
			collation = value()
		case p.keyword("PARTITION"):
			t.object("the table is partitioned, by rules that were not evaluated")
		case p.keyword("INHERITS"):
			t.object(sharesRows)
			p.expect('(')
			for more := true; more; more = p.accept(',') {
				t.parents = append(t.parents, p.qualifiedName())
			}
			p.expect(')')
		case p.peek() == '(':
			p.group(t.evaluated)
			if t.evaluated.words["select"] {
				p.refuse()
			}
		default:
			p.skipClause(t)
		}
	}
	return charset, collation
}

func (p *sqlParser) columnType() *columnType {
	c := new(columnType)
	if p.peek() == '"' || p.dialect == postgresDialect && !p.atKeyword("character", "double") {
		c.name = p.qualifiedName()
	} else {
		c.name.name = lowerASCII(p.serverName())
	}
	if p.keyword("varying") {
		c.name.name = "varchar"
	}
	if p.accept('(') {
		for more := true; more && p.err == nil; more = p.accept(',') {
			token, text := p.serverToken()
			size, _ := strconv.Atoi(token)
			c.sizes = append(c.sizes, size)
			if token == "'" {
				c.labels = append(c.labels, string(text))
			}
		}
		p.expect(')')
	}
	c.classify(p.dialect)
	if p.peek() == '[' {
		c.class = anyText
	}
	return c
}

func (t *serverTable) resolveTypes(enums map[qualifiedName][]string) {
	for _, c := range t.declared {
		labels, isEnum := enums[c.name]
		if isEnum && c.class == unknownType {
			c.class = enumType
			c.labels = labels
		}
	}
}

// listAs fixes the columns that the table's rows have.
func (t *serverTable) listAs(table *Table, columns []string) {
	t.Table = table
	t.rowColumns = columns
	if !t.defined {
		return
	}
	names := t.names()
	for _, name := range columns {
		declared := new(columnType)
		at := slices.Index(names, name)
		if at >= 0 {
			declared = t.declared[at]
		}
		t.types = append(t.types, declared)
	}
}

// takes reports whether a run's rows have the same columns as the table's first.
func (t *serverTable) takes(run *rowRun) bool {
	if run.columns == nil {
		return t.defined && slices.Equal(t.rowColumns, t.names())
	}
	return slices.Equal(run.columns, t.rowColumns)
}

func (t *serverTable) typeCells(cells []Value, table *Table, names [][]byte) {
	for i := range cells {
		cell := &cells[i]
		cell.Name = names[i]
		switch {
		case cell.Kind == Null:
		case t.defined:
			t.types[i].give(cell)
		default:
			typeExactCell(cell, table.Columns[i].Type)
		}
	}
}

// admit notes what could keep a row from being loaded as it stands.
func (t *serverTable) admit(row *step) {
	if row.defaulted {
		t.object("a row leaves a value to its column's default")
	}
	// Any other number of cells is an error for whoever reads the table.
	if !t.defined || t.objection != "" || len(row.cells) != len(t.types) {
		return
	}
	for i, c := range t.types {
		cell := &row.cells[i]
		switch {
		case cell.Kind == Null && c.notNull:
			t.object("a row has a NULL in a column that is declared NOT NULL")
		case cell.Kind == Null:
		case c.class == unknownType:
			t.object("the column " + Label(t.rowColumns[i]) + " has a type that was not evaluated")
		case !c.keeps(cell):
			t.object("the column " + Label(t.rowColumns[i]) + " would refuse or change the value of a row")
		}
	}
	for _, key := range t.keys {
		key.add(row.cells, t.columns)
	}
}

// isBinary reports whether a record's only bytes that are not UTF-8 are those of blobs, which MySQL dumps raw.
func isBinary(record *Record) bool {
	return slices.ContainsFunc(record.Items, func(v Value) bool { return v.Kind == Blob }) &&
		!slices.ContainsFunc(record.Items, func(v Value) bool { return v.Kind != Blob && !utf8.Valid(v.Text) })
}
