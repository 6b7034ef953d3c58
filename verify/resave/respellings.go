// Package resave knows what other programs do to values when they save a ledger again.
package resave

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
)

// Record is a record whose hash does not match, with what is known of its writer.
type Record struct {
	*formats.Record
	Table *formats.Table
	// OrderHashed is set if a hash depends on the order of an object's members.
	OrderHashed bool
	// Names are the writer's fields, in its order. ByRecipe is set if nothing more is known of their form.
	Names    func() []string
	ByRecipe bool
}

// A Respelling is something that another program does to values when it saves a ledger again.
// Undoing it proves nothing by itself: only a hash that then matches does.
type Respelling struct {
	// Code is a doubt where an editor's change to one value would look the same, and matter.
	Code finding.Code
	// Wholesale is set where a program does this to every value, so that it comes together with others.
	Wholesale bool
	// Originals returns what a value may have been, the likeliest first.
	Originals func(*Record, *field.Field, *formats.Value) []formats.Value
	// What completes the sentence "The hash matches once ...".
	What string
}

// Count is the number of respellings, and Tries the most originals that are tried for one in a record.
const Count, Tries = 14, 2048

// All lists the respellings.
var All = [Count]Respelling{
	{finding.Restored, true, lineFeeds, "the line ends, which were converted in the whole file, are turned back"},
	{finding.ExportAltered, true, carriageReturns, "line ends are read as CR LF or CR, which the file has nowhere"},
	{finding.FormulaGuard, true, unguarded, "an apostrophe before = + - or @ is removed"},
	{finding.Restored, true, uncareted, "^ and a letter are read as a control character, as sqlite3 prints it in CSV"},
	{finding.ExportAltered, true, nulls, "a word such as NULL is read as a null"},
	{finding.Restored, false, nullWords, "the export's word for a null is read as text"},
	{finding.Restored, false, unrounded, "the digits are put back that an export rounded off after the fifteenth"},
	{finding.Restored, true, respelledNumbers, "numbers are spelled as the writer spells them"},
	{finding.Restored, false, unsorted, "members that an export sorted are put back in their order"},
	{finding.Restored, false, unconverted, "times and JSON that were stored by their type are spelled as text again"},
	{finding.ExportAltered, false, respelledTimes, "a time is spelled as the writer spells it"},
	{finding.ExportAltered, false, respelledCells,
		"a cell that a spreadsheet took for a number or for true or false is spelled as text"},
	{finding.ExportAltered, false, seeminglyConverted,
		"a time or JSON that is spelled as a database prints it is spelled as the writer does"},
	{finding.ExportAltered, true, otherBackslashes, "backslashes are read the other way, as text or as escapes"},
}

func texts(all ...string) []formats.Value {
	values := make([]formats.Value, len(all))
	for i, text := range all {
		values[i] = formats.Text(text)
	}
	return values
}

// convertedLineEnd returns the file's only line end, if a value has it too and may have been converted with it.
func convertedLineEnd(r *Record, v *formats.Value) string {
	if v.Kind == formats.String && r.Table.Traits().Spreadsheet {
		return "\n"
	}
	if v.Kind != formats.String || r.Table.Columns == nil || !bytes.ContainsAny(v.Text, "\r\n") ||
		!bytes.ContainsAny(r.Raw, "\r\n") {
		return ""
	}
	return r.Table.File.LineEnd()
}

func lineFeeds(r *Record, _ *field.Field, v *formats.Value) []formats.Value {
	if end := convertedLineEnd(r, v); end != "" && end != "\n" {
		return withLineEnds(v.Text, end, "\n")
	}
	return nil
}

func carriageReturns(r *Record, _ *field.Field, v *formats.Value) []formats.Value {
	if end := convertedLineEnd(r, v); end != "" && end != "\r\n" {
		return withLineEnds(v.Text, end, "\r\n", "\r")
	}
	return nil
}

// mostMixed is the most line ends in one value for which every mixture is tried.
const mostMixed = 6

// withLineEnds returns a text with all its line ends replaced by the first
// original, and then each mixture, as a value may have had several kinds.
func withLineEnds(text []byte, stored string, originals ...string) []formats.Value {
	lines := strings.Split(string(text), stored)
	if len(lines) == 1 {
		return nil
	}
	if len(lines)-1 > mostMixed || len(text) > 1<<16 {
		return texts(strings.Join(lines, originals[0]))
	}
	mixtures := lines[:1]
	for _, line := range lines[1:] {
		var longer []string
		for _, start := range mixtures {
			for _, end := range append(originals, stored) {
				longer = append(longer, start+end+line)
			}
		}
		mixtures = longer
	}
	return texts(mixtures[:len(mixtures)-1]...)
}

// unguarded drops the apostrophe that exporters put before cells that a spreadsheet would run.
func unguarded(r *Record, _ *field.Field, v *formats.Value) []formats.Value {
	if !r.Table.Untyped || v.Kind != formats.String || len(v.Text) < 2 || v.Text[0] != '\'' {
		return nil
	}
	rest := bytes.TrimLeftFunc(v.Text[1:], func(c rune) bool { return unicode.IsSpace(c) || !unicode.IsGraphic(c) })
	if v.Text[1] != '\t' && v.Text[1] != '\r' && (len(rest) == 0 || strings.IndexByte("=+-@", rest[0]) < 0) {
		return nil
	}
	return []formats.Value{{Kind: formats.String, Text: v.Text[1:]}}
}

var caret = regexp.MustCompile(`\^[@-_]`)

// HasCaret reports whether text has a control character as sqlite3 3.53 prints it in CSV.
func HasCaret(text []byte) bool { return caret.Match(text) }

func uncareted(r *Record, _ *field.Field, v *formats.Value) []formats.Value {
	if !r.Table.Untyped || v.Kind != formats.String || !caret.Match(v.Text) {
		return nil
	}
	plain := caret.ReplaceAllFunc(v.Text, func(pair []byte) []byte { return []byte{pair[1] - '@'} })
	return []formats.Value{{Kind: formats.String, Text: plain}}
}

func nulls(r *Record, _ *field.Field, v *formats.Value) []formats.Value {
	if !r.Table.Untyped || !formats.IsNullWord(v) {
		return nil
	}
	return []formats.Value{{Kind: formats.Null}, formats.Text("")}
}

func nullWords(r *Record, _ *field.Field, v *formats.Value) []formats.Value {
	if r.Table.NullWord == "" || v.Kind != formats.Null {
		return nil
	}
	return texts(r.Table.NullWord)
}

// unrounded returns the doubles that print as this number does with 15 digits, the nearest first.
// SQLite before 3.52 prints so in CSV and json_object(), and rounds ties its own way.
func unrounded(r *Record, _ *field.Field, v *formats.Value) (doubles []formats.Value) {
	f, isNumber := v.Float()
	if !isNumber || r.Table.Traits().Pages && !r.Table.Untyped || f == 0 || math.IsInf(f, 0) || math.IsNaN(f) {
		return nil
	}
	if rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'e', 14, 64), 64); rounded != f {
		return nil
	}
	if v.PlainInteger() && !r.Table.Untyped {
		return nil
	}
	reach := 0.6 * math.Pow10(int(math.Floor(math.Log10(math.Abs(f))))-14)
	for below, above := f, f; len(doubles) == 0 || above-f < reach && len(doubles) < 128; {
		below, above = math.Nextafter(below, math.Inf(-1)), math.Nextafter(above, math.Inf(1))
		doubles = append(doubles, number(formats.AppendFloat(nil, below)), number(formats.AppendFloat(nil, above)))
	}
	return doubles
}

func number(text []byte) formats.Value { return formats.Value{Kind: formats.Number, Text: text} }

// respelledNumbers returns the other spellings of the same number: jq 1.6 writes 250.0 as 250, and 0.00001 as 1e-05.
func respelledNumbers(_ *Record, f *field.Field, v *formats.Value) (others []formats.Value) {
	value, isNumber := v.Float()
	if !isNumber || math.IsNaN(value) || slices.Contains(f.Roles, field.RoleSequence) {
		return nil
	}
	if math.Abs(value) == math.MaxFloat64 {
		return []formats.Value{number(formats.AppendFloat(nil, value*2))}
	}
	if v.PlainInteger() && math.Abs(value) >= 1<<53 {
		return nil
	}
	spellings := [][]byte{formats.AppendFloat(nil, value), dialect.ECMAScript.Append(nil, v),
		strconv.AppendFloat(nil, value, 'f', -1, 64)}
	// A column that is no JSON may have been given text or a decimal, such as 55.50.
	for decimals := 2; decimals <= 6 && f.Cell == formats.NumberCell; decimals++ {
		spellings = append(spellings, strconv.AppendFloat(nil, value, 'f', decimals, 64))
	}
	for _, spelling := range spellings {
		same, _ := strconv.ParseFloat(string(spelling), 64)
		known := slices.ContainsFunc(others, func(other formats.Value) bool {
			return bytes.Equal(other.Text, spelling)
		})
		if same == value && !known && !bytes.Equal(spelling, v.Text) {
			others = append(others, number(spelling))
		}
	}
	return others
}

// mostReordered is the most members whose every order is tried.
const mostReordered = 6

func byName(a, b formats.Value) int { return bytes.Compare(a.Name, b.Name) }

// byLength is the order of PostgreSQL's jsonb and MySQL's json.
func byLength(a, b formats.Value) int { return cmp.Or(len(a.Name)-len(b.Name), byName(a, b)) }

func unsorted(r *Record, _ *field.Field, v *formats.Value) []formats.Value {
	if !r.OrderHashed || v.Kind != formats.Object || len(v.Items) > mostReordered ||
		!slices.IsSortedFunc(v.Items, byName) && !slices.IsSortedFunc(v.Items, byLength) {
		return nil
	}
	return permutations(v)[1:]
}

// permutations returns an object in every order of its members, its own first.
func permutations(v *formats.Value) (orders []formats.Value) {
	var permute func(items []formats.Value, fixed int)
	permute = func(items []formats.Value, fixed int) {
		if fixed == len(items) {
			orders = append(orders, formats.Value{Kind: formats.Object, Items: items})
		}
		for i := fixed; i < len(items); i++ {
			swapped := slices.Clone(items)
			swapped[fixed], swapped[i] = swapped[i], swapped[fixed]
			permute(swapped, fixed+1)
		}
	}
	permute(v.Items, 0)
	return orders
}

var isoTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d*?)0*)?(Z|[+-]\d\d(?::\d\d)?)?$`)

// respelledTimes returns the other spellings of the same moment.
func respelledTimes(r *Record, _ *field.Field, v *formats.Value) (others []formats.Value) {
	if v.Kind != formats.String || len(v.Text) < len("2006-01-02T15:04:05") || v.Text[4] != '-' {
		return nil
	}
	parts := isoTime.FindStringSubmatch(string(v.Text))
	if parts == nil {
		return nil
	}
	date, clock, digits, zones := parts[1], parts[2], parts[3], []string{parts[4]}
	separators := []string{"T", " "}
	switch zone := parts[4]; {
	case !r.Table.Untyped && !r.isUsualTime(v):
		separators = []string{string(v.Text[len(date)])}
	case zone == "Z" || zone == "+00" || zone == "+00:00":
		zones = []string{"+00:00", "Z"}
	case len(zone) == len("+01"):
		zones = []string{zone + ":00"}
	}
	others = spellTime(date, clock, digits, separators, zones)
	return slices.DeleteFunc(others, func(other formats.Value) bool { return bytes.Equal(other.Text, v.Text) })
}

// spellTime takes the digits of the fraction without its last zeros.
func spellTime(date, clock, digits string, separators, zones []string) (others []formats.Value) {
	widths := []int{6, 3, 9, len(digits)}
	for i, width := range widths {
		if width < len(digits) || slices.Index(widths, width) < i {
			continue
		}
		fraction := strings.TrimSuffix("."+digits+strings.Repeat("0", width-len(digits)), ".")
		for _, zone := range zones {
			for _, separator := range separators {
				others = append(others, formats.Text(date+separator+clock+fraction+zone))
			}
		}
	}
	return others
}

// isUsualTime reports whether the first records spell this time alike.
// Only a spreadsheet respells some rows and not others.
func (r *Record) isUsualTime(v *formats.Value) bool {
	const date = len("2006-01-02")
	zone := isoTime.FindSubmatch(v.Text)[4]
	return !slices.ContainsFunc(r.Table.Start, func(record formats.Record) bool {
		other := isoTime.FindSubmatch(record.Get(string(v.Name)).Text)
		return other != nil && (other[0][date] != v.Text[date] || len(other[4]) != len(zone))
	})
}

// respelledCells gives back leading zeros, and the small letters of true and false.
func respelledCells(r *Record, _ *field.Field, v *formats.Value) (others []formats.Value) {
	if !r.Table.Untyped || v.Kind != formats.String || len(v.Text) == 0 || len(v.Text) > 15 {
		return nil
	}
	switch text := string(v.Text); {
	case text == "TRUE" || text == "FALSE":
		return texts(strings.ToLower(text), text[:1]+strings.ToLower(text[1:]))
	case strings.Trim(text, "0123456789") == "":
		for _, zeros := range []int{1, 2, 3, 4, 5, 6, 7, 64 - len(text), 32 - len(text), 40 - len(text),
			128 - len(text)} {
			others = append(others, formats.Text(strings.Repeat("0", zeros)+text))
		}
	}
	return others
}
