package formats

import (
	"crypto/rand"
	"errors"
	"io"
	"os"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"ledgerproof/internal/scratch"
)

// workspace is the disk as one SQLite connection sees it when it writes. Its
// files have no name on the real disk, so a killed process leaves none of them.
type workspace struct {
	name  string
	files map[string]*os.File
	owned []*scratch.File
}

// mainDatabase is the file in a workspace that its uri opens.
const mainDatabase = "main"

func newWorkspace() *workspace {
	w := &workspace{name: rand.Text(), files: map[string]*os.File{}}
	vfs.Register(w.name, w)
	return w
}

func (w *workspace) uri() string { return "file:" + mainDatabase + "?vfs=" + w.name }

func (w *workspace) create(name string) error {
	file, err := scratch.NewFile()
	if err != nil {
		return err
	}
	w.files[name] = file.File
	w.owned = append(w.owned, file)
	return nil
}

// add makes a file that holds a copy of content.
func (w *workspace) add(name string, content *io.SectionReader) error {
	if err := w.create(name); err != nil {
		return err
	}
	_, err := io.Copy(w.files[name], io.NewSectionReader(content, 0, content.Size()))
	return err
}

// content reads a file, until the workspace is closed.
func (w *workspace) content(name string) (*io.SectionReader, error) {
	size, err := workspaceFile{w.files[name]}.Size()
	return io.NewSectionReader(w.files[name], 0, size), err
}

// Close deletes the files that the workspace made.
func (w *workspace) Close() (err error) {
	vfs.Unregister(w.name)
	for _, file := range w.owned {
		err = errors.Join(err, file.Close())
	}
	w.owned = nil
	return err
}

func (w *workspace) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if name == "" {
		name = rand.Text() // a temporary file of SQLite's own
	}
	if w.files[name] == nil && (flags&vfs.OPEN_CREATE == 0 || w.create(name) != nil) {
		return nil, flags, sqlite3.CANTOPEN
	}
	return workspaceFile{w.files[name]}, flags, nil
}

func (w *workspace) Delete(name string, _ bool) error {
	delete(w.files, name)
	return nil
}

func (w *workspace) Access(name string, _ vfs.AccessFlag) (bool, error) {
	return w.files[name] != nil, nil
}

func (*workspace) FullPathname(name string) (string, error) { return name, nil }

// workspaceFile needs no locks, since it has one user, and no syncing, since it does not outlive a crash.
type workspaceFile struct{ *os.File }

func (f workspaceFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (workspaceFile) Close() error                     { return nil }
func (workspaceFile) Sync(vfs.SyncFlag) error          { return nil }
func (workspaceFile) Lock(vfs.LockLevel) error         { return nil }
func (workspaceFile) Unlock(vfs.LockLevel) error       { return nil }
func (workspaceFile) CheckReservedLock() (bool, error) { return false, nil }
func (workspaceFile) SectorSize() int                  { return 4096 }

func (workspaceFile) DeviceCharacteristics() vfs.DeviceCharacteristic {
	return vfs.IOCAP_POWERSAFE_OVERWRITE | vfs.IOCAP_SUBPAGE_READ
}
