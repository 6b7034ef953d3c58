package dialect

import "ledgerproof/formats"

// Named is a dialect with the name that recipes know it by.
type Named struct {
	Name string
	Dialect
}

// All lists the dialects, the most common first.
var All = []Named{
	{"python", PythonSorted},
	{"javascript", JavaScript},
	{"python-compact", Dialect{CodePoint, false, formats.EscapeNonASCII, Python}},
	{"jcs", Dialect{CodeUnit, false, formats.EscapeLeast, ECMAScript}},
	{"go", Dialect{Stored, false, formats.EscapeHTML, AsStored}},
	{"python-compact-utf8", Dialect{CodePoint, false, formats.EscapeLeast, Python}},
	{"python-utf8", Dialect{CodePoint, true, formats.EscapeLeast, Python}},
	{"go-sorted", Dialect{CodePoint, false, formats.EscapeHTML, AsStored}},
	{"compact", Dialect{}},
	{"compact-sorted", Dialect{Order: CodePoint}},
	{"python-unsorted", Dialect{Stored, true, formats.EscapeNonASCII, Python}},
	{"python-unsorted-compact", Dialect{Stored, false, formats.EscapeNonASCII, Python}},
	{"python-unsorted-utf8", Dialect{Stored, true, formats.EscapeLeast, Python}},
	{"go-1.21", Dialect{Stored, false, formats.EscapeOldHTML, AsStored}},
	{"go-1.21-sorted", Dialect{CodePoint, false, formats.EscapeOldHTML, AsStored}},
}

// ByName returns a dialect of All. Any other name gives "compact", which changes the least.
func ByName(name string) Dialect {
	for _, named := range All {
		if named.Name == name {
			return named.Dialect
		}
	}
	return Dialect{}
}

// Sorts reports whether the dialect puts members in the order of their names.
func (d Dialect) Sorts() bool { return d.Order == CodePoint || d.Order == CodeUnit }

// AppendComma appends what stands between two members or elements.
func (d Dialect) AppendComma(dst []byte) []byte { return d.separate(dst, ',') }
