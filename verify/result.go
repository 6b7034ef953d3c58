package verify

import (
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/words"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// Verdict is the outcome of a check. The zero value is no verdict.
type Verdict = finding.Verdict

// The verdicts.
const (
	Verified     = finding.Verified
	Inconclusive = finding.Inconclusive
	Failed       = finding.Failed
)

// Result is what a check found. It holds ids, places and digests, never
// ledger text, and the same inputs always give the same Result.
type Result struct {
	Verdict  finding.Verdict   `json:"verdict"`
	Records  int               `json:"records"`
	Inputs   []Input           `json:"inputs"`
	Ledgers  []*Summary        `json:"ledgers"`
	Tallies  []finding.Tally   `json:"tallies"`
	Findings []finding.Finding `json:"findings"`
}

// Input is a file that the result rests on. Keys are counted and never named by a digest.
type Input struct {
	formats.Checksum
	// Kind is ledger, sidecar, events, anchors, schema, recipe, seal, attestation, archive or other.
	Kind string `json:"kind"`
}

// Summary describes one ledger.
type Summary struct {
	Name    string          `json:"name"`
	Verdict finding.Verdict `json:"verdict"`
	// Files name the ledger's files, in order.
	Files []string `json:"-"`
	// Error says why the file could not be read. All below is then empty.
	Error string `json:"error,omitempty"`

	Writer      string            `json:"writer,omitempty"`
	WriterTitle string            `json:"writerTitle,omitempty"`
	Recipe      string            `json:"recipe,omitempty"`
	Inferred    bool              `json:"inferred,omitzero"`
	Container   formats.Container `json:"container,omitempty"`
	Table       string            `json:"table,omitempty"`
	Keys        int               `json:"keys,omitzero"`

	Records int `json:"records"`
	// Holding counts the records whose hash was recomputed and matches.
	Holding  int `json:"holding"`
	Failed   int `json:"failed"`
	Doubted  int `json:"doubted"`
	Redacted int `json:"redacted"`
	// Attested counts the redacted records that a trusted attestation accounts for.
	Attested int `json:"attested"`

	First    string `json:"first,omitempty"`
	Last     string `json:"last,omitempty"`
	Head     string `json:"head,omitempty"`
	HeadPins string `json:"headPins,omitempty"`
	// Pins are the things outside the file that agree with it. With none, completeness is not established.
	Pins []string `json:"pins,omitempty"`
	// Completeness says how far the pins reach.
	Completeness Completeness `json:"completeness,omitempty"`
	// Seal is set if a seal was compared.
	Seal *seal.Use `json:"seal,omitempty"`
	// Continues is the line of sealed periods before this ledger's first record, the oldest first.
	Continues []statement.Period `json:"continues,omitempty"`
	// Attestations are those that were given, relied on or not.
	Attestations []erasure.Use `json:"attestations,omitempty"`

	Coverage   []Coverage      `json:"coverage,omitempty"`
	Procedures []Procedure     `json:"procedures,omitempty"`
	Limits     []string        `json:"limits,omitempty"`
	Tallies    []finding.Tally `json:"tallies,omitempty"`
	// Population is set if Options.Population asks for it.
	Population *Population `json:"population,omitempty"`
}

// Coverage says what protects one field in this check.
type Coverage struct {
	Field string `json:"field"`
	// Protection is hash, mac, part, digest (it is itself a hash), seal or none.
	Protection string `json:"protection"`
	By         string `json:"by,omitempty"`
	// Sealed is set if a trusted seal fixes the field as well, in every record.
	Sealed bool `json:"sealed,omitzero"`
}

// Uncovered lists the fields that nothing protects, and those protected only in part.
func (s *Summary) Uncovered() (none, part []Coverage) {
	for _, c := range s.Coverage {
		if c.Protection == "none" {
			none = append(none, c)
		} else if c.Protection == string(field.CoverPart) && !c.Sealed {
			part = append(part, c)
		}
	}
	return none, part
}

// merge joins the results of several ledgers. The verdict is the worst.
func merge(results []*Result) *Result {
	if len(results) == 1 {
		return results[0]
	}
	all := &Result{Verdict: Verified, Inputs: []Input{}, Tallies: []finding.Tally{}, Findings: []finding.Finding{}}
	for _, r := range results {
		all.Verdict, all.Records = all.Verdict.Worse(r.Verdict), all.Records+r.Records
		all.Ledgers = append(all.Ledgers, r.Ledgers...)
		for _, input := range r.Inputs {
			if !slices.Contains(all.Inputs, input) {
				all.Inputs = append(all.Inputs, input)
			}
		}
		for _, f := range r.Findings {
			f.Ledger = r.Ledgers[0].Name
			all.Findings = append(all.Findings, f)
		}
		for _, t := range r.Tallies {
			if i := slices.IndexFunc(all.Tallies, func(o finding.Tally) bool { return o.Code == t.Code }); i >= 0 {
				all.Tallies[i].Total += t.Total
				all.Tallies[i].Listed += t.Listed
			} else {
				all.Tallies = append(all.Tallies, t)
			}
		}
	}
	slices.SortStableFunc(all.Findings, func(a, b finding.Finding) int { return a.Severity.Rank() - b.Severity.Rank() })
	slices.SortStableFunc(all.Tallies, func(a, b finding.Tally) int { return a.Severity.Rank() - b.Severity.Rank() })
	return all
}

// Meaning is that of the verdict, unless an attestation stands in for some hashes.
func (s *Summary) Meaning() string {
	rest := s.Records - s.Holding
	if s.Verdict != Verified || rest == 0 {
		return s.Verdict.Meaning()
	}
	meaning := "No inconsistency was found. The hash of " + words.Plural(rest, "record") + " could not be recomputed"
	if s.Attested > 0 {
		return meaning + "; there the verdict relies on an erasure attestation."
	}
	return meaning + "."
}
