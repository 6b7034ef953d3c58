package watch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/scratch"
)

var sidecarSuffixes = []string{"-wal", "-journal"}

// snapshot is a file as it was at one moment. Taking it locks nothing.
type snapshot struct {
	path string
	// view is nil if the file is missing, or has no whole record yet.
	view     *view
	stamp    string
	modified time.Time
	// text and mark are set if the file can be appended to. It is then read in place, up to the mark.
	text *text
	mark *mark

	files []io.Closer
}

// takeSnapshot tries for a while to fall between two writes.
func (p *pass) takeSnapshot(ctx context.Context, path string) (*snapshot, error) {
	for start := time.Now(); ; {
		s := &snapshot{path: path, stamp: stampOf(path)}
		err := s.take(ctx, p.Options.Encoding)
		isGone := errors.Is(err, fs.ErrNotExist) && s.files == nil && p.state.isSealed()
		if err == nil || isGone {
			return s, nil
		}
		s.close()
		if !errors.Is(err, errBusy) || time.Since(start) > p.Settle {
			return nil, err
		}
	}
}

func (s *snapshot) take(ctx context.Context, encoding string) error {
	before := restOf(s.path)
	file, info, err := openRegular(s.path)
	if err != nil {
		return err
	}
	s.files = append(s.files, file)
	s.modified = info.ModTime()
	t := &text{file: file, info: info, encoding: encoding}
	found, err := t.recognise(ctx)
	switch {
	case err != nil || found == formUnstarted:
		return err
	case found == formAppendable:
		return s.readInPlace(ctx, t)
	}
	err = s.copyWithSidecars()
	if restOf(s.path) != before {
		return errBusy
	}
	return err
}

func (s *snapshot) readInPlace(ctx context.Context, t *text) error {
	end, err := t.finishedEnd(ctx, 0)
	if err != nil || end == t.Header {
		return err
	}
	s.text = t
	s.view = t.between(t.Header, end)
	s.mark, err = t.markAt(end)
	return err
}

// copyWithSidecars takes the sidecars last, so that they have all that the file lacks.
func (s *snapshot) copyWithSidecars() (err error) {
	s.view, err = s.copyOf(s.path)
	if err != nil {
		return err
	}
	for _, suffix := range sidecarSuffixes {
		path := sidecarOf(s.path, suffix)
		if path == "" {
			continue
		}
		sidecar, err := s.copyOf(path)
		if errors.Is(err, fs.ErrNotExist) {
			return errBusy
		}
		if err != nil {
			return err
		}
		s.view.sidecars[suffix] = sidecar
	}
	return nil
}

func (s *snapshot) copyOf(path string) (*view, error) {
	file, info, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it is only read
	private, err := scratch.NewFile()
	if err != nil {
		return nil, err
	}
	s.files = append(s.files, private)
	size, err := io.Copy(private, io.LimitReader(file, info.Size()))
	content := io.NewSectionReader(private, 0, size)
	return &view{name: path, content: content, info: info, sidecars: map[string]*view{}}, err
}

func (s *snapshot) close() {
	for _, file := range s.files {
		_ = file.Close() // none holds anything to keep
	}
}

// sidecarOf returns "" if there is no such file, or it is empty.
func sidecarOf(path, suffix string) string {
	sidecar, exists := formats.InputAt(path, nil).Beside(suffix)
	if !exists {
		return ""
	}
	return sidecar.Name()
}

// stampOf changes whenever a file or a sidecar of it does. It is empty for no path.
func stampOf(path string) string {
	if path == "" {
		return ""
	}
	stamp := describe(path)
	for _, suffix := range sidecarSuffixes {
		stamp += describe(sidecarOf(path, suffix))
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(stamp)))
}

// restOf stays the same while a copy can be made. A -wal may grow meanwhile, since SQLite
// drops an unfinished end by its checksums, but not start again, which changes its header.
func restOf(path string) string {
	const walHeader = 32
	start, _ := startOf(sidecarOf(path, "-wal"), walHeader)
	return describe(path) + string(start)
}

// describe includes a database's header, whose counter shows a write that the clock is too coarse for.
func describe(path string) string {
	const databaseHeader = 100
	start, info := startOf(path, databaseHeader)
	if info == nil {
		return "none;"
	}
	return fmt.Sprintf("%d %d %x;", info.Size(), info.ModTime().UnixNano(), start)
}

// startOf returns nothing for a file that cannot be opened.
func startOf(path string, length int64) ([]byte, fs.FileInfo) {
	file, info, err := openRegular(path)
	if err != nil {
		return nil, nil
	}
	defer func() { _ = file.Close() }()                  // it is only read
	start, _ := io.ReadAll(io.LimitReader(file, length)) // the check meets any error again
	return start, info
}
