package casetest

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"ledgerproof/internal/sign"
	"ledgerproof/verify"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// Signer makes a new identity.
func Signer(t testing.TB) ledger.Signer {
	signer, err := sign.Generate("Test signer", sign.P256, time.Now())
	check(t, err)
	return signer
}

// TrustedSeal seals a ledger under the identity of whoever checks it later.
func TrustedSeal(t testing.TB, options verify.Options, file string) *seal.Seal {
	signer := Signer(t)
	return sealAs(t, options, file, signer, signer)
}

// UntrustedSeal seals a ledger under an identity that whoever checks it later does not know.
func UntrustedSeal(t testing.TB, options verify.Options, file string) *seal.Seal {
	return sealAs(t, options, file, Signer(t), Signer(t))
}

func sealAs(t testing.TB, options verify.Options, file string, signer, checker ledger.Signer) *seal.Seal {
	t.Helper()
	sealer := new(verify.Sealer)
	options.Extensions = []verify.Extension{sealer.Extension}
	_, err := verify.Files(options, file)
	check(t, err)
	var written bytes.Buffer
	_, err = sealer.Write(&written, signer, "test", time.Now())
	check(t, errors.Join(err, sealer.Close()))
	read, err := seal.Read(Write(t, "ledger.seal", written.Bytes()))
	check(t, err)
	t.Cleanup(func() { check(t, read.Close()) })
	check(t, read.DecideTrust(statement.Trust{Own: checker.Chain[0]}, "", time.Now()))
	return read
}
