package recipe

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"regexp"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

var algorithms = map[string]func() hash.Hash{
	"sha256": sha256.New, "sha512": sha512.New, "sha3-256": func() hash.Hash { return sha3.New256() },
}

type encoding struct {
	name   string
	append func(dst, raw []byte) []byte
	decode func(string) ([]byte, error)
}

var encodings = []encoding{
	{"hex", hex.AppendEncode, hex.DecodeString},
	{"hex-upper", func(dst, raw []byte) []byte { return append(dst, bytes.ToUpper(hex.AppendEncode(nil, raw))...) }, hex.DecodeString},
	{"base64", base64.StdEncoding.AppendEncode, base64.StdEncoding.DecodeString},
	{"base64url", base64.URLEncoding.AppendEncode, base64.URLEncoding.DecodeString},
	{"base64url-unpadded", base64.RawURLEncoding.AppendEncode, base64.RawURLEncoding.DecodeString},
	{"base64-unpadded", base64.RawStdEncoding.AppendEncode, base64.RawStdEncoding.DecodeString},
}

var digestPrefix = regexp.MustCompile(`^(?:[A-Za-z][\w-]{0,19}:){1,2}|^0x|^(?i:sha\d+)[-=_]`)

// readDigest returns the prefix and length of a text and its bytes, or nil if it does not look like a digest.
func readDigest(text []byte) (form Hash, raw []byte) {
	const shortest, longest = 16, 180
	if len(text) < shortest || len(text) > longest {
		return form, nil
	}
	form.Prefix = string(digestPrefix.Find(text))
	body := string(text[len(form.Prefix):])
	for _, e := range encodings {
		switch raw := e.read(body); {
		case len(raw) == sha256.Size || len(raw) == sha512.Size:
			return form, raw
		case e.name == "hex" && len(raw) >= shortest/2 && len(raw) < sha256.Size:
			form.Length = len(body)
			return form, raw
		}
	}
	return form, nil
}

// read returns the bytes of a text that is exactly as the encoding writes them, or nil.
func (e encoding) read(text string) []byte {
	if raw, err := e.decode(text); err == nil && string(e.append(nil, raw)) == text {
		return raw
	}
	return nil
}

// digester computes one kind of digest on one goroutine.
type digester struct {
	states []hash.Hash // one for each key
	sum    []byte
	// slowness is how many times as long as SHA-256 it takes.
	slowness int
}

func newDigester(digest string, keys [][]byte) digester {
	name, keyed := strings.CutPrefix(cmp.Or(digest, "sha256"), "hmac-")
	d := digester{slowness: map[string]int{"sha256": 1, "sha512": 3, "sha3-256": 5}[name]}
	if !keyed {
		d.states = []hash.Hash{algorithms[name]()}
		return d
	}
	for _, key := range keys {
		d.states = append(d.states, hmac.New(algorithms[name], key))
	}
	return d
}

// work is what one digest counts against the budget of a search.
func (d *digester) work(length int) int { return d.slowness * (1 + length/256) }

func (d *digester) digest(key int, preimage []byte) []byte {
	state := d.states[key]
	state.Reset()
	state.Write(preimage)
	d.sum = state.Sum(d.sum[:0])
	return d.sum
}

// hasher recomputes one Hash of a recipe on one goroutine.
type hasher struct {
	*Hash
	digester
	place  place
	forms  []*node
	encode func(dst, raw []byte) []byte
	// matched is the form that held last.
	matched *node
	// preimage and encoded are those of the last computation.
	preimage, encoded []byte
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
func (h *hasher) ready() bool { return len(h.forms) > 0 && len(h.states) > 0 }

// encodeDigest returns the hash of h.preimage as the writer stores it.
func (h *hasher) encodeDigest(key int) []byte {
	h.encoded = h.encode(append(h.encoded[:0], h.Prefix...), h.digest(key, h.preimage))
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
		for key := range h.states {
			if bytes.Equal(h.encodeDigest(key), wanted.Text) {
				// The next record most likely has this key too.
				h.states[0], h.states[key] = h.states[key], h.states[0]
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
	return h.matches(s, wanted) || s.row.Table.Columns != nil && varyEmptyCells(s.row, func() bool { return h.matches(s, wanted) })
}

// varyEmptyCells tries each meaning of the empty cells: a table cannot tell
// null from absent, and CSV neither of them from the empty text.
func varyEmptyCells(row *ledger.Row, holds func() bool) bool {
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
		return holds()
	}
	defer row.Restore(mark)
	// All cells alike come first, and then all but one.
	const mostVaried = 24
	for _, usual := range meanings[:min(len(meanings), len(cells)*len(meanings))] {
		for _, v := range cells {
			row.Replace(v, usual)
		}
		if holds() {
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
