package sign

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
)

// Limits against zip bombs. archive/zip stops at an entry's declared size, so
// the declared sizes are checked before anything is inflated.
const (
	maxNameLen       = 255 // of a part or a content type
	maxParts         = 4096
	maxInflatedSize  = 4 << 30 // all parts; they are hashed as streams
	maxStructureSize = 8 << 20 // content types, relationships and signature; these are parsed
)

// plainPartName leaves out whatever two readers might resolve differently.
var plainPartName = regexp.MustCompile(`^([\w-][\w.-]*/)*\.?[\w-][\w.-]*$`)

// workbookParts holds the parts of a package by name, without a leading slash.
type workbookParts map[string]part

// part is a zip entry or, if file is nil, new content.
type part struct {
	file *zip.File
	data []byte
}

func listParts(archive *zip.Reader) (workbookParts, error) {
	if len(archive.File) > maxParts {
		return nil, fmt.Errorf("the workbook has more than the limit of %d parts", maxParts)
	}
	parts, seen := workbookParts{}, map[string]bool{}
	var inflated, structure uint64
	for _, file := range archive.File {
		name, size := file.Name, file.UncompressedSize64
		if len(name) > maxNameLen {
			return nil, fmt.Errorf("a zip entry's name is longer than the limit of %d bytes", maxNameLen)
		}
		folded := strings.ToLower(name) // part names ignore case
		if seen[folded] {
			return nil, fmt.Errorf("the workbook has two zip entries named %q", name)
		}
		seen[folded] = true
		bare, isFolder := strings.CutSuffix(name, "/")
		if name != contentTypesPart && !plainPartName.MatchString(bare) || isFolder && size != 0 {
			return nil, fmt.Errorf("the workbook has a zip entry with the unusual name %q", name)
		}
		if isFolder {
			continue // zip tools add these
		}
		if size > maxInflatedSize-inflated {
			return nil, fmt.Errorf("the workbook inflates to more than the limit of %d GiB", maxInflatedSize>>30)
		}
		inflated += size
		if name == contentTypesPart || name == signaturePart || isRelationshipsPart(name) {
			structure += size
			if structure > maxStructureSize {
				return nil, fmt.Errorf("the workbook's structure inflates to more than the limit of %d MiB",
					maxStructureSize>>20)
			}
		}
		parts[name] = part{file: file}
	}
	return parts, nil
}

func (p part) copyTo(w io.Writer) error {
	if p.file == nil {
		_, err := w.Write(p.data)
		return err
	}
	r, err := p.file.Open()
	if err == nil {
		_, err = io.Copy(w, r)
		err = errors.Join(err, r.Close())
	}
	if err != nil {
		return fmt.Errorf("the part %q is damaged: %w", p.file.Name, err)
	}
	return nil
}

func (p part) digest() ([]byte, error) {
	hash := sha256.New()
	err := p.copyTo(hash)
	return hash.Sum(nil), err
}

func (w workbookParts) read(name string) ([]byte, error) {
	p, found := w[name]
	if !found {
		return nil, fmt.Errorf("the workbook has no part %q: %w", name, fs.ErrNotExist)
	}
	if p.file != nil && p.file.UncompressedSize64 > maxAttachmentSize {
		return nil, fmt.Errorf("the part %q is larger than the limit of %d bytes", name, maxAttachmentSize)
	}
	var content bytes.Buffer
	if err := p.copyTo(&content); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}

// Lengths of the fixed part of each zip record (APPNOTE 4.3).
const (
	localHeaderLen   = 30
	centralHeaderLen = 46
	zip64EndLen      = 56 + 20 // with its locator
	endRecordLen     = 22
)

var errZipLayout = errors.New("the workbook has bytes before, between or after its parts, or a zip header was changed")

// checkZipLayout demands that the listed entries fill the file. Otherwise a
// reader that walks the local headers could see parts that were never checked.
func checkZipLayout(data []byte, archive *zip.Reader) error {
	at := 0
	has := func(magic string, length int) bool {
		return at+length <= len(data) && string(data[at:at+len(magic)]) == magic
	}
	field := func(offset int) int { return int(binary.LittleEndian.Uint16(data[at+offset:])) }
	for _, file := range archive.File {
		if !has("PK\x03\x04", localHeaderLen+len(file.Name)) {
			return errZipLayout
		}
		start, err := file.DataOffset()
		name := data[at+localHeaderLen:][:len(file.Name)]
		if err != nil || start != int64(at+localHeaderLen+field(26)+field(28)) ||
			file.CompressedSize64 > uint64(len(data)) ||
			field(26) != len(name) || string(name) != file.Name ||
			field(6) != int(file.Flags) || field(8) != int(file.Method) {
			return errZipLayout
		}
		at = int(start) + int(file.CompressedSize64)
		if has("PK\x07\x08", 16) { // a data descriptor, with sizes of 4 or 8 bytes
			at += 16
			if !has("PK", 2) {
				at += 8
			}
		}
	}
	for range archive.File {
		if !has("PK\x01\x02", centralHeaderLen) {
			return errZipLayout
		}
		at += centralHeaderLen + field(28) + field(30) + field(32)
	}
	if has("PK\x06\x06", zip64EndLen) {
		at += zip64EndLen
	}
	if !has("PK\x05\x06", endRecordLen) || at+endRecordLen+field(20) != len(data) {
		return errZipLayout
	}
	at += endRecordLen
	if at < len(data) && string(data[at:]) != zipChecksum(data[:at]) {
		return errZipLayout
	}
	return nil
}

// zipChecksum is the archive's comment. The signature covers the parts; this
// shows damage to the bytes around them, such as an entry's date. It is not
// signed, and a workbook that was zipped again has none.
func zipChecksum(before []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(before)) }
