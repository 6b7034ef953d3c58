package verify

import (
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// piece is a file that was checked alone, with what shows whether another continues it.
type piece struct {
	input  formats.Input
	result *Result
	err    error

	writer      string
	first, last ledger.Entry
	bySequence  bool
	// tail has the hashes of its last records, the newest last.
	tail []compact.Tag
	next *piece
}

// mostOverlap is how many records one file may repeat of the one before.
const mostOverlap = 10_000

func (p *piece) summarise(l *Ledger, amongOthers bool) {
	p.result = l.Result
	if !amongOthers || l.Len() == 0 {
		return
	}
	p.writer, p.bySequence = l.Description.Name, l.BySequence
	p.first, p.last = *l.At(1), *l.At(l.Len())
	for position := max(1, l.Len()-mostOverlap); position <= l.Len(); position++ {
		p.tail = append(p.tail, l.At(position).Hash)
	}
}

// continues reports whether a file starts where an earlier one ends, or repeats its last records and goes on.
func (p *piece) continues(earlier *piece) bool {
	if p.writer == "" || p.writer != earlier.writer || p.first.Hash == earlier.first.Hash && len(earlier.tail) > 1 ||
		slices.Contains(earlier.tail, p.last.Hash) {
		return false
	}
	if p.first.Link != 0 && p.first.Link == earlier.last.Hash ||
		p.first.Hash != 0 && slices.Contains(earlier.tail, p.first.Hash) {
		return true
	}
	// Where each run has a chain of its own, the next file may start with any of them, or with a new one.
	numbered := p.bySequence && earlier.bySequence && p.first.Has(ledger.HasSeq) && p.first.Seq == earlier.last.Seq+1
	return numbered && (p.first.Link == 0 || slices.Contains(earlier.tail, p.first.Link))
}

// joinPieces returns the lines of files that continue one another. Their names count for nothing.
func joinPieces(pieces []*piece) (lines [][]*piece) {
	follows := map[*piece]bool{}
	for _, p := range pieces {
		for _, earlier := range pieces {
			if earlier.next == nil && !follows[p] && p.continues(earlier) && !slices.Contains(p.line(), earlier) {
				earlier.next, follows[p] = p, true
			}
		}
	}
	for _, p := range pieces {
		if !follows[p] {
			lines = append(lines, p.line())
		}
	}
	return lines
}

func (p *piece) line() (line []*piece) {
	for ; p != nil; p = p.next {
		line = append(line, p)
	}
	return line
}

// findOverlaps counts, for each file of a chain, the first records that
// end the file before it too, equal in every field.
func findOverlaps(l *Ledger) (overlaps map[*formats.Table]int, err error) {
	for i := 1; i < len(l.Parts); i++ {
		before, part := l.Parts[i-1], l.Parts[i]
		count := sharedHashes(l, before, part)
		if count == 0 {
			continue
		}
		equal, err := areEqual(l, before.First+before.Count-count, part.First, count)
		if err != nil {
			return nil, err
		}
		if equal && overlaps == nil {
			overlaps = map[*formats.Table]int{}
		}
		if equal {
			overlaps[part.Table] = count
		}
	}
	return overlaps, nil
}

func sharedHashes(l *Ledger, before, part *ledger.Part) int {
	end := before.First + before.Count
	for count := 1; count <= min(before.Count, part.Count, mostOverlap); count++ {
		own, other := l.AtIndex(part.First), l.AtIndex(end-count)
		if own.Hash != 0 && own.Hash == other.Hash && own.ID == other.ID {
			return count
		}
	}
	return 0
}

// areEqual compares two stretches of records by their indexes, in the form that no container changes.
func areEqual(l *Ledger, a, b, count int) (bool, error) {
	digests, digester := map[int]seal.Digest{}, seal.NewDigester(nil, l.Description, nil)
	wanted := func(position int) bool {
		index := l.Index(position)
		return index >= a && index < a+count || index >= b && index < b+count
	}
	err := l.Each(wanted, func(row *ledger.Row, _ *ledger.Entry) error {
		digests[row.Index] = digester.Digest(row)
		return nil
	})
	for i := range count {
		if digests[a+i] != digests[b+i] {
			return false, err
		}
	}
	return true, err
}
