package verify

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// pin is an entry of ledger.ErasurePins.Redacted: a record as an erasure left it.
type pin struct {
	digest   *Digest
	position int
	// erased are the groups that the erasure changed.
	erased Groups
}

// AppendPin appends an entry of ledger.ErasurePins.Redacted.
func AppendPin(pins []byte, d *Digest, position int, changed Groups) []byte {
	pins = append(pins, d[:]...)
	pins = binary.BigEndian.AppendUint32(pins, uint32(position))
	return append(pins, byte(changed&erasable))
}

func (a *Attestation) pinSize() int {
	if a.version1 {
		return DigestSize + 4
	}
	return DigestSize + 5
}

func (a *Attestation) pin(i int) pin {
	entry := a.Pins.Redacted[i*a.pinSize():][:a.pinSize()]
	p := pin{(*Digest)(entry), int(binary.BigEndian.Uint32(entry[DigestSize:])), erasable}
	if !a.version1 {
		p.erased &= Groups(entry[DigestSize+4])
	}
	return p
}

// FixState sets the pins' State and IDs from the digests of a ledger's records, under the pins' salt.
func FixState(pins *statement.ErasureDigests, records int, digestAt func(position int) *Digest) {
	pins.State = sumOfDigests(records, digestAt)
	pins.IDs = sumOfIDs(records, func(position int) IDTag { return digestAt(position).ID() })
}

func sumOfDigests(records int, digestAt func(position int) *Digest) []byte {
	sum := sha256.New()
	for position := 1; position <= records; position++ {
		sum.Write(digestAt(position)[:])
	}
	return sum.Sum(nil)
}

func sumOfIDs(records int, idAt func(position int) IDTag) []byte {
	sum := sha256.New()
	for position := 1; position <= records; position++ {
		id := idAt(position)
		sum.Write(id[:])
	}
	return sum.Sum(nil)
}

// Digests reads the ledger again, for the digest of each record under a salt.
func (l *Ledger) Digests(salt []byte) (digestAt func(position int) *Digest, err error) {
	digests := new(compact.Column[Digest])
	err = l.Revisit(nil, func() ledger.Visitor {
		digester := NewDigester(salt, l.Description, nil)
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			*digests.At(row.Position) = digester.Digest(row)
		}}
	})
	return digests.At, err
}

// Left reports whether a checked ledger starts with the records that this erasure left, in every field.
func (a *Attestation) Left(l *Ledger) (bool, error) {
	if a.version1 {
		// It has no digest of its records, so only the very file will do.
		inputs := l.Result.Inputs
		hasSidecar := slices.ContainsFunc(inputs, func(input Input) bool { return input.Kind == "sidecar" })
		return !hasSidecar && a.attestsFile(inputs[0].SHA256), nil
	}
	if l.Len() < a.After.Records {
		return false, nil
	}
	digestAt, err := l.Digests(a.Pins.Salt)
	if err != nil {
		return false, err
	}
	return bytes.Equal(sumOfDigests(a.After.Records, digestAt), a.Pins.State), nil
}

// attestsFile reports whether a file alone is the erased export. A -wal file beside it could change any row.
func (a *Attestation) attestsFile(sha256 string) bool {
	return a.Digest("after") == sha256 && a.Digest("sidecar") == ""
}
