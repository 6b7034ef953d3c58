package schema

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// pattern matches like its regexp. Hashes, UUIDs and times have a few fixed
// shapes, and a table look-up for each byte is ten times as fast as regexp.
type pattern struct {
	regexp *regexp.Regexp
	shapes []shape
}

// shape is a sequence of runs, each of a fixed count of bytes from one set.
type shape struct {
	length int
	runs   []run
}

type run struct {
	set   *[256]uint8
	count int
}

const maxShapes = 32

func compilePattern(re *regexp.Regexp) *pattern {
	p := &pattern{regexp: re}
	tree, err := syntax.Parse(re.String(), syntax.Perl)
	if err == nil && tree.Op == syntax.OpConcat && len(tree.Sub) > 2 &&
		tree.Sub[0].Op == syntax.OpBeginText && tree.Sub[len(tree.Sub)-1].Op == syntax.OpEndText {
		p.shapes = sequence(tree.Sub[1 : len(tree.Sub)-1])
	}
	return p
}

// shapesOf returns shapes that re matches: not always all, and nil if it knows none.
func shapesOf(re *syntax.Regexp) []shape {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return []shape{{}}
	case syntax.OpCharClass:
		return []shape{{1, []run{{asciiSet(re.Rune), 1}}}}
	case syntax.OpLiteral:
		s := shape{length: len(re.Rune)}
		for _, r := range re.Rune {
			s.runs = append(s.runs, run{asciiSet([]rune{r, r}), 1})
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
			return []shape{{re.Min, []run{{asciiSet(sub.Rune), re.Min}}}}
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
				longer = append(longer, shape{head.length + tail.length, slices.Concat(head.runs, tail.runs)})
			}
		}
		shapes = longer[:min(len(longer), maxShapes)]
	}
	return shapes
}

func asciiSet(ranges []rune) *[256]uint8 {
	set := new([256]uint8)
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1] && r < utf8.RuneSelf; r++ {
			set[r] = 1
		}
	}
	return set
}

func (p *pattern) match(text []byte) bool {
	for i := range p.shapes {
		if s := &p.shapes[i]; s.length == len(text) && s.match(text) {
			return true
		}
	}
	return p.regexp.Match(text)
}

func (s *shape) match(text []byte) bool {
	ok := uint8(1)
	for _, r := range s.runs {
		part, set := text[:r.count], r.set
		for ; len(part) >= 8; part = part[8:] {
			ok &= set[part[0]] & set[part[1]] & set[part[2]] & set[part[3]] & set[part[4]] & set[part[5]] & set[part[6]] & set[part[7]]
		}
		for _, c := range part {
			ok &= set[c]
		}
		text = text[r.count:]
	}
	return ok == 1
}
