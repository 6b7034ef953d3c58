package report

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"ledgerproof/formats"
	"ledgerproof/internal/sign/signtest"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/statement"
)

// attester makes attestations as they are once read. Each has a fingerprint of its own.
func attester(t testing.TB) func(outcome CaseOutcome, request statement.Request, due string) *erasure.Attestation {
	signature := &statement.Signature{Intact: true, Chain: signtest.Identity(t, "Privacy office").Chain}
	made := 0
	return func(outcome CaseOutcome, request statement.Request, due string) *erasure.Attestation {
		made++
		a := &erasure.Attestation{Signature: signature, Trusted: outcome != outcomeUntrusted,
			Fingerprint: fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, made))), Checksum: formats.Checksum{Name: fmt.Sprint(made, ".json")}}
		a.Verdict = map[CaseOutcome]statement.Outcome{outcomeUpheld: statement.Upheld, outcomeUntrusted: statement.Upheld,
			outcomeRefuted: statement.Refuted, outcomeUndecided: statement.Undecided, outcomeAbsent: statement.Undecided}[outcome]
		a.NotInLedger, a.Declared, a.After.Name = outcome == outcomeAbsent, &request, "ledger.db"
		if due != "" {
			a.Deadline = &statement.Deadline{Due: due}
		}
		return a
	}
}

func registerOf(attestations ...*erasure.Attestation) *Register {
	return NewRegister(attestations, nil, Program{}, testTime)
}

func signedRegister(t testing.TB, r *Register) *RegisterFiles {
	return must(r.Sign(t.Context(), signtest.Identity(t, "Test signer"), false))(t)
}

func TestALetterSaysErasedOnlyIfAllIsUpheld(t *testing.T) {
	attest := attester(t)
	for _, test := range []struct {
		given   []CaseOutcome
		want    CaseOutcome
		verdict finding.Verdict
	}{
		{[]CaseOutcome{outcomeUpheld, outcomeUpheld}, outcomeUpheld, finding.Verified},
		{[]CaseOutcome{outcomeAbsent, outcomeUpheld}, outcomeUpheld, finding.Verified},
		{[]CaseOutcome{outcomeAbsent, outcomeAbsent}, outcomeAbsent, finding.Inconclusive},
		{[]CaseOutcome{outcomeUpheld, outcomeUndecided}, outcomeUndecided, finding.Inconclusive},
		{[]CaseOutcome{outcomeUpheld, outcomeUntrusted}, outcomeUntrusted, finding.Inconclusive},
		{[]CaseOutcome{outcomeRefuted, outcomeUpheld}, outcomeRefuted, finding.Failed},
		{[]CaseOutcome{outcomeUpheld, outcomeAltered}, outcomeAltered, finding.Failed},
	} {
		var intact []*erasure.Attestation
		var altered []Altered
		for _, outcome := range test.given {
			if outcome == outcomeAltered {
				altered = append(altered, Altered{File: "changed.json", Case: "C-1"})
			} else {
				intact = append(intact, attest(outcome, statement.Request{Case: "C-1", Erased: "2026-12-01"}, ""))
			}
		}
		r := NewRegister(intact, altered, Program{}, testTime)
		if len(r.Cases) != 1 || r.Cases[0].Outcome != test.want || r.Verdict != test.verdict {
			t.Fatalf("%v gives %s: %+v", test.given, r.Verdict, r.Cases[0])
		}
		text := fmt.Sprint(r.Cases[0].reply(testTime).paragraphs)
		if strings.Contains(text, "erased") != (test.want == outcomeUpheld) || strings.Contains(text, "cannot yet confirm") == test.want.answers() {
			t.Errorf("%v gives the letter %s", test.given, text)
		}
	}
}

func TestDeadlines(t *testing.T) {
	attest := attester(t)
	for _, test := range []struct {
		outcome                         CaseOutcome
		received, due, erased, informed string
		want                            DeadlineStatus
	}{
		{outcomeUpheld, "2026-11-02", "2026-12-02", "2026-11-20", "2026-12-02", deadlineMet},
		{outcomeUpheld, "2026-11-02", "2026-12-02", "2026-11-20", "2026-12-03", deadlineMissed},
		{outcomeUpheld, "2026-11-02", "2026-12-02", "2026-12-03", "", deadlineMissed},
		{outcomeUpheld, "2026-11-02", "2026-12-02", "2026-11-20", "", deadlineErasedBy},
		{outcomeUpheld, "2026-11-05", "2026-12-05", "2026-12-07", "2026-12-07", deadlineMet}, // due on a Saturday
		{outcomeUpheld, "2026-11-02", "2026-12-02", "2026-11-01", "2026-11-20", deadlineUnknown},
		{outcomeUpheld, "2026-11-02", "2026-12-02", "", "", deadlineUnknown},
		{outcomeUpheld, "2026-11-02", "2026-12-02", "[declared erased]", "", deadlineUnknown},
		{outcomeUpheld, "", "", "2026-11-20", "2026-11-20", deadlineUnknown},
		{outcomeAbsent, "2026-12-21", "2027-01-21", "", "", deadlineOpen},
		{outcomeAbsent, "2026-11-02", "2026-12-02", "", "2026-11-20", deadlineMet},
		{outcomeRefuted, "2026-11-02", "2026-12-02", "2026-11-20", "2026-11-20", deadlineOverdue},
		{outcomeUntrusted, "2026-11-02", "2026-12-02", "2026-11-20", "2026-11-20", deadlineUnknown},
	} {
		request := statement.Request{Received: test.received, Erased: test.erased, Informed: test.informed}
		if got := registerOf(attest(test.outcome, request, test.due)).Cases[0].Deadline; got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestTheDeclarationsOfACaseAreJoined(t *testing.T) {
	attest := attester(t)
	kept := []statement.Kept{{What: "Invoices"}}
	first := attest(outcomeUpheld, statement.Request{Case: "C", Received: "2026-11-02", Erased: "2026-11-20", Kept: kept}, "2026-12-02")
	second := attest(outcomeUpheld, statement.Request{Case: " C", Received: "2026-11-10", Erased: "2026-12-08", Kept: kept}, "2026-12-10")
	stranger := attest(outcomeUntrusted, statement.Request{Case: "C", Controller: "Another", Kept: []statement.Kept{{What: "All"}}}, "")
	c := registerOf(second, first, first, stranger).Cases[0]
	if len(c.Attestations) != 3 || len(c.Kept) != 1 || c.Controller != "" || c.Due != "2026-12-02" || c.Deadline != deadlineMissed {
		t.Errorf("got %+v", c)
	}
	undated := attest(outcomeUpheld, statement.Request{Case: "C"}, "")
	if c := registerOf(first, undated).Cases[0]; c.Erased != "" || c.Deadline != deadlineUnknown {
		t.Errorf("with an undated erasure, got %+v", c)
	}
	r := registerOf(attest(outcomeUpheld, statement.Request{Case: "C", Controller: "One"}, ""),
		attest(outcomeUpheld, statement.Request{Case: "C", Controller: "Another"}, ""))
	if r.Cases[0].Letter != "" || r.Verdict != finding.Inconclusive {
		t.Errorf("with two controllers, got %s and %+v", r.Verdict, r.Cases[0])
	}
}

func TestEachCaseHasALetterOfItsOwn(t *testing.T) {
	attest := attester(t)
	numbers := []string{"a", "A", "../a", "a/", `..\a`, "CON", "案件", "件", "", "", "[declared case]", "[declared case]", "=1+1", awkwardText,
		strings.Repeat("9", 300), strings.Repeat("9", 301)}
	var all []*erasure.Attestation
	for i, number := range numbers {
		all = append(all, attest(outcomeUpheld, statement.Request{Case: number, Kept: []statement.Kept{{What: fmt.Sprintf("=item%02d", i)}}}, ""))
	}
	r := registerOf(all...)
	files := signedRegister(t, r)
	safe, names := regexp.MustCompile(`^letter-[\w.-]{1,80}\.pdf$`), map[string]bool{}
	for _, c := range r.Cases {
		names[strings.ToLower(c.Letter)] = true
		pages := pdfPages(t, files.Letters[c.Letter])
		if !safe.MatchString(c.Letter) || len(pages) != 1 || strings.Count(pages[0], "=item") != 1 {
			t.Errorf("%q has the pages %q", c.Letter, pages)
		}
		wantAll(t, pages[0], c.Kept[0].What)
		wantNone(t, pages[0], "ledger.db", "[declared", r.ID)
	}
	if len(names) != len(numbers) {
		t.Errorf("%d cases have %d letters", len(numbers), len(names))
	}
	book := openWorkbook(t, files.XLSX)
	for row := range len(numbers) {
		for _, column := range []int{1, 9} {
			if formula := must(book.GetCellFormula("Cases", cellName(column, headerRow+1+row)))(t); formula != "" {
				t.Errorf("a cell is the formula %q", formula)
			}
		}
	}
	wantAll(t, workbookText(t, files.XLSX), "=1+1 _x0041_", "=item00")
}

func TestALongLetterShrinksAndLosesNothing(t *testing.T) {
	for recipients, wantPages := range map[int]int{18: 1, 70: 2} {
		request := statement.Request{Case: "C", Controller: "The controller"}
		for i := range recipients {
			request.Recipients = append(request.Recipients, statement.Recipient{Who: fmt.Sprint("Processor ", i), Told: "2026-11-21"})
		}
		pdf := must(registerOf(attester(t)(outcomeUpheld, request, "")).Cases[0].reply(testTime).draw(true))(t)
		pages := pdfPages(t, pdf)
		if told := strings.Count(strings.Join(pages, " "), "21 November 2026"); len(pages) != wantPages || told != recipients {
			t.Errorf("%d recipients: %d are named, on %d pages", recipients, told, len(pages))
		}
	}
}

func TestAHundredCasesTakeAFewPages(t *testing.T) {
	attest := attester(t)
	var all []*erasure.Attestation
	for i := range 100 {
		request := statement.Request{Case: fmt.Sprintf("2026-%03d", i), Received: "2026-11-02", Erased: "2026-11-20", Informed: "2026-11-23",
			Kept: []statement.Kept{{What: "Invoices", Why: "Tax law", Exception: "b", Until: "2036-12-31"}}}
		absent := attest(outcomeAbsent, request, "2026-12-02")
		absent.After.Name = "chat.jsonl"
		all = append(all, attest(outcomeUpheld, request, "2026-12-02"), absent)
	}
	r := registerOf(all...)
	signer := signtest.Identity(t, "Test signer")
	files := must(r.compose(signer).sign(signer, must(statement.Encode(RegisterType, r))(t), false))(t)
	if pages := pdfPages(t, files.PDF); len(pages) > 7 {
		t.Errorf("got %d pages", len(pages))
	}
	inBothFormats(t, files, func(t *testing.T, text string) {
		wantAll(t, text, "100 cases: 100 upheld.", "2026-099 2026-11-02 2026-12-02 2026-11-20 2026-11-23 met ledger.db; not in chat.jsonl upheld",
			"Invoices; Tax law; Art. 17(3)(b); until 2036-12-31")
	})
	for _, file := range [][]byte{files.PDF, files.XLSX} {
		if read := must(DecodeRegister(payloadOf(t, file)))(t); len(read.Cases) != 100 || read.ID != r.ID {
			t.Errorf("read back %s with %d cases", read.ID, len(read.Cases))
		}
	}
	r.Verdict = finding.Failed
	if _, err := DecodeRegister(must(statement.Encode(RegisterType, r))(t)); err == nil {
		t.Error("a verdict that is not the digested one was read")
	}
}

func TestTheFirstRegisterFormatOpens(t *testing.T) {
	for _, name := range []string{"register.pdf", "register.xlsx"} {
		data := must(os.ReadFile("../testdata/register-v1/" + name))(t)
		r := must(DecodeRegister(payloadOf(t, data)))(t)
		wantAll(t, r.Summary(), "9 cases: 1 with an altered attestation, 1 refuted, 2 with an untrusted signer, 4 upheld")
		wantAll(t, fmt.Sprint(r.Cases[2].row()), "2026-014 2026-11-02 2026-12-02 2026-11-20 2026-11-23 met", "Tax law", "Nightly backups")
	}
}
