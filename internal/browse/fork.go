package browse

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"ledgerproof/internal/ask"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// ErrFailedSource is wrapped by the refusal to fork what has failed.
var ErrFailedSource = errors.New("no fork was written")

// ForkPoint says what to fork.
type ForkPoint struct {
	// Run may be left out if there is only one.
	Run  string
	Step int
	// NewRun names the fork. If it is empty, the fork gets a random UUID.
	NewRun string
}

// Fork writes the first steps of a run as a new run, in the form of the
// writer's own copies. They keep their old hashes, and so never verify.
func Fork(ctx context.Context, source Source, at ForkPoint, target Target) (*Copy, error) {
	container, err := target.check()
	if err != nil {
		return nil, err
	}
	l, err := open(ctx, source, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = l.Close() }() // only read
	forker, can := l.Writer.(ledger.Forker)
	if !can {
		const instead = "`ledgerproof export` copies a run's records as they are"
		return nil, ask.For(ask.Run, fmt.Errorf("%s has no forks; %s", l.Description.Title, instead))
	}
	if at.NewRun == "" {
		at.NewRun = newUUID()
	} else if l.runNamed(at.NewRun).positions != nil {
		return nil, fmt.Errorf("the ledger already has a %s %q; choose another name", l.runName(), at.NewRun)
	}
	positions, err := l.forkable(at)
	if err != nil {
		return nil, err
	}
	p := l.newPlan(container, among(positions))
	p.edit = func(row *ledger.Row) { forker.Fork(row, at.NewRun) }
	written, err := l.attempt(ctx, target, p, func(fork *verify.Summary) error {
		if fork.Verdict != finding.Inconclusive {
			return fmt.Errorf("%w: as %s the fork would be %s: %s",
				errRefused, container.Title(), fork.Verdict, worstOf(fork))
		}
		return nil
	})
	if err == nil {
		written.Run = at.NewRun
	}
	return written, err
}

// forkable returns the positions of the steps to copy. No copy's hash can be
// recomputed, so a fork would hide any failure behind its doubts.
func (l *Ledger) forkable(at ForkPoint) ([]int, error) {
	chosen, err := l.findRun(at.Run)
	if err != nil {
		return nil, err
	}
	positions, err := chosen.upTo(at.Step)
	if err != nil {
		return nil, err
	}
	failed := slices.IndexFunc(positions, func(position int) bool { return l.At(position).Has(ledger.Failed) })
	if failed >= 0 {
		return nil, ask.For(ask.Flagged, fmt.Errorf("%w: step %d has failed; `ledgerproof show` lists what is flagged",
			ErrFailedSource, failed+1))
	}
	if l.Result.Verdict == finding.Failed {
		return nil, fmt.Errorf("%w: the ledger has failed, and the fork would not show: %s",
			ErrFailedSource, worstOf(l.Summary))
	}
	return positions, nil
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])  // it never fails
	b[6] = b[6]&0x0F | 0x40 // version 4
	b[8] = b[8]&0x3F | 0x80 // the variant
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
