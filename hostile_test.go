//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ledgerproof/internal/sign"
)

// capped is a run of the program in a folder of its own, under the shell's resource limits.
type capped struct {
	*exec.Cmd
	dir, temporary string
	messages       bytes.Buffer
}

func newCapped(t *testing.T, limits string, args ...string) *capped {
	c := &capped{dir: t.TempDir(), temporary: t.TempDir()}
	identity := filepath.Join(t.TempDir(), "identity.pem")
	if _, _, err := sign.LoadOrCreate(identity, "Test signer", sign.P256, time.Now()); err != nil {
		t.Fatal(err)
	}
	c.Cmd = exec.Command("sh", append([]string{"-c", limits + `; exec ledgerproof "$@"`, "sh"}, args...)...)
	c.Dir, c.Stderr = c.dir, &c.messages
	c.Env = append(os.Environ(), "TMPDIR="+c.temporary, "LEDGERPROOF_KEY="+identity, "GOMAXPROCS=2", "GORACE=atexit_sleep_ms=0")
	return c
}

// refused demands exit code 2 with the cause, and that nothing is left behind.
func (c *capped) refused(t *testing.T, cause string) {
	t.Helper()
	if code := c.ProcessState.ExitCode(); code != 2 || !strings.Contains(c.messages.String(), cause) || strings.Contains(c.messages.String(), "goroutine") {
		t.Errorf("exit code %d, and %.300q; want 2 and %q", code, &c.messages, cause)
	}
	for _, dir := range []string{c.dir, c.temporary} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
}

func sample(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", "samples", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// packed is gzip that expands to a head and then so many MiB of one byte.
func packed(head string, filler byte, mib int) []byte {
	member := func(content []byte) []byte {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = w.Write(content)
		_ = w.Close()
		return out.Bytes()
	}
	return append(member([]byte(head)), bytes.Repeat(member(bytes.Repeat([]byte{filler}, 1<<20)), mib)...)
}

// endless is a head and then more of one byte than any record may have.
func endless(head string, filler byte) func() []byte {
	return func() []byte { return append([]byte(head), bytes.Repeat([]byte{filler}, 100<<20)...) }
}

func fixed(content []byte) func() []byte { return func() []byte { return content } }

func TestInputPastALimitIsRefusedUnderACap(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector needs more memory than the cap")
	}
	const step = `{"run_id":"r","step_id":"s","node_id":"n","node_kind":"k","input_task":"","verdict":"commit","blocked":0,"output_compressed":1,"output_content":"%s"}`
	for name, c := range map[string]struct {
		content func() []byte
		cause   string
	}{
		"gzip bomb":         {fixed(packed("[", ' ', 20_000)), "expands to more than"},
		"compressed value":  {fixed(fmt.Appendf(nil, step, base64.StdEncoding.EncodeToString(packed("", 'a', 5000)))), "expands to more than 64 MiB"},
		"endless string":    {endless(`[{"a":"`, 'a'), "larger than 64 MiB"},
		"endless line":      {endless("{\"a\":1}\n{\"a\":\"", 'a'), "larger than 64 MiB"},
		"endless cell":      {endless("seq,data,prev_hash,hash\n1,\"", '\n'), "larger than 64 MiB"},
		"endless statement": {endless("BEGIN;CREATE TABLE t(a);INSERT INTO t VALUES('", 'a'), "larger than 64 MiB"},
		"endless row":       {endless("seq,data,prev_hash,hash\n", ','), "columns"},
		"nesting":           {endless(`[{"a":`, '['), "nested more than"},
		"exponent":          {fixed([]byte(`[{"seq":1e1000001}]`)), "exponent"},
	} {
		t.Run(name, func(t *testing.T) {
			run := newCapped(t, "ulimit -d 1048576; ulimit -t 20", "verify", "-")
			run.Stdin = bytes.NewReader(c.content())
			_ = run.Run()
			run.refused(t, c.cause)
		})
	}
}

func TestAFullDiskLeavesNothing(t *testing.T) {
	for _, args := range [][]string{
		{"seal", "--out", "a.seal"}, {"report", "--out", "reports"}, {"export", "--out", "a.json"}, {"export", "--out", "a.db"},
	} {
		// A write past this size fails as it does on a full disk.
		run := newCapped(t, "ulimit -f 5", append(args, sample(t, "meshflow.db"))...)
		_ = run.Run()
		run.refused(t, "ledgerproof: ")
	}
}

func TestAClosedPipeGivesNoVerdict(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Close() }()
	_ = reader.Close()
	run := newCapped(t, "true", "verify", sample(t, "meshflow.db"))
	run.Stdout = writer
	_ = run.Run()
	run.refused(t, "")
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	run := newCapped(t, "true", "seal", "-", "--out", "a.seal")
	input, err := run.StdinPipe()
	if err == nil {
		err = run.Start()
	}
	if err == nil {
		// This is more than a pipe holds, so it returns only once the program is reading.
		_, err = io.WriteString(input, strings.Repeat("{}\n", 1<<20))
	}
	if started, _ := os.ReadDir(run.dir); err != nil || len(started) != 0 {
		t.Fatal("the unfinished output has a name, which a killed process would leave: ", started, err)
	}
	_ = run.Process.Signal(syscall.SIGINT)
	_ = run.Wait()
	run.refused(t, "interrupted")
}
