package schema

import (
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// pattern matches like its regexp. Hashes, UUIDs and times have a few fixed
// shapes, and testing eight bytes at a time is many times as fast as regexp.
type pattern struct {
	regexp *regexp.Regexp
	masks  []mask
}

// shape allows each byte of a text to lie in one of two ASCII ranges.
type shape []class

type class [2]struct{ low, high byte }

// mask is a shape in words of eight bytes. The last word may overlap the one before.
type mask struct {
	length int
	words  []word
}

// word holds, for each range, what carries a byte into its top bit from the low end, and from past the high end.
type word [2]struct{ fromLow, pastHigh uint64 }

const maxShapes, maxShapeLength = 32, 1024

func compilePattern(re *regexp.Regexp) *pattern {
	p := &pattern{regexp: re}
	tree, err := syntax.Parse(re.String(), syntax.Perl)
	if err == nil && tree.Op == syntax.OpConcat && len(tree.Sub) > 2 &&
		tree.Sub[0].Op == syntax.OpBeginText && tree.Sub[len(tree.Sub)-1].Op == syntax.OpEndText {
		for _, s := range sequence(tree.Sub[1 : len(tree.Sub)-1]) {
			if len(s) == 0 || len(s) >= 8 {
				p.masks = append(p.masks, s.mask())
			}
		}
	}
	return p
}

// shapesOf returns shapes that re matches: not always all, and nil if it knows none.
func shapesOf(re *syntax.Regexp) []shape {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return []shape{{}}
	case syntax.OpCharClass:
		return []shape{{classOf(re.Rune)}}
	case syntax.OpLiteral:
		var s shape
		for _, r := range re.Rune {
			s = append(s, classOf([]rune{r, r}))
		}
		return []shape{s}
	case syntax.OpCapture:
		return shapesOf(re.Sub[0])
	case syntax.OpConcat:
		return sequence(re.Sub)
	case syntax.OpQuest:
		return append(shapesOf(re.Sub[0]), shape{})
	case syntax.OpAlternate:
		var all []shape
		for _, sub := range re.Sub {
			all = append(all, shapesOf(sub)...)
		}
		return all
	case syntax.OpRepeat:
		if sub := re.Sub[0]; sub.Op == syntax.OpCharClass {
			return []shape{slices.Repeat(shape{classOf(sub.Rune)}, re.Min)}
		}
	}
	return nil
}

func sequence(parts []*syntax.Regexp) []shape {
	shapes := []shape{{}}
	for _, part := range parts {
		var longer []shape
		for _, tail := range shapesOf(part) {
			for _, head := range shapes {
				if len(longer) < maxShapes && len(head)+len(tail) <= maxShapeLength {
					longer = append(longer, slices.Concat(head, tail))
				}
			}
		}
		shapes = longer
	}
	return shapes
}

// classOf keeps the first and the last of the ranges, as far as they are ASCII.
func classOf(ranges []rune) (c class) {
	for i := range c {
		c[i].low = 1 // just above high, so it is empty
		if at := i * (len(ranges) - 2); len(ranges) > 2*i && ranges[at] < utf8.RuneSelf {
			c[i].low, c[i].high = byte(ranges[at]), byte(min(ranges[at+1], utf8.RuneSelf-1))
		}
	}
	return c
}

func (s shape) mask() mask {
	m := mask{length: len(s)}
	for at := 0; at < len(s); at += 8 {
		var w word
		for i, c := range s[min(at, len(s)-8):][:8] {
			for r := range c {
				w[r].fromLow |= uint64(0x80-c[r].low) << (8 * i)
				w[r].pastHigh |= uint64(0x7F-c[r].high) << (8 * i)
			}
		}
		m.words = append(m.words, w)
	}
	return m
}

func (p *pattern) match(text []byte) bool {
	for i := range p.masks {
		if m := &p.masks[i]; m.length == len(text) && m.match(text) {
			return true
		}
	}
	return p.regexp.Match(text)
}

// match counts the ends of ranges that each byte has passed: the number is odd inside a range.
func (m *mask) match(text []byte) bool {
	const highs = 0x8080808080808080
	inside, all := uint64(highs), uint64(0)
	for i := range m.words {
		at := min(8*i, len(text)-8)
		w, b := &m.words[i], binary.LittleEndian.Uint64(text[at:at+8:at+8])
		inside &= (b + w[0].fromLow) ^ (b + w[0].pastHigh) ^ (b + w[1].fromLow) ^ (b + w[1].pastHigh)
		all |= b
	}
	return inside&^all == highs
}
