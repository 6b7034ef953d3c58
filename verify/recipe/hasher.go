package recipe

import (
	"bytes"
	"cmp"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe/digests"
	"ledgerproof/verify/recipe/jsonpath"
)

// Hasher recomputes one Hash of a recipe on one goroutine.
type Hasher struct {
	*Hash
	digester *digests.Digester
	place    jsonpath.Place
	forms    []*node
	encode   func(dst, raw []byte) []byte
	// matched is the form that matched last.
	matched *node
	// preimage and encoded are those of the last computation.
	preimage, encoded []byte
}

// Hasher compiles the chain's own hash for the rows that are read by d.
func (r *Recipe) Hasher(d *ledger.Description, keys [][]byte) *Hasher {
	return newHasher(&r.Hash, d, r.Link, keys)
}

func newHasher(h *Hash, d *ledger.Description, link string, keys [][]byte) *Hasher {
	made := &Hasher{Hash: h, digester: digests.New(h.Digest, keys), place: jsonpath.PlaceOf(d, h.Field)}
	for _, e := range digests.Encodings {
		if e.Name == cmp.Or(h.Encoding, "hex") {
			made.encode = e.Append
		}
	}
	for _, form := range h.forms() {
		made.forms = append(made.forms, compile(form, d, link))
	}
	return made
}

// ready reports whether the preimage is known and any key that it needs was given.
func (h *Hasher) ready() bool { return len(h.forms) > 0 && h.digester.Keys() > 0 }

// encodeDigest returns the hash of h.preimage as the writer stores it.
func (h *Hasher) encodeDigest(key int) []byte {
	h.encoded = h.encode(append(h.encoded[:0], h.Prefix...), h.digester.Sum(key, h.preimage))
	if h.Length > 0 {
		h.encoded = h.encoded[:min(len(h.encoded), len(h.Prefix)+h.Length)]
	}
	return h.encoded
}

// Matches reports whether any form gives the wanted hash under any key.
func (h *Hasher) Matches(s Subject, wanted *formats.Value) bool {
	for _, form := range h.forms {
		if !form.applies(s.Row) {
			continue
		}
		h.preimage, _ = form.appendText(h.preimage[:0], s)
		for key := range h.digester.Keys() {
			if bytes.Equal(h.encodeDigest(key), wanted.Text) {
				h.digester.Prefer(key) // The next record most likely has this key too.
				h.matched = form
				return true
			}
		}
	}
	return false
}

// build sets h.preimage by the first form that applies.
func (h *Hasher) build(s Subject) {
	chosen := h.forms[0]
	for _, form := range h.forms {
		if form.applies(s.Row) {
			chosen = form
			break
		}
	}
	h.preimage, _ = chosen.appendText(h.preimage[:0], s)
}

// compute returns the hash that the writer would give the record today.
func (h *Hasher) compute(s Subject) []byte {
	h.build(s)
	return h.encodeDigest(0)
}

// matchesStored reports whether the record matches the hash that it stores.
func (h *Hasher) matchesStored(s Subject) bool { return h.MatchesAnyEmpty(s, h.place.In(s.Row)) }

// MatchesAnyEmpty is matches for a record whose container may have lost what its empty cells were.
func (h *Hasher) MatchesAnyEmpty(s Subject, wanted *formats.Value) bool {
	matches := func() bool { return h.Matches(s, wanted) }
	return matches() || s.Row.Table.Columns != nil && varyEmptyCells(s.Row, matches)
}

// varyEmptyCells tries each meaning of the empty cells: a table cannot tell
// null from absent, and CSV neither of them from the empty text.
func varyEmptyCells(row *ledger.Row, matches func() bool) bool {
	meanings := []formats.Value{{Kind: formats.Absent}, {Kind: formats.Null}, {Kind: formats.String}}
	if !row.Table.Untyped {
		meanings = meanings[:2]
	}
	var cells []*formats.Value
	for i := range row.Items {
		if v := &row.Items[i]; v.Kind == formats.Null || v.Empty() && len(meanings) == 3 {
			cells = append(cells, v)
		}
	}
	mark := row.Mark()
	try := func(varied []*formats.Value, meaning formats.Value) bool {
		defer row.Restore(row.Mark())
		for _, v := range varied {
			row.Replace(v, meaning)
		}
		return matches()
	}
	defer row.Restore(mark)
	// All cells alike come first, and then all but one.
	const mostVaried = 24
	for _, usual := range meanings[:min(len(meanings), len(cells)*len(meanings))] {
		for _, v := range cells {
			row.Replace(v, usual)
		}
		if matches() {
			return true
		}
		for i := 0; i < min(len(cells), mostVaried) && len(cells) > 1; i++ {
			for _, other := range meanings {
				if other.Kind != usual.Kind && try(cells[i:i+1], other) {
					return true
				}
			}
		}
	}
	return false
}

// stored pairs a record with the link that it stores.
func (r *Recipe) stored(row *ledger.Row) Subject { return r.Linked(row, row.Role(field.RoleLink)) }

// Linked pairs a record with a link, or with what the writer hashes in place of an empty one.
func (r *Recipe) Linked(row *ledger.Row, link *formats.Value) Subject {
	if r.EmptyLink != "" && link.Empty() {
		link = new(formats.Text(r.EmptyLink))
	}
	return Subject{row, link}
}
