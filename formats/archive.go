package formats

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"
)

// The limits of an archive count what is inside the archives within it too.
const (
	MaxMembers      = 10_000
	MaxArchiveDepth = 3
)

var (
	errManyMembers = limitError("the archive holds more than %d files", MaxMembers)
	errDeepArchive = limitError("archives are nested more than %d deep", MaxArchiveDepth)
	errMemberTwice = errors.New("the archive holds two files of one name, so programs will unpack it differently")
)

// archive is an open ZIP or tar file. Its members are read from it, and never written under their own names.
type archive struct {
	source  *Source
	members map[string]*member
	listed  []*member
	*allowance
}

// allowance is what is left of the limits of the outermost archive.
type allowance struct {
	members    int
	bytes      int64
	storedSize int64
}

// member is a file in an archive.
type member struct {
	archive *archive
	path    string
	info    fs.FileInfo
	open    func() (io.Reader, error)
}

func (m *member) Name() string { return m.archive.source.name + "/" + m.path }

func (m *member) Open() (fs.File, error) {
	content, err := m.open()
	if section, inPlace := content.(*io.SectionReader); inPlace {
		return storedMember{section, m.info}, nil
	}
	if err != nil {
		return nil, err
	}
	// One core unpacks while the other hashes and stores.
	unpacked, pipe := io.Pipe()
	go func() {
		out := bufio.NewWriterSize(pipe, blockSize)
		_, err := out.ReadFrom(content)
		pipe.CloseWithError(cmp.Or(err, out.Flush()))
	}()
	return packedMember{unpacked, m.info}, nil
}

func (m *member) Beside(suffix string) (Input, bool) {
	other := m.archive.members[sidecarName(m.path, suffix)]
	return other, other != nil && other.info.Size() > 0
}

// sidecarName keeps a .gz at the end.
func sidecarName(database, suffix string) string {
	if stem, packed := strings.CutSuffix(database, ".gz"); packed {
		return stem + suffix + ".gz"
	}
	return database + suffix
}

type storedMember struct {
	*io.SectionReader
	info fs.FileInfo
}

func (m storedMember) Stat() (fs.FileInfo, error) { return m.info, nil }
func (storedMember) Close() error                 { return nil }

type packedMember struct {
	content io.ReadCloser
	info    fs.FileInfo
}

func (m packedMember) Stat() (fs.FileInfo, error) { return m.info, nil }
func (m packedMember) Close() error               { return m.content.Close() }

func (m packedMember) Read(p []byte) (int, error) {
	n, err := m.content.Read(p)
	if err != nil && err != io.EOF {
		err = damagedArchive(err)
	}
	return n, err
}

func damagedArchive(err error) error {
	return fmt.Errorf("the archive is cut off, damaged or encrypted (%w); ask for a complete copy", err)
}

// openArchive returns nil if the content is no archive. A workbook or an office document is none.
func openArchive(source *Source, left *allowance) (*archive, error) {
	const tarMagic = 257
	head, err := source.read(nil, 0, 512)
	a := &archive{source: source, members: map[string]*member{}, allowance: left}
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")):
		err = a.listZIP()
	case len(head) == 512 && bytes.HasPrefix(head[tarMagic:], []byte("ustar")) && head[tarMagic-1] == 0:
		err = a.listTar()
	default:
		return nil, err
	}
	if a.members["[Content_Types].xml"] != nil || a.members["mimetype"] != nil {
		return nil, err
	}
	return a, err
}

func (a *archive) listZIP() error {
	reader, err := zip.NewReader(a.source, a.source.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damagedArchive(err)
	}
	reader.RegisterDecompressor(zip.Deflate, flate.NewReader)
	for _, file := range reader.File {
		err := a.add(file.Name, file.FileInfo(), func() (io.Reader, error) {
			if encrypted := file.Flags&1 != 0; encrypted {
				return nil, errors.New("the file is encrypted; unpack the archive with its password first")
			}
			content, err := file.Open()
			if err != nil {
				return nil, damagedArchive(err)
			}
			return content, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) listTar() error {
	content := io.NewSectionReader(a.source, 0, a.source.Size())
	for reader := tar.NewReader(content); ; {
		header, err := reader.Next()
		if err == io.EOF {
			return nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return damagedArchive(err)
		} else if header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		start, _ := content.Seek(0, io.SeekCurrent) // never fails
		whole := header.Typeflag == tar.TypeReg && header.PAXRecords["GNU.sparse.major"] == ""
		err = a.add(header.Name, header.FileInfo(), func() (io.Reader, error) {
			if !whole {
				return nil, errors.New("this is a link or a sparse file; ask for an archive that holds the file itself")
			}
			return io.NewSectionReader(a.source, start, header.Size), nil
		})
		if err != nil {
			return err
		}
	}
}

func (a *archive) add(name string, info fs.FileInfo, open func() (io.Reader, error)) error {
	m := &member{archive: a, path: path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:], info: info, open: open}
	a.allowance.members--
	a.bytes -= info.Size()
	switch {
	case a.allowance.members < 0:
		return errManyMembers
	case a.bytes < 0 || info.Size() < 0:
		return errExpansion
	case info.IsDir():
		return nil
	case a.members[m.path] != nil:
		return errMemberTwice
	}
	a.members[m.path], a.listed = m, append(a.listed, m)
	return nil
}

// ChecksumOfInput names an input by its bytes, whatever it holds.
func ChecksumOfInput(ctx context.Context, input Input) (Checksum, error) {
	if p, onDisk := input.(pathInput); onDisk {
		return ChecksumOf(string(p))
	}
	file, err := input.Open()
	if err != nil {
		return Checksum{}, err
	}
	digest := sha256.New()
	size, err := io.Copy(digest, contextReader{ctx, file})
	return Checksum{input.Name(), size, hex.EncodeToString(digest.Sum(nil))}, errors.Join(err, file.Close())
}
