package anonymize

import (
	"context"
	"fmt"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/statement"
)

// Rechecked is what somebody else could repeat of an attestation.
type Rechecked struct {
	Verdict finding.Verdict `json:"verdict"`
	// Notes say where the files or identifiers differ from the signer's.
	Notes    []string          `json:"notes"`
	Claims   []RecheckedClaim  `json:"claims"`
	Tallies  []finding.Tally   `json:"tallies"`
	Findings []finding.Finding `json:"findings"`
}

// RecheckedClaim is a signed claim, and whether it was tested again.
type RecheckedClaim struct {
	statement.Claim
	// Basis is "rechecked" or "taken on the signer's word".
	Basis string `json:"basis"`
	// Now is the result of the recheck.
	Now statement.ClaimResult `json:"now,omitempty"`
}

// OnTrust lists an attestation's claims when nothing was tested again.
func OnTrust(a *erasure.Attestation) []RecheckedClaim {
	var claims []RecheckedClaim
	for _, claim := range a.Claims {
		claims = append(claims, RecheckedClaim{Claim: claim, Basis: "taken on the signer's word"})
	}
	return claims
}

// Recheck repeats as much of an attestation as the given files allow. The
// search needs only the erased export and the identifiers. before may be empty.
func Recheck(ctx context.Context, a *erasure.Attestation, before, after string, options Options) (*Rechecked, error) {
	adopt(a, &options)
	r := &Rechecked{Verdict: finding.Verified, Claims: OnTrust(a)}
	assumed, err := r.assumeExclusions(ctx, a, after, &options)
	if err != nil {
		return nil, err
	}
	t, err := newTrial(ctx, options)
	if err != nil {
		return nil, err
	}
	t.amongOthers = a.OneCase
	again, err := t.attest(before, after)
	if err != nil {
		return nil, err
	}
	// Without the earlier state, the comparison is simply not repeated.
	skipped := func(code finding.Code) bool {
		return code == finding.SealOnly || code == finding.NotCompared && before == "" && options.Verify.Seal == nil
	}
	r.Findings = slices.DeleteFunc(again.Findings, func(f finding.Finding) bool { return skipped(f.Code) })
	r.Tallies = slices.DeleteFunc(again.Tallies, func(t finding.Tally) bool { return skipped(t.Code) })
	for _, tally := range r.Tallies {
		r.Verdict = r.Verdict.Worse(finding.VerdictOf(tally.Severity))
	}
	for i := range r.Claims {
		for _, now := range again.Claims {
			claim := &r.Claims[i]
			onTrust := assumed && now.Code == finding.LiveResidue || now.Result == statement.NotCheckable
			if now.Code == claim.Code && !onTrust {
				claim.Basis, claim.Now = "rechecked", now.Result
			}
		}
	}
	err = r.compareEvidence(ctx, a, &erasure.Attestation{Attestation: *again}, before, after, options)
	return r, options.Subjects.HideError(err, before, after)
}

// assumeExclusions excludes the matches that are left, if they are no more than the signer excluded.
// The attestation cannot say which those were, so that is a doubt.
func (r *Rechecked) assumeExclusions(
	ctx context.Context, a *erasure.Attestation, after string, options *Options,
) (assumed bool, err error) {
	if a.Search.Excluded == 0 || options.Subjects == nil {
		return false, nil
	}
	reading := *options
	reading.Subjects = options.Subjects.Without()
	reading.Verify = (&trial{Options: reading}).afterOptions(options.Verify.Encoding)
	left, err := FindMatches(ctx, after, reading)
	if err != nil {
		return false, err
	}
	known := len(left.Excluded)
	if len(left.Distinct) == 0 || known+len(left.Distinct) > a.Search.Excluded {
		return false, nil
	}
	for _, m := range left.Distinct {
		options.Subjects = options.Subjects.Without(m.Key)
	}
	r.note(finding.Inconclusive, "The identifiers still match in %s. The signer took that many for somebody else's. "+
		"A dry run of `ledgerproof anonymize` shows them: exclude those that are not the person.",
		words.Plural(len(left.Distinct), "wording"))
	return true, nil
}

// adopt takes from the attestation what its signer had: the requested runs, the rules,
// and trust in the seal that it names.
func adopt(a *erasure.Attestation, options *Options) {
	options.Request = &statement.Request{}
	if a.Declared != nil {
		options.Request.Runs = slices.Clone(a.Declared.Runs)
	}
	for _, run := range a.Changes.Runs {
		if run.Requested {
			options.Request.Runs = append(options.Request.Runs, run.Run)
		}
	}
	seal := options.Verify.Seal
	if seal != nil && seal.Signature.Intact && !seal.Unexpected() && a.MadeAgainst(seal) {
		options.Verify.Seal = new(*seal)
		options.Verify.Seal.Trusted = true
	}
	if options.Verify.Writer != nil {
		return
	}
	if w, err := recipe.Parse([]byte(a.Recipe)); err == nil {
		options.Verify.Writer = w
	} else {
		options.Verify.Writer, _ = verify.WriterNamed(a.Writer) // else the file says who wrote it
	}
}

func (r *Rechecked) note(v finding.Verdict, format string, args ...any) {
	r.Verdict, r.Notes = r.Verdict.Worse(v), append(r.Notes, fmt.Sprintf(format, args...))
}

// compareBefore says what is known of whether the earlier export is the signer's.
func (r *Rechecked) compareBefore(signed, again *erasure.Attestation, before string) error {
	switch {
	case before == "" || signed.Before == nil:
	case signed.Digest("before") != "": // only version 1 has it
		own, err := formats.ChecksumOf(before)
		if err != nil {
			return err
		}
		if own.SHA256 != signed.Digest("before") {
			r.note(finding.Inconclusive, "The earlier export is not the file that the signer had.")
		}
	case again.Before.Records != signed.Before.Records || again.Changes.Deleted != signed.Changes.Deleted,
		again.Changes.Redacted < signed.Changes.Redacted,
		again.Changes.Redacted > signed.Changes.Redacted && !signed.OneCase:
		r.note(finding.Inconclusive,
			"The comparison gives other counts than the signer's, so it was not made with the same files.")
	default:
		r.note(finding.Verified, "The comparison fits the signer's counts. Nothing proves that the earlier export "+
			"is the signer's file: its digest would confirm a guess at what was erased, "+
			"so the attestation does not hold it.")
	}
	return nil
}

// compareEvidence says where the recheck had other material than the signer.
func (r *Rechecked) compareEvidence(
	ctx context.Context, signed, again *erasure.Attestation, before, after string, options Options,
) error {
	own, theirs := again.Search.Identifiers, signed.Search.Identifiers
	if own > 0 && own != theirs {
		r.note(
			finding.Verified,
			"The signer searched for %s, and this check for %d.",
			words.Plural(theirs, "identifier"),
			own,
		)
	}
	if err := r.compareBefore(signed, again, before); err != nil {
		return err
	}
	for _, kind := range []string{"sidecar", "events", "anchors"} {
		if signed.Digest(kind) != "" && again.Digest(kind) == "" {
			r.note(finding.Verified, "The signer also had a file of the kind %q, "+
				"whose search is taken on the signer's word.", kind)
		}
	}
	if again.Digest("after") == signed.Digest("after") {
		r.note(finding.Verified, "The ledger is the very file that is attested.")
		return nil
	}
	// Whether to trust the signer is the caller's question. This one is whether the records are the signed ones.
	assumed := *signed
	assumed.Trusted = true
	check := (&trial{Options: options}).afterOptions(options.Verify.Encoding)
	check.Attestations = []*erasure.Attestation{&assumed}
	for _, other := range options.Verify.Attestations {
		if other.Fingerprint != signed.Fingerprint {
			check.Attestations = append(check.Attestations, other)
		}
	}
	checked, err := openOneFile(ctx, check, after)
	if err != nil {
		return err
	}
	defer func() { _ = checked.Close() }() // it was only read
	if checked.Result.Verdict == finding.Failed {
		r.note(finding.Failed, "The ledger is not the attested file, "+
			"and fails when it is verified with the attestation.")
	} else {
		r.note(finding.Inconclusive, "The ledger is not the attested file, though it may be a later export. "+
			"What was rechecked holds for this file only.")
	}
	return nil
}
