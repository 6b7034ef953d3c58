package proofchain

import (
	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

// signedNull is a null that was signed as null, where a table's own null stands for absent.
var signedNull = formats.Value{Kind: formats.Null, Text: []byte("null")}

// retyped tries matches with each value that the two cells for a caller's value
// may stand for, as a table keeps no JSON type. If it matches, the row keeps them.
func retyped(row *ledger.Row, matches func() bool) bool {
	if row.Table.Columns == nil {
		return false
	}
	event, guidance, mark := row.Fields[runEventID], row.Fields[guidanceHash], row.Mark()
	events, guidances := readings(row, event), readings(row, guidance)
	for _, e := range events {
		for _, g := range guidances {
			row.Replace(event, e)
			row.Replace(guidance, g)
			if matches() {
				return true
			}
			row.Restore(mark)
		}
	}
	return false
}

func readings(row *ledger.Row, cell *formats.Value) []formats.Value {
	all := []formats.Value{*cell}
	switch {
	case cell.Kind == formats.Null && row.Table.Untyped:
		return append(all, signedNull, formats.Text(""))
	case cell.Kind == formats.Null:
		return append(all, signedNull)
	case cell.Kind == formats.String:
		if v, ok := row.ParseJSON(cell.Text); ok && v.Kind != formats.String && v.Kind != formats.Null {
			return append(all, v)
		}
	}
	return all
}
