package sign

import (
	"archive/zip"
	"bytes"
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"
)

// SignXLSX returns the workbook with an OPC signature over all its parts.
// Each attachment becomes the signed part "ledgerproof/NAME".
func (id Identity) SignXLSX(book []byte, now time.Time, attachments ...Attachment) ([]byte, error) {
	if err := errors.Join(id.Validate(now), validateAttachments(attachments)); err != nil {
		return nil, err
	}
	parts, err := prepareParts(book, attachments)
	if err != nil {
		return nil, fmt.Errorf("cannot sign the workbook: %w", err)
	}
	signature := xmlSignature{chain: id.Chain, time: now}
	if signature.manifest, err = parts.manifest(); err != nil {
		return nil, fmt.Errorf("cannot sign the workbook: %w", err)
	}
	value, err := id.signDigest(digestOf(signature.signedInfo().canonical()))
	if err != nil {
		return nil, err
	}
	if signature.value, err = toXMLValue(id.Chain[0], value); err != nil {
		return nil, err
	}
	if signature.token, err = id.stamp(signature.signatureValue().canonical()); err != nil {
		return nil, err
	}
	parts[signaturePart] = part{data: signature.document()}
	signed, err := parts.zip(now, len(book))
	if err == nil {
		_, err = openParts(signed) // what was added may have passed a limit of CheckXLSX
	}
	if err != nil {
		return nil, fmt.Errorf("cannot sign the workbook: %w", err)
	}
	return signed, nil
}

func openParts(book []byte) (workbookParts, error) {
	archive, err := zip.NewReader(bytes.NewReader(book), int64(len(book)))
	if err != nil {
		return nil, err
	}
	return listParts(archive)
}

// prepareParts adds all that a signed package has but the signature itself.
func prepareParts(book []byte, attachments []Attachment) (workbookParts, error) {
	parts, err := openParts(book)
	if err != nil {
		return nil, err
	}
	for name := range parts {
		if strings.HasPrefix(name, signatureFolder) || strings.HasPrefix(name, attachmentFolder) {
			return nil, errors.New("it is already signed")
		}
	}
	const typePrefix = "application/vnd.openxmlformats-package.digital-signature-"
	types := element("Default", "", "Extension", "sigs", "ContentType", typePrefix+"origin") +
		element("Override", "", "PartName", "/"+signaturePart, "ContentType", typePrefix+"xmlsignature+xml")
	relationships := element("Relationship", "", "Id", "rIdSignatureOrigin", "Type", originType, "Target", originPart)
	for i, a := range attachments {
		name := attachmentFolder + a.Name
		parts[name] = part{data: a.Data}
		types += element("Override", "", "PartName", "/"+name, "ContentType", a.mediaType())
		relationships += element("Relationship", "",
			"Id", fmt.Sprint("rIdAttachment", i+1), "Type", "urn:ledgerproof:attachment", "Target", name)
	}
	toSignature := element("Relationship", "",
		"Id", "rId1", "Type", opcNamespace+"relationships/digital-signature/signature", "Target", "sig1.xml")
	parts[originPart] = part{}
	originRels := element("Relationships", toSignature, "xmlns", opcNamespace+"relationships")
	parts[originRelsPart] = part{data: []byte(xml.Header + originRels)}
	return parts, errors.Join(
		parts.insert(contentTypesPart, "Types", types),
		parts.insert(rootRelsPart, "Relationships", relationships),
	)
}

// zip copies unchanged entries without compressing them again. Sorting puts
// the content types first, where file-type detectors look for them.
func (w workbookParts) zip(now time.Time, sizeHint int) ([]byte, error) {
	out := bytes.NewBuffer(make([]byte, 0, sizeHint+64<<10))
	archive := zip.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(w)) {
		if err := w[name].addTo(archive, name, now); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(archive.SetComment(zipChecksum(nil)), archive.Close()); err != nil {
		return nil, err
	}
	book := out.Bytes()
	body := book[:len(book)-len(zipChecksum(nil))]
	return append(body, zipChecksum(body)...), nil
}

func (p part) addTo(archive *zip.Writer, name string, now time.Time) error {
	if p.file != nil {
		return archive.Copy(p.file)
	}
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: now.UTC()})
	if err != nil {
		return err
	}
	return p.copyTo(entry)
}

type ecdsaValue struct{ R, S *big.Int }

// ecdsaWidth returns the bytes that XML-DSig gives each of r and s, or 0 for RSA.
func ecdsaWidth(cert *x509.Certificate) int {
	if key, ok := cert.PublicKey.(*ecdsa.PublicKey); ok {
		return (key.Params().N.BitLen() + 7) / 8
	}
	return 0
}

func toXMLValue(cert *x509.Certificate, value []byte) ([]byte, error) {
	width := ecdsaWidth(cert)
	if width == 0 {
		return value, nil
	}
	var pair ecdsaValue
	if _, err := asn1.Unmarshal(value, &pair); err != nil {
		return nil, err
	}
	return append(pair.R.FillBytes(make([]byte, width)), pair.S.FillBytes(make([]byte, width))...), nil
}

// fromXMLValue undoes toXMLValue. It returns nil for a value of the wrong length.
func fromXMLValue(cert *x509.Certificate, value []byte) []byte {
	width := ecdsaWidth(cert)
	if width == 0 {
		return value
	}
	if len(value) != 2*width {
		return nil
	}
	return mustMarshal(ecdsaValue{new(big.Int).SetBytes(value[:width]), new(big.Int).SetBytes(value[width:])})
}
