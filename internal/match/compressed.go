package match

import (
	"bytes"
	"crypto/sha256"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// MaxUnpacked bounds what one compressed stream may expand to.
const MaxUnpacked = 16 << 20

// compression is a wrapping of deflate.
type compression struct {
	name      string
	open      func(*inflater) (io.Reader, error)
	newWriter func(io.Writer) io.WriteCloser
}

var (
	gzipped = &compression{"gzip", (*inflater).gzip, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }}
	zlibbed = &compression{"zlib", (*inflater).zlib, func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }}
	// deflated has no header. SAML puts it in base64.
	deflated = &compression{"deflate", (*inflater).deflate, func(w io.Writer) io.WriteCloser {
		writer, _ := flate.NewWriter(w, flate.DefaultCompression) // it fails only on an unknown level
		return writer
	}}
)

// compressionAt returns the compression whose header data starts with, or nil.
func compressionAt(data []byte) *compression {
	switch {
	case len(data) < 3:
	case data[0] == 0x1f && data[1] == 0x8b && data[2] == 8:
		return gzipped
	case data[0] == 'x' && (data[1] == 0x01 || data[1] == 0x5e || data[1] == 0x9c || data[1] == 0xda):
		return zlibbed
	}
	return nil
}

// largeValue lets one goroutine at a time hold much unpacked data, so that memory does not grow with the cores.
var largeValue sync.Mutex

// inflater keeps its readers, as each has a large window.
type inflater struct {
	source     bytes.Reader
	gzipReader gzip.Reader
	zlibReader io.ReadCloser
	rawReader  io.ReadCloser
	// unpacked counts the bytes that the present value gave. holdsLock is set while it has largeValue.
	unpacked  int
	holdsLock bool
}

func (z *inflater) gzip() (io.Reader, error) {
	err := z.gzipReader.Reset(&z.source)
	z.gzipReader.Multistream(false)
	return &z.gzipReader, err
}

func (z *inflater) zlib() (_ io.Reader, err error) {
	if z.zlibReader == nil {
		z.zlibReader, err = zlib.NewReader(&z.source)
		return z.zlibReader, err
	}
	return z.zlibReader, z.zlibReader.(zlib.Resetter).Reset(&z.source, nil)
}

func (z *inflater) deflate() (io.Reader, error) {
	if z.rawReader == nil {
		z.rawReader = flate.NewReader(&z.source)
		return z.rawReader, nil
	}
	return z.rawReader, z.rawReader.(flate.Resetter).Reset(&z.source, nil)
}

// unpack returns as much as the data gives, up to a limit, and how much of it was read.
func (z *inflater) unpack(c *compression, data []byte, limit int) (plain []byte, read int, whole bool) {
	const small = 256 << 10
	z.source.Reset(data)
	reader, err := c.open(z)
	if err != nil {
		return nil, 0, false
	}
	var out bytes.Buffer
	_, err = io.CopyN(&out, reader, int64(min(limit, max(0, small-z.unpacked))))
	if err == nil && !z.holdsLock {
		largeValue.Lock()
		z.holdsLock = true
	}
	if err == nil {
		var rest []byte
		rest, err = io.ReadAll(io.LimitReader(io.MultiReader(&out, reader), int64(limit)))
		out = *bytes.NewBuffer(rest)
	}
	z.unpacked += out.Len()
	return out.Bytes(), len(data) - z.source.Len(), (err == nil || err == io.EOF) && out.Len() < limit
}

// release is for the end of a value.
func (z *inflater) release() {
	if z.holdsLock {
		largeValue.Unlock()
	}
	z.unpacked, z.holdsLock = 0, false
}

// searchBinary searches each compressed stream in data, and what lies around them.
func (s *Searcher) searchBinary(data []byte, l layer) (edits []edit) {
	for _, sum := range s.digests[string(head(data, sha256.Size+1))] {
		if s.note(sum.identifier, data, 0, len(data), l) {
			edits = []edit{{0, len(data), s.marker}}
		}
	}
	if edits != nil {
		return edits
	}
	from := 0
	searchUpTo := func(end int) {
		edits = append(edits, shifted(s.searchUncompressed(data[from:end], l), from)...)
	}
	for at := 0; at < len(data) && !s.isOutOfBudget(); at++ {
		c := compressionAt(data[at:])
		if c == nil {
			continue
		}
		inner, read, whole := s.searchStream(c, data[at:], l)
		edits = append(edits, shifted(inner, at)...)
		if whole {
			searchUpTo(at)
			from = at + read
			at = from - 1
		}
	}
	searchUpTo(len(data))
	return edits
}

// searchUncompressed looks for UTF-16 first, as its bytes can look like escapes.
func (s *Searcher) searchUncompressed(data []byte, l layer) (edits []edit) {
	t := traitsOf(data)
	if !l.wideSearched && (t&hasNUL != 0 || s.nonLatin) {
		edits = s.searchUTF16(data, l)
		l.wideSearched = t&hasNUL != 0
	}
	if l.guessed {
		return append(edits, s.searchNoise(data, l)...)
	}
	return append(edits, s.searchEscaped(data, t, l)...)
}

// searchStream also searches the start of a stream that is cut off or damaged.
func (s *Searcher) searchStream(c *compression, data []byte, l layer) (edits []edit, read int, whole bool) {
	limit := max(0, min(MaxUnpacked+1, s.budget, MaxExpansion-s.inflater.unpacked))
	plain, read, whole := s.inflater.unpack(c, data, limit)
	s.cut = s.cut || len(plain) >= limit
	s.budget -= read // or false headers could have the same bytes read again and again
	if len(plain) == 0 || c == deflated && (!whole || read < len(data)/2) {
		return nil, read, whole
	}
	// Whatever the outer budget was, the layers under compression share a small one.
	outer := s.budget
	inner := min(outer, MaxExpansion)
	s.budget = inner
	edits = s.descend(c.name, plain, layer{masking: l.masking, guessed: !whole && !isText(plain)})
	s.budget = outer - (inner - s.budget)
	if len(edits) == 0 {
		return nil, read, whole
	}
	var packed bytes.Buffer
	w := c.newWriter(&packed)
	_, _ = w.Write(apply(plain, edits)) // a buffer takes everything
	_ = w.Close()
	return []edit{{0, read, packed.Bytes()}}, read, whole
}

func (s *Searcher) searchRawDeflate(data []byte, l layer) []edit {
	const shortest, reservedBlockType = 16, 3
	if len(data) < shortest || data[0]>>1&3 == reservedBlockType || len(s.encodings)+1 >= MaxLayers {
		return nil
	}
	s.encodings = append(s.encodings, "base64")
	edits, _, _ := s.searchStream(deflated, data, l)
	s.encodings = s.encodings[:len(s.encodings)-1]
	return edits
}
