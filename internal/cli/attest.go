package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"ledgerproof/anonymize"
	"ledgerproof/internal/scratch"
	"ledgerproof/verify/erasure"
)

const outcomeCodesHelp = "Exit code: 0 upheld, 1 refuted, 3 inconclusive, 2 the test could not run."

func subjectsFlag() cli.Flag {
	return fileFlag("subjects-file", "read the person's identifiers from `FILE`, one on each line")
}

// erasureFlags are those of attest and anonymize.
func erasureFlags() []cli.Flag {
	own := []cli.Flag{subjectsFlag(), fileFlag("request", "record the declared facts in `FILE`; `attest --request-template` prints the form")}
	unwanted := func(f cli.Flag) bool { return f.Names()[0] == "rotated" }
	return slices.Concat(own, slices.DeleteFunc(checkFlags(), unwanted), signFlags(), []cli.Flag{jsonFlag()})
}

func attestCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "attest",
		Usage:     "test an erasure, and sign the outcome",
		ArgsUsage: "--before LEDGER --after LEDGER --subjects-file FILE --out FILE",
		Description: "It searches the later export for the person, and compares it with the earlier one or with a --seal.\n" +
			"--seal, --attestation and expectations are about the earlier export; --events and --anchors are searched too.\n" + outcomeCodesHelp,
		Flags: slices.Concat([]cli.Flag{
			fileFlag("before", "the export from before the erasure, in `FILE`"),
			fileFlag("after", "the export from after it, in `FILE`"),
			switchFlag("request-template", "print a form for --request, and do nothing else"),
		}, outputFlags("write the attestation to `FILE`"), erasureFlags()),
		Action: withSubjects(s.attest),
	}
}

// withSubjects reads the identifiers first, and keeps them out of every later error.
func withSubjects(action func(*cli.Context, anonymize.Options) error) cli.ActionFunc {
	return func(c *cli.Context) (err error) {
		options := anonymize.Options{Program: version()}
		if options.Subjects, err = subjectsOf(c); err != nil {
			return err
		}
		if options.Verify, err = verifyOptions(c); err == nil && c.IsSet("request") {
			options.Request, err = anonymize.ReadRequest(c.String("request"))
		}
		if err == nil {
			err = action(c, options)
		}
		return options.Subjects.HideError(err, os.Args[1:]...)
	}
}

func subjectsOf(c *cli.Context) (*anonymize.Subjects, error) {
	if !c.IsSet("subjects-file") {
		return nil, nil
	}
	subjects, err := anonymize.ReadSubjects(c.String("subjects-file"))
	if err != nil {
		return nil, fmt.Errorf("--subjects-file: %w", err)
	}
	return subjects, nil
}

func (s *session) attest(c *cli.Context, options anonymize.Options) error {
	if c.NArg() > 0 {
		return errors.New("attest takes its two exports with --before and --after")
	}
	if c.Bool("request-template") {
		return s.printOrSave(c, []byte(anonymize.RequestTemplate))
	}
	after, err := required(c, "after")
	if err != nil {
		return err
	}
	out, signer, err := s.signedOutput(c)
	if err != nil {
		return err
	}
	defer out.Discard()
	erase := showProgress(&options.Verify)
	attestation, err := anonymize.Attest(c.String("before"), after, options)
	if erase(); err != nil {
		return err
	}
	signed, err := anonymize.Sign(out, attestation, signer)
	if err == nil {
		err = scratch.Publish(out)
	}
	if err != nil {
		return err
	}
	s.conclude(erasure.OutcomeVerdict(attestation.Verdict))
	return s.printErasure(c, &erasureResult{Attestation: attestation,
		Written: []writtenFile{{"attestation", options.Subjects.Hide(out.Path, "--out"), signed.Fingerprint}}})
}
