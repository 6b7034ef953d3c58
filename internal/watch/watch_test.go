package watch

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"ledgerproof/formats"
	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
)

// linesOf returns a ledger of testdata as JSON Lines.
func linesOf(t *testing.T, name string) (lines [][]byte) {
	if filepath.Ext(name) == ".jsonl" {
		return casetest.Lines(t, name)
	}
	l, err := verify.Open(t.Context(), verify.Options{}, formats.InputAt(casetest.Copy(t, name), nil))
	must(t, err)
	defer func() { must(t, l.Close()) }()
	must(t, l.Table().Each(func(_ int, r *formats.Record) error {
		lines = append(lines, append(formats.AppendJSON(nil, &r.Value), '\n'))
		return nil
	}))
	return lines[:min(len(lines), 16)]
}

var growingLedgers = []string{
	"samples/plain.jsonl", "samples/meshflow.db", "samples/flightrecorder.db", "quarters/meshflow.db",
	"cases/proofchain/honest.jsonl", "recipes/ledgers/rampart.jsonl", "recipes/ledgers/chainwatch.jsonl",
	"recipes/ledgers/agentmesh-filesink.jsonl", "recipes/ledgers/air-trust.db",
}

func growing(t *testing.T, name string) (*scene, [][]byte) {
	s := newScene(t, "audit.jsonl")
	switch filepath.Base(name) {
	case "honest.jsonl":
		s.Options.Keys = [][]byte{casetest.Key(t, "samples/proofchain.key")}
	case "agentmesh-filesink.jsonl", "air-trust.db":
		s.Options.Keys = [][]byte{casetest.Key(t, "recipes/hmac.key")}
	}
	return s, linesOf(t, name)
}

func TestAppendedRecordsAreCheckedAlone(t *testing.T) {
	t.Parallel()
	for _, name := range growingLedgers {
		t.Run(name, func(t *testing.T) {
			s, lines := growing(t, name)
			s.write("", lines[:3]...)
			s.once()
			count, wholeChecks := s.last().Records, 0
			for _, line := range lines[3:] {
				s.add("", line[:len(line)/2])
				s.want("waiting", count)
				s.add("", line[len(line)/2:])
				count++
				s.want("", count)
				if s.last().Kind != eventAppended {
					wholeChecks++
				}
			}
			// One may be needed to learn that the ledger has many chains.
			if wholeChecks > 1 {
				t.Errorf("%d of %d records needed a whole check", wholeChecks, len(lines)-3)
			}
			s.want("unchanged", count)
			s.recheck()
			s.want("sealed", count)
		})
	}
}

func TestRotationOfEveryWriter(t *testing.T) {
	t.Parallel()
	for _, name := range growingLedgers {
		t.Run(name, func(t *testing.T) {
			s, lines := growing(t, name)
			s.write("", lines[:3]...)
			s.once()
			skipped := 3 - s.last().Records
			for at := 3; at+3 <= min(len(lines), 9); at += 3 {
				s.add("", lines[at])
				s.rename("", fmt.Sprint(".", at))
				s.write("", lines[at+1])
				s.want("sealed rotated sealed", at+2-skipped)
				s.add("", lines[at+2])
				s.want("", at+3-skipped)
				undo := s.recheck()
				s.want("sealed", at+3-skipped)
				undo()
			}
		})
	}
}

func TestAFileCutAnywhereRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"samples/plain.jsonl", "cases/plain/honest-csv.csv", "cases/meshflow/shell-csv.csv",
		"cases/plain/line-separators-csv.csv", "flightrecorder/csv-bom.csv"} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "audit")
			whole, err := verify.Files(s.Options, casetest.Copy(t, name))
			must(t, err)
			content := casetest.Read(t, name)
			for piece := range slices.Chunk(content, len(content)/23) {
				s.add("", piece)
				if verdict, _ := s.once(); verdict.Worse(whole.Verdict) != whole.Verdict {
					t.Fatalf("%s: %+v", verdict, s.events)
				}
			}
			s.recheck()
			if verdict, _ := s.once(); verdict != whole.Verdict || s.last().Records != whole.Records {
				t.Errorf("%s: %+v, want %s and %d records", verdict, s.events, whole.Verdict, whole.Records)
			}
		})
	}
}

func TestARowMayStopAtALineEndInsideACell(t *testing.T) {
	t.Parallel()
	s := newScene(t, "audit.csv")
	inCell := 0
	quotes := 0
	for _, line := range casetest.Lines(t, "cases/resaved/lf-csv.csv") {
		s.add("", line)
		quotes += bytes.Count(line, []byte(`"`))
		inCell += quotes % 2
		if verdict, _ := s.once(); verdict == finding.Failed || slices.Contains(s.last().Doubts, finding.TornLine) {
			t.Fatalf("%s: %+v", verdict, s.events)
		}
	}
	if inCell == 0 {
		t.Error("no cell of this ledger has a line end")
	}
}

func packed(t *testing.T, lines ...[]byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(slices.Concat(lines...))
	must(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

// started has sealed four records, and checked two more.
func started(t *testing.T) (*scene, [][]byte) {
	s, lines := newScene(t, "audit.jsonl"), plainLines(t)
	s.write("", lines[:4]...)
	s.want("sealed", 4)
	s.add("", lines[4:6]...)
	s.want("appended", 6)
	return s, lines
}

func TestRotation(t *testing.T) {
	t.Parallel()
	for name, rotate := range map[string]func(*scene, [][]byte){
		"the writer goes on in the renamed file": func(s *scene, lines [][]byte) {
			s.rename("", ".1")
			s.want("sealed waiting", 6)
			s.write("")
			s.add(".1", lines[6:8]...)
			s.want("sealed waiting", 8)
			s.want("unchanged", 8)
			s.add("", lines[8][:20])
			s.want("", 8)
			s.add("", lines[8][20:], lines[9])
		},
		"copytruncate": func(s *scene, lines [][]byte) {
			s.add("", lines[6])
			s.write(".1", lines[:7]...)
			s.want("appended", 7)
			s.write("", lines[7:10]...)
		},
		"packed": func(s *scene, lines [][]byte) {
			s.write(".1.gz", packed(s.t, lines[:8]...))
			s.write("", lines[8:10]...)
		},
		"twice, beside a backup": func(s *scene, lines [][]byte) {
			s.write(".bak", lines[:6]...)
			s.write(".2", lines[:7]...)
			s.write(".1", lines[7:9]...)
			s.write("", lines[9])
		},
		"the new file is copied and not yet emptied": func(s *scene, lines [][]byte) {
			s.rename("", ".2")
			s.write(".1", lines[6:9]...)
			s.write("", lines[6:10]...)
		},
		"retention removes the old file before a new record comes": func(s *scene, lines [][]byte) {
			s.rename("", ".1")
			s.want("", 6)
			must(s.t, os.Remove(s.Ledger+".1"))
			s.want("waiting", 6)
			s.write("", lines[6:10]...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, lines := started(t)
			rotate(s, lines)
			s.want("", 10)
			s.add("", lines[10:]...)
			s.want("appended", 12)
			s.recheck()
			s.want("sealed", 12)
		})
	}
}

func edited(line []byte) []byte { return bytes.Replace(line, []byte("20"), []byte("19"), 1) }

func TestAFailureIsFoundAndNotForgotten(t *testing.T) {
	t.Parallel()
	for name, tamper := range map[string]func(*scene, [][]byte){
		"edited new record":   func(s *scene, l [][]byte) { s.add("", edited(l[6])) },
		"skipped record":      func(s *scene, l [][]byte) { s.add("", l[7]) },
		"repeated record":     func(s *scene, l [][]byte) { s.add("", l[5]) },
		"repeated ledger":     func(s *scene, l [][]byte) { s.add("", l[:6]...) },
		"no record":           func(s *scene, l [][]byte) { s.add("", []byte("text\n"), l[6]) },
		"edited old record":   func(s *scene, l [][]byte) { s.write("", l[0], edited(l[1]), slices.Concat(l[2:7]...)) },
		"unsealed record cut": func(s *scene, l [][]byte) { s.write("", l[:5]...) },
		"cut inside a line":   func(s *scene, l [][]byte) { s.write("", slices.Concat(l[:5]...), l[5][:30]) },
		"emptied":             func(s *scene, _ [][]byte) { s.write("") },
		"removed":             func(s *scene, _ [][]byte) { must(s.t, os.Remove(s.Ledger)) },
		"replaced by text":    func(s *scene, _ [][]byte) { s.write("", []byte("nothing\nto see\n")) },
		"replaced by another": func(s *scene, _ [][]byte) { s.write("", linesOf(s.t, "samples/meshflow.db")...) },
		"only the new ones":   func(s *scene, l [][]byte) { s.write("", l[6:]...) },
		"cut beside a backup": func(s *scene, l [][]byte) {
			s.write(".1", l[:6]...)
			s.write("", l[:3]...)
		},
		"rotated file is cut": func(s *scene, l [][]byte) {
			s.write(".1", l[:5]...)
			s.write("", l[6:]...)
		},
		"record lost in rotation": func(s *scene, l [][]byte) {
			s.rename("", ".1")
			s.write("", l[7:]...)
		},
		"edit just before rotation": func(s *scene, l [][]byte) {
			s.add("", edited(l[6]))
			s.rename("", ".1")
			s.write("", l[7:]...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, lines := started(t)
			tamper(s, lines)
			s.wantFailure()
			s.write("", lines...)
			s.wantFailure()
		})
	}
}

func TestAFieldThatNoHashCoversIsFixedBeforeItIsSealed(t *testing.T) {
	t.Parallel()
	s, lines := growing(t, "samples/meshflow.db")
	s.write("", lines[:len(lines)-1]...)
	s.once()
	last := lines[len(lines)-1]
	s.add("", last)
	s.want("appended", len(lines))
	lines[len(lines)-1] = bytes.Replace(last, []byte(`"tokens_used":`), []byte(`"tokens_used":1e0,"x":`), 1)
	s.write("", lines...)
	s.wantFailure()
}

func TestRenewingTheSealDoesNotEndADoubt(t *testing.T) {
	t.Parallel()
	s, lines := growing(t, "samples/flightrecorder.db")
	s.write("", lines[:4]...)
	s.once()
	s.add("", lines[4])
	s.want("appended", 5)
	lines[4] = bytes.Replace(lines[4], []byte(`"input_prompt":`), []byte(`"input_prompt":"other","x":`), 1)
	s.write("", lines[:5]...)
	s.recheck()
	for range 2 {
		if s.once(); !slices.Contains(s.last().Doubts, finding.CompletedOrChanged) {
			t.Fatalf("%+v", s.events)
		}
	}
}

// The frozen state has sealed the first four records, and checked two more.
func TestAStateOfVersion1Opens(t *testing.T) {
	t.Parallel()
	for _, count := range []int{5, 12} {
		s := newScene(t, "audit.jsonl")
		must(t, os.CopyFS(s.Folder, os.DirFS("../../testdata/watch/v1")))
		s.write("", plainLines(t)[:count]...)
		s.recheck()
		if count < 6 {
			s.wantFailure()
		} else {
			s.want("sealed", count)
		}
	}
}

func TestTheRecheckFindsAnEditFarFromTheEnd(t *testing.T) {
	t.Parallel()
	s, lines := newScene(t, "audit.jsonl"), plainLines(t)
	blank := append(bytes.Repeat([]byte(" "), window), '\n')
	s.write("", lines[0], lines[1], blank, lines[2], blank, lines[3])
	s.want("sealed", 4)
	s.write("", lines[0], lines[1], blank, edited(lines[2]), blank, lines[3], lines[4])
	s.want("appended", 5)
	s.recheck()
	s.wantFailure()
}

func TestALineThatIsNeverFinishedBecomesADoubt(t *testing.T) {
	t.Parallel()
	s, lines := started(t)
	s.add("", lines[6][:30])
	long := time.Now().Add(-2 * abandoned)
	must(t, os.Chtimes(s.Ledger, long, long))
	if verdict, _ := s.once(); verdict != finding.Inconclusive || !slices.Contains(s.last().Doubts, finding.TornLine) {
		t.Errorf("%s: %+v", verdict, s.events)
	}
}

func TestAnInferredRecipeIsKept(t *testing.T) {
	t.Parallel()
	s, lines := newScene(t, "audit.jsonl"), plainLines(t)
	s.Options.NoBuiltinRecipes = true
	s.write("", lines[:8]...)
	first, _ := s.once()
	s.Options.NoBuiltinRecipes = false
	s.add("", lines[8])
	second, kinds := s.once()
	s.rename("", ".1")
	s.write("", lines[9])
	third, _ := s.once()
	if first == finding.Failed || second != first || third != first || kinds != "appended" {
		t.Fatalf("%s, %s (%s), %s: %+v", first, second, kinds, third, s.events)
	}
	s.add("", edited(lines[10]))
	s.wantFailure()
}

func TestARecipeIsInferredAgainWhileThereAreFewRecords(t *testing.T) {
	t.Parallel()
	for _, tampered := range []bool{false, true} {
		s, lines := newScene(t, "audit.jsonl"), plainLines(t)
		s.Options.NoBuiltinRecipes = true
		s.write("", lines[:2]...)
		s.once()
		if tampered {
			s.write("", lines[0], edited(lines[1]), lines[2])
			s.wantFailure()
			continue
		}
		// What two records led to may be any recipe, even one that fits no further record.
		s.add("", lines[2:enoughToInfer]...)
		s.want("sealed", enoughToInfer)
		s.add("", lines[enoughToInfer])
		s.want("appended", enoughToInfer+1)
	}
}

func TestADocumentIsCheckedWhole(t *testing.T) {
	t.Parallel()
	s, lines := newScene(t, "audit.json"), plainLines(t)
	document := func(count int) []byte { return fmt.Appendf(nil, "[%s]", bytes.Join(lines[:count], []byte(","))) }
	s.write("", document(5))
	s.want("sealed", 5)
	s.want("unchanged", 5)
	s.write("", document(8)[:2000])
	if _, err := s.Once(t.Context()); err == nil {
		t.Errorf("half a document gave %+v", s.events)
	}
	s.write("", document(8))
	s.want("sealed", 8)
	s.write("", document(7))
	s.wantFailure()
}

func TestADatabaseIsCheckedWhileItIsWrittenAndLocked(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"DELETE", "WAL"} {
		t.Run(mode, func(t *testing.T) {
			s := newScene(t, "")
			s.Ledger = casetest.AfterSQL(t, "samples/flightrecorder.db", "CREATE TABLE other(x)")
			conn, err := sqlite3.Open(formats.FileURI(s.Ledger))
			must(t, err)
			defer func() { must(t, conn.Close()) }()
			must(t, conn.Exec("PRAGMA locking_mode=EXCLUSIVE; PRAGMA cache_size=1; PRAGMA journal_mode="+mode))
			s.once()
			count := s.last().Records
			s.want("unchanged", count)
			// The transaction outgrows its cache, and so reaches the disk before it is committed.
			must(t, conn.Exec("BEGIN; DELETE FROM audit_log; INSERT INTO other VALUES(zeroblob(200000))"))
			s.want("sealed", count)
			must(t, conn.Exec("ROLLBACK"))
			s.want("", count)
			must(t, conn.Exec("UPDATE audit_log SET agent_id = 'other' WHERE id = 2"))
			s.wantFailure()
		})
	}
}

func TestAKillAtEachStepLosesNothing(t *testing.T) {
	t.Parallel()
	type killed struct{}
	for name, change := range map[string]func(*scene, [][]byte){
		"first":    func(s *scene, l [][]byte) { must(s.t, os.RemoveAll(s.Folder)); s.add("", l[6:9]...) },
		"appended": func(s *scene, l [][]byte) { s.add("", l[6:9]...) },
		"recheck":  func(s *scene, l [][]byte) { s.recheck(); s.add("", l[6:9]...) },
		"rotated":  func(s *scene, l [][]byte) { s.add("", l[6]); s.rename("", ".1"); s.write("", l[7:9]...) },
	} {
		t.Run(name, func(t *testing.T) {
			// interrupted reports whether the check came as far as the step.
			interrupted := func(s *scene, step int) (reached bool) {
				s.beforeStep = func() {
					if step--; step == 0 {
						panic(killed{})
					}
				}
				defer func() {
					s.beforeStep = nil
					_, reached = recover().(killed)
				}()
				s.once()
				return false
			}
			for step, reached := 1, true; reached; step++ {
				s, lines := started(t)
				change(s, lines)
				if reached = interrupted(s, step); !reached && step < 3 {
					t.Fatalf("there are only %d steps", step-1)
				}
				s.want("", 9)
				s.recheck()
				s.want("sealed", 9)
				if parts := (&folder{dir: s.Folder}).ownFiles(); len(parts) != 1 {
					t.Errorf("step %d left %v", step, parts)
				}
				if name == "first" {
					continue
				}
				// Nor does the kill make the watch forget what it had seen.
				s, lines = started(t)
				change(s, lines)
				interrupted(s, step)
				must(t, os.RemoveAll(s.Ledger+".1"))
				s.write("", lines[:5]...)
				s.wantFailure()
			}
		})
	}
}

func TestWatchersTakeTurns(t *testing.T) {
	t.Parallel()
	s, lines := started(t)
	var added atomic.Int64
	for _, line := range lines[6:] {
		s.add("", line)
		var all sync.WaitGroup
		for i := range 4 {
			w := *s.Watcher
			w.Recheck = time.Duration(i) * time.Hour
			w.Report = func(e Event) error {
				added.Add(int64(e.New))
				return nil
			}
			all.Go(func() {
				if verdict, err := w.Once(t.Context()); verdict != finding.Verified {
					t.Error(verdict, err)
				}
			})
		}
		all.Wait()
	}
	if added.Load() != 6 {
		t.Errorf("6 records were counted as %d", added.Load())
	}
}

func TestRunGoesOnUntilAFailure(t *testing.T) {
	t.Parallel()
	s, lines := started(t)
	pending := [][]byte{lines[6], lines[7], edited(lines[8])}
	s.Report = func(e Event) error {
		if e.Kind != eventFailed {
			s.add("", pending[0])
			pending = pending[1:]
		}
		return nil
	}
	if verdict, err := s.Run(context.Background(), time.Millisecond); verdict != finding.Failed || len(pending) > 0 {
		t.Error(verdict, err, len(pending))
	}
}

func TestADamagedStateIsAnErrorAndNoFreshStart(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(*folder) error{
		"state removed": func(f *folder) error { return os.Remove(f.path(stateName)) },
		"state cut":     func(f *folder) error { return os.Truncate(f.path(stateName), 40) },
		"seal removed":  func(f *folder) error { return os.Remove(f.path(f.parts()[0])) },
		"seal cut":      func(f *folder) error { return os.Truncate(f.path(f.parts()[0]), 400) },
	} {
		s, _ := started(t)
		must(t, damage(&folder{dir: s.Folder}))
		s.recheck()
		if verdict, err := s.Once(t.Context()); err == nil {
			t.Errorf("%s: %s", name, verdict)
		}
	}
}
