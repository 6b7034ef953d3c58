package main

import (
	"bytes"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var quoted = regexp.MustCompile("`([^`]+)`")

// designTable returns the cells of the first table under a heading of docs/design.md.
func designTable(t *testing.T, heading string) (rows [][]string) {
	_, section, _ := strings.Cut(string(readFile(t, "docs/design.md")), "## "+heading+"\n")
	_, table, _ := strings.Cut(section, "---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	for line := range strings.Lines(table) {
		rows = append(rows, strings.Split(strings.TrimPrefix(line, "| "), " | "))
	}
	if len(rows) == 0 {
		t.Fatalf("no table under %q", heading)
	}
	return rows
}

// eachSource visits the program's Go files, without its tests and tools.
func eachSource(t *testing.T, visit func(dir, path string)) {
	tools := []string{".", "internal/casetest", "internal/sign/signtest", "internal/bench", "packaging", "packaging/notices"}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		dir := filepath.ToSlash(filepath.Dir(path))
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && !slices.Contains(tools, dir) {
			visit(dir, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsPointDown(t *testing.T) {
	layers := map[string]int{}
	for _, row := range designTable(t, "Packages") {
		for _, name := range quoted.FindAllStringSubmatch(row[1], -1) {
			layers[name[1]], _ = strconv.Atoi(row[0])
		}
	}
	eachSource(t, func(dir, path string) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil || layers[dir] == 0 {
			t.Fatalf("%s is in no layer of docs/design.md, or is unreadable: %v", path, err)
		}
		for _, spec := range file.Imports {
			imported, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "ledgerproof/")
			if own && (layers[imported] == 0 || layers[imported] >= layers[dir]) {
				t.Errorf("%s imports %s, which is not below it", path, imported)
			}
		}
	})
}

func TestTheCoreCanBeReadInASitting(t *testing.T) {
	lines := 0
	for _, row := range designTable(t, "What a verdict rests on") {
		for _, name := range quoted.FindAllStringSubmatch(row[0], -1) {
			lines += bytes.Count(readFile(t, name[1]), []byte("\n"))
		}
	}
	if lines == 0 || lines > 3500 {
		t.Errorf("a verdict rests on %d lines", lines)
	}
	t.Log(lines, "lines")
}

func TestOnlyFormatsKnowsTheContainers(t *testing.T) {
	named := regexp.MustCompile(`formats\.(JSON|JSONLines|CSV|SQLite|Dump|XLSX)\b`)
	eachSource(t, func(_, path string) {
		if found := named.Find(readFile(t, path)); found != nil {
			t.Errorf("%s names %s; ask for a trait", path, found)
		}
	})
}
