package formats

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// PostgreSQL's text format has a row a line, tabs between its cells, and no quoting.
// The letter after a backslash stands for the character at the same place.
const copyLetters, copyCharacters = `\tnrbfv`, "\\\t\n\r\b\f\v"

var errCopyEscape = errors.New("the row has a backslash or a CR that PostgreSQL would not have written")

// splitCopyRow reads the cells of a line, which has no line end.
func (b *Batch) splitCopyRow(line []byte) (cells []Value, err error) {
	first := len(b.cells)
	if bytes.IndexByte(line, '\r') >= 0 {
		err = errCopyEscape
	}
	for more := true; more; {
		if len(b.cells)-first == MaxColumns {
			return nil, errManyColumns
		}
		end := bytes.IndexByte(line, '\t')
		more = end >= 0
		if !more {
			end = len(line)
		}
		text := line[:end:end]
		line = line[min(end+1, len(line)):]
		if string(text) == `\N` {
			b.addCell(Null, nil)
			continue
		}
		text, valid := b.unescape(text, copyLetters, copyCharacters)
		if !valid {
			err = errCopyEscape
		}
		b.addCell(String, text)
	}
	return b.cells[first:len(b.cells):len(b.cells)], err
}

// unescape replaces each backslash and letter by its character. Any other escape is not valid.
func (b *Batch) unescape(text []byte, letters, characters string) (plain []byte, valid bool) {
	at := bytes.IndexByte(text, '\\')
	if at < 0 {
		return text, true
	}
	start := len(b.text)
	for ; at >= 0; at = bytes.IndexByte(text, '\\') {
		if at+1 == len(text) {
			return nil, false
		}
		letter := strings.IndexByte(letters, text[at+1])
		if letter < 0 {
			return nil, false
		}
		b.text = append(append(b.text, text[:at]...), characters[letter])
		text = text[at+2:]
	}
	b.text = append(b.text, text...)
	return b.text[start:len(b.text):len(b.text)], true
}

// cutSparsely keeps a block of nearly empty cells small, as each takes 80 bytes and a workbook need not store them.
func cutSparsely(data []byte) int {
	const mostCells = 16 << 10
	if bytes.Count(data, []byte{'\t'}) > mostCells {
		end := bytes.IndexByte(data[mostCells:], '\n')
		if end >= 0 {
			return mostCells + end + 1
		}
	}
	return bytes.LastIndexByte(data, '\n') + 1
}

// UnescapeCopyText reads a text that is spelled as in PostgreSQL's text format.
func UnescapeCopyText(spelled []byte) (text []byte, valid bool) {
	return new(Batch).unescape(spelled, copyLetters, copyCharacters)
}

// AppendCopyText spells a text as PostgreSQL's text format does.
func AppendCopyText(dst, text []byte) []byte {
	return appendEscaped(dst, text, copyLetters, copyCharacters)
}

func appendEscaped(dst, text []byte, letters, characters string) []byte {
	for {
		at := bytes.IndexAny(text, characters)
		if at < 0 {
			return append(dst, text...)
		}
		letter := letters[strings.IndexByte(characters, text[at])]
		dst = append(append(dst, text[:at]...), '\\', letter)
		text = text[at+1:]
	}
}

// typeExactCell is TypeCell where a null has a spelling of its own, so that empty text is none.
func typeExactCell(cell *Value, kind CellType) {
	if cell.Kind == String && len(cell.Text) > 0 {
		TypeCell(cell, kind)
	}
}

// tabbedSigns are what tells PostgreSQL's text format from CSV with tabs.
type tabbedSigns struct {
	// escapes are those that PostgreSQL writes. A plainBackslash is one that it would have doubled.
	escapes, plainBackslash bool
	// A cell starts with a quote; it also doubles one; a cell has one that CSV would have put in quotes.
	opensQuote, doublesQuote, bareQuote bool
	// ragged is set if a line is no whole row, as when a quoted cell has a line end.
	ragged bool
}

// isCopyText reads rows with tabs until they have shown which of the two they are.
func isCopyText(rows io.Reader, columns int) bool {
	const enough = 1 << 20
	var signs tabbedSigns
	lines := bufio.NewScanner(rows)
	lines.Buffer(nil, MaxRecordSize)
	read, short := 0, false
	for (read < enough || signs == tabbedSigns{bareQuote: signs.bareQuote}) && lines.Scan() {
		line := lines.Bytes()
		read += len(line)
		signs.ragged = signs.ragged || short // the last line may be cut off
		short = len(line) > 0 && bytes.Count(line, []byte{'\t'}) < columns-1
		if !short || signs.ragged {
			signs.note(line)
		} else {
			signs.opensQuote = signs.opensQuote || bytes.Contains(line, []byte("\t\""))
		}
	}
	quoted := signs.opensQuote && (signs.ragged || signs.doublesQuote && !signs.bareQuote)
	return !quoted && !signs.plainBackslash && (signs.escapes || signs.opensQuote && signs.bareQuote)
}

func (s *tabbedSigns) note(line []byte) {
	for cell := range bytes.SplitSeq(line, []byte{'\t'}) {
		quote := bytes.IndexByte(cell, '"')
		switch {
		case quote == 0:
			s.opensQuote = true
			s.doublesQuote = s.doublesQuote || len(cell) > len(`""`) && bytes.Contains(cell, []byte(`""`))
		case quote > 0:
			s.bareQuote = true
		}
		if bytes.IndexByte(cell, '\\') < 0 {
			continue
		}
		plain, valid := UnescapeCopyText(cell)
		spoilsJSON := valid && bytes.HasPrefix(cell, []byte(`{"`)) &&
			new(Parser).Valid(cell) == nil && new(Parser).Valid(plain) != nil
		if string(cell) == `\N` || valid && !spoilsJSON {
			s.escapes = true
		} else {
			s.plainBackslash = true
		}
	}
}
