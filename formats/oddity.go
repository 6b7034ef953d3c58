package formats

import (
	"bytes"
	"fmt"
	"io"
	"sync"
)

// Oddity is something about a container, apart from its records, that a check must mention.
type Oddity struct {
	Kind OddityKind
	// Sentence says what was seen. It quotes no value.
	Sentence string
}

// OddityKind sorts oddities by what they mean for a check.
type OddityKind uint8

// The kinds.
const (
	// RowsDiffer: another program may be shown other rows than those that were read.
	RowsDiffer OddityKind = iota
	// Meddling: a trigger can rewrite or discard the table's rows.
	Meddling
	// WALMissing: the newest rows may be in a file that is not there.
	WALMissing
	// Padded: the file ends in zero bytes.
	Padded
	// Retyped: an export lost the values' types, and they were given back.
	Retyped
)

func (t *Table) note(kind OddityKind, format string, args ...any) {
	for _, known := range t.oddities {
		if known.Kind == kind {
			return
		}
	}
	t.oddities = append(t.oddities, Oddity{kind, fmt.Sprintf(format, args...)})
}

// inspector is a container that can show more than its records do.
type inspector interface {
	inspect(*Table) error
}

// Oddities examines the container around a table. Call it after File.Finish.
func (t *Table) Oddities() ([]Oddity, error) {
	if t.File.padding > 0 {
		t.note(Padded, "The file ends in %d zero bytes, as after a crash. They were passed over.", t.File.padding)
	}
	switch {
	case t.Untyped && !t.textOnly:
		t.note(Retyped, "Every value is stored as text, as after an import from CSV. Numbers and nulls were read back.")
	case t.NullWord != "":
		t.note(Retyped, "The export writes %s for a null. It was read as one.", t.NullWord)
	}
	if container, ok := t.File.reader.(inspector); ok && !t.Computed {
		if err := container.inspect(t); err != nil {
			return nil, err
		}
	}
	return t.oddities, nil
}

// trimPadding hides the zero bytes that a crash leaves at the end of a text.
func (f *File) trimPadding() error {
	end := f.Source.Size()
	for size := int64(1); end > 0; size = int64(blockSize) {
		start := max(0, end-size)
		tail, err := f.Source.read(nil, start, int(end-start))
		if err != nil {
			return err
		}
		end = start + int64(len(bytes.TrimRight(tail, "\x00")))
		if end > start {
			break
		}
	}
	f.padding = f.Source.Size() - end
	if f.padding > 0 {
		f.Source.SectionReader = io.NewSectionReader(f.Source.SectionReader, 0, end)
	}
	return nil
}

// LineEnd returns the one line end that a text has throughout, inside values
// too, or "" if it has several. Only such a text can have been converted whole.
func (f *File) LineEnd() string {
	f.lineEnd.Do(func() {
		var cr, lf, both int
		var block []byte
		for at := int64(0); at < f.Source.Size(); at += int64(blockSize) {
			block, _ = f.Source.read(block[:0], at, blockSize+1) // the scan that asks reports any error
			own := block[:min(len(block), blockSize)]
			cr += bytes.Count(own, []byte("\r"))
			lf += bytes.Count(own, []byte("\n"))
			both += bytes.Count(block, []byte("\r\n"))
		}
		switch {
		case lf == 0 && cr > 0:
			f.lineEnd.text = "\r"
		case both == lf:
			f.lineEnd.text = "\r\n"
		case both == 0:
			f.lineEnd.text = "\n"
		}
	})
	return f.lineEnd.text
}

type lineEnd struct {
	sync.Once
	text string
}
