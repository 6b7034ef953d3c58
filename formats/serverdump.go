package formats

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"
)

// serverDump reads the plain text of pg_dump, mysqldump and mariadb-dump. Like SQLite's, it is parsed and never run.
type serverDump struct {
	*dump
	*serverLoad
	// lastCopy and lastInsert are the openings that the next block most likely stands under.
	lastCopy, lastInsert atomic.Value
}

var (
	errServerStatement = errors.New("this is not a statement that pg_dump or mysqldump writes, " +
		"and a dump is never run; ask for an untouched dump")
	errCustomDump = errors.New("this is a dump in PostgreSQL's custom format; turn it into text with " +
		"`pg_restore -f ledger.sql FILE`, which needs no server, and check that")
	errUnnamedColumns = errors.New("the dump has rows but not the names of their columns; ask for one with the " +
		"tables' definitions, or made with --column-inserts (pg_dump) or --complete-insert (mysqldump)")
	errNoClosingLine = errors.New("the dump does not end with its tool's closing line, so it may be cut off; " +
		"ask for a complete copy, made without --compact and not edited")
)

var serverDialects = map[sqlDialect]struct {
	container        Container
	opening, closing *regexp.Regexp
}{
	postgresDialect: {
		PostgresDump,
		regexp.MustCompile(`^(--[^\n]*\n\s*)*(-- PostgreSQL database|\\restrict |SET statement_timeout)`),
		regexp.MustCompile(`\n-- PostgreSQL database (cluster )?dump complete\s+(--\s*)?(\\unrestrict \w+\s*)?$`),
	},
	mysqlDialect: {
		MySQLDump,
		regexp.MustCompile(`^(--[^\n]*\n\s*)*(-- (MySQL|MariaDB) dump|/\*M?!\d{5})`),
		regexp.MustCompile(`\n(-- Dump completed[^\n]*|/\*M?!\d+ SET \w+=@OLD_(SQL_NOTES|NOTE_VERBOSITY) \*/;)\s*$`),
	},
}

// serverOf returns the dialect of a dump that starts so, which is SQLite's unless it is a server's.
func serverOf(head []byte) sqlDialect {
	for _, dialect := range []sqlDialect{postgresDialect, mysqlDialect} {
		if serverDialects[dialect].opening.Match(head[:min(len(head), 4096)]) {
			return dialect
		}
	}
	return sqliteDialect
}

func openServerDump(f *File, dialect sqlDialect) (containerReader, error) {
	const tailSize = 1024
	tail, err := f.Source.read(nil, max(0, f.Source.Size()-tailSize), tailSize)
	if err != nil {
		return nil, err
	}
	d := &serverDump{dump: openDump(f), serverLoad: newServerLoad(dialect)}
	d.closed = serverDialects[dialect].closing.Match(tail)
	d.reader.syntax = d
	d.lastCopy.Store("")
	d.lastInsert.Store("")
	return d, nil
}

// rowRun is the opening of a COPY or an INSERT, under which rows follow.
type rowRun struct {
	opening string
	table   qualifiedName
	columns []string
	isCopy  bool
}

func startsInsert(line []byte) bool { return bytes.HasPrefix(line, []byte("INSERT INTO ")) }

func startsRow(line []byte) bool {
	return bytes.HasPrefix(line, []byte("(")) || bytes.HasPrefix(line, []byte("\t("))
}

// cut prefers the start of an INSERT or of one of its rows, as PostgreSQL leaves line ends in their texts.
func (*serverDump) cut(data []byte) int {
	last := bytes.LastIndexByte(data, '\n')
	for end, tries := last, 0; end >= 0 && tries < 32; tries++ {
		if startsInsert(data[end+1:]) || startsRow(data[end+1:]) {
			return end + 1
		}
		end = bytes.LastIndexByte(data[:end], '\n')
	}
	return last + 1
}

func (d *serverDump) guess(data []byte) string {
	switch {
	case startsInsert(data):
		return ""
	case startsRow(data):
		return d.lastInsert.Load().(string)
	}
	return d.lastCopy.Load().(string)
}

// serverParser reads a block, one statement or one row at a time.
type serverParser struct {
	sqlParser
	// open is the run whose rows come next, if any, and last the latest that there was.
	open, last *rowRun
}

func (d *serverDump) parse(b *Batch, t *Table) {
	d.mu.Lock()
	table := d.listed[t]
	d.mu.Unlock()
	names := t.columnNames()
	p := serverParser{sqlParser: sqlParser{Batch: b, dialect: d.dialect}}
	b.leaves = b.within
	if b.within != "" {
		opening := serverParser{sqlParser: sqlParser{Batch: &Batch{data: []byte(b.within)}, dialect: d.dialect}}
		opening.statement()
		p.open = opening.open
	}
	var matching *rowRun
	for {
		p.sawRunningComment, p.sawOddText, p.sawDefault = false, false, false
		if p.open == nil || !p.open.isCopy {
			p.skipBlank()
		}
		if p.at == len(b.data) && p.commentEnd == 0 && (p.err == nil || b.final) {
			b.consumed = p.at
			return
		}
		start := p.at
		s := p.step()
		if p.err != nil {
			b.failUnlessCut(start, p.cause())
			return
		}
		s.offset = start
		if s.cells != nil && table != nil && s.run.table == table.name {
			if s.run != matching && !table.takes(s.run) || len(s.cells) != len(names) {
				b.fail(start, errOtherColumns)
				return
			}
			matching = s.run
			table.typeCells(s.cells, t, names)
			b.addRecord(Value{Kind: Object, Items: s.cells}, s.start, s.end)
		}
		if s.cells != nil || s.effect != nil {
			b.steps = append(b.steps, s)
		}
		b.consumed = p.at
		b.leaves = ""
		if p.open != nil {
			b.leaves = p.open.opening
		}
	}
}

var errOtherColumns = errors.New("the row has more, fewer or other columns than its table")

func (p *serverParser) cause() error {
	switch {
	case p.at+1 >= len(p.data) && !errors.Is(p.err, ErrLimit):
		return errCutOff
	case errors.Is(p.err, errForeignStatement):
		return errServerStatement
	}
	return p.err
}

// step is a row, or a statement with its effect on the load.
type step struct {
	offset     int
	effect     effect
	run        *rowRun
	cells      []Value
	start, end int // of the row
	defaulted  bool
}

func (p *serverParser) step() step {
	switch {
	case p.open == nil:
		return step{effect: p.statement()}
	case p.open.isCopy:
		return p.copyRow()
	}
	return p.insertRow()
}

// statement reads a whole statement, or only the opening of one that has rows.
func (p *serverParser) statement() effect {
	start := p.at
	switch {
	case p.last != nil && hasPrefix(p.data[start:], p.last.opening) && !p.sawRunningComment:
		p.at += len(p.last.opening)
		p.open = p.last
		return nil
	case p.keyword("INSERT"), p.dialect == mysqlDialect && p.keyword("REPLACE"):
		p.open = p.insertOpening()
	case p.dialect == postgresDialect && p.keyword("COPY"):
		p.open = p.copyOpening()
	case p.dialect == postgresDialect:
		return p.postgresStatement()
	default:
		return p.mysqlStatement()
	}
	if p.sawRunningComment {
		p.refuse()
	}
	p.open.opening = string(p.data[start:p.at])
	p.last = p.open
	return nil
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func (p *serverParser) target() *rowRun {
	run := &rowRun{table: p.qualifiedName()}
	if !p.accept('(') {
		return run
	}
	for more := true; more && len(run.columns) <= MaxColumns; more = p.accept(',') {
		run.columns = append(run.columns, p.serverName())
	}
	p.expect(')')
	return run
}

func (p *sqlParser) require(words ...string) {
	if !p.phrase(words...) {
		p.word()
		p.refuse()
	}
}

func (p *serverParser) insertOpening() *rowRun {
	if p.dialect == mysqlDialect {
		p.keyword("IGNORE")
	}
	p.require("INTO")
	run := p.target()
	p.phrase("OVERRIDING", "SYSTEM", "VALUE")
	p.require("VALUES")
	return run
}

func (p *serverParser) copyOpening() *rowRun {
	run := p.target()
	run.isCopy = true
	p.require("FROM", "stdin")
	p.expect(';')
	if len(p.line()) > 0 {
		p.refuse()
	}
	return run
}

// line reads the rest of the line.
func (p *sqlParser) line() []byte {
	if p.err != nil {
		return nil
	}
	start := p.at
	if p.final && bytes.IndexByte(p.data[start:], '\n') < 0 {
		p.at = len(p.data)
	} else {
		p.skipPast("\n")
	}
	return bytes.TrimSuffix(bytes.TrimSuffix(p.data[start:p.at], []byte("\n")), []byte("\r"))
}

func (p *serverParser) copyRow() step {
	s := step{run: p.open, start: p.at}
	line := p.line()
	switch {
	case p.err != nil:
	case string(line) == `\.`:
		p.open = nil
	default:
		s.end = s.start + len(line)
		s.cells, p.err = p.splitCopyRow(line)
	}
	return s
}

func (p *serverParser) insertRow() step {
	p.expect('(')
	s := step{run: p.open, start: p.at - 1}
	first := len(p.cells)
	for more := true; more && p.err == nil; more = p.accept(',') {
		p.addCell(p.serverLiteral())
		if len(p.cells)-first > MaxColumns {
			p.err = errManyColumns
		}
	}
	p.expect(')')
	s.cells = p.cells[first:len(p.cells):len(p.cells)]
	s.end = p.at
	s.defaulted = p.sawDefault
	if !p.accept(',') {
		p.phrase("ON", "CONFLICT", "DO", "NOTHING")
		p.expect(';')
		p.open = nil
	}
	// MySQL's client drops a CR that is not escaped.
	rawCR := p.err == nil && p.dialect == mysqlDialect && bytes.IndexByte(p.data[s.start:s.end], '\r') >= 0
	if p.sawRunningComment || p.sawOddText || rawCR {
		p.refuse()
	}
	return s
}

func (d *serverDump) adopt(b *Batch) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if bytes.IndexByte(b.data[:b.consumed], 0) >= 0 {
		d.object("it has a zero byte, at which the client may drop the rest of the line")
	}
	var run *rowRun
	var table *serverTable
	for i := range b.steps {
		s := &b.steps[i]
		var err error
		if s.effect != nil {
			run = nil
			err = s.effect(d.serverLoad)
		} else if s.run != run {
			run = s.run
			table, err = d.startRows(run)
		}
		if err != nil {
			return atLine(b.line+countLines(b.data[:s.offset]), err)
		}
		if s.effect == nil {
			table.admit(s)
			table.countRow(b.span)
		}
	}
	if startsInsert([]byte(b.leaves)) {
		d.lastInsert.Store(b.leaves)
	} else {
		d.lastCopy.Store(b.leaves)
	}
	if !b.final {
		return nil
	}
	if b.leaves != "" || !d.closed {
		return errNoClosingLine
	}
	return d.listEmptyTables()
}

// startRows lists a table when its first rows come, since they say which columns it has in this dump.
func (d *serverDump) startRows(run *rowRun) (*serverTable, error) {
	table := d.beforeRows(run.table)
	if table.Table != nil {
		if !table.takes(run) {
			return nil, errOtherColumns
		}
		return table, nil
	}
	columns := run.columns
	if columns == nil && table.defined {
		columns = table.names()
	}
	if columns == nil {
		return nil, errUnnamedColumns
	}
	if table.defined && !slices.Equal(columns, table.names()) {
		d.fillsColumns(table)
	}
	return table, d.list(table, columns)
}

func (d *serverDump) listEmptyTables() error {
	for _, table := range d.inOrder {
		if table.Table != nil || d.named[table.name] != table || !table.defined {
			continue
		}
		if err := d.list(table, table.names()); err != nil {
			return err
		}
	}
	return nil
}

// list gives a table the name of its schema only if another has taken its own.
func (d *serverDump) list(table *serverTable, columns []string) error {
	name := table.name.name
	if d.byName[lowerASCII(name)] != nil {
		name = fmt.Sprintf("%s.%s", table.name.schema, name)
	}
	if err := d.add(name, columns, table.computed); err != nil {
		return err
	}
	t := d.all[len(d.all)-1]
	t.Container = serverDialects[d.dialect].container
	t.textOnly = !table.defined
	t.Untyped = t.textOnly
	table.listAs(t, columns)
	d.listed[t] = table
	return nil
}

func (d *serverDump) inspect(t *Table) error {
	table := d.listed[t]
	doubt := d.serverLoad.doubt(table)
	if doubt != "" {
		t.note(RowsDiffer, "Loading this dump may give other rows than it shows: %s.", doubt)
	}
	for _, r := range d.routines {
		if d.meddles(r, table.name.name) {
			t.note(Meddling, "The %s %s can rewrite or discard rows of the table.", r.kind, Label(r.name))
		}
	}
	return nil
}
