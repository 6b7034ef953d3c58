package scratch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Output is a file that appears under its Path whole or not at all.
// It is readable by its owner only.
type Output struct {
	*os.File
	Path    string
	replace bool
	inputs  []string
}

// NewOutput starts an Output, by the rules of CheckOutput.
// The caller defers Discard and ends with Publish.
func NewOutput(path string, force bool, inputs ...string) (*Output, error) {
	if err := CheckOutput(path, force, inputs...); err != nil {
		return nil, err
	}
	file, err := newFileIn(folderOf(path))
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	return &Output{File: file.File, Path: path, replace: force, inputs: inputs}, nil
}

// Discard deletes what was written, unless it was published.
func (o *Output) Discard() { _ = (&File{o.File}).Close() }

// Publish gives all the outputs their names or, after an error, leaves every name as it was.
func Publish(outputs ...*Output) error {
	for _, o := range outputs {
		if err := o.Sync(); err != nil {
			return cannotWrite(o.Path, err)
		}
		if err := CheckOutput(o.Path, o.replace, o.inputs...); err != nil {
			return err
		}
		if err := o.checkPiped(); err != nil {
			return err
		}
	}
	naming.Lock()
	defer naming.Unlock()
	var arrivals, departures []move
	for _, o := range outputs {
		staged := hiddenName(folderOf(o.Path), ".new")
		defer func() { _ = os.Remove(staged) }() // it is gone if all went well
		if err := o.saveAs(staged); err != nil {
			return cannotWrite(o.Path, err)
		}
		arrivals = append(arrivals, move{from: staged, to: o.Path, output: o.Path})
		// One rename replaces one file. Of several, the old ones leave first, so that old and new never mix.
		if _, err := os.Lstat(o.Path); err == nil && len(outputs) > 1 {
			aside := hiddenName(folderOf(o.Path), ".old")
			departures = append(departures, move{from: o.Path, to: aside, output: o.Path})
		}
	}
	if err := moveAll(append(departures, arrivals...)); err != nil {
		return err
	}
	for _, old := range departures {
		_ = os.Remove(old.to) // whoever may rename a file may remove it
	}
	return nil
}

// saveAs puts the content on disk under a new name.
func (o *Output) saveAs(path string) error {
	if linkUnnamed(o.File, path) == nil {
		return nil
	}
	content, err := newView(o.File)
	if err != nil {
		return err
	}
	file, err := createNew(path, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

type move struct{ from, to, output string }

// rename is replaced by tests, which cannot make a real one fail when they run as root.
var rename = os.Rename

// moveAll makes every move, or takes back those that it made.
func moveAll(moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	m := moves[0]
	if err := rename(m.from, m.to); err != nil {
		return fmt.Errorf("%w; nothing was replaced", cannotWrite(m.output, err))
	}
	err := moveAll(moves[1:])
	if err != nil && rename(m.to, m.from) != nil {
		return fmt.Errorf("%w, but %s could not be moved back, and is now %s", err, m.from, m.to)
	}
	return err
}

// folderOf follows links, since filepath.Dir takes link/.. for the folder that holds the link.
func folderOf(path string) string {
	dir, _ := filepath.Split(path)
	if resolved, err := filepath.EvalSymlinks(dir + "."); err == nil {
		return resolved
	}
	return filepath.Dir(path)
}

func cannotWrite(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w", path, cause(err))
}

// cause leaves out the temporary name, which means nothing to the user.
func cause(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	if link, ok := errors.AsType[*os.LinkError](err); ok {
		return link.Err
	}
	return err
}
