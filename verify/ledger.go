package verify

import (
	"errors"
	"io"
	"time"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// Ledger is a checked ledger whose files are still open. Its records can be read again, and its findings not changed.
type Ledger struct {
	*ledger.Records
	Writer  ledger.Writer
	Checker ledger.Checker
	// Comparison is set if there is a seal.
	Comparison *seal.Comparison
	Summary    *Summary
	Result     *Result

	files    openFiles
	handover *formats.Handover
	seam     *seal.Seam
}

// Close releases the files.
func (l *Ledger) Close() error {
	if l.handover == nil {
		return l.files.close()
	}
	return errors.Join(l.files.close(), l.handover.Close())
}

// Sealed reports whether every field of the record at a position was compared with a trusted seal.
func (l *Ledger) Sealed(position int) bool {
	return l.Comparison != nil && l.Comparison.Covers(position)
}

type openFiles []*formats.File

func (files openFiles) close() (err error) {
	for _, f := range files {
		err = errors.Join(err, f.Close())
	}
	return err
}

// Extension reads along with the check of one ledger, once its writer is known. It may
// be called again for the same file, if another writer turns out to fit better.
type Extension func(*Ledger) (Hooks, error)

// Hooks are an extension's parts. Either may be nil.
type Hooks struct {
	// Visitor makes one worker's visitor for the first pass. It sees each row after the writer has.
	Visitor func() ledger.Visitor
	// Finish runs once Ledger.Result is complete.
	Finish func() error
}

// Sealer makes a seal. Add its Extension to the options of a check, and then call Write.
type Sealer struct {
	ledger *Ledger
	draft  *seal.Draft
}

// Extension collects the digests.
func (s *Sealer) Extension(l *Ledger) (_ Hooks, err error) {
	if err := s.Close(); err != nil {
		return Hooks{}, err
	}
	s.ledger = l
	s.draft, err = seal.NewDraft(l.Records)
	return Hooks{Visitor: s.draft.Visitor}, err
}

// Write signs the seal and writes it. It returns the seal's fingerprint.
func (s *Sealer) Write(w io.Writer, signer ledger.Signer, program string, now time.Time) (string, error) {
	result := s.ledger.Result
	checked := seal.Checked{Verdict: result.Verdict, Tallies: result.Tallies, Head: s.ledger.Summary.Head}
	checked.Seam, checked.Comparison = s.ledger.seam, s.ledger.Comparison
	for _, input := range result.Inputs {
		if input.Kind == "ledger" || input.Kind == "sidecar" {
			// A file's name may be personal data, and a seal outlives an erasure.
			checked.Files = append(checked.Files, formats.Checksum{Name: input.Kind, SHA256: input.SHA256})
		}
	}
	return s.draft.Write(w, checked, signer, program, now)
}

// Close removes the temporary file.
func (s *Sealer) Close() error {
	draft := s.draft
	s.draft = nil
	if draft == nil {
		return nil
	}
	return draft.Close()
}
