package report

import (
	"fmt"
	"slices"
	"strings"

	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
)

const (
	cellPadding    = 1.4
	rowPadding     = 1.0
	maxLinesInCell = 12
	belowLabel     = 19.0
)

// setCell is a cell, wrapped and placed within its row.
type setCell struct {
	x, y, width float64
	style       style
	lines       []string
	right       bool
	mark        finding.Severity
}

type setRow struct {
	cells  []setCell
	height float64
}

func isNumber(value any) bool {
	switch value.(type) {
	case int, float64:
		return true
	}
	return false
}

// numeric says which columns hold numbers, going by the first rows.
func (t *table) numeric() []bool {
	numeric := make([]bool, len(t.columns))
	for i := range min(t.count, 20) {
		for at, value := range t.row(i) {
			numeric[at] = numeric[at] || isNumber(value)
		}
	}
	return numeric
}

func (t *table) set(p *page, values []any, base style, numeric []bool) (row setRow) {
	shares := 0.0
	for _, c := range t.columns {
		shares += c.share
	}
	x := p.left
	for i, c := range t.columns {
		if c.share == 0 {
			continue
		}
		width, text := p.width()*c.share/shares, textOf(values[i], c.decimals)
		cell := setCell{x: x + cellPadding, width: width - 2*cellPadding, style: base, right: numeric[i]}
		smaller := p.shrunk(base, text, cell.width)
		if m, isMarked := values[i].(marked); isMarked {
			cell.mark = m.mark
			cell.x, cell.width = cell.x+markWidth-0.6, cell.width-markWidth+0.6
		} else if isNumber(values[i]) || smaller.size > 6.5 && !strings.Contains(text, " ") {
			cell.style = smaller
		}
		cell.lines = p.wrap(cell.style, text, cell.width, either(t.oneLine, 1, maxLinesInCell))
		row.cells = append(row.cells, cell)
		row.height = max(row.height, float64(len(cell.lines))*base.leading())
		x += width
	}
	return row
}

// setBelow adds the columns that get a line of their own.
func (t *table) setBelow(p *page, row *setRow, values []any) {
	if len(row.cells) == 0 {
		return
	}
	x := row.cells[0].x
	if row.cells[0].right && len(row.cells) > 1 { // a position stands clear
		x = row.cells[1].x
	}
	for i, c := range t.columns {
		if text := textOf(values[i], 0); c.below && text != "" {
			width, s := p.right-x-belowLabel, cellStyle
			if _, isDigest := values[i].(digest); isDigest {
				s = p.shrunk(digestStyle, text, width)
			}
			lines := p.wrap(s, text, width, 4)
			row.cells = append(row.cells, setCell{
				x:     x,
				y:     row.height + 0.3,
				style: smallStyle,
				lines: []string{c.title},
			},
				setCell{x: x + belowLabel, y: row.height, style: s, lines: lines})
			row.height += float64(len(lines)) * cellStyle.leading()
		}
	}
}

// printed returns the table without the rows that do not fit, and the columns that are then empty.
func (t *table) printed() *table {
	short := *t
	short.count, short.columns = either(t.most > 0, min(t.count, t.most), t.count), slices.Clone(t.columns)
	filled := make([]bool, len(t.columns))
	for i := range short.count {
		for at, value := range t.row(i) {
			filled[at] = filled[at] || !isEmpty(value)
		}
	}
	for at := range short.columns {
		if !filled[at] && short.count > 0 {
			short.columns[at].share = 0
		}
	}
	return &short
}

// setRows returns the header, and then the rows that the PDF prints.
func (t *table) setRows(p *page) []setRow {
	t = t.printed()
	titles, numeric := make([]any, len(t.columns)), t.numeric()
	for i, c := range t.columns {
		titles[i] = c.title
	}
	rows := []setRow{t.set(p, titles, style{bold, 7.5, navy}, numeric)}
	for i := range t.count {
		values := t.row(i)
		row := t.set(p, values, either(t.total && i == t.count-1, cellStyle.strong(), cellStyle), numeric)
		t.setBelow(p, &row, values)
		rows = append(rows, row)
	}
	for i := range rows {
		rows[i].height += 2 * rowPadding
	}
	return rows
}

// heightOfStart is that of the header and the first rows. A short table is not broken at all.
func heightOfStart(rows []setRow) float64 {
	height := 1.0
	for _, row := range rows[:either(len(rows) <= 5, len(rows), 3)] {
		height += row.height
	}
	return height
}

func (t *table) opening(p *page) float64 { return heightOfStart(t.setRows(p)) }

func (t *table) draw(p *page) {
	rows := t.setRows(p)
	p.need(heightOfStart(rows))
	p.y++
	drawHeader := func() {
		p.box(steel.tint(0.3), p.left, p.y, p.width(), rows[0].height)
		rows[0].draw(p)
	}
	drawHeader()
	for i, row := range rows[1:] {
		needed := row.height
		if i == len(rows)-3 { // the last row does not stand alone
			needed += rows[len(rows)-1].height
		}
		if p.need(needed) {
			drawHeader()
		}
		if t.total && i == t.count-1 {
			p.line(navy, 0.25, p.left, p.y, p.right, p.y)
		}
		row.draw(p)
		p.hairline(p.y)
	}
	if shown := len(rows) - 1; shown < t.count {
		remark(fmt.Sprintf("These are the first %d of %s. The workbook has all of them.", shown,
			words.Thousands(t.count))).draw(p)
	}
}

func (r setRow) draw(p *page) {
	for _, cell := range r.cells {
		y := p.y + rowPadding + cell.y
		if cell.mark != "" {
			p.drawMark(cell.mark, cell.x-markWidth+1.9, y+cell.style.leading()/2, 1.3)
		}
		for _, line := range cell.lines {
			if cell.right {
				p.writeRight(cell.style, cell.x+cell.width, y, line)
			} else {
				p.write(cell.style, cell.x, y, line)
			}
			y += cell.style.leading()
		}
	}
	p.y += r.height
}
