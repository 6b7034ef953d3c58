package report

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ledgerproof/formats"
	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/statement"
)

var forbiddenClaims = regexp.MustCompile(`(?i)\b(compliant|certified|we verify|we ensure|tamper|immutable|authentic|not altered|fraud|anonymous|` +
	`irreversible|admissible|non-repudia|qualified signature|trusted time|is complete|independent\b|meets)`)

func TestAllThreeFilesSayTheSame(t *testing.T) {
	for _, c := range []struct {
		verdict finding.Verdict
		paths   []string
	}{
		{finding.Verified, []string{soundSample}},
		{finding.Verified, []string{"../testdata/samples/flightrecorder.db"}},
		{finding.Failed, []string{editedSample}},
		{finding.Inconclusive, []string{keyedSample}},
		{finding.Failed, []string{soundSample, redactedSample, "../testdata/samples/proofchain.key"}},
	} {
		t.Run(filepath.Base(c.paths[len(c.paths)-1]), func(t *testing.T) {
			files := signed(t, reportOn(t, Settings{Records: true}, verify.Options{}, c.paths...))
			payload := payloadOf(t, files.JSON)
			if string(payloadOf(t, files.PDF)) != string(payload) || string(payloadOf(t, files.XLSX)) != string(payload) {
				t.Error("the attached statements differ")
			}
			r := must(Decode(payload))(t)
			if r.Verdict != c.verdict {
				t.Fatalf("the verdict is %s", r.Verdict)
			}
			wanted := []string{capital(r.Verdict), r.ResultDigest, r.ID, "not supplied", "Completeness is not established"}
			for _, input := range r.Result.Inputs {
				wanted = append(wanted, input.SHA256)
			}
			for _, l := range readable(r.Result.Ledgers) {
				wanted = append(wanted, l.Head, fmt.Sprintf("%d, of which %d match", l.Records, l.Holding))
			}
			for _, f := range r.Result.Findings {
				wanted = append(wanted, f.Record, f.Stored, f.Recomputed, string(f.Code))
			}
			var content []string
			eachValue(t, c.paths[0], func(f *field.Field, v *formats.Value) {
				if f.Group == field.GroupText && len(v.Text) > 12 {
					content = append(content, string(v.Text[:13]))
				}
			})
			if len(content) == 0 && c.paths[0] != keyedSample {
				t.Fatal("the sample has no text to look for")
			}
			wantNone(t, string(payload), content...)
			inBothFormats(t, files, func(t *testing.T, text string) {
				wantAll(t, text, wanted...)
				wantNone(t, text, content...)
				if claim := forbiddenClaims.FindString(text); claim != "" {
					t.Errorf("the report says %q", claim)
				}
			})
		})
	}
}

func TestSectionNumbersInTheTextAreRight(t *testing.T) {
	doc := reportOn(t, Settings{}, verify.Options{}, soundSample).compose(signtest.Identity(t, "Test signer"))
	for number, title := range map[int]string{3: "Items examined", 5: "Population", 7: "Procedures and findings", 8: "Exceptions",
		9: "Redactions and erasure", 11: "Limits", 12: "Redoing the work"} {
		if got := doc.sections[number-2].title; got != title {
			t.Errorf("section %d is %s, and the text refers to it as %s", number, got, title)
		}
	}
}

func TestEngagementPeriodAndFrameworks(t *testing.T) {
	path := signtest.TempFile(t, "engagement.yaml", []byte(strings.NewReplacer("addressee:", "addressee: Audit committee",
		"  from:", "  from: 1 Jan 2001", "  to:", "  to: 2001-01-31", "  source:", "  source: Operations desk").Replace(EngagementTemplate)))
	settings := Settings{Engagement: must(ReadEngagement(path))(t), Frameworks: []Framework{must(FrameworkNamed("SOC 2"))(t)}}
	files := signed(t, reportOn(t, settings, verify.Options{ExpectCount: new(20)}, soundSample))
	inBothFormats(t, files, func(t *testing.T, text string) {
		wantAll(t, text, "Audit committee", "0 records within it, 0 before it and 20 after it", "Parts without records 2001-01-01 to 2001-01-31",
			"Operations desk, date not supplied", "The count equals the expected 20", "SOC 2 CC7.2")
		wantNone(t, text, "HIPAA", "Completeness is not established")
	})
}

func TestBadPeriodsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"period: {from: 2026-01-01}":                 "needs both",
		"period: {from: 2026-02-01, to: 2026-01-01}": "ends before",
	} {
		if _, err := ReadEngagement(signtest.TempFile(t, "e.yaml", []byte(text))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestMaskingLeavesNoID(t *testing.T) {
	var ids []string
	eachValue(t, redactedSample, func(f *field.Field, v *formats.Value) {
		if slices.Contains(f.Roles, field.RoleID) || slices.Contains(f.Roles, field.RoleRun) {
			ids = append(ids, string(v.Text))
		}
	})
	open := reportOn(t, Settings{Records: true}, verify.Options{}, redactedSample)
	wantAll(t, workbookText(t, signed(t, open).XLSX), ids...)
	r := reportOn(t, Settings{Records: true, MaskIDs: true}, verify.Options{}, redactedSample)
	if r.ResultDigest != open.ResultDigest {
		t.Error("masking changed the result digest")
	}
	files := signed(t, r)
	wantNone(t, string(payloadOf(t, files.JSON)), ids...)
	inBothFormats(t, files, func(t *testing.T, text string) {
		wantNone(t, text, ids...)
		wantAll(t, text, "run #1", masked(r.Result.Findings[0].Position), "Redactions that nobody attested")
	})

	findings := []finding.Finding{{Message: "Anchor 2 (alice@example.org) does not match its signature."}}
	if maskFindings(findings); findings[0].Message != "Anchor 2 does not match its signature." {
		t.Errorf("got %q", findings[0].Message)
	}
}

func TestCompare(t *testing.T) {
	key := [][]byte{[]byte(strings.TrimSpace(string(must(os.ReadFile("../testdata/samples/proofchain.key"))(t))))}
	renamed := signtest.TempFile(t, "zz", must(os.ReadFile(editedSample))(t))
	for name, c := range map[string]struct {
		then, now         verify.Options
		examined, offered []string
		want              finding.Verdict
	}{
		"renamed and reordered": {examined: []string{editedSample, soundSample}, offered: []string{soundSample, renamed}, want: finding.Verified},
		"recorded expectation":  {then: verify.Options{ExpectCount: new(3)}, examined: []string{editedSample}, offered: []string{renamed}, want: finding.Verified},
		"another ledger":        {examined: []string{soundSample}, offered: []string{editedSample}, want: finding.Failed},
		"a ledger left out":     {examined: []string{soundSample, editedSample}, offered: []string{soundSample}, want: finding.Inconclusive},
		"the key":               {then: verify.Options{Keys: key}, now: verify.Options{Keys: key}, examined: []string{keyedSample}, want: finding.Verified},
		"no key":                {then: verify.Options{Keys: key}, examined: []string{keyedSample}, want: finding.Inconclusive},
		"a wrong key":           {then: verify.Options{Keys: key}, now: verify.Options{Keys: [][]byte{{1}}}, examined: []string{keyedSample}, want: finding.Inconclusive},
	} {
		r := reportOn(t, Settings{MaskIDs: true}, c.then, c.examined...)
		if err := r.Apply(&c.now); err != nil {
			t.Fatal(err)
		}
		got := r.Compare(must(verify.Files(c.now, either(c.offered == nil, c.examined, c.offered)...))(t))
		if got.Verdict != c.want || (got.Differences == nil) != (c.want == finding.Verified) {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestCompareContradictsAFalseResult(t *testing.T) {
	options := verify.Options{}
	draft := Start(Settings{}, &options)
	result := must(verify.Files(options, editedSample))(t)
	result.Verdict, result.Ledgers[0].Verdict, result.Findings = finding.Verified, finding.Verified, nil
	got := draft.Finish(result, testTime).Compare(must(verify.Files(verify.Options{}, editedSample))(t))
	if got.Verdict != finding.Failed || !slices.Contains(got.Differences, "This check gives: verdict failed") {
		t.Errorf("got %+v", got)
	}
}

func TestDecodeRefusesAResultThatIsNotTheDigested(t *testing.T) {
	r := reportOn(t, Settings{}, verify.Options{}, editedSample)
	r.Result.Ledgers[0].Failed = 0
	if _, err := Decode(payloadOf(t, signed(t, r).JSON)); err == nil {
		t.Error("it was accepted")
	}
}

func TestErasureIsDrawnWhole(t *testing.T) {
	r := reportOn(t, Settings{}, verify.Options{}, redactedSample)
	before, after := strings.Repeat("b", 64), strings.Repeat("a", 64)
	r.Erasures = []Erasure{{Name: "case.attestation", Fingerprint: strings.Repeat("f", 64), Signer: "Privacy office", Trusted: true, Attestation: statement.Attestation{
		Verdict: statement.Refuted, Before: &statement.ChainState{Name: "before.db", Head: before}, After: statement.ChainState{Name: "after.db", Head: after},
		Claims:   []statement.Claim{{Text: "Nothing else changed.", Result: statement.Contradicted}},
		Findings: []finding.Finding{{Position: 3, Message: "The outcome changed."}},
		Changes:  statement.Changes{Compared: true, Redacted: 4, Effect: "Four hashes are lost.", Runs: []statement.RunScope{{Run: "run-seven", Found: "still present"}}},
		Search:   statement.Search{NotSearched: []string{"backups"}, Patterns: []statement.PatternCount{{Name: "IBANs", Count: 2}}},
		Remains:  []string{"Old hashes remain."}, Deadline: &statement.Deadline{Due: "2026-02-28"},
		Declared: &statement.Request{Controller: "The controller", Case: "C-17", Ground: "b", Kept: []statement.Kept{{What: "Invoices", Exception: "e"}},
			Recipients: []statement.Recipient{{Who: "Processor", WhyNot: "dissolved"}}},
	}}}
	inBothFormats(t, signed(t, r), func(t *testing.T, text string) {
		wantAll(t, strings.ToLower(text), "case number c-17", "attestation 1: refuted")
		wantAll(t, text, before, after, "Privacy office", "Not relied on", "Nothing else changed.", "The outcome changed.", "4 redacted", "Four hashes are lost.",
			"run-seven", "still present", "IBANs: 2", "Old hashes remain.", "2026-02-28", "Art. 17(1)(b)", "Invoices; Art. 17(3)(e)",
			"Processor; not told: dissolved", "Backups not supplied", "Redactions that nobody attested")
	})
}

func TestAChangedByteIsNeverIntact(t *testing.T) {
	files := signed(t, reportOn(t, Settings{}, verify.Options{}, soundSample))
	for name, data := range map[string][]byte{"pdf": files.PDF, "xlsx": files.XLSX, "json": files.JSON} {
		// Headers and trailers are sampled densely, and the bulk thinly.
		for at := 0; at < len(data); at += either(at < 70 || at >= len(data)-150-len(data)/120, 1+at%3, len(data)/120) {
			changed := slices.Clone(data)
			changed[at] ^= 1
			if file, err := sign.CheckFile(changed); err != nil || file.Signature.Intact {
				t.Fatalf("%s, byte %d of %d: error %v, or still intact", name, at, len(data), err)
			}
		}
	}
}

func FuzzCheck(f *testing.F) {
	files := signed(f, reportOn(f, Settings{}, verify.Options{}, editedSample))
	payload := payloadOf(f, files.JSON)
	for _, seed := range [][]byte{files.PDF, files.XLSX, files.JSON, payload} {
		f.Add(seed)
	}
	again := must(verify.Files(verify.Options{}, soundSample))(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		// Anyone can sign a statement, so the payload is no safer than the file.
		if r, err := Decode(data); err == nil {
			_ = r.Apply(&verify.Options{})
			if r.MainLimit() == "" || r.Compare(again).Verdict == "" {
				t.Error("a report that decodes gives no limit or no comparison")
			}
		}
		file, err := sign.CheckFile(data)
		if err == nil && (file.Signature.Intact != (file.Payload != nil) || !file.Signature.Intact && file.Signature.Problem == "") {
			t.Errorf("intact %v, payload of %d bytes, problem %q", file.Signature.Intact, len(file.Payload), file.Signature.Problem)
		}
	})
}

func TestAMissingLedgerIsShownAsAFailure(t *testing.T) {
	const sent = "../testdata/handover/q1.zip"
	options := verify.Options{Listed: []verify.Listed{{Name: "refunds", Paths: []string{sent + "/refunds.db"}}}}
	inBothFormats(t, signed(t, reportOn(t, Settings{}, options, sent)), func(t *testing.T, text string) {
		wantAll(t, text, "1 missing")
		wantNone(t, text, "1 could not be read")
	})
}
