package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
)

// document is all that a report or register says, in order. The PDF and the workbook only draw it.
type document struct {
	// kind is what the id is of, such as "Report".
	title, kind string
	id          string
	time        time.Time
	verdict     marked
	digest      string
	program     string
	// cover is the first section, and fits one page.
	cover section
	// guide shares a page with the contents. With none, the sections follow the cover directly.
	guide    []block
	sections []section
	// tilesTitle and sheetsNote end the workbook's summary.
	tilesTitle, sheetsNote string
}

const chainHeading = "The chain, first record to last"

type section struct {
	title  string
	blocks []block
	// sheet, if set, names the worksheet that lists the blocks, a row for each statement.
	sheet string
	// tables are worksheets of their own. They hold every row, where the blocks may shorten.
	tables []*table
}

func (s *section) add(blocks ...block) { s.blocks = append(s.blocks, blocks...) }

// block is a part of a section. The PDF draws every kind.
type block interface{ draw(*page) }

// basis says how a statement is known.
type basis string

const (
	computed   basis = "computed"
	declared   basis = "declared"
	notChecked basis = "not checked"
)

const notSupplied = "not supplied"

type (
	// heading starts a topic. Its basis is that of the table or drawing below it.
	heading struct {
		text  string
		basis basis
		mark  finding.Severity
	}
	// remark explains, and states nothing about the files.
	remark string
	// assertion is one fact. Its value is a string, a digest or an int.
	assertion struct {
		label string
		value any
		basis basis
		mark  finding.Severity
		// lines, if set, is the most that it may take up.
		lines int
	}
	// digest is text to copy, such as a hash.
	digest string
	// listing is lines to type, or the text of a recipe.
	listing []string
	// blanks are lines to fill in by hand.
	blanks []string
	// banner is the verdict.
	banner struct {
		verdict marked
		meaning string
	}
	// tiles are the headline counts.
	tiles []tile
	// strip draws the chain; activity and coverageMap are the other drawings.
	strip       struct{ *verify.Population }
	activity    struct{ *verify.Population }
	coverageMap []coverageGroup
)

// marked is a cell with the sign of a severity before it.
type marked struct {
	text string
	mark finding.Severity
}

func (m marked) String() string { return m.text }

// sound is the mark of what has no failure and no doubt.
const sound finding.Severity = "sound"

func markOf(v finding.Verdict) finding.Severity {
	return map[finding.Verdict]finding.Severity{
		finding.Verified:     sound,
		finding.Inconclusive: finding.Doubt,
		finding.Failed:       finding.Failure,
	}[v]
}

type tile struct {
	label string
	count int
	mark  finding.Severity
}

func fact(label string, value any) assertion {
	return assertion{label: label, value: value, basis: computed}
}

func factf(label, format string, args ...any) assertion {
	return fact(label, fmt.Sprintf(format, args...))
}

func unchecked(label, text string) assertion {
	return assertion{label: label, value: text, basis: notChecked}
}

// declaration never drops or invents a declared field.
func declaration[T ~string](label string, text T) assertion {
	return assertion{label: label, value: cmp.Or(string(text), notSupplied), basis: declared}
}

func (s assertion) within(lines int) assertion {
	s.lines = lines
	return s
}

// table makes its rows on demand, since it may have a million.
// A cell is nil, a string, a digest, marked, an int, a float64, a Date or a time.Time.
type table struct {
	// name, title and note head its worksheet.
	name, title, note string
	columns           []column
	count             int
	row               func(i int) []any
	// most, if set, is how many rows the PDF prints. It then gives the total.
	most int
	// inWords lists its rows among the section's statements, where it has no worksheet.
	inWords bool
	// total makes the last row a sum.
	total bool
	// oneLine cuts each cell to one line in the PDF.
	oneLine bool
	// chart, if set, is drawn beside the worksheet's rows.
	chart *chart
}

type column struct {
	title string
	// share is the column's part of the PDF's width; with none, only the workbook has it.
	share float64
	// below prints it in the PDF on a line of its own under the row, where a whole hash fits.
	below bool
	// decimals is for float64 cells.
	decimals int
}

// chart stacks some columns of a table's first rows, labelled by its first column.
type chart struct {
	title  string
	rows   int
	series []int
	// step is the distance between grid lines.
	step int
}

func (t *table) withRows(rows [][]any) *table {
	t.count, t.row = len(rows), func(i int) []any { return rows[i] }
	return t
}

// first returns the table with a limit on the rows that the PDF prints.
func (t *table) first(most int) *table {
	t.most = most
	return t
}

// textOf words a cell.
func textOf(value any, decimals int) string {
	switch v := value.(type) {
	case nil:
		return ""
	case int:
		return words.Thousands(v)
	case float64:
		return formatNumber(v, decimals)
	case time.Time:
		return formatTime(v)
	}
	return fmt.Sprint(value)
}

func formatNumber(v float64, decimals int) string {
	if v < 0 {
		return "-" + formatNumber(-v, decimals)
	} else if v >= 1e15 {
		return fmt.Sprintf("%.3g", v)
	}
	text := fmt.Sprintf("%.*f", decimals, v)
	for at := strings.IndexByte(text+".", '.') - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateTime) + " UTC"
}

func capital[T ~string](text T) string {
	if text == "" || text[0] > 'z' {
		return string(text)
	}
	return strings.ToUpper(string(text[:1])) + string(text[1:])
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

func count[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

// either words a condition.
func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
