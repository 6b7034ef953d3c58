package formats

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// SpliceJSON returns valid JSON text changed so that it holds v. It keeps the
// spacing, escapes and number spellings of all that is equal: they may be hashed.
func SpliceJSON(text []byte, v *Value) []byte {
	s := newSplicer(text)
	s.value(v)
	return s.finish()
}

// splicer copies a text with some stretches replaced.
type splicer struct {
	text, out  []byte
	at, copied int
	escapes    Escapes
}

func newSplicer(text []byte) *splicer {
	s := &splicer{text: text, escapes: EscapeNonASCII}
	if slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf }) {
		s.escapes = EscapeLeast
	}
	return s
}

// replace puts with in place of the text from start up to here.
func (s *splicer) replace(start int, with []byte) {
	s.out, s.copied = append(append(s.out, s.text[s.copied:start]...), with...), s.at
}

func (s *splicer) finish() []byte { return append(s.out, s.text[s.copied:]...) }

func (s *splicer) next() byte {
	s.at = skipSpace(s.text, s.at)
	return s.text[s.at]
}

// value moves past one value, and makes it v unless that is nil.
func (s *splicer) value(v *Value) {
	first := s.next()
	start, out, copied := s.at, len(s.out), s.copied
	switch first {
	case '"':
		s.string(v)
		if v == nil || v.Kind == String {
			return
		}
	case '{', '[':
		count := s.items(func(i int) *Value {
			if v == nil || i >= len(v.Items) {
				return nil
			}
			return &v.Items[i]
		}, false)
		if v == nil || count == len(v.Items) && (first == '{' && v.Kind == Object || first == '[' && v.Kind == Array) {
			return
		}
		s.out, s.copied = s.out[:out], copied
	default:
		for s.at < len(s.text) && !isSpace(s.text[s.at]) && bytes.IndexByte([]byte(",]}"), s.text[s.at]) < 0 {
			s.at++
		}
	}
	if v != nil {
		s.replace(start, AppendJSON(nil, v))
	}
}

// items moves past an object or array, and counts its items.
func (s *splicer) items(item func(i int) *Value, keepNames bool) (count int) {
	object := s.next() == '{'
	for s.at++; s.next() != '}' && s.next() != ']'; count++ {
		if s.next() == ',' {
			s.at++
		}
		v := item(count)
		if object {
			var name *Value
			if v != nil && !keepNames {
				name = &Value{Kind: String, Text: v.Name}
			}
			s.value(name)
			s.at = skipSpace(s.text, s.at) + len(":")
		}
		s.value(v)
	}
	s.at++
	return count
}

func (s *splicer) string(v *Value) {
	start := s.at
	for s.at++; s.text[s.at] != '"'; s.at++ {
		if s.text[s.at] == '\\' {
			s.at++
		}
	}
	s.at++
	if v != nil && v.Kind == String && !bytes.Equal(AppendUnescaped(nil, s.text[start+1:s.at-1]), v.Text) {
		s.replace(start, AppendString(nil, v.Text, s.escapes))
	}
}
