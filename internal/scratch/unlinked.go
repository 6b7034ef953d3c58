//go:build !windows

package scratch

import (
	"errors"
	"os"
)

// createUnlinked makes a file and takes its name away while it is still empty.
func createUnlinked(name string) (*os.File, error) {
	file, err := createNew(name, 0)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(name); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
