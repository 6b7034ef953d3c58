package ledger

import (
	"errors"
)

// Each is Revisit for one function, which sees one row at a time, in file order.
func (c *Records) Each(wanted func(position int) bool, visit func(*Row, *Entry) error) error {
	return c.Revisit(wanted, func() Visitor {
		var rows []*Row
		count := 0
		return Visitor{
			Row: func(row *Row, _ *Entry) {
				if count == len(rows) {
					rows = append(rows, NewRow(c.Description, row.Table))
				}
				// The decoded values move to a row that lasts until the commit.
				*rows[count], *row = *row, *rows[count]
				row.base, row.findings, row.err = rows[count].base, rows[count].findings, rows[count].err
				rows[count].findings = nil
				count++
			},
			Commit: func() error {
				defer func() { count = 0 }()
				for _, row := range rows[:count] {
					if err := errors.Join(visit(row, c.AtIndex(row.Index)), c.collect(row)); err != nil {
						return err
					}
				}
				return nil
			},
		}
	})
}
