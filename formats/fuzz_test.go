package formats

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"
)

func libraryJSON(text []byte) (v any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&v)
	return v, err
}

func FuzzJSONAgainstEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1.50,-0,1e9,true,null],"é\ud83d\udc4d":"\ud800x\"\\\/\b<\u007f"}`, `{"a":NaN}`, `[1,]`, `{"a":1,"a":2} `} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		original := bytes.Clone(text)
		v, err := new(Parser).Parse(text)
		if !bytes.Equal(text, original) {
			t.Fatal("the text was changed")
		}
		if errors.Is(err, ErrLimit) || !utf8.Valid(text) || bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Infinity")) {
			return
		}
		if (err == nil) != json.Valid(text) || (err == nil) != (new(Parser).Valid(text) == nil) {
			t.Fatalf("got %v, and the library disagrees", err)
		}
		if err == nil {
			want, _ := libraryJSON(text)
			if got, err := libraryJSON(AppendJSON(nil, &v)); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v, %v; want %v", got, err, want)
			}
		}
	})
}

func FuzzStringsAgainstEncodingJSON(f *testing.F) {
	f.Add("eight by\x7fte <é>\u2028 \"👍\" \\\b\x00")
	for c := range rune(0x100) {
		f.Add(strings.Repeat("x", int(c%11)) + string(c) + "eight by")
	}
	f.Fuzz(func(t *testing.T, text string) {
		for escapes := EscapeLeast; escapes <= EscapeOldHTML; escapes++ {
			quoted := AppendString(nil, []byte(text), escapes)
			if want, _ := json.Marshal(text); utf8.ValidString(text) && escapes == EscapeHTML && !bytes.Equal(quoted, want) {
				t.Fatalf("got %s, want %s", quoted, want)
			}
			if back, err := libraryJSON(quoted); utf8.ValidString(text) && (err != nil || back != text) {
				t.Fatalf("%s reads back as %q, %v", quoted, back, err)
			}
			if escapes == EscapeNonASCII && utf8.ValidString(text) && slices.Max(quoted) >= 0x7F {
				t.Fatalf("%s is not ASCII", quoted)
			}
		}
	})
}

func FuzzCSVAgainstEncodingCSV(f *testing.F) {
	f.Add("a,\"b \"\"c\"\"\nd\",,\"\"\nnext")
	f.Fuzz(func(t *testing.T, text string) {
		cells, _, err := splitRow(&Batch{data: []byte(text)}, 0, ',', false)
		// The library drops CR before LF and skips blank lines.
		want, libraryErr := csv.NewReader(strings.NewReader(text)).Read()
		if libraryErr != nil || strings.Contains(text, "\r") || text[0] == '\n' || errors.Is(err, ErrLimit) {
			return
		}
		if err != nil || !slices.EqualFunc(cells, want, func(cell Value, text string) bool { return cell.Is(text) }) {
			t.Fatalf("got %v, %v; want %q", cells, err, want)
		}
	})
}

func FuzzSQLLiteralsAgainstSQLite(f *testing.F) {
	for _, seed := range []string{`'it''s'`, `replace(replace('a\r\nb','\r',char(13)),'\n',char(10))`, `unistr('\u000a\\é')`, `X'00ff'`, `NULL`, `-1.0e+16`,
		`replace(NULL,'a','b')`, `replace(1.50,'a','b')`, `unistr(NULL)`} {
		f.Add(seed)
	}
	conn, err := sqlite3.Open(":memory:")
	if err != nil {
		f.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	f.Fuzz(func(t *testing.T, literal string) {
		p := sqlParser{Batch: &Batch{data: []byte(literal + ")")}}
		kind, text := p.literal(0)
		if p.err != nil || p.at != len(literal) || kind == Number || strings.Contains(literal, "\x00") || !utf8.ValidString(literal) || !utf8.Valid(text) {
			return
		}
		stmt, _, err := conn.Prepare("SELECT " + literal)
		if err != nil {
			t.Fatalf("SQLite refuses it: %v", err)
		}
		defer func() { _ = stmt.Close() }()
		types := map[Kind]sqlite3.Datatype{Null: sqlite3.NULL, String: sqlite3.TEXT, Blob: sqlite3.BLOB}
		if !stmt.Step() || stmt.ColumnType(0) != types[kind] || !bytes.Equal(stmt.ColumnRawBlob(0), text) {
			t.Fatalf("got %v %q, and SQLite %q, %v", types[kind], text, stmt.ColumnRawBlob(0), stmt.Err())
		}
	})
}

// Whatever a text file holds, small blocks must give what one large block gives.
func FuzzFiles(f *testing.F) {
	for _, seed := range []string{
		`[{"a":[{"a":1},{"a":2}]},{"a":"},{\"a\""},{"a":NaN},{"a":-Infinity},{"b":2}]`,
		`{"x":1,"rows":[{"a":1},{"a":2},{"a":3},{"a":4},{"a":5}],"y":[]}`,
		"title\nid,n\n1,\"2\n3\"\n4,5\r\n6,7\n8,\"\"\"\"\n10,11\n12,13\n",
		"BEGIN;\nCREATE TABLE t(a,b);\nINSERT INTO t VALUES(1,'\nINSERT INTO ');\n-- c\nINSERT INTO t VALUES(2,x'00'),(3,NULL);\nCOMMIT;\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		path := saved(t, content)
		want, wantErr := readTable(path, "*", Options{})
		withBlockSize(t, 16)
		got, err := readTable(path, "*", Options{})
		if errors.Is(err, ErrInternal) || (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}
