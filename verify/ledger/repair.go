package ledger

import (
	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/resave"
)

// site is a value that a respelling may have touched.
type site struct {
	place     *formats.Value
	originals []formats.Value
}

// After so many records of a batch that nothing repaired, only what has worked in that batch
// is searched for. The search is counted and not timed, so that every machine gets the same result.
const patience = 24

// repairs is the state of a worker's search.
type repairs struct {
	fruitless int
	proved    uint32 // a bit for each respelling
	counts    [resave.Count]int
	// excused are the top-level fields of the present record that an export has damaged for good.
	excused []*field.Field
}

// Repair is for a record whose hash does not match. It undoes what re-saving may
// have done to the hashed values until matches does, and says so. The row keeps the repair.
func (r *Row) Repair(matches func() bool) bool {
	return r.reportRepair(r.search(isHashed, matches))
}

// RepairAll is Repair for a digest of every field.
func (r *Row) RepairAll(matches func() bool) bool {
	return r.reportRepair(r.search(func(*field.Field) bool { return true }, matches))
}

// RepairSilently is RepairAll where the repair has been reported, or is no finding.
func (r *Row) RepairSilently(matches func() bool) bool {
	r.repairs.fruitless = 0
	return r.search(isHashed, matches) != 0 || r.search(func(*field.Field) bool { return true }, matches) != 0
}

func isHashed(f *field.Field) bool { return f.Cover != field.CoverNone && f.Cover != field.CoverDigest }

func (r *Row) reportRepair(used uint32) bool {
	for i, kind := range resave.All {
		switch {
		case used>>i&1 == 0:
		case kind.Code != finding.Restored:
			r.Report(kind.Code, "The hash matches only once %s.", kind.What)
		case r.entry != nil:
			r.repairs.counts[i]++
		}
	}
	if used != 0 && r.entry != nil {
		r.entry.ID = compact.TagOf(r.Role(field.RoleID).Text)
		if link := r.Role(field.RoleLink); link != formats.None {
			r.entry.Link = compact.TagOf(link.Text)
		}
	}
	return used != 0
}

// search returns a bit for each respelling that it undid, or 0.
func (r *Row) search(wanted func(*field.Field) bool, matches func() bool) (used uint32) {
	used = r.searchEach(wanted, matches, 0)
	for i := 0; used == 0 && i < resave.Count; i++ {
		if !resave.All[i].Wholesale {
			continue
		}
		mark := r.Mark()
		if sites := r.sites(&resave.All[i], wanted); len(sites) > 0 {
			r.undoAll(sites)
			used = r.searchEach(wanted, matches, i+1)
		}
		if used != 0 {
			used |= 1 << i
		} else {
			r.Restore(mark)
		}
	}
	if used == 0 {
		r.repairs.fruitless++
	}
	r.repairs.proved |= used
	return used
}

func (r *Row) searchEach(wanted func(*field.Field) bool, matches func() bool, from int) (used uint32) {
	for i := from; i < resave.Count; i++ {
		impatient := r.repairs.fruitless >= patience && r.repairs.proved>>i&1 == 0
		if impatient && !resave.All[i].Wholesale {
			continue
		}
		t := trial{row: r, sites: r.sites(&resave.All[i], wanted), matches: matches, left: resave.Tries}
		if impatient {
			t.left = 1
		}
		if t.run() {
			return 1 << i
		}
	}
	return 0
}

// sites lists inner values before the one around them, which a repair may copy.
func (r *Row) sites(kind *resave.Respelling, wanted func(*field.Field) bool) (sites []site) {
	const most = 64
	record := r.resaved()
	var visit func(f *field.Field, v *formats.Value)
	visit = func(f *field.Field, v *formats.Value) {
		for i := range v.Items {
			inner := f
			if part := f.Part(v.Items[i].Name); part != nil && v.Kind == formats.Object {
				inner = part
			}
			visit(inner, &v.Items[i])
		}
		if len(sites) < most && wanted(f) {
			if originals := kind.Originals(record, f, v); len(originals) > 0 {
				sites = append(sites, site{v, originals})
			}
		}
	}
	for i, f := range r.Description.Fields {
		if r.Fields[i] != formats.None {
			visit(f, r.Fields[i])
		}
	}
	for _, other := range r.Others {
		visit(&r.Description.Others, other)
	}
	return sites
}

func (r *Row) resaved() *resave.Record {
	d := r.Description
	return &resave.Record{Record: r.Record, Table: r.Table, OrderHashed: d.OrderHashed, Names: d.Names,
		ByRecipe: d.Recipe != ""}
}

func (r *Row) undoAll(sites []site) {
	for _, s := range sites {
		r.Replace(s.place, s.originals[0])
	}
}

// trial tries the originals of some sites: all at once, then one, two and more of them.
type trial struct {
	row     *Row
	sites   []site
	matches func() bool
	left    int
}

func (t *trial) run() bool {
	if len(t.sites) == 0 {
		return false
	}
	mark := t.row.Mark()
	t.row.undoAll(t.sites)
	t.left--
	if t.matches() {
		return true
	}
	t.row.Restore(mark)
	for count := 1; count <= len(t.sites) && t.left > 0; count++ {
		if t.vary(t.sites, count) {
			return true
		}
	}
	return false
}

// vary tries every way to change so many of the sites.
func (t *trial) vary(sites []site, count int) bool {
	if count == 0 {
		t.left--
		return t.matches()
	}
	mark := t.row.Mark()
	for i := 0; i <= len(sites)-count; i++ {
		for _, original := range sites[i].originals {
			if t.left <= 0 {
				return false
			}
			t.row.Replace(sites[i].place, original)
			if t.vary(sites[i+1:], count-1) {
				return true
			}
			t.row.Restore(mark)
		}
	}
	return false
}

// Excuse is for a record that no repair made match. It reports a doubt if a hashed
// value bears the marks of a program that loses what it changes.
func (r *Row) Excuse() bool {
	for i := range r.Items {
		v := &r.Items[i]
		f := r.fieldOf(v)
		if !isHashed(f) {
			continue
		}
		cause := r.resaved().Loss(f, v)
		if cause == "" {
			continue
		}
		if len(r.repairs.excused) == 0 {
			name := formats.Label(string(v.Name))
			r.Report(finding.ExportAltered, "The hash does not match, and %s %s.", name, cause).Field = name
		}
		r.repairs.excused = append(r.repairs.excused, f)
	}
	return len(r.repairs.excused) > 0
}

// Excused returns the fields whose form Excuse has put down to an export.
func (r *Row) Excused() []*field.Field { return r.repairs.excused }

func (r *Row) fieldOf(member *formats.Value) *field.Field {
	if i := r.Description.Index(string(member.Name)); i >= 0 {
		return r.Description.Fields[i]
	}
	return &r.Description.Others
}

// reportRepairs says how many records each harmless repair made match.
func (c *Chain) reportRepairs() {
	for i, count := range c.repaired {
		if count > 0 {
			c.Report(0, finding.Restored, "The hashes of %s match once %s.",
				words.Plural(count, "record"), resave.All[i].What)
		}
	}
}
