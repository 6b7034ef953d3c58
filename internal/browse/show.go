package browse

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// Filter chooses records. A record must match all that is set.
type Filter struct {
	// Run is a run's name, or a start that only one run has.
	Run         string
	Agent, Tool string
	// Outcome is a value as the records have it, or "blocked" for every step that was stopped.
	Outcome string
	// Since is included and Until is not. With either, a record without a readable time does not match.
	Since, Until time.Time
	// Record is an id as findings give it or, if no record has that, the start of ids.
	Record string
	// Flagged chooses the records that a failure or a doubt names.
	Flagged bool
}

func (f *Filter) byRole() [2]roleFilter {
	return [...]roleFilter{{field.RoleActor, "agent", f.Agent}, {field.RoleTool, "tool", f.Tool}}
}

type roleFilter struct {
	role       field.Role
	name, text string
}

// matches tests what one row alone can tell.
func (f *Filter) matches(row *ledger.Row) bool {
	for _, by := range f.byRole() {
		if by.text != "" && string(formats.CellText(row.Role(by.role))) != by.text {
			return false
		}
	}
	if f.Outcome != "" && !hasOutcome(row, f.Outcome) {
		return false
	}
	if !f.Since.IsZero() || !f.Until.IsZero() {
		t, ok := field.ParseTime(row.Role(field.RoleTime))
		if !ok || t.Before(f.Since) || !f.Until.IsZero() && !t.Before(f.Until) {
			return false
		}
	}
	return mayBeIn(row, f.Run)
}

// applies refuses a filter that could never match, since an empty list would read as "it did not happen".
func (f *Filter) applies(l *Ledger) error {
	for _, by := range f.byRole() {
		if by.text == "" {
			continue
		}
		if err := l.require(by.role, by.name); err != nil {
			return err
		}
	}
	if !f.Since.IsZero() || !f.Until.IsZero() {
		if err := l.require(field.RoleTime, "time"); err != nil {
			return err
		}
	}
	if f.Outcome == "" {
		return nil
	}
	return f.outcomeApplies(l)
}

// require refuses a role that the writer lacks, or that this export leaves out.
func (l *Ledger) require(role field.Role, name string) error {
	path := l.Description.Path(role)
	if path == nil {
		return fmt.Errorf("the records of %s have no %s to choose by", l.Description.Title, name)
	}
	if l.Len() > 0 && !l.fills(role) {
		return fmt.Errorf("this export leaves out %s, so there is no %s to choose by", path[0], name)
	}
	return nil
}

// startsID reports whether the row's id starts with the one that is asked for.
func (f *Filter) startsID(row *ledger.Row) bool {
	return bytes.HasPrefix(row.Role(field.RoleID).Text, []byte(f.Record))
}

// choose completes the choice once the ledger is checked. It keeps the rows that
// the first pass could not know to be wanted, and returns a test of positions.
func (f *Filter) choose(l *Ledger) (func(position int) bool, error) {
	var chosen run
	err := f.applies(l)
	if err != nil {
		return nil, err
	}
	if f.Run != "" {
		if chosen, err = l.findRun(f.Run); err != nil {
			return nil, err
		}
	}
	tag := compact.TagOf([]byte(f.Record))
	number, _ := strconv.Atoi(f.Record) // no position is 0
	named := func(position int) bool {
		id := l.At(position).ID
		return id == tag || id == 0 && position == number
	}
	if f.Record == "" {
		named = func(int) bool { return true }
	} else if !l.any(named) {
		named = l.kept.has
		if !l.any(named) {
			return nil, fmt.Errorf("no record's id is or starts with %q", f.Record)
		}
	}
	wanted := func(position int) bool {
		return named(position) && (!f.Flagged || l.At(position).Has(ledger.Failed|ledger.Doubted)) &&
			(f.Run == "" || l.runAt(position) == l.runAt(chosen.positions[0]))
	}
	if f.Record == "" && !f.Flagged {
		return wanted, nil
	}
	return wanted, l.keepAlso(wanted)
}

func (l *Ledger) any(test func(position int) bool) bool {
	for position := 1; position <= l.Len(); position++ {
		if test(position) {
			return true
		}
	}
	return false
}

// Listing is the records that match a filter, in chain order.
type Listing struct {
	*Ledger `json:"-"`
	Check
	Roles   Roles          `json:"cover"`
	RunName string         `json:"runName"`
	Matches Stream[Record] `json:"matches"`
}

// Show lists records. The caller closes the result.
func Show(ctx context.Context, source Source, filter Filter) (_ *Listing, err error) {
	l, err := open(ctx, source, func(row *ledger.Row) bool {
		if filter.Record != "" {
			return filter.startsID(row)
		}
		return !filter.Flagged && filter.matches(row)
	})
	if err != nil {
		return nil, err
	}
	defer l.closeOnError(&err)
	wanted, err := filter.choose(l)
	if err != nil {
		return nil, err
	}
	matches := func(yield func(*Record) error) error {
		read := l.kept.reader()
		return l.numbered(ctx, func(position, step int) error {
			if !l.kept.has(position) || !wanted(position) {
				return nil
			}
			row, err := read(position)
			if err != nil || !filter.matches(row) {
				return err
			}
			return yield(l.recordOf(row, step))
		})
	}
	return &Listing{l, l.check(), l.roles(), l.runName(), matches}, nil
}

// Moment is a run as it stood after one of its steps.
type Moment struct {
	Check
	Roles   Roles  `json:"cover"`
	RunName string `json:"runName"`
	// Steps counts those of the whole run.
	Steps int     `json:"steps"`
	Step  *Record `json:"step"`
	// Nodes are in the order in which they first ran.
	Nodes []NodeState `json:"nodes"`
	Total Sum         `json:"total"`
}

// NodeState is the latest step of one node.
type NodeState struct {
	Node string `json:"node"`
	Place
	Outcome Value `json:"outcome,omitzero"`
	Output  Value `json:"output,omitzero"`
}

// Travel goes back to a step of a run. The run may be left out if there is only one.
func Travel(ctx context.Context, source Source, runQuery string, step int) (*Moment, error) {
	// A short run is kept as it passes. Of a long one, only the steps that are needed are read again.
	const shortRun = 2000
	var seen atomic.Int64
	keep := func(row *ledger.Row) bool { return mayBeIn(row, runQuery) && seen.Add(1) <= shortRun }
	l, err := open(ctx, source, keep)
	if err != nil {
		return nil, err
	}
	defer func() { _ = l.Close() }() // only read
	chosen, err := l.findRun(runQuery)
	if err != nil {
		return nil, err
	}
	positions, err := chosen.upTo(step)
	if err == nil {
		err = l.keepAlso(among(positions))
	}
	if err != nil {
		return nil, err
	}
	m := &Moment{Check: l.check(), Roles: l.roles(), RunName: l.runName(), Steps: len(chosen.positions)}
	read := l.kept.reader()
	total := l.newTotal(chosen.name)
	nodes := map[string]int{}
	for i, position := range positions {
		row, err := read(position)
		if err != nil {
			return nil, err
		}
		l.addTo(total, row)
		node := Value{row.Role(nodeRole(l.Description))}.String()
		if _, known := nodes[node]; !known {
			nodes[node] = len(m.Nodes)
			m.Nodes = append(m.Nodes, NodeState{})
		}
		m.Nodes[nodes[node]] = NodeState{
			Node:    node,
			Place:   l.placeOf(row, i+1),
			Outcome: Value{row.Role(field.RoleOutcome)},
			Output:  Value{row.Role(field.RoleOutput)},
		}
		if i+1 == step {
			m.Step = l.recordOf(row, step)
		}
	}
	m.Nodes = slices.DeleteFunc(m.Nodes, func(n NodeState) bool { return n.Node == "" && n.Output.IsZero() })
	m.Total = l.sumOf(total)
	return m, nil
}
