package recipe

import (
	"cmp"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

// chooseProbes picks the record that has the most fields set, and the shortest of the others.
// Neither is the first of a chain if that can be helped, as its link says little.
func chooseProbes(specimens []*specimen) []*specimen {
	type rating struct{ genesis, set, size int }
	ratings := map[*specimen]rating{}
	var sets []int
	for _, s := range specimens {
		r := rating{size: len(formats.AppendJSON(nil, &s.row.Value))}
		if decodeDigest(s.link.Text) == nil || new(Recipe).isGenesis(s.link.Text) {
			r.genesis = 1
		}
		for i := range s.row.Items {
			if !s.row.Items[i].Empty() {
				r.set++
			}
		}
		ratings[s] = r
		sets = append(sets, r.set)
	}
	if len(specimens) < 2 {
		return specimens
	}
	// The second has the usual number of fields, so that it is no header or checkpoint.
	slices.Sort(sets)
	nearest := func(among []*specimen, set int) *specimen {
		return slices.MinFunc(among, func(a, b *specimen) int {
			x, y := ratings[a], ratings[b]
			return cmp.Or(x.genesis-y.genesis, (x.set-set)*(x.set-set)-(y.set-set)*(y.set-set), x.size-y.size)
		})
	}
	first := nearest(specimens, sets[len(sets)-1])
	others := slices.DeleteFunc(slices.Clone(specimens), func(s *specimen) bool {
		// An edit to a stored hash spoils its neighbours too.
		return s == first || len(specimens) > 4 && (s.row.Index-first.row.Index)*(s.row.Index-first.row.Index) == 1
	})
	return []*specimen{first, nearest(others, sets[len(sets)/2])}
}

// specimensIn pairs each sampled record with the link and the hash that it must give.
func (l *layout) specimensIn(v *view) []*specimen {
	rows := slices.Clone(v.rows)
	if order := placeOf(v.d, l.Order); l.Order != "" {
		slices.SortStableFunc(rows, func(a, b *ledger.Row) int {
			first, _ := sequenceNumber(order.in(a))
			second, _ := sequenceNumber(order.in(b))
			return cmp.Compare(first, second)
		})
	}
	var all []*specimen
	last := map[string]*ledger.Row{}
	chain := placeOf(v.d, l.ChainPer)
	pair := l.pairing(v.d)
	for _, row := range rows {
		key := string(chain.in(row).Text)
		if s, ok := pair(last[key], row); ok && decodeDigest(s.wanted.Text) != nil {
			all = append(all, &s)
		}
		last[key] = row
	}
	return all
}

// pairing returns a function that makes a specimen from a record and the one before it, which may be nil.
func (l *layout) pairing(d *ledger.Description) func(before, row *ledger.Row) (specimen, bool) {
	hash, link, order := placeOf(d, l.Hash.Field), placeOf(d, l.Link), placeOf(d, l.Order)
	return func(before, row *ledger.Row) (specimen, bool) {
		s := specimen{subject{row: row, link: link.in(row)}, hash.in(row)}
		if l.further || l.Link != "" && l.Hash.Field != "" {
			return s, !s.wanted.Empty()
		}
		if before == nil {
			return s, false
		}
		earlier, _ := sequenceNumber(order.in(before))
		if later, _ := sequenceNumber(order.in(row)); later < earlier {
			before, row = row, before
		}
		if l.Link == "" {
			s = specimen{subject{row: row, link: hash.in(before)}, hash.in(row)}
		} else {
			s = specimen{subject{row: before, link: link.in(before)}, link.in(row)}
		}
		return s, !l.isGenesis(s.wanted.Text)
	}
}

// specimen is a record, its link, and the hash that they must give.
type specimen struct {
	subject
	wanted *formats.Value
}

// detach returns a copy that outlasts the batch that its record was read in.
func (s *specimen) detach() *specimen {
	return &specimen{subject{row: s.row.Detach(), link: new(s.link.Clone())}, new(s.wanted.Clone())}
}
