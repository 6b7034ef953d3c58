package sign

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"

	"software.sslmate.com/src/go-pkcs12"
)

const maxKeyFileSize = 8 << 20

// ErrWrongPassword reports that a PKCS#12 file did not open with the password.
var ErrWrongPassword = errors.New("the password is wrong")

// Load reads an identity from a PKCS#12 or PEM file, recognised by content.
// certPath, if not empty, names a second file of certificates. Certificates may
// come in any order; those outside the key's chain are left out. password is
// called only for a PKCS#12 file that needs one, and may be nil.
// Load does not call Validate, so that an expired identity can still be shown.
func Load(path, certPath string, password func() (string, error)) (Identity, error) {
	data, err := readKeyFile(path)
	if err != nil {
		return Identity{}, err
	}
	var key any
	var certs []*x509.Certificate
	if isPEM(data) {
		key, certs, err = decodePEMIdentity(data)
	} else {
		key, certs, err = decodePKCS12(data, password)
	}
	if err != nil {
		return Identity{}, fmt.Errorf("%s: %w", path, err)
	}
	if certPath != "" {
		more, err := LoadCertificates(certPath)
		if err != nil {
			return Identity{}, err
		}
		certs = append(more, certs...)
	}
	id, err := assemble(key, certs)
	if err != nil {
		return Identity{}, fmt.Errorf("%s: %w", path, err)
	}
	return id, nil
}

// LoadCertificates reads a PEM bundle or DER file that holds at least one certificate.
func LoadCertificates(path string) ([]*x509.Certificate, error) {
	data, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	var certs []*x509.Certificate
	if isPEM(data) {
		certs, err = pemCertificates(data)
	} else if certs, err = x509.ParseCertificates(data); err != nil {
		err = errors.New("not a certificate file; give certificates as PEM or DER")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(certs) == 0 {
		return nil, fmt.Errorf("%s holds no certificate; give a file with a CERTIFICATE block", path)
	}
	return certs, nil
}

func readKeyFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := readAtMost(file, maxKeyFileSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(data) == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}

func isPEM(data []byte) bool { return bytes.Contains(data, []byte("-----BEGIN ")) }

func pemCertificates(data []byte) ([]*x509.Certificate, error) {
	var certs []*x509.Certificate
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d is damaged: %w", len(certs)+1, err)
		}
		certs = append(certs, cert)
	}
	// pem.Decode skips a malformed block without a word.
	if len(certs) != bytes.Count(data, []byte("-----BEGIN CERTIFICATE-----")) {
		return nil, errors.New("a CERTIFICATE block is damaged or cut off; export the file again")
	}
	return certs, nil
}

func decodePEMIdentity(data []byte) (key any, certs []*x509.Certificate, err error) {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if !strings.HasSuffix(block.Type, "PRIVATE KEY") {
			continue
		}
		if key != nil {
			return nil, nil, errors.New("the file holds several private keys; keep only the one to sign with")
		}
		if key, err = parsePEMKey(block); err != nil {
			return nil, nil, err
		}
	}
	if key == nil {
		return nil, nil, errors.New("the file holds no private key; give the key file, or a PKCS#12 file")
	}
	certs, err = pemCertificates(data)
	return key, certs, err
}

func parsePEMKey(block *pem.Block) (key any, err error) {
	switch {
	case block.Type == "ENCRYPTED PRIVATE KEY" || block.Headers["DEK-Info"] != "":
		return nil, errors.New("encrypted PEM keys are not supported; convert it with: openssl pkcs12 -export -inkey KEY -in CERT -out identity.p12")
	case block.Type == "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case block.Type == "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	if err != nil {
		return nil, errors.New("the private key is damaged or of an unsupported kind; use an RSA or ECDSA key in PKCS#8, PKCS#1 or SEC 1 form")
	}
	return key, nil
}

func decodePKCS12(data []byte, password func() (string, error)) (any, []*x509.Certificate, error) {
	key, first, others, err := pkcs12.DecodeChain(data, "")
	if needsPassword(err) {
		if password == nil {
			return nil, nil, errors.New("the PKCS#12 file needs a password, and none was given")
		}
		var secret string
		if secret, err = password(); err != nil {
			return nil, nil, err
		}
		if key, first, others, err = pkcs12.DecodeChain(data, secret); needsPassword(err) {
			return nil, nil, ErrWrongPassword
		}
	}
	if err != nil {
		if _, certErr := x509.ParseCertificates(data); certErr == nil {
			return nil, nil, errors.New("the file holds a certificate but no private key; give the key file, or a PKCS#12 file")
		}
		return nil, nil, fmt.Errorf("not a PEM file, nor a PKCS#12 file with a key and its certificate (%w)", err)
	}
	return key, append([]*x509.Certificate{first}, others...), nil
}

func needsPassword(err error) bool {
	return errors.Is(err, pkcs12.ErrIncorrectPassword) || errors.Is(err, pkcs12.ErrDecryption)
}

func assemble(key any, certs []*x509.Certificate) (Identity, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return Identity{}, errors.New("the private key cannot sign; use an RSA or ECDSA key")
	}
	if len(certs) == 0 {
		return Identity{}, errors.New("the key comes with no certificate; give the certificate file too")
	}
	var leaf *x509.Certificate
	for _, cert := range certs {
		// A renewed certificate often sits beside the one that it replaces.
		if certifies(cert, signer) && (leaf == nil || cert.NotAfter.After(leaf.NotAfter)) {
			leaf = cert
		}
	}
	if leaf == nil {
		return Identity{}, errors.New("the private key does not belong to any of the certificates; give the certificate that was issued for this key")
	}
	return Identity{Key: signer, Chain: chainFrom(leaf, certs)}, nil
}
