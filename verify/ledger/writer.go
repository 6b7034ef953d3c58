// Package ledger is what the engine and every writer share: a writer's
// description, the rows and summaries that it works on, the catalogue of
// findings, and the types of the signed statements.
package ledger

import (
	"ledgerproof/formats"
	"ledgerproof/schema"
)

// Writer is a program that writes ledgers, as far as a verifier must know it.
type Writer interface {
	Name() string
	// Recognise reports whether the table, which starts with the sample, is this writer's.
	Recognise(t *formats.Table, sample []formats.Record) bool
	// Describe returns the description, which the caller must not change.
	Describe() *Description
	// Start begins the check of one ledger.
	Start(chain *Chain, given *Given) (Checker, error)
}

// Forker is a Writer that can start a run from copies of another run's steps.
type Forker interface {
	// Fork turns a row into the copy that the new run holds, with Row.Replace.
	Fork(row *Row, run string)
}

// Checker checks one ledger in two stages.
type Checker interface {
	// Worker returns stage one, which sees one record alone. Many run at once.
	// It hashes the record, reports what is wrong with it, and fills in its
	// Entry, in which Seq, ID, Hash and Link are already set from the roles.
	Worker() func(*Row, *Entry)
	// Judge is stage two: it checks what needs the order of the records.
	Judge() error
}

// Given is what the user supplies beside the ledger. A checker takes what it
// uses; what none takes becomes a doubt.
type Given struct {
	Keys      Evidence[[][]byte]
	AnchorKey Evidence[[]byte]
	Events    Evidence[*formats.File]
	Anchors   Evidence[*formats.File]
}

// Evidence is a thing that may have been given.
type Evidence[T any] struct {
	value       T
	given, used bool
}

// Give supplies the thing.
func (e *Evidence[T]) Give(value T) { e.value, e.given = value, true }

// Take returns the thing, if it was given, and notes that it is used.
func (e *Evidence[T]) Take() (T, bool) {
	e.used = true
	return e.value, e.given
}

// Unused reports whether the thing was given and never taken.
func (e *Evidence[T]) Unused() bool { return e.given && !e.used }

// Description says what a writer's records mean. Seals, erasure, reports and
// browsing work from it, and never name a writer.
type Description struct {
	Name  string
	Title string
	// Recipe is the text of the recipe that the ledger is read by, if there is one.
	Recipe string
	// Inferred is set if that recipe was worked out from the file.
	Inferred bool
	// Schema checks each decoded record. It may be nil.
	Schema *schema.Schema
	// Fields are the top-level fields. Row.Fields follows their order.
	Fields []*Field
	// Others stands for the members that Fields does not list.
	Others Field
	// Decode, if set, undoes a storage form that only the writer knows.
	Decode func(*Row)
	// Hash, if set, computes the hash of a record that stores none of its own.
	Hash func(*Row) []byte
	// Rewind, if set, turns a row into an earlier form from which the writer
	// honestly updates it in place. It reports whether there is a form of that number.
	Rewind func(row *Row, form int) bool
	// NativeJSON is set if the JSON fields are text only in a table, which cannot nest.
	NativeJSON bool
	// OrderHashed is set if a hash depends on the order of an object's members.
	OrderHashed bool
	// RandomIDBits is set if ids are so few random bits that one is drawn twice, and the newer record then replaces the older.
	RandomIDBits int
	// ReadsOn makes a broken line a finding, and not an error.
	ReadsOn bool

	// RedactsWholeRuns is set if the writer's own erasure leaves the hashes, and redacts no less than a run.
	RedactsWholeRuns bool

	// Table is what the writer calls its table, for a copy in a database.
	Table string
	// RunName is what this writer's runs are, such as "session".
	RunName string
	// Outcomes are the outcome values that are known not to be free text,
	// and Blocking those of them that mean that an action was stopped.
	Outcomes, Blocking []string
	// Limits are the edits that this writer's hashes cannot show.
	Limits []string

	roles [roleCount][]string
	index map[string]int
}

// Redacted is the text that stands in place of erased text.
const Redacted = "[REDACTED]"

// Prepare completes a description whose Fields are set.
func (d *Description) Prepare() *Description {
	d.index = map[string]int{}
	var visit func(f *Field, path []string)
	visit = func(f *Field, path []string) {
		path = append(path[:len(path):len(path)], f.Name)
		for _, role := range f.Roles {
			d.roles[role] = path
		}
		for _, part := range f.Parts {
			visit(part, path)
		}
	}
	for i, f := range d.Fields {
		d.index[f.Name] = i
		visit(f, nil)
	}
	return d
}

// Index returns a top-level field's place in Fields and Row.Fields, or -1.
func (d *Description) Index(name string) int {
	if i, ok := d.index[name]; ok {
		return i
	}
	return -1
}

// Path returns the names that lead to the field with the role, or nil.
func (d *Description) Path(role Role) []string { return d.roles[role] }

// Field returns the field with the role, or nil.
func (d *Description) Field(role Role) *Field {
	path := d.roles[role]
	if path == nil {
		return nil
	}
	f := d.Fields[d.index[path[0]]]
	for _, name := range path[1:] {
		f = f.Part([]byte(name))
	}
	return f
}

// Names lists the top-level fields.
func (d *Description) Names() []string {
	names := make([]string, len(d.Fields))
	for i, f := range d.Fields {
		names[i] = f.Name
	}
	return names
}

// Columns gives the names and cell types for formats.Table.Claim.
func (d *Description) Columns() []formats.Column {
	columns := make([]formats.Column, len(d.Fields))
	for i, f := range d.Fields {
		columns[i] = formats.Column{Name: f.Name, Type: f.Cell}
	}
	return columns
}

// CountNames counts the names that the table's columns or sampled records have.
func CountNames(t *formats.Table, sample []formats.Record, names ...string) int {
	count := 0
	for _, name := range names {
		found := t.HasColumn(name)
		for i := 0; !found && i < len(sample); i++ {
			found = sample[i].Get(name).Kind != formats.Absent
		}
		if found {
			count++
		}
	}
	return count
}
