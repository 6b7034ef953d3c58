package hashing

import (
	"crypto/hmac"
	"crypto/sha256"
	"hash"
)

// Keyring computes HMAC-SHA256 under several keys, for one goroutine.
type Keyring struct {
	macs []hash.Hash
	sum  []byte
}

// NewKeyring prepares the keys.
func NewKeyring(keys [][]byte) *Keyring {
	k := new(Keyring)
	for _, key := range keys {
		k.macs = append(k.macs, hmac.New(sha256.New, key))
	}
	return k
}

// Signed reports whether the hex signature matches under any key. That key moves
// to the front, since the next record will most likely have it too.
func (k *Keyring) Signed(text, signature []byte) bool {
	for i := range k.macs {
		k.macs[0], k.macs[i] = k.macs[i], k.macs[0]
		if digest := k.Sign(text); digest.Is(signature) {
			return true
		}
	}
	return false
}

// Sign returns the HMAC under the key that matched last.
func (k *Keyring) Sign(text []byte) (digest Hex) {
	k.macs[0].Reset()
	k.macs[0].Write(text)
	k.sum = k.macs[0].Sum(k.sum[:0])
	digest.set(k.sum)
	return digest
}
