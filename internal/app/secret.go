package app

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadPassword returns a file's text, less one line end.
func ReadPassword(path string) (string, error) {
	stored, err := readSecret(path)
	return string(withoutLineEnd(decoded(stored))), err
}

// readKey returns a file's bytes, less one line end. After a byte-order mark the
// key may be the text or the very bytes, so it returns both, the likelier first.
func readKey(path string) ([][]byte, error) {
	stored, err := readSecret(path)
	text := decoded(stored)
	exact := withoutLineEnd(stored)
	isUTF8 := bytes.HasSuffix(stored, text) && utf8.Valid(text)
	// Random bytes may start like UTF-16, but do not go on as ASCII.
	isASCII := !bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
	switch {
	case bytes.Equal(text, stored):
		return [][]byte{exact}, err
	case isUTF8 || isASCII:
		return [][]byte{withoutLineEnd(text), exact}, err
	}
	return [][]byte{exact, withoutLineEnd(text)}, err
}

func readSecret(path string) ([]byte, error) {
	const limit = 1 << 20
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		// The argument may be the secret itself, so it is not repeated.
		return nil, errors.New("there is no such file; give the name of a file that holds the secret")
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	secret, err := io.ReadAll(io.LimitReader(file, limit+1))
	if len(secret) > limit {
		return nil, fmt.Errorf("%s is larger than 1 MiB, so it is no key", path)
	}
	return secret, err
}

func decoded(stored []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), stored) // it replaces what is no text
	return text
}

func withoutLineEnd(secret []byte) []byte {
	if line, found := bytes.CutSuffix(secret, []byte("\n")); found {
		return bytes.TrimSuffix(line, []byte("\r"))
	}
	return secret
}
