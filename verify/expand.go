package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ledgerproof/formats"
)

// Expand returns the inputs at some paths. It replaces each folder by the
// files below it, less the sidecars that are read with their database.
func (o *Options) Expand(paths ...string) (inputs []formats.Input, err error) {
	var files []string
	for _, path := range paths {
		below, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		files = append(files, below...)
	}
	named := map[string]bool{}
	for _, file := range files {
		named[file] = true
	}
	for _, file := range files {
		isSidecar := slices.ContainsFunc([]string{"-wal", "-shm", "-journal"}, func(suffix string) bool {
			database, found := strings.CutSuffix(file, suffix)
			return found && named[database]
		})
		if !isSidecar {
			inputs = append(inputs, o.Input(file))
		}
	}
	return inputs, nil
}

func filesAt(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	err = filepath.WalkDir(path+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			files = append(files, name) // what cannot be read is listed too
		}
		return nil
	})
	if err != nil || files == nil {
		return nil, errors.Join(err, fmt.Errorf("%s: the folder is empty", path))
	}
	return files, nil
}
