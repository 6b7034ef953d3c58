package anonymize

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// describe completes the attestation from what was found.
func (t *trial) describe() {
	a, d := t.result, t.description()
	a.Writer, a.Recipe, a.Records, a.After = d.Name, d.Recipe, t.after.Len(), *t.state(t.after)
	if t.Subjects.In(a.Recipe) {
		a.Recipe = erasure.RecipeDigest(a.Recipe)
	}
	a.Verdict, a.Findings, a.Tallies = statement.Upheld, append([]finding.Finding{}, t.listed...), []finding.Tally{}
	slices.SortStableFunc(a.Findings, func(a, b finding.Finding) int {
		return cmp.Or(a.Severity.Rank()-b.Severity.Rank(), cmp.Compare(a.Code, b.Code), cmp.Compare(uint(a.Position-1), uint(b.Position-1)))
	})
	for _, f := range slices.CompactFunc(slices.Clone(a.Findings), func(a, b finding.Finding) bool { return a.Code == b.Code }) {
		a.Tallies = append(a.Tallies, finding.Tally{Severity: f.Severity, Code: f.Code, Total: t.totals[f.Code], Listed: min(t.totals[f.Code], maxListed)})
	}
	if len(a.Findings) > 0 {
		a.Verdict = map[finding.Severity]statement.Outcome{finding.Failure: statement.Refuted, finding.Doubt: statement.Undecided, finding.Note: statement.Upheld}[a.Findings[0].Severity]
	}
	searchedBoth := t.before != nil && t.Subjects != nil
	onlyDoubt := len(a.Tallies) == 1 && a.Tallies[0].Code == finding.NothingErased
	a.NotInLedger = searchedBoth && onlyDoubt && len(t.foundBefore)+len(t.foundAfter) == 0
	t.describeInputs()
	t.describeClaims()
	t.describeChanges()
	t.describeSearch()
	t.describeRemains()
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
	if !isDigest([]byte(head[max(0, len(head)-64):])) && t.Subjects.In(head) || t.Subjects.newFinder().find([]byte(head), wholeWords) != nil {
		return ""
	}
	return head
}

func (t *trial) stateOfSeal(seal *seal.Seal) *statement.ChainState {
	pin := fmt.Sprintf("Sealed at %s by %s.", seal.Time.Format(time.RFC3339), t.Subjects.Hide(seal.Signer(), "the seal's signer"))
	state := &statement.ChainState{Name: t.Subjects.Hide(seal.Checksum.Name, "the seal"), FromSeal: true,
		Container: seal.Container,
		Verdict:   string(seal.Verdict), Records: seal.Records,
		Tallies: seal.Doubts, Pins: []string{pin}}
	return state.Withheld()
}

// describeInputs gives size and digest only of the files that were searched: a guess could rebuild the others.
func (t *trial) describeInputs() {
	a := t.result
	add := func(input verify.Input, searched bool) {
		name := t.Subjects.Hide(input.Name, "input %d", len(a.Inputs)+1)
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

func (t *trial) describeClaims() {
	claim := func(code finding.Code, text string, checked bool, doubts ...finding.Code) {
		result := statement.Consistent
		if t.totals[code] > 0 && code.Explain().Severity == finding.Failure {
			result = statement.Contradicted
		} else if !checked || slices.ContainsFunc(doubts, func(doubt finding.Code) bool { return t.totals[doubt] > 0 }) {
			result = statement.NotCheckable
		}
		t.result.Claims = append(t.result.Claims, statement.Claim{Code: code, Text: text, Result: result})
	}
	claim(finding.LiveResidue, "No current value holds a searched identifier.", t.Subjects != nil, finding.NotSearched)
	claim(finding.FileResidue, "No unused bytes of the database hold a searched identifier.",
		t.Subjects != nil && t.after.Summary.Container == formats.SQLite)
	claim(finding.OtherChange, "Nothing but the erasure changed.", t.result.Changes.Compared, finding.NotCompared, finding.BeforeFailed)
	claim(finding.UnexplainedErasure, "What was erased held a searched identifier, or is listed in the request.",
		t.result.Changes.Compared && t.Subjects != nil, finding.UnexplainedErasure, finding.NothingErased, finding.SealOnly)
}

func (t *trial) describeChanges() {
	c := &t.result.Changes
	if !c.Compared {
		return
	}
	var methods, effects []string
	if c.Redacted+c.OtherRows > 0 && (c.Redacted > 0 || c.Deleted == 0) {
		methods = append(methods, "overwritten")
	}
	if c.Deleted > 0 {
		methods = append(methods, "deleted")
		effects = append(effects, fmt.Sprintf("The deletion of %s leaves a gap where they stood.", words.Plural(c.Deleted, "record")))
	}
	if c.Rehashed > 0 {
		effects = append(effects, fmt.Sprintf("Hashes, links or proofs were rewritten in %s, so the old hashes no longer anchor this export.", words.Plural(c.Rehashed, "record")))
	}
	if kept := t.keptHashes; kept > 0 {
		effects = append(effects, fmt.Sprintf("In %s the hash can no longer be recomputed; links are still checked on the stored hashes.", words.Plural(kept, "redacted record")))
	}
	c.Method = cmp.Or(strings.Join(methods, " and "), "none")
	c.Effect = cmp.Or(strings.Join(effects, " "), "No hash or link is affected.")
}

func (t *trial) describeSearch() {
	s := &t.result.Search
	maps.Copy(t.foundBefore, t.foundAfter)
	if s.Identifiers = t.Subjects.Len(); t.before != nil {
		s.FoundBefore = len(t.foundBefore)
	}
	s.Searched, s.NotSearched = []string{}, []string{"the live system", "backups, earlier exports and other copies"}
	note := func(searched bool, what string) {
		if searched && t.Subjects != nil {
			s.Searched = append(s.Searched, what)
		} else {
			s.NotSearched = append(s.NotSearched, what)
		}
	}
	container := t.after.Summary.Container
	note(true, "every value and member name in this export, in any letter case or Unicode form, also escaped or compressed")
	note(container.Traits().WholeTables, "the database's other tables")
	note(container == formats.SQLite, "the database's free pages and unused page space")
	if container == formats.SQLite {
		note(len(t.after.Table().File.Sidecars) > 0, "a -wal or -journal file")
	}
	note(t.Verify.Events != "", "a file of run events")
	note(t.Verify.Anchors != "", "a file of anchors")
	note(false, "other spellings of the identifiers, descriptions of the person, and encrypted or otherwise encoded text")
}

func (t *trial) describeRemains() {
	remains := []string{"Redacted records keep their ids, times, outcomes and numbers, which other data may link to the person."}
	if t.keptHashes > 0 || !t.result.Changes.Compared && t.after.Summary.Redacted > 0 {
		remains = append(remains, "Redacted records keep the hashes of their erased text. Anyone who guesses that text, and has the key if there is one, can confirm it.")
	}
	if t.result.Changes.Deleted > 0 {
		remains = append(remains, "A link or proof of another record may still hold the hash of a deleted one, which can confirm a guess at its content.")
	}
	remains = append(remains, "Hashes that the writer took of data outside the ledger, such as a memory value or a tool call, are unchanged and can confirm a guess.",
		"Earlier seals, attestations, reports and heads hold digests of the old records, "+
			"so their holders can confirm a guess.")
	t.result.Remains = remains
}
