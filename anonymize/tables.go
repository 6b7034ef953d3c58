package anonymize

import (
	"hash/maphash"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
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
	if err != nil {
		return err
	}
	indexParts := partsOfIndexes(earlier)
	for i, was := range earlier {
		// Any update rewrites an index. The search compares it with its text.
		if isInternal(was) || slices.Contains(indexParts, was) && namesake(later, was) != nil {
			continue
		}
		now, name := namesake(later, was), c.tableName(was, i)
		added, err := c.compareTable(was, now, name)
		if err != nil {
			return err
		}
		if c.alike() {
			c.checkAdded(added, name)
		}
	}
	for i, now := range later {
		if c.alike() && c.before.Table().Name != "" && !isInternal(now) && namesake(earlier, now) == nil {
			c.reportGrowth("The table %s is new.", c.tableName(now, i))
		}
	}
	return nil
}

// alike reports whether the later export can have the tables of the earlier.
func (c *comparison) alike() bool {
	return c.after.Table().Name != "" &&
		c.before.Summary.Container.Traits().WholeTables == c.after.Summary.Container.Traits().WholeTables
}

func namesake(tables []*formats.Table, t *formats.Table) *formats.Table {
	at := slices.IndexFunc(tables, func(other *formats.Table) bool { return other.Named(t.Name) })
	if at < 0 {
		return nil
	}
	return tables[at]
}

// reportGrowth reports what an application at work could have added. It was not at work if the ledger stood still.
func (c *comparison) reportGrowth(format string, args ...any) {
	if c.result.Changes.Appended > 0 {
		c.report(finding.NotCompared, format+" The application may have done that in the meantime.", args...)
	} else {
		c.report(finding.OtherChange, format+" The ledger itself has not grown.", args...)
	}
}

// checkAdded allows new rows that belong to a run with appended records.
func (c *comparison) checkAdded(rows []formats.Value, table string) {
	if len(rows) == 0 {
		return
	}
	grown, digester := map[[8]byte]bool{}, seal.NewDigester(c.salt, c.description(), nil)
	for position := 1; position <= c.after.Len(); position++ {
		if c.origin[position] == 0 {
			grown[c.after.record(position).digest.Run()] = true
		}
	}
	unexplained := 0
	for i := range rows {
		run := runColumn(c.description(), &rows[i])
		if run.Missing() || !grown[digester.RunTag(formats.CellText(run))] {
			unexplained++
		}
	}
	if unexplained > 0 {
		c.reportGrowth("The table %s has gained %s.", table, words.Plural(unexplained, "row"))
	}
}

// compareSchema compares triggers and views, which change what a database does and shows.
// Of a dump's, only the number is known.
func (c *comparison) compareSchema() error {
	if c.before == nil || !c.alike() {
		return nil
	}
	was, err := schemaOf(c.before.Table())
	if err != nil {
		return err
	}
	now, err := schemaOf(c.after.Table())
	if err != nil {
		return err
	}
	sameContainer := c.before.Summary.Container == c.after.Summary.Container
	if was.triggers != now.triggers || sameContainer && !slices.Equal(was.definitions, now.definitions) {
		c.report(finding.OtherChange, "The database's schema has changed: a trigger or view is new, different or gone.")
	}
	return nil
}

type databaseSchema struct {
	triggers    int
	definitions []string
}

func schemaOf(own *formats.Table) (s databaseSchema, err error) {
	others, err := otherTables(own)
	if err != nil {
		return s, err
	}
	for _, t := range append(others, own) {
		s.triggers += t.Triggers
	}
	s.definitions, err = own.File.Definitions()
	return s, err
}

// isInternal is true of SQLite's own counters and statistics.
func isInternal(t *formats.Table) bool {
	return t.Container.Traits().WholeTables && strings.HasPrefix(strings.ToLower(t.Name), "sqlite_")
}

var rowSeed = maphash.MakeSeed()

// rowTag stands for values, whatever their container. A column that is added empty changes nothing.
func rowTag(values []formats.Value) uint64 {
	var text []byte
	for i := range values {
		if canonical := seal.Canonical(nil, anyField, &values[i]); len(canonical) > 0 {
			text = append(append(text, values[i].Name...), canonical...)
		}
	}
	return maphash.Bytes(rowSeed, text)
}

// compareTable finds the earlier rows that are no longer there as they were.
// Each must have been redacted, or have gone with the person or an erased run.
// It returns the later rows that have no earlier self.
func (c *comparison) compareTable(was, now *formats.Table, name string) (added []formats.Value, err error) {
	surplus := map[uint64]int{} // how often the later table has a row, less how often the earlier had
	count := func(t *formats.Table, step int, visit func(*formats.Record, int) error) error {
		return eachRecord(t, func(index int, r *formats.Record) error {
			tag := rowTag(r.Items)
			surplus[tag] += step
			if visit != nil && surplus[tag] < 0 {
				return visit(r, index)
			}
			return nil
		})
	}
	if now != nil {
		if err := count(now, +1, nil); err != nil {
			return nil, err
		}
	}
	type lostRow struct {
		formats.Value
		place string
	}
	var lost []lostRow
	err = count(was, -1, func(r *formats.Record, index int) error {
		lost = append(lost, lostRow{r.Clone(), was.Place(index, r)})
		return nil
	})
	if err != nil {
		return nil, err
	}
	// A changed row is known by its first column, which is the key of nearly every table.
	keyOf := func(row *formats.Value) uint64 { return rowTag(row.Items[:min(1, len(row.Items))]) }
	waiting, successors := map[uint64]int{}, map[uint64][]formats.Value{}
	for i := range lost {
		waiting[keyOf(&lost[i].Value)]++
	}
	if now != nil {
		err = eachRecord(now, func(_ int, r *formats.Record) error {
			tag, key := rowTag(r.Items), keyOf(&r.Value)
			if surplus[tag] <= 0 {
				return nil
			}
			surplus[tag]--
			if len(successors[key]) < waiting[key] {
				successors[key] = append(successors[key], r.Clone())
			} else {
				added = append(added, r.Clone())
			}
			return nil
		})
	}
	for _, row := range lost {
		owner := owner{lines: c.finder.linesIn(&row.Value), run: c.erasedRunOf(&row.Value)}
		markLines(c.foundBefore, owner.lines)
		theirs := owner.lines != nil || owner.run != nil
		key := keyOf(&row.Value)
		var successor *formats.Value
		if queue := successors[key]; len(queue) > 0 {
			successor, successors[key] = &queue[0], queue[1:]
		} else {
			successor, added = c.takeErased(&row.Value, added)
		}
		if c.alike() && (successor == nil || !c.followsHeads(&row.Value, successor)) {
			if c.checkRow(&row.Value, successor, theirs, row.place+" of the earlier table "+name) {
				c.result.Changes.OtherRows++
				c.erasedRows = append(c.erasedRows, owner)
			}
		}
	}
	return added, err
}

// takeErased finds a row whose key was erased too. Rows mostly keep their order, so the first few are enough to try.
func (c *comparison) takeErased(was *formats.Value, rows []formats.Value) (now *formats.Value, rest []formats.Value) {
	const tried = 256
	for i := range rows[:min(len(rows), tried)] {
		if c.finder.replacementOf(was, &rows[i]) != edited {
			rows[0], rows[i] = rows[i], rows[0]
			return &rows[0], rows[1:]
		}
	}
	return nil, rows
}

// followsHeads takes each record's old hash in a row for its new one, and reports whether the row is then unchanged.
func (c *comparison) followsHeads(was, now *formats.Value) bool {
	for place, from := range pairMembers(was, now, false) {
		if place < 0 || from < 0 {
			continue
		}
		position := c.newHashes.First(compact.TagOf(now.Items[place].Text))
		if position > 0 && c.origin[position] > 0 &&
			c.before.At(int(c.origin[position])).Hash == compact.TagOf(was.Items[from].Text) {
			was.Items[from].Text = now.Items[place].Text
		}
	}
	return rowTag(was.Items) == rowTag(now.Items)
}

// checkRow reports what is wrong with a row that has changed or is gone, and whether it counts as erased.
func (c *comparison) checkRow(was, now *formats.Value, theirs bool, place string) (erased bool) {
	found := edited
	if now != nil {
		found = c.finder.replacementOf(was, now)
	}
	code, message := finding.OtherChange, "The %s has changed or is gone, and that is no erasure of the person."
	switch {
	case theirs && now == nil, found == blanked && (theirs || !c.knowsEverybody()):
		return true
	case found == substituted:
		code = finding.NotCompared
		message = "In the %s, text of the controller's own stands for what went. That cannot be told from an edit."
	case found == unchecked:
		code = finding.NotCompared
		message = "In the %s, a part of a value is redacted. Without the identifiers, that cannot be told from an edit."
	case found == blanked:
		message = "The %s was redacted. It held no identifier, and is of no erased run."
	case c.result.Changes.Appended > 0 || now == nil && c.Subjects == nil:
		code = finding.NotCompared
		message = "The %s has changed or is gone, which the application may have done in the meantime."
	}
	f := finding.New(code, message, place)
	f.Place = place
	c.add(f)
	return found != edited
}

// erasedRunOf returns the erased or requested run that a row of another table names, or nil.
func (c *comparison) erasedRunOf(row *formats.Value) *run {
	v := runColumn(c.description(), row)
	if v.Missing() {
		return nil
	}
	r := c.runs[runKey{tag: seal.NewDigester(c.salt, c.description(), nil).RunTag(formats.CellText(v))}]
	if r != nil && (r.erased() && (!c.runsAreActors() || c.Subjects == nil) || r.requested) {
		return r
	}
	return nil
}

// runColumn returns the value of another table's row that has the name of the ledger's run field.
func runColumn(d *ledger.Description, row *formats.Value) *formats.Value {
	if path := d.Path(field.RoleRun); path != nil {
		return row.Get(path[len(path)-1])
	}
	return formats.None
}
