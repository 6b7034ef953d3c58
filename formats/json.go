package formats

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

var errTrailing = errors.New("there is text after the JSON document; ask for the export as it was written")

// jsonDocument finds the arrays of records in a JSON file: the document
// itself, or members of a wrapper object.
type jsonDocument struct {
	file    *File
	arrays  map[int64]*jsonArray // by offset, so that a second walk costs nothing
	objects *Table
}

type jsonArray struct {
	table  *Table
	reader *textReader
}

// wrapperDepth is how deep in a wrapper an array of records may lie.
const wrapperDepth = 3

func openJSON(f *File, head []byte) containerReader {
	if looksLikeLines(head) {
		return singleTable{linesTable(f)}
	}
	return &jsonDocument{file: f, arrays: map[int64]*jsonArray{}}
}

// looksLikeLines tolerates a broken first or second line, which is a finding.
func looksLikeLines(head []byte) bool {
	var parser Parser
	var whole []bool
	for line := range bytes.Lines(head) {
		line = bytes.TrimPrefix(line, utf8BOM)
		if skipSpace(line, 0) == len(line) {
			continue
		}
		if len(whole) > 0 && whole[0] && line[0] == '{' {
			return true
		}
		v, err := parser.Parse(line)
		whole = append(whole, err == nil && v.Kind == Object)
		if len(whole) == 3 {
			return whole[1] && whole[2]
		}
	}
	return false
}

func linesTable(f *File) *Table {
	t := &Table{File: f, Container: JSONLines}
	newTextReader(t, jsonLines{singleTable{t}}, 0, 1)
	return t
}

func (d *jsonDocument) tables(yield func(*Table) bool) error {
	w := &walk{jsonDocument: d, yield: yield, line: 1}
	top, err := w.value("", 0)
	if errors.Is(err, Stop) {
		return err
	} else if err != nil {
		return w.locate(err)
	}
	endLine := w.line
	next, err := w.peek()
	if err != nil && !errors.Is(err, errCutOff) {
		return err
	}
	more, claimed := err == nil, false
	for _, array := range d.arrays {
		claimed = claimed || array.table.claimed
	}
	if more && (claimed || top.Kind != Object || next != '{') {
		return atLine(w.line, errTrailing)
	}
	if top.Kind != Object {
		return nil
	}
	if claimed {
		d.file.Wrapper = top
		return nil
	}
	// Nobody wanted the arrays, so the object may itself be the first record.
	if ownLine := endLine == w.startLine && (!more || w.line > endLine); d.objects == nil && ownLine {
		d.objects = linesTable(d.file)
	} else if d.objects == nil {
		d.objects = &Table{File: d.file, Container: JSON}
		newTextReader(d.objects, jsonElements{singleTable: singleTable{d.objects}}, 0, 1)
	}
	yield(d.objects)
	return nil
}

// walk is one pass over the punctuation around the arrays.
type walk struct {
	*jsonDocument
	yield           func(*Table) bool
	offset          int64
	line, startLine int
	members         int
	located         bool
}

func (w *walk) locate(err error) error {
	if w.located {
		return err
	}
	return atLine(w.line, err)
}

// peek moves to the next byte that is not white space, and returns it.
func (w *walk) peek() (byte, error) {
	for {
		window, err := w.file.Source.read(nil, w.offset, 512)
		if err != nil {
			return 0, err
		} else if len(window) == 0 {
			return 0, errCutOff
		}
		n := skipSpace(window, 0)
		w.advance(window[:n])
		if n < len(window) {
			return window[n], nil
		}
	}
}

func (w *walk) advance(text []byte) {
	w.offset, w.line = w.offset+int64(len(text)), w.line+countLines(text)
}

// accept moves past c if it is next.
func (w *walk) accept(c byte) bool {
	next, err := w.peek()
	if err == nil && next == c {
		w.offset++
	}
	return err == nil && next == c
}

func (w *walk) unexpected() error {
	if _, err := w.peek(); err != nil {
		return err
	}
	return ErrSyntax
}

func (w *walk) value(path string, depth int) (Value, error) {
	first, err := w.peek()
	if err != nil {
		return Value{}, err
	}
	offset, line := w.offset, w.line
	if depth == 0 {
		w.startLine = line
	}
	if first == '{' && depth < wrapperDepth {
		return w.object(path, depth)
	}
	if w.accept('[') {
		if next, _ := w.peek(); next == '{' || next == ']' || depth == 0 {
			return Value{Kind: Array}, w.array(path)
		}
		w.offset, w.line = offset, line
	}
	return w.small()
}

func (w *walk) object(path string, depth int) (Value, error) {
	object := Value{Kind: Object}
	w.accept('{')
	if w.accept('}') {
		return object, nil
	}
	if path != "" {
		path += "."
	}
	for {
		w.members++
		if w.members > MaxTables {
			return object, errManyTables
		}
		name, err := w.small()
		if err != nil {
			return object, err
		}
		if name.Kind != String || !w.accept(':') {
			return object, w.unexpected()
		}
		member, err := w.value(path+string(name.Text), depth+1)
		if err != nil {
			return object, err
		}
		member.Name = name.Text
		object.Items = append(object.Items, member)
		if w.accept('}') {
			break
		} else if !w.accept(',') {
			return object, w.unexpected()
		}
	}
	for _, array := range w.arrays {
		if array.table.claimed && repeatedName(object.Items) != nil {
			return object, errors.New("the object around the records has a member twice, " +
				"so programs will read it differently")
		}
	}
	return object, nil
}

// small reads a value that is not an array of records.
func (w *walk) small() (Value, error) {
	for size := 512; ; size *= 4 {
		window, err := w.file.Source.read(nil, w.offset, min(size, MaxRecordSize))
		if err != nil {
			return Value{}, err
		}
		if err := w.file.checkDensity(window); err != nil {
			return Value{}, err
		}
		v, end, err := new(Parser).first(window)
		if atEnd := w.offset+int64(len(window)) == w.file.Source.Size(); atEnd || len(window)-end > len("-Infinity") {
			w.advance(window[:end])
			if err == nil && !utf8.Valid(window[:end]) {
				err = errNotUTF8
			}
			return v, err
		}
		if size >= MaxRecordSize {
			return Value{}, errLargeRecord
		}
	}
}

// array offers the array whose first element is next, and moves past its end.
func (w *walk) array(path string) error {
	array := w.arrays[w.offset]
	if array == nil {
		head, err := w.file.Source.read(nil, w.offset, 512)
		if err != nil {
			return err
		}
		t := &Table{File: w.file, Container: JSON, Name: path}
		array = &jsonArray{t, newTextReader(t, jsonElements{singleTable{t}, true, firstName(head)}, w.offset, w.line)}
		w.arrays[w.offset] = array
		if w.accept(']') {
			array.reader.next = w.offset
			array.reader.done.Store(true)
		}
	}
	if !w.yield(array.table) {
		return Stop
	}
	if err := array.reader.exhaust(array.table); err != nil {
		w.located = true
		return err
	}
	w.offset, w.line = array.reader.next, array.reader.line
	return nil
}

// firstName returns the quoted name that opens an object's text.
func firstName(object []byte) []byte {
	name, _, _ := bytes.Cut(object[skipSpace(object, min(1, len(object))):], []byte{':'})
	return trimSpaceRight(name)
}
