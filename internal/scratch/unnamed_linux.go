package scratch

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// createUnnamed makes a file that is called name and is in no folder.
func createUnnamed(name string) (*os.File, error) {
	fd, err := unix.Open(filepath.Dir(name), unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return createUnlinked(name) // NFS and FAT have no O_TMPFILE
	}
	return os.NewFile(uintptr(fd), name), nil
}

// linkUnnamed gives an unnamed file a name without copying it.
func linkUnnamed(file *os.File, path string) error {
	self := fmt.Sprint("/proc/self/fd/", file.Fd())
	return unix.Linkat(unix.AT_FDCWD, self, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}
