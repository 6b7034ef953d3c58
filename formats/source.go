package formats

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ledgerproof/internal/ask"
	"ledgerproof/internal/scratch"
)

// Checksum names a file by its bytes as they were handed over.
type Checksum struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Source is a file's content, decompressed and decoded, for random access.
// A file that needs neither is read in place; any other gets a private copy.
type Source struct {
	*io.SectionReader
	// outerSize is that of the outermost archive, so that the limits do not multiply with each layer.
	outerSize int64

	name    string
	file    fs.File
	stored  io.ReaderAt // the same, if it can be read in place
	opened  os.FileInfo
	private *scratch.File
	bom     int64
	reached atomic.Int64 // how far the records have been read

	mu       sync.Mutex
	digest   hash.Hash
	digested int64
}

var (
	gzipMagic = []byte{0x1F, 0x8B}
	utf8BOM   = []byte{0xEF, 0xBB, 0xBF}
)

// OpenSource opens a file, or standard input for "-". An empty encoding means
// UTF-8, or what a byte-order mark says.
func OpenSource(path string, options Options) (*Source, error) {
	return readSource(context.Background(), InputAt(path, options.Stdin), options.Encoding)
}

func readSource(ctx context.Context, input Input, encoding string) (_ *Source, err error) {
	s := &Source{name: input.Name(), digest: sha256.New(), outerSize: math.MaxInt64}
	if m, inArchive := input.(*member); inArchive {
		s.outerSize = m.archive.storedSize
	}
	if s.file, err = input.Open(); err != nil {
		return nil, err
	}
	if err := s.open(ctx, encoding); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Source) open(ctx context.Context, encoding string) error {
	s.opened, _ = s.file.Stat() // a stream has none
	if s.opened != nil && s.opened.IsDir() {
		return errors.New("this is a folder, not a file")
	}
	head := make([]byte, len(utf8BOM))
	if s.isRegular() {
		s.stored, _ = s.file.(io.ReaderAt)
	}
	if s.stored != nil {
		_, _ = s.stored.ReadAt(head, 0) // a short file has no mark
	}
	if s.stored == nil || encoding != "" || bytes.HasPrefix(head, gzipMagic) || head[0] >= 0xFE {
		return s.copyDecoded(contextReader{ctx, s.file}, encoding)
	}
	if bytes.Equal(head, utf8BOM) {
		s.bom = int64(len(head))
	}
	s.SectionReader = io.NewSectionReader(s.stored, s.bom, s.opened.Size()-s.bom)
	return nil
}

func (s *Source) copyDecoded(stored io.Reader, encodingName string) (err error) {
	charset := encoding.Nop
	if encodingName != "" {
		if charset, err = htmlindex.Get(encodingName); err != nil {
			unknown := fmt.Errorf("the encoding %s is not known; try utf-16le, windows-1252 or shift_jis", encodingName)
			return ask.For(ask.Encoding, unknown)
		}
	}
	content := bufio.NewReaderSize(io.TeeReader(stored, (*digestWriter)(s)), blockSize)
	if head, _ := content.Peek(len(gzipMagic)); bytes.Equal(head, gzipMagic) {
		content = bufio.NewReaderSize(&gunzip{packed: content, source: s}, blockSize)
	}
	if head, _ := content.Peek(len(sqliteMagic)); string(head) == sqliteMagic {
		charset = encoding.Nop
	}
	if s.private, err = scratch.NewFile(); err != nil {
		return err
	}
	out := bufio.NewWriterSize(struct{ io.Writer }{s.private}, blockSize)
	size, err := out.ReadFrom(transform.NewReader(content, unicode.BOMOverride(charset.NewDecoder())))
	s.SectionReader = io.NewSectionReader(s.private, 0, size)
	if !s.isRegular() {
		scratch.NotePiped(s.digested, [sha256.Size]byte(s.digest.Sum(nil)))
	}
	return errors.Join(err, out.Flush())
}

func (s *Source) isRegular() bool { return s.opened != nil && s.opened.Mode().IsRegular() }

// contextReader ends a long copy when the context does.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

type digestWriter Source

func (w *digestWriter) Write(p []byte) (int, error) {
	w.digested += int64(len(p))
	return w.digest.Write(p)
}

// gunzip decompresses, refusing what expands past the limit.
type gunzip struct {
	packed   io.Reader
	source   *Source
	reader   *gzip.Reader
	produced int64
}

func (g *gunzip) Read(p []byte) (n int, err error) {
	if g.reader == nil {
		g.reader, err = gzip.NewReader(g.packed)
	}
	if err == nil {
		n, err = g.reader.Read(p)
	}
	g.produced += int64(n)
	if g.produced > FreeExpansion+MaxExpansion*min(g.source.digested, g.source.outerSize) {
		return n, errExpansion
	}
	if err != nil && err != io.EOF {
		err = fmt.Errorf("the gzip data is cut off or damaged (%w); ask for a complete copy", err)
	}
	return n, err
}

// replace makes a private text the content, once the file's own bytes are digested.
func (s *Source) replace(text *scratch.File, size int64) error {
	err := s.feed(s.Size(), nil)
	if s.private != nil {
		err = errors.Join(err, s.private.Close())
	}
	s.private = text
	s.SectionReader = io.NewSectionReader(text, 0, size)
	return err
}

// upTo returns the start of a private text, for reading only.
func (s *Source) upTo(end int64) *Source {
	return &Source{SectionReader: io.NewSectionReader(s.private, 0, end), private: s.private}
}

// feed offers content that was just read to the digest, which saves reading it twice.
func (s *Source) feed(offset int64, content []byte) error {
	if s.private != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	offset += s.bom
	if err := s.digestUpTo(offset); err != nil {
		return err
	}
	_, err := (*digestWriter)(s).Write(content[min(s.digested-offset, int64(len(content))):])
	return err
}

func (s *Source) digestUpTo(end int64) error {
	if s.digested >= end {
		return nil
	}
	missing := io.NewSectionReader(s.stored, s.digested, end-s.digested)
	_, err := io.CopyBuffer((*digestWriter)(s), missing, make([]byte, min(int64(blockSize), missing.Size())))
	return err
}

// Checksum completes the digest. It fails if the file changed since it was opened.
func (s *Source) Checksum() (Checksum, error) {
	if err := s.feed(s.Size(), nil); err != nil {
		return Checksum{}, err
	}
	s.mu.Lock() // a database's own pass may start only now
	defer s.mu.Unlock()
	return Checksum{s.name, s.digested, hex.EncodeToString(s.digest.Sum(nil))}, s.Unchanged()
}

var errChanged = errors.New("the file changed while it was read; check a copy that nothing writes to")

// Unchanged fails if the file changed since it was opened.
func (s *Source) Unchanged() error {
	if !s.isRegular() {
		return nil
	}
	now, err := s.file.Stat()
	if err == nil && (now.Size() != s.opened.Size() || !now.ModTime().Equal(s.opened.ModTime())) {
		return errChanged
	}
	return err
}

// read returns up to size bytes from offset, appended to dst.
func (s *Source) read(dst []byte, offset int64, size int) ([]byte, error) {
	size = int(max(0, min(int64(size), s.Size()-offset)))
	start := len(dst)
	if cap(dst)-start < size {
		dst = append(make([]byte, 0, start+size), dst...)
	}
	dst = dst[:start+size]
	if n, err := s.ReadAt(dst[start:], offset); n < size {
		if err == io.EOF {
			err = errChanged
		}
		return nil, err
	}
	return dst, nil
}

// Close releases the file and deletes any private copy.
func (s *Source) Close() (err error) {
	err = s.file.Close()
	if s.private != nil {
		err = errors.Join(err, s.private.Close())
	}
	return err
}

// ReadText returns the whole of a small file that a person wrote, as UTF-8.
func ReadText(path string) ([]byte, Checksum, error) {
	s, err := OpenSource(path, Options{})
	if err != nil {
		return nil, Checksum{}, fmt.Errorf("%s: %w", path, err)
	}
	defer func() { _ = s.Close() }()
	if s.Size() > MaxRecordSize {
		return nil, Checksum{}, fmt.Errorf("%s: %w", path, limitError("it is larger than %d MiB", MaxRecordSize>>20))
	}
	text, err := s.read(nil, 0, MaxRecordSize)
	if err == nil && (!utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0) {
		err = errors.New("the text is not UTF-8; save it as UTF-8")
	}
	if err != nil {
		return nil, Checksum{}, fmt.Errorf("%s: %w", path, err)
	}
	input, err := s.Checksum()
	return text, input, err
}

// ChecksumOf names a regular file by its bytes, whatever it holds.
func ChecksumOf(path string) (Checksum, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return Checksum{}, errors.Join(err, errors.New("not a regular file"))
	}
	file, err := os.Open(path)
	if err != nil {
		return Checksum{}, err
	}
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	return Checksum{path, size, hex.EncodeToString(digest.Sum(nil))}, errors.Join(err, file.Close())
}
