package browse

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"ledgerproof/internal/compact"
)

func TestAlignYieldsEachPlaceOnceAndKeepsUnmovedPairsInOrder(t *testing.T) {
	property := func(a, b []uint8) bool {
		var lists [2][]compact.Tag
		counts := [2]map[compact.Tag]int{{}, {}}
		for side, picks := range [][]uint8{a, b} {
			for _, pick := range picks {
				lists[side] = append(lists[side], compact.Tag(pick%6))
				counts[side][compact.Tag(pick%6)]++
			}
		}
		var seen [2][]int
		sound, last, paired := true, 0, 0
		_ = align(lists[0], lists[1], func(p pair) error {
			seen[0], seen[1] = append(seen[0], p.before), append(seen[1], p.after)
			if p.before != 0 && p.after != 0 {
				paired++
				if sound = sound && lists[0][p.before-1] == lists[1][p.after-1] && (p.moved || p.before > last); !p.moved {
					last = p.before
				}
			}
			return nil
		})
		for tag, count := range counts[0] {
			paired -= min(count, counts[1][tag])
		}
		for side, places := range seen {
			places = slices.DeleteFunc(places, func(place int) bool { return place == 0 })
			sound = sound && len(places) == len(lists[side]) && len(slices.Compact(slices.Sorted(slices.Values(places)))) == len(places)
		}
		return sound && paired == 0
	}
	if err := quick.Check(property, seeded(500)); err != nil {
		t.Error(err)
	}
}

// twoRuns makes the runs a and b from steps such as "plan" or "act=output".
func twoRuns(t testing.TB, a, b []string) []Source {
	var lines []string
	for side, steps := range [][]string{a, b} {
		for _, step := range steps {
			node, output, _ := strings.Cut(step, "=")
			lines = append(lines, unhashedStep("ab"[side:side+1], fmt.Sprint(len(lines)), node, output))
		}
	}
	return []Source{save(t, lines)}
}

func TestDiffRuns(t *testing.T) {
	for _, test := range []struct{ a, b, want string }{
		{"plan act done", "plan act done", ""},
		{"plan act=1 done", "plan act=2 done", "changed act output_content"},
		{"plan act act done", "plan act done", "removed act"},
		{"plan act=1 done", "plan act=1 act=2 done", "added act"},
		{"plan act check done", "plan check done act", "moved act"},
		{"plan", "done", "added done; removed plan"},
	} {
		if got := summarise(DiffRuns(background, twoRuns(t, strings.Fields(test.a), strings.Fields(test.b)), [2]string{"a", "b"})); got != test.want {
			t.Errorf("%q against %q: got %q, want %q", test.a, test.b, got, test.want)
		}
	}
}

func TestDiffExports(t *testing.T) {
	step := func(id string) string { return unhashedStep("r", id, id, "") }
	with := func(id, old, replacement string) string { return strings.Replace(step(id), old, replacement, 1) }
	earlier := save(t, []string{step("a"), with("b", `{}`, `{"calls":[{"n":1},{"n":2}]}`), step("c")})
	for want, later := range map[string][]string{
		"":                               {with("a", "0.5", "5e-1"), with("b", `{}`, `"{\"calls\": [{\"n\": 1}, {\"n\": 2.0}]}"`), step("c")},
		"changed b metadata.calls[1].n":  {step("a"), with("b", `{}`, `{"calls":[{"n":1},{"n":"2"}]}`), step("c")},
		"added x; removed b; appended d": {step("a"), step("x"), step("c"), step("d")},
		"changed a extra; removed b":     {with("a", `{}`, `{},"extra":1`), step("c")},
		"moved c; removed b":             {step("c"), step("a")},
	} {
		if got := summarise(DiffExports(background, earlier, save(t, later))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnExportDoesNotDifferFromItsSource(t *testing.T) {
	for _, name := range []string{"browse/meshflow-per-run.db", "samples/flightrecorder.db", "browse/proofchain-sparse.json", "browse/chainwatch-honest.jsonl"} {
		for _, ending := range endings {
			source := sample(name)
			if got := summarise(DiffExports(background, source, source.at(must(Export(background, source, "", target(t, ending))).Out))); got != "" {
				t.Errorf("%s as %s: %s", name, ending, got)
			}
		}
	}
}

func BenchmarkDiffTwoLongRuns(b *testing.B) {
	steps := make([]string, 100_000)
	for i := range steps {
		steps[i] = fmt.Sprintf("node%d=%d", i%1000, i)
	}
	reversed := slices.Clone(steps)
	slices.Reverse(reversed)
	sources := twoRuns(b, steps, reversed)
	for b.Loop() {
		d := must(DiffRuns(background, sources, [2]string{"a", "b"}))
		if err := d.Changes(func(*Change) error { return nil }); err != nil || d.Close() != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkManyTinyRuns(b *testing.B) {
	lines := make([]string, 200_000)
	for i := range lines {
		lines[i] = unhashedStep(fmt.Sprint("run", i), fmt.Sprint("s", i), "node", "")
	}
	source := save(b, lines)
	for b.Loop() {
		must(Runs(background, source))
		if _, err := Travel(background, source, "nur77", 1); err == nil {
			b.Fatal("an unknown run was found")
		}
	}
}
