package app

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"ledgerproof/internal/words"
	"ledgerproof/verify/statement"
)

// Fact is a sentence with a short label. Without one, it goes on from the fact before.
type Fact struct{ Label, Text string }

type facts []Fact

func (f *facts) add(label, format string, args ...any) {
	*f = append(*f, Fact{label, fmt.Sprintf(format, args...)})
}

// ErasureFacts words what an attestation mainly says.
func ErasureFacts(a *statement.Attestation) []Fact {
	var f facts
	if a.Before != nil {
		f.addChain("Before", a.Before)
		f.add("", "%s", cmp.Or(strings.Join(a.Before.Pins, " "), "Nothing outside that export pins it."))
	}
	f.addChain("After", &a.After)
	if a.Changes.Compared {
		f.addChanges(&a.Changes)
	}
	if a.OneCase {
		f.add("", "This counts only what was done for this case.")
	}
	f.addSearch(a)
	if r := a.Declared; r != nil {
		f.add("Declared", "Case %s; controller %s. Nothing checks this.",
			cmp.Or(r.Case, "not supplied"), cmp.Or(r.Controller, "not supplied"))
	}
	if a.Deadline != nil {
		f.add("Deadline", "%s under Art. 12(3). %s", a.Deadline.Due, strings.Join(a.Deadline.Notes, " "))
	}
	return f
}

func (f *facts) addChain(label string, s *statement.ChainState) {
	head := ""
	if s.Head != "" {
		head = ", head " + s.Head
	}
	f.add(label, "%s: %s, chain %s%s", s.Name, words.Plural(s.Records, "record"), s.Verdict, head)
}

func (f *facts) addChanges(c *statement.Changes) {
	f.add("Changes", "%s redacted, %s deleted, %s otherwise altered, %s appended; %s of other tables erased.",
		words.Plural(c.Redacted, "record"), words.Thousands(c.Deleted), words.Thousands(c.Altered),
		words.Thousands(c.Appended), words.Plural(c.OtherRows, "row"))
	if len(c.Fields) > 0 {
		f.add("Fields", "%s", strings.Join(c.Fields, ", "))
	}
	const shown = 10
	label := "Scope"
	for _, run := range c.Runs[:min(len(c.Runs), shown)] {
		f.add(label, "%s: %s (%s of %s)",
			run.Run, run.Found, words.Thousands(run.Erased), words.Plural(run.Records, "record"))
		label = ""
	}
	if c.RunCount > shown {
		f.add("", "and %s more; the result as JSON lists %s",
			words.Thousands(c.RunCount-shown), words.Thousands(len(c.Runs)))
	}
	f.add("Chain", "%s", c.Effect)
}

func (f *facts) addSearch(a *statement.Attestation) {
	s := &a.Search
	if s.Identifiers > 0 {
		f.add("Search", "%s, in: %s.", words.Plural(s.Identifiers, "identifier"), strings.Join(s.Searched, "; "))
	}
	if len(s.Unmatched) > 0 {
		f.add("No match", "%s", DescribeUnmatched(s.Unmatched))
	}
	if s.Excluded > 0 {
		f.add("Excluded", "The signer took the matches in %s for somebody else's. They were not erased for this.",
			words.Plural(s.Excluded, "wording"))
	}
	var counts []string
	for _, p := range s.Patterns {
		counts = append(counts, p.Name+" "+words.Thousands(p.Count))
	}
	if !a.NotInLedger {
		f.add("Left", "In the erased records, of anybody: %s.", strings.Join(counts, ", "))
	}
}

// DescribeUnmatched names the identifiers that matched nothing, by their places in the list.
func DescribeUnmatched(lines []int) string {
	var numbers []string
	for _, line := range lines {
		numbers = append(numbers, strconv.Itoa(line))
	}
	if len(lines) == 1 {
		return "Identifier " + numbers[0] + " of the list matched nothing. Check its spelling."
	}
	return "Identifiers " + strings.Join(numbers, ", ") + " of the list matched nothing. Check their spelling."
}
