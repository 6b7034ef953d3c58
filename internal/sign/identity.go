// Package sign signs PDF reports, workbooks and JSON statements, and checks
// the signatures that it made. docs/signing.md describes the three formats.
//
// Checking gives integrity, signer and time as separate facts in a
// [Signature]. Whether to believe the signer is a question for [Trust].
package sign

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
)

const (
	minRSABits  = 2048
	maxRSABits  = 16384 // a file can carry any key, and a huge one takes long to use
	maxChainLen = 16
)

// Identity is a private key and the certificates that say whose it is.
type Identity struct {
	Key   crypto.Signer
	Chain []*x509.Certificate // leaf first, each one issued by the next
	TSA   string              // optional URL of an RFC 3161 timestamp authority
}

// Validate says why the identity cannot sign at the given time, or returns nil.
// It makes no network call.
func (id Identity) Validate(now time.Time) error {
	if err := id.validateKey(); err != nil {
		return err
	}
	leaf := id.Chain[0]
	if err := CheckPurpose(leaf); err != nil {
		return fmt.Errorf("%w; ask for one for documents or mail, with digitalSignature or nonRepudiation", err)
	}
	if now.After(leaf.NotAfter) {
		return fmt.Errorf("the certificate of %q expired on %s; renew it or sign with another identity",
			Name(leaf), formatTime(leaf.NotAfter))
	}
	if now.Before(leaf.NotBefore) {
		return fmt.Errorf("the certificate of %q is not valid until %s; "+
			"check this computer's clock or sign with another identity", Name(leaf), formatTime(leaf.NotBefore))
	}
	return nil
}

// validateKey is the part of Validate without which no signature can be made.
func (id Identity) validateKey() error {
	if id.Key == nil {
		return errors.New("the identity has no private key; give a PKCS#12 file, or a PEM key with its certificate")
	}
	if len(id.Chain) == 0 {
		return errors.New("the identity has no certificate; give the certificate that belongs to the key")
	}
	if err := checkKeyType(id.Key.Public()); err != nil {
		return err
	}
	if err := checkLinks(id.Chain); err != nil {
		return fmt.Errorf("%w; list the signer's certificate first, then each issuer", err)
	}
	leaf := id.Chain[0]
	if !certifies(leaf, id.Key) {
		return fmt.Errorf("the private key does not belong to the certificate of %q; "+
			"give the certificate that was issued for this key", Name(leaf))
	}
	if id.TSA != "" {
		_, err := parseAuthorityURL(id.TSA)
		return err
	}
	return nil
}

func checkKeyType(public crypto.PublicKey) error {
	switch key := public.(type) {
	case *rsa.PublicKey:
		if isOversized(key) {
			return fmt.Errorf("an RSA key of %d bits is too large; use at most %d bits", key.N.BitLen(), maxRSABits)
		}
		if key.N.BitLen() < minRSABits {
			return fmt.Errorf("an RSA key of %d bits is too weak; use at least %d bits", key.N.BitLen(), minRSABits)
		}
	case *ecdsa.PublicKey:
		if key.Params().BitSize < 256 {
			return fmt.Errorf("the curve %s is too weak; use P-256, P-384 or P-521", key.Params().Name)
		}
	default:
		return fmt.Errorf("keys of type %T are not supported; use an RSA or ECDSA key", public)
	}
	return nil
}

func isOversized(public crypto.PublicKey) bool {
	key, ok := public.(*rsa.PublicKey)
	return ok && key.N.BitLen() > maxRSABits
}

func certifies(cert *x509.Certificate, key crypto.Signer) bool {
	public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(cert.PublicKey)
}

// issuedBy says nothing about the issuer's right to issue: Trust decides that.
func issuedBy(cert, issuer *x509.Certificate) bool {
	return bytes.Equal(cert.RawIssuer, issuer.RawSubject) && !isOversized(issuer.PublicKey) &&
		issuer.CheckSignature(cert.SignatureAlgorithm, cert.RawTBSCertificate, cert.Signature) == nil
}

func checkLinks(chain []*x509.Certificate) error {
	if len(chain) > maxChainLen {
		return fmt.Errorf("the chain has %d certificates, and the limit is %d", len(chain), maxChainLen)
	}
	for i := 1; i < len(chain); i++ {
		if !issuedBy(chain[i-1], chain[i]) {
			return fmt.Errorf("the certificate of %q was not issued by the next one, %q",
				Name(chain[i-1]), Name(chain[i]))
		}
	}
	return nil
}

// chainFrom returns leaf and its issuers in order, leaving out unrelated certificates.
func chainFrom(leaf *x509.Certificate, pool []*x509.Certificate) []*x509.Certificate {
	chain := []*x509.Certificate{leaf}
	for i := 0; i < len(chain) && len(chain) < maxChainLen; i++ {
		for _, cert := range pool {
			if !contains(chain, cert) && issuedBy(chain[i], cert) {
				chain = append(chain, cert)
				break
			}
		}
	}
	return chain
}

func contains(certs []*x509.Certificate, wanted *x509.Certificate) bool {
	for _, cert := range certs {
		if cert.Equal(wanted) {
			return true
		}
	}
	return false
}

// Name returns the certificate's common name, or its whole subject if it has
// none. Anyone can make a certificate, so unprintable characters become U+FFFD.
func Name(cert *x509.Certificate) string {
	name := cert.Subject.CommonName
	if name == "" {
		name = cert.Subject.String()
	}
	if name == "" {
		return "unnamed certificate"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, name)
}

// Fingerprint returns the SHA-256 of the certificate in lower-case hex.
func Fingerprint(cert *x509.Certificate) string {
	return hex.EncodeToString(digestOf(cert.Raw))
}

func digestOf(pieces ...[]byte) []byte {
	hash := sha256.New()
	for _, piece := range pieces {
		hash.Write(piece)
	}
	return hash.Sum(nil)
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }
