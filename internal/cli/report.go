package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"ledgerproof/formats"
	"ledgerproof/internal/scratch"
	"ledgerproof/report"
)

var reportNames = []string{"report.pdf", "report.xlsx", "report.json"}

func reportCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "report",
		Usage:     "check a ledger, and write signed PDF, XLSX and JSON reports",
		ArgsUsage: "LEDGER... --out DIR",
		Description: "The check is that of verify, and the reports are written whatever the verdict.\n" +
			"Without --key, the first run makes a self-signed identity to sign with.\n" + exitCodesHelp,
		Flags: slices.Concat(outputFlags("write "+strings.Join(reportNames, ", ")+" into the folder `DIR`"), []cli.Flag{
			fileFlag("engagement", "take addressee, period, custody and the like from `FILE`; see the command engagement"),
			&cli.StringSliceFlag{Name: "framework", Usage: "refer only to the controls of `NAME` (" + strings.Join(report.FrameworkNames(), ", ") + "); may be repeated"},
			switchFlag("records", "add a row for each record to the workbook"),
			switchFlag("mask-ids", "replace the ids of records and runs by positions"),
			textFlag("paper", "the PDF's paper `SIZE`: a4 (default) or letter"),
		}, checkFlags(), signFlags(), []cli.Flag{jsonFlag()}),
		Action: s.report,
	}
}

func (s *session) report(c *cli.Context) error {
	program := sync.OnceValue(thisProgram)
	go program() // hashing the executable overlaps with the check
	dir, inputs, err := reportDestination(c)
	if err != nil {
		return err
	}
	settings, err := reportSettings(c)
	if err != nil {
		return err
	}
	options, err := verifyOptions(c)
	if err != nil {
		return err
	}
	signer, err := s.signer(c)
	if err != nil {
		return err
	}
	draft := report.Start(settings, &options)
	result, err := s.verifyFiles(c, options)
	if err != nil {
		return err
	}
	r := draft.Finish(result, time.Now())
	r.Program = program()
	files, err := r.Sign(signer)
	if err != nil {
		return err
	}
	if err := writeReports(dir, files, c.Bool("force"), inputs); err != nil {
		return err
	}
	for _, l := range result.Ledgers {
		l.Population = nil // so that the output is that of verify
	}
	if err := s.printResult(c, result); err != nil || c.Bool("json") {
		return err
	}
	s.line("")
	s.heading("", "Signed reports")
	for _, name := range reportNames {
		s.line("  %s", filepath.Join(dir, name))
	}
	s.line("  Result digest %s", r.ResultDigest)
	return nil
}

// reportDestination refuses a bad --out before any work is done.
func reportDestination(c *cli.Context) (dir string, inputs []string, err error) {
	if c.NArg() == 0 {
		return "", nil, errors.New("name a ledger file, or - for standard input")
	}
	if dir, err = required(c, "out"); err != nil {
		return "", nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return "", nil, fmt.Errorf("%s is a file; --out names a folder for the three reports", dir)
	}
	inputs = inputPaths(c)
	for _, name := range reportNames {
		if err := scratch.CheckOutput(filepath.Join(dir, name), c.Bool("force"), inputs...); err != nil {
			return "", nil, err
		}
	}
	return dir, inputs, nil
}

func reportSettings(c *cli.Context) (settings report.Settings, err error) {
	settings = report.Settings{Command: commandLine(os.Args[1:], c.String("tsa")), MaskIDs: c.Bool("mask-ids"), Records: c.Bool("records")}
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
	if c.IsSet("engagement") {
		if settings.Engagement, err = report.ReadEngagement(c.String("engagement")); err != nil {
			return settings, fmt.Errorf("--engagement: %w", err)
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

// writeReports leaves all three files, or no file and no new folder.
func writeReports(dir string, files report.Files, force bool, inputs []string) (err error) {
	var made []string
	for folder := filepath.Clean(dir); !slices.Contains(made, folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		made = append(made, folder)
	}
	if err = os.MkdirAll(dir, 0o750); err == nil {
		contents := map[string][]byte{}
		for i, content := range [][]byte{files.PDF, files.XLSX, files.JSON} {
			contents[filepath.Join(dir, reportNames[i])] = content
		}
		err = publishFiles(contents, force, inputs)
	}
	for i := 0; err != nil && i < len(made); i++ {
		_ = os.Remove(made[i]) // only if it is empty
	}
	return err
}
