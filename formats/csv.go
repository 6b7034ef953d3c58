package formats

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

var errAfterQuote = errors.New("there is text after a closing quote")

// csvRows reads CSV byte for byte. encoding/csv turns a quoted CR LF into LF,
// which changes what was hashed. It also reads the texts that have escapes in place of quotes.
type csvRows struct {
	singleTable
	delimiter byte
	// spaced is set if a space follows every delimiter.
	spaced bool
	// digestLast is set if the rows end in a 64-digit hash, where a cut shows.
	digestLast bool
	header     []Value
}

func (c *csvRows) cut(data []byte) int {
	if c.table.Container != CSV {
		return cutSparsely(data)
	}
	quotes, lineEnd := bytes.Count(data, []byte{'"'}), byte('\n')
	if bytes.IndexByte(data, lineEnd) < 0 {
		lineEnd = '\r'
	}
	for end := len(data); ; {
		at := bytes.LastIndexByte(data[:end], lineEnd)
		if at < 0 {
			return 0
		}
		quotes -= bytes.Count(data[at:end], []byte{'"'})
		if quotes%2 == 0 {
			return at + 1
		}
		end = at
	}
}

func (c *csvRows) parse(b *Batch, t *Table) {
	names := t.columnNames()
	typeCell := TypeCell
	if t.Container == CopyText {
		typeCell = typeExactCell
	}
	for b.consumed < len(b.data) {
		// Where files were joined, the later ones bring their mark and their header.
		start := len(b.data) - len(bytes.TrimPrefix(b.data[b.consumed:], utf8BOM))
		cells, end, err := c.split(b, start)
		unterminated := end == len(b.data)
		if unterminated && !b.final && !errors.Is(err, ErrLimit) {
			return
		}
		b.consumed = skipLineEnd(b.data, end)
		for len(cells) > len(names) && len(cells[len(cells)-1].Text) == 0 {
			cells = cells[:len(cells)-1]
		}
		if err == nil && len(cells) < len(names) && isFooter(cells) {
			cells = b.pad(cells, len(names))
		}
		switch {
		case errors.Is(err, ErrLimit):
			b.fail(start, err)
			return
		case err == nil && (blank(cells) || c.isHeader(cells) || isSepLine(b.data[start:b.consumed])):
		case unterminated && (errors.Is(err, errCutOff) || len(cells) < len(names) || c.endsInShortDigest(cells)):
			b.addBroken(start, end, countLines(b.data[start:end]) < 100, errTornLine)
		case err != nil:
			b.addBroken(start, end, false, err)
		case len(cells) != len(names):
			b.addBroken(start, end, false, fmt.Errorf("the row has %d cells and the header %d", len(cells), len(names)))
		default:
			for i := range cells {
				cells[i].Name = names[i]
				typeCell(&cells[i], t.Columns[i].Type)
			}
			b.addRecord(Value{Kind: Object, Items: cells[:len(cells):len(cells)]}, start, end).OpenEnded = unterminated
		}
	}
}

func (c *csvRows) split(b *Batch, start int) (cells []Value, end int, err error) {
	if c.table.Container == CSV {
		return splitRow(b, start, c.delimiter, c.spaced)
	}
	end = findLineEnd(b.data, start)
	if c.table.Container == Workbook {
		return b.splitSheetRow(b.data[start:end]), end, nil
	}
	cells, err = b.splitCopyRow(b.data[start:end])
	return cells, end, err
}

func (c *csvRows) isHeader(cells []Value) bool {
	return slices.EqualFunc(cells, c.header, func(a, b Value) bool {
		return bytes.Equal(bytes.TrimSpace(a.Text), bytes.TrimSpace(b.Text))
	})
}

func isSepLine(line []byte) bool { return len(line) < 16 && sepLine.Match(line) }

var footerStart = regexp.MustCompile(`(?i)^\s*((grand |sub)?totals?|sum|count|\(?\d+ (rows?|records?)\b)`)

// isFooter tells a short row that a person or a tool put under the records from a record that was cut.
func isFooter(cells []Value) bool {
	for i := range cells {
		if len(cells[i].Text) > 0 {
			return footerStart.Match(cells[i].Text) && !hasHash(cells)
		}
	}
	return false
}

// pad fills the last row up with empty cells.
func (b *Batch) pad(cells []Value, count int) []Value {
	for range count - len(cells) {
		b.addCell(String, nil)
	}
	return b.cells[len(b.cells)-count:]
}

func (c *csvRows) endsInShortDigest(cells []Value) bool {
	last := cells[len(cells)-1].Text
	return c.digestLast && len(last) > 0 && len(last) < 64 && len(bytes.Trim(last, "0123456789abcdef")) == 0
}

// splitRow reads the cells from an offset up to the end of their row.
func splitRow(b *Batch, at int, delimiter byte, spaced bool) (cells []Value, end int, err error) {
	data, first, lineEnd := b.data, len(b.cells), -1
	for {
		if len(b.cells)-first == MaxColumns {
			return nil, at, errManyColumns
		}
		var text []byte
		quoted := at < len(data) && data[at] == '"'
		if quoted {
			text, at = b.unquote(at, '"')
			if at < 0 {
				return b.cells[first:], len(data), errCutOff
			}
		}
		if lineEnd < at {
			lineEnd = findLineEnd(data, at)
		}
		end = lineEnd
		if at < end && data[at] == delimiter {
			end = at
		} else if i := bytes.IndexByte(data[at:lineEnd], delimiter); i >= 0 {
			end = at + i
		}
		if !quoted {
			text = data[at:end:end]
		} else if end > at {
			err = errAfterQuote
		}
		b.addCell(String, text)
		if end == lineEnd {
			return b.cells[first:], end, err
		}
		at = end + 1
		if spaced && at < len(data) && data[at] == ' ' {
			at++
		}
	}
}

func (b *Batch) addCell(kind Kind, text []byte) {
	b.cells = append(b.cells, Value{})
	cell := &b.cells[len(b.cells)-1]
	cell.Kind, cell.Text = kind, text
}

// unquote reads text between quotes, in which a doubled quote stands for one.
// It returns the offset after the closing quote, or -1 if there is none.
func (b *Batch) unquote(at int, quote byte) ([]byte, int) {
	start := len(b.text)
	for at++; ; {
		i := bytes.IndexByte(b.data[at:], quote)
		if i < 0 {
			return nil, -1
		}
		end := at + i
		if end+1 < len(b.data) && b.data[end+1] == quote {
			b.text, at = append(b.text, b.data[at:end+1]...), end+2
		} else if len(b.text) == start {
			return b.data[at:end:end], end + 1
		} else {
			b.text = append(b.text, b.data[at:end]...)
			return b.text[start:len(b.text):len(b.text)], end + 1
		}
	}
}

// findLineEnd looks in small windows, as a file may use only one of CR and LF.
func findLineEnd(data []byte, at int) int {
	for ; at < len(data); at += 1024 {
		window := data[at:min(at+1024, len(data))]
		lf := bytes.IndexByte(window, '\n')
		if lf >= 0 {
			window = window[:lf]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			return at + cr
		} else if lf >= 0 {
			return at + lf
		}
	}
	return len(data)
}

func skipLineEnd(data []byte, at int) int {
	if bytes.HasPrefix(data[at:], []byte("\r\n")) {
		return at + 2
	}
	return min(at+1, len(data))
}

func blank(cells []Value) bool {
	for i := range cells {
		if len(bytes.Trim(cells[i].Text, " \t\x1a")) > 0 {
			return false
		}
	}
	return true
}

var (
	groupedInteger = regexp.MustCompile(`^-?[1-9]\d{0,2}([,.' \x{A0}\x{202F}]\d{3})+$`)
	groupedDecimal = regexp.MustCompile(`^(-?[1-9]\d{0,2}(?:[,.' \x{A0}\x{202F}]\d{3})+)[.,](\d+)$`)
	groupMark      = regexp.MustCompile(`[^-\d]`)
)

// TypeCell gives a cell's text its type, however a spreadsheet has spelled a number.
func TypeCell(cell *Value, kind CellType) {
	if kind == TextCell {
		return
	}
	if len(cell.Text) == 0 {
		cell.Kind = Null
	}
	if kind == OptionalCell || cell.Kind == Null {
		return
	}
	text := bytes.TrimSpace(cell.Text)
	if kind == IntegerCell && !allDigits(text) && groupedInteger.Match(text) {
		text = groupMark.ReplaceAll(text, nil)
	}
	number, ok := ParseNumber(text)
	if !ok {
		number, ok = ParseNumber(bytes.Replace(text, []byte{','}, []byte{'.'}, 1))
	}
	if !ok {
		if parts := groupedDecimal.FindSubmatch(text); parts != nil {
			number, ok = ParseNumber(fmt.Appendf(nil, "%s.%s", groupMark.ReplaceAll(parts[1], nil), parts[2]))
		}
	}
	if ok {
		cell.Kind, cell.Text = Number, number.Text
	}
}
