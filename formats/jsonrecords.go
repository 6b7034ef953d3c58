package formats

import (
	"bytes"
	"errors"
)

var (
	errNotObject = errors.New("a record is not a JSON object")
	errTornLine  = errors.New("the last line is cut off; ask for a complete copy")
)

// addObject adds what the parser read last. The batch fails if its text is not UTF-8.
func (b *Batch) addObject(v Value, start, end int) {
	record := b.addRecord(v, start, end)
	record.Repeated, record.AllUTF8 = b.parser.Repeated, !b.parser.surrogates
}

// jsonLines is one object on each line.
type jsonLines struct{ singleTable }

func (jsonLines) cut(data []byte) int { return bytes.LastIndexByte(data, '\n') + 1 }

func (jsonLines) parse(b *Batch, _ *Table) {
	padding := len(b.data) - len(trimSpaceRight(b.data))
	for b.consumed < len(b.data) {
		line, rest, whole := bytes.Cut(b.data[b.consumed:], []byte{'\n'})
		if !whole && !b.final {
			return
		}
		start, last := b.consumed, b.final && len(rest) <= padding
		b.consumed = len(b.data) - len(rest)
		if err := b.addLine(start, start+len(bytes.TrimSuffix(line, []byte{'\r'})), last); err != nil {
			b.fail(start, err)
			return
		}
	}
}

// addLine adds the record of a line. Where files were joined, it may start with a byte-order mark, or hold two.
func (b *Batch) addLine(start, end int, last bool) error {
	for {
		start = end - len(bytes.TrimPrefix(b.data[start:end], utf8BOM))
		line := b.data[start:end]
		if skipSpace(line, 0) == len(line) {
			return nil
		}
		v, size, err := b.parser.first(line)
		rest := bytes.TrimPrefix(line[skipSpace(line, size):], utf8BOM)
		switch {
		case errors.Is(err, ErrLimit):
			return err
		case errors.Is(err, errCutOff) && last:
			b.addBroken(start, end, true, errTornLine)
		case err != nil || len(rest) > 0 && (rest[0] != '{' || v.Kind != Object):
			b.addBroken(start, end, false, ErrSyntax)
		case v.Kind != Object:
			b.addBroken(start, end, false, errNotObject)
		case len(rest) > 0:
			b.addObject(v, start, start+size)
			start = end - len(rest)
			continue
		default:
			b.addObject(v, start, end)
		}
		return nil
	}
}

// jsonElements is the inside of an array or, without commas, objects one after
// another as jq prints them.
type jsonElements struct {
	singleTable
	commas bool
	// firstName opens the first record. Nested objects rarely start the same way.
	firstName []byte
}

func (e jsonElements) cut(data []byte) int {
	anyObject := 0
	for at := len(data); ; {
		at = bytes.LastIndexByte(data[:at], '{')
		if at <= 0 {
			return anyObject
		}
		before, comma := bytes.CutSuffix(trimSpaceRight(data[:at]), []byte{','})
		if comma != e.commas || !bytes.HasSuffix(trimSpaceRight(before), []byte{'}'}) {
			continue
		}
		if bytes.HasPrefix(data[skipSpace(data, at+1):], e.firstName) {
			return at
		}
		if anyObject == 0 && len(data) > blockSize {
			anyObject = at
		}
	}
}

func (e jsonElements) parse(b *Batch, _ *Table) {
	for {
		start := skipSpace(b.data, b.consumed)
		b.consumed = start
		if start == len(b.data) && !e.commas {
			return
		}
		v, size, err := b.parser.first(b.data[start:])
		end := start + size
		after := skipSpace(b.data, end)
		switch {
		case errors.Is(err, ErrSyntax) && !b.final && len(b.data)-end < len("-Infinity"):
			return
		case err != nil:
			b.failUnlessCut(end, err)
			return
		case e.commas && after == len(b.data):
			b.failUnlessCut(after, errCutOff)
			return
		case e.commas && b.data[after] != ',' && b.data[after] != ']':
			b.fail(after, ErrSyntax)
			return
		case v.Kind != Object:
			b.addBroken(start, end, false, errNotObject)
		default:
			b.addObject(v, start, end)
		}
		b.consumed = after
		if e.commas {
			b.consumed++
			b.ended = b.data[after] == ']'
			if b.ended {
				return
			}
		}
	}
}
