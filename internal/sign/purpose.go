package sign

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
)

var oidExtendedKeyUsage = asn1.ObjectIdentifier{2, 5, 29, 37}

// documentUsages are the extended key usages for signing documents, which x509 has no names for.
var documentUsages = []string{
	"1.3.6.1.5.5.7.3.36",      // RFC 9336
	"1.3.6.1.4.1.311.10.3.12", // Microsoft
	"1.2.840.113583.1.1.5",    // Adobe
}

// CheckPurpose says why a certificate is not one to sign documents with, or returns nil.
func CheckPurpose(cert *x509.Certificate) error {
	if !maySign(cert) {
		return fmt.Errorf("the key usage of the certificate of %q forbids signing", Name(cert))
	}
	if !servesDocuments(cert) {
		return fmt.Errorf("the certificate of %q was issued for another purpose than signing documents", Name(cert))
	}
	return nil
}

// maySign follows RFC 5280: a certificate without a key usage has no limit.
func maySign(cert *x509.Certificate) bool {
	return cert.KeyUsage == 0 || cert.KeyUsage&(x509.KeyUsageDigitalSignature|x509.KeyUsageContentCommitment) != 0
}

// servesDocuments counts mail too, since that is what most personal certificates are issued for.
func servesDocuments(cert *x509.Certificate) bool {
	_, limited := extendedKeyUsage(cert)
	forDocuments := func(usage asn1.ObjectIdentifier) bool { return slices.Contains(documentUsages, usage.String()) }
	return !limited ||
		slices.Contains(cert.ExtKeyUsage, x509.ExtKeyUsageAny) ||
		slices.Contains(cert.ExtKeyUsage, x509.ExtKeyUsageEmailProtection) ||
		slices.ContainsFunc(cert.UnknownExtKeyUsage, forDocuments)
}

// checkIssuers refuses a path in which an issuer is limited to other purposes, as a timestamp authority's is.
func checkIssuers(path []*x509.Certificate) error {
	for _, issuer := range path[1:] {
		if !servesDocuments(issuer) {
			return fmt.Errorf("its issuer %q is for another purpose than signing documents", Name(issuer))
		}
	}
	return nil
}

// checkAuthorityPurpose follows RFC 3161, 2.3.
func checkAuthorityPurpose(cert *x509.Certificate) error {
	extension, _ := extendedKeyUsage(cert)
	onlyTime := slices.Equal(cert.ExtKeyUsage, []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping})
	if !extension.Critical || !onlyTime || len(cert.UnknownExtKeyUsage) > 0 {
		return fmt.Errorf("the certificate of %q is not reserved for timestamping: "+
			"that must be its only extended key usage, and marked critical", Name(cert))
	}
	return nil
}

func extendedKeyUsage(cert *x509.Certificate) (pkix.Extension, bool) {
	for _, extension := range cert.Extensions {
		if extension.Id.Equal(oidExtendedKeyUsage) {
			return extension, true
		}
	}
	return pkix.Extension{}, false
}
