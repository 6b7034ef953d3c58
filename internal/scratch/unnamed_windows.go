package scratch

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// createUnnamed has Windows delete the file with its last handle, since an open file cannot be removed there.
func createUnnamed(name string) (*os.File, error) {
	return createNew(name, windows.O_FILE_FLAG_DELETE_ON_CLOSE)
}

func linkUnnamed(*os.File, string) error { return errors.ErrUnsupported }
