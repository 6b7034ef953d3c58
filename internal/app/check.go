package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"ledgerproof/internal/ask"
	"ledgerproof/internal/sign"
	"ledgerproof/report"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// CheckRequest names a signed report, seal or attestation.
type CheckRequest struct {
	// File is a path, or "-" for Stdin.
	File  string
	Stdin *os.File
	// SignatureOnly leaves the signed verdict out of the conclusion.
	SignatureOnly bool
	// VerifyRequest says whom to trust and, if it names ledgers, how to redo the work on them.
	VerifyRequest
	// Recheck is for an attestation.
	Recheck Recheck
}

// Check says what a signed file states, whether it is intact, and whether its signer is trusted.
func Check(ctx context.Context, request CheckRequest) (*SignedFile, error) {
	signed, err := checkByKind(ctx, request)
	if signed != nil && request.Engagement != "" && signed.Signed != nil && signed.Redone == nil {
		return nil, ask.For(ask.Ledger, errors.New("an engagement redoes only a report; name this file's ledger"))
	}
	if signed != nil {
		signed.Conclude(request.SignatureOnly)
	}
	return signed, err
}

func checkByKind(ctx context.Context, request CheckRequest) (*SignedFile, error) {
	if seal.IsFile(request.File) {
		return checkSeal(ctx, request)
	}
	if archive := openBundle(request.File); archive != nil {
		return checkBundle(ctx, request, archive)
	}
	file, err := readSigned(request.File, request.Stdin)
	if err != nil {
		return nil, err
	}
	if !file.Signature.Intact {
		return checkDamaged(request, file)
	}
	kind := statement.PredicateType(file.Payload)
	switch kind {
	case statement.AttestationType:
		return checkAttestation(ctx, request, file)
	case statement.ReportType:
		return checkReport(ctx, request, file)
	case report.RegisterType:
		return checkRegister(request, file)
	}
	return nil, fmt.Errorf("%s: this release does not know statements of the type %.80q", request.File, kind)
}

// maxSignedSize bounds what is read into memory.
const maxSignedSize = 2<<30 - 1

// readSigned reads a PDF, workbook or envelope whole, and checks its signature.
func readSigned(path string, stdin *os.File) (file *sign.File, err error) {
	in := stdin
	if path != "-" {
		if in, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = in.Close() }()
	}
	info, err := in.Stat()
	if err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name one file, such as report.pdf", path)
	}
	if err == nil && info.Size() > maxSignedSize {
		return nil, fmt.Errorf("%s is larger than 2 GiB, so it is no report", path)
	}
	data, err := io.ReadAll(io.LimitReader(in, maxSignedSize))
	if err != nil {
		return nil, err
	}
	file, err = sign.CheckFile(data)
	if errors.Is(err, sign.ErrUnsigned) {
		return nil, fmt.Errorf("%s: %w; to check a ledger, use `ledgerproof verify`", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func checkDamaged(request CheckRequest, file *sign.File) (*SignedFile, error) {
	kind := "report"
	if file.Format == sign.DSSE {
		kind = "statement"
	}
	signed, err := request.Trust.CheckSignature(request.File, kind, file.Signature)
	if err != nil {
		return nil, err
	}
	signed.Format = file.Format
	return signed, nil
}
