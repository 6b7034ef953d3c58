package infer

import (
	"context"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/jsonpath"
)

// survey tests the forms on every record, and fits them to the kinds of record
// that the sample lacked, so that none of those is accused for being new.
func (m *model) survey(ctx context.Context) error {
	const mostRounds = 3
	for range mostRounds {
		found, err := m.scan(ctx)
		if err != nil || len(found) == 0 {
			return err
		}
		m.learnFields(found)
		m.specimens = append(m.specimens, found...)
		before := len(m.left())
		if len(m.forms) == 1 {
			m.forms[0] = m.refine(ctx, m.forms[0])
		}
		m.addAlternatives(ctx)
		if len(m.left()) == before {
			break
		}
	}
	return nil
}

// learnFields adds the members that only later records have to the view, and reads all specimens by it.
func (m *model) learnFields(found []*specimen) {
	v := *m.view
	for _, s := range found {
		for _, other := range s.Row.Others {
			field := recipe.Field{Name: string(other.Name), Type: "any?"}
			if field.Name != "" && len(v.fields) < 2*mostMembers && !slices.Contains(v.fields, field) {
				v.fields = append(slices.Clip(v.fields), field)
			}
		}
	}
	v.d = v.describe(recipe.Recipe{})
	for _, s := range slices.Concat(m.specimens, found) {
		row := ledger.NewRow(v.d, s.Row.Table)
		row.Index = s.Row.Index
		row.Load(s.Row.Record)
		s.Row = row
	}
	m.view = &v
}

// scan returns records beyond the sample that no form explains, a few of each kind.
// It also drops the sequence field if that turns out not to give the order.
func (m *model) scan(ctx context.Context) ([]*specimen, error) {
	const most, mostAlike = 48, 2
	defer m.table.Borrow(m.view.d.Columns())()
	r := m.recipe()
	var found []*specimen
	kinds := map[string]int{}
	var numbering numbering
	order := jsonpath.PlaceOf(m.view.d, m.Order)
	hash := jsonpath.PlaceOf(m.view.d, m.Hash.Field)
	link := jsonpath.PlaceOf(m.view.d, m.Link)
	err := m.table.Scan(nil, func() formats.Worker {
		h := (&recipe.Recipe{Hash: r.Hash, Link: m.Link}).Hasher(m.view.d, m.keys)
		rows := [2]*ledger.Row{ledger.NewRow(m.view.d, m.table), ledger.NewRow(m.view.d, m.table)}
		pair := m.pairing(m.view.d)
		var misfits []*specimen
		var marks []ledger.Entry
		return formats.Worker{
			Work: func(b *formats.Batch) error {
				var before *ledger.Row
				for i := range b.Records {
					row := rows[i%2]
					row.Index = b.First + i
					row.Load(&b.Records[i])
					if seq, ok := recipe.SequenceNumber(order.In(row)); ok && m.ChainPer == "" {
						marks = append(marks, ledger.Entry{
							Seq:  seq,
							Hash: compact.TagOf(hash.In(row).Text),
							Link: compact.TagOf(link.In(row).Text),
						})
					}
					s, ok := pair(before, row)
					before = row
					wanted := ok && row.Index >= len(m.view.rows) && len(misfits) < most
					if wanted && !h.MatchesAnyEmpty(r.Linked(s.Row, s.Previous), s.wanted) {
						misfits = append(misfits, s.detach())
					}
				}
				return ctx.Err()
			},
			Commit: func(*formats.Batch) error {
				for _, mark := range marks {
					numbering.follow(mark)
				}
				for _, s := range misfits {
					if kind := recipe.KindOf(s.Row); kinds[kind] < mostAlike && len(found) < most {
						found = append(found, s)
						kinds[kind]++
					}
				}
				misfits, marks = misfits[:0], marks[:0]
				return nil
			},
		}
	})
	if numbering.restarts {
		m.Order = ""
	}
	return found, err
}

// numbering watches the sequence numbers in file order. A writer that starts
// them again, for each run or after a restart, does not order its records by them.
type numbering struct {
	first, last ledger.Entry
	count       int
	restarts    bool
}

func (n *numbering) follow(e ledger.Entry) {
	n.count++
	linksToLast := e.Link != 0 && e.Link == n.last.Hash
	if n.count == 1 {
		n.first = e
	} else if e.Seq < n.last.Seq && (linksToLast || e.Seq == n.first.Seq && n.last.Seq > e.Seq+1) {
		n.restarts = true
	}
	n.last = e
}
