package app

import (
	"errors"
	"fmt"

	"ledgerproof/internal/sign"
	"ledgerproof/report"
)

func checkRegister(request CheckRequest, file *sign.File) (*SignedFile, error) {
	if len(request.Ledgers) > 0 {
		return nil, errors.New("a register is about attestations, and no ledger confirms it; " +
			"check each attestation against its ledger")
	}
	r, err := report.DecodeRegister(file.Payload)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", request.File, err)
	}
	if file.Format == sign.DSSE {
		file.Signature.ClaimedTime = r.Time
	}
	signed, err := request.Trust.CheckSignature(request.File, "register", file.Signature)
	if err != nil {
		return nil, err
	}
	signed.Format = file.Format
	signed.Signed = &SignedClaim{
		Verdict: r.Headline(),
		Weight:  r.Verdict,
		Lines:   []string{"Register " + r.ID + ", of " + r.Summary(), "Result digest " + r.ResultDigest},
		Details: r,
	}
	return signed, nil
}
