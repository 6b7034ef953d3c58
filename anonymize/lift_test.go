package anonymize_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"ledgerproof/anonymize"
	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
)

func attested(t *testing.T, before, after string, options anonymize.Options) *erasure.Attestation {
	t.Helper()
	a := must(anonymize.Attest(before, after, options))
	wantOutcome(t, a, "")
	return signed(t, a)
}

func TestAttestationLiftsExactlyWhatItAccountsFor(t *testing.T) {
	redacted, deleted := data("erasure/anonymize-vacuum.db"), data("erasure/delete-vacuum.db")
	ofRedaction, ofDeletion := attested(t, before, redacted, about(zoe)), attested(t, before, deleted, about(zoe))
	for name, c := range map[string]struct {
		path, sql string
		a         *erasure.Attestation
		want      string
	}{
		"redacted":             {redacted, "", ofRedaction, ""},
		"deleted":              {deleted, "", ofDeletion, ""},
		"an unhashed field":    {redacted, "UPDATE step_records SET cost_usd=9 WHERE id=4", ofRedaction, "erasure-changed redacted-record"},
		"the verdict":          {redacted, "UPDATE step_records SET verdict='reject' WHERE id=4", ofRedaction, "erasure-changed redacted-record"},
		"the run goes":         {redacted, deleteRun, ofRedaction, "erasure-changed gap"},
		"one more redaction":   {redacted, "UPDATE step_records SET input_task='[REDACTED]', output_content='[REDACTED]' WHERE id<3", ofRedaction, "redacted-record"},
		"one more deletion":    {deleted, "DELETE FROM step_records WHERE id<3", ofDeletion, "gap"},
		"the tail is cut":      {redacted, "DELETE FROM step_records WHERE id=8; UPDATE sqlite_sequence SET seq=7", ofRedaction, "erasure-changed"},
		"the text is back":     {before, "", ofRedaction, "erasure-changed"},
		"the run is back":      {before, "", ofDeletion, "erasure-changed"},
		"another ledger's gap": {data("samples/meshflow.db"), "DELETE FROM step_records WHERE id BETWEEN 3 AND 5", ofDeletion, "attestation-misfit gap"},
		"another writer":       {data("samples/flightrecorder.db"), "", ofRedaction, "writer-changed"},
	} {
		t.Run(name, func(t *testing.T) { wantVerify(t, changed(t, c.path, c.sql), with(c.a), c.want) })
	}
	wantVerify(t, exported(t, redacted, ".csv", verify.Options{}), with(ofRedaction), "")

	ofRedaction.DecideTrust()
	wantVerify(t, redacted, with(ofRedaction), "redacted-record")
	wantVerify(t, redacted, with(signed(t, must(anonymize.Attest(before, redacted, anonymize.Options{})))), "redacted-record")
}

func TestAttestationHoldsAfterGrowth(t *testing.T) {
	const earlier = "DELETE FROM step_records WHERE id>6; UPDATE sqlite_sequence SET seq=6; VACUUM"
	for _, name := range []string{"anonymize-vacuum.db", "delete-vacuum.db", "anonymize-rehashed.db"} {
		grown := data("erasure/" + name)
		wantVerify(t, grown, with(attested(t, changed(t, before, earlier), changed(t, grown, earlier), about(zoe))), "")
	}
}

func TestPendingRowMayGetItsOutcomeAfterTheErasure(t *testing.T) {
	const prompt = "UPDATE audit_log SET input_prompt='[REDACTED]' WHERE id=1; PRAGMA secure_delete=ON; VACUUM"
	done, pending := changed(t, data("samples/flightrecorder.db"), "UPDATE audit_log SET input_prompt='for Exempla' WHERE id=1"), ""
	l := must(verify.Open(context.Background(), verify.Options{}, formats.InputAt(done, nil)))
	check(t, errors.Join(l.Each(func(position int) bool { return position == 1 }, func(row *ledger.Row, _ *ledger.Entry) error {
		l.Description.Rewind(row, 0)
		pending = fmt.Sprintf("UPDATE audit_log SET policy_verdict='pending', result=NULL, execution_time_ms=NULL, content_hash='%s' WHERE id=1",
			row.Get("content_hash").Text)
		return nil
	}), l.Close()))
	was, later := changed(t, done, pending), changed(t, done, prompt)
	attested(t, was, later, about("Exempla"))
	wantVerify(t, later, with(attested(t, was, changed(t, was, prompt), about("Exempla"))), "")
}

func TestAttestationKeepsAnInferredRecipe(t *testing.T) {
	var lines []byte
	for n, parent := 1, strings.Repeat("0", 64); n <= 12; n++ {
		members := fmt.Sprintf(`"n":%d,"parent":%q,"who":"Exempla %d"`, n, parent, n%2)
		digest := hashing.Sum([]byte("{" + members + "}"))
		parent = string(digest[:])
		lines = fmt.Appendf(lines, "{%s,\"digest\":%q}\n", members, parent)
	}
	for _, subject := range []string{"Exempla 1", "Exempla"} {
		erased, a, err := erase(t, write(t, "vendor.jsonl", lines), anonymize.Plan{KeepHashes: true}, about(subject))
		check(t, err)
		wantVerify(t, erased, with(signed(t, a)), "")
	}
}

func TestDeletedRunOfABatchedLedger(t *testing.T) {
	source := data("samples/meshflow.db")
	after := changed(t, source, "DELETE FROM step_records WHERE input_task LIKE '%Ilsabet%'; VACUUM")
	wantVerify(t, after, verify.Options{}, "gap")
	wantVerify(t, after, with(attested(t, source, after, about("Ilsabet"))), "")
}

func TestErasingTheDoubtedRecordLaundersNothing(t *testing.T) {
	doubted := changed(t, before, fmt.Sprintf(newRun, "NULL")+"UPDATE step_records SET input_task='for Exempla' WHERE id=9")
	wantVerify(t, doubted, verify.Options{}, "unhashed-record")
	after := changed(t, doubted, "DELETE FROM step_records WHERE id=9; VACUUM")
	wantVerify(t, after, with(attested(t, doubted, after, about("Exempla"))), "earlier-doubt")
}

func TestSealIsLiftedOnlyByItsOwnAttestations(t *testing.T) {
	source, options := data("samples/meshflow.db"), about("Ilsabet")
	seal := sealOf(t, source, verify.Options{})
	against := func(attestations ...*erasure.Attestation) verify.Options {
		return verify.Options{Seal: seal, Attestations: attestations}
	}
	once, unanchored, err := erase(t, source, anonymize.Plan{KeepHashes: true}, options)
	check(t, err)
	wantVerify(t, once, against(signed(t, unanchored)), "seal-redacted")

	options.Verify.Seal = seal
	first := attested(t, source, once, options)
	wantVerify(t, once, against(first), "")

	// The second erasure recomputes the chain around the first, and never sees the seal.
	options = about("Oswin")
	options.Verify = with(first)
	twice, a, err := erase(t, once, anonymize.Plan{}, options)
	check(t, err)
	wantOutcome(t, a, "")
	second := signed(t, a)
	wantVerify(t, twice, against(second, first), "")
	if must(verify.Files(against(first), twice)).Verdict != finding.Failed || must(verify.Files(against(second), twice)).Verdict != finding.Failed {
		t.Error("one attestation of two is enough")
	}

	// What changed between the two erasures stays a difference from the seal.
	twice, a, err = erase(t, changed(t, once, "UPDATE step_records SET cost_usd=9 WHERE id=1"), anonymize.Plan{}, options)
	check(t, err)
	wantVerify(t, twice, against(first, signed(t, a)), "erasure-unconfirmed seal-changed")
}
