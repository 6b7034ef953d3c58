// Package cli is the command line: flags, printing and exit codes. Each
// command has a file of its own. No other package prints or exits.
package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	jxerrors "github.com/go-faster/errors"
	"github.com/urfave/cli/v2"

	"context"

	"ledgerproof/internal/scratch"
	"ledgerproof/verify/finding"
)

// The exit codes.
const (
	exitVerified     = 0
	exitFailed       = 1
	exitError        = 2
	exitInconclusive = 3
)

const exitCodesHelp = "Exit code: 0 verified, 1 failed, 3 inconclusive, 2 the check could not run."

func commands(s *session) []*cli.Command {
	return []*cli.Command{
		verifyCommand(s),
		reportCommand(s),
		checkCommand(s),
		recipeCommand(s),
		keyCommand(s),
		engagementCommand(s),
		sealCommand(s),
		watchCommand(s),
		attestCommand(s),
		anonymizeCommand(s),
		registerCommand(s),
		runsCommand(s),
		showCommand(s),
		diffCommand(s),
		lineageCommand(s),
		exportCommand(s),
		forkCommand(s),
		completionCommand(s),
	}
}

// session is one run of the program.
type session struct {
	// out is standard output. It is flushed at the end, where a failed write becomes an error.
	out *bufio.Writer
	// verdict is the worst so far, and gives the exit code.
	verdict finding.Verdict
	colour  bool
}

// conclude lowers the run's verdict to v, if that is worse.
func (s *session) conclude(v finding.Verdict) { s.verdict = s.verdict.Worse(v) }

// Main runs the program and returns its exit code.
func Main() int {
	delayCollection()
	jxerrors.DisableTrace() // the tokeniser would take a stack trace for each level of each broken text
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	cleanUpOnSignal(stop)
	s := &session{
		out:     bufio.NewWriterSize(afterProgress{os.Stdout}, 64<<10),
		colour:  wantsColour(),
		verdict: finding.Verified,
	}
	err := s.run(ctx, os.Args)
	progress.erase()
	flushed := s.out.Flush()
	if err == nil && flushed != nil {
		err = fmt.Errorf("cannot write to standard output: %w", flushed)
	}
	if ctx.Err() != nil {
		select {} // cleanUpOnSignal ends the program
	}
	switch {
	case errors.Is(err, syscall.EPIPE):
		return exitError // the reader has left, and wants no message
	case err != nil:
		s.warn("ledgerproof: %s", withFlag(err))
		return exitError
	case s.verdict == finding.Failed:
		return exitFailed
	case s.verdict == finding.Inconclusive:
		return exitInconclusive
	case s.verdict == finding.Verified:
		return exitVerified
	}
	s.warn("ledgerproof: internal error: a check gave no verdict; please report this")
	return exitError
}

func (s *session) run(ctx context.Context, args []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	program := &cli.App{
		Name:        "ledgerproof",
		Usage:       "verify the hash-chained ledgers that AI agents write",
		Description: exitCodesHelp,
		Version:     version(),
		Commands:    commands(s),
		Writer:      s.out,
	}
	if args, err = mend(program, args); err != nil {
		return err
	}
	return program.RunContext(ctx, args)
}

// delayCollection puts off the first garbage collection. Go would run one at
// 4 MiB and at each doubling, which costs a short check several percent.
func delayCollection() {
	percent := debug.SetGCPercent(-1)
	limit := debug.SetMemoryLimit(40 << 20)
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}, struct{}{})
}

// cleanUpOnSignal stops the work, and does not wait for it: it may be stuck on a pipe or at a prompt.
func cleanUpOnSignal(stop context.CancelFunc) {
	// A closed pipe then gives an error and not a sudden end, so deferred clean-ups run.
	signal.Ignore(syscall.SIGPIPE)
	interrupted := make(chan os.Signal, 1)
	for _, ending := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		// Notify would undo what nohup, or a shell for its background job, has asked for.
		if !signal.Ignored(ending) {
			signal.Notify(interrupted, ending)
		}
	}
	go func() {
		<-interrupted
		stop()
		scratch.Abandon()
		restoreTerminal()
		fmt.Fprintln(os.Stderr, "\nledgerproof: interrupted")
		os.Exit(exitError)
	}()
}
