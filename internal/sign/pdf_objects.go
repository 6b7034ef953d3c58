package sign

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// pdfRevision is the last revision of a PDF as fpdf or SignPDF wrote it: one
// classic cross-reference table and plain objects. It is no general PDF reader.
type pdfRevision struct {
	data    []byte
	xrefAt  int
	offsets map[int]int
	trailer string
}

var (
	errPDFLayout = errors.New("the PDF is not laid out as ledgerproof writes it")
	pdfEnd       = regexp.MustCompile(`startxref\n(\d{1,10})\n%%EOF\n$`)
)

func readRevision(data []byte) (*pdfRevision, error) {
	end := pdfEnd.FindSubmatch(data[max(0, len(data)-64):])
	if end == nil {
		return nil, errPDFLayout
	}
	at := atoi(string(end[1]))
	if at < 0 || at >= len(data) || !bytes.HasPrefix(data[at:], []byte("xref\n")) {
		return nil, errPDFLayout
	}
	table, trailer, found := strings.Cut(string(data[at+len("xref\n"):]), "trailer\n")
	if !found {
		return nil, errPDFLayout
	}
	revision := &pdfRevision{data: data, xrefAt: at, offsets: map[int]int{}, trailer: trailer}
	number := 0
	for line := range strings.Lines(table) {
		switch fields := strings.Fields(line); len(fields) {
		case 2:
			number = atoi(fields[0])
		case 3:
			if fields[2] == "n" {
				revision.offsets[number] = atoi(fields[0])
			}
			number++
		default:
			return nil, errPDFLayout
		}
	}
	return revision, nil
}

// object returns what lies between "obj" and "endobj", or nil. The next offset
// marks the end, because a string or stream may hold the word "endobj".
func (r *pdfRevision) object(number int) []byte {
	start, listed := r.offsets[number]
	if !listed || start < 0 || start >= r.xrefAt {
		return nil
	}
	end := r.xrefAt
	for _, offset := range r.offsets {
		if offset > start {
			end = min(end, offset)
		}
	}
	body, opened := bytes.CutPrefix(r.data[start:end], []byte(strconv.Itoa(number)+" 0 obj\n"))
	body, closed := bytes.CutSuffix(bytes.TrimRight(body, "\n"), []byte("\nendobj"))
	if !opened || !closed {
		return nil
	}
	return body
}

// numberAfter returns the integer that follows key in a dictionary, or -1.
func numberAfter(dictionary, key string) int {
	_, rest, _ := strings.Cut(dictionary, key)
	return atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
}

// atoi returns -1 for anything but a number.
func atoi(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return n
}
