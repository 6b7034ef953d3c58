package anonymize_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"ledgerproof/anonymize"
	"ledgerproof/verify"
)

// chainOf writes a plain chain with one record for each text.
func chainOf(t testing.TB, texts ...string) string {
	var file bytes.Buffer
	link := strings.Repeat("0", 64)
	for i, text := range texts {
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(text+link)))
		record := map[string]any{"seq": i + 1, "data": text, "prev_hash": link, "hash": hash}
		check(t, json.NewEncoder(&file).Encode(record))
		link = hash
	}
	return write(t, "chain.jsonl", file.Bytes())
}

func textsOf(t testing.TB, path string) (texts []string) {
	for line := range bytes.Lines(must(os.ReadFile(path))) {
		var record struct{ Data string }
		check(t, json.Unmarshal(line, &record))
		texts = append(texts, record.Data)
	}
	return texts
}

func TestACopyKeepsAllButThePerson(t *testing.T) {
	before, want := []string{
		"Reply to ann@example.com and mary.ann@example.com.",
		`{"first": "Zoë", "middle": null, "last": "Mühlberg", "all": [{"last": "Mühlberg"}, {"first": "Zoë"}]}`,
		`{"customer": 4.8291735e7, "amount": 48291735.5, "note": "for MUEHLBERG, Zoe\nonly"}`,
	}, []string{
		"Reply to [REDACTED] and mary.ann@example.com.",
		`{"first": "[REDACTED]", "middle": null, "last": "[REDACTED]", "all": [{"last": "Mühlberg"}, {"first": "Zoë"}]}`,
		`{"customer": "[REDACTED]", "amount": 48291735.5, "note": "for [REDACTED]\nonly"}`,
	}
	layers := []func(string) string{
		func(s string) string { return "data: " + base64.StdEncoding.EncodeToString([]byte(s)) },
		func(s string) string { return fmt.Sprintf("%x", s) },
		func(s string) string { return string(must(json.Marshal(map[string]string{"body": s}))) },
		strings.NewReplacer("%", "%25", "@", url.QueryEscape("@")).Replace,
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 60 {
		with, without := "to ann@example.com, not mary.ann@example.com", "to [REDACTED], not mary.ann@example.com"
		for range 1 + random.IntN(3) {
			layer := layers[random.IntN(len(layers))]
			with, without = layer(with), layer(without)
		}
		before, want = append(before, with), append(want, without)
	}
	options := about("Zoë Mühlberg\tann@example.com", "48291735")
	erased, a, err := erase(t, chainOf(t, before...), anonymize.Plan{}, options)
	check(t, err)
	wantOutcome(t, a, "")
	for i, got := range textsOf(t, erased) {
		if got != want[i] {
			t.Errorf("%s\nbecame %s\nnot    %s", before[i], got, want[i])
		}
	}
}

func TestAPartialErasureCoversNoEdit(t *testing.T) {
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	before := chainOf(t, "Opened.", encoded("Pay 40 EUR to ann@example.com"))
	honest := chainOf(t, "Opened.", encoded("Pay 40 EUR to [REDACTED]"))
	edited := chainOf(t, "Opened.", encoded("Pay 90 EUR to [REDACTED]"))
	options := about("ann@example.com")
	wantOutcome(t, must(anonymize.Attest(before, honest, options)), "")
	if a := must(anonymize.Attest(before, edited, options)); !strings.Contains(codes(a.Tallies), "other-change") {
		t.Errorf("the edit gives [%s]", codes(a.Tallies))
	}
	wantOutcome(t, must(anonymize.Attest(before, honest, anonymize.Options{})), "no-subjects not-compared")
	options.Verify.Seal = sealOf(t, before, verify.Options{})
	if a := must(anonymize.Attest("", honest, options)); strings.Contains(codes(a.Tallies), "other-change") {
		t.Errorf("against a seal, the honest erasure gives [%s]", codes(a.Tallies))
	}
}

func TestOtherTablesLoseOnlyThePerson(t *testing.T) {
	source := changed(t, data("erasure/ledger-before.db"), `CREATE TABLE people(given, family, number REAL);
		INSERT INTO people VALUES('Ann', 'Sample', 1), ('Tom', 'Sample', 48291735), ('Ann', 'Other', 48291735.5),
			('for Ann Sample only', '/scans/ann_sample.pdf', 2), ('{"to": "Dear Ann Sample"}', 'QW5uIFNhbXBsZSE=', 3)`)
	options := about("Ann Sample", "48291735")
	erased, a, err := erase(t, source, anonymize.Plan{}, options)
	check(t, err)
	wantOutcome(t, a, "")
	content := must(os.ReadFile(erased))
	for _, row := range []string{"[REDACTED][REDACTED]", "TomSample[REDACTED]", "AnnOther", "for [REDACTED] only",
		"/scans/[REDACTED].pdf", base64.StdEncoding.EncodeToString([]byte("[REDACTED]!"))} {
		if !bytes.Contains(content, []byte(row)) {
			t.Errorf("the copy has no row %s", row)
		}
	}
}

func TestMatchesAreListedAndCanBeExcluded(t *testing.T) {
	source := chainOf(t, "Call Ms Berg today.", "Call Tom Berg today.", "Ask Ms Berg today.")
	options := about("Berg", "", "nobody@example.com")
	found := must(anonymize.FindMatches(t.Context(), source, options))
	if !maps.Equal(found.Counts, map[int]int{1: 3, 3: 0}) || len(found.Distinct) != 2 {
		t.Fatalf("got %+v", found)
	}
	hers, his := found.Distinct[0], found.Distinct[1]
	if hers.Count != 2 || hers.Places[1].Position != 3 || his.Before != "Call Tom " {
		t.Fatalf("got %+v and %+v", hers, his)
	}
	options.Subjects = options.Subjects.Without(his.Key)
	erased, a, err := erase(t, source, anonymize.Plan{}, options)
	check(t, err)
	wantOutcome(t, a, "")
	want := []string{"Call Ms [REDACTED] today.", "Call Tom Berg today.", "Ask Ms [REDACTED] today."}
	if got := textsOf(t, erased); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAUniqueColumnSurvivesManyErasures(t *testing.T) {
	source := changed(t, data("erasure/ledger-before.db"), `CREATE TABLE people(email TEXT UNIQUE COLLATE NOCASE);
		INSERT INTO people VALUES('a@example.com'), ('b@example.com'), ('c@example.com'), ('d@example.com')`)
	for _, list := range [][]string{{"a@example.com"}, {"b@example.com", "c@example.com"}, {"d@example.com"}} {
		erased, a, err := erase(t, source, anonymize.Plan{}, about(list...))
		check(t, err)
		wantOutcome(t, a, "")
		source = erased
	}
}

func TestAKeptHashLeavesNoTextToGuessFrom(t *testing.T) {
	source := chainOf(t, "Opened.", "Call 020 7946 0142 today.", "Closed.")
	erased, _, err := erase(t, source, anonymize.Plan{KeepHashes: true}, about("020 7946 0142"))
	check(t, err)
	if got := textsOf(t, erased)[1]; got != "[REDACTED]" {
		t.Errorf("got %q", got)
	}
}
