package verify

import (
	"cmp"
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// ends remembers the first and the last record of the chain while it is read,
// which saves reading a database a second time.
type ends struct {
	first, last end
}

type end struct {
	known    bool
	index    int
	seq      int64
	id, hash []byte
}

func (e *end) take(row *ledger.Row, entry *ledger.Entry) {
	e.known, e.index, e.seq = true, row.Index, entry.Seq
	e.id = append(e.id[:0], row.Role(field.RoleID).Text...)
	e.hash = append(e.hash[:0], row.Hash()...)
}

func (s *ends) visitor(c *ledger.Records) func() ledger.Visitor {
	return func() ledger.Visitor {
		var own ends
		return ledger.Visitor{
			Row: func(row *ledger.Row, e *ledger.Entry) {
				if !own.first.known || c.BySequence && e.Seq < own.first.seq {
					own.first.take(row, e)
				}
				if !own.last.known || !c.BySequence || e.Seq >= own.last.seq {
					own.last.take(row, e)
				}
			},
			Commit: func() error {
				if own.first.known && (!s.first.known || c.BySequence && own.first.seq < s.first.seq) {
					s.first, own.first = own.first, s.first
				}
				if own.last.known && (!s.last.known || !c.BySequence || own.last.seq >= s.last.seq) {
					s.last, own.last = own.last, s.last
				}
				own.first.known, own.last.known = false, false
				return nil
			},
		}
	}
}

// complete reads the two records again if the order turned out otherwise.
func (s *ends) complete(c *ledger.Records) error {
	if c.Len() == 0 || c.Position(s.first.index) == 1 && c.Position(s.last.index) == c.Len() {
		return nil
	}
	return c.Each(func(position int) bool {
		return position == 1 || position == c.Len()
	}, func(row *ledger.Row, e *ledger.Entry) error {
		if row.Position == 1 {
			s.first.take(row, e)
		}
		if row.Position == c.Len() {
			s.last.take(row, e)
		}
		return nil
	})
}

func (e *end) name(position int) string {
	return cmp.Or(field.Identifier(&formats.Value{Kind: formats.String, Text: e.id}), strconv.Itoa(position))
}

func (s *ends) head() string { return field.Digest(&formats.Value{Text: s.last.hash}) }
