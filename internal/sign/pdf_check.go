package sign

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// pdfSignatureHead matches pdfSignatureFacts and pdfByteRange.
var pdfSignatureHead = regexp.MustCompile(`^/M \(D:(\d{14})\+00'00'\) /Ledgerproof_Chain <([0-9a-f]{64})>\n` +
	`/ByteRange \[0 (\d{10}) (\d{10}) (\d{10})\]\n/Contents `)

// CheckPDF checks a signature made by SignPDF. The error is for data that is
// no PDF at all. The result refers to data, which must not change afterwards.
func CheckPDF(data []byte) (*Signature, error) {
	sig := &Signature{attachment: func(name string) ([]byte, error) { return pdfAttachment(data, name) }}
	at := bytes.LastIndex(data, []byte(pdfSignatureStart))
	switch {
	case at >= 0:
		return sig.conclude(checkPDF(sig, data, at+len(pdfSignatureStart))), nil
	case !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")):
		return nil, errors.New("not a PDF file")
	case bytes.Contains(data, []byte("/ByteRange")):
		damage := errors.New("the PDF's signature is damaged, or the file was signed or saved again by another program")
		return sig.conclude(damage), nil
	}
	return sig.conclude(errors.New("the PDF is not signed")), nil
}

func checkPDF(sig *Signature, data []byte, at int) (err error) {
	head := pdfSignatureHead.FindSubmatch(data[at:])
	if head == nil {
		return errors.New("the PDF's signature dictionary is damaged")
	}
	if sig.ClaimedTime, err = time.Parse(pdfTimeLayout, string(head[1])); err != nil {
		return errors.New("the PDF's signing time is damaged")
	}
	gapStart, gapEnd, tail := atoi(string(head[3])), atoi(string(head[4])), atoi(string(head[5]))
	if gapStart != at+len(head[0]) || gapEnd < gapStart+len("<>") {
		return errors.New("the signed ranges do not fit the PDF: bytes were added, removed or changed after signing")
	}
	if tail < 0 || tail > len(data)-gapEnd {
		return errors.New("the PDF is shorter than what was signed: it was cut off or changed")
	}
	end := gapEnd + tail
	digest := digestOf(data[:gapStart], data[gapEnd:end])
	if err := checkPDFContents(sig, data[gapStart:gapEnd], digest, string(head[2])); err != nil {
		return err
	}
	if end != len(data) {
		return fmt.Errorf("%d bytes were appended after signing; they can change what the PDF shows", len(data)-end)
	}
	return nil
}

// checkPDFContents checks the gap, the only bytes that the digest leaves out.
// It builds the CMS afresh and demands the very same bytes, padding included.
func checkPDFContents(sig *Signature, gap, digest []byte, signedChain string) error {
	contents, err := hex.AppendDecode(nil, gap[1:len(gap)-1])
	if err != nil || !bytes.Equal(gap, fmt.Appendf(nil, "<%x>", contents)) {
		return errDamagedCMS
	}
	signed, padding, err := parseCMS(contents)
	if err != nil {
		return err
	}
	leaf, carried, err := signed.signer()
	if err != nil {
		return err
	}
	sig.Chain = chainFrom(leaf, carried)
	found, wanted := signed.Signers[0], padesSigner(leaf, digest)
	var signedDigest []byte
	if found.signedAttribute(oidMessageDigest, &signedDigest) && !bytes.Equal(signedDigest, digest) {
		return errors.New("the PDF was changed after signing")
	}
	if hex.EncodeToString(chainDigest(carried)) != signedChain {
		return errors.New("the certificates in the signature were changed after signing")
	}
	token := attributeValue(found.Unsigned, oidTimestampToken)
	if !bytes.Equal(contents, append(padesCMS(carried, wanted, found.Value, token), make([]byte, len(padding))...)) {
		return errors.New("the signature data was changed after signing")
	}
	if err := verifyDigest(leaf, digestOf(wanted.signedBytes()), found.Value); err != nil {
		return err
	}
	return sig.checkTimestamp(token, found.Value)
}

// pdfAttachment follows the path that a viewer takes, from trailer to stream.
func pdfAttachment(data []byte, name string) ([]byte, error) {
	revision, err := readRevision(data)
	if err != nil {
		return nil, err
	}
	_, names, _ := strings.Cut(string(revision.object(numberAfter(revision.trailer, "/Root "))), pdfAttachmentNames)
	names, _, _ = strings.Cut(names, "]")
	spec := numberAfter(names, "("+name+") ")
	if spec < 0 || !attachmentName.MatchString(name) {
		return nil, notAttached(name)
	}
	stream := revision.object(numberAfter(string(revision.object(spec)), "/EF <</F "))
	_, packed, _ := bytes.Cut(stream, []byte("\nstream\n"))
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("cannot read the attachment %q: %w", name, err)
	}
	content, err := readAtMost(r, maxAttachmentSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read the attachment %q: %w", name, err)
	}
	return content, nil
}
