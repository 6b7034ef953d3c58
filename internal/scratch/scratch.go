// Package scratch owns every file that must not outlive a run: private
// temporary copies, and output that is not complete yet.
package scratch

import (
	"os"
	"sync"
)

var (
	mu      sync.Mutex
	pending = map[string]bool{}
)

// Abandon removes everything that is pending. It is for a process that is
// about to exit: later calls into this package block, so nothing new appears.
func Abandon() {
	mu.Lock()
	for path := range pending {
		_ = os.RemoveAll(path)
	}
}

// Dir makes a private temporary folder. The caller ends it with Remove.
func Dir() (string, error) {
	mu.Lock()
	defer mu.Unlock()
	dir, err := os.MkdirTemp("", "ledgerproof-")
	if err == nil {
		pending[dir] = true
	}
	return dir, err
}

// Remove deletes a pending file or folder.
func Remove(path string) {
	mu.Lock()
	defer mu.Unlock()
	if os.RemoveAll(path) == nil {
		delete(pending, path)
	}
}

// File is a private temporary file that disappears when it is closed.
type File struct {
	*os.File
	path string
}

// NewFile makes an empty File.
func NewFile() (*File, error) {
	file, err := create("", "ledgerproof-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be unlinked, not even a killed process leaves it.
	Remove(file.Name())
	return &File{file, file.Name()}, nil
}

// Close closes and deletes the file.
func (f *File) Close() error {
	defer Remove(f.path)
	return f.File.Close()
}

func create(dir, pattern string) (*os.File, error) {
	mu.Lock()
	defer mu.Unlock()
	file, err := os.CreateTemp(dir, pattern)
	if err == nil {
		pending[file.Name()] = true
	}
	return file, err
}
