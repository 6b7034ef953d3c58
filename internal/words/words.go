// Package words spells counts and sentences alike everywhere.
package words

import (
	"fmt"
	"strings"
)

// Plural words a count, as in "1 record" and "12,000 records".
func Plural[N int | int64](count N, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return Thousands(count) + " " + noun
}

// Thousands writes a count with commas.
func Thousands[N int | int64](count N) string {
	if count < 1000 {
		return fmt.Sprint(count)
	}
	return fmt.Sprintf("%s,%03d", Thousands(count/1000), count%1000)
}

// Capital starts a sentence with an ASCII word.
func Capital(text string) string {
	return strings.ToUpper(text[:min(1, len(text))]) + text[min(1, len(text)):]
}
