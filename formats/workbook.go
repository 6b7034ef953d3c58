package formats

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"ledgerproof/internal/scratch"
)

// workbook reads XLSX. It becomes a private text, with a line for each row, which is then read as CSV is.
// excelize does not do this: its rows hide formulas and types, end in silence where the XML is
// damaged, and pass through temporary files that have names.
type workbook struct {
	file  *File
	parts map[string]*zip.File
	// unread are the parts that are not in the text yet.
	unread map[*zip.File]bool
	// toUnpack and toWrite are what is left of the limit on expansion.
	toUnpack, toWrite int64
	// rowsLeft bounds the memory that a small file can take. A record has at least a hash, which does not pack.
	rowsLeft int64

	text    *bufio.Writer
	written int64
	strings sharedStrings
	sheets  []*sheet
}

var (
	errNoWorkbook = errors.New("this is an archive or a document, and no XLSX workbook; " +
		"unpack it, or save it as XLSX or CSV")
	errLargeCell = limitError("a cell, row or tag of the workbook is larger than %d MiB", maxCellSize>>20)
)

const maxCellSize = 2 << 20

func damagedWorkbook(cause string) error {
	return fmt.Errorf("the workbook is cut off or damaged (%s); ask for a complete copy", cause)
}

func openWorkbook(f *File) (_ containerReader, err error) {
	limit := FreeExpansion + MaxExpansion*f.storedSize
	w := &workbook{file: f, toUnpack: limit, toWrite: limit, rowsLeft: 1<<13 + f.storedSize/32}
	if err := w.listParts(); err != nil {
		return nil, err
	}
	text, err := scratch.NewFile()
	if err != nil {
		return nil, err
	}
	w.text = bufio.NewWriterSize(struct{ io.Writer }{text}, blockSize)
	if err := w.convert(); err != nil {
		return nil, errors.Join(err, text.Close())
	}
	if err := f.Source.replace(text, w.written); err != nil {
		return nil, err
	}
	return w, w.findTables()
}

func (w *workbook) listParts() error {
	reader, err := zip.NewReader(w.file.Source, w.file.Source.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damagedArchive(err)
	}
	if len(reader.File) > MaxMembers {
		return errManyMembers
	}
	reader.RegisterDecompressor(zip.Deflate, flate.NewReader)
	w.parts = map[string]*zip.File{}
	w.unread = map[*zip.File]bool{}
	for _, part := range reader.File {
		name := partName(part.Name)
		if w.parts[name] != nil {
			return errMemberTwice
		}
		w.parts[name] = part
		w.unread[part] = strings.HasSuffix(name, ".xml")
	}
	return nil
}

func partName(name string) string {
	return path.Clean("/" + strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
}

func (w *workbook) convert() (err error) {
	if w.parts["/_rels/.rels"] == nil {
		return errNoWorkbook
	}
	root, err := w.relations("/")
	if err != nil {
		return err
	}
	main := root["officeDocument"]
	if !strings.HasPrefix(main, "/xl/") || path.Ext(main) != ".xml" {
		return errNoWorkbook
	}
	related, err := w.relations(main)
	if err != nil {
		return err
	}
	if err := w.listSheets(main, related); err != nil {
		return err
	}
	if w.strings.File, err = scratch.NewFile(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.strings.Close()) }()
	if err := w.readStrings(related["sharedStrings"]); err != nil {
		return err
	}
	for _, s := range w.sheets {
		if err := s.convert(); err != nil {
			return fmt.Errorf("sheet %.60q: %w", s.name, err)
		}
	}
	return errors.Join(w.keepLeftovers(), w.text.Flush())
}

// relations returns the parts that a part refers to: by "#" and their id, and by the last word of their type.
func (w *workbook) relations(from string) (map[string]string, error) {
	dir, name := path.Split(from)
	related := map[string]string{}
	err := w.walk(dir+"_rels/"+name+".rels", func(token xml.Token) error {
		tag, opens := token.(xml.StartElement)
		if !opens || tag.Name.Local != "Relationship" {
			return nil
		}
		target := attribute(tag, "Target")
		if !path.IsAbs(target) {
			target = dir + target
		}
		id, kind := "#"+attribute(tag, "Id"), path.Base(attribute(tag, "Type"))
		single := kind == "officeDocument" || kind == "sharedStrings"
		if related[id] != "" || single && related[kind] != "" || len(id)+len(kind)+len(target) > 4096 {
			return damagedWorkbook("its list of parts is ambiguous")
		}
		if len(related) > 2*MaxMembers {
			return errManyMembers
		}
		related[id] = partName(target)
		related[kind] = related[id]
		return nil
	})
	return related, err
}

func (w *workbook) listSheets(main string, related map[string]string) error {
	return w.walk(main, func(token xml.Token) error {
		tag, opens := token.(xml.StartElement)
		if !opens || tag.Name.Local != "sheet" {
			return nil
		}
		if len(w.sheets) == MaxTables {
			return errManyTables
		}
		w.sheets = append(w.sheets, &sheet{
			workbook: w,
			name:     cmp.Or(fmt.Sprintf("%.100s", attribute(tag, "name")), "Sheet"),
			part:     related["#"+attribute(tag, "id")],
			hidden:   cmp.Or(attribute(tag, "state"), "visible") != "visible",
		})
		return nil
	})
}

// keepLeftovers adds what is in no cell, such as comments, so that a search for a person finds it.
func (w *workbook) keepLeftovers() error {
	for i, used := range w.strings.used {
		if used {
			continue
		}
		text, err := w.strings.appendTo(nil, i)
		if err := errors.Join(err, w.write(append(text, '\n'))); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.parts)) {
		if !w.unread[w.parts[name]] {
			continue
		}
		content, err := w.open(name)
		if err != nil {
			return err
		}
		size, err := io.Copy(w.text, content)
		if err != nil {
			return damagedArchive(err)
		}
		w.written += size
	}
	return nil
}

func (w *workbook) write(text []byte) error {
	w.toWrite -= int64(len(text))
	if w.toWrite < 0 {
		return errWorkbookExpansion
	}
	w.written += int64(len(text))
	_, err := w.text.Write(text)
	return err
}

var errWorkbookExpansion = limitError("the workbook expands to more than %d times its size; "+
	"if you trust it, save it as CSV", MaxExpansion)

func (w *workbook) open(name string) (io.Reader, error) {
	part := w.parts[name]
	if part == nil {
		return nil, damagedWorkbook("a part is missing")
	}
	if part.UncompressedSize64 > uint64(w.toUnpack) {
		return nil, errWorkbookExpansion
	}
	w.toUnpack -= int64(part.UncompressedSize64)
	content, err := part.Open()
	if err != nil {
		return nil, damagedArchive(err)
	}
	return contextReader{w.file.ctx, content}, nil
}

// walk visits the tokens of a part, and fails unless it is whole.
func (w *workbook) walk(name string, visit func(xml.Token) error) error {
	content, err := w.open(name)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(limited)
	for depth, whole := 0, false; ; {
		limited.N = maxCellSize
		token, err := decoder.RawToken()
		switch {
		case limited.N == 0:
			return errLargeCell
		case err == io.EOF && whole:
			return nil
		case err != nil:
			return cmp.Or(w.file.ctx.Err(), damagedWorkbook("a part cannot be read to its end"))
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
			whole = false
		case xml.EndElement:
			depth--
			whole = depth == 0
		case xml.Directive:
			return damagedWorkbook("a part declares a document type")
		}
		if err := visit(token); err != nil {
			return err
		}
	}
}

func attribute(tag xml.StartElement, name string) string {
	for _, a := range tag.Attr {
		// Only the id of a relation has a prefix. A spreadsheet would ignore any other attribute that has one.
		if a.Name.Local == name && (a.Name.Space != "") == (name == "id") {
			return a.Value
		}
	}
	return ""
}

// findTables passes over the sheets that have no table, unless they have hashes.
func (w *workbook) findTables() error {
	var head []byte
	firstErr := errors.New("the workbook has no sheet with a header row and records")
	for _, s := range w.sheets {
		source := w.file.Source.upTo(s.end)
		var err error
		if head, err = source.read(head[:0], s.start, 1<<20); err != nil {
			return err
		}
		t := &Table{File: w.file, Container: Workbook, Name: s.name}
		_, err = openRows(t, source, s.start, head)
		if err == nil {
			s.table = t
			firstErr = nil
		} else if !errors.Is(err, errNoTable) && anyDigest.Match(head) {
			return fmt.Errorf("sheet %.60q: %w", s.name, err)
		}
	}
	return firstErr
}

// tables lists the hidden sheets last, so that the one that people see is checked.
func (w *workbook) tables(yield func(*Table) bool) error {
	for _, hidden := range []bool{false, true} {
		for _, s := range w.sheets {
			if s.table != nil && s.hidden == hidden && !yield(s.table) {
				return nil
			}
		}
	}
	return nil
}

func (w *workbook) inspect(t *Table) error {
	for _, s := range w.sheets {
		if s.table == t && s.doubt() != "" {
			t.note(RowsDiffer, "A spreadsheet may show other records than those that were checked: %s.", s.doubt())
		}
	}
	return nil
}
