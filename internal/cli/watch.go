package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
	"ledgerproof/internal/watch"
)

func watchCommand(s *session) *cli.Command {
	own := []cli.Flag{
		fileFlag("state", "keep in the folder `DIR` how far the ledger has been checked"),
		switchFlag("once", "check once and end, as for cron"),
		&cli.DurationFlag{Name: "interval", Value: 5 * time.Second, Usage: "look for new records every `TIME`"},
		&cli.DurationFlag{Name: "recheck", Value: time.Hour, Usage: "check and seal the whole ledger every `TIME`"},
	}
	return &cli.Command{
		Name:      "watch",
		Usage:     "keep checking a ledger while it is written",
		ArgsUsage: "LEDGER --state DIR",
		Description: "Prints a line of JSON for each event, and ends at the first failure, which it remembers.\n" +
			exitCodesHelp,
		Flags:  slices.Concat(own, readFlags(), signFlags()),
		Action: s.watch,
	}
}

func (s *session) watch(c *cli.Context) error {
	switch {
	case c.NArg() != 1 || c.Args().First() == "-":
		return errors.New("name the one file that the writer writes to")
	case c.String("state") == "":
		return errors.New("name a folder for the state with --state DIR")
	case c.Duration("interval") <= 0 || c.Duration("recheck") < 0:
		return errors.New("--interval and --recheck take a length of time, such as 30s or 12h")
	}
	checking, err := checkingOf(c)
	if err != nil {
		return err
	}
	checking.Progress = nil
	verdict, err := app.Watch(c.Context, app.WatchRequest{
		Ledger:   c.Args().First(),
		State:    c.String("state"),
		Checking: checking,
		Once:     c.Bool("once"),
		Interval: c.Duration("interval"),
		Recheck:  c.Duration("recheck"),
		Signer:   s.signerOf(c),
		Program:  version(),
		Report:   s.printEvent,
	})
	if err != nil {
		return err
	}
	s.conclude(verdict)
	return nil
}

// printEvent writes one line, at once.
func (s *session) printEvent(event watch.Event) error {
	if err := json.MarshalWrite(&escapedJSON{out: s.out}, event, jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	s.line("")
	return s.out.Flush()
}
