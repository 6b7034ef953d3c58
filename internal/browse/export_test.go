package browse

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/ncruces/go-sqlite3"

	"ledgerproof/formats"
	"ledgerproof/internal/sign"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

var (
	endings = []string{".json", ".jsonl", ".csv", ".db"}
	signer  = must(sign.Generate("Test signer", sign.P256, time.Now()))
)

func seeded(count int) *quick.Config {
	return &quick.Config{MaxCount: count, Rand: rand.New(rand.NewSource(1))}
}

func sealOf(t *testing.T, source Source) *seal.Seal {
	sealer, file := new(verify.Sealer), must(os.Create(target(t, ".seal").Path))
	source.Options.Extensions = []verify.Extension{sealer.Extension}
	must(verify.Files(source.Options, source.Path))
	must(sealer.Write(file, signer, "test", time.Now()))
	seal := must(seal.Read(file.Name()))
	t.Cleanup(func() { _ = seal.Close() })
	if err := errors.Join(file.Close(), sealer.Close(), seal.DecideTrust(statement.Trust{Own: signer.Chain[0]}, "", time.Now())); err != nil {
		t.Fatal(err)
	}
	return seal
}

// survives exports through each container in turn, and demands the first verdict and the seal at every stop.
func survives(t *testing.T, source Source, seal *seal.Seal, route ...string) bool {
	t.Helper()
	for i, ending := range route {
		written, err := Export(background, source, "", target(t, ending))
		if err != nil {
			t.Errorf("%v: %v", route[:i+1], err)
			return false
		}
		if written.Guarded > 0 {
			return true
		}
		source = source.at(written.Out)
		options := source.Options
		options.Seal = seal
		result := must(verify.Files(options, source.Path))
		if result.Verdict != written.Verdict || result.Ledgers[0].Seal.Unchanged != written.Records {
			t.Errorf("%v: %s became %s: %v", route[:i+1], written.Verdict, result.Verdict, result.Findings)
			return false
		}
	}
	return true
}

func TestVerdictAndSealSurviveAnyRouteThroughTheContainers(t *testing.T) {
	for _, name := range []string{
		"samples/meshflow.db", "browse/meshflow-per-run.db", "browse/meshflow-hard-text.json", "browse/meshflow-odd-numbers.json",
		"meshflow/dump-replace.sql", "meshflow/shell-csv-carets.csv", "meshflow/retried-batch-db.db",
		"samples/flightrecorder.db", "browse/flightrecorder-newest-first.jsonl", "flightrecorder/sqlite340.csv", "flightrecorder/threads-stale-parent.db",
		"samples/proofchain.json", "browse/proofchain-sparse.json", "proofchain/sorted.json", "samples/plain.jsonl",
		"browse/agentmesh-export-honest.json", "browse/agt-typescript-honest.json", "browse/meshflow-dasc-honest.db",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := sample(name)
			seal := sealOf(t, source)
			for _, first := range endings {
				onward := func(second, third uint8) bool {
					return survives(t, source, seal, first, endings[second%4], endings[third%4])
				}
				config := seeded(1)
				config.Rand.Seed(int64(len(name) + slices.Index(endings, first)))
				if err := quick.Check(onward, config); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

// Only the first copy is tested: once in a table, the line's own spelling is gone for good.
func TestAChainOfExactLinesSurvivesEachContainer(t *testing.T) {
	source := sample("browse/chainwatch-honest.jsonl")
	for _, ending := range endings {
		survives(t, source, sealOf(t, source), ending)
	}
}

func TestAWholeRecordHashSurvivesATable(t *testing.T) {
	if testing.Short() {
		t.Skip("it searches for a recipe several times")
	}
	var lines []string
	link := ""
	for i := range 12 {
		text := fmt.Sprintf(`{"data":{"a":[1,null]},"id":"e%d",%s"ok":%t,"prev_hash":%q}`, i, []string{`"note":"x",`, ""}[i%2], i%3 == 0, link)
		link = fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
		lines = append(lines, fmt.Sprintf(`%s,"hash":%q}`, strings.TrimSuffix(text, "}"), link))
	}
	for _, table := range []string{".csv", ".db"} {
		first := must(Export(background, save(t, lines), "", target(t, table)))
		if back := must(Export(background, Source{Path: first.Out}, "", target(t, ".json"))); back.Copy.Verdict != finding.Verified {
			t.Errorf("through %s: %v", table, back.Copy.Findings)
		}
	}
}

func TestAnyCallersValueSurvivesATable(t *testing.T) {
	values := []string{"", "null", `""`, `"null"`, "5", `"5"`, "1.5", "true", `"true"`, "false", `{"b":1,"a":[null]}`, `"{}"`, "[]", `"a,\"b\r\n"`, `"\u0000"`}
	property := func(picks [6][2]uint8, table bool) bool {
		var envelopes []envelope
		for _, pick := range picks {
			envelopes = append(envelopes, envelope{event: values[int(pick[0])%len(values)], guidance: values[int(pick[1])%len(values)]})
		}
		source := proofChain(t, envelopes...)
		return must(Runs(background, source)).Verdict == finding.Verified &&
			survives(t, source, sealOf(t, source), map[bool]string{true: ".db", false: ".csv"}[table], ".json")
	}
	if err := quick.Check(property, seeded(20)); err != nil {
		t.Error(err)
	}
}

func TestExportRefusesWhatWouldMislead(t *testing.T) {
	for _, test := range []struct{ name, run, ending, refusal string }{
		{"browse/meshflow-duplicate-key.json", "", ".csv", "better verdict"},
		{"browse/meshflow-duplicate-key.json", "", ".jsonl", ""},
		{"browse/flightrecorder-delete-tail.db", "", ".json", "better verdict"},
		{"browse/flightrecorder-delete-tail.db", "", ".db", ""},
		{"meshflow/trace-tail-cut-json.json", "", ".jsonl", "better verdict"},
		{"meshflow/trace-tail-cut-json.json", "", ".json", ""},
		{"samples/meshflow-edited.db", "31d534aa", ".json", "better verdict"},
		{"samples/meshflow-edited.db", "30de77f7", ".json", ""},
		{"flightrecorder/csv-dates-respelled.csv", "", ".json", "would fail"},
	} {
		to := target(t, test.ending)
		written, err := Export(background, sample(test.name), test.run, to)
		switch left := must(os.ReadDir(filepath.Dir(to.Path))); {
		case test.refusal == "" && (err != nil || written.Copy.Verdict != finding.Failed):
			t.Errorf("%v: want a failed copy, got %v", test, err)
		case test.refusal != "" && (!errors.Is(err, errRefused) || !strings.Contains(err.Error(), test.refusal) || len(left) > 0):
			t.Errorf("%v: got %v, and %d files are left", test, err, len(left))
		}
	}
}

func TestAnExportedDatabaseSurvivesAVacuum(t *testing.T) {
	path := must(Export(background, sample("samples/flightrecorder.db"), "", target(t, ".db"))).Out
	conn := must(sqlite3.Open(path))
	if err := errors.Join(conn.Exec("VACUUM"), conn.Close()); err != nil {
		t.Fatal(err)
	}
	if result := must(verify.Files(verify.Options{}, path)); result.Verdict != finding.Verified {
		t.Errorf("got %s, %v", result.Verdict, result.Findings)
	}
}

func TestARunOfATableIsARunExport(t *testing.T) {
	table := sample("browse/meshflow-per-run.db")
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile(must(Export(background, table, "", target(t, ".jsonl"))).Out)))), "\n")
	slices.Reverse(lines)
	for _, source := range []Source{table, save(t, lines)} {
		for _, run := range must(Runs(background, source)).Runs {
			written := must(Export(background, source, run.ID, target(t, ".json")))
			if written.Copy.Verdict != finding.Verified || written.Copy.Records != run.Steps ||
				strings.Contains(string(must(os.ReadFile(written.Out))), "output_compressed") {
				t.Errorf("%s: %d of %d records, %v", run.ID, written.Copy.Records, run.Steps, written.Copy.Findings)
			}
		}
	}
}

func TestAnInterleavedSessionTakesTheRecordsThatItsLinksNeed(t *testing.T) {
	source := proofChain(t, envelope{session: "a"}, envelope{session: "b"}, envelope{session: "a"}, envelope{session: "c"})
	for session, want := range map[string]struct {
		records, between int
		verdict          finding.Verdict
	}{"a": {3, 1, finding.Verified}, "b": {1, 0, finding.Inconclusive}} {
		got := must(Export(background, source, session, target(t, ".json")))
		if got.Copy.Records != want.records || got.Between != want.between || got.Copy.Verdict != want.verdict {
			t.Errorf("%s: %d records, %d between, %s", session, got.Copy.Records, got.Between, got.Copy.Verdict)
		}
	}
}

func TestAWrapperIsKeptAroundJSON(t *testing.T) {
	source := sample("browse/meshflow-trace.json")
	wrapperOf := func(source Source) string {
		l := must(open(background, source, nil))
		defer func() { _ = l.Close() }()
		return string(formats.AppendJSON(nil, &l.Table().File.Wrapper))
	}
	if before, after := wrapperOf(source), wrapperOf(source.at(must(Export(background, source, "", target(t, ".json"))).Out)); before != after {
		t.Errorf("the wrapper %s became %s", before, after)
	}
}

func TestAForkIsCopiesInEveryContainer(t *testing.T) {
	source := sample("browse/meshflow-per-run.db")
	for _, run := range must(Runs(background, source)).Runs {
		for _, ending := range endings {
			fork := must(Fork(background, source, ForkPoint{Run: run.ID, Step: run.Steps}, target(t, ending)))
			copies := slices.DeleteFunc(fork.Copy.Findings, func(f finding.Finding) bool {
				return f.Code != finding.ForkCopy || !strings.HasPrefix(f.Record, fork.Run+"-")
			})
			if fork.Copy.Verdict != finding.Inconclusive || len(copies) != run.Steps {
				t.Errorf("%s as %s: %s, %d copies of %d steps", run.ID, ending, fork.Copy.Verdict, len(copies), run.Steps)
			}
		}
	}
}
