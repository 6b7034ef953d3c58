package formats

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// databaseSink writes one table. Its columns have no type and no constraint,
// so SQLite converts no value, and a repeated id stays for the verifier to find.
type databaseSink struct {
	Layout
	files  *workspace
	conn   *sqlite3.Conn
	insert *sqlite3.Stmt
}

func newDatabaseSink(file *os.File, layout Layout) (Sink, error) {
	if len(layout.Columns) == 0 {
		return nil, errors.New("there are no columns to make a table of")
	}
	files := newWorkspace()
	files.files[mainDatabase] = file
	conn, err := sqlite3.OpenFlags(files.uri(), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	s := &databaseSink{Layout: layout, files: files, conn: conn}
	if err := s.start(); err != nil {
		return nil, errors.Join(err, conn.Close(), files.Close())
	}
	return s, nil
}

func (s *databaseSink) start() error {
	// The file is discarded unless it is complete, so it needs no journal.
	script := "PRAGMA page_size=32768; PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; BEGIN;"
	if s.Sequence != nil {
		// SQLite keeps sqlite_sequence, through a VACUUM or a dump, only while some table has AUTOINCREMENT.
		script += fmt.Sprintf("CREATE TABLE %s(id INTEGER PRIMARY KEY AUTOINCREMENT); "+
			"INSERT INTO sqlite_sequence VALUES(%s,%d);",
			QuoteName(s.Name+"_counter"), AppendSQLLiteral(nil, new(Text(s.Name))), *s.Sequence)
	}
	columns := make([]string, len(s.Columns))
	for i, name := range s.Columns {
		columns[i] = QuoteName(name)
	}
	err := s.conn.Exec(script + "CREATE TABLE " + QuoteName(s.Name) + "(" + strings.Join(columns, ", ") + ")")
	if err == nil {
		places := strings.Repeat(",?", len(columns)-1)
		s.insert, _, err = s.conn.Prepare("INSERT INTO " + QuoteName(s.Name) + " VALUES(?" + places + ")")
	}
	return err
}

func (s *databaseSink) NewEncoder() Encoder {
	return &databaseEncoder{sink: s, order: newCellOrder(s.Columns)}
}

func (s *databaseSink) Close() (int, error) {
	return 0, errors.Join(s.insert.Close(), s.conn.Exec("COMMIT"), s.conn.Close(), s.files.Close())
}

type databaseEncoder struct {
	sink  *databaseSink
	order cellOrder
	cells []Value
	text  []byte
}

func (e *databaseEncoder) Add(record *Record) {
	for _, cell := range e.order.of(record) {
		kind, start := cell.Kind, len(e.text)
		if kind == Object || kind == Array {
			kind, e.text = String, AppendJSON(e.text, cell)
		} else {
			e.text = append(e.text, cell.Text...)
		}
		e.cells = append(e.cells, Value{Kind: kind, Text: e.text[start:]})
	}
}

func (e *databaseEncoder) Flush() error {
	insert, columns := e.sink.insert, len(e.sink.Columns)
	for i := range e.cells {
		err := Bind(insert, i%columns+1, &e.cells[i])
		if err == nil && i%columns == columns-1 {
			err = insert.Exec()
		}
		if err != nil {
			return err
		}
	}
	e.cells, e.text = e.cells[:0], e.text[:0]
	return nil
}
