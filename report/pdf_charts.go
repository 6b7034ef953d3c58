package report

import (
	"fmt"
	"math"
	"time"

	"github.com/go-pdf/fpdf"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
)

const (
	stripHeight    = 25.5
	activityHeight = 52.0
)

// lane is one row of marks under the chain. Each kind has its own, so that none hides another.
type lane struct {
	label  string
	colour colour
	count  func(verify.Marks) int
}

var lanes = []lane{
	{"Failure", red, func(m verify.Marks) int { return m.Failed }},
	{"Doubt", amber, func(m verify.Marks) int { return m.Doubted }},
	{"Gap or break before", ink, func(m verify.Marks) int { return m.Gaps }},
	{"Redacted", muted, func(m verify.Marks) int { return m.Redacted }},
}

func (s strip) draw(p *page) {
	const band, laneHeight = 5.5, 3.5
	p.need(stripHeight)
	left, top := p.left+labelWidth, p.y+1
	cell := (p.right - left) / float64(len(s.Strip))
	space := min(0.8, cell*0.2)
	p.write(smallStyle, p.left, top+1, "Records")
	p.writeRight(smallStyle.in(ink), left-2.5, top+1, words.Thousands(s.Total.Steps))
	for i, stretch := range s.Strip {
		x := left + float64(i)*cell
		p.drawStretch(stretch.Marks, x, top, cell-space, band)
	}
	for row, l := range lanes {
		y, total := top+band+0.8+float64(row)*laneHeight, l.count(s.Total.Marks)
		p.write(smallStyle, p.left, y, l.label)
		p.writeRight(either(total > 0, smallStyle.strong().in(ink), smallStyle), left-2.5, y, words.Thousands(total))
		p.line(rule, 0.12, left, y+laneHeight/2, p.right-space, y+laneHeight/2)
		for i, stretch := range s.Strip {
			if x := left + float64(i)*cell; l.count(stretch.Marks) > 0 && l.colour == ink {
				x -= space / 2
				p.fill(ink)
				p.Polygon([]fpdf.PointType{{X: x, Y: y + 0.6}, {X: x + 1.1, Y: y + 2.8}, {X: x - 1.1, Y: y + 2.8}}, "F")
			} else if l.count(stretch.Marks) > 0 {
				p.box(l.colour, x, y+0.7, cell-space, laneHeight-1.4)
			}
		}
	}
	y := top + band + 1.2 + float64(len(lanes))*laneHeight
	p.write(smallStyle, left, y, "Position 1")
	p.writeRight(smallStyle, p.right-space, y, words.Thousands(s.Total.Steps))
	each := (s.Total.Steps + len(s.Strip)/2) / len(s.Strip)
	scale := either(s.Total.Steps == len(s.Strip), "A cell is one record",
		"A cell is about "+words.Plural(each, "record"))
	hollow := either(s.Total.Unconfirmed() > 0, "; a hollow one has a hash that was not confirmed", "")
	p.writeCentred(smallStyle, (left+p.right)/2, y, scale+hollow)
	p.y += stripHeight - 1
}

func (p *page) drawStretch(m verify.Marks, x, y, width, height float64) {
	c := steel
	if m.Failed > 0 {
		c = red
	} else if m.Doubted > 0 {
		c = amber
	}
	p.box(c, x, y, width, height)
	if inset := min(0.4, width/4); m.Unconfirmed() > 0 {
		p.box(white, x+inset, y+inset, width-2*inset, height-2*inset)
	}
}

var seriesColours = []colour{steel, navy, {196, 116, 36}, {233, 226, 207}, {47, 110, 112}, {130, 130, 130}}

// drawSeries hatches every colour after the third, since greys run out.
func (p *page) drawSeries(series int, x, y, width, height float64) {
	p.box(seriesColours[series%len(seriesColours)], x, y, width, height)
	if series < 3 {
		return
	}
	p.ClipRect(x, y, width, height, false)
	slant := either(series%2 == 0, height, -height)
	for at := -height; at < width+height; at += 1.1 {
		p.line(either(series%3 == 0, ink, white), 0.15, x+at, y, x+at+slant, y+height)
	}
	p.ClipEnd()
}

// axisStep returns a round step that reaches a count in at most four.
func axisStep(most int) int {
	for power := 1; ; power *= 10 {
		for _, step := range []int{power, 2 * power, 5 * power} {
			if 4*step >= most {
				return step
			}
		}
	}
}

// busiest returns the most records in one span, and at least 1.
func (a activity) busiest() int {
	most := 1
	for _, span := range a.Activity {
		sum := 0
		for _, count := range span.Outcomes {
			sum += count
		}
		most = max(most, sum)
	}
	return most
}

func (a activity) draw(p *page) {
	const height = 32.0
	p.need(activityHeight)
	most := a.busiest()
	step := axisStep(most)
	steps := (most + step - 1) / step
	left := p.left + p.measure(smallStyle, words.Thousands(steps*step)) + 2
	base := p.y + 3 + height
	unit := height / float64(steps*step)
	for i := 0; i <= steps; i++ {
		y := base - float64(i*step)*unit
		p.line(either(i == 0, muted, rule), 0.12, left, y, p.right, y)
		p.writeRight(smallStyle, left-1.5, y-smallStyle.leading()/2, words.Thousands(i*step))
	}
	slot := (p.right - left) / float64(len(a.Activity))
	bar, every := min(14, slot*0.78), int(math.Ceil(24/slot))
	for i, span := range a.Activity {
		middle, y := left+(float64(i)+0.5)*slot, base
		series := 0
		for outcome, count := range span.Outcomes {
			if count > 0 {
				y -= float64(count) * unit
				p.drawSeries(series, middle-bar/2, y, bar, float64(count)*unit)
			}
			series += min(1, a.Total.Outcomes[outcome])
		}
		if half := p.measure(smallStyle, spanLabel(span)) / 2; i%every == 0 && middle+half <= p.right {
			p.line(muted, 0.12, middle, base, middle, base+0.9)
			p.write(smallStyle, max(p.left, middle-half), base+1, spanLabel(span))
		}
	}
	p.y = base + 6
	a.drawLegend(p, left)
}

func (a activity) drawLegend(p *page, left float64) {
	x, series := left, 0
	for outcome, total := range a.Total.Outcomes {
		if total == 0 {
			continue
		}
		label := p.wrap(cellStyle, outcomeName(a.Population, outcome), 50, 1)[0] + " (" + words.Thousands(total) + ")"
		width := p.measure(cellStyle, label) + 10
		if x+width > p.right {
			x, p.y = left, p.y+cellStyle.leading()
		}
		p.drawSeries(series, x, p.y+0.5, 3.6, 2.8)
		p.write(cellStyle, x+4.8, p.y, label)
		x, series = x+width, series+1
	}
	p.y += cellStyle.leading()
	first := a.Activity[0]
	caption := fmt.Sprintf("A bar spans %s; the first starts at %s.", wordDuration(first.To.Sub(first.From)),
		formatTime(first.From))
	if protection := a.Figures["outcome"]; protection == "none" || protection == string(field.CoverPart) {
		caption += " No hash wholly covers the outcomes."
	}
	p.write(smallStyle, left, p.y+0.6, caption)
	p.y += smallStyle.leading() + 1
}

func wordDuration(d time.Duration) string {
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
	for i, name := range []string{"day", "hour", "minute", "second"} {
		if d >= units[i] {
			return words.Plural(int(d/units[i]), name)
		}
	}
	return words.Plural(d.Milliseconds(), "millisecond")
}

// drawStrength draws a box that is dark, light or hollow by the strength of a protection, and returns a
// colour to write on it.
func (p *page) drawStrength(strength int, x, y, width, height float64) colour {
	p.fill([]colour{white, steel.tint(0.8), navy}[strength])
	p.pen([]colour{muted, steel.tint(0.8), navy}[strength], 0.15)
	p.RoundedRect(x, y, width, height, 0.7, "1234", "FD")
	p.RawWriteStr("Q") // fpdf saves the graphics state for a rounded box, and never restores it
	return either(strength == 2, white, ink)
}

// draw gives the shares of protected fields as one bar, and then each field as a chip.
func (m coverageMap) draw(p *page) {
	var counts [3]int
	for _, group := range m {
		counts[group.strength] += len(group.fields)
	}
	x, total := p.left, float64(counts[0]+counts[1]+counts[2])
	for strength := 2; strength >= 0; strength-- {
		if width := (p.width() + 0.8) * float64(counts[strength]) / total; width > 0 {
			s := cellStyle.strong().in(p.drawStrength(strength, x, p.y+1, max(0.1, width-0.8), 6))
			label := fmt.Sprint(counts[strength], []string{" unprotected", " with limits", " protected"}[strength])
			if p.measure(s, label) > width-2 {
				label = either(width > 5, fmt.Sprint(counts[strength]), "")
			}
			p.writeCentred(s, x+width/2-0.4, p.y+2.1, label)
			x += width
		}
	}
	p.y += 8.5
	for _, group := range m {
		group.draw(p)
	}
}

func (g coverageGroup) draw(p *page) {
	const side, chip, pitch = 54.0, 4.4, 5.4
	s := style{mono, 7.3, ink}
	notes := p.wrap(smallStyle, joined(" ",
		either(g.by == "", "", either(g.strength == 0, capital(g.by), "By "+g.by)+"."), g.meaning), side-4, 8)
	noteHeight := labelStyle.leading() + float64(len(notes))*smallStyle.leading()
	p.need(max(noteHeight, 3*pitch) + 3)
	p.y += 1.4
	p.write(labelStyle.strong().in(ink), p.left, p.y, g.title)
	p.writeLines(smallStyle, p.left, p.y+labelStyle.leading(), notes)
	x, end := p.left+side, p.y+noteHeight
	for _, field := range g.fields {
		name := p.wrap(s, field, p.width()-side-3, 1)[0]
		width := p.measure(s, name) + 3
		if x+width > p.right+0.01 {
			x, p.y = p.left+side, p.y+pitch
			if p.need(pitch) {
				end = 0
			}
		}
		p.write(s.in(p.drawStrength(g.strength, x, p.y, width, chip)), x+1.5, p.y+0.45, name)
		x += width + 1.1
	}
	p.y = max(end, p.y+chip) + 1.4
	p.hairline(p.y)
}
