package formats

import (
	"errors"
	"io"
	"math"
	"os"

	"ledgerproof/internal/scratch"
)

// Layout says what a new file holds beside its records.
type Layout struct {
	Container Container
	// Name is the database's table, or the path of the array in Wrapper.
	Name string
	// Columns are those of CSV or a database. Other members are not written.
	Columns []string
	// Wrapper, if it is an object, goes around a JSON array.
	Wrapper Value
	// Sequence, if set, becomes the table's entry in sqlite_sequence.
	Sequence *int64
}

// Sink writes records to a new file.
type Sink interface {
	// NewEncoder returns the encoder of one worker.
	NewEncoder() Encoder
	// Close completes the content and leaves the file open. It must be called
	// after an error too. It counts the CSV cells that got a guarding apostrophe.
	Close() (guarded int, err error)
}

// Encoder is one worker's share of a Sink. Add runs beside the other workers;
// Flush writes what was added, and must run alone.
type Encoder interface {
	// Add takes an object, whose absent members are left out. JSON text in Raw is written in its place.
	Add(*Record)
	Flush() error
}

// NewSink starts to write into an empty file.
func NewSink(file *os.File, layout Layout) (Sink, error) {
	if layout.Container == SQLite {
		return newDatabaseSink(file, layout)
	}
	return newTextSink(file, layout)
}

// NewGzipSink is NewSink for a compressed file. A database is not written from
// front to back, so the content is completed in a private file first.
func NewGzipSink(out io.Writer, layout Layout) (Sink, error) {
	plain, err := scratch.NewFile()
	if err != nil {
		return nil, err
	}
	sink, err := NewSink(plain.File, layout)
	if err != nil {
		return nil, errors.Join(err, plain.Close())
	}
	return gzipSink{Sink: sink, plain: plain, out: out}, nil
}

type gzipSink struct {
	Sink
	plain *scratch.File
	out   io.Writer
}

func (s gzipSink) Close() (int, error) {
	guarded, err := s.Sink.Close()
	if err == nil {
		err = Compress(s.out, func(packer io.Writer) error {
			_, err := io.Copy(packer, io.NewSectionReader(s.plain, 0, math.MaxInt64))
			return err
		})
	}
	return guarded, errors.Join(err, s.plain.Close())
}

// cellOrder puts a record's members in the order of the columns.
type cellOrder struct {
	columns []string
	index   map[string]int
	cells   []*Value
}

func newCellOrder(columns []string) cellOrder {
	o := cellOrder{columns, map[string]int{}, make([]*Value, len(columns))}
	for i, name := range columns {
		o.index[name] = i
	}
	return o
}

func (o *cellOrder) of(record *Record) []*Value {
	for i := range o.cells {
		o.cells[i] = None
	}
	for place := range record.Items {
		member := &record.Items[place]
		if place < len(o.columns) && o.columns[place] == string(member.Name) {
			o.cells[place] = member
		} else if i, ok := o.index[string(member.Name)]; ok {
			o.cells[i] = member
		}
	}
	return o.cells
}
