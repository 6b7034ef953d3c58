// Package verify checks a hash-chained ledger: it recognises the writer,
// validates each record, recomputes every hash and judges every link.
package verify

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/schema"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// Options say how to check. The zero value recognises everything from the content.
type Options struct {
	Encoding string
	Stdin    io.Reader
	// Writer fixes the writer, so that the file cannot choose its own rules.
	Writer ledger.Writer
	// NoBuiltinRecipes leaves to inference the ledgers that a built-in recipe would take.
	NoBuiltinRecipes bool
	// Table names the table or array to read, where a file has several ledgers.
	Table string
	// Rotated makes all the files one chain.
	Rotated bool

	Keys      [][]byte
	AnchorKey []byte
	// Events and Anchors are paths.
	Events, Anchors string
	// Schema is checked in addition to the writer's own.
	Schema *schema.Schema
	// Inputs are further files that the result should name, such as that schema's.
	Inputs []Input

	ExpectCount  *int
	ExpectHead   string
	EarlierHeads []string

	// Seal is compared with the ledger. It is untrusted unless its Judge says otherwise.
	Seal *Seal
	// Attestations account for erasures. They are untrusted unless their Judge says otherwise.
	Attestations []*Attestation
	// OneLedger refuses several ledgers, as a seal or an expectation does.
	OneLedger bool

	// Extensions take part in the check. They run after the seal's comparison.
	Extensions []Extension
	// Population asks for Summary.Population.
	Population bool
	// Period, with Population, compares the records' times with it.
	Period *Period
	// Progress, if set, is told from time to time how many records were read, and what share of the file.
	Progress func(records int, share float64)
}

// Extension joins the check of one ledger, once its writer is known. It may be
// called again for the same file, if another writer turns out to fit better.
type Extension func(*Ledger) (Hooks, error)

// Hooks are an extension's parts. Any may be nil.
type Hooks struct {
	// Visitor makes one worker's visitor for the first pass. It sees each row after the writer has.
	Visitor func() ledger.Visitor
	// Check runs after the writer's, and may add findings.
	Check func() error
	// Finish runs once Ledger.Result is complete.
	Finish func() error
}

// Ledger is a checked ledger whose files are still open, so that it can be read again.
type Ledger struct {
	*ledger.Chain
	Writer  ledger.Writer
	Checker ledger.Checker
	// Comparison is set if there is a seal.
	Comparison *Comparison
	Summary    *Summary
	Result     *Result

	files []*formats.File
}

// Close releases the files.
func (l *Ledger) Close() error {
	var err error
	for _, f := range l.files {
		err = errors.Join(err, f.Close())
	}
	return err
}

// Open checks one ledger, which is one file or several rotated ones.
func Open(options Options, paths ...string) (*Ledger, error) {
	var files []*formats.File
	for _, path := range paths {
		f, err := formats.Open(path, formats.Options{Encoding: options.Encoding, Stdin: options.Stdin})
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), (&Ledger{files: files}).Close())
		}
		files = append(files, f)
	}
	l, err := checkFiles(files, &options)
	if err != nil {
		if len(paths) == 1 {
			err = fmt.Errorf("%s: %w", paths[0], err)
		}
		return nil, errors.Join(err, (&Ledger{files: files}).Close())
	}
	return l, nil
}

// Files checks each file as a ledger of its own, or with Options.Rotated all as
// one. A folder stands for the files in it. Among several ledgers, one that
// cannot be read is a doubt and not an error.
func Files(options Options, paths ...string) (*Result, error) {
	paths, err := Expand(paths)
	if err != nil {
		return nil, err
	}
	if len(paths) == 1 || options.Rotated {
		return check(options, paths...)
	}
	if options.OneLedger || options.Seal != nil || len(options.Attestations) > 0 || options.ExpectCount != nil || options.ExpectHead != "" || len(options.EarlierHeads) > 0 {
		return nil, errors.New("a seal, attestation, expected count or head belongs to one ledger; check the files one by one, or add --rotated if they are one chain")
	}
	var results []*Result
	for _, path := range paths {
		result, err := check(options, path)
		if errors.Is(err, formats.ErrInternal) {
			return nil, err
		} else if err != nil {
			result = unreadable(path, err)
		}
		results = append(results, result)
	}
	return Merge(results...), nil
}

func check(options Options, paths ...string) (*Result, error) {
	l, err := Open(options, paths...)
	if err != nil {
		return nil, err
	}
	return l.Result, l.Close()
}

func unreadable(path string, err error) *Result {
	cause := strings.TrimPrefix(err.Error(), path+": ")
	f := finding.New(finding.UnreadableFile, "%s could not be read: %s.", path, cause)
	tallies := []finding.Tally{{Severity: f.Severity, Code: f.Code, Total: 1, Listed: 1}}
	result := &Result{Verdict: finding.Inconclusive, Findings: []finding.Finding{f}, Tallies: tallies,
		Ledgers: []*Summary{{Name: path, Verdict: finding.Inconclusive, Error: cause, Tallies: tallies}}}
	if input, err := formats.ChecksumOf(path); err == nil {
		result.Inputs = []Input{{input, "ledger"}}
	}
	return result
}

// Expand replaces each folder by the files below it, less the sidecars that are read with their database.
func Expand(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		before := len(files)
		err := filepath.WalkDir(path+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				files = append(files, name) // what cannot be read is listed too
			}
			return nil
		})
		if err != nil || len(files) == before {
			return nil, errors.Join(err, fmt.Errorf("%s: the folder is empty", path))
		}
	}
	if len(files) == 0 {
		return nil, errors.New("no ledger was named")
	}
	named := map[string]bool{}
	for _, file := range files {
		named[file] = true
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return slices.ContainsFunc([]string{"-wal", "-shm", "-journal"}, func(suffix string) bool {
			database, found := strings.CutSuffix(file, suffix)
			return found && named[database]
		})
	}), nil
}
