package match

import (
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// cell is an identifier with its place in a pasted row, from 1.
type cell struct {
	number int
	text   string
}

const headings = `(?:(?:full|first|last|given|family|sur|user)[ _]?)?name|e-?mail(?:[ _]address)?|address|` +
	`(?:tele)?phone(?:[ _]number)?|tel\.?|mobile|iban|customer(?:[ _](?:number|no\.?|id))?|id|identifiers?`

var (
	heading = regexp.MustCompile(`(?i)^(?:` + headings + `)$`)
	// label is what lists and address books put before an identifier.
	label        = regexp.MustCompile(`(?i)^(?:[-*•–]\s+|\d{1,2}[.)]\s+(\pL))?(?:(?:mailto|` + headings + `):\s*)?`)
	namedAddress = regexp.MustCompile(`^([^<(]*)[<(](?:mailto:)?([^\s<>()]+@[^\s<>()]+)[>)]$`)
	date         = regexp.MustCompile(`^(?:\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{4})$`)
)

// cellsOf returns the identifiers on one line. An error goes on from the words "identifier N".
func cellsOf(line string) ([]cell, error) {
	var cells []cell
	for i, text := range splitRow(norm.NFC.String(line)) {
		parts := []string{text}
		named := namedAddress.FindStringSubmatch(strings.TrimSpace(text))
		if named != nil {
			parts = named[1:]
		}
		for _, part := range parts {
			part = bare(part)
			if part != "" {
				cells = append(cells, cell{i + 1, part})
			}
		}
	}
	switch {
	case slices.ContainsFunc(cells, func(c cell) bool { return len(c.text) > maxIdentifier }):
		return nil, fmt.Errorf("is longer than %d bytes; write one identifier on each line", maxIdentifier)
	case len(cells) > 1:
		return identifying(cells)
	case len(cells) == 1 && tooShort(cells[0].text):
		return nil, errTooShort
	}
	return cells, nil
}

var errTooShort = fmt.Errorf("has fewer than %d characters and would match by chance; give a longer form of it",
	minCharacters)

// splitRow takes a comma for a separator only beside an address or number, as "Surname, First" has one too.
func splitRow(line string) []string {
	for _, separator := range "\t;|," {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma = separator
		reader.LazyQuotes = true
		reader.TrimLeadingSpace = separator != '\t'
		cells, err := reader.Read()
		if err != nil || len(cells) < 2 {
			continue
		}
		if separator != ',' || slices.ContainsFunc(cells, standsAlone) || allHeadings(cells) {
			return cells
		}
	}
	return []string{line}
}

func standsAlone(text string) bool {
	text = bare(text)
	return isAddress(text) || iban.MatchString(text) || phone.MatchString(text) && len(text) >= minSpacedDigits ||
		customerCode.MatchString(text)
}

var customerCode = regexp.MustCompile(`^[A-Za-z]+[-_]?\d{4,}$`)

func allHeadings(cells []string) bool {
	return !slices.ContainsFunc(cells, func(text string) bool { return !heading.MatchString(bare(text)) })
}

// bare takes off quotes, bullets and labels.
func bare(text string) string {
	isWrapping := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune(`"'“”„‘’«»,;`, r)
	}
	text = label.ReplaceAllString(strings.TrimFunc(text, isWrapping), "$1")
	text = strings.TrimFunc(text, isWrapping)
	if isAddress(strings.TrimSuffix(text, ".")) {
		return strings.TrimSuffix(text, ".")
	}
	return text
}

func tooShort(text string) bool {
	ideographs, others := 0, 0
	for _, r := range text {
		if ideographic(r) {
			ideographs++
		} else if glyphOf(r).key != "" {
			others++
		}
	}
	return ideographs < minIdeographs && (utf8.RuneCountInString(text) < minCharacters || ideographs+others < 3)
}

// identifying keeps those cells of a row that point to one person. To erase by any other would hit everybody who
// shares the town or the first name, and to pass over a word in silence could leave a user name behind.
func identifying(row []cell) (cells []cell, err error) {
	if len(slices.DeleteFunc(slices.Clone(row), func(c cell) bool { return !heading.MatchString(c.text) })) >= 2 {
		if !slices.ContainsFunc(row, func(c cell) bool { return strings.ContainsAny(c.text, digits+"@") }) {
			return nil, nil
		}
	}
	var words []cell
	hasFullName := false
	for _, c := range row {
		switch {
		case date.MatchString(c.text):
		case isName(c.text) && !strings.ContainsAny(c.text, " ._") && !isFullIdeographicName(c.text):
			words = append(words, c)
		case !tooShort(c.text):
			cells = append(cells, c)
			hasFullName = hasFullName || isName(c.text)
		}
	}
	if !hasFullName && len(words) >= 2 && words[1].number == words[0].number+1 {
		joined := cell{words[0].number, words[0].text + " " + words[1].text}
		if tooShort(joined.text) {
			return nil, errTooShort
		}
		cells = append(cells, joined)
		slices.SortStableFunc(cells, func(a, b cell) int { return a.number - b.number })
		words = words[2:]
	}
	for _, word := range words {
		if !tooShort(word.text) {
			return nil, fmt.Errorf("is a row with a single word in cell %d, which other people may share; "+
				"take it out, or put it on a line of its own if it should be searched for", word.number)
		}
	}
	if len(cells) == 0 {
		return nil, errors.New("is a row in which no cell identifies a person; write one identifier on each line")
	}
	return cells, nil
}

// isFullIdeographicName is true from three characters on. Two may be a surname, beside a cell with the given name.
func isFullIdeographicName(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return ideographic(first) && utf8.RuneCountInString(text) > minIdeographs
}
