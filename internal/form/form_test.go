package form_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"ledgerproof/internal/form"
)

type request struct {
	Case     string    `json:"caseNumber"`
	Received form.Date `json:"received"`
	Runs     []string  `json:"runs"`
	Extended bool      `yaml:"extended"`
	Kept     []kept    `json:"kept"`
}

type kept struct{ What string }

func TestJSONIsReadByItsOwnRules(t *testing.T) {
	var got request
	text := "\t{\"caseNumber\"\n: \"\\ud842\\udfb7 a\\/b \u0085\x7f.\", " +
		"\"runs\": [\"null\", null, 1.50], \"extended\": true}"
	err := form.Parse([]byte(text), &got)
	want := request{Case: "\U00020BB7 a/b \u0085\x7f.", Runs: []string{"null", "1.50"}, Extended: true}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v", got, err)
	}
	err = form.Parse([]byte("{\n\"runs\": [],\n\"runs\": []}"), &got)
	if err == nil || err.Error() != "line 3: runs is given twice" {
		t.Errorf("got %v", err)
	}
}

func TestReadTakesFormsAsPeopleSaveThem(t *testing.T) {
	want := request{"007", "2026-03-31", []string{"12"}, true, []kept{{"invoices"}}}
	for name, text := range map[string]string{
		"yaml":    "\ufeffCase number: 007 # ours\r\nreceived: 31 March 2026\r\nruns: 12\r\nextended: yes\r\nkept:\r\n- what: invoices\r\n- what:\r\n",
		"json":    `{"caseNumber": "007", "received": "2026-03-31", "runs": ["12"], "extended": true, "kept": {"what": "invoices"}}`,
		"indents": "{\n\t\"case_number\": \"007\",\n\t\"received\": \"3/31/2026\", \"runs\": [12], \"extended\": true, \"kept\": [{\"what\": \"invoices\"}]\n}",
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var got request
		if err := form.Read(path, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestErrorsNameTheLineAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"runs: a\nsecret: b":              "line 2: the key is unknown; the keys here are caseNumber, received",
		"runs: a\nRuns: secret":           "line 2: runs is given twice",
		"\n\nreceived: 03/04/2026":        "line 3: received is ambiguous",
		"received: secret":                "line 1: received is no date",
		"extended: secret":                "line 1: extended takes yes or no",
		"case-number: [secret]":           "line 1: caseNumber takes one value",
		"case-number: secret #12":         "line 1: caseNumber is cut short",
		"runs: a\ncase-number: a: secret": "line 2: mapping values",
		"secret":                          "line 1: the form takes lines",
		"runs: a\n---\nruns: secret":      "text follows",
	} {
		err := form.Parse([]byte(text), new(request))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestDateSpellings(t *testing.T) {
	for text, want := range map[string]form.Date{
		"2026-03-04": "2026-03-04", "2026/3/4": "2026-03-04", "20260304": "2026-03-04", "4th March 2026": "2026-03-04",
		"Mar 4, 2026": "2026-03-04", "4-MAR-2026": "2026-03-04", "1 Sept. 2026": "2026-09-01", "31.03.2026": "2026-03-31",
		"03/31/2026": "2026-03-31", "3/3/2026": "2026-03-03", "1 August 2026": "2026-08-01",
		"04.03.2026": "", "2026-02-30": "", "31/03/26": "", "March 2026": "",
	} {
		var got form.Date
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}
