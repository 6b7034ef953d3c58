package report

import (
	"slices"
	"strings"
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
	"ledgerproof/verify/statement"
)

func TestAnOldSealLeavesTheWarningsForLaterRecords(t *testing.T) {
	const name = "browse/meshflow-per-run.db"
	file := casetest.Copy(t, name)
	early := casetest.AfterSQL(t, name, "DELETE FROM step_records WHERE id > 8; UPDATE sqlite_sequence SET seq = 8")
	under := func(sealed string) *Report {
		return reportOn(t, Settings{}, verify.Options{Seal: casetest.TrustedSeal(t, verify.Options{}, sealed)}, file)
	}
	warnings := []string{"Completeness is not established", "An edit would not show in", "only 8 of 20 records"}
	old := under(early)
	wantAll(t, old.MainLimit(), "Completeness is not established", "cost_usd")
	files := signed(t, old)
	inBothFormats(t, files, func(t *testing.T, text string) {
		wantAll(t, text, warnings...)
		wantNone(t, text, "Seal only")
	})
	wantAll(t, workbookText(t, files.XLSX), "cost, tokens, carbon")
	wantAll(t, strings.Join(pdfPages(t, files.PDF), " "), "Cost †", "It does not cover 12 records.")
	inBothFormats(t, signed(t, under(file)), func(t *testing.T, text string) {
		wantNone(t, text, append(warnings, "Cost †")...)
		wantAll(t, text, "Seal only", "and then cut from the end")
	})
}

func TestARecordThatMatchesInPartIsNotConfirmed(t *testing.T) {
	records := casetest.Without("result", casetest.Records(t, "cases/flightrecorder/sqlite340.json"))
	r := reportOn(t, Settings{Records: true}, verify.Options{}, casetest.WriteJSON(t, records))
	files := signed(t, r)
	inPart := 0
	for _, row := range must(openWorkbook(t, files.XLSX).GetRows("Records"))(t) {
		if slices.Contains(row, "no exception") != slices.Contains(row, "matches") {
			t.Errorf("got the row %q", row)
		}
		if slices.Contains(row, "matches in part") {
			inPart++
		}
	}
	hollow := 0
	for _, stretch := range r.Result.Ledgers[0].Population.Strip {
		hollow += stretch.Unconfirmed()
	}
	if inPart == 0 || hollow != inPart {
		t.Errorf("%d records match in part, and %d are drawn hollow", inPart, hollow)
	}
	wantAll(t, strings.Join(pdfPages(t, files.PDF), " "), "a hollow one", "match only in part")
}

func TestAQualifiedProcedureSaysWhy(t *testing.T) {
	files := signed(t, reportOn(t, Settings{}, verify.Options{}, editedSample))
	inBothFormats(t, files, func(t *testing.T, text string) {
		wantAll(t, text, "It rests on hashes, and those of 1 record were not all confirmed.")
	})
}

func TestOnlyATrustedAttesterGetsTicks(t *testing.T) {
	for _, trusted := range []bool{true, false} {
		r := reportOn(t, Settings{}, verify.Options{}, soundSample)
		r.Erasures = []Erasure{{Trusted: trusted, Attestation: statement.Attestation{
			Verdict: statement.Upheld,
			Claims:  []statement.Claim{{Text: "Nothing else changed.", Result: statement.Consistent}},
		}}}
		ticks := 0
		for _, b := range (&composer{Report: r}).erasures().blocks {
			title, _ := b.(heading)
			claim, _ := b.(assertion)
			if title.mark == sound || claim.mark == sound {
				ticks++
			}
			if claim.value == "Claim: Nothing else changed." && (claim.basis == computed) != trusted {
				t.Errorf("trusted is %v, and the claim is %s", trusted, claim.basis)
			}
		}
		warned := strings.Contains(pdfPages(t, signed(t, r).PDF)[0], "1 from an untrusted signer")
		if (ticks > 0) != trusted || warned == trusted {
			t.Errorf("trusted is %v: %d ticks, and a warning on page one is %v", trusted, ticks, warned)
		}
	}
}
