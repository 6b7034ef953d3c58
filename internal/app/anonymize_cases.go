package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"ledgerproof/anonymize"
	"ledgerproof/internal/ask"
	"ledgerproof/verify/statement"
)

// CasesRequest names a list of requests, and the ledgers to erase them from. RequestFile has the facts that they share.
// Output is a folder, unless there is one ledger and it names a file with an extension.
type CasesRequest struct {
	Copying
	CasesFile string
	Ledgers   []string
}

// ErasedCases is the outcome of a list of requests. It speaks of all cases, so it is for the officer alone.
type ErasedCases struct {
	// Verdict is the worst of the cases'.
	Verdict statement.Outcome `json:"verdict"`
	DryRun  bool              `json:"dryRun,omitzero"`
	Cases   []*ErasedCase     `json:"cases"`
	// Ledgers have the outcome of each pass as a whole. There the identifiers are numbered on from case to case.
	Ledgers []*Erasure `json:"ledgers"`
}

// ErasedCase is one request's outcome over all ledgers.
type ErasedCase struct {
	Case string `json:"case"`
	// Verdict is the worst in the ledgers that had the person. If none had, NotInLedger is set.
	Verdict     statement.Outcome `json:"verdict"`
	NotInLedger bool              `json:"notInLedger,omitzero"`
	// Unmatched are the numbers of the identifiers that are in no ledger.
	Unmatched []int `json:"unmatched,omitempty"`
	// Attestations are in the order of the ledgers.
	Attestations []*statement.Attestation `json:"attestations"`
}

// AnonymizeCases erases all cases in one pass over each ledger. It writes a copy and a seal for
// each ledger, and an attestation for each case and ledger. The error may be anonymize.ErrFailedLedger.
func AnonymizeCases(ctx context.Context, request CasesRequest) (_ *ErasedCases, err error) {
	cases, subjects, err := request.readCases()
	if err != nil {
		return nil, err
	}
	defer func() { err = subjects.HideError(err, request.Arguments...) }()
	if err := request.checkLedgers(); err != nil {
		return nil, err
	}
	copies := request.copies(cases)
	if request.writesFolder() && !request.DryRun && os.Mkdir(request.Output.Path, 0o700) == nil {
		defer func() { _ = os.Remove(request.Output.Path) }() // it stays unless it is empty
	}
	job := &copyJob{Copying: request.Copying, cases: cases, several: len(copies) > 1}
	if err := job.run(ctx, subjects, copies...); err != nil {
		return nil, err
	}
	result := &ErasedCases{Verdict: statement.Upheld, DryRun: request.DryRun}
	for _, c := range copies {
		result.Ledgers = append(result.Ledgers, c.result)
	}
	for i := range cases {
		outcome := outcomeOfCase(i, copies)
		result.Cases = append(result.Cases, outcome)
		result.Verdict = worseOutcome(result.Verdict, outcome.Verdict)
	}
	return result, nil
}

func (r CasesRequest) readCases() ([]anonymize.Case, *anonymize.Subjects, error) {
	shared, err := r.request()
	if err != nil {
		return nil, nil, err
	}
	if shared != nil && (shared.Case != "" || shared.Runs != nil) {
		return nil, nil, ask.For(ask.Request, errors.New("the facts that all requests share can name no case or run"))
	}
	cases, err := anonymize.ReadCases(r.CasesFile, shared)
	if err != nil {
		return nil, nil, fmt.Errorf("the list of requests cannot be used: %w", err)
	}
	subjects, err := anonymize.JoinCases(cases)
	if err != nil {
		return nil, nil, fmt.Errorf("the list of requests cannot be used: %w", err)
	}
	return cases, subjects.Without(r.Excluded...), nil
}

func (r CasesRequest) checkLedgers() error {
	evidence := slices.Concat([]string{r.Seal, r.Events, r.Anchors, r.ExpectHead}, r.Attestations, r.EarlierHeads)
	aboutOne := r.ExpectCount != nil || slices.Max(evidence) != ""
	switch {
	case len(r.Ledgers) == 0:
		return errors.New("name a ledger file")
	case len(r.Ledgers) > 1 && aboutOne:
		return errors.New("seals, attestations, expectations, events and anchors are about one ledger; " +
			"erase that ledger by itself, with the same list and the same folder")
	case slices.Contains(r.Ledgers, "-") && r.writesFolder():
		return errors.New("a copy in a folder is named after its ledger, so that must be a file")
	}
	return nil
}

func (r CasesRequest) writesFolder() bool {
	info, err := os.Stat(r.Output.Path)
	isFolder := err == nil && info.IsDir()
	return r.Output.Path != "" && (len(r.Ledgers) > 1 || isFolder || filepath.Ext(r.Output.Path) == "")
}

var notForFileNames = regexp.MustCompile(`[^\pL\pN_-]+`)

func (r CasesRequest) copies(cases []anonymize.Case) (copies []*erasedCopy) {
	for _, source := range r.Ledgers {
		c := &erasedCopy{source: source, path: r.Output.Path}
		if r.writesFolder() {
			c.path = filepath.Join(r.Output.Path, filepath.Base(source))
		}
		c.sealPath = c.path + ".seal"
		for _, each := range cases {
			name := notForFileNames.ReplaceAllString(each.Request.Case, "-")
			c.attestationPaths = append(c.attestationPaths, c.path+"."+name+".attestation.json")
		}
		copies = append(copies, c)
	}
	return copies
}

func outcomeOfCase(index int, copies []*erasedCopy) *ErasedCase {
	first := copies[0].attestations[index]
	outcome := &ErasedCase{
		Case:        first.Declared.Case,
		Verdict:     statement.Upheld,
		NotInLedger: true,
		Unmatched:   slices.Clone(first.Search.Unmatched),
	}
	for _, c := range copies {
		a := c.attestations[index]
		outcome.Attestations = append(outcome.Attestations, withoutPins(a))
		outcome.Unmatched = slices.DeleteFunc(outcome.Unmatched, func(line int) bool {
			return !slices.Contains(a.Search.Unmatched, line)
		})
		if !a.NotInLedger {
			outcome.NotInLedger = false
			outcome.Verdict = worseOutcome(outcome.Verdict, a.Verdict)
		}
	}
	if outcome.NotInLedger {
		outcome.Verdict = statement.Undecided
	}
	return outcome
}

func worseOutcome(a, b statement.Outcome) statement.Outcome {
	if a == statement.Refuted || b == statement.Upheld {
		return a
	}
	return b
}
