package seal

import (
	"fmt"
	"time"

	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// Comparison is how a ledger compares with a seal.
type Comparison struct {
	// Use is complete after Check.
	Use Use
	// Compared is set once the records were compared: the seal is intact, and for this writer.
	Compared bool
	// Blind are the groups that could not be compared, as the export leaves a column out.
	Blind Groups

	seal *Seal
	// seam and prunedBefore are set if pruning is allowed.
	seam         *Seam
	prunedBefore time.Time

	ledger  *ledger.Chain
	matches *compact.Column[Match]
	found   []bool // by sealed position
	names   [1 << groupCount]string
}

// Match returns how the record with an index compares.
func (c *Comparison) Match(index int) Match { return *c.matches.At(index) }

// Found reports whether the sealed record at a position is in the ledger.
func (c *Comparison) Found(sealed int) bool { return c.found[sealed] }

// Covers reports whether every field of the record at a position was compared with a trusted seal.
func (c *Comparison) Covers(position int) bool {
	m := c.matches.At(c.ledger.Index(position))
	return c.Use.Trusted && c.Blind == 0 && m.Sealed != 0 && !m.Completed && !m.Uncompared && !m.Extra
}

// Seal returns the seal that is compared.
func (c *Comparison) Seal() *Seal { return c.seal }

// Compare starts a comparison. Its Visitor takes part in the first pass, and its Check follows the writer's.
func Compare(chain *ledger.Chain, s *Seal) *Comparison {
	return &Comparison{
		Compared: s.fits(chain.Description),
		seal:     s,
		ledger:   chain,
		matches:  new(compact.Column[Match]),
	}
}

// Check reports how the ledger differs from the seal.
func (c *Comparison) Check() error {
	l, s, use := c.ledger, c.seal, &c.Use
	use.Fingerprint, use.Signer = s.Fingerprint, s.Signer()
	use.Trusted, use.Sealed = s.Trusted && c.Compared, s.Records
	if s.Signature.Intact {
		use.Time = s.Time.Format(time.RFC3339)
	}
	s.reportDistrust(l)
	p := finding.Procedure{
		Name:    "Compare each record with the seal",
		Formula: "Each sealed record is in the file, and the salted digests of all its fields equal the sealed ones.",
		Codes: []finding.Code{finding.SealChanged, finding.SealMissing, finding.SealRedacted, finding.SealUntrusted,
			finding.WriterChanged, finding.NotYetSealed, finding.IDReused, finding.Pruned, finding.PrunedTooNew,
			finding.PruningUndated},
	}
	if c.Compared {
		c.checkColumns()
		c.checkRecords(use)
		c.checkMissing(use)
		c.checkPruning()
		p.Tested = use.Unchanged + use.Changed
	} else {
		p.Skipped = "The seal is altered, or is for another writer."
	}
	l.Procedures = append(l.Procedures, p)
	for position := 1; position <= l.Len(); position++ {
		if c.Covers(position) {
			use.Covered++
		}
	}
	if use.Trusted && l.Total(finding.SealChanged, finding.SealMissing) == 0 && use.Unchanged > 0 && c.Blind == 0 {
		l.References = append(l.References, fmt.Sprintf(
			"%s unchanged since %s, sealed by %s. Nothing is shown about changes before that time.",
			words.Plural(use.Unchanged, "record"), use.Time, use.Signer))
	}
	return s.source.Unchanged()
}

// fits reports whether the seal is intact, and was made under these rules.
func (s *Seal) fits(d *ledger.Description) bool {
	return s.Signature.Intact && s.Writer == d.Name && s.Recipe == d.Recipe
}

func (s *Seal) reportDistrust(l *ledger.Chain) {
	switch {
	case !s.Signature.Intact:
		l.Report(0, finding.SealUntrusted, "The seal was altered, and was not used: %s.", s.Reason)
	case s.Unexpected():
		l.Report(0, finding.ExpectationMissed, "The seal's fingerprint is %s, and not the expected one.", s.Fingerprint)
	case !s.Trusted:
		l.Report(0, finding.SealUntrusted, "The seal is intact, and its signer %q is not trusted.", s.Signer())
	}
	if s.Signature.Intact && !s.fits(l.Description) {
		l.Report(0, finding.WriterChanged,
			"The seal was made under the rules of %.60q, and this file was read by those of %q, or by another recipe.",
			s.Writer, l.Description.Name)
	}
}

// Limits says what a trusted seal does not show.
func (c *Comparison) Limits() []string {
	if !c.Use.Trusted {
		return nil
	}
	limit := "The seal shows nothing about changes before " + c.Use.Time
	if c.Use.Unsealed > 0 {
		limit += ", or about the " + words.Plural(c.Use.Unsealed, "record") + " not yet sealed"
	}
	return []string{limit + ". For those, the writer's own limits apply."}
}
