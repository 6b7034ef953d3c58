package formats

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
)

// postgresSettings are those that pg_dump sets, each with the values that keep every row; nil allows any.
var postgresSettings = map[string][]string{
	"statement_timeout": {"0"}, "lock_timeout": {"0"}, "transaction_timeout": {"0"},
	"idle_in_transaction_session_timeout": {"0"}, "default_transaction_read_only": {"off"},
	"client_encoding": {"utf8", "sql_ascii"}, "default_table_access_method": {"heap"},
	"check_function_bodies": nil, "xmloption": nil, "client_min_messages": nil, "row_security": nil,
	"default_tablespace": nil, "default_with_oids": nil, "escape_string_warning": nil,
	"default_toast_compression": nil,
}

var (
	restrictCommand = regexp.MustCompile(`^\\(un)?restrict [A-Za-z0-9]+\s*$|^\\encoding SQL_ASCII$`)
	connectCommand  = regexp.MustCompile("^\\\\connect ([^\\\\`]+)$")
	// harmlessCalls set counters and statistics, and fill large objects.
	harmlessCalls = []string{
		"setval", "lo_create", "lo_open", "lowrite", "lo_close", "lo_unlink",
		"pg_restore_relation_stats", "pg_restore_attribute_stats",
	}
	// inertObjects do nothing by being created, and activeObjects may call any function while the dump loads.
	inertObjects = []string{
		"DATABASE", "SEQUENCE", "TYPE", "COLLATION", "POLICY", "PUBLICATION", "STATISTICS", "AGGREGATE", "SERVER",
		"TEXT", "USER", "ROLE", "EXTENSION",
	}
	activeObjects = []string{"EVENT", "CAST", "OPERATOR", "DOMAIN"}
)

// postgresStatement reads any statement of pg_dump but those that have rows.
func (p *sqlParser) postgresStatement() (e effect) {
	switch {
	case p.peek() == '\\':
		return p.psqlCommand()
	case p.keyword("SET"):
		e = p.postgresSetting()
	case p.keyword("SELECT"):
		p.catalogCall()
	case p.keyword("CREATE"):
		e = p.postgresCreate()
	case p.phrase("ALTER", "TABLE"):
		e = p.alterTable()
	case p.keyword("ALTER"):
		m := p.rest()
		moves := m.any("rename", "attribute", "system") || m.words["set"] && m.words["schema"]
		if moves || m.any("standard_conforming_strings", "client_encoding") {
			p.refuse()
		}
		e = evaluating(m, m.words["domain"] && m.words["check"])
	case p.keyword("DROP"):
		p.rest()
		e = clearing
	case p.phrase("REFRESH", "MATERIALIZED", "VIEW"):
		e = evaluating(p.rest(), true)
	case p.keyword("BEGIN"):
		e = beginning
	case p.keyword("COMMIT"):
		e = committing
	case p.atKeyword("COMMENT", "GRANT", "REVOKE", "SECURITY"):
		p.rest()
	case p.keyword("RESET"):
		p.require("SESSION", "AUTHORIZATION")
	default:
		p.word()
		p.refuse()
	}
	p.expect(';')
	return e
}

func evaluating(m *mentions, callsAny bool) effect {
	return func(l *serverLoad) error {
		l.evaluate(m)
		l.callsAny = l.callsAny || callsAny
		return nil
	}
}

func (p *sqlParser) psqlCommand() effect {
	start := p.at
	line := p.line()
	if connectCommand.Match(line) {
		return connecting(string(line))
	}
	if p.err == nil && !restrictCommand.Match(line) {
		p.at = start
		p.refuse()
	}
	return nil
}

func (p *sqlParser) postgresSetting() effect {
	if p.phrase("SESSION", "AUTHORIZATION") || p.keyword("ROLE") {
		p.serverToken()
		return nil
	}
	name := p.serverName()
	p.expect('=')
	value, text := p.serverToken()
	if value == "'" {
		value = lowerASCII(string(text))
	}
	p.rest()
	allowed, known := postgresSettings[name]
	switch {
	case name == "standard_conforming_strings":
		if value != "on" {
			p.refuse()
		}
	case !known || allowed != nil && !slices.Contains(allowed, value):
		return objecting(oddSetting)
	}
	return nil
}

func (p *sqlParser) catalogCall() {
	const emptyPath = "set_config('search_path', '', false)"
	p.phrase("pg_catalog")
	if p.accept('*') {
		p.require("FROM", "pg_catalog")
	}
	p.expect('.')
	if p.err == nil && bytes.HasPrefix(p.data[p.at:], []byte(emptyPath)) {
		p.at += len(emptyPath)
		return
	}
	if !p.atKeyword(harmlessCalls...) {
		p.refuse()
	}
	m := newMentions()
	p.group(m)
	if len(m.calls) != 1 || m.words["select"] {
		p.refuse()
	}
}

func (p *sqlParser) postgresCreate() effect {
	p.phrase("OR", "REPLACE")
	p.keyword("UNLOGGED")
	switch {
	case p.keyword("TABLE"):
		return creating(p.serverDefinition())
	case p.keyword("VIEW"), p.phrase("FOREIGN", "TABLE"):
		defer p.rest()
		return creating(newView(p.qualifiedName()))
	case p.phrase("MATERIALIZED", "VIEW"):
		view := newView(p.qualifiedName())
		p.mention(newMentions(), func() bool { return p.peek() == ';' || p.atPhrase("WITH", "NO", "DATA") })
		p.require("WITH", "NO", "DATA")
		return creating(view)
	case p.keyword("FUNCTION"), p.keyword("PROCEDURE"):
		return p.function()
	case p.keyword("TRIGGER"), p.phrase("CONSTRAINT", "TRIGGER"):
		return p.postgresTrigger()
	case p.keyword("RULE"):
		return p.rule()
	case p.keyword("INDEX"):
		return p.postgresIndex(false)
	case p.phrase("UNIQUE", "INDEX"):
		return p.postgresIndex(true)
	case p.keyword("SCHEMA"):
		p.serverName()
	case p.keyword("TYPE"):
		return p.postgresType()
	case p.atKeyword(inertObjects...):
		p.rest()
	case p.atKeyword(activeObjects...):
		return evaluating(p.rest(), true)
	default:
		p.word()
		p.refuse()
	}
	return nil
}

func (p *sqlParser) atPhrase(words ...string) bool {
	defer p.backTo(p.place())
	return p.phrase(words...)
}

func (p *sqlParser) postgresType() effect {
	name := p.qualifiedName()
	if !p.phrase("AS", "ENUM") {
		p.rest()
		return nil
	}
	var labels []string
	p.expect('(')
	for more := p.peek() != ')'; more; more = p.accept(',') {
		_, label := p.serverToken()
		labels = append(labels, string(label))
	}
	p.expect(')')
	return func(l *serverLoad) error {
		l.enums[name] = labels
		return nil
	}
}

func (p *sqlParser) postgresIndex(unique bool) effect {
	p.serverName()
	p.require("ON")
	p.keyword("ONLY")
	table := p.qualifiedName()
	m := p.rest()
	// One call is the index's own bracket. An expression can fail, and so refuse a row.
	return constraining(table, m, unique || len(m.calls) > 1)
}

// constraining is harmless after the table's rows, where pg_dump puts it: it then fails, and they stay.
func constraining(table qualifiedName, m *mentions, canRefuse bool) effect {
	return func(l *serverLoad) error {
		l.evaluate(m)
		t := l.table(table)
		t.constrained = t.constrained || canRefuse
		return nil
	}
}

// alterTable takes one action, of those that change no row.
func (p *sqlParser) alterTable() effect {
	p.phrase("IF", "EXISTS")
	p.keyword("ONLY")
	table := p.qualifiedName()
	action := func() *mentions {
		m := newMentions()
		p.mention(m, func() bool { return p.peek() == ';' || p.peek() == ',' })
		return m
	}
	switch {
	case p.phrase("ADD", "CONSTRAINT"):
		return constraining(table, action(), true)
	case p.phrase("ATTACH", "PARTITION"):
		partition := p.qualifiedName()
		action()
		return func(l *serverLoad) error {
			l.table(table).object(sharesRows)
			l.table(partition).object(sharesRows)
			return nil
		}
	case p.phrase("ALTER", "COLUMN"):
		p.serverName()
		if !p.atKeyword("SET", "ADD", "DROP") || p.atPhrase("SET", "DATA") || p.atPhrase("SET", "EXPRESSION") {
			p.refuse()
		}
		canRefuse := p.atPhrase("SET", "NOT", "NULL")
		m := action()
		return func(l *serverLoad) error {
			t := l.table(table)
			t.constrained = t.constrained || canRefuse
			if t.defaults != nil {
				maps.Copy(t.defaults.calls, m.calls)
			}
			return nil
		}
	case p.atKeyword("OWNER", "ENABLE", "DISABLE", "FORCE", "CLUSTER", "REPLICA"), p.phrase("DROP", "CONSTRAINT"):
		action()
	default:
		p.word()
		p.refuse()
	}
	return nil
}

func (p *sqlParser) function() effect {
	name := lowerASCII(p.qualifiedName().name)
	m := newMentions()
	p.mention(m, func() bool { return p.peek() == ';' || p.atKeyword("BEGIN", "LANGUAGE") })
	known := p.keyword("LANGUAGE") && slices.Contains([]string{"sql", "plpgsql"}, p.serverName())
	p.mention(m, func() bool { return p.peek() == ';' || p.atKeyword("BEGIN") })
	if p.keyword("BEGIN") {
		p.require("ATOMIC")
		p.atomicBody(m)
	}
	mentionAll(m, m.body, p.dialect)
	m.unknown = m.unknown || !known
	m.body = nil
	return func(l *serverLoad) error {
		if len(l.functions) == MaxTables {
			return errManyTables
		}
		if other := l.functions[name]; other != nil {
			m.merge(other)
			maps.Copy(m.calls, other.calls)
		}
		l.functions[name] = m
		return nil
	}
}

// atomicBody finds the end of a body that is not quoted as psql does, by counting CASE and END.
func (p *sqlParser) atomicBody(m *mentions) {
	for depth := 1; depth > 0 && p.err == nil; {
		p.mention(m, func() bool { return p.atKeyword("BEGIN", "CASE", "END") })
		if p.keyword("END") {
			depth--
		} else {
			p.require("CASE")
			depth++
		}
	}
}

func (p *sqlParser) postgresTrigger() effect {
	r := &routine{kind: "trigger", name: p.serverName(), before: !p.keyword("AFTER"), mentions: newMentions()}
	events := newMentions()
	p.mention(events, func() bool { return p.peek() == ';' || p.atKeyword("ON") })
	p.require("ON")
	r.onInsert = events.words["insert"]
	r.table = lowerASCII(p.qualifiedName().name)
	clauses := p.rest()
	r.calls = clauses.calls
	r.before = r.before && clauses.words["row"]
	return adding(r)
}

func (p *sqlParser) rule() effect {
	r := &routine{kind: "rule", name: p.serverName()}
	p.require("AS", "ON")
	r.onInsert = p.atKeyword("INSERT", "SELECT")
	p.word()
	p.require("TO")
	r.table = lowerASCII(p.qualifiedName().name)
	r.mentions = p.rest()
	r.discards = r.onInsert && r.words["instead"]
	return adding(r)
}
