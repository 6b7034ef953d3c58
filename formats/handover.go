package formats

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Handover is what a client sent: files, folders and archives, seen as one list of files.
type Handover struct {
	ctx      context.Context
	encoding string
	inputs   []Input
	archives []*archive
}

// Item is one file of a hand-over. It has a File, or the cause why not.
type Item struct {
	Input Input
	File  *File
	Err   error
	// Aside says what the file is, if its start shows that it is no ledger.
	Aside string
	// Unpacked is set for the archive that the next items come from.
	Unpacked *Checksum
}

// Close closes the File, if there is one.
func (i Item) Close() error {
	if i.File == nil {
		return nil
	}
	return i.File.Close()
}

// NewHandover replaces each folder by the files below it.
func NewHandover(ctx context.Context, encoding string, inputs ...Input) (*Handover, error) {
	h := &Handover{ctx: ctx, encoding: encoding}
	for _, input := range inputs {
		below, err := filesAt(input)
		if err != nil {
			return nil, err
		}
		h.inputs = append(h.inputs, below...)
	}
	return h, nil
}

// Files lists the files on disk, sidecars included.
func (h *Handover) Files() []Input { return h.inputs }

func filesAt(input Input) (files []Input, err error) {
	dir, onDisk := input.(pathInput)
	if info, err := os.Stat(string(dir)); !onDisk || err != nil || !info.IsDir() {
		return []Input{input}, nil
	}
	err = filepath.WalkDir(string(dir)+string(filepath.Separator),
		func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				files = append(files, pathInput(name)) // what cannot be read is listed too
			}
			return nil
		})
	if err != nil || files == nil {
		return nil, errors.Join(err, fmt.Errorf("%s: the folder is empty", dir))
	}
	return files, nil
}

// Each opens one file after another, and those in archives too. The caller closes each File.
// A database's sidecars are read with it, and are no items.
func (h *Handover) Each(visit func(Item) error) error { return h.each(h.inputs, nil, 0, visit) }

func (h *Handover) each(inputs []Input, left *allowance, depth int, visit func(Item) error) error {
	attached := map[string]bool{}
	for _, input := range inputs {
		for _, suffix := range []string{"-wal", "-journal"} {
			if sidecar, exists := input.Beside(suffix); exists && len(inputs) > 1 {
				attached[sidecar.Name()] = true
			}
		}
	}
	for _, input := range inputs {
		if attached[input.Name()] {
			continue
		}
		item, a := h.open(input, left, depth)
		if err := errors.Join(h.ctx.Err(), visit(item)); err != nil {
			return err
		}
		if a == nil {
			continue
		}
		members := make([]Input, len(a.listed))
		for i, m := range a.listed {
			members[i] = m
		}
		if err := h.each(members, a.allowance, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

func (h *Handover) open(input Input, left *allowance, depth int) (Item, *archive) {
	item := Item{Input: input}
	f, err := newFile(h.ctx, input, h.encoding)
	if err != nil {
		item.Err = err
		return item, nil
	}
	if left == nil {
		left = &allowance{MaxMembers, FreeExpansion + MaxExpansion*f.storedSize, f.storedSize}
	}
	a, err := openArchive(f.Source, left)
	if a != nil && depth == MaxArchiveDepth {
		err = errDeepArchive
	}
	if a != nil && err == nil {
		var checksum Checksum
		checksum, item.Err = f.Source.Checksum()
		item.Unpacked, h.archives = &checksum, append(h.archives, a)
		return item, a
	}
	if err == nil {
		item.Aside = f.aside()
		err = f.identify()
	}
	if err != nil {
		item.Err = errors.Join(err, f.Close())
	} else {
		item.File = f
	}
	return item, nil
}

// Close releases the archives.
func (h *Handover) Close() (err error) {
	for _, a := range h.archives {
		err = errors.Join(err, a.source.Close())
	}
	return err
}

var (
	anyDigest    = regexp.MustCompile(`[0-9a-fA-F]{32,}|[0-9A-Za-z+/]{43}=`)
	checksumLine = regexp.MustCompile(`(?m)^[0-9a-f]{32,128} [ *].+$|^(SHA\d+|MD5) ?\(.+\) ?= [0-9a-f]+\r?$`)
	// ledgerEndings promise data, so that such a file is a doubt if it cannot be read.
	ledgerEndings = regexp.MustCompile(`(?i)\.(json|jsonl|ndjson|csv|tsv|db|sqlite3?|sql|dump|xlsx?|zip|tar|tgz|gz)\b`)
	signatures    = map[string]string{
		"\x00\x05\x16\x07":     "a by-product of packing on a Mac",
		"\x00\x00\x00\x01Bud1": "a by-product of packing on a Mac",
		"%PDF-":                "a PDF",
		"\x89PNG":              "a picture",
		"\xFF\xD8\xFF":         "a picture",
		"-----BEGIN ":          "a certificate or key",
	}
)

// aside says what a file is, if it is plainly no ledger. Whatever could be
// one, damaged or stripped of its hashes, is none of these.
func (f *File) aside() string {
	head, _ := f.Source.read(nil, 0, headSize) // what cannot be read is no aside
	for start, what := range signatures {
		if bytes.HasPrefix(head, []byte(start)) {
			return what
		}
	}
	name, start := filepath.Base(f.Path), bytes.TrimSpace(head)
	switch {
	case len(start) == 0 && f.Source.Size() == int64(len(head)):
		return "empty"
	case strings.HasSuffix(name, "-shm"):
		return "SQLite's working file, which holds no rows"
	case bytes.HasPrefix(start, []byte("{")) && bytes.Contains(head, []byte("application/vnd.in-toto+json")):
		return "a seal, an attestation or a report"
	case bytes.HasPrefix(head, []byte("PK")) && slices.Contains([]string{".docx", ".odt", ".pptx"}, filepath.Ext(name)):
		return "a document"
	case ledgerEndings.MatchString(name), len(start) == 0, start[0] == '{', start[0] == '[', isDump(start),
		bytes.IndexByte(head, 0) >= 0, f.Source.Size() > int64(len(head)):
		return ""
	case len(anyDigest.FindAll(checksumLine.ReplaceAll(head, nil), 3)) < 3 && !isTable(head):
		return describeText(head)
	}
	return ""
}

// MaybeKey is the Aside of a file that no result may name by its digest: HMAC takes a long key's SHA-256 for the key.
const MaybeKey = "a short text that could be a key"

func describeText(text []byte) string {
	if !bytes.Contains(text, []byte(" ")) || len(text) > sha256.BlockSize && !bytes.Contains(text, []byte("\n")) {
		return MaybeKey
	}
	return "text that holds no chain of hashes"
}

// isTable reports whether the first lines have equally many cells, and more than prose has commas.
func isTable(head []byte) bool {
	lines := bytes.SplitN(head, []byte("\n"), 4)
	return len(lines) == 4 && slices.ContainsFunc([]string{",", ";", "\t", "|"}, func(delimiter string) bool {
		count := bytes.Count(lines[0], []byte(delimiter))
		return count >= 3 && bytes.Count(lines[1], []byte(delimiter)) >= count
	})
}

// identify recognises the container of a file that has been opened.
func (f *File) identify() error {
	reader, err := f.recognise()
	if err == nil {
		f.reader = reader
	}
	return err
}
