package formats

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/text/encoding/unicode"
)

// Area is a kind of place that holds bytes which are no record.
type Area string

// The areas. All but the first two hold no current value.
const (
	OutsideRecords Area = "text outside the records"
	SchemaText     Area = "the database's schema"
	FreePages      Area = "free pages"
	UnusedSpace    Area = "unused page space"
	ReplacedPages  Area = "pages that the -wal or -journal file replaces"
	OldFrames      Area = "old frames of the -wal file"
	JournalFile    Area = "the -journal file"
)

// Current reports whether any program that opens the file shows the area.
func (a Area) Current() bool { return a == OutsideRecords || a == SchemaText }

// Leftover is a stretch of a file outside its records. Text lasts until the visit returns.
type Leftover struct {
	Area  Area
	Place string
	Text  []byte
}

// Extent is where a record's text lies in its Source.
type Extent struct{ Offset, Size int64 }

// Leftovers visits all that a file holds besides its tables' records. For a
// text container, the caller says where all of those are.
func (f *File) Leftovers(records []Extent, visit func(Leftover)) error {
	d, isDatabase := f.reader.(*database)
	if !isDatabase {
		slices.SortFunc(records, func(a, b Extent) int { return cmp.Compare(a.Offset, b.Offset) })
		return f.Source.between(records, visit)
	}
	roots := []uint32{1}
	err := d.query("SELECT rootpage, name, sql FROM sqlite_schema", func(s *sqlite3.Stmt) {
		roots = append(roots, uint32(s.ColumnInt64(0)))
		visit(
			Leftover{SchemaText, fmt.Sprintf("row %d", len(roots)-1), []byte(s.ColumnText(1) + " " + s.ColumnText(2))},
		)
	})
	if err != nil {
		return damaged(err)
	}
	p, err := newPages(d.content, visit)
	if err == nil {
		err = p.walk(roots)
	}
	if err == nil && len(f.Sidecars) > 0 {
		err = p.visitSuperseded(f)
	}
	return err
}

// seam is how much of a stretch is shown again with the next, so that no text is cut in two.
const seam = 2048

func (s *Source) between(records []Extent, visit func(Leftover)) (err error) {
	var window []byte
	windowStart, at := int64(0), int64(0)
	for _, next := range append(records, Extent{Offset: s.Size()}) {
		for ; next.Offset-at > 2; at += int64(blockSize) { // less is punctuation
			end := min(next.Offset, at+int64(blockSize+seam))
			if end > windowStart+int64(len(window)) {
				if window, err = s.read(window[:0], at, blockSize+seam); err != nil {
					return err
				}
				windowStart = at
			}
			visit(Leftover{OutsideRecords, fmt.Sprint("from byte ", at), window[at-windowStart : end-windowStart]})
		}
		at = next.Offset + next.Size
	}
	return nil
}

// visitSuperseded visits the pages of the main file and the log that are not those of the database now.
func (p *pages) visitSuperseded(f *File) error {
	stored, now := make([]byte, p.size), make([]byte, p.size)
	stale := func(area Area, place string, number uint32, from io.ReaderAt, offset int64) {
		n, _ := from.ReadAt(stored, offset) // a cut page still counts
		if p.read(now, number) != nil || !bytes.Equal(stored[:n], now) {
			p.show(area, place, stored[:n])
		}
	}
	for number := uint32(1); p.offset(number) < f.Source.Size(); number++ {
		stale(ReplacedPages, fmt.Sprint("page ", number), number, f.Source, p.offset(number))
	}
	for _, sidecar := range f.Sidecars {
		head, err := sidecar.read(nil, 0, 4)
		if err != nil {
			return err
		}
		if !bytes.HasPrefix(head, []byte("\x37\x7f\x06")) {
			if err := sidecar.between(nil, func(l Leftover) { p.show(JournalFile, l.Place, l.Text) }); err != nil {
				return err
			}
			continue
		}
		const logHeader, frameHeader = 32, 24
		frameSize := frameHeader + int64(p.size)
		for offset := int64(logHeader); offset+frameHeader < sidecar.Size(); offset += frameSize {
			frame := (offset-logHeader)/frameSize + 1
			if head, err = sidecar.read(head[:0], offset, 4); err != nil {
				return err
			}
			stale(OldFrames, fmt.Sprint("frame ", frame), binary.BigEndian.Uint32(head), sidecar, offset+frameHeader)
		}
	}
	return nil
}

// show visits stored bytes. UTF-16 text may start at any byte, so it is decoded from two.
func (p *pages) show(area Area, place string, stored []byte) {
	if len(bytes.TrimLeft(stored, "\x00")) == 0 {
		return
	}
	p.visit(Leftover{area, place, stored})
	for start := 0; p.utf16 && start < 2; start++ {
		text, _ := unicode.UTF16(p.endianness, unicode.IgnoreBOM).
			NewDecoder().
			Bytes(stored[start:])
			// it replaces what is no text
		p.visit(Leftover{area, place, text})
	}
}
