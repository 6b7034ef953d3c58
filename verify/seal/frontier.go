package seal

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"sort"
	"sync"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// Frontier is what the next records of a growing ledger may link to. It serves as a seal does in Continue,
// but is not signed, and the cost of using it does not follow the number of records or runs.
//
// Most open ends are in a sorted index, which its owner stores. Opened and Closed are the changes since then.
type Frontier struct {
	Head   string `json:"head"`
	Number int64  `json:"number"`
	Opened []byte `json:"opened"`
	Closed []byte `json:"closed"`
}

const (
	endSize = len(endTag{})
	// mostChanges keeps a stored Frontier below 100 KB.
	mostChanges = 4096
)

// Frontier returns where the sealed records end. Its index is empty.
func (s *Seal) Frontier() (Frontier, error) {
	ends, err := s.readEnds()
	return Frontier{Head: s.Head, Number: s.Number, Opened: joinEnds(ends)}, err
}

// NeedsIndex reports whether it is time for WriteIndex.
func (f *Frontier) NeedsIndex() bool { return len(f.Opened)+len(f.Closed) > mostChanges*endSize }

// WriteIndex writes the index that replaces an old one and the changes since.
func (f *Frontier) WriteIndex(w io.Writer, old io.Reader) error {
	indexed, err := io.ReadAll(old)
	if err != nil {
		return err
	}
	closed := setOfEnds(f.Closed)
	ends := slices.DeleteFunc(splitEnds(indexed), func(end endTag) bool { return closed[end] })
	_, err = w.Write(joinEnds(append(ends, splitEnds(f.Opened)...)))
	f.Opened = nil
	f.Closed = nil
	return err
}

// AsSeal stands in for a trusted seal of the records so far. It has no ends: an Advance joins records to those.
func (f *Frontier) AsSeal(d *ledger.Description) *Seal {
	return &Seal{
		Sealed:    statement.Sealed{Writer: d.Name, Recipe: d.Recipe, Head: f.Head, Number: f.Number},
		Signature: &statement.Signature{Intact: true},
		Trusted:   true,
		source:    new(formats.Source),
		table:     io.NewSectionReader(bytes.NewReader(nil), 0, 0),
	}
}

// Advance moves a Frontier over the records of one check.
type Advance struct {
	index *io.SectionReader

	mu             sync.Mutex
	number         int64
	opened, closed map[endTag]bool
	hashes, links  []endTag
}

// Advance starts from the frontier, which it leaves as it is.
func (f *Frontier) Advance(index *io.SectionReader) *Advance {
	return &Advance{index: index, number: f.Number, opened: setOfEnds(f.Opened), closed: setOfEnds(f.Closed)}
}

// Visitor marks the records that link to an open end. Each end is given to one record only.
func (a *Advance) Visitor() ledger.Visitor {
	var previous endTag
	return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
		if e.Has(ledger.Skipped) {
			return
		}
		hash := endTagOf(row.Hash())
		link := endTagOf(row.Role(field.RoleLink).Text)
		a.mu.Lock()
		defer a.mu.Unlock()
		if e.Link != 0 && link != previous {
			joined, err := a.take(link)
			if err != nil {
				row.Abort(err)
			}
			e.Set(ledger.Joined, joined)
		}
		a.links = append(a.links, link)
		if e.Hash != 0 {
			a.hashes = append(a.hashes, hash)
		}
		if e.Has(ledger.HasSeq) {
			a.number = max(a.number, e.Seq)
		}
		previous = hash
	}}
}

// take closes an end, and reports whether it was open.
func (a *Advance) take(end endTag) (found bool, err error) {
	if a.opened[end] {
		delete(a.opened, end)
		return true, nil
	}
	if a.closed[end] {
		return false, nil
	}
	var stored endTag
	_, found = sort.Find(int(a.index.Size())/endSize, func(i int) int {
		_, readErr := a.index.ReadAt(stored[:], int64(i*endSize))
		err = errors.Join(err, readErr)
		return compareEnds(end, stored)
	})
	if found {
		a.closed[end] = true
	}
	return found, err
}

// Frontier returns where the checked records end. It goes with the same index.
func (a *Advance) Frontier(head string) Frontier {
	for _, hash := range a.hashes {
		a.opened[hash] = true
	}
	for _, link := range a.links {
		delete(a.opened, link)
	}
	return Frontier{
		Head:   head,
		Number: a.number,
		Opened: joinEnds(slices.Collect(maps.Keys(a.opened))),
		Closed: joinEnds(slices.Collect(maps.Keys(a.closed))),
	}
}

func compareEnds(a, b endTag) int { return bytes.Compare(a[:], b[:]) }

// joinEnds sorts the ends, and returns their bytes.
func joinEnds(ends []endTag) []byte {
	slices.SortFunc(ends, compareEnds)
	joined := make([]byte, 0, len(ends)*endSize)
	for _, end := range ends {
		joined = append(joined, end[:]...)
	}
	return joined
}

func splitEnds(joined []byte) []endTag {
	ends := make([]endTag, len(joined)/endSize)
	for i := range ends {
		ends[i] = endTag(joined[i*endSize:])
	}
	return ends
}

func setOfEnds(joined []byte) map[endTag]bool {
	set := map[endTag]bool{}
	for _, end := range splitEnds(joined) {
		set[end] = true
	}
	return set
}
