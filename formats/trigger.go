package formats

import "slices"

// trigger is what a trigger can do, as far as its text shows.
type trigger struct {
	name, table string
	// onLoad is set if it fires on INSERT, as loading a dump does.
	onLoad bool
	// adds and rewrites list the tables to which its body adds rows, and those whose rows it can change.
	adds, rewrites []string
	// refuses is set if it can fail a statement, and discards if it can skip one in silence.
	refuses, discards bool
}

// meddles reports whether the trigger can rewrite or discard the rows of a table, whose name is in lower case.
// A guard cannot, nor can a trigger that logs another table's changes there.
func (g *trigger) meddles(table string) bool {
	if slices.Contains(g.rewrites, table) {
		return true
	}
	return g.table == table && (g.discards && g.onLoad || slices.Contains(g.adds, table))
}

// trigger reads from after the trigger's name to the end of the statement, which is "; END ;".
func (p *sqlParser) trigger(name []byte) *trigger {
	g := &trigger{name: string(name)}
	for p.err == nil && !p.keyword("ON") {
		if p.keyword("INSERT") {
			g.onLoad = true
		} else {
			p.skipToken()
		}
	}
	g.table = p.unqualifiedName()
	for p.err == nil {
		switch {
		case p.accept(';'):
			if p.keyword("END") && p.accept(';') {
				return g
			}
		case p.keyword("RAISE"):
			p.accept('(')
			if p.keyword("IGNORE") {
				g.discards = true
			} else {
				g.refuses = true
			}
		case p.keyword("ROLLBACK"):
			g.refuses = true
		case p.keyword("INTO"):
			g.adds = append(g.adds, p.unqualifiedName())
		case p.phrase("REPLACE", "INTO"), p.phrase("DELETE", "FROM"):
			g.rewrites = append(g.rewrites, p.unqualifiedName())
		case len(g.adds) > 0 && p.phrase("DO", "UPDATE"):
			g.rewrites = append(g.rewrites, g.adds[len(g.adds)-1])
		case p.keyword("UPDATE"):
			if p.keyword("OR") {
				g.refuses = g.refuses || p.atKeyword("ROLLBACK")
				p.word()
			}
			g.rewrites = append(g.rewrites, p.unqualifiedName())
		default:
			p.skipToken()
		}
	}
	return g
}

// unqualifiedName returns a table's name in lower case, and passes over a schema before it.
func (p *sqlParser) unqualifiedName() string {
	name := p.identifier()
	if p.accept('.') {
		name = p.identifier()
	}
	return lowerASCII(string(name))
}

// parseTrigger reads a trigger from a database's schema. One that cannot be read is taken to meddle.
func parseTrigger(name, table, sql string) *trigger {
	p := sqlParser{Batch: &Batch{data: []byte(sql + "\n;")}}
	if p.keyword("CREATE") {
		if g := p.create().trigger; g != nil && p.err == nil {
			return g
		}
	}
	return &trigger{name: name, table: lowerASCII(table), onLoad: true, discards: true}
}

func (t *Table) noteMeddling(triggers []*trigger) {
	name := lowerASCII(t.Name)
	if i := slices.IndexFunc(triggers, func(g *trigger) bool { return g.meddles(name) }); i >= 0 {
		t.note(Meddling, "The trigger %s can rewrite or discard rows of the table.", Label(triggers[i].name))
	}
}

// lowerASCII folds a name as SQLite does, which leaves all other letters alone.
func lowerASCII(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		if c-'A' < 26 {
			folded[i] = c | 0x20
		}
	}
	return string(folded)
}
