package field

import (
	"bytes"
	"unicode/utf8"

	"ledgerproof/formats"
)

// Identifier returns a value that is short enough to be an id and not content, or "".
func Identifier(v *formats.Value) string {
	if v.Kind != formats.String && v.Kind != formats.Number || len(v.Text) > 200 || !utf8.Valid(v.Text) {
		return ""
	}
	return string(v.Text)
}

// Digest returns a value that looks like a hash, or "": anything else may be content.
func Digest(v *formats.Value) string {
	const alphabet = "0123456789abcdefABCDEFghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ+/=_-:"
	if len(v.Text) < 32 || len(v.Text) > 140 || len(bytes.Trim(v.Text, alphabet)) > 0 {
		return ""
	}
	return string(v.Text)
}
