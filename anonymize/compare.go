package anonymize

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// fate is what became of a record. A record can have several.
type fate uint8

const (
	redacted fate = 1 << iota
	rehashed
	altered
	deleted
	// unread is set until the values are compared, where the digests do not say enough.
	unread
	pinned
)

// comparison pairs the records of the later export with the earlier ones, or with a seal's.
type comparison struct {
	*trial
	// earlier has the digests by position, less one.
	earlier []*seal.Digest
	// origin has the earlier position of each later record, or 0; fates are by earlier position.
	origin []uint32
	fates  []fate
	// problems says, by later position, what is wrong with a record.
	problems map[int]string
	fields   map[string]bool
	runs     map[runKey]*run
	// lacking are the members that only one of the exports has.
	lacking   map[string]bool
	newHashes *compact.Lookup
	// unsure are the members that were erased in a form that could hide an edit.
	unsure map[string]bool
	// finder is for the steps that run on one core.
	finder *finder

	// seen has, by earlier position, the records that were read again.
	seen []*earlierRecord
	// patternsAt has, by later position, the counts of the records that were read for the comparison.
	patternsAt map[int]patternCounts

	// The rest tells the cases of a list apart. fieldsAt is by earlier position.
	fieldsAt   map[int][]string
	erasedRows []owner
	// ordered are the runs, by their first records.
	ordered []*run
}

func (t *trial) compare() (*comparison, error) {
	c := &comparison{trial: t, origin: make([]uint32, t.after.Len()+1), problems: map[int]string{},
		fields: map[string]bool{}, runs: map[runKey]*run{}, lacking: map[string]bool{},
		unsure: map[string]bool{}, finder: t.Subjects.newFinder(),
		patternsAt: map[int]patternCounts{}, fieldsAt: map[int][]string{}}
	c.finder.partial = !t.knowsEverybody()
	ready, err := c.loadEarlier()
	if err != nil {
		return nil, err
	}
	if !ready {
		return c, c.fixAfter(func(position int) bool { return c.after.record(position).textRedacted })
	}
	t.result.Changes.Compared, c.fates = true, make([]fate, len(c.earlier)+1)
	c.seen = make([]*earlierRecord, len(c.fates))
	c.search.packed = packedPieces{}
	c.pair()
	c.sortOut()
	steps := []func() error{c.compareValues, c.checkRuns, c.checkRecords, c.compareTables, c.compareSchema}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return c, c.pin()
}

func (c *comparison) loadEarlier() (ready bool, err error) {
	sealed, d := c.Verify.Seal, c.after.Description
	switch {
	case c.before != nil:
		c.result.Before = c.state(c.before)
		for position := 1; position <= c.before.Len(); position++ {
			c.earlier = append(c.earlier, &c.before.record(position).digest)
		}
		return true, nil
	case sealed == nil:
		c.report(finding.NotCompared, "Neither the earlier export nor a seal of it was given.")
		return false, nil
	case !sealed.Trusted:
		c.report(finding.NotCompared, "The seal was not used, as it is altered or its signer is not trusted.")
		return false, nil
	case c.after.Len() > 0 && (sealed.Writer != d.Name || sealed.Recipe != d.Recipe):
		c.report(finding.OtherChange, "The seal was made under the rules of another writer or recipe.")
		return false, nil
	}
	c.result.Seal, c.result.Before = sealed.Reference(), c.stateOfSeal(sealed)
	return true, sealed.Each(func(_ int, d *seal.Digest) { c.earlier = append(c.earlier, new(*d)) })
}

// pair finds each record's earlier self by its id. Records that share an id pair up in order.
func (c *comparison) pair() {
	var withID map[seal.IDTag][]uint32
	taken, next := make([]bool, len(c.earlier)+2), uint32(1)
	for position := 1; position <= c.after.Len(); position++ {
		id := c.after.record(position).digest.ID()
		if int(next) > len(c.earlier) || taken[next] || c.earlier[next-1].ID() != id {
			if withID == nil {
				withID = map[seal.IDTag][]uint32{}
				for i, d := range c.earlier {
					if !taken[i+1] {
						withID[d.ID()] = append(withID[d.ID()], uint32(i+1))
					}
				}
			}
			for len(withID[id]) > 0 && taken[withID[id][0]] {
				withID[id] = withID[id][1:]
			}
			if len(withID[id]) == 0 {
				continue
			}
			next = withID[id][0]
		}
		c.origin[position], taken[next] = next, true
		next++
	}
	for earlier := 1; earlier <= len(c.earlier); earlier++ {
		if !taken[earlier] {
			c.fates[earlier] = deleted
		}
	}
}

// sortOut gives each pair the fate that its digests show.
func (c *comparison) sortOut() {
	text, hashes := seal.GroupsOf(field.GroupText), seal.GroupsOf(field.GroupHashes)
	anyText := false
	for position, earlier := range c.pairs {
		now := c.after.record(position)
		changed := now.digest.Differs(c.earlier[earlier-1])
		if changed&hashes != 0 {
			c.fates[earlier] |= rehashed
		}
		if changed&^hashes == text && now.textRedacted {
			c.fates[earlier], anyText = c.fates[earlier]|redacted, true
		} else if changed&^hashes != 0 {
			c.fates[earlier] |= unread
		}
	}
	for _, f := range c.after.Description.Fields {
		if anyText && f.Group == field.GroupText {
			c.fields[f.Name] = true
		}
	}
}

// pairs yields the later and the earlier position of each record that both exports have.
func (c *comparison) pairs(yield func(position, earlier int) bool) {
	for position, earlier := range c.origin {
		if earlier != 0 && !yield(position, int(earlier)) {
			return
		}
	}
}

func (c *comparison) fateOf(position int) fate {
	if c.origin[position] == 0 {
		return 0
	}
	return c.fates[c.origin[position]]
}

// checkRecords reports what is wrong with the records of the later export, and counts them.
func (c *comparison) checkRecords() error {
	c.checkOrder()
	c.checkHashes()
	if len(c.unsure) > 0 {
		c.report(finding.NotCompared, "In %s, text of the controller's own stands for what went, or a text "+
			"without an identifier was emptied. That cannot be told from an edit.",
			strings.Join(slices.Sorted(maps.Keys(c.unsure)), ", "))
	}
	changes := &c.result.Changes
	for position, earlier := range c.pairs {
		if c.problems[position] != "" {
			c.fates[earlier] |= altered
		}
	}
	for _, f := range c.fates[1:] {
		for bit, count := range [...]*int{&changes.Redacted, &changes.Rehashed, &changes.Altered, &changes.Deleted} {
			*count += int(f >> bit & 1)
		}
		if f == 0 {
			changes.Unchanged++
		}
	}
	changes.Appended = c.after.Len() - len(c.earlier) + changes.Deleted
	return c.after.Each(
		func(position int) bool { return c.problems[position] != "" },
		func(row *ledger.Row, _ *ledger.Entry) error {
			c.add(c.about(row, finding.New(finding.OtherChange, "%s", c.problems[row.Position])))
			return nil
		},
	)
}

func (c *comparison) blame(position int, problem string) {
	c.problems[position] = cmp.Or(c.problems[position], problem)
}

// checkOrder allows new records only after all earlier ones.
func (c *comparison) checkOrder() {
	last, previous, highest := 0, 0, int64(0)
	for position, earlier := range c.pairs {
		// Where a number gives the order, that is a field like any other.
		if earlier < previous && !c.after.At(position).Has(ledger.HasSeq) {
			c.blame(position, "The record has moved.")
		}
		last, previous = position, earlier
	}
	for earlier := 1; c.before != nil && earlier <= c.before.Len(); earlier++ {
		highest = max(highest, c.before.At(earlier).Seq)
	}
	// A database has runs that an export of some rows never had.
	wider := c.after.Summary.Container.Traits().WholeTables && !c.result.Before.Container.Traits().WholeTables
	for position := 1; position <= c.after.Len(); position++ {
		e := c.after.At(position)
		if c.origin[position] == 0 && (position < last || e.Has(ledger.HasSeq) && highest > 0 && e.Seq <= highest) &&
			(!wider || c.runs[c.runKey(&c.after.record(position).digest, 0)] != nil) {
			c.blame(position, "The record is new, and was not appended at the end.")
		}
	}
}

// structural are the findings, beside those about links, that a wrongly recomputed chain gives.
var structural = []finding.Code{
	finding.ProofMismatch,
	finding.CopyDiffers,
	finding.CounterMismatch,
	finding.HashMissing,
}

// checkHashes allows new hashes only where they hold as well as the old ones did.
func (c *comparison) checkHashes() {
	if !slices.ContainsFunc(c.fates, func(f fate) bool { return f&rehashed != 0 }) {
		return
	}
	if c.after.Total(finding.KeyMissing, finding.ColumnMissing) > 0 && c.after.Summary.Holding == 0 {
		c.report(finding.NotCompared, "Hashes have changed, and none could be recomputed.")
		return
	}
	worse := brokenLinks(c.after.Result.Tallies) > brokenLinks(c.result.Before.Tallies)+c.liftedBefore()
	for position, earlier := range c.pairs {
		switch {
		case c.fates[earlier]&rehashed == 0:
		case c.hashMatched(earlier) && c.after.At(position).Status() != ledger.Matches:
			c.blame(position, "A hash or link has changed, and the record's hash does not hold.")
		case worse && c.after.At(position).Has(ledger.AfterGap|ledger.Failed):
			c.blame(position, "A hash or link has changed, and the chain does not hold here.")
		}
	}
	if worse {
		c.report(finding.OtherChange, "Hashes have changed, "+
			"and the recomputed chain has gaps or breaks that the earlier one had not.")
	}
}

func brokenLinks(tallies []finding.Tally) (total int) {
	for _, tally := range tallies {
		if tally.Code.Explain().Gap || slices.Contains(structural, tally.Code) {
			total += tally.Total
		}
	}
	return total
}

// liftedBefore counts the gaps that earlier attestations account for, which the later export shows again.
func (c *comparison) liftedBefore() int {
	if c.before == nil {
		return 0
	}
	return c.before.liftedGaps
}

// hashMatched reports whether the earlier record's hash matched. A seal knows that only of all its records together.
func (c *comparison) hashMatched(earlier int) bool {
	if c.before == nil {
		return c.Verify.Seal.Verdict == finding.Verified
	}
	return c.before.At(earlier).Status() == ledger.Matches
}
