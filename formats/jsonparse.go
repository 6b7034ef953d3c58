package formats

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-faster/jx"
)

// ErrSyntax says that text is not JSON. It quotes nothing, as the text may be personal data.
var ErrSyntax = errors.New("the text is not valid JSON")

// Parser turns JSON text into values, in memory that it reuses after Reset.
// jx reads each string, number and literal. It does not say how far it has
// read, so the parser keeps the offset and steps over the punctuation itself.
type Parser struct {
	// Repeated is a member name that the last text parsed holds twice in one object.
	Repeated []byte

	decoder    jx.Decoder
	data       []byte
	at         int
	levels     [][]Value // by depth, so that the items of one object or array lie side by side
	text       []byte    // strings that had escapes
	values     int
	plain      bool // the text is short and has no escape, so no string needs copying
	surrogates bool // the last text parsed may hold lone ones
}

// Reset ends the life of all values parsed so far.
func (p *Parser) Reset() {
	held := 0
	for depth, level := range p.levels {
		p.levels[depth] = level[:0]
		held += cap(level)
	}
	p.text = p.text[:0]
	// Records that are each wide at another depth would add up.
	if held > 2*MaxValues {
		p.levels = nil
	}
}

// Parse reads a text that is exactly one value. The value points into data.
func (p *Parser) Parse(data []byte) (Value, error) {
	v, n, err := p.first(data)
	if errors.Is(err, errCutOff) || err == nil && skipSpace(data, n) < len(data) {
		err = ErrSyntax
	}
	return v, err
}

// Valid is Parse without the value, which the tokeniser alone settles for most texts.
func (p *Parser) Valid(data []byte) error {
	p.decoder.ResetBytes(data)
	if raw, err := p.decoder.Raw(); err == nil && len(raw) == len(data) {
		return nil
	}
	_, err := p.Parse(data)
	return err
}

// first reads the value that data starts with. It returns the offset after
// the value, or that of the error.
func (p *Parser) first(data []byte) (v Value, end int, err error) {
	p.data, p.at = data, 0
	p.values, p.Repeated, p.surrogates = 0, nil, false
	p.plain = len(data) < 4096 && bytes.IndexByte(data, '\\') < 0
	err = p.value(&v, 0)
	switch {
	case err == nil:
		return v, p.at, nil
	case errors.Is(err, ErrLimit):
		return Value{}, p.at, err
	case p.at == len(data), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return Value{}, len(data), errCutOff
	}
	return Value{}, p.at, ErrSyntax
}

// peek moves past white space and returns the next byte, or 0 at the end.
func (p *Parser) peek() byte {
	for i, c := range p.data[p.at:] {
		if !spaces[c] {
			p.at += i
			return c
		}
	}
	p.at = len(p.data)
	return 0
}

func (p *Parser) value(v *Value, depth int) (err error) {
	p.values++
	if p.values > MaxValues {
		return errManyValues
	}
	switch p.peek() {
	case '"':
		v.Kind = String
		v.Text, err = p.string(!p.plain)
	case '{':
		v.Kind = Object
		v.Items, err = p.items('}', depth)
		if p.Repeated == nil {
			p.Repeated = repeatedName(v.Items)
		}
	case '[':
		v.Kind = Array
		v.Items, err = p.items(']', depth)
	case 'n':
		v.Kind = Null
		_, err = p.token()
	case 't', 'f':
		v.Kind = Bool
		v.Text, err = p.token()
	default:
		v.Kind = Number
		v.Text, err = p.number()
	}
	return err
}

// items reads an object or an array, from its opening bracket to the closing one.
func (p *Parser) items(closing byte, depth int) ([]Value, error) {
	if depth == MaxDepth {
		return nil, errDeep
	}
	if depth == len(p.levels) {
		p.levels = append(p.levels, nil)
	}
	level := p.levels[depth]
	start := len(level)
	p.at++
	for next := p.peek(); next != closing; next = p.peek() {
		if len(level) > start {
			if next != ',' {
				return nil, ErrSyntax
			}
			p.at++
		}
		level = append(level, Value{})
		item := &level[len(level)-1]
		if closing == '}' {
			if err := p.name(item); err != nil {
				return nil, err
			}
		}
		if err := p.value(item, depth+1); err != nil {
			return nil, err
		}
	}
	p.at++
	p.levels[depth] = level
	return slices.Clip(level[start:]), nil
}

// name reads a member's name and the colon after it.
func (p *Parser) name(member *Value) (err error) {
	if p.peek() != '"' {
		return ErrSyntax
	}
	member.Name, err = p.string(false)
	if err != nil {
		return err
	}
	if p.peek() != ':' {
		return ErrSyntax
	}
	p.at++
	return nil
}

// string leaves a string without escapes in the data. Where escapes are
// likely, jx gets a buffer, since it would allocate one for each string.
func (p *Parser) string(escapesLikely bool) (text []byte, err error) {
	rest := p.data[p.at:]
	p.decoder.ResetBytes(rest)
	kept := len(p.text)
	if escapesLikely {
		p.text, err = p.decoder.StrAppend(p.text)
		text = p.text[kept:]
	} else {
		text, err = p.decoder.StrBytes()
	}
	if err != nil {
		return nil, err
	}
	end := 1 + len(text)
	if rest[end] == '"' && rest[end-1] != '\\' {
		p.at += end + 1
		p.text = p.text[:kept]
		return rest[1:end:end], nil
	}
	// An escape is longer than what it stands for, so the string ends further on.
	end = closingQuote(rest, end)
	p.at += end + 1
	// jx turns lone surrogates into U+FFFD, and JavaScript writers sign them.
	if bytes.Contains(text, []byte("\uFFFD")) {
		p.surrogates = true
		text = AppendUnescaped(nil, rest[1:end])
	}
	return slices.Clip(text), nil
}

// closingQuote finds the end of a valid string from any place inside it.
func closingQuote(data []byte, at int) int {
	for data[at-1] == '\\' {
		at--
	}
	for ; data[at] != '"'; at++ {
		if data[at] == '\\' {
			at++
		}
	}
	return at
}

// token reads a number or a literal.
func (p *Parser) token() ([]byte, error) {
	p.decoder.ResetBytes(p.data[p.at:])
	raw, err := p.decoder.Raw()
	p.at += len(raw)
	return slices.Clip(raw), err
}

// number also reads Python's NaN, Infinity and -Infinity, which jx refuses.
func (p *Parser) number() ([]byte, error) {
	rest := p.data[p.at:]
	raw, err := p.token()
	if err == nil {
		return raw, checkNumber(raw)
	}
	for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
		if bytes.HasPrefix(rest, []byte(word)) {
			p.at += len(word)
			return slices.Clip(rest[:len(word)]), nil
		}
	}
	// jx says of "2.," too that the text has ended.
	if len(bytes.TrimLeft(rest, "0123456789+-.eE")) > 0 {
		return nil, ErrSyntax
	}
	return nil, err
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
	var sketched [256]bool // spares nearly every comparison
	for i := range members {
		name, slot := members[i].Name, Sketch(members[i].Name)
		for j := 0; sketched[slot] && j < i; j++ {
			if bytes.Equal(members[j].Name, name) {
				return name
			}
		}
		sketched[slot] = true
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

var spaces = [256]bool{' ': true, '\n': true, '\r': true, '\t': true}

func isSpace(c byte) bool { return spaces[c] }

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
