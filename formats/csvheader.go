package formats

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"
)

// maxTitleLines is how far down a header may be.
const maxTitleLines = 30

var (
	sepLine    = regexp.MustCompile(`(?i)^"?sep=(.)"?[,;\t]*\r?\n`)
	columnName = regexp.MustCompile(`^\s*[\pL_#@$][^{}"]{0,39}$`)
	hashCell   = regexp.MustCompile(`^\s*(\w+[:-])?[0-9A-Za-z+/_=-]{32,}\s*$`)
	digestCell = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// header is a row that might name the columns.
type header struct {
	delimiter  byte
	spaced     bool
	start, end int
	cells      []Value
	names      int     // cells that look like names, less those that do not
	below      []Value // the next row that is not blank
}

func openCSV(f *File) (containerReader, error) {
	head, err := f.Source.read(nil, 0, 1<<20)
	if err != nil {
		return nil, err
	}
	h, err := findHeader(&Batch{data: head})
	if err != nil {
		return nil, err
	}
	t := &Table{File: f, Container: CSV, Untyped: true, textOnly: true}
	seen := map[string]bool{}
	for i, cell := range h.cells {
		name := string(bytes.TrimSpace(cell.Text))
		if name == "" {
			name = fmt.Sprintf("column %d", i+1)
		}
		if !utf8.ValidString(name) {
			return nil, errNotUTF8
		}
		if seen[foldName(name)] {
			return nil, fmt.Errorf("column %d of the header repeats an earlier name, "+
				"so programs will read the rows differently", i+1)
		}
		seen[foldName(name)] = true
		t.Columns = append(t.Columns, Column{Name: name})
	}
	rows := &csvRows{singleTable: singleTable{t}, delimiter: h.delimiter, spaced: h.spaced, header: h.cells}
	rows.digestLast = len(h.below) >= len(h.cells) && digestCell.Match(h.below[len(h.cells)-1].Text)
	newTextReader(t, rows, int64(h.end), 1+countLines(head[:h.end]))
	return rows, nil
}

// findHeader takes the first row of names that has a row with a hash below
// it, or else the row with the most names.
func findHeader(b *Batch) (header, error) {
	delimiters, start := []byte(",;\t|"), 0
	if match := sepLine.FindSubmatch(b.data); match != nil {
		delimiters, start = match[1][:1], len(match[0])
	}
	var best header
	var above []header
	for line := 0; line < maxTitleLines && start < len(b.data); line++ {
		var bestOfLine header
		for _, delimiter := range delimiters {
			h := readHeader(b, start, delimiter)
			above = append(above, h)
			if h.names > bestOfLine.names {
				bestOfLine = h
			}
		}
		h := bestOfLine
		sure := h.names >= 2 && len(h.below) >= len(h.cells) && hasHash(h.below) && !hasHash(h.cells)
		// A row of units may stand between the names and the records.
		if sure && best.end == h.start && best.names >= max(h.names, len(h.below)) && best.delimiter == h.delimiter {
			best.below = h.below
		} else if sure || h.names > best.names {
			best = h
		}
		if sure {
			break
		}
		start = skipLineEnd(b.data, findLineEnd(b.data, start))
	}
	if best.names < 2 {
		return best, errors.New("this is not JSON, a SQLite database, a SQL dump, or CSV with a header row")
	}
	for _, h := range above {
		if h.start < best.start && h.delimiter == best.delimiter && h.names != len(h.cells) &&
			len(h.cells) >= max(len(best.cells)-1, 3) && hasHash(h.cells) {
			misplaced := errors.New("a record stands above the header; move the header to the top")
			return best, atLine(1+countLines(b.data[:h.start]), misplaced)
		}
	}
	return best, nil
}

func readHeader(b *Batch, start int, delimiter byte) header {
	cells, end, err := splitRow(b, start, delimiter, false)
	if err != nil {
		return header{}
	}
	for len(cells) > 0 && blank(cells[len(cells)-1:]) {
		cells = cells[:len(cells)-1]
	}
	h := header{delimiter: delimiter, start: start, end: skipLineEnd(b.data, end), cells: cells}
	for i := range cells {
		if columnName.Match(cells[i].Text) {
			h.names++
		} else if len(cells[i].Text) > 0 {
			h.names--
		}
	}
	for at, tries := h.end, 0; h.names >= 2 && at < len(b.data) && blank(h.below) && tries < maxTitleLines; tries++ {
		h.below, end, _ = splitRow(b, at, delimiter, false)
		h.spaced = allSpaced(h.cells) && len(h.below) > 1 && allSpaced(h.below[:2])
		if h.spaced {
			h.below, end, _ = splitRow(b, at, delimiter, true)
		}
		at = skipLineEnd(b.data, end)
	}
	return h
}

// allSpaced reports whether each cell but the first starts with a space.
func allSpaced(cells []Value) bool {
	return !slices.ContainsFunc(cells[1:], func(cell Value) bool { return !bytes.HasPrefix(cell.Text, []byte(" ")) })
}

func hasHash(cells []Value) bool {
	return slices.ContainsFunc(cells, func(cell Value) bool {
		return hashCell.Match(cell.Text) && bytes.ContainsAny(cell.Text, "0123456789")
	})
}
