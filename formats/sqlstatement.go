package formats

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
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
	createStrictIndex
	oddPragma
	foreignKeysOn
	dropTable
	deleteRows
	commit
)

// addsNothing is true of the statements that cannot change what was loaded before them.
func (v verb) addsNothing() bool {
	return v == harmless || v == createStrictIndex || v == oddPragma || v == foreignKeysOn
}

// statement is a statement of a dump, or one row of an INSERT.
type statement struct {
	verb                   verb
	table                  []byte
	columns                []string
	cells                  []Value
	offset                 int // of the statement
	start, end             int // of the row, with its brackets
	rowid                  Value
	hasRowid, rowidDropped bool
	afterRowid             int
	definition             *definition
	trigger                *trigger
}

func (p *sqlParser) statement() {
	var s statement
	start := p.at
	switch {
	case p.keyword("INSERT"):
		p.insert()
		return
	case p.keyword("CREATE"):
		s = p.create()
	case p.keyword("COMMIT"), p.keyword("END"):
		s.verb = commit
	case p.phrase("DELETE", "FROM"):
		s = statement{verb: deleteRows, table: p.name()}
	case p.phrase("DROP", "TABLE"), p.phrase("DROP", "VIEW"), p.phrase("DROP", "INDEX"):
		p.phrase("IF", "EXISTS")
		s = statement{verb: dropTable, table: p.name()}
	case p.keyword("PRAGMA"):
		s.verb = p.pragma()
	case p.keyword("BEGIN"), p.keyword("ANALYZE"):
	default:
		p.word()
		p.refuse()
	}
	for s.trigger == nil && p.err == nil && !p.accept(';') {
		p.skipToken()
	}
	if p.err == nil && hasShellTerminator(p.data[start:p.at]) {
		p.refuse()
	}
	p.statements = append(p.statements, s)
}

var shellTerminator = regexp.MustCompile(`(?i)^(go|/)[ \t\r\f\v]*(\n|--|/\*)`)

// hasShellTerminator finds a line, outside strings and comments, that the sqlite3
// shell takes for a semicolon. What follows would be a statement that we never saw.
func hasShellTerminator(sql []byte) bool {
	p := sqlParser{Batch: &Batch{data: sql}}
	for p.err == nil {
		c := p.peek()
		if c == '/' || c|0x20 == 'g' {
			before := bytes.TrimRight(sql[:p.at], " \t\r\f\v")
			if bytes.HasSuffix(before, []byte("\n")) && shellTerminator.Match(sql[p.at:]) {
				return true
			}
		}
		p.skipToken()
	}
	return false
}

var harmlessPragmas = []string{
	"writable_schema", "defer_foreign_keys", "user_version", "application_id", "encoding", "page_size",
	"auto_vacuum", "journal_mode", "synchronous", "cache_size", "temp_store", "locking_mode", "busy_timeout",
}

func (p *sqlParser) pragma() verb {
	if p.atKeyword(harmlessPragmas...) {
		return harmless
	}
	if !p.keyword("foreign_keys") {
		return oddPragma
	}
	p.accept('=')
	if slices.Contains([]string{"off", "false", "no", "0"}, p.nextName()) {
		return harmless
	}
	return foreignKeysOn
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
	// The shell's --preserve-rowids puts the rowid before the columns.
	s.hasRowid = len(s.columns) > 1 && slices.Contains([]string{"rowid", "_rowid_", "oid"}, s.columns[0])
	for more := true; more && p.err == nil; more = p.accept(',') {
		p.expect('(')
		first := len(p.cells)
		s.start = p.at - 1
		for more := true; more && p.err == nil; more = p.accept(',') {
			p.addCell(p.literal(0))
			if len(p.cells)-first > MaxColumns {
				p.err = errManyColumns
			}
			if s.hasRowid && len(p.cells)-first == 1 {
				s.afterRowid = p.at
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
	const kind, name, rootPage, sql = 0, 1, 3, 4
	if len(s.cells) == 5 && (string(s.table) == "sqlite_schema" || string(s.table) == "sqlite_master") &&
		s.cells[kind].Is("table") && string(s.cells[rootPage].Text) == "0" &&
		bytes.HasPrefix(s.cells[sql].Text, []byte("CREATE VIRTUAL TABLE ")) {
		return statement{verb: createComputed, table: s.cells[name].Text}
	}
	return s
}

// create refuses TEMP, since what is temporary is gone once the dump is loaded.
func (p *sqlParser) create() statement {
	unique, virtual := p.keyword("UNIQUE"), p.keyword("VIRTUAL")
	kind := string(bytes.ToUpper(p.word()))
	p.phrase("IF", "NOT", "EXISTS")
	name := p.name()
	switch {
	case kind == "INDEX":
		p.keyword("ON")
		return p.index(unique)
	case kind == "VIEW" || virtual:
		return statement{verb: createComputed, table: name}
	case kind == "TRIGGER":
		return statement{verb: createTrigger, trigger: p.trigger(name)}
	case kind != "TABLE":
		p.refuse()
	}
	return p.tableDefinition(name)
}

// index tells the indexes that can refuse a row: a unique one, and one on an expression, which can fail.
func (p *sqlParser) index(unique bool) statement {
	s := statement{table: p.name()}
	p.expect('(')
	for p.err == nil && p.peek() != ';' {
		unique = unique || p.peek() == '('
		p.skipToken()
	}
	if unique {
		s.verb = createStrictIndex
	}
	return s
}
