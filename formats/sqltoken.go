package formats

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"unicode/utf8"
)

// sqlParser reads the tokens of one statement. After the first error it stays where it is.
type sqlParser struct {
	*Batch
	at  int
	err error

	dialect sqlDialect
	// commentEnd is where the comment ends that MySQL is running, or 0.
	commentEnd int
	// These say what has been read that has no place in a row.
	sawRunningComment, sawOddText, sawDefault bool
}

func (p *sqlParser) refuse() {
	if p.err == nil {
		p.err = errForeignStatement
	}
}

func (p *sqlParser) runOut() {
	if p.err == nil {
		p.at, p.err = len(p.data), errCutOff
	}
}

// skipPast moves past the next occurrence of end.
func (p *sqlParser) skipPast(end string) {
	if i := bytes.Index(p.data[p.at:], []byte(end)); i >= 0 {
		p.at += i + len(end)
	} else {
		p.runOut()
	}
}

func (p *sqlParser) skipBlank() {
	if p.dialect != sqliteDialect {
		p.skipServerBlank()
		return
	}
	for p.err == nil {
		p.at = skipSpace(p.data, p.at)
		switch rest := p.data[p.at:]; {
		case len(rest) < 2:
			return
		case rest[0] == '-' && rest[1] == '-':
			p.skipPast("\n")
		case rest[0] == '/' && rest[1] == '*':
			p.at += 2
			p.skipPast("*/")
		default:
			return
		}
	}
}

// peek returns the first byte of the next token.
func (p *sqlParser) peek() byte {
	if p.at < len(p.data) && p.err == nil {
		if c := p.data[p.at]; c > ' ' && c != '-' && c != '/' && c != '*' && c != '#' {
			return c
		}
	}
	return p.peekPastBlank()
}

func (p *sqlParser) peekPastBlank() byte {
	p.skipBlank()
	if p.at == len(p.data) {
		p.runOut()
	}
	if p.err != nil {
		return 0
	}
	return p.data[p.at]
}

func (p *sqlParser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *sqlParser) expect(c byte) {
	if !p.accept(c) {
		p.refuse()
	}
}

func isWordByte(c byte) bool {
	return isDigit(c) || (c|0x20)-'a' < 26 || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func (p *sqlParser) word() []byte {
	p.peek()
	start := p.at
	for p.err == nil && p.at < len(p.data) && isWordByte(p.data[p.at]) {
		p.at++
	}
	return p.data[start:p.at]
}

// keyword moves past the next word if it is this one.
func (p *sqlParser) keyword(word string) bool {
	p.peek()
	end := p.at + len(word)
	if p.err != nil || end > len(p.data) || !bytes.EqualFold(p.data[p.at:end], []byte(word)) ||
		end < len(p.data) && isWordByte(p.data[end]) {
		return false
	}
	p.at = end
	return true
}

// phrase moves past the next words if they are these.
func (p *sqlParser) phrase(words ...string) bool {
	start := p.place()
	for _, word := range words {
		if !p.keyword(word) {
			p.backTo(start)
			return false
		}
	}
	return true
}

// atKeyword reports whether one of the words is next.
func (p *sqlParser) atKeyword(words ...string) bool {
	start := p.place()
	found := slices.ContainsFunc(words, p.keyword)
	p.backTo(start)
	return found
}

type sqlPlace struct{ at, commentEnd int }

func (p *sqlParser) place() sqlPlace { return sqlPlace{p.at, p.commentEnd} }

func (p *sqlParser) backTo(earlier sqlPlace) {
	if p.err == nil {
		p.at, p.commentEnd = earlier.at, earlier.commentEnd
	}
}

// skipGroup moves past a token, or past a bracket and all that it holds.
func (p *sqlParser) skipGroup() {
	for depth := 0; p.err == nil; {
		switch {
		case p.accept('('):
			depth++
		case depth > 0 && p.accept(')'):
			depth--
		default:
			p.skipToken()
		}
		if depth == 0 {
			return
		}
	}
}

func (p *sqlParser) quoted(quote byte) []byte {
	text, end := p.unquote(p.at, quote)
	if end < 0 {
		p.runOut()
		return nil
	}
	p.at = end
	return text
}

func (p *sqlParser) name() []byte {
	name := p.identifier()
	// A name with a schema before it could hide which table is meant.
	if p.peek() == '.' {
		p.refuse()
	}
	return name
}

func (p *sqlParser) identifier() (name []byte) {
	if p.dialect != sqliteDialect {
		return []byte(p.serverName())
	}
	switch c := p.peek(); c {
	case '"', '\'', '`':
		name = p.quoted(c)
	case '[':
		start := p.at + 1
		p.skipPast("]")
		name = p.data[start:max(start, p.at-1)]
	default:
		name = p.word()
		if len(name) == 0 {
			p.refuse()
		}
	}
	return name
}

func startsName(c byte) bool { return isWordByte(c) || c == '"' || c == '\'' || c == '`' || c == '[' }

// nextName reads a word or a quoted text, if one is next, and returns it in lower case.
func (p *sqlParser) nextName() string {
	if !startsName(p.peek()) {
		return ""
	}
	return lowerASCII(string(p.identifier()))
}

func (p *sqlParser) skipToken() {
	switch c := p.peek(); {
	case p.err != nil:
	case p.dialect != sqliteDialect:
		p.serverToken()
	case c == '"' || c == '\'' || c == '`':
		p.quoted(c)
	case c == '[':
		p.skipPast("]")
	case len(p.word()) == 0:
		p.at++
	}
}

// literal reads a value in any of the forms that the shell and Python write.
func (p *sqlParser) literal(depth int) (Kind, []byte) {
	switch c := p.peek(); {
	case c == '\'':
		return String, p.quoted(c)
	case isDigit(c):
	case p.keyword("NULL"):
		return Null, nil
	case depth < 4 && p.keyword("replace"):
		args := p.arguments(3, String, depth)
		// Only a replacement that cannot lengthen the text is one that a dump needs.
		if p.err != nil || len(args[2]) != 1 || len(args[1]) == 0 {
			p.refuse()
			return Null, nil
		}
		return String, bytes.ReplaceAll(args[0], args[1], args[2])
	case depth < 4 && p.keyword("char"):
		code, err := strconv.ParseUint(string(p.arguments(1, Number, depth)[0]), 10, 7)
		if err != nil {
			p.refuse()
		}
		return String, []byte{byte(code)}
	case depth < 4 && p.keyword("unistr"):
		return String, p.unistr(p.arguments(1, String, depth)[0])
	case c|0x20 == 'x' && bytes.HasPrefix(p.data[p.at+1:], []byte{'\''}):
		p.at++
		blob, err := hex.AppendDecode(nil, p.quoted('\''))
		if err != nil {
			p.refuse()
		}
		return Blob, blob
	}
	return p.number()
}

// unistr takes the two escapes that the shell writes. SQLite and JSON read any other differently.
func (p *sqlParser) unistr(text []byte) []byte {
	for at := 0; at < len(text); at++ {
		if text[at] != '\\' {
			continue
		}
		if _, isUnit := codeUnit(text[at:]); !isUnit && !bytes.HasPrefix(text[at+1:], []byte{'\\'}) {
			p.refuse()
		}
		at++
	}
	return AppendUnescaped(nil, text)
}

// arguments refuses any other kind, which SQLite would convert by rules of its own.
func (p *sqlParser) arguments(count int, want Kind, depth int) (args [3][]byte) {
	before := byte('(')
	for i := range count {
		p.expect(before)
		kind, text := p.literal(depth + 1)
		if kind != want {
			p.refuse()
		}
		args[i], before = text, ','
	}
	p.expect(')')
	return args
}

func (p *sqlParser) number() (Kind, []byte) {
	start := p.at
	for p.err == nil && p.at < len(p.data) {
		if c := p.data[p.at]; !isWordByte(c) && c != '.' && c != '+' && c != '-' {
			break
		}
		p.at++
	}
	number, ok := ParseNumber(p.data[start:p.at:p.at])
	if !ok && p.err == nil {
		p.err = checkNumber(p.data[start:p.at])
		if p.err == nil {
			p.refuse()
		}
	}
	return number.Kind, number.Text
}
