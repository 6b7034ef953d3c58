package resave

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
)

// unconverted returns the texts that a workbook or a server may have stored as this time or JSON.
func unconverted(_ *Record, _ *field.Field, v *formats.Value) []formats.Value {
	if !v.Converted || v.Kind != formats.String {
		return nil
	}
	return slices.Concat(serverTimes(v.Text), dayNumberTimes(v.Text), jsonTexts(v.Text))
}

// seeminglyConverted is unconverted for an export that does not say which types its columns had.
func seeminglyConverted(r *Record, _ *field.Field, v *formats.Value) []formats.Value {
	if !r.Table.Untyped || v.Converted || v.Kind != formats.String {
		return nil
	}
	return slices.Concat(serverTimes(v.Text), jsonTexts(v.Text))
}

// serverTimes undoes timestamptz, which PostgreSQL prints in the connection's zone, and datetime, which has none.
func serverTimes(text []byte) []formats.Value {
	const layout = "2006-01-02 15:04:05"
	if len(text) < len(layout) || text[4] != '-' {
		return nil
	}
	local, err := time.Parse(layout, string(text))
	if err == nil {
		return spellMoment(local, "", "+00:00", "Z")
	}
	for _, zone := range []string{"-07", "-07:00"} {
		moment, err := time.Parse(layout+zone, string(text))
		if err == nil {
			inUTC := spellMoment(moment.UTC(), "+00:00", "Z", "")
			return append(inUTC, spellMoment(moment, moment.Format("-07:00"), "")...)
		}
	}
	return nil
}

// dayNumberTimes returns the times that a spreadsheet stores as this count of days, whose 15 digits leave 9 µs open.
func dayNumberTimes(text []byte) (times []formats.Value) {
	const daysTo1970, latest, microsecondsADay, reach = 25569, 100000, 86400e6, 9
	days, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(days > daysTo1970 && days < latest) {
		return nil
	}
	nearest := int64(math.Round((days - daysTo1970) * microsecondsADay))
	times = spellMoment(time.UnixMicro(nearest).UTC(), "", "Z")
	for off := int64(1); off <= reach; off++ {
		times = append(times, spellMoment(time.UnixMicro(nearest-off).UTC(), "", "Z")...)
		times = append(times, spellMoment(time.UnixMicro(nearest+off).UTC(), "", "Z")...)
	}
	if days == math.Trunc(days) {
		times = append(times, formats.Text(time.UnixMicro(nearest).UTC().Format(time.DateOnly)))
	}
	return times
}

func spellMoment(moment time.Time, zones ...string) []formats.Value {
	digits := bytes.TrimPrefix(moment.AppendFormat(nil, ".999999999"), []byte("."))
	date, clock := moment.Format(time.DateOnly), moment.Format(time.TimeOnly)
	return spellTime(date, clock, string(digits), []string{"T", " "}, zones)
}

// jsonTexts returns the texts that jsonb, or MySQL's json, prints as this one:
// with the outer members in each order, with spaces or none, and with or without escapes past ASCII.
func jsonTexts(text []byte) (others []formats.Value) {
	const longest = 16 << 10
	parsed, isNormal := normalisedJSON(text)
	if !isNormal || len(text) > longest {
		return nil
	}
	orders := []formats.Value{parsed}
	if parsed.Kind == formats.Object && len(parsed.Items) <= mostReordered {
		orders = permutations(&parsed)
	}
	escapes := []formats.Escapes{formats.EscapeLeast}
	if bytes.ContainsFunc(text, func(c rune) bool { return c > '~' }) {
		escapes = append(escapes, formats.EscapeNonASCII)
	}
	for _, space := range []string{" ", ""} {
		for _, escape := range escapes {
			for i := range orders {
				spelled := appendJSONText(nil, &orders[i], space, escape)
				if !bytes.Equal(spelled, text) {
					others = append(others, formats.Value{Kind: formats.String, Text: spelled})
				}
			}
		}
	}
	return others
}

// normalisedJSON parses an object or array that is spelled as those two types print it.
func normalisedJSON(text []byte) (parsed formats.Value, isNormal bool) {
	if len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return parsed, false
	}
	parsed, err := new(formats.Parser).Parse(text)
	if err != nil || !slices.IsSortedFunc(parsed.Items, byLength) {
		return parsed, false
	}
	return parsed, bytes.Equal(appendJSONText(nil, &parsed, " ", formats.EscapeLeast), text)
}

func appendJSONText(dst []byte, v *formats.Value, space string, escapes formats.Escapes) []byte {
	brackets := "[]"
	switch v.Kind {
	case formats.String:
		return formats.AppendString(dst, v.Text, escapes)
	case formats.Object:
		brackets = "{}"
	case formats.Array:
	default:
		return formats.AppendJSON(dst, v)
	}
	dst = append(dst, brackets[0])
	for i := range v.Items {
		if i > 0 {
			dst = append(append(dst, ','), space...)
		}
		if v.Kind == formats.Object {
			dst = formats.AppendString(dst, v.Items[i].Name, escapes)
			dst = append(append(dst, ':'), space...)
		}
		dst = appendJSONText(dst, &v.Items[i], space, escapes)
	}
	return append(dst, brackets[1])
}

// otherBackslashes is for text with tabs that only looked like PostgreSQL's, and for
// PostgreSQL's that a spreadsheet has saved with its escapes as text.
func otherBackslashes(r *Record, _ *field.Field, v *formats.Value) []formats.Value {
	if !r.Table.Untyped || r.Table.Traits().WholeTables || v.Kind != formats.String {
		return nil
	}
	other, valid := formats.UnescapeCopyText(v.Text)
	if r.Table.Traits().Escaped {
		other, valid = formats.AppendCopyText(nil, v.Text), true
	}
	if !valid || len(other) == len(v.Text) {
		return nil
	}
	return []formats.Value{{Kind: formats.String, Text: other}}
}

var timestamptz = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{1,6})?[+-]\d\d$`)

// conversionLoss is Loss for what a column's or a cell's type has done.
func (r *Record) conversionLoss(f *field.Field, v *formats.Value) string {
	isText := v.Kind == formats.String
	spreadsheet := r.Table.Traits().Spreadsheet
	switch {
	case spreadsheet && isText && v.Converted && (!f.Loose || !formats.IsNumeral(v.Text)):
		return "is a date, a number or a formula in the workbook, where the writer stores text"
	case spreadsheet && isText && bytes.ContainsAny(v.Text, "\r\n"):
		return "has a line break, whose kind a workbook does not keep"
	case !spreadsheet && v.Converted && (isText || v.Kind == formats.Number):
		return "has a column type that does not keep the writer's spelling or digits"
	case r.Table.Untyped && isText && timestamptz.Match(v.Text):
		return "holds a time as PostgreSQL prints it"
	case r.Table.Untyped && isText && isSortedPastRepair(v.Text):
		return "holds JSON that is sorted as a jsonb column leaves it"
	}
	return ""
}

// isSortedPastRepair is true of JSON with more orders than are tried, which chance would hardly have sorted.
func isSortedPastRepair(text []byte) bool {
	const byChance = 24
	parsed, isNormal := normalisedJSON(text)
	return isNormal && isSortedThroughout(&parsed) && orders(&parsed) >= byChance &&
		(len(parsed.Items) > mostReordered || nestsObjects(&parsed))
}

func isSortedThroughout(v *formats.Value) bool {
	return slices.IsSortedFunc(v.Items, byLength) &&
		!slices.ContainsFunc(v.Items, func(item formats.Value) bool { return !isSortedThroughout(&item) })
}
