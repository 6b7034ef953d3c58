package formats

import (
	"bytes"
	"errors"
	"io"
	"sync/atomic"

	"github.com/segmentio/asm/ascii"
	"github.com/segmentio/asm/utf8"
)

// blockSize keeps a batch and its parsed values inside a core's own cache.
var blockSize = 256 << 10

// syntax is what differs between the text containers.
type syntax interface {
	// cut guesses the last place in data where a record starts, or returns 0.
	cut(data []byte) int
	// parse reads whole records from b.data for table t. Unless b.final is
	// set it stops, without error, before a record that is not whole.
	parse(b *Batch, t *Table)
	// adopt takes note of a stretch that is read for the first time.
	adopt(b *Batch) error
}

// guesser is a syntax whose records mean something only under an opening, such as a COPY statement.
type guesser interface {
	// guess returns the opening that data most likely stands under.
	guess(data []byte) string
}

// span is a stretch of a table that can be read again on its own.
type span struct {
	offset       int64
	size         int
	line         int
	final        bool // it ends where the file does
	first, count int
	known        bool
	within       string // the opening that it stands under, if its syntax has those
}

// textReader splits text for the cores. Blocks are cut at guessed record
// boundaries and parsed at once. A guess counts only if the block before it
// parsed exactly up to the cut; otherwise the block is parsed again from there.
type textReader struct {
	file    *File
	source  *Source
	syntax  syntax
	next    int64 // the first byte that no scan has parsed
	line    int
	within  string // the opening that next stands under
	done    atomic.Bool
	failure error
	stalled int // size of the last attempt that held no whole record
}

// scan reads the spans of t that are known, and then the rest of the text.
func (r *textReader) scan(t *Table, wanted Wanted, newWorker func() Worker) error {
	known, position, failure := t.spans, r.next, r.failure
	atEnd := false
	return stages{
		ctx: r.file.ctx,
		fill: func(b *Batch) (err error) {
			for len(known) > 0 {
				b.span, known = known[0], known[1:]
				if wanted(b.first, b.count) {
					b.data, err = r.source.read(b.data[:0], b.offset, b.size)
					return err
				}
			}
			if failure != nil {
				return failure
			}
			if atEnd || r.done.Load() {
				return io.EOF
			}
			err = r.readBlock(b, position)
			position, atEnd = position+int64(b.size), b.final
			return err
		},
		parse: func(b *Batch) { r.parse(b, t) },
		settle: func(b *Batch) error {
			if b.known {
				b.place()
				return b.err
			}
			if r.failure == nil {
				r.failure = r.settle(b, t)
			}
			return r.failure
		},
	}.run(newWorker)
}

func (r *textReader) readBlock(b *Batch, offset int64) (err error) {
	b.span, b.data = span{offset: offset}, b.data[:0]
	for b.size == 0 && !b.final {
		more := max(blockSize, len(b.data)/2)
		if b.data, err = r.source.read(b.data, offset+int64(len(b.data)), more); err != nil {
			return err
		}
		b.final = offset+int64(len(b.data)) >= r.source.Size()
		if b.final || len(b.data) > MaxRecordSize {
			b.size = len(b.data)
		} else {
			b.size = r.syntax.cut(b.data)
		}
	}
	b.data = b.data[:b.size]
	if syntax, guesses := r.syntax.(guesser); guesses {
		b.within = syntax.guess(b.data)
	}
	r.file.Source.reached.Store(offset)
	return r.source.feed(offset, b.data)
}

func (r *textReader) parse(b *Batch, t *Table) {
	if err := r.file.checkDensity(b.data); err != nil {
		b.fail(0, err)
		return
	}
	r.syntax.parse(b, t)
	at := 0
	for i := range b.Records {
		record := &b.Records[i]
		b.lines += countLines(b.data[at:record.Offset])
		at, record.Line = int(record.Offset), b.lines
		if len(record.Raw) > MaxRecordSize {
			b.fail(at, errLargeRecord)
		} else if !ascii.Valid(record.Raw) && !utf8.Valid(record.Raw) && !isBinary(record) {
			b.fail(at, errNotUTF8)
		}
		if b.consumed == at {
			return
		}
	}
	b.lines += countLines(b.data[at:b.consumed])
}

func (r *textReader) settle(b *Batch, t *Table) (err error) {
	if b.offset != r.next || b.within != r.within || r.done.Load() {
		size := int(b.offset + int64(b.size) - r.next)
		b.reset()
		// Waiting until the text has doubled keeps a long record linear.
		if r.done.Load() || !b.final && size < 2*r.stalled && size <= MaxRecordSize {
			return nil
		}
		b.offset = r.next
		b.within = r.within
		if b.data, err = r.source.read(b.data[:0], b.offset, size); err != nil {
			return err
		}
		r.parse(b, t)
	}
	r.stalled = len(b.data) - b.consumed
	if b.err == nil && !b.ended && r.stalled > MaxRecordSize {
		b.err = errLargeRecord
	}
	if b.err != nil {
		return atLine(r.line+b.lines, b.err)
	}
	b.size, b.line, b.first, b.count, b.known = b.consumed, r.line, t.count(), len(b.Records), true
	b.final = b.final && b.consumed == len(b.data)
	b.place()
	if err := r.syntax.adopt(b); err != nil {
		return err
	}
	r.next, r.line = r.next+int64(b.consumed), r.line+b.lines
	r.within = b.leaves
	r.done.Store(b.ended || b.final)
	return nil
}

// place turns the batch's own offsets and line numbers into those of the file.
func (b *Batch) place() {
	b.First = b.first
	for i := range b.Records {
		b.Records[i].Offset += b.offset
		b.Records[i].Line += b.line
	}
	for i := range b.Broken {
		b.Broken[i].Line += b.line
	}
}

func (b *Batch) addRecord(v Value, start, end int) *Record {
	b.Records = append(b.Records, Record{Value: v, Raw: b.data[start:end:end], Offset: int64(start)})
	return &b.Records[len(b.Records)-1]
}

func (b *Batch) addBroken(start, end int, torn bool, cause error) {
	line, from := 0, 0
	if n := len(b.Broken); n > 0 {
		line, from = b.Broken[n-1].Line, cap(b.data)-cap(b.Broken[n-1].Raw)
	}
	b.Broken = append(b.Broken, Broken{line + countLines(b.data[from:start]), b.data[start:end], torn, cause})
}

// fail ends the batch with an error at an offset in its data.
func (b *Batch) fail(at int, err error) {
	b.consumed, b.err = at, err
	for len(b.Records) > 0 && int(b.Records[len(b.Records)-1].Offset) > at {
		b.Records = b.Records[:len(b.Records)-1]
	}
}

// failUnlessCut is fail, except for a record that merely runs into the next block.
func (b *Batch) failUnlessCut(at int, err error) {
	if b.final || !errors.Is(err, errCutOff) {
		b.fail(at, err)
	}
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

// singleTable is the adopt step of a text that holds one table.
type singleTable struct{ table *Table }

func (s singleTable) adopt(b *Batch) error {
	s.table.spans = append(s.table.spans, b.span)
	return nil
}

func (s singleTable) tables(yield func(*Table) bool) error {
	yield(s.table)
	return nil
}

func newTextReader(t *Table, s syntax, offset int64, line int) *textReader {
	r := &textReader{file: t.File, source: t.File.Source, syntax: s, next: offset, line: line}
	t.scan = r.scan
	return r
}

// exhaust parses the rest of the text.
func (r *textReader) exhaust(t *Table) error {
	if r.done.Load() {
		return nil
	}
	return r.scan(t, func(int, int) bool { return false }, func() Worker { return Worker{} })
}
