package sign

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxKeyFileSize = 8 << 20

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
	if text := asText(data); isPEM(text) {
		key, certs, err = decodePEMIdentity(text)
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

// LoadCertificates reads at least one certificate from PEM or DER, bare or as a PKCS#7 chain (.p7b).
func LoadCertificates(path string) ([]*x509.Certificate, error) {
	data, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	var certs []*x509.Certificate
	if text := asText(data); isPEM(text) {
		certs, err = pemCertificates(text)
	} else {
		certs, err = binaryCertificates(data)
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
		return nil, fmt.Errorf("%s %w", path, errEmpty)
	}
	return data, nil
}

var errEmpty = errors.New("is empty")

// asText decodes by the byte-order mark, and drops those that joining files leaves further in.
func asText(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data) // it replaces what is no text
	return bytes.ReplaceAll(text, []byte("\uFEFF"), []byte("\n"))
}

func binaryCertificates(data []byte) ([]*x509.Certificate, error) {
	certs, err := x509.ParseCertificates(data)
	if err != nil {
		certs, err = pkcs7Certificates(data)
	}
	if err != nil {
		return nil, errors.New("not a certificate file; give certificates as PEM, DER or PKCS#7")
	}
	return certs, nil
}

func pkcs7Certificates(ber []byte) ([]*x509.Certificate, error) {
	der, err := definite(ber)
	if err != nil {
		return nil, err
	}
	var chain contentInfo
	if _, err := asn1.Unmarshal(der, &chain); err != nil {
		return nil, err
	}
	// The certificates in a signature are its signer's claim, and no list to trust.
	if len(chain.Signed.Signers) > 0 {
		return nil, errors.New("it is a signature, and no chain")
	}
	return certificatesIn(chain.Signed.Certificates)
}

func isPEM(data []byte) bool { return bytes.Contains(data, []byte("-----BEGIN ")) }

// certificateLabels are those of PEM blocks with certificates. Windows labels a PKCS#7 chain CERTIFICATE too.
var certificateLabels = []string{"CERTIFICATE", "PKCS7", "CMS", "PKCS #7 SIGNED DATA"}

func pemCertificates(data []byte) ([]*x509.Certificate, error) {
	var certs []*x509.Certificate
	unread := 0
	for _, label := range certificateLabels {
		unread += bytes.Count(data, []byte("-----BEGIN "+label+"-----"))
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if !slices.Contains(certificateLabels, block.Type) {
			continue
		}
		found, err := x509.ParseCertificates(block.Bytes)
		if chain, chainErr := pkcs7Certificates(block.Bytes); chainErr == nil {
			found = chain
		} else if err != nil {
			return nil, fmt.Errorf("certificate %d is damaged: %w", len(certs)+1, err)
		}
		certs = append(certs, found...)
		unread--
	}
	// pem.Decode skips a malformed block without a word.
	if unread != 0 {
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
		return nil, errors.New("encrypted PEM keys are not supported; " +
			"convert it with: openssl pkcs12 -export -inkey KEY -in CERT -out identity.p12")
	case block.Type == "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case block.Type == "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	if err != nil {
		return nil, errors.New("the private key is damaged or of an unsupported kind; " +
			"use an RSA or ECDSA key in PKCS#8, PKCS#1 or SEC 1 form")
	}
	return key, nil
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
		return Identity{}, errors.New("the private key does not belong to any of the certificates; " +
			"give the certificate that was issued for this key")
	}
	return Identity{Key: signer, Chain: chainFrom(leaf, certs)}, nil
}
