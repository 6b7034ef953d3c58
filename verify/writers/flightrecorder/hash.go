package flightrecorder

import (
	"bytes"
	"math"
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
)

var none = []byte("None")

// slots says which of REASON, RESULT and MS hold their column under a verdict.
func slots(v *formats.Value) (hasReason, hasResult, hasDuration bool) {
	switch string(v.Text) {
	case "allowed":
		return false, true, true
	case "blocked", "error":
		return true, false, false
	case "shadow":
		return false, true, false
	}
	return false, false, false
}

type hasher struct{ text, number []byte }

func (h *hasher) add(v *formats.Value, used bool) {
	if v.Missing() || !used {
		h.text = append(h.text, "None:"...)
	} else {
		h.text = append(append(h.text, v.Text...), ':')
	}
}

func (h *hasher) addCall(row *ledger.Row) {
	for field := traceID; field <= toolArgs; field++ {
		h.add(row.Fields[field], true)
	}
}

func (h *hasher) entry(row *ledger.Row, previous []byte) hashing.Hex {
	if len(previous) == 0 {
		previous = []byte("genesis")
	}
	h.text = append(append(h.text[:0], previous...), ':')
	h.addCall(row)
	h.text = append(h.text, "pending"...)
	return hashing.Sum(h.text)
}

func (h *hasher) content(row *ledger.Row, ms []byte) hashing.Hex {
	f := row.Fields
	hasReason, hasResult, _ := slots(f[verdict])
	h.text = h.text[:0]
	h.addCall(row)
	h.add(f[verdict], true)
	h.add(f[reason], hasReason)
	h.add(f[result], hasResult)
	h.text = append(h.text, ms...)
	return hashing.Sum(h.text)
}

// milliseconds returns MS as Python prints the stored duration.
func (h *hasher) milliseconds(row *ledger.Row) []byte {
	ms, isNumber := row.Fields[duration].Float()
	_, _, used := slots(row.Fields[verdict])
	switch {
	case !used || row.Fields[duration].Missing():
		return none
	case !isNumber:
		return row.Fields[duration].Text
	}
	return h.float(ms)
}

func (h *hasher) float(f float64) []byte {
	h.number = formats.AppendFloat(h.number[:0], f)
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return bytes.ToLower(bytes.TrimSuffix(h.number, []byte("inity")))
	}
	return h.number
}

func (h *hasher) entryMatches(row *ledger.Row) bool {
	digest := h.entry(row, row.Fields[previousHash].Text)
	return digest.Is(row.Fields[entryHash].Text)
}

// contentMatches also tries what the caller may have passed before SQLite or an export converted it.
func (h *hasher) contentMatches(row *ledger.Row) bool {
	f, inCSV := row.Fields, row.Table.Untyped
	matches := func(ms []byte) bool {
		digest := h.content(row, ms)
		return digest.Is(f[contentHash].Text)
	}
	// Most containers spell the duration as the writer did, which saves converting it twice.
	hasReason, _, hasDuration := slots(f[verdict])
	const longestFloat = 19
	if hasDuration && f[duration].Kind == formats.Number && len(f[duration].Text) <= longestFloat &&
		matches(f[duration].Text) || matches(h.milliseconds(row)) {
		return true
	}
	if hasReason && inCSV && f[reason].Kind == formats.Null { // CSV cannot tell NULL from empty text
		mark := row.Mark()
		row.Replace(f[reason], formats.Text(""))
		if matches(none) {
			return true
		}
		row.Restore(mark)
		return false
	}
	ms, isNumber := f[duration].Float()
	switch {
	case !hasDuration:
		return false
	case !isNumber:
		return f[duration].Missing() && matches([]byte("nan"))
	case ms == 0 && matches([]byte("False")), ms == 1 && matches([]byte("True")):
		return true
	}
	return ms == math.Trunc(ms) && matches(strconv.AppendFloat(nil, ms+0, 'f', 0, 64)) ||
		ms == 0 && (matches([]byte("-0.0")) || matches([]byte("0.0")))
}
