// Package match finds a person's identifiers in text and bytes, under any stack of encodings, and erases them there.
// docs/search.md says what is found and what is not.
//
// A List is made once and shared. Each goroutine searches with a Searcher of its own.
package match

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/coregx/ahocorasick"
)

const (
	// A shorter identifier would match by chance.
	minCharacters = 4
	minIdeographs = 2
	maxIdentifier = 1000 // bytes
	// The automaton knows only the start of each form, which keeps it small.
	indexedBytes       = 24
	indexedDigestBytes = 8
	maxIndexedBytes    = 512 << 10
)

// List holds identifiers in all their forms. Nothing gives them back: a Match knows them by their line.
type List struct {
	lines     []int
	automaton *ahocorasick.Automaton
	// forms has, for each pattern of the automaton, the forms that start with it.
	forms [][]*form
	// names and nameParts have the keys of the names of several words, and those of their words and runs of words.
	names     map[string][]*form
	nameParts map[string]bool
	// hashes has the start of each form that could be a whole hash or UUID, and digests the digests as bytes.
	hashes  map[string]bool
	digests map[string][]*form
	// shortest is the fewest bytes that can hold an identifier.
	shortest int
	// pages marks the high bytes that the identifiers have in UTF-16. nonLatin is set if some have no zero byte.
	pages    byteSet
	nonLatin bool
	excluded map[string]bool
	// passedOver has a key of the type exclusion for each excluded match that any searcher has met.
	passedOver *sync.Map
}

type exclusion struct {
	key  string
	line int
}

// NewList reads the lines of a list as people paste them. Its errors repeat no identifier.
func NewList(lines ...string) (*List, error) { return JoinLists(lines) }

// JoinLists makes one list of those of several people. Their lines are numbered on,
// and an identifier that two of them have matches for both.
func JoinLists(lists ...[]string) (*List, error) {
	l := &List{
		names: map[string][]*form{}, nameParts: map[string]bool{}, hashes: map[string]bool{},
		digests: map[string][]*form{}, shortest: maxIdentifier, pages: byteSet{0x00: true, 0x01: true, 0x20: true},
	}
	b := &builder{List: l, patterns: map[string]int{}, seen: map[string]bool{}}
	for _, lines := range lists {
		clear(b.seen)
		for _, line := range lines {
			if err := b.addLine(line); err != nil {
				return nil, err
			}
		}
	}
	if len(l.lines) == 0 {
		return nil, errors.New("there is no identifier; write one on each line")
	}
	patterns := make([][]byte, len(b.patterns))
	for pattern, number := range b.patterns {
		patterns[number] = []byte(pattern)
	}
	var err error
	l.automaton, err = ahocorasick.NewBuilder().AddPatterns(patterns).Build()
	return l, err
}

// Lines returns the numbers, from 1, of the lines that add an identifier: no blank line, heading or repetition.
func (l *List) Lines() []int { return slices.Clone(l.lines) }

// Without returns a list that neither finds nor erases the matches with these keys. It still masks them.
func (l *List) Without(keys ...string) *List {
	rest := *l
	rest.excluded = map[string]bool{}
	rest.passedOver = new(sync.Map)
	maps.Copy(rest.excluded, l.excluded)
	for _, key := range keys {
		rest.excluded[key] = true
	}
	return &rest
}

// Excluded returns the lines of each excluded match that was met so far, by its key.
func (l *List) Excluded() map[string][]int {
	lines := map[string][]int{}
	if l.passedOver == nil {
		return lines
	}
	for met := range l.passedOver.Range {
		e := met.(exclusion)
		lines[e.key] = append(lines[e.key], e.line)
	}
	return lines
}

type builder struct {
	*List
	folder
	patterns map[string]int
	seen     map[string]bool
	size     int
	line     int
}

func (b *builder) addLine(line string) error {
	b.line++
	cells, err := cellsOf(line)
	if err != nil {
		return fmt.Errorf("identifier %d %w", b.line, err)
	}
	for _, c := range cells {
		b.add(&identifier{line: b.line, cell: c.number, text: c.text})
	}
	if b.size > maxIndexedBytes {
		return fmt.Errorf("the list is too long from line %d on; split it", b.line)
	}
	return nil
}

func (b *builder) add(id *identifier) {
	spelling := strings.Join(strings.Fields(id.text), " ")
	if !isAddress(id.text) { // the digests of an address differ by its case
		spelling = strings.ToLower(spelling)
	}
	if b.seen[spelling] {
		return
	}
	b.seen[spelling] = true
	if len(b.lines) == 0 || b.lines[len(b.lines)-1] != id.line {
		b.lines = append(b.lines, id.line)
	}
	for _, r := range strings.ToLower(id.text) + strings.ToUpper(id.text) {
		for _, unit := range codeUnits(r) {
			b.pages[unit>>8] = true
		}
		b.nonLatin = b.nonLatin || r > 0x36f
	}
	for _, f := range b.formsOf(id) {
		f.identifier = id
		b.index(f)
	}
}

func (b *builder) index(f *form) {
	indexed := indexedBytes
	switch f.kind {
	case digest:
		indexed = indexedDigestBytes
		sum := string(unhex(nil, []byte(f.key)))
		b.digests[sum] = append(b.digests[sum], f)
	case name:
		b.names[f.key] = append(b.names[f.key], f)
	case namePart:
		b.nameParts[f.key] = true
	}
	if f.kind != namePart && f.kind != hint {
		b.shortest = min(b.shortest, len(f.key), len(f.text))
	}
	if len(f.key) >= shortestHash && hexDigits.all([]byte(f.key)) {
		b.hashes[f.key[:indexedDigestBytes]] = true
	}
	pattern := f.key[:min(indexed, len(f.key))]
	number, known := b.patterns[pattern]
	if !known {
		number = len(b.forms)
		b.patterns[pattern] = number
		b.forms = append(b.forms, nil)
		b.size += len(pattern)
	}
	b.forms[number] = append(b.forms[number], f)
}
