package watch

import (
	"context"
	"crypto/sha256"
	"slices"

	"ledgerproof/internal/compact"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// checkAppended checks only what follows the mark. If it does not accept that, the whole must be checked.
func (p *pass) checkAppended(ctx context.Context) (accepted bool, err error) {
	old := p.state.Mark
	file, info, err := openRegular(p.Ledger)
	if err != nil {
		return false, nil
	}
	defer func() { _ = file.Close() }() // it is only read
	t := &text{layout: old.layout, file: file, info: info, encoding: p.Options.Encoding}
	writtenInPlace := info.Size() == old.Size && !info.ModTime().Equal(p.state.Modified)
	if writtenInPlace || !t.has(old) {
		return false, nil
	}
	end, err := t.finishedEnd(ctx, old.End)
	if err != nil {
		return false, nil
	}
	if end == old.End && info.Size() == old.Size {
		return true, nil
	}
	next := p.state
	next.Modified = info.ModTime()
	next.Mark, err = t.markAt(end)
	if err != nil {
		return false, nil
	}
	event := Event{Kind: eventWaiting}
	if end > old.End {
		event, accepted = p.advance(ctx, t.between(old.End, end), &next)
		if !accepted || !t.has(next.Mark) {
			return false, nil
		}
	}
	if err := p.save(next); err != nil {
		return false, err
	}
	return true, p.tell(event)
}

// advance checks new records, and moves a state past them.
func (p *pass) advance(ctx context.Context, appended *view, next *state) (event Event, accepted bool) {
	if isBlank(appended) {
		return Event{Kind: eventUnchanged}, true
	}
	ends, err := p.folder.openIndex(next.Index)
	if err != nil {
		return event, false
	}
	defer ends.close()
	var advance *seal.Advance
	options := p.Options
	options.Writer = p.writer
	options.Continues = next.Frontier.AsSeal(p.writer.Describe())
	options.Extensions = []verify.Extension{func(*verify.Ledger) (verify.Hooks, error) {
		advance = next.Frontier.Advance(ends.SectionReader)
		return verify.Hooks{Visitor: advance.Visitor}, nil
	}}
	l, err := verify.Open(ctx, options, appended)
	if err != nil {
		return event, false
	}
	defer func() { _ = l.Close() }() // it is only read
	findings := weighty(l, true)
	if next.ManyChains && l.ByHash().First(compact.TagOf(l.Past.Head)) == 0 {
		// The place in the file shows that these records come next, though each may start a chain of its own.
		isUnjoined := func(f finding.Finding) bool { return f.Code == finding.SeamUnconfirmed }
		findings = slices.DeleteFunc(findings, isUnjoined)
	}
	isNew := func(f finding.Finding) bool {
		return f.Code == finding.SeamUnconfirmed || !slices.Contains(next.Doubts, f.Code)
	}
	if l.Len() == 0 || slices.ContainsFunc(findings, isNew) {
		return event, false
	}
	if next.Unsealed.add(l, nil, l.Len()) != nil {
		return event, false
	}
	findings = firstOf(findings)
	for i := range findings {
		findings[i].Place = "" // lines were counted from the mark
		if findings[i].Position > 0 {
			findings[i].Position += next.Records
		}
	}
	next.Records += l.Len()
	next.Frontier = advance.Frontier(l.Summary.Head)
	return Event{Kind: eventAppended, New: l.Len(), Findings: findings}, true
}

// isBlank reports whether only the line end has come that the last record lacked.
func isBlank(v *view) bool {
	rest := make([]byte, len("\r\n")+1)
	n, _ := v.content.ReadAt(rest, 0) // a short read is what is asked for
	return string(rest[:n]) == "\n" || string(rest[:n]) == "\r\n"
}

// unsealed fixes every field of the records that were checked since the last seal.
type unsealed struct {
	Count  int               `json:"count"`
	Digest [sha256.Size]byte `json:"digest"`
}

// add takes in the first records, in the order of the file, of those that are wanted.
func (u *unsealed) add(l *verify.Ledger, wanted func(position int) bool, count int) error {
	digester := seal.NewDigester(nil, l.Description, nil)
	limit := u.Count + count
	return l.Each(wanted, func(row *ledger.Row, _ *ledger.Entry) error {
		if u.Count < limit {
			digest := digester.Digest(row)
			u.Digest = sha256.Sum256(slices.Concat(u.Digest[:], digest[:]))
			u.Count++
		}
		return nil
	})
}
