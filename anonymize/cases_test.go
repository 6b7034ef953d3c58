package anonymize_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"ledgerproof/anonymize"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/statement"
)

const tobinMail = "tobin.quillfeather@example.com"

func casesOf(people ...string) (cases []anonymize.Case) {
	for i, person := range people {
		request := statement.Request{Case: fmt.Sprint("2027-", i+101)}
		cases = append(cases, anonymize.Case{Request: request, Subjects: must(anonymize.NewSubjects(person))})
	}
	return cases
}

func eraseCases(t testing.TB, source string, cases []anonymize.Case, plan anonymize.Plan, options anonymize.Options) (string, []*statement.Attestation, error) {
	out := must(os.CreateTemp(t.TempDir(), "copy"))
	options.Subjects = must(anonymize.JoinCases(cases))
	_, each, err := anonymize.CopyForCases(t.Context(), source, out, cases, plan, options)
	check(t, out.Close())
	return out.Name(), each, err
}

func TestACaseSaysWhatItWouldSayAlone(t *testing.T) {
	cases := casesOf(zoeMail, tobinMail, "nobody@example.com", zoeMail, zoeRun)
	_, each, err := eraseCases(t, before, cases, anonymize.Plan{}, anonymize.Options{})
	check(t, err)
	for i, want := range []string{"upheld", "upheld", "not in this ledger", "upheld", "refuted"} {
		if each[i].Answer() != want {
			t.Errorf("case %d is %s: %+v", i, each[i].Answer(), each[i].Findings)
		}
	}
	_, alone, err := eraseCases(t, before, cases[1:2], anonymize.Plan{}, anonymize.Options{})
	check(t, err)
	shown := func(a *statement.Attestation) string {
		return string(must(json.Marshal([]any{a.Changes, a.Search, a.Claims, a.Findings, a.Declared, len(a.Pins.Redacted)})))
	}
	if shown(each[1]) != shown(alone[0]) || each[1].Changes.Redacted == 0 {
		t.Errorf("among others %s\nalone %s", shown(each[1]), shown(alone[0]))
	}
}

func TestOneCaseIsEnoughForTheSealAndHidesNoEdit(t *testing.T) {
	earlier := sealOf(t, before, verify.Options{})
	against := func(path string, a ...*statement.Attestation) finding.Verdict {
		options := verify.Options{Seal: earlier}
		for _, each := range a {
			options.Attestations = append(options.Attestations, signed(t, each))
		}
		return must(verify.Files(options, path)).Verdict
	}
	cases := casesOf(zoeMail, tobinMail)
	path, each, err := eraseCases(t, before, cases, anonymize.Plan{}, anonymize.Options{Verify: verify.Options{Seal: earlier}})
	check(t, err)
	unsealed, without, err := eraseCases(t, before, cases, anonymize.Plan{}, anonymize.Options{})
	check(t, err)
	const edit = "UPDATE step_records SET block_reason='approved' WHERE id=5"
	edited, covering, err := eraseCases(t, changed(t, before, edit), cases[:1], anonymize.Plan{}, anonymize.Options{})
	check(t, err)
	got := []finding.Verdict{
		against(path, each[0]), against(path, each...), against(unsealed, without[1]),
		against(changed(t, path, edit), each[0]), against(edited, covering...),
	}
	want := []finding.Verdict{finding.Verified, finding.Verified, finding.Inconclusive, finding.Failed, finding.Failed}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	r := must(anonymize.Recheck(t.Context(), signed(t, each[0]), before, path, about(zoeMail)))
	if r.Verdict != finding.Verified {
		t.Errorf("the recheck of one case is %s: %+v", r.Verdict, r)
	}
}

func workbook(t *testing.T, rows ...[]any) string {
	book := excelize.NewFile()
	for i, row := range rows {
		check(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	var file bytes.Buffer
	check(t, book.Write(&file))
	return file.String()
}

func TestListsOfRequestsAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"csv":        "Case,Received,Name,E-mail,Phone\nA-1,2027-01-04,\"Berg, Ann\",ann@example.com,4915112345678\n",
		"semicolons": "\ufeffsep=;\r\nOpen requests;;\r\nCase no.;Date received;Identifiers;Notes\r\n;;;\r\nA-1;4 January 2027;\"Ann Berg\r\nann@example.com; 4915112345678\";rang twice\r\n",
		"long form":  "case\treceived\tidentifier\nA-1\t2027-01-04 09:30\tAnn Berg\nA-1\t\tann@example.com\nA-1\t\t4915112345678",
		"yaml":       "# open\n- case: A-1\n  received: 2027-01-04\n  identifiers: [Ann Berg, ann@example.com, 4915112345678]\n",
		"shared":     "received: 2027-01-04\nrequests:\n  - case: A-1\n    name: Ann Berg\n    e-mail: ann@example.com\n    phone: +4915112345678\n",
		"xlsx": workbook(t, []any{"Requests"}, []any{"Case number", "Received", "First name", "Surname", "Email", "Mobile"},
			[]any{"A-1", time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC), "Ann", "Berg", "ann@example.com", 4915112345678}),
	} {
		cases, err := anonymize.ReadCases(write(t, "list", []byte(text)), &statement.Request{Controller: "Shop"})
		want := statement.Request{Case: "A-1", Received: "2027-01-04", Controller: "Shop"}
		if err != nil || len(cases) != 1 || !reflect.DeepEqual(cases[0].Request, want) {
			t.Errorf("%s: got %+v, %v", name, cases, err)
		} else if s := cases[0].Subjects; s.Len() != 3 || !s.In("Ann Berg") || !s.In("+49 151 12345678") {
			t.Errorf("%s: %d identifiers, or the wrong ones", name, s.Len())
		}
	}
}

func TestFaultyListsAreRefusedWithoutRepeatingThem(t *testing.T) {
	for text, want := range map[string]string{
		"case,name,town\nA-1,Ann Secret,Secretville":                    "row 2: the heading of column 3 is not known",
		"case,name\n,Ann Secret":                                        "row 2: there is no case number",
		"case,name\nA-1,":                                               "row 2: there is no identifier",
		"case,name\nSecret-1,Ann Secret":                                "the case number shows the person",
		"case,phone\nA-1,4.91511E+12":                                   "cut digits off",
		"case,surname\nA-1,Secret":                                      "half a name",
		"case,received,name\nA-1,03/04/2027,Ann Secret":                 "received is ambiguous",
		"case,ground,name\nA-1,a,Ann Secret\nA-1,b,Tom Secret":          "row 3 has the case number of row 2",
		"Ann Secret,ann@example.com":                                    "no row of headings",
		"- case: A-1\n  identifiers: [Ann Secret]\n  secret: something": "line 3: the key is unknown",
	} {
		_, err := anonymize.ReadCases(write(t, "secret.csv", []byte(text)), nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(strings.ToLower(err.Error()), "secret") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestARecipeThatShowsThePersonIsWithheld(t *testing.T) {
	source := data("browse/chainwatch-honest.jsonl")
	path, plain, err := erase(t, source, anonymize.Plan{}, about("Test Person"))
	check(t, err)
	var rules map[string]any
	check(t, json.Unmarshal([]byte(plain.Recipe), &rules))
	rules["name"] = "log-of-Test-Person"
	options := about("Test Person")
	options.Verify.Writer = must(recipe.Parse(must(json.Marshal(rules))))
	a := must(anonymize.Attest(source, path, options))
	if a.Recipe != statement.WithheldRules || strings.Contains(string(must(json.Marshal(a))), "Test-Person") {
		t.Errorf("got %q and %q", a.Writer, a.Recipe)
	}
	reading := with(signed(t, a))
	reading.Writer = options.Verify.Writer
	wantVerify(t, path, reading, "")
}
