package formats

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// dump reads the text of `sqlite3 .dump`. It is parsed and never run, so any
// statement that would change the rows on loading is refused.
type dump struct {
	file      *File
	reader    *textReader
	committed bool

	mu     sync.Mutex // a scan adds tables while its workers look others up
	all    []*Table
	byName map[string]*Table

	load loading
}

var dumpStart = regexp.MustCompile(
	`(?is)^(--[^\n]*\n\s*|/\*.*?\*/\s*)*(PRAGMA \w+ ?=|BEGIN( TRANSACTION)?;|CREATE TABLE )`)

func isDump(head []byte) bool {
	return dumpStart.Match(head[:min(len(head), 4096)]) || serverOf(head) != sqliteDialect
}

func openDump(f *File) *dump {
	d := &dump{file: f, byName: map[string]*Table{}}
	d.load.tables = map[*Table]*loadedTable{}
	d.reader = newTextReader(&Table{File: f}, d, 0, 1)
	return d
}

// tables reads on only until one more table has appeared.
func (d *dump) tables(yield func(*Table) bool) error {
	for offered := 0; ; {
		for ; offered < len(d.all); offered++ {
			if !yield(d.all[offered]) {
				return nil
			}
		}
		if d.reader.done.Load() {
			return nil
		}
		err := d.reader.scan(&Table{}, nil, func() Worker {
			return Worker{Commit: func(*Batch) error {
				d.mu.Lock()
				defer d.mu.Unlock()
				if len(d.all) > offered {
					return Stop
				}
				return nil
			}}
		})
		if err != nil && !errors.Is(err, Stop) {
			return err
		}
		if d.reader.failure != nil {
			return d.reader.failure
		}
	}
}

func (*dump) cut(data []byte) int { return bytes.LastIndex(data, []byte("\nINSERT INTO ")) + 1 }

func (*dump) parse(b *Batch, t *Table) {
	names := t.columnNames()
	for {
		p := sqlParser{Batch: b, at: b.consumed}
		p.skipBlank()
		if p.at == len(b.data) && (p.err == nil || b.final) {
			b.consumed = p.at
			return
		}
		start, first := p.at, len(b.statements)
		p.statement()
		if p.err != nil {
			b.statements = b.statements[:first]
			if p.at+1 >= len(b.data) && !errors.Is(p.err, ErrLimit) {
				p.err = errCutOff
			}
			b.failUnlessCut(start, p.err)
			return
		}
		b.consumed = p.at
		for i := first; i < len(b.statements); i++ {
			s := &b.statements[i]
			s.offset = start
			if s.verb != insertRow || t.scan == nil || string(s.table) != t.Name && !t.Named(string(s.table)) {
				continue
			}
			s.dropRowid(len(names))
			if err := s.nameCells(t, names); err != nil {
				b.fail(start, err)
				return
			}
			b.addRecord(Value{Kind: Object, Items: s.cells}, s.start, s.end)
		}
	}
}

// dropRowid takes out a rowid that is none of the table's columns.
func (s *statement) dropRowid(columns int) {
	if !s.hasRowid || len(s.cells) != columns+1 {
		return
	}
	s.rowid = s.cells[0]
	s.cells, s.columns, s.start = s.cells[1:], s.columns[1:], s.afterRowid
	s.rowidDropped = true
}

func (s *statement) nameCells(t *Table, names [][]byte) error {
	if len(s.cells) != len(names) || s.columns != nil && len(s.columns) != len(names) {
		return fmt.Errorf("the INSERT has %d values and its table %d columns", len(s.cells), len(names))
	}
	for i := range s.cells {
		if s.columns != nil && s.columns[i] != t.Columns[i].Name &&
			foldName(s.columns[i]) != foldName(t.Columns[i].Name) {
			return errors.New("the INSERT lists other columns than its table, or lists them in another order")
		}
		s.cells[i].Name = names[i]
	}
	return nil
}

func (d *dump) adopt(b *Batch) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.load.hasNUL = d.load.hasNUL || bytes.IndexByte(b.data[:b.consumed], 0) >= 0
	var last *Table
	for i := range b.statements {
		s := &b.statements[i]
		if last == nil || string(s.table) != last.Name {
			last = d.byName[lowerASCII(string(s.table))]
		}
		if err := d.apply(s, last, b.span); err != nil {
			return atLine(b.line+countLines(b.data[:s.offset]), err)
		}
	}
	if b.final && !d.committed {
		return errors.New("the dump has no closing COMMIT, so it is cut off; ask for a complete copy")
	}
	return nil
}

func (d *dump) apply(s *statement, t *Table, where span) error {
	internal := t == nil && s.verb != createTable || s.verb == createTable || s.verb == deleteRows
	internal = internal && strings.HasPrefix(strings.ToLower(string(s.table)), "sqlite_")
	switch {
	case d.committed && s.verb.addsNothing():
	case d.committed:
		return errors.New("there is a statement after the dump's COMMIT; ask for the dump as it was written")
	case s.verb == commit:
		d.committed = true
	case s.verb == createTable && (t == nil || !internal), s.verb == createComputed:
		if t != nil {
			return errors.New("a table is created twice")
		}
		return d.create(s)
	case s.verb == createTrigger:
		d.load.triggers = append(d.load.triggers, s.trigger)
		if on := d.byName[s.trigger.table]; on != nil {
			on.Triggers++
		}
	case s.verb == createStrictIndex && t != nil:
		d.load.tables[t].strictIndex = true
	case s.verb == oddPragma:
		d.load.pragma = true
	case s.verb == foreignKeysOn:
		d.load.foreignKeys = true
	case s.verb == dropTable && t != nil, s.verb == deleteRows && (!internal || t != nil && t.count() > 0):
		return errForeignStatement
	case s.verb == insertRow:
		return d.count(s, t, internal, where)
	}
	return nil
}

func (d *dump) create(s *statement) error {
	if s.definition == nil {
		return d.add(string(s.table), nil, true)
	}
	err := d.add(string(s.table), s.definition.names(), s.verb == createComputed)
	if err == nil {
		t := d.all[len(d.all)-1]
		t.AutoIncrement = s.definition.autoIncrement
		d.load.tables[t].define(s.definition)
	}
	return err
}

// internalColumns are those of SQLite's own tables, which a dump fills without creating them.
var internalColumns = map[string][]string{
	"sqlite_sequence": {"name", "seq"},
	"sqlite_stat1":    {"tbl", "idx", "stat"},
	"sqlite_stat4":    {"tbl", "idx", "neq", "nlt", "ndlt", "sample"},
}

// count takes note of a row.
func (d *dump) count(s *statement, t *Table, internal bool, where span) error {
	if t == nil && !internal {
		return errors.New("an INSERT comes before its CREATE TABLE")
	}
	if t == nil {
		columns := internalColumns[strings.ToLower(string(s.table))]
		if columns == nil {
			return errForeignStatement
		}
		if err := d.add(string(s.table), columns, false); err != nil {
			return err
		}
		t = d.all[len(d.all)-1]
	}
	d.load.admit(s, t)
	t.countRow(where)
	return nil
}

// countRow adds a row that stands in a stretch of a dump.
func (t *Table) countRow(where span) {
	if n := len(t.spans); n == 0 || t.spans[n-1].offset != where.offset {
		where.first, where.count = t.count(), 0
		t.spans = append(t.spans, where)
	}
	t.spans[len(t.spans)-1].count++
}

func (d *dump) add(name string, columns []string, computed bool) error {
	if len(d.all) == MaxTables {
		return errManyTables
	}
	t := &Table{File: d.file, Container: Dump, Name: name, Computed: computed, scan: d.reader.scan}
	seen := map[string]bool{}
	for _, column := range columns {
		if seen[strings.ToLower(column)] {
			return errors.New("a table has two columns of one name")
		}
		seen[strings.ToLower(column)] = true
		t.Columns = append(t.Columns, Column{Name: column})
	}
	d.all = append(d.all, t)
	d.byName[lowerASCII(name)] = t
	d.load.tables[t] = new(loadedTable)
	return nil
}
