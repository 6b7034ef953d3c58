package app

import (
	"context"
	"sync"
	"time"

	"ledgerproof/internal/watch"
	"ledgerproof/verify"
)

// WatchRequest names a ledger that is being written, and the folder that keeps how far it has been checked.
type WatchRequest struct {
	Ledger string
	State  string
	// Checking says how to read the ledger. It names no seal and no expectation.
	Checking
	// Once ends the job after one check. Otherwise one follows at each Interval.
	Once     bool
	Interval time.Duration
	// Recheck is how often the whole ledger is compared with its seal.
	Recheck time.Duration
	Signer  Signer
	// Program is the version that the seals state.
	Program string
	// Report is told each event. Its error ends the job.
	Report func(watch.Event) error
}

// Watch checks a ledger as it grows, until it fails or the context ends.
func Watch(ctx context.Context, request WatchRequest) (verify.Verdict, error) {
	options, err := request.Options()
	if err != nil {
		return "", err
	}
	defer Release(options)
	watcher := &watch.Watcher{
		Ledger:  request.Ledger,
		Folder:  request.State,
		Options: options,
		Recheck: request.Recheck,
		Settle:  time.Second,
		Signer:  sync.OnceValues(request.Signer.Load),
		Program: request.Program,
		Report:  request.Report,
	}
	if request.Once {
		return watcher.Once(ctx)
	}
	return watcher.Run(ctx, request.Interval)
}
