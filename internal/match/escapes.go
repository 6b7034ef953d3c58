package match

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

const esc = 0x1b

// family is one kind of escape. The standard decoders will not do: they give up on a text at its first stray sign,
// and do not say where in it a decoded byte came from.
type family struct {
	name   string
	needs  traits
	starts *byteSet
	// decode appends what an escape at text[at] stands for. The size is 0 if there is none.
	decode func(dst, text []byte, at int) (_ []byte, size int)
	// special are the printable characters that encode must escape.
	special string
	encode  func(c byte) string
}

var (
	encodedWords = &family{name: "mail header", needs: hasEquals, starts: setOf("="), decode: decodeWords}
	printable    = &family{"quoted-printable", hasEquals, setOf("="), decodePrintable, "=", formatter("=%02X")}
	softBreaks   = &family{starts: setOf("="), needs: hasEquals, decode: decodeSoftBreak}
	// families are in the order in which they are tried. Soft line breaks go early, as they cut other escapes in two.
	families = []*family{
		encodedWords,
		softBreaks,
		{name: "colour codes", needs: hasESC, starts: setOf("\x1b"), decode: decodeColour},
		{"backslash escapes", hasBackslash, setOf(`\`), decodeBackslash, `\"`, encodeBackslash},
		{"percent escapes", hasPercent, setOf("%+"), decodePercent, ` "%&+/=?\`, formatter("%%%02X")},
		{"HTML escapes", hasAmpersand, setOf("&"), decodeHTML, `"&<>`, encodeHTML},
		printable,
	}
)

func formatter(layout string) func(byte) string {
	return func(c byte) string { return fmt.Sprintf(layout, c) }
}

// familyIn returns the family to undo first, or nil.
func familyIn(text []byte, t traits) *family {
	if t&(hasEquals|hasESC|hasBackslash|hasPercent|hasAmpersand) == 0 {
		return nil
	}
	for _, f := range families {
		if t&f.needs == 0 {
			continue
		}
		_, _, size := f.next(nil, text, 0)
		if size > 0 && f == softBreaks {
			return printable
		}
		if size > 0 {
			return f
		}
	}
	return nil
}

// next finds the first escape at or after from. If there is none, at is the length of text.
func (f *family) next(dst, text []byte, from int) (decoded []byte, at, size int) {
	for at = from; ; at++ {
		at += f.starts.index(text[at:])
		if at == len(text) {
			return dst, at, 0
		}
		decoded, size = f.decode(dst, text, at)
		if size > 0 {
			return decoded, at, size
		}
	}
}

func (f *family) undo(plain, text []byte) []byte {
	plain = slices.Grow(plain, len(text))
	var decoded []byte
	for from := 0; from < len(text); {
		var at, size int
		decoded, at, size = f.next(decoded[:0], text, from)
		plain = append(plain, text[from:at]...)
		plain = append(plain, decoded...)
		from = at + size
	}
	return plain
}

// cutsInto reports whether undoing the escapes would destroy a match.
func (f *family) cutsInto(text []byte, start, end int) bool {
	const longestLead = len(`\U0001F60`)
	if f == encodedWords {
		return false
	}
	from := max(0, start-longestLead)
	for from > 0 && text[from-1] == '\\' {
		from-- // else a doubled backslash would be read from its middle
	}
	for at := from; at < end; at++ {
		if !f.starts[text[at]] {
			continue
		}
		decoded, size := f.decode(nil, text, at)
		// A short line that ends in "name=" is more likely a label than a soft break.
		abuts := f == printable && size > 0 && len(decoded) == 0 && at+size == start && letters.at(text, at-1)
		if abuts && isShortLine(text[:at]) || size > 0 && len(decoded) > 0 && at+size > start {
			return true
		}
		at += max(0, size-1)
	}
	return false
}

func isShortLine(before []byte) bool {
	const full = 60
	return len(before) < full || bytes.IndexByte(tail(before, full), '\n') >= 0
}

// cursor walks a text and its decoded form together.
type cursor struct {
	*family
	text []byte
	// source and plain are places that belong together. The next escape is at, and stands for decoded.
	source, plain int
	at, size      int
	decoded       []byte
}

// advance passes the escapes that end at or before a place in the decoded text. Those that stand for nothing and lie
// right at the place are passed only on request.
func (c *cursor) advance(to int, passEmpty bool) {
	for c.size > 0 {
		end := c.plain + c.at - c.source + len(c.decoded)
		if end > to || end == to && len(c.decoded) == 0 && !passEmpty {
			return
		}
		c.step()
	}
}

func (c *cursor) step() {
	c.plain += c.at - c.source + len(c.decoded)
	c.source = c.at + c.size
	c.decoded, c.at, c.size = c.next(c.decoded[:0], c.text, c.source)
}

// lift turns edits of the decoded text into edits of the escaped one. An edit grows to whole escapes.
func (f *family) lift(text, plain []byte, edits []edit) (lifted []edit) {
	if len(edits) == 0 {
		return nil
	}
	c := &cursor{family: f, text: text}
	c.decoded, c.at, c.size = f.next(nil, text, 0)
	for edits = ordered(edits); len(edits) > 0; {
		c.advance(edits[0].start, true)
		from := min(edits[0].start, c.plain+c.at-c.source)
		start := c.source + from - c.plain
		to, taken := from, 0
		for taken == 0 || taken < len(edits) && edits[taken].start < to {
			to = max(to, edits[taken].end)
			taken++
			c.advance(to, false)
			if c.size > 0 && c.plain+c.at-c.source < to {
				c.step()
				to = c.plain
			}
		}
		end := c.source + to - c.plain
		with := apply(plain[from:to], shifted(edits[:taken], -from))
		lifted = append(lifted, edit{start, end, f.redo(with, text[start:end])})
		edits = edits[taken:]
	}
	return lifted
}

// redo escapes a replacement as far as the stretch that it replaces was escaped.
func (f *family) redo(plain, replaced []byte) []byte {
	_, _, size := f.next(nil, replaced, 0)
	if f == encodedWords && size > 0 {
		return encodeWords(plain, replaced)
	}
	if f.encode == nil || size == 0 {
		return plain
	}
	var raw byteSet
	for from := 0; from < len(replaced); {
		_, at, size := f.next(nil, replaced, from)
		for _, c := range replaced[from:at] {
			raw[c] = true
		}
		from = at + size
	}
	var out []byte
	for _, c := range plain {
		special := c < ' ' || c > '~' || strings.IndexByte(f.special, c) >= 0
		if special && !raw[c] {
			out = append(out, f.encode(c)...)
		} else {
			out = append(out, c)
		}
	}
	return out
}
