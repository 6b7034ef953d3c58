// Package watch checks a ledger again and again while it is written, and keeps in a folder how far it has come.
//
// The check of appended records alone can only accept them. Whatever else it finds is
// decided by a check of the whole file against the last seal, so no rule is written here.
package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// Watcher watches one ledger. Several may share a folder: they take turns.
type Watcher struct {
	// Ledger is the file that the writer writes to, and Folder where the state is kept.
	Ledger string
	Folder string
	// Options say how to read the ledger. They name no seal and no expectation.
	Options verify.Options
	// Recheck is how long a check of the whole ledger lasts before the next is due.
	Recheck time.Duration
	// Settle is how long a writer gets to finish, before what looks wrong is looked at again.
	Settle time.Duration
	// Signer is called when a seal is to be written, and Program is the version that the seal states.
	Signer  func() (ledger.Signer, error)
	Program string
	// Report is told each event. Its error ends the watch.
	Report func(Event) error

	// beforeStep lets a test end the work before each change to the folder.
	beforeStep func()
}

// mostAttempts bounds the wait for a ledger that never rests.
const mostAttempts = 5

var errBusy = errors.New("the ledger was written to during every attempt to copy it")

// Once checks what has changed since the last check, and returns the verdict on all that has been seen.
func (w *Watcher) Once(ctx context.Context) (finding.Verdict, error) {
	return w.turn(ctx, true)
}

// Run checks at an interval, until the ledger fails or the context ends. After a first
// check that worked, errors are events, and end the watch only if they last as long as Recheck.
func (w *Watcher) Run(ctx context.Context, interval time.Duration) (finding.Verdict, error) {
	verdict, err := w.Once(ctx)
	if err != nil {
		return "", err
	}
	worked := time.Now()
	reported := ""
	for verdict != finding.Failed {
		if err := pause(ctx, interval); err != nil {
			return "", err
		}
		verdict, err = w.turn(ctx, false)
		_, unheard := errors.AsType[reportError](err)
		switch {
		case err == nil:
			worked = time.Now()
			reported = ""
		case unheard || ctx.Err() != nil || time.Since(worked) > w.Recheck:
			return "", err
		case err.Error() != reported:
			reported = err.Error()
			if err := w.report(Event{Kind: eventError, Message: reported}); err != nil {
				return "", err
			}
		}
	}
	return verdict, nil
}

// turn holds the folder for one check. With always set, it reports even that nothing happened.
func (w *Watcher) turn(ctx context.Context, always bool) (finding.Verdict, error) {
	f, err := lockFolder(w.Folder, w.beforeStep)
	if err != nil {
		return "", fmt.Errorf("the state folder cannot be used: %w", err)
	}
	defer f.unlock()
	p := &pass{Watcher: w, folder: f}
	if err := p.load(); err != nil {
		return "", err
	}
	if p.state.Failure != nil {
		return finding.Failed, w.report(*p.state.Failure)
	}
	err = p.lookUntilSure(ctx)
	failed, isFailure := errors.AsType[*failure](err)
	switch {
	case isFailure:
		return finding.Failed, p.remember(failed)
	case errors.Is(err, errBusy) && time.Since(p.state.Rechecked) < 2*w.Recheck:
		err = p.tell(Event{Kind: eventWaiting, Message: "The ledger is being written, and could not be copied yet."})
	case err == nil && always && !p.told:
		err = p.tell(Event{Kind: eventUnchanged})
	}
	if err != nil {
		return "", err
	}
	return p.state.verdict(), nil
}

// pass is one turn at the folder.
type pass struct {
	*Watcher
	folder *folder
	state  state
	// writer is the one that the ledger was first read by; nil before that.
	writer ledger.Writer
	told   bool
}

// lookUntilSure believes a failure or an error only if it is seen again while the ledger rests,
// or at every attempt. A file that is being replaced or rotated looks wrong for a moment.
func (p *pass) lookUntilSure(ctx context.Context) error {
	for attempt := 1; ; attempt++ {
		before := stampOf(p.Ledger)
		err := p.look(ctx)
		_, unheard := errors.AsType[reportError](err)
		rested := attempt > 1 && !errors.Is(err, errBusy) && stampOf(p.Ledger) == before
		if err == nil || unheard || rested || attempt == mostAttempts {
			return err
		}
		if err := pause(ctx, p.Settle); err != nil {
			return err
		}
	}
}

func (p *pass) look(ctx context.Context) error {
	age := time.Since(p.state.Rechecked)
	switch {
	case age >= p.Recheck || age < 0: // the clock may have been set back
	case p.state.isSealed() && p.state.Keys != len(p.Options.Keys):
	case p.state.Mark != nil:
		accepted, err := p.checkAppended(ctx)
		if accepted || err != nil {
			return err
		}
	case p.state.Stamp == stampOf(p.Ledger) && p.state.RotatedStamp == stampOf(p.state.RotatedTo):
		return nil
	}
	return p.checkWhole(ctx)
}

// remember stores a failure, and reports it even if that does not work.
func (p *pass) remember(failed *failure) error {
	event := Event{
		Time:     now(),
		Kind:     eventFailed,
		Verdict:  finding.Failed,
		File:     failed.file,
		Records:  p.state.total(),
		Findings: firstOf(failed.findings),
	}
	next := p.state
	next.Failure = &event
	return errors.Join(p.save(next), p.report(event))
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
