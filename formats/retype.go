package formats

import (
	"bytes"
	"slices"
)

// nullWords are what export tools print for a null.
var nullWords = []string{"NULL", `\N`, "null", "None", "NA", "N/A", "<NA>", "(null)", "<null>", "[NULL]", "nil"}

// IsNullWord reports whether a value is text that an export tool may have printed for a null.
func IsNullWord(v *Value) bool {
	return v.Kind == String && len(v.Text) <= len("(null)") && slices.Contains(nullWords, string(v.Text))
}

// findLostTypes tells from the first records what an export did to the types that the columns should have.
func (t *Table) findLostTypes(columns []Column) {
	t.Untyped = t.textOnly
	t.NullWord, t.types = "", nil
	sample, _ := t.Sample(16) // the scan that follows meets any error again
	t.Start = sample
	allText := len(sample) > 0
	for i := range sample {
		allText = allText && !slices.ContainsFunc(sample[i].Items, func(v Value) bool { return v.Kind != String })
	}
	if !allText && !t.Untyped {
		return
	}
	types := map[string]CellType{}
	for _, column := range columns {
		if column.Type == TextCell {
			continue
		}
		types[column.Name] = column.Type
		word, typeable := inspectColumn(sample, column)
		if word != "" {
			t.NullWord = word
		}
		// In JSON an empty string may well be one.
		t.Untyped = t.Untyped || typeable && (t.Columns != nil || column.Type != OptionalCell)
	}
	if !t.Untyped {
		t.NullWord = ""
	} else if !t.textOnly || t.NullWord != "" {
		t.types = types
	}
}

// inspectColumn reports whether each cell is a number, a hash or one spelling of
// null, and so cannot be free text; and that spelling, unless it is the empty cell.
func inspectColumn(sample []Record, column Column) (nullWord string, typeable bool) {
	spellings, numbers := map[string]bool{}, false
	for i := range sample {
		cell := *sample[i].Get(column.Name)
		if cell.Kind == String {
			TypeCell(&cell, column.Type)
		}
		switch {
		case cell.Kind == Null, IsNullWord(&cell):
			nullWord = string(cell.Text)
			spellings[nullWord] = true
		case cell.Kind == Number:
			numbers = true
		case !digestCell.Match(cell.Text):
			return "", false
		}
	}
	if len(spellings) > 1 {
		return "", false
	}
	return nullWord, numbers || len(spellings) == 1
}

// retyping makes workers see the types that findLostTypes found.
func (t *Table) retyping(newWorker func() Worker) func() Worker {
	return func() Worker {
		worker := newWorker()
		return Worker{Commit: worker.Commit, Work: func(b *Batch) error {
			for i := range b.Records {
				t.retype(b.Records[i].Items)
			}
			if worker.Work == nil {
				return nil
			}
			return worker.Work(b)
		}}
	}
}

func (t *Table) retype(cells []Value) {
	for i := range cells {
		cell := &cells[i]
		kind := t.types[string(cell.Name)]
		if kind == TextCell || cell.Kind != String {
			continue
		}
		if bytes.Equal(cell.Text, []byte(t.NullWord)) {
			cell.Text = nil
		}
		TypeCell(cell, kind)
	}
}
