package app

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"ledgerproof/internal/scratch"
	"ledgerproof/internal/sign"
)

// NewKeyRequest describes a self-signed identity to make.
type NewKeyRequest struct {
	// Name is the signer's, as reports show it. It may be empty.
	Name   string
	Type   sign.KeyType
	Output Output
}

// KeyFacts describe an identity.
type KeyFacts struct {
	File string `json:"file"`
	*SignerFacts
	Key          string `json:"key"`
	Certificates int    `json:"certificates"`
	// Problem says why the identity cannot sign today.
	Problem string `json:"problem,omitempty"`
}

// NewKey makes an identity and stores it.
func NewKey(request NewKeyRequest) (*KeyFacts, error) {
	out := request.Output
	if err := CheckPlainName(out.Path); err != nil {
		return nil, err
	}
	if err := scratch.CheckOutput(out.Path, out.Replace); err != nil {
		return nil, fmt.Errorf("%w\nWhat a replaced identity signed is trusted only with its certificate: "+
			"keep that with `ledgerproof key export`", err)
	}
	id, err := sign.Generate(cmp.Or(request.Name, defaultSignerName), request.Type, time.Now())
	if err != nil {
		return nil, err
	}
	if err := id.Save(out.Path, out.Replace); err != nil {
		return nil, err
	}
	return describeKey(out.Path, id), nil
}

// ShowKey describes the identity that would sign.
func ShowKey(signer Signer) (*KeyFacts, error) {
	id, path, err := signer.existing()
	if err != nil {
		return nil, err
	}
	return describeKey(path, id), nil
}

// ExportKeyRequest names an identity to pass on.
type ExportKeyRequest struct {
	Signer Signer
	// Password, if set, asks for the private key too, and gives the password to put it under.
	Password func() (string, error)
}

// ExportKey returns the certificates as PEM or, with the private key, as PKCS#12.
func ExportKey(request ExportKeyRequest) ([]byte, error) {
	id, _, err := request.Signer.existing()
	if err != nil {
		return nil, err
	}
	if request.Password == nil {
		return id.CertificatesPEM(), nil
	}
	password, err := request.Password()
	if err != nil {
		return nil, err
	}
	if password == "" {
		return nil, errors.New("the password is empty; a private key is exported only under one")
	}
	return id.PKCS12(password)
}

// existing is Load for an identity that is only looked at: it makes none, and accepts one that cannot sign.
func (s Signer) existing() (id sign.Identity, path string, err error) {
	if s.Key != "" {
		id, err = s.load()
		return id, s.Key, err
	}
	if path, err = s.ownPath(); err != nil {
		return id, "", err
	}
	id, err = Identity{Key: path}.load()
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrNoIdentity
	}
	return id, path, err
}

// ErrNoIdentity says that the user's own identity has not been made.
var ErrNoIdentity = errors.New("you have no identity yet")

func describeKey(path string, id sign.Identity) *KeyFacts {
	facts := &KeyFacts{
		File:         path,
		SignerFacts:  describeSigner(id.Chain[0]),
		Key:          keyKind(id.Chain[0]),
		Certificates: len(id.Chain),
	}
	if err := id.Validate(time.Now()); err != nil {
		facts.Problem = err.Error()
	}
	return facts
}

func keyKind(cert *x509.Certificate) string {
	switch key := cert.PublicKey.(type) {
	case *rsa.PublicKey:
		return fmt.Sprintf("RSA-%d", key.N.BitLen())
	case *ecdsa.PublicKey:
		return "ECDSA " + key.Params().Name
	}
	return cert.PublicKeyAlgorithm.String()
}
