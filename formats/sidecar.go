package formats

import (
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
)

const journalMagic = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"

// applySidecars lets SQLite replay a -wal or roll back a -journal file. No way
// of opening the original does that without changing a file, so it works on a
// private copy.
func (d *database) applySidecars(f *File) error {
	copies, err := openSidecars(f)
	if err != nil || len(copies) == 0 {
		return err
	}
	merged := newWorkspace()
	d.merged = merged
	copies[""] = f.Source
	for suffix, source := range copies {
		if err := merged.add(mainDatabase+suffix, source.SectionReader); err != nil {
			return err
		}
	}
	conn, err := openGuarded(merged.uri(), sqlite3.OPEN_READWRITE)
	if err != nil {
		return damaged(err)
	}
	err = conn.Exec("PRAGMA locking_mode=EXCLUSIVE; PRAGMA synchronous=OFF; PRAGMA journal_mode=DELETE")
	if err = errors.Join(err, conn.Close()); err != nil {
		return damaged(err)
	}
	d.content, err = merged.content(mainDatabase)
	return err
}

// FileURI names a path to SQLite, whatever characters it holds.
func FileURI(path string) string { return "file:" + url.PathEscape(filepath.ToSlash(path)) }

func openSidecars(f *File) (map[string]*Source, error) {
	found := map[string]*Source{}
	for _, suffix := range []string{"-wal", "-journal"} {
		sidecar, exists := f.input.Beside(suffix)
		if !exists {
			continue
		}
		source, err := readSource(f.ctx, sidecar, "")
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: sidecar.Name(), Err: err}
		}
		f.Sidecars, found[suffix] = append(f.Sidecars, source), source
		// Such a journal names another file, without which nothing shows whether to roll it back.
		tail, _ := source.read(nil, max(0, source.Size()-8), 8)
		if suffix == "-journal" && string(tail) == journalMagic {
			return nil, errors.New("the -journal file belongs to a transaction over several databases; " +
				"ask for a copy made at rest")
		}
	}
	return found, nil
}
