package formats

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func saved(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "export")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// readTable returns the records of the first table, or of the named one, as JSON.
func readTable(path, name string, options Options) (records []string, err error) {
	f, err := Open(path, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	for t, err := range f.Tables() {
		if err != nil {
			return nil, err
		}
		if name != "*" && !t.Named(name) {
			continue
		}
		t.Claim([]Column{{"n", NumberCell}, {"id", IntegerCell}})
		if _, err := t.Sample(1); err != nil {
			return nil, err
		}
		if err := t.Each(func(_ int, r *Record) error {
			records = append(records, string(AppendJSON(nil, &r.Value)))
			return nil
		}); err != nil {
			return nil, err
		}
		break
	}
	_, err = f.Finish()
	return records, err
}

func zipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return out.String()
}

func withBlockSize(t testing.TB, size int) {
	old := blockSize
	blockSize = size
	t.Cleanup(func() { blockSize = old })
}

func TestEveryContainerGivesTheSameRecords(t *testing.T) {
	want := []string{`{"id":1,"text":"é \"q\" it's\r\nx","n":1.5}`, `{"id":2,"text":"","n":null}`}
	lines := strings.Join(want, "\n")
	csv := "id,text,n\n1,\"é \"\"q\"\" it's\r\nx\",1.5\n2,,\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(csv)
	dump := func(text string) string {
		return "PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\nCREATE TABLE t(id INTEGER, \"text\" TEXT DEFAULT 'a,b', n REAL, CHECK(n>0));\n" +
			"INSERT INTO t VALUES(1," + text + ",1.5);\nINSERT INTO \"t\" VALUES(2,'',NULL);\n" +
			"CREATE TRIGGER x AFTER INSERT ON t BEGIN SELECT 1; SELECT ';'; END;\nCOMMIT;\n"
	}
	for name, content := range map[string]string{
		"array":          "[" + strings.Join(want, ",") + "]",
		"wrapper":        `{"total":NaN,"list":[1],"data":{"rows":[` + strings.Join(want, " ,\n") + `]},"after":1}`,
		"lines":          lines,
		"untidy lines":   "\ufeff\r\n" + strings.Join(want, "\r\n\r\n") + "\r\n \r\n",
		"lines cr":       strings.Join(want, "\r") + "\r",
		"no line ends":   strings.Join(want, ""),
		"jq stream":      strings.ReplaceAll(lines, `{"id"`, "{\n \"id\""),
		"gzip":           zipped(lines),
		"csv":            csv,
		"csv utf-16":     utf16,
		"csv in gzip":    zipped("\ufeff" + csv),
		"csv title":      "Log, second quarter\n\n" + strings.Replace(csv, "id,text,n", " ID ,text, N", 1) + ",,\n",
		"csv semicolons": "sep=;\r\nid;text;n\r\n1;\"é \"\"q\"\" it's\r\nx\";1,5\r\n2;\"\";",
		"csv spaced":     "id, text, n\n1, \"é \"\"q\"\" it's\r\nx\", 1.5\n2, , \n",
		"csv cr":         "id\ttext\tn\r1\t\"é \"\"q\"\" it's\r\nx\"\t1.5\r2\t\t\r",
		"iterdump":       dump("'é \"q\" it''s\r\nx'"),
		"dump replace":   dump(`replace(replace('é "q" it''s\r(\n0)x','\r',char(13)),'(\n0)',char(10))`),
		"dump unistr":    dump(`unistr('\u00e9 "q" it''s\u000d\u000ax')`),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := readTable(saved(t, content), "*", Options{})
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("got %q, %v", got, err)
			}
			piped, err := readTable("-", "*", Options{Stdin: strings.NewReader(content)})
			if err != nil || !slices.Equal(piped, want) {
				t.Errorf("from standard input: got %q, %v", piped, err)
			}
		})
	}
}

func TestUnreadableInputNamesItsCause(t *testing.T) {
	const table, hash = "BEGIN;\nCREATE TABLE t(a,b);\n", "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	for _, c := range []struct{ content, cause string }{
		{"", "empty"},
		{"\ufeff \n", "empty"},
		{`[{"a":1},{"a":`, "cut off"},
		{`[{"a":1},`, "cut off"},
		{`{"rows":[{"a":1}]`, "cut off"},
		{`[{"a":1},]`, "not valid JSON"},
		{"[{\"a\":1},\n{\"a\":01}]", "line 2: the text is not valid JSON"},
		{`[{"a":-NaN}]`, "not valid JSON"},
		{`[{"a":1}] [{"a":2}]`, "after the JSON document"},
		{`{"rows":[{"a":1}]} {"rows":[]}`, "after the JSON document"},
		{`{"rows":[{"a":1}],"rows":[]}`, "member twice"},
		{`[{"a":1},2]`, "not a JSON object"},
		{"{\"a\":1}\n{\"a\":", "line 2: the last line is cut off"},
		{"[{\"a\":\"caf\xe9\"}]", "not UTF-8; name its encoding"},
		{"a,b\n1,caf\xe9\n", "line 2: the text is not UTF-8"},
		{"a,b\n1,\"open", "cut off"},
		{"a,b\n1," + hash + "\n2," + hash[:20], "cut off"},
		{"a,b\n1,2,3\n", "3 cells and the header 2"},
		{"a,b,A\n1,2,3\n", "repeats"},
		{"1,x," + hash + "\nid,a,hash\n2,y," + hash + "\n", "above the header"},
		{"just some words\n", "not JSON"},
		{"PK\x03\x04", "zip"},
		{zipped(`[{"a":1}]`)[:20], "gzip data is cut off"},
		{table + "INSERT INTO t VALUES(1,2);\n", "no closing COMMIT"},
		{table + "INSERT INTO t VALUES(1,'x", "cut off"},
		{table + "INSERT INTO t VALUES(1);\nCOMMIT;\n", "1 values and its table 2"},
		{table + "UPDATE t SET a=1;\nCOMMIT;\n", "line 3: this is not a statement"},
		{table + "DELETE FROM t;\nCOMMIT;\n", "never run"},
		{table + "ATTACH 'other' AS o;\nCOMMIT;\n", "never run"},
		{table + "INSERT OR REPLACE INTO t VALUES(1,2);\nCOMMIT;\n", "never run"},
		{table + "INSERT INTO t VALUES(1,readfile('x'));\nCOMMIT;\n", "never run"},
		{table + "INSERT INTO t VALUES(1,replace('aa','a','aaaa'));\nCOMMIT;\n", "never run"},
		{table + "COMMIT;\nINSERT INTO t VALUES(1,2);\n", "after the dump's COMMIT"},
		{sqliteMagic + strings.Repeat("x", 5000), "damaged"},
		{`[{"a":1e1000001}]`, "exponent"},
		{`[{"a":` + strings.Repeat("[", 2000), "nested more than"},
		{`[{"a":` + strings.Repeat("9", 6000) + "}]", "number has more than"},
		{`[{"a":[` + strings.Repeat("0,", MaxValues) + "0]}]", "more than 1048576 values"},
	} {
		if _, err := readTable(saved(t, c.content), "*", Options{}); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.60q: got %v, want %q", c.content, err, c.cause)
		}
	}
}

func TestNamedEncoding(t *testing.T) {
	got, err := readTable(saved(t, "a,b\n1,caf\xe9\n"), "*", Options{Encoding: "windows-1252"})
	if err != nil || got[0] != `{"a":"1","b":"café"}` {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNumbersAsSpreadsheetsSpellThem(t *testing.T) {
	for _, c := range []struct {
		kind       CellType
		cell, want string
	}{
		{NumberCell, " 86,523 ", "86.523"}, {NumberCell, "1.234,5", "1234.5"}, {NumberCell, "1,234.5", "1234.5"},
		{NumberCell, "1.0E-05", "1.0E-05"}, {NumberCell, "Inf", "Infinity"}, {NumberCell, "n/a", `"n/a"`}, {NumberCell, "", "null"},
		{IntegerCell, "1,234", "1234"}, {IntegerCell, "12 345", "12345"}, {OptionalCell, "", "null"}, {TextCell, "", `""`},
	} {
		cell := Text(c.cell)
		if TypeCell(&cell, c.kind); string(AppendJSON(nil, &cell)) != c.want {
			t.Errorf("%q: got %s, want %s", c.cell, AppendJSON(nil, &cell), c.want)
		}
	}
}

// The values imitate record boundaries, so that many guessed cuts are wrong.
func TestSplittingForTheCoresChangesNothing(t *testing.T) {
	decoys := []string{`},{"id":1}`, "\n", `"`, "'", ",", "\nINSERT INTO t VALUES(1,2);\n", "é", "plain words", strings.Repeat("long", 200)}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		var want, objects, rows, inserts []string
		for id := range 150 {
			var text []byte
			for range random.IntN(5) {
				text = append(text, decoys[random.IntN(len(decoys))]...)
			}
			object := fmt.Sprintf(`{"id":%d,"text":%s`, id, AppendString(nil, text, EscapeLeast))
			want, objects = append(want, object+"}"), append(objects, object+`,"x":[{"id":NaN},{"id":-Infinity}]}`)
			rows = append(rows, fmt.Sprintf(`%d,"%s"`, id, bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))))
			inserts = append(inserts, fmt.Sprintf("INSERT INTO t VALUES(%d,'%s');\n", id, bytes.ReplaceAll(text, []byte("'"), []byte("''"))))
		}
		withBlockSize(t, 40+random.IntN(600))
		for content, want := range map[string][]string{
			"[" + strings.Join(objects, ",") + "]":                                       objects,
			`{"rows":[` + strings.Join(objects, " , ") + `],"more":[{"id":1},{"id":2}]}`: objects,
			"id,text\r\n" + strings.Join(rows, "\r\n"):                                   want,
			"BEGIN;CREATE TABLE t(id,text);\n" + strings.Join(inserts, "") + "COMMIT;":   want,
		} {
			if got, err := readTable(saved(t, content), "*", Options{}); err != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d, %.20q: %d records, %v", seed, content, len(got), err)
			}
		}
	}
}

func TestScanPassesOverWhatIsNotWanted(t *testing.T) {
	withBlockSize(t, 100)
	content := "\ufeff" + strings.Repeat("{\"a\":\"some text\"}\n", 100)
	f, err := Open(saved(t, content), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	table, _ := f.Table("")
	var lines []int
	for _, wanted := range []Wanted{nil, func(first, count int) bool { return first <= 70 && 70 < first+count }} {
		lines = nil
		err = errors.Join(err, table.Scan(wanted, func() Worker {
			return Worker{Commit: func(b *Batch) error {
				for i, r := range b.Records {
					if lines = append(lines, r.Line); r.Line != b.First+i+1 {
						t.Errorf("record %d is on line %d", b.First+i, r.Line)
					}
				}
				return nil
			}}
		}))
	}
	if err != nil || !slices.Contains(lines, 71) || len(lines) > 10 {
		t.Errorf("read lines %v, %v", lines, err)
	}
	sum := sha256.Sum256([]byte(content))
	if inputs, err := f.Finish(); err != nil || inputs[0].SHA256 != hex.EncodeToString(sum[:]) {
		t.Errorf("got %v, %v", inputs, err)
	}
}

func TestAFileThatChangesIsAnError(t *testing.T) {
	path := saved(t, "{\"a\":1}\n{\"a\":2}\n")
	f, err := Open(path, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	table, _ := f.Table("")
	err = table.Each(func(int, *Record) error { return os.WriteFile(path, []byte("{\"a\":3}\n"), 0o600) })
	if !errors.Is(err, errChanged) {
		t.Errorf("got %v", err)
	}
}

func TestAPanicInAWorkerIsAnError(t *testing.T) {
	f, err := Open(saved(t, `[{"a":1}]`), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	table, _ := f.Table("")
	if err := table.Each(func(int, *Record) error { panic("broken") }); !errors.Is(err, ErrInternal) {
		t.Errorf("got %v", err)
	}
}
