package formats

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"slices"
)

// sqlDialect is whose SQL a dump is in. The tokens of the two servers are read here.
// What their dump tools never write is refused wherever the server or its client could read it otherwise.
type sqlDialect uint8

const (
	sqliteDialect sqlDialect = iota
	postgresDialect
	mysqlDialect
)

const mysqlLetters, mysqlCharacters = `"'\nr0Ztb`, "\"'\\\n\r\x00\x1a\t\b"

var (
	sandboxComment = regexp.MustCompile(`^/\*M?!999999\\- enable the sandbox mode \*/`)
	// Every MySQL and MariaDB since 5.7 runs what is in such a comment.
	runningComment = regexp.MustCompile(`^/\*!([34]\d{4}|50[0-6]\d\d)?[\s]`)
	// Only some versions run what is in this one, so it may hold nothing that hides its end.
	versionedComment = regexp.MustCompile(`^/\*M?!\d*((?:[\w\s=,.@()]|'[\w+ -]*'|` + "`\\w*`" + `)*)\*/`)
	dollarQuote      = regexp.MustCompile(`^\$([A-Za-z_\x{80}-\x{10FFFF}][\w\x{80}-\x{10FFFF}]*)?\$`)
)

func (p *sqlParser) skipServerBlank() {
	mysql := p.dialect == mysqlDialect
	for p.err == nil {
		p.at = skipSpace(p.data, p.at)
		rest := p.data[p.at:]
		switch {
		case p.commentEnd > 0 && p.at > p.commentEnd:
			p.refuse()
		case p.commentEnd > 0 && p.at == p.commentEnd:
			p.at += len("*/")
			p.commentEnd = 0
		case len(rest) < 2:
			return
		case mysql && rest[0] == '#', string(rest[:2]) == "--" && (!mysql || len(rest) == 2 || rest[2] <= ' '):
			p.skipLineComment()
		case string(rest[:2]) != "/*" || !p.skipBlockComment():
			return
		}
	}
}

// skipLineComment ends at a CR too, as PostgreSQL does. To MySQL the rest would still be comment.
func (p *sqlParser) skipLineComment() {
	end := findLineEnd(p.data, p.at)
	p.skipPast("\n")
	if p.err == nil && p.at != skipLineEnd(p.data, end) {
		p.at = end
		p.refuse()
	}
}

// skipBlockComment enters a comment that MySQL runs, and stops before one that only some versions run.
func (p *sqlParser) skipBlockComment() (skipped bool) {
	rest := p.data[p.at:]
	end := bytes.Index(rest[2:], []byte("*/")) + 2
	runs := p.dialect == mysqlDialect && (bytes.HasPrefix(rest, []byte("/*!")) || bytes.HasPrefix(rest, []byte("/*M!")))
	switch {
	case end < 2:
		p.runOut()
	case bytes.Contains(rest[2:end+1], []byte("/*")) && (p.dialect == postgresDialect || runs):
		p.refuse()
	case !runs || sandboxComment.Match(rest):
		p.at += end + len("*/")
	case runningComment.Match(rest):
		p.commentEnd = p.at + end
		p.at += len(runningComment.Find(rest))
		p.sawRunningComment = true
	default:
		return false
	}
	return true
}

// versioned moves past a comment that only some versions run, if one is next, and returns what it holds.
func (p *sqlParser) versioned() (sql []byte, found bool) {
	if p.peek() != '/' || !bytes.HasPrefix(p.data[p.at:], []byte("/*")) {
		return nil, false
	}
	match := versionedComment.FindSubmatch(p.data[p.at:])
	if match == nil {
		p.refuse()
		return nil, false
	}
	p.at += len(match[0])
	return match[1], true
}

// serverToken reads a token. It returns a word or a quoted name in lower case, a mark as it is, and "'" for a text.
func (p *sqlParser) serverToken() (token string, text []byte) {
	c := p.peek()
	rest := p.data[p.at:]
	postgres := p.dialect == postgresDialect
	switch {
	case p.err != nil:
		return "", nil
	case c == '\'' || c == '"' && !postgres:
		return "'", p.serverText(c)
	case c == '"' || c == '`' && !postgres:
		return lowerASCII(string(p.quoted(c))), nil
	case c == '$' && postgres && dollarQuote.Match(rest):
		mark := dollarQuote.Find(rest)
		p.at += len(mark)
		text, _, _ = bytes.Cut(rest[len(mark):], mark)
		p.skipPast(string(mark))
		return "'", text
	case postgres && (bytes.HasPrefix(rest, []byte("E'")) || bytes.HasPrefix(rest, []byte("e'"))):
		p.at++
		text = p.backslashed('\'')
		if p.peek() == '\'' {
			p.refuse()
		}
		return "'", text
	case isWordByte(c):
		word := p.word()
		startsLikeNumber := isDigit(c) || c == '$'
		hidesQuote := bytes.Contains(word[1:], []byte("$")) || bytes.HasPrefix(p.data[p.at:], []byte("'"))
		if postgres && startsLikeNumber && hidesQuote {
			p.refuse()
		}
		return lowerASCII(string(word)), nil
	case bytes.HasPrefix(rest, []byte("::")):
		p.at += 2
		return "::", nil
	case c == ';', c == '\\', bytes.HasPrefix(rest, []byte("/*")),
		postgres && c == ':' && len(rest) > 1 && startsName(rest[1]) && !isDigit(rest[1]):
		// A statement's end, the client's own commands and variables, and comments that may or may not run.
		p.refuse()
	}
	p.at++
	return string(rune(c)), nil
}

func (p *sqlParser) serverText(quote byte) []byte {
	if p.dialect == postgresDialect {
		return p.quoted(quote)
	}
	spelled := p.backslashed(quote)
	text, valid := p.unescape(spelled, mysqlLetters, mysqlCharacters)
	if !valid {
		p.sawOddText = true
		return spelled
	}
	return text
}

// backslashed returns what is between quotes, among which a backslash hides the next byte.
func (p *sqlParser) backslashed(quote byte) []byte {
	start := p.at + 1
	for at := start; ; {
		i := bytes.IndexByte(p.data[at:], quote)
		if i < 0 {
			p.runOut()
			return nil
		}
		end := at + i
		backslashes := i - len(bytes.TrimRight(p.data[at:end], `\`))
		at = end + 1
		switch {
		case backslashes%2 == 1:
		case at < len(p.data) && p.data[at] == quote:
			p.sawOddText = true
			at++
		default:
			p.at = at
			return p.data[start:end:end]
		}
	}
}

// serverName reads a name as the server stores it.
func (p *sqlParser) serverName() string {
	c := p.peek()
	switch {
	case c == '"' && p.dialect == postgresDialect, c == '`' && p.dialect == mysqlDialect:
		return string(p.quoted(c))
	case !isWordByte(c) || isDigit(c) || c == '$':
		p.refuse()
	case p.dialect == postgresDialect:
		return lowerASCII(string(p.word()))
	}
	return string(p.word())
}

// qualifiedName is a name with its schema, which may be empty.
type qualifiedName struct{ schema, name string }

func (p *sqlParser) qualifiedName() qualifiedName {
	name := p.serverName()
	if !p.accept('.') {
		return qualifiedName{name: name}
	}
	q := qualifiedName{name, p.serverName()}
	// MySQL's tools name no database here, and PostgreSQL's own schemas are never dumped.
	if p.dialect == mysqlDialect || q.schema == "pg_catalog" || q.schema == "pg_temp" {
		p.refuse()
	}
	return q
}

// serverLiteral reads a value in any of the forms that the dump tools write.
func (p *sqlParser) serverLiteral() (Kind, []byte) {
	c := p.peek()
	mysql := p.dialect == mysqlDialect
	switch {
	case c == '\'':
		return String, p.serverText(c)
	case mysql && bytes.HasPrefix(p.data[p.at:], []byte("0x")):
		blob, err := hex.AppendDecode(nil, p.word()[len("0x"):])
		if err != nil {
			p.refuse()
		}
		return Blob, blob
	case isDigit(c) || c == '-':
		return p.number()
	case p.keyword("NULL"):
		return Null, nil
	case p.keyword("true"):
		return Bool, trueText
	case p.keyword("false"):
		return Bool, falseText
	case p.keyword("DEFAULT"):
		p.sawDefault = true
		return Null, nil
	case mysql && p.keyword("_binary") && p.peek() == '\'':
		return Blob, p.serverText('\'')
	case c|0x20 == 'b' && bytes.HasPrefix(p.data[p.at+1:], []byte("'")):
		p.at++
		return String, p.serverText('\'')
	}
	p.word()
	p.refuse()
	return Null, nil
}

// mentions is what a stretch of SQL can do, as far as its words show.
type mentions struct {
	words, calls map[string]bool
	// assignsNew and returnsOther say that, as a trigger, it changes the new row or gives another in its place.
	assignsNew, returnsOther bool
	// unknown is set if it could not be read, or is in another language.
	unknown bool
	// body is the text after AS.
	body []byte
}

func newMentions() *mentions { return &mentions{words: map[string]bool{}, calls: map[string]bool{}} }

func (m *mentions) any(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return m.words[word] })
}

var statementOpeners = []string{";", "begin", "then", "else", "loop", "set", "into"}

// mention reads tokens until, outside of brackets, ends says so.
func (p *sqlParser) mention(m *mentions, ends func() bool) {
	const most = 20000
	previous := ""
	for depth, square := 0, 0; p.err == nil && (depth+square > 0 || !ends()); {
		// Only psql reads on past a semicolon in brackets.
		if square == 0 && (depth == 0 || p.dialect == postgresDialect) && p.accept(';') {
			previous = ";"
			continue
		}
		switch p.peek() {
		case '(':
			depth++
		case ')':
			depth--
		case '[':
			square++
		case ']':
			square--
		}
		token, text := p.serverToken()
		if depth < 0 || square < 0 || len(m.words)+len(m.calls) > most {
			p.refuse()
		}
		if previous == "as" && token == "'" {
			m.body = bytes.Clone(text)
		}
		isCall := p.at < len(p.data) && p.data[p.at] == '('
		if token == "(" {
			m.calls[previous] = true
		}
		m.words[token] = m.words[token] || token != "replace" || !isCall
		m.returnsOther = m.returnsOther || previous == "return" && token != "new"
		startsAssignment := slices.Contains(statementOpeners, previous) || previous == "," && depth == 0
		m.assignsNew = m.assignsNew || token == "new" && startsAssignment
		previous = token
	}
}

// rest reads up to the semicolon that ends the statement.
func (p *sqlParser) rest() *mentions {
	m := newMentions()
	p.mention(m, func() bool { return p.peek() == ';' })
	return m
}

// mentionAll reads the whole of a routine's text.
func mentionAll(m *mentions, sql []byte, dialect sqlDialect) {
	p := sqlParser{Batch: &Batch{data: slices.Concat(sql, []byte("\n;"))}, dialect: dialect}
	p.mention(m, func() bool { return p.peek() == ';' && p.at == len(p.data)-1 })
	m.unknown = m.unknown || p.err != nil
}
