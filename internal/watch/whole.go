package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// checked is a whole file after its check, ready to be sealed.
type checked struct {
	*verify.Ledger
	file   *snapshot
	sealer *verify.Sealer
	seals  []*seal.Seal
	// isNext is set if the file was checked as the one after the present file.
	isNext bool
	// findings are the failures and then the doubts.
	findings []finding.Finding
}

// checkAsPresent checks a file as the one that has been watched so far.
func (p *pass) checkAsPresent(ctx context.Context, file *snapshot) (*checked, error) {
	c := &checked{file: file}
	err := p.check(ctx, c, p.state.Earlier, p.state.Seal)
	if err == nil && p.state.Unsealed.Count > 0 && !c.failed() {
		err = c.compareUnsealed(p.state.Unsealed)
	}
	return c.unless(err)
}

// checkAsNext checks a file as the one that follows it.
func (p *pass) checkAsNext(ctx context.Context, file *snapshot) (*checked, error) {
	c := &checked{file: file, isNext: true}
	return c.unless(p.check(ctx, c, p.state.Seal, storedSeal{}))
}

func (c *checked) unless(err error) (*checked, error) {
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (p *pass) check(ctx context.Context, c *checked, earlier, own storedSeal) (err error) {
	options := p.Options
	c.sealer = new(verify.Sealer)
	options.Extensions = []verify.Extension{c.sealer.Extension}
	options.Continues, err = p.openSeal(earlier)
	if err != nil {
		return err
	}
	options.Seal, err = p.openSeal(own)
	c.seals = []*seal.Seal{options.Continues, options.Seal}
	if err != nil {
		return err
	}
	if options.Seal != nil && options.Continues != nil {
		options.Seal.StartsLater = false // the earlier seal itself accounts for the start
	}
	if p.writer != nil {
		options.Writer = p.writer
	}
	c.Ledger, err = verify.Open(ctx, options, c.file.view)
	if err != nil && p.writer != nil && c.file.path == p.Ledger {
		c.Ledger, err = checkAsAnother(ctx, options, c.file, err)
	}
	if err != nil {
		return err
	}
	if c.file.text != nil && !c.file.text.has(c.file.mark) {
		return errBusy
	}
	c.findings = weighty(c.Ledger, c.file.text != nil)
	return nil
}

// checkAsAnother lets the seal fail a file that another writer's ledger has replaced. Otherwise the cause stands.
func checkAsAnother(ctx context.Context, options verify.Options, file *snapshot, cause error) (*verify.Ledger, error) {
	options.Writer = nil
	l, err := verify.Open(ctx, options, file.view)
	if err != nil {
		return nil, cause
	}
	if l.Total(finding.WriterChanged) == 0 {
		return nil, errors.Join(cause, l.Close())
	}
	return l, nil
}

// weighty returns the failures and doubts, less those that only say that a ledger is being written or was rotated.
func weighty(l *verify.Ledger, growing bool) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(l.Result.Findings), func(f finding.Finding) bool {
		switch {
		case f.Severity != finding.Doubt:
			return f.Severity == finding.Note
		case f.Code == finding.SeamUnconfirmed:
			return l.Description.NumberedDensely && numberedNext(l)
		case growing && f.Position > 0 && f.Position == l.Len() && f.Missing != nil:
			return f.Missing.From > l.At(l.Len()).Seq // the rest of a batch is still to come
		}
		return false
	})
}

// numberedNext reports whether the first record has the id after the last sealed one.
func numberedNext(l *verify.Ledger) bool {
	return l.Len() > 0 && l.Past.Number > 0 && l.At(1).Has(ledger.HasSeq) && l.At(1).Seq == l.Past.Number+1
}

// compareUnsealed looks for the records that were checked after the seal was made.
func (c *checked) compareUnsealed(expected unsealed) error {
	var found unsealed
	isUnsealed := func(position int) bool { return c.Comparison.Match(c.Index(position)).Sealed == 0 }
	if err := found.add(c.Ledger, isUnsealed, expected.Count); err != nil {
		return err
	}
	records := words.Plural(expected.Count, "record")
	changed := "Something has changed in the " + records + " checked since the last seal."
	switch {
	case found == expected:
	case found.Count < expected.Count:
		f := finding.New(finding.ChangedSinceCheck, "Checked since the last seal: %s. The file now has %s of them.",
			records, words.Thousands(found.Count))
		c.findings = slices.Insert(c.findings, 0, f)
	case c.Description.Rewind != nil:
		f := finding.New(finding.CompletedOrChanged, "%s", changed)
		c.findings = append(c.findings, f)
	default:
		f := finding.New(finding.ChangedSinceCheck, "%s", changed)
		c.findings = slices.Insert(c.findings, 0, f)
	}
	return nil
}

func (c *checked) failed() bool {
	return len(c.findings) > 0 && c.findings[0].Severity == finding.Failure
}

func (c *checked) failure() error { return &failure{file: c.file.path, findings: c.findings} }

// hasSealedRecords reports whether any record of the last seal is in the file, changed or not.
func (c *checked) hasSealedRecords() bool {
	return c.Summary.Seal != nil && c.Summary.Seal.Missing < c.Summary.Seal.Sealed
}

// isLasting reports whether a doubt comes from what renewing the seal forgets, or from the choice of the rules.
func (c *checked) isLasting(code finding.Code) bool {
	switch code {
	case finding.SealRedacted, finding.ErasureUnconfirmed, finding.IDReused, finding.CompletedOrChanged,
		finding.ForeignRecipe:
		return true
	case finding.ColumnMissing:
		return c.Summary.Seal != nil && c.Summary.Seal.Covered < c.Summary.Seal.Unchanged
	}
	return false
}

func (c *checked) close() {
	// All of these were only read, or are temporary.
	if c.Ledger != nil {
		_ = c.Close()
	}
	_ = c.sealer.Close()
	for _, s := range c.seals {
		if s != nil {
			_ = s.Close()
		}
	}
}

// accept seals a checked file and makes it the present one, unless it has failed. Live is the ledger's own file.
func (p *pass) accept(c *checked, live *snapshot) error {
	if c.failed() {
		return c.failure()
	}
	old := p.state
	next := old
	if c.isNext {
		next.Earlier = storedSeal{fmt.Sprintf("until-%012d%s", old.total(), sealEnding), old.Seal.Fingerprint}
		next.EarlierRecords = old.total()
		if err := p.folder.keep(old.Seal.Name, next.Earlier.Name); err != nil {
			return err
		}
	}
	next.describe(c, live)
	if err := p.writeSeal(c, &next); err != nil {
		return err
	}
	if err := p.save(next); err != nil {
		return err
	}
	p.writer = c.Writer
	if c.isNext {
		kept := p.folder.path(next.Earlier.Name)
		err := p.tell(Event{Kind: eventRotated, File: c.file.path, Seal: kept, Fingerprint: next.Earlier.Fingerprint})
		if err != nil {
			return err
		}
	}
	return p.tell(Event{
		Kind:        eventSealed,
		File:        c.file.path,
		New:         max(0, next.total()-old.total()),
		Seal:        p.folder.path(next.Seal.Name),
		Fingerprint: next.Seal.Fingerprint,
		Findings:    firstOf(c.findings),
	})
}

func (s *state) describe(c *checked, live *snapshot) {
	s.Writer = c.Description.Name
	s.Recipe = c.Description.Recipe
	s.Keys = c.Summary.Keys
	s.Rechecked = time.Now().UTC()
	s.Records = c.Len()
	s.Unsealed = unsealed{}
	s.Modified = c.file.modified
	s.Stamp = live.stamp
	s.Mark = c.file.mark
	s.RotatedTo = ""
	s.RotatedStamp = ""
	if c.Description.Inferred && s.total() < enoughToInfer {
		s.Mark = nil // the recipe is not settled, so each change is checked whole
	}
	if c.file != live {
		s.Stamp = "" // the ledger's own file is still to be checked
		s.Mark = nil
		s.RotatedTo = c.file.path
		s.RotatedStamp = c.file.stamp
	}
	s.Lasting = withDoubts(s.Lasting, c.findings, c.isLasting)
	s.Doubts = withDoubts(s.Lasting, c.findings, func(finding.Code) bool { return true })
}

func (p *pass) writeSeal(c *checked, next *state) error {
	signer, err := p.Signer()
	if err != nil {
		return err
	}
	// With a state there from the start, a seal without one shows that the state was removed.
	if !p.state.isSealed() {
		if err := p.save(p.state); err != nil {
			return err
		}
	}
	next.Seal.Name = newName(sealEnding)
	err = p.folder.write(next.Seal.Name, func(w io.Writer) (err error) {
		next.Seal.Fingerprint, err = c.sealer.Write(w, signer, p.Program, time.Now())
		return err
	})
	if err != nil {
		return err
	}
	next.Index = ""
	next.Frontier = seal.Frontier{Head: c.Summary.Head}
	if next.Mark == nil {
		return nil
	}
	written, err := p.openSeal(next.Seal)
	if err != nil {
		return err
	}
	next.ManyChains = written.Ends > 1
	next.Frontier, err = written.Frontier()
	return errors.Join(err, written.Close())
}
