package report

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-pdf/fpdf"
)

// page draws a document from top to bottom. Lengths are in millimetres.
type page struct {
	*fpdf.Fpdf
	left, right, top, bottom float64
	// y is where the next block starts.
	y        float64
	advances map[glyph]float64
	// air is extra room above each heading.
	air float64
	// measuring is set on a copy that is drawn only to learn a height.
	measuring bool
}

const margin = 19.0

func (p *page) width() float64 { return p.right - p.left }

func drawPDF(doc *document, letter bool) ([]byte, error) {
	p := newPage(doc, letter)
	p.SetSubject("Verdict: "+doc.verdict.text+". Result digest: "+doc.digest, true)
	p.drawCover(doc)
	contentsPage := 0
	if doc.guide != nil {
		p.next()
		contentsPage = p.PageNo()
		p.Bookmark("Contents", 0, 0)
		p.y += contentsHeight(len(doc.sections) + 1)
		p.drawTitle("", "How to read this report")
		p.drawBlocks(doc.guide)
		p.next()
	}

	entries := []contentsEntry{{doc.cover.title, 1, 0}}
	for i, s := range doc.sections {
		p.y += either(p.y > p.top, 8.0, 0)
		p.need(14 + p.opening(s.blocks))
		entries = append(entries, contentsEntry{s.title, p.PageNo(), p.y - 4})
		p.bookmark(fmt.Sprintf("%d  %s", i+2, s.title), 0)
		p.drawTitle(strconv.Itoa(i+2), s.title)
		p.drawBlocks(s.blocks)
	}

	last := p.PageNo()
	for number := 1; number <= last; number++ {
		p.revisit(number)
		p.drawFrame(doc, number, last)
		if number == contentsPage {
			p.drawContents(entries)
		}
	}
	return p.bytes()
}

func (p *page) bytes() ([]byte, error) {
	var out bytes.Buffer
	if err := p.Output(&out); err != nil {
		return nil, fmt.Errorf("cannot draw the PDF: %w", err)
	}
	return out.Bytes(), nil
}

func newPage(doc *document, letter bool) *page {
	p := &page{Fpdf: fpdf.New("P", "mm", either(letter, "Letter", "A4"), ""), advances: map[glyph]float64{}}
	width, height := p.GetPageSize()
	p.left, p.right = margin, width-margin
	p.top, p.bottom = 24, height-19
	p.SetAutoPageBreak(false, 0)
	p.SetCatalogSort(true)
	p.SetCreationDate(doc.time)
	p.SetModificationDate(doc.time)
	p.SetTitle(bodyStyle.printable(doc.title+" "+doc.id), true)
	p.SetCreator(bodyStyle.printable(doc.program), true)
	p.SetLang("en")
	for _, face := range []*typeface{regular, bold, mono} {
		// fpdf writes into the bytes when it cuts a font down.
		p.AddUTF8FontFromBytes(face.name, "", bytes.Clone(face.data))
	}
	return p
}

// next starts a page.
func (p *page) next() {
	p.AddPage()
	p.y = p.top
}

// need starts a page unless the height fits on this one, and reports whether it did.
func (p *page) need(height float64) bool {
	if p.y+height <= p.bottom || p.y == p.top {
		return false
	}
	p.next()
	return true
}

// revisit goes back to a page. fpdf then takes the last fill colour that it
// set for the one in force there, so that is set again.
func (p *page) revisit(number int) {
	p.SetPage(number)
	p.SetFillColor(white.r, white.g, white.b)
}

func (p *page) bookmark(title string, level int) {
	p.SetFont(regular.name, "", bodyStyle.size) // fpdf encodes the title by the current font
	p.Bookmark(bodyStyle.printable(title), level, max(0, p.y-4))
}

// drawBlocks keeps a heading with the start of what it heads, and leaves no last line alone.
func (p *page) drawBlocks(blocks []block) {
	for i, b := range blocks {
		_, isHeading := b.(heading)
		if _, isStatement := b.(assertion); isHeading || isStatement && i == len(blocks)-2 {
			p.need(p.opening(blocks[i:]))
		}
		b.draw(p)
	}
}

// opening returns the height that the start of some blocks needs on one page:
// the headings, and a short topic whole or else its first few blocks.
func (p *page) opening(blocks []block) float64 {
	const short = 70
	height, bodies := 0.0, 0
	for i, b := range blocks {
		_, isHeading := b.(heading)
		if isHeading && bodies > 0 {
			break
		}
		if t, isTable := b.(*table); isTable {
			return height + t.opening(p)
		}
		next := p.heightOf(b)
		if _, isStatement := b.(assertion); isStatement && (height+next > short || bodies > 4) {
			return height + either(bodies == 0, 6*bodyStyle.leading(), 0)
		}
		if _, isRemark := b.(remark); !isHeading && (!isRemark || i > 0) {
			bodies++
		}
		height += min(next, short)
		if height > short {
			break
		}
	}
	return height
}

func (p *page) drawCover(doc *document) {
	p.next()
	p.y = 0
	p.bookmark("1  "+doc.cover.title, 0)
	width, _ := p.GetPageSize()
	p.box(navy, 0, 0, width, 29)
	p.write(style{bold, 20, white}, p.left, 9, doc.title)
	subtitle := style{regular, 9, steel}
	p.write(subtitle, p.left, 19, p.wrap(subtitle, doc.kind+" "+doc.id, p.width()-45, 1)[0])
	p.writeRight(subtitle, p.right, 19, doc.time.Format("2 January 2006"))
	p.y = 35
	if doc.guide != nil {
		p.air = max(-2, min(5, (p.bottom-p.y-p.heightOf(doc.cover.blocks...)-1)/5))
	}
	p.drawBlocks(doc.cover.blocks)
	p.air = 0
}

// heightOf measures blocks by drawing them on an endless page that is thrown away.
func (p *page) heightOf(blocks ...block) float64 {
	trial := *p
	trial.Fpdf = fpdf.New("P", "mm", "A4", "")
	trial.y, trial.bottom = p.top+1, math.Inf(1)
	trial.measuring = true
	trial.AddPage()
	for _, b := range blocks {
		b.draw(&trial)
	}
	return trial.y - p.top - 1
}

func (p *page) drawTitle(number, title string) {
	s := style{bold, 13, navy}
	p.write(s.in(muted), p.left, p.y, number)
	p.write(s, p.left+either(number == "", 0, 9.0), p.y, title)
	p.y += s.leading() + 1
	p.line(navy, 0.35, p.left, p.y, p.right, p.y)
	p.y += 1.5
}

type contentsEntry struct {
	title string
	page  int
	y     float64
}

const contentsLine = 5.6

func contentsHeight(entries int) float64 { return 17 + float64(entries)*contentsLine }

func (p *page) drawContents(entries []contentsEntry) {
	p.y = p.top
	p.drawTitle("", "Contents")
	for i, entry := range entries {
		p.write(bodyStyle.in(muted), p.left, p.y+0.6, strconv.Itoa(i+1))
		p.write(bodyStyle, p.left+9, p.y+0.6, entry.title)
		p.writeRight(bodyStyle, p.right, p.y+0.6, strconv.Itoa(entry.page))
		link := p.AddLink()
		p.SetLink(link, entry.y, entry.page)
		p.Link(p.left, p.y, p.width(), contentsLine, link)
		p.y += contentsLine
		p.hairline(p.y)
	}
}

// drawFrame draws the running header and footer.
func (p *page) drawFrame(doc *document, number, last int) {
	if number > 1 {
		p.write(smallStyle, p.left, 12, p.wrap(smallStyle, doc.title+"  ·  "+doc.id, p.width()-40, 1)[0])
		verdict := strings.ToUpper(doc.verdict.text)
		s := smallStyle.strong().in(textColourOf(doc.verdict.mark))
		p.writeRight(s, p.right, 12, verdict)
		p.drawMark(doc.verdict.mark, p.right-p.measure(s, verdict)-2.6, 12+s.leading()/2, 1.3)
		p.hairline(16.5)
	}
	y := p.bottom + 6
	p.hairline(y - 1)
	p.write(smallStyle, p.left, y, "Result digest")
	p.write(style{mono, 7, muted}, p.left+16.5, y, doc.digest)
	p.writeRight(smallStyle, p.right, y, fmt.Sprintf("Page %d of %d", number, last))
}

func (p *page) fill(c colour) { p.SetFillColor(c.r, c.g, c.b) }

func (p *page) pen(c colour, width float64) {
	p.SetDrawColor(c.r, c.g, c.b)
	p.SetLineWidth(width)
}

func (p *page) box(c colour, x, y, width, height float64) {
	p.fill(c)
	p.Rect(x, y, width, height, "F")
}

func (p *page) line(c colour, width, x1, y1, x2, y2 float64) {
	p.pen(c, width)
	p.Line(x1, y1, x2, y2)
}

func (p *page) hairline(y float64) { p.line(rule, 0.12, p.left, y, p.right, y) }
