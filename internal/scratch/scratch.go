// Package scratch owns every file that must not outlive a run: private
// temporary copies, and output that is not complete yet. Such a file has no
// name in any folder, so the system frees it however the process ends.
package scratch

import (
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

var (
	// naming is held while names are made or changed on disk.
	naming  sync.Mutex
	folders = map[string]bool{}
	// unnamed has each open File under what its Name method returns.
	unnamed sync.Map
)

// Abandon removes the temporary folders, once any Publish has ended. It is for
// a process that is about to exit: later calls block, so nothing new appears.
func Abandon() {
	naming.Lock()
	for path := range folders {
		_ = os.RemoveAll(path)
	}
}

// Dir makes a private temporary folder, for a library that insists on one. A killed
// process leaves it behind, so it is no place for ledger text. The caller ends it with Remove.
func Dir() (string, error) {
	naming.Lock()
	defer naming.Unlock()
	dir, err := os.MkdirTemp("", "ledgerproof-")
	if err == nil {
		folders[dir] = true
	}
	return dir, err
}

// Remove deletes a folder that Dir made.
func Remove(path string) {
	naming.Lock()
	defer naming.Unlock()
	if os.RemoveAll(path) == nil {
		delete(folders, path)
	}
}

// File is a private temporary file that disappears when it is closed.
// Only Open finds it by its Name.
type File struct{ *os.File }

// NewFile makes an empty File in the temporary folder.
func NewFile() (*File, error) {
	file, err := newFileIn(os.TempDir())
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary file in %s: %w", os.TempDir(), cause(err))
	}
	return file, nil
}

func newFileIn(dir string) (*File, error) {
	naming.Lock()
	defer naming.Unlock()
	file, err := createUnnamed(hiddenName(dir, ""))
	if err != nil {
		return nil, err
	}
	unnamed.Store(file.Name(), file)
	return &File{file}, nil
}

// Close closes and deletes the file.
func (f *File) Close() error {
	unnamed.Delete(f.Name())
	return f.File.Close()
}

func hiddenName(dir, ending string) string {
	return filepath.Join(dir, ".ledgerproof-"+rand.Text()+ending)
}

func createNew(path string, flags int) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|flags, 0o600)
}

// Reader is a file that is open for reading.
type Reader interface {
	fs.File
	io.ReaderAt
}

// Open is os.Open that also finds a File or an unpublished Output by its Name.
func Open(name string) (Reader, error) {
	if file, found := unnamed.Load(name); found {
		return newView(file.(*os.File))
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// view reads a file without moving its offset or closing it.
type view struct {
	*io.SectionReader
	file *os.File
}

func newView(file *os.File) (Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return view{io.NewSectionReader(file, 0, info.Size()), file}, nil
}

func (v view) Stat() (fs.FileInfo, error) { return v.file.Stat() }

func (view) Close() error { return nil }
