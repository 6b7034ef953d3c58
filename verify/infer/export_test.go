package infer

import "testing"

// LimitSearch bounds the searches of a test, which must not itself be parallel.
func LimitSearch(t *testing.T, budget int) {
	mostWork = budget
	t.Cleanup(func() { mostWork = FullSearch })
}
