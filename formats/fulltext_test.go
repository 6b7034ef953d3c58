package formats

import "testing"

func FuzzFullTextLeaf(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x13\x040ann\x01\x02\x02\x03\x01y\x01\x02\x02\x00\x04\x08"))
	f.Fuzz(func(t *testing.T, leaf []byte) {
		eachWordInLeaf(leaf, func(word string) {
			if len(word) > len(leaf)*len(leaf) {
				t.Errorf("a word of %d bytes came from %d", len(word), len(leaf))
			}
		})
	})
}
