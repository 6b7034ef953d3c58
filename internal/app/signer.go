package app

import (
	"errors"
	"time"

	"ledgerproof/internal/ask"
	"ledgerproof/internal/sign"
)

// Identity names a private key and its certificates.
type Identity struct {
	// Key is a PKCS#12 or PEM file, and Cert one with further certificates.
	Key  string
	Cert string
	// Password is called if the key has one.
	Password func() (string, error)
}

func (i Identity) load() (sign.Identity, error) { return sign.Load(i.Key, i.Cert, i.Password) }

// Signer says who signs: the Identity if its Key is set, and else the user's own.
type Signer struct {
	Identity
	// OwnPath says where the user's own identity is kept.
	OwnPath func() (string, error)
	// Created, if set, is told when that identity had to be made first.
	Created func(path string)
	// TSA is the URL of a timestamp authority.
	TSA string
}

// defaultSignerName names no person: the user's login name is not ours to publish.
const defaultSignerName = "ledgerproof self-signed identity"

// Load returns the identity to sign with, making the user's own on first use.
// Jobs call it before any work, so that a bad certificate is refused at once.
func (s Signer) Load() (id sign.Identity, err error) {
	if s.Key != "" {
		id, err = s.load()
	} else {
		id, err = s.own()
	}
	if err != nil {
		return id, err
	}
	id.TSA = s.TSA
	return id, id.Validate(time.Now())
}

func (s Signer) ownPath() (string, error) {
	if s.Cert != "" {
		return "", ask.For(ask.Identity, errors.New("certificates were given without their key; give the key too"))
	}
	return s.OwnPath()
}

func (s Signer) own() (sign.Identity, error) {
	path, err := s.ownPath()
	if err != nil {
		return sign.Identity{}, err
	}
	id, created, err := sign.LoadOrCreate(path, defaultSignerName, sign.RSA3072, time.Now())
	if created && s.Created != nil {
		s.Created(path)
	}
	return id, err
}
