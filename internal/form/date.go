package form

import (
	"errors"
	"strings"
	"time"
	"unicode"
)

// Date is a calendar day, written as 2026-03-31. The empty Date was not supplied.
type Date string

// Time returns the start of the day in UTC, or the zero time for an empty Date.
func (d Date) Time() time.Time {
	t, _ := time.Parse(time.DateOnly, string(d))
	return t
}

// UnmarshalText accepts the usual spellings, if they can mean only one day.
func (d *Date) UnmarshalText(text []byte) error {
	words := strings.FieldsFunc(strings.ToLower(string(text)), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("-/.,", r)
	})
	for i, word := range words {
		if unicode.IsDigit(rune(word[0])) {
			words[i] = strings.TrimRight(word, "stndrh") // 1st, 2nd, 3rd, 4th
		} else if word == "sept" {
			words[i] = "sep"
		}
	}
	layouts := []string{
		"2006 1 2", "20060102", "2 January 2006", "2 Jan 2006", "January 2 2006", "Jan 2 2006", "2006 Jan 2",
		"2 1 2006", "1 2 2006",
	}
	var found Date
	for _, layout := range layouts {
		if t, err := time.Parse(layout, strings.Join(words, " ")); err == nil {
			day := Date(t.Format(time.DateOnly))
			if found != "" && found != day {
				return errors.New("is ambiguous: day and month could be either way round; " +
					"write it as 2026-03-31 or 31 March 2026")
			}
			found = day
		}
	}
	if found == "" && len(words) > 0 {
		return errors.New("is no date; write it as 2026-03-31 or 31 March 2026")
	}
	*d = found
	return nil
}
