package statement

import (
	"regexp"

	"ledgerproof/formats"
	"ledgerproof/verify/finding"
)

// Outcome is the verdict on an erasure.
type Outcome string

// The outcomes. Like verdicts, they follow from the worst finding.
const (
	Upheld    Outcome = "upheld"
	Undecided Outcome = "inconclusive"
	Refuted   Outcome = "refuted"
)

// Meaning says in one sentence what an outcome means.
func (o Outcome) Meaning() string {
	return map[Outcome]string{
		Upheld:    "The searched identifiers are gone from this export, and nothing but the erasure changed.",
		Undecided: "Nothing contradicts the erasure, but what was given cannot show all of it.",
		Refuted:   "A searched identifier is still in this export, or something besides the erasure changed.",
	}[o]
}

// Attestation is the predicate of AttestationType. All of it is computed,
// except Declared. It holds no ledger text and no searched identifier. Its only
// digests of content are those of After, so it confirms no guess that After does not.
type Attestation struct {
	Verdict Outcome `json:"verdict"`
	// NotInLedger is set if no identifier occurs in either export, and nothing speaks against that.
	// Verdict is then Undecided, as there is no erasure to uphold.
	NotInLedger bool `json:"notInLedger,omitzero"`
	// OneCase is set if the export was erased for a list of requests, however short, and this is about
	// Declared.Case alone. Changes, Search and Pins.Redacted then leave out what was done for other cases.
	OneCase bool `json:"oneCase,omitzero"`
	// Time is the signer's own clock, in RFC 3339.
	Time    string `json:"time"`
	Program string `json:"program"`
	// Writer and Recipe are the rules that both exports were read by.
	Writer string `json:"writer"`
	Recipe string `json:"recipe,omitempty"`
	// Records counts those of After.
	Records int            `json:"records"`
	Inputs  []ErasureInput `json:"inputs"`

	// Before is nil if neither the earlier export nor a seal was given.
	Before *ChainState `json:"before,omitempty"`
	After  ChainState  `json:"after"`
	// Seal is the reference of the seal that stood in for Before, or that Before agreed with.
	// A reference is a fingerprint keyed with its file's salt. Version 1 has plain fingerprints.
	Seal string `json:"seal,omitempty"`
	// Follows are the references of the earlier attestations whose pins Before agreed with.
	Follows []string `json:"follows,omitempty"`
	// Continues are those of the attestations whose After is, record for record, the start of Before.
	Continues []string `json:"continues,omitempty"`

	Claims   []Claim           `json:"claims"`
	Tallies  []finding.Tally   `json:"tallies"`
	Findings []finding.Finding `json:"findings"`

	Changes Changes `json:"changes"`
	Search  Search  `json:"search"`
	// Remains says what is left of the erased records, and what could confirm a guess at their text.
	Remains []string `json:"remains"`

	// Declared is nil without a request. An empty field is shown as "not supplied".
	Declared *Request `json:"declared,omitempty"`
	// Deadline is worked out from Declared, if that says when the request was received.
	Deadline *Deadline `json:"deadline,omitempty"`

	// Pins are for verify, not for people.
	Pins *ErasureDigests `json:"pins,omitempty"`
}

// Answer is the outcome as people are told it: the verdict, or "not in this ledger".
func (a *Attestation) Answer() string {
	if a.NotInLedger {
		return "not in this ledger"
	}
	return string(a.Verdict)
}

// Meaning says in one sentence what the answer means.
func (a *Attestation) Meaning() string {
	if a.NotInLedger {
		return "None of the searched identifiers occurs in this export, so there was nothing to erase."
	}
	if a.Verdict == Upheld && a.Search.Excluded > 0 {
		return "The searched identifiers are gone from this export, except where the signer took them for " +
			"somebody else's, and nothing but the erasure changed."
	}
	return a.Verdict.Meaning()
}

// WithheldRules stands for a writer's name or a recipe that would show a searched identifier.
const WithheldRules = "[withheld]"

// ErasureInput is a file that an attestation rests on. The list of identifiers
// is never one: its digest would confirm a guess.
type ErasureInput struct {
	Name string `json:"name"`
	// Size and SHA256 are left out for a file from before the erasure.
	Size   int64  `json:"size,omitzero"`
	SHA256 string `json:"sha256,omitempty"`
	// Kind is before, after, sidecar, events, anchors, seal or attestation.
	Kind string `json:"kind"`
}

// Withheld returns the input without anything that a guess at its content could be tested on.
func (i ErasureInput) Withheld() ErasureInput {
	return ErasureInput{Name: withoutDigests(i.Name), Kind: i.Kind}
}

// digestText is a hash in hex, or the word that a pin calls the earlier head, in whatever form.
var digestText = regexp.MustCompile(`(earlier head )\S+|[0-9A-Fa-f]{32,}`)

func withoutDigests(text string) string { return digestText.ReplaceAllString(text, "${1}[withheld]") }

// ChainState is one export and the verdict on its chain, which is no part of the outcome.
type ChainState struct {
	Name string `json:"name"`
	// FromSeal is set if a seal stood in for the export.
	FromSeal  bool              `json:"fromSeal,omitempty"`
	Container formats.Container `json:"container,omitempty"`
	Verdict   string            `json:"verdict"`
	Records   int               `json:"records"`
	// Holding counts the records whose hash was recomputed and matches.
	Holding int `json:"holding"`
	// Head is left out for Before.
	Head    string          `json:"head,omitempty"`
	Tallies []finding.Tally `json:"tallies,omitempty"`
	// Pins are the things outside the export that agree with it. With none, it is its holder's word.
	Pins []string `json:"pins,omitempty"`
}

// Withheld returns the state without any hash.
func (s ChainState) Withheld() *ChainState {
	pins := s.Pins
	s.Name, s.Head, s.Pins = withoutDigests(s.Name), "", nil
	for _, pin := range pins {
		s.Pins = append(s.Pins, withoutDigests(pin))
	}
	return &s
}

// Claim is one thing that an erasure claims, and how it fared.
type Claim struct {
	// Code is that of the failure which would contradict it.
	Code   finding.Code `json:"code"`
	Text   string       `json:"text"`
	Result ClaimResult  `json:"result"`
}

// ClaimResult is how a claim fared.
type ClaimResult string

// The results.
const (
	Consistent   ClaimResult = "consistent with this export"
	Contradicted ClaimResult = "contradicted"
	NotCheckable ClaimResult = "not checkable"
)

// Changes is how After differs from Before. The numbers count records.
type Changes struct {
	// Compared is false if there was nothing to compare with; all else is then empty.
	Compared bool `json:"compared"`
	// Method is "overwritten", "deleted", "overwritten and deleted" or "none".
	Method    string `json:"method,omitempty"`
	Unchanged int    `json:"unchanged"`
	Redacted  int    `json:"redacted"`
	Deleted   int    `json:"deleted"`
	Appended  int    `json:"appended"`
	// Altered records changed in a way that is no erasure.
	Altered int `json:"altered"`
	// Rehashed records have another hash, link or proof than before.
	Rehashed int `json:"rehashed"`
	// OtherRows counts the rows of other tables that were redacted or deleted.
	OtherRows int `json:"otherRows"`
	// Fields are those in which text was redacted.
	Fields []string `json:"fields,omitempty"`
	// Runs are those that were erased or that the request lists, up to a limit; RunCount counts all.
	Runs     []RunScope `json:"runs,omitempty"`
	RunCount int        `json:"runCount"`
	// Effect says in words what the erasure did to the chain.
	Effect string `json:"effect,omitempty"`
}

// RunScope is what became of one run.
type RunScope struct {
	Run string `json:"run"`
	// Found is "redacted", "partly redacted", "deleted", "still present" or "absent".
	Found     string `json:"found"`
	Records   int    `json:"records"`
	Erased    int    `json:"erased"`
	Requested bool   `json:"requested"`
	// HeldSubject is set if an identifier occurred in the run before.
	HeldSubject bool `json:"heldSubject"`
}

// Search is the search for what is left of the person.
type Search struct {
	Identifiers int `json:"identifiers"`
	// FoundBefore counts the identifiers that occur in Before.
	FoundBefore int `json:"foundBefore"`
	// Unmatched are the lines of the identifiers that occur in neither export. It takes Before to tell.
	Unmatched []int `json:"unmatched,omitempty"`
	// Excluded counts the distinct matches that the signer took for somebody else's, and left.
	Excluded    int      `json:"excluded,omitzero"`
	Searched    []string `json:"searched"`
	NotSearched []string `json:"notSearched"`
	// Patterns count what looks like anybody's personal data in the erased records.
	Patterns []PatternCount `json:"patterns"`
}

// PatternCount counts the matches of one pattern, such as "e-mail addresses".
type PatternCount struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// Request holds the declared facts. Nothing checks them. Dates are YYYY-MM-DD.
type Request struct {
	Controller string `json:"controller,omitempty"`
	DPO        string `json:"dpo,omitempty"`
	// ProcessingRecord is the entry in the Art. 30 record.
	ProcessingRecord string `json:"processing_record,omitempty"`
	Case             string `json:"case,omitempty"`

	Received string `json:"received,omitempty"`
	// Extended is when the person was told of an extension.
	Extended string `json:"extended,omitempty"`
	Erased   string `json:"erased,omitempty"`
	Informed string `json:"informed,omitempty"`

	// Ground is a letter of Art. 17(1), a to f.
	Ground     string   `json:"ground,omitempty"`
	Runs       []string `json:"runs,omitempty"`
	Fields     []string `json:"fields,omitempty"`
	Method     string   `json:"method,omitempty"`
	ErasedBy   string   `json:"erased_by,omitempty"`
	ApprovedBy string   `json:"approved_by,omitempty"`

	Kept []Kept `json:"kept,omitempty"`
	// Backups and OtherCopies (earlier exports, processors, model providers) may still hold the person.
	Backups     []Copy      `json:"backups,omitempty"`
	OtherCopies []Copy      `json:"other_copies,omitempty"`
	Recipients  []Recipient `json:"recipients,omitempty"`

	Declarant     string `json:"declarant,omitempty"`
	DeclarantRole string `json:"declarant_role,omitempty"`
	Declared      string `json:"declared,omitempty"`
}

// Kept is data that is kept on purpose.
type Kept struct {
	What string `json:"what"`
	Why  string `json:"why,omitempty"`
	// Exception is a letter of Art. 17(3), a to e.
	Exception string `json:"exception,omitempty"`
	Until     string `json:"until,omitempty"`
}

// Copy is another copy of the data.
type Copy struct {
	What    string `json:"what"`
	Expires string `json:"expires,omitempty"`
}

// Recipient is somebody who was told under Art. 19, or why not.
type Recipient struct {
	Who    string `json:"who"`
	Told   string `json:"told,omitempty"`
	WhyNot string `json:"why_not,omitempty"`
}

// Deadline is the Art. 12(3) time limit, in calendar months from the declared receipt, moved past a weekend.
type Deadline struct {
	Due string `json:"due"`
	// Extended is set if a notice within the first month added two more.
	Extended bool `json:"extended"`
	// Notes set the declared dates against it.
	Notes []string `json:"notes,omitempty"`
}

// ErasureDigests fix what the erasure left, so that verify can tell it from a later edit.
type ErasureDigests struct {
	// Salt is new in each erasure, and no later one repeats it.
	Salt []byte `json:"salt"`
	// State is one digest of all records of After, and IDs one of their ids.
	State []byte `json:"state,omitempty"`
	IDs   []byte `json:"ids,omitempty"`
	// Omitted are the fields that After lacked, by their place in the writer's description.
	Omitted []int `json:"omitted,omitempty"`
	// Redacted holds one fixed-size entry for each record; docs/erasure.md has the layout.
	Redacted []byte `json:"redacted,omitempty"`
	// Deleted, in version 1 only, holds the id tags of the deleted records.
	Deleted []byte `json:"deleted,omitempty"`
	// DeletedNumbers are the sequence numbers of the deleted records.
	DeletedNumbers []finding.Range `json:"deletedNumbers,omitempty"`
	// LastNumber is the highest sequence number that the writer will not give out again.
	LastNumber int64 `json:"lastNumber,omitzero"`
	// Carried are the doubts of Before that the erasure put out of sight.
	Carried []finding.Code `json:"carried,omitempty"`
}
