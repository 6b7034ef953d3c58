package sign_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/beevik/etree"
	dsig "github.com/russellhaering/goxmldsig"
	"github.com/xuri/excelize/v2"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

const (
	signaturePart = "_xmlsignatures/sig1.xml"
	sheetPart     = "xl/worksheets/sheet1.xml"
	typesPart     = "[Content_Types].xml"
)

func unzip(t testing.TB, book []byte) map[string][]byte {
	archive, err := zip.NewReader(bytes.NewReader(book), int64(len(book)))
	must(t, err)
	parts := map[string][]byte{}
	for _, file := range archive.File {
		r, err := file.Open()
		must(t, err)
		parts[file.Name], err = io.ReadAll(r)
		must(t, err)
	}
	return parts
}

// rezip stores the parts in no fixed order, followed by entries that hold no data.
func rezip(t testing.TB, parts map[string][]byte, more ...*zip.FileHeader) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, data := range parts {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		must(t, err)
		_, err = w.Write(data)
		must(t, err)
	}
	for _, header := range more {
		_, err := archive.CreateRaw(header)
		must(t, err)
	}
	must(t, archive.Close())
	return out.Bytes()
}

func TestDamagedWorkbook(t *testing.T) {
	signed := signedBook(t, newSigner(t, sign.P256, true).Identity)
	edit := func(name, old, with string) []byte {
		parts := unzip(t, signed)
		parts[name] = replace(t, parts[name], old, with)
		return rezip(t, parts)
	}
	add := func(headers ...*zip.FileHeader) []byte { return rezip(t, unzip(t, signed), headers...) }
	without := func(name string) []byte {
		parts := unzip(t, signed)
		delete(parts, name)
		return rezip(t, parts)
	}
	find := func(pattern string) string {
		return string(regexp.MustCompile(pattern).Find(unzip(t, signed)[signaturePart]))
	}
	var many []*zip.FileHeader
	for i := range 4096 {
		many = append(many, &zip.FileHeader{Name: fmt.Sprint(i)})
	}
	const (
		end          = "</Relationships>"
		relationship = `<Relationship Id="rId9" Type="urn:x" Target="x"/>`
		origin       = `<Relationship Id="rId9" Type="http://schemas.openxmlformats.org/package/2006/relationships/digital-signature/origin" Target="x"/>`
	)
	for name, c := range map[string]struct {
		data []byte
		says string
	}{
		"unsigned":            {sampleBook(t), "not signed"},
		"cell":                {edit(sheetPart, "12345", "12346"), `"xl/worksheets/sheet1.xml" was changed`},
		"attachment":          {edit("ledgerproof/report.json", "verified", "failed"), `report.json" was changed`},
		"added part":          {add(&zip.FileHeader{Name: "xl/extra.xml"}), `"xl/extra.xml" is not covered`},
		"added signature":     {add(&zip.FileHeader{Name: "_xmlsignatures/sig2.xml"}), "not covered"},
		"removed part":        {without(sheetPart), "is missing"},
		"removed origin":      {without("_xmlsignatures/origin.sigs"), "relationships were changed"},
		"added relationship":  {edit("xl/_rels/workbook.xml.rels", end, relationship+end), `workbook.xml.rels" was changed`},
		"second origin":       {edit("_rels/.rels", end, origin+end), "relationships were changed"},
		"retargeted origin":   {edit("_xmlsignatures/_rels/origin.sigs.rels", "sig1", "sig2"), "relationships were changed"},
		"content type":        {edit(typesPart, "worksheet+xml", "chartsheet+xml"), "content type of the part"},
		"unused content type": {edit(typesPart, "</Types>", `<Default Extension="x" ContentType="a/b"/></Types>`), "content types"},
		"duplicate entry":     {add(&zip.FileHeader{Name: sheetPart}), "two zip entries"},
		"duplicate by case":   {add(&zip.FileHeader{Name: "XL/workbook.xml"}), "two zip entries"},
		"dot segments":        {add(&zip.FileHeader{Name: "xl/../xl/workbook.xml"}), "unusual name"},
		"appended":            {slices.Concat(signed, []byte("x")), "bytes before, between or after"},
		"prepended":           {slices.Concat(sampleBook(t), signed), "bytes before, between or after"},
		"local name":          {replace(t, signed, "xl/styles.xml", "xl/stylez.xml"), "zip header"},
		"cut off":             {signed[:len(signed)-30], "cut off"},
		"bomb":                {add(&zip.FileHeader{Name: "big", UncompressedSize64: 5 << 30}), "limit of 4 GiB"},
		"bomb to parse":       {add(&zip.FileHeader{Name: "_rels/a.rels", UncompressedSize64: 9 << 20}), "limit of 8 MiB"},
		"long name":           {add(&zip.FileHeader{Name: strings.Repeat("x", 256)}), "limit of 255"},
		"long content type":   {edit(typesPart, "worksheet+xml", strings.Repeat("x", 256)), "limit of 255"},
		"too many parts":      {add(many...), "limit of 4096 parts"},
		"wrapped object":      {edit(signaturePart, "</Signature>", "<Object>"+find(`<Object Id="idPackageObject">.*?</Object>`)+"</Object></Signature>"), "signature was changed"},
		"second SignedInfo":   {edit(signaturePart, "<KeyInfo>", find(`<SignedInfo>.*</SignedInfo>`)+"<KeyInfo>"), "signature was changed"},
		"time":                {edit(signaturePart, ">2026-03-04", ">2025-03-04"), "signature was changed"},
		"value":               {edit(signaturePart, find(`<SignatureValue>[^<]*`), "<SignatureValue>AAAA"), "does not match"},
		"token":               {edit(signaturePart, "EncapsulatedTimeStamp>M", "EncapsulatedTimeStamp>N"), "timestamp does not hold"},
	} {
		t.Run(name, func(t *testing.T) {
			sig, err := sign.CheckXLSX(c.data)
			wantBroken(t, sig, err, c.says)
		})
	}
	t.Run("LibreOffice refuses too", func(t *testing.T) {
		sig, err := sign.CheckXLSX(signed)
		must(t, err)
		wantError(t, signtest.LibreOffice(t, edit(sheetPart, "12345", "12346"), sig.Signer()), "no valid signature")
	})
	for _, other := range [][]byte{nil, samplePDF(t), rezip(t, map[string][]byte{"a.txt": nil})} {
		_, err := sign.CheckXLSX(other)
		wantError(t, err, "not an XLSX")
	}
}

func TestSignedWorkbookStillOpensAndSurvivesRezipping(t *testing.T) {
	signed := signedBook(t, signtest.Identity(t, "Test signer"))
	book, err := excelize.OpenReader(bytes.NewReader(signed))
	must(t, err)
	if cell, err := book.GetCellValue("Sheet1", "B1"); err != nil || cell != "12345" {
		t.Errorf("got cell %q (%v)", cell, err)
	}
	sig, err := sign.CheckXLSX(rezip(t, unzip(t, signed), &zip.FileHeader{Name: "xl/"}))
	wantIntact(t, sig, err)
	if sheet, err := sig.Part(sheetPart); err != nil || !bytes.Contains(sheet, []byte("12345")) {
		t.Errorf("got sheet %q (%v)", sheet, err)
	}
	if _, err := sig.Part(signaturePart); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a part that is not signed", err)
	}
}

func TestSignXLSXRefuses(t *testing.T) {
	id := signtest.Identity(t, "Test signer")
	for says, book := range map[string][]byte{
		"already signed":  signedBook(t, id),
		"not a valid zip": statement,
		"has no part":     rezip(t, map[string][]byte{"a.txt": nil}),
	} {
		_, err := id.SignXLSX(book, signingTime)
		wantError(t, err, says)
	}
}

// The signature is written in canonical form by hand; a library must agree.
func TestCanonicalFormsMatchALibrary(t *testing.T) {
	signed := signedBook(t, newSigner(t, sign.P256, true).Identity)
	document := etree.NewDocument()
	must(t, document.ReadFromBytes(unzip(t, signed)[signaturePart]))
	canonical := func(path string) []byte {
		data, err := dsig.MakeC14N10RecCanonicalizer().Canonicalize(document.FindElement(path))
		must(t, err)
		return data
	}
	for _, id := range []string{"idPackageObject", "idOfficeObject", "idSignedProperties"} {
		digest := sha256.Sum256(canonical("//*[@Id='" + id + "']"))
		if got := document.FindElement("//Reference[@URI='#" + id + "']/DigestValue").Text(); got != base64.StdEncoding.EncodeToString(digest[:]) {
			t.Errorf("the digest of %s differs", id)
		}
	}
	sig, err := sign.CheckXLSX(signed)
	wantIntact(t, sig, err)
	if !bytes.Equal(sig.Timestamp.Stamped, canonical("//SignatureValue")) {
		t.Errorf("the timestamp is about %s", sig.Timestamp.Stamped)
	}
}
