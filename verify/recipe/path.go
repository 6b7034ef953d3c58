package recipe

import (
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

// The paths that name no single member.
const (
	wholeRecord = "."
	otherFields = "*"
)

// splitPath returns the names in a path such as data.actor. A backslash makes
// the next character part of the name.
func splitPath(path string) []string {
	if path == "" || path == wholeRecord || path == otherFields || path[0] == '$' {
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

// memberPath returns the path of a member of the object at parent.
func memberPath(parent, name string) string {
	if parent == wholeRecord {
		return pathEscapes.Replace(name)
	}
	return parent + "." + pathEscapes.Replace(name)
}

// lastName returns the name that a path ends in.
func lastName(path string) string {
	if names := splitPath(path); names != nil {
		return names[len(names)-1]
	}
	return ""
}

// lookUp follows names into a value.
func lookUp(v *formats.Value, names []string) *formats.Value {
	for _, name := range names {
		v = v.Get(name)
	}
	return v
}

// place is a path made ready for the rows of one description.
type place struct {
	field int // -1 for no path
	rest  []string
}

// placeOf prepares a path whose first name the description lists.
func placeOf(d *ledger.Description, path string) place {
	names := splitPath(path)
	if names == nil {
		return place{field: -1}
	}
	return place{d.Index(names[0]), names[1:]}
}

// in returns the value that a row has at the place.
func (p place) in(row *ledger.Row) *formats.Value {
	if p.field < 0 {
		return formats.None
	}
	return lookUp(row.Fields[p.field], p.rest)
}
