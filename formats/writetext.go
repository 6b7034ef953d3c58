package formats

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode"
)

// textSink writes JSON, JSON Lines or CSV, with one record on each line.
type textSink struct {
	Layout
	out     io.Writer
	tail    []byte
	started bool
	guarded int
}

func newTextSink(out io.Writer, layout Layout) (Sink, error) {
	s := &textSink{Layout: layout, out: out}
	header := s.newEncoder()
	switch s.Container {
	case JSON:
		header.text, s.tail = around(&s.Wrapper, s.Name)
		s.tail = append(append([]byte{'\n'}, s.tail...), '\n')
	case CSV:
		names := make([]*Value, len(s.Columns))
		for i, name := range s.Columns {
			names[i] = new(Text(name))
		}
		header.addRow(names)
	}
	s.guarded = header.guarded
	_, err := out.Write(header.text)
	return s, err
}

// around returns a wrapper's text before and after the elements of the array at
// path. A wrapper lacks the content of its other arrays of objects, so those are left out.
func around(wrapper *Value, path string) (head, tail []byte) {
	if wrapper.Kind != Object {
		return []byte{'['}, []byte{']'}
	}
	head, found := []byte{'{'}, false
	for i := range wrapper.Items {
		member := &wrapper.Items[i]
		name := append(AppendString(nil, member.Name, EscapeLeast), ':')
		rest, inside := strings.CutPrefix(path, string(member.Name)+".")
		switch {
		case !found && (member.Kind == Array && path == string(member.Name) || member.Kind == Object && inside):
			before, after := around(member, rest)
			head, tail, found = append(append(head, name...), before...), after, true
		case member.Kind == Array && len(member.Items) == 0:
		case found:
			tail = AppendJSON(append(append(tail, ','), name...), member)
		default:
			head = append(AppendJSON(append(head, name...), member), ',')
		}
	}
	return head, append(tail, '}')
}

func (s *textSink) NewEncoder() Encoder { return s.newEncoder() }

func (s *textSink) newEncoder() *textEncoder {
	return &textEncoder{sink: s, order: newCellOrder(s.Columns)}
}

func (s *textSink) Close() (int, error) {
	_, err := s.out.Write(s.tail)
	return s.guarded, err
}

type textEncoder struct {
	sink    *textSink
	order   cellOrder
	text    []byte
	present []Value
	guarded int
}

func (e *textEncoder) Add(record *Record) {
	switch e.sink.Container {
	case CSV:
		e.addRow(e.order.of(record))
	case JSON:
		e.text = append(e.text, ",\n"...)
		e.addObject(record)
	default:
		e.addObject(record)
		e.text = append(e.text, '\n')
	}
}

// addObject keeps the stored text where it can, since some writers hash a line's very bytes.
func (e *textEncoder) addObject(record *Record) {
	if record.Raw != nil && (e.sink.Container == JSON || bytes.IndexByte(record.Raw, '\n') < 0) {
		e.text = append(e.text, record.Raw...)
		return
	}
	object := record.Value
	if absent := func(v Value) bool { return v.Kind == Absent }; slices.ContainsFunc(object.Items, absent) {
		e.present = slices.DeleteFunc(append(e.present[:0], object.Items...), absent)
		object.Items = e.present
	}
	e.text = AppendJSON(e.text, &object)
}

func (e *textEncoder) addRow(cells []*Value) {
	for i, cell := range cells {
		if i > 0 {
			e.text = append(e.text, ',')
		}
		if needsGuard(cell) {
			e.guarded++
			cell = new(Text("'" + string(cell.Text)))
		}
		e.text = AppendCSVCell(e.text, cell, ',')
	}
	e.text = append(e.text, "\r\n"...)
}

// needsGuard looks past white space and invisible characters, which a spreadsheet may drop before it runs a cell.
func needsGuard(cell *Value) bool {
	dropped := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	return RunsAsFormula(&Value{Kind: cell.Kind, Text: bytes.TrimLeftFunc(cell.Text, dropped)})
}

func (e *textEncoder) Flush() error {
	s, text := e.sink, e.text
	if len(text) == 0 {
		return nil
	}
	if s.Container == JSON && !s.started {
		text = text[1:] // no comma stands before the first element
	}
	s.started, s.guarded, e.guarded, e.text = true, s.guarded+e.guarded, 0, e.text[:0]
	_, err := s.out.Write(text)
	return err
}
