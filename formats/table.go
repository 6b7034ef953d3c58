package formats

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Table is a sequence of records in a file.
type Table struct {
	File      *File
	Container Container
	// Name is a database table's name, or the path of an array in a JSON wrapper.
	Name string
	// Columns is nil for JSON, where each record names its own members.
	Columns []Column
	// Computed is set for a view, a virtual table or a table with generated
	// columns. Reading one would run the file's own code, so it has no records.
	Computed bool
	// Triggers counts the triggers on the table. It is complete after File.Finish.
	Triggers int
	// AutoIncrement is set if the table is declared so, which makes SQLite count its ids.
	AutoIncrement bool
	// Untyped is set if every value is stored as text, as in CSV. Claim may find that out.
	Untyped bool
	// NullWord is what such a table has for a null, if that is not the empty cell.
	NullWord string
	// Start is the first few records, as Claim saw them.
	Start []Record

	claimed  bool
	textOnly bool                // the container has no types, and its reader gives the cells theirs
	types    map[string]CellType // of the cells that the reader leaves as text
	oddities []Oddity
	spans    []span   // of a text
	seen     seenRows // of a database
	scan     func(*Table, Wanted, func() Worker) error
}

// Column is a column's name and, for CSV, how to read its cells.
type Column struct {
	Name string
	Type CellType
}

// CellType gives a CSV cell the type that the container lost.
type CellType uint8

// A cell that does not fit its type stays a string.
const (
	TextCell     CellType = iota // an empty cell is the empty string
	OptionalCell                 // an empty cell is null
	NumberCell
	IntegerCell
)

// Record is one object or row.
type Record struct {
	Value
	// Raw is the record's text, and Offset its place in the Source. Databases have neither.
	Raw    []byte
	Offset int64
	Line   int
	// Repeated is a member name that occurs twice in one object of the record.
	Repeated []byte
	// AllUTF8 is set if reading the record has shown all its strings to be UTF-8.
	AllUTF8 bool
	// OpenEnded marks a CSV's last row if no line end follows: its last cell may be cut.
	OpenEnded bool
}

// Broken is a line or row that is no record.
type Broken struct {
	Line int
	Raw  []byte
	// Torn is set if it is the last of the file, and stops short.
	Torn  bool
	Cause error
}

// Err words the line as an error, for callers that do not read on.
func (b Broken) Err() error { return atLine(b.Line, b.Cause) }

// Batch is a run of neighbouring records.
type Batch struct {
	First   int // index of Records[0] in the table, from 0
	Records []Record
	Broken  []Broken

	span
	data       []byte
	consumed   int  // bytes of data that were parsed
	lines      int  // line ends in those bytes
	ended      bool // the table ends at consumed
	err        error
	parser     Parser
	cells      []Value
	text       []byte
	statements []statement
	steps      []step
	leaves     string // what span.within is for the next batch
}

func (b *Batch) reset() {
	b.data = b.data[:0]
	b.Records, b.Broken, b.cells, b.text = b.Records[:0], b.Broken[:0], b.cells[:0], b.text[:0]
	b.statements, b.consumed, b.lines, b.ended, b.err = b.statements[:0], 0, 0, false, nil
	b.steps = b.steps[:0]
	b.leaves = ""
	b.parser.Reset()
}

// Worker handles batches, one at a time. Work runs beside the other workers;
// Commit follows it, alone and in the order of the file. Either may be nil.
type Worker struct {
	Work   func(*Batch) error
	Commit func(*Batch) error
}

// Wanted says whether any of count records from index first is needed.
type Wanted func(first, count int) bool

// Stop, returned by a worker, ends a scan early without an error.
var Stop = errors.New("stop") //nolint:staticcheck // A signal like fs.SkipAll, not a fault.

// Scan reads the table on all cores. If wanted is not nil, stretches that an
// earlier scan has seen and that are not wanted are passed over.
func (t *Table) Scan(wanted Wanted, newWorker func() Worker) error {
	if t.Computed {
		return nil
	}
	if wanted == nil {
		wanted = func(int, int) bool { return true }
	}
	if t.types != nil {
		newWorker = t.retyping(newWorker)
	}
	err := t.scan(t, wanted, newWorker)
	if changed := t.File.Source.Unchanged(); changed != nil {
		return changed
	}
	if errors.Is(err, Stop) {
		return nil
	}
	return err
}

// Each visits the records in order. A broken line is an error.
func (t *Table) Each(visit func(index int, record *Record) error) error {
	return t.Scan(nil, func() Worker {
		return Worker{Commit: func(b *Batch) error {
			if len(b.Broken) > 0 {
				return b.Broken[0].Err()
			}
			for i := range b.Records {
				if err := visit(b.First+i, &b.Records[i]); err != nil {
					return err
				}
			}
			return nil
		}}
	})
}

// Sample returns copies of up to n records from the start, fewer if they are
// large. If there are only broken lines, the first is the error.
func (t *Table) Sample(n int) ([]Record, error) {
	var sample []Record
	var broken error
	size := 0
	err := t.Scan(nil, func() Worker {
		return Worker{Commit: func(b *Batch) error {
			if broken == nil && len(b.Broken) > 0 {
				broken = b.Broken[0].Err()
			}
			for _, record := range b.Records[:min(len(b.Records), n-len(sample))] {
				record.Value, record.Raw, record.Repeated = record.Clone(), []byte(string(record.Raw)), nil
				sample = append(sample, record)
			}
			size += len(b.data) + len(b.text)
			if len(sample) == n || len(sample) > 2 && size > 8*blockSize {
				return Stop
			}
			return nil
		}}
	})
	if err == nil && len(sample) == 0 {
		err = broken
	}
	return sample, err
}

// Claim marks the table as the one that the file is read for, and gives its
// columns their proper names and types, whatever their case and spacing.
func (t *Table) Claim(columns []Column) {
	t.claimed = true
	for _, proper := range columns {
		if i := t.column(proper.Name); i >= 0 {
			t.Columns[i] = proper
		}
	}
	t.findLostTypes(columns)
}

// Borrow is Claim for a trial, which giveBack ends.
func (t *Table) Borrow(columns []Column) (giveBack func()) {
	claimed, before := t.claimed, slices.Clone(t.Columns)
	untyped, nullWord, types := t.Untyped, t.NullWord, t.types
	t.Claim(columns)
	return func() {
		copy(t.Columns, before)
		t.claimed, t.Untyped, t.NullWord, t.types = claimed, untyped, nullWord, types
	}
}

// Named reports whether the table has this name. SQL ignores case and JSON does not.
func (t *Table) Named(name string) bool {
	return t.Name == name || t.Container.Traits().WholeTables && lowerASCII(t.Name) == lowerASCII(name)
}

// HasColumn reports whether there is such a column, whatever its case and spacing.
func (t *Table) HasColumn(name string) bool { return t.column(name) >= 0 }

func (t *Table) column(name string) int {
	found, folded := -1, foldName(name)
	for i, column := range t.Columns {
		if column.Name == name {
			return i
		}
		if found < 0 && foldName(column.Name) == folded {
			found = i
		}
	}
	return found
}

func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '-' {
			return '_'
		}
		return unicode.ToLower(r)
	}, name)
}

// Progress estimates what share of the file has been read.
func (t *Table) Progress() float64 {
	source := t.File.Source
	return min(1, float64(source.reached.Load())/float64(max(source.Size(), 1)))
}

// Place says where a person finds a record.
func (t *Table) Place(index int, record *Record) string {
	if record.Line == 0 {
		return "row " + strconv.Itoa(index+1)
	}
	if t.Traits().Spreadsheet {
		return "row " + strconv.Itoa(record.Line)
	}
	return "line " + strconv.Itoa(record.Line)
}

func (t *Table) columnNames() [][]byte {
	names := make([][]byte, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = []byte(column.Name)
	}
	return names
}

// count is the number of records seen so far.
func (t *Table) count() int {
	if len(t.spans) == 0 {
		return 0
	}
	last := t.spans[len(t.spans)-1]
	return last.first + last.count
}
