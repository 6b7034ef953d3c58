package recipe_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

const testdata = "../../testdata/recipes"

var sampleKey = func() []byte {
	key, _ := os.ReadFile(filepath.Join(testdata, "hmac.key"))
	return []byte(strings.TrimSpace(string(key)))
}()

// sample returns the file that a real writer wrote, and the options that it needs.
func sample(t *testing.T, name string) (string, verify.Options) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testdata, "ledgers", name+".*"))
	if len(paths) != 1 {
		t.Fatalf("%s has %d samples", name, len(paths))
	}
	if slices.Contains([]string{"agent-bom", "agentmesh-filesink", "air-trust"}, name) {
		return paths[0], verify.Options{Keys: [][]byte{sampleKey}}
	}
	return paths[0], verify.Options{}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ledger")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// linesOf returns a ledger's records as JSON Lines, and the description that they were read by.
func linesOf(path string, options verify.Options) (lines []string, d *ledger.Description) {
	l := must(verify.Open(context.Background(), options, formats.InputAt(path, nil)))
	defer func() { _ = l.Close() }()
	d = must(l.Description, l.Each(nil, func(row *ledger.Row, _ *ledger.Entry) error {
		if row.Table.Traits().RawLines {
			lines = append(lines, string(row.Raw))
		} else {
			lines = append(lines, string(formats.AppendJSON(nil, &row.Value)))
		}
		return nil
	}))
	return lines, d
}

// outcome words a result as its verdict and each finding's code and position.
func outcome(t *testing.T, options verify.Options, paths ...string) string {
	t.Helper()
	result, err := verify.Files(options, paths...)
	if err != nil {
		return "error: " + err.Error()
	}
	words := []string{string(result.Verdict)}
	result.Findings = slices.DeleteFunc(result.Findings, func(f finding.Finding) bool { return f.Severity == finding.Note })
	for _, f := range result.Findings {
		words = append(words, fmt.Sprintf("%s@%d", f.Code, f.Position))
	}
	return strings.Join(words, " ")
}

func expect(t *testing.T, want string, options verify.Options, paths ...string) {
	t.Helper()
	if got := outcome(t, options, paths...); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func sha(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// chain writes count records. Each call gets its number, from 1, and the hash before it.
func chain(count int, genesis string, record func(n int, link string) (line, hash string)) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i], genesis = record(i+1, genesis)
	}
	return lines
}

func replaced(lines []string, position int, old, with string) []string {
	lines = slices.Clone(lines)
	lines[position-1] = strings.Replace(lines[position-1], old, with, 1)
	return lines
}

func reversed(lines []string) []string {
	lines = slices.Clone(lines)
	slices.Reverse(lines)
	return lines
}
