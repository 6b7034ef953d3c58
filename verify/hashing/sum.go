// Package hashing computes the SHA-256 and HMAC digests that writers store, in their hex form.
package hashing

import (
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"hash"

	"ledgerproof/formats"
)

// Hex is a SHA-256 digest in lower-case hex.
type Hex [64]byte

// Sum returns the SHA-256 of text.
func Sum(text []byte) (digest Hex) {
	sum := sha256.Sum256(text)
	digest.set(sum[:])
	return digest
}

// set is hex.Encode for four bytes at a time.
func (h *Hex) set(sum []byte) {
	const ones = 0x0101010101010101
	for i := range 8 {
		w := uint64(binary.BigEndian.Uint32(sum[4*i:]))
		w = (w | w<<16) & 0x0000FFFF0000FFFF
		w = (w | w<<8) & 0x00FF00FF00FF00FF
		w = (w | w<<4) & (0x0F * ones)
		letters := (w + 6*ones) >> 4 & ones
		binary.BigEndian.PutUint64(h[8*i:], w+'0'*ones+letters*('a'-'0'-10))
	}
}

// Is reports whether the digest is this text.
func (h *Hex) Is(text []byte) bool { return string(h[:]) == string(text) }

// Prefix hashes several texts that start alike, and their start only once.
type Prefix struct {
	hash       savableHash
	state, sum []byte
}

// savableHash is what crypto/sha256 documents its hash to be.
type savableHash interface {
	hash.Hash
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

// Start sets the start.
func (p *Prefix) Start(text []byte) {
	if p.hash == nil {
		p.hash = sha256.New().(savableHash)
	}
	p.hash.Reset()
	p.hash.Write(text)
	p.state, _ = p.hash.AppendBinary(p.state[:0]) // never fails
}

// Finish returns the SHA-256 of the start followed by text.
func (p *Prefix) Finish(text []byte) (digest Hex) {
	_ = p.hash.UnmarshalBinary(p.state) // it is the hash's own
	p.hash.Write(text)
	p.sum = p.hash.Sum(p.sum[:0])
	digest.set(p.sum)
	return digest
}

// Value returns the digest as a string value.
func (h Hex) Value() formats.Value { return formats.Value{Kind: formats.String, Text: h[:]} }
