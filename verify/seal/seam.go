package seal

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// Seam is where a ledger's records follow sealed ones that are not in the file.
// It tells the writer what came before, so that the writer's own rules decide there as anywhere else.
type Seam struct {
	seal   *Seal
	ledger *ledger.Chain
	usable bool
	ends   []endTag
	// open has each end, and whether a record links to it.
	open map[endTag]*atomic.Bool
}

// Continue starts the check of a ledger that holds only records after the sealed ones.
// Its Visitor takes part in the first pass, Prepare comes before the writer's check, and Check after it.
func Continue(chain *ledger.Chain, s *Seal) (*Seam, error) {
	seam := &Seam{seal: s, ledger: chain, usable: s.fits(chain.Description), open: map[endTag]*atomic.Bool{}}
	if !seam.usable {
		return seam, nil
	}
	var err error
	seam.ends, err = s.readEnds()
	for _, end := range seam.ends {
		seam.open[end] = new(atomic.Bool)
	}
	return seam, err
}

// Visitor marks the records that link to a sealed end.
func (s *Seam) Visitor() ledger.Visitor {
	return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
		if continued := s.open[endTagOf(row.Role(field.RoleLink).Text)]; continued != nil && e.Link != 0 {
			e.Flags |= ledger.Joined
			continued.Store(true)
		}
	}}
}

// Prepare tells the writer where the sealed records ended.
func (s *Seam) Prepare() {
	l, sealed := s.ledger, s.seal
	if !s.usable {
		return
	}
	l.Past.Known, l.Past.Head, l.Past.Number = true, []byte(sealed.Head), sealed.Number
	if !sealed.version1 || l.Len() == 0 {
		return
	}
	l.Past.OnlyHead = true
	if sealed.Verdict == finding.Verified && sealed.Container.Traits().WholeTables && !l.At(1).Has(ledger.Joined) {
		l.Past.Number = int64(sealed.Records)
	} else {
		l.Past.Number = max(0, l.At(1).Seq-1)
	}
}

// Check reports a start that does not join.
func (s *Seam) Check() error {
	l := s.ledger
	s.seal.reportDistrust(l)
	p := finding.Procedure{
		Name:    "Join the start to the sealed end",
		Formula: "The first record, and that of each open run, links to a hash with which the sealed records ended.",
		Codes: []finding.Code{finding.SeamBroken, finding.SeamUnconfirmed, finding.SealUntrusted,
			finding.WriterChanged},
	}
	if s.usable {
		p.Tested = l.Count(ledger.Joined)
		acceptJoined(l)
		s.checkStart()
	} else {
		p.Skipped = "The seal is altered, or is for another writer."
	}
	l.Procedures = append(l.Procedures, p)
	return s.seal.source.Unchanged()
}

// acceptJoined withdraws what a writer says of a chain's first link if that leads to a sealed record.
func acceptJoined(l *ledger.Chain) {
	for position := 1; position <= l.Len(); position++ {
		if !l.At(position).Has(ledger.Joined) || l.At(position).Has(ledger.AfterGap) {
			continue
		}
		if !l.Description.NumberedDensely {
			l.WithdrawAt(position, finding.Slice)
		}
		if position == 1 {
			l.WithdrawAt(position, finding.BrokenLink)
		}
	}
}

func (s *Seam) checkStart() {
	l := s.ledger
	if l.Len() == 0 || l.At(1).Has(ledger.Joined) {
		return
	}
	first, expected := l.At(1), l.Past.Number+1
	numbered := first.Has(ledger.HasSeq) && l.Past.Number > 0
	switch {
	case l.ByHash().First(compact.TagOf(l.Past.Head)) != 0:
		l.Report(0, finding.SeamUnconfirmed, "The file holds the sealed records too. Compare it with the seal instead.")
	case numbered && first.Seq != expected:
		l.Report(1, finding.SeamBroken, "The sealed records end with id %d, and this file starts with id %d, "+
			"which links to none of them.", l.Past.Number, first.Seq)
	case l.Names(finding.Slice, l.Index(1)) && !l.Description.NumberedDensely:
		l.WithdrawAt(1, finding.Slice)
		l.Report(1, finding.SeamBroken, "The first record links to no hash with which the sealed records ended.")
	case l.Count(ledger.Joined) == 0 && l.Total(finding.BrokenLink) == 0:
		l.Report(0, finding.SeamUnconfirmed, "No record links to a sealed one.")
	}
}

// Line lists the sealed periods before this ledger, the oldest first.
func (s *Seam) Line() []statement.Period {
	if !s.usable {
		return nil
	}
	return s.seal.Line()
}

// Limits says what the seam does not show.
func (s *Seam) Limits() []string {
	if !s.usable {
		return nil
	}
	return []string{fmt.Sprintf("This check starts after the %s that %s sealed on %s. It shows nothing of those, "+
		"nor that they are still kept.", words.Plural(s.seal.Records, "record"), s.seal.Signer(),
		s.seal.Time.Format(time.DateOnly))}
}

// stillOpen returns the sealed ends that no record of this ledger has continued.
func (s *Seam) stillOpen() []endTag {
	return slices.DeleteFunc(slices.Clone(s.ends), func(end endTag) bool { return s.open[end].Load() })
}
