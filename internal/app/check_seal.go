package app

import (
	"context"
	"fmt"

	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
)

func checkSeal(ctx context.Context, request CheckRequest) (*SignedFile, error) {
	s, err := request.Trust.openSeal(request.File, request.ExpectSeal)
	if err != nil {
		return nil, err
	}
	defer func() { _ = s.Close() }() // it was only read
	signed, err := request.Trust.CheckSignature(request.File, "seal", s.Signature)
	if err != nil || !s.Signature.Intact {
		return signed, err
	}
	signed.Trust = TrustFacts{Trusted: s.Trusted, Reason: s.Reason}
	signed.Signed = claimOfSeal(s)
	if s.Unexpected() {
		signed.Redone = &RedoneWork{Verdict: finding.Failed, Lines: []string{"contradicted: " + s.Reason}}
	} else if len(request.Ledgers) > 0 {
		if signed.Redone, err = redoSeal(ctx, request, s); err != nil {
			return nil, err
		}
	}
	return signed, nil
}

func claimOfSeal(s *seal.Seal) *SignedClaim {
	lines := []string{fmt.Sprintf("Seal of %s by the writer %s.", words.Plural(s.Records, "record"), s.Writer)}
	for _, subject := range s.Subject {
		lines = append(lines, fmt.Sprintf("Sealed %s, SHA-256 %s", subject.Name, subject.Digest["sha256"]))
	}
	for _, doubt := range s.Doubts {
		count := words.Plural(doubt.Total, "doubt")
		lines = append(lines, fmt.Sprintf("It had %s: %s.", count, doubt.Code.Explain().Title))
	}
	return &SignedClaim{
		Verdict: string(s.Verdict),
		Weight:  s.Verdict,
		Lines:   append(lines, "Fingerprint "+s.Fingerprint),
		Details: map[string]any{
			"fingerprint": s.Fingerprint,
			"writer":      s.Writer,
			"records":     s.Records,
			"head":        s.Head,
			"subject":     s.Subject,
			"doubts":      s.Doubts,
		},
	}
}

func redoSeal(ctx context.Context, request CheckRequest, s *seal.Seal) (*RedoneWork, error) {
	options, err := request.OfSignedFile().Options()
	if err != nil {
		return nil, err
	}
	defer Release(options)
	s.Trusted = true // trust is decided, and shown, apart from the comparison
	options.Seal = s
	options.Rotated = len(request.Ledgers) > 1
	result, err := checkFiles(ctx, options, request.Ledgers...)
	if err != nil {
		return nil, err
	}
	use := result.Ledgers[0].Seal
	const outcome = "against this seal the ledger is %s: %d unchanged, %d changed, %d missing, %d not yet sealed"
	lines := []string{fmt.Sprintf(outcome, result.Verdict, use.Unchanged, use.Changed, use.Missing, use.Unsealed)}
	for _, tally := range result.Tallies {
		lines = append(lines, describeTally(tally))
	}
	return &RedoneWork{Verdict: result.Verdict, Lines: lines, Details: result}, nil
}
