package recipe

import (
	"bytes"
	"cmp"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// hasher recomputes one Hash of a recipe on one goroutine.
type hasher struct {
	*Hash
	digester *digester
	place    place
	forms    []*node
	encode   func(dst, raw []byte) []byte
	// matched is the form that matched last.
	matched *node
	// preimage and encoded are those of the last computation.
	preimage, encoded []byte
}

// Hasher compiles the chain's own hash for the rows that are read by d.
func (r *Recipe) Hasher(d *ledger.Description, keys [][]byte) *hasher {
	return newHasher(&r.Hash, d, r.Link, keys)
}

func newHasher(h *Hash, d *ledger.Description, link string, keys [][]byte) *hasher {
	made := &hasher{Hash: h, digester: newDigester(h.Digest, keys), place: placeOf(d, h.Field)}
	for _, e := range encodings {
		if e.name == cmp.Or(h.Encoding, "hex") {
			made.encode = e.append
		}
	}
	for _, form := range h.forms() {
		made.forms = append(made.forms, compile(form, d, link))
	}
	return made
}

// ready reports whether the preimage is known and any key that it needs was given.
func (h *hasher) ready() bool { return len(h.forms) > 0 && h.digester.Keys() > 0 }

// encodeDigest returns the hash of h.preimage as the writer stores it.
func (h *hasher) encodeDigest(key int) []byte {
	h.encoded = h.encode(append(h.encoded[:0], h.Prefix...), h.digester.digest(key, h.preimage))
	if h.Length > 0 {
		h.encoded = h.encoded[:min(len(h.encoded), len(h.Prefix)+h.Length)]
	}
	return h.encoded
}

// matches reports whether any form gives the wanted hash under any key.
func (h *hasher) matches(s subject, wanted *formats.Value) bool {
	for _, form := range h.forms {
		if !form.applies(s.row) {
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
func (h *hasher) build(s subject) {
	chosen := h.forms[0]
	for _, form := range h.forms {
		if form.applies(s.row) {
			chosen = form
			break
		}
	}
	h.preimage, _ = chosen.appendText(h.preimage[:0], s)
}

// compute returns the hash that the writer would give the record today.
func (h *hasher) compute(s subject) []byte {
	h.build(s)
	return h.encodeDigest(0)
}

// holds reports whether the record matches the hash that it stores.
func (h *hasher) holds(s subject) bool { return h.gives(s, h.place.in(s.row)) }

// gives is matches for a record whose container may have lost what its empty cells were.
func (h *hasher) gives(s subject, wanted *formats.Value) bool {
	matches := func() bool { return h.matches(s, wanted) }
	return matches() || s.row.Table.Columns != nil && varyEmptyCells(s.row, matches)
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
func (r *Recipe) stored(row *ledger.Row) subject { return r.linked(row, row.Role(field.RoleLink)) }

// linked pairs a record with a link, or with what the writer hashes in place of an empty one.
func (r *Recipe) linked(row *ledger.Row, link *formats.Value) subject {
	if r.EmptyLink != "" && link.Empty() {
		link = new(formats.Text(r.EmptyLink))
	}
	return subject{row, link}
}
