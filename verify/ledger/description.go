package ledger

import (
	"ledgerproof/formats"
	"ledgerproof/schema"
	"ledgerproof/verify/field"
)

// FromSchema completes d from the embedded schema of its name. The schema's
// "x-ledger" annotations say what each field means and what covers it.
func (d *Description) FromSchema() *Description {
	d.Schema = schema.Embedded(d.Name)
	text, _ := schema.Source(d.Name) // Embedded has read and parsed it.
	root, _ := new(formats.Parser).Parse(text)
	d.Fields = field.FromSchema(&root)
	return d.Prepare()
}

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
	Fields []*field.Field
	// Others stands for the members that Fields does not list.
	Others field.Field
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
	// RandomIDBits is set if ids are so few random bits that one is drawn
	// twice, and the newer record then replaces the older.
	RandomIDBits int
	// NumberedDensely is set if the ids run from 1 without a hole, so
	// that the writer's own rules speak of a missing start.
	NumberedDensely bool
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

	roles [field.RoleCount][]string
	index map[string]int
}

// Prepare completes a description whose Fields are set.
func (d *Description) Prepare() *Description {
	d.index = map[string]int{}
	var visit func(f *field.Field, path []string)
	visit = func(f *field.Field, path []string) {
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
func (d *Description) Path(role field.Role) []string { return d.roles[role] }

// Field returns the field with the role, or nil.
func (d *Description) Field(role field.Role) *field.Field {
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
