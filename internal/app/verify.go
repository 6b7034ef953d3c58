package app

import (
	"context"

	"ledgerproof/verify"
)

// VerifyRequest names ledgers to check. A folder stands for the files in it.
type VerifyRequest struct {
	Ledgers []string
	Checking
}

// Verify checks ledgers.
func Verify(ctx context.Context, request VerifyRequest) (*verify.Result, error) {
	options, err := request.Options()
	if err != nil {
		return nil, err
	}
	defer Release(options)
	return checkFiles(ctx, options, request.Ledgers...)
}

// checkFiles is verify.Files with a context.
func checkFiles(ctx context.Context, options verify.Options, paths ...string) (*verify.Result, error) {
	inputs, err := options.Expand(paths...)
	if err != nil {
		return nil, err
	}
	return verify.Check(ctx, options, inputs...)
}
