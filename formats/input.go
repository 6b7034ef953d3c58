package formats

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ledgerproof/internal/scratch"
)

// Input is something to read: a file, a stream, or anything else that has a name and bytes.
type Input interface {
	Name() string
	// Open returns the bytes. A regular file that is an io.ReaderAt is read in place; any other is copied first.
	Open() (fs.File, error)
	// Beside returns the file that belongs to a database by its suffix, such as "-wal", if that has any content.
	Beside(suffix string) (Input, bool)
}

// InputAt returns the file at a path or, for "-", the stream. That is standard input if it is nil.
func InputAt(path string, stream io.Reader) Input {
	switch {
	case path != "-":
		return pathInput(path)
	case stream == nil:
		return streamInput{os.Stdin}
	}
	return streamInput{stream}
}

type pathInput string

func (p pathInput) Name() string { return string(p) }

func (p pathInput) Open() (fs.File, error) {
	file, err := scratch.Open(string(p))
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	return file, nil
}

func (p pathInput) Beside(suffix string) (Input, bool) {
	path := string(p)
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		// SQLite looks beside the file that a link leads to.
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
	}
	name := sidecarName(path, suffix)
	info, err := os.Stat(name)
	return pathInput(name), err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// streamInput can be read once, and is its own file.
type streamInput struct{ io.Reader }

func (streamInput) Name() string                { return "-" }
func (s streamInput) Open() (fs.File, error)    { return s, nil }
func (streamInput) Beside(string) (Input, bool) { return nil, false }
func (streamInput) Stat() (fs.FileInfo, error)  { return nil, errors.ErrUnsupported }
func (streamInput) Close() error                { return nil }
