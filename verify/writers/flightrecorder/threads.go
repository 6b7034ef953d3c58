package flightrecorder

import (
	"bytes"
	"slices"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
)

// survey is what the whole file shows about how it was written and exported.
type survey struct {
	agents, verdicts bool // there is more than one
	concurrent       bool
}

func (c *chainCheck) surveyed() (*survey, error) {
	if c.survey != nil {
		return c.survey, nil
	}
	type seen struct {
		agent, verdict compact.Tag
		time           int64
	}
	rows := new(compact.Column[seen])
	err := c.Revisit(nil, func() ledger.Visitor {
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			t, _ := field.ParseTime(row.Fields[timestamp])
			*rows.At(row.Position) = seen{compact.TagOf(row.Fields[agentID].Text),
				compact.TagOf(row.Fields[verdict].Text), t.UnixMicro()}
		}}
	})
	link := func(position int) compact.Tag {
		if e := c.At(position); e.Hash != 0 {
			return max(e.Link, 1) // NULL counts as a link
		}
		return 0
	}
	s, withLink := new(survey), compact.NewLookup(c.Len(), link)
	for position := 1; position <= c.Len(); position++ {
		own, before := rows.At(position), rows.At(max(position-1, 1))
		s.agents, s.verdicts = s.agents || own.agent != before.agent, s.verdicts || own.verdict != before.verdict
		s.concurrent = s.concurrent || own.time < before.time || c.parent(position) > position ||
			link(position) != 0 && withLink.First(link(position)) != position
	}
	c.survey = s
	return s, err
}

const (
	// maxWalk is how far up a race is looked for; 397 is the most seen.
	maxWalk = 4096
	// After this many rows that no race explains the ledger has failed, and the walks get short.
	patience, shortWalk = 200, 4
)

// checkRaces checks the rows whose entry_hash alone fails. A thread may hash
// with one link and store a later one, so the links of its ancestors are tried.
func (c *chainCheck) checkRaces() error {
	if c.entryOmitted || c.Count(entryFails) == 0 {
		return nil
	}
	// A row whose content_hash fails too has been reported, unless that was withdrawn.
	reported := c.Total(finding.HashMismatch) > 0
	suspects := make([]bool, c.Len()+1)
	for position := 1; position <= c.Len(); position++ {
		e := c.At(position)
		suspects[position] = e.Has(entryFails) && (!e.Has(contentFails) || !reported)
	}
	if !slices.Contains(suspects, true) {
		return nil
	}
	links := new(compact.Column[hashing.Hex])
	err := c.Revisit(nil, func() ledger.Visitor {
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			copy(links.At(row.Position)[:], row.Fields[previousHash].Text)
		}}
	})
	if err != nil {
		return err
	}
	raceLeavesFile := false
	if c.slice {
		s, err := c.surveyed()
		if err != nil {
			return err
		}
		raceLeavesFile = s.concurrent
	}
	h, failures := new(hasher), 0
	return c.Each(func(position int) bool { return suspects[position] }, func(row *ledger.Row, e *ledger.Entry) error {
		steps, at := maxWalk, row.Position
		if failures > patience {
			steps = shortWalk
		}
		for ; steps > 0 && c.parent(at) != 0; steps-- {
			at = c.parent(at)
			if digest := h.entry(row, bytes.TrimRight(links.At(at)[:], "\x00")); digest.Is(row.Fields[entryHash].Text) {
				row.Report(finding.StaleParent, "entry_hash holds only with the previous_hash of position %d.", at)
				return nil
			}
		}
		if steps > 0 && c.At(at).Link != 0 && raceLeavesFile {
			row.Report(finding.StaleParent, "entry_hash fails, and may hold with a link from before this export.")
			return nil
		}
		failures++
		digest := h.entry(row, row.Fields[previousHash].Text)
		row.Mismatch(finding.HashMismatch, row.Fields[entryHash], digest[:])
		return nil
	})
}
