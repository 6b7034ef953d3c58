package recipe

import (
	"regexp"
	"sync"
	"sync/atomic"
	"unicode"
)

// names is a set of member names, whatever their case and their way of parting words.
type names func(name string) bool

// namesLike compiles on first use, as most runs infer nothing, and remembers its answers, as a search asks often.
func namesLike(pattern string) names {
	const mostRemembered = 1000
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	var answers sync.Map
	var asked atomic.Int64
	return func(name string) bool {
		if answer, known := answers.Load(name); known {
			return answer.(bool)
		}
		answer := compiled().MatchString(snakeCase(name))
		if len(name) < 100 && asked.Add(1) <= mostRemembered {
			answers.Store(name, answer)
		}
		return answer
	}
}

// has reports whether the name is in the set.
func (n names) has(name string) bool { return n(name) }

// at goes by the last name of a path.
func (n names) at(path string) bool { return n.has(lastName(path)) }

// snakeCase spells a name in lower case, with an underscore between its words.
func snakeCase(name string) string {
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

// versionNames are the members that say by which rules a record was written.
var versionNames = namesLike(`version|^v$|^alg|schema|key_?id|^kid$`)
