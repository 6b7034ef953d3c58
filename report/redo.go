package report

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"ledgerproof/internal/ask"
	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/recipe"
)

// factsOf leaves out file names, ids and messages, and sorts, so that renamed
// files, masked ids and a later release's wording give the same facts.
func factsOf(result *verify.Result) []string {
	var facts []string
	for _, input := range result.Inputs {
		facts = append(facts, "input "+input.Kind+" "+input.SHA256)
	}
	findings := findingsOf(result)
	for _, l := range result.Ledgers {
		fact := fmt.Sprintf("ledger %s writer=%s records=%d holding=%d failed=%d doubted=%d redacted=%d "+
			"attested=%d head=%s",
			l.Verdict, l.Writer, l.Records, l.Holding, l.Failed, l.Doubted, l.Redacted, l.Attested, l.Head)
		for _, tally := range l.Tallies {
			fact += fmt.Sprintf(" %s=%d", tally.Code, tally.Total)
		}
		places := sha256.New()
		for _, f := range findings(l) {
			_, _ = fmt.Fprintln(places, f.Code, f.Position) // a hash takes any write
		}
		facts = append(facts, fmt.Sprintf("%s findings=%x", fact, places.Sum(nil)))
	}
	slices.Sort(facts)
	return slices.Insert(facts, 0, "verdict "+string(result.Verdict))
}

// sameTotals compares facts less the digest of the findings, which a shortened list cannot give.
func sameTotals(a, b string) bool {
	a, _, _ = strings.Cut(a, " findings=")
	b, _, _ = strings.Cut(b, " findings=")
	return a == b
}

func digestOf(facts []string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(facts, "\n")+"\n")))
}

// Apply gives options the rules of the check that the report records, its
// recipe included. A writer that is already set stays.
func (r *Report) Apply(options *verify.Options) (err error) {
	rules := r.Rules
	rules.apply(options)
	for name, own := range rules.Listed {
		at := slices.IndexFunc(options.Listed, func(l verify.Listed) bool { return l.Name == name })
		if at < 0 {
			return ask.For(ask.Engagement,
				fmt.Errorf("the report's engagement lists the ledger %s; give an engagement that lists it", name))
		}
		own.apply(&options.Listed[at].Options)
	}
	if options.Writer != nil || rules.Writer == "" {
		return nil
	}
	read := readable(r.Result.Ledgers)
	at := slices.IndexFunc(r.Result.Inputs, func(input verify.Input) bool { return input.Kind == "recipe" })
	if at < 0 || len(read) == 0 {
		options.Writer, err = verify.WriterNamed(rules.Writer)
		return err
	}
	writer, err := recipe.Parse([]byte(read[0].Recipe))
	if err != nil {
		return fmt.Errorf("the report's recipe: %w", err)
	}
	options.Writer = writer
	options.Inputs = append(options.Inputs, r.Result.Inputs[at])
	return nil
}

func (rules Rules) apply(options *verify.Options) {
	options.Table, options.Encoding, options.Rotated = rules.Table, rules.Encoding, rules.Rotated
	options.ExpectCount, options.ExpectHead = rules.ExpectCount, rules.ExpectHead
	options.EarlierHeads = rules.EarlierHeads
	if options.Seal != nil {
		options.PrunedBefore = rules.PrunedBefore
	}
}

// rulesOf returns the rules that a ledger was checked by.
func (r *Report) rulesOf(l *verify.Summary) Rules {
	if own, listed := r.Rules.Listed[l.Name]; listed {
		return own
	}
	return r.Rules
}

// Comparison sets a repeated check against a report.
type Comparison struct {
	// Verdict is verified if the result is the same. It is inconclusive if the
	// ledger is the same but other evidence is not, and otherwise failed.
	Verdict      finding.Verdict `json:"verdict"`
	ResultDigest string          `json:"resultDigest"`
	Differences  []string        `json:"differences"`
}

// Compare says whether a repeated check gave the report's result.
func (r *Report) Compare(again *verify.Result) Comparison {
	facts := factsOf(r.withoutNewNotes(again))
	c := Comparison{Verdict: finding.Verified, ResultDigest: digestOf(facts)}
	if c.ResultDigest == r.ResultDigest {
		return c
	}
	differ := func(v finding.Verdict, format string, args ...any) {
		c.Verdict = c.Verdict.Worse(v)
		c.Differences = append(c.Differences, fmt.Sprintf(format, args...))
	}
	for _, input := range inputsOnlyIn(again, r.Result) {
		v := finding.Inconclusive
		if input.Kind == "ledger" || input.Kind == "sidecar" {
			v = finding.Failed
		}
		differ(v, "%s (%s, SHA-256 %s) is not a file that the report examined.", input.Name, input.Kind, input.SHA256)
	}
	for _, input := range inputsOnlyIn(r.Result, again) {
		differ(finding.Inconclusive, "The report rests on %s (%s, SHA-256 %s), which was not given.", input.Name,
			input.Kind, input.SHA256)
	}
	if c.Differences != nil {
		return c
	}
	if then, now := relianceOf(r.Result), relianceOf(again); then != now {
		differ(finding.Inconclusive,
			"The report had %s; this check has %s. Give the same keys, and trust the same signers.", then, now)
		return c
	}
	for _, fact := range without(r.Facts, facts) {
		differ(finding.Failed, "The report says: %s", fact)
	}
	for _, fact := range without(facts, r.Facts) {
		differ(finding.Failed, "This check gives: %s", fact)
	}
	c.Verdict = finding.Failed
	return c
}

// withoutNewNotes drops the kinds of note that the report lacks. They change no verdict, and a later release
// may add some.
func (r *Report) withoutNewNotes(again *verify.Result) *verify.Result {
	isNew := func(severity finding.Severity, code finding.Code) bool {
		known := slices.ContainsFunc(r.Result.Tallies, func(t finding.Tally) bool { return t.Code == code })
		return severity == finding.Note && !known
	}
	trimmed := *again
	trimmed.Findings = slices.DeleteFunc(slices.Clone(again.Findings), func(f finding.Finding) bool {
		return isNew(f.Severity, f.Code)
	})
	trimmed.Ledgers = nil
	for _, l := range again.Ledgers {
		own := *l
		own.Tallies = slices.DeleteFunc(slices.Clone(l.Tallies), func(t finding.Tally) bool {
			return isNew(t.Severity, t.Code)
		})
		trimmed.Ledgers = append(trimmed.Ledgers, &own)
	}
	return &trimmed
}

func without(facts, others []string) []string {
	return slices.DeleteFunc(slices.Clone(facts), func(fact string) bool { return slices.Contains(others, fact) })
}

func inputsOnlyIn(result, other *verify.Result) []verify.Input {
	return slices.DeleteFunc(slices.Clone(result.Inputs), func(input verify.Input) bool {
		return slices.ContainsFunc(other.Inputs, func(o verify.Input) bool {
			return o.Kind == input.Kind && o.SHA256 == input.SHA256
		})
	})
}

// relianceOf words what a check relied on that no digest can name: secrets and trust.
func relianceOf(result *verify.Result) string {
	var keys, trusted int
	var fit string
	for _, l := range result.Ledgers {
		keys = max(keys, l.Keys)
		for _, tally := range l.Tallies {
			if l.Keys > 0 && tally.Code == finding.NoHashHolds {
				fit = " that fits no record"
			} else if tally.Code == finding.AnchorUnchecked && fit == "" {
				fit = ", unchecked anchors"
			}
		}
		if l.Seal != nil && l.Seal.Trusted {
			trusted++
		}
		for _, use := range l.Attestations {
			if use.ReliedOn {
				trusted++
			}
		}
	}
	return joined(" and ", either(keys == 0, "no key", words.Plural(keys, "key"))+fit,
		either(trusted == 0, "", fmt.Sprint("trust in ", trusted, " of the seals and attestations")))
}
