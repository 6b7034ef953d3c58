package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/words"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/statement"
)

// CaseOutcome is what an attestation, or all those of a case, can be taken to show.
type CaseOutcome string

const (
	outcomeAltered   CaseOutcome = "altered"
	outcomeRefuted   CaseOutcome = "refuted"
	outcomeUntrusted CaseOutcome = "signer not trusted"
	outcomeUndecided CaseOutcome = "inconclusive"
	outcomeUpheld    CaseOutcome = "upheld"
	outcomeAbsent    CaseOutcome = "not in this ledger"
)

// caseOutcomes are in order: a case has the first that any of its attestations has.
var caseOutcomes = []CaseOutcome{outcomeAltered, outcomeRefuted, outcomeUntrusted, outcomeUndecided, outcomeUpheld,
	outcomeAbsent}

func outcomeOf(a *erasure.Attestation) CaseOutcome {
	switch {
	case a.Verdict == statement.Refuted:
		return outcomeRefuted
	case !a.Trusted:
		return outcomeUntrusted
	case a.Verdict == statement.Upheld:
		return outcomeUpheld
	case a.NotInLedger:
		return outcomeAbsent
	}
	return outcomeUndecided
}

func (o CaseOutcome) weight() finding.Verdict {
	switch o {
	case outcomeUpheld:
		return finding.Verified
	case outcomeAltered, outcomeRefuted:
		return finding.Failed
	}
	return finding.Inconclusive
}

// answers reports whether the outcome is an answer to the request.
func (o CaseOutcome) answers() bool { return o == outcomeUpheld || o == outcomeAbsent }

// DeadlineStatus sets a case's declared dates against the time limit of GDPR Art. 12(3).
type DeadlineStatus string

const (
	deadlineMet      DeadlineStatus = "met"
	deadlineErasedBy DeadlineStatus = "met for the erasure"
	deadlineMissed   DeadlineStatus = "missed"
	deadlineOpen     DeadlineStatus = "open"
	deadlineOverdue  DeadlineStatus = "overdue"
	deadlineUnknown  DeadlineStatus = "unknown"
)

// Case is one request for erasure, over all its ledgers. Its dates and lists are declared.
type Case struct {
	// Number is empty if none was declared, or if it held a searched identifier.
	Number     string      `json:"case"`
	Outcome    CaseOutcome `json:"outcome"`
	Controller string      `json:"controller,omitempty"`
	DPO        string      `json:"dpo,omitempty"`

	Received Date           `json:"received,omitempty"`
	Due      Date           `json:"due,omitempty"`
	Extended bool           `json:"extended,omitzero"`
	Erased   Date           `json:"erased,omitempty"`
	Informed Date           `json:"informed,omitempty"`
	Deadline DeadlineStatus `json:"deadline"`

	Kept       []statement.Kept      `json:"kept,omitempty"`
	Copies     []statement.Copy      `json:"copies,omitempty"`
	Recipients []statement.Recipient `json:"recipients,omitempty"`
	// Remarks say what the officer should look into.
	Remarks      []string          `json:"remarks,omitempty"`
	Attestations []CaseAttestation `json:"attestations"`
	// Letter is the name of its letter's file, or empty if none can be written.
	Letter       string `json:"letter,omitempty"`
	LetterSHA256 string `json:"letterSha256,omitempty"`

	given []*erasure.Attestation
	// mixed is set if the number may stand for the requests of several people.
	mixed bool
}

// CaseAttestation is one attestation of a case. It has no digest of any ledger.
type CaseAttestation struct {
	File              string      `json:"file"`
	Fingerprint       string      `json:"fingerprint"`
	Signer            string      `json:"signer"`
	SignerFingerprint string      `json:"signerFingerprint"`
	Trusted           bool        `json:"trusted"`
	Time              string      `json:"time"`
	Outcome           CaseOutcome `json:"outcome"`
	// Ledger names the earlier export, or else the tested one, which Export names.
	Ledger   string `json:"ledger"`
	Export   string `json:"export"`
	Redacted int    `json:"redacted"`
	Deleted  int    `json:"deleted"`
	// Excluded counts the matches that the attester took for somebody else's, and left.
	Excluded int `json:"excluded,omitzero"`
	// Findings are the titles of its failures and doubts.
	Findings []string `json:"findings,omitempty"`
}

// Weight is the verdict that the case counts as.
func (c *Case) Weight() finding.Verdict {
	return c.Outcome.weight().Worse(either(c.mixed, finding.Inconclusive, finding.Verified))
}

// Late reports whether the deadline was missed, or has passed with the erasure refuted.
func (c *Case) Late() bool { return c.Deadline == deadlineMissed || c.Deadline == deadlineOverdue }

// Name is the case's number, or else what stands for one.
func (c *Case) Name() string {
	if c.Number != "" || len(c.Attestations) == 0 {
		return c.Number
	}
	return "no number (" + reference(c.Attestations[0].Fingerprint) + ")"
}

// reference is enough of a fingerprint to find its attestation by.
func reference(fingerprint string) string { return fingerprint[:min(len(fingerprint), 12)] }

// withheld reports whether a declared text was replaced by its place in the form, as it held an identifier.
func withheld(text string) bool { return strings.HasPrefix(text, "[declared ") }

// caseNumber gives none for a withheld number, which reads the same for every person.
func caseNumber(a *erasure.Attestation) string {
	if a.Declared == nil || withheld(a.Declared.Case) {
		return ""
	}
	return strings.TrimSpace(a.Declared.Case)
}

// add takes an attestation, unless it is a copy of one that the case has.
func (c *Case) add(a *erasure.Attestation) bool {
	signer := sign.Fingerprint(a.Signature.Signer())
	same := func(b CaseAttestation) bool { return b.Fingerprint == a.Fingerprint && b.SignerFingerprint == signer }
	if slices.ContainsFunc(c.Attestations, same) {
		return false
	}
	entry := CaseAttestation{
		File:              a.Checksum.Name,
		Fingerprint:       a.Fingerprint,
		Signer:            a.Signer(),
		SignerFingerprint: signer,
		Trusted:           a.Trusted,
		Time:              a.Time,
		Outcome:           outcomeOf(a),
		Export:            a.After.Withheld().Name,
		Redacted:          a.Changes.Redacted,
		Deleted:           a.Changes.Deleted,
		Excluded:          a.Search.Excluded,
	}
	entry.Ledger = entry.Export
	if a.Before != nil && !a.Before.FromSeal {
		entry.Ledger = a.Before.Withheld().Name
	}
	for _, tally := range a.Tallies {
		if tally.Severity != finding.Note && !a.NotInLedger {
			entry.Findings = append(entry.Findings, cmp.Or(tally.Code.Explain().Title, string(tally.Code)))
		}
	}
	c.Attestations = append(c.Attestations, entry)
	c.given = append(c.given, a)
	return true
}

func (c *Case) remark(format string, args ...any) {
	c.Remarks = addNew(c.Remarks, fmt.Sprintf(format, args...))
}

func addNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (c *Case) conclude(today Date) {
	c.concludeOutcome()
	// A stranger's attestation adds nothing to what a trusted attester declared.
	believed := slices.DeleteFunc(slices.Clone(c.given), func(a *erasure.Attestation) bool { return !a.Trusted })
	if len(believed) == 0 {
		believed = c.given
	}
	everyErasureDated := true
	for _, a := range believed {
		request := cmp.Or(a.Declared, &statement.Request{})
		c.takeLists(request)
		c.takeDates(request, a.Deadline)
		if a.Verdict == statement.Upheld && dayOf(request.Erased) == "" {
			everyErasureDated = false
		}
	}
	if !everyErasureDated && c.Erased != "" && (c.Due == "" || c.Erased <= c.Due) {
		c.Erased = ""
		c.remark("Not every erasure of this case is dated.")
	}
	c.Deadline = c.deadlineOn(today)
}

// concludeOutcome lets no attestation replace another: nothing in two of them shows that they are of one ledger.
func (c *Case) concludeOutcome() {
	for _, outcome := range caseOutcomes {
		if slices.ContainsFunc(c.Attestations, func(a CaseAttestation) bool { return a.Outcome == outcome }) {
			c.Outcome = cmp.Or(c.Outcome, outcome)
		}
	}
	for _, a := range c.Attestations {
		if a.Excluded > 0 {
			c.remark("%s: some matches were taken for somebody else's, and left.", a.Ledger)
		}
		if a.Outcome.answers() {
			continue
		}
		if a.Findings != nil {
			c.remark("%s: %s.", a.Ledger, strings.Join(a.Findings, "; "))
		}
		if !a.Trusted {
			c.remark("The signer of %s is not a trusted attester.", a.File)
		}
		answered := func(b CaseAttestation) bool { return b.Ledger == a.Ledger && b.Outcome.answers() }
		if slices.ContainsFunc(c.Attestations, answered) {
			c.remark("The attestations of %s disagree, and the worst counts. If %s is out of date, leave it out.",
				a.Ledger, a.File)
		}
	}
}

func (c *Case) takeLists(r *statement.Request) {
	fold := func(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }
	if c.Controller != "" && r.Controller != "" && !withheld(r.Controller) && fold(c.Controller) != fold(r.Controller) {
		c.mixed = true
		c.remark("Its attestations name different controllers, so they may be about different people, and there is " +
			"no letter. Make a register for each controller.")
	}
	c.Controller = cmp.Or(c.Controller, either(withheld(r.Controller), "", r.Controller))
	c.DPO = cmp.Or(either(withheld(r.DPO), "", r.DPO), c.DPO)
	c.Kept = addNew(c.Kept, r.Kept...)
	c.Copies = addNew(c.Copies, slices.Concat(r.Backups, r.OtherCopies)...)
	c.Recipients = addNew(c.Recipients, r.Recipients...)
}

// dayOf returns no date for text that is none.
func dayOf(text string) Date { return either(Date(text).Time().IsZero(), "", Date(text)) }

// takeDates keeps the first receipt, and the last erasure and reply.
func (c *Case) takeDates(r *statement.Request, deadline *statement.Deadline) {
	c.Erased = max(c.Erased, dayOf(r.Erased))
	c.Informed = max(c.Informed, dayOf(r.Informed))
	received := dayOf(r.Received)
	if received == "" || deadline == nil || dayOf(deadline.Due) == "" {
		return
	}
	if c.Received != "" && c.Received != received {
		c.remark("Its attestations give different dates of receipt, and the first counts.")
	}
	due := pastWeekend(Date(deadline.Due))
	if c.Received == "" || received < c.Received || received == c.Received && due > c.Due {
		c.Received = received
		c.Due, c.Extended = due, deadline.Extended
	}
}

// pastWeekend moves a deadline that an attestation of version 1 left on a Saturday or Sunday.
func pastWeekend(day Date) Date {
	t := day.Time()
	for t.Weekday() == time.Saturday || t.Weekday() == time.Sunday {
		t = t.AddDate(0, 0, 1)
	}
	return Date(t.Format(time.DateOnly))
}

func (c *Case) deadlineOn(today Date) DeadlineStatus {
	last := max(c.Erased, c.Informed)
	switch {
	case c.Due == "":
		return deadlineUnknown
	case last > c.Due:
		days := int(last.Time().Sub(c.Due.Time()).Hours() / 24)
		c.remark("The %s is dated %s after the deadline.", either(last == c.Erased, "erasure", "reply"),
			words.Plural(days, "day"))
		return deadlineMissed
	case c.Erased != "" && c.Erased < c.Received, c.Informed != "" && c.Informed < c.Received:
		c.remark("The erasure or the reply is dated before the request.")
		return deadlineUnknown
	case c.Outcome.answers() && c.Informed != "":
		return deadlineMet
	case c.Outcome == outcomeUpheld && c.Erased != "":
		return deadlineErasedBy
	case today <= c.Due:
		return deadlineOpen
	case c.Outcome == outcomeRefuted:
		return deadlineOverdue
	}
	return deadlineUnknown
}
