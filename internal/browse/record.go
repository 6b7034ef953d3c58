package browse

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// Place names a record, and says what the check found about it.
type Place struct {
	// Record is the writer's id, or the position if the writer has none.
	Record   string `json:"record"`
	Position int    `json:"position"`
	Run      Value  `json:"run,omitzero"`
	// Step counts the records of the run from 1.
	Step      int       `json:"step,omitzero"`
	Integrity Integrity `json:"integrity"`
}

// Record is one record in full.
type Record struct {
	Place
	Roles  RoleValues    `json:"roles"`
	Fields Stream[Field] `json:"fields"`
}

// RoleValues are the values that mean the same for every writer, by field.Role.
type RoleValues [len(field.RoleNames)]Value

// MarshalJSONTo writes an object with those that the record has.
func (r *RoleValues) MarshalJSONTo(out *jsontext.Encoder) error {
	named := map[string]Value{}
	for role, v := range r {
		if !v.IsZero() {
			named[field.RoleNames[role]] = v
		}
	}
	return json.MarshalEncode(out, named)
}

// Field is a member of a record.
type Field struct {
	Name  string `json:"name"`
	Value Value  `json:"value"`
	Cover Cover  `json:"cover"`
}

func (l *Ledger) placeOf(row *ledger.Row, step int) Place {
	return Place{row.ID(), row.Position, Value{row.Role(field.RoleRun)}, step, integrityOf(l.At(row.Position))}
}

func (l *Ledger) recordOf(row *ledger.Row, step int) *Record {
	r := &Record{Place: l.placeOf(row, step)}
	members := row.Items
	for role := field.RoleTime; int(role) < len(r.Roles); role++ {
		r.Roles[role] = Value{row.Role(role)}
	}
	r.Fields = func(yield func(*Field) error) (err error) {
		for i := 0; i < len(members) && err == nil; i++ {
			v := &members[i]
			if f := fieldOf(l.Description, v.Name); !isStorage(f) && v.Kind != formats.Absent {
				err = yield(&Field{string(v.Name), Value{v}, l.coverIn(r.Position, f)})
			}
		}
		return err
	}
	return r
}

// coverIn is coverOf for one record, which may be sealed while others are not.
// Its hash covers nothing unless it matches, or a failure says that it does not.
func (l *Ledger) coverIn(position int, f *field.Field) Cover {
	if l.Sealed(position) {
		return Covered
	}
	var marks verify.Marks
	marks.Count(l.At(position))
	if marks.Unconfirmed() > 0 {
		return Uncovered
	}
	return l.coverOf(f)
}

// fieldOf describes a top-level member.
func fieldOf(d *ledger.Description, name []byte) *field.Field {
	if i := d.Index(string(name)); i >= 0 {
		return d.Fields[i]
	}
	return &d.Others
}

// nodeRole is the role that tells a run's steps apart: who acts or, where the run is the actor, with what.
func nodeRole(d *ledger.Description) field.Role {
	if actor := d.Path(field.RoleActor); actor == nil || slices.Equal(actor, d.Path(field.RoleRun)) {
		return field.RoleTool
	}
	return field.RoleActor
}
