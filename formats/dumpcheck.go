package formats

import (
	"errors"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// plainCalls may stand before a bracket in a plain expression.
var plainCalls = strings.Fields(`and or not in is between case when then else like glob cast
	abs coalesce ifnull nullif iif instr length lower upper ltrim rtrim trim substr substring typeof round min max
	json_valid json_type`)

// changingNames have a value that the row does not give.
var changingNames = []string{"rowid", "oid", "_rowid_", "current_date", "current_time", "current_timestamp"}

// isPlainExpression reports whether an expression is cheap, and gives the same for a row wherever it is evaluated.
func isPlainExpression(sql []byte) bool {
	const longest = 16 << 10
	if len(sql) > longest {
		return false
	}
	p := sqlParser{Batch: &Batch{data: sql}}
	for p.err == nil {
		if c := p.peek(); c == '\'' || !startsName(c) {
			p.skipToken()
			continue
		}
		name := p.nextName()
		if slices.Contains(changingNames, name) || p.peek() == '(' && !slices.Contains(plainCalls, name) {
			return false
		}
	}
	return true
}

// tryChecks has SQLite evaluate a table's CHECK constraints, on one row at a time, in an empty table in memory.
func tryChecks(t *Table, d *definition) (err error) {
	conn, err := openGuarded(":memory:", sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	defer limitEvaluation(conn, t.File, t.File.Source.Size())()
	name := QuoteName(t.Name)
	create, _, err := conn.Prepare("CREATE TABLE " + name + d.body)
	if err != nil {
		return err
	}
	err = errors.Join(create.Exec(), create.Close(), conn.Exec("PRAGMA foreign_keys=OFF; BEGIN"))
	if err != nil {
		return err
	}
	places := strings.TrimPrefix(strings.Repeat(",?", len(d.columns)), ",")
	insert, _, err := conn.Prepare("INSERT OR ABORT INTO " + name + " VALUES(" + places + ")")
	if err != nil {
		return err
	}
	defer func() { _ = insert.Close() }()
	empty, _, err := conn.Prepare("DELETE FROM " + name)
	if err != nil {
		return err
	}
	defer func() { _ = empty.Close() }()
	try := func(b *Batch) error {
		for _, record := range b.Records {
			for i := range record.Items {
				if err := Bind(insert, i+1, &record.Items[i]); err != nil {
					return err
				}
			}
			if err := errors.Join(insert.Exec(), empty.Exec()); err != nil {
				return err
			}
		}
		return nil
	}
	return t.scan(t, func(int, int) bool { return true }, func() Worker { return Worker{Commit: try} })
}
