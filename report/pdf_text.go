package report

import (
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"codeberg.org/go-fonts/liberation/liberationmonoregular"
	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/text/unicode/norm"
)

type typeface struct {
	name   string
	data   []byte
	parsed func() (*sfnt.Font, error)
}

func newTypeface(name string, data []byte) *typeface {
	return &typeface{name, data, sync.OnceValues(func() (*sfnt.Font, error) { return sfnt.Parse(data) })}
}

var (
	regular = newTypeface("sans", liberationsansregular.TTF)
	bold    = newTypeface("bold", liberationsansbold.TTF)
	mono    = newTypeface("mono", liberationmonoregular.TTF)
)

// prints reports whether a character comes out as a reader expects. fpdf
// fails above U+FFFF, and neither reorders nor joins right-to-left scripts.
func (t *typeface) prints(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPrint(r)
	}
	font, err := t.parsed()
	if err != nil || r > 0xFFFF || !unicode.IsGraphic(r) ||
		unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Other_Default_Ignorable_Code_Point,
			unicode.Variation_Selector) {
		return false
	}
	glyph, err := font.GlyphIndex(nil, r)
	return err == nil && glyph != 0
}

// spelled replaces each character that is not kept by its code point.
func spelled(text string, keep func(rune) bool) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !keep(r) }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if keep(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "[%U]", r)
		}
	}
	return out.String()
}

type colour struct{ r, g, b int }

// Neighbours differ in lightness as well as hue, so that they survive a grey print.
var (
	ink    = colour{28, 35, 48}
	navy   = colour{20, 43, 79}
	muted  = colour{92, 101, 116}
	rule   = colour{205, 210, 218}
	wash   = colour{243, 245, 248}
	white  = colour{255, 255, 255}
	steel  = colour{169, 190, 214}
	green  = colour{26, 110, 72}
	red    = colour{160, 24, 32}
	amber  = colour{226, 160, 40}
	bronze = colour{138, 88, 0}
)

// tint mixes a colour with white.
func (c colour) tint(share float64) colour {
	mix := func(v int) int { return 255 - int(float64(255-v)*share) }
	return colour{mix(c.r), mix(c.g), mix(c.b)}
}

func (c colour) hex() string { return fmt.Sprintf("%02X%02X%02X", c.r, c.g, c.b) }

type style struct {
	face   *typeface
	size   float64 // in points
	colour colour
}

var (
	bodyStyle   = style{regular, 9, ink}
	labelStyle  = style{regular, 8.5, muted}
	remarkStyle = style{regular, 8, muted}
	cellStyle   = style{regular, 8, ink}
	digestStyle = style{mono, 7.8, ink}
	smallStyle  = style{regular, 7, muted}
)

const millimetresPerPoint = 25.4 / 72

// leading is the height of a line.
func (s style) leading() float64 { return s.size * millimetresPerPoint * 1.36 }

func (s style) in(c colour) style { return style{s.face, s.size, c} }

func (s style) strong() style { return style{bold, s.size, s.colour} }

func (s style) printable(text string) string { return spelled(norm.NFC.String(text), s.face.prints) }

// measure returns the width of a text. It uses the parsed font, since asking
// fpdf would write a change of font into the page.
func (p *page) measure(s style, text string) float64 {
	width := 0.0
	for _, r := range s.printable(text) {
		width += p.advance(s.face, r)
	}
	return width * s.size * millimetresPerPoint
}

type glyph struct {
	face *typeface
	r    rune
}

// advance returns a character's width in ems.
func (p *page) advance(face *typeface, r rune) float64 {
	width, known := p.advances[glyph{face, r}]
	if font, err := face.parsed(); !known && err == nil {
		const em = 1 << 16
		index, _ := font.GlyphIndex(nil, r)
		units, _ := font.GlyphAdvance(nil, index, em, 0) // a character without a glyph was spelled out
		width = float64(units) / em
		p.advances[glyph{face, r}] = width
	}
	return width
}

// write prints one line whose top is at y.
func (p *page) write(s style, x, y float64, text string) {
	if p.measuring {
		return
	}
	p.SetFont(s.face.name, "", s.size)
	p.SetTextColor(s.colour.r, s.colour.g, s.colour.b)
	p.Text(x, y+s.leading()*0.75, s.printable(text))
}

func (p *page) writeRight(s style, right, y float64, text string) {
	p.write(s, right-p.measure(s, text), y, text)
}

func (p *page) writeCentred(s style, middle, y float64, text string) {
	p.write(s, middle-p.measure(s, text)/2, y, text)
}

func (p *page) writeLines(s style, x, y float64, lines []string) {
	for i, line := range lines {
		p.write(s, x, y+float64(i)*s.leading(), line)
	}
}

// wrap breaks text into lines, between words where it can. With a limit, the
// last line ends in an ellipsis if more would follow.
func (p *page) wrap(s style, text string, width float64, limit int) []string {
	var lines []string
	for rest := s.printable(text); rest != "" || lines == nil; {
		end := p.fitting(s, rest, width)
		if end < len(rest) && len(lines)+1 == limit {
			return append(lines, rest[:p.fitting(s, rest, width-p.measure(s, "…"))]+"…")
		}
		if end < len(rest) {
			if space := strings.LastIndexByte(rest[:end+1], ' '); space > 0 {
				end = space
			} else if joint := strings.LastIndexAny(rest[:end], "/-_]"); joint > end/2 {
				end = joint + 1
			}
		}
		lines, rest = append(lines, rest[:end]), strings.TrimLeft(rest[end:], " ")
	}
	return lines
}

// fitting returns how many bytes of printable text fit a width: at least one character.
func (p *page) fitting(s style, text string, width float64) int {
	room := width/(s.size*millimetresPerPoint) + 1e-6
	for at, r := range text {
		room -= p.advance(s.face, r)
		if room < 0 && at > 0 {
			return at
		}
	}
	return len(text)
}

// shrunk makes a hash or a number smaller rather than break it, as far as it stays legible.
func (p *page) shrunk(s style, text string, width float64) style {
	if needed := p.measure(s, text); needed > width && s.size*width/needed >= 5 {
		s.size *= width / needed
	}
	return s
}
