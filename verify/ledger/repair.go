package ledger

import (
	"bytes"
	"strings"

	"ledgerproof/formats"
)

// Unguard tries holds without the apostrophe that exporters put before CSV
// cells that a spreadsheet would run. If it holds, the row keeps the repair.
func (r *Row) Unguard(holds func() bool) bool {
	return r.repair(holds, func(text []byte) []byte {
		if len(text) > 1 && text[0] == '\'' && strings.IndexByte("=+-@\t\r", text[1]) >= 0 {
			return text[1:]
		}
		return nil
	})
}

// Guarded is Unguard that also reports the doubt.
func (r *Row) Guarded(holds func() bool) bool {
	guarded := r.Unguard(holds)
	if guarded {
		r.Report(FormulaGuard, "The hash holds only once an apostrophe before = + - or @ is removed.")
	}
	return guarded
}

// Uncaret tries holds with ^@ to ^_ read as the control characters that
// sqlite3 3.53 prints so in CSV. If it holds, the row keeps the repair.
func (r *Row) Uncaret(holds func() bool) bool {
	return r.repair(holds, func(text []byte) []byte {
		if !HasCaret(text) {
			return nil
		}
		var plain []byte
		for i := 0; i < len(text); i++ {
			if HasCaret(text[i:min(i+2, len(text))]) {
				i++
				plain = append(plain, text[i]-'@')
			} else {
				plain = append(plain, text[i])
			}
		}
		return plain
	})
}

// HasCaret reports whether text has a control character as sqlite3 3.53 prints it.
func HasCaret(text []byte) bool {
	for {
		i := bytes.IndexByte(text, '^')
		if i < 0 || i == len(text)-1 {
			return false
		}
		if text = text[i+1:]; text[0] >= '@' && text[0] <= '_' {
			return true
		}
	}
}

func (r *Row) repair(holds func() bool, repaired func([]byte) []byte) bool {
	if r.Table.Container != formats.CSV {
		return false
	}
	var cells []*formats.Value
	for i := range r.Items {
		if v := &r.Items[i]; v.Kind == formats.String && repaired(v.Text) != nil {
			cells = append(cells, v)
		}
	}
	// A cell may have been written that way, so try all of them and then fewer.
	const varied = 6
	mark := r.Mark()
	for choice := 1<<min(len(cells), varied) - 1; choice > 0; choice-- {
		for i, v := range cells {
			if i >= varied || choice>>i&1 == 1 {
				r.Replace(v, formats.Value{Kind: formats.String, Text: repaired(v.Text)})
			}
		}
		if holds() {
			return true
		}
		r.Restore(mark)
	}
	return false
}
