package report

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
)

// headerRow follows the title and the note.
const headerRow = 3

// rowsPerSheet is what Excel's limit leaves.
var rowsPerSheet = excelize.TotalRows - headerRow

// drawTable writes a table to as many worksheets as it takes.
func (w *workbook) drawTable(t *table) {
	widths, wraps := fitColumns(t)
	for first, part := 0, 1; first < max(t.count, 1) && w.err == nil; first, part = first+rowsPerSheet, part+1 {
		name := either(part == 1, t.name, fmt.Sprintf("%s %d", t.name, part))
		count := min(rowsPerSheet, t.count-first)
		_, err := w.NewSheet(name)
		w.check(err)
		w.check(w.AutoFilter(name, cellName(1, headerRow)+":"+cellName(len(t.columns), headerRow+max(count, 1)), nil))
		w.check(w.SetDefinedName(&excelize.DefinedName{
			Name:     "_xlnm.Print_Titles",
			RefersTo: fmt.Sprintf("'%s'!$%d:$%d", name, headerRow, headerRow),
			Scope:    name,
		}))
		s := w.startSheet(name, widths, true)
		s.drawHead(t, widths, either(t.count > rowsPerSheet,
			fmt.Sprintf(" This sheet has rows %s to %s of %s.", words.Thousands(first+1), words.Thousands(first+count),
				words.Thousands(t.count)), ""))
		cells := make([]any, len(t.columns))
		for i := first; i < first+count; i++ {
			lines := 1.0
			for at, value := range t.row(i) {
				if wraps[at] {
					lines = max(lines, linesOf(value, widths[at]))
				}
				// A long list leaves its empty cells out, rules and all.
				cells[at] = nil
				if t.count <= 1000 || !isEmpty(value) {
					cells[at] = s.cell(cellFormat{
						role:     either(wraps[at], wrappedCell, plainCell),
						decimals: t.columns[at].decimals,
					}, value)
				}
			}
			s.add(either(lines == 1 && t.count > 1000, 0, rowHeight(lines)), cells...)
		}
		if t.chart != nil && part == 1 {
			s.drawChart(t)
		}
		s.finish()
	}
}

func (s *sheet) drawHead(t *table, widths []float64, part string) {
	if s.err != nil {
		return
	}
	s.check(s.stream.SetPanes(&excelize.Panes{
		Freeze:      true,
		YSplit:      headerRow,
		TopLeftCell: cellName(1, headerRow+1),
		ActivePane:  "bottomLeft",
	}))
	span, room := 0, 0.0
	for ; span < len(widths) && room < 110; span++ {
		room += widths[span]
	}
	s.addAcross(span, 26, cellFormat{role: sheetTitleCell}, t.title)
	s.addAcross(span, min(400, 6+13*math.Ceil(float64(len(t.note+part))/room)), cellFormat{role: noteCell}, t.note+part)
	header := make([]any, len(t.columns))
	for i, c := range t.columns {
		header[i] = s.cell(cellFormat{role: headerCell}, c.title)
	}
	s.add(20, header...)
}

func (s *sheet) drawChart(t *table) {
	first, last := headerRow+1, headerRow+min(t.chart.rows, rowsPerSheet)
	chart := &excelize.Chart{
		Type:      excelize.ColStacked,
		Dimension: excelize.ChartDimension{Width: 760, Height: 340},
		Legend:    excelize.ChartLegend{Position: "bottom"},
		XAxis:     excelize.ChartAxis{Alignment: excelize.Alignment{TextRotation: -45}},
		YAxis:     excelize.ChartAxis{MajorUnit: float64(t.chart.step)},
	}
	for i, at := range t.chart.series {
		chart.Series = append(chart.Series, excelize.ChartSeries{
			Name:       s.area(at+1, headerRow, headerRow),
			Categories: s.area(1, first, last),
			Values:     s.area(at+1, first, last),
			Fill:       solid(seriesColours[i%len(seriesColours)]),
		})
	}
	s.addChart(cellName(len(t.columns)+2, headerRow+1), t.chart.title, chart)
}

// fitColumns measures rows from all over a table. Sentences are wrapped; a hash never is.
func fitColumns(t *table) (widths []float64, wraps []bool) {
	const widest, samples = 70.0, 2000
	widths, wraps = make([]float64, len(t.columns)), make([]bool, len(t.columns))
	for i, c := range t.columns {
		widths[i] = float64(len(c.title)) + 5 // the filter's button needs room
	}
	for i := t.count - 1; i >= 0; i -= 1 + t.count/samples {
		for at, value := range t.row(i) {
			width := float64(utf8.RuneCountInString(textOf(value, t.columns[at].decimals))) + 3
			if _, isDigest := value.(digest); isDigest && !strings.Contains(textOf(value, 0), " ") {
				width *= 1.08
			} else if width > widest {
				width, wraps[at] = either(len(t.columns) > 4 || at != 2, 52, widest+10), true
			}
			widths[at] = min(excelize.MaxColumnWidth, max(widths[at], width))
		}
	}
	return widths, wraps
}

// linesOf estimates how a cell wraps. LibreOffice fits no row of a filtered range by itself.
func linesOf(value any, width float64) (lines float64) {
	if _, isDigest := value.(digest); isDigest {
		width /= 1.08
	}
	for paragraph := range strings.SplitSeq(textOf(value, 0), "\n") {
		lines += max(1, math.Ceil(float64(utf8.RuneCountInString(paragraph))/(width-3)))
	}
	return lines
}

func rowHeight(lines float64) float64 { return min(excelize.MaxRowHeight, 4+13*lines) }

func isEmpty(value any) bool {
	t, isTime := value.(time.Time)
	return value == nil || value == "" || value == digest("") || isTime && t.IsZero()
}

// cellText spells out what excelize would silently replace or a reader would not see, and marks a cut.
func cellText(text string) string {
	text = spelled(text, func(r rune) bool {
		return r >= ' ' && r < 0x7F || r == '\n' ||
			!unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Noncharacter_Code_Point)
	})
	if most := excelize.TotalCellChars - 40; len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "… (report.json has the rest)"
	}
	return text
}

type cellRole int

const (
	plainCell cellRole = iota
	wrappedCell
	labelCell
	headerCell
	titleCell
	sheetTitleCell
	topicCell
	noteCell
	verdictCell
	meaningCell
)

// cellFormat is all that a cell's style depends on.
type cellFormat struct {
	role                          cellRole
	mark                          finding.Severity
	decimals                      int
	number, time, day, mono, left bool
}

// cell writes numbers and times as such, and all else as text, which is never a formula.
func (w *workbook) cell(format cellFormat, value any) excelize.Cell {
	if isEmpty(value) {
		value = nil
	}
	switch v := value.(type) {
	case int:
		format.number, format.decimals = true, 0
	case float64:
		format.number = true
	case time.Time:
		format.time, value = true, v.UTC()
	case Date:
		format.day, value = true, v.Time()
	case digest:
		format.mono, value = true, cellText(string(v))
	case marked:
		format.mark, value = v.mark, cellText(v.text)
	case string:
		value = cellText(v)
	}
	id, known := w.styles[format]
	if !known {
		var err error
		id, err = w.NewStyle(format.style())
		w.check(err)
		w.styles[format] = id
	}
	return excelize.Cell{StyleID: id, Value: value}
}

func (f cellFormat) style() *excelize.Style {
	font := &excelize.Font{
		Family: either(f.mono, "Courier New", "Arial"),
		Size:   either(f.mono, 9.0, 10),
		Color:  ink.hex(),
	}
	align := &excelize.Alignment{
		Vertical:   "center",
		WrapText:   f.role != plainCell,
		Horizontal: either(f.number && !f.left, "right", "left"),
		Indent:     1,
	}
	s := &excelize.Style{Font: font, Alignment: align}
	emphasise := func(size float64, c colour) {
		font.Bold, font.Size, font.Color = true, size, c.hex()
	}
	switch f.role {
	case plainCell, wrappedCell, labelCell:
		s.Border = []excelize.Border{{Type: "bottom", Color: rule.hex(), Style: 1}}
		if f.mark != "" {
			font.Bold, font.Color = true, textColourOf(f.mark).hex()
		} else if f.role == labelCell {
			font.Color = muted.hex()
		}
	case headerCell, titleCell:
		emphasise(either(f.role == titleCell, 18.0, 10), white)
		s.Fill, align.WrapText = solid(navy), false
	case sheetTitleCell:
		emphasise(14, navy)
	case topicCell:
		emphasise(11, navy)
		align.Vertical = "bottom"
	case noteCell:
		font.Size, font.Color = 9, muted.hex()
	case verdictCell:
		emphasise(18, textColourOf(f.mark))
		fallthrough
	case meaningCell:
		s.Fill = solid(colourOf(f.mark).tint(0.12))
	}
	if f.number {
		s.CustomNumFmt = new(strings.TrimSuffix("#,##0."+strings.Repeat("0", f.decimals), "."))
	} else if f.time {
		s.CustomNumFmt = new("yyyy-mm-dd hh:mm:ss")
	} else if f.day {
		s.CustomNumFmt = new("yyyy-mm-dd")
	}
	return s
}
