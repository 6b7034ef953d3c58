//go:build !linux && !windows

package scratch

import (
	"errors"
	"os"
)

func createUnnamed(name string) (*os.File, error) { return createUnlinked(name) }

func linkUnnamed(*os.File, string) error { return errors.ErrUnsupported }
