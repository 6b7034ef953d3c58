package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"ledgerproof/anonymize"
	"ledgerproof/internal/scratch"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

func anonymizeCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "anonymize",
		Usage:     "erase a person or a run in a copy, and attest that",
		ArgsUsage: "LEDGER --out COPY",
		Description: "It replaces erasable text by " + field.Redacted + ", recomputes the chain, tests its own work as attest does, and seals the copy.\n" +
			"The ledger itself is not changed. A failed ledger is refused with 1.\n" + outcomeCodesHelp,
		Flags: slices.Concat(outputFlags("write the erased copy to `FILE`, compressed if that ends in .gz"), []cli.Flag{
			&cli.StringSliceFlag{Name: "run", Usage: "erase all text of the run `ID`; may be repeated", KeepSpace: true},
			switchFlag("keep-hashes", "leave the hashes as they are, though they can confirm a guess at the text"),
			switchFlag("dry-run", "show what would go, and write nothing"),
			textFlag("attestation-out", "write the attestation to `FILE` (default: COPY.attestation.json)"),
			textFlag("seal-out", "write the copy's seal to `FILE` (default: COPY.seal)"),
		}, erasureFlags()),
		Action: withSubjects(func(c *cli.Context, options anonymize.Options) error {
			err := s.anonymize(c, options)
			if errors.Is(err, anonymize.ErrFailedLedger) {
				s.warn("ledgerproof: nothing was written: %v", anonymize.ErrFailedLedger)
				s.conclude(finding.Failed)
				return nil
			}
			return err
		}),
	}
}

func (s *session) anonymize(c *cli.Context, options anonymize.Options) error {
	source, err := oneOperand(c, "ledger")
	if err != nil {
		return err
	}
	plan := anonymize.Plan{Runs: c.StringSlice("run"), KeepHashes: c.Bool("keep-hashes"), Name: cmp.Or(c.String("out"), "the copy")}
	if c.Bool("dry-run") {
		return s.rehearse(c, source, plan, options)
	}
	outputs, err := erasureOutputs(c)
	for _, output := range outputs {
		defer output.Discard()
	}
	if err != nil {
		return err
	}
	signer, err := s.signer(c)
	if err != nil {
		return err
	}
	attestation, err := erasedCopy(source, outputs[0].File, plan, options)
	if err != nil {
		return err
	}
	signed, err := anonymize.Sign(outputs[1], attestation, signer)
	if err != nil {
		return err
	}
	result := &erasureResult{Attestation: attestation, StillHolding: stillHolding(attestation)}
	fingerprints := []string{"", signed.Fingerprint, ""}
	fingerprints[2], err = sealCopy(outputs[0].Name(), outputs[2], signed, signer, options.Verify)
	if errors.Is(err, seal.ErrFailedLedger) {
		result.Unsealed = "No seal was written: with its old hashes the copy fails, and only an upheld attestation accounts for that."
		outputs, err = outputs[:2], nil
	}
	if err == nil {
		err = scratch.Publish(outputs...)
	}
	if err != nil {
		return err
	}
	for i, output := range outputs {
		kind := []string{"copy", "attestation", "seal"}[i]
		result.Written = append(result.Written, writtenFile{kind, options.Subjects.Hide(output.Path, "output %d", i+1), fingerprints[i]})
	}
	s.conclude(erasure.OutcomeVerdict(attestation.Verdict))
	return s.printErasure(c, result)
}

func erasedCopy(source string, out *os.File, plan anonymize.Plan, options anonymize.Options) (*statement.Attestation, error) {
	defer showProgress(&options.Verify)()
	return anonymize.Copy(source, out, plan, options)
}

// rehearse does the whole erasure in a private file, so that it shows exactly what would happen.
func (s *session) rehearse(c *cli.Context, source string, plan anonymize.Plan, options anonymize.Options) error {
	out, err := scratch.NewFile()
	if err != nil {
		return err
	}
	attestation, err := erasedCopy(source, out.File, plan, options)
	if err = errors.Join(err, out.Close()); err != nil {
		return err
	}
	return s.printErasure(c, &erasureResult{Attestation: attestation, DryRun: true})
}

// erasureOutputs starts the copy, its attestation and its seal. The caller discards those that it gets.
func erasureOutputs(c *cli.Context) (outputs []*scratch.Output, err error) {
	out, err := required(c, "out")
	if err != nil {
		return nil, err
	}
	attestation := cmp.Or(c.String("attestation-out"), out+".attestation.json")
	seal := cmp.Or(c.String("seal-out"), out+".seal")
	if err := errors.Join(checkPlainName(attestation), checkPlainName(seal)); err != nil {
		return nil, err
	}
	if scratch.Collide(out, attestation) || scratch.Collide(out, seal) || scratch.Collide(attestation, seal) {
		return nil, errors.New("the copy, its attestation and its seal need three different names")
	}
	for _, path := range []string{out, attestation, seal} {
		output, err := scratch.NewOutput(path, c.Bool("force"), inputPaths(c)...)
		if err != nil {
			return outputs, err
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}

// sealCopy seals the copy as verify sees it with its attestations.
func sealCopy(path string, out *scratch.Output, signed *erasure.Attestation, signer ledger.Signer, read verify.Options) (fingerprint string, err error) {
	sealer := new(verify.Sealer)
	defer func() { _ = sealer.Close() }()
	_, err = verify.Files(verify.Options{Writer: read.Writer, Table: read.Table, Keys: read.Keys,
		Attestations: append(slices.Clip(read.Attestations), signed), Extensions: []verify.Extension{sealer.Extension}}, path)
	if err != nil {
		return "", err
	}
	return sealer.Write(out, signer, version(), time.Now())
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
