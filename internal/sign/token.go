package sign

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	_ "crypto/sha1" // RFC 2634 names the authority's certificate by SHA-1
	_ "crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"
)

// Timestamp is an RFC 3161 token that matches the signature it came with.
// Trust.Authority says whether to believe it.
type Timestamp struct {
	Time  time.Time
	Chain []*x509.Certificate // the authority first
	Token []byte              // DER
	// Stamped is what the token is about: the signature value, as its container writes it.
	Stamped []byte

	nonce *big.Int
}

type tstInfo struct {
	Version  int
	Policy   asn1.ObjectIdentifier
	Imprint  imprint
	Serial   *big.Int
	Time     time.Time `asn1:"generalized"`
	Accuracy struct{}  `asn1:"optional"`
	Ordering bool      `asn1:"optional"`
	Nonce    *big.Int  `asn1:"optional"`
}

type imprint struct {
	Algorithm pkix.AlgorithmIdentifier
	Digest    []byte
}

var tokenHashes = map[string]crypto.Hash{
	"2.16.840.1.101.3.4.2.1": crypto.SHA256,
	"2.16.840.1.101.3.4.2.2": crypto.SHA384,
	"2.16.840.1.101.3.4.2.3": crypto.SHA512,
}

const oidRSAPSS = "1.2.840.113549.1.1.10"

// tokenAlgorithms maps a signature algorithm and a digest to the scheme they mean.
var tokenAlgorithms = map[string]map[crypto.Hash]x509.SignatureAlgorithm{
	"1.2.840.113549.1.1.1": {
		crypto.SHA256: x509.SHA256WithRSA,
		crypto.SHA384: x509.SHA384WithRSA,
		crypto.SHA512: x509.SHA512WithRSA,
	},
	oidRSAPSS: {
		crypto.SHA256: x509.SHA256WithRSAPSS,
		crypto.SHA384: x509.SHA384WithRSAPSS,
		crypto.SHA512: x509.SHA512WithRSAPSS,
	},
	"1.2.840.113549.1.1.11": {crypto.SHA256: x509.SHA256WithRSA},
	"1.2.840.113549.1.1.12": {crypto.SHA384: x509.SHA384WithRSA},
	"1.2.840.113549.1.1.13": {crypto.SHA512: x509.SHA512WithRSA},
	"1.2.840.10045.2.1": {
		crypto.SHA256: x509.ECDSAWithSHA256,
		crypto.SHA384: x509.ECDSAWithSHA384,
		crypto.SHA512: x509.ECDSAWithSHA512,
	},
	"1.2.840.10045.4.3.2": {crypto.SHA256: x509.ECDSAWithSHA256},
	"1.2.840.10045.4.3.3": {crypto.SHA384: x509.ECDSAWithSHA384},
	"1.2.840.10045.4.3.4": {crypto.SHA512: x509.ECDSAWithSHA512},
}

var errDamagedToken = errors.New("the token is damaged")

// checkTimestamp fills in s.Timestamp from a token, if there is one.
func (s *Signature) checkTimestamp(token, stamped []byte) (err error) {
	if token == nil {
		return nil
	}
	if s.Timestamp, err = checkToken(token, stamped); err != nil {
		return fmt.Errorf("the timestamp does not hold: %w", err)
	}
	return nil
}

// checkToken checks all that needs no trust: that the token is about stamped,
// and was signed by a timestamping certificate that was valid at the time.
func checkToken(token, stamped []byte) (*Timestamp, error) {
	signed, rest, err := parseCMS(token)
	if err != nil || len(rest) != 0 || !signed.hasTokenVersion() || !signed.Content.Type.Equal(oidTSTInfo) {
		return nil, errDamagedToken
	}
	authority, carried, err := signed.signer()
	if err != nil {
		return nil, errors.New("the token does not carry the authority's certificate")
	}
	if err := checkTokenSignature(signed, authority); err != nil {
		return nil, err
	}
	var info tstInfo
	if _, err := asn1.Unmarshal(signed.Content.Data, &info); err != nil || info.Version != 1 {
		return nil, errDamagedToken
	}
	switch {
	case !info.Imprint.Algorithm.Algorithm.Equal(oidSHA256) || !bytes.Equal(info.Imprint.Digest, digestOf(stamped)):
		return nil, errors.New("the token is for another signature")
	case !slices.Contains(authority.ExtKeyUsage, x509.ExtKeyUsageTimeStamping) || !maySign(authority):
		return nil, fmt.Errorf("the certificate of %q is not for timestamping", Name(authority))
	case info.Time.Before(authority.NotBefore) || info.Time.After(authority.NotAfter):
		return nil, fmt.Errorf("the certificate of %q was not valid at the token's time", Name(authority))
	}
	return &Timestamp{
		Time:    info.Time.UTC(),
		Chain:   chainFrom(authority, carried),
		Token:   token,
		Stamped: stamped,
		nonce:   info.Nonce,
	}, nil
}

// maxClockDifference is how far an authority's clock may be ahead of this computer's.
const maxClockDifference = 5 * time.Minute

// clock is the time that tokens are compared with.
var clock = time.Now

// checkCredible says why a sound token proves no time. Such a token is not
// taken when signing. A stored file that has one is still intact.
func (t *Timestamp) checkCredible(now time.Time) error {
	if t.Time.After(now.Add(maxClockDifference)) {
		return fmt.Errorf("the token is dated %s, which is in the future by this computer's clock", formatTime(t.Time))
	}
	return checkAuthorityPurpose(t.Chain[0])
}

func checkTokenSignature(signed signedData, authority *x509.Certificate) error {
	if err := checkKeyType(authority.PublicKey); err != nil {
		return fmt.Errorf("the authority's key is unfit: %w", err)
	}
	signer := signed.Signers[0]
	hash := tokenHashes[signer.Digest.Algorithm.String()]
	algorithm, known := tokenAlgorithms[signer.Algorithm.Algorithm.String()][hash]
	if !known {
		return errors.New("the token is not signed with RSA or ECDSA over SHA-256, SHA-384 or SHA-512")
	}
	listed := slices.ContainsFunc(signed.Digests, func(digest pkix.AlgorithmIdentifier) bool {
		return digest.Algorithm.Equal(signer.Digest.Algorithm) && hasNoParameters(digest)
	})
	if !listed || !hasNoParameters(signer.Digest) ||
		!hasNoParameters(signer.Algorithm) && signer.Algorithm.Algorithm.String() != oidRSAPSS {
		return errDamagedToken
	}
	var contentType asn1.ObjectIdentifier
	var digest []byte
	if !signer.signedAttribute(oidContentType, &contentType) || !contentType.Equal(oidTSTInfo) ||
		!signer.signedAttribute(oidMessageDigest, &digest) ||
		!bytes.Equal(digest, hashWith(hash, signed.Content.Data)) ||
		!namesCertificate(signer, authority) ||
		verifyToken(authority, signer, algorithm, hash) != nil {
		return errors.New("the authority's signature on the token is wrong")
	}
	return nil
}

func verifyToken(cert *x509.Certificate, signer signerInfo, scheme x509.SignatureAlgorithm, hash crypto.Hash) error {
	key, isRSA := cert.PublicKey.(*rsa.PublicKey)
	if !isRSA || signer.Algorithm.Algorithm.String() != oidRSAPSS {
		return cert.CheckSignature(scheme, signer.signedBytes(), signer.Value)
	}
	// x509 would assume that the salt is as long as the hash (RFC 4055, 3.1).
	var parameters struct {
		Hash       pkix.AlgorithmIdentifier `asn1:"optional,explicit,tag:0"`
		Mask       pkix.AlgorithmIdentifier `asn1:"optional,explicit,tag:1"`
		SaltLength int                      `asn1:"optional,explicit,tag:2,default:20"`
	}
	_, err := asn1.Unmarshal(signer.Algorithm.Parameters.FullBytes, &parameters)
	if err != nil || parameters.SaltLength < 0 || parameters.SaltLength > key.Size() {
		return errDamagedToken
	}
	options := &rsa.PSSOptions{SaltLength: parameters.SaltLength}
	return rsa.VerifyPSS(key, hash, hashWith(hash, signer.signedBytes()), signer.Value, options)
}

// namesCertificate says whether the signed attributes name this very certificate.
func namesCertificate(signer signerInfo, cert *x509.Certificate) bool {
	var named signingCertificate
	hash := crypto.SHA256
	if !signer.signedAttribute(oidSigningCertV2, &named) {
		hash = crypto.SHA1
		if !signer.signedAttribute(oidSigningCert, &named) {
			return false
		}
	}
	if len(named.Certs) == 0 {
		return false
	}
	if other, ok := tokenHashes[named.Certs[0].Algorithm.Algorithm.String()]; ok {
		hash = other
	}
	return bytes.Equal(named.Certs[0].Hash, hashWith(hash, cert.Raw))
}

func hasNoParameters(algorithm pkix.AlgorithmIdentifier) bool {
	parameters := algorithm.Parameters.FullBytes
	return len(parameters) == 0 || bytes.Equal(parameters, asn1.NullBytes)
}

func hashWith(hash crypto.Hash, data []byte) []byte {
	h := hash.New()
	h.Write(data)
	return h.Sum(nil)
}
