//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ledgerproof/internal/sign/signtest"
)

// What has a name at any moment is what a process killed at that moment leaves.
func TestNoTemporaryCopyEverHasAName(t *testing.T) {
	key := filepath.Join(t.TempDir(), "key.pem")
	if err := signtest.Identity(t, "Test signer").Save(key, false); err != nil {
		t.Fatal(err)
	}
	const erase = " --subjects-file testdata/erasure/subjects.txt --key KEY"
	for _, line := range []string{
		"anonymize testdata/erasure/ledger-before.db --out OUT/copy.db" + erase,
		"anonymize testdata/erasure/export-before.json --dry-run" + erase,
		"export testdata/erasure/wal-after.db --out OUT/copy.db.gz",
	} {
		temporary := t.TempDir()
		before := time.Now().Add(-time.Hour).Truncate(time.Second)
		if err := os.Chtimes(temporary, before, before); err != nil {
			t.Fatal(err)
		}
		args := strings.Fields(strings.NewReplacer("OUT", t.TempDir(), "KEY", key).Replace(line))
		command := exec.Command("ledgerproof", args...)
		command.Env = append(os.Environ(), "TMPDIR="+temporary)
		out, _ := command.CombinedOutput()
		if code := command.ProcessState.ExitCode(); code == 2 {
			t.Fatalf("%s: %s", line, out)
		}
		// Making or removing a name changes the folder's time.
		if info, err := os.Stat(temporary); err != nil || !info.ModTime().Equal(before) && hasUnnamedFiles(t) {
			t.Errorf("%s: a file had a name in the temporary folder (%v)", line, err)
		}
	}
}

// hasUnnamedFiles reports whether a file can be made without any name here. Elsewhere it has one while it is empty.
func hasUnnamedFiles(t *testing.T) bool {
	const linuxTmpfile = 0x400000 | syscall.O_DIRECTORY
	file, err := os.OpenFile(t.TempDir(), linuxTmpfile|os.O_RDWR, 0o600)
	return err == nil && file.Close() == nil
}

func TestNohupIsRespected(t *testing.T) {
	ledger, err := os.ReadFile("testdata/samples/plain.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("sh", "-c", "trap '' HUP; exec ledgerproof verify -")
	in, _ := command.StdinPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	// More than a pipe holds, so the write ends only once the program has started to read.
	blank := bytes.Repeat([]byte("\n"), 1<<20)
	_, _ = in.Write(append(ledger, blank...))
	_ = command.Process.Signal(syscall.SIGHUP)
	_, _ = in.Write(blank)
	_ = in.Close()
	if err := command.Wait(); err != nil {
		t.Error(err)
	}
}
