package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/words"
	"ledgerproof/report"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// recordedFlags are those of checkFlags that a signed file answers for itself.
var recordedFlags = []string{"expect-count", "expect-head", "earlier-head", "rotated"}

func checkCommand(s *session) *cli.Command {
	flags := slices.Concat([]cli.Flag{
		filesFlag("ledger", "redo the work on the ledger in `FILE`, and compare"),
		switchFlag("signature-only", "judge the signature alone, whatever verdict was signed"),
		trustFlag(), jsonFlag(),
	}, recheckFlags(), checkFlags(), identityFlags())
	seen := slices.Clone(recordedFlags)
	return &cli.Command{
		Name:      "check",
		Usage:     "check a signed report, seal or attestation",
		ArgsUsage: "FILE",
		Description: "It prints the signed verdict, then integrity, signer, trust and time, and exits with the worst:\n" +
			"0 all holds, 1 a changed file or a failed verdict, 3 an unknown signer or an inconclusive verdict, 2 the check could not run.\n" +
			"With --ledger, also give the keys and other evidence that the signer had.",
		Flags: slices.DeleteFunc(flags, func(f cli.Flag) bool {
			unwanted := slices.Contains(seen, f.Names()[0])
			seen = append(seen, f.Names()[0])
			return unwanted
		}),
		Action: s.check,
	}
}

func (s *session) check(c *cli.Context) error {
	path, err := oneOperand(c, "report, seal or attestation")
	if err != nil {
		return err
	}
	if c.Bool("signature-only") && c.IsSet("ledger") {
		return errors.New("--signature-only leaves no use for --ledger; give one of them")
	}
	if seal.IsFile(path) {
		return s.checkSeal(c, path)
	}
	file, err := readSigned(path)
	if err != nil {
		return err
	}
	if !file.Signature.Intact {
		return s.checkDamaged(c, path, file)
	}
	switch kind := statement.PredicateType(file.Payload); kind {
	case statement.AttestationType:
		return s.checkAttestation(c, path, file)
	case statement.ReportType:
		return s.checkReport(c, path, file)
	default:
		return fmt.Errorf("%s: this release does not know statements of the type %.80q", path, kind)
	}
}

// maxSignedSize bounds what is read into memory.
const maxSignedSize = 2<<30 - 1

// readSigned reads a PDF, workbook or envelope whole, and checks its signature.
func readSigned(path string) (file *sign.File, err error) {
	in := os.Stdin
	if path != "-" {
		if in, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = in.Close() }()
	}
	if info, err := in.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name one file, such as report.pdf", path)
	} else if err == nil && info.Size() > maxSignedSize {
		return nil, fmt.Errorf("%s is larger than 2 GiB, so it is no report", path)
	}
	data, err := io.ReadAll(io.LimitReader(in, maxSignedSize))
	if err != nil {
		return nil, err
	}
	if file, err = sign.CheckFile(data); errors.Is(err, sign.ErrUnsigned) {
		return nil, fmt.Errorf("%s: %w; to check a ledger, use `ledgerproof verify`", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func (s *session) checkDamaged(c *cli.Context, path string, file *sign.File) error {
	signed, err := judgeSignature(c, path, "report", file.Signature)
	if err != nil {
		return err
	}
	if signed.Format = file.Format; file.Format == sign.DSSE {
		signed.Kind = "statement"
	}
	return s.printSigned(c, signed)
}

func (s *session) checkReport(c *cli.Context, path string, file *sign.File) error {
	r, err := report.Decode(file.Payload)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if file.Format == sign.DSSE {
		file.Signature.ClaimedTime = r.Time
	}
	signed, err := judgeSignature(c, path, "report", file.Signature)
	if err != nil {
		return err
	}
	signed.Format, signed.Signed = file.Format, claimOfReport(r)
	if c.IsSet("ledger") {
		if signed.Redone, err = redoReport(c, r); err != nil {
			return err
		}
	}
	return s.printSigned(c, signed)
}

func claimOfReport(r *report.Report) *signedClaim {
	lines := []string{fmt.Sprintf("Report %s, on %s in %s.", r.ID, words.Plural(r.Result.Records, "record"), words.Plural(len(r.Result.Ledgers), "ledger"))}
	const most = 10
	for i, input := range r.Result.Inputs {
		if i == most {
			lines = append(lines, fmt.Sprintf("Examined %s, which --json lists", words.Plural(len(r.Result.Inputs)-most, "more file")))
			break
		}
		lines = append(lines, fmt.Sprintf("Examined %s (%s), SHA-256 %s", input.Name, input.Kind, input.SHA256))
	}
	for _, tally := range r.Result.Tallies {
		lines = append(lines, fmt.Sprintf("Found %s: %s.", words.Plural(tally.Total, string(tally.Severity)), tally.Code.Explain().Title))
	}
	lines = append(lines, "Main limit: "+r.MainLimit(), "Result digest "+r.ResultDigest)
	return &signedClaim{Verdict: string(r.Verdict), Weight: r.Verdict, Lines: lines, Details: map[string]any{
		"id": r.ID, "resultDigest": r.ResultDigest, "records": r.Result.Records, "inputs": r.Result.Inputs,
		"tallies": r.Result.Tallies, "mainLimit": r.MainLimit(),
	}}
}

func redoReport(c *cli.Context, r *report.Report) (*redoneWork, error) {
	options, err := verifyOptions(c)
	if err != nil {
		return nil, err
	}
	if err := r.Apply(&options); err != nil {
		return nil, err
	}
	defer showProgress(&options)()
	again, err := verify.Files(options, c.StringSlice("ledger")...)
	if err != nil {
		return nil, err
	}
	comparison := r.Compare(again)
	first := map[finding.Verdict]string{
		finding.Verified:     "confirmed: the same files give the same result",
		finding.Inconclusive: "not confirmed: this check lacks what the report had",
		finding.Failed:       "contradicted: this is not the result that the report states",
	}[comparison.Verdict]
	return &redoneWork{comparison.Verdict, append([]string{first}, comparison.Differences...), map[string]string{"resultDigest": comparison.ResultDigest}}, nil
}
