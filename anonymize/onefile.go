package anonymize

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ledgerproof/verify"
	"ledgerproof/verify/finding"
)

// openOneFile refuses a folder or an archive with further files, since what is signed would seem to speak of them too.
func openOneFile(ctx context.Context, options verify.Options, path string) (*verify.Ledger, error) {
	l, err := verify.Open(ctx, options, options.Input(path))
	if err != nil {
		return nil, err
	}
	isOfOthers := func(t finding.Tally) bool { return t.Code == finding.NotALedger }
	if len(l.Parts) > 1 || slices.ContainsFunc(l.Result.Tallies, isOfOthers) {
		return nil, errors.Join(l.Close(), fmt.Errorf("%s holds several files, and an erasure is about one. "+
			"Name the ledger's own file; `ledgerproof export` makes one of a rotated ledger", path))
	}
	return l, nil
}
