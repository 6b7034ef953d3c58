package verify_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

func summaryOf(options verify.Options, file string) *verify.Summary {
	options.Population = true
	return must(verify.Files(options, file)).Ledgers[0]
}

func TestAPinReachesOnlyItsOwnRecords(t *testing.T) {
	for _, name := range sampleFiles {
		t.Run(name, func(t *testing.T) {
			s := loadSample(t, name)
			file, early := testdata(name), saveRecords(t, s.records[:3])
			head, earlyHead := summaryOf(s.options, file).Head, summaryOf(s.options, early).Head
			whole, old := casetest.TrustedSeal(t, s.options, file), casetest.TrustedSeal(t, s.options, early)
			untrusted := casetest.UntrustedSeal(t, s.options, file)
			for pin, c := range map[string]struct {
				options verify.Options
				want    verify.Completeness
			}{
				"nothing":               {verify.Options{}, verify.Unpinned},
				"untrusted seal":        {verify.Options{Seal: untrusted}, verify.Unpinned},
				"old seal":              {verify.Options{Seal: old}, verify.PinnedInPart},
				"earlier head":          {verify.Options{EarlierHeads: []string{earlyHead}}, verify.PinnedInPart},
				"whole seal":            {verify.Options{Seal: whole}, verify.PinnedEarlier},
				"the head, as earlier":  {verify.Options{EarlierHeads: []string{head}}, verify.PinnedEarlier},
				"head":                  {verify.Options{ExpectHead: head}, verify.Complete},
				"old seal, and a count": {verify.Options{Seal: old, ExpectCount: new(len(s.records))}, verify.Complete},
			} {
				c.options.Keys = s.options.Keys
				l := summaryOf(c.options, file)
				warned := slices.ContainsFunc(l.Limits, func(limit string) bool {
					return strings.Contains(limit, "cut from the end")
				})
				if l.Completeness != c.want || warned == (c.want == verify.Complete) {
					t.Errorf("%s: got %s with %q", pin, l.Completeness, l.Limits)
				}
				for _, field := range l.Coverage {
					if sealed := field.Sealed || field.Protection == "seal"; sealed != (c.options.Seal == whole) {
						t.Errorf("%s: got %+v", pin, field)
					}
				}
			}
		})
	}
}

func TestAHeadPinsOnlyItsOwnChain(t *testing.T) {
	file := testdata(perRunDB)
	head := summaryOf(verify.Options{}, file).Head
	l := summaryOf(verify.Options{ExpectHead: head}, file)
	if l.Completeness != verify.PinnedInPart {
		t.Errorf("got %s", l.Completeness)
	}
}

func TestAnAnchorDoesNotPinTheEnd(t *testing.T) {
	options := verify.Options{
		Keys:      [][]byte{keyIn("samples/proofchain.key")},
		Anchors:   testdata("proofchain/anchors.json"),
		AnchorKey: keyIn("proofchain/anchor.key"),
	}
	l := summaryOf(options, testdata("cases/proofchain/appended.json"))
	if len(l.Pins) != 1 || l.Completeness != verify.PinnedInPart {
		t.Errorf("got %s with %q", l.Completeness, l.Pins)
	}
}

func TestASealCoversOnlyWhatItCouldCompare(t *testing.T) {
	const name = "samples/meshflow.json"
	narrow := casetest.WriteJSON(t, casetest.Without("cost_usd", casetest.Records(t, name)))
	for why, files := range map[string][2]string{
		"the seal lacks a column":   {narrow, testdata(name)},
		"the export lacks a column": {testdata(name), narrow},
		"an outcome came later": {casetest.Copy(t, "cases/flightrecorder/pending-at-seal.db"),
			casetest.Copy(t, "cases/flightrecorder/outcome-after-seal.db")},
	} {
		l := summaryOf(verify.Options{Seal: casetest.TrustedSeal(t, verify.Options{}, files[0])}, files[1])
		if none, _ := l.Uncovered(); len(none) == 0 || l.Seal.Covered == l.Records {
			t.Errorf("%s: the seal covers %d records, and leaves %v", why, l.Seal.Covered, none)
		}
		if p := procedureNamed(t, l, "with the seal"); p.Result == verify.NoException {
			t.Errorf("%s: %+v", why, p)
		}
	}
}

func procedureNamed(t *testing.T, l *verify.Summary, part string) verify.Procedure {
	t.Helper()
	at := slices.IndexFunc(l.Procedures, func(p verify.Procedure) bool { return strings.Contains(p.Name, part) })
	if at < 0 {
		t.Fatalf("no procedure is named %q in %+v", part, l.Procedures)
	}
	return l.Procedures[at]
}

func TestAProcedurePassesOnlyWhatItConfirmed(t *testing.T) {
	const recorder, batched = "cases/flightrecorder/sqlite340.json", "cases/meshflow/batched-first-run-json.json"
	without := func(member, name string) string {
		return casetest.WriteJSON(t, casetest.Without(member, casetest.Records(t, name)))
	}
	var none verify.Options
	wrongKey := verify.Options{Keys: [][]byte{[]byte("wrong")}}
	for _, c := range []struct {
		options         verify.Options
		file, procedure string
		want            verify.ProcedureResult
	}{
		{none, testdata(recorder), "Follow each link", verify.NoException},
		{none, testdata("samples/meshflow-edited.db"), "Follow each link", verify.NoException},
		{none, testdata("browse/chainwatch-honest.jsonl"), "Follow each link", verify.NoException},
		{none, testdata("flightrecorder/slice-by-agent.json"), "Follow each link", verify.HasFindings},
		{none, testdata("flightrecorder/delete-middle.json"), "Follow each link", verify.HasFindings},
		{none, testdata("meshflow/summaries-only-json.json"), "Check ids", verify.NothingTested},
		{none, without("previous_hash", recorder), "Follow each link", verify.Qualified},
		{none, without("prev_hash", batched), "Follow each link", verify.Qualified},
		{none, testdata(batched), "Merkle proof", verify.NoException},
		{none, testdata("samples/meshflow-edited.db"), "Merkle proof", verify.Qualified},
		{none, testdata("samples/proofchain.json"), "run event", verify.NotPerformed},
		{wrongKey, testdata("recipes/ledgers/agentmesh-filesink.jsonl"), "Recompute signature", verify.Qualified},
		{attestDeletion(t, true), casetest.AfterSQL(t, perRunDB, deleteRun), "Check ids", verify.Qualified},
	} {
		if p := procedureNamed(t, summaryOf(c.options, c.file), c.procedure); p.Result != c.want {
			t.Errorf("%s: got %+v, want %s", c.file, p, c.want)
		}
	}
}

func TestEveryFindingBelongsToAProcedure(t *testing.T) {
	content := casetest.Read(t, "samples/plain.jsonl")
	for _, about := range append(finding.Catalogue(), finding.Code("from-a-later-release").Explain()) {
		w := reporting{must(verify.WriterNamed("plain")), about.Code}
		l := summaryOf(verify.Options{Stdin: bytes.NewReader(content), Writer: w}, "-")
		at := slices.IndexFunc(l.Procedures, func(p verify.Procedure) bool {
			return slices.Contains(p.Codes, about.Code)
		})
		if at < 0 || l.Procedures[at].Result != verify.HasFindings {
			t.Fatalf("%s: got %+v", about.Code, l.Procedures)
		}
		passed := slices.ContainsFunc(l.Procedures, func(p verify.Procedure) bool {
			return p.Result == verify.NoException
		})
		if l.Procedures[at].Name == "Other checks" && passed != (about.Severity == finding.Note) {
			t.Errorf("%s could bear on any procedure: got %+v", about.Code, l.Procedures)
		}
	}
}

// reporting is a writer that finds one thing more.
type reporting struct {
	ledger.Writer
	code finding.Code
}

func (w reporting) Start(chain *ledger.Chain, given ledger.Given) (ledger.Checker, error) {
	chain.Report(0, w.code, "A finding.")
	return w.Writer.Start(chain, given)
}
