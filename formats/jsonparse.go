package formats

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrSyntax says that text is not JSON. It quotes nothing, as the text may be personal data.
var ErrSyntax = errors.New("the text is not valid JSON")

// Repeated names and lone surrogates are evidence, so the tokeniser must let them through.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Parser turns JSON text into values, in memory that it reuses after Reset.
type Parser struct {
	// Repeated is a member name that the last text parsed holds twice in one object.
	Repeated []byte

	decoder jsontext.Decoder
	input   bytes.Buffer
	data    []byte
	open    []Value // items of the objects and arrays that are still being read
	closed  []Value
	text    []byte // strings that had escapes
	values  int
	// unescapedUntil is an offset in data before which the strings still to come have no escape.
	unescapedUntil int
}

// Reset ends the life of all values parsed so far.
func (p *Parser) Reset() { p.closed, p.text = p.closed[:0], p.text[:0] }

// Parse reads a text that is exactly one value. The value points into data,
// which no other goroutine may use meanwhile.
func (p *Parser) Parse(data []byte) (Value, error) {
	v, n, err := p.first(data)
	if errors.Is(err, errCutOff) || err == nil && skipSpace(data, n) < len(data) {
		err = ErrSyntax
	}
	return v, err
}

// Valid is Parse without the value, which the tokeniser alone settles for most texts.
func (p *Parser) Valid(data []byte) error {
	p.input = *bytes.NewBuffer(data)
	p.decoder.Reset(&p.input, lenient...)
	if _, err := p.decoder.ReadValue(); err == nil && int(p.decoder.InputOffset()) == len(data) {
		return nil
	}
	_, err := p.Parse(data)
	return err
}

// first reads the value that data starts with. It returns the offset after
// the value, or that of the error.
func (p *Parser) first(data []byte) (Value, int, error) {
	p.data, p.open, p.values, p.Repeated, p.unescapedUntil = data, p.open[:0], 0, nil, 0
	p.input = *bytes.NewBuffer(data)
	p.decoder.Reset(&p.input, lenient...)
	err := p.value(nil, 0)
	end := int(p.decoder.InputOffset())
	if err == nil {
		return p.open[0], end, nil
	}
	switch syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return Value{}, len(data), errCutOff
	case isSyntax:
		return Value{}, int(syntax.ByteOffset), ErrSyntax
	}
	return Value{}, end, err
}

// value reads one value onto p.open.
func (p *Parser) value(name []byte, depth int) error {
	if p.values++; p.values > MaxValues {
		return errManyValues
	}
	if kind := p.peek(); kind == '{' || kind == '[' {
		return p.composite(name, kind == '{', depth)
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		if raw, err = p.nonFinite(err); err != nil {
			return err
		}
		p.push(Number, name, raw, nil)
		return nil
	}
	switch raw = raw[:len(raw):len(raw)]; raw[0] {
	case '"':
		p.push(String, name, p.unquote(raw), nil)
	case 'n':
		p.push(Null, name, nil, nil)
	case 't', 'f':
		p.push(Bool, name, raw, nil)
	default:
		p.push(Number, name, raw, nil)
		return checkNumber(raw)
	}
	return nil
}

// more and peek look at the next bytes, where those settle it, since PeekKind
// costs as much as reading a token. The tokeniser still checks every byte.
func (p *Parser) more() bool {
	if at := int(p.decoder.InputOffset()); at < len(p.data) && p.data[at] == ',' {
		return true
	}
	kind := p.decoder.PeekKind()
	return kind != '}' && kind != ']'
}

func (p *Parser) peek() jsontext.Kind {
	if at := int(p.decoder.InputOffset()); at+2 < len(p.data) && p.data[at] == ':' {
		if c := p.data[at+1]; c > ' ' {
			return jsontext.Kind(c)
		} else if c = p.data[at+2]; c > ' ' {
			return jsontext.Kind(c)
		}
	}
	return p.decoder.PeekKind()
}

func (p *Parser) push(kind Kind, name, text []byte, items []Value) {
	p.open = append(p.open, Value{})
	v := &p.open[len(p.open)-1]
	v.Kind, v.Name, v.Text, v.Items = kind, name, text, items
}

func (p *Parser) composite(name []byte, object bool, depth int) error {
	if depth == MaxDepth {
		return errDeep
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	start := len(p.open)
	for p.more() {
		var member []byte
		if object {
			raw, err := p.decoder.ReadValue()
			if err != nil {
				return err
			}
			member = p.unquote(raw)
		}
		if err := p.value(member, depth+1); err != nil {
			return err
		}
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	at := len(p.closed)
	p.closed = append(p.closed, p.open[start:]...)
	items := p.closed[at:len(p.closed):len(p.closed)]
	p.open = p.open[:start]
	if !object {
		p.push(Array, name, nil, items)
		return nil
	}
	if p.Repeated == nil {
		p.Repeated = repeatedName(items)
	}
	p.push(Object, name, nil, items)
	return nil
}

// nonFinite reads Python's NaN, Infinity and -Infinity. The tokeniser refuses
// them, so it is shown a number of the same length in their place.
func (p *Parser) nonFinite(refusal error) ([]byte, error) {
	at := skipSpace(p.data, int(p.decoder.InputOffset()))
	if at < len(p.data) && (p.data[at] == ',' || p.data[at] == ':') {
		at = skipSpace(p.data, at+1)
	}
	for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
		if bytes.HasPrefix(p.data[at:], []byte(word)) {
			place := p.data[at : at+len(word) : at+len(word)]
			copy(place, "111111111")
			raw, err := p.decoder.ReadValue()
			copy(place, word)
			if err != nil || len(raw) != len(word) {
				return nil, refusal
			}
			return place, nil
		}
	}
	return nil, refusal
}

func (p *Parser) unquote(raw []byte) []byte {
	inner := raw[1 : len(raw)-1 : len(raw)-1]
	// One search for a backslash clears many strings.
	if end := int(p.decoder.InputOffset()); end > p.unescapedUntil {
		start := end - len(raw)
		window := p.data[start:min(max(end, start+1024), len(p.data))]
		if p.unescapedUntil = start + bytes.IndexByte(window, '\\'); p.unescapedUntil < start {
			p.unescapedUntil = start + len(window)
		}
		if end > p.unescapedUntil {
			return p.unescape(inner)
		}
	}
	return inner
}

func (p *Parser) unescape(inner []byte) []byte {
	start := len(p.text)
	p.text = AppendUnescaped(p.text, inner)
	return p.text[start:len(p.text):len(p.text)]
}

// repeatedName returns a name that two members share, or nil.
func repeatedName(members []Value) []byte {
	if len(members) > 64 {
		seen := make(map[string]bool, len(members))
		for i := range members {
			if seen[string(members[i].Name)] {
				return members[i].Name
			}
			seen[string(members[i].Name)] = true
		}
		return nil
	}
	var sketch [4]uint64 // spares nearly every comparison
	for i := range members {
		name, slot := members[i].Name, Sketch(members[i].Name)
		for j := 0; sketch[slot/64]>>(slot%64)&1 == 1 && j < i; j++ {
			if bytes.Equal(members[j].Name, name) {
				return name
			}
		}
		sketch[slot/64] |= 1 << (slot % 64)
	}
	return nil
}

// Sketch is a byte that tells most member names apart.
func Sketch(name []byte) byte {
	if len(name) == 0 {
		return 0
	}
	return byte(len(name))*37 + name[0]*11 + name[len(name)-1]
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func skipSpace(data []byte, at int) int {
	for at < len(data) && isSpace(data[at]) {
		at++
	}
	return at
}

func trimSpaceRight(data []byte) []byte {
	for len(data) > 0 && isSpace(data[len(data)-1]) {
		data = data[:len(data)-1]
	}
	return data
}
