// Package jsonpath finds the members of a record: by the paths that recipes write, and by the look of their names.
package jsonpath

import (
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

// The paths that name no single member.
const (
	Root   = "."
	Others = "*"
)

// Split returns the names in a path such as data.actor. A backslash makes
// the next character part of the name.
func Split(path string) []string {
	if path == "" || path == Root || path == Others || path[0] == '$' {
		return nil
	}
	var names []string
	var name []byte
	for i := 0; i < len(path); i++ {
		if path[i] == '.' {
			names = append(names, string(name))
			name = nil
			continue
		}
		if path[i] == '\\' && i+1 < len(path) {
			i++
		}
		name = append(name, path[i])
	}
	return append(names, string(name))
}

var pathEscapes = strings.NewReplacer(`\`, `\\`, `.`, `\.`, `$`, `\$`, `*`, `\*`)

// Join returns the path of a member of the object at parent.
func Join(parent, name string) string {
	if parent == Root {
		return pathEscapes.Replace(name)
	}
	return parent + "." + pathEscapes.Replace(name)
}

// Last returns the name that a path ends in.
func Last(path string) string {
	if names := Split(path); names != nil {
		return names[len(names)-1]
	}
	return ""
}

// LookUp follows names into a value.
func LookUp(v *formats.Value, names []string) *formats.Value {
	for _, name := range names {
		v = v.Get(name)
	}
	return v
}

// Place is a path made ready for the rows of one description.
type Place struct {
	field int // -1 for no path
	rest  []string
}

// PlaceOf prepares a path whose first name the description lists.
func PlaceOf(d *ledger.Description, path string) Place {
	names := Split(path)
	if names == nil {
		return Place{field: -1}
	}
	return Place{d.Index(names[0]), names[1:]}
}

// In returns the value that a row has at the place.
func (p Place) In(row *ledger.Row) *formats.Value {
	if p.field < 0 {
		return formats.None
	}
	return LookUp(row.Fields[p.field], p.rest)
}
