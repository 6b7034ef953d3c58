package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ledgerproof/anonymize"
	"ledgerproof/internal/ask"
	"ledgerproof/internal/sign"
	"ledgerproof/internal/words"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/statement"
)

// Recheck is what the work of an attestation is repeated with, besides the erased export.
type Recheck struct {
	Search
	// Before is the export from before the erasure.
	Before string
}

func checkAttestation(ctx context.Context, request CheckRequest, file *sign.File) (_ *SignedFile, err error) {
	subjects, err := request.Recheck.read()
	if err != nil {
		return nil, err
	}
	defer func() { err = subjects.HideError(err, request.Recheck.Arguments...) }()
	a, err := erasure.Decode(file.Payload, file.Signature)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", request.File, err)
	}
	signed, err := request.Trust.CheckSignature(subjects.Hide(request.File, "the file"), "attestation", file.Signature)
	if err != nil {
		return nil, err
	}
	attesters, err := request.Trust.AttesterCertificates()
	if err != nil {
		return nil, err
	}
	a.DecideTrust(attesters...)
	if a.Trusted {
		signed.Trust = TrustFacts{Trusted: true, Reason: "its certificate was given as an attester's"}
	}
	signed.Signed = claimOfAttestation(a, len(request.Ledgers) == 0)
	if signed.Redone, err = redoAttestation(ctx, request, a, subjects); err != nil {
		return nil, err
	}
	return signed, nil
}

func claimOfAttestation(a *erasure.Attestation, onTrust bool) *SignedClaim {
	lines := []string{a.Meaning()}
	if a.NotInLedger {
		lines[0] = words.Capital(a.Answer()) + ". " + a.Meaning()
	}
	for _, fact := range ErasureFacts(&a.Attestation) {
		lines = append(lines, strings.TrimPrefix(fact.Label+": "+fact.Text, ": "))
	}
	lines = append(lines, "Not searched: "+strings.Join(a.Search.NotSearched, "; ")+".")
	for _, tally := range a.Tallies {
		lines = append(lines, "Found "+describeTally(tally)+".")
	}
	details := struct {
		Attestation statement.Attestation `json:",inline"`
		Fingerprint string                `json:"fingerprint"`
		// Basis is set unless the work was redone.
		Basis []anonymize.RecheckedClaim `json:"basis,omitempty"`
	}{Attestation: *withoutPins(&a.Attestation), Fingerprint: a.Fingerprint}
	if onTrust {
		details.Basis = anonymize.OnTrust(a)
	}
	lines = append(lines, claimLines(details.Basis)...)
	return &SignedClaim{
		Verdict: string(a.Verdict),
		Weight:  erasure.OutcomeVerdict(a.Verdict),
		Lines:   append(lines, "Fingerprint "+a.Fingerprint),
		Details: details,
	}
}

func claimLines(claims []anonymize.RecheckedClaim) (lines []string) {
	for _, claim := range claims {
		line := fmt.Sprintf("%s Signed: %s; %s", claim.Text, claim.Result, claim.Basis)
		if claim.Now != "" {
			line += ": " + string(claim.Now)
		}
		lines = append(lines, line+".")
	}
	return lines
}

func redoAttestation(
	ctx context.Context, request CheckRequest, a *erasure.Attestation, subjects *anonymize.Subjects,
) (*RedoneWork, error) {
	before := request.Recheck.Before
	switch {
	case len(request.Ledgers) == 0 && (subjects != nil || before != "" || request.Seal != ""):
		return nil, ask.For(ask.Ledger, errors.New("to repeat the attestation's work, give the erased export"))
	case len(request.Ledgers) == 0:
		return nil, nil
	case len(request.Ledgers) > 1:
		return nil, ask.For(ask.Ledger, errors.New("an attestation is about one export; give only that"))
	}
	options, err := request.OfSignedFile().Options()
	if err != nil {
		return nil, err
	}
	defer Release(options)
	r, err := anonymize.Recheck(
		ctx,
		a,
		before,
		request.Ledgers[0],
		anonymize.Options{Verify: options, Subjects: subjects},
	)
	if err != nil {
		return nil, err
	}
	lines := append(claimLines(r.Claims), r.Notes...)
	const shown = 10
	for _, f := range r.Findings[:min(len(r.Findings), shown)] {
		if f.Position > 0 {
			f.Message = fmt.Sprintf("%s (position %s): %s", f.Record, words.Thousands(f.Position), f.Message)
		}
		lines = append(lines, fmt.Sprintf("%s (%s): %s", f.Code, f.Severity, f.Message))
	}
	if len(r.Findings) > shown {
		lines = append(lines, fmt.Sprintf("The result as JSON lists %d more findings.", len(r.Findings)-shown))
	}
	return &RedoneWork{Verdict: r.Verdict, Lines: lines, Details: r}, nil
}
