package match

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"mime"
	"mime/quotedprintable"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// testLayer is an encoding by the standard library, which shares no decoder with the search.
type testLayer struct {
	name   string
	encode func(string) string
	decode func(string) (string, error)
}

func newGzip(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }

func compress(text string, newWriter func(io.Writer) io.WriteCloser) string {
	var out strings.Builder
	w := newWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func encodeBase64(e *base64.Encoding, text string) string { return e.EncodeToString([]byte(text)) }

func encoderOf(e *base64.Encoding) func(string) string {
	return func(s string) string { return encodeBase64(e, s) }
}

// decodeBase64 takes either alphabet and padding, as a run that happens to show neither may come back with the other.
func decodeBase64(text string) (string, error) {
	text = strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(text, "=\r\n"))
	return asString(base64.RawStdEncoding.DecodeString(text))
}

func asString(b []byte, err error) (string, error) { return string(b), err }

func inBase64(name string, encode func(string) string, open func(io.Reader) (io.Reader, error)) testLayer {
	return testLayer{name, func(s string) string { return encodeBase64(base64.StdEncoding, encode(s)) },
		func(s string) (string, error) {
			packed, err := decodeBase64(s)
			if err != nil {
				return "", err
			}
			r, err := open(strings.NewReader(packed))
			if err != nil {
				return "", err
			}
			return asString(io.ReadAll(r))
		}}
}

func compressed(name string, w func(io.Writer) io.WriteCloser, r func(io.Reader) (io.Reader, error)) testLayer {
	return inBase64(name, func(s string) string { return compress(s, w) }, r)
}

func wide(name string, order unicode.Endianness) testLayer {
	e := unicode.UTF16(order, unicode.IgnoreBOM)
	encode := func(s string) string {
		s, _ = e.NewEncoder().String(s)
		return s
	}
	return inBase64(name, encode, func(r io.Reader) (io.Reader, error) { return e.NewDecoder().Reader(r), nil })
}

// framed puts a layer between two texts, which must come back unchanged.
func framed(before string, l testLayer, after string) testLayer {
	return testLayer{l.name + " after " + before, func(s string) string { return before + l.encode(s) + after },
		func(s string) (string, error) {
			if !strings.HasPrefix(s, before) || !strings.HasSuffix(s, after) {
				return "", fmt.Errorf("the frame of %q is lost", s)
			}
			return l.decode(s[len(before) : len(s)-len(after)])
		}}
}

var (
	plainBase64 = testLayer{"base64", encoderOf(base64.StdEncoding), decodeBase64}
	urlBase64   = testLayer{"base64url", encoderOf(base64.RawURLEncoding), decodeBase64}
	layers      = []testLayer{
		plainBase64,
		framed("data:text/plain;base64,", plainBase64, " sent"),
		framed("Bearer eyJhbGciOiJub25lIn0.", urlBase64, ".c2lnbmF0dXJl"),
		framed("https://example.org/r/", urlBase64, "?x"),
		{"wrapped base64", func(s string) string {
			lines := slices.Chunk([]byte(plainBase64.encode(s)), 76)
			return string(bytes.Join(slices.Collect(lines), []byte("\r\n")))
		}, decodeBase64},
		compressed("gzip", newGzip, func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }),
		compressed("zlib", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
			func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) }),
		compressed("deflate", func(w io.Writer) io.WriteCloser {
			writer, _ := flate.NewWriter(w, flate.BestSpeed)
			return writer
		}, func(r io.Reader) (io.Reader, error) { return flate.NewReader(r), nil }),
		wide("UTF-16LE", unicode.LittleEndian),
		wide("UTF-16BE", unicode.BigEndian),
		{"hex", func(s string) string { return hex.EncodeToString([]byte(s)) },
			func(s string) (string, error) { return asString(hex.DecodeString(s)) }},
		{"JSON", func(s string) string {
			quoted, _ := json.Marshal(s)
			return string(quoted)
		}, func(s string) (plain string, err error) {
			err = json.Unmarshal([]byte(s), &plain)
			return plain, err
		}},
		{"ASCII escapes", strconv.QuoteToASCII, strconv.Unquote},
		{"percent", func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") },
			url.PathUnescape},
		{"HTML", html.EscapeString, func(s string) (string, error) { return html.UnescapeString(s), nil }},
		{"quoted-printable", func(s string) string {
			return compress(s, func(w io.Writer) io.WriteCloser {
				writer := quotedprintable.NewWriter(w)
				writer.Binary = true
				return writer
			})
		}, func(s string) (string, error) {
			return asString(io.ReadAll(quotedprintable.NewReader(strings.NewReader(s))))
		}},
		{"Q words", func(s string) string { return mime.QEncoding.Encode("utf-8", s) },
			new(mime.WordDecoder).DecodeHeader},
		{"B words", func(s string) string { return mime.BEncoding.Encode("utf-8", s) },
			new(mime.WordDecoder).DecodeHeader},
		framed("\x1b[32m", testLayer{"colour", strings.Clone, func(s string) (string, error) { return s, nil }},
			"\x1b[0m"),
	}
)

func TestErasureUnderAnyStackOfEncodings(t *testing.T) {
	s := searcherOf(t, "Zoë Mühlberg", "ann@example.com", "+44 20 7946 0142", "GB78EXMP60161331926819",
		"48291735", "欧岚汀")
	person := []string{
		"Zoë Mühlberg", "MUEHLBERG, Zoe", "ann@example.com", "+44 (20) 7946-0142", "GB78 EXMP 6016 1331 9268 19",
		"48291735", "欧岚汀",
	}
	others := []string{
		"Zoë Mühlberg-Olsen", "mary.ann@example.com", "ann@example.com.test", "+4420794601427", "48291735.50",
		"欧岚泽", `<a href="x">`, "50% & more", "déjà vu", "what??? >>>",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		pick := func(texts []string) string { return texts[random.IntN(len(texts))] }
		layout := strings.Repeat(" ", random.IntN(3)) + "see {0} and {1} to {2} or {3}"
		fill := strings.NewReplacer("{0}", pick(others), "{2}", pick(others))
		text := strings.NewReplacer("{1}", pick(person), "{3}", pick(person)).Replace(fill.Replace(layout))
		want := strings.NewReplacer("{1}", marker, "{3}", marker).Replace(fill.Replace(layout))
		var stack []testLayer
		names, encoded, clean := "", text, want
		for range 1 + random.IntN(4) {
			l := layers[random.IntN(len(layers))]
			stack = append(stack, l)
			names += l.name + "; "
			encoded, clean = l.encode(encoded), l.encode(clean)
		}
		if found := s.Find([]byte(clean)); found != nil {
			t.Errorf("%s%q: a look-alike is taken for the person: %v", names, want, found)
			continue
		}
		got := string(s.Erase([]byte(encoded), marker))
		left := s.Find([]byte(got))
		var err error
		for i := len(stack) - 1; i >= 0 && err == nil; i-- {
			got, err = stack[i].decode(got)
		}
		if got != want || err != nil || left != nil {
			t.Errorf("%s%q: got %q, %v; left %v", names, text, got, err, left)
		}
	}
}
