package formats

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func openBytes(t *testing.T, content []byte) (*File, error) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path, Options{})
	if err == nil {
		t.Cleanup(func() { _ = f.Close() })
	}
	return f, err
}

func TestRewriteKeepsAllOtherBytes(t *testing.T) {
	for _, c := range [][2]string{
		{"[ {\"a\" : 1.50, \"b\":\"\\u00e9\" , \"c\":NaN} ]\n", "[ {\"a\" : 1.50, \"b\":\"x;'\\\"\" , \"c\":NaN} ]\n"},
		{"\ufeffa;b;c\r\n\"1;\"\"\";\"old\r\n\";3,0\r\n", "\ufeffa;b;c\r\n\"1;\"\"\";\"x;'\"\"\";3,0\r\n"},
		{"CREATE TABLE t(a,b,c);\nINSERT INTO t VALUES(X'00', replace('o\\n','\\n',char(10)),1e3);\nCOMMIT;\n",
			"CREATE TABLE t(a,b,c);\nINSERT INTO t VALUES(X'00', 'x;''\"',1e3);\nCOMMIT;\n"},
	} {
		f, err := openBytes(t, []byte(c[0]))
		if err != nil {
			t.Fatal(err)
		}
		w, err := f.NewRewriter()
		for table := range f.Tables() {
			err = errors.Join(err, table.Each(func(index int, r *Record) error {
				return w.Change(table, index, r, []*Value{nil, new(Text(`x;'"`)), nil})
			}))
		}
		var out bytes.Buffer
		if err = errors.Join(err, w.Save(&out), w.Close()); err != nil || out.String() != c[1] {
			t.Errorf("got %q, %v; want %q", out.String(), err, c[1])
		}
	}
}

func FuzzSpliceJSON(f *testing.F) {
	f.Add(`{"a": [1, "\ud800", {}], "b" : -Infinity}`, `{"a":[1,"x",{"c":null}],"é":2}`)
	f.Add(` "text" `, `[]`)
	f.Fuzz(func(t *testing.T, text, other string) {
		own, err := new(Parser).Parse([]byte(text))
		wanted, otherErr := new(Parser).Parse([]byte(other))
		if err != nil || otherErr != nil {
			return
		}
		if same := SpliceJSON([]byte(text), &own); string(same) != text {
			t.Errorf("nothing changed, and the text is %q", same)
		}
		spliced := SpliceJSON([]byte(text), &wanted)
		if got, err := new(Parser).Parse(spliced); err != nil || !bytes.Equal(AppendJSON(nil, &got), AppendJSON(nil, &wanted)) {
			t.Errorf("got %q, %v", spliced, err)
		}
	})
}

// FuzzLeftovers damages one place of a database, since whole files give the fuzzer nothing to hold on to.
func FuzzLeftovers(f *testing.F) {
	database, err := os.ReadFile("../testdata/erasure/compressed-before.db")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(uint16(0), []byte{})
	f.Add(uint16(3*1024+3), []byte{0xff, 0xff})
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		damaged := bytes.Clone(database)
		copy(damaged[int(at)%len(damaged):], damage)
		file, err := openBytes(t, damaged)
		if err != nil {
			return
		}
		shown := 0
		err = file.Leftovers(nil, func(l Leftover) { shown += len(l.Text) })
		if shown > 8*len(damaged) || len(damage) == 0 && (err != nil || shown == 0) {
			t.Errorf("%d bytes of %d are left over: %v", shown, len(damaged), err)
		}
	})
}
