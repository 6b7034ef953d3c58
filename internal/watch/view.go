package watch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"ledgerproof/formats"
)

// view is a formats.Input of bytes that stay as they are, whatever is added to their file.
type view struct {
	name     string
	content  *io.SectionReader
	info     fs.FileInfo
	sidecars map[string]*view
}

func (v *view) Name() string { return v.name }

func (v *view) Open() (fs.File, error) {
	size := v.content.Size()
	return viewFile{io.NewSectionReader(v.content, 0, size), sizedInfo{v.info, size}}, nil
}

func (v *view) Beside(suffix string) (formats.Input, bool) {
	sidecar, exists := v.sidecars[suffix]
	return sidecar, exists
}

type viewFile struct {
	*io.SectionReader
	info fs.FileInfo
}

func (f viewFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (viewFile) Close() error                 { return nil }

type sizedInfo struct {
	fs.FileInfo
	size int64
}

func (i sizedInfo) Size() int64 { return i.size }

// spliced reads a file's header, and goes on from a later offset.
type spliced struct {
	file         io.ReaderAt
	header, from int64
}

func (s spliced) ReadAt(p []byte, offset int64) (int, error) {
	inHeader := min(max(s.header-offset, 0), int64(len(p)))
	n, err := s.file.ReadAt(p[:inHeader], offset)
	if err != nil || n == len(p) {
		return n, err
	}
	m, err := s.file.ReadAt(p[n:], s.from+offset+inHeader-s.header)
	return n + m, err
}

// openRegular refuses a pipe before opening it, which would wait for a writer.
func openRegular(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a file; name the file that the writer writes to", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	info, err = file.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}
