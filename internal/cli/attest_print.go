package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
	"ledgerproof/internal/words"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/statement"
)

// printErasure also gives the exit code, which is 0 for a dry run.
func (s *session) printErasure(c *cli.Context, r *app.Erasure) error {
	verdict := erasure.OutcomeVerdict(r.Verdict)
	if !r.DryRun {
		s.conclude(verdict)
	}
	if c.Bool("json") {
		return s.printJSON(r)
	}
	if r.DryRun {
		s.heading("", dryRunHeading)
		s.printMatches(r.Matches)
		s.line("")
	}
	if r.NotInLedger {
		s.heading(verdict, "%s  %s", strings.ToUpper(r.Answer()), r.Before.Name)
	} else {
		s.heading(verdict, "%s  the erasure in %s", strings.ToUpper(r.Answer()), r.After.Name)
	}
	s.paragraph("", r.Meaning())
	s.line("")
	for _, fact := range app.ErasureFacts(r.Attestation) {
		s.paragraph(fmt.Sprintf("  %-9s", fact.Label), fact.Text)
	}
	if !r.NotInLedger {
		s.printFindings(r.Tallies, r.Findings)
	}
	s.printBullets("What this does not cover", notCovered(r.Attestation))
	s.printWritten(r)
	if !r.NotInLedger {
		s.printBullets("These still hold the person's data", r.StillHolding)
	}
	return nil
}

const dryRunHeading = "DRY RUN  Nothing was written. This is what the erasure would give."

func notCovered(a *statement.Attestation) []string {
	return append([]string{"Not searched: " + strings.Join(a.Search.NotSearched, "; ") + "."}, a.Remains...)
}

func (s *session) printBullets(heading string, texts []string) {
	if len(texts) > 0 {
		s.line("")
		s.heading("", "%s", heading)
	}
	for _, text := range texts {
		s.paragraph("  - ", text)
	}
}

func (s *session) printWritten(r *app.Erasure) {
	if len(r.Written) > 0 {
		s.line("")
		s.heading("", "Written")
	}
	for _, file := range r.Written {
		s.line("  %-12s %s", file.Kind, file.Name)
		if file.Fingerprint != "" {
			s.line("  %-12s %s", "", file.Fingerprint)
		}
	}
	if r.Unsealed != "" {
		s.paragraph("  ", r.Unsealed)
	}
}

func (s *session) printMatches(matches []app.Match) {
	for _, m := range matches {
		under := ""
		if len(m.Encodings) > 0 {
			under = ", under " + strings.Join(m.Encodings, ", ")
		}
		s.line("")
		s.heading(
			"",
			"Match %s  %s, %s%s",
			m.Key,
			strings.Join(m.Identifiers, ", "),
			words.Plural(m.Count, "time"),
			under,
		)
		s.paragraph("  ", m.Before+"»"+m.Text+"«"+m.After)
		for _, place := range m.Places {
			s.paragraph("  In ", place.Place)
			s.paragraph("     with ", strings.Join(place.Beside, "; "))
		}
	}
	if len(matches) > 0 {
		s.line("")
		s.paragraph("", "If a match is somebody else, add --exclude and its key. "+
			"If what stands with it is the person's too, add --whole and its key. This list is personal data.")
	}
}

func (s *session) printCases(c *cli.Context, r *app.ErasedCases) error {
	verdict := erasure.OutcomeVerdict(r.Verdict)
	if !r.DryRun {
		s.conclude(verdict)
	}
	if c.Bool("json") {
		return s.printJSON(r)
	}
	if r.DryRun {
		s.heading("", dryRunHeading)
	}
	s.heading(verdict, "%s in %s", words.Plural(len(r.Cases), "case"), words.Plural(len(r.Ledgers), "ledger"))
	for _, each := range r.Cases {
		s.printCase(each)
	}
	var originals []string
	for _, ledger := range r.Ledgers {
		s.line("")
		s.heading("", "Ledger %s", ledger.Before.Name)
		s.line("  %s of %s redacted for all cases together. The copy's chain is %s.",
			words.Thousands(ledger.Changes.Redacted), words.Plural(ledger.Records, "record"), ledger.After.Verdict)
		s.printMatches(ledger.Matches)
		s.printFindings(slices.DeleteFunc(slices.Clone(ledger.Tallies), isSaidOfEachCase), ledger.Findings)
		s.printWritten(ledger)
		originals = slices.DeleteFunc(originals, func(name string) bool {
			return slices.Contains(ledger.StillHolding, name)
		})
		originals = append(originals, ledger.StillHolding...)
	}
	s.printBullets("What this does not cover", notCovered(r.Ledgers[0].Attestation))
	s.printBullets("These still hold the people's data", originals)
	return nil
}

// isSaidOfEachCase is true of the findings that mean more, and number identifiers rightly, in a case's own outcome.
func isSaidOfEachCase(t finding.Tally) bool {
	return t.Code == finding.NothingErased || t.Code == finding.LiveResidue || t.Code == finding.FileResidue
}

func (s *session) printCase(c *app.ErasedCase) {
	answer := strings.ToUpper(string(c.Verdict))
	if c.NotInLedger {
		answer = "NOT IN THESE LEDGERS"
	}
	if len(c.Attestations) == 1 {
		answer = strings.ToUpper(c.Attestations[0].Answer())
	}
	s.line("")
	s.heading(erasure.OutcomeVerdict(c.Verdict), "%s  case %s", answer, c.Case)
	for _, a := range c.Attestations {
		if a.NotInLedger {
			s.line("  %s: %s", a.Before.Name, a.Answer())
			continue
		}
		s.line("  %s: %s, %s redacted, %s of other tables erased", a.Before.Name, a.Answer(),
			words.Plural(a.Changes.Redacted, "record"), words.Plural(a.Changes.OtherRows, "row"))
		s.printFindings(a.Tallies, a.Findings)
	}
	if len(c.Unmatched) > 0 {
		s.paragraph("  ", app.DescribeUnmatched(c.Unmatched))
	}
}
