package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ledgerproof/internal/scratch"
	"ledgerproof/internal/sign"
	"ledgerproof/verify"
)

// SealRequest names one ledger to seal, which may be several rotated files, or an engagement that lists several.
type SealRequest struct {
	VerifyRequest
	// Output is a file or, for listed ledgers, a folder.
	Output Output
	Signer Signer
	// Program is the version that the seal states.
	Program string
}

// Sealed is a result and its seals. A failed ledger has none.
type Sealed struct {
	Result *verify.Result `json:"Result"`
	// Path and Fingerprint are those of the one seal, unless an engagement lists the ledgers.
	Path        string        `json:"seal,omitempty"`
	Fingerprint string        `json:"fingerprint,omitempty"`
	Seals       []WrittenSeal `json:"seals"`
	Signer      string        `json:"-"`
}

// WrittenSeal says where a ledger's seal is.
type WrittenSeal struct {
	Ledger      string          `json:"ledger"`
	Path        string          `json:"seal"`
	Fingerprint string          `json:"fingerprint"`
	Summary     *verify.Summary `json:"-"`
}

// sealing is a seal that waits for its check.
type sealing struct {
	verify.Sealer
	output Output
}

// Seal checks ledgers and writes a seal for each that has not failed.
func Seal(ctx context.Context, request SealRequest) (*Sealed, error) {
	job, err := request.prepare()
	if err != nil {
		return nil, err
	}
	defer job.release()
	sealings, err := job.addSealers(request.Output)
	if err != nil {
		return nil, err
	}
	for _, s := range sealings {
		defer func() { _ = s.Close() }()
	}
	signer, err := request.Signer.Load()
	if err != nil {
		return nil, err
	}
	sealed := &Sealed{Signer: sign.Name(signer.Chain[0])}
	if sealed.Result, err = job.run(ctx); err != nil {
		return nil, err
	}
	var files []*scratch.Output
	for i, s := range sealings {
		l := sealed.Result.Ledgers[i] // the listed ones come first
		if l.Verdict == verify.Failed || l.Error != "" {
			continue
		}
		file, err := s.start(job.options.Listed != nil)
		if err != nil {
			return nil, err
		}
		defer file.Discard()
		fingerprint, err := s.Write(file, signer, request.Program, time.Now())
		if err != nil {
			return nil, err
		}
		files, sealed.Seals = append(files, file), append(sealed.Seals, WrittenSeal{l.Name, file.Path, fingerprint, l})
	}
	if job.options.Listed == nil && files != nil {
		sealed.Path, sealed.Fingerprint = files[0].Path, sealed.Seals[0].Fingerprint
	}
	return sealed, scratch.Publish(files...)
}

// addSealers refuses an output that could not be written, before any work.
func (j *checkJob) addSealers(output Output) (sealings []*sealing, err error) {
	add := func(options *verify.Options, output Output) error {
		s := &sealing{output: output}
		sealings, options.Extensions = append(sealings, s), append(options.Extensions, s.Extension)
		return output.CheckPlain()
	}
	output = j.guard(output)
	if j.options.Listed == nil {
		j.options.OneLedger = true
		err := add(&j.options, output)
		return sealings, err
	}
	for i := range j.options.Listed {
		listed := &j.options.Listed[i]
		path := filepath.Join(output.Path, fileName(listed.Name)+".seal.json")
		if slices.ContainsFunc(sealings, func(s *sealing) bool { return scratch.Collide(s.output.Path, path) }) {
			return nil, fmt.Errorf("two ledgers would have the seal %s; give them names that differ more", path)
		}
		if err := add(&listed.Options, output.At(path)); err != nil {
			return nil, err
		}
	}
	return sealings, nil
}

func (s *sealing) start(inFolder bool) (*scratch.Output, error) {
	if inFolder {
		if err := os.MkdirAll(filepath.Dir(s.output.Path), 0o750); err != nil {
			return nil, err
		}
	}
	return s.output.Start()
}
