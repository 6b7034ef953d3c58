package app

import (
	"context"
	"errors"

	"ledgerproof/anonymize"
	"ledgerproof/internal/ask"
	"ledgerproof/internal/scratch"
	"ledgerproof/verify/statement"
)

// Search says whom an erasure is about.
type Search struct {
	// SubjectsFile lists the identifiers.
	SubjectsFile string
	// Excluded are the keys of the matches that are somebody else.
	Excluded []string
	// Arguments are what the user typed. An error gives one that shows an identifier by its position.
	Arguments []string
}

// read returns nil if there is no list.
func (s Search) read() (*anonymize.Subjects, error) {
	if s.SubjectsFile == "" && len(s.Excluded) > 0 {
		return nil, ask.For(ask.Subjects, errors.New("a match can only be excluded from a list of identifiers"))
	}
	if s.SubjectsFile == "" {
		return nil, nil
	}
	subjects, err := anonymize.ReadSubjects(s.SubjectsFile)
	if err != nil {
		return nil, unusable(ask.Subjects, string(ask.Subjects), err)
	}
	return subjects.Without(s.Excluded...), nil
}

// Erasing is what the test of an erasure and the making of one have in common.
type Erasing struct {
	Checking
	Search
	// RequestFile holds the declared facts.
	RequestFile string
	Output      Output
	Signer      Signer
	// Program is the version that is stated in what is signed.
	Program string
}

// options reads the evidence and the request. The caller ends with Release.
func (e Erasing) options(subjects *anonymize.Subjects) (options anonymize.Options, err error) {
	options = anonymize.Options{Subjects: subjects, Program: e.Program}
	if options.Request, err = e.request(); err != nil {
		return options, err
	}
	options.Verify, err = e.Options()
	return options, err
}

func (e Erasing) request() (*statement.Request, error) {
	if e.RequestFile == "" {
		return nil, nil
	}
	return anonymize.ReadRequest(e.RequestFile)
}

// AttestRequest names the exports from before and after an erasure. Before may be empty.
type AttestRequest struct {
	Erasing
	Before, After string
}

// Erasure is the outcome for one export, and what was written about it.
type Erasure struct {
	// Attestation has no pins, which are for verify alone.
	*statement.Attestation `json:",inline"`
	DryRun                 bool `json:"dryRun,omitzero"`
	// Matches are set in a dry run. Unlike all else here, they hold personal data.
	Matches []Match       `json:"matches,omitempty"`
	Written []WrittenFile `json:"written"`
	// Unsealed says why a copy got no seal.
	Unsealed string `json:"unsealed,omitempty"`
	// StillHolding names the files that may still hold the person, the original first.
	StillHolding []string `json:"stillHolding,omitempty"`
}

// WrittenFile is a copy, attestation or seal.
type WrittenFile struct {
	Kind        string `json:"kind"`
	Name        string `json:"name"`
	Fingerprint string `json:"fingerprint,omitempty"`
}

func withoutPins(a *statement.Attestation) *statement.Attestation {
	shown := *a
	shown.Pins = nil
	return &shown
}

// Attest tests an erasure, and signs the outcome whatever it is.
func Attest(ctx context.Context, request AttestRequest) (_ *Erasure, err error) {
	subjects, err := request.read()
	if err != nil {
		return nil, err
	}
	defer func() { err = subjects.HideError(err, request.Arguments...) }()
	options, err := request.options(subjects)
	if err != nil {
		return nil, err
	}
	defer Release(options.Verify)
	out, signer, err := request.Output.StartSigned(request.Signer)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	attestation, err := anonymize.AttestContext(ctx, request.Before, request.After, options)
	if err != nil {
		return nil, err
	}
	signed, err := anonymize.Sign(out, attestation, signer)
	if err != nil {
		return nil, err
	}
	if err := scratch.Publish(out); err != nil {
		return nil, err
	}
	written := WrittenFile{"attestation", subjects.Hide(out.Path, "output 1"), signed.Fingerprint}
	return &Erasure{Attestation: withoutPins(attestation), Written: []WrittenFile{written}}, nil
}
