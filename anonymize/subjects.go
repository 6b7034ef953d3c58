package anonymize

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ledgerproof/formats"
	"ledgerproof/internal/ask"
	"ledgerproof/internal/match"
)

// Subjects are the identifiers of the person to erase. Nothing gives them back:
// results know them by their line in the list. A nil Subjects matches nothing.
type Subjects struct {
	list      *match.List
	searchers sync.Pool
	// lines are as they were given, so that the lists of several cases can be joined.
	lines []string
	// whole has the keys of the matches that take their object or row with them.
	whole []string
}

// NewSubjects prepares the search. Each text is one line of the list: an identifier, or a row of them.
// Blank lines are passed over and keep their number.
func NewSubjects(identifiers ...string) (*Subjects, error) {
	list, err := match.NewList(identifiers...)
	if err != nil {
		return nil, err
	}
	s := subjectsOf(list)
	s.lines = slices.Clone(identifiers)
	return s, nil
}

func subjectsOf(list *match.List) *Subjects {
	return &Subjects{list: list, searchers: sync.Pool{New: func() any { return list.NewSearcher() }}}
}

// ReadSubjects reads a file with one identifier on each line. Its errors
// repeat no name, as that may be the person's.
func ReadSubjects(path string) (*Subjects, error) {
	text, _, err := formats.ReadText(path)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), path+": "))
	}
	return NewSubjects(lineEnd.Split(string(text), -1)...)
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// Len is the number of lines that add an identifier.
func (s *Subjects) Len() int { return len(s.Lines()) }

// Lines returns the numbers, from 1, of the lines that add an identifier: no blank line, heading or repetition.
func (s *Subjects) Lines() []int {
	if s == nil {
		return nil
	}
	return s.list.Lines()
}

// Without returns subjects for which the matches with these keys are somebody else: neither erased nor reported.
func (s *Subjects) Without(keys ...string) *Subjects {
	rest := subjectsOf(s.list.Without(keys...))
	rest.lines = s.lines
	rest.whole = s.whole
	return rest
}

// Widened returns subjects for which a match with one of these keys is erased with all else in its object or row.
func (s *Subjects) Widened(keys ...string) *Subjects {
	wider := s.Without()
	wider.whole = slices.Concat(s.whole, keys)
	return wider
}

// excluded counts the distinct excluded matches that were met, of the lines that are wanted.
func (s *Subjects) excluded(wanted func(line int) bool) (count int) {
	if s == nil {
		return 0
	}
	for _, lines := range s.list.Excluded() {
		if slices.ContainsFunc(lines, wanted) {
			count++
		}
	}
	return count
}

// In reports whether a name or message contains an identifier in any form, even
// inside a word, or one word of a name. Such a text must not be shown.
func (s *Subjects) In(text string) bool {
	if s == nil {
		return false
	}
	searcher := s.searchers.Get().(*match.Searcher)
	defer s.searchers.Put(searcher)
	return searcher.Mentions([]byte(text))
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
		message = "the check could not run, and the cause would show an identifier; " +
			"run `ledgerproof verify` on each file to see it"
	}
	hidden := &hiddenError{message, err}
	if option, found := ask.In(err); found {
		return ask.For(option, hidden)
	}
	return hidden
}

// hiddenError still matches its cause with errors.Is, and cannot be unwrapped.
type hiddenError struct {
	message string
	cause   error
}

func (e *hiddenError) Error() string        { return e.message }
func (e *hiddenError) Is(target error) bool { return errors.Is(e.cause, target) }
