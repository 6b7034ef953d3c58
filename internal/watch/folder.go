package watch

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"ledgerproof/internal/scratch"
)

const (
	stateName   = "watch.json"
	lockName    = "watch.lock"
	sealEnding  = ".seal"
	indexEnding = ".ends"
)

// partName matches the files that a state names, and those that a killed process left unfinished.
var partName = regexp.MustCompile(`^(watch-[a-z2-7]{12}\.(seal|ends)|\.ledgerproof-.*\.new)$`)

// folder is the locked state folder. No file but the state is ever replaced:
// a new seal or index gets a new name, and counts once the state names it.
type folder struct {
	dir        string
	unlock     func()
	beforeStep func()
}

// lockFolder waits for its turn. The system frees the lock of a process that is killed.
func lockFolder(dir string, beforeStep func()) (*folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if beforeStep == nil {
		beforeStep = func() {}
	}
	lock := flock.New(filepath.Join(dir, lockName))
	unlock := func() { _ = lock.Unlock() } // at the latest, the end of the process frees it
	return &folder{dir: dir, unlock: unlock, beforeStep: beforeStep}, lock.Lock()
}

func newName(ending string) string { return "watch-" + strings.ToLower(rand.Text()[:12]) + ending }

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// write makes a file appear whole, or not at all.
func (f *folder) write(name string, fill func(io.Writer) error) error {
	f.beforeStep()
	out, err := scratch.NewOutput(f.path(name), true)
	if err != nil {
		return err
	}
	defer out.Discard()
	if err := fill(out); err != nil {
		return err
	}
	f.beforeStep()
	return scratch.Publish(out)
}

// keep gives a seal a second name, which no sweep removes.
func (f *folder) keep(name, lasting string) error {
	return f.write(lasting, func(w io.Writer) error {
		file, err := os.Open(f.path(name))
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // it is only read
		_, err = io.Copy(w, file)
		return err
	})
}

// parts lists the seals and indexes in the folder.
func (f *folder) parts() []string {
	return slices.DeleteFunc(f.ownFiles(), func(name string) bool { return strings.HasPrefix(name, ".") })
}

func (f *folder) ownFiles() (names []string) {
	entries, _ := os.ReadDir(f.dir) // what is not listed is only not removed
	for _, entry := range entries {
		if partName.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// sweep removes what the state no longer names. What cannot be removed now is tried again later.
func (f *folder) sweep(needed ...string) {
	unneeded := slices.DeleteFunc(f.ownFiles(), func(name string) bool { return slices.Contains(needed, name) })
	if len(unneeded) == 0 {
		return
	}
	// After a power cut, the old state must not come back without its seal.
	if dir, err := os.Open(f.dir); err == nil {
		_ = dir.Sync() // not every system can
		_ = dir.Close()
	}
	for _, name := range unneeded {
		f.beforeStep()
		_ = os.Remove(f.path(name))
	}
}

// index is an open file of a frontier's ends.
type index struct {
	*io.SectionReader
	close func()
}

// openIndex returns an empty index for no name.
func (f *folder) openIndex(name string) (index, error) {
	if name == "" {
		return index{io.NewSectionReader(strings.NewReader(""), 0, 0), func() {}}, nil
	}
	file, info, err := openRegular(f.path(name))
	if err != nil {
		return index{}, err
	}
	return index{io.NewSectionReader(file, 0, info.Size()), func() { _ = file.Close() }}, nil
}
