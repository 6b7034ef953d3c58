package verify_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ledgerproof/formats"
	"ledgerproof/schema"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

func testdata(name string) string { return filepath.Join("..", "testdata", filepath.FromSlash(name)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func keyIn(name string) []byte {
	return bytes.TrimSuffix(must(os.ReadFile(testdata(name))), []byte("\n"))
}

// accused lists the records that failures name.
func accused(result *verify.Result) (ids []string) {
	for _, f := range result.Findings {
		if f.Severity == finding.Failure && f.Record != "" && !slices.Contains(ids, f.Record) {
			ids = append(ids, f.Record)
		}
	}
	return ids
}

// Each file was made by the real writer, and then exported or edited.
func TestRealLedgers(t *testing.T) {
	keyed := verify.Options{Keys: [][]byte{keyIn("samples/proofchain.key")}}
	with := func(events, anchors string) verify.Options {
		options := keyed
		if events != "" {
			options.Events = testdata("proofchain/" + events)
		} else {
			options.Anchors, options.AnchorKey = testdata("proofchain/"+anchors), keyIn("proofchain/anchor.key")
		}
		return options
	}
	resultSchema := schema.Embedded("result")
	for _, c := range []struct {
		file    string
		options verify.Options
		verdict finding.Verdict
		codes   string
	}{
		{file: "samples/meshflow.db", verdict: finding.Verified},
		{file: "samples/meshflow-edited.db", verdict: finding.Failed, codes: "hash-mismatch"},
		{file: "meshflow/shell-csv-carets.csv", verdict: finding.Verified, codes: "restored"},
		{file: "meshflow/dump-replace.sql", verdict: finding.Verified},
		{file: "meshflow/pause-resume-json.json", verdict: finding.Verified, codes: "resumed"},
		{file: "meshflow/two-writers-db.db", verdict: finding.Verified, codes: "branch"},
		{file: "meshflow/retried-batch-db.db", verdict: finding.Inconclusive, codes: "missing-parent"},
		{file: "meshflow/writer-csv.csv", verdict: finding.Inconclusive, codes: "column-missing"},
		{file: "meshflow/summaries-only-json.json", verdict: finding.Inconclusive, codes: "no-records"},
		{file: "meshflow/tail-cut-in-batch-json.json", verdict: finding.Inconclusive, codes: "slice"},
		{file: "meshflow/edit-fork-copy-db.db", verdict: finding.Failed, codes: "copy-differs fork-copy"},
		{file: "meshflow/edit-merkle-proof-json.json", verdict: finding.Failed, codes: "proof-mismatch"},
		{file: "meshflow/trace-tail-cut-json.json", verdict: finding.Failed, codes: "counter-mismatch"},
		{file: "meshflow/fake-redaction-one-row-json.json", verdict: finding.Failed, codes: "redaction-out-of-place"},
		{file: "samples/flightrecorder.db", verdict: finding.Verified, codes: "wal-missing"},
		{file: "samples/flightrecorder.db", options: keyed, verdict: finding.Inconclusive, codes: "unused-evidence wal-missing"},
		{file: "flightrecorder/sqlite340.csv", verdict: finding.Verified, codes: "restored"},
		{file: "flightrecorder/threads-stale-parent.db", verdict: finding.Inconclusive, codes: "fork restart stale-parent wal-missing"},
		{file: "flightrecorder/slice-by-agent.json", verdict: finding.Inconclusive, codes: "slice"},
		{file: "flightrecorder/csv-dates-respelled.csv", verdict: finding.Inconclusive, codes: "no-hash-holds"},
		{file: "flightrecorder/delete-middle.json", verdict: finding.Failed, codes: "records-missing"},
		{file: "flightrecorder/view-for-table.db", verdict: finding.Failed, codes: "table-altered no-records"},
		{file: "samples/proofchain.json", verdict: finding.Inconclusive, codes: "key-missing"},
		{file: "samples/proofchain.json", options: verify.Options{Keys: [][]byte{[]byte("wrong")}}, verdict: finding.Inconclusive, codes: "no-hash-holds"},
		{file: "samples/proofchain.json", options: verify.Options{Keys: [][]byte{[]byte("wrong"), keyed.Keys[0]}}, verdict: finding.Verified},
		{file: "proofchain/sorted.json", options: keyed, verdict: finding.Verified},
		{file: "samples/proofchain.json", options: with("events.ndjson", ""), verdict: finding.Verified},
		{file: "samples/proofchain.json", options: with("events-edited.ndjson", ""), verdict: finding.Failed, codes: "event-mismatch"},
		{file: "samples/proofchain.json", options: with("", "anchors.json"), verdict: finding.Verified},
		{file: "proofchain/delete-last.json", options: with("", "anchors.json"), verdict: finding.Failed, codes: "anchor-mismatch"},
	} {
		t.Run(c.file, func(t *testing.T) {
			c.options.Population = true
			result := must(verify.Files(c.options, testdata(c.file)))
			var codes []string
			for _, tally := range result.Tallies {
				codes = append(codes, string(tally.Code))
			}
			if result.Verdict != c.verdict || strings.Join(codes, " ") != c.codes {
				t.Errorf("got %s with %v", result.Verdict, codes)
			}
			published := must(new(formats.Parser).Parse(must(json.Marshal(result))))
			if violations := resultSchema.Validate(&published); violations != nil {
				t.Errorf("the result breaks its schema: %v", violations)
			}
			if again := must(verify.Files(c.options, testdata(c.file))); !reflect.DeepEqual(result, again) {
				t.Error("a second check gave another result")
			}
		})
	}
}

// sample is a ledger's records as stored, to be edited and saved again.
type sample struct {
	records     []formats.Value
	ids         []string
	description *ledger.Description
	options     verify.Options
}

var sampleFiles = []string{"samples/meshflow.db", "samples/meshflow.json", "samples/flightrecorder.db", "samples/proofchain.json", "samples/plain.jsonl"}

func loadSample(t *testing.T, name string) *sample {
	s := new(sample)
	if strings.Contains(name, "proofchain") {
		s.options.Keys = [][]byte{keyIn("samples/proofchain.key")}
	}
	l := must(verify.Open(context.Background(), s.options, formats.InputAt(testdata(name), nil)))
	defer func() { _ = l.Close() }()
	s.description = l.Description
	if err := l.Each(nil, func(row *ledger.Row, _ *ledger.Entry) error {
		s.ids = append(s.ids, row.ID())
		row.AsStored(func() { s.records = append(s.records, row.Clone()) })
		return nil
	}); err != nil || len(s.records) == 0 {
		t.Fatal(name, err)
	}
	return s
}

func saveRecords(t *testing.T, records []formats.Value) string {
	var text []byte
	for i := range records {
		text = append(formats.AppendJSON(text, &records[i]), '\n')
	}
	path := filepath.Join(t.TempDir(), "ledger")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// edit makes the smallest change that keeps a value's form, so that a hash and not the schema must catch it.
func edit(v *formats.Value) {
	switch {
	case len(v.Items) > 0:
		edit(&v.Items[0])
	case v.Kind == formats.Object || v.Kind == formats.Array:
		v.Items = []formats.Value{{Kind: formats.Object, Name: []byte("added")}}
	case v.Empty():
		v.Kind, v.Text = formats.String, []byte("1")
	default:
		at := max(0, bytes.IndexAny(v.Text[:min(len(v.Text), 150)], "0123456789"))
		if v.Kind == formats.Number && len(v.Text) > 1 && v.Text[0] != '0' {
			v.Text[0] = "21"[min(v.Text[0]-'1', 1)]
		} else if v.Text[at] >= 0x80 || v.Text[at] == '{' {
			v.Text = append([]byte("x"), v.Text...)
		} else {
			v.Text[at] ^= 1
		}
	}
}

// eachEdit changes each field of each record in turn.
func (s *sample) eachEdit(t *testing.T, check func(position int, changed *field.Field, result *verify.Result)) {
	for i := range s.records {
		for j, member := range s.records[i].Items {
			changed := s.description.Fields[s.description.Index(string(member.Name))]
			edited := slices.Clone(s.records)
			edited[i] = s.records[i].Clone()
			edit(&edited[i].Items[j])
			result := must(verify.Files(s.options, saveRecords(t, edited)))
			check(i+1, changed, result)
		}
	}
}

func failsAt(result *verify.Result, position int) bool {
	return slices.ContainsFunc(result.Findings, func(f finding.Finding) bool { return f.Severity == finding.Failure && f.Position == position })
}

func TestEveryCoveredFieldOfEveryRecordIsCaught(t *testing.T) {
	for _, name := range sampleFiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, edits := loadSample(t, name), 0
			s.eachEdit(t, func(position int, edited *field.Field, result *verify.Result) {
				// A field covered in part is unhashed under some verdicts, which is a doubt.
				if edited.Cover == field.CoverNone || edited.Cover == field.CoverPart && result.Ledgers[0].Doubted == 1 && result.Findings[0].Position == position {
					return
				}
				if edits++; !failsAt(result, position) {
					t.Errorf("%s of record %d: not named in %v", edited.Name, position, result.Findings)
				}
				for _, f := range result.Findings {
					if f.Severity == finding.Failure && f.Position != position && !f.Code.Explain().Gap {
						t.Errorf("%s of record %d: a sound record is blamed: %v", edited.Name, position, f)
					}
				}
			})
			if edits < 3*len(s.records) {
				t.Errorf("only %d edits were made", edits)
			}
		})
	}
}

func TestExpectations(t *testing.T) {
	s := loadSample(t, "samples/flightrecorder.db")
	hash := func(position int) string { return string(s.records[position-1].Get("entry_hash").Text) }
	slices.Reverse(s.records)
	path, last, earlier := saveRecords(t, s.records), hash(1), hash(5)
	for _, c := range []struct {
		options verify.Options
		verdict finding.Verdict
	}{
		{verify.Options{ExpectCount: new(14), ExpectHead: strings.ToUpper(last)}, finding.Verified},
		{verify.Options{EarlierHeads: []string{earlier, last}}, finding.Verified},
		{verify.Options{ExpectCount: new(0)}, finding.Failed},
		{verify.Options{ExpectHead: earlier}, finding.Failed},
		{verify.Options{EarlierHeads: []string{last, strings.Repeat("0", 64)}}, finding.Failed},
	} {
		result := must(verify.Files(c.options, path))
		if l := result.Ledgers[0]; result.Verdict != c.verdict || l.Head != last || accused(result) != nil || c.verdict == finding.Verified && len(l.Pins) != 2 {
			t.Errorf("%+v: got %s, head %s, pins %q", c.options, result.Verdict, l.Head, l.Pins)
		}
	}
}

func TestALeftOutColumnIsADoubt(t *testing.T) {
	for _, name := range []string{"samples/flightrecorder.db", "samples/meshflow.json"} {
		s := loadSample(t, name)
		for column, member := range s.records[0].Items {
			edited := s.description.Fields[s.description.Index(string(member.Name))]
			// Without these two a MeshFlow row is nameless, or has had its hash removed.
			if edited.Cover == field.CoverNone || slices.Contains(edited.Roles, field.RoleID) || edited.Name == "entry_hash" {
				continue
			}
			var narrower []formats.Value
			for _, record := range s.records {
				record.Items = slices.Delete(slices.Clone(record.Items), column, column+1)
				narrower = append(narrower, record)
			}
			if result := must(verify.Files(verify.Options{}, saveRecords(t, narrower))); result.Verdict != finding.Inconclusive {
				t.Errorf("%s without %s: %s, %v", name, edited.Name, result.Verdict, result.Tallies)
			}
		}
	}
}

func TestRoundedDurationsAreOneDoubt(t *testing.T) {
	rows := must(csv.NewReader(bytes.NewReader(must(os.ReadFile(testdata("flightrecorder/csv-bom.csv"))))).ReadAll())
	for _, row := range rows[1:] {
		if column := slices.Index(rows[0], "execution_time_ms"); row[column] != "" {
			row[column] = "7"
		}
	}
	var out bytes.Buffer
	if err := csv.NewWriter(&out).WriteAll(rows); err != nil {
		t.Fatal(err)
	}
	result := must(verify.Files(verify.Options{Stdin: &out}, "-"))
	if result.Verdict != finding.Inconclusive || len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Message, "execution_time_ms") {
		t.Errorf("got %v", result.Findings)
	}
}

func TestSmallChangesToRealFiles(t *testing.T) {
	replace := func(old, replacement string) func(string) string {
		return func(text string) string { return strings.Replace(text, old, replacement, 1) }
	}
	pastHashedText := func(addition string) func(string) string {
		return func(text string) string {
			long := regexp.MustCompile(`"output_content": "[^"\\]{201}`).FindString(text)
			return strings.Replace(text, long, long+addition, 1)
		}
	}
	cut := func(count int) func(string) string {
		return func(text string) string { return strings.TrimSpace(text)[:len(strings.TrimSpace(text))-count] }
	}
	for name, c := range map[string]struct {
		file   string
		change func(string) string
		want   string
	}{
		"no last line end":  {"meshflow/shell-csv-carets.csv", cut(0), "verified"},
		"cut in a hash":     {"meshflow/writer-csv.csv", cut(9), "cut off"},
		"total is infinite": {"meshflow/trace-json.json", replace(`"cost_usd": 0.00298`, `"cost_usd": Infinity`), "failed"},
		"count is text":     {"meshflow/trace-json.json", replace(`"steps": 8`, `"steps": "8"`), "failed"},
		"key is an address": {"samples/meshflow.json", replace(`"metadata": {}`, `"metadata": {"a@example.com":1,"a@example.com":2}`), `member "*" occurs twice`},
		"lone surrogate":    {"samples/meshflow.json", pastHashedText(`\ud800`), "lone surrogate"},
		"replacement mark":  {"samples/meshflow.json", pastHashedText(`\ufffd`), "verified"},
		"object became text": {"samples/proofchain.json", func(text string) string {
			object := regexp.MustCompile(`\{"agentId[^}]*\}`).FindString(text)
			return strings.Replace(text, object, strconv.Quote(object), 1)
		}, "failed"},
	} {
		text := c.change(string(must(os.ReadFile(testdata(c.file)))))
		result, err := verify.Files(verify.Options{Stdin: strings.NewReader(text)}, "-")
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(result.Verdict, result.Findings)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

// An envelope is first tried as it is stored, less its signature. Nothing may leave with the signature.
func TestNothingHidesBesideASignature(t *testing.T) {
	text := string(must(os.ReadFile(testdata("browse/proofchain-sparse.json"))))
	// The third envelope has no runEventId, so the schema allows adding one.
	member := regexp.MustCompile(`"signature":"\w+"`).FindAllString(text, 3)[2]
	for changed, want := range map[string]finding.Verdict{
		member:                                 finding.Verified,
		member + " ":                           finding.Verified,
		member + `,"runEventId":"x"`:           finding.Failed,
		member + ` ,"runEventId":"x"`:          finding.Failed,
		`"runEventId":"x",` + member:           finding.Failed,
		member + `,"runEventId":"x",` + member: finding.Failed,
	} {
		options := verify.Options{Keys: [][]byte{keyIn("samples/proofchain.key")}, Stdin: strings.NewReader(strings.Replace(text, member, changed, 1))}
		if result := must(verify.Files(options, "-")); result.Verdict != want {
			t.Errorf("%s: got %s, %v", changed, result.Verdict, result.Findings)
		}
	}
}

func ExampleFiles() {
	result, err := verify.Files(verify.Options{}, "../testdata/samples/meshflow-edited.db")
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Verdict, result.Records)
	for _, f := range result.Findings {
		fmt.Println(f.Code, f.Record, f.Position)
	}
	// Output:
	// failed 20
	// hash-mismatch 246e33b2 7
}
