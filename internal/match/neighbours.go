package match

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/coregx/ahocorasick"
)

// maxPart is the longest value, in bytes, that is taken for a part of a name.
const maxPart = 96

// IsNamePart reports whether a value is one or more words of a listed name, and nothing else. It is quick.
func (s *Searcher) IsNamePart(value []byte) bool {
	if len(s.nameParts) == 0 || len(value) > maxPart || decimalDigits.index(value) < len(value) {
		return false
	}
	if bytes.Count(value, []byte(" ")) > maxNameWords {
		return false
	}
	s.key = s.appendKey(s.key[:0], value)
	return s.nameParts[string(s.key)]
}

// FindAcross returns the matches of a name that is split over exactly these neighbouring values, each a name part.
func (s *Searcher) FindAcross(values ...[]byte) []Match {
	text := bytes.Join(values, []byte(" "))
	s.start(nil, layer{})
	var last *identifier
	for _, f := range s.names[s.keyOf(string(text))] {
		if f.identifier != last && s.spells(text, f) {
			s.note(f.identifier, text, 0, len(text), layer{})
			last = f.identifier
		}
	}
	return s.matches
}

// spells reports whether a text, whose key is that of the form, also has its gaps and accents.
func (s *Searcher) spells(text []byte, f *form) bool {
	s.origins = s.appendOrigins(s.origins[:0], text)
	_, _, fits := s.locate(text, f, 0, layer{})
	return fits
}

// hasPartsTogether spares most texts a closer look at each short word of a name.
func (s *Searcher) hasPartsTogether(hits []ahocorasick.Match) bool {
	if len(s.nameParts) == 0 {
		return false
	}
	for i, hit := range hits {
		for j := i - 1; j >= 0 && hit.Start-hits[j].End <= maxPart; j-- {
			if hits[j].PatternID != hit.PatternID && s.shareName(hits[j].PatternID, hit.PatternID) {
				return true
			}
		}
	}
	return false
}

func (s *Searcher) shareName(a, b int) bool {
	return slices.ContainsFunc(s.forms[a], func(f *form) bool {
		return f.kind == namePart && slices.ContainsFunc(s.forms[b], func(other *form) bool {
			return other.kind == namePart && other.identifier == f.identifier
		})
	})
}

const (
	quote      = `["']`
	memberName = `(?:` + quote + `?[\pL\d_ .-]{1,40}` + quote + `?\s*(?::|=>?)\s*)?`
)

// betweenValues is what separates two neighbouring values that are written out as text, with any empty ones between.
var betweenValues = regexp.MustCompile(`^(?:` +
	// JSON, Python, SQL, CSV with quotes, and attributes
	quote + `\s*[,;]?\s*(?:` + memberName + `(?:null|None|NULL|""|'')\s*,\s*)*` + memberName + quote +
	// XML
	`|</[\w:.-]+>\s*<[\w:.-]+(?: [^<>]*)?>` +
	// a query, a log line, YAML or a form
	`|[&,; ]\s*[\w.\[\]-]{1,40}=|\s*[\n,;]\s*[\pL_ -]{1,40}:[ \t]*` +
	`)$`)

// isWholeValue reports whether nothing but a value's delimiters stand on both sides.
func isWholeValue(text []byte, start, end int) bool {
	before, after := tail(text[:start], 2), head(text[end:], 1)
	opens := bytes.ContainsAny(tail(before, 1), `"'>=:`) || string(before) == ": "
	closes := len(after) == 0 || bytes.ContainsAny(after, "\"'<&,;}\r\n")
	return opens && (closes || after[0] == ' ' && before[len(before)-1] == '=')
}

// joinNeighbours replaces the parts of names by one place for each name that neighbouring values add up to.
func (s *Searcher) joinNeighbours(text []byte, places []place) (whole []place) {
	var parts []place
	for _, p := range places {
		if p.kind != namePart {
			whole = append(whole, p)
		} else if len(parts) == 0 || parts[len(parts)-1].end <= p.start {
			parts = append(parts, p)
		}
	}
	for i, first := range parts {
		joined := slices.Clone(text[first.start:first.end])
		for j := i + 1; j < min(len(parts), i+maxNameWords); j++ {
			between := text[parts[j-1].end:parts[j].start]
			if len(between) > 2*maxPart || !betweenValues.Match(between) {
				break
			}
			joined = append(append(joined, ' '), text[parts[j].start:parts[j].end]...)
			for _, f := range s.names[s.keyOf(string(joined))] {
				if s.spells(joined, f) {
					split := &form{identifier: f.identifier, kind: namePart, parts: parts[i : j+1]}
					whole = append(whole, place{split, first.start, parts[j].end})
				}
			}
		}
	}
	return whole
}
