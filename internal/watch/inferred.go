package watch

import (
	"context"
	"slices"

	"ledgerproof/verify/finding"
)

// enoughToInfer is from how many records on an inferred recipe is kept. Fewer may fit a wrong one, or none.
const enoughToInfer = 8

// shouldInferAgain reports whether there is now more to infer from, and the old
// recipe has shown that nothing was changed or removed since it was sealed.
func (p *pass) shouldInferAgain(c *checked) bool {
	s := &p.state
	if !s.isSealed() || !c.Description.Inferred || p.Options.Writer != nil || s.EarlierRecords > 0 {
		return false
	}
	hasMore := s.Records < enoughToInfer && c.Len() > s.Records || len(p.Options.Keys) > s.Keys
	isLoss := func(f finding.Finding) bool {
		return f.Code == finding.ChangedSinceCheck || f.Code == finding.WriterChanged
	}
	use := c.Summary.Seal
	return hasMore && use.Changed == 0 && use.Missing == 0 && !slices.ContainsFunc(c.findings, isLoss)
}

// inferAgain checks the ledger as if for the first time.
func (p *pass) inferAgain(ctx context.Context, live *snapshot) error {
	kept := p.writer
	p.writer = nil
	c := &checked{file: live}
	defer c.close()
	err := p.check(ctx, c, storedSeal{}, storedSeal{})
	p.writer = kept
	if err != nil {
		return err
	}
	return p.accept(c, live)
}
