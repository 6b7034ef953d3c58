package sign

import (
	"bytes"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"math/big"
	"slices"
)

// The structures of RFC 5652, for the PDF signature and for timestamp tokens.
// The CMS libraries add a signing time, which PAdES excludes, and overlook
// changes to the fields that no signature covers.

var (
	oidData           = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}
	oidSignedData     = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 2}
	oidContentType    = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 3}
	oidMessageDigest  = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 4}
	oidTSTInfo        = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 1, 4}
	oidSigningCert    = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 2, 12}
	oidTimestampToken = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 2, 14}
	oidSigningCertV2  = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 2, 47}
	oidSHA256         = asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 2, 1}
	oidRSAWithSHA256  = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 11}
	oidECDSAWith256   = asn1.ObjectIdentifier{1, 2, 840, 10045, 4, 3, 2}
)

type contentInfo struct {
	Type   asn1.ObjectIdentifier
	Signed signedData `asn1:"explicit,tag:0"`
}

type signedData struct {
	Version      int
	Digests      []pkix.AlgorithmIdentifier `asn1:"set"`
	Content      encapsulatedContent
	Certificates asn1.RawValue `asn1:"optional,tag:0"`
	Revocations  asn1.RawValue `asn1:"optional,tag:1"`
	Signers      []signerInfo  `asn1:"set"`
}

type encapsulatedContent struct {
	Type asn1.ObjectIdentifier
	Data []byte `asn1:"optional,explicit,tag:0"`
}

type signerInfo struct {
	Version   int
	SignerID  asn1.RawValue
	Digest    pkix.AlgorithmIdentifier
	Signed    asn1.RawValue `asn1:"tag:0"`
	Algorithm pkix.AlgorithmIdentifier
	Value     []byte
	Unsigned  []attribute `asn1:"optional,omitempty,set,tag:1"`
}

type attribute struct {
	Type   asn1.ObjectIdentifier
	Values []asn1.RawValue `asn1:"set"`
}

// signingCertificate is the ESS attribute of RFC 2634 and RFC 5035.
type signingCertificate struct{ Certs []certID }

type certID struct {
	Algorithm pkix.AlgorithmIdentifier `asn1:"optional"`
	Hash      []byte
}

var errDamagedCMS = errors.New("the signature data is damaged")

// parseCMS reads SignedData with one signer, and returns the bytes after it.
func parseCMS(der []byte) (signed signedData, rest []byte, err error) {
	var info contentInfo
	rest, err = asn1.Unmarshal(der, &info)
	if err != nil || !info.Type.Equal(oidSignedData) || len(info.Signed.Signers) != 1 {
		return signedData{}, nil, errDamagedCMS
	}
	// encoding/asn1 skips fields that it does not expect; encoding again shows them.
	again, err := asn1.Marshal(info)
	if err != nil || !bytes.Equal(again, der[:len(der)-len(rest)]) {
		return signedData{}, nil, errDamagedCMS
	}
	return info.Signed, rest, nil
}

// signer finds the signer's certificate, and returns all that are carried too.
func (s signedData) signer() (leaf *x509.Certificate, all []*x509.Certificate, err error) {
	all, err = certificatesIn(s.Certificates)
	if err != nil || len(all) > maxChainLen {
		return nil, nil, errors.New("the certificates in the signature are missing or damaged")
	}
	info := s.Signers[0]
	for _, cert := range all {
		byIssuer := info.Version == 1 && bytes.Equal(info.SignerID.FullBytes, issuerAndSerial(cert))
		byKeyID := info.Version == 3 && info.SignerID.Class == asn1.ClassContextSpecific &&
			bytes.Equal(info.SignerID.Bytes, cert.SubjectKeyId)
		if byIssuer || byKeyID {
			return cert, all, nil
		}
	}
	return nil, nil, errors.New("the signature does not carry its signer's certificate")
}

// certificatesIn parses a CertificateSet. It passes over the tagged entries, such as attribute certificates.
func certificatesIn(set asn1.RawValue) (certs []*x509.Certificate, err error) {
	entries, err := entriesOf(set)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Class == asn1.ClassContextSpecific {
			continue
		}
		cert, err := x509.ParseCertificate(entry.FullBytes)
		if err != nil {
			return nil, err
		}
		certs = append(certs, cert)
	}
	return certs, nil
}

func entriesOf(set asn1.RawValue) (entries []asn1.RawValue, err error) {
	sequence := asn1.RawValue{Tag: asn1.TagSequence, IsCompound: set.IsCompound, Bytes: set.Bytes}
	_, err = asn1.Unmarshal(mustMarshal(sequence), &entries)
	return entries, err
}

// hasTokenVersion follows RFC 5652, 5.1: the version is 3, or up to 5 with entries of other kinds than X.509.
func (s signedData) hasTokenVersion() bool {
	certificates, _ := entriesOf(s.Certificates) // a missing set has no entries
	revocations, _ := entriesOf(s.Revocations)
	tagged := func(entry asn1.RawValue) bool { return entry.Class == asn1.ClassContextSpecific }
	hasOthers := slices.ContainsFunc(append(certificates, revocations...), tagged)
	return s.Version == 3 || hasOthers && (s.Version == 4 || s.Version == 5)
}

// signedBytes returns what the signature value covers: the attributes as a SET.
func (s signerInfo) signedBytes() []byte {
	return mustMarshal(asn1.RawValue{Tag: asn1.TagSet, IsCompound: true, Bytes: s.Signed.Bytes})
}

// signedAttribute decodes the one value of an attribute, and says whether it could.
func (s signerInfo) signedAttribute(oid asn1.ObjectIdentifier, into any) bool {
	var attributes []attribute
	if _, err := asn1.UnmarshalWithParams(s.signedBytes(), &attributes, "set"); err != nil || !s.Signed.IsCompound {
		return false
	}
	_, err := asn1.Unmarshal(attributeValue(attributes, oid), into)
	return err == nil
}

func attributeValue(attributes []attribute, oid asn1.ObjectIdentifier) []byte {
	for _, a := range attributes {
		if a.Type.Equal(oid) && len(a.Values) == 1 {
			return a.Values[0].FullBytes
		}
	}
	return nil
}

func newAttribute(oid asn1.ObjectIdentifier, der []byte) attribute {
	return attribute{Type: oid, Values: []asn1.RawValue{{FullBytes: der}}}
}

func issuerAndSerial(cert *x509.Certificate) []byte {
	return mustMarshal(struct {
		Issuer asn1.RawValue
		Serial *big.Int
	}{asn1.RawValue{FullBytes: cert.RawIssuer}, cert.SerialNumber})
}

// implicitSet encodes DER values as a [0] IMPLICIT SET OF, which DER wants sorted.
func implicitSet(values ...[]byte) asn1.RawValue {
	sorted := slices.SortedFunc(slices.Values(values), bytes.Compare)
	return asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: bytes.Join(sorted, nil)}
}

// padesSigner returns the signer's entry for a document digest, not yet signed.
func padesSigner(leaf *x509.Certificate, digest []byte) signerInfo {
	algorithm := pkix.AlgorithmIdentifier{Algorithm: oidECDSAWith256}
	if leaf.PublicKeyAlgorithm == x509.RSA {
		algorithm = pkix.AlgorithmIdentifier{Algorithm: oidRSAWithSHA256, Parameters: asn1.NullRawValue}
	}
	certificate := signingCertificate{Certs: []certID{{Hash: digestOf(leaf.Raw)}}}
	return signerInfo{
		Version:  1,
		SignerID: asn1.RawValue{FullBytes: issuerAndSerial(leaf)},
		Digest:   pkix.AlgorithmIdentifier{Algorithm: oidSHA256},
		Signed: implicitSet(
			mustMarshal(newAttribute(oidContentType, mustMarshal(oidData))),
			mustMarshal(newAttribute(oidMessageDigest, mustMarshal(digest))),
			mustMarshal(newAttribute(oidSigningCertV2, mustMarshal(certificate)))),
		Algorithm: algorithm,
	}
}

// padesCMS returns the one encoding that a detached signature may have.
func padesCMS(chain []*x509.Certificate, signer signerInfo, value, token []byte) []byte {
	signer.Value = value
	if token != nil {
		signer.Unsigned = []attribute{newAttribute(oidTimestampToken, token)}
	}
	return mustMarshal(contentInfo{Type: oidSignedData, Signed: signedData{
		Version:      1,
		Digests:      []pkix.AlgorithmIdentifier{signer.Digest},
		Content:      encapsulatedContent{Type: oidData},
		Certificates: implicitSet(rawChain(chain)...),
		Signers:      []signerInfo{signer},
	}})
}

// mustMarshal is for types whose encoding cannot fail, whatever they hold.
func mustMarshal(value any) []byte {
	der, err := asn1.Marshal(value)
	if err != nil {
		panic(err)
	}
	return der
}
