package report

import (
	"cmp"
	"fmt"
)

// draw uses the largest type that fits one page. What the smallest cannot fit goes on to another, as nothing
// may be left out.
func (l *reply) draw(usLetter bool) ([]byte, error) {
	const largest, smallest = 10.5, 8
	p := newPage(&document{title: l.subject, time: l.time, program: "ledgerproof"}, usLetter)
	p.left, p.right = p.left+4, p.right-4
	set := setReply{l, largest}
	for set.size > smallest && p.heightOf(set) > p.bottom-p.top {
		set.size -= 0.5
	}
	p.next()
	set.draw(p)
	last := p.PageNo()
	for number := 1; number <= last && last > 1; number++ {
		p.revisit(number)
		p.writeRight(smallStyle, p.right, p.bottom+6, fmt.Sprintf("Page %d of %d", number, last))
	}
	return p.bytes()
}

// setReply is a letter in one size of type.
type setReply struct {
	*reply
	size float64
}

func (l setReply) draw(p *page) {
	body := style{regular, l.size, ink}
	line := body.leading()
	write := func(s style, indent float64, text string) {
		for _, part := range p.wrap(s, oneLine(text), p.width()-indent, 0) {
			p.need(s.leading())
			p.write(s, p.left+indent, p.y, part)
			p.y += s.leading()
		}
	}
	blank := func(label string) {
		p.line(muted, 0.15, p.left, p.y, p.left+80, p.y)
		p.y += 0.5
		write(smallStyle, 0, label)
	}
	if l.sender != "" {
		write(style{bold, l.size + 3, navy}, 0, l.sender)
		p.y++
		p.hairline(p.y)
	}
	p.y += line
	p.writeRight(body, p.right, p.y, l.time.Format("2 January 2006"))
	p.y += 4 * line
	blank("Name and address of the person")
	p.y += line
	write(style{bold, l.size + 1, navy}, 0, l.subject)
	for i, part := range l.paragraphs {
		p.y += 0.6 * line
		p.need(either(i == len(l.paragraphs)-1, 5.5, 3) * line) // the closing stays with the signature
		if part.title != "" {
			write(body.strong(), 0, part.title)
		}
		if part.text != "" {
			write(body, 0, part.text)
		}
		for _, item := range part.items {
			p.need(line)
			p.write(body, p.left+1, p.y, "•")
			write(body, 5, item)
		}
	}
	p.y += 2.5 * line
	blank("Name and signature, for " + cmp.Or(l.sender, "the controller"))
	p.y += line
	write(smallStyle, 0, l.footnote)
}
