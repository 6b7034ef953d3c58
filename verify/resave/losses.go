package resave

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
)

var (
	spreadsheetError  = regexp.MustCompile(`^(#[A-Z/0]+[!?]|#N/A|Err:\d{3})$`)
	spreadsheetNumber = regexp.MustCompile(`^-?\d([.,]\d+)?E[+-]\d+$`)
	spreadsheetDate   = regexp.MustCompile(
		`^\d{1,4}[./-]\d{1,2}[./-]\d{1,4}( \d{1,2}:\d\d(:\d\d([.,]\d{1,3})?)?( ?[AP]M)?)?$`)
	// A day number of this century, or what is left of a time under the format mm:ss.0.
	spreadsheetTime = regexp.MustCompile(`^[3-7]\d{4}[.,]\d+$|^\d\d:\d\d[.,]\d$`)
	roundedTime     = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d{1,3}$`)
)

// spreadsheetCell is the most characters that Excel keeps of a cell.
const spreadsheetCell = 32767

// Loss completes a sentence on what an export has done to a value for good, or returns "".
func (r *Record) Loss(f *field.Field, v *formats.Value) string {
	if v.Kind == formats.String {
		return cmp.Or(r.lossInText(f, v), r.conversionLoss(f, v))
	}
	if v.Converted && r.conversionLoss(f, v) != "" {
		return r.conversionLoss(f, v)
	}
	if isRoundedInteger(v) {
		return "holds a number of more digits than jq, a spreadsheet or a REAL column keeps"
	}
	if r.OrderHashed && v.Kind == formats.Object && len(v.Items) > 1 && r.sortedByExport(v) {
		return "has its members sorted, as jq -S or a jsonb column leaves them, where the writer hashes their order"
	}
	for i := range v.Items {
		if cause := r.Loss(f, &v.Items[i]); cause != "" && v.Items[i].Kind != formats.String {
			return cause
		}
	}
	return ""
}

func (r *Record) lossInText(f *field.Field, v *formats.Value) string {
	isTime := slices.Contains(f.Roles, field.RoleTime)
	switch {
	case bytes.Count(v.Text, []byte("\r\n")) > mostMixed && convertedLineEnd(r, v) == "\r\n":
		return "has too many line ends to try each way in which the file's were converted"
	case !r.Table.Untyped:
	case len(v.Text) >= spreadsheetCell && len(bytes.Runes(v.Text)) == spreadsheetCell:
		return "is exactly as long as a spreadsheet's cell can be"
	case len(v.Text) > 40:
	case spreadsheetError.Match(v.Text):
		return "holds what a spreadsheet puts for text that it took for a formula"
	case spreadsheetNumber.Match(v.Text):
		return "holds what a spreadsheet puts for text that it took for a number"
	case spreadsheetDate.Match(v.Text) && (isTime || !bytes.Contains(v.Text, []byte("-"))),
		isTime && spreadsheetTime.Match(v.Text):
		return "holds a date as a spreadsheet spells it"
	case r.ByRecipe: // its writer may well store the forms below
	case isTime && roundedTime.Match(v.Text):
		return "holds a time that is rounded as a spreadsheet rounds it"
	case f.Group.Erasable() && !f.JSONText && formats.IsNumeral(v.Text):
		return "holds a bare number, as a spreadsheet leaves text that it took for a formula or a number"
	}
	return ""
}

// isRoundedInteger is true of a whole number that uses all the digits of a double, and has zeros for the rest.
func isRoundedInteger(v *formats.Value) bool {
	f, isNumber := v.Float()
	if !isNumber || math.Abs(f) <= 1<<53 || math.IsInf(f, 0) {
		return false
	}
	digits, _, _ := bytes.Cut(strconv.AppendFloat(nil, math.Abs(f), 'e', -1, 64), []byte("e"))
	return len(digits) > 16 && (!v.PlainInteger() || string(v.Text) == strconv.FormatFloat(f, 'f', -1, 64))
}

// sortedByExport reports whether an object is sorted where the writer would not have
// done that, and has more orders, with those inside it, than a repair tries.
func (r *Record) sortedByExport(v *formats.Value) bool {
	if orders(&r.Value)/factorial(len(r.Items)) < Tries && !nestsObjects(v) {
		return false
	}
	if !slices.IsSortedFunc(v.Items, byName) {
		return len(v.Items) > 3 && slices.IsSortedFunc(v.Items, byLength)
	}
	return slices.IsSortedFunc(r.Items, byName) && !slices.IsSorted(r.Names())
}

func nestsObjects(v *formats.Value) bool { return orders(v) > factorial(len(v.Items)) }

// orders counts the ways to arrange the members of a value, at every depth.
func orders(v *formats.Value) float64 {
	count := 1.0
	if v.Kind == formats.Object {
		count = factorial(len(v.Items))
	}
	for i := range v.Items {
		count *= orders(&v.Items[i])
	}
	return count
}

func factorial(n int) float64 { return math.Round(math.Gamma(float64(min(n, 20) + 1))) }
