package browse

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"

	"ledgerproof/internal/ask"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// RunList is every run of a ledger, summed up.
type RunList struct {
	Check
	Roles   Roles  `json:"cover"`
	RunName string `json:"runName"`
	Runs    []Sum  `json:"runs"`
	Total   Sum    `json:"total"`
}

// Sum is the total of some records.
type Sum struct {
	*verify.Run
	// Outcomes counts the records by outcome.
	Outcomes  Outcomes  `json:"outcomes"`
	Integrity Integrity `json:"integrity"`
}

// Outcomes are counts by name. Values that the writer does not define count as "other".
type Outcomes map[string]int

// String lists the counts, the largest first.
func (o Outcomes) String() string {
	var names []string
	for name := range o {
		names = append(names, name)
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(o[b]-o[a], strings.Compare(a, b)) })
	for i, name := range names {
		names[i] = words.Thousands(o[name]) + " " + name
	}
	return strings.Join(names, ", ")
}

func (l *Ledger) newTotal(run string) *verify.Run {
	return &verify.Run{ID: run, Outcomes: make([]int, len(l.Description.Outcomes)+1)}
}

func (l *Ledger) addTo(total *verify.Run, row *ledger.Row) {
	total.Add(new(verify.StepOf(row)))
	total.Count(l.At(row.Position))
}

func (l *Ledger) sumOf(run *verify.Run) Sum {
	sum := Sum{Run: run, Integrity: worstIntegrity(run.Marks)}
	if run.Steps == 0 {
		sum.Integrity = Unchecked
	}
	if l.Description.Path(field.RoleOutcome) == nil {
		return sum
	}
	sum.Outcomes = Outcomes{}
	for i, name := range append(slices.Clip(l.Description.Outcomes), "other") {
		if run.Outcomes[i] > 0 {
			sum.Outcomes[name] = run.Outcomes[i]
		}
	}
	return sum
}

func (l *Ledger) runName() string { return cmp.Or(l.Description.RunName, "run") }

// Runs lists the runs, the earliest first. A ledger without runs is one run without a name.
func Runs(ctx context.Context, source Source) (*RunList, error) {
	source.Options.Population = true
	checked, err := verify.Open(ctx, source.Options, source.Options.Input(source.Path))
	if err != nil {
		return nil, err
	}
	l := &Ledger{Ledger: checked}
	population := checked.Summary.Population
	l.Summary.Population = nil
	list := &RunList{Check: l.check(), Roles: l.roles(), RunName: l.runName(), Total: l.sumOf(&population.Total)}
	slices.SortStableFunc(population.Runs, func(a, b *verify.Run) int { return a.First.Compare(b.First) })
	for _, run := range population.Runs {
		list.Runs = append(list.Runs, l.sumOf(run))
	}
	return list, l.Close()
}

// run is one run of an open ledger. Its steps count from 1 in chain order.
type run struct {
	name      string
	positions []int
}

// mayBeIn reports whether findRun may choose the row's run for the query.
func mayBeIn(row *ledger.Row, query string) bool {
	return bytes.HasPrefix(row.Run(), []byte(query))
}

// runAt returns what stands for the run of the record at a position.
func (l *Ledger) runAt(position int) compact.Tag { return *l.runs.At(l.Index(position)) }

// findRun returns the run that has the name, or else the only one whose name starts so.
func (l *Ledger) findRun(query string) (run, error) {
	if found := l.runNamed(query); found.positions != nil {
		return found, nil
	}
	kind := l.runName()
	if query != "" && l.Description.Path(field.RoleRun) == nil {
		return run{}, ask.For(ask.Run, fmt.Errorf("this ledger has no %ss; name none", kind))
	}
	names, err := l.runNames()
	startsOtherwise := func(name string) bool { return !strings.HasPrefix(name, query) }
	starting := slices.DeleteFunc(slices.Clone(names), startsOtherwise)
	switch {
	case err != nil:
		return run{}, err
	case len(names) == 0:
		return run{}, fmt.Errorf("there is no %s %q: the ledger has no records", kind, query)
	case len(starting) == 1:
		return l.runNamed(starting[0]), nil
	case query == "":
		return run{}, ask.For(ask.Run, fmt.Errorf("the ledger has %s; choose one, such as %s",
			words.Plural(len(names), kind), quoteFew(names)))
	case len(starting) > 1:
		return run{}, fmt.Errorf("%s start with %q, such as %s",
			words.Plural(len(starting), kind), query, quoteFew(starting))
	}
	return run{}, fmt.Errorf("there is no %s %q; the nearest are %s", kind, query, quoteFew(byLikeness(names, query)))
}

func (l *Ledger) runNamed(name string) run {
	found := run{name: name}
	tag := compact.TagOf([]byte(name))
	for position := 1; position <= l.Len(); position++ {
		if l.runAt(position) == tag {
			found.positions = append(found.positions, position)
		}
	}
	return found
}

// runNames reads the first record of each run again.
func (l *Ledger) runNames() (names []string, err error) {
	first := compact.NewLookup(l.Len(), func(position int) compact.Tag { return l.runAt(position) | 1 })
	isFirst := func(position int) bool { return first.First(l.runAt(position)|1) == position }
	err = l.Each(isFirst, func(row *ledger.Row, _ *ledger.Entry) error {
		names = append(names, string(row.Run()))
		return nil
	})
	return names, err
}

// byLikeness sorts names by their likeness to a query, the nearest first.
func byLikeness(names []string, query string) []string {
	short := func(text string) string { return strings.ToLower(text[:min(len(text), 80)]) }
	likeness := make(map[string]float64, len(names))
	for _, name := range names {
		likeness[name] = smetrics.JaroWinkler(short(name), short(query), 0.7, 4)
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(likeness[b], likeness[a]) })
	return names
}

func quoteFew(names []string) string { return quoteAll(names[:min(len(names), 3)]) }

func quoteAll(names []string) string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, fmt.Sprintf("%.80q", name))
	}
	return strings.Join(quoted, ", ")
}

// upTo returns the positions of the run's first steps.
func (r run) upTo(step int) ([]int, error) {
	if count := len(r.positions); step < 1 || step > count {
		var nearest []string
		for n := max(1, min(step, count)-2); n <= count && len(nearest) < 3; n++ {
			nearest = append(nearest, strconv.Itoa(n))
		}
		return nil, fmt.Errorf("there is no step %d: steps count from 1, and %.80q has %s; the nearest are %s",
			step, r.name, words.Plural(count, "step"), strings.Join(nearest, ", "))
	}
	return r.positions[:step], nil
}

// among returns a test for a rising list of positions.
func among(positions []int) func(position int) bool {
	return func(position int) bool {
		_, found := slices.BinarySearch(positions, position)
		return found
	}
}

// numbered visits every record in chain order, with its step in its run.
func (l *Ledger) numbered(ctx context.Context, visit func(position, step int) error) error {
	steps := map[compact.Tag]int{}
	for position := 1; position <= l.Len(); position++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		tag := l.runAt(position)
		steps[tag]++
		if err := visit(position, steps[tag]); err != nil {
			return err
		}
	}
	return nil
}
