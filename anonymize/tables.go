package anonymize

import (
	"hash/maphash"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/ledger"
)

// compareTables compares the tables beside the ledger, where both exports can have them.
func (c *comparison) compareTables() error {
	if c.before == nil {
		return nil
	}
	earlier, err := otherTables(c.before.Table())
	if err != nil {
		return err
	}
	c.newHashes = c.after.ByHash()
	later, err := otherTables(c.after.Table())
	alike := c.after.Table().Name != "" && c.before.Summary.Container.IsDatabase() == c.after.Summary.Container.IsDatabase()
	for i, was := range earlier {
		if err != nil || isInternal(was) {
			continue
		}
		var now *formats.Table
		if at := slices.IndexFunc(later, func(t *formats.Table) bool { return t.Named(was.Name) }); at >= 0 {
			now = later[at]
		}
		err = c.compareTable(was, now, c.tableName(was, i), alike)
	}
	return err
}

// isInternal is true of SQLite's own counters and statistics.
func isInternal(t *formats.Table) bool {
	return t.Container.IsDatabase() && strings.HasPrefix(strings.ToLower(t.Name), "sqlite_")
}

var rowSeed = maphash.MakeSeed()

// rowTag stands for values, whatever their container. A column that is added empty changes nothing.
func rowTag(values []formats.Value) uint64 {
	var text []byte
	for i := range values {
		if canonical := verify.Canonical(nil, anyField, &values[i]); len(canonical) > 0 {
			text = append(append(text, values[i].Name...), canonical...)
		}
	}
	return maphash.Bytes(rowSeed, text)
}

// compareTable finds the earlier rows that are no longer there as they were.
// Each must have been redacted, or have gone with the person or an erased run.
func (c *comparison) compareTable(was, now *formats.Table, name string, alike bool) error {
	surplus := map[uint64]int{} // how often the later table has a row, less how often the earlier had
	count := func(t *formats.Table, step int, visit func(*formats.Record, int) error) error {
		return eachRecord(t, func(index int, r *formats.Record) error {
			tag := rowTag(r.Items)
			if surplus[tag] += step; visit != nil && surplus[tag] < 0 {
				return visit(r, index)
			}
			return nil
		})
	}
	if now != nil {
		if err := count(now, +1, nil); err != nil {
			return err
		}
	}
	type lostRow struct {
		formats.Value
		place string
	}
	var lost []lostRow
	err := count(was, -1, func(r *formats.Record, index int) error {
		lost = append(lost, lostRow{r.Clone(), was.Place(index, r)})
		return nil
	})
	if err != nil || lost == nil {
		return err
	}
	// A changed row is known by its first column, which is the key of nearly every table.
	successors := map[uint64][]formats.Value{}
	if now != nil {
		err = eachRecord(now, func(_ int, r *formats.Record) error {
			if surplus[rowTag(r.Items)] > 0 {
				key := rowTag(r.Items[:min(1, len(r.Items))])
				successors[key] = append(successors[key], r.Clone())
			}
			return nil
		})
	}
	f := c.Subjects.newFinder()
	for _, row := range lost {
		theirs, key := f.collect(&row.Value, c.foundBefore) || c.inErasedRun(&row.Value), rowTag(row.Items[:min(1, len(row.Items))])
		var successor *formats.Value
		if queue := successors[key]; len(queue) > 0 {
			successor, successors[key] = &queue[0], queue[1:]
		}
		if alike && (successor == nil || !c.followsHeads(&row.Value, successor)) {
			c.judgeRow(&row.Value, successor, theirs, row.place+" of the earlier table "+name)
		}
	}
	return err
}

// followsHeads takes each record's old hash in a row for its new one, and reports whether the row is then unchanged.
func (c *comparison) followsHeads(was, now *formats.Value) bool {
	for place, from := range pairMembers(was, now, false) {
		if place < 0 || from < 0 {
			continue
		}
		position := c.newHashes.First(ledger.TagOf(now.Items[place].Text))
		if position > 0 && c.origin[position] > 0 && c.before.At(int(c.origin[position])).Hash == ledger.TagOf(was.Items[from].Text) {
			was.Items[from].Text = now.Items[place].Text
		}
	}
	return rowTag(was.Items) == rowTag(now.Items)
}

func (c *comparison) judgeRow(was, now *formats.Value, theirs bool, place string) {
	changes := &c.result.Changes
	code, message := ledger.OtherChange, "The %s has changed or is gone, and that is no erasure of the person."
	switch erased := now != nil && erases(was, now); {
	case theirs && (now == nil || erased), erased && c.Subjects == nil:
		changes.OtherRows++
		return
	case erased:
		changes.OtherRows++
		code, message = ledger.UnexplainedErasure, "The %s was redacted. It held no identifier, and is of no erased run."
	case changes.Appended > 0 || now == nil && c.Subjects == nil:
		code, message = ledger.NotCompared, "The %s has changed or is gone, which the application may have done in the meantime."
	}
	finding := ledger.NewFinding(code, message, place)
	finding.Place = place
	c.add(finding)
}

// inErasedRun reports whether a row of another table names an erased or requested run.
func (c *comparison) inErasedRun(row *formats.Value) bool {
	v := runColumn(c.description(), row)
	if v.Missing() {
		return false
	}
	r := c.runs[runKey{tag: verify.NewDigester(c.salt, c.description(), nil).RunTag(formats.CellText(v))}]
	return r != nil && (r.erased() || r.requested)
}

// runColumn returns the value of another table's row that has the name of the ledger's run field.
func runColumn(d *ledger.Description, row *formats.Value) *formats.Value {
	if path := d.Path(ledger.RoleRun); path != nil {
		return row.Get(path[len(path)-1])
	}
	return formats.None
}
