package verify

import (
	"math"
	"slices"
	"time"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// Population says what a ledger holds, in figures.
type Population struct {
	// RunName is what this writer's runs are, such as "session".
	RunName string `json:"runName"`
	// Outcomes names the columns of every Outcomes count. The last is for all other values.
	Outcomes []string `json:"outcomes"`
	Total    Run      `json:"total"`
	// Runs are in the order of the file. Past MaxRuns, one without a name holds the rest.
	Runs []*Run `json:"runs"`
	// Figures says what protects each of outcome, cost, tokens, carbon and
	// duration, as in Coverage. One that the writer lacks is left out.
	Figures map[string]string `json:"figures"`
	// Activity counts the records in equal spans of time.
	Activity []Span `json:"activity"`
	// Undated counts the records whose time cannot be read.
	Undated int `json:"undated"`
	// Strip is the chain in at most StripCells equal stretches.
	Strip []Stretch `json:"strip"`
	// Period is set if Options.Period is.
	Period *PeriodUse `json:"period,omitempty"`
}

// MaxRuns is how many runs are told apart.
const MaxRuns = 1_000_000

// Run is the sum of one run's records. Figures that are not finite numbers are left out.
type Run struct {
	ID       string    `json:"id"`
	Steps    int       `json:"steps"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Outcomes []int     `json:"outcomes"`
	Blocked  int       `json:"blocked"`
	Cost     float64   `json:"cost"`
	Tokens   float64   `json:"tokens"`
	Carbon   float64   `json:"carbon"`
	Duration float64   `json:"durationMs"`
	Marks
}

// Marks count records by what was found about them.
type Marks struct {
	// Unchecked records have no hash that was recomputed.
	Unchecked int `json:"unchecked,omitzero"`
	// Unmatched records have a recomputed hash that does not match, and no failure names them, as under a wrong key.
	Unmatched int `json:"unmatched,omitzero"`
	Failed    int `json:"failed,omitzero"`
	Doubted   int `json:"doubted,omitzero"`
	Gaps      int `json:"gaps,omitzero"`
	Redacted  int `json:"redacted,omitzero"`
}

// Count adds a record.
func (m *Marks) Count(e *ledger.Entry) {
	count := func(n *int, condition bool) {
		if condition {
			*n++
		}
	}
	status := e.Status()
	count(&m.Unchecked, status == ledger.NotRecomputed)
	count(&m.Unmatched, (status == ledger.Differs || status == ledger.MatchesInPart) && !e.Has(ledger.Failed))
	count(&m.Failed, e.Has(ledger.Failed))
	count(&m.Doubted, e.Has(ledger.Doubted))
	count(&m.Gaps, e.Has(ledger.AfterGap))
	count(&m.Redacted, e.Has(ledger.IsRedacted))
}

// Unconfirmed counts the records that have neither matching hashes nor a failure for a differing one.
func (m *Marks) Unconfirmed() int { return m.Unchecked + m.Unmatched }

// Step is one record's share in a Run.
type Step struct {
	Time                           time.Time // zero if it cannot be read
	Outcome                        int       // index into Population.Outcomes
	Blocked                        bool
	Cost, Tokens, Carbon, Duration float64
}

// StepOf reads a row's figures.
func StepOf(row *ledger.Row) Step {
	figure := func(role field.Role) float64 {
		// The bound keeps any sum finite.
		if f, _ := row.Role(role).Float(); math.Abs(f) < 1e290 {
			return f
		}
		return 0
	}
	d, outcome := row.Description, row.Role(field.RoleOutcome)
	s := Step{Outcome: slices.IndexFunc(d.Outcomes, outcome.Is), Cost: figure(field.RoleCost),
		Tokens: figure(field.RoleTokens),
		Carbon: figure(field.RoleCarbon), Duration: figure(field.RoleDuration)}
	if s.Outcome < 0 {
		s.Outcome = len(d.Outcomes)
	}
	s.Blocked = IsBlocked(row)
	if t, ok := field.ParseTime(row.Role(field.RoleTime)); ok && t.Year() > 0 && t.Year() < 9000 {
		s.Time = t
	}
	return s
}

// IsBlocked reports whether a row's action was stopped: by the writer's flag for that, or else by its outcome.
func IsBlocked(row *ledger.Row) bool {
	if row.Description.Path(field.RoleBlocked) != nil {
		return row.Role(field.RoleBlocked).True()
	}
	return slices.ContainsFunc(row.Description.Blocking, row.Role(field.RoleOutcome).Is)
}

// Add adds a step. Outcomes must have its full length.
func (r *Run) Add(s *Step) {
	r.Steps++
	r.Outcomes[s.Outcome]++
	if s.Blocked {
		r.Blocked++
	}
	r.Cost, r.Tokens, r.Carbon, r.Duration = r.Cost+s.Cost, r.Tokens+s.Tokens, r.Carbon+s.Carbon, r.Duration+s.Duration
	if !s.Time.IsZero() && (r.First.IsZero() || s.Time.Before(r.First)) {
		r.First = s.Time
	}
	if s.Time.After(r.Last) {
		r.Last = s.Time
	}
}

type census struct {
	*Population
	ledger  *Ledger
	byName  map[compact.Tag]uint32
	records compact.Column[counted]
}

// counted is what the charts need of each record.
type counted struct {
	micros  int64 // since 1970; 0 if undated
	run     uint32
	outcome uint16
}

func countPopulation(period *Period) Extension {
	return func(l *Ledger) (Hooks, error) {
		c := &census{ledger: l, byName: map[compact.Tag]uint32{}, Population: &Population{
			RunName: l.Description.RunName, Outcomes: append(slices.Clone(l.Description.Outcomes), "other"),
			Runs: []*Run{}}}
		c.Total.Outcomes = make([]int, len(c.Outcomes))
		return Hooks{Visitor: c.visitor, Finish: func() error {
			c.finish(period)
			return nil
		}}, nil
	}
}

func (c *census) visitor() ledger.Visitor {
	type waiting struct {
		Step
		index int
		tag   compact.Tag
		name  string // set where the run differs from the one before
	}
	var batch []waiting
	return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
		w := waiting{Step: StepOf(row), index: row.Index, tag: compact.TagOf(row.Run())}
		if len(batch) == 0 || batch[len(batch)-1].tag != w.tag {
			w.name = row.RunID()
		}
		batch = append(batch, w)
	}, Commit: func() error {
		for i := range batch {
			w := &batch[i]
			record := counted{run: c.run(w.tag, w.name), outcome: uint16(w.Outcome)}
			if !w.Time.IsZero() {
				record.micros = w.Time.UnixMicro()
			}
			*c.records.At(w.index) = record
			c.Runs[record.run].Add(&w.Step)
			c.Total.Add(&w.Step)
		}
		batch = batch[:0]
		return nil
	}}
}

func (c *census) run(tag compact.Tag, name string) uint32 {
	index, known := c.byName[tag]
	if known {
		return index
	}
	if len(c.Runs) >= MaxRuns {
		index, name = MaxRuns, ""
	} else {
		index = uint32(len(c.Runs))
		c.byName[tag] = index
	}
	if len(c.Runs) <= MaxRuns {
		c.Runs = append(c.Runs, &Run{ID: name, Outcomes: make([]int, len(c.Outcomes))})
	}
	return index
}

func (c *census) finish(period *Period) {
	l := c.ledger
	for position := 1; position <= l.Len(); position++ {
		c.Runs[c.records.At(l.Index(position)).run].Count(l.At(position))
		c.Total.Count(l.At(position))
	}
	c.Figures = map[string]string{}
	for _, role := range []field.Role{field.RoleOutcome, field.RoleCost, field.RoleTokens, field.RoleCarbon,
		field.RoleDuration} {
		if f := l.Description.Field(role); f != nil && l.Present(l.Description.Path(role)[0]) > 0 {
			c.Figures[field.RoleNames[role]] = l.CoverageOf(f).Protection
		}
	}
	c.drawStrip()
	c.countActivity()
	if period != nil {
		c.comparePeriod(*period)
	}
	l.Summary.Population = c.Population
}
