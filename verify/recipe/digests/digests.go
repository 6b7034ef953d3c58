// Package digests computes the digests that a recipe can name, and reads them as writers store them.
package digests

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
)

var algorithms = map[string]func() hash.Hash{
	"sha256": sha256.New, "sha512": sha512.New, "sha3-256": func() hash.Hash { return sha3.New256() },
}

// Encoding is a way to write a digest as text.
type Encoding struct {
	Name string
	// Append appends the text of a digest.
	Append func(dst, raw []byte) []byte
	decode func(string) ([]byte, error)
}

// Encodings lists them, the most common first.
var Encodings = []Encoding{
	{"hex", hex.AppendEncode, hex.DecodeString},
	{"hex-upper", appendUpperHex, hex.DecodeString},
	{"base64", base64.StdEncoding.AppendEncode, base64.StdEncoding.DecodeString},
	{"base64url", base64.URLEncoding.AppendEncode, base64.URLEncoding.DecodeString},
	{"base64url-unpadded", base64.RawURLEncoding.AppendEncode, base64.RawURLEncoding.DecodeString},
	{"base64-unpadded", base64.RawStdEncoding.AppendEncode, base64.RawStdEncoding.DecodeString},
}

func appendUpperHex(dst, raw []byte) []byte {
	return append(dst, bytes.ToUpper(hex.AppendEncode(nil, raw))...)
}

var digestPrefix = regexp.MustCompile(`^(?:[A-Za-z][\w-]{0,19}:){1,2}|^0x|^(?i:sha\d+)[-=_]`)

// WithoutPrefix takes a label such as sha256: from the start of a text.
func WithoutPrefix(text []byte) []byte { return text[len(digestPrefix.Find(text)):] }

// Form is how a digest is stored, apart from its encoding.
type Form struct {
	Prefix string
	// Length is 0 unless the digest is cut short.
	Length int
}

// Decode returns the bytes of a text, or nil if it does not look like a digest.
func Decode(text []byte) []byte {
	_, raw := Read(text)
	return raw
}

// Read is decodeDigest that also returns the form.
func Read(text []byte) (form Form, raw []byte) {
	const shortest, longest = 16, 180
	if len(text) < shortest || len(text) > longest {
		return form, nil
	}
	form.Prefix = string(digestPrefix.Find(text))
	body := string(text[len(form.Prefix):])
	for _, e := range Encodings {
		switch raw := e.Read(body); {
		case len(raw) == sha256.Size || len(raw) == sha512.Size:
			return form, raw
		case e.Name == "hex" && len(raw) >= shortest/2 && len(raw) < sha256.Size:
			form.Length = len(body)
			return form, raw
		}
	}
	return form, nil
}

// Read returns the bytes of a text that is exactly as the encoding writes them, or nil.
func (e Encoding) Read(text string) []byte {
	if raw, err := e.decode(text); err == nil && string(e.Append(nil, raw)) == text {
		return raw
	}
	return nil
}

// Digester computes one kind of digest on one goroutine.
type Digester struct {
	states []hash.Hash // one for each key
	sum    []byte
	// slowness is how many times as long as SHA-256 it takes.
	slowness int
}

var slownesses = map[string]int{"sha256": 1, "sha512": 3, "sha3-256": 5}

// New takes a digest's name in a recipe. Only an HMAC uses the keys.
func New(digest string, keys [][]byte) *Digester {
	name, keyed := strings.CutPrefix(cmp.Or(digest, "sha256"), "hmac-")
	d := &Digester{slowness: slownesses[name]}
	if !keyed {
		d.states = []hash.Hash{algorithms[name]()}
		return d
	}
	for _, key := range keys {
		d.states = append(d.states, hmac.New(algorithms[name], key))
	}
	return d
}

// Work is what one digest counts against the budget of a search.
func (d *Digester) Work(length int) int { return d.slowness * (1 + length/256) }

// Keys is how many keys there are to try: 1 for a digest that needs none.
func (d *Digester) Keys() int { return len(d.states) }

// Prefer makes a key the first.
func (d *Digester) Prefer(key int) { d.states[0], d.states[key] = d.states[key], d.states[0] }

// Sum returns the digest under a key. It lasts until the next call.
func (d *Digester) Sum(key int, preimage []byte) []byte {
	state := d.states[key]
	state.Reset()
	state.Write(preimage)
	d.sum = state.Sum(d.sum[:0])
	return d.sum
}
