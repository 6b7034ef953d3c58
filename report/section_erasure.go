package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// withholdEarlierDigests leaves in the attestations no digest but those of the examined files.
// An attestation's own result is an earlier state too, once a later erasure has changed it.
func (r *Report) withholdEarlierDigests() {
	for i := range r.Erasures {
		a := &r.Erasures[i].Attestation
		a.Seal, a.Follows, a.Continues = "", nil, nil
		if a.Before != nil {
			a.Before = a.Before.Withheld()
		}
		if !slices.ContainsFunc(r.Result.Ledgers, func(l *verify.Summary) bool { return l.Head == a.After.Head }) {
			a.After = *a.After.Withheld()
		}
		a.Inputs = slices.Clone(a.Inputs) // they are the caller's
		for j, input := range a.Inputs {
			if !slices.ContainsFunc(r.Result.Inputs, func(own verify.Input) bool {
				return own.SHA256 == input.SHA256
			}) {
				a.Inputs[j] = input.Withheld()
			}
		}
	}
}

func (c *composer) erasures() section {
	s := section{title: "Redactions and erasure", sheet: "Erasures"}
	redacted, attested := 0, 0
	var uses []erasure.Use
	for _, l := range c.read {
		redacted += l.Redacted
		attested += l.Attested
		uses = append(uses, l.Attestations...)
	}
	s.add(fact("Redacted records", either(redacted == 0, "None.",
		fmt.Sprintf("%s, of which a trusted attestation accounts for %s.", words.Thousands(redacted),
			either(attested == 0, "none", words.Thousands(attested))))))
	if len(c.Erasures)+len(uses) == 0 {
		s.add(unchecked("Erasure", "No attestation was given, so nothing is said of any erasure."))
	}
	unattested := c.recordsTable("Redactions", "Redactions that nobody attested", func(r *record) bool {
		return r.entry.Has(ledger.IsRedacted) && !r.entry.Has(ledger.Attested)
	})
	if unattested.count > 0 {
		s.tables = append(s.tables, unattested)
		s.add(heading{text: unattested.title, basis: computed})
		s.add(unattested.first(maxRunsInPDF))
		s.add(unchecked("", "Whether only personal data was removed from these records: "+
			"a redaction marker can hide any other edit."))
	}
	for _, use := range uses {
		if !slices.ContainsFunc(c.Erasures, func(e Erasure) bool { return e.Fingerprint == use.Fingerprint }) {
			s.add(fact("Attestation", use.Name+": "+reliance(use)))
		}
	}
	for i := range c.Erasures {
		e := &c.Erasures[i]
		name := fmt.Sprintf("Attestation %d: ", i+1)
		identify(&s, name, e, c.useOf(e))
		start := len(s.blocks)
		describeOutcome(&s, name, &e.Attestation)
		describeChanges(&s, name, &e.Attestation)
		describeSearch(&s, name, &e.Attestation)
		describeRequest(&s, name, &e.Attestation)
		if !e.Trusted {
			asHearsay(s.blocks[start:])
		}
	}
	return s
}

// erasureHeadline puts the worst first, so that no number of attestations can push it off page one.
func (c *composer) erasureHeadline() assertion {
	headline := fact("Erasure", nil).within(2)
	var parts []string
	add := func(what string, mark finding.Severity, is func(Erasure) bool) {
		if n := count(c.Erasures, is); n > 0 {
			parts = append(parts, words.Thousands(n)+" "+what)
			headline.mark = cmp.Or(headline.mark, mark)
		}
	}
	add("refuted", finding.Failure, func(e Erasure) bool { return e.Attestation.Verdict == statement.Refuted })
	add("from an untrusted signer", finding.Doubt, func(e Erasure) bool { return !e.Trusted })
	add("inconclusive", finding.Doubt, func(e Erasure) bool {
		return e.Trusted && e.Attestation.Verdict == statement.Undecided && !e.Attestation.NotInLedger
	})
	add("not in this ledger", "", func(e Erasure) bool { return e.Trusted && e.Attestation.NotInLedger })
	add("upheld and relied on", "", func(e Erasure) bool { return c.useOf(&e).ReliedOn })
	add("upheld and not relied on", "", func(e Erasure) bool {
		return e.Trusted && e.Attestation.Verdict == statement.Upheld && !c.useOf(&e).ReliedOn
	})
	headline.value = words.Plural(len(c.Erasures), "attestation") + " (section 9): " + strings.Join(parts, "; ") + "."
	return headline
}

// asHearsay takes the ticks from what an untrusted signer states, and calls none of it computed.
func asHearsay(blocks []block) {
	for i, b := range blocks {
		switch b := b.(type) {
		case heading:
			b.basis = either(b.basis == computed, declared, b.basis)
			blocks[i] = b
		case assertion:
			b.basis = either(b.basis == computed, declared, b.basis)
			b.mark = either(b.mark == sound, finding.Note, b.mark)
			blocks[i] = b
		}
	}
}

// useOf returns what an attestation did for the check, which may be nothing.
func (c *composer) useOf(e *Erasure) (found erasure.Use) {
	for _, l := range c.read {
		for _, use := range l.Attestations {
			if use.Fingerprint == e.Fingerprint && use.ReliedOn {
				found.ReliedOn, found.Lifted = true, found.Lifted+use.Lifted
			}
		}
	}
	return found
}

func reliance(use erasure.Use) string {
	return either(use.ReliedOn, "Relied on. It accounts for "+words.Plural(use.Lifted, "finding")+".",
		"Not relied on. It lifts no finding.")
}

// identify states what this check found of an attestation itself.
func identify(s *section, name string, e *Erasure, use erasure.Use) {
	outcome := e.Attestation.Verdict
	title := heading{text: name + e.Attestation.Answer(), mark: markOf(erasure.OutcomeVerdict(outcome))}
	source := "What is marked as computed here was computed when the attestation was made, and is repeated on its " +
		"signer's word. "
	if !e.Trusted {
		title.text = name + "signer not trusted, outcome given as " + e.Attestation.Answer()
		title.mark = either(outcome == statement.Refuted, finding.Failure, finding.Doubt)
		source = "Anyone can sign an attestation, and this signer is not a trusted attester. " +
			"So all that it states is marked as declared. "
	}
	s.add(title,
		remark(source+"Its outcome is apart from the verdict on the chain."),
		fact("In this report", reliance(use)),
		fact("File", e.Name),
		fact("Fingerprint", digest(e.Fingerprint)),
		fact("Signed by", e.Signer),
		fact("Certificate SHA-256", digest(e.SignerFingerprint)))
}

func describeOutcome(s *section, name string, a *statement.Attestation) {
	s.add(declaration("Signed on", a.Time), fact("Made with", a.Program),
		fact("Outcome", capital(a.Answer())+". "+a.Meaning()))
	for _, claim := range a.Claims {
		mark := map[statement.ClaimResult]finding.Severity{
			statement.Consistent:   sound,
			statement.NotCheckable: finding.Doubt,
			statement.Contradicted: finding.Failure,
		}[claim.Result]
		s.add(assertion{
			label: capital(claim.Result),
			value: "Claim: " + claim.Text,
			mark:  mark,
			basis: either(claim.Result == statement.NotCheckable, notChecked, computed),
		})
	}
	for _, tally := range a.Tallies {
		s.add(assertion{
			label: words.Plural(tally.Total, string(tally.Severity)),
			value: tally.Code.Explain().Title + " (" + string(tally.Code) + ").",
			mark:  tally.Severity,
			basis: computed,
		})
	}
	if len(a.Findings) > 0 {
		t := findingsTable(len(a.Findings), func(i int) *finding.Finding { return &a.Findings[i] })
		t.inWords, t.most = true, maxRunsInPDF
		s.add(heading{text: name + "findings", basis: computed}, t)
	}
}

func describeChain(s *section, label string, state *statement.ChainState) {
	s.add(factf(label, "%s%s: %s, %s, of which %s match their hash.", state.Name,
		either(state.FromSeal, " (a seal)", ""),
		state.Verdict, words.Plural(state.Records, "record"), words.Thousands(state.Holding)))
	if state.Head != "" {
		s.add(fact("Its head", digest(state.Head)))
	}
}

func describeChanges(s *section, name string, a *statement.Attestation) {
	s.add(heading{text: name + "before and after"})
	if a.Before != nil {
		describeChain(s, "Before", a.Before)
		if len(a.Before.Pins) == 0 {
			s.add(unchecked("What pinned it", "Nothing: the earlier export is its holder's word."))
		} else {
			s.add(fact("What pinned it", strings.Join(a.Before.Pins, " ")))
		}
	}
	describeChain(s, "After", &a.After)
	for _, input := range a.Inputs {
		if input.SHA256 != "" {
			s.add(fact("SHA-256, "+input.Kind, digest(input.SHA256)))
		}
	}
	changes, n := &a.Changes, words.Thousands[int]
	if !changes.Compared {
		s.add(unchecked("Changes", "There was no earlier export or seal to compare with, and a redaction marker can "+
			"hide any other edit."))
	} else {
		s.add(factf("Records", "%s unchanged, %s redacted, %s deleted, %s appended, %s changed otherwise; "+
			"%s with another hash or link.",
			n(changes.Unchanged), n(changes.Redacted), n(changes.Deleted), n(changes.Appended), n(changes.Altered),
			n(changes.Rehashed)),
			fact("Rows of other tables", n(changes.OtherRows)+" redacted or deleted"),
			fact("Method found", changes.Method),
			fact("Fields redacted", cmp.Or(strings.Join(changes.Fields, ", "), "none")))
	}
	if changes.Effect != "" {
		s.add(fact("Effect on the chain", changes.Effect))
	}
	if len(changes.Runs) == 0 {
		return
	}
	s.add(heading{text: name + "scope", basis: computed}, &table{
		count:   len(changes.Runs),
		most:    maxRunsInPDF,
		inWords: true,
		columns: []column{
			{title: "Run", share: 30},
			{title: "Found", share: 17},
			{title: "Records", share: 10},
			{title: "Affected", share: 13},
			{title: "Requested", share: 13},
			{title: "Held an identifier", share: 17},
		},
		row: func(i int) []any {
			run := changes.Runs[i]
			return []any{run.Run, run.Found, run.Records, run.Erased, either(run.Requested, "yes", "no"),
				either(run.HeldSubject, "yes", "not found")}
		},
	})
	if changes.RunCount > len(changes.Runs) {
		s.add(factf("", "The attestation lists %s of %s.", n(len(changes.Runs)), words.Plural(changes.RunCount, "run")))
	}
}

func describeSearch(s *section, name string, a *statement.Attestation) {
	search := &a.Search
	s.add(heading{text: name + "what is left"},
		factf("Identifiers", "%s searched for, of which %s occurred before.", words.Thousands(search.Identifiers),
			words.Thousands(search.FoundBefore)),
		fact("Searched", cmp.Or(strings.Join(search.Searched, "; "), "nothing")),
		unchecked("Not searched", strings.Join(search.NotSearched, "; ")))
	if search.Excluded > 0 {
		s.add(declaration("Matches left",
			words.Thousands(search.Excluded)+", which the signer took for somebody else's"))
	}
	var patterns []string
	for _, pattern := range search.Patterns {
		patterns = append(patterns, pattern.Name+": "+words.Thousands(pattern.Count))
	}
	if patterns != nil {
		s.add(fact("Patterns in those records", strings.Join(patterns, "; ")))
	}
	for _, remains := range a.Remains {
		s.add(fact("Remains", remains))
	}
}

// prefixed puts a label before a declared value, unless that is empty.
func prefixed[T ~string](prefix string, value T) string {
	return either(value == "", "", prefix+string(value))
}

func declareEach[T any](s *section, label string, items []T, word func(T) string) {
	if len(items) == 0 {
		s.add(declaration(label, ""))
	}
	for _, item := range items {
		s.add(declaration(label, word(item)))
	}
}

func describeRequest(s *section, name string, a *statement.Attestation) {
	r := cmp.Or(a.Declared, &statement.Request{})
	s.add(heading{text: name + "the request, as declared"},
		declaration("Controller", r.Controller), declaration("Data protection officer", r.DPO),
		declaration("Art. 30 record", r.ProcessingRecord),
		declaration("Case number", r.Case), declaration("Ground", article17("1", r.Ground)),
		declaration("Received", r.Received), declaration("Extension notice", r.Extended),
		declaration("Erased on", r.Erased), declaration("Person informed", r.Informed))
	if d := a.Deadline; d != nil {
		s.add(fact("Art. 12(3) deadline",
			joined(" ", d.Due+either(d.Extended, ", as extended", "")+", from the declared dates.",
				strings.Join(d.Notes, " "))))
	}
	s.add(declaration("Runs claimed", someOf(r.Runs, maxRowsInPDF)),
		declaration("Fields claimed", strings.Join(r.Fields, ", ")),
		declaration("Method", r.Method), declaration("Carried out by", r.ErasedBy),
		declaration("Approved by", r.ApprovedBy))
	declareEach(s, "Kept on purpose", r.Kept, wordKept)
	declareEach(s, "Backups", r.Backups, wordCopy)
	declareEach(s, "Other copies", r.OtherCopies, wordCopy)
	declareEach(s, "Recipients (Art. 19)", r.Recipients, wordRecipient)
	s.add(declaration("Declarant", r.Declarant), declaration("Declarant's role", r.DeclarantRole),
		declaration("Declared on", r.Declared))
}
