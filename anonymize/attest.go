// Package anonymize erases a person from a copy of a ledger, and tests an
// erasure that anyone made: it searches for what is left, and compares before
// and after. It works from a writer's description and knows no writer.
//
// Nothing that it returns, errors included, holds a searched identifier.
package anonymize

import (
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

// trial is the test of one erasure.
type trial struct {
	Options
	// salt is that of the comparison. It is the attestation's own, unless a seal stands in for the earlier export.
	salt []byte
	// before is nil if the earlier export was not given.
	before, after *export
	findings
	result *statement.Attestation
	// requested are the runs that need no subject in them.
	requested []string
	// foundBefore and foundAfter hold the numbers of the identifiers seen.
	foundBefore, foundAfter map[int]bool
	search                  leftoverSearch
	// keptHashes counts the redacted records whose hash does not hold.
	keptHashes int
}

// Attest tests the erasure that turned one export into another. before may be
// empty; a seal then stands in for it, if there is one.
func Attest(before, after string, options Options) (_ *statement.Attestation, err error) {
	t, err := newTrial(options)
	if err != nil {
		return nil, err
	}
	defer func() { err = t.close(err, before, after) }()
	if before != "" {
		earlier := options.Verify
		earlier.Events, earlier.Anchors, earlier.AnchorKey = "", "", nil
		if t.before, err = t.open(before, earlier); err != nil {
			return nil, err
		}
	} else if options.Verify.Seal != nil {
		t.salt = options.Verify.Seal.Salt
	}
	if err := t.openAfter(after, after, options.Verify.Encoding); err != nil {
		return nil, err
	}
	return t.result, t.run()
}

func newTrial(options Options) (*trial, error) {
	t := &trial{Options: options, foundBefore: map[int]bool{}, foundAfter: map[int]bool{}}
	t.salt = make([]byte, 16)
	_, _ = rand.Read(t.salt) // never fails
	if t.Now.IsZero() {
		t.Now = time.Now()
	}
	t.result = &statement.Attestation{Time: t.Now.UTC().Format(time.RFC3339), Program: t.Program, Pins: &statement.ErasureDigests{Salt: t.salt}}
	return t, t.declare()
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

func (t *trial) openAfter(path, name, encoding string) (err error) {
	if t.after, err = t.open(path, t.afterOptions(encoding), t.searchRecords); err == nil {
		t.after.name = name
	}
	return err
}

func (t *trial) run() error {
	c, err := t.compare()
	if err != nil {
		return err
	}
	if err := t.searchRest(); err != nil {
		return err
	}
	if err := t.countPatterns(c); err != nil {
		return err
	}
	if err := t.nameEarlierEvidence(); err != nil {
		return err
	}
	t.judgeEvidence()
	t.describe()
	return nil
}

// judgeEvidence reports what keeps the outcome from being upheld, whatever was found.
func (t *trial) judgeEvidence() {
	changes := &t.result.Changes
	if t.Subjects == nil {
		t.report(finding.NoSubjects, "No identifiers were given.")
	}
	switch {
	case !changes.Compared:
	case changes.Redacted+changes.Deleted+changes.OtherRows == 0:
		t.report(finding.NothingErased, "No record was redacted or deleted.")
	case t.before == nil:
		t.report(finding.SealOnly, "Nothing shows that an identifier was ever in this ledger.")
	case t.Subjects != nil && len(t.foundBefore)+len(t.foundAfter) == 0:
		t.report(finding.NothingErased, "No identifier occurs in the earlier export.")
	}
	if t.before != nil && t.before.Result.Verdict == finding.Failed {
		t.report(finding.BeforeFailed, "The earlier export has failed its own check.")
	}
	if now := t.after.Summary.Container; t.result.Before != nil && t.result.Before.Container.Traits().WholeTables && !now.Traits().WholeTables {
		t.report(finding.NotSearched, "The earlier export is a database and the later one %s, which leaves out other tables and unused bytes.", now.Title())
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
