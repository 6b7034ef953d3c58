package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/words"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/statement"
)

// erasureResult is what attest and anonymize print, and their JSON.
type erasureResult struct {
	*statement.Attestation `json:",inline"`
	DryRun                 bool          `json:"dryRun,omitzero"`
	Written                []writtenFile `json:"written"`
	// Unsealed says why anonymize wrote no seal.
	Unsealed string `json:"unsealed,omitempty"`
	// StillHolding names the files that may still hold the person, the original first.
	StillHolding []string `json:"stillHolding,omitempty"`
}

type writtenFile struct {
	Kind        string `json:"kind"`
	Name        string `json:"name"`
	Fingerprint string `json:"fingerprint,omitempty"`
}

func (s *session) printErasure(c *cli.Context, r *erasureResult) error {
	a := *r.Attestation
	if a.Pins, r.Attestation = nil, &a; c.Bool("json") {
		return s.printJSON(r)
	}
	if r.DryRun {
		s.heading("", "DRY RUN  Nothing was written. This is what the erasure would give.")
	}
	s.heading(erasure.OutcomeVerdict(a.Verdict), "%s  the erasure in %s", strings.ToUpper(string(a.Verdict)), a.After.Name)
	s.paragraph("", a.Verdict.Meaning())
	s.line("")
	for _, fact := range erasureFacts(&a) {
		s.paragraph(fmt.Sprintf("  %-9s", fact[0]), fact[1])
	}
	s.printFindings(a.Tallies, a.Findings)
	s.line("")
	s.heading("", "What this does not cover")
	s.paragraph("  - ", "Not searched: "+strings.Join(a.Search.NotSearched, "; ")+".")
	for _, remains := range a.Remains {
		s.paragraph("  - ", remains)
	}
	if len(r.Written) > 0 {
		s.line("")
		s.heading("", "Written")
	}
	for _, file := range r.Written {
		if s.line("  %-12s %s", file.Kind, file.Name); file.Fingerprint != "" {
			s.line("  %-12s %s", "", file.Fingerprint)
		}
	}
	if r.Unsealed != "" {
		s.paragraph("  ", r.Unsealed)
	}
	if len(r.StillHolding) > 0 {
		s.line("")
		s.heading("", "These still hold the person's data")
	}
	for _, name := range r.StillHolding {
		s.paragraph("  - ", name)
	}
	return nil
}

// erasureFacts gives an attestation's main facts, each with a label.
func erasureFacts(a *statement.Attestation) (facts [][2]string) {
	add := func(label, format string, args ...any) {
		facts = append(facts, [2]string{label, fmt.Sprintf(format, args...)})
	}
	chain := func(label string, s *statement.ChainState) {
		text := fmt.Sprintf("%s: %s, chain %s", s.Name, words.Plural(s.Records, "record"), s.Verdict)
		if s.Head != "" {
			text += ", head " + s.Head
		}
		add(label, "%s", text)
	}
	if a.Before != nil {
		chain("Before", a.Before)
		add("", "%s", cmp.Or(strings.Join(a.Before.Pins, " "), "Nothing outside that export pins it."))
	}
	chain("After", &a.After)
	if c := &a.Changes; c.Compared {
		add("Changes", "%s redacted, %s deleted, %s otherwise altered, %s appended; %s of other tables erased.", words.Plural(c.Redacted, "record"),
			words.Thousands(c.Deleted), words.Thousands(c.Altered), words.Thousands(c.Appended), words.Plural(c.OtherRows, "row"))
		if len(c.Fields) > 0 {
			add("Fields", "%s", strings.Join(c.Fields, ", "))
		}
		const shown = 10
		label := "Scope"
		for _, run := range c.Runs[:min(len(c.Runs), shown)] {
			add(label, "%s: %s (%s of %s)", run.Run, run.Found, words.Thousands(run.Erased), words.Plural(run.Records, "record"))
			label = ""
		}
		if c.RunCount > shown {
			add("", "and %s more; --json lists %s", words.Thousands(c.RunCount-shown), words.Thousands(len(c.Runs)))
		}
		add("Chain", "%s", c.Effect)
	}
	if a.Search.Identifiers > 0 {
		add("Search", "%s, in: %s.", words.Plural(a.Search.Identifiers, "identifier"), strings.Join(a.Search.Searched, "; "))
	}
	var counts []string
	for _, p := range a.Search.Patterns {
		counts = append(counts, p.Name+" "+words.Thousands(p.Count))
	}
	add("Left", "In the erased records, of anybody: %s.", strings.Join(counts, ", "))
	if r := a.Declared; r != nil {
		add("Declared", "Case %s; controller %s. Nothing checks this.", cmp.Or(r.Case, "not supplied"), cmp.Or(r.Controller, "not supplied"))
	}
	if d := a.Deadline; d != nil {
		add("Deadline", "%s under Art. 12(3). %s", d.Due, strings.Join(d.Notes, " "))
	}
	return facts
}
