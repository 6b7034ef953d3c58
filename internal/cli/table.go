package cli

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	eastasian "golang.org/x/text/width"
)

// column is a column of a table.
type column struct {
	title string
	right bool
	// least, if set, lets the column shrink to that width, and cut its cells.
	least int
	// spare columns move to a line below each row if shrinking is not enough, the highest first.
	spare int
	// absent columns are never shown.
	absent bool

	width int
}

// table prints rows in columns that fit the terminal. The first rows set the
// widths, and the others are printed as they come.
type table struct {
	*session
	columns []column
	room    int
	waiting [][]string
	laidOut bool
	below   []int // the columns that found no room
	rows    int
	text    []byte
}

const (
	measuredRows = 500
	gutter       = "  "
)

func (s *session) newTable(columns ...column) *table {
	t := &table{session: s, columns: columns, room: width(), waiting: [][]string{nil}}
	for _, c := range columns {
		t.waiting[0] = append(t.waiting[0], c.title)
	}
	return t
}

// add takes a cell for each column. It fails once standard output does.
func (t *table) add(cells ...string) error {
	for i := range cells {
		cells[i] = printable(cells[i])
	}
	t.rows++
	t.waiting = append(t.waiting, cells)
	if t.laidOut || len(t.waiting) > measuredRows {
		t.flush()
	}
	return t.outputError()
}

// end prints what is waiting. A table without rows has no heading either.
func (t *table) end() {
	if t.rows > 0 {
		t.flush()
	}
}

func (t *table) flush() {
	if !t.laidOut {
		t.layOut()
		t.heading("", "%s", t.format(t.waiting[0]))
		t.waiting = t.waiting[1:]
		t.laidOut = true
	}
	for _, cells := range t.waiting {
		_, _ = t.out.Write(append(t.format(cells), '\n')) // outputError reports a failed write
		t.printBelow(cells)
	}
	t.waiting = t.waiting[:0]
}

func (t *table) printBelow(cells []string) {
	const indent = "    "
	line := indent
	for _, i := range t.below {
		if cells[i] == "" {
			continue
		}
		part := strings.ToLower(t.columns[i].title) + " " + cells[i]
		if line != indent && displayWidth(line+part) > t.room {
			t.line("%s", cut(strings.TrimSuffix(line, gutter), t.room))
			line = indent
		}
		line += part + gutter
	}
	if line != indent {
		t.line("%s", cut(strings.TrimSuffix(line, gutter), t.room))
	}
}

func (t *table) layOut() {
	for _, cells := range t.waiting {
		for i, cell := range cells {
			t.columns[i].width = max(t.columns[i].width, displayWidth(cell))
		}
	}
	for t.total(column.narrowest) > t.room {
		i := t.greatest(func(c column) int { return c.spare })
		if i < 0 {
			break
		}
		t.columns[i].absent = true
		t.below = append(t.below, i)
	}
	slices.Sort(t.below)
	for excess := t.total(func(c column) int { return c.width }) - t.room; excess > 0; excess-- {
		i := t.greatest(func(c column) int { return c.width - c.narrowest() })
		if i < 0 {
			break
		}
		t.columns[i].width--
	}
}

func (c column) narrowest() int {
	if c.least == 0 {
		return c.width
	}
	return min(c.width, c.least)
}

func (t *table) total(widthOf func(column) int) int {
	total := -len(gutter)
	for _, c := range t.columns {
		if !c.absent {
			total += widthOf(c) + len(gutter)
		}
	}
	return total
}

// greatest returns the shown column with the greatest measure above 0, or -1.
func (t *table) greatest(measure func(column) int) int {
	found, most := -1, 0
	for i, c := range t.columns {
		if !c.absent && measure(c) > most {
			found, most = i, measure(c)
		}
	}
	return found
}

func (t *table) format(cells []string) []byte {
	t.text = t.text[:0]
	for i, c := range t.columns {
		if c.absent {
			continue
		}
		cell := cells[i]
		if c.least > 0 && t.room < unlimitedWidth {
			cell = cut(cell, c.width)
		}
		padding := strings.Repeat(" ", max(0, c.width-displayWidth(cell)))
		if c.right {
			t.text = append(append(t.text, padding...), cell...)
		} else {
			t.text = append(append(t.text, cell...), padding...)
		}
		t.text = append(t.text, gutter...)
	}
	return bytes.TrimRight(t.text, " ")
}

// outputError returns the error of any earlier write, so that a long listing ends when its reader has left.
func (s *session) outputError() error {
	_, err := s.out.Write(nil)
	return err
}

// cut shortens text to a display width, with an ellipsis.
func cut(text string, room int) string {
	if len(text) <= room {
		return text
	}
	used, end := 0, 0
	for at, r := range text {
		if used < room {
			end = at
		}
		used += runeWidth(r)
		if used > room {
			return text[:end] + "…"
		}
	}
	return text
}

func displayWidth(text string) (total int) {
	for _, r := range text {
		total += runeWidth(r)
	}
	return total
}

var wideKinds = []eastasian.Kind{eastasian.EastAsianWide, eastasian.EastAsianFullwidth}

func runeWidth(r rune) int {
	switch {
	case r <= unicode.MaxASCII:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me):
		return 0
	case slices.Contains(wideKinds, eastasian.LookupRune(r).Kind()):
		return 2
	}
	return 1
}
