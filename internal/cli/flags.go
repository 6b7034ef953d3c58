package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
	"ledgerproof/verify"
)

func fileFlag(name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, TakesFile: true}
}

func filesFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage + "; may be repeated", TakesFile: true, KeepSpace: true}
}

func textFlag(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }

func textsFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage + "; may be repeated"}
}

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func jsonFlag() cli.Flag { return switchFlag("json", "print the result as JSON") }

// outputFlags are --out and --force. The usage names what is written.
func outputFlags(usage string) []cli.Flag {
	return []cli.Flag{textFlag("out", usage), switchFlag("force", "replace output that exists")}
}

// readFlags are those of every command that reads a ledger.
func readFlags() []cli.Flag {
	return []cli.Flag{
		filesFlag("hmac-key-file", "read a keyed ledger's key from `FILE`"),
		textFlag("writer", "insist on the writer `NAME`, so that the file cannot choose its rules"),
		fileFlag("recipe", "check by the recipe in `FILE`"),
		textFlag("table", "read the table or array `NAME`, where a file holds several ledgers"),
		textFlag("encoding", "read text as `NAME`, such as windows-1252"),
	}
}

// besideFlags name the files that a writer keeps beside its ledger.
func besideFlags() []cli.Flag {
	return []cli.Flag{
		fileFlag("events", "check the run events in `FILE`"),
		fileFlag("anchors", "check the truth anchors in `FILE`"),
		fileFlag("anchor-key-file", "read the anchors' key from `FILE`"),
	}
}

// checkFlags are those of verify and report.
func checkFlags() []cli.Flag {
	return slices.Concat(readFlags(), besideFlags(), sealFlags(), attestationFlags(), []cli.Flag{
		textFlag("expect-count", "fail unless there are exactly `N` records"),
		textFlag("expect-head", "fail unless the last record has the hash `HASH`"),
		textsFlag("earlier-head", "fail unless some record has the hash `HASH`"),
		fileFlag("schema", "also validate each record against the JSON Schema in `FILE`"),
		switchFlag("rotated", "treat the files as one chain"),
	})
}

// checkingOf reads whichever of the flags above the command has. Its Progress draws a bar on a terminal.
func checkingOf(c *cli.Context) (app.Checking, error) {
	checking := app.Checking{
		Encoding:      c.String("encoding"),
		Table:         c.String("table"),
		Rotated:       c.Bool("rotated"),
		Writer:        c.String("writer"),
		Recipe:        c.String("recipe"),
		Schema:        c.String("schema"),
		KeyFiles:      c.StringSlice("hmac-key-file"),
		AnchorKeyFile: c.String("anchor-key-file"),
		Events:        c.String("events"),
		Anchors:       c.String("anchors"),
		ExpectHead:    strings.TrimSpace(c.String("expect-head")),
		EarlierHeads:  c.StringSlice("earlier-head"),
		Seal:          c.String("seal"),
		Continues:     c.String("continues"),
		ExpectSeal:    c.String("expect-seal"),
		Attestations:  c.StringSlice("attestation"),
		Trust:         trustGiven(c),
		Progress:      progress.start(),
	}
	if c.IsSet("expect-head") && checking.ExpectHead == "" {
		return checking, errors.New("--expect-head needs a value")
	}
	if c.IsSet("pruned-before") {
		day, err := time.Parse(time.DateOnly, strings.TrimSpace(c.String("pruned-before")))
		if err != nil {
			return checking, errors.New("--pruned-before takes a date as year-month-day, such as 2026-02-01")
		}
		checking.PrunedBefore = day
	}
	if c.IsSet("expect-count") {
		count, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "", " ", "").Replace(c.String("expect-count")))
		if err != nil || count < 0 {
			return checking, errors.New("--expect-count takes a whole number, such as 1200")
		}
		checking.ExpectCount = &count
	}
	return checking, nil
}

// verifyOptions reads the evidence that the flags name. It stays open until the program ends.
func verifyOptions(c *cli.Context) (verify.Options, error) {
	checking, err := checkingOf(c)
	if err != nil {
		return verify.Options{}, err
	}
	if c.Command.Name == "check" {
		checking = checking.OfSignedFile()
	}
	return checking.Options()
}
