package formats

import (
	"bytes"
	"errors"
)

var errForeignStatement = errors.New("this is not a statement that `sqlite3 .dump` writes, and a dump is never run; " +
	"ask for the database file or an untouched dump")

type verb uint8

const (
	harmless verb = iota
	insertRow
	createTable
	createComputed
	createTrigger
	dropTable
	deleteRows
	commit
)

// statement is a statement of a dump, or one row of an INSERT.
type statement struct {
	verb       verb
	table      []byte
	columns    []string
	cells      []Value
	offset     int // of the statement
	start, end int // of the row, with its brackets
}

func (p *sqlParser) statement() {
	var s statement
	switch {
	case p.keyword("INSERT"):
		p.insert()
		return
	case p.keyword("CREATE"):
		s = p.create()
	case p.keyword("COMMIT"), p.keyword("END"):
		s.verb = commit
	case p.keyword("DELETE") && p.keyword("FROM"):
		s = statement{verb: deleteRows, table: p.name()}
	case p.keyword("DROP") && (p.keyword("TABLE") || p.keyword("VIEW") || p.keyword("INDEX")):
		_ = p.keyword("IF") && p.keyword("EXISTS")
		s = statement{verb: dropTable, table: p.name()}
	case p.keyword("PRAGMA"), p.keyword("BEGIN"), p.keyword("ANALYZE"):
	default:
		p.word()
		p.refuse()
	}
	p.skipStatement(s.verb == createTrigger)
	p.statements = append(p.statements, s)
}

func (p *sqlParser) insert() {
	if !p.keyword("INTO") {
		p.word()
		p.refuse()
	}
	s := statement{verb: insertRow, table: p.name()}
	if p.accept('(') {
		for more := true; more && len(s.columns) <= MaxColumns; more = p.accept(',') {
			s.columns = append(s.columns, string(p.name()))
		}
		p.expect(')')
	}
	if !p.keyword("VALUES") {
		p.word()
		p.refuse()
	}
	for more := true; more && p.err == nil; more = p.accept(',') {
		p.expect('(')
		first := len(p.cells)
		s.start = p.at - 1
		for more := true; more && p.err == nil; more = p.accept(',') {
			if p.addCell(p.literal(0)); len(p.cells)-first > MaxColumns {
				p.err = errManyColumns
			}
		}
		p.expect(')')
		s.cells, s.end = p.cells[first:len(p.cells):len(p.cells)], p.at
		p.statements = append(p.statements, virtualTable(s))
	}
	p.expect(';')
}

// virtualTable recognises how a dump declares one: as a row of the schema table.
func virtualTable(s statement) statement {
	const kind, name, rootPage = 0, 1, 3
	if len(s.cells) == 5 && (string(s.table) == "sqlite_schema" || string(s.table) == "sqlite_master") &&
		s.cells[kind].Is("table") && string(s.cells[rootPage].Text) == "0" {
		return statement{verb: createComputed, table: s.cells[name].Text}
	}
	return s
}

func (p *sqlParser) create() statement {
	_ = p.keyword("TEMP") || p.keyword("TEMPORARY") || p.keyword("UNIQUE")
	virtual := p.keyword("VIRTUAL")
	kind := string(bytes.ToUpper(p.word()))
	_ = p.keyword("IF") && p.keyword("NOT") && p.keyword("EXISTS")
	name := p.name()
	switch {
	case kind == "INDEX":
		return statement{}
	case kind == "VIEW" || virtual:
		return statement{verb: createComputed, table: name}
	case kind == "TRIGGER":
		for p.err == nil && !p.keyword("ON") {
			p.skipToken()
		}
		return statement{verb: createTrigger, table: p.name()}
	case kind != "TABLE":
		p.refuse()
	}
	return p.tableDefinition(name)
}

func (p *sqlParser) tableDefinition(name []byte) statement {
	s := statement{verb: createTable, table: name}
	p.expect('(')
	for more := true; more && p.err == nil; more = p.accept(',') {
		if !p.keyword("CONSTRAINT") && !p.keyword("PRIMARY") && !p.keyword("UNIQUE") && !p.keyword("CHECK") && !p.keyword("FOREIGN") {
			s.columns = append(s.columns, string(p.name()))
		}
		if len(s.columns) > MaxColumns {
			p.err = errManyColumns
		}
		for depth := 0; p.err == nil && (depth > 0 || p.peek() != ',' && p.peek() != ')'); {
			switch {
			case p.accept('('):
				depth++
			case p.accept(')'):
				depth--
			case depth == 0 && p.keyword("AS"):
				s.verb = createComputed
			default:
				p.skipToken()
			}
		}
	}
	p.expect(')')
	return s
}

// skipStatement moves past the semicolon. A trigger's body has its own, so it ends at "; END ;".
func (p *sqlParser) skipStatement(trigger bool) {
	for p.err == nil {
		if !p.accept(';') {
			p.skipToken()
		} else if !trigger || p.keyword("END") && p.accept(';') {
			return
		}
	}
}
