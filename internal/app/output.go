package app

import (
	"errors"
	"fmt"

	"ledgerproof/formats"
	"ledgerproof/internal/scratch"
	"ledgerproof/internal/sign"
)

// Output says where a job writes.
type Output struct {
	Path    string
	Replace bool
	// Inputs are all the files that the job may read. None is replaced, whatever Replace says.
	Inputs []string
}

// At returns an output of another name, under the same rules.
func (o Output) At(path string) Output {
	o.Path = path
	return o
}

// Start begins the file. The caller defers Discard, and ends with scratch.Publish.
func (o Output) Start() (*scratch.Output, error) {
	return scratch.NewOutput(o.Path, o.Replace, o.Inputs...)
}

// CheckPlainName is for outputs other than a copy of a ledger, which are never compressed.
func CheckPlainName(path string) error {
	if formats.NamedGzip(path) {
		return fmt.Errorf("%s would not be compressed, so its name cannot end in .gz; choose another name", path)
	}
	return nil
}

// CheckPlain says, before any work, why such an output could not be written.
func (o Output) CheckPlain() error {
	if err := CheckPlainName(o.Path); err != nil {
		return err
	}
	return scratch.CheckOutput(o.Path, o.Replace, o.Inputs...)
}

// StartSigned begins the file and finds who signs it, so that a mistake in either shows before any work.
func (o Output) StartSigned(signer Signer) (*scratch.Output, sign.Identity, error) {
	if err := o.CheckPlain(); err != nil {
		return nil, sign.Identity{}, err
	}
	id, err := signer.Load()
	if err != nil {
		return nil, id, err
	}
	file, err := o.Start()
	return file, id, err
}

// Save writes the file whole, or not at all.
func (o Output) Save(content []byte) error {
	if err := CheckPlainName(o.Path); err != nil {
		return err
	}
	return o.saveAll(map[string][]byte{o.Path: content})
}

// saveAll writes contents by path, so that all appear or none.
func (o Output) saveAll(contents map[string][]byte) error {
	var files []*scratch.Output
	for path, content := range contents {
		file, err := o.At(path).Start()
		if err != nil {
			return err
		}
		defer file.Discard()
		if _, err := file.Write(content); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
		files = append(files, file)
	}
	return scratch.Publish(files...)
}
