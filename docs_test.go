package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ledgerproof/internal/cli"
	"ledgerproof/verify/finding"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/findings.md")

func readFile(t *testing.T, path string) []byte {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

func TestFindingsPageIsTheCatalogue(t *testing.T) {
	const path, marker = "docs/findings.md", "<!-- From the catalogue: go test . -run FindingsPage -update -->\n"
	page := readFile(t, path)
	introduction, _, _ := bytes.Cut(page, []byte(marker))
	want := bytes.NewBufferString(string(introduction) + marker)
	var severity finding.Severity
	for _, e := range finding.Catalogue() {
		if e.Severity != severity {
			severity = e.Severity
			fmt.Fprintf(want, "\n## %s%ss\n\n| Code | Meaning | Innocent causes | Next step |\n|---|---|---|---|\n", strings.ToUpper(string(severity[:1])), severity[1:])
		}
		fmt.Fprintf(want, "| `%s` | **%s.** %s | %s | %s |\n", e.Code, e.Title, e.Meaning, e.Innocent, cli.NextStep(e))
	}
	if *update {
		if err := os.WriteFile(path, want.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(page, want.Bytes()) {
		t.Error("docs/findings.md is out of date; run: go test . -run FindingsPage -update")
	}
}

// TestREADME runs each command of the README in turn. The lines shown under one must be in its output.
func TestREADME(t *testing.T) {
	command := regexp.MustCompile(`^(?:\$ )?(?:go run \.|ledgerproof) ([^#]*)(?:# exits (\d))?`)
	var script strings.Builder
	inBlock, commands := false, 0
	for line := range strings.SplitSeq(string(readFile(t, "README.md")), "\n") {
		switch match := command.FindStringSubmatch(line); {
		case strings.HasPrefix(line, "```"):
			inBlock = line != "```"
		case inBlock && match != nil:
			commands++
			fmt.Fprintf(&script, "exits %.1s ledgerproof %s\n", match[2]+"0", strings.ReplaceAll(match[1], "testdata/", "$TESTDATA/"))
		case inBlock && line != "" && line != "..." && !strings.HasPrefix(line, "go "):
			fmt.Fprintf(&script, "stdout '%s'\n", strings.NewReplacer("'", "''", "testdata/", ".*").Replace(regexp.QuoteMeta(line)))
		}
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "readme.txtar"), []byte(script.String()), 0o600); err != nil || commands < 3 {
		t.Fatal(commands, err)
	}
	testscript.Run(t, scriptParams(t, dir))
}

func TestLinksInTheDocsLeadToFiles(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[#)]`).FindAllSubmatch(readFile(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
