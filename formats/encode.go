package formats

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/ncruces/go-sqlite3"
)

// CellText returns v as the text of a table cell: nothing for null, JSON for
// an object or array, and hex digits for a blob. It may share v's memory.
func CellText(v *Value) []byte {
	switch v.Kind {
	case Absent, Null:
		return nil
	case Object, Array:
		return AppendJSON(nil, v)
	case Blob:
		return hex.AppendEncode(nil, v.Text)
	}
	return v.Text
}

// AppendCSVCell appends v as one cell of a row with this delimiter, quoted
// where it must be. Unlike encoding/csv it keeps every line end as it is.
// It adds no guarding apostrophe: see RunsAsFormula.
func AppendCSVCell(dst []byte, v *Value, delimiter byte) []byte {
	text := CellText(v)
	for _, special := range [...]byte{'"', delimiter, '\n', '\r'} {
		if bytes.IndexByte(text, special) >= 0 {
			return appendQuoted(dst, text, '"')
		}
	}
	return append(dst, text...)
}

// RunsAsFormula reports whether a spreadsheet would run v, read from a CSV cell.
func RunsAsFormula(v *Value) bool {
	if v.Kind != String || len(v.Text) == 0 {
		return false
	}
	c := v.Text[0]
	return (c == '=' || c == '+' || c == '-' || c == '@') && !isJSONNumber(v.Text)
}

func appendQuoted(dst, text []byte, quote byte) []byte {
	dst = append(dst, quote)
	for {
		i := bytes.IndexByte(text, quote)
		if i < 0 {
			return append(append(dst, text...), quote)
		}
		dst, text = append(append(dst, text[:i+1]...), quote), text[i+1:]
	}
}

// AppendSQLLiteral appends v as a value of a dump's INSERT, on one line.
// It stores what Bind stores.
func AppendSQLLiteral(dst []byte, v *Value) []byte {
	switch v.Kind {
	case Absent, Null:
		return append(dst, "NULL"...)
	case Bool:
		if v.True() {
			return append(dst, '1')
		}
		return append(dst, '0')
	case Blob:
		return append(hex.AppendEncode(append(dst, "X'"...), v.Text), '\'')
	case Number:
		if spelling, ok := sqlNumbers[string(v.Text)]; ok {
			return append(dst, spelling...)
		}
		return append(dst, v.Text...)
	}
	return appendSQLText(dst, CellText(v))
}

// SQL has no word for an infinity, and SQLite would turn NaN into NULL.
var sqlNumbers = map[string]string{"Infinity": "9.0e+999", "-Infinity": "-9.0e+999", "NaN": "'NaN'"}

// appendSQLText spells the characters that the sqlite3 shell does not read
// back with replace(), which every version of it knows.
func appendSQLText(dst, text []byte) []byte {
	var closing []byte
	for i, control := range []byte("\n\r\x00") {
		if bytes.IndexByte(text, control) < 0 {
			continue
		}
		marker := []byte{'\\', "nrz"[i]}
		if bytes.Contains(text, marker) {
			digest := sha256.Sum256(text) // no text holds its own digest
			marker = hex.AppendEncode(marker, digest[:16])
		}
		dst, text = append(dst, "replace("...), bytes.ReplaceAll(text, []byte{control}, marker)
		closing = fmt.Appendf(nil, ",'%s',char(%d))%s", marker, control, closing)
	}
	return append(appendQuoted(dst, text, '\''), closing...)
}

// Bind sets a statement's parameter, counted from 1, to v. SQLite lacks some
// kinds: a boolean becomes 0 or 1, and NaN, an object or an array becomes text.
func Bind(stmt *sqlite3.Stmt, parameter int, v *Value) error {
	switch v.Kind {
	case Absent, Null:
		return stmt.BindNull(parameter)
	case Bool:
		return stmt.BindBool(parameter, v.True())
	case Blob:
		return stmt.BindBlob(parameter, notNil(v.Text))
	case Number:
		if v.PlainInteger() {
			if n, fits := v.Int(); fits {
				return stmt.BindInt64(parameter, n)
			}
		}
		if f, _ := v.Float(); !math.IsNaN(f) {
			return stmt.BindFloat(parameter, f)
		}
	}
	return stmt.BindRawText(parameter, notNil(CellText(v)))
}

// notNil keeps an empty value from being bound as NULL.
func notNil(text []byte) []byte {
	if text == nil {
		return []byte{}
	}
	return text
}
