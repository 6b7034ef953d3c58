package casetest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"ledgerproof/formats"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// inTestdata finds a file of the module's testdata from any package's folder.
func inTestdata(t testing.TB, name string) string {
	dir, err := os.Getwd()
	check(t, err)
	for !exists(filepath.Join(dir, "go.mod")) {
		if dir == filepath.Dir(dir) {
			t.Fatal("the test does not run inside the module")
		}
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, "testdata", filepath.FromSlash(name))
}

// Read returns a file of testdata. One that is stored as NAME.gz is unpacked.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	file := inTestdata(t, name)
	if exists(file) {
		content, err := os.ReadFile(file)
		check(t, err)
		return content
	}
	packed, err := os.ReadFile(file + ".gz")
	check(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	content, err := io.ReadAll(reader)
	check(t, err)
	return content
}

// Key returns the key in a file of testdata.
func Key(t testing.TB, name string) []byte { return bytes.TrimSuffix(Read(t, name), []byte("\n")) }

// Write makes a temporary file, and returns its path.
func Write(t testing.TB, name string, content []byte) string {
	file := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(file, content, 0o600))
	return file
}

// Copy makes a temporary copy of a file of testdata, with its -wal if it has one.
func Copy(t testing.TB, name string) string {
	t.Helper()
	file := Write(t, path.Base(name), Read(t, name))
	if wal := inTestdata(t, name+"-wal"); exists(wal) || exists(wal+".gz") {
		check(t, os.WriteFile(file+"-wal", Read(t, name+"-wal"), 0o600))
	}
	return file
}

// AfterSQL makes a copy of a database of testdata, and runs statements on it.
func AfterSQL(t testing.TB, name, statements string) string {
	t.Helper()
	const inOneFile = "PRAGMA locking_mode=EXCLUSIVE; PRAGMA synchronous=OFF; PRAGMA journal_mode=DELETE;"
	file := Copy(t, name)
	conn, err := sqlite3.Open(formats.FileURI(file))
	check(t, err)
	check(t, errors.Join(conn.Exec(inOneFile+statements), conn.Close()))
	return file
}

// Lines returns the lines of a file of testdata, each with its line end.
func Lines(t testing.TB, name string) [][]byte { return slices.Collect(bytes.Lines(Read(t, name))) }

// WriteLines makes a temporary file of some of Lines.
func WriteLines(t testing.TB, lines [][]byte) string {
	return Write(t, "ledger", slices.Concat(lines...))
}

// Record is a record to edit. Its numbers keep their spelling.
type Record map[string]any

// Records reads a JSON array of testdata.
func Records(t testing.TB, name string) []Record {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(Read(t, name)))
	decoder.UseNumber()
	var records []Record
	check(t, decoder.Decode(&records))
	return records
}

// WriteJSON makes a temporary file of a value.
func WriteJSON(t testing.TB, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	check(t, err)
	return Write(t, "ledger.json", text)
}

// Without takes a member out of every record, as an export that leaves a column out does.
func Without(member string, records []Record) []Record {
	for _, record := range records {
		delete(record, member)
	}
	return records
}
