package scratch

import (
	"crypto/sha256"
	"io"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		must(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func wantFolder(t *testing.T, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	must(t, err)
	got := map[string]string{}
	for _, entry := range entries {
		content, _ := os.ReadFile(entry.Name())
		got[entry.Name()] = string(content)
	}
	if !maps.Equal(got, want) {
		t.Errorf("the folder holds %v, want %v", got, want)
	}
}

func start(t *testing.T, path, content string) *Output {
	out, err := NewOutput(path, true)
	must(t, err)
	t.Cleanup(out.Discard)
	_, err = out.WriteString(content)
	must(t, err)
	return out
}

func TestAnOutputCanBeReadBeforeItHasAName(t *testing.T) {
	inFolderWith(t, nil)
	out := start(t, "copy", "text")
	file, err := Open(out.Name())
	must(t, err)
	if got, _ := io.ReadAll(file); string(got) != "text" || file.Close() != nil {
		t.Errorf("read %q", got)
	}
	if runtime.GOOS != "windows" {
		wantFolder(t, nil)
	}
	must(t, Publish(out))
	out.Discard()
	wantFolder(t, map[string]string{"copy": "text"})
}

func TestOutputsAreReplacedTogetherOrNotAtAll(t *testing.T) {
	t.Cleanup(func() { rename = os.Rename })
	old := map[string]string{"a": "old", "c": "old"}
	const moves = 5
	for failing := 1; failing <= moves+1; failing++ {
		inFolderWith(t, old)
		calls := 0
		rename = func(from, to string) error {
			calls++
			if calls == failing {
				return fs.ErrPermission
			}
			return os.Rename(from, to)
		}
		outputs := []*Output{start(t, "a", "new"), start(t, "b", "new"), start(t, "c", "new")}
		err := Publish(outputs...)
		for _, out := range outputs {
			out.Discard()
		}
		if failing > moves {
			must(t, err)
			wantFolder(t, map[string]string{"a": "new", "b": "new", "c": "new"})
		} else if wantFolder(t, old); err == nil {
			t.Errorf("move %d failed without an error", failing)
		}
	}
}

func TestNamesThatAreRefused(t *testing.T) {
	inFolderWith(t, map[string]string{
		"live.db": "", "live.db-wal": "", "packed.db.gz": "", "packed.db-wal.gz": "",
		"piped": "", "stale.db-journal": "",
	})
	if os.Symlink("live.db", "link") != nil || os.Link("live.db", "twin") != nil || os.Symlink(".", "here") != nil {
		t.Skip("this system makes no links")
	}
	stdin := os.Stdin
	t.Cleanup(func() { os.Stdin = stdin })
	os.Stdin, _ = os.Open("piped")
	defer func() { _ = os.Stdin.Close() }()
	for _, c := range []struct{ out, input, says string }{
		{"live.db", "link", "is an input"},
		{"link", "live.db", "is an input"},
		{"twin", "live.db", "is an input"},
		{"live.db-wal", "link", "is an input"},
		{"packed.db-wal.gz", "packed.db.gz", "is an input"},
		{"piped", "-", "is an input"},
		{"here/live.db-journal", "live.db", "part of an input"},
		{"stale.db", "piped", "stale.db-journal exists"},
		{"stale.db.gz", "piped", "stale.db-journal exists"},
		{"packed.db.gz", "piped", "packed.db-wal.gz exists"},
	} {
		if err := CheckOutput(c.out, true, c.input); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	if !Collide("new", "here/new") || !Collide("new-wal", "new") || Collide("new", "new.seal") {
		t.Error("outputs collide wrongly")
	}
}

func TestTheFileThatFedAPipeIsKept(t *testing.T) {
	inFolderWith(t, map[string]string{"fed": "ledger", "other": "legend"})
	NotePiped(int64(len("ledger")), sha256.Sum256([]byte("ledger")))
	if Publish(start(t, "fed", "seal")) == nil {
		t.Error("the input was replaced")
	}
	must(t, Publish(start(t, "fed", "ledger"), start(t, "other", "seal")))
}
