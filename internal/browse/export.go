package browse

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// Export copies a ledger or, if a run is named, that run. The copy keeps the
// order of the file. It is checked before it appears, and refused if it would
// hide what is wrong with its source or accuse records that are sound.
func Export(ctx context.Context, source Source, runQuery string, target Target) (*Copy, error) {
	container, err := target.check()
	if err != nil {
		return nil, err
	}
	l, err := open(ctx, source, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = l.Close() }() // only read
	if runQuery == "" {
		plans, err := l.wholePlans(container)
		if err != nil {
			return nil, err
		}
		return l.export(ctx, target, plans)
	}
	chosen, err := l.findRun(runQuery)
	if err != nil {
		return nil, err
	}
	written, err := l.export(ctx, target, l.runPlans(container, chosen))
	if err == nil {
		written.Run = chosen.name
		written.Between = written.Copy.Records - len(chosen.positions)
	}
	return written, err
}

// wholePlans keeps a database's own counter. For rows that come without one it
// first tries the counter that their writer's database would have.
func (l *Ledger) wholePlans(container formats.Container) ([]plan, error) {
	plain := l.newPlan(container, nil)
	counted := plain
	sequence, known, err := l.Sequence()
	switch {
	case !container.Traits().Pages:
	case known:
		counted.Sequence = &sequence
		return []plan{counted}, err
	case !l.Table().Traits().Pages && l.BySequence && l.Len() > 0:
		counted.Sequence = &l.At(l.Len()).Seq
		return []plan{counted, plain}, err
	}
	return []plan{plain}, err
}

// runPlans tries the run alone, and then with the records that lie between its own,
// as one chain through all runs needs.
func (l *Ledger) runPlans(container formats.Container, r run) []plan {
	first, last := r.positions[0], r.positions[len(r.positions)-1]
	plans := []plan{l.newPlan(container, func(position int) bool { return l.runAt(position) == l.runAt(first) })}
	if last-first+1 > len(r.positions) {
		between := func(position int) bool { return position >= first && position <= last }
		plans = append(plans, l.newPlan(container, between))
	}
	return plans
}

// errBetter is the refusal that no other plan can mend.
var errBetter = fmt.Errorf("%w: the copy would get a better verdict than its source", errRefused)

func (l *Ledger) export(ctx context.Context, target Target, plans []plan) (written *Copy, err error) {
	if l.Description.Recipe != "" && l.Table().Traits().Tabular && !plans[0].Container.Traits().Tabular {
		// The table may itself be a copy of JSON records, whose hashes need that form back.
		for _, p := range plans {
			p.untabled = true
			plans = append(plans, p)
		}
	}
	for _, p := range plans {
		written, err = l.attempt(ctx, target, p, func(copied *verify.Summary) error { return l.checkCopy(&p, copied) })
		if !errors.Is(err, errRefused) || errors.Is(err, errBetter) {
			break
		}
	}
	return written, err
}

// checkCopy objects to a copy that is not true to the records that it was made from.
func (l *Ledger) checkCopy(p *plan, copied *verify.Summary) error {
	var records, matching, failed int
	for position := 1; position <= l.Len(); position++ {
		if e := l.At(position); p.wanted == nil || p.wanted(position) {
			records++
			if e.Has(ledger.Failed) {
				failed++
			} else if e.Status() == ledger.Matches {
				matching++
			}
		}
	}
	if p.wanted != nil {
		matching = min(matching-1, 1) // a hash may need a record that lies outside the part
	}
	source := l.Summary
	title := p.Container.Title()
	switch {
	case copied.Verdict.Worse(source.Verdict) != copied.Verdict:
		return fmt.Errorf("%w (%s, not %s), as it would not show: %s; hand over the original",
			errBetter, copied.Verdict, source.Verdict, worstOf(source))
	case copied.Verdict == finding.Failed && (source.Verdict != finding.Failed || copied.Failed > failed):
		return fmt.Errorf("%w: as %s the copy would fail where its source does not: %s; %s",
			errRefused, title, worstOf(copied), l.advice(p))
	case copied.Records != records || copied.Holding < matching || copied.Writer != source.Writer && records > 0:
		return fmt.Errorf("%w: as %s the copy would lose what its hashes need; %s", errRefused, title, l.exactForm())
	}
	return nil
}

// worstOf lists the findings that give a verdict.
func worstOf(s *verify.Summary) string {
	var titles []string
	for _, tally := range s.Tallies {
		if tally.Severity == s.Tallies[0].Severity {
			titles = append(titles, fmt.Sprintf("%q (%s)", tally.Code.Explain().Title, tally.Code))
		}
	}
	return strings.Join(titles, ", ")
}

func (l *Ledger) advice(p *plan) string {
	switch {
	case p.Container.Traits().WholeTables && (p.wanted != nil || l.Total(finding.Slice) > 0):
		return "a database claims to hold the whole ledger, so use JSON"
	case p.wanted != nil:
		return "export the whole ledger"
	}
	return l.exactForm()
}

func (l *Ledger) exactForm() string {
	if from := l.Table().Container; !from.Traits().Document && !from.Traits().ReadOnly {
		return "keep it as " + from.Title()
	}
	return "JSON is the exact form"
}
