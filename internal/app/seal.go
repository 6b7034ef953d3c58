package app

import (
	"context"
	"time"

	"ledgerproof/internal/scratch"
	"ledgerproof/internal/sign"
	"ledgerproof/verify"
)

// SealRequest names one ledger to seal, which may be several rotated files.
type SealRequest struct {
	VerifyRequest
	Output Output
	Signer Signer
	// Program is the version that the seal states.
	Program string
}

// Sealed is a ledger's result and its seal. For a failed ledger, only Result is set.
type Sealed struct {
	Result      *verify.Result `json:",inline"`
	Path        string         `json:"seal"`
	Fingerprint string         `json:"fingerprint"`
	Signer      string         `json:"-"`
}

// Seal checks a ledger and, unless it has failed, writes its seal.
func Seal(ctx context.Context, request SealRequest) (*Sealed, error) {
	out, signer, err := request.Output.StartSigned(request.Signer)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	options, err := request.Options()
	if err != nil {
		return nil, err
	}
	defer Release(options)
	sealer := new(verify.Sealer)
	defer func() { _ = sealer.Close() }()
	options.Extensions = append(options.Extensions, sealer.Extension)
	options.OneLedger = true
	result, err := checkFiles(ctx, options, request.Ledgers...)
	if err != nil {
		return nil, err
	}
	if result.Verdict == verify.Failed {
		return &Sealed{Result: result}, nil
	}
	fingerprint, err := sealer.Write(out, signer, request.Program, time.Now())
	if err != nil {
		return nil, err
	}
	if err := scratch.Publish(out); err != nil {
		return nil, err
	}
	return &Sealed{Result: result, Path: out.Path, Fingerprint: fingerprint, Signer: sign.Name(signer.Chain[0])}, nil
}
