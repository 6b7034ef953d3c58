package anonymize

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"ledgerproof/internal/match"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// Case is one person's request. The runs that it lists are erased whole, in the ledgers that have them.
type Case struct {
	Request  statement.Request
	Subjects *Subjects
}

// JoinCases returns the subjects of all cases, with their lines numbered on from one case to the next.
func JoinCases(cases []Case) (*Subjects, error) {
	var lists [][]string
	for _, c := range cases {
		if c.Subjects == nil {
			return nil, errors.New("a case has no identifiers")
		}
		lists = append(lists, c.Subjects.lines)
	}
	list, err := match.JoinLists(lists...)
	if err != nil {
		return nil, err
	}
	return subjectsOf(list), nil
}

// CaseOfLine returns the index of the case that a line of the joined subjects is from, and its line there.
func CaseOfLine(cases []Case, joined int) (index, line int) {
	for joined > len(cases[index].Subjects.lines) {
		joined -= len(cases[index].Subjects.lines)
		index++
	}
	return index, joined
}

// CopyForCases is CopyContext for a list of requests, in one pass. options.Subjects must come from JoinCases.
// It returns an attestation for each case, and one of the whole pass, which speaks of all cases and is not for signing.
func CopyForCases(
	ctx context.Context, source string, out *os.File, cases []Case, plan Plan, options Options,
) (whole *statement.Attestation, each []*statement.Attestation, err error) {
	if len(plan.Runs) > 0 || len(cases) == 0 || options.Subjects == nil {
		return nil, nil, errors.New("a list of requests needs a case, and lists its runs itself")
	}
	for _, c := range cases {
		plan.Runs = append(plan.Runs, c.Request.Runs...)
	}
	options.Request = &statement.Request{Runs: plan.Runs}
	t, err := newTrial(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	offset := 0
	everybody := t.Subjects.newFinder()
	for i, c := range cases {
		s := &share{
			account:  newAccount(c.Subjects),
			offset:   offset,
			redacted: map[*run]int{},
			fields:   map[string]bool{},
		}
		offset += len(c.Subjects.lines)
		// To hide a text for one word of somebody else's name would give that word away.
		hidden := func(text string) bool {
			return c.Subjects.In(text) || text != c.Request.Case && everybody.find([]byte(text), wholeWords) != nil
		}
		if err := s.declare(&c.Request, hidden); err != nil {
			return nil, nil, fmt.Errorf("case %d of the list: %w", i+1, err)
		}
		t.cases = append(t.cases, s)
		each = append(each, s.result)
	}
	if err := t.copy(source, out, plan); err != nil {
		return nil, nil, err
	}
	t.result.Declared = nil
	return t.result, each, nil
}

// share is one case's part of an erasure for many.
type share struct {
	*account
	// offset is the number of lines before its own in the joined list.
	offset int
	// redacted counts its records in each run.
	redacted map[*run]int
	fields   map[string]bool
}

func (s *share) hasLine(joined int) bool {
	return joined > s.offset && joined <= s.offset+len(s.searched.lines)
}

// ownLines returns those of the joined list's lines that are the case's, as it numbers them.
func (s *share) ownLines(joined []int) (lines []int) {
	for _, line := range joined {
		if s.hasLine(line) {
			lines = append(lines, line-s.offset)
		}
	}
	return lines
}

// owner is why a record or row was erased: the identifiers that it held, and its run, which may be nil.
type owner struct {
	lines []int
	run   *run
}

// owns reports whether something was erased for this case. What held nobody went for those who are in its run.
func (s *share) owns(o owner) bool {
	if o.run != nil && o.run.requested && slices.Contains(s.requested, o.run.name) {
		return true
	}
	if o.lines == nil && o.run != nil && !o.run.requested {
		return slices.ContainsFunc(slices.Collect(maps.Keys(o.run.lines)), s.hasLine)
	}
	return slices.ContainsFunc(o.lines, s.hasLine)
}

// sharesIn returns the cases for which the record at an earlier position was redacted.
func (c *comparison) sharesIn(earlier int) (shares []*share) {
	for _, s := range c.cases {
		if c.fates[earlier]&redacted != 0 && s.owns(owner{c.seen[earlier].lines, c.runOf(earlier)}) {
			shares = append(shares, s)
		}
	}
	return shares
}

// divide gives each case its attestation. It runs before the whole is described.
func (c *comparison) divide() {
	if c.cases == nil {
		return
	}
	for _, s := range c.cases {
		c.shareEvidence(s)
	}
	for position, earlier := range c.pairs {
		if c.fates[earlier]&pinned != 0 {
			c.shareRecord(position, earlier)
		}
	}
	for _, s := range c.cases {
		c.shareRuns(s)
		changes := &s.result.Changes
		for _, row := range c.erasedRows {
			if s.owns(row) {
				changes.OtherRows++
			}
		}
		changes.Unchanged = c.after.Len() - changes.Redacted
		changes.Fields = c.shownFields(s.fields)
		markLines(s.foundBefore, s.ownLines(slices.Collect(maps.Keys(c.foundBefore))))
		s.result.Search.Excluded = c.Subjects.excluded(s.hasLine)
		c.describe(s.account)
	}
}

// shareEvidence gives a case what is true of the export as a whole. A fault of the comparison is every
// case's, since each attestation vouches for the whole copy, but its place could be another person's.
func (c *comparison) shareEvidence(s *share) {
	whole, a := c.result, s.result
	a.OneCase = true
	a.Before = whole.Before
	a.Seal = whole.Seal
	a.Follows = whole.Follows
	a.Continues = whole.Continues
	a.Changes.Compared = true
	a.Pins = new(*whole.Pins)
	a.Pins.Redacted = nil
	ownedByCases := []finding.Code{finding.LiveResidue, finding.FileResidue, finding.NothingErased}
	for _, code := range slices.Sorted(maps.Keys(c.totals)) {
		if !slices.Contains(ownedByCases, code) || slices.Contains(c.unowned, code) {
			s.report(code, "This was found in the export as a whole.")
		}
	}
}

// shareRecord counts a pinned record for the cases that it was redacted for, and pins it for those that need it.
func (c *comparison) shareRecord(position, earlier int) {
	pinning := c.sharesIn(earlier)
	for _, s := range pinning {
		s.result.Changes.Redacted++
		s.redacted[c.runOf(earlier)]++
		if c.fates[earlier]&rehashed != 0 {
			s.result.Changes.Rehashed++
		}
		if c.after.At(position).Status() != ledger.Matches {
			s.keptHashes++
		}
		for _, name := range c.redactedFields(earlier) {
			s.fields[name] = true
		}
	}
	if c.keepsOldHash(position) {
		pinning = append(pinning, c.sharesIn(int(c.origin[position-1]))...)
	}
	for _, s := range c.cases {
		if pinning == nil || slices.Contains(pinning, s) {
			pins, digest := s.result.Pins, &c.after.record(position).digest
			pins.Redacted = erasure.AppendPin(pins.Redacted, digest, position, c.changedGroups(position))
		}
	}
}

// redactedFields are the texts, unless the record's values had to be compared.
func (c *comparison) redactedFields(earlier int) []string {
	names, compared := c.fieldsAt[earlier]
	for _, f := range c.description().Fields {
		if !compared && f.Group == field.GroupText {
			names = append(names, f.Name)
		}
	}
	return names
}

// shareRuns lists a case's runs as if nobody else had been erased from them.
func (c *comparison) shareRuns(s *share) {
	for i, r := range c.ordered {
		requested := r.requested && slices.Contains(s.requested, r.name)
		if s.redacted[r] == 0 && !requested {
			continue
		}
		own := &run{records: r.records, redacted: s.redacted[r], requested: requested, lines: map[int]bool{}}
		markLines(own.lines, s.ownLines(slices.Collect(maps.Keys(r.lines))))
		s.listRun(own, c.shownName(r, i+1), c.runNoun())
	}
}
