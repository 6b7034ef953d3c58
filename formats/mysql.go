package formats

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// mysqlSettings are those that the dump tools set. The values that matter are looked at when rows come.
var mysqlSettings = []string{
	"character_set_client", "character_set_results", "collation_connection", "time_zone", "unique_checks",
	"foreign_key_checks", "sql_mode", "sql_notes", "note_verbosity", "autocommit", "sql_log_bin",
	"innodb_stats_auto_recalc", "gtid_slave_pos",
}

var (
	// oddValue changes how the text that follows is split into statements.
	oddValue = regexp.MustCompile(`no_backslash|^(big5|gb|sjis|cp932)`)
	// verbositySetting is the one statement that the tools write for only some versions.
	verbositySetting = regexp.MustCompile(`^ SET (@OLD_NOTE_VERBOSITY=@@NOTE_VERBOSITY, )?NOTE_VERBOSITY=@?\w+ $`)
	routinesOpening  = regexp.MustCompile(`^DELIMITER ;;\r?\n`)
	routinesClosing  = regexp.MustCompile(`\nDELIMITER ;\r?\n`)
	clientDelimiter  = regexp.MustCompile(`(?im)^\s*delimiter\b`)
)

// mysqlStatement reads any statement of mysqldump or mariadb-dump but those that have rows.
func (p *sqlParser) mysqlStatement() (e effect) {
	if routinesOpening.Match(p.data[p.at:]) && !p.sawRunningComment {
		return p.routines()
	}
	sql, versioned := p.versioned()
	switch {
	case versioned:
		if !verbositySetting.Match(sql) {
			p.refuse()
		}
	case p.peek() == ';':
	case p.keyword("SET"):
		e = p.mysqlSettings()
	case p.keyword("CREATE"):
		e = p.mysqlCreate()
	case p.keyword("DROP"):
		e = p.mysqlDrop()
	case p.keyword("USE"):
		e = connecting(p.serverName())
	case p.phrase("ALTER", "TABLE"):
		p.qualifiedName()
		if !p.phrase("DISABLE", "KEYS") {
			p.require("ENABLE", "KEYS")
		}
	case p.phrase("LOCK", "TABLES"), p.phrase("UNLOCK", "TABLES"), p.phrase("ALTER", "DATABASE"):
		p.rest()
	case p.phrase("SELECT", "SETVAL"), p.phrase("DO", "SETVAL"):
		if len(p.rest().calls) != 1 {
			p.refuse()
		}
	case p.phrase("START", "TRANSACTION"), p.keyword("BEGIN"):
		e = beginning
	case p.keyword("COMMIT"):
		e = committing
	default:
		p.word()
		p.refuse()
	}
	p.expect(';')
	if p.commentEnd > 0 {
		p.refuse()
	}
	return e
}

type assignment struct{ name, from, value string }

func (p *sqlParser) mysqlSettings() effect {
	var assignments []assignment
	for more := true; more && p.err == nil; more = p.accept(',') {
		if p.keyword("NAMES") {
			charset := p.settingValue()
			if p.keyword("COLLATE") {
				p.settingValue()
			}
			assignments = append(assignments,
				assignment{name: "character_set_client", value: charset},
				assignment{name: "collation_connection", value: charset})
			continue
		}
		a := assignment{name: p.variable()}
		p.expect('=')
		if a.name == "gtid_purged" {
			p.versioned()
			p.settingValue()
			continue
		}
		if p.peek() == '@' {
			a.from = p.variable()
		} else {
			a.value = p.settingValue()
		}
		assignments = append(assignments, a)
	}
	return func(l *serverLoad) error {
		for _, a := range assignments {
			if a.from != "" {
				a.value = l.variables[a.from]
			}
			known := strings.HasPrefix(a.name, "@") || slices.Contains(mysqlSettings, a.name)
			if !known || oddValue.MatchString(a.value) || len(l.variables) > MaxTables {
				l.object(oddSetting)
				continue
			}
			l.variables[a.name] = a.value
		}
		return nil
	}
}

// variable returns a setting's name, or a user's variable with its @.
func (p *sqlParser) variable() string {
	if p.accept('@') && !p.accept('@') {
		return "@" + lowerASCII(p.serverName())
	}
	if p.keyword("SESSION") || p.keyword("GLOBAL") {
		p.accept('.')
	}
	return lowerASCII(p.serverName())
}

func (p *sqlParser) settingValue() string {
	token, text := p.serverToken()
	if token == "'" {
		return lowerASCII(string(text))
	}
	return token
}

// createdKind passes over the clauses before the kind of thing that is created.
func (p *sqlParser) createdKind() string {
	if p.keyword("ALGORITHM") {
		p.expect('=')
		p.word()
	}
	if p.keyword("DEFINER") {
		p.expect('=')
		p.serverToken()
		if p.accept('@') {
			p.serverToken()
		}
	}
	if p.phrase("SQL", "SECURITY") {
		p.word()
	}
	return lowerASCII(string(p.word()))
}

func (p *sqlParser) mysqlCreate() effect {
	switch p.createdKind() {
	case "table":
		return creating(p.serverDefinition())
	case "view":
		defer p.rest()
		return creating(newView(p.qualifiedName()))
	case "database", "sequence":
		for p.err == nil && p.peek() != ';' {
			if _, versioned := p.versioned(); !versioned {
				p.serverToken()
			}
		}
	default:
		p.refuse()
	}
	return nil
}

func (p *sqlParser) mysqlDrop() effect {
	kind := lowerASCII(string(p.word()))
	p.phrase("IF", "EXISTS")
	name := p.qualifiedName()
	switch kind {
	case "database":
		return clearing
	case "table", "view":
		// A view has a stand-in until the tables are there.
		return func(l *serverLoad) error {
			if l.named[name] != nil && l.named[name].Table != nil {
				return errServerStatement
			}
			delete(l.named, name)
			return nil
		}
	case "trigger", "procedure", "function", "event", "sequence":
	default:
		p.refuse()
	}
	return nil
}

// routines reads the stretch in which statements end at two semicolons.
func (p *sqlParser) routines() effect {
	p.line()
	closing := routinesClosing.FindIndex(p.data[p.at-1:])
	if closing == nil {
		p.runOut()
		return nil
	}
	text := p.data[p.at : p.at+closing[0]]
	inner := sqlParser{Batch: &Batch{data: slices.Concat(text, []byte("\n;"))}, dialect: p.dialect}
	var effects []effect
	for inner.err == nil && (inner.peek() != ';' || inner.at < len(inner.data)-1) {
		if inner.keyword("CREATE") {
			effects = append(effects, adding(inner.routine()))
		} else {
			effects = append(effects, inner.mysqlStatement())
		}
	}
	if inner.err != nil || clientDelimiter.Match(text) {
		p.refuse()
		return nil
	}
	p.at += closing[1] - 1
	return func(l *serverLoad) error {
		for _, e := range effects {
			if e == nil {
				continue
			}
			if err := e(l); err != nil {
				return err
			}
		}
		return nil
	}
}

func (p *sqlParser) routine() *routine {
	r := &routine{kind: p.createdKind(), name: p.serverName(), mentions: newMentions()}
	switch r.kind {
	case "trigger":
		p.word()
		r.onInsert = p.atKeyword("INSERT")
		p.word()
		p.require("ON")
		r.table = lowerASCII(p.qualifiedName().name)
	case "procedure", "function", "event":
	default:
		p.refuse()
	}
	p.mention(r.mentions, func() bool { return p.peek() == ';' && bytes.HasPrefix(p.data[p.at:], []byte(";;")) })
	return r
}
