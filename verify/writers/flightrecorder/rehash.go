package flightrecorder

import (
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rechain"
)

type rehash struct {
	*chainCheck
	hasher
	erasure rechain.Erasure
	// links holds each row's previous_hash by position, if any row was hashed with an ancestor's.
	links map[int]relink
}

type relink struct{ old, now []byte }

// Rehash recomputes each of a row's two hashes if it matched, and keeps every
// link on the row that it led to, so that forks and races stay what they are.
func (c *checker) Rehash(erasure rechain.Erasure) (func(*ledger.Row), error) {
	r := &rehash{chainCheck: &chainCheck{checker: c, parents: c.ByHash()}, erasure: erasure}
	if c.Total(finding.StaleParent) > 0 {
		r.links = map[int]relink{}
	}
	return rechain.Linked(c.Chain, r.parent, r.stamp)
}

func (r *rehash) stamp(row *ledger.Row, e *ledger.Entry, link []byte) (hash []byte) {
	f := row.Fields
	var entryMatched, contentMatched bool
	matches := func() bool {
		entryMatched, contentMatched = r.entryMatches(row), r.contentMatches(row)
		return e.Status() != ledger.Matches || entryMatched && (contentMatched || e.Has(noContentHash))
	}
	row.AsHashed(matches, func() {
		staleLink, stale := r.staleLink(row)
		old, erased := f[previousHash].Text, r.erasure.Erase(row)
		if link != nil {
			row.Replace(f[previousHash], formats.Text(string(link)))
		}
		hashedLink := f[previousHash].Text
		if r.links != nil {
			r.links[row.Position] = relink{slices.Clone(old), slices.Clone(hashedLink)}
		}
		if stale {
			hashedLink = staleLink
		}
		if digest := r.entry(row, hashedLink); (entryMatched || stale) && !digest.Is(f[entryHash].Text) {
			row.Replace(f[entryHash], digest.Value())
			hash = f[entryHash].Text
		}
		if erased && contentMatched && !r.contentMatches(row) {
			row.Replace(f[contentHash], r.content(row, r.milliseconds(row)).Value())
		}
	})
	return hash
}

// staleLink returns what has become of the ancestor's link that a racing thread hashed the row with.
func (r *rehash) staleLink(row *ledger.Row) (link []byte, found bool) {
	if !r.Names(finding.StaleParent, row.Index) {
		return nil, false
	}
	for steps, at := maxWalk, r.parent(row.Position); steps > 0 && at != 0; steps, at = steps-1, r.parent(at) {
		if digest := r.entry(row, r.links[at].old); digest.Is(row.Fields[entryHash].Text) {
			return r.links[at].now, true
		}
	}
	return nil, false
}
