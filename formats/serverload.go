package formats

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// effect is what a statement does to the load. It is applied in the order of the file.
type effect func(*serverLoad) error

// serverLoad follows what loading a server's dump would do, if each of its definitions is accepted.
type serverLoad struct {
	dialect sqlDialect
	closed  bool

	database string
	named    map[qualifiedName]*serverTable
	inOrder  []*serverTable
	listed   map[*Table]*serverTable
	enums    map[qualifiedName][]string
	// variables are MySQL's, with an @ before the user's own.
	variables map[string]string

	routines  []*routine
	functions map[string]*mentions
	// called are the functions that loading evaluates. If callsAny is set, that may be any.
	called   map[string]bool
	callsAny bool

	hasDefinitions, hasUndefined bool
	inTransaction, uncommitted   bool
	// objection says why any table's rows may not be loaded as they stand.
	objection string
}

// routine is code that the server runs by itself: a trigger, a rule or, in MySQL, anything with a body.
type routine struct {
	kind, name, table string
	before, onInsert  bool
	discards          bool
	*mentions
}

func newServerLoad(dialect sqlDialect) *serverLoad {
	return &serverLoad{
		dialect:   dialect,
		named:     map[qualifiedName]*serverTable{},
		listed:    map[*Table]*serverTable{},
		enums:     map[qualifiedName][]string{},
		variables: map[string]string{},
		functions: map[string]*mentions{},
		called:    map[string]bool{},
	}
}

func (l *serverLoad) object(why string) { l.objection = cmp.Or(l.objection, why) }

func objecting(why string) effect {
	return func(l *serverLoad) error {
		l.object(why)
		return nil
	}
}

const oddSetting = "it changes a setting that can alter or refuse rows"

func (l *serverLoad) table(name qualifiedName) *serverTable {
	if l.named[name] == nil {
		l.named[name] = &serverTable{name: name, loadedTable: loadedTable{definition: new(definition)}}
		l.inOrder = append(l.inOrder, l.named[name])
	}
	return l.named[name]
}

func creating(table *serverTable) effect {
	return func(l *serverLoad) error {
		old := l.named[table.name]
		switch {
		case old != nil && old.computed && table.computed:
			return nil
		case old != nil && (old.defined || old.Table != nil):
			return errors.New("a table is created twice, or after its rows")
		case len(l.inOrder) >= MaxTables:
			return errManyTables
		}
		l.named[table.name] = table
		l.inOrder = append(l.inOrder, table)
		l.hasDefinitions = l.hasDefinitions || !table.computed
		table.resolveTypes(l.enums)
		for _, parent := range table.parents {
			l.table(parent).object(sharesRows)
		}
		l.evaluate(table.evaluated)
		return nil
	}
}

const sharesRows = "the table shares its rows with a parent or a partition"

// connecting allows one database, as tables of one name in two could not be told apart.
func connecting(database string) effect {
	return func(l *serverLoad) error {
		if database != l.database && (l.hasDefinitions || len(l.listed) > 0) {
			return errors.New("the dump holds more than one database; ask for a dump of the one with the ledger")
		}
		l.database = database
		return nil
	}
}

// clearing is a DROP, which the tools write only before all else.
func clearing(l *serverLoad) error {
	if l.hasDefinitions || len(l.listed) > 0 {
		return errServerStatement
	}
	return nil
}

func beginning(l *serverLoad) error {
	l.inTransaction = true
	return nil
}

func committing(l *serverLoad) error {
	l.inTransaction = false
	l.uncommitted = false
	return nil
}

func adding(r *routine) effect {
	return func(l *serverLoad) error {
		if len(l.routines) == MaxTables {
			return errManyTables
		}
		l.routines = append(l.routines, r)
		return nil
	}
}

var harmlessModes = regexp.MustCompile(`^((no_(auto|zero|engine)\w+|strict_\w+|only_full_group_by|error_for\w+),?)*$`)

// beforeRows notes what is in force when rows come, and returns their table.
func (l *serverLoad) beforeRows(name qualifiedName) *serverTable {
	table := l.table(name)
	l.hasUndefined = l.hasUndefined || !table.defined
	l.uncommitted = l.uncommitted || l.inTransaction || isOff(l.variables["autocommit"])
	for _, r := range l.routines[table.routinesBefore:] {
		if r.table == lowerASCII(name.name) && r.onInsert {
			l.object("a trigger or rule is created before rows that set it off")
		}
	}
	table.routinesBefore = len(l.routines)
	if table.constrained || table.references && !isOff(l.variables["foreign_key_checks"]) {
		table.object("the table has a key or constraint from before its rows, which was not evaluated")
	}
	if l.dialect != mysqlDialect {
		return table
	}
	for _, variable := range []string{"character_set_client", "collation_connection"} {
		if l.variables[variable] != "" && !strings.HasPrefix(l.variables[variable], "utf8") {
			l.object("it declares another encoding than UTF-8")
		}
	}
	if l.variables["sql_mode"] != "" && !harmlessModes.MatchString(l.variables["sql_mode"]) {
		l.object(oddSetting)
	}
	return table
}

func isOff(value string) bool { return value == "0" || value == "off" || value == "false" }

// fillsColumns is for rows that list other columns than their table has, so that its defaults are evaluated.
func (l *serverLoad) fillsColumns(table *serverTable) {
	table.object("the rows list other columns than the table has")
	l.evaluate(table.defaults)
}

// runsText are PostgreSQL's functions that take SQL as text, or change how the rest is read.
var runsText = regexp.MustCompile(`_to_xml|^ts_(stat|rewrite)$|^dblink|^set_config$|^crosstab`)

func (l *serverLoad) evaluate(m *mentions) {
	if m != nil {
		maps.Copy(l.called, m.calls)
	}
}

// reach merges what some code does with what all the functions do that it calls.
func (l *serverLoad) reach(start *mentions) *mentions {
	all := newMentions()
	for pending := []*mentions{start}; len(pending) > 0; pending = pending[1:] {
		m := pending[0]
		all.merge(m)
		for name := range m.calls {
			if !all.calls[name] && l.functions[name] != nil {
				pending = append(pending, l.functions[name])
			}
			all.calls[name] = true
			all.unknown = all.unknown || runsText.MatchString(name)
		}
	}
	return all
}

// merge takes over all but the calls.
func (m *mentions) merge(other *mentions) {
	for word, mentioned := range other.words {
		m.words[word] = m.words[word] || mentioned
	}
	m.unknown = m.unknown || other.unknown
	m.assignsNew = m.assignsNew || other.assignsNew
	m.returnsOther = m.returnsOther || other.returnsOther
}

func (m *mentions) isOpaque() bool {
	return m.unknown || m.any("execute", "prepare", "drop", "sql_mode", "use")
}

func (m *mentions) rewrites() bool {
	return m.any("update", "delete", "truncate", "merge", "replace", "alter", "rename", "create", "copy", "load")
}

func (l *serverLoad) meddles(r *routine, table string) bool {
	table = lowerASCII(table)
	m := l.reach(r.mentions)
	own := r.table == table
	// MySQL runs whatever follows a routine's body, which only running it could tell from the body.
	adds := m.words["insert"] && (own || l.dialect == mysqlDialect)
	if m.isOpaque() || m.words[table] && (m.rewrites() || adds) {
		return true
	}
	if l.dialect == mysqlDialect {
		return own && m.assignsNew
	}
	undefined := r.kind == "trigger" && r.onInsert && len(m.words) == 0
	return own && (r.discards || r.before && (undefined || m.assignsNew || r.onInsert && m.returnsOther))
}

// doubt says why loading may give a table other rows than were read, if it may.
func (l *serverLoad) doubt(table *serverTable) string {
	evaluated := &mentions{calls: maps.Clone(l.called)}
	for name := range l.functions {
		if l.callsAny {
			evaluated.calls[name] = true
		}
	}
	m := l.reach(evaluated)
	switch {
	case l.objection != "":
		return l.objection
	case m.isOpaque() || m.rewrites() || m.words["insert"]:
		return "it runs a function that can change rows"
	case l.uncommitted:
		return "it leaves rows uncommitted"
	case l.hasDefinitions && l.hasUndefined:
		return "it has rows for a table that it does not create"
	case table.objection == "" && table.defined && slices.ContainsFunc(table.keys, (*uniqueKey).repeats):
		return "two rows agree in a column that is declared unique"
	}
	return table.objection
}
