package watch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// scene is a ledger in a folder of its own, and its watcher.
type scene struct {
	*Watcher
	t      *testing.T
	events []Event
}

func newScene(t *testing.T, name string) *scene {
	signer := casetest.Signer(t)
	s := &scene{t: t}
	s.Watcher = &Watcher{
		Ledger:  filepath.Join(t.TempDir(), name),
		Folder:  filepath.Join(t.TempDir(), "state"),
		Recheck: time.Hour,
		Signer:  func() (ledger.Signer, error) { return signer, nil },
		Report: func(e Event) error {
			s.events = append(s.events, e)
			return nil
		},
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write replaces the content of the ledger, or of the file with a suffix after its name.
func (s *scene) write(suffix string, lines ...[]byte) {
	must(s.t, os.WriteFile(s.Ledger+suffix, slices.Concat(lines...), 0o600))
}

func (s *scene) add(suffix string, lines ...[]byte) {
	file, err := os.OpenFile(s.Ledger+suffix, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(s.t, err)
	_, err = file.Write(slices.Concat(lines...))
	must(s.t, err)
	must(s.t, file.Close())
}

func (s *scene) rename(from, to string) { must(s.t, os.Rename(s.Ledger+from, s.Ledger+to)) }

// once returns the verdict, and the kinds of the events.
func (s *scene) once() (finding.Verdict, string) {
	s.t.Helper()
	s.events = nil
	verdict, err := s.Once(s.t.Context())
	must(s.t, err)
	var kinds []string
	for _, e := range s.events {
		kinds = append(kinds, e.Kind)
	}
	return verdict, strings.Join(kinds, " ")
}

func (s *scene) last() Event { return s.events[len(s.events)-1] }

// want demands no alarm, a count of records and, unless they are empty, these events.
func (s *scene) want(kinds string, records int) {
	s.t.Helper()
	verdict, got := s.once()
	if verdict != finding.Verified || kinds != "" && got != kinds || s.last().Records != records {
		s.t.Fatalf("got %s with %+v, want %q and %d records", verdict, s.events, kinds, records)
	}
}

func (s *scene) wantFailure() {
	s.t.Helper()
	if verdict, got := s.once(); verdict != finding.Failed || len(s.last().Findings) == 0 {
		s.t.Fatalf("got %s with %q, want a failure", verdict, got)
	}
}

// recheck makes the next check a whole one.
func (s *scene) recheck() (undo func()) {
	s.Recheck = 0
	return func() { s.Recheck = time.Hour }
}

func plainLines(t *testing.T) [][]byte { return casetest.Lines(t, "samples/plain.jsonl") }
