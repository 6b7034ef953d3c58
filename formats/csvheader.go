package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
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

var (
	errNoTable  = errors.New("this is not JSON, a SQLite database, a SQL dump, a workbook, or CSV with a header row")
	errNoHeader = errors.New("the table has no header row that names its columns; ask for an export with one, " +
		`which psql writes with \copy TABLE TO 'ledger.csv' WITH (FORMAT csv, HEADER)`)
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
	return openRows(&Table{File: f, Container: CSV}, f.Source, 0, head)
}

// openRows finds the header of a table that starts at an offset, in the head of its text.
func openRows(t *Table, source *Source, offset int64, head []byte) (containerReader, error) {
	delimiters := ",;\t|"
	if t.Container == Workbook {
		delimiters = "\t"
	}
	h, err := findHeader(&Batch{data: head}, []byte(delimiters))
	if err != nil {
		return nil, err
	}
	t.Untyped = true
	t.textOnly = true
	rowsStart := offset + int64(h.end)
	below := io.NewSectionReader(source, rowsStart, source.Size()-rowsStart)
	tabbed := h.delimiter == '\t' && !h.spaced && head[h.start] != '"'
	if t.Container == Workbook {
		h.cells = new(Batch).splitSheetRow(bytes.Clone(bytes.TrimRight(head[h.start:h.end], "\t\n")))
	} else if tabbed && isCopyText(contextReader{t.File.ctx, below}, len(h.cells)) {
		t.Container = CopyText
	}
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
	newTextReader(t, rows, rowsStart, 1+countLines(head[:h.end])).source = source
	return rows, nil
}

// findHeader takes the first row of names that has a row with a hash below
// it, or else the row with the most names.
func findHeader(b *Batch, delimiters []byte) (header, error) {
	start := 0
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
	isRecord := func(h header) bool { return len(h.cells) >= 3 && hasHash(h.cells) }
	if isRecord(best) || best.names < 2 && slices.ContainsFunc(above, isRecord) {
		return best, errNoHeader
	}
	if best.names < 2 {
		return best, errNoTable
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
