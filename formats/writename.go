package formats

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

var containerEndings = map[string]Container{
	".json": JSON, ".jsonl": JSONLines, ".ndjson": JSONLines, ".csv": CSV, ".tsv": CSV,
	".db": SQLite, ".sqlite": SQLite, ".sqlite3": SQLite, ".sql": Dump,
}

// foreignEndings promise forms that are never written.
var foreignEndings = []string{".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z"}

// NamedGzip reports whether a file's name promises gzip.
func NamedGzip(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// endingOf returns a name's ending in lower case, looking past .gz.
func endingOf(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// ContainerFor returns the container that the name of a new file asks for.
func ContainerFor(path string) (Container, error) {
	ending := endingOf(path)
	container, known := containerEndings[ending]
	if !known || container == Dump || ending == ".tsv" {
		return "", errors.New("the name's ending chooses the container: use .json, .jsonl, .csv or .db, " +
			"and add .gz to compress it")
	}
	return container, nil
}

// CheckCopyName refuses a file that a Rewriter cannot copy, and a name that promises another form than its copy has.
func (t *Table) CheckCopyName(path string) error {
	if t.Traits().ReadOnly && t.Container != Dump { // a Rewriter can splice values into SQLite's
		return fmt.Errorf("this form (%s) is read but never written, so no erased copy can be made of it; "+
			"export the ledger as JSON or CSV, and erase in that", t.Container.Title())
	}
	ending := endingOf(path)
	promised, known := containerEndings[ending]
	switch {
	case ending == endingOf(t.File.Path):
		return nil
	case known && !promised.Traits().Tabular && !t.Container.Traits().Tabular:
		return nil // people call JSON Lines .json
	case known && promised != t.Container, slices.Contains(foreignEndings, ending):
		return fmt.Errorf("the copy keeps its ledger's form (%s), so its name cannot end in %s; choose another name",
			t.Container.Title(), ending)
	}
	return nil
}

// Compress has write fill out with gzip.
func Compress(out io.Writer, write func(io.Writer) error) error {
	packer := gzip.NewWriter(out)
	err := write(packer)
	return errors.Join(err, packer.Close())
}
