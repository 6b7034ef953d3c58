package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// Headline is the verdict in the register's own words.
func (r *Register) Headline() string {
	switch r.Verdict {
	case finding.Verified:
		return "upheld"
	case finding.Failed:
		return either(r.casesWith(outcomeRefuted) > 0, "refuted", "altered")
	}
	return either(r.unconfirmed() > 0, "inconclusive", "answered")
}

func (r *Register) casesWith(outcome CaseOutcome) int {
	return count(r.Cases, func(c *Case) bool { return c.Outcome == outcome })
}

func (r *Register) unconfirmed() int {
	return count(r.Cases, func(c *Case) bool { return c.mixed || !c.Outcome.answers() })
}

// Summary counts the cases by outcome, and says what else is amiss.
func (r *Register) Summary() string {
	var counts []string
	for _, outcome := range caseOutcomes {
		if n := r.casesWith(outcome); n > 0 {
			counts = append(counts, words.Thousands(n)+" "+outcome.ofCases())
		}
	}
	text := joined(": ", words.Plural(len(r.Cases), "case"), strings.Join(counts, ", ")) + "."
	if late := count(r.Cases, (*Case).Late); late > 0 {
		text += " " + words.Plural(late, "deadline") + " missed or overdue."
	}
	if len(r.Altered) > 0 {
		text += " " + words.Plural(len(r.Altered), "attestation") + " altered since signing."
	}
	return text
}

// ofCases words an outcome after a number of cases.
func (o CaseOutcome) ofCases() string {
	switch o {
	case outcomeAltered:
		return "with an altered attestation"
	case outcomeUntrusted:
		return "with an untrusted signer"
	case outcomeAbsent:
		return "not in the ledgers"
	}
	return string(o)
}

func (o CaseOutcome) cell() marked {
	return marked{string(o), either(o == outcomeAbsent, finding.Note, markOf(o.weight()))}
}

func (r *Register) compose(signer ledger.Signer) *document {
	verdict := marked{r.Headline(), markOf(r.Verdict)}
	if r.Verdict == finding.Inconclusive && r.unconfirmed() == 0 {
		verdict.mark = finding.Note
	}
	cover := section{title: "Result"}
	cover.add(banner{verdict, r.Summary()}, tiles{
		{label: "Cases", count: len(r.Cases)},
		{label: "Upheld", count: r.casesWith(outcomeUpheld)},
		{label: "Not in the ledgers", count: r.casesWith(outcomeAbsent)},
		{label: "Not confirmed", count: r.unconfirmed(), mark: finding.Doubt},
		{label: "Late", count: count(r.Cases, (*Case).Late), mark: finding.Failure},
	})
	var controllers []string
	for _, c := range r.Cases {
		controllers = addNew(controllers, c.Controller)
	}
	cover.add(heading{text: "Scope"},
		declaration("Controller", joined("; ", controllers...)).within(2),
		unchecked("Main limit", "Each outcome is its attester's, and speaks of the identifiers searched for in "+
			"one export. "+
			"Live systems and backups were not searched, and nothing shows that every request is listed."))
	cover.add(signedBy(signer, r.Time)...)
	doc := &document{
		title:      "Register of erasure requests",
		kind:       "Register",
		id:         r.ID,
		time:       r.Time,
		verdict:    verdict,
		digest:     r.ResultDigest,
		program:    "ledgerproof " + r.Program.Version,
		cover:      cover,
		tilesTitle: "Cases",
		sheetsNote: "The sheet Cases has a row for each request, and the sheet Attestations one for each test of a " +
			"ledger. The sheet Key explains the words.",
	}
	if len(r.Altered) > 0 {
		doc.sections = append(doc.sections, r.alteredSection())
	}
	if len(r.Cases) > 0 {
		doc.sections = append(doc.sections, r.casesSection())
	}
	doc.sections = append(doc.sections, r.attestersSection(), registerKey())
	return doc
}

func (r *Register) alteredSection() section {
	t := &table{
		name:  "Altered",
		title: "Altered attestations",
		note: "These files are not as they were signed, so nothing in them is used. " +
			"Any case may lack one of them: get sound copies before a letter is sent.",
		columns: []column{{title: "File", share: 40}, {title: "What is wrong", share: 60}},
		count:   len(r.Altered),
		row:     func(i int) []any { return []any{r.Altered[i].File, capital(r.Altered[i].Problem)} },
	}
	return section{title: t.title, blocks: []block{remark(t.note), t}, tables: []*table{t}}
}

func (r *Register) casesSection() section {
	t := &table{
		name:  "Cases",
		title: "Cases",
		note: "Dates and what was kept are declared, and nothing checks them. " +
			"Deadlines are computed from those dates. Outcomes are those of the attestations.",
		columns: []column{
			{title: "Case", share: 21},
			{title: "Received", share: 18.5},
			{title: "Due", share: 18.5},
			{title: "Erased on", share: 18.5},
			{title: "Replied on", share: 18.5},
			{title: "Deadline", share: 21},
			{title: "Ledgers", share: 31},
			{title: "Outcome", share: 25},
			{title: "Kept, and why", below: true},
			{title: "Remarks", below: true},
			{title: "Controller"},
			{title: "Other copies"},
			{title: "Recipients"},
			{title: "Letter"},
		},
		count: len(r.Cases),
		row:   func(i int) []any { return r.Cases[i].row() },
	}
	note := remark(t.note + " The workbook has the whole of any text that is cut short here.")
	return section{title: t.title, blocks: []block{note, t}, tables: []*table{t, r.attestationsTable()}}
}

func (c *Case) row() []any {
	day := func(d Date) any { return either[any](d == "", notSupplied, d) }
	return []any{
		c.Name(),
		day(c.Received),
		either[any](c.Due == "", "unknown", c.Due),
		day(c.Erased),
		day(c.Informed),
		c.deadlineCell(),
		c.ledgers(),
		c.Outcome.cell(),
		wordEach(c.Kept, wordKept),
		joined(" ", either(c.Extended, "The deadline was extended.", ""), strings.Join(c.Remarks, " ")),
		cmp.Or(c.Controller, notSupplied),
		cmp.Or(wordEach(c.Copies, wordCopy), notSupplied),
		cmp.Or(wordEach(c.Recipients, wordRecipient), notSupplied),
		c.Letter,
	}
}

func (c *Case) deadlineCell() marked {
	switch {
	case c.Late():
		return marked{string(c.Deadline), finding.Failure}
	case c.Deadline == deadlineUnknown:
		return marked{string(c.Deadline), finding.Doubt}
	}
	return marked{string(c.Deadline), either(c.Deadline == deadlineMet, sound, finding.Note)}
}

// ledgers names them, each with its own outcome where those differ.
func (c *Case) ledgers() string {
	var present []CaseAttestation
	var names, absent []string
	for _, a := range c.Attestations {
		if a.Outcome == outcomeAbsent && c.Outcome != outcomeAbsent {
			absent = addNew(absent, a.Ledger)
		} else {
			present = append(present, a)
		}
	}
	differ := slices.ContainsFunc(present, func(a CaseAttestation) bool { return a.Outcome != c.Outcome })
	for _, a := range present {
		names = addNew(names, a.Ledger+either(differ, " ("+string(a.Outcome)+")", ""))
	}
	// A later search of an erased ledger finds nobody, and that does not mean that nobody was there.
	for _, a := range present {
		absent = slices.DeleteFunc(absent, func(name string) bool { return name == a.Ledger })
	}
	return joined("; ", strings.Join(names, ", "), prefixed("not in ", strings.Join(absent, ", ")))
}

func wordEach[T any](items []T, word func(T) string) string {
	return oneLine(strings.Join(mapped(items, word), " | "))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func wordKept(k statement.Kept) string {
	return joined("; ", k.What, k.Why, article17("3", k.Exception), prefixed("until ", k.Until))
}

func wordCopy(c statement.Copy) string { return joined("; ", c.What, prefixed("expires ", c.Expires)) }

func wordRecipient(r statement.Recipient) string {
	return joined("; ", r.Who, prefixed("told ", r.Told), prefixed("not told: ", r.WhyNot))
}

func article17(paragraph, letter string) string {
	return either(letter == "", "", "Art. 17("+paragraph+")("+letter+")")
}

func (r *Register) attestationsTable() *table {
	var rows [][]any
	for _, c := range r.Cases {
		for _, a := range c.Attestations {
			rows = append(rows, []any{
				c.Name(), a.Ledger, a.Export, a.Outcome.cell(), a.Redacted, a.Deleted, strings.Join(a.Findings, "; "),
				a.File, a.Time, a.Signer, either(a.Trusted, "yes", "no"), digest(a.Fingerprint),
			})
		}
	}
	t := &table{
		name:  "Attestations",
		title: "Attestations",
		note:  "Each row repeats an attestation on its signer's word. The counts are of records.",
		columns: []column{
			{title: "Case"},
			{title: "Ledger"},
			{title: "Export tested"},
			{title: "Outcome"},
			{title: "Redacted"},
			{title: "Deleted"},
			{title: "Findings"},
			{title: "File"},
			{title: "Signed on"},
			{title: "Signer"},
			{title: "Trusted"},
			{title: "Fingerprint"},
		},
	}
	return t.withRows(rows)
}

func (r *Register) attestersSection() section {
	var signers []CaseAttestation
	signed := map[string]int{}
	for _, c := range r.Cases {
		for _, a := range c.Attestations {
			if signed[a.SignerFingerprint] == 0 {
				signers = append(signers, a)
			}
			signed[a.SignerFingerprint]++
		}
	}
	s := section{title: "Attesters", sheet: "Attesters"}
	for _, a := range signers {
		who := factf(either(a.Trusted, "Trusted", "Not trusted"), "%s, for %s", a.Signer,
			words.Plural(signed[a.SignerFingerprint], "attestation"))
		who.mark = either(a.Trusted, "", finding.Doubt)
		s.add(who, fact("Certificate SHA-256", digest(a.SignerFingerprint)))
	}
	if signers == nil {
		s.add(fact("", "There is no intact attestation."))
	}
	return s
}

func registerKey() section {
	s := section{title: "How to read this register", sheet: "Key"}
	explain := func(word any, meaning string) { s.add(assertion{label: capital(fmt.Sprint(word)), value: meaning}) }
	s.add(heading{text: "Outcomes: a case has the first that any of its attestations has"})
	explain(outcomeAltered, "An attestation that names the case is not as it was signed.")
	explain(outcomeRefuted, statement.Refuted.Meaning())
	explain(outcomeUntrusted, "Whoever made this register does not vouch for the attestation's signer.")
	explain(outcomeUndecided, statement.Undecided.Meaning())
	explain(outcomeUpheld, statement.Upheld.Meaning()+" Ids, times and outcomes remain.")
	explain(outcomeAbsent, "None of the searched identifiers was found, so there was nothing to erase.")
	s.add(heading{text: "Deadlines: one month from receipt, or three if extended (GDPR Art. 12(3))"})
	explain(deadlineMet, "The case is answered, and the reply and any erasure are dated within the deadline.")
	explain(deadlineErasedBy, "The erasure is upheld and dated within the deadline. "+
		"The reply, due by the same day, has no date.")
	explain(deadlineMissed, "The erasure or the reply is dated after the deadline. "+
		"Public holidays can move a deadline, and are not known here.")
	explain(deadlineOpen, "The deadline had not passed on the day of this register.")
	explain(deadlineOverdue, "The deadline has passed, and the erasure is refuted.")
	explain(deadlineUnknown, "Dates are missing or contradict each other, or the deadline has passed with the "+
		"outcome unconfirmed.")
	s.add(remark("A case with no line on what was kept declares nothing as kept. This register is evidence relevant " +
		"to GDPR Art. 5(2), 12, 17 and 19, and gives no opinion or assurance. " +
		"The command ledgerproof check checks its signature."))
	return s
}
