package erasure

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// pin is an entry of ledger.ErasurePins.Redacted: a record as an erasure left it.
type pin struct {
	digest   *seal.Digest
	position int
	// erased are the groups that the erasure changed.
	erased seal.Groups
}

// AppendPin appends an entry of ledger.ErasurePins.Redacted.
func AppendPin(pins []byte, d *seal.Digest, position int, changed seal.Groups) []byte {
	pins = append(pins, d[:]...)
	pins = binary.BigEndian.AppendUint32(pins, uint32(position))
	return append(pins, byte(changed&erasable))
}

func (a *Attestation) pinSize() int {
	if a.version1 {
		return seal.DigestSize + 4
	}
	return seal.DigestSize + 5
}

func (a *Attestation) pin(i int) pin {
	entry := a.Pins.Redacted[i*a.pinSize():][:a.pinSize()]
	p := pin{(*seal.Digest)(entry), int(binary.BigEndian.Uint32(entry[seal.DigestSize:])), erasable}
	if !a.version1 {
		p.erased &= seal.Groups(entry[seal.DigestSize+4])
	}
	return p
}

// FixState sets the pins' State and IDs from the digests of a ledger's records, under the pins' salt.
func FixState(pins *statement.ErasureDigests, records int, digestAt func(position int) *seal.Digest) {
	pins.State = sumOfDigests(records, digestAt)
	pins.IDs = sumOfIDs(records, func(position int) seal.IDTag { return digestAt(position).ID() })
}

func sumOfDigests(records int, digestAt func(position int) *seal.Digest) []byte {
	sum := sha256.New()
	for position := 1; position <= records; position++ {
		sum.Write(digestAt(position)[:])
	}
	return sum.Sum(nil)
}

func sumOfIDs(records int, idAt func(position int) seal.IDTag) []byte {
	sum := sha256.New()
	for position := 1; position <= records; position++ {
		id := idAt(position)
		sum.Write(id[:])
	}
	return sum.Sum(nil)
}

// Left reports whether a checked ledger starts with the records that this erasure left, in every field.
func (a *Attestation) Left(l *ledger.Records) (bool, error) {
	if a.version1 {
		// It has no digest of its records, so only the very file will do.
		file := l.Table().File
		checksum, err := file.Source.Checksum()
		return len(file.Sidecars) == 0 && a.attestsFile(checksum.SHA256), err
	}
	if l.Len() < a.After.Records {
		return false, nil
	}
	digestAt, err := seal.Digests(l, a.Pins.Salt)
	if err != nil {
		return false, err
	}
	return bytes.Equal(sumOfDigests(a.After.Records, digestAt), a.Pins.State), nil
}

// attestsFile reports whether a file alone is the erased export. A -wal file beside it could change any row.
func (a *Attestation) attestsFile(sha256 string) bool {
	return a.Digest("after") == sha256 && a.Digest("sidecar") == ""
}
