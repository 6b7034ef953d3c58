package formats

import "slices"

// trigger is what a trigger can do, as far as its text shows.
type trigger struct {
	name, table string
	// onLoad is set if it fires on INSERT, as loading a dump does.
	onLoad bool
	// writes lists the tables that its body changes.
	writes []string
	// refuses is set if it can fail a statement, and discards if it can skip one in silence.
	refuses, discards bool
}

// meddles reports whether the trigger can change a table's rows. A guard, which only refuses, cannot.
func (g *trigger) meddles(t *Table) bool {
	name := lowerASCII(t.Name)
	return slices.Contains(g.writes, name) || g.discards && g.table == name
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
	g.table = lowerASCII(string(p.unqualifiedName()))
	for p.err == nil {
		switch {
		case p.accept(';'):
			if p.keyword("END") && p.accept(';') {
				return g
			}
		case p.keyword("RAISE"):
			ignores := p.accept('(') && p.keyword("IGNORE")
			g.discards, g.refuses = g.discards || ignores, g.refuses || !ignores
		case p.keyword("INTO"), p.keyword("DELETE") && p.keyword("FROM"):
			g.writes = append(g.writes, lowerASCII(string(p.unqualifiedName())))
		case p.keyword("UPDATE"):
			if p.keyword("OR") {
				p.word()
			}
			g.writes = append(g.writes, lowerASCII(string(p.unqualifiedName())))
		default:
			p.skipToken()
		}
	}
	return g
}

// unqualifiedName reads a table's name, and passes over a schema before it.
func (p *sqlParser) unqualifiedName() []byte {
	name := p.identifier()
	if p.accept('.') {
		return p.identifier()
	}
	return name
}

// parseTrigger reads a trigger from a database's schema. One that cannot be read is taken to meddle.
func parseTrigger(name, table, sql string) *trigger {
	p := sqlParser{Batch: &Batch{data: []byte(sql + "\n;")}}
	p.statement()
	if p.err != nil || p.statements[0].trigger == nil {
		return &trigger{name: name, table: lowerASCII(table), discards: true}
	}
	return p.statements[0].trigger
}

// attach gives a table the triggers that concern it.
func (t *Table) attach(triggers []*trigger) {
	t.Triggers, t.triggers = 0, nil
	for _, g := range triggers {
		on := g.table == lowerASCII(t.Name)
		if on {
			t.Triggers++
		}
		if on || g.meddles(t) {
			t.triggers = append(t.triggers, g)
		}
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
