package formats

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"
)

// inspect makes sure that a query finds the rows that a scan does. Queries go
// through indexes and through the inner pages of the table, and a scan reads neither.
func (d *database) inspect(t *Table) error {
	const writeVersion, wal = 18, 2
	header, err := t.File.Source.read(nil, 0, databaseHeader)
	if err != nil {
		return err
	}
	if header[writeVersion] == wal && len(t.File.Sidecars) == 0 {
		t.note(WALMissing, "The database keeps a write-ahead log, and no -wal file with content lies beside it. "+
			"Its newest rows may be in such a file that was not handed over.")
	}
	t.noteMeddling(d.triggers)
	if d.treesAgree(t) {
		return nil
	}
	sound, err := d.checkIntegrity(t)
	switch {
	case t.File.ctx.Err() != nil:
		return t.File.ctx.Err()
	case err != nil:
		t.note(RowsDiffer, "The table's indexes could not be checked, "+
			"so a query may be shown other rows than those that were.")
	case !sound:
		t.note(RowsDiffer, "The table fails SQLite's integrity check: an index or a page disagrees with its rows, "+
			"so a query may be shown other rows than those that were checked.")
	}
	return nil
}

// checkIntegrity takes up to twenty times as long as the rest of a check.
func (d *database) checkIntegrity(t *Table) (sound bool, err error) {
	defer limitEvaluation(d.conn, t.File, d.content.Size())()
	err = d.conn.Exec("PRAGMA cache_size=-16000; PRAGMA ignore_check_constraints=ON")
	if err != nil {
		return false, err
	}
	err = d.query("PRAGMA integrity_check("+QuoteName(t.Name)+")", func(s *sqlite3.Stmt) {
		sound = s.ColumnText(0) == "ok"
	})
	return sound, err
}

// index is an index of plain columns under the collation BINARY.
type index struct {
	root       uint32
	unique     bool
	columns    []int
	descending []bool
	// inTable and inIndex are sums of a hash of each entry, which no order changes.
	inTable, inIndex uint64
}

// tableLayout is what the schema says of how a table is stored.
type tableLayout struct {
	root    uint32
	indexes []*index
	// rowid is the column that is stored as the rowid, or -1.
	rowid int
	// defaults marks the columns that are not null in a row from before they were added.
	defaults []bool
}

// treesAgree is the quick way to accept a table whose indexes are all plain.
func (d *database) treesAgree(t *Table) bool {
	layout, plain := d.layoutOf(t)
	if !plain {
		return false
	}
	var walks sync.WaitGroup
	indexesSound := true
	walks.Go(func() {
		for _, x := range layout.indexes {
			indexesSound = indexesSound && walkTree(d.content, x.root, treeWalk{entry: x.entries()})
		}
	})
	// A table's pages mostly lie in order.
	ahead := &readAhead{SectionReader: d.content, reached: new(atomic.Int64)}
	sound := walkTree(io.NewSectionReader(ahead, 0, d.content.Size()), layout.root, treeWalk{row: layout.rows()})
	walks.Wait()
	for _, x := range layout.indexes {
		sound = sound && x.inTable == x.inIndex
	}
	return sound && indexesSound
}

func walkTree(content *io.SectionReader, root uint32, w treeWalk) bool {
	var err error
	w.pages, err = newPages(content, nil)
	w.allowance = content.Size()
	return err == nil && w.visit(root, 0)
}

func (d *database) layoutOf(t *Table) (layout tableLayout, plain bool) {
	layout = tableLayout{root: d.roots[lowerASCII(t.Name)], rowid: -1}
	plain = true
	var keys, indexedColumns int
	keyIndexed := false
	err := d.query("PRAGMA table_xinfo("+QuoteName(t.Name)+")", func(s *sqlite3.Stmt) {
		const defaultValue, primaryKey = 4, 5
		layout.defaults = append(layout.defaults, s.ColumnType(defaultValue) != sqlite3.NULL)
		if s.ColumnInt(primaryKey) > 0 {
			layout.rowid = s.ColumnInt(0)
			keys++
		}
	})
	err = errors.Join(err, d.query("PRAGMA index_list("+QuoteName(t.Name)+")", func(s *sqlite3.Stmt) {
		const name, unique, origin, partial = 1, 2, 3, 4
		x := &index{root: d.roots[lowerASCII(s.ColumnText(name))], unique: s.ColumnBool(unique)}
		layout.indexes = append(layout.indexes, x)
		keyIndexed = keyIndexed || s.ColumnText(origin) == "pk"
		plain = plain && !s.ColumnBool(partial) && d.readIndex(x, s.ColumnText(name))
		indexedColumns += len(x.columns)
	}))
	if keys > 1 || keyIndexed {
		layout.rowid = -1
	}
	return layout, plain && err == nil && indexedColumns <= maxKeyColumns
}

func (d *database) readIndex(x *index, name string) (plain bool) {
	plain = true
	err := d.query("PRAGMA index_xinfo("+QuoteName(name)+")", func(s *sqlite3.Stmt) {
		const column, descending, collation, key = 1, 3, 4, 5
		if s.ColumnBool(key) {
			x.columns = append(x.columns, s.ColumnInt(column))
			x.descending = append(x.descending, s.ColumnBool(descending))
			plain = plain && s.ColumnInt(column) >= 0 && lowerASCII(s.ColumnText(collation)) == "binary"
		}
	})
	return plain && err == nil
}

// rows adds each row to the sums of the entries that it should have.
func (l *tableLayout) rows() func(int64, []byte) bool {
	needed := 0
	for _, x := range l.indexes {
		for _, column := range x.columns {
			needed = max(needed, column+1)
		}
	}
	var fields []field
	return func(rowid int64, record []byte) (ok bool) {
		fields, _, ok = splitRecord(fields[:0], record, needed)
		for _, x := range l.indexes {
			sum := uint64(0)
			for _, column := range x.columns {
				switch {
				case column == l.rowid:
					sum = foldInteger(sum, rowid)
				case column < len(fields):
					sum = fields[column].fold(sum)
				default:
					sum = field{}.fold(sum)
					ok = ok && !l.defaults[column]
				}
			}
			x.inTable += foldInteger(sum, rowid)
		}
		return ok
	}
}

// entries sums the index's entries, and accepts each that stands where a look-up expects it.
func (x *index) entries() func([]byte) bool {
	var fields, previous []field
	var own, kept []byte
	return func(record []byte) (ok bool) {
		own = append(own[:0], record...) // the page may be gone by the next entry
		var rest []byte
		fields, rest, ok = splitRecord(fields[:0], own, len(x.columns)+2)
		// A query takes the rowid from the entry's last bytes, whatever the header says.
		if !ok || len(fields) != len(x.columns)+1 || len(rest) > 0 || !fields[len(x.columns)].isInteger() {
			return false
		}
		sum := uint64(0)
		for _, f := range fields {
			sum = f.fold(sum)
		}
		x.inIndex += sum
		ok = len(previous) == 0 || x.precedes(previous, fields)
		fields, previous = previous, fields
		own, kept = kept, own
		return ok
	}
}

func (x *index) precedes(a, b []field) bool {
	mayRepeat := !x.unique
	for i, descending := range x.descending {
		if order := a[i].compare(b[i]); order != 0 {
			return order > 0 == descending
		}
		mayRepeat = mayRepeat || a[i].class() == nullClass
	}
	rowid := len(x.columns)
	return mayRepeat && a[rowid].compare(b[rowid]) < 0
}
