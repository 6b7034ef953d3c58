package sign

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"software.sslmate.com/src/go-pkcs12"
)

// ErrWrongPassword reports that a PKCS#12 file did not open with the password.
var ErrWrongPassword = errors.New("the password is wrong")

func decodePKCS12(data []byte, password func() (string, error)) (any, []*x509.Certificate, error) {
	key, first, others, err := pkcs12.DecodeChain(data, "")
	if needsPassword(err) && hasMAC(data) {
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
		return nil, nil, explainPKCS12(data, err)
	}
	return key, append([]*x509.Certificate{first}, others...), nil
}

func needsPassword(err error) bool {
	return errors.Is(err, pkcs12.ErrIncorrectPassword) || errors.Is(err, pkcs12.ErrDecryption)
}

// pfx is the outside of a PKCS#12 file (RFC 7292).
type pfx struct {
	Version int
	Content struct{ Type asn1.ObjectIdentifier }
	MAC     asn1.RawValue `asn1:"optional"`
}

func readPFX(data []byte) (file pfx, ok bool) {
	der, err := definite(data)
	if err == nil {
		_, err = asn1.Unmarshal(der, &file)
	}
	return file, err == nil && file.Version == 3
}

func hasMAC(data []byte) bool {
	file, _ := readPFX(data)
	return file.MAC.FullBytes != nil
}

// explainPKCS12 says why the library refused a file. It has no error values for most causes, only text.
func explainPKCS12(data []byte, refusal error) error {
	convertible := func(cause string) error {
		return fmt.Errorf("the PKCS#12 file %s, which ledgerproof does not read; convert it with: "+
			"openssl pkcs12 -in FILE -nodes -out identity.pem (the key in that file has no password)", cause)
	}
	says := func(words string) bool { return strings.Contains(refusal.Error(), words) }
	_, isPFX := readPFX(data)
	switch {
	case !isPFX:
		return explainOtherFile(data)
	case says("private key missing"):
		return errors.New("the PKCS#12 file holds no private key; export it again with the key, " +
			"or join the two with: openssl pkcs12 -export -inkey KEY -in CERT -out identity.p12")
	case says("certificate missing"):
		return errors.New("the PKCS#12 file holds a key but no certificate; take the key out with: " +
			"openssl pkcs12 -in FILE -nodes -out key.pem, and give the certificate file too")
	case says("exactly one key bag"):
		return errors.New("the PKCS#12 file holds several private keys; export only the one to sign with")
	case says("indefinite length"), says("leading zeros"), says("non-minimal"), says("tags don't match"):
		return convertible("is encoded in BER")
	case !hasMAC(data):
		return convertible("has no integrity check (MAC)")
	case says("MAC"):
		return convertible("has an integrity check (MAC) by a hash such as SHA-224 or SHA-384")
	case says("pbe"):
		return convertible("is encrypted by a scheme such as PBES2 with 3DES or Camellia")
	}
	return convertible("has a layout or a kind of key")
}

func explainOtherFile(data []byte) error {
	if _, err := binaryCertificates(data); err == nil {
		return errors.New("the file holds a certificate but no private key; give the key file, or a PKCS#12 file")
	}
	unpacked, _ := base64.StdEncoding.AppendDecode(nil, bytes.Join(bytes.Fields(asText(data)), nil))
	if _, isPFX := readPFX(unpacked); isPFX {
		return errors.New("the PKCS#12 file is written as base64 text; convert it with: " +
			"openssl base64 -d -in FILE -out identity.p12 (add -A if it is one long line)")
	}
	return errors.New("not a PEM file, nor a PKCS#12 file, or it is cut off; export the key with its certificate again")
}
