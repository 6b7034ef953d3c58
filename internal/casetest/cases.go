// Package casetest runs the ledgers of testdata/cases against their right answers,
// and edits real ledgers for the tests of single rules. testdata/cases/README.md
// describes the cases.
package casetest

import (
	"bytes"
	"encoding/json"
	"flag"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ledgerproof/verify"
	"ledgerproof/verify/finding"
)

// testCase is an entry of a cases.json.
type testCase struct {
	Name     string
	File     string
	Sealed   string
	Args     []string
	Verdict  verdicts
	Codes    []string
	Records  *int
	Says     string
	MustName []string `json:"must_name"`
	MayName  []string `json:"may_name"`
	Position int

	family string
}

// verdicts is one verdict, or a list of which any is right.
type verdicts []string

func (v *verdicts) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte("[")) {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]string)(v))
}

// Run checks every case of a family, which is a folder of testdata/cases.
func Run(t *testing.T, family string) {
	var cases []testCase
	check(t, json.Unmarshal(Read(t, path.Join("cases", family, "cases.json")), &cases))
	if len(cases) == 0 {
		t.Fatalf("the family %s has no cases", family)
	}
	for _, c := range cases {
		c.family = family
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			c.run(t)
		})
	}
}

func (c *testCase) locate(name string) string { return path.Join("cases", c.family, name) }

func (c *testCase) run(t *testing.T) {
	file := Copy(t, c.locate(c.File))
	result, err := verify.Files(c.options(t), file)
	if err != nil {
		if !slices.Contains(c.Verdict, "error") {
			t.Fatalf("want %v, got the error: %v", c.Verdict, err)
		}
		c.checkWording(t, strings.ReplaceAll(err.Error(), file, ""))
		return
	}
	if !slices.Contains(c.Verdict, string(result.Verdict)) {
		t.Errorf("got %s, want %v", result.Verdict, c.Verdict)
	}
	if c.Records != nil && *c.Records != result.Records {
		t.Errorf("got %d records, want %d", result.Records, *c.Records)
	}
	if got := codesOf(result); !slices.Equal(got, c.Codes) {
		t.Errorf("got the codes %q, want %q", got, c.Codes)
	}
	var messages []string
	for _, f := range result.Findings {
		messages = append(messages, f.Message)
	}
	c.checkWording(t, strings.Join(messages, " "))
	c.checkBlame(t, result)
	checkProcedures(t, result.Ledgers[0])
}

func (c *testCase) options(t *testing.T) verify.Options {
	var options verify.Options
	flags := flag.NewFlagSet(c.Name, flag.ContinueOnError)
	on := func(name string, set func(value string)) {
		flags.Func(name, "", func(value string) error {
			set(value)
			return nil
		})
	}
	on("hmac-key-file", func(name string) { options.Keys = append(options.Keys, Key(t, c.locate(name))) })
	on("anchor-key-file", func(name string) { options.AnchorKey = Key(t, c.locate(name)) })
	on("events", func(name string) { options.Events = Copy(t, c.locate(name)) })
	on("anchors", func(name string) { options.Anchors = Copy(t, c.locate(name)) })
	flags.StringVar(&options.ExpectHead, "expect-head", "", "")
	count := flags.Int("expect-count", -1, "")
	check(t, flags.Parse(c.Args))
	if *count >= 0 {
		options.ExpectCount = count
	}
	if c.Sealed != "" {
		options.Seal = TrustedSeal(t, verify.Options{Keys: options.Keys}, Copy(t, c.locate(c.Sealed)))
	}
	return options
}

func (c *testCase) checkWording(t *testing.T, told string) {
	if !strings.Contains(strings.ToLower(told), strings.ToLower(c.Says)) {
		t.Errorf("%q does not mention %q", told, c.Says)
	}
}

func (c *testCase) checkBlame(t *testing.T, result *verify.Result) {
	must, may := c.MustName, c.MayName
	if c.Position > 0 {
		must, may = []string{strconv.Itoa(c.Position)}, []string{strconv.Itoa(c.Position + 1)}
	}
	var named []string
	for _, f := range result.Findings {
		name := f.Record
		if c.Position > 0 && f.Position > 0 {
			name = strconv.Itoa(f.Position)
		}
		if f.Severity == finding.Failure && name != "" {
			named = append(named, name)
		}
	}
	for _, name := range must {
		if !slices.Contains(named, name) {
			t.Errorf("no failure names %s", name)
		}
	}
	for _, name := range named {
		if !slices.Contains(must, name) && !slices.Contains(may, name) {
			t.Errorf("%s is wrongly accused", name)
		}
	}
}

// checkProcedures demands that each finding shows in some procedure's result.
func checkProcedures(t *testing.T, l *verify.Summary) {
	for _, tally := range l.Tallies {
		shows := func(p verify.Procedure) bool {
			return p.Result == verify.HasFindings && slices.Contains(p.Codes, tally.Code)
		}
		if !slices.ContainsFunc(l.Procedures, shows) {
			t.Errorf("no procedure has the finding %s", tally.Code)
		}
	}
}

// codesOf lists the codes of the failures and doubts, sorted.
func codesOf(result *verify.Result) []string {
	var codes []string
	for _, tally := range result.Tallies {
		if tally.Severity != finding.Note {
			codes = append(codes, string(tally.Code))
		}
	}
	slices.Sort(codes)
	return codes
}

// Want checks a ledger, and demands exactly these failures and doubts, in any order.
// Each is a code, followed by @ and the position if it names a record.
func Want(t testing.TB, options verify.Options, file string, findings ...string) *verify.Result {
	t.Helper()
	result, err := verify.Files(options, file)
	check(t, err)
	var got []string
	for _, f := range result.Findings {
		name := string(f.Code)
		if f.Position > 0 {
			name += "@" + strconv.Itoa(f.Position)
		}
		if f.Severity != finding.Note {
			got = append(got, name)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(findings))) {
		t.Errorf("got %q, want %q", got, findings)
	}
	if (result.Verdict == finding.Verified) != (len(findings) == 0) {
		t.Errorf("the verdict is %s with %q", result.Verdict, findings)
	}
	return result
}
