package match

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func codeUnits(r rune) []uint16 { return utf16.AppendRune(nil, r) }

// wideLength counts the bytes at the start of data that can be UTF-16 in Latin letters or the list's scripts.
func (s *Searcher) wideLength(data []byte, order byteOrder) (n int) {
	for ; n+2 <= len(data); n += 2 {
		unit := order.Uint16(data[n:])
		if unit == 0 || !s.pages[unit>>8] {
			break
		}
	}
	return n
}

// searchUTF16 searches each stretch of UTF-16, which may start at any byte and have either order.
func (s *Searcher) searchUTF16(data []byte, l layer) (edits []edit) {
	shortest := 2 * min(s.shortest, minCharacters)
	if s.nonLatin {
		shortest = 2 * minIdeographs
	}
	for at := 0; at+shortest <= len(data); at++ {
		if !s.pages[data[at]] && !s.pages[data[at+1]] {
			continue
		}
		var order byteOrder = binary.LittleEndian
		size := s.wideLength(data[at:], order)
		big := s.wideLength(data[at:], binary.BigEndian)
		if big > size {
			order, size = binary.BigEndian, big
		}
		if size < shortest {
			continue
		}
		// Latin text reads nearly the same in the other order, from the next byte. The longer or aligned one is right.
		next := s.wideLength(data[at+1:], binary.BigEndian)
		isShifted := order == byteOrder(binary.LittleEndian) && (next > size || next == size && at%2 == 1)
		if l.unused && order == byteOrder(binary.LittleEndian) && next >= size {
			s.searchWide(data[at:at+size], order, l)
			continue
		}
		if !isShifted {
			edits = append(edits, shifted(s.searchWide(data[at:at+size], order, l), at)...)
			at += size - 2
		}
	}
	return edits
}

func (s *Searcher) searchWide(data []byte, order byteOrder, l layer) []edit {
	text := s.room()
	for at := 0; at < len(data); at += 2 {
		r := rune(order.Uint16(data[at:]))
		if utf16.IsSurrogate(r) && at+4 <= len(data) {
			pair := utf16.DecodeRune(r, rune(order.Uint16(data[at+2:])))
			if pair != utf8.RuneError {
				r = pair
				at += 2
			}
		}
		text = utf8.AppendRune(text, r)
	}
	l.guessed = false
	edits := s.descend("UTF-16", text, l)
	if len(edits) == 0 {
		return nil
	}
	var now []byte
	for _, unit := range utf16.Encode([]rune(string(apply(text, edits)))) {
		now = order.AppendUint16(now, unit)
	}
	return []edit{{0, len(data), now}}
}
