package formats

import "github.com/ncruces/go-sqlite3"

// UniqueColumns reports, for each column, whether a unique index or key may cover it.
// A dump's constraints are not read, so any of its columns may be covered.
func (t *Table) UniqueColumns() ([]bool, error) {
	const indexName, isUnique, columnPlace, expression = 1, 2, 1, -2
	unique := make([]bool, len(t.Columns))
	d, isFile := t.File.reader.(*database)
	all := !isFile && t.Container.Traits().WholeTables
	var indexes []string
	var err error
	if isFile {
		err = d.query("PRAGMA index_list("+QuoteName(t.Name)+")", func(s *sqlite3.Stmt) {
			if s.ColumnBool(isUnique) {
				indexes = append(indexes, s.ColumnText(indexName))
			}
		})
	}
	for i := 0; i < len(indexes) && err == nil; i++ {
		err = d.query("PRAGMA index_info("+QuoteName(indexes[i])+")", func(s *sqlite3.Stmt) {
			place := s.ColumnInt(columnPlace)
			all = all || place == expression
			if place >= 0 && place < len(unique) {
				unique[place] = true
			}
		})
	}
	for i := range unique {
		unique[i] = unique[i] || all
	}
	return unique, damaged(err)
}
