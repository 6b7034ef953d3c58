package anonymize

import (
	"maps"
	"slices"
	"sync"

	"ledgerproof/verify/ledger"
)

// keptRows are copies of the rows that the comparison is likely to need. Most erasures touch
// few records, spread all over the file, and to read those again costs nearly a whole pass.
type keptRows struct {
	mu      sync.Mutex
	byIndex map[int]*ledger.Row
	size    int
}

// keep may be called on all cores. Past the limit it does nothing, and the file is read again.
func (k *keptRows) keep(row *ledger.Row) {
	const limit, overhead = 24 << 20, 3 << 10
	size := overhead + 2*len(row.Raw)
	for i := range row.Items {
		size += len(row.Items[i].Text)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.size += size
	if k.size > limit {
		k.byIndex = nil
		return
	}
	if k.byIndex == nil {
		k.byIndex = map[int]*ledger.Row{}
	}
	k.byIndex[row.Index] = row.Detach()
}

// eachOf is Each, from the kept rows if they are all that is wanted.
func (e *export) eachOf(wanted func(position int) bool, visit func(*ledger.Row, *ledger.Entry) error) error {
	rows := map[int]*ledger.Row{}
	for position := 1; position <= e.Len(); position++ {
		if !wanted(position) {
			continue
		}
		row := e.kept.byIndex[e.Index(position)]
		if row == nil {
			return e.Each(wanted, visit)
		}
		row.Position = position
		rows[row.Index] = row
	}
	for _, index := range slices.Sorted(maps.Keys(rows)) {
		if err := visit(rows[index], e.AtIndex(index)); err != nil {
			return err
		}
	}
	return nil
}
