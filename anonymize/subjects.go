package anonymize

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"ledgerproof/formats"
	"ledgerproof/internal/match"
)

// Subjects are the identifiers of the person to erase. Nothing gives them back:
// results know them by their line in the list. A nil Subjects matches nothing.
type Subjects struct {
	list      *match.List
	searchers sync.Pool
}

// NewSubjects prepares the search. Each text is one line of the list: an identifier, or a row of them.
// Blank lines are passed over and keep their number.
func NewSubjects(identifiers ...string) (*Subjects, error) {
	list, err := match.NewList(identifiers...)
	if err != nil {
		return nil, err
	}
	return subjectsOf(list), nil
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
	return NewSubjects(strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")...)
}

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
func (s *Subjects) Without(keys ...string) *Subjects { return subjectsOf(s.list.Without(keys...)) }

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
