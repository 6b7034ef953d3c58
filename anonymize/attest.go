// Package anonymize erases a person from a copy of a ledger, and tests an
// erasure that anyone made: it searches for what is left, and compares before
// and after. It works from a writer's description and knows no writer.
//
// Nothing that it returns, errors included, holds a searched identifier.
package anonymize

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// Options are what an erasure is tested with.
type Options struct {
	// Verify says how to read both exports. Its Seal, Attestations and
	// expectations are about the earlier one; its Events and Anchors about the later.
	Verify   verify.Options
	Subjects *Subjects
	// Request holds the declared facts. It may be nil.
	Request *statement.Request
	// Program and Now are recorded. The zero time means the present.
	Program string
	Now     time.Time
}

// account is what one attestation says, while it is gathered.
type account struct {
	findings
	result *statement.Attestation
	// searched are the identifiers that it speaks of.
	searched *Subjects
	// requested are the runs that need no subject in them.
	requested []string
	// foundBefore and foundAfter hold the lines of the identifiers seen.
	foundBefore, foundAfter map[int]bool
	// keptHashes counts the redacted records whose hash does not match.
	keptHashes int
	patterns   patternCounts
}

func newAccount(searched *Subjects) *account {
	return &account{
		result:      new(statement.Attestation),
		searched:    searched,
		foundBefore: map[int]bool{},
		foundAfter:  map[int]bool{},
	}
}

// trial is the test of one erasure.
type trial struct {
	Options
	*account
	ctx context.Context
	// salt is that of the comparison. It is the attestation's own, unless a seal stands in for the earlier export.
	salt []byte
	// before is nil if the earlier export was not given.
	before, after *export
	// opening is the export whose first pass is under way.
	opening *export
	search  leftoverSearch
	// cases are set if the erasure is for a list of requests. unowned are the codes of residue that is no one case's.
	cases   []*share
	unowned []finding.Code
	// amongOthers is set if the export was erased for other cases too, whose identifiers are not known.
	amongOthers bool
}

// knowsEverybody reports whether each erasure must have a reason among the identifiers or in the request.
func (t *trial) knowsEverybody() bool { return t.Subjects != nil && !t.amongOthers }

// Attest tests the erasure that turned one export into another. before may be
// empty; a seal then stands in for it, if there is one.
func Attest(before, after string, options Options) (*statement.Attestation, error) {
	return AttestContext(context.Background(), before, after, options)
}

// AttestContext is Attest that ends with its context.
func AttestContext(ctx context.Context, before, after string, options Options) (*statement.Attestation, error) {
	t, err := newTrial(ctx, options)
	if err != nil {
		return nil, err
	}
	return t.attest(before, after)
}

func (t *trial) attest(before, after string) (_ *statement.Attestation, err error) {
	defer func() { err = t.close(err, before, after) }()
	if before != "" {
		earlier := t.Verify
		earlier.Events = ""
		earlier.Anchors = ""
		earlier.AnchorKey = nil
		if t.before, err = t.open(before, earlier); err != nil {
			return nil, err
		}
	} else if t.Verify.Seal != nil {
		t.salt = t.Verify.Seal.Salt
	}
	if err := t.openAfter(after, after, t.Verify.Encoding); err != nil {
		return nil, err
	}
	return t.result, t.run()
}

func newTrial(ctx context.Context, options Options) (*trial, error) {
	if options.Subjects != nil {
		options.Subjects = options.Subjects.Without() // it counts the exclusions of this export alone
	}
	t := &trial{Options: options, account: newAccount(options.Subjects), ctx: ctx, salt: make([]byte, 16)}
	_, _ = rand.Read(t.salt) // never fails
	if t.Now.IsZero() {
		t.Now = time.Now()
	}
	t.result.Pins = &statement.ErasureDigests{Salt: t.salt}
	return t, t.declare(t.Request, t.Subjects.In)
}

func (t *trial) close(err error, paths ...string) error {
	for _, e := range []*export{t.before, t.after} {
		if e != nil {
			err = errors.Join(err, e.Close())
		}
	}
	return t.Subjects.HideError(err, append(paths, t.Verify.Events, t.Verify.Anchors)...)
}

// afterOptions reads the later export by the rules of the earlier, and with nothing that excuses it.
func (t *trial) afterOptions(encoding string) verify.Options {
	o := t.Verify
	options := verify.Options{Encoding: encoding, Stdin: o.Stdin, Writer: o.Writer, Table: o.Table, Keys: o.Keys,
		AnchorKey: o.AnchorKey, Events: o.Events, Anchors: o.Anchors, Progress: o.Progress}
	if t.before != nil {
		options.Writer = t.before.Writer
	}
	return options
}

func (t *trial) openAfter(path, name, encoding string, extensions ...verify.Extension) (err error) {
	t.after, err = t.open(path, t.afterOptions(encoding), append(extensions, t.searchRecords)...)
	if err == nil {
		t.after.name = name
	}
	return err
}

func (t *trial) run() error {
	c, err := t.compare()
	if err != nil {
		return err
	}
	for _, step := range []func() error{t.searchRest, c.countPatterns, t.nameEarlierEvidence} {
		if err := step(); err != nil {
			return err
		}
	}
	t.checkEvidence()
	c.divide()
	t.result.Search.Excluded = t.Subjects.excluded(func(int) bool { return true })
	t.describe(t.account)
	return nil
}

// checkEvidence reports what keeps the outcome from being upheld, whatever was found.
func (t *trial) checkEvidence() {
	if t.Subjects == nil {
		t.report(finding.NoSubjects, "No identifiers were given.")
	}
	if t.before != nil && t.before.Result.Verdict == finding.Failed {
		t.report(finding.BeforeFailed, "The earlier export has failed its own check.")
	}
	now := t.after.Summary.Container
	if t.result.Before != nil && t.result.Before.Container.Traits().WholeTables && !now.Traits().WholeTables {
		t.report(finding.NotSearched, "The earlier export is a database and the later one %s, "+
			"which leaves out other tables and unused bytes.", now.Title())
	}
}

// Sign writes an attestation as a DSSE envelope, and returns it as verify takes it, trusted.
func Sign(w io.Writer, attestation *statement.Attestation, signer ledger.Signer) (*erasure.Attestation, error) {
	var about []formats.Checksum
	for _, input := range attestation.Inputs {
		if input.Kind == "after" {
			about = append(about, formats.Checksum{Name: input.Name, SHA256: input.SHA256})
		}
	}
	payload, err := statement.Encode(statement.AttestationType, attestation, about...)
	if err != nil {
		return nil, err
	}
	envelope, err := signer.SignStatement(payload)
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(w).Encode(envelope); err != nil {
		return nil, fmt.Errorf("cannot write the attestation: %w", err)
	}
	return &erasure.Attestation{Attestation: *attestation, Fingerprint: statement.Fingerprint(payload), Trusted: true,
		Signature: &statement.Signature{Intact: true, Chain: signer.Chain}}, nil
}
