package formats

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
)

// FullTextIndex is an SQLite full-text index, which is a second copy of the words of some table.
type FullTextIndex struct {
	Name string
	// Parts are the tables that hold its words in a packed form. Text of its own is in an ordinary table.
	Parts []*Table
	// blocks is nil unless the index is of version 5.
	blocks *Table
}

// ErrFullText says that a full-text index cannot be made again from its text.
var ErrFullText = errors.New("the database has a full-text index that cannot be rebuilt here and would keep the " +
	"erased words: it is in a dump, is not FTS5, has a tokenizer of its own, or its text is in no table; " +
	"drop the index in a copy, erase that, and make the index again")

// FullTextIndexes finds the indexes among a database's tables, by the tables that SQLite keeps for them.
func FullTextIndexes(tables []*Table) (indexes []FullTextIndex) {
	for _, t := range tables {
		var index FullTextIndex
		var suffixes []string
		switch {
		case strings.HasSuffix(t.Name, "_data") && t.hasOnly("id", "block"):
			index = FullTextIndex{Name: strings.TrimSuffix(t.Name, "_data"), blocks: t}
			suffixes = []string{"_data", "_idx", "_docsize"}
		case strings.HasSuffix(t.Name, "_segments") && t.hasOnly("blockid", "block"):
			index = FullTextIndex{Name: strings.TrimSuffix(t.Name, "_segments")}
			suffixes = []string{"_segments", "_segdir", "_docsize", "_stat"}
		}
		for _, part := range tables {
			if slices.ContainsFunc(suffixes, func(suffix string) bool { return part.Named(index.Name + suffix) }) {
				index.Parts = append(index.Parts, part)
			}
		}
		if len(index.Parts) > 1 {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

func (t *Table) hasOnly(columns ...string) bool {
	return slices.EqualFunc(t.Columns, columns, func(c Column, name string) bool { return c.Name == name })
}

// IndexWords are the words that are stored in a full-text index.
type IndexWords struct {
	// Stored maps each word to whether it is stale: no current text gives it.
	Stored map[string]bool
	// Current is set if the index agrees with its text, and has no stale word.
	Current bool
}

// Words compares the index with one that is rebuilt in a private copy. A deletion only adds a mark to an
// index, and no query shows the deleted words, so they are read from its blocks. The error may be ErrFullText.
func (index FullTextIndex) Words() (_ IndexWords, err error) {
	d, isFile := index.Parts[0].File.reader.(*database)
	if !isFile || index.blocks == nil {
		return IndexWords{}, ErrFullText
	}
	w, err := newDatabaseRewriter(d)
	if err != nil {
		return IndexWords{}, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	if err := fts5.Register(w.copy.conn); err != nil {
		return IndexWords{}, err
	}
	words := IndexWords{Stored: map[string]bool{}}
	if err := index.eachWord(w.copy.conn, func(word string) { words.Stored[word] = true }); err != nil {
		return IndexWords{}, damaged(err)
	}
	name := QuoteName(index.Name)
	words.Current = w.copy.conn.Exec("INSERT INTO "+name+"("+name+", rank) VALUES('integrity-check', 1)") == nil
	if index.rebuild(w.copy.conn) != nil || w.copy.conn.Exec("COMMIT") != nil {
		return IndexWords{}, ErrFullText
	}
	err = index.eachWord(w.copy.conn, func(word string) { words.Stored[word] = false })
	for _, stale := range words.Stored {
		words.Current = words.Current && !stale
	}
	return words, damaged(err)
}

func (index FullTextIndex) rebuild(conn *sqlite3.Conn) error {
	name := QuoteName(index.Name)
	return conn.Exec("INSERT INTO " + name + "(" + name + ") VALUES('rebuild')")
}

// eachWord reads the leaves. A block's id has its segment from bit 37 on, and zeros in bits 31 to 36 if it is a leaf.
func (index FullTextIndex) eachWord(conn *sqlite3.Conn, visit func(word string)) error {
	const leaves = " WHERE id >> 37 > 0 AND (id >> 31) & 63 = 0"
	stmt, _, err := conn.Prepare("SELECT block FROM " + QuoteName(index.blocks.Name) + leaves)
	if err != nil {
		return err
	}
	for stmt.Step() {
		eachWordInLeaf(stmt.ColumnRawBlob(0), visit)
	}
	return errors.Join(stmt.Err(), stmt.Close())
}

// eachWordInLeaf reads as far as a leaf is sound. Its header says where a list of distances between its terms starts.
// Each term but the first shares a prefix with the one before. A term's first byte is '0' if it is a whole word.
func eachWordInLeaf(leaf []byte, visit func(word string)) {
	const header = 4
	if len(leaf) < header {
		return
	}
	distances := leaf[min(int(binary.BigEndian.Uint16(leaf[2:])), len(leaf)):]
	var term []byte
	for at := 0; len(distances) > 0; {
		at += takeVarint(&distances)
		rest := leaf[min(at, len(leaf)):]
		shared := 0
		if term != nil {
			shared = takeVarint(&rest)
		}
		size := takeVarint(&rest)
		if shared > len(term) || size > len(rest) || shared+size == 0 {
			return
		}
		term = append(term[:shared], rest[:size]...)
		if term[0] == '0' {
			visit(string(term[1:]))
		}
	}
}

// takeVarint takes one of SQLite's numbers, of at most four bytes, off the start of data.
func takeVarint(data *[]byte) (n int) {
	for i := 0; i < 4 && len(*data) > 0; i++ {
		b := (*data)[0]
		*data = (*data)[1:]
		n = n<<7 | int(b&0x7f)
		if b < 0x80 {
			break
		}
	}
	return n
}

// rebuildIndexes runs last, since SQLite guards an index's own text once it knows the module.
func (w *databaseRewriter) rebuildIndexes() error {
	if len(w.indexes) == 0 || len(w.statements) == 0 {
		return nil
	}
	if err := fts5.Register(w.copy.conn); err != nil {
		return err
	}
	for _, index := range w.indexes {
		if index.rebuild(w.copy.conn) != nil {
			return ErrFullText
		}
	}
	return nil
}
