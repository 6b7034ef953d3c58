package scratch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ledgerproof/internal/ask"
)

// CheckOutput says why path cannot be written. Force allows replacing a file,
// but never one of the inputs, among which "-" is standard input.
func CheckOutput(path string, force bool, inputs ...string) error {
	existing, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, input := range inputs {
		if err := checkAgainst(path, existing, input); err != nil {
			return err
		}
	}
	for _, sidecar := range sidecarsOf(path, "-wal", "-journal") {
		if _, err := os.Lstat(sidecar); err == nil {
			return fmt.Errorf("%s exists, and SQLite would apply it to the new file; choose another name", sidecar)
		}
	}
	switch {
	case existing == nil:
		return nil
	case !existing.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file; choose another name", path)
	case !force:
		return ask.For(ask.Replace, fmt.Errorf("%s exists; choose another name, or say to replace it", path))
	}
	return nil
}

// checkAgainst refuses a path that is the input or a part of it. existing is nil if the path is free.
func checkAgainst(path string, existing fs.FileInfo, input string) error {
	info, err := os.Stat(input)
	if input == "-" {
		info, err = os.Stdin.Stat()
		input = "/dev/stdin" // on Linux it leads to the file's own name, and so to its sidecars
	}
	if err != nil {
		return nil // whoever reads it says what is wrong
	}
	if os.SameFile(existing, info) {
		return errInput(path)
	}
	names := sidecarsOf(input, sidecarEndings...)
	if target, err := filepath.EvalSymlinks(input); err == nil && target != input {
		names = append(names, sidecarsOf(target, sidecarEndings...)...)
	}
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && os.SameFile(existing, info) {
			return errInput(path)
		}
		if sameName(path, name) {
			return fmt.Errorf("SQLite would take %s for a part of an input; choose another name", path)
		}
	}
	return nil
}

func errInput(path string) error {
	return fmt.Errorf("%s is an input, and inputs are never changed; choose another name", path)
}

var sidecarEndings = []string{"-wal", "-journal", "-shm"}

// sidecarsOf names the files that belong to a database, and to a compressed one before and after it is unpacked.
func sidecarsOf(path string, endings ...string) (names []string) {
	for _, ending := range endings {
		names = append(names, path+ending)
		if stem, packed := strings.CutSuffix(path, ".gz"); packed {
			names = append(names, stem+ending, stem+ending+".gz")
		}
	}
	return names
}

// Collide reports whether two outputs would be one file, or one a sidecar of the other.
func Collide(a, b string) bool {
	isPartOf := func(part, whole string) bool {
		names := append(sidecarsOf(whole, sidecarEndings...), whole)
		return slices.ContainsFunc(names, func(name string) bool { return sameName(part, name) })
	}
	return isPartOf(a, b) || isPartOf(b, a)
}

// sameName compares files that need not exist. It ignores letter case, as the disks of Windows and macOS do.
func sameName(a, b string) bool {
	if !strings.EqualFold(filepath.Base(a), filepath.Base(b)) {
		return false
	}
	first, _ := os.Stat(folderOf(a)) // nil is the same as no other file
	second, _ := os.Stat(folderOf(b))
	return os.SameFile(first, second)
}

// piped has the size of each input that came through a pipe, under its SHA-256.
var piped sync.Map

// NotePiped records an input that came through a pipe. Nothing says which file
// fed the pipe, so Publish replaces no file that has this content.
func NotePiped(size int64, digest [sha256.Size]byte) { piped.Store(digest, size) }

func (o *Output) checkPiped() error {
	existing, err := os.Stat(o.Path)
	if err != nil {
		return nil
	}
	for digest, size := range piped.Range {
		// To replace a file by the same bytes loses nothing.
		if size == existing.Size() && digest == digestOf(o.Path) && digest != digestOf(o.Name()) {
			return fmt.Errorf("%s holds the very bytes that were piped in, and inputs are never changed; "+
				"choose another name", o.Path)
		}
	}
	return nil
}

// digestOf returns zeros for a file that cannot be read.
func digestOf(name string) (digest [sha256.Size]byte) {
	file, err := Open(name)
	if err != nil {
		return digest
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err == nil {
		hash.Sum(digest[:0])
	}
	return digest
}
