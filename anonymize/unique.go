package anonymize

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
)

// takenMarkers has, for each unique column of a table, the erased values in it. It is nil for the other columns.
type takenMarkers []map[string]bool

func markersIn(t *formats.Table) (takenMarkers, error) {
	unique, err := t.UniqueColumns()
	if err != nil || !slices.Contains(unique, true) {
		return nil, err
	}
	taken := make(takenMarkers, len(unique))
	for i := range taken {
		if unique[i] {
			taken[i] = map[string]bool{}
		}
	}
	return taken, eachRecord(t, func(_ int, r *formats.Record) error {
		for i, column := range taken[:min(len(taken), len(r.Items))] {
			if column != nil && bytes.Contains(r.Items[i].Text, []byte(field.Redacted)) {
				column[strings.ToLower(string(r.Items[i].Text))] = true
			}
		}
		return nil
	})
}

// keepUnique numbers the marker where a new value is already in its column, in any letter case.
func (taken takenMarkers) keepUnique(values []*formats.Value) {
	for i, column := range taken[:min(len(taken), len(values))] {
		if column == nil || values[i] == nil {
			continue
		}
		for number := len(column) + 1; column[strings.ToLower(string(values[i].Text))]; number++ {
			values[i] = new(formats.Text(field.Redacted + " " + strconv.Itoa(number)))
		}
		column[strings.ToLower(string(values[i].Text))] = true
	}
}
