package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ledgerproof/anonymize"
	"ledgerproof/internal/ask"
	"ledgerproof/internal/scratch"
	"ledgerproof/internal/sign"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// Copying says how erased copies are made.
type Copying struct {
	Erasing
	// Whole are the keys of the matches that take their object or row with them.
	Whole      []string
	KeepHashes bool
	// DryRun does all the work in a private file, and lists the matches.
	DryRun bool
}

// AnonymizeRequest names one ledger, and the person or the runs to erase from a copy of it.
type AnonymizeRequest struct {
	Copying
	Ledger string
	Runs   []string
	// AttestationPath and SealPath are named after the copy, unless they are set.
	AttestationPath, SealPath string
}

// Anonymize writes an erased copy, its attestation and its seal. The error may be anonymize.ErrFailedLedger.
func Anonymize(ctx context.Context, request AnonymizeRequest) (_ *Erasure, err error) {
	subjects, err := request.read()
	if err != nil {
		return nil, err
	}
	defer func() { err = subjects.HideError(err, request.Arguments...) }()
	out := request.Output.Path
	target := &erasedCopy{
		source:           request.Ledger,
		path:             out,
		attestationPaths: []string{cmp.Or(request.AttestationPath, out+".attestation.json")},
		sealPath:         cmp.Or(request.SealPath, out+".seal"),
	}
	job := &copyJob{Copying: request.Copying, runs: request.Runs}
	if err := job.run(ctx, subjects, target); err != nil {
		return nil, err
	}
	return target.result, nil
}

// erasedCopy is one ledger's part of a job.
type erasedCopy struct {
	source, path, sealPath string
	attestationPaths       []string

	options anonymize.Options
	result  *Erasure
	// attestations has one for each path. With cases, they differ from the result's.
	attestations []*statement.Attestation
	// files are the copy, its attestations and its seal.
	files []*scratch.Output
}

// copyJob makes copies, so that all appear or none.
type copyJob struct {
	Copying
	runs  []string
	cases []anonymize.Case
	// several is set if there is more than one ledger.
	several bool

	options anonymize.Options
	signer  sign.Identity
	// metKeys are those of all matches so far, excluded or not.
	metKeys map[string]bool
}

func (j *copyJob) run(ctx context.Context, subjects *anonymize.Subjects, copies ...*erasedCopy) (err error) {
	if subjects != nil {
		subjects = subjects.Widened(j.Whole...)
	}
	if j.options, err = j.Erasing.options(subjects); err != nil {
		return err
	}
	defer Release(j.options.Verify)
	j.metKeys = map[string]bool{}
	if j.DryRun {
		return j.rehearse(ctx, copies)
	}
	started, err := j.start(copies)
	for _, file := range started {
		defer file.Discard()
	}
	if err != nil {
		return err
	}
	if j.signer, err = j.Signer.Load(); err != nil {
		return err
	}
	var files []*scratch.Output
	for _, c := range copies {
		if err := j.write(ctx, c); err != nil {
			return aboutOneOf(copies, c, err)
		}
		files = append(files, c.files...)
	}
	if err := j.checkKeys(); err != nil {
		return err
	}
	return scratch.Publish(files...)
}

func aboutOneOf(copies []*erasedCopy, c *erasedCopy, err error) error {
	if err == nil || len(copies) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", c.source, err)
}

// start begins every file, so that a mistake in a name shows before any work. The caller discards those that it gets.
func (j *copyJob) start(copies []*erasedCopy) (started []*scratch.Output, err error) {
	if j.Output.Path == "" {
		return nil, ask.For(ask.Output, errors.New("say where to write the erased copy"))
	}
	for _, c := range copies {
		for i, path := range slices.Concat([]string{c.path}, c.attestationPaths, []string{c.sealPath}) {
			if err := CheckPlainName(path); i > 0 && err != nil {
				return started, err
			}
			if slices.ContainsFunc(started, func(o *scratch.Output) bool { return scratch.Collide(o.Path, path) }) {
				return started, fmt.Errorf("copies, attestations and seals need different names, and two are %s", path)
			}
			file, err := j.Output.At(path).Start()
			if err != nil {
				return started, err
			}
			started = append(started, file)
			c.files = append(c.files, file)
		}
	}
	return started, nil
}

// checkKeys refuses a key that chose nothing: a mistyped one would erase a namesake, or leave an address.
func (j *copyJob) checkKeys() error {
	for _, key := range slices.Concat(j.Excluded, j.Whole) {
		if slices.Contains(j.Excluded, key) && slices.Contains(j.Whole, key) {
			return errors.New("a match cannot be both excluded and taken whole")
		}
		if !j.metKeys[key] {
			return errors.New("a key is that of no match; a dry run lists the keys")
		}
	}
	return nil
}

func (j *copyJob) rehearse(ctx context.Context, copies []*erasedCopy) error {
	for _, c := range copies {
		out, err := scratch.NewFile()
		if err != nil {
			return err
		}
		err = errors.Join(j.erase(ctx, c, &scratch.Output{File: out.File}), out.Close())
		if err != nil {
			return aboutOneOf(copies, c, err)
		}
	}
	return j.checkKeys()
}

func (j *copyJob) erase(
	ctx context.Context,
	c *erasedCopy,
	out *scratch.Output,
	along ...verify.Extension,
) (err error) {
	c.result = &Erasure{DryRun: j.DryRun}
	plan := anonymize.Plan{Runs: j.runs, KeepHashes: j.KeepHashes, Name: cmp.Or(c.path, "the copy"), Extensions: along}
	if j.DryRun || len(j.Excluded)+len(j.Whole) > 0 {
		plan.Found = func(found *anonymize.Matches) { j.noteMatches(c.result, found) }
	}
	if c.options, err = j.optionsFor(ctx, c.source); err != nil {
		return err
	}
	var whole *statement.Attestation
	if j.cases != nil {
		whole, c.attestations, err = anonymize.CopyForCases(ctx, c.source, out.File, j.cases, plan, c.options)
	} else {
		whole, err = anonymize.CopyContext(ctx, c.source, out.File, plan, c.options)
		c.attestations = []*statement.Attestation{whole}
	}
	if err != nil {
		return err
	}
	c.result.Attestation = withoutPins(whole)
	return nil
}

// optionsFor leaves out keys that are for another of the ledgers, since an unused key is a doubt.
func (j *copyJob) optionsFor(ctx context.Context, source string) (anonymize.Options, error) {
	options := j.options
	if !j.several || len(options.Verify.Keys) == 0 {
		return options, nil
	}
	result, err := checkFiles(ctx, options.Verify, source)
	if err != nil {
		return options, err
	}
	if slices.ContainsFunc(result.Tallies, func(t finding.Tally) bool { return t.Code == finding.Unused }) {
		options.Verify.Keys = nil
	}
	return options, nil
}

func (j *copyJob) write(ctx context.Context, c *erasedCopy) error {
	sealer := new(verify.Sealer)
	defer func() { _ = sealer.Close() }()
	if err := j.erase(ctx, c, c.files[0], sealer.Extension); err != nil {
		return err
	}
	c.result.StillHolding = stillHolding(c.result.Attestation)
	written := func(kind, fingerprint string) {
		number := len(c.result.Written) + 1
		name := j.options.Subjects.Hide(c.files[number-1].Path, "output %d", number)
		c.result.Written = append(c.result.Written, WrittenFile{kind, name, fingerprint})
	}
	written("copy", "")
	var all []*erasure.Attestation
	for i, attestation := range c.attestations {
		signed, err := anonymize.Sign(c.files[i+1], attestation, j.signer)
		if err != nil {
			return err
		}
		all = append(all, signed)
		written("attestation", signed.Fingerprint)
	}
	last := len(c.files) - 1
	fingerprint, err := j.seal(ctx, c, sealer, all)
	if errors.Is(err, seal.ErrFailedLedger) {
		c.result.Unsealed = "No seal was written: with its old hashes the copy fails, " +
			"and only an upheld attestation accounts for that."
		c.files = c.files[:last]
		return nil
	}
	written("seal", fingerprint)
	return err
}

// seal seals the copy as verify sees it with its attestations. The sealer has read along with the check of
// the copy, which is enough if that verified by itself, and no attestation can bring back a doubt.
func (j *copyJob) seal(
	ctx context.Context, c *erasedCopy, sealer *verify.Sealer, signed []*erasure.Attestation,
) (fingerprint string, err error) {
	read, own := c.options.Verify, c.attestations[0]
	standsAlone := own.After.Verdict == string(finding.Verified) && len(own.Pins.Carried) == 0
	if !standsAlone || len(read.Attestations) > 0 {
		options := verify.Options{
			Writer:       read.Writer,
			Table:        read.Table,
			Keys:         read.Keys,
			Attestations: slices.Concat(read.Attestations, signed),
			Extensions:   []verify.Extension{sealer.Extension},
		}
		if _, err := checkFiles(ctx, options, c.files[0].Name()); err != nil {
			return "", err
		}
	}
	return sealer.Write(c.files[len(c.files)-1], j.signer, j.Program, time.Now())
}

func stillHolding(a *statement.Attestation) (names []string) {
	residue := func(kind string) bool {
		return slices.ContainsFunc(a.Findings, func(f finding.Finding) bool {
			return (f.Code == finding.LiveResidue || f.Code == finding.FileResidue) && cmp.Or(f.Ledger, "after") == kind
		})
	}
	for _, input := range a.Inputs {
		switch {
		case input.Kind == "before":
			names = append(names, input.Name+" (the original, which was not changed)")
		case input.Kind == "sidecar":
			names = append(names, input.Name+" (a part of the original)")
		case input.Kind == "seal":
			names = append(names, input.Name+" (digests that can confirm a guess)")
		case residue(input.Kind):
			names = append(names, input.Name+" (see live-residue)")
		}
	}
	return append(names, "any backup or earlier export of the original, and the list of identifiers if there is one")
}
