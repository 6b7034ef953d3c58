package formats

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/text/encoding/unicode"
)

// pages finds the bytes of a database that no table or index uses. SQLite has
// no call for that, so it follows https://www.sqlite.org/fileformat2.html.
// Whatever the trees do not reach is free, whether the freelist has it or not.
type pages struct {
	content      *io.SectionReader
	visit        func(Leftover)
	size, usable int
	utf16        bool
	endianness   unicode.Endianness
	reached      []bool // by page number
	cells        [][2]int
	overflow     []byte
}

const databaseHeader = 100

var errPages = damaged(sqlite3.CORRUPT)

func newPages(content *io.SectionReader, visit func(Leftover)) (*pages, error) {
	const pageSize, reserved, textEncoding = 16, 20, 59
	header := make([]byte, databaseHeader)
	if _, err := content.ReadAt(header, 0); err != nil {
		return nil, errPages
	}
	// The size 65536 is stored as 1.
	p := &pages{content: content, visit: visit, size: int(header[pageSize])<<8 | int(header[pageSize+1])<<16}
	p.usable = p.size - int(header[reserved])
	if p.usable < 480 {
		return nil, errPages
	}
	p.utf16, p.endianness = header[textEncoding] > 1, header[textEncoding] == 2
	p.reached, p.overflow = make([]bool, (content.Size()+int64(p.size)-1)/int64(p.size)+1), make([]byte, p.size)
	return p, nil
}

func (p *pages) offset(number uint32) int64 { return (int64(number) - 1) * int64(p.size) }

func (p *pages) read(page []byte, number uint32) error {
	if n, _ := p.content.ReadAt(page, p.offset(number)); n < len(page) {
		return errPages
	}
	return nil
}

// reach reads a page that is in use. None can be so twice.
func (p *pages) reach(page []byte, number uint32) error {
	if int64(number) >= int64(len(p.reached)) || p.reached[number] {
		return errPages
	}
	p.reached[number] = true
	return p.read(page, number)
}

func (p *pages) walk(roots []uint32) error {
	page := make([]byte, p.size)
	queue := slices.DeleteFunc(roots, func(root uint32) bool { return root == 0 })
	for len(queue) > 0 {
		if err := p.reach(page, queue[0]); err != nil {
			return err
		}
		children, err := p.treePage(page, queue[0])
		if err != nil {
			return err
		}
		queue = append(queue[1:], children...)
	}
	for number := uint32(1); int(number) < len(p.reached); number++ {
		if !p.reached[number] {
			p.freePage(page, number)
		}
	}
	return nil
}

// freePage shows a free page with the start of the one that it overflowed into, if it ever did.
func (p *pages) freePage(page []byte, number uint32) {
	n, _ := p.content.ReadAt(page, p.offset(number)) // the last may be cut
	text := page[:n]
	if next := binary.BigEndian.Uint32(
		page,
	); n == p.size && int64(next) < int64(len(p.reached)) && !p.reached[next] &&
		p.read(p.overflow, next) == nil {
		text = slices.Concat(page[:p.usable], p.overflow[4:min(seam, p.usable)], page[p.usable:])
	}
	p.show(FreePages, fmt.Sprint("page ", number), text)
}

// The bits of a tree page's first byte.
const (
	tablePage = 1
	leafPage  = 8
)

// treePage shows what lies between a page's cells, and returns the pages below it.
func (p *pages) treePage(page []byte, number uint32) (children []uint32, err error) {
	header := 0
	if number == 1 {
		header = databaseHeader
	}
	kind, count, pointers := page[header], int(binary.BigEndian.Uint16(page[header+3:])), header+8
	if kind&leafPage == 0 {
		children, pointers = append(children, binary.BigEndian.Uint32(page[pointers:])), pointers+4
	}
	if pointers+2*count > p.usable {
		return nil, errPages
	}
	p.cells = append(p.cells[:0], [2]int{p.size, p.size})
	for i := range count {
		start := int(binary.BigEndian.Uint16(page[pointers+2*i:]))
		if start+4 > p.usable {
			return nil, errPages
		}
		if kind&leafPage == 0 {
			children = append(children, binary.BigEndian.Uint32(page[start:]))
		}
		size, err := p.cell(page[start:p.usable], kind)
		if err != nil {
			return nil, err
		}
		p.cells = append(p.cells, [2]int{start, start + size})
	}
	slices.SortFunc(p.cells, func(a, b [2]int) int { return a[0] - b[0] })
	at := pointers + 2*count
	for _, cell := range p.cells {
		if cell[0] > at {
			p.show(UnusedSpace, fmt.Sprint("page ", number), page[at:cell[0]])
		}
		at = max(at, cell[1])
	}
	return children, nil
}

// cell returns the size of the cell that text starts with, and follows its overflow.
func (p *pages) cell(text []byte, kind byte) (size int, err error) {
	if kind&leafPage == 0 {
		size = 4
	}
	payload, n := varint(text[size:])
	size += n
	most, least := (p.usable-12)*64/255-23, (p.usable-12)*32/255-23
	if kind&tablePage != 0 {
		if kind&leafPage == 0 {
			return size, nil // that number was a rowid, and there is no payload
		}
		_, n = varint(text[size:])
		size, most = size+n, p.usable-35
	}
	if payload <= uint64(most) {
		return size + int(payload), nil
	}
	local := least + int((payload-uint64(least))%uint64(p.usable-4))
	if local > most {
		local = least
	}
	size += local + 4
	if size > len(text) {
		return 0, errPages
	}
	return size, p.followOverflow(binary.BigEndian.Uint32(text[size-4:]), payload-uint64(local))
}

func (p *pages) followOverflow(number uint32, left uint64) error {
	for left > 0 {
		if err := p.reach(p.overflow, number); err != nil {
			return err
		}
		used := min(left, uint64(p.usable-4))
		p.show(UnusedSpace, fmt.Sprint("page ", number), p.overflow[4+used:])
		number, left = binary.BigEndian.Uint32(p.overflow), left-used
	}
	return nil
}

// varint reads SQLite's kind, which is big-endian and at most nine bytes long.
func varint(text []byte) (value uint64, size int) {
	for i, c := range text {
		if i == 8 {
			return value<<8 | uint64(c), 9
		}
		value = value<<7 | uint64(c&0x7f)
		if c < 0x80 {
			return value, i + 1
		}
	}
	return value, len(text)
}
