package formats

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

// withTable opens a file, reads it to its end, and hands over its table t.
func withTable(path string, use func(*Table) error) error {
	f, err := Open(path, Options{})
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	table, err := f.Table("t")
	if err != nil || table == nil {
		return errors.Join(err, errors.New("no table t"))
	}
	if _, err := f.Finish(); err != nil {
		return err
	}
	return use(table)
}

func wantOddities(t *testing.T, path string, want ...OddityKind) {
	t.Helper()
	err := withTable(path, func(table *Table) error {
		got, err := table.Oddities()
		if !slices.EqualFunc(got, want, func(o Oddity, kind OddityKind) bool { return o.Kind == kind }) {
			t.Errorf("got %v, want the kinds %v", got, want)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func walkAccepts(t *testing.T, path string) (accepted bool) {
	t.Helper()
	err := withTable(path, func(table *Table) error {
		accepted = table.File.reader.(*database).treesAgree(table)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return accepted
}

func contentOf(t testing.TB, sql string) []byte {
	content, err := os.ReadFile(liveDatabase(t, sql))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// mixedRows has every class and width of value, and texts that overflow pages.
const mixedRows = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<400)
	INSERT INTO t(id,a,b) SELECT (i-50)*i*1000+i, CASE i%7 WHEN 0 THEN NULL WHEN 1 THEN (1<<(i%64))-i%2 WHEN 2 THEN i/-4.0
	WHEN 3 THEN 'é👍'||i WHEN 4 THEN zeroblob(i%9) WHEN 5 THEN i*1e17 ELSE i%2 END,
	i||hex(zeroblob(CASE i%100 WHEN 0 THEN 40000 ELSE i END)) FROM n;`

func TestTheQuickWalkAcceptsOrdinaryDatabases(t *testing.T) {
	const plain = "CREATE TABLE t(id INTEGER PRIMARY KEY, a, b TEXT UNIQUE); CREATE INDEX x ON t(a DESC, id);" + mixedRows
	for name, sql := range map[string]string{
		"small pages":   "PRAGMA page_size=512;" + plain,
		"large pages":   "PRAGMA page_size=65536;" + plain,
		"utf-16le":      "PRAGMA encoding='UTF-16le';" + plain,
		"utf-16be":      "PRAGMA encoding='UTF-16be';" + plain,
		"auto-vacuum":   "PRAGMA page_size=1024; PRAGMA auto_vacuum=FULL;" + plain + "DELETE FROM t WHERE id%3=0",
		"updated":       plain + "UPDATE t SET a=b WHERE id%2; DELETE FROM t WHERE id%5=0; ANALYZE",
		"in a wal":      "PRAGMA journal_mode=WAL;" + plain,
		"added column":  plain + "ALTER TABLE t ADD c; ALTER TABLE t ADD d DEFAULT 1; CREATE INDEX y ON t(c)",
		"empty":         "CREATE TABLE t(a UNIQUE)",
		"no index":      "CREATE TABLE t(id,a,b);" + mixedRows,
		"real column":   "CREATE TABLE T(id REAL PRIMARY KEY, a REAL, b); CREATE INDEX Mixed ON t(a);" + mixedRows,
		"two-part key":  "CREATE TABLE t(id INTEGER, a, b, PRIMARY KEY(id, a));" + mixedRows,
		"key not rowid": "CREATE TABLE t(id INTEGER PRIMARY KEY DESC, a, b);" + mixedRows,
		"stored column": "CREATE TABLE t(id, c AS (id+1) STORED UNIQUE, a, b UNIQUE);" + mixedRows,
	} {
		t.Run(name, func(t *testing.T) {
			if !walkAccepts(t, liveDatabase(t, sql)) {
				t.Error("it was left to the slow integrity check")
			}
		})
	}
}

func TestSQLiteAcceptsWhatTheWalkDoesNotKnow(t *testing.T) {
	const plain = "CREATE TABLE t(id, a, b);" + mixedRows
	for name, sql := range map[string]string{
		"without rowid": "CREATE TABLE t(id PRIMARY KEY, a, b UNIQUE) WITHOUT ROWID;" + mixedRows,
		"default":       plain + "ALTER TABLE t ADD c NOT NULL DEFAULT 'x'; CREATE INDEX x ON t(c)",
		"expressions":   plain + "CREATE INDEX x ON t(json_extract(id, '$'), b COLLATE NOCASE) WHERE a > 1",
	} {
		t.Run(name, func(t *testing.T) { wantOddities(t, liveDatabase(t, sql)) })
	}
}

func TestForgedTrees(t *testing.T) {
	const size = 512
	const small = "PRAGMA page_size=512; CREATE TABLE t(a); CREATE INDEX x ON t(a); INSERT INTO t VALUES('p'),('q'),('r');"
	t.Run("inner key", func(t *testing.T) {
		content := contentOf(t, "PRAGMA page_size=512; CREATE TABLE t(a,b);"+strings.Replace(manyRows, "3000", "30", 1))
		root := content[size:]
		root[int(root[12])<<8|int(root[13])+4]--
		wantOddities(t, saved(t, string(content)), RowsDiffer)
	})
	t.Run("a byte after the rowid", func(t *testing.T) {
		content := contentOf(t, small)
		page := content[2*size:]
		cell := bytes.Index(page, []byte("\x05\x03\x0f\x01r\x03"))
		page[cell]++ // the entry now ends in the first byte of the next cell
		wantOddities(t, saved(t, string(content)), RowsDiffer)
	})
	t.Run("a second root", func(t *testing.T) {
		wantOddities(t, liveDatabase(t, small+`CREATE TABLE u(a); CREATE INDEX y ON u(a); PRAGMA writable_schema=ON;
			UPDATE sqlite_schema SET name='X', tbl_name='t', sql=NULL WHERE name='y'`), RowsDiffer)
	})
}

func TestTriggersThatMeddle(t *testing.T) {
	for trigger, meddles := range map[string]bool{
		"BEFORE DELETE ON t BEGIN SELECT RAISE(ABORT, 'UPDATE t'); END":                             false,
		"BEFORE DELETE ON t BEGIN SELECT RAISE(IGNORE); END":                                        false,
		"BEFORE UPDATE ON t WHEN new.a\n/\n2 BEGIN SELECT CASE WHEN 1 THEN RAISE(FAIL,'') END; END": false,
		"AFTER INSERT ON t BEGIN REPLACE INTO u VALUES(new.a); END":                                 false,
		"AFTER UPDATE ON u BEGIN INSERT INTO t VALUES(replace(new.a,'a','b')); END":                 false,
		"BEFORE INSERT ON t BEGIN SELECT RAISE(IGNORE); END":                                        true,
		"BEFORE INSERT ON t BEGIN INSERT INTO t VALUES(new.a); END":                                 true,
		"AFTER INSERT ON u BEGIN INSERT OR REPLACE INTO [T] VALUES(1); END":                         true,
		"AFTER INSERT ON u BEGIN INSERT INTO t VALUES(1) ON CONFLICT DO UPDATE SET a=2; END":        true,
		"AFTER DELETE ON main.u BEGIN DELETE/**/FROM 't'; END":                                      true,
	} {
		t.Run(trigger, func(t *testing.T) {
			var want []OddityKind
			if meddles {
				want = append(want, Meddling)
			}
			wantOddities(t, liveDatabase(t, "CREATE TABLE t(a UNIQUE); CREATE TABLE u(a); CREATE TRIGGER g "+trigger), want...)
		})
	}
}

func dumpOf(table string, rows ...string) string {
	text := "BEGIN;\nCREATE TABLE t" + table + ";\n"
	for _, row := range rows {
		if strings.HasSuffix(row, ";") {
			text += row + "\n"
		} else {
			text += "INSERT INTO t VALUES(" + row + ");\n"
		}
	}
	return text + "COMMIT;\n"
}

var honestDumps = []string{
	dumpOf("(a TEXT UNIQUE)", "'a'", "'A'", "'a '", "'12e45678'", "'13e45678'", "'1'", "'1.0'", "NULL", "NULL"),
	dumpOf("(a UNIQUE)", "1", "'1'", "x'31'", "9007199254740993", "9007199254740992"),
	dumpOf("(a COLLATE NOCASE, b, UNIQUE((a) COLLATE BINARY DESC, 'b'))", "'a','b'", "'A','b'", "'ab',''"),
	dumpOf("(a BIGINT PRIMARY KEY, b DECIMAL(10, 2) DEFAULT -1 NOT NULL)", "'x',1"),
	dumpOf("(a INTEGER PRIMARY KEY) WITHOUT ROWID", "'x'"),
	dumpOf("(a ANY, b INT, c REAL, d BLOB, e TEXT) STRICT", "'007',1,2.0,x'',''"),
	dumpOf("(a DEFAULT '\ngo\n' /*\n/\n*/)", "1"),
	dumpOf("(a CHECK(a IN ('x', 'oid')), b CHECK(length(b) = 0), c REFERENCES u, CHECK(json_valid(t.c)))", "'x','',1.5"),
	dumpOf("(a)", "1", "CREATE TRIGGER g BEFORE INSERT ON t BEGIN SELECT RAISE(ABORT,''); END;",
		"CREATE TABLE u(a);", "INSERT INTO u VALUES(1);"),
	"PRAGMA foreign_keys = 'off';" + dumpOf("(a REFERENCES u)", "1") + "PRAGMA foreign_keys = on;\nPRAGMA optimize;",
}

var misleadingDumps = []string{
	dumpOf("(a UNIQUE COLLATE NOCASE)", "'a'", "'A'"),
	dumpOf("(a, UNIQUE(A COLLATE rtrim))", "'a'", "'a '"),
	dumpOf("(a UNIQUE)", "1", "1.0"),
	dumpOf("(a TEXT UNIQUE)", "1", "'1'"),
	dumpOf("(a REAL UNIQUE)", "9007199254740993", "9007199254740992"),
	dumpOf("(a INTEGER PRIMARY KEY)", "'x'"),
	dumpOf("(a INTEGER PRIMARY KEY)", "2", "1", "2"),
	dumpOf("(a PRIMARY KEY) WITHOUT ROWID", "NULL"),
	dumpOf("(a ANY)", "'007'"),
	dumpOf("(a BLOB) STRICT", "'x'"),
	dumpOf("(a CHECK(a < 2))", "1", "2"),
	dumpOf("(a CHECK(rowid < 2))", "1", "2"),
	dumpOf("(a CHECK(last_insert_rowid() < 2))", "1", "2", "3"),
	dumpOf("(a)", "INSERT INTO t(rowid,a) VALUES('x',1);"),
	dumpOf("(a)", "1", "CREATE TABLE u(a NOT NULL ON CONFLICT ROLLBACK);", "INSERT INTO u VALUES(NULL);"),
	dumpOf("(a)", "1", "CREATE VIEW v AS SELECT 1;",
		"CREATE TRIGGER g INSTEAD OF INSERT ON v BEGIN INSERT INTO t VALUES(2); END;", "INSERT INTO v VALUES(1);"),
	dumpOf("(a)", "1", "CREATE TABLE u(a);", "CREATE TRIGGER g AFTER INSERT ON u BEGIN DELETE FROM u; END;",
		"CREATE TRIGGER h AFTER DELETE ON u BEGIN INSERT INTO t VALUES(2); END;", "INSERT INTO u VALUES(1);"),
	dumpOf("(a)", "-- \x00;", "1"),
}

// loadsAsRead runs a dump in SQLite, and compares the rows of t with those that we read.
func loadsAsRead(t *testing.T, dump string) bool {
	path := liveDatabase(t, "")
	conn, err := sqlite3.Open(FileURI(path))
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(conn.Exec("PRAGMA synchronous=OFF; PRAGMA foreign_keys=OFF;"+dump), conn.Close())
	loaded, loadedErr := readTable(path, "t", Options{})
	read, readErr := readTable(saved(t, dump), "t", Options{})
	return errors.Join(err, loadedErr, readErr) == nil && slices.Equal(loaded, read)
}

func TestADumpIsDoubtedIfSQLiteLoadsOtherRows(t *testing.T) {
	for i, dump := range slices.Concat(honestDumps, misleadingDumps) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			honest := i < len(honestDumps)
			if loadsAsRead(t, dump) != honest {
				t.Fatalf("SQLite does not bear out the case:\n%s", dump)
			}
			if honest {
				wantOddities(t, saved(t, dump))
			} else {
				wantOddities(t, saved(t, dump), RowsDiffer)
			}
		})
	}
}

func FuzzDumpDefinitions(f *testing.F) {
	for _, dump := range slices.Concat(honestDumps, misleadingDumps) {
		f.Add(dump)
	}
	f.Fuzz(func(t *testing.T, dump string) {
		parseTrigger("g", "t", dump)
		err := withTable(saved(t, dump), func(table *Table) error {
			_, err := table.Oddities()
			return err
		})
		if errors.Is(err, ErrInternal) {
			t.Fatal(err)
		}
	})
}

// Whatever the walk accepts, a look-up must find the rows that a scan does.
func FuzzTreeWalk(f *testing.F) {
	whole := contentOf(f, `PRAGMA page_size=512; CREATE TABLE t(a, b); CREATE INDEX x ON t(a);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<60)
		INSERT INTO t SELECT iif(i%2, i*100.5, hex(zeroblob(i))), zeroblob(600*(i=9)) FROM n`)
	f.Add(uint16(0), []byte{})
	f.Add(uint16(1020), []byte{0x80, 0x80, 0xff})
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		content := slices.Clone(whole)
		copy(content[512+int(at)%(len(content)-512):], patch)
		_ = withTable(saved(t, string(content)), func(table *Table) error {
			d := table.File.reader.(*database)
			if !d.treesAgree(table) {
				return nil
			}
			// SQLite may refuse the file, which shows nobody other rows.
			return d.query(`SELECT count(*) FROM t AS s NOT INDEXED WHERE a IS NOT NULL AND (
				NOT EXISTS (SELECT 1 FROM t INDEXED BY x WHERE a = s.a AND +rowid = s.rowid) OR
				NOT EXISTS (SELECT 1 FROM t WHERE rowid = s.rowid))`, func(s *sqlite3.Stmt) {
				if missed := s.ColumnInt(0); missed > 0 {
					t.Errorf("a look-up misses %d rows", missed)
				}
			})
		})
	})
}
