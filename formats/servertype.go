package formats

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"
	"golang.org/x/text/encoding/charmap"
)

// columnType is a server's column type, as far as it decides what a value is and whether it is stored as it stands.
type columnType struct {
	name  qualifiedName
	class typeClass
	// limit is the most bits of an integer, or the most bytes of a text. 0 is no limit.
	limit int
	// sizes and labels are what stands in brackets after the name.
	sizes                         []int
	labels                        []string
	charset                       string
	notNull, unsigned, mustBeJSON bool
	// respells is set if the server keeps a value's meaning, or only most of it, and not its text.
	respells bool
}

type typeClass uint8

const (
	unknownType typeClass = iota
	anyText
	blobType
	byteaType
	enumType
	integerType
	floatType
	decimalType
	booleanType
	timeType
)

var typeNames = []struct {
	names string
	columnType
}{
	{"longtext varchar char character citext xml", columnType{class: anyText}},
	{"inet cidr macaddr interval tsvector vector bit", columnType{class: anyText}},
	{"text", columnType{class: anyText, limit: 1<<16 - 1}},
	{"mediumtext", columnType{class: anyText, limit: 1<<24 - 1}},
	{"tinytext", columnType{class: anyText, limit: 255}},
	{"uuid", columnType{class: anyText, limit: 36}},
	{"json jsonb", columnType{class: anyText, mustBeJSON: true, respells: true}},
	{"longblob varbinary binary", columnType{class: blobType}},
	{"blob", columnType{class: blobType, limit: 1<<16 - 1}},
	{"mediumblob", columnType{class: blobType, limit: 1<<24 - 1}},
	{"tinyblob", columnType{class: blobType, limit: 255}},
	{"bytea", columnType{class: byteaType}},
	{"enum", columnType{class: enumType}},
	{"tinyint", columnType{class: integerType, limit: 8}},
	{"smallint", columnType{class: integerType, limit: 16}},
	{"mediumint", columnType{class: integerType, limit: 24}},
	{"int integer serial", columnType{class: integerType, limit: 32}},
	{"bigint bigserial", columnType{class: integerType, limit: 64}},
	{"double", columnType{class: floatType}},
	{"real float", columnType{class: floatType, limit: 32, respells: true}},
	{"numeric decimal", columnType{class: decimalType}},
	{"boolean", columnType{class: booleanType}},
	{"timestamp timestamptz datetime date time", columnType{class: timeType, respells: true}},
}

func (c *columnType) classify(dialect sqlDialect) {
	name := c.name.name
	ofExtension := name == "citext" || name == "vector"
	for _, known := range typeNames {
		if (c.name.schema == "" || ofExtension) && slices.Contains(strings.Fields(known.names), name) {
			c.class, c.limit = known.class, known.limit
			c.mustBeJSON, c.respells = known.mustBeJSON, known.respells
		}
	}
	postgres := dialect == postgresDialect
	switch {
	case postgres && name == "text":
		c.limit = 0
	case postgres && name == "json":
		c.respells = false
	case c.class == floatType && len(c.sizes) == 2, c.class == decimalType && c.sizes != nil:
		c.class = decimalType
		c.respells = true
	case c.class == timeType && c.sizes == nil && !postgres:
		c.sizes = []int{0}
	}
}

// give gives a cell the kind that its column has.
func (c *columnType) give(cell *Value) {
	cell.Converted = c.respells
	if cell.Kind != String {
		return
	}
	switch c.class {
	case integerType, floatType, decimalType:
		number, isNumber := ParseNumber(cell.Text)
		if isNumber {
			cell.Kind, cell.Text = Number, number.Text
		}
	case booleanType:
		if cell.Is("t") || cell.Is("f") {
			cell.Kind, cell.Text = Bool, Boolean(cell.Is("t")).Text
		}
	case blobType:
		cell.Kind = Blob
	case byteaType:
		digits, isHex := bytes.CutPrefix(cell.Text, []byte(`\x`))
		blob, err := hex.AppendDecode(nil, digits)
		if isHex && err == nil {
			cell.Kind, cell.Text = Blob, blob
		}
	}
}

var serverTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)? ?(\d\d:\d\d:\d\d)?(\.\d{1,6})?([+-][\d:]+)?$`)

// keeps reports whether the column stores a value, which is not null, as it stands.
func (c *columnType) keeps(stored *Value) bool {
	cell := *stored
	c.give(&cell)
	text := cell.Text
	switch c.class {
	case integerType:
		var err error
		if c.unsigned {
			_, err = strconv.ParseUint(string(text), 10, c.limit)
		} else {
			_, err = strconv.ParseInt(string(text), 10, c.limit)
		}
		return err == nil
	case floatType, decimalType:
		return cell.Kind == Number && (!c.unsigned || text[0] != '-') && c.keepsDigits(text)
	case booleanType:
		return cell.Kind == Bool
	case enumType:
		return slices.Contains(c.labels, string(text))
	case byteaType:
		return cell.Kind == Blob
	case timeType:
		return c.keepsTime(text)
	}
	tooLong := c.limit > 0 && len(text) > c.limit ||
		c.sizes != nil && len(text) > c.sizes[0] && utf8.RuneCount(text) > c.sizes[0] && c.name.name != "vector"
	return !tooLong && (c.class == blobType || c.keepsCharacters(text)) &&
		(!c.mustBeJSON || new(Parser).Valid(text) == nil)
}

func (c *columnType) keepsDigits(number []byte) bool {
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(number, "-0"), []byte("."))
	if c.class == floatType {
		const mostInSingle = 9
		mantissa, _, _ := bytes.Cut(fraction, []byte("e"))
		return c.limit == 0 || len(bytes.Trim(slices.Concat(whole, mantissa), "0")) <= mostInSingle
	}
	if c.sizes == nil {
		return true
	}
	scale := 0
	if len(c.sizes) > 1 {
		scale = c.sizes[1]
	}
	return len(whole) <= c.sizes[0]-scale && len(fraction) <= scale && !bytes.ContainsAny(number, "eE")
}

func (c *columnType) keepsTime(text []byte) bool {
	parts := serverTime.FindSubmatch(text)
	if parts == nil {
		return false
	}
	hasDate, hasClock := parts[1] != nil, parts[2] != nil
	return hasDate == (c.name.name != "time") && hasClock == (c.name.name != "date") &&
		(c.sizes == nil || len(parts[3]) <= c.sizes[0]+len("."))
}

// keepsCharacters knows MySQL's usual character sets. Its latin1 is Windows-1252.
func (c *columnType) keepsCharacters(text []byte) bool {
	if c.charset == "" || c.charset == "utf8mb4" || ascii.Valid(text) {
		return true
	}
	return !bytes.ContainsFunc(text, func(r rune) bool {
		switch c.charset {
		case "utf8", "utf8mb3":
			return r > 0xFFFF
		case "latin1":
			_, kept := charmap.Windows1252.EncodeRune(r)
			return !kept
		}
		return r >= utf8.RuneSelf
	})
}
