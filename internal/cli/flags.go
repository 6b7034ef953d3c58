package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"ledgerproof/formats"
	"ledgerproof/schema"
	"ledgerproof/verify"
)

func fileFlag(name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, TakesFile: true}
}

func filesFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage + "; may be repeated", TakesFile: true, KeepSpace: true}
}

func textFlag(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }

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
		&cli.StringSliceFlag{Name: "earlier-head", Usage: "fail unless some record has the hash `HASH`; may be repeated"},
		fileFlag("schema", "also validate each record against the JSON Schema in `FILE`"),
		switchFlag("rotated", "treat the files as one chain"),
	})
}

// verifyOptions reads whichever of the flags above the command has.
func verifyOptions(c *cli.Context) (options verify.Options, err error) {
	options = verify.Options{
		Encoding: c.String("encoding"), Table: c.String("table"), Rotated: c.Bool("rotated"),
		Events: c.String("events"), Anchors: c.String("anchors"),
		ExpectHead: strings.TrimSpace(c.String("expect-head")), EarlierHeads: c.StringSlice("earlier-head"),
	}
	if c.IsSet("expect-head") && options.ExpectHead == "" {
		return options, errors.New("--expect-head needs a value")
	}
	if c.IsSet("expect-count") {
		count, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "", " ", "").Replace(c.String("expect-count")))
		if err != nil || count < 0 {
			return options, errors.New("--expect-count takes a whole number, such as 1200")
		}
		options.ExpectCount = &count
	}
	for _, path := range c.StringSlice("hmac-key-file") {
		keys, err := readKey(path)
		if err != nil {
			return options, fmt.Errorf("--hmac-key-file: %w", err)
		}
		options.Keys = append(options.Keys, keys...)
	}
	if c.IsSet("anchor-key-file") {
		keys, err := readKey(c.String("anchor-key-file"))
		if err != nil {
			return options, fmt.Errorf("--anchor-key-file: %w", err)
		}
		options.AnchorKey = keys[0]
	}
	if c.IsSet("writer") {
		if options.Writer, err = verify.WriterNamed(c.String("writer")); err != nil {
			return options, err
		}
	}
	if err := addRecipe(c, &options); err != nil {
		return options, err
	}
	if c.IsSet("schema") {
		text, input, err := formats.ReadText(c.String("schema"))
		if err == nil {
			options.Schema, err = schema.Compile(text)
		}
		if err != nil {
			return options, fmt.Errorf("--schema: %w", err)
		}
		options.Inputs = append(options.Inputs, verify.Input{Checksum: input, Kind: "schema"})
	}
	return options, errors.Join(addSeal(c, &options), addAttestations(c, &options))
}
