package browse

import (
	"encoding/binary"
	"fmt"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/scratch"
	"ledgerproof/verify/ledger"
)

// spoolMemory is how much a spool holds before it moves to a private file.
var spoolMemory = 1 << 20

// spool keeps decoded rows, so that they can be read in any order, in small
// memory and without a second pass, whatever the order of the file.
type spool struct {
	chain   *ledger.Records
	places  compact.Column[place] // by index
	file    *scratch.File
	written int64
	pending []byte
}

type place struct {
	offset int64
	size   int
}

func newSpool(chain *ledger.Records) *spool { return &spool{chain: chain} }

func (s *spool) close() error {
	if s == nil || s.file == nil {
		return nil
	}
	return s.file.Close()
}

func (s *spool) has(position int) bool { return s.places.At(s.chain.Index(position)).size > 0 }

// visitor keeps every row that it sees.
func (s *spool) visitor() ledger.Visitor {
	var packed []byte
	var added []*place
	return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
		p := s.places.At(row.Index)
		start := len(packed)
		packed = pack(packed, &row.Value)
		*p = place{int64(start), len(packed) - start}
		added = append(added, p)
	}, Commit: func() error {
		for _, p := range added {
			p.offset += s.written + int64(len(s.pending))
		}
		s.pending = append(s.pending, packed...)
		packed, added = packed[:0], added[:0]
		if len(s.pending) > spoolMemory {
			return s.spill()
		}
		return nil
	}}
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		s.file, err = scratch.NewFile()
	}
	if err == nil {
		_, err = s.file.Write(s.pending)
	}
	if err != nil {
		return fmt.Errorf("cannot write a temporary file: %w", err)
	}
	s.written += int64(len(s.pending))
	s.pending = s.pending[:0]
	return nil
}

// reader returns a function that loads the kept row at a position. The row
// lasts until the next call; the values in it last for good.
func (s *spool) reader() func(position int) (*ledger.Row, error) {
	decoded := *s.chain.Description
	decoded.Decode = nil
	row := ledger.NewRow(&decoded, s.chain.Table())
	return func(position int) (*ledger.Row, error) {
		row.Index, row.Position = s.chain.Index(position), position
		p := s.places.At(row.Index)
		var packed []byte
		if start := int(p.offset - s.written); start >= 0 {
			packed = slices.Clone(s.pending[start : start+p.size])
		} else {
			packed = make([]byte, p.size)
			if _, err := s.file.ReadAt(packed, p.offset); err != nil {
				return nil, err
			}
		}
		record := new(formats.Record)
		unpack(packed, &record.Value)
		row.Load(record)
		return row, nil
	}
}

// pack is exact where JSON is not: for blobs, absent members and bytes that are not UTF-8.
func pack(dst []byte, v *formats.Value) []byte {
	dst = append(dst, byte(v.Kind))
	for _, text := range [][]byte{v.Name, v.Text} {
		dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
	}
	dst = binary.AppendUvarint(dst, uint64(len(v.Items)))
	for i := range v.Items {
		dst = pack(dst, &v.Items[i])
	}
	return dst
}

func unpack(packed []byte, v *formats.Value) (rest []byte) {
	v.Kind = formats.Kind(packed[0])
	rest = packed[1:]
	for _, text := range []*[]byte{&v.Name, &v.Text} {
		size, n := binary.Uvarint(rest)
		*text = rest[n:][:size:size]
		rest = rest[n:][size:]
	}
	count, n := binary.Uvarint(rest)
	v.Items = make([]formats.Value, count)
	rest = rest[n:]
	for i := range v.Items {
		rest = unpack(rest, &v.Items[i])
	}
	return rest
}
