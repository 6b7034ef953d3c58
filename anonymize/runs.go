package anonymize

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// runKey stands for a run or, where the writer has no runs, for one record.
type runKey struct {
	tag     [8]byte
	earlier int
}

// run is what became of the records of one earlier run.
type run struct {
	first             int // earlier position
	name              string
	records           int
	redacted, deleted int
	requested         bool
	// lines are those of the identifiers that it held.
	lines map[int]bool
}

func (r *run) erased() bool { return r.redacted+r.deleted > 0 }

func (c *comparison) hasRuns() bool { return c.description().Path(field.RoleRun) != nil }

// runsAreActors is true where a run is all the work of one agent, who serves many people.
func (c *comparison) runsAreActors() bool {
	return c.hasRuns() && slices.Equal(c.description().Path(field.RoleRun), c.description().Path(field.RoleActor))
}

// description is that of the earlier export if there is one: an emptied export has none.
func (t *trial) description() *ledger.Description { return cmp.Or(t.before, t.after).Description }

func (c *comparison) runKey(d *seal.Digest, earlier int) runKey {
	if c.hasRuns() || c.before == nil && c.after.Len() == 0 {
		return runKey{tag: d.Run()}
	}
	return runKey{earlier: earlier}
}

func (c *comparison) runOf(earlier int) *run { return c.runs[c.runKey(c.earlier[earlier-1], earlier)] }

// checkRuns asks of each erased run whether it was the person's, and of each deleted record whether its whole run went.
func (c *comparison) checkRuns() error {
	c.ordered = c.countRuns()
	if err := c.readErasedRuns(); err != nil {
		return err
	}
	for number, r := range c.ordered {
		if !r.erased() && !r.requested {
			continue
		}
		name := c.shownName(r, number+1)
		c.listRun(r, name, c.runNoun())
		named := c.runNoun() + " " + name
		switch {
		case !r.erased(), !c.wholeOrKept(r), len(r.lines) > 0, r.requested, !c.knowsEverybody():
		case c.before != nil && c.runsAreActors(): // each record has been checked
		case c.before != nil:
			c.report(finding.OtherChange,
				"The %s was %s. It held no identifier, and the request does not list it.", named, r.found())
		case r.deleted > 0:
			c.report(finding.UnexplainedErasure, "The %s was deleted. "+
				"A seal cannot show that it was the person's, and the request does not list it.", named)
		}
		if c.before == nil && !c.wholeOrKept(r) {
			gone := words.Plural(r.deleted, "sealed record")
			c.report(finding.OtherChange, "%s of the %s went, and not a whole run.", gone, named)
		}
	}
	return nil
}

func (c *comparison) runNoun() string {
	if !c.hasRuns() {
		return "record"
	}
	return cmp.Or(c.description().RunName, "run")
}

// shownName is a run's name, or else its number among the runs.
func (c *comparison) shownName(r *run, number int) string {
	standIn := c.runNoun() + " " + strconv.Itoa(number)
	return cmp.Or(c.Subjects.Hide(r.name, "%s", standIn), "["+standIn+"]")
}

// listRun notes what became of a run that was erased or requested.
func (a *account) listRun(r *run, name, noun string) {
	changes := &a.result.Changes
	changes.RunCount++
	if len(changes.Runs) < maxListed {
		changes.Runs = append(changes.Runs, statement.RunScope{
			Run:         name,
			Found:       r.found(),
			Records:     r.records,
			Erased:      r.redacted + r.deleted,
			Requested:   r.requested,
			HeldSubject: len(r.lines) > 0,
		})
	}
	if !r.erased() && r.records > 0 {
		a.report(finding.NothingErased, "The request lists the %s %s, and nothing in it was erased.", noun, name)
	}
}

// wholeOrKept reports whether a run lost all of its records or none.
func (c *comparison) wholeOrKept(r *run) bool {
	return r.deleted == 0 || r.deleted == r.records && (c.hasRuns() || c.after.Len() == 0 && c.before == nil)
}

func (r *run) found() string {
	switch {
	case r.records == 0:
		return "absent"
	case r.deleted == r.records:
		return "deleted"
	case r.redacted == r.records:
		return "redacted"
	case r.erased():
		return "partly redacted"
	}
	return "still present"
}

// countRuns returns the runs in the order of their first records, and then the requested ones that were never there.
func (c *comparison) countRuns() (ordered []*run) {
	find := func(key runKey, earlier int) *run {
		if c.runs[key] == nil {
			c.runs[key] = &run{first: earlier}
			ordered = append(ordered, c.runs[key])
		}
		return c.runs[key]
	}
	for i, d := range c.earlier {
		r := find(c.runKey(d, i+1), i+1)
		r.records++
		if c.fates[i+1]&deleted != 0 {
			r.deleted++
		} else if c.fates[i+1]&redacted != 0 {
			r.redacted++
		}
	}
	digester := seal.NewDigester(c.salt, c.description(), nil)
	for _, name := range c.requested {
		r := find(runKey{tag: digester.RunTag([]byte(name))}, 0)
		r.name, r.requested = name, true
	}
	return ordered
}

func (c *comparison) runName(row *ledger.Row) string {
	if !c.hasRuns() {
		return row.ID()
	}
	return row.RunID()
}

// readErasedRuns searches the erased runs as they were. The search of the
// later export has seen the text of the records that are unchanged.
func (c *comparison) readErasedRuns() error {
	if c.before == nil {
		return c.after.Each(
			func(position int) bool { return c.fateOf(position)&redacted != 0 },
			func(row *ledger.Row, _ *ledger.Entry) error {
				c.runOf(int(c.origin[row.Position])).name = c.runName(row)
				return nil
			},
		)
	}
	clean := make([]bool, len(c.fates))
	for position, earlier := range c.pairs {
		changed := c.after.record(position).digest.Differs(c.earlier[earlier-1]) &^ seal.GroupsOf(field.GroupHashes)
		clean[earlier] = changed == 0 && !*c.search.hit.At(c.after.Index(position))
	}
	wanted := func(earlier int) bool {
		r := c.runOf(earlier)
		return r.erased() && (!clean[earlier] || earlier == r.first) || c.fates[earlier]&^rehashed != 0
	}
	unseen := func(earlier int) bool { return wanted(earlier) && c.seen[earlier] == nil }
	err := c.before.Revisit(unseen, func() ledger.Visitor {
		f, packed, seen := c.Subjects.newFinder(), packedPieces{}, map[int]*earlierRecord{}
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			seen[row.Position] = c.see(f, row, packed)
		}, Commit: func() error {
			for earlier, record := range seen {
				c.seen[earlier] = record
			}
			maps.Copy(c.search.packed, packed)
			clear(seen)
			clear(packed)
			return nil
		}}
	})
	for earlier, record := range c.seen {
		if record != nil && wanted(earlier) {
			c.accountFor(earlier, record)
		}
	}
	return err
}

// earlierRecord is what is needed of a record as it was, so that it is read only once.
type earlierRecord struct {
	// lines are those of the identifiers that it held.
	lines          []int
	run, id, place string
}

func (c *comparison) see(f *finder, row *ledger.Row, packed packedPieces) *earlierRecord {
	lines := f.linesIn(&row.Value)
	if lines != nil {
		packed.addErased(f, row, c.fates[row.Position])
	}
	return &earlierRecord{lines: lines, run: c.runName(row), id: row.ID(), place: row.Place()}
}

// accountFor notes whom an earlier record held, and reports it if nothing explains its erasure.
func (c *comparison) accountFor(earlier int, record *earlierRecord) {
	r, became := c.runOf(earlier), c.fates[earlier]
	if earlier == r.first {
		r.name = record.run
	}
	if r.lines == nil {
		r.lines = map[int]bool{}
	}
	markLines(r.lines, record.lines)
	markLines(c.foundBefore, record.lines)
	blame := func(what string) {
		found := finding.New(finding.OtherChange, "This record of the earlier export %s.", what)
		c.add(c.placed(found, record.id, earlier, record.place))
	}
	unexplained := record.lines == nil && !r.requested && became&(redacted|deleted) != 0
	if became == deleted && !c.wholeOrKept(r) {
		blame("is gone, and it did not go with a whole run")
	} else if unexplained && c.runsAreActors() && c.knowsEverybody() {
		blame("was erased. It held no identifier, and the request does not list its agent")
	}
}

func markLines(set map[int]bool, lines []int) {
	for _, line := range lines {
		set[line] = true
	}
}

// addErased notes the values of an erased record that held the person and were not stored as their text.
func (p packedPieces) addErased(f *finder, row *ledger.Row, became fate) {
	for i := range row.Items {
		v := &row.Items[i]
		stored := row.Stored(v)
		if became&(redacted|deleted|unread) != 0 && stored != v && v.Kind == formats.String && f.holds(v) {
			p.add(stored.Text)
		}
	}
}
