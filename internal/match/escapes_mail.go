package match

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

func decodeSoftBreak(dst, text []byte, at int) (_ []byte, size int) {
	const shortestPadded = 11
	size = lineEnd(text[at+1:])
	if size == 0 || bytes.HasSuffix(text[:at], []byte("=")) {
		return dst, 0
	}
	// It may be the padding of base64 instead.
	word := tail(text[:at], base64Digits.trailing(tail(text[:at], sight)))
	if len(word) >= shortestPadded && len(word)%4 == 3 && isShortLine(text[:at]) && looksRandom(word) {
		return dst, 0
	}
	return dst, 1 + size
}

// lineEnd returns the length of the line end that text starts with, or 0.
func lineEnd(text []byte) int {
	if bytes.HasPrefix(text, []byte("\r\n")) {
		return 2
	}
	if bytes.HasPrefix(text, []byte("\n")) {
		return 1
	}
	return 0
}

var (
	upperHex      = setOf(digits + "ABCDEF")
	surePrintable = regexp.MustCompile(`=[0-9A-F]{2}=[0-9A-F]{2}|=3D|=\r?\n|=20\w*=20`)
)

func decodePrintable(dst, text []byte, at int) (_ []byte, size int) {
	const longValue = 16
	c, ok := hexAt(text, at+1, 2)
	if !ok {
		return decodeSoftBreak(dst, text, at)
	}
	// In "amount=2048" or "state=ABxy..." the sign only starts a value.
	rest := head(text[at+3:], longValue)
	isUpper := upperHex.all(text[at+1 : at+3])
	doubtful := !isUpper || alphanumerics[c] || base64Digits.leading(rest) == longValue && looksRandom(rest) ||
		decimalDigits.all(text[at+1:at+3]) && !letters.at(rest, 0) || hexDigits.leading(rest) >= longValue/2
	if !doubtful {
		return append(dst, byte(c)), 3
	}
	inRow := bytes.HasPrefix(rest, []byte("=")) || at >= 3 && text[at-3] == '=' && hexDigits.all(text[at-2:at])
	if inRow || isUpper && surePrintable.Match(text[max(0, at-sight):min(len(text), at+sight)]) {
		return append(dst, byte(c)), 3
	}
	return dst, 0
}

const encodedWord = `=\?[\w*-]{1,40}\?[bBqQ]\?[^?\s]*\?=`

var (
	wordRun     = regexp.MustCompile(`^` + encodedWord + `(?:\s*` + encodedWord + `)*`)
	wordDecoder = mime.WordDecoder{CharsetReader: func(charset string, r io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}}
)

// decodeWords takes adjacent encoded words as one escape, since a name may be cut anywhere between them.
func decodeWords(dst, text []byte, at int) (_ []byte, size int) {
	const longestHeader = 8 << 10
	if !bytes.HasPrefix(text[at:], []byte("=?")) {
		return dst, 0
	}
	words := wordRun.Find(head(text[at:], longestHeader))
	// Escapes of an outer layer go first, if they are in or between the words.
	follows := bytes.Contains(tail(text[:at], len(`?=\\r\\n `)), []byte("?="))
	inString := bytes.ContainsAny(tail(text[:at], longestHeader), `"'\;`)
	if inString && (follows || bytes.Contains(head(text[at:], len(words)+1), []byte(`\`))) {
		return dst, 0
	}
	decoded, err := wordDecoder.DecodeHeader(string(words))
	if err != nil || decoded == string(words) {
		return dst, 0
	}
	return append(dst, decoded...), len(words)
}

// encodeWords writes one word. The standard encoder would leave ASCII as it is, with signs that outer layers escape.
func encodeWords(plain, replaced []byte) []byte {
	if bytes.Contains(bytes.ToUpper(replaced), []byte("?B?")) {
		return fmt.Appendf(nil, "=?utf-8?B?%s?=", base64.StdEncoding.EncodeToString(plain))
	}
	word := []byte("=?utf-8?Q?")
	for _, c := range plain {
		if c > ' ' && c <= '~' && !strings.ContainsRune(`=?_"\`, rune(c)) {
			word = append(word, c)
		} else {
			word = append(word, printable.encode(c)...)
		}
	}
	return append(word, "?="...)
}
