package cli

import (
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"ledgerproof/formats"
	"ledgerproof/internal/app"
	"ledgerproof/report"
)

func reportCommand(s *session) *cli.Command {
	files := strings.Join(app.ReportNames, ", ")
	frameworks := strings.Join(report.FrameworkNames(), ", ")
	return &cli.Command{
		Name:      "report",
		Usage:     "check a ledger, and write signed PDF, XLSX and JSON reports",
		ArgsUsage: "LEDGER... --out DIR",
		Description: "The check is that of verify, and the reports are written whatever the verdict.\n" +
			"Without --key, the first run makes a self-signed identity to sign with.\n" + exitCodesHelp,
		Flags: slices.Concat(outputFlags("write "+files+" into the folder `DIR`"), []cli.Flag{
			engagementFlag(),
			switchFlag("bundle", "add "+app.BundleName+", with all that a reviewer needs beside the ledgers"),
			textsFlag("framework", "refer only to the controls of `NAME` ("+frameworks+")"),
			switchFlag("records", "add a row for each record to the workbook"),
			switchFlag("mask-ids", "replace the ids of records and runs by positions"),
			textFlag("paper", "the PDF's paper `SIZE`: a4 (default) or letter"),
		}, checkFlags(), signFlags(), []cli.Flag{jsonFlag()}),
		Action: s.report,
	}
}

func (s *session) report(c *cli.Context) (err error) {
	request := app.ReportRequest{
		Signer:  s.signerOf(c),
		Bundle:  c.Bool("bundle"),
		Program: sync.OnceValue(thisProgram),
	}
	go request.Program() // hashing the executable overlaps with the check
	if request.VerifyRequest, err = verifyRequest(c); err != nil {
		return err
	}
	if request.Output, err = requiredOutput(c); err != nil {
		return err
	}
	if request.Settings, err = reportSettings(c); err != nil {
		return err
	}
	reported, err := app.Report(c.Context, request)
	if err != nil {
		return err
	}
	s.conclude(reported.Result.Verdict)
	if err := s.printResult(c, reported.Result); err != nil || c.Bool("json") {
		return err
	}
	s.line("")
	s.heading("", "Signed reports")
	for _, path := range reported.Paths {
		s.line("  %s", path)
	}
	s.line("  Result digest %s", reported.ResultDigest)
	return nil
}

func reportSettings(c *cli.Context) (report.Settings, error) {
	settings := report.Settings{
		Command:     commandLine(os.Args[1:], c.String("tsa")),
		MaskIDs:     c.Bool("mask-ids"),
		Records:     c.Bool("records"),
		RedoCommand: "ledgerproof check report.pdf --trust signer.pem --ledger LEDGER",
	}
	if c.IsSet("engagement") {
		settings.RedoCommand += " --engagement ENGAGEMENT"
	}
	settings.Letter = strings.EqualFold(c.String("paper"), "letter")
	if c.IsSet("paper") && !settings.Letter && !strings.EqualFold(c.String("paper"), "a4") {
		return settings, errors.New("--paper takes a4 or letter")
	}
	for _, list := range c.StringSlice("framework") {
		for name := range strings.SplitSeq(list, ",") {
			framework, err := report.FrameworkNamed(name)
			if err != nil {
				return settings, err
			}
			settings.Frameworks = append(settings.Frameworks, framework)
		}
	}
	return settings, nil
}

// commandLine leaves out the login and query of the authority's URL, the only
// place where an argument can hold a secret.
func commandLine(args []string, authority string) []string {
	line := append([]string{"ledgerproof"}, args...)
	if u, err := url.Parse(authority); err == nil && authority != "" {
		u.User, u.RawQuery, u.Fragment = nil, "", ""
		for i, arg := range line {
			line[i] = strings.Replace(arg, authority, u.String(), 1)
		}
	}
	return line
}

func thisProgram() report.Program {
	path, _ := os.Executable()
	executable, _ := formats.ChecksumOf(path) // without a digest, the report states none
	return report.Program{Version: version(), SHA256: executable.SHA256}
}
