package formats

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"

	"ledgerproof/internal/ask"
)

// The export comes from the party under audit, so everything has a limit.
const (
	MaxRecordSize     = 64 << 20 // bytes in one record, or in one value after decompression
	MaxValues         = 1 << 20  // values in one record
	MaxDepth          = 1000     // levels of nesting
	MaxNumberLength   = 5000     // characters in one number
	MaxExponentDigits = 4
	MaxColumns        = 2000
	MaxTables         = 10000

	// Compressed data may grow to FreeExpansion plus MaxExpansion times its size.
	FreeExpansion = 4 << 20
	MaxExpansion  = 200
)

// maxKeyColumns bounds the work for each row: it counts the columns of all a table's keys or indexes.
const maxKeyColumns = 128

// limitEvaluation bounds the time and the values with which SQLite evaluates a file's own expressions.
func limitEvaluation(conn *sqlite3.Conn, f *File, size int64) (end func()) {
	ctx, cancel := context.WithTimeout(f.ctx, time.Duration(10+size>>20)*time.Second)
	outer := conn.SetInterrupt(ctx)
	length := conn.Limit(sqlite3.LIMIT_LENGTH, int(min(MaxRecordSize, 4*size+1<<16)))
	return func() {
		conn.Limit(sqlite3.LIMIT_LENGTH, length)
		conn.SetInterrupt(outer)
		cancel()
	}
}

// ErrLimit is wrapped by every error about input past a limit.
var ErrLimit = errors.New("past a limit")

func limitError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrLimit, fmt.Sprintf(format, args...))
}

var (
	errLargeRecord  = limitError("a record is larger than %d MiB", MaxRecordSize>>20)
	errManyValues   = limitError("a record holds more than %d values", MaxValues)
	errDeep         = limitError("values are nested more than %d deep", MaxDepth)
	errLongNumber   = limitError("a number has more than %d characters", MaxNumberLength)
	errLongExponent = limitError("a number's exponent has more than %d digits", MaxExponentDigits)
	errManyColumns  = limitError("a row has more than %d columns", MaxColumns)
	errManyTables   = limitError("the file has more than %d tables or members", MaxTables)
	errExpansion    = limitError("compressed data expands to more than %d times its size; "+
		"if you trust it, unpack it first", MaxExpansion)
	errDense = limitError("a record holds far more values than the compressed file has bytes; " +
		"if you trust it, unpack it first")

	errNotUTF8 = ask.For(ask.Encoding, errors.New("the text is not UTF-8; name its encoding, such as windows-1252"))
	errNotText = ask.For(ask.Encoding,
		errors.New("this is neither a SQLite database nor UTF-8 text; if it is text, name its encoding"))
	errCutOff = errors.New("the file is cut off; ask for a complete copy")
)

func atLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }

// MaxUnpacked is how far one compressed value in the file may expand.
func (f *File) MaxUnpacked() int64 {
	return min(MaxRecordSize, FreeExpansion+MaxExpansion*f.storedSize)
}

// checkDensity keeps a tiny compressed file from filling memory with values, of which each takes 80 bytes.
func (f *File) checkDensity(text []byte) error {
	most := int64(blockSize) + 2*f.storedSize
	if int64(len(text)) <= most {
		return nil
	}
	if values := bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("[")); int64(values) > most/2 {
		return errDense
	}
	return nil
}
