package formats

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/go-faster/jx"
)

// ErrSyntax says that text is not JSON. It quotes nothing, as the text may be personal data.
var ErrSyntax = errors.New("the text is not valid JSON")

// Parser turns JSON text into values, in memory that it reuses after Reset.
type Parser struct {
	// Repeated is a member name that the last text parsed holds twice in one object.
	Repeated []byte

	decoder    jx.Decoder
	cursor     *int // how far the decoder has read
	data       []byte
	levels     [][]Value // by depth, so that the items of one object or array lie side by side
	text       []byte    // strings that had escapes
	values     int
	plain      bool // the text is short and has no escape, so no string needs copying
	surrogates bool // the last text parsed may hold lone ones
}

// jx has no method that says how far it has read, so its field is looked at directly.
var cursorField, _ = reflect.TypeFor[jx.Decoder]().FieldByName("head")

// Reset ends the life of all values parsed so far.
func (p *Parser) Reset() {
	held := 0
	for depth, level := range p.levels {
		p.levels[depth], held = level[:0], held+cap(level)
	}
	// Records that are each wide at another depth would add up.
	if p.text = p.text[:0]; held > 2*MaxValues {
		p.levels = nil
	}
}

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
	p.decoder.ResetBytes(data)
	p.cursor = (*int)(reflect.ValueOf(&p.decoder).Elem().Field(cursorField.Index[0]).Addr().UnsafePointer())
	p.data, p.values, p.Repeated, p.surrogates = data, 0, nil, false
	p.plain = len(data) < 4096 && bytes.IndexByte(data, '\\') < 0
	if p.decoder.Next(); *p.cursor == len(data) {
		return v, len(data), errCutOff
	}
	err = p.value(&v, 0)
	switch end = *p.cursor; {
	case err == nil:
		return v, end, nil
	case errors.Is(err, ErrLimit):
		return Value{}, end, err
	case end == len(data) && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)):
		return Value{}, end, errCutOff
	case end > 0 && data[end-1] == ',': // what should be a name was not read
		return Value{}, skipSpace(data, end), ErrSyntax
	}
	return Value{}, max(end-1, 0), ErrSyntax
}

// value reads the value at the cursor, which jx has moved past any white space.
func (p *Parser) value(v *Value, depth int) (err error) {
	if p.values++; p.values > MaxValues {
		return errManyValues
	}
	switch p.data[*p.cursor] {
	case '"':
		v.Kind = String
		return p.string(v)
	case '{':
		v.Kind = Object
		if v.Items, err = p.items(true, depth); p.Repeated == nil {
			p.Repeated = repeatedName(v.Items)
		}
	case '[':
		v.Kind = Array
		v.Items, err = p.items(false, depth)
	case 'n':
		v.Kind, err = Null, p.decoder.Null()
	case 't', 'f':
		v.Kind = Bool
		v.Text, err = p.decoder.Raw()
	default:
		v.Kind = Number
		v.Text, err = p.number()
	}
	v.Text = slices.Clip(v.Text)
	return err
}

func (p *Parser) items(object bool, depth int) (_ []Value, err error) {
	if depth == MaxDepth {
		return nil, errDeep
	} else if depth == len(p.levels) {
		p.levels = append(p.levels, nil)
	}
	level, start := p.levels[depth], len(p.levels[depth])
	var refusal error // jx would wrap it in words of its own
	item := func(_ *jx.Decoder, name []byte) error {
		if !p.inPlace(name) {
			name = p.withSurrogates(name)
		}
		level = append(level, Value{})
		v := &level[len(level)-1]
		v.Name = slices.Clip(name)
		refusal = p.value(v, depth+1)
		return refusal
	}
	if object {
		err = p.decoder.ObjBytes(item)
	} else {
		err = p.decoder.Arr(func(d *jx.Decoder) error { return item(d, nil) })
	}
	if p.levels[depth] = level; refusal != nil {
		return nil, refusal
	}
	return slices.Clip(level[start:]), err
}

// inPlace reports whether jx left a name in the data, as it does with one that has no escape.
func (p *Parser) inPlace(name []byte) bool {
	at := uint(cap(p.data) - cap(name))
	return len(name) == 0 || at < uint(len(p.data)) && &p.data[at] == &name[0]
}

func (p *Parser) string(v *Value) error {
	if p.plain {
		text, err := p.decoder.StrBytes()
		v.Text = slices.Clip(text)
		return err
	}
	start := *p.cursor + 1
	buffer, err := p.decoder.StrAppend(p.text)
	if err != nil {
		return err
	}
	if text, end := buffer[len(p.text):], *p.cursor-1; len(text) == end-start {
		v.Text, p.text = p.data[start:end:end], buffer[:len(p.text)]
	} else {
		v.Text, p.text = slices.Clip(p.withSurrogates(text)), buffer
	}
	return nil
}

// withSurrogates gives back the lone surrogates of the string that was read
// last. jx turns them into U+FFFD, and JavaScript writers sign them.
func (p *Parser) withSurrogates(text []byte) []byte {
	if !bytes.Contains(text, []byte("\uFFFD")) {
		return text
	}
	end := bytes.LastIndexByte(p.data[:*p.cursor], '"')
	start := bytes.LastIndexByte(p.data[:end], '"')
	for start > 0 && p.data[start-1] == '\\' {
		start = bytes.LastIndexByte(p.data[:start], '"')
	}
	p.surrogates = true
	return AppendUnescaped(nil, p.data[start+1:end])
}

// number also reads Python's NaN, Infinity and -Infinity. The tokeniser refuses
// them, so it is shown a number of the same length in their place.
func (p *Parser) number() ([]byte, error) {
	rest := p.data[*p.cursor:]
	if len(rest) > 2 && !isDigit(rest[0]) && !isDigit(rest[1]) {
		for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
			if bytes.HasPrefix(rest, []byte(word)) {
				copy(rest[:len(word)], "111111111")
				raw, err := p.decoder.Raw()
				if copy(rest, word); err == nil && len(raw) != len(word) {
					err = ErrSyntax
				}
				return raw, err
			}
		}
	}
	raw, err := p.decoder.Raw()
	if err != nil {
		return nil, err
	}
	return raw, checkNumber(raw)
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
