package anonymize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// describe completes an attestation from what was found.
func (t *trial) describe(own *account) {
	a, d := own.result, t.description()
	a.Time = t.Now.UTC().Format(time.RFC3339)
	a.Program = t.Program
	a.Writer = d.Name
	if d.Recipe != "" {
		a.Writer = t.rules(d.Name)
		a.Recipe = t.rules(d.Recipe)
	}
	a.Records = t.after.Len()
	a.After = *t.state(t.after)
	t.checkErased(own)
	own.conclude()
	t.describeInputs(a)
	t.describeClaims(own)
	own.describeChanges()
	t.describeSearch(own)
	t.describeRemains(own)
}

// rules withholds a writer's name or a recipe that shows an identifier. Any digest of it would confirm a guess.
func (t *trial) rules(text string) string {
	if t.Subjects.In(text) {
		return statement.WithheldRules
	}
	return text
}

// checkErased reports if nothing shows an erasure of the identifiers.
func (t *trial) checkErased(own *account) {
	changes := &own.result.Changes
	untouched := changes.Redacted+changes.Deleted+changes.OtherRows == 0
	unseen := t.before != nil && t.Subjects != nil && len(own.foundBefore)+len(own.foundAfter) == 0
	switch {
	case !changes.Compared:
	case unseen:
		// Any other finding could hide a match, or contradicts that there was nothing to do.
		own.result.NotInLedger = untouched && len(own.listed) == 0
		own.report(finding.NothingErased, "No identifier occurs in the earlier export.")
	case untouched:
		own.report(finding.NothingErased, "No record was redacted or deleted.")
	case t.before == nil:
		own.report(finding.SealOnly, "Nothing shows that an identifier was ever in this ledger.")
	}
}

// conclude lists the findings, the worst first, and gives the verdict.
func (a *account) conclude() {
	listed := append([]finding.Finding{}, a.listed...)
	slices.SortStableFunc(listed, func(a, b finding.Finding) int {
		return cmp.Or(
			a.Severity.Rank()-b.Severity.Rank(),
			cmp.Compare(a.Code, b.Code),
			cmp.Compare(uint(a.Position-1), uint(b.Position-1)),
		)
	})
	a.result.Findings = listed
	a.result.Tallies = []finding.Tally{}
	sameCode := func(a, b finding.Finding) bool { return a.Code == b.Code }
	for _, f := range slices.CompactFunc(slices.Clone(listed), sameCode) {
		total := a.totals[f.Code]
		tally := finding.Tally{Severity: f.Severity, Code: f.Code, Total: total, Listed: min(total, maxListed)}
		a.result.Tallies = append(a.result.Tallies, tally)
	}
	switch {
	case len(listed) == 0 || listed[0].Severity == finding.Note:
		a.result.Verdict = statement.Upheld
	case listed[0].Severity == finding.Doubt:
		a.result.Verdict = statement.Undecided
	default:
		a.result.Verdict = statement.Refuted
	}
}

func (t *trial) state(e *export) *statement.ChainState {
	s := e.Summary
	state := &statement.ChainState{Name: t.Subjects.Hide(e.name, "the later export"), Container: s.Container,
		Verdict: string(s.Verdict), Records: s.Records, Holding: s.Holding, Head: t.head(s.Head), Tallies: s.Tallies}
	for i, pin := range s.Pins {
		state.Pins = append(state.Pins, t.Subjects.Hide(pin, "pin %d", i+1))
	}
	if e == t.before {
		state.Name = t.Subjects.Hide(e.name, "the earlier export")
		return state.Withheld()
	}
	return state
}

// head leaves out a head that is text, and no hash.
func (t *trial) head(head string) string {
	isHash := isDigest([]byte(head[max(0, len(head)-64):]))
	if !isHash && t.Subjects.In(head) || t.Subjects.newFinder().find([]byte(head), wholeWords) != nil {
		return ""
	}
	return head
}

func (t *trial) stateOfSeal(seal *seal.Seal) *statement.ChainState {
	pin := fmt.Sprintf(
		"Sealed at %s by %s.",
		seal.Time.Format(time.RFC3339),
		t.Subjects.Hide(seal.Signer(), "the seal's signer"),
	)
	state := &statement.ChainState{Name: t.Subjects.Hide(seal.Checksum.Name, "the seal"), FromSeal: true,
		Container: seal.Container,
		Verdict:   string(seal.Verdict), Records: seal.Records,
		Tallies: seal.Doubts, Pins: []string{pin}}
	return state.Withheld()
}

// describeInputs gives size and digest only of the files that were searched: a guess could rebuild the others.
func (t *trial) describeInputs(a *statement.Attestation) {
	add := func(input verify.Input, searched bool) {
		name := t.Subjects.Hide(input.Name, "input %d", len(a.Inputs)+1)
		if a.OneCase && input.Kind == "attestation" {
			name = fmt.Sprintf("[input %d]", len(a.Inputs)+1) // it may be named after another case
		}
		own := statement.ErasureInput{Name: name, Size: input.Size, SHA256: input.SHA256, Kind: input.Kind}
		if !searched {
			own = own.Withheld()
		}
		a.Inputs = append(a.Inputs, own)
	}
	for i, e := range []*export{t.before, t.after} {
		if e == nil {
			continue
		}
		for _, input := range e.Result.Inputs {
			if input.Kind == "ledger" {
				input.Name, input.Kind = e.name, []string{"before", "after"}[i]
			}
			if e == t.after || !slices.Contains(t.after.Result.Inputs, input) {
				add(input, e == t.after)
			}
		}
	}
	if t.before == nil && a.Seal != "" {
		add(verify.Input{Checksum: t.Verify.Seal.Checksum, Kind: "seal"}, false)
	}
}

func (t *trial) describeClaims(own *account) {
	a := own.result
	claim := func(code finding.Code, text string, checked bool, doubts ...finding.Code) {
		found := func(code finding.Code) bool { return own.totals[code] > 0 }
		result := statement.Consistent
		if found(code) && code.Explain().Severity == finding.Failure {
			result = statement.Contradicted
		} else if !checked || slices.ContainsFunc(doubts, found) {
			result = statement.NotCheckable
		}
		a.Claims = append(a.Claims, statement.Claim{Code: code, Text: text, Result: result})
	}
	searched := t.Subjects != nil
	except := ""
	if a.Search.Excluded > 0 {
		except = fmt.Sprintf(", except in %s that the signer took for somebody else's",
			words.Plural(a.Search.Excluded, "wording"))
	}
	claim(finding.LiveResidue, "No current value holds a searched identifier"+except+".",
		searched, finding.NotSearched)
	claim(finding.FileResidue, "No unused bytes of the database hold a searched identifier.",
		searched && t.after.Table().Traits().Pages)
	unchanged, explained := "Nothing but the erasure changed.", "What was erased"
	if a.OneCase {
		unchanged = "Nothing changed but this erasure and any for other requests."
		explained = "What was erased for this request"
	}
	claim(finding.OtherChange, unchanged, a.Changes.Compared, finding.NotCompared, finding.BeforeFailed)
	claim(finding.UnexplainedErasure, explained+" held a searched identifier, or is listed in the request.",
		a.Changes.Compared && t.knowsEverybody(),
		finding.UnexplainedErasure, finding.NothingErased, finding.SealOnly, finding.OtherChange)
}

func (a *account) describeChanges() {
	c := &a.result.Changes
	if !c.Compared {
		return
	}
	var methods, effects []string
	effect := func(format string, count int, noun string) {
		if count > 0 {
			effects = append(effects, fmt.Sprintf(format, words.Plural(count, noun)))
		}
	}
	if c.Redacted+c.OtherRows > 0 && (c.Redacted > 0 || c.Deleted == 0) {
		methods = append(methods, "overwritten")
	}
	if c.Deleted > 0 {
		methods = append(methods, "deleted")
	}
	effect("The deletion of %s leaves a gap where they stood.", c.Deleted, "record")
	rewritten, none := "in %s", "No hash or link is affected."
	if a.result.OneCase {
		rewritten, none = "in %s and those that follow", "No hash or link is affected by this request."
	}
	effect("Hashes, links or proofs were rewritten "+rewritten+", so the old hashes no longer anchor this export.",
		c.Rehashed, "record")
	effect("In %s the hash can no longer be recomputed; links are still checked on the stored hashes.",
		a.keptHashes, "redacted record")
	c.Method = cmp.Or(strings.Join(methods, " and "), "none")
	c.Effect = cmp.Or(strings.Join(effects, " "), none)
}

func (t *trial) describeSearch(own *account) {
	s := &own.result.Search
	s.Identifiers = own.searched.Len()
	s.Patterns = own.patterns.named()
	if t.before != nil {
		s.Unmatched = slices.DeleteFunc(own.searched.Lines(), func(line int) bool {
			return own.foundBefore[line] || own.foundAfter[line]
		})
		s.FoundBefore = s.Identifiers - len(s.Unmatched)
	}
	s.Searched = []string{}
	s.NotSearched = []string{"the live system", "backups, earlier exports and other copies"}
	note := func(searched bool, what string) {
		if searched && t.Subjects != nil {
			s.Searched = append(s.Searched, what)
		} else {
			s.NotSearched = append(s.NotSearched, what)
		}
	}
	traits := t.after.Table().Traits()
	note(true, "every value and member name in this export, in the usual spellings of each identifier, "+
		"also escaped, compressed, or in base64, hex or UTF-16, and e-mail addresses as their plain hashes")
	note(traits.WholeTables, "the database's other tables")
	note(traits.Pages, "the database's free pages and unused page space")
	if traits.Pages {
		note(len(t.after.Table().File.Sidecars) > 0, "a -wal or -journal file")
	}
	note(t.Verify.Events != "", "a file of run events")
	note(t.Verify.Anchors != "", "a file of anchors")
	note(false, "nicknames, misspellings and descriptions of the person, encrypted text, salted hashes, "+
		"pictures, archives and rare encodings")
}

func (t *trial) describeRemains(own *account) {
	a := own.result
	remains := func(applies bool, text string) {
		if applies {
			a.Remains = append(a.Remains, text)
		}
	}
	erased := !a.NotInLedger
	remains(erased, "Redacted records keep their ids, times, outcomes and numbers, "+
		"which other data may link to the person.")
	remains(own.keptHashes > 0 || !a.Changes.Compared && t.after.Summary.Redacted > 0,
		"Redacted records keep the hashes of their erased text. "+
			"Anyone who guesses that text, and has the key if there is one, can confirm it.")
	remains(a.Changes.Deleted > 0, "A link or proof of another record may still hold the hash of a deleted one, "+
		"which can confirm a guess at its content.")
	remains(true, "Hashes that the writer took of data outside the ledger, such as a memory value or a tool call, "+
		"are unchanged and can confirm a guess.")
	remains(erased, "Earlier seals, attestations, reports and heads hold digests of the old records, "+
		"so their holders can confirm a guess.")
}
