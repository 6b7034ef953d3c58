package verify

import (
	"slices"
	"time"
)

// Span counts the records of a span of time, by outcome.
type Span struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Outcomes []int     `json:"outcomes"`
}

// Stretch is the records from one position to another.
type Stretch struct {
	From int `json:"from"`
	To   int `json:"to"`
	Marks
}

// StripCells is how finely the chain is drawn.
const StripCells = 120

// Period is the time that an audit is about. To is not included.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// PeriodUse compares the records' stated times with the period.
type PeriodUse struct {
	Period
	Before int `json:"before"`
	Within int `json:"within"`
	After  int `json:"after"`
	// Empty are the parts of the period without records, in whole days from
	// its start, or in hours if it is no longer than two days.
	Empty []Period `json:"empty"`
}

func (c *census) drawStrip() {
	count := c.ledger.Len()
	cells := min(count, StripCells)
	c.Strip = make([]Stretch, cells)
	for i := range c.Strip {
		s := &c.Strip[i]
		s.From, s.To = i*count/cells+1, (i+1)*count/cells
		for position := s.From; position <= s.To; position++ {
			s.Count(c.ledger.At(position))
		}
	}
}

func (c *census) eachDated(visit func(*counted)) {
	for position := 1; position <= c.ledger.Len(); position++ {
		if record := c.records.At(c.ledger.Index(position)); record.micros != 0 {
			visit(record)
		}
	}
}

const (
	second = int64(1e6)
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
)

var spanWidths = []int64{1e3, 5e3, 2e4, 1e5, 5e5, second, 5 * second, 15 * second, minute, 5 * minute, 15 * minute,
	hour, 3 * hour, 6 * hour, day, 7 * day, 30 * day, 365 * day, 3650 * day, 365000 * day}

func (c *census) countActivity() {
	const maxSpans = 48
	c.Undated, c.Activity = c.ledger.Len(), []Span{}
	if c.Total.First.IsZero() {
		return
	}
	first, last := c.Total.First.UnixMicro(), c.Total.Last.UnixMicro()
	width := spanWidths[slices.IndexFunc(spanWidths, func(w int64) bool { return (last-first)/w < maxSpans })]
	if first > 0 {
		first -= first % width
	}
	for from := first; from <= last; from += width {
		c.Activity = append(c.Activity, Span{time.UnixMicro(from).UTC(), time.UnixMicro(min(from+width, 25e16)).UTC(),
			make([]int, len(c.Outcomes))})
	}
	c.eachDated(func(record *counted) {
		c.Activity[(record.micros-first)/width].Outcomes[record.outcome]++
		c.Undated--
	})
}

func (c *census) comparePeriod(period Period) {
	use := &PeriodUse{Period: period, Empty: []Period{}}
	from, to, width := period.From.UnixMicro(), period.To.UnixMicro(), day
	if to-from <= 2*day {
		width = hour
	}
	filled := make([]bool, max(0, to-from+width-1)/width)
	c.eachDated(func(record *counted) {
		switch {
		case record.micros < from:
			use.Before++
		case record.micros >= to:
			use.After++
		default:
			use.Within++
			filled[(record.micros-from)/width] = true
		}
	})
	at := func(i int) time.Time { return time.UnixMicro(min(from+int64(i)*width, to)).UTC() }
	for i := range filled {
		if !filled[i] && (i == 0 || filled[i-1]) {
			use.Empty = append(use.Empty, Period{From: at(i)})
		}
		if !filled[i] {
			use.Empty[len(use.Empty)-1].To = at(i + 1)
		}
	}
	c.Period = use
}
