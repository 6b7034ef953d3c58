package infer

import (
	"cmp"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/digests"
	"ledgerproof/verify/recipe/jsonpath"
)

// chooseProbes picks the record that has the most fields set, and the shortest of the others.
// Neither is the first of a chain if that can be helped, as its link says little.
func chooseProbes(specimens []*specimen) []*specimen {
	type rating struct{ genesis, set, size int }
	ratings := map[*specimen]rating{}
	var sets []int
	for _, s := range specimens {
		r := rating{size: len(formats.AppendJSON(nil, &s.Row.Value))}
		if digests.Decode(s.Previous.Text) == nil || new(recipe.Recipe).IsGenesis(s.Previous.Text) {
			r.genesis = 1
		}
		for i := range s.Row.Items {
			if !s.Row.Items[i].Empty() {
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
		return s == first || len(specimens) > 4 && (s.Row.Index-first.Row.Index)*(s.Row.Index-first.Row.Index) == 1
	})
	return []*specimen{first, nearest(others, sets[len(sets)/2])}
}

// specimensIn pairs each sampled record with the link and the hash that it must give.
func (l *layout) specimensIn(v *view) []*specimen {
	rows := slices.Clone(v.rows)
	if order := jsonpath.PlaceOf(v.d, l.Order); l.Order != "" {
		slices.SortStableFunc(rows, func(a, b *ledger.Row) int {
			first, _ := recipe.SequenceNumber(order.In(a))
			second, _ := recipe.SequenceNumber(order.In(b))
			return cmp.Compare(first, second)
		})
	}
	var all []*specimen
	last := map[string]*ledger.Row{}
	chain := jsonpath.PlaceOf(v.d, l.ChainPer)
	pair := l.pairing(v.d)
	for _, row := range rows {
		key := string(chain.In(row).Text)
		if s, ok := pair(last[key], row); ok && digests.Decode(s.wanted.Text) != nil {
			all = append(all, &s)
		}
		last[key] = row
	}
	return all
}

// pairing returns a function that makes a specimen from a record and the one before it, which may be nil.
func (l *layout) pairing(d *ledger.Description) func(before, row *ledger.Row) (specimen, bool) {
	hash, link, order := jsonpath.PlaceOf(d, l.Hash.Field), jsonpath.PlaceOf(d, l.Link), jsonpath.PlaceOf(d, l.Order)
	return func(before, row *ledger.Row) (specimen, bool) {
		s := specimen{recipe.Subject{Row: row, Previous: link.In(row)}, hash.In(row)}
		if l.further || l.Link != "" && l.Hash.Field != "" {
			return s, !s.wanted.Empty()
		}
		if before == nil {
			return s, false
		}
		earlier, _ := recipe.SequenceNumber(order.In(before))
		if later, _ := recipe.SequenceNumber(order.In(row)); later < earlier {
			before, row = row, before
		}
		if l.Link == "" {
			s = specimen{recipe.Subject{Row: row, Previous: hash.In(before)}, hash.In(row)}
		} else {
			s = specimen{recipe.Subject{Row: before, Previous: link.In(before)}, link.In(row)}
		}
		return s, !l.IsGenesis(s.wanted.Text)
	}
}

// specimen is a record, its link, and the hash that they must give.
type specimen struct {
	recipe.Subject
	wanted *formats.Value
}

// detach returns a copy that outlasts the batch that its record was read in.
func (s *specimen) detach() *specimen {
	return &specimen{recipe.Subject{Row: s.Row.Detach(), Previous: new(s.Previous.Clone())}, new(s.wanted.Clone())}
}
