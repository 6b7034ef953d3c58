package jsonpath

import (
	"regexp"
	"sync"
	"sync/atomic"
	"unicode"
)

// Names is a set of member names, whatever their case and their way of parting words.
type Names func(name string) bool

// NamesLike compiles on first use, as most runs infer nothing, and remembers its answers, as a search asks often.
func NamesLike(pattern string) Names {
	const mostRemembered = 1000
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	var answers sync.Map
	var asked atomic.Int64
	return func(name string) bool {
		if answer, known := answers.Load(name); known {
			return answer.(bool)
		}
		answer := compiled().MatchString(SnakeCase(name))
		if len(name) < 100 && asked.Add(1) <= mostRemembered {
			answers.Store(name, answer)
		}
		return answer
	}
}

// Has reports whether the name is in the set.
func (n Names) Has(name string) bool { return n(name) }

// At goes by the last name of a path.
func (n Names) At(path string) bool { return n.Has(Last(path)) }

// SnakeCase spells a name in lower case, with an underscore between its words.
func SnakeCase(name string) string {
	var snake []rune
	afterLower := false
	for _, r := range name {
		if unicode.IsUpper(r) && afterLower {
			snake = append(snake, '_')
		}
		afterLower = unicode.IsLower(r)
		if r == '-' || r == ' ' {
			r = '_'
		}
		snake = append(snake, unicode.ToLower(r))
	}
	return string(snake)
}

// VersionNames are the members that say by which rules a record was written.
var VersionNames = NamesLike(`version|^v$|^alg|schema|key_?id|^kid$`)
