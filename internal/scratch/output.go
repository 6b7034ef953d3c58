package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Output is a file that appears under its name whole or not at all.
// It is readable by its owner only.
type Output struct {
	*os.File
	Path    string
	replace bool
}

// CheckOutput says why path cannot be written. Force allows replacing a file,
// but never one of the inputs.
func CheckOutput(path string, force bool, inputs ...string) error {
	existing, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, input := range inputs {
		for _, suffix := range []string{"", "-wal", "-journal"} {
			if info, err := os.Stat(input + suffix); err == nil && os.SameFile(existing, info) {
				return fmt.Errorf("%s is an input, and inputs are never changed; choose another name", path)
			}
		}
	}
	if !existing.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; choose another name", path)
	}
	if !force {
		return fmt.Errorf("%s exists; choose another name, or add --force to replace it", path)
	}
	return nil
}

// NewOutput starts an Output, by the rules of CheckOutput.
// The caller defers Discard and ends with Publish.
func NewOutput(path string, force bool, inputs ...string) (*Output, error) {
	if err := CheckOutput(path, force, inputs...); err != nil {
		return nil, err
	}
	file, err := create(filepath.Dir(path), ".ledgerproof-")
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	return &Output{file, path, force}, nil
}

// Discard deletes what was written, unless it was published.
func (o *Output) Discard() {
	_ = o.Close()
	Remove(o.Name())
}

// Publish gives the outputs their names. None appears until all are on disk.
func Publish(outputs ...*Output) error {
	for _, o := range outputs {
		if err := errors.Join(o.Sync(), o.Close()); err != nil {
			return fmt.Errorf("cannot write %s: %w", o.Path, cause(err))
		}
		if err := CheckOutput(o.Path, o.replace); err != nil {
			return err
		}
	}
	mu.Lock()
	defer mu.Unlock()
	for _, o := range outputs {
		if err := os.Rename(o.Name(), o.Path); err != nil {
			return err
		}
	}
	return nil
}

// cause leaves out the temporary name, which means nothing to the user.
func cause(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	return err
}
