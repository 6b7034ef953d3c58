package meshflow

import (
	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rules"
)

// chainCheck is the state of stage two.
type chainCheck struct {
	*checker
	linked    bool // the file has prev_hash
	modeKnown bool // the file has metadata, which tells batched rows from per-run ones
	parents   finder
	batchRows finder
	withID    func(int64) int
	firstHole int64 // the lowest id that is not in the file; 0 until it is needed
	sequence  int64 // from sqlite_sequence; -1 if unknown
	orphans   []int // batch heads whose parent is not in the file
	bereft    []int // per-run rows whose parent is not, nor an id before them
}

// finder finds the first row with a tag. A fork's copy counts only before the row that asks.
type finder struct{ originals, copies *compact.Lookup }

func (c *chainCheck) newFinder(tag func(position int) compact.Tag) finder {
	among := func(copies bool) *compact.Lookup {
		return compact.NewLookup(c.Len(), func(position int) compact.Tag {
			if c.At(position).Has(forkCopy) != copies {
				return 0
			}
			return tag(position)
		})
	}
	return finder{among(false), among(true)}
}

func (f finder) find(tag compact.Tag, asking int) int {
	original := f.originals.First(tag)
	if original == 0 || original >= asking {
		if copied := f.copies.First(tag); copied != 0 && copied < asking {
			return copied
		}
	}
	return original
}

// CheckChain is stage two.
func (c *checker) CheckChain() error {
	s := &chainCheck{
		checker:   c,
		linked:    c.Present("prev_hash") > 0,
		modeKnown: c.Present("metadata") > 0,
		withID:    rules.Numbers(c.Records),
	}
	s.parents = s.newFinder(func(position int) compact.Tag { return c.At(position).Hash })
	s.batchRows = s.newFinder(func(position int) compact.Tag { return s.batchTag(position, 0) })
	steps := []func() error{s.checkColumns, s.checkIDs, s.checkRows, s.checkOrphans, s.checkCopies, s.checkWrapper}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	s.describeWork()
	return nil
}

func (c *chainCheck) checkColumns() error {
	names := []string{"blocked"}
	for _, field := range hashedTexts {
		names = append(names, c.Description.Fields[field].Name)
	}
	omitted, err := rules.Require(c.Chain, names...)
	if c.Count(legacy) < c.Len() {
		c.ReportOmitted(omitted)
	}
	if _, patchy := rules.Require(c.Chain, "id"); patchy != nil {
		return patchy
	}
	return err
}

// checkIDs finds what delete_run leaves: a hole in the ids, and nothing else.
func (c *chainCheck) checkIDs() error {
	rules.ReportRepeatedNumbers(c.Chain)
	sequence, known, err := c.Sequence()
	c.sequence = sequence
	if !known {
		c.sequence = -1
	}
	if err != nil {
		return err
	}
	highest := c.Past.Number
	if c.BySequence && c.Present("id") > 0 {
		for position, missing := range rules.Gaps(c.Records) {
			c.ReportGap(position, finding.Gap, missing, "Before this record the table has no %s.", missing)
		}
		highest = c.At(c.Len()).Seq
	}
	if missing := (finding.Range{From: highest + 1, To: sequence}); known && sequence > highest {
		c.ReportGap(0, finding.Gap, missing, "sqlite_sequence says %d, and the table has no %s at its end.",
			sequence, missing)
	} else if known && sequence < highest {
		c.Report(0, finding.CounterMismatch, "sqlite_sequence says %d, which is below the highest id, %d.",
			sequence, highest)
	}
	return rules.ReportRepeats(c.Chain, "step_id")
}

// idMissing reports whether the id next to a row's is not in the file. Without ids, none is.
func (c *chainCheck) idMissing(position int, step int64) bool {
	e := c.At(position)
	return !e.Has(ledger.HasSeq) || e.Seq+step > c.Past.Number && c.withID(e.Seq+step) == 0
}

func (c *chainCheck) lowerIDMissing(position int) bool {
	c.firstHole = max(c.firstHole, c.Past.Number+1)
	for c.withID(c.firstHole) != 0 {
		c.firstHole++
	}
	return !c.At(position).Has(ledger.HasSeq) || c.firstHole < c.At(position).Seq
}

// parent returns the row that a row links to, or 0. It tries the likely one first.
func (c *chainCheck) parent(position, likely int) int {
	link := c.At(position).Link
	if link == 0 {
		return 0
	}
	if likely > 0 && c.At(likely).Hash == link {
		return likely
	}
	return c.parents.find(link, position)
}
