package browse

import (
	"context"
	"fmt"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// MemoryFilter chooses memory operations. An operation must match all that is set.
type MemoryFilter struct {
	Key, Namespace, Agent string
	// Unmatched chooses the reads whose value no earlier write stored.
	Unmatched bool
}

// matchesKey leaves the agent out: any agent's write may explain a read.
func (f *MemoryFilter) matchesKey(operation formats.Value) bool {
	return (f.Key == "" || Value{operation.Get("key")}.String() == f.Key) &&
		(f.Namespace == "" || Value{operation.Get("namespace")}.String() == f.Namespace)
}

// matchesTraced tests the rest, once the operation is traced.
func (f *MemoryFilter) matchesTraced(a *Access) bool {
	return (f.Agent == "" || a.Agent.String() == f.Agent) && (!f.Unmatched || a.Origin == Unmatched)
}

// Origin says where the value that a read saw came from.
type Origin string

// The origins.
const (
	Current   Origin = "current"   // the key's latest write
	Stale     Origin = "stale"     // a write that was since overwritten or deleted
	Unmatched Origin = "unmatched" // no earlier write of the key in this ledger
)

// Access is one operation on a memory key.
type Access struct {
	Place
	Time      Value `json:"time,omitzero"`
	Agent     Value `json:"agent,omitzero"`
	Operation Value `json:"operation,omitzero"`
	Namespace Value `json:"namespace,omitzero"`
	Key       Value `json:"key,omitzero"`
	Hash      Value `json:"hash,omitzero"`
	// Origin is set on reads, and WrittenAt is the position of the write that it means.
	Origin    Origin `json:"origin,omitzero"`
	WrittenAt int    `json:"writtenAt,omitzero"`
}

// MemoryCounts count the operations that were listed.
type MemoryCounts struct {
	Operations int `json:"operations"`
	Reads      int `json:"reads"`
	Writes     int `json:"writes"`
	Deletes    int `json:"deletes"`
	Stale      int `json:"stale"`
	Unmatched  int `json:"unmatched"`
}

func (c *MemoryCounts) add(a *Access) {
	c.Operations++
	switch {
	case a.Operation.Is("write"):
		c.Writes++
	case a.Operation.Is("delete"):
		c.Deletes++
	case a.Operation.Is("read"):
		c.Reads++
	}
	switch a.Origin {
	case Stale:
		c.Stale++
	case Unmatched:
		c.Unmatched++
	}
}

// Lineage is the history of memory keys, in chain order.
type Lineage struct {
	*Ledger `json:"-"`
	Check
	Roles    Roles          `json:"cover"`
	Accesses Stream[Access] `json:"operations"`
	// Counts are complete once Accesses has been read.
	Counts *MemoryCounts `json:"counts"`
}

// TraceMemory lists memory operations. The caller closes the result.
func TraceMemory(ctx context.Context, source Source, filter MemoryFilter) (_ *Lineage, err error) {
	l, err := open(ctx, source, func(row *ledger.Row) bool {
		return slices.ContainsFunc(row.Role(field.RoleMemory).Items, filter.matchesKey)
	})
	if err != nil {
		return nil, err
	}
	defer l.closeOnError(&err)
	if l.Description.Path(field.RoleMemory) == nil {
		return nil, fmt.Errorf("the records of %s hold no memory operations; "+
			"`ledgerproof show` lists what they do hold", l.Description.Title)
	}
	counts := new(MemoryCounts)
	accesses := func(yield func(*Access) error) error {
		read := l.kept.reader()
		seen := memory{written: map[storedValue]int{}, current: map[compact.Tag]compact.Tag{}}
		return l.numbered(ctx, func(position, step int) error {
			if !l.kept.has(position) {
				return nil
			}
			row, err := read(position)
			if err != nil {
				return err
			}
			for _, operation := range row.Role(field.RoleMemory).Items {
				a := l.accessOf(row, step, &operation)
				seen.apply(a)
				if !filter.matchesKey(operation) || !filter.matchesTraced(a) {
					continue
				}
				counts.add(a)
				if err := yield(a); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return &Lineage{l, l.check(), l.roles(), accesses, counts}, nil
}

func (l *Ledger) accessOf(row *ledger.Row, step int, operation *formats.Value) *Access {
	return &Access{
		Place:     l.placeOf(row, step),
		Time:      Value{row.Role(field.RoleTime)},
		Agent:     Value{row.Role(field.RoleActor)},
		Operation: Value{operation.Get("operation")},
		Namespace: Value{operation.Get("namespace")},
		Key:       Value{operation.Get("key")},
		Hash:      Value{operation.Get("hash")},
	}
}

// memory is what the writes so far have stored.
type memory struct {
	written map[storedValue]int         // the position of the latest write of each value
	current map[compact.Tag]compact.Tag // each key's value
}

type storedValue struct{ key, hash compact.Tag }

// apply notes a write or a deletion, and traces a read to its write.
func (m memory) apply(a *Access) {
	key := formats.AppendJSON(nil, a.Namespace.Value)
	key = formats.AppendJSON(key, &formats.Value{Kind: formats.Array, Items: []formats.Value{*a.Key.Value}})
	v := storedValue{
		key:  compact.TagOf(key),
		hash: compact.TagOf(formats.CellText(a.Hash.Value)),
	}
	switch {
	case a.Operation.Is("write"):
		m.written[v] = a.Position
		m.current[v.key] = v.hash
	case a.Operation.Is("delete"):
		delete(m.current, v.key)
	case !a.Operation.Is("read"):
	case v.hash == 0 || m.written[v] == 0:
		a.Origin = Unmatched
	case m.current[v.key] == v.hash:
		a.Origin = Current
		a.WrittenAt = m.written[v]
	default:
		a.Origin = Stale
		a.WrittenAt = m.written[v]
	}
}
