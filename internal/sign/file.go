package sign

import (
	"bytes"
	"errors"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Format is a kind of signed file.
type Format string

// The formats.
const (
	PDF  Format = "pdf"
	XLSX Format = "xlsx"
	DSSE Format = "dsse"
)

// StatementName is the attachment in which a PDF or workbook carries its envelope.
const StatementName = "report.json"

// File is a signed file of any format, checked.
type File struct {
	Format    Format
	Signature *Signature
	// Payload is the signed statement. It is nil unless the signature is intact.
	Payload []byte
}

// ErrUnsigned is for data that was never a signed file.
var ErrUnsigned = errors.New("this is no report, seal or attestation")

// CheckFile recognises a PDF, workbook or envelope from its content and checks
// its signature. Damage to any of them is no error, but a signature that is not intact.
func CheckFile(data []byte) (*File, error) {
	if len(data) == 0 {
		return nil, errors.New("the file is empty")
	}
	// A PDF may hold a stored zip's bytes and the other way round, so the start decides the order.
	if !bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		if sig, err := CheckPDF(data); err == nil {
			return withStatement(PDF, sig)
		}
	}
	if sig, err := CheckXLSX(data); err == nil {
		return withStatement(XLSX, sig)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !resemblesEnvelope(text) {
		return nil, ErrUnsigned
	}
	var envelope Envelope
	file := &File{Format: DSSE}
	if err = envelope.UnmarshalJSON(text); err == nil {
		file.Signature, err = envelope.Check()
	}
	if err != nil {
		file.Signature = new(Signature).conclude(err)
	} else if file.Signature.Intact {
		file.Payload = envelope.Payload
	}
	return file, nil
}

// resemblesEnvelope holds even if one of an envelope's marks is damaged, or its end is cut off.
func resemblesEnvelope(text []byte) bool {
	marks := 0
	for _, mark := range []string{`"payloadType"`, `"` + PayloadType + `"`, `"keyid"`} {
		if bytes.Contains(text, []byte(mark)) {
			marks++
		}
	}
	return marks >= 2
}

func withStatement(format Format, sig *Signature) (*File, error) {
	file := &File{Format: format, Signature: sig}
	if !sig.Intact {
		return file, nil
	}
	var envelope Envelope
	attached, err := sig.Attachment(StatementName)
	if err == nil {
		err = envelope.UnmarshalJSON(attached) // the outer signature covers it
	}
	if err != nil {
		return nil, fmt.Errorf("the file is signed, but carries no statement: %w", err)
	}
	file.Payload = envelope.Payload
	return file, nil
}
