package compact

import "hash/maphash"

// Tag stands for a text in stage two. The seed is new in every process, so
// nobody can prepare two texts with one tag. Only the empty text has tag 0.
type Tag uint64

var seed = maphash.MakeSeed()

// TagOf returns a text's tag.
func TagOf(text []byte) Tag {
	if len(text) == 0 {
		return 0
	}
	return Tag(max(maphash.Bytes(seed, text), 1))
}
