package browse

import (
	"slices"
	"strings"
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
)

func without(t *testing.T, member, name string) Source {
	return Source{Path: casetest.WriteJSON(t, casetest.Without(member, casetest.Records(t, name)))}
}

func TestNothingHoldsUnlessAllItsHashesMatch(t *testing.T) {
	keyed := func(name string, key []byte) Source {
		return Source{testdata(name), verify.Options{Keys: [][]byte{key}}}
	}
	const twoHashes = "recipes/ledgers/agentmesh-filesink.jsonl"
	allowed := Filter{Outcome: "allowed", Agent: "billing"}
	for name, c := range map[string]struct {
		source Source
		filter Filter
		want   Integrity
	}{
		"both hashes match":          {keyed(twoHashes, casetest.Key(t, "recipes/hmac.key")), Filter{}, Matches},
		"the second lacks its key":   {sample(twoHashes), Filter{}, Unchecked},
		"the second has a wrong key": {keyed(twoHashes, []byte("wrong")), Filter{}, Unchecked},
		"the only one has":           {keyed("samples/proofchain.json", []byte("wrong")), Filter{}, Unchecked},
		"a column is left out":       {without(t, "result", "cases/flightrecorder/sqlite340.json"), allowed, Unchecked},
	} {
		t.Run(name, func(t *testing.T) {
			if got := must(Runs(background, c.source)).Total.Integrity; got != c.want {
				t.Errorf("the total is %s", got)
			}
			listing := must(Show(background, c.source, c.filter))
			defer func() { _ = listing.Close() }()
			first := must(listing.Matches.Collect())[0]
			fields := must(first.Fields.Collect())
			covered := slices.ContainsFunc(fields, func(f *Field) bool { return f.Cover == Covered })
			if first.Integrity != c.want || covered != (c.want == Matches) {
				t.Errorf("the first record is %s, and has a covered field: %t", first.Integrity, covered)
			}
		})
	}
}

func TestAnOldSealCoversItsOwnRecords(t *testing.T) {
	source := sample("samples/meshflow.json")
	early := casetest.WriteJSON(t, casetest.Records(t, "samples/meshflow.json")[:3])
	source.Options.Seal = casetest.TrustedSeal(t, verify.Options{}, early)
	listing := must(Show(background, source, Filter{}))
	defer func() { _ = listing.Close() }()
	if listing.Roles["cost"] != Uncovered {
		t.Errorf("the cost's cover is %s", listing.Roles["cost"])
	}
	for _, record := range must(listing.Matches.Collect()) {
		open := slices.ContainsFunc(must(record.Fields.Collect()), func(f *Field) bool { return f.Cover != Covered })
		if open != (record.Position > 3) {
			t.Errorf("record %d has an uncovered field: %t", record.Position, open)
		}
	}
}

func TestBlockedFindsWhatRunsCounts(t *testing.T) {
	for _, name := range []string{"browse/meshflow-per-run.db", "samples/flightrecorder.db",
		"browse/agt-typescript-honest.json", "browse/chainwatch-honest.jsonl", "recipes/ledgers/rampart.jsonl"} {
		found, counted := positionsOf(sample(name), Filter{Outcome: "blocked"}), must(Runs(background, sample(name))).Total.Blocked
		if counted == 0 || len(found) != counted {
			t.Errorf("%s: found %v, and runs counts %d", name, found, counted)
		}
	}
}

func TestOnlyAnOutcomeThatCanOccurGivesAnEmptyList(t *testing.T) {
	byRecipe := sample("browse/agt-typescript-honest.json")
	for _, c := range []struct {
		source  Source
		filter  Filter
		refusal string
	}{
		{sample("samples/meshflow.db"), Filter{Outcome: "reject"}, ""},
		{sample("samples/meshflow.db"), Filter{Outcome: "blocked"}, ""},
		{sample("samples/meshflow.db"), Filter{Outcome: "denied"}, `"commit", "reject", "escalate"`},
		{sample("samples/flightrecorder.db"), Filter{Outcome: "Blocked"}, `"blocked"`},
		{byRecipe, Filter{Outcome: "deny", Agent: "nobody"}, ""},
		{byRecipe, Filter{Outcome: "deny", Flagged: true}, ""},
		{byRecipe, Filter{Outcome: "denied"}, `"deny"`},
		{without(t, "blocked", "samples/meshflow.json"), Filter{Outcome: "blocked"}, "leaves out blocked"},
		{without(t, "verdict", "samples/meshflow.json"), Filter{Outcome: "reject"}, "leaves out verdict"},
		{without(t, "node_kind", "samples/meshflow.json"), Filter{Tool: "python"}, "leaves out node_kind"},
	} {
		if c.refusal == "" {
			if found := positionsOf(c.source, c.filter); found != nil {
				t.Errorf("%+v: found %v", c.filter, found)
			}
			continue
		}
		if _, err := Show(background, c.source, c.filter); err == nil || !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %v", c.filter, err)
		}
	}
}
