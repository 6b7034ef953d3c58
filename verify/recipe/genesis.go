package recipe

import (
	"bytes"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/recipe/digests"
)

// IsGenesis reports whether a link starts a chain.
func (r *Recipe) IsGenesis(link []byte) bool {
	if r.Genesis != nil {
		return slices.ContainsFunc(r.Genesis, func(genesis string) bool { return genesis == string(link) })
	}
	link = bytes.TrimPrefix(link, []byte(r.Hash.Prefix))
	return len(bytes.TrimLeft(link, "0")) == 0 ||
		len(link) == len("genesis") && bytes.EqualFold(link, []byte("genesis"))
}

// Geneses lists the first links to try where none is stored.
func (r *Recipe) Geneses() []*formats.Value {
	texts := r.Genesis
	if texts == nil {
		zeros := strings.Repeat("0", 64)
		texts = []string{"", zeros, "genesis", "GENESIS", "Genesis", "0", r.Hash.Prefix + zeros, zeros + zeros}
		for _, label := range []string{"", "genesis", "GENESIS"} {
			sum := hashing.Sum([]byte(label))
			texts = append(texts, r.Hash.Prefix+string(sum[:]))
		}
	}
	var links []*formats.Value
	for _, genesis := range texts {
		links = append(links, new(formats.Text(genesis)))
		if genesis == "" {
			links = append(links, null, formats.None)
		}
	}
	return links
}

// isUnlike is true of a link that cannot be the hash of a record, and so cannot hide a missing start.
// hash is what the link's own record stores, if the writer stores any.
func (h *Hash) isUnlike(link, hash []byte) bool {
	body := bytes.TrimPrefix(link, []byte(h.Prefix))
	alphabet := hexDigits
	if strings.HasPrefix(h.Encoding, "base64") {
		alphabet = base64Digits
		if len(bytes.Trim(body, "A=")) == 0 {
			return true // zero bytes
		}
	}
	// Nearly every link passes this test, which spares decoding it.
	if len(link) == len(hash) && len(bytes.TrimLeft(body, alphabet)) == 0 {
		return false
	}
	return digests.Decode(link) == nil
}

const (
	hexDigits    = "0123456789abcdefABCDEF"
	base64Digits = hexDigits + "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ+/-_="
)

// CanOnlyStart reports whether a link is a usual genesis, or else is no digest and has another length than hash.
// It decides the genesis of an inferred recipe, whose text seals depend on, so it must not take in more.
func (h *Hash) CanOnlyStart(link, hash []byte) bool {
	usual := Recipe{Hash: *h}
	isLink := func(genesis *formats.Value) bool { return bytes.Equal(genesis.Text, link) }
	if usual.IsGenesis(link) || slices.ContainsFunc(slices.Concat(usual.Geneses(), new(Recipe).Geneses()), isLink) {
		return true
	}
	return len(link) != len(h.Prefix)+h.Length && len(link) != len(hash) && digests.Decode(link) == nil
}
