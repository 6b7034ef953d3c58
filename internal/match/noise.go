package match

import "unicode/utf8"

// unmistakable is the length from which a match in noise is no accident.
const unmistakable = 8

// searchNoise searches the readable stretches of what only looked like base64 or hex. Most such bytes are a picture,
// a hash or a wrong guess, and to fold and unescape them all would be slow.
func (s *Searcher) searchNoise(data []byte, l layer) (edits []edit) {
	for at := 0; at+s.shortest <= len(data); at++ {
		n := readableLength(data, at)
		// Pickle, MessagePack and Protocol Buffers put its length in the byte before a string.
		counted := at > 0 && n < 32 && isShortLength(data[at-1], n)
		l.guessed = !counted && n < len(data)
		if n >= s.shortest && (n >= unmistakable || !l.guessed) {
			text := data[at : at+n]
			edits = append(edits, shifted(s.searchEscaped(text, traitsOf(text), l), at)...)
		}
		at += n
	}
	return edits
}

func isShortLength(c byte, n int) bool { return c == byte(n) || c == 0xa0|byte(n) }

// readableLength counts the bytes from a place on that are UTF-8 text, or single Latin-1 letters in a word.
func readableLength(data []byte, from int) int {
	const firstLatin1Letter = 0xc0
	at := from
	for at < len(data) {
		c := data[at]
		if byteTraits[c]&(hasControl|hasNonASCII) == 0 {
			at++
			continue
		}
		if c < firstLatin1Letter {
			break
		}
		_, size := utf8.DecodeRune(data[at:])
		if size == 1 && !letters.at(data, at-1) && !letters.at(data, at+1) {
			break
		}
		at += size
	}
	return at - from
}

// byChance reports whether a short match has too little text around it, as a picture has any four letters somewhere.
func (a surroundings) byChance(size int) bool {
	const context = 16
	return size < unmistakable && (len(a.before)+len(a.after) < context || !isText(a.text))
}
