package report

import (
	"strings"

	"github.com/go-pdf/fpdf"

	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
)

const (
	labelWidth  = 38.0
	basisWidth  = 20.0
	markWidth   = 4.6
	blankHeight = 10.0
)

func colourOf(mark finding.Severity) colour {
	return map[finding.Severity]colour{
		sound:           green,
		finding.Failure: red,
		finding.Doubt:   amber,
		finding.Note:    muted,
	}[mark]
}

// textColourOf is dark enough to read.
func textColourOf(mark finding.Severity) colour {
	return either(mark == finding.Doubt, bronze, colourOf(mark))
}

// drawMark gives each severity a shape of its own around a centre.
func (p *page) drawMark(mark finding.Severity, x, y, r float64) {
	p.fill(colourOf(mark))
	p.SetLineCapStyle("round")
	defer p.SetLineCapStyle("butt")
	stroke := func(c colour, x1, y1, x2, y2 float64) { p.line(c, r*0.22, x+x1*r, y+y1*r, x+x2*r, y+y2*r) }
	switch mark {
	case sound:
		p.Circle(x, y, r, "F")
		stroke(white, -0.45, 0.02, -0.13, 0.36)
		stroke(white, -0.13, 0.36, 0.46, -0.32)
	case finding.Failure:
		p.roundedBox(x-r*0.92, y-r*0.92, r*1.84, r*1.84, r*0.25, "F")
		stroke(white, -0.38, -0.38, 0.38, 0.38)
		stroke(white, -0.38, 0.38, 0.38, -0.38)
	case finding.Doubt:
		p.Polygon([]fpdf.PointType{{X: x, Y: y - r}, {X: x + r*1.1, Y: y + r*0.88}, {X: x - r*1.1, Y: y + r*0.88}}, "F")
		stroke(ink, 0, -0.3, 0, 0.2)
		stroke(ink, 0, 0.56, 0, 0.57)
	case finding.Note:
		p.pen(muted, r*0.25)
		p.Circle(x, y, r*0.65, "D")
	}
}

// drawBasis draws the tag at the right edge: filled, outlined or dashed.
func (p *page) drawBasis(b basis, y float64) {
	if b == "" {
		return
	}
	const width, height = basisWidth - 3, 3.3
	x, s := p.right-width, style{bold, 5.5, muted}
	p.fill(steel.tint(0.4))
	p.pen(muted.tint(0.7), 0.15)
	if b == notChecked {
		p.SetDashPattern([]float64{0.6, 0.45}, 0)
		defer p.SetDashPattern(nil, 0)
	}
	p.roundedBox(x, y+0.5, width, height, 0.8, either(b == computed, "F", "D"))
	p.writeCentred(s.in(either(b == computed, navy, muted)), x+width/2, y+0.85, strings.ToUpper(string(b)))
}

func (h heading) draw(p *page) {
	s, indent := style{bold, 9.5, navy}, either(h.mark == "", 0, markWidth+0.6)
	p.y += either(p.y > p.top, 3.6+p.air, 0)
	lines := p.wrap(s, h.text, p.width()-basisWidth-indent, 4)
	p.drawMark(h.mark, p.left+1.7, p.y+s.leading()/2, 1.7)
	p.writeLines(s, p.left+indent, p.y, lines)
	p.drawBasis(h.basis, p.y)
	p.y += float64(len(lines))*s.leading() + 0.6
}

func (r remark) draw(p *page) {
	lines := p.wrap(remarkStyle, string(r), p.width(), 0)
	height := float64(len(lines))*remarkStyle.leading() + 2
	p.need(height)
	p.writeLines(remarkStyle, p.left, p.y+1.2, lines)
	p.y += height
}

func (st assertion) draw(p *page) {
	const padding = 0.8
	x := p.left + either(st.label == "", 0, labelWidth)
	width := p.right - x - either(st.basis == "", 0, basisWidth)
	text, s := textOf(st.value, 0), bodyStyle
	if _, isDigest := st.value.(digest); isDigest {
		s = p.shrunk(digestStyle, text, width)
	} else if st.basis == declared && text == notSupplied {
		s = s.in(muted)
	}
	// Only what people declare has paragraphs; in an id, a line end is a character to show.
	paragraphs := []string{text}
	if st.basis == declared {
		paragraphs = either(st.lines == 0, strings.Split(text, "\n"), []string{strings.ReplaceAll(text, "\n", ", ")})
	}
	var lines []string
	for _, paragraph := range paragraphs {
		lines = append(lines, p.wrap(s, paragraph, width, st.lines)...)
	}
	label, indent := labelStyle, 0.0
	if st.mark != "" {
		label, indent = label.strong().in(textColourOf(st.mark)), markWidth
	}
	labels, leading := p.wrap(label, st.label, labelWidth-2-indent, 3), bodyStyle.leading()
	p.need(float64(min(6, max(len(lines), len(labels))))*leading + 2*padding)
	p.y += padding
	p.drawMark(st.mark, p.left+1.5, p.y+leading/2, 1.5)
	p.drawBasis(st.basis, p.y)
	for i := range max(len(lines), len(labels)) {
		p.need(leading)
		if i < len(labels) {
			p.write(label, p.left+indent, p.y+(leading-label.leading())*0.75, labels[i])
		}
		if i < len(lines) {
			p.write(s, x, p.y+(leading-s.leading())*0.75, lines[i])
		}
		p.y += leading
	}
	p.y += padding
	p.hairline(p.y)
}

var listingStyle = style{mono, 7.3, ink}

// lines breaks long commands so that they can still be pasted into a shell.
func (l listing) lines(p *page) (lines []string) {
	const most = 80
	for _, command := range l {
		rest := listingStyle.printable(strings.ReplaceAll(command, "\t", "    "))
		for len(lines) < most {
			end := p.fitting(listingStyle, rest, p.width()-8)
			if end == len(rest) {
				lines = append(lines, rest)
				break
			}
			if space := strings.LastIndexByte(rest[:end], ' '); space > 0 {
				end = space + 1
			}
			lines, rest = append(lines, rest[:end]+`\`), rest[end:]
		}
	}
	if len(lines) == most {
		lines = append(lines, "… report.json has the whole text")
	}
	return lines
}

func (l listing) height(p *page) float64 {
	return float64(min(12, len(l.lines(p))))*listingStyle.leading() + 5
}

func (l listing) draw(p *page) {
	const padding = 1.5
	p.need(l.height(p))
	p.y += 1.2
	for lines := l.lines(p); len(lines) > 0; {
		p.need(listingStyle.leading() + 2*padding)
		count := min(len(lines), max(1, int(min(p.bottom-p.y-2*padding, 1e4)/listingStyle.leading())))
		height := float64(count)*listingStyle.leading() + 2*padding
		p.box(wash, p.left, p.y, p.width(), height)
		p.writeLines(listingStyle, p.left+2.5, p.y+padding, lines[:count])
		lines, p.y = lines[count:], p.y+height
	}
	p.y += 0.8
}

func (b blanks) draw(p *page) {
	p.need(float64(len(b)) * blankHeight)
	for _, label := range b {
		p.y += blankHeight
		p.write(labelStyle, p.left, p.y-labelStyle.leading(), label)
		p.line(muted, 0.15, p.left+labelWidth, p.y, p.right, p.y)
	}
}

func (b banner) draw(p *page) {
	mark, s := b.verdict.mark, style{regular, 10, ink}
	const indent = 24.0
	lines := p.wrap(s, b.meaning, p.width()-indent-5, 3)
	height := 15.5 + float64(len(lines))*s.leading()
	p.box(colourOf(mark).tint(either(mark == finding.Doubt, 0.15, 0.09)), p.left, p.y, p.width(), height)
	p.box(colourOf(mark), p.left, p.y, 1.4, height)
	p.drawMark(mark, p.left+12.5, p.y+height/2, 6)
	p.write(style{bold, 20, textColourOf(mark)}, p.left+indent, p.y+2.4, capital(b.verdict.text))
	p.writeLines(s, p.left+indent, p.y+12, lines)
	p.right -= 3
	p.drawBasis(computed, p.y+2.5)
	p.right += 3
	p.y += height + 3
}

func (t tiles) draw(p *page) {
	const height = 13.0
	width := p.width() / float64(len(t))
	for i, tile := range t {
		x, s := p.left+float64(i)*width, style{bold, 15, navy}
		if tile.count == 0 {
			s = s.in(muted)
		} else if tile.mark != "" {
			s = s.in(textColourOf(tile.mark))
		}
		if i > 0 {
			p.line(rule, 0.2, x, p.y+1, x, p.y+height-1.5)
		}
		p.writeCentred(s, x+width/2, p.y, words.Thousands(tile.count))
		p.writeCentred(remarkStyle, x+width/2, p.y+7.3, tile.label)
	}
	p.y += height - 1
}

// roundedBox restores the graphics state that fpdf's RoundedRect saves and leaves open. Readers allow only 28 levels.
func (p *page) roundedBox(x, y, width, height, radius float64, paint string) {
	p.RoundedRect(x, y, width, height, radius, "1234", paint)
	p.RawWriteStr("Q")
}
