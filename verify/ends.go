package verify

import (
	"regexp"
	"strings"

	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// ends remembers the first and the last record of the chain while it is read,
// which saves reading a database a second time.
type ends struct {
	first, last end
	reach       reach
}

type end struct {
	known          bool
	index          int
	seq            int64
	id, hash, time []byte
}

func (e *end) take(row *ledger.Row, entry *ledger.Entry) {
	e.known, e.index, e.seq = true, row.Index, entry.Seq
	e.id = append(e.id[:0], row.Role(field.RoleID).Text...)
	e.hash = append(e.hash[:0], row.Hash()...)
	e.time = append(e.time[:0], row.Role(field.RoleTime).Text...)
}

func (s *ends) visitor(c *ledger.Chain) func() ledger.Visitor {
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
func (s *ends) complete(c *ledger.Chain) error {
	if c.Len() == 0 || c.Position(s.first.index) == 1 && c.Position(s.last.index) == c.Len() {
		return nil
	}
	return c.Each(func(position int) bool { return position == 1 || position == c.Len() }, func(row *ledger.Row, e *ledger.Entry) error {
		if row.Position == 1 {
			s.first.take(row, e)
		}
		if row.Position == c.Len() {
			s.last.take(row, e)
		}
		return nil
	})
}

var writersTime = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$`)

var epochTime = regexp.MustCompile(`^\d{9,}(\.\d+)?$`)

// respelledTime names the time column if it is not as programs write it.
func (s *ends) respelledTime(d *ledger.Description) []string {
	if path := d.Path(field.RoleTime); path != nil && !writersTime.Match(s.first.time) && !epochTime.Match(s.first.time) {
		return []string{strings.Join(path, ".")}
	}
	return nil
}

func (r *run) judgeExpectations() {
	o := r.options
	tested := len(o.EarlierHeads)
	if o.ExpectCount != nil {
		tested++
		r.compareCount(*o.ExpectCount)
	}
	if o.ExpectHead != "" {
		tested++
		r.compareHead(o.ExpectHead)
	}
	for _, head := range o.EarlierHeads {
		r.compareEarlierHead(head)
	}
	p := finding.Procedure{Name: "Compare with a reference held elsewhere", Tested: tested, Codes: []finding.Code{finding.ExpectationMissed},
		Formula: "The number of records and the last record's hash equal the expected ones; each earlier head is some record's hash."}
	if tested == 0 {
		p.Skipped = "No expected count or head was given."
	}
	r.Procedures = append(r.Procedures, p)
}

func (r *run) compareCount(expected int) {
	found := words.Thousands(r.Len())
	if expected != r.Len() {
		r.Report(0, finding.ExpectationMissed, "Expected %s, found %s.", words.Plural(expected, "record"), found)
		return
	}
	r.References = append(r.References, "The count equals the expected "+found+". A count pins no content.")
	r.ends.reach.count = true
}

func (r *run) compareHead(head string) {
	if r.Len() == 0 || r.positionOf(head) != r.Len() {
		r.missHead(head, "The last record's hash is not the expected head.")
		return
	}
	r.References = append(r.References, "The head equals the expected one. "+r.HeadCovers)
	r.ends.reach.lastHead = true
	r.ends.reach.heads = append(r.ends.reach.heads, r.Len())
}

func (r *run) compareEarlierHead(head string) {
	position := r.positionOf(head)
	if position == 0 {
		r.missHead(head, "No record has the earlier head.")
		return
	}
	r.References = append(r.References, "The earlier head "+head+" is the hash at position "+words.Thousands(position)+
		". It pins what a head there would, and none of the "+words.Plural(r.Len()-position, "record")+" after it.")
	r.ends.reach.heads = append(r.ends.reach.heads, position)
}

func (r *run) missHead(head, message string) {
	f := finding.New(finding.ExpectationMissed, "%s", message)
	if position := r.positionOf(head); position > 0 {
		f.Message += " The record at position " + words.Thousands(position) + " has it, so the ledger has grown since."
	}
	f.Stored, f.Recomputed = r.ends.head(), head
	r.Add(f)
}

// positionOf returns the last position that has the hash, as typed or in lower case.
func (r *run) positionOf(hash string) int {
	typed, lower := compact.TagOf([]byte(hash)), compact.TagOf([]byte(strings.ToLower(hash)))
	for position := r.Len(); position > 0 && typed != 0; position-- {
		if tag := r.At(position).Hash; tag == typed || tag == lower {
			return position
		}
	}
	return 0
}
