package recipe

import (
	"bytes"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rechain"
	"ledgerproof/verify/recipe/jsonpath"
)

// Rehash recomputes, after an erasure, the hashes and links that matched.
func (c *checker) Rehash(erasure rechain.Erasure) (func(*ledger.Row), error) {
	byHash := c.ByHash()
	parent := func(position int) int {
		if c.follows(position) {
			return c.parent(position)
		}
		if target := byHash.First(c.At(position).Link); target < position {
			return target
		}
		return 0
	}
	if c.implied {
		if err := c.keepHashes(nil); err != nil {
			return nil, err
		}
	}
	r := &rehasher{checker: c, Erasure: erasure, all: c.hashers()}
	for _, path := range c.hashCopies() {
		r.copies = append(r.copies, jsonpath.PlaceOf(c.Description, path))
	}
	return rechain.Linked(c.Chain, parent, r.stamp)
}

type rehasher struct {
	*checker
	rechain.Erasure
	all    []*Hasher
	copies []jsonpath.Place
}

func (r *rehasher) stamp(row *ledger.Row, _ *ledger.Entry, link []byte) []byte {
	if r.Hash.Field == "" {
		return r.stampLine(row, link)
	}
	s := r.subjectOf(r.all[0], row)
	before := bytes.Clone(row.Hash())
	// Each hash is recomputed by the form with which it matched.
	forms := make([]*node, len(r.all))
	matched := func() bool {
		for i, h := range r.all {
			forms[i] = nil
			if h.ready() && h.matchesStored(s) {
				forms[i] = h.matched
			}
		}
		return forms[0] != nil
	}
	row.AsHashed(matched, func() {
		erased := r.Erase(row)
		if link != nil {
			s.Previous = text(link)
			row.Replace(row.Role(field.RoleLink), *s.Previous)
		}
		if erased || link != nil {
			r.restamp(s, forms)
		}
	})
	if bytes.Equal(before, row.Hash()) {
		return nil
	}
	for _, copied := range r.copies {
		if v := copied.In(row); bytes.Equal(v.Text, before) {
			row.Replace(v, *text(row.Hash()))
		}
	}
	return row.Hash()
}

// restamp goes round twice, as the chain's hash may cover a further one, or the other way round.
func (r *rehasher) restamp(s Subject, forms []*node) {
	for range min(len(forms), 2) {
		for i, h := range slices.Backward(r.all) {
			if forms[i] != nil {
				h.preimage, _ = forms[i].appendText(h.preimage[:0], s)
				s.Row.Replace(h.place.In(s.Row), formats.Text(string(h.encodeDigest(0))))
			}
		}
	}
}

// stampLine is stamp for a writer that stores a record's hash only in the next link.
func (r *rehasher) stampLine(row *ledger.Row, link []byte) []byte {
	erased := r.Erase(row)
	if !erased && link == nil {
		return nil
	}
	if link != nil {
		row.Replace(row.Role(field.RoleLink), *text(link))
	}
	stored := row.Raw
	defer func() { row.Raw = stored }()
	if row.Table.Traits().RawLines {
		row.Raw = r.Text(row)
	}
	return row.Hash()
}
