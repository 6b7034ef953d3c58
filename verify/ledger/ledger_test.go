package ledger_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/casetest"
	"ledgerproof/internal/compact"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
)

func TestSumAndPrefixAgreeWithSHA256(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	var prefix hashing.Prefix
	for size := range 300 {
		text := make([]byte, size)
		_, _ = random.Read(text) // it cannot fail
		want := fmt.Appendf(nil, "%x", sha256.Sum256(text))
		prefix.Start(text[:size/2])
		prefix.Finish([]byte("a start serves several ends"))
		whole, inParts := hashing.Sum(text), prefix.Finish(text[size/2:])
		if !whole.Is(want) || !inParts.Is(want) || whole.Is(want[:63]) {
			t.Fatalf("%d bytes: got %s and %s, want %s", size, whole, inParts, want)
		}
	}
}

func TestAKeyringTakesASignatureUnderAnyOfItsKeys(t *testing.T) {
	text, long := []byte("text"), make([]byte, 100)
	keyring := hashing.NewKeyring([][]byte{[]byte("first"), long})
	for _, c := range []struct {
		key  []byte
		want bool
	}{{long, true}, {[]byte("first"), true}, {[]byte("other"), false}, {long, true}} {
		mac := hmac.New(sha256.New, c.key)
		mac.Write(text)
		signature := fmt.Appendf(nil, "%x", mac.Sum(nil))
		takesPart := keyring.Signed(text, signature[:32]) || keyring.Signed(text, nil)
		if keyring.Signed(text, signature) != c.want || takesPart {
			t.Errorf("the key %q: want %t for the whole signature, and false for a part", c.key, c.want)
		}
	}
}

func TestParseTime(t *testing.T) {
	want := time.Date(2026, 7, 1, 9, 30, 0, 0, time.UTC)
	for text, readable := range map[string]bool{
		`"2026-07-01T09:30:00Z"`: true, `"2026-07-01T11:30:00+02:00"`: true, `"2026-07-01 09:30:00"`: true,
		`1782898200`: true, `1782898200000`: true, `1782898200000000`: true,
		`"01/07/2026 09:30"`: false, `""`: false, `null`: false,
	} {
		value, err := new(formats.Parser).Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		got, ok := field.ParseTime(&value)
		if ok != readable || ok && !got.Equal(want) {
			t.Errorf("%s: got %s, %t", text, got, ok)
		}
	}
}

func TestLookupFindsTheFirstPositionOfATag(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 60 {
		tags := make([]compact.Tag, size)
		for i := range tags {
			tags[i] = compact.Tag(random.IntN(80))
		}
		lookup := compact.NewLookup(size, func(position int) compact.Tag { return tags[position-1] })
		for tag := compact.Tag(1); tag < 80; tag++ {
			if got, want := lookup.First(tag), slices.Index(tags, tag)+1; got != want {
				t.Fatalf("%d in %v: got %d, want %d", tag, tags, got, want)
			}
		}
		if lookup.First(0) != 0 {
			t.Fatalf("the empty text was found in %v", tags)
		}
	}
}

func TestEveryCodeIsExplained(t *testing.T) {
	form := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	for _, e := range finding.Catalogue() {
		if !form.MatchString(string(e.Code)) || e.Severity.Rank() < 0 || e.Title == "" || e.Meaning == "" {
			t.Errorf("%+v lacks a part", e)
		}
		if e.Severity == finding.Doubt && e.Next == "" {
			t.Errorf("the doubt %s does not say what would settle it", e.Code)
		}
	}
	if finding.Code("from-a-later-release").Explain().Severity != finding.Doubt {
		t.Error("an unknown code is no doubt")
	}
}

func TestHolesInTheNumberingAreReportedWhateverTheOrderOfTheFile(t *testing.T) {
	records := casetest.Records(t, "cases/flightrecorder/sqlite340.json")
	records = slices.Concat(records[:2], records[3:6], records[9:])
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	result := casetest.Want(t, verify.Options{}, casetest.WriteJSON(t, records), "slice@3", "slice@6")
	var missing []string
	for _, f := range result.Findings {
		missing = append(missing, fmt.Sprint(f.Missing))
	}
	if !slices.Equal(missing, []string{"id 3", "ids 7 to 9"}) {
		t.Errorf("got %q", missing)
	}
}

func TestANumberOccursOnce(t *testing.T) {
	records := casetest.Records(t, "cases/flightrecorder/sqlite340.json")
	last := len(records)
	records[last-1]["id"] = last - 1
	casetest.Want(t, verify.Options{}, casetest.WriteJSON(t, records), fmt.Sprint("duplicate-record@", last))
}

func TestFindingsPastTheLimitAreCountedAndKeepTheVerdict(t *testing.T) {
	usual := *ledger.MaxListed
	defer func() { *ledger.MaxListed = usual }()
	*ledger.MaxListed = 3
	file := casetest.AfterSQL(t, "samples/flightrecorder.db", "UPDATE audit_log SET agent_id = 'x'")
	result := casetest.Want(t, verify.Options{}, file, "hash-mismatch@1", "hash-mismatch@2", "hash-mismatch@3")
	if tally := result.Tallies[0]; tally.Total != 14 || tally.Listed != 3 || result.Ledgers[0].Failed != 14 {
		t.Errorf("got %v, and %d failed", tally, result.Ledgers[0].Failed)
	}
}
