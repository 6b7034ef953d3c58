package formats

import (
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// Definitions returns the SQL of a database file's triggers and views, with
// single spaces and in the order of their names. Other containers have none.
func (f *File) Definitions() (definitions []string, err error) {
	d, isDatabase := f.reader.(*database)
	if !isDatabase {
		return nil, nil
	}
	const query = "SELECT sql FROM sqlite_schema WHERE lower(type) IN ('trigger', 'view') ORDER BY name"
	err = d.query(query, func(s *sqlite3.Stmt) {
		definitions = append(definitions, strings.Join(strings.Fields(s.ColumnText(0)), " "))
	})
	return definitions, damaged(err)
}
