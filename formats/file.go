// Package formats turns containers into records and back: JSON, JSON Lines,
// CSV, workbooks, SQLite databases and SQL dumps. It recognises them from their content,
// streams them on all cores, keeps every value exactly as stored, and changes
// nothing on disk. It knows no ledger writer.
package formats

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
)

// Options say how to open a file.
type Options struct {
	Encoding string    // a WHATWG label, for text that is neither UTF-8 nor marked
	Stdin    io.Reader // what "-" reads; os.Stdin if nil
}

// File is an open export.
type File struct {
	Path string
	// Source is the file itself, without gzip and as UTF-8.
	Source *Source
	// Sidecars are a database's -wal and -journal files.
	Sidecars []*Source
	// Wrapper is the JSON object around the records, without them.
	// It is complete after Finish.
	Wrapper Value

	ctx    context.Context
	input  Input
	reader containerReader
	// storedSize is the size of the file as it was handed over.
	storedSize int64
	padding    int64
	lineEnd    lineEnd
}

// headSize is how much of a file its container is recognised from.
const headSize = 256 << 10

type containerReader interface {
	tables(yield func(*Table) bool) error
}

func newFile(ctx context.Context, input Input, encoding string) (*File, error) {
	source, err := readSource(ctx, input, encoding)
	if err != nil {
		return nil, err
	}
	f := &File{Path: input.Name(), Source: source, ctx: ctx, input: input, storedSize: source.Size()}
	if source.private != nil {
		f.storedSize = source.digested
	}
	f.storedSize = min(f.storedSize, source.outerSize)
	return f, nil
}

// Open is Read for the file at a path; "-" is standard input.
func Open(path string, options Options) (*File, error) {
	return Read(context.Background(), InputAt(path, options.Stdin), options.Encoding)
}

// Read recognises an input's container. Every scan of the file stops when the context does.
func Read(ctx context.Context, input Input, encoding string) (*File, error) {
	f, err := newFile(ctx, input, encoding)
	if err != nil {
		return nil, err
	}
	if err := f.identify(); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// ReadJSON is Read for an input that is known to be JSON or, if lines is set,
// JSON Lines unless it is an array. An empty one has no records.
func ReadJSON(ctx context.Context, input Input, lines bool) (*File, error) {
	f, err := newFile(ctx, input, "")
	if err != nil {
		return nil, err
	}
	head, err := f.Source.read(nil, 0, headSize)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	if start := head[skipSpace(head, 0):]; len(start) == 0 || lines && start[0] != '[' {
		f.reader = singleTable{linesTable(f)}
	} else {
		f.reader = openJSON(f, head)
	}
	return f, nil
}

func (f *File) recognise() (containerReader, error) {
	head, err := f.Source.read(nil, 0, headSize)
	if err != nil {
		return nil, err
	}
	start := head[skipSpace(head, 0):]
	switch {
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(head, []byte(sqliteMagic)):
		return openDatabase(f)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return openWorkbook(f)
	case bytes.HasPrefix(head, []byte("\xD0\xCF\x11\xE0")):
		return nil, errors.New("this is an old or password-protected Office file; save it as XLSX with no password")
	case bytes.HasPrefix(head, []byte("PGDMP")):
		return nil, errCustomDump
	case bytes.HasPrefix(head, []byte("%PDF-")):
		return nil, errors.New("this is a PDF, not a ledger; `ledgerproof check` checks a signed report")
	case bytes.IndexByte(head[:min(len(head), 16)], 0) >= 0:
		return nil, errNotText
	}
	if err := f.trimPadding(); err != nil {
		return nil, err
	}
	head = head[:min(int64(len(head)), f.Source.Size())]
	switch {
	case start[0] == '[' || start[0] == '{':
		return openJSON(f, head), nil
	case serverOf(start) != sqliteDialect:
		return openServerDump(f, serverOf(start))
	case isDump(start):
		return openDump(f), nil
	}
	return openCSV(f)
}

// Tables lists the places that may hold records. It reads no further than it
// must, so that the caller can scan a table before the next one is looked for.
func (f *File) Tables() iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		err := f.reader.tables(func(t *Table) bool { return yield(t, nil) })
		if err != nil && !errors.Is(err, Stop) {
			yield(nil, err)
		}
	}
}

// Table returns the table with the name, or nil.
func (f *File) Table(name string) (*Table, error) {
	for t, err := range f.Tables() {
		if err != nil || t.Named(name) {
			return t, err
		}
	}
	return nil, nil
}

// Finish reads whatever is left, and returns the digests of the file and its
// sidecars. Only then is the file known to be whole.
func (f *File) Finish() ([]Checksum, error) {
	for _, err := range f.Tables() {
		if err != nil {
			return nil, err
		}
	}
	if err := f.Source.feed(f.Source.Size()+f.padding, nil); err != nil {
		return nil, err
	}
	var inputs []Checksum
	for _, source := range append([]*Source{f.Source}, f.Sidecars...) {
		input, err := source.Checksum()
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

// Close releases the file and deletes any private copy.
func (f *File) Close() (err error) {
	if closer, ok := f.reader.(io.Closer); ok {
		err = closer.Close()
	}
	for _, source := range append([]*Source{f.Source}, f.Sidecars...) {
		err = errors.Join(err, source.Close())
	}
	return err
}
