package erasure

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// Reliance lifts the findings that upheld, trusted attestations account for.
type Reliance struct {
	// Uses says what each attestation did. It is complete after Check.
	Uses []Use

	*ledger.Chain
	given      []*Attestation
	pinned     []*pinned
	passes     []*passState
	seal       *seal.Seal
	comparison *seal.Comparison
	// completed has, by index, how a record that was pending when it was sealed differs in that form.
	completed compact.Column[seal.Groups]
	// deleted are the sequence numbers that all upheld attestations account for, joined up.
	deleted []finding.Range
	sealed  func() *sinceSeal
	settled func() []placedFinding
	err     error
}

// Rely starts to lift findings. Its Visitor takes part in the first pass, and its
// Check follows that of the comparison with a seal, which is nil if there is none.
func Rely(chain *ledger.Chain, attestations []*Attestation, comparison *seal.Comparison) *Reliance {
	r := &Reliance{Chain: chain, given: attestations, comparison: comparison, Uses: make([]Use, len(attestations))}
	if comparison != nil {
		r.seal = comparison.Seal()
	}
	r.settled, r.sealed = sync.OnceValue(r.settle), sync.OnceValue(r.traceSeal)
	for i, a := range attestations {
		r.Uses[i] = Use{Name: a.Checksum.Name, Fingerprint: a.Fingerprint, Signer: a.Signer(), Time: a.Time}
		if a.Trusted && r.sameRules(a) {
			r.pinned = append(r.pinned, newPinned(a, &r.Uses[i]))
		}
	}
	r.passes = watchLatestPasses(r.pinned)
	chain.Lift = r.lift
	return r
}

func (r *Reliance) sameRules(a *Attestation) bool {
	d := r.Description
	// Version 1 gave a recipe that shows an identifier by its digest. No digest is safe, so now it gives nothing.
	recipes := []string{d.Recipe, "sha256:" + statement.Fingerprint([]byte(d.Recipe))}
	sameRecipe := slices.Contains(recipes, a.Recipe) || a.Recipe == statement.WithheldRules && d.Recipe != ""
	sameWriter := a.Writer == d.Name || a.Writer == statement.WithheldRules && d.Recipe != ""
	// An empty array does not say who wrote it.
	return len(d.Fields) == 0 || sameWriter && sameRecipe
}

// Visitor makes one worker's visitor for the first pass.
func (r *Reliance) Visitor() ledger.Visitor {
	var visitors []ledger.Visitor
	for _, p := range r.pinned {
		visitors = append(visitors, p.visitor(r.Description))
	}
	for _, pass := range r.passes {
		visitors = append(visitors, pass.visitor(r.Description))
	}
	if r.seal != nil && r.comparison.Compared && r.Description.Rewind != nil {
		visitors = append(visitors, r.rewindToSeal())
	}
	return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
		for _, v := range visitors {
			v.Row(row, e)
		}
	}, Commit: func() error {
		for _, v := range visitors {
			if v.Commit != nil {
				_ = v.Commit() // it only takes notes
			}
		}
		return nil
	}}
}

// settle runs when the first finding of stage two needs it.
func (r *Reliance) settle() (findings []placedFinding) {
	for _, pass := range r.passes {
		pass.compare(r.Chain)
	}
	for _, p := range r.pinned {
		p.locate(r.Chain)
		p.link(r.pinned)
	}
	for _, p := range r.pinned {
		findings = append(findings, p.settle(r.Chain, r.pinned)...)
		p.use.ReliedOn = p.applies && p.upheld()
		if p.use.ReliedOn {
			r.deleted = append(r.deleted, p.Pins.DeletedNumbers...)
		}
	}
	r.deleted = JoinRanges(r.deleted)
	return findings
}

// JoinRanges sorts ranges, and joins those that touch.
func JoinRanges(ranges []finding.Range) (joined []finding.Range) {
	slices.SortFunc(ranges, func(a, b finding.Range) int { return cmp.Compare(a.From, b.From) })
	for _, next := range ranges {
		if n := len(joined); n > 0 && next.From <= joined[n-1].To+1 {
			joined[n-1].To = max(joined[n-1].To, next.To)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

func covers(joined []finding.Range, wanted finding.Range) bool {
	i, _ := slices.BinarySearchFunc(joined, wanted.From, func(r finding.Range, from int64) int {
		return cmp.Compare(r.To, from)
	})
	return i < len(joined) && joined[i].From <= wanted.From && wanted.To <= joined[i].To
}

func (r *Reliance) lift(f *finding.Finding, e *ledger.Entry) bool {
	by := r.accountFor(f, e)
	if by == nil {
		return false
	}
	by.use.Lifted++
	if f.Code == finding.Gap || f.Code == finding.Slice {
		by.use.LiftedGaps++
	}
	return true
}

func (r *Reliance) first(among []*pinned, accounts func(*pinned) bool) *pinned {
	if i := slices.IndexFunc(among, func(p *pinned) bool { return p.upheld() && accounts(p) }); i >= 0 {
		return among[i]
	}
	return nil
}

// accountFor returns the attestation that accounts for a finding, or nil.
func (r *Reliance) accountFor(f *finding.Finding, e *ledger.Entry) *pinned {
	switch f.Code {
	case finding.RedactedRecord, finding.RedactionOutOfPlace, finding.HashMismatch, finding.SignatureMismatch,
		finding.StaleParent, finding.ExportAltered, finding.RecipeMisfit:
		return r.first(r.pinned, func(p *pinned) bool { return e != nil && p.matches(f.Index()) })
	case finding.BrokenLink:
		return r.first(r.pinned, func(p *pinned) bool {
			return e != nil && r.Description.Hash != nil && p.fixesLink(r.Chain, f.Index())
		})
	case finding.NoHashHolds:
		return r.first(r.pinned, func(p *pinned) bool { return p.found > 0 && r.Count(ledger.Attested) == r.Len() })
	case finding.Gap, finding.Slice:
		r.settled()
		if f.Missing == nil || !covers(r.deleted, *f.Missing) {
			return nil
		}
		return r.first(r.pinned, func(p *pinned) bool {
			return covers(p.Pins.DeletedNumbers, finding.Range{From: f.Missing.From, To: f.Missing.From})
		})
	case finding.SealChanged, finding.SealRedacted:
		return r.sealed().accountForChange(f)
	case finding.SealMissing:
		return r.sealed().accountForLoss(f)
	}
	return nil
}

// Check reports what has changed since the erasures, and which attestations were not relied on.
func (r *Reliance) Check() error {
	for _, a := range r.given {
		switch name := a.Checksum.Name; {
		case !a.Signature.Intact:
			r.Report(0, finding.AttestationAltered, "The attestation %s is not as it was signed: %s.",
				name, a.Signature.Problem)
		case !r.sameRules(a):
			r.Report(0, finding.WriterChanged, "The attestation %s was made under the rules of %.60q, "+
				"and this file was read by those of %q, or by another recipe.",
				name, a.Writer, r.Description.Name)
		case a.Verdict == statement.Refuted:
			r.Report(0, finding.AttestationRefuted,
				"The attestation %s, signed by %q, says that its erasure is refuted.", name, a.Signer())
		case !a.Trusted:
			r.Report(0, finding.AttestationUnused,
				"The attestation %s is intact, and its signer %q is not a trusted attester.", name, a.Signer())
		case a.Verdict != statement.Upheld:
			r.Report(0, finding.AttestationUnused, "The outcome of the attestation %s is %s.", name, a.Verdict)
		}
	}
	for _, f := range r.settled() {
		r.AddAt(f.position, f.Finding)
	}
	if r.seal != nil && r.comparison.Compared {
		r.sealed().conclude()
	}
	tested := 0
	for _, p := range r.pinned {
		tested += p.found + len(p.near)
		for _, code := range p.Pins.Carried {
			r.Report(0, finding.EarlierDoubt, "Before the erasure that %s attests: %s (%s).",
				p.Checksum.Name, code.Explain().Title, code)
		}
	}
	r.Procedures = append(r.Procedures,
		finding.Procedure{Name: "Compare each erased record with its attestation", Tested: tested,
			Formula: "The salted digests of each redacted record equal those that a trusted attester signed, " +
				"and no deleted record is back.",
			Codes: []finding.Code{finding.ErasureChanged, finding.AttestationAltered, finding.AttestationMisfit,
				finding.ErasureUnconfirmed, finding.EarlierDoubt, finding.AttestationUnused,
				finding.AttestationRefuted}})
	return r.err
}

// Limits says what rests on an attester's word.
func (r *Reliance) Limits() (limits []string) {
	for _, use := range slices.Backward(r.Uses) {
		if use.Lifted > 0 {
			limits = append(limits, fmt.Sprintf(
				"What the erased records held before %s is the word of %s. No hash shows it any longer.",
				use.Time, use.Signer))
		}
	}
	return limits
}
