package report

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/xuri/excelize/v2"

	"ledgerproof/internal/scratch"
	"ledgerproof/internal/words"
)

// workbook draws a document as worksheets. Its first error sticks.
type workbook struct {
	*excelize.File
	doc    *document
	letter bool
	styles map[cellFormat]int
	err    error
}

func (w *workbook) check(err error) {
	if w.err == nil {
		w.err = err
	}
}

func drawWorkbook(doc *document, letter bool) ([]byte, error) {
	// excelize moves large sheets to temporary files.
	dir, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	defer scratch.Remove(dir)
	w := &workbook{
		File:   excelize.NewFile(excelize.Options{TmpDir: dir}),
		doc:    doc,
		letter: letter,
		styles: map[cellFormat]int{},
	}
	w.SetZipWriter(quickZip)
	stamp := doc.time.Format(time.RFC3339)
	w.check(w.SetDocProps(&excelize.DocProperties{
		Title:       cellText(doc.title + " " + doc.id),
		Creator:     cellText(doc.program),
		Description: "Result digest " + doc.digest,
		Created:     stamp,
		Modified:    stamp,
	}))
	w.drawSummary()
	for _, t := range worksheetsOf(doc) {
		w.drawTable(t)
	}
	var out bytes.Buffer
	if w.err == nil {
		w.check(w.Write(&out))
	}
	if err := errors.Join(w.err, w.Close()); err != nil {
		return nil, fmt.Errorf("cannot draw the workbook: %w", err)
	}
	return out.Bytes(), nil
}

func quickZip(out io.Writer) excelize.ZipWriter {
	archive := zip.NewWriter(out)
	var compressor *flate.Writer
	archive.RegisterCompressor(zip.Deflate, func(part io.Writer) (_ io.WriteCloser, err error) {
		if compressor == nil {
			compressor, err = flate.NewWriter(part, 2)
		} else {
			compressor.Reset(part)
		}
		return compressor, err
	})
	return archive
}

// worksheetsOf returns a table for each worksheet after the summary.
func worksheetsOf(doc *document) (sheets []*table) {
	listed := map[string][][]any{}
	for _, s := range doc.sections {
		if s.sheet != "" {
			at := slices.IndexFunc(sheets, func(t *table) bool { return t.name == s.sheet })
			if at < 0 {
				at = len(sheets)
				sheets = append(sheets, &table{
					name:    s.sheet,
					note:    "Each statement is computed from the files, declared by a person, or not checked.",
					columns: []column{{title: "Topic"}, {title: "Item"}, {title: "Statement"}, {title: "Basis"}},
				})
			}
			listed[s.sheet] = append(listed[s.sheet], statementRows(s)...)
			sheets[at].withRows(listed[s.sheet]).title = joined("; ", sheets[at].title, s.title)
		}
		sheets = append(sheets, s.tables...)
	}
	// The longest goes last, where further sheets of it push nothing out of sight.
	slices.SortStableFunc(sheets, func(a, b *table) int {
		return either(a.name == "Records", 1, 0) - either(b.name == "Records", 1, 0)
	})
	return sheets
}

// statementRows lists what a section says in words. Its drawings and named tables have worksheets of their own.
func statementRows(s section) (rows [][]any) {
	topic := heading{text: s.title}
	for _, b := range s.blocks {
		switch b := b.(type) {
		case heading:
			topic = b
		case assertion:
			rows = append(rows, []any{topic.text, b.label, plainValue(b.value), string(b.basis)})
		case listing:
			for _, line := range b {
				rows = append(rows, []any{topic.text, nil, digest(line), string(topic.basis)})
			}
		case *table:
			for i := 0; b.inWords && i < b.count; i++ {
				rows = append(rows, []any{topic.text, words.Thousands(i + 1), b.wordRow(i), string(topic.basis)})
			}
		}
	}
	return rows
}

// plainValue keeps a lone number from standing at the far right of a column of sentences.
func plainValue(value any) any { return either[any](isNumber(value), textOf(value, 0), value) }

func (t *table) wordRow(i int) (text string) {
	for at, value := range t.row(i) {
		text = joined("; ", text, prefixed(t.columns[at].title+": ", textOf(value, 0)))
	}
	return text
}

// sheet is a worksheet that is being streamed. Streaming is also what keeps
// text such as _x0041_ as it is.
type sheet struct {
	*workbook
	name   string
	stream *excelize.StreamWriter
	rows   int
}

// The format's numbers for paper sizes.
const paperLetter, paperA4 = 1, 9

// startSheet sets up an existing worksheet for the screen and for printing.
func (w *workbook) startSheet(name string, widths []float64, landscape bool) *sheet {
	w.check(w.SetSheetView(name, 0, &excelize.ViewOptions{ShowGridLines: new(false)}))
	w.check(w.SetSheetProps(name, &excelize.SheetPropsOptions{FitToPage: new(true)}))
	w.check(w.SetPageLayout(name, &excelize.PageLayoutOptions{
		Orientation: new(either(landscape, "landscape", "portrait")),
		Size:        new(either(w.letter, paperLetter, paperA4)),
		FitToWidth:  new(1),
		FitToHeight: new(0),
	}))
	w.check(w.SetPageMargins(name, &excelize.PageLayoutMarginsOptions{
		Left:   new(0.5),
		Right:  new(0.5),
		Top:    new(0.6),
		Bottom: new(0.8),
		Footer: new(0.4),
	}))
	w.check(w.SetHeaderFooter(name,
		&excelize.HeaderFooterOptions{OddFooter: "&L&8&A  ·  Result digest " + w.doc.digest + "&R&8Page &P of &N"}))
	stream, err := w.NewStreamWriter(name)
	w.check(err)
	if err == nil {
		for i, width := range widths {
			w.check(stream.SetColWidth(i+1, i+1, width))
		}
	}
	return &sheet{workbook: w, name: name, stream: stream}
}

// add writes the next row. With no height, the spreadsheet program fits it.
func (s *sheet) add(height float64, cells ...any) {
	s.rows++
	if s.err == nil {
		s.check(s.stream.SetRow(cellName(1, s.rows), cells, excelize.RowOpts{Height: height}))
	}
}

// addAcross writes a row of one text that spans columns.
func (s *sheet) addAcross(columns int, height float64, format cellFormat, text string) {
	cells := make([]any, columns)
	for i := range cells {
		cells[i] = s.cell(format, either(i == 0, text, ""))
	}
	s.add(height, cells...)
	if s.err == nil && columns > 1 {
		s.check(s.stream.MergeCell(cellName(1, s.rows), cellName(columns, s.rows)))
	}
}

func (s *sheet) finish() {
	if s.err == nil {
		s.check(s.stream.Flush())
	}
}

func cellName(column, row int) string {
	name, _ := excelize.CoordinatesToCellName(column, row) // SetRow refuses an empty name
	return name
}

// area refers to part of a column.
func (s *sheet) area(column, first, last int) string {
	letter, _ := excelize.ColumnNumberToName(column)
	return fmt.Sprintf("'%s'!$%s$%d:$%s$%d", s.name, letter, first, letter, last)
}

func solid(c colour) excelize.Fill {
	return excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{c.hex()}}
}

// addChart must come before finish, or the chart is silently lost.
func (s *sheet) addChart(at, title string, chart *excelize.Chart) {
	chart.Title = excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{
		Text: cellText(title),
		Font: &excelize.Font{Bold: true, Size: 11, Color: navy.hex()},
	}}}
	chart.VaryColors, chart.GapWidth = new(false), new(uint(40))
	chart.XAxis.Font.Color, chart.YAxis.Font.Color = ink.hex(), ink.hex()
	chart.YAxis.MajorGridLines, chart.YAxis.Minimum = true, new(0.0)
	s.check(s.AddChart(s.name, at, chart))
}

func (w *workbook) drawSummary() {
	const name, textWidth = "Summary", 88
	w.check(w.SetSheetName(w.GetSheetName(0), name))
	s := w.startSheet(name, []float64{24, textWidth, 13}, false)
	s.addAcross(3, 36, cellFormat{role: titleCell}, w.doc.title)
	var counts tiles
	var firstCount int
	addStatement := func(st assertion) {
		s.add(rowHeight(linesOf(st.value, textWidth)), s.cell(cellFormat{role: labelCell, mark: st.mark}, st.label),
			s.cell(cellFormat{role: wrappedCell, left: true}, st.value),
			s.cell(cellFormat{role: labelCell}, string(st.basis)))
	}
	for _, b := range w.doc.cover.blocks {
		switch b := b.(type) {
		case banner:
			s.addAcross(3, 32, cellFormat{role: verdictCell, mark: b.verdict.mark}, capital(b.verdict.text))
			s.addAcross(3, 32, cellFormat{role: meaningCell, mark: b.verdict.mark}, b.meaning)
			addStatement(assertion{label: w.doc.kind + " id", value: w.doc.id})
			addStatement(fact("Result digest", digest(w.doc.digest)))
		case tiles:
			counts, firstCount = b, s.rows+1
			for _, tile := range b {
				addStatement(fact(tile.label, tile.count))
			}
		case heading:
			if b.text != chainHeading {
				s.addAcross(3, 26, cellFormat{role: topicCell}, b.text)
			}
		case assertion:
			addStatement(b)
		case *table:
			for i := range b.count {
				row := b.row(i)
				verdict, _ := row[1].(marked)
				addStatement(assertion{
					label: capital(verdict.text),
					value: row[0],
					basis: computed,
					mark:  verdict.mark,
				})
			}
		case remark:
			addStatement(assertion{value: string(b)})
		}
	}
	s.addAcross(3, 34, cellFormat{role: noteCell}, w.doc.sheetsNote)
	lastCount := firstCount + len(counts) - 1
	s.addChart(cellName(1, s.rows+2), w.doc.tilesTitle, &excelize.Chart{
		Type:      excelize.Bar,
		Dimension: excelize.ChartDimension{Width: 1000, Height: 260},
		Legend:    excelize.ChartLegend{Position: "none"},
		XAxis:     excelize.ChartAxis{ReverseOrder: true},
		YAxis:     excelize.ChartAxis{None: true},
		PlotArea:  excelize.ChartPlotArea{ShowVal: true},
		Series: []excelize.ChartSeries{{
			Name:       s.area(1, firstCount, firstCount),
			Categories: s.area(1, firstCount, lastCount),
			Values:     s.area(2, firstCount, lastCount),
			Fill:       solid(steel),
		}},
	})
	s.finish()
}
