package formats

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"
	"github.com/segmentio/asm/utf8"
)

const sqliteMagic = "SQLite format 3\x00"

// database reads a file through real SQLite, so that it sees the rows that
// everyone else sees. SQLite gets a reader and no path: it can write nothing.
type database struct {
	vfsName  string
	conn     *sqlite3.Conn
	content  *io.SectionReader
	merged   io.Closer // the private copy that has the sidecars applied
	all      []*Table
	roots    map[string]uint32 // the first page of each table and index, by its name in lower case
	triggers []*trigger
	digested chan struct{}
}

func openDatabase(f *File) (_ containerReader, err error) {
	d := &database{vfsName: rand.Text(), content: f.Source.SectionReader, digested: make(chan struct{})}
	defer func() {
		if err != nil {
			_ = d.Close()
		}
	}()
	if endsInsidePage(f.Source) {
		return nil, errors.New("the database is damaged or cut off: it ends in the middle of a page; " +
			"ask for a complete copy")
	}
	if err := d.applySidecars(f); err != nil {
		return nil, err
	}
	// SQLite reads pages out of order, so the digest makes a pass of its own.
	go func() {
		defer close(d.digested)
		_ = f.Source.feed(f.Source.Size(), nil) // Input meets any error again.
	}()
	readervfs.Create(d.vfsName, &readAhead{SectionReader: d.content, reached: &f.Source.reached})
	if d.conn, err = openGuarded("file:"+d.vfsName+"?vfs=reader", sqlite3.OPEN_READONLY); err != nil {
		return nil, damaged(err)
	}
	// A scan never returns to a page, and a small cache stays inside the core's own.
	if err := d.conn.Exec("PRAGMA cache_size=8"); err != nil {
		return nil, damaged(err)
	}
	return d, damaged(d.readSchema(f))
}

// endsInsidePage finds the cut that SQLite does not: it reads zeros for the rest of the page.
func endsInsidePage(source *Source) bool {
	const pageSize, pageCount = 16, 28
	header, _ := source.read(nil, 0, databaseHeader)
	if len(header) < databaseHeader {
		return true
	}
	size := int64(header[pageSize])<<8 | int64(header[pageSize+1])<<16
	declared := size * int64(binary.BigEndian.Uint32(header[pageCount:]))
	return size > 0 && source.Size()%size != 0 && source.Size() < declared
}

// openGuarded opens a database whose schema is not trusted.
func openGuarded(name string, flags sqlite3.OpenFlag) (*sqlite3.Conn, error) {
	conn, err := sqlite3.OpenFlags(name, flags|sqlite3.OPEN_URI)
	if err != nil {
		return nil, err
	}
	for option, on := range map[sqlite3.DBConfig]bool{
		sqlite3.DBCONFIG_DEFENSIVE: true, sqlite3.DBCONFIG_TRUSTED_SCHEMA: false,
		sqlite3.DBCONFIG_ENABLE_VIEW: false, sqlite3.DBCONFIG_ENABLE_TRIGGER: false,
	} {
		if _, err := conn.Config(option, on); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	conn.Limit(sqlite3.LIMIT_LENGTH, MaxRecordSize)
	return conn, nil
}

// damaged keeps only SQLite's error code: its message may quote the file.
func damaged(err error) error {
	var code sqlite3.ErrorCode
	switch {
	case !errors.As(err, &code):
		return err
	case code == sqlite3.TOOBIG:
		return errLargeRecord
	}
	return fmt.Errorf("the database is damaged or cut off (%w); ask for a complete copy", code)
}

// QuoteName quotes a table or column name for SQL.
func QuoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (d *database) query(sql string, row func(*sqlite3.Stmt)) error {
	stmt, _, err := d.conn.Prepare(sql)
	if err != nil {
		return err
	}
	for rows := 0; stmt.Step(); rows++ {
		if rows > 10*MaxTables {
			return errors.Join(errManyTables, stmt.Close())
		}
		row(stmt)
	}
	return errors.Join(stmt.Err(), stmt.Close())
}

func (d *database) readSchema(f *File) error {
	d.roots = map[string]uint32{}
	triggersOn := map[string]int{}
	err := d.query("SELECT lower(type), name, tbl_name, rootpage, sql FROM sqlite_schema", func(s *sqlite3.Stmt) {
		kind, name, root := s.ColumnText(0), s.ColumnText(1), uint32(s.ColumnInt64(3))
		if root != 0 {
			d.noteRoot(name, root)
		}
		switch kind {
		case "index":
		case "trigger":
			g := parseTrigger(name, s.ColumnText(2), s.ColumnText(4))
			d.triggers = append(d.triggers, g)
			triggersOn[g.table]++
		default:
			computed := kind == "view" || root == 0
			d.all = append(d.all, &Table{File: f, Container: SQLite, Name: name, Computed: computed, scan: d.scan})
		}
	})
	if len(d.all) > MaxTables {
		return errManyTables
	}
	for _, t := range d.all {
		t.Triggers = triggersOn[lowerASCII(t.Name)]
		if err == nil && !t.Computed {
			err = d.readColumns(t)
		}
	}
	return err
}

// noteRoot leaves a name that occurs twice without a root: a second row can
// point an index to other pages. SQLite ignores a name's case and all after a NUL.
func (d *database) noteRoot(name string, root uint32) {
	name, _, _ = strings.Cut(lowerASCII(name), "\x00")
	if _, twice := d.roots[name]; twice {
		root = 0
	}
	d.roots[name] = root
}

func (d *database) readColumns(t *Table) error {
	return d.query("PRAGMA table_xinfo("+QuoteName(t.Name)+")", func(s *sqlite3.Stmt) {
		const primaryKey, hiddenOrVirtual, stored = 5, 6, 3
		name, hidden := s.ColumnText(1), s.ColumnInt(hiddenOrVirtual)
		t.Columns = append(t.Columns, Column{Name: name})
		t.Computed = t.Computed || hidden != 0 && hidden != stored
		if s.ColumnBool(primaryKey) {
			_, _, _, _, t.AutoIncrement, _ = d.conn.TableColumnMetadata("main", t.Name, name) // the column exists
		}
	})
}

func (d *database) tables(yield func(*Table) bool) error {
	for _, t := range d.all {
		if !yield(t) {
			break
		}
	}
	return nil
}

// scan steps through the table once, as `SELECT *` does for anyone. Splitting
// it by rowid would silently skip rows under a damaged interior page.
func (d *database) scan(t *Table, wanted Wanted, newWorker func() Worker) error {
	stmt, _, err := d.conn.Prepare("SELECT * FROM " + QuoteName(t.Name) + " NOT INDEXED")
	if err != nil {
		return damaged(err)
	}
	defer func() { _ = stmt.Close() }()
	rows := &rowReader{
		stmt:      stmt,
		table:     t,
		wanted:    wanted,
		seen:      t.seen,
		allowance: 16*d.content.Size() + MaxRecordSize,
	}
	names := t.columnNames()
	parse := func(b *Batch) { finishRows(b, names) }
	return stages{ctx: t.File.ctx, fill: rows.fill, parse: parse, coreFree: d.digested}.run(newWorker)
}

type rowReader struct {
	stmt   *sqlite3.Stmt
	table  *Table
	wanted Wanted
	seen   seenRows // before this scan
	index  int
	values []sqlite3.Value
	done   bool
	// allowance ends a scan of pages that are linked in many times over.
	allowance int64
}

// seenRows says how far any scan has stepped through a table.
type seenRows struct {
	count int
	all   bool
}

func (r *rowReader) wantsNext() bool { return r.index >= r.seen.count || r.wanted(r.index, 1) }

// fill reads a run of wanted rows.
func (r *rowReader) fill(b *Batch) error {
	t := r.table
	if r.seen.all && r.index < r.seen.count && !r.wanted(r.index, r.seen.count-r.index) {
		return io.EOF
	}
	for !r.wantsNext() && r.step() {
	}
	if r.done && r.stmt.Err() == nil {
		return io.EOF
	}
	b.First = r.index
	// Counting each cell as a few bytes bounds a batch of empty rows too.
	for len(b.text)+16*len(b.cells) < blockSize && r.wantsNext() && r.step() {
		start := len(b.text)
		for _, v := range r.row() {
			readCell(b, v)
		}
		if len(b.text)-start > MaxRecordSize {
			return errLargeRecord
		}
	}
	if err := t.File.checkDensity(b.text); err != nil {
		return err
	}
	r.allowance -= int64(len(b.text) + len(b.cells))
	if r.allowance < 0 {
		return damaged(sqlite3.CORRUPT)
	}
	if r.index >= t.seen.count {
		t.seen = seenRows{r.index, r.done && r.stmt.Err() == nil}
	}
	return damaged(r.stmt.Err())
}

// row returns the values of the present row. They are handles on a block of
// SQLite's registers, so while the first stays in its place all do.
func (r *rowReader) row() []sqlite3.Value {
	if len(r.values) == 0 || r.values[0] != r.stmt.ColumnValue(0) {
		r.values = r.values[:0]
		for column := range r.table.Columns {
			r.values = append(r.values, r.stmt.ColumnValue(column))
		}
	}
	return r.values
}

func (r *rowReader) step() bool {
	// A statement that is stepped after its end starts again.
	r.done = r.done || !r.stmt.Step()
	if !r.done {
		r.index++
	}
	return !r.done
}

// readCell takes a value, which costs less than asking the statement for type,
// text and length. SQLite allows that where it is built without threads, as here.
func readCell(b *Batch, v sqlite3.Value) {
	kind, start := Null, len(b.text)
	switch v.Type() {
	case sqlite3.TEXT:
		kind, b.text = String, append(b.text, v.RawText()...)
	case sqlite3.INTEGER:
		kind, b.text = Number, strconv.AppendInt(b.text, v.Int64(), 10)
	case sqlite3.FLOAT:
		kind, b.text = Number, AppendFloat(b.text, v.Float())
	case sqlite3.BLOB:
		kind, b.text = Blob, append(b.text, v.RawBlob()...)
	}
	b.addCell(kind, b.text[start:len(b.text):len(b.text)])
}

// finishRows makes records of the cells, outside the step that the cores take in turn.
func finishRows(b *Batch, names [][]byte) {
	// The cells lie end to end, so each is UTF-8 if the whole is and none starts inside a character.
	allUTF8 := utf8.Valid(b.text)
	for cells := b.cells; len(cells) > 0; cells = cells[len(names):] {
		for i, name := range names {
			cell := &cells[i]
			cell.Name, allUTF8 = name, allUTF8 && (len(cell.Text) == 0 || cell.Text[0]&0xC0 != 0x80)
		}
		b.Records = append(b.Records, Record{Value: Value{Kind: Object, Items: cells[:len(names):len(names)]}})
	}
	for i := range b.Records {
		b.Records[i].AllUTF8 = allUTF8
	}
}

func (d *database) Close() (err error) {
	err = d.conn.Close()
	readervfs.Delete(d.vfsName)
	if d.merged != nil {
		err = errors.Join(err, d.merged.Close())
	}
	return err
}

// readAhead serves neighbouring pages from one read.
type readAhead struct {
	*io.SectionReader
	window  []byte
	offset  int64
	reached *atomic.Int64
}

func (r *readAhead) Size() (int64, error) { return r.SectionReader.Size(), nil }

func (r *readAhead) ReadAt(p []byte, offset int64) (int, error) {
	const size = 128 << 10
	end := r.offset + int64(len(r.window))
	if offset >= end && offset-end < size && len(p) < size {
		r.reached.Store(offset)
		r.window = slices.Grow(r.window[:0], size)[:size]
		n, _ := r.SectionReader.ReadAt(r.window, offset) // a short read falls through
		r.window, r.offset, end = r.window[:n], offset, offset+int64(n)
	}
	if offset >= r.offset && offset+int64(len(p)) <= end {
		return copy(p, r.window[offset-r.offset:]), nil
	}
	r.window, r.offset = r.window[:0], offset+int64(len(p))
	return r.SectionReader.ReadAt(p, offset)
}
