package cli

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
	"ledgerproof/internal/words"
	"ledgerproof/report"
	"ledgerproof/verify/finding"
)

func registerCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "register",
		Usage:     "write the signed register of erasure requests, and a letter for each case",
		ArgsUsage: "ATTESTATION... --out DIR",
		Description: "Name attestations, or folders that hold them. Those with one case number make one row and " +
			"one letter.\n" +
			"Exit codes: 0 every case is upheld, 1 an attestation is refuted or altered,\n" +
			"3 a case is inconclusive, untrusted or in no ledger, 2 nothing was written.",
		Flags: slices.Concat(outputFlags("write register.pdf, register.xlsx and letters into the folder `DIR`"),
			[]cli.Flag{
				filesFlag("trust-attester", "trust attestations signed with the very certificate in `FILE`"),
				textFlag("paper", "the paper `SIZE`: a4 (default) or letter"),
			}, signFlags(), []cli.Flag{jsonFlag()}),
		Action: s.register,
	}
}

func (s *session) register(c *cli.Context) error {
	if c.NArg() == 0 {
		return errors.New("name attestations, or a folder that holds them")
	}
	output, err := requiredOutput(c)
	if err != nil {
		return err
	}
	settings, err := reportSettings(c)
	if err != nil {
		return err
	}
	result, err := app.Register(c.Context, app.RegisterRequest{
		Attestations: c.Args().Slice(),
		Trust:        trustGiven(c),
		Output:       output,
		Signer:       s.signerOf(c),
		Program:      thisProgram(),
		USLetter:     settings.Letter,
	})
	if err != nil {
		return err
	}
	s.conclude(result.Register.Verdict)
	for _, path := range result.OtherLetters {
		s.warn("%s is no letter of this register, and may be out of date.", path)
	}
	if c.Bool("json") {
		return s.printJSON(result)
	}
	s.printRegister(result)
	return nil
}

func (s *session) printRegister(result *app.Registered) {
	r := result.Register
	s.heading(r.Verdict, "%s  register of erasure requests", strings.ToUpper(r.Headline()))
	s.paragraph("  ", r.Summary())
	if len(result.PassedOver) > 0 {
		s.paragraph("  ", "Passed over "+words.Plural(len(result.PassedOver), "file")+
			" of another kind, which --json lists.")
	}
	s.printCasesToLookInto(r)
	s.line("")
	s.heading("", "Signed register")
	for _, path := range result.Paths {
		s.line("  %s", path)
	}
	if len(result.Letters) > 0 {
		s.line("")
		s.heading("", "%s to read, address and sign", words.Plural(len(result.Letters), "letter"))
		s.line("  %s", filepath.Dir(result.Letters[0]))
	}
}

func (s *session) printCasesToLookInto(r *report.Register) {
	var lines []string
	for _, altered := range r.Altered {
		lines = append(lines, altered.File+" is not as it was signed: "+altered.Problem+
			". Get a sound copy before a letter is sent.")
	}
	untrusted := false
	for _, c := range r.Cases {
		if c.Weight() != finding.Verified || c.Late() || len(c.Remarks) > 0 {
			state := "Case " + c.Name() + ": " + string(c.Outcome) + "; deadline " + string(c.Deadline) + ". "
			lines = append(lines, state+strings.Join(c.Remarks, " "))
		}
		untrusted = untrusted || slices.ContainsFunc(c.Attestations, func(a report.CaseAttestation) bool {
			return !a.Trusted
		})
	}
	if untrusted {
		lines = append(lines, "To trust a signer, get the certificate by another route, and give it with "+
			"--trust-attester.")
	}
	if len(lines) > 0 {
		s.line("")
		s.heading("", "To look into")
	}
	for _, line := range lines {
		s.paragraph("  - ", line)
	}
}
