package anonymize

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/xuri/excelize/v2"

	"ledgerproof/verify/statement"
)

// headings gives the key for each usual heading, once that is only its small letters.
// A column that is not known is an error: to search it would erase other people, and to skip it could leave the person.
var headings = []struct {
	key     string
	pattern *regexp.Regexp
}{
	{"case", wholly(`(case|request|ticket)(no|nr|number|id|ref|reference)?|ref|reference`)},
	{"received", wholly(`(date)?(request)?(received|requested)(on|at|date)?|requestdate|dateof(request|receipt)|date`)},
	{"extended", wholly(`(date)?(extended|extension)(on|at|date|notice)?`)},
	{"erased", wholly(`(date)?erased(on|at|date)?|erasuredate`)},
	{"informed", wholly(`(date)?(informed|replied|answered)(on|at|date)?`)},
	{"runs", wholly(`runs?|runids?`)},
	{"first", wholly(`(first|given|fore)names?`)},
	{"last", wholly(`(last|family|sur)name`)},
	{"identifiers", wholly(`(other)?identifiers?|(full|user|other|customer|subject)?names?|alias(es)?|person|` +
		`(data)?subject|e?mails?(address(es)?)?|(tele|mobile)?phones?(no|numbers?)?|tel|mobile|iban|` +
		`(customer|account|user|member|employee)(no|nr|number|id)|(ip|postal|street)?address|ip`)},
	{"kept", wholly(`kept(what)?`)},
	{"why", wholly(`(kept)?why|whykept`)},
	{"exception", wholly(`(kept)?exception`)},
	{"until", wholly(`(kept)?until`)},
	{"ignored", wholly(`notes?|comments?|remarks?|status|due(date)?|deadline|owner|assignedto|no`)},
}

func wholly(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

// keyOfHeading returns "" for a heading that is not known.
func keyOfHeading(heading string) string {
	letters := func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}
	folded := strings.Map(letters, heading)
	for _, h := range headings {
		if h.pattern.MatchString(folded) {
			return h.key
		}
	}
	for field := range reflect.TypeFor[statement.Request]().Fields() {
		if field.Type.Kind() == reflect.String && strings.Map(letters, keyOf(field)) == folded {
			return keyOf(field)
		}
	}
	return ""
}

// headerOf finds the row of headings, which may stand under a title. It returns -1 if there is none.
func headerOf(rows [][]string) (at int, keys []string) {
	const deepest = 30
	for i, row := range rows[:min(len(rows), deepest)] {
		keys = keys[:0]
		for _, heading := range row {
			keys = append(keys, keyOfHeading(heading))
		}
		if slices.Contains(keys, "case") && (slices.Contains(keys, "identifiers") || slices.Contains(keys, "last")) {
			return i, keys
		}
	}
	return -1, nil
}

// readDelimited returns the rows under the separator that gives a header, or nil.
func readDelimited(text []byte) [][]string {
	for _, separator := range ",;\t|" {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma = separator
		reader.FieldsPerRecord = -1
		reader.TrimLeadingSpace = separator != '\t'
		rows, err := reader.ReadAll()
		if at, _ := headerOf(rows); err == nil && at >= 0 {
			return rows
		}
	}
	return nil
}

func readWorkbook(path string) (sheets [][][]string, isWorkbook bool, err error) {
	const largest = 64 << 20
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return nil, false, nil //nolint:nilerr // The reader of text names the cause.
	}
	data, err := os.ReadFile(path)
	if err != nil || !bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return nil, false, err
	}
	// With both limits alike, no sheet is unpacked to a temporary file.
	limits := excelize.Options{UnzipSizeLimit: largest, UnzipXMLSizeLimit: largest}
	book, err := excelize.OpenReader(bytes.NewReader(data), limits)
	if err != nil {
		return nil, true, errors.New("the workbook cannot be read; save it as XLSX or CSV")
	}
	defer func() { _ = book.Close() }() // it was only read
	for i, name := range book.GetSheetList() {
		rows, err := readSheet(book, name)
		if err != nil {
			return nil, true, fmt.Errorf("sheet %d cannot be read; save it as CSV", i+1)
		}
		sheets = append(sheets, rows)
	}
	return sheets, true, nil
}

// readSheet takes cells as they are shown, but for dates, whose look depends on the country, and shortened numbers.
func readSheet(book *excelize.File, name string) ([][]string, error) {
	rows, shownErr := book.GetRows(name)
	stored, storedErr := book.GetRows(name, excelize.Options{RawCellValue: true})
	properties, err := book.GetWorkbookProps()
	if err := errors.Join(shownErr, storedErr, err); err != nil {
		return nil, err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	_, keys := headerOf(rows)
	for r, row := range stored[:min(len(stored), len(rows))] {
		for c, cell := range row[:min(len(row), len(keys), len(rows[r]))] {
			number, err := strconv.ParseFloat(cell, 64)
			if err != nil || cell == rows[r][c] {
				continue
			}
			day, err := excelize.ExcelDateToTime(number, from1904)
			if isDateKey(keys[c]) && err == nil {
				rows[r][c] = day.Format(time.DateOnly)
			} else if strings.ContainsAny(rows[r][c], "E,.") && len(strconv.Itoa(int(number))) <= exactDigits {
				rows[r][c] = strconv.FormatFloat(number, 'f', -1, 64)
			}
		}
	}
	return rows, nil
}

// exactDigits is how many digits of a number a spreadsheet keeps.
const exactDigits = 15

func isDateKey(key string) bool {
	return slices.Contains([]string{"received", "extended", "erased", "informed", "declared", "until"}, key)
}

func requestsInSheets(sheets [][][]string) (requests []listedRequest, err error) {
	found := false
	for number, rows := range sheets {
		at, keys := headerOf(rows)
		if at < 0 {
			continue
		}
		found = true
		for i := at + 1; i < len(rows); i++ {
			if strings.TrimSpace(strings.Join(rows[i], "")) == "" {
				continue
			}
			r := listedRequest{place: fmt.Sprint("row ", i+1)}
			if len(sheets) > 1 {
				r.place += fmt.Sprint(" of sheet ", number+1)
			}
			if err := r.readRow(rows[i], keys); err != nil {
				return nil, fmt.Errorf("%s: %w", r.place, err)
			}
			requests = append(requests, r)
		}
	}
	if !found {
		return nil, errors.New("there is no row of headings such as Case, Received, Name, E-mail, " +
			"or a quotation mark in the list is not closed")
	}
	return requests, nil
}

var (
	// betweenItems parts a cell that holds several identifiers or runs.
	betweenItems = regexp.MustCompile(`\s*[\n;|]\s*`)
	shortened    = regexp.MustCompile(`^\d([.,]\d+)?E\+\d+$`)
	timeOfDay    = regexp.MustCompile(`[ T]\d\d?:\d\d.*$`)
)

func (r *listedRequest) readRow(row, keys []string) error {
	single := map[string]string{}
	for i, cell := range row {
		cell = strings.TrimSpace(cell)
		switch {
		case cell == "" || cell == "-":
		case i >= len(keys) || keys[i] == "":
			return fmt.Errorf("the heading of column %d is not known; "+
				"call it Identifiers if it should be searched for, and Notes if not", i+1)
		case keys[i] == "ignored":
		case shortened.MatchString(cell):
			return fmt.Errorf("the spreadsheet has cut digits off the number in column %d; enter it as text", i+1)
		case keys[i] == "identifiers":
			r.Identifiers = append(r.Identifiers, betweenItems.Split(cell, -1)...)
		case keys[i] == "runs":
			r.Runs = append(r.Runs, betweenItems.Split(strings.ReplaceAll(cell, ",", ";"), -1)...)
		case single[keys[i]] != "":
			return fmt.Errorf("column %d means the same as an earlier one; call one of them Notes", i+1)
		case isDateKey(keys[i]):
			single[keys[i]] = timeOfDay.ReplaceAllString(cell, "")
		default:
			single[keys[i]] = cell
		}
	}
	r.Runs = slices.DeleteFunc(r.Runs, func(run string) bool { return run == "" })
	if (single["first"] == "") != (single["last"] == "") {
		return errors.New("half a name would match other people; give both parts, or put it under Identifiers")
	}
	if single["last"] != "" {
		r.Identifiers = slices.Insert(r.Identifiers, 0, single["first"]+" "+single["last"])
	}
	kept := statement.Kept{
		What:      single["kept"],
		Why:       single["why"],
		Exception: single["exception"],
		Until:     single["until"],
	}
	if kept != (statement.Kept{}) {
		r.Kept = []statement.Kept{kept}
	}
	for field, value := range reflect.ValueOf(&r.Request).Elem().Fields() {
		if value.Kind() == reflect.String {
			value.SetString(single[keyOf(field)])
		}
	}
	return nil
}
