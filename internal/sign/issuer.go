package sign

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
)

// shortNames are the attribute names that RFC 4514 has every reader know.
var shortNames = map[string]string{
	"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST",
	"2.5.4.9": "STREET", "2.5.4.10": "O", "2.5.4.11": "OU",
	"0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC",
}

// issuerName writes the issuer as RFC 4514 text. pkix.Name.String will not do:
// it reorders attributes, and a workbook would stop checking if a later Go
// release spelled a name differently.
func issuerName(cert *x509.Certificate) string {
	var sequence pkix.RDNSequence
	if _, err := asn1.Unmarshal(cert.RawIssuer, &sequence); err != nil {
		return "" // readers find the certificate by its digest
	}
	var names []string
	for _, set := range slices.Backward(sequence) {
		var attributes []string
		for _, a := range set {
			kind := a.Type.String()
			if short, known := shortNames[kind]; known {
				kind = short
			}
			value, _ := a.Value.(string)
			attributes = append(attributes, kind+"="+escapeNameValue(value))
		}
		names = append(names, strings.Join(attributes, "+"))
	}
	return strings.Join(names, ",")
}

func escapeNameValue(value string) string {
	var escaped []byte
	for i, r := range value {
		switch {
		case r < ' ' || r == 0xFFFE || r == 0xFFFF: // XML cannot hold these
			for _, b := range []byte(string(r)) {
				escaped = fmt.Appendf(escaped, `\%02X`, b)
			}
		case strings.ContainsRune(`"+,;<>\`, r), r == '#' && i == 0, r == ' ' && (i == 0 || i == len(value)-1):
			escaped = append(escaped, '\\', byte(r))
		default:
			escaped = append(escaped, string(r)...)
		}
	}
	return string(escaped)
}
