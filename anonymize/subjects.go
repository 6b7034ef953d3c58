package anonymize

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/coregx/ahocorasick"
	"golang.org/x/text/unicode/norm"

	"ledgerproof/formats"
)

const (
	// A shorter identifier would match by chance.
	minIdentifier = 4
	// maxIdentifierBytes bounds all identifiers together, and so the automaton.
	maxIdentifierBytes = 256 << 10
)

// Subjects are the identifiers of the person to erase. Nothing gives them back:
// results know them by their number in the list. A nil Subjects matches nothing.
type Subjects struct {
	count     int
	automaton *ahocorasick.Automaton
	numbers   []int // for each pattern, its identifier's number from 1
	shortest  int
	// digestLike is set if an identifier could itself be a whole hash.
	digestLike bool
	finders    sync.Pool
}

// NewSubjects prepares the search. Blank identifiers are passed over and keep their number.
func NewSubjects(identifiers ...string) (*Subjects, error) {
	s, f := &Subjects{shortest: maxIdentifierBytes}, new(folder)
	var patterns [][]byte
	size, seen := 0, map[string]bool{}
	for i, identifier := range identifiers {
		folded := bytes.TrimSpace(f.fold(nil, []byte(identifier)))
		if len(folded) == 0 || seen[string(folded)] {
			continue
		}
		if utf8.RuneCount(norm.NFC.Bytes(folded)) < minIdentifier {
			return nil, fmt.Errorf("identifier %d has fewer than %d characters and would match by chance; give a longer form of it", i+1, minIdentifier)
		}
		if size += len(folded); size > maxIdentifierBytes {
			return nil, fmt.Errorf("the identifiers come to more than %d KiB; split the list", maxIdentifierBytes>>10)
		}
		s.count, seen[string(folded)] = s.count+1, true
		s.digestLike = s.digestLike || isDigest(folded)
		s.shortest = min(s.shortest, utf8.RuneCount(norm.NFC.Bytes(folded)))
		// A URL's query writes a space as a plus.
		for _, pattern := range slices.CompactFunc([][]byte{folded, bytes.ReplaceAll(folded, []byte(" "), []byte("+"))}, bytes.Equal) {
			patterns, s.numbers = append(patterns, pattern), append(s.numbers, i+1)
		}
	}
	if s.count == 0 {
		return nil, errors.New("there is no identifier; write one on each line")
	}
	var err error
	s.automaton, err = ahocorasick.NewBuilder().AddPatterns(patterns).Build()
	s.finders.New = func() any { return s.newFinder() }
	return s, err
}

// ReadSubjects reads a file with one identifier on each line. Its errors
// repeat no name, as that may be the person's.
func ReadSubjects(path string) (*Subjects, error) {
	text, _, err := formats.ReadText(path)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), path+": "))
	}
	return NewSubjects(strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")...)
}

// Len is the number of distinct identifiers.
func (s *Subjects) Len() int {
	if s == nil {
		return 0
	}
	return s.count
}

// In reports whether a name or message contains an identifier anywhere, even
// inside a word. Such a text must not be shown.
func (s *Subjects) In(text string) bool {
	if s == nil {
		return false
	}
	f := s.finders.Get().(*finder)
	defer s.finders.Put(f)
	return f.find([]byte(text), anywhere) != nil
}

// Hide returns text, or else the stand-in if the text contains an identifier.
func (s *Subjects) Hide(text, standIn string, args ...any) string {
	if s.In(text) {
		return "[" + fmt.Sprintf(standIn, args...) + "]"
	}
	return text
}

// HideError returns an error that shows no identifier. A name among the
// arguments that has one is replaced by its position.
func (s *Subjects) HideError(err error, arguments ...string) error {
	if err == nil || !s.In(err.Error()) {
		return err
	}
	message := err.Error()
	for i, argument := range arguments {
		if s.In(argument) {
			message = strings.ReplaceAll(message, argument, fmt.Sprintf("[argument %d]", i+1))
		}
	}
	if s.newFinder().find([]byte(message), wholeWords) != nil {
		message = "the check could not run, and the cause would show an identifier; run `ledgerproof verify` on each file to see it"
	}
	return &hiddenError{message, err}
}

// hiddenError still matches its cause with errors.Is, and cannot be unwrapped.
type hiddenError struct {
	message string
	cause   error
}

func (e *hiddenError) Error() string        { return e.message }
func (e *hiddenError) Is(target error) bool { return errors.Is(e.cause, target) }
