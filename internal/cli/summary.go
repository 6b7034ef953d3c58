package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
)

// printResult prints a result as JSON if that was asked for, and else in words.
func (s *session) printResult(c *cli.Context, result *verify.Result) error {
	if c.Bool("json") {
		return s.printJSON(result)
	}
	for i, summary := range result.Ledgers {
		if i > 0 {
			s.line("")
		}
		s.printLedger(summary, findingsOf(result, summary.Name))
		if summary.Verdict == finding.Verified && summary.Seal == nil && c.Command.Name != "report" {
			s.line("")
			s.paragraph("Next: ", "`ledgerproof seal` fixes every field as it is today, "+
				"and `ledgerproof report` writes this up, signed.")
		}
	}
	if len(result.Ledgers) > 1 {
		isOfLedger := func(t finding.Tally) bool { return t.Code != finding.NotALedger }
		s.printFindings(slices.DeleteFunc(slices.Clone(result.Tallies), isOfLedger), result.Findings)
		s.line("")
		s.heading(result.Verdict, "%s: the worst verdict of %d ledgers.",
			strings.ToUpper(string(result.Verdict)), len(result.Ledgers))
	}
	return nil
}

func findingsOf(result *verify.Result, ledger string) []finding.Finding {
	ofAnother := func(f finding.Finding) bool { return len(result.Ledgers) > 1 && f.Ledger != ledger }
	return slices.DeleteFunc(slices.Clone(result.Findings), ofAnother)
}

func (s *session) printLedger(l *verify.Summary, findings []finding.Finding) {
	s.heading(l.Verdict, "%s  %s", strings.ToUpper(string(l.Verdict)), l.Name)
	if l.Error != "" {
		s.paragraph("", "This file could not be read: "+l.Error+".")
		s.paragraph("Next: ", NextStep(l.Tallies[0].Code.Explain()))
		return
	}
	s.paragraph("", l.Meaning())
	s.line("")
	s.line("  Ledger   %s, %s", l.WriterTitle, l.Container.Title())
	s.line("  Records  %s, of which %s match their recomputed hash",
		words.Thousands(l.Records), words.Thousands(l.Holding))
	if l.Head != "" {
		s.line("  Head     %s", l.Head)
		if !strings.Contains(strings.Join(l.Pins, " "), l.HeadPins) {
			s.paragraph("           ", l.HeadPins)
		}
	}
	for _, reference := range l.Pins {
		s.paragraph("  Pinned   ", reference)
	}
	for _, period := range l.Continues {
		s.paragraph("  Earlier  ", period.String())
	}
	for _, a := range l.Attestations {
		if a.ReliedOn {
			const reliance = "Relies on the attestation %s, signed %s by %s, which accounts for %s."
			lifted := words.Plural(a.Lifted, "finding")
			s.paragraph("  Erasure  ", fmt.Sprintf(reliance, a.Name, a.Time, a.Signer, lifted))
		}
	}
	if l.Inferred {
		s.line("")
		s.heading("", "The recipe was inferred from the file")
		for line := range strings.Lines(l.Recipe) {
			s.line("  %s", strings.TrimRight(line, "\n"))
		}
	}
	s.printFirstFailure(findings)
	s.printFindings(l.Tallies, findings)
	s.printLimits(l)
}

func (s *session) printFirstFailure(findings []finding.Finding) {
	if len(findings) == 0 || findings[0].Severity != finding.Failure || findings[0].Position == 0 {
		return
	}
	f := findings[0]
	s.line("")
	s.heading("", "First failure: record %s (position %s, %s)", f.Record, words.Thousands(f.Position), f.Place)
	s.paragraph("  ", f.Message)
	if f.Stored != "" {
		s.line("  stored      %s", f.Stored)
	}
	if f.Recomputed != "" {
		s.line("  recomputed  %s", f.Recomputed)
	}
}

// printFindings prints findings grouped by code, each group with a few examples and what to do.
func (s *session) printFindings(tallies []finding.Tally, findings []finding.Finding) {
	const examples = 5
	for _, tally := range tallies {
		about := tally.Code.Explain()
		shown := 0
		s.line("")
		colour := finding.VerdictOf(tally.Severity)
		if tally.Severity == finding.Note {
			colour = ""
		}
		s.heading(colour, "%s: %s (%s, %s)",
			words.Capital(string(tally.Severity)), about.Title, tally.Code, words.Thousands(tally.Total))
		most := examples
		if tally.Code == finding.NotALedger {
			most = tally.Total // every file of a hand-over is accounted for
		}
		for i := 0; i < len(findings) && shown < most; i++ {
			if f := &findings[i]; f.Code == tally.Code {
				shown++
				s.paragraph("  - ", where(f)+messageOf(f))
			}
		}
		if tally.Total > shown {
			s.line("  - and %s more; --json lists %s",
				words.Thousands(tally.Total-shown), words.Thousands(tally.Listed))
		}
		s.paragraph("  Meaning   ", about.Meaning)
		if about.Innocent != "" {
			s.paragraph("  Innocent  ", about.Innocent)
		}
		if about.Next != "" {
			s.paragraph("  Next      ", NextStep(about))
		}
	}
}

func where(f *finding.Finding) string {
	switch {
	case f.Position > 0:
		return fmt.Sprintf("%s (position %s): ", f.Record, words.Thousands(f.Position))
	case f.Record != "":
		return f.Record + ": "
	}
	return ""
}

func (s *session) printLimits(l *verify.Summary) {
	s.line("")
	s.heading("", "What this does not cover")
	none, part := l.Uncovered()
	var unprotected, partly []string
	for _, c := range none {
		unprotected = append(unprotected, c.Field)
	}
	for _, c := range part {
		partly = append(partly, c.Field+" ("+c.By+")")
	}
	if unprotected != nil {
		s.paragraph("  - ", "No hash covers: "+strings.Join(unprotected, ", ")+".")
	}
	if partly != nil {
		s.paragraph("  - ", "Covered only in part: "+strings.Join(partly, "; ")+".")
	}
	for _, limit := range l.Limits {
		s.paragraph("  - ", limit)
	}
}
