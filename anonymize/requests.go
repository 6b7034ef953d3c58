package anonymize

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/form"
	"ledgerproof/verify/statement"
)

// listedRequest is one request of a list. In YAML it may instead hold the list, and the facts that all share.
type listedRequest struct {
	statement.Request
	Identifiers []string        `json:"identifiers"`
	Name        []string        `json:"name"`
	Email       []string        `json:"email"`
	Phone       []string        `json:"phone"`
	Requests    []listedRequest `json:"requests"`
	// place says where it stands in the file.
	place string
}

var yamlStart = regexp.MustCompile(`\A(?:\s*(?:#.*|---)\n)*\s*(?:[\[{]|- |[\w -]+:\s)`)

// ReadCases reads a list of requests from CSV, XLSX or YAML. shared, which may be nil,
// has the facts that a request leaves out. Errors name places and repeat no value.
func ReadCases(path string, shared *statement.Request) ([]Case, error) {
	requests, err := readListed(path)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), path+": "))
	}
	if len(requests) == 0 {
		return nil, errors.New("the list has no request")
	}
	var joined []listedRequest
	for _, r := range requests {
		if err := normalise(&r.Request); err != nil {
			return nil, fmt.Errorf("%s: %w", r.place, err)
		}
		r.Identifiers = slices.Concat(r.Identifiers, r.Name, r.Email, r.Phone)
		at := slices.IndexFunc(joined, func(other listedRequest) bool { return other.Case == r.Case })
		if at < 0 {
			joined = append(joined, r)
			continue
		}
		first := &joined[at]
		first.Identifiers = append(first.Identifiers, r.Identifiers...)
		first.Runs = append(first.Runs, r.Runs...)
		r.Runs = nil
		if key := fillIn(&first.Request, &r.Request); key != "" {
			return nil, fmt.Errorf("%s has the case number of %s, and differs in %s", r.place, first.place, key)
		}
	}
	var cases []Case
	for _, r := range joined {
		c, err := r.asCase(shared)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.place, err)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func (r listedRequest) asCase(shared *statement.Request) (Case, error) {
	if r.Case == "" {
		return Case{}, errors.New("there is no case number")
	}
	if len(r.Identifiers) == 0 {
		return Case{}, errors.New("there is no identifier")
	}
	subjects, err := NewSubjects(r.Identifiers...)
	if err != nil {
		return Case{}, err
	}
	if subjects.In(r.Case) {
		return Case{}, errors.New("the case number shows the person, and would stand in every result; choose another")
	}
	fillIn(&r.Request, cmp.Or(shared, &r.Request))
	return Case{Request: r.Request, Subjects: subjects}, nil
}

// fillIn sets the facts that a request lacks from another, and returns the key of one in which they differ.
func fillIn(r, from *statement.Request) (differing string) {
	for field, value := range reflect.ValueOf(r).Elem().Fields() {
		other := reflect.ValueOf(from).Elem().FieldByIndex(field.Index)
		if value.IsZero() {
			value.Set(other)
		} else if !other.IsZero() && !reflect.DeepEqual(value.Interface(), other.Interface()) {
			differing = keyOf(field)
		}
	}
	return differing
}

func readListed(path string) ([]listedRequest, error) {
	sheets, isWorkbook, err := readWorkbook(path)
	if err != nil {
		return nil, err
	}
	if isWorkbook {
		return requestsInSheets(sheets)
	}
	text, _, err := formats.ReadText(path)
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	rows := readDelimited(text)
	if rows == nil && yamlStart.Match(text) {
		return requestsInYAML(text)
	}
	return requestsInSheets([][][]string{rows})
}

func requestsInYAML(text []byte) (requests []listedRequest, err error) {
	var top []listedRequest
	if err := form.Parse(text, &top); err != nil {
		return nil, err
	}
	for _, entry := range top {
		if entry.Requests == nil {
			requests = append(requests, entry)
			continue
		}
		if slices.Concat(entry.Identifiers, entry.Name, entry.Email, entry.Phone, entry.Runs) != nil {
			return nil, errors.New("identifiers or runs stand beside the requests; put them under their case")
		}
		for _, r := range entry.Requests {
			fillIn(&r.Request, &entry.Request)
			requests = append(requests, r)
		}
	}
	for i := range requests {
		requests[i].place = fmt.Sprint("request ", i+1)
		if requests[i].Requests != nil {
			return nil, fmt.Errorf("request %d has requests of its own; make one list of them", i+1)
		}
	}
	return requests, nil
}
