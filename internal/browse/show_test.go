package browse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
)

func positionsOf(source Source, filter Filter) (positions []int) {
	listing := must(Show(background, source, filter))
	defer func() { _ = listing.Close() }()
	for _, record := range must(listing.Matches.Collect()) {
		positions = append(positions, record.Position)
	}
	return positions
}

func TestFilters(t *testing.T) {
	at := func(clock string) time.Time { return must(time.Parse(time.DateTime, "2026-06-08 "+clock)) }
	for _, test := range []struct {
		name   string
		filter Filter
		want   []int
	}{
		{"samples/flightrecorder.db", Filter{Run: "billing"}, []int{1, 3, 7, 10, 12}},
		{"samples/flightrecorder.db", Filter{Run: "billing:"}, []int{8}},
		{"samples/flightrecorder.db", Filter{Agent: "billing", Outcome: "blocked"}, []int{3, 10}},
		{"samples/flightrecorder.db", Filter{Tool: "lookup_order", Since: at("08:12:00"), Until: at("08:18:00")}, []int{5, 6, 8}},
		{"samples/flightrecorder.db", Filter{Record: "b858"}, []int{8}},
		{"samples/meshflow-edited.db", Filter{Flagged: true}, []int{7}},
		{"samples/meshflow-edited.db", Filter{Flagged: true, Agent: "classify"}, nil},
		{"samples/plain.jsonl", Filter{Record: "1"}, []int{1}},
		{"browse/chainwatch-honest.jsonl", Filter{Record: "3"}, []int{3}},
	} {
		if got := positionsOf(sample(test.name), test.filter); !slices.Equal(got, test.want) {
			t.Errorf("%s %+v: got %v, want %v", test.name, test.filter, got, test.want)
		}
	}
}

func TestRecordsComeInChainOrderThroughTheTemporaryFile(t *testing.T) {
	defer func(before int) { spoolMemory = before }(spoolMemory)
	spoolMemory = 100
	listing := must(Show(background, sample("browse/flightrecorder-newest-first.jsonl"), Filter{}))
	defer func() { _ = listing.Close() }()
	records := must(listing.Matches.Collect())
	if listing.kept.file == nil || listing.InFileOrder() || len(records) != listing.Records {
		t.Fatalf("%d of %d records; the spool's file is %v", len(records), listing.Records, listing.kept.file)
	}
	for i, record := range records {
		if id := must(record.Fields.Collect())[0]; id.Name != "id" || id.Value.String() != fmt.Sprint(i+1) || id.Cover != Uncovered {
			t.Errorf("record %d starts with %+v", i+1, id)
		}
	}
}

func TestTravelKeepsEachNodesLatestOutput(t *testing.T) {
	var steps []string
	for i := range 3000 {
		steps = append(steps, fmt.Sprintf("%c=%d", 'x'+i%2, i+1))
	}
	m := must(Travel(background, twoRuns(t, steps, []string{"x=other"})[0], "a", 2501))
	var state []string
	for _, n := range m.Nodes {
		state = append(state, n.Node+"="+n.Output.String())
	}
	if !slices.Equal(state, []string{"x=2501", "y=2500"}) || m.Total.Cost != 1250.5 || m.Steps != 3000 ||
		m.Step.Roles[field.RoleOutput].String() != "2501" || m.Total.Integrity != Doubted {
		t.Errorf("the state is %v, the total %+v", state, m.Total.Run)
	}
}

func TestLineageTracesReadsToWrites(t *testing.T) {
	var envelopes []envelope
	for _, line := range []string{"ann read n k 1", "ann write n k 1", "bob read n k 1", "bob write n k 2", "ann read n k 1",
		"ann read other k 2", "ann read n k 3", "bob delete n k 2", "ann read n k 2"} {
		w := strings.Fields(line)
		envelopes = append(envelopes, envelope{agent: w[0], memory: fmt.Sprintf(`{"key":%q,"namespace":%q,"operation":%q,"hash":%q}`, w[3], w[2], w[1], w[4])})
	}
	source := proofChain(t, envelopes...)
	for want, filter := range map[string]MemoryFilter{
		"1unmatched0 20 3current2 40 5stale2 6unmatched0 7unmatched0 80 9stale4": {},
		"3current2 40 80":         {Agent: "bob"},
		"1unmatched0 7unmatched0": {Namespace: "n", Unmatched: true},
		"":                        {Key: "none"},
	} {
		lineage := must(TraceMemory(background, source, filter))
		var got []string
		for _, a := range must(lineage.Accesses.Collect()) {
			got = append(got, fmt.Sprintf("%d%s%d", a.Position, a.Origin, a.WrittenAt))
		}
		if err := lineage.Close(); err != nil || strings.Join(got, " ") != want || lineage.Counts.Operations != len(got) {
			t.Errorf("%+v: got %v (%v), want %s", filter, got, err, want)
		}
	}
}

func TestValuesAreStrictJSON(t *testing.T) {
	v := must(new(formats.Parser).Parse([]byte(`{"a":[NaN,-Infinity,1e-07],"s":"x\ud800","a":2}`)))
	if got, want := string(must(json.Marshal(Value{&v}))), "{\"a\":[\"NaN\",\"-Infinity\",1e-07],\"s\":\"x\uFFFD\"}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAListingEndsWithItsContext(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	listing := must(Show(ctx, sample("samples/meshflow.db"), Filter{}))
	defer func() { _ = listing.Close() }()
	stop()
	if _, err := listing.Matches.Collect(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
