package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"ledgerproof/internal/scratch"
)

// Rewriter writes a copy of a file, in the same container, in which some values differ.
type Rewriter interface {
	// Change gives new values to the record with an index in its table.
	// values has one for each of the record's members; nil keeps that member.
	Change(t *Table, index int, record *Record, values []*Value) error
	// ChangeWrapper gives new values, by their old ones, to hashes in the JSON around the records.
	ChangeWrapper(renamed map[string]string) error
	// Save writes the copy. Text comes out as UTF-8 and is otherwise kept byte
	// for byte. A database is rebuilt with its full-text indexes, so that no old value stays in it.
	Save(out io.Writer) error
	Close() error
}

// NewRewriter starts a copy.
func (f *File) NewRewriter() (Rewriter, error) {
	if d, isDatabase := f.reader.(*database); isDatabase {
		w, err := newDatabaseRewriter(d)
		if err != nil {
			return nil, err
		}
		return w, nil
	}
	spool, err := scratch.NewFile()
	if err != nil {
		return nil, err
	}
	return &textRewriter{source: f.Source, file: f, File: spool, texts: bufio.NewWriter(spool)}, nil
}

// textRewriter spools the changed records, as tables may come in any order.
type textRewriter struct {
	*scratch.File
	source  *Source
	file    *File
	texts   *bufio.Writer
	spooled int64
	edits   []textEdit
}

type textEdit struct{ old, spooled Extent }

func (w *textRewriter) Change(t *Table, _ int, record *Record, values []*Value) error {
	return w.edit(Extent{record.Offset, int64(len(record.Raw))}, t.Rewritten(record, values))
}

// ChangeWrapper goes by the text. A record that has such a hash has been changed already, and Save keeps to that.
func (w *textRewriter) ChangeWrapper(renamed map[string]string) (err error) {
	wrapper := AppendJSON(nil, &w.file.Wrapper)
	for old, now := range renamed {
		if quoted := []byte(`"` + old + `"`); bytes.Contains(wrapper, quoted) {
			err = errors.Join(err, w.editEach(quoted, []byte(`"`+now+`"`)))
		}
	}
	return err
}

func (w *textRewriter) editEach(old, now []byte) (err error) {
	var window []byte
	for at := int64(0); at < w.source.Size() && err == nil; {
		window, err = w.source.read(window[:0], at, blockSize+len(old))
		if i := bytes.Index(window, old); i >= 0 {
			at, err = at+int64(i+len(old)), w.edit(Extent{at + int64(i), int64(len(old))}, now)
		} else {
			at += int64(blockSize)
		}
	}
	return err
}

func (w *textRewriter) edit(old Extent, text []byte) error {
	n, err := w.texts.Write(text)
	w.edits = append(w.edits, textEdit{old, Extent{w.spooled, int64(n)}})
	w.spooled += int64(n)
	return err
}

func (w *textRewriter) Save(out io.Writer) error {
	var tables []*Table
	for t, err := range w.file.Tables() {
		if err != nil {
			return err
		}
		tables = append(tables, t)
	}
	if len(w.edits) > 0 && FullTextIndexes(tables) != nil {
		return ErrFullText
	}
	if err := w.texts.Flush(); err != nil {
		return err
	}
	slices.SortFunc(w.edits, func(a, b textEdit) int { return cmp.Compare(a.old.Offset, b.old.Offset) })
	buffered, at := bufio.NewWriterSize(struct{ io.Writer }{out}, blockSize), int64(0)
	_, err := buffered.Write(utf8BOM[:w.source.bom])
	for _, edit := range append(w.edits, textEdit{old: Extent{Offset: w.source.Size()}}) {
		if err == nil && edit.old.Offset >= at {
			_, err = buffered.ReadFrom(io.MultiReader(io.NewSectionReader(w.source, at, edit.old.Offset-at),
				io.NewSectionReader(w.File, edit.spooled.Offset, edit.spooled.Size)))
			at = edit.old.Offset + edit.old.Size
		}
	}
	return errors.Join(err, buffered.Flush(), w.source.Unchanged())
}

// Rewritten returns a record's text with new values, as Rewriter.Change takes them.
func (t *Table) Rewritten(record *Record, values []*Value) []byte {
	switch t.Container {
	case SQLite:
		return nil
	case CSV:
		return rewriteCSV(record.Raw, values, t.File.reader.(*csvRows))
	case Dump:
		return rewriteInsert(record.Raw, values)
	}
	s := newSplicer(record.Raw)
	s.items(func(i int) *Value { return values[i] }, true)
	return s.finish()
}

func rewriteCSV(raw []byte, values []*Value, rows *csvRows) []byte {
	s, delimiter := &splicer{text: raw}, rows.delimiter
	for i, v := range values {
		if rows.spaced && i > 0 && s.at < len(raw) && raw[s.at] == ' ' {
			s.at++
		}
		start := s.at
		if s.at < len(raw) && raw[s.at] == '"' {
			_, s.at = (&Batch{data: raw}).unquote(s.at, '"')
		}
		cell, _, _ := bytes.Cut(raw[s.at:], []byte{delimiter})
		s.at += len(cell)
		if v != nil {
			s.replace(start, AppendCSVCell(nil, v, delimiter))
		}
		s.at++
	}
	return s.finish()
}

func rewriteInsert(raw []byte, values []*Value) []byte {
	s, p := &splicer{text: raw}, sqlParser{Batch: &Batch{data: raw}}
	for _, v := range values {
		p.skipToken() // a bracket or a comma
		p.skipBlank()
		start := p.at
		p.literal(0)
		if v != nil {
			s.at = p.at
			s.replace(start, AppendSQLLiteral(nil, v))
		}
	}
	return s.finish()
}
