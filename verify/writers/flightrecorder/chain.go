package flightrecorder

import (
	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rules"
)

// CheckChain is stage two.
func (c *checker) CheckChain() error {
	if c.Table().Computed {
		code := finding.TableAltered
		if c.Table().Traits().Server {
			code = finding.RowsDiffer // the writer made no table there
		}
		c.Report(0, code,
			"audit_log is a view or is computed, and not the writer's table. It was not evaluated.")
		return nil
	}
	if c.Table().Triggers > 0 {
		c.Report(0, finding.TableAltered, "audit_log has a trigger, which the writer never creates.")
	}
	_, counted, err := c.Sequence()
	if err != nil {
		return err
	}
	s := &chainCheck{checker: c, parents: c.ByHash(), whole: counted || c.Table().AutoIncrement}
	rules.ReportRepeatedNumbers(c.Chain)
	for _, step := range []func() error{s.checkRounding, s.checkColumns, s.checkIDs, s.checkLinks,
		s.checkRaces} {
		if err := step(); err != nil {
			return err
		}
	}
	s.describeWork()
	return rules.ReportRepeats(c.Chain, "trace_id")
}

type chainCheck struct {
	*checker
	parents *compact.Lookup
	// whole is set for the writer's own table, unlike one that an export was loaded into.
	whole bool
	// entryOmitted is set if the export left out a column that entry_hash needs.
	entryOmitted bool
	slice        bool
	survey       *survey
}

// checkIDs relies on the writer never deleting a row or skipping an id.
func (c *chainCheck) checkIDs() error {
	server := c.Table().Traits().Server
	whole := c.whole || server
	var hasGap, cutsLink bool
	for position := range rules.Gaps(c.Records) {
		hasGap = true
		cutsLink = cutsLink || !c.linksAcross(position)
	}
	// A table without types may be a server's export too.
	mayBeRollback := c.Table().Untyped && !cutsLink
	if hasGap && !whole && !mayBeRollback && c.At(1).Seq == c.Past.Number+1 {
		// The writer's filters give one agent, one verdict, or a span of time.
		s, err := c.surveyed()
		if err != nil {
			return err
		}
		whole = s.agents && s.verdicts && !s.concurrent
	}
	c.slice = hasGap && !whole
	for position, missing := range rules.Gaps(c.Records) {
		if server && c.linksAcross(position) {
			continue // an insert that was rolled back used the id up
		}
		code := finding.RecordsMissing
		if c.slice {
			code = finding.Slice
		}
		c.At(position).Flags |= ledger.AfterGap
		c.ReportGap(position, code, missing, "Before this row the table has no %s.", missing)
	}
	sequence, known, err := c.Sequence()
	highest := c.Past.Number
	if c.Len() > 0 {
		highest = c.At(c.Len()).Seq
	}
	switch {
	case known && sequence != highest && len(c.Parts) == 1:
		c.Report(0, finding.CounterMismatch, "sqlite_sequence says that the last id given out was %d, "+
			"and the highest in the table is %d.", sequence, highest)
	case known || c.Len() == 0 || len(c.Parts) > 1 || !c.Table().Traits().Pages:
	case c.Table().AutoIncrement:
		c.Report(0, finding.CounterMismatch, "sqlite_sequence has no entry for the table, though it has rows.")
	default:
		c.Report(0, finding.ColumnMissing, "The table is a copy without the writer's counter in sqlite_sequence, "+
			"as CREATE TABLE AS or an import makes it. That counter would show rows cut from the end.")
	}
	return err
}

// linksAcross reports whether a row after a gap links to what is there, so that the chain misses nothing.
func (c *chainCheck) linksAcross(position int) bool {
	e := c.At(position)
	return e.Hash != 0 && (c.parent(position) != 0 || position == 1 && e.Link == compact.TagOf(c.Past.Head))
}

// checkLinks gives doubts only: threads, a second recorder and a failed write all bend the chain.
func (c *chainCheck) checkLinks() error {
	if c.Present("previous_hash") == 0 {
		return nil
	}
	previous := compact.TagOf(c.Past.Head)
	for position := 1; position <= c.Len(); position++ {
		e := c.At(position)
		switch {
		case e.Hash == 0:
			continue
		case e.Link == previous || e.Has(ledger.AfterGap):
		case position == 1 && e.Has(ledger.Joined) && c.Past.Head == nil:
		case e.Link == 0:
			c.Report(position, finding.Restart, "previous_hash is NULL, though hashed rows stand before this one.")
		case c.parents.First(e.Link) != 0:
			c.Report(position, finding.Fork, "previous_hash is the hash of position %d, and not of the row before.",
				c.parents.First(e.Link))
		case e.Has(ledger.Joined):
			c.Report(position, finding.Fork, "previous_hash is the hash of a sealed row, and not of the row before.")
		case c.slice:
			c.Report(position, finding.Slice, "previous_hash is the hash of no row in this export.")
		default:
			c.Report(position, finding.MissingParent,
				"previous_hash is the hash of no row, and no id is missing: rows were lost or edited.")
		}
		previous = e.Hash
	}
	return nil
}

// parent returns the position of the row that a row links to, or 0.
func (c *chainCheck) parent(position int) int {
	switch link := c.At(position).Link; {
	case link == 0:
		return 0
	case position > 1 && c.At(position-1).Hash == link:
		return position - 1
	default:
		return c.parents.First(link)
	}
}
