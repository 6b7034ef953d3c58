package formats

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"ledgerproof/internal/scratch"
)

// A sheet's text is PostgreSQL's text format, with an escape for the quote, and
// one at the start of each cell that the spreadsheet does not hold as text.
const sheetLetters, sheetCharacters, convertedMark = copyLetters + "q", copyCharacters + `"`, `\#`

// sheet turns a worksheet into lines of the workbook's text.
type sheet struct {
	*workbook
	name, part string
	start, end int64
	table      *Table

	hidden, hiddenColumn bool
	firstHiddenRow       int
	firstFormula         string

	// The place that the conversion has reached. Rows and columns count from 1.
	row, column      int
	inRow, rowHidden bool
	line             []byte
	tabs, mostTabs   int
	cellType         string
	formula          bool
	content          cellText
}

var errSheetOrder = damagedWorkbook("its cells are out of order")

func (s *sheet) doubt() string {
	switch {
	case s.hidden:
		return "the sheet is hidden"
	case s.firstHiddenRow > 0:
		return fmt.Sprintf("rows are hidden or filtered out, the first at row %d", s.firstHiddenRow)
	case s.hiddenColumn:
		return "columns are hidden"
	case s.firstFormula != "":
		return "cells hold formulas, the first at " + s.firstFormula + ", and their stored results were read"
	}
	return ""
}

func (s *sheet) convert() error {
	s.start = s.written
	s.unread[s.parts[s.part]] = false
	var hiddenFrom int
	err := s.walk(s.part, func(token xml.Token) error {
		switch tag := token.(type) {
		case xml.StartElement:
			switch tag.Name.Local {
			case "col":
				first, _ := strconv.Atoi(attribute(tag, "min"))
				if isHidden(tag, "width") && (hiddenFrom == 0 || first < hiddenFrom) {
					hiddenFrom = first
				}
			case "row":
				return s.startRow(tag)
			case "c":
				return s.startCell(tag)
			case "f":
				s.formula = true
			}
		case xml.EndElement:
			switch tag.Name.Local {
			case "row":
				return s.endRow()
			case "c":
				return s.endCell()
			}
		}
		return s.content.take(token)
	})
	s.end = s.written
	s.hiddenColumn = hiddenFrom > 0 && hiddenFrom <= s.mostTabs+1
	s.line, s.content = nil, cellText{}
	return err
}

func isHidden(tag xml.StartElement, extent string) bool {
	hidden, _ := strconv.ParseBool(attribute(tag, "hidden"))
	size, err := strconv.ParseFloat(attribute(tag, extent), 64)
	return hidden || err == nil && size < 0.5
}

func (s *sheet) startRow(tag xml.StartElement) error {
	row := s.row + 1
	number := attribute(tag, "r")
	if number != "" {
		row, _ = strconv.Atoi(number)
	}
	if s.inRow || row <= s.row || row > excelize.TotalRows {
		return errSheetOrder
	}
	s.line = append(s.line[:0], bytes.Repeat([]byte{'\n'}, row-s.row-1)...)
	s.row = row
	s.column, s.tabs = 0, 0
	s.inRow = true
	s.rowHidden = isHidden(tag, "ht")
	return nil
}

// endRow fills the row up, as an empty cell is not stored.
func (s *sheet) endRow() error {
	if !s.inRow {
		return errSheetOrder
	}
	s.inRow = false
	if len(bytes.TrimLeft(s.line, "\n")) > 0 {
		s.mostTabs = max(s.mostTabs, s.tabs)
		s.moveTo(s.mostTabs + 1)
		s.rowsLeft--
	}
	if s.rowsLeft < 0 {
		return limitError("the workbook has far more rows than a ledger of its size; if you trust it, save it as CSV")
	}
	return s.write(append(s.line, '\n'))
}

func (s *sheet) moveTo(column int) {
	for ; s.tabs < column-1; s.tabs++ {
		s.line = append(s.line, '\t')
	}
}

func (s *sheet) startCell(tag xml.StartElement) error {
	column, row := s.column+1, s.row
	name := attribute(tag, "r")
	if name != "" {
		column, row, _ = excelize.CellNameToCoordinates(name)
	}
	if !s.inRow || row != s.row || column <= s.column {
		return errSheetOrder
	}
	s.column = column
	s.cellType = attribute(tag, "t")
	s.formula = false
	s.content.reset()
	return nil
}

func (s *sheet) endCell() (err error) {
	defer s.content.reset()
	if s.formula && s.firstFormula == "" {
		s.firstFormula, _ = excelize.CoordinatesToCellName(s.column, s.row)
	}
	text := s.content.text
	switch {
	case len(text) == 0 && !s.formula:
		return nil
	case s.column > MaxColumns:
		return errManyColumns
	case len(s.line) > maxCellSize:
		return errLargeCell
	case s.rowHidden && s.firstHiddenRow == 0:
		s.firstHiddenRow = s.row
	}
	s.moveTo(s.column)
	isText := s.cellType == "s" || s.cellType == "inlineStr" || s.cellType == "str"
	if s.formula || !isText {
		s.line = append(s.line, convertedMark...)
	}
	if s.cellType != "s" {
		s.line = appendEscaped(s.line, spellCell(s.cellType, text), sheetLetters, sheetCharacters)
		return nil
	}
	index, err := strconv.Atoi(string(bytes.TrimSpace(text)))
	if err != nil || index < 0 || index >= len(s.strings.used) {
		return damagedWorkbook("a cell's text is missing")
	}
	s.strings.used[index] = true
	s.line, err = s.strings.appendTo(s.line, index)
	return err
}

// spellCell gives a number its shortest spelling, where Excel stores 17 digits.
func spellCell(cellType string, text []byte) []byte {
	switch cellType {
	case "b":
		if string(text) == "0" {
			return []byte("FALSE")
		}
		return []byte("TRUE")
	case "", "n":
		number, err := strconv.ParseFloat(string(text), 64)
		if err == nil && !allDigits(text) && !math.IsInf(number, 0) {
			return bytes.TrimSuffix(AppendFloat(nil, number), []byte(".0"))
		}
	}
	return decodeUnits(text)
}

var escapedUnits = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// decodeUnits reads _x001b_, which stands for a character that XML cannot hold.
func decodeUnits(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escapedUnits.ReplaceAllFunc(text, func(run []byte) []byte {
		var units []uint16
		for ; len(run) > 0; run = run[len("_x001b_"):] {
			unit, _ := strconv.ParseUint(string(run[2:6]), 16, 16)
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})
}

// splitSheetRow reads the cells of a line of a sheet's text.
func (b *Batch) splitSheetRow(line []byte) []Value {
	first := len(b.cells)
	for cell := range bytes.SplitSeq(line, []byte{'\t'}) {
		text, converted := bytes.CutPrefix(cell, []byte(convertedMark))
		text, _ = b.unescape(text, sheetLetters, sheetCharacters)
		b.addCell(String, text)
		b.cells[len(b.cells)-1].Converted = converted
	}
	return b.cells[first:]
}

// cellText gathers the text of a cell or a shared string, without its guide to pronunciation.
type cellText struct {
	text             []byte
	inText, phonetic bool
}

func (c *cellText) reset() { *c = cellText{text: c.text[:0]} }

func (c *cellText) take(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		if token.Name.Local == "v" && len(c.text) > 0 {
			return damagedWorkbook("a cell has two values")
		}
		c.inText = token.Name.Local == "v" || token.Name.Local == "t"
		c.phonetic = c.phonetic || token.Name.Local == "rPh"
	case xml.EndElement:
		c.inText = false
		c.phonetic = c.phonetic && token.Name.Local != "rPh"
	case xml.CharData:
		if c.inText && !c.phonetic {
			c.text = append(c.text, token...)
		}
	}
	if len(c.text) > maxCellSize {
		return errLargeCell
	}
	return nil
}

// sharedStrings keeps the texts that cells refer to on disk, spelled as in a sheet's text.
type sharedStrings struct {
	*scratch.File
	// bounds has the start of each text, and the end of the last.
	bounds []int64
	used   []bool
}

func (w *workbook) readStrings(part string) error {
	if part == "" {
		return nil
	}
	w.unread[w.parts[part]] = false
	out := bufio.NewWriterSize(struct{ io.Writer }{w.strings.File}, blockSize)
	bounds := []int64{0}
	var content cellText
	var spelled []byte
	err := w.walk(part, func(token xml.Token) error {
		tag, closes := token.(xml.EndElement)
		if !closes || tag.Name.Local != "si" {
			return content.take(token)
		}
		if int64(len(bounds)) > 1<<16+w.file.storedSize {
			return errWorkbookExpansion
		}
		spelled = appendEscaped(spelled[:0], decodeUnits(content.text), sheetLetters, sheetCharacters)
		content.reset()
		bounds = append(bounds, bounds[len(bounds)-1]+int64(len(spelled)))
		_, err := out.Write(spelled)
		return err
	})
	if err != nil {
		return err
	}
	w.strings.bounds = bounds
	w.strings.used = make([]bool, len(bounds)-1)
	return out.Flush()
}

func (s *sharedStrings) appendTo(dst []byte, index int) ([]byte, error) {
	start := len(dst)
	dst = append(dst, make([]byte, s.bounds[index+1]-s.bounds[index])...)
	_, err := s.ReadAt(dst[start:], s.bounds[index])
	return dst, err
}
