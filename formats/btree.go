package formats

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
)

// treeWalk reads one b-tree in key order, by https://www.sqlite.org/fileformat2.html.
// It can only accept: whatever it finds wrong or does not know, SQLite decides.
type treeWalk struct {
	*pages
	levels  [][]byte // a page for each depth
	payload []byte
	// row sees each row of a table, and entry each entry of an index.
	row   func(rowid int64, record []byte) bool
	entry func(record []byte) bool
	// floor is the key that every later rowid must exceed.
	floor   int64
	started bool
	// allowance ends a walk of cells that overlap.
	allowance int64
}

// maxTreeDepth is SQLite's own limit.
const maxTreeDepth = 20

func (w *treeWalk) visit(number uint32, depth int) bool {
	if depth == len(w.levels) {
		w.levels = append(w.levels, make([]byte, w.size))
	}
	page := w.levels[depth]
	if number < 2 || depth == maxTreeDepth || w.reach(page, number) != nil {
		return false
	}
	const indexTree, tableTree = 2, 5
	kind, leaf := page[0]&^leafPage, page[0]&leafPage != 0
	count, pointers := int(binary.BigEndian.Uint16(page[3:])), page[12:w.usable]
	if leaf {
		pointers = page[8:w.usable]
	}
	if w.row != nil && kind != tableTree || w.row == nil && kind != indexTree {
		return false
	}
	if 2*count > len(pointers) || count == 0 && (depth > 0 || !leaf) {
		return false
	}
	for i := range count {
		start := int(binary.BigEndian.Uint16(pointers[2*i:]))
		if start+4 > w.usable {
			return false
		}
		cell := page[start:w.usable]
		if !leaf {
			if !w.visit(binary.BigEndian.Uint32(cell), depth+1) {
				return false
			}
			cell = cell[4:]
		}
		if !w.visitCell(cell, leaf) {
			return false
		}
	}
	return leaf || w.visit(binary.BigEndian.Uint32(page[8:]), depth+1)
}

func (w *treeWalk) visitCell(cell []byte, leaf bool) bool {
	if isPadded(cell) {
		return false
	}
	first, n := varint(cell)
	if w.row == nil {
		record, ok := w.record(cell[n:], first, (w.usable-12)*64/255-23)
		return ok && w.entry(record)
	}
	if !leaf {
		// A look-up by rowid trusts this key: all rows before it are at most that, and all after it above.
		inOrder := !w.started || int64(first) >= w.floor
		w.floor, w.started = int64(first), true
		return inOrder
	}
	rowid, m := varint(cell[n:])
	if w.started && int64(rowid) <= w.floor {
		return false
	}
	w.floor, w.started = int64(rowid), true
	record, ok := w.record(cell[n+m:], first, w.usable-35)
	return ok && w.row(int64(rowid), record)
}

// isPadded reports whether a size has leading zeros, or is missing.
// SQLite writes none such, and its look-ups read them in another way than its scans.
func isPadded(size []byte) bool { return len(size) == 0 || size[0] == 0x80 }

// record returns a cell's payload, of which the page holds at most so many bytes.
func (w *treeWalk) record(cell []byte, size uint64, most int) ([]byte, bool) {
	if size > uint64(min(w.allowance, MaxRecordSize)) {
		return nil, false
	}
	w.allowance -= int64(size)
	if size <= uint64(min(most, len(cell))) {
		return cell[:size], true
	}
	local := w.localSize(size, most)
	if local+4 > len(cell) {
		return nil, false
	}
	w.payload = append(w.payload[:0], cell[:local]...)
	for next := cell[local:]; len(w.payload) < int(size); next = w.overflow {
		if w.reach(w.overflow, binary.BigEndian.Uint32(next)) != nil {
			return nil, false
		}
		w.payload = append(w.payload, w.overflow[4:w.usable]...)
	}
	return w.payload[:size], true
}

// localSize is how much of a payload that is too long for its page stays there.
func (p *pages) localSize(size uint64, most int) int {
	least := (p.usable-12)*32/255 - 23
	local := least + int((size-uint64(least))%uint64(p.usable-4))
	if local > most {
		return least
	}
	return local
}

// field is a value of a record, as it is stored.
type field struct {
	serial uint64
	data   []byte
}

var serialSizes = [12]int{0, 1, 2, 3, 4, 6, 8, 8, 0, 0, math.MaxInt, math.MaxInt}

// splitRecord appends the first fields of a record, and returns the bytes after them.
func splitRecord(fields []field, record []byte, most int) (_ []field, rest []byte, ok bool) {
	headerSize, at := varint(record)
	if isPadded(record) || headerSize < uint64(at) || headerSize > uint64(len(record)) {
		return fields, nil, false
	}
	rest = record[headerSize:]
	for at < int(headerSize) && len(fields) < most {
		serial, n := uint64(record[at]), 1
		if serial >= 0x80 {
			serial, n = varint(record[at:])
		}
		size := (serial - 12) / 2
		if serial < 12 {
			size = uint64(serialSizes[serial])
		}
		if size > uint64(len(rest)) || isPadded(record[at:]) {
			return fields, nil, false
		}
		fields = append(fields, field{serial, rest[:size]})
		rest = rest[size:]
		at += n
	}
	return fields, rest, at <= int(headerSize)
}

// The classes of value, in the order in which SQLite sorts them.
const (
	nullClass = iota
	numberClass
	textClass
	blobClass
)

const floatSerial = 7

func (f field) class() int {
	switch {
	case f.serial == 0:
		return nullClass
	case f.serial < 12:
		return numberClass
	}
	return blobClass - int(f.serial%2)
}

func (f field) isInteger() bool { return f.class() == numberClass && f.serial != floatSerial }

// number returns a number as an integer if it is whole, since SQLite stores 2.0 either way.
func (f field) number() (whole int64, fraction float64, isWhole bool) {
	if len(f.data) == 0 {
		return int64(f.serial) - 8, 0, true
	}
	whole = int64(int8(f.data[0]))
	for _, c := range f.data[1:] {
		whole = whole<<8 | int64(c)
	}
	if f.serial != floatSerial {
		return whole, 0, true
	}
	fraction = math.Float64frombits(uint64(whole))
	if fraction == math.Trunc(fraction) && fraction >= math.MinInt64 && fraction < 1<<63 {
		return int64(fraction), 0, true
	}
	return whole, fraction, false
}

// compare orders two fields under the collation BINARY.
func (f field) compare(other field) int {
	if order := f.class() - other.class(); order != 0 {
		return order
	}
	if f.class() != numberClass {
		return bytes.Compare(f.data, other.data)
	}
	a, x, aWhole := f.number()
	b, y, bWhole := other.number()
	switch {
	case aWhole && bWhole:
		return cmp.Compare(a, b)
	case aWhole:
		x = float64(a)
	case bWhole:
		y = float64(b)
	}
	return cmp.Compare(x, y)
}

// fold mixes a field into a hash. The secrets are new in every process, so nobody can prepare a collision.
func (f field) fold(sum uint64) uint64 {
	if class := f.class(); class != numberClass {
		return mix(sum, maphash.Bytes(keySeed, f.data), class)
	}
	number, _, isWhole := f.number()
	if isWhole {
		return foldInteger(sum, number)
	}
	return mix(sum, uint64(number), floatSerial)
}

func foldInteger(sum uint64, n int64) uint64 { return mix(sum, uint64(n), numberClass) }

// mix is two keyed multiplications, which cost far less than a call of maphash.
func mix(sum, value uint64, kind int) uint64 {
	high, low := bits.Mul64(sum^secrets[0], value^secrets[1])
	high, low = bits.Mul64(high^secrets[2]^uint64(kind), low^secrets[3])
	return high ^ low
}

var secrets = [4]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()}
