package formats

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// databaseRewriter updates a private copy with its triggers off, and lets VACUUM INTO build the result.
type databaseRewriter struct {
	copy       database
	files      *workspace
	keys       map[*Table]*rowKeys
	statements map[string]*sqlite3.Stmt
	indexes    []FullTextIndex
}

// rowKeys say how to address a table's rows: by rowid, or else by the columns of its primary key.
type rowKeys struct {
	where   string
	rowids  []int64
	columns []int
}

func newDatabaseRewriter(d *database) (_ *databaseRewriter, err error) {
	w := &databaseRewriter{keys: map[*Table]*rowKeys{}, statements: map[string]*sqlite3.Stmt{}}
	w.indexes = FullTextIndexes(d.all)
	w.files = newWorkspace()
	err = w.files.add(mainDatabase, d.content)
	if err == nil {
		w.copy.conn, err = openGuarded(w.files.uri(), sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	}
	if err == nil {
		err = beginWithoutJournal(w.copy.conn)
	}
	if err != nil {
		return nil, errors.Join(unwritable(err), w.Close())
	}
	return w, nil
}

// beginWithoutJournal suits a copy that is discarded after any error.
// Defensive mode insists on a journal, so it pauses.
func beginWithoutJournal(conn *sqlite3.Conn) error {
	_, pauseErr := conn.Config(sqlite3.DBCONFIG_DEFENSIVE, false)
	err := conn.Exec(`PRAGMA locking_mode=EXCLUSIVE; PRAGMA synchronous=OFF; PRAGMA journal_mode=OFF;
		PRAGMA foreign_keys=OFF; PRAGMA secure_delete=ON; BEGIN`)
	_, resumeErr := conn.Config(sqlite3.DBCONFIG_DEFENSIVE, true)
	return errors.Join(pauseErr, err, resumeErr)
}

// unwritable keeps only SQLite's error code: its message may quote the file.
func unwritable(err error) error {
	var code sqlite3.ErrorCode
	switch {
	case !errors.As(err, &code):
		return err
	case code == sqlite3.CONSTRAINT:
		return errors.New(
			"a constraint of the database refuses the marker, as a unique column does; " +
				"erase that table's rows with SQL first",
		)
	}
	return fmt.Errorf("the copy of the database cannot be written (%w)", code)
}

func (w *databaseRewriter) keysOf(t *Table) (*rowKeys, error) {
	if keys := w.keys[t]; keys != nil {
		return keys, nil
	}
	keys := new(rowKeys)
	w.keys[t] = keys
	for _, alias := range []string{"rowid", "_rowid_", "oid"} {
		keys.where = alias + "=?"
		if t.HasColumn(alias) {
			continue
		}
		stmt, _, err := w.copy.conn.Prepare("SELECT " + alias + " FROM " + QuoteName(t.Name) + " NOT INDEXED")
		if err != nil {
			break // WITHOUT ROWID
		}
		for stmt.Step() {
			keys.rowids = append(keys.rowids, stmt.ColumnInt64(0))
		}
		return keys, errors.Join(stmt.Err(), stmt.Close())
	}
	var terms []string
	err := w.copy.query("PRAGMA table_xinfo("+QuoteName(t.Name)+")", func(s *sqlite3.Stmt) {
		const place, name, inKey = 0, 1, 5
		if s.ColumnInt(inKey) > 0 {
			keys.columns, terms = append(
				keys.columns,
				s.ColumnInt(place),
			), append(
				terms,
				QuoteName(s.ColumnText(name))+"=?",
			)
		}
	})
	keys.where = strings.Join(terms, " AND ")
	return keys, err
}

func (w *databaseRewriter) Change(t *Table, index int, record *Record, values []*Value) error {
	keys, err := w.keysOf(t)
	if err != nil {
		return unwritable(err)
	}
	var terms []string
	for i, v := range values {
		if v != nil {
			terms = append(terms, QuoteName(t.Columns[i].Name)+"=?")
		}
	}
	// OR ABORT overrides a table's own ON CONFLICT REPLACE, which would delete a row.
	sql := "UPDATE OR ABORT " + QuoteName(t.Name) + " SET " + strings.Join(terms, ",") + " WHERE " + keys.where
	if w.statements[sql] == nil {
		if w.statements[sql], _, err = w.copy.conn.Prepare(sql); err != nil {
			return unwritable(err)
		}
	}
	stmt := w.statements[sql]
	parameters := slices.DeleteFunc(slices.Clone(values), func(v *Value) bool { return v == nil })
	for _, column := range keys.columns {
		parameters = append(parameters, &record.Items[column])
	}
	for i, v := range parameters {
		err = errors.Join(err, Bind(stmt, i+1, v))
	}
	if keys.rowids != nil {
		err = errors.Join(err, stmt.BindInt64(len(parameters)+1, keys.rowids[index]))
	}
	return unwritable(errors.Join(err, stmt.Exec()))
}

func (*databaseRewriter) ChangeWrapper(map[string]string) error { return nil }

func (w *databaseRewriter) Save(out io.Writer) error {
	if err := w.rebuildIndexes(); err != nil {
		return err
	}
	if err := w.copy.conn.Exec("COMMIT; VACUUM INTO 'rebuilt'"); err != nil {
		return unwritable(err)
	}
	rebuilt, err := w.files.content("rebuilt")
	if err != nil {
		return err
	}
	_, err = io.Copy(out, rebuilt)
	return err
}

func (w *databaseRewriter) Close() error {
	for _, stmt := range w.statements {
		_ = stmt.Close() // it only repeats an error of Change
	}
	return errors.Join(w.copy.conn.Close(), w.files.Close())
}
