package anonymize

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"ledgerproof/internal/form"
	"ledgerproof/internal/words"
	"ledgerproof/verify/statement"
)

// RequestTemplate is a request form with nothing filled in.
const RequestTemplate = `# The declared facts of an erasure request. Fill in what you know; nothing here is checked.
# Never write the person's name, or a hash of it. Write dates as 2026-03-31.
controller:
dpo:                  # how to reach the data protection officer
processing_record:    # the entry in your Art. 30 record
case:                 # an opaque case number

received:             # the Art. 12(3) deadline is worked out from this
extended:             # when the person was told of an extension
erased:
informed:             # when the person was told the result

ground:               # the letter of Art. 17(1), a to f
runs:                 # the runs to be erased, such as [run-1, run-2]
fields:               # the fields to be erased
method:               # deleted, overwritten, masked, pseudonymised or key destroyed
erased_by:
approved_by:

kept:                 # what is kept on purpose
  - what:
    why:
    exception:        # the letter of Art. 17(3), a to e
    until:
backups:
  - what:
    expires:
other_copies:         # earlier exports, processors, model providers
  - what:
    expires:
recipients:           # Art. 19
  - who:
    told:             # a date, or else:
    why_not:

declarant:
declarant_role:
declared:             # the date of this declaration
`

// ReadRequest reads a request form, in YAML or JSON.
func ReadRequest(path string) (*statement.Request, error) {
	request := new(statement.Request)
	return request, form.Read(path, request)
}

// declare records a copy of the request, with its dates in one form and without any text that must be hidden.
func (a *account) declare(request *statement.Request, hidden func(text string) bool) error {
	if request == nil {
		return nil
	}
	r := new(statement.Request)
	text, err := json.Marshal(request)
	if err == nil {
		err = json.Unmarshal(text, r)
	}
	if err == nil {
		err = normalise(r)
	}
	if err != nil {
		return fmt.Errorf("the request: %w", err)
	}
	a.requested = request.Runs
	a.result.Declared = r
	a.result.Deadline = deadline(r)
	hideAll(reflect.ValueOf(r).Elem(), "declared", hidden)
	return nil
}

// hideAll replaces each text that must be hidden by its place in the form.
func hideAll(v reflect.Value, place string, hidden func(text string) bool) {
	switch v.Kind() {
	case reflect.String:
		if hidden(v.String()) {
			v.SetString("[" + place + "]")
		}
	case reflect.Slice:
		for i := range v.Len() {
			hideAll(v.Index(i), fmt.Sprintf("%s %d", place, i+1), hidden)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			hideAll(value, place+" "+keyOf(field), hidden)
		}
	}
}

// keyOf returns what the form calls a field.
func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

func normalise(r *statement.Request) error {
	dates := []struct {
		key  string
		text *string
	}{
		{"received", &r.Received},
		{"extended", &r.Extended},
		{"erased", &r.Erased},
		{"informed", &r.Informed},
		{"declared", &r.Declared},
	}
	for _, date := range dates {
		var day form.Date
		if err := day.UnmarshalText([]byte(*date.text)); err != nil {
			return fmt.Errorf("%s %w", date.key, err)
		}
		*date.text = string(day)
	}
	err := normaliseLetter(&r.Ground, "ground", "1", "f")
	for i := range r.Kept {
		err = cmp.Or(err, normaliseLetter(&r.Kept[i].Exception, "exception", "3", "e"))
	}
	return err
}

// normaliseLetter takes a point of Art. 17 as a letter or in full, and leaves the letter.
func normaliseLetter(text *string, key, paragraph, last string) error {
	point := regexp.MustCompile(`^(?:(?:gdpr)?(?:art(?:icle)?)?17` + paragraph + `)?([a-` + last + `])(?:gdpr)?$`)
	bare := strings.NewReplacer(" ", "", ".", "", "(", "", ")", "").Replace(strings.ToLower(*text))
	match := point.FindStringSubmatch(bare)
	if match != nil {
		*text = match[1]
	} else if *text != "" {
		return fmt.Errorf("%s takes a letter of Art. 17(%s), a to %s", key, paragraph, last)
	}
	return nil
}

// periodEnd counts calendar months, as Regulation 1182/71 Art. 3 does. A day that the
// last month lacks becomes its last day, and a Saturday or Sunday the Monday after.
func periodEnd(day string, months int) string {
	start := form.Date(day).Time()
	due := start.AddDate(0, months, 0)
	if due.Day() != start.Day() {
		due = due.AddDate(0, 0, -due.Day())
	}
	for due.Weekday() == time.Saturday || due.Weekday() == time.Sunday {
		due = due.AddDate(0, 0, 1)
	}
	return due.Format(time.DateOnly)
}

func deadline(r *statement.Request) *statement.Deadline {
	if r.Received == "" {
		return nil
	}
	d := &statement.Deadline{Due: periodEnd(r.Received, 1)}
	d.Extended = r.Extended >= r.Received && r.Extended <= d.Due
	if d.Extended {
		d.Due = periodEnd(r.Received, 3)
	} else if r.Extended != "" {
		d.Notes = append(d.Notes, "The notice of extension is not dated within the first month, so it extends nothing.")
	}
	for _, event := range [][2]string{{"The erasure", r.Erased}, {"The reply to the person", r.Informed}} {
		days := int(form.Date(event[1]).Time().Sub(form.Date(d.Due).Time()).Hours() / 24)
		switch {
		case event[1] == "":
			d.Notes = append(d.Notes, event[0]+" has no declared date.")
		case event[1] < r.Received:
			d.Notes = append(d.Notes, event[0]+" is dated before the request.")
		case days > 0:
			d.Notes = append(d.Notes, event[0]+" is dated "+words.Plural(days, "day")+" after the deadline.")
		default:
			d.Notes = append(d.Notes, event[0]+" is dated within the deadline.")
		}
	}
	d.Notes = append(
		d.Notes,
		"A period that would end on a Saturday or Sunday ends on the Monday (Regulation 1182/71, "+
			"Art. 3(4)). Public holidays move it too, and are not known here.",
	)
	return d
}
