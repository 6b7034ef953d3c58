package formats

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

// liveDatabase runs SQL and leaves the connection open, as a running writer does.
func liveDatabase(t testing.TB, sql string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "odd name?#%.db")
	conn, err := sqlite3.Open(FileURI(path))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	if err := conn.Exec("PRAGMA synchronous=OFF;" + sql); err != nil {
		t.Fatal(err)
	}
	return path
}

func folderContent(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	content := map[string]string{}
	for _, entry := range entries {
		data, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
		content[entry.Name()], err = string(data), errors.Join(err, readErr)
	}
	if err != nil {
		t.Fatal(err)
	}
	return content
}

const manyRows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<3000) INSERT INTO t SELECT i, hex(zeroblob(40)) FROM n;"

func TestDatabasesAreReadAsSQLiteSeesThemAndLeftAlone(t *testing.T) {
	const create = "CREATE TABLE t(a,b); INSERT INTO t VALUES(150.0,'é'||char(0));"
	const first = `{"a":150.0,"b":"é\u0000"}`
	for name, c := range map[string]struct {
		sql  string
		want []string
	}{
		"types":        {create + "INSERT INTO t VALUES(9e999,x'ff'),(-7,NULL)", []string{first, `{"a":Infinity,"b":"ff"}`, `{"a":-7,"b":null}`}},
		"utf-16":       {"PRAGMA encoding='UTF-16be';" + create, []string{first}},
		"added column": {"CREATE TABLE t(a); INSERT INTO t VALUES(1); ALTER TABLE t ADD b DEFAULT 'd'", []string{`{"a":1,"b":"d"}`}},
		"only in wal":  {"PRAGMA journal_mode=WAL;" + create, []string{first}},
		"hot journal":  {create + "PRAGMA cache_size=2; BEGIN; UPDATE t SET a=0;" + manyRows, []string{first}},
		"view":         {"CREATE VIEW t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n", nil},
		"generated":    {"CREATE TABLE t(a, b AS (zeroblob(a))); INSERT INTO t VALUES(1)", nil},
		"virtual":      {"PRAGMA writable_schema=ON; INSERT INTO sqlite_schema VALUES('table','t','t',0,'CREATE VIRTUAL TABLE t USING csv(filename=x)')", nil},
	} {
		t.Run(name, func(t *testing.T) {
			path, temporary := liveDatabase(t, c.sql), t.TempDir()
			t.Setenv("TMPDIR", temporary)
			before := folderContent(t, filepath.Dir(path))
			if got, err := readTable(path, "t", Options{}); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("got %.200q, %v", got, err)
			}
			if !maps.Equal(before, folderContent(t, filepath.Dir(path))) || len(folderContent(t, temporary)) > 0 {
				t.Error("a file was changed or left behind")
			}
		})
	}
}

// scanDatabase scans the table t once for each choice of rows, and visits the records of the last scan.
func scanDatabase(t *testing.T, sql string, visit func(index int, r *Record), choices ...Wanted) {
	f, err := Open(liveDatabase(t, sql), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	table, err := f.Table("t")
	for i := 0; err == nil && i < len(choices); i++ {
		err = table.Scan(choices[i], func() Worker {
			return Worker{Commit: func(b *Batch) error {
				for j := 0; i == len(choices)-1 && j < len(b.Records); j++ {
					visit(b.First+j, &b.Records[j])
				}
				return nil
			}}
		})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestADatabaseIsReadAgainRowByRow(t *testing.T) {
	for _, want := range [][]int{{0}, {2999}, {5, 6, 1500, 2998}, nil} {
		var got []int
		scanDatabase(t, "CREATE TABLE t(a,b);"+manyRows, func(index int, r *Record) {
			if a, _ := r.Get("a").Int(); a == int64(index+1) {
				got = append(got, index)
			}
		}, nil, func(first, count int) bool {
			return slices.ContainsFunc(want, func(index int) bool { return first <= index && index < first+count })
		})
		if !slices.Equal(got, want) {
			t.Errorf("read rows %v, want %v", got, want)
		}
	}
}

func TestACharacterSplitOverTwoCellsIsNotUTF8(t *testing.T) {
	for cells, want := range map[string]bool{"'é','x'": true, "CAST(x'c3' AS TEXT),CAST(x'a9' AS TEXT)": false, "'x',CAST(x'c3' AS TEXT)": false} {
		got := !want
		scanDatabase(t, "CREATE TABLE t(a,b); INSERT INTO t VALUES("+cells+")", func(_ int, r *Record) { got = r.AllUTF8 }, nil)
		if got != want {
			t.Errorf("%s: got %v", cells, got)
		}
	}
}

func TestDamagedDatabasesNeverCrash(t *testing.T) {
	whole, err := os.ReadFile(liveDatabase(t, "PRAGMA page_size=512; CREATE TABLE t(a,b);"+manyRows))
	if err != nil {
		t.Fatal(err)
	}
	refused := 0
	for seed := range uint64(60) {
		random, damaged := rand.New(rand.NewPCG(seed, 0)), slices.Clone(whole)
		for range 30 {
			damaged[512*random.IntN(len(damaged)/512)+random.IntN(24)] = byte(random.Uint32())
		}
		_, err := readTable(saved(t, string(damaged[:len(damaged)-int(seed%3)*512])), "t", Options{})
		if errors.Is(err, ErrInternal) {
			t.Errorf("seed %d: %v", seed, err)
		} else if err != nil {
			refused++
		}
	}
	if refused < 40 {
		t.Errorf("only %d of 60 were refused, though 40 are cut off", refused)
	}
}
