package sign

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"strings"
	"time"
)

// CheckXLSX checks a signature made by SignXLSX. The error is for data that is
// no workbook at all. The result refers to data, which must not change afterwards.
func CheckXLSX(data []byte) (*Signature, error) {
	sig := new(Signature)
	// Zip stores names uncompressed, so this also knows a damaged workbook.
	if !bytes.Contains(data, []byte("PK\x03\x04")) ||
		!bytes.Contains(data, []byte("xl/workbook.xml")) && !bytes.Contains(data, []byte(contentTypesPart)) {
		return nil, errors.New("not an XLSX workbook")
	}
	return sig.conclude(checkXLSX(sig, data)), nil
}

func checkXLSX(sig *Signature, data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return errors.New("the workbook's zip directory is damaged: the file was cut off, added to or changed")
	}
	parts, err := listParts(archive)
	if err != nil {
		return err
	}
	if _, signed := parts[signaturePart]; !signed {
		return errors.New("the workbook is not signed; saving it in a spreadsheet program removes the signature")
	}
	document, err := parts.read(signaturePart)
	if err != nil {
		return err
	}
	var stored storedSignature
	if xml.Unmarshal(document, &stored) != nil {
		return errors.New("the workbook's signature is not well-formed XML")
	}
	signature, err := stored.decode()
	sig.Chain, sig.ClaimedTime = signature.chain, signature.time
	if err != nil {
		return err
	}
	if err := checkZipLayout(data, archive); err != nil {
		return err
	}
	if signature.manifest, err = parts.manifest(); err != nil {
		return err
	}
	if !bytes.Equal(document, signature.document()) {
		return stored.explain(signature.manifest)
	}
	digest := digestOf(signature.signedInfo().canonical())
	if err := verifyDigest(sig.Signer(), digest, fromXMLValue(sig.Signer(), signature.value)); err != nil {
		return err
	}
	delete(parts, signaturePart) // it does not cover itself
	sig.part = func(name string) ([]byte, error) { return parts.read(strings.TrimPrefix(name, "/")) }
	sig.attachment = func(name string) ([]byte, error) { return parts.read(attachmentFolder + name) }
	return sig.checkTimestamp(signature.token, signature.signatureValue().canonical())
}

// storedSignature is read leniently, which is safe because it only proposes
// values: the part must then equal the one that is written from them.
type storedSignature struct {
	Value        string   `xml:"SignatureValue"`
	Certificates []string `xml:"KeyInfo>X509Data>X509Certificate"`
	Time         string   `xml:"Object>SignatureProperties>SignatureProperty>SignatureTime>Value"`
	Comment      string   `xml:"Object>SignatureProperties>SignatureProperty>SignatureInfoV1>SignatureComments"`
	Token        string   `xml:"Object>QualifyingProperties>UnsignedProperties>UnsignedSignatureProperties>SignatureTimeStamp>EncapsulatedTimeStamp"`
	References   []struct {
		URI    string `xml:",attr"`
		Digest string `xml:"DigestValue"`
	} `xml:"Object>Manifest>Reference"`
}

var errForeignSignature = errors.New("the workbook's signature was changed after signing, or made by another program")

func (s storedSignature) decode() (signature xmlSignature, err error) {
	var decoded [][]byte
	for _, text := range append([]string{s.Value, s.Token}, s.Certificates...) {
		data, err := base64.StdEncoding.AppendDecode(nil, []byte(text))
		if err != nil {
			return signature, errForeignSignature
		}
		decoded = append(decoded, data)
	}
	signature.value = decoded[0]
	if len(decoded[1]) > 0 {
		signature.token = decoded[1]
	}
	if signature.chain, err = parseChain(decoded[2:]); err != nil {
		return signature, err
	}
	if signature.time, err = time.Parse(time.RFC3339, s.Time); err != nil {
		return signature, errForeignSignature
	}
	return signature, nil
}

// explain names the first difference between the signature and the package.
func (s storedSignature) explain(actual manifest) error {
	unmatched := map[string]reference{}
	for _, ref := range actual.references {
		unmatched[ref.name] = ref
	}
	for _, signed := range s.References {
		name, _, _ := strings.Cut(strings.TrimPrefix(signed.URI, "/"), "?")
		ref, found := unmatched[name]
		switch {
		case !found:
			return fmt.Errorf("the signed part %q is missing", name)
		case ref.uri() != signed.URI:
			return fmt.Errorf("the content type of the part %q was changed after signing", name)
		case encodeBase64(ref.digest) != signed.Digest:
			return fmt.Errorf("the part %q was changed after signing", name)
		}
		delete(unmatched, name)
	}
	for _, ref := range actual.references {
		if _, added := unmatched[ref.name]; added {
			return fmt.Errorf("the part %q is not covered by the signature", ref.name)
		}
	}
	if s.Comment != actual.comment() && len(s.Comment) == len(actual.comment()) {
		return errors.New("the workbook's content types or relationships were changed after signing")
	}
	return errForeignSignature
}
