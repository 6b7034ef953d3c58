package seal_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
	"ledgerproof/verify/seal"
)

var tables = map[string]string{"meshflow": "step_records", "flightrecorder": "audit_log"}

// part keeps the rows that meet a condition. The ledgers in quarters have four a month from January 2026.
func part(t *testing.T, name, table, condition string) string {
	return casetest.AfterSQL(t, name, fmt.Sprintf(
		"DELETE FROM %[1]s WHERE NOT (%[2]s); UPDATE sqlite_sequence SET seq = (SELECT max(id) FROM %[1]s)", table, condition))
}

func forEachWriter(t *testing.T, test func(t *testing.T, writer string, cut func(condition string) string)) {
	for writer, table := range tables {
		t.Run(writer, func(t *testing.T) {
			test(t, writer, func(condition string) string { return part(t, "quarters/"+writer+".db", table, condition) })
		})
	}
}

func wantCode(t *testing.T, options verify.Options, file string, verdict verify.Verdict, code string) {
	t.Helper()
	result, err := verify.Files(options, file)
	if err != nil {
		t.Fatal(err)
	}
	var codes []string
	for _, tally := range result.Tallies {
		codes = append(codes, string(tally.Code))
	}
	if result.Verdict != verdict || !slices.Contains(codes, code) {
		t.Errorf("got %s with %q, want %s with %s", result.Verdict, codes, verdict, code)
	}
}

func TestAQuarterContinuesTheOneBefore(t *testing.T) {
	forEachWriter(t, func(t *testing.T, writer string, cut func(string) string) {
		afterQ1 := verify.Options{Continues: casetest.TrustedSeal(t, verify.Options{}, cut("id <= 12"))}
		q2 := cut("id BETWEEN 13 AND 24")
		casetest.Want(t, afterQ1, q2)
		wantCode(t, afterQ1, cut("id BETWEEN 15 AND 24"), verify.Failed, "seam-broken")
		wantCode(t, afterQ1, casetest.Copy(t, "quarters/other-"+writer+".db"), verify.Failed, "seam-broken")
		wantCode(t, afterQ1, cut("id <= 24"), verify.Inconclusive, "seam-unconfirmed")

		other := part(t, "quarters/other-"+writer+".db", tables[writer], "id BETWEEN 13 AND 24")
		if writer == "meshflow" {
			wantCode(t, afterQ1, other, verify.Failed, "broken-link")
		} else {
			wantCode(t, afterQ1, other, verify.Inconclusive, "missing-parent")
		}

		q2Seal := casetest.TrustedSeal(t, afterQ1, q2)
		casetest.Want(t, verify.Options{Seal: q2Seal}, q2)
		line := casetest.Want(t, verify.Options{Continues: q2Seal}, cut("id >= 25")).Ledgers[0].Continues
		if len(line) != 2 || line[0].To[:7] != "2026-03" || line[1].From[:7] != "2026-04" {
			t.Errorf("the line of seals is %v", line)
		}
		untrusted := verify.Options{Continues: casetest.UntrustedSeal(t, verify.Options{}, cut("id <= 12"))}
		casetest.Want(t, untrusted, q2, "seal-untrusted")
	})
}

func TestARunMaySkipAPeriod(t *testing.T) {
	cut := func(condition string) string { return part(t, "browse/meshflow-per-run.db", "step_records", condition) }
	// Two runs take turns here, so the second period holds a record of only one.
	first := casetest.TrustedSeal(t, verify.Options{}, cut("id <= 2"))
	second := casetest.TrustedSeal(t, verify.Options{Continues: first}, cut("id = 3"))
	casetest.Want(t, verify.Options{Continues: second}, cut("id >= 4"))
	wantCode(t, verify.Options{Continues: second}, cut("id >= 5"), verify.Failed, "broken-link")
}

func TestOtherWritersContinueToo(t *testing.T) {
	for _, name := range []string{"samples/plain.jsonl", "recipes/ledgers/rampart.jsonl", "recipes/ledgers/chainwatch.jsonl"} {
		lines := casetest.Lines(t, name)
		options := verify.Options{Continues: casetest.TrustedSeal(t, verify.Options{}, casetest.WriteLines(t, lines[:4]))}
		casetest.Want(t, options, casetest.WriteLines(t, lines[4:]))
		wantCode(t, options, casetest.WriteLines(t, lines[5:]), verify.Failed, "seam-broken")
	}
	keyed := verify.Options{Keys: [][]byte{casetest.Key(t, "cases/resaved/proofchain.key")}}
	envelopes := casetest.Records(t, "cases/resaved/newest-first-proofchain.json")
	slices.Reverse(envelopes)
	keyed.Continues = casetest.TrustedSeal(t, keyed, casetest.WriteJSON(t, envelopes[:4]))
	casetest.Want(t, keyed, casetest.WriteJSON(t, envelopes[4:]))
	wantCode(t, keyed, casetest.WriteJSON(t, envelopes[5:]), verify.Failed, "seam-broken")
}

func TestPruning(t *testing.T) {
	forEachWriter(t, func(t *testing.T, _ string, cut func(string) string) {
		q1 := casetest.TrustedSeal(t, verify.Options{}, cut("id <= 12"))
		before := func(month time.Month) verify.Options {
			return verify.Options{Seal: q1, PrunedBefore: time.Date(2026, month, 1, 0, 0, 0, 0, time.UTC)}
		}
		wantCode(t, before(time.February), cut("id > 4"), verify.Verified, "pruned")
		wantCode(t, before(time.April), cut("id > 12"), verify.Verified, "pruned")
		wantCode(t, before(time.February), cut("id > 6"), verify.Failed, "pruned-too-new")
		wantCode(t, before(time.February), cut("id NOT IN (3, 4)"), verify.Failed, "seal-missing")
		wantCode(t, before(time.June), cut("id > 14"), verify.Failed, "seam-broken")
		wantCode(t, verify.Options{Seal: q1}, cut("id > 4"), verify.Failed, "seal-missing")

		renewed := casetest.TrustedSeal(t, before(time.February), cut("id > 4"))
		casetest.Want(t, verify.Options{Seal: renewed}, cut("id > 4"))
		wantCode(t, verify.Options{Seal: renewed}, cut("id > 6"), verify.Failed, "seal-missing")
	})
}

func TestASealOfVersion1CannotDateWhatWasPruned(t *testing.T) {
	old, err := seal.Read(casetest.Copy(t, "v1/plain.seal"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = old.Close() }()
	old.Trusted = true
	pruned := casetest.WriteLines(t, casetest.Lines(t, "samples/plain.jsonl")[3:])
	casetest.Want(t, verify.Options{Seal: old, PrunedBefore: time.Now()}, pruned, "pruning-undated")
}

func TestAWriterThatStoresNoLinkRollsForward(t *testing.T) {
	cut := func(condition string) string { return part(t, "recipes/ledgers/air-trust.db", "events", condition) }
	keys := [][]byte{casetest.Key(t, "recipes/hmac.key")}
	first := casetest.TrustedSeal(t, verify.Options{Keys: keys}, cut("id <= 6"))
	casetest.Want(t, verify.Options{Keys: keys, Continues: first}, cut("id > 6"))
	wantCode(t, verify.Options{Keys: keys, Continues: first}, cut("id > 7"), verify.Failed, "seam-broken")

	pruning := verify.Options{Keys: keys, Seal: first, PrunedBefore: time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)}
	wantCode(t, pruning, cut("id > 3"), verify.Verified, "pruned")
	edited := casetest.AfterSQL(t, "recipes/ledgers/air-trust.db",
		`DELETE FROM events WHERE id <= 3; UPDATE events SET data = json_set(data, '$.cost', 9) WHERE id = 4`)
	wantCode(t, pruning, edited, verify.Failed, "seal-changed")
}
