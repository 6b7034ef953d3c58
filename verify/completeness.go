package verify

import (
	"ledgerproof/internal/compact"
	"ledgerproof/verify/ledger"
)

// Completeness says how far things outside the file show that no record is missing from its end.
type Completeness string

// The degrees of completeness, the weakest first.
const (
	// Unpinned means that nothing outside the file agrees with it.
	Unpinned Completeness = "none"
	// PinnedInPart means that the pins are not known to reach every record.
	PinnedInPart Completeness = "part"
	// PinnedEarlier means that they reach every record, and do not say that the ledger ends there.
	PinnedEarlier Completeness = "earlier"
	// Complete means that an expected count or head says where the whole ledger ends.
	Complete Completeness = "full"
)

// CompletenessLimit says what could be missing without showing. It is empty for a complete ledger.
func (s *Summary) CompletenessLimit() string {
	switch {
	case len(s.Pins) == 0:
		return "Completeness is not established: nothing outside the file pins it, " +
			"so records cut from the end would not show."
	case s.Completeness == Complete:
		return ""
	case s.Completeness == PinnedEarlier:
		return "Every record here is pinned. Records that were written after the reference was taken, " +
			"and then cut from the end, would not show."
	}
	return "Completeness is not established beyond the pinned records: " +
		"any others could be cut from the end, and it would not show."
}

// reach is what the expected count and heads were found to pin.
type reach struct {
	count, lastHead bool
	// heads are the positions of the expected and the earlier heads.
	heads []int
}

func (r *run) completeness() Completeness {
	switch {
	case len(r.chain.References) == 0:
		return Unpinned
	case r.reach.count:
		return Complete
	case !r.allPinned():
		return PinnedInPart
	case r.reach.lastHead:
		return Complete
	}
	return PinnedEarlier
}

func (r *run) allPinned() bool {
	behindHead := r.behindHeads()
	for position := 1; position <= r.Len(); position++ {
		if !behindHead[position] && !r.Sealed(position) {
			return false
		}
	}
	return true
}

// behindHeads marks, by position, the records that the links lead back through from a pinned head.
// Where each run has a chain of its own, that is one run.
func (r *run) behindHeads() []bool {
	behind := make([]bool, r.Len()+1)
	byHash := r.ByHash()
	for _, head := range r.reach.heads {
		for position := head; position > 0 && !behind[position]; position = r.linkedFrom(position, byHash) {
			behind[position] = true
			// Some writers store a hash only in the next record, so the head is all that can confirm the last one.
			confirmedByHead := position == head && r.Description.Hash != nil
			if !confirmedByHead && r.At(position).Status() != ledger.Matches && !r.At(position).Has(ledger.Attested) {
				break
			}
		}
	}
	return behind
}

// linkedFrom returns the position that a record links to, or 0.
func (r *run) linkedFrom(position int, byHash *compact.Lookup) int {
	link := r.At(position).Link
	switch {
	case link == 0 || position == 1:
		return 0
	case r.At(position-1).Hash == link:
		return position - 1
	}
	return byHash.First(link)
}
