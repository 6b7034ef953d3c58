package formats

import (
	"slices"
	"strings"
)

// definition is a CREATE TABLE statement, as far as it decides what an INSERT stores.
type definition struct {
	// body is the statement after the table's name.
	body    string
	columns []columnDefinition
	keys    []*uniqueKey

	autoIncrement, strict, withoutRowid bool
	references                          bool
	// rollsBack is set if a refused row can undo the whole load.
	rollsBack bool
	// checks is set if it has CHECK constraints, and oddChecks if one is not plain.
	checks, oddChecks bool
}

// columnDefinition has its type and collation in lower case.
type columnDefinition struct {
	name, declaredType, collation string
	affinity                      affinity
	notNull                       bool
}

// affinity is the type to which a column converts the values that allow it.
type affinity uint8

const (
	noAffinity affinity = iota
	textAffinity
	numericAffinity
	realAffinity
)

// uniqueKey is a set of columns in which no two rows may agree.
type uniqueKey struct {
	parts   []keyPart
	primary bool
	// seen has a hash of the values of each row.
	seen []uint64
}

type keyPart struct {
	name, collation string
	column          int
}

func (p *sqlParser) tableDefinition(name []byte) statement {
	d := new(definition)
	s := statement{verb: createTable, table: name, definition: d}
	start := p.at
	p.expect('(')
	for more := true; more && p.err == nil; more = p.accept(',') {
		p.columnOrConstraint(&s)
	}
	p.expect(')')
	for p.err == nil && p.peek() != ';' {
		switch {
		case p.keyword("STRICT"):
			d.strict = true
		case p.keyword("WITHOUT"):
			d.withoutRowid = true
		default:
			p.skipToken()
		}
	}
	d.body = string(p.data[start:p.at])
	return s
}

var (
	tableConstraints  = []string{"CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"}
	columnConstraints = []string{
		"CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "NOT", "NULL", "DEFAULT", "COLLATE",
		"REFERENCES", "GENERATED", "AS",
	}
)

func (p *sqlParser) columnOrConstraint(s *statement) {
	d := s.definition
	column := new(columnDefinition)
	if !p.atKeyword(tableConstraints...) {
		d.columns = append(d.columns, p.columnAndType())
		column = &d.columns[len(d.columns)-1]
	}
	if len(d.columns) > MaxColumns {
		p.err = errManyColumns
	}
	for p.err == nil && p.peek() != ',' && p.peek() != ')' {
		switch {
		case p.phrase("PRIMARY", "KEY"):
			p.key(d, column.name).primary = true
		case p.keyword("UNIQUE"):
			p.key(d, column.name)
		case p.keyword("AUTOINCREMENT"):
			d.autoIncrement = true
		case p.phrase("NOT", "NULL"):
			column.notNull = true
		case p.keyword("COLLATE"):
			column.collation = p.nextName()
		case p.phrase("CONFLICT", "ROLLBACK"):
			d.rollsBack = true
		case p.keyword("CHECK"):
			start := p.at
			p.skipGroup()
			d.checks = true
			d.oddChecks = d.oddChecks || !isPlainExpression(p.data[start:p.at])
		case p.keyword("REFERENCES"):
			d.references = true
		case p.keyword("AS"):
			s.verb = createComputed
		default:
			p.skipGroup()
		}
	}
}

func (p *sqlParser) columnAndType() columnDefinition {
	name := p.name()
	var words []string
	for p.err == nil && p.peek() != ',' && p.peek() != ')' && !p.atKeyword(columnConstraints...) {
		if p.peek() == '(' {
			p.skipGroup()
			words = append(words, "()")
		} else {
			words = append(words, lowerASCII(string(p.identifier())))
		}
	}
	return columnDefinition{name: string(name), declaredType: strings.Join(words, " ")}
}

// key reads the columns of a key, which are listed in brackets unless it is declared with its column.
func (p *sqlParser) key(d *definition, column string) *uniqueKey {
	key := new(uniqueKey)
	d.keys = append(d.keys, key)
	if !p.accept('(') {
		key.parts = []keyPart{{name: lowerASCII(column)}}
		return key
	}
	var part keyPart
	named := false
	for depth := 1; depth > 0 && p.err == nil; {
		switch {
		case p.accept('('):
			depth++
		case p.accept(')'):
			depth--
		case p.accept(','):
			key.parts = append(key.parts, part)
			part, named = keyPart{}, false
		case p.keyword("COLLATE"):
			part.collation = p.nextName()
		case p.keyword("AUTOINCREMENT"):
			d.autoIncrement = true
		case named:
			p.skipToken()
		default:
			part.name = lowerASCII(string(p.identifier()))
			named = true
		}
	}
	key.parts = append(key.parts, part)
	return key
}

func (d *definition) names() []string {
	names := make([]string, len(d.columns))
	for i, column := range d.columns {
		names[i] = column.name
	}
	return names
}

// affinityOf follows "Determination Of Column Affinity" in https://www.sqlite.org/datatype3.html.
func affinityOf(declaredType string, strict bool) affinity {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(declaredType, part) })
	}
	switch {
	case has("int"):
		return numericAffinity
	case has("char", "clob", "text"):
		return textAffinity
	case has("blob"), declaredType == "", strict && declaredType == "any":
		return noAffinity
	case has("real", "floa", "doub"): //nolint:misspell // SQLite looks for these very letters.
		return realAffinity
	}
	return numericAffinity
}
