package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/scratch"
	"ledgerproof/internal/sign"
	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

func sealCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "seal",
		Usage:     "fix every field of every record as it is today",
		ArgsUsage: "LEDGER --out FILE",
		Description: "A seal holds salted digests and no ledger text. Check a later export with `verify --seal FILE`.\n" +
			"Exit code: 0 the seal was written, doubts or not; 1 the ledger has failed; 2 the check could not run.",
		Flags:  slices.Concat(outputFlags("write the seal to `FILE`"), checkFlags(), signFlags(), []cli.Flag{jsonFlag()}),
		Action: s.seal,
	}
}

func (s *session) seal(c *cli.Context) error {
	out, signer, err := s.signedOutput(c)
	if err != nil {
		return err
	}
	defer out.Discard()
	options, err := verifyOptions(c)
	if err != nil {
		return err
	}
	sealer := new(verify.Sealer)
	defer func() { _ = sealer.Close() }()
	options.Extensions, options.OneLedger = append(options.Extensions, sealer.Extension), true
	result, err := s.verifyFiles(c, options)
	if err != nil {
		return err
	}
	if result.Verdict == finding.Failed {
		s.warn("ledgerproof: no seal was written: %v", seal.ErrFailedLedger)
		return s.printResult(c, result)
	}
	fingerprint, err := sealer.Write(out, signer, version(), time.Now())
	if err == nil {
		err = scratch.Publish(out)
	}
	if err != nil {
		return err
	}
	s.verdict = finding.Verified // the exit code says that the seal was written
	if c.Bool("json") {
		return s.printJSON(struct {
			Result      *verify.Result `json:",inline"`
			Seal        string         `json:"seal"`
			Fingerprint string         `json:"fingerprint"`
		}{result, out.Path, fingerprint})
	}
	s.heading(finding.Verified, "SEALED  %s of %s", words.Plural(result.Records, "record"), result.Ledgers[0].Name)
	s.line("  Seal         %s", out.Path)
	s.line("  Signer       %s", sign.Name(signer.Chain[0]))
	s.line("  Fingerprint  %s", fingerprint)
	s.line("  Verdict      %s", result.Verdict)
	s.printFindings(result.Tallies, result.Findings)
	s.line("")
	s.paragraph("", "Keep the fingerprint where the ledger's operator cannot change it. The seal shows nothing about changes before today.")
	return nil
}

// signedOutput starts --out and finds who signs it, so that a mistake in either shows before any work.
func (s *session) signedOutput(c *cli.Context) (out *scratch.Output, signer ledger.Signer, err error) {
	path, err := required(c, "out")
	if err == nil {
		err = checkPlainOutput(c, path)
	}
	if err == nil {
		signer, err = s.signer(c)
	}
	if err == nil {
		out, err = scratch.NewOutput(path, c.Bool("force"), inputPaths(c)...)
	}
	return out, signer, err
}

// sealFlags compare a ledger with a seal.
func sealFlags() []cli.Flag {
	return []cli.Flag{
		fileFlag("seal", "compare each record with the seal in `FILE`"),
		textFlag("expect-seal", "trust the seal if it has this `FINGERPRINT`, and fail if not"),
		trustFlag(),
		filesFlag("trust-tsa", "trust timestamp authorities whose certificate or root is in `FILE`"),
	}
}

// openSeal reads a seal and decides whether it is trusted. It stays open until the program ends.
func openSeal(c *cli.Context, path string) (*seal.Seal, error) {
	trust, err := trustOf(c)
	if err != nil {
		return nil, err
	}
	seal, err := seal.Read(path)
	if err != nil {
		return nil, err
	}
	return seal, seal.DecideTrust(trust, c.String("expect-seal"), time.Now())
}

// addSeal sets options.Seal from --seal.
func addSeal(c *cli.Context, options *verify.Options) (err error) {
	if c.IsSet("seal") {
		options.Seal, err = openSeal(c, c.String("seal"))
	} else if c.IsSet("expect-seal") && c.Command.Name != "check" {
		err = errors.New("--expect-seal needs --seal")
	}
	return err
}
