package sign

import (
	"bytes"
	"compress/zlib"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
)

const (
	// The signature dictionary opens with these parts, in this order.
	pdfSignatureStart = "<</Type /Sig /Filter /Adobe.PPKLite /SubFilter /ETSI.CAdES.detached\n"
	pdfSignatureFacts = "/M (D:%s+00'00') /Ledgerproof_Chain <%x>\n"
	pdfByteRange      = "/ByteRange [0 %010d %010d %010d]\n/Contents "

	pdfTimeLayout      = "20060102150405"
	pdfAttachmentNames = "/EmbeddedFiles << /Names ["
	fpdfNoAttachments  = pdfAttachmentNames + "\n  \n] >>"
)

const (
	// maxStringSize is the longest string that PDF/A and older readers allow. The signature is one.
	maxStringSize = 32767
	// usualRoom fits all but the longest chains, and stays within that limit even as hex digits.
	usualRoom = 16000
)

var errNoRoom = errors.New("cannot sign the PDF: the signature, with its certificates and timestamp, is too large")

// SignPDF appends one revision to fpdf's output, with the attachments and a
// PAdES signature that covers the whole file and allows no later change.
// Attach here and not through fpdf, which breaks bookmarks and links when it attaches.
func (id Identity) SignPDF(pdf []byte, attachments []Attachment, now time.Time) ([]byte, error) {
	if err := errors.Join(id.Validate(now), validateAttachments(attachments)); err != nil {
		return nil, err
	}
	out, err := id.signPDFWithRoom(pdf, attachments, now, min(id.signatureRoom(), usualRoom))
	if errors.Is(err, errNoRoom) {
		return id.signPDFWithRoom(pdf, attachments, now, maxStringSize)
	}
	return out, err
}

func (id Identity) signPDFWithRoom(pdf []byte, attachments []Attachment, now time.Time, room int) ([]byte, error) {
	out, err := addSignatureRevision(pdf, attachments, signatureDictionary(id.Chain, now, room))
	if err != nil {
		return nil, fmt.Errorf("cannot sign the PDF: %w", err)
	}
	blank := fmt.Appendf(nil, pdfByteRange, 0, 0, 0)
	rangeAt := bytes.LastIndex(out, blank)
	gapStart := rangeAt + len(blank)
	gapEnd := gapStart + 2*room + len("<>")
	filled := fmt.Sprintf(pdfByteRange, gapStart, gapEnd, len(out)-gapEnd)
	if copy(out[rangeAt:gapStart], filled) != len(filled) {
		return nil, errors.New("cannot sign the PDF: it is too large")
	}

	signer := padesSigner(id.Chain[0], digestOf(out[:gapStart], out[gapEnd:]))
	value, err := id.signDigest(digestOf(signer.signedBytes()))
	if err != nil {
		return nil, err
	}
	token, err := id.stamp(value)
	if err != nil {
		return nil, err
	}
	cms := padesCMS(id.Chain, signer, value, token)
	if len(cms) > room {
		return nil, fmt.Errorf("%w: it takes %d bytes, and the limit is %d", errNoRoom, len(cms), room)
	}
	hex.Encode(out[gapStart+1:], cms)
	return out, nil
}

// signatureRoom is an upper bound on the size of the CMS. The leaf counts twice
// because its issuer, its serial number and a value the size of its key recur.
func (id Identity) signatureRoom() int {
	const fixedFields = 512
	room := fixedFields + len(id.Chain[0].Raw)
	for _, cert := range id.Chain {
		room += len(cert.Raw)
	}
	if id.TSA != "" {
		room += maxReplySize
	}
	return room
}

// chainDigest puts the certificates under the signature; in CMS they lie outside it.
func chainDigest(chain []*x509.Certificate) []byte {
	return digestOf(implicitSet(rawChain(chain)...).Bytes)
}

func signatureDictionary(chain []*x509.Certificate, now time.Time, room int) string {
	return pdfSignatureStart +
		fmt.Sprintf(pdfSignatureFacts, now.UTC().Format(pdfTimeLayout), chainDigest(chain)) +
		fmt.Sprintf(pdfByteRange, 0, 0, 0) + "<" + strings.Repeat("00", room) + ">\n" +
		"/Reference [<</Type /SigRef /TransformMethod /DocMDP " +
		"/TransformParams <</Type /TransformParams /P 1 /V /1.2>>>>]>>"
}

func addSignatureRevision(pdf []byte, attachments []Attachment, signature string) ([]byte, error) {
	base, err := readRevision(pdf)
	if err != nil {
		return nil, err
	}
	if strings.Contains(base.trailer, "/Prev ") || strings.Contains(base.trailer, "/Encrypt ") {
		return nil, errors.New("it is already signed, revised or encrypted")
	}
	root := numberAfter(base.trailer, "/Root ")
	info := numberAfter(base.trailer, "/Info ")
	size := numberAfter(base.trailer, "/Size ")
	catalog := string(base.object(root))
	firstPage := numberAfter(string(base.object(numberAfter(catalog, "/Pages "))), "/Kids [")
	page := string(base.object(firstPage))
	if !strings.HasSuffix(catalog, ">>") || !strings.HasSuffix(page, ">>") || info < 0 || size != len(base.offsets)+1 {
		return nil, errPDFLayout
	}
	if !strings.Contains(catalog, fpdfNoAttachments) {
		return nil, errors.New("it already has attachments; pass them to SignPDF instead")
	}

	update := &pdfUpdate{out: slices.Clip(pdf), offsets: map[int]int{}, size: size}
	names, err := update.attach(attachments)
	if err != nil {
		return nil, err
	}
	widget, value := update.reserve(), update.reserve()
	update.put(widget, fmt.Appendf(nil, "<</Type /Annot /Subtype /Widget /FT /Sig /T (Signature1) "+
		"/V %d 0 R /P %d 0 R /F 132 /Rect [0 0 0 0]>>", value, firstPage))
	update.put(firstPage, []byte(withAnnotation(page, widget)))
	catalog = strings.Replace(strings.TrimSuffix(catalog, ">>"), fpdfNoAttachments, pdfAttachmentNames+names+"] >>", 1)
	update.put(root, fmt.Appendf(nil, "%s/Version /1.7\n"+
		"/Extensions <</ESIC <</BaseVersion /1.7 /ExtensionLevel 2>>>>\n"+
		"/AcroForm <</Fields [%d 0 R] /SigFlags 3>>\n/Perms <</DocMDP %d 0 R>>\n>>", catalog, widget, value))
	// Last, so that nothing in an attachment can be mistaken for it.
	update.put(value, []byte(signature))
	fileID := digestOf(pdf)[:16]
	trailer := fmt.Sprintf("/Root %d 0 R /Info %d 0 R /Prev %d /ID [<%x> <%x>]",
		root, info, base.xrefAt, fileID, fileID)
	return update.finish(trailer), nil
}

func withAnnotation(page string, annotation int) string {
	if before, after, found := strings.Cut(page, "\n/Annots ["); found {
		return fmt.Sprintf("%s\n/Annots [%d 0 R %s", before, annotation, after)
	}
	return fmt.Sprintf("%s\n/Annots [%d 0 R]>>", strings.TrimSuffix(page, ">>"), annotation)
}

// pdfUpdate builds an incremental update.
type pdfUpdate struct {
	out     []byte
	offsets map[int]int
	size    int // the next free object number
}

func (u *pdfUpdate) reserve() int {
	u.size++
	return u.size - 1
}

func (u *pdfUpdate) put(number int, pieces ...[]byte) {
	u.offsets[number] = len(u.out)
	u.out = fmt.Appendf(u.out, "%d 0 obj\n", number)
	for _, piece := range pieces {
		u.out = append(u.out, piece...)
	}
	u.out = append(u.out, "\nendobj\n"...)
}

// attach writes the files and returns their entries for the name tree, which must be sorted.
func (u *pdfUpdate) attach(attachments []Attachment) (names string, err error) {
	byName := func(a, b Attachment) int { return strings.Compare(a.Name, b.Name) }
	for _, a := range slices.SortedFunc(slices.Values(attachments), byName) {
		packed, err := deflate(a.Data)
		if err != nil {
			return "", err
		}
		stream, spec := u.reserve(), u.reserve()
		header := fmt.Appendf(nil,
			"<</Type /EmbeddedFile /Subtype /%s /Filter /FlateDecode /Length %d /Params <</Size %d>>>>\nstream\n",
			strings.ReplaceAll(a.mediaType(), "/", "#2F"), len(packed), len(a.Data))
		u.put(stream, header, packed, []byte("\nendstream"))
		u.put(spec, fmt.Appendf(nil, "<</Type /Filespec /F (%s) /UF (%s) /Desc %s /EF <</F %d 0 R>>>>",
			a.Name, a.Name, pdfText(a.Description), stream))
		names += fmt.Sprintf("(%s) %d 0 R ", a.Name, spec)
	}
	return names, nil
}

func (u *pdfUpdate) finish(trailer string) []byte {
	out := append(u.out, "xref\n0 1\n0000000000 65535 f \n"...)
	for _, number := range slices.Sorted(maps.Keys(u.offsets)) {
		out = fmt.Appendf(out, "%d 1\n%010d 00000 n \n", number, u.offsets[number])
	}
	return fmt.Appendf(out, "trailer\n<</Size %d %s>>\nstartxref\n%d\n%%%%EOF\n", u.size, trailer, len(u.out))
}

func deflate(data []byte) ([]byte, error) {
	var packed bytes.Buffer
	w, err := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	return packed.Bytes(), err
}

// pdfText encodes text as UTF-16 in hex, which needs no escaping.
func pdfText(text string) string {
	encoded := []byte("<feff")
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = fmt.Appendf(encoded, "%04x", unit)
	}
	return string(encoded) + ">"
}
