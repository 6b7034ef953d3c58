package seal

import (
	"encoding/base64"
	"errors"
	"io"
	"slices"
)

// tableReader reads rows of a table of digests through a window, in either direction.
type tableReader struct {
	source io.ReaderAt
	window []byte
	first  int
}

func (r *tableReader) encoded(index int) ([]byte, error) {
	const rows = 64
	if index < r.first || index >= r.first+len(r.window)/encodedSize {
		r.first, r.window = index-index%rows, slices.Grow(r.window[:0], rows*encodedSize)[:rows*encodedSize]
		n, err := r.source.ReadAt(r.window, int64(r.first)*encodedSize)
		r.window = r.window[:n]
		if index >= r.first+n/encodedSize {
			return nil, errors.Join(err, errors.New("the seal's table is cut off"))
		}
	}
	return r.window[(index-r.first)*encodedSize:][:encodedSize], nil
}

func (r *tableReader) digest(index int) (d Digest, err error) {
	row, err := r.encoded(index)
	if err == nil {
		_, err = base64.StdEncoding.Decode(d[:], row)
	}
	return d, err
}
