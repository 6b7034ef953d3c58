package seal

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// Use says what a seal showed.
type Use struct {
	Fingerprint string `json:"fingerprint"`
	Signer      string `json:"signer"`
	Time        string `json:"time"`
	Trusted     bool   `json:"trusted"`
	Sealed      int    `json:"sealed"`
	Unchanged   int    `json:"unchanged"`
	Changed     int    `json:"changed"`
	Missing     int    `json:"missing"`
	Unsealed    int    `json:"unsealed"`
	// Pruned counts the oldest sealed records that are gone, where that was allowed.
	Pruned int `json:"pruned,omitzero"`
	// Covered counts the records whose every field was compared with the seal, if it is trusted.
	Covered int `json:"covered"`
}

// Reference names a signed file to those who hold it. Without the file's salt, no guess can rebuild it.
func Reference(salt []byte, fingerprint string) string {
	mac := hmac.New(sha256.New, salt)
	mac.Write([]byte(fingerprint))
	return hex.EncodeToString(mac.Sum(nil))
}

// Reference is how an attestation names this seal.
func (s *Seal) Reference() string { return Reference(s.Salt, s.Fingerprint) }
