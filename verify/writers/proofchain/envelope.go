package proofchain

import (
	"bytes"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
)

var js = dialect.JavaScript

// maxReordered is the most call ids whose signed order is searched for.
const maxReordered = 6

type signer struct {
	keys *hashing.Keyring
	body []byte
}

// Worker returns stage one.
func (c *checker) Worker() func(*ledger.Row, *ledger.Entry) {
	s := &signer{keys: hashing.NewKeyring(c.keys)}
	return func(row *ledger.Row, e *ledger.Entry) {
		if c.keys != nil {
			s.check(row, e)
		}
		if c.events != nil {
			*c.names.At(row.Index) = nameOf(row.Fields[runEventID], row.Fields[guidanceHash])
		}
	}
}

func (s *signer) check(row *ledger.Row, e *ledger.Entry) {
	matches := func() bool { return s.matches(row) }
	anyType := func() bool { return matches() || retyped(row, matches) }
	if s.matchesAsStored(row) || anyType() || row.Repair(anyType) {
		e.SetStatus(ledger.Matches)
		return
	}
	switch calls := reorderable(row); {
	case len(calls) > maxReordered:
		row.Report(finding.ExportAltered,
			"The signature fails, and the signed order of its %d call ids may have been lost by sorting.", len(calls))
	case len(calls) > 1 && anyOrder(calls, matches):
		e.SetStatus(ledger.Matches)
	case row.Excuse():
	default:
		// The right signature would be a forgery, so it is not shown.
		row.Mismatch(finding.SignatureMismatch, row.Fields[signature], nil)
		e.SetStatus(ledger.Differs)
	}
}

// matchesAsStored spares rebuilding the body where, as in the writer's own export,
// the stored text is the signed one with the signature put in before metadata.
func (s *signer) matchesAsStored(row *ledger.Row) bool {
	mac, metadata := row.Fields[signature].Text, max(0, bytes.LastIndexByte(row.Raw, '{'))
	before, closes := bytes.CutSuffix(row.Raw[:metadata], []byte(`","metadata":`))
	before, isMAC := bytes.CutSuffix(before, mac)
	before, opens := bytes.CutSuffix(before, []byte(`"signature":"`))
	if row.Table.Columns != nil || !opens || !isMAC || !closes {
		return false
	}
	s.body = append(append(s.body[:0], before...), row.Raw[metadata-len(`"metadata":`):]...)
	return s.keys.Signed(s.body, mac)
}

func (s *signer) matches(row *ledger.Row) bool {
	s.body = appendBody(s.body[:0], row)
	return s.keys.Signed(s.body, row.Fields[signature].Text)
}

// appendBody appends the text that is signed.
func appendBody(dst []byte, row *ledger.Row) []byte {
	dst = append(dst, '{')
	for i, field := range row.Description.Fields {
		v := row.Fields[i]
		// A table has a cell for every member, so there null stands for absent, unless it is signedNull.
		if i != signature && v.Kind != formats.Absent &&
			(v.Kind != formats.Null || row.Table.Columns == nil || len(v.Text) > 0) {
			dst = appendInOrder(appendName(dst, field), field.Parts, v)
		}
	}
	return append(dst, '}')
}

// appendName starts a member. The schema's names need no escapes.
func appendName(dst []byte, field *field.Field) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(append(append(dst, '"'), field.Name...), '"', ':')
}

// appendInOrder writes metadata and lineage entries with their members in the order of the schema.
func appendInOrder(dst []byte, parts []*field.Field, v *formats.Value) []byte {
	switch {
	case parts != nil && v.Kind == formats.Array:
		dst = append(dst, '[')
		for i := range v.Items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendInOrder(dst, parts, &v.Items[i])
		}
		return append(dst, ']')
	case parts != nil && v.Kind == formats.Object:
		dst = append(dst, '{')
		for _, part := range parts {
			if member := v.Get(part.Name); member != formats.None {
				dst = js.Append(appendName(dst, part), member)
			}
		}
		return append(dst, '}')
	}
	return js.Append(dst, v)
}

// reorderable returns the calls whose order a key-sorting re-save may have changed.
func reorderable(row *ledger.Row) []*formats.Value {
	var calls []*formats.Value
	all := row.Fields[toolCallHashes]
	for i := range all.Items {
		if !dialect.IsIndex(all.Items[i].Name) {
			calls = append(calls, &all.Items[i])
		}
	}
	inTableOrder := slices.IsSortedFunc(row.Items, func(a, b formats.Value) int {
		return row.Description.Index(string(a.Name)) - row.Description.Index(string(b.Name))
	})
	if inTableOrder && !slices.IsSortedFunc(calls, func(a, b *formats.Value) int {
		return bytes.Compare(a.Name, b.Name)
	}) {
		return nil
	}
	return calls
}

// anyOrder rearranges the calls in place until matches does, or puts them back.
func anyOrder(calls []*formats.Value, matches func() bool) bool {
	if len(calls) == 1 {
		return matches()
	}
	for _, other := range calls {
		*calls[0], *other = *other, *calls[0]
		if anyOrder(calls[1:], matches) {
			return true
		}
		*calls[0], *other = *other, *calls[0]
	}
	return false
}
