package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
)

// ExplainRequest names a record whose hashes are to be shown at work.
type ExplainRequest struct {
	Ledger string
	Checking
	// Record is an id and Position a number. Without either, the record is
	// the first that does not match, or else the first.
	Record   string
	Position string
	// Field, if set, leaves out the hashes that are stored elsewhere.
	Field string
}

// Explanation is the working of one record's hashes. It contains ledger text.
type Explanation struct {
	// Verdict is that of the whole ledger.
	Verdict  finding.Verdict  `json:"verdict"`
	Record   string           `json:"record"`
	Position int              `json:"position"`
	Place    string           `json:"place"`
	Hashes   []recipe.Working `json:"hashes"`
}

// ErrNoSuchRecord is the error of Explain for an id that no record has.
var ErrNoSuchRecord = errors.New("no record has that id")

// Explain checks a ledger by its recipe, and shows the bytes that a record's hashes are taken of.
func Explain(ctx context.Context, request ExplainRequest) (*Explanation, error) {
	options, err := request.Options()
	if err != nil {
		return nil, err
	}
	defer Release(options)
	l, err := openByRecipe(ctx, options, request.Ledger)
	if err != nil {
		return nil, err
	}
	defer func() { _ = l.Close() }() // it was only read
	position, err := request.positionIn(l)
	if err != nil {
		return nil, err
	}
	hashes, err := recipe.Explain(l.Checker, position)
	if err != nil {
		return nil, err
	}
	if request.Field != "" {
		hashes = slices.DeleteFunc(hashes, func(w recipe.Working) bool { return w.Field != request.Field })
	}
	if len(hashes) == 0 {
		return nil, fmt.Errorf("the recipe computes no hash in the field %q", request.Field)
	}
	e := &Explanation{Verdict: l.Result.Verdict, Position: position, Hashes: hashes}
	err = l.Each(func(other int) bool { return other == position }, func(row *ledger.Row, _ *ledger.Entry) error {
		e.Record = row.ID()
		e.Place = row.Place()
		return nil
	})
	return e, err
}

func (r ExplainRequest) positionIn(l *verify.Ledger) (int, error) {
	wanted := func(e *ledger.Entry) bool { return e.Status() == ledger.Differs }
	number := cmp.Or(r.Position, r.Record)
	if r.Record != "" && l.Description.Path(field.RoleID) != nil {
		id := compact.TagOf([]byte(r.Record))
		wanted = func(e *ledger.Entry) bool { return e.ID == id }
	} else if number != "" || l.Len() == 0 {
		position, err := strconv.Atoi(number)
		if err != nil || position < 1 || position > l.Len() {
			return 0, fmt.Errorf("there is no such position: the ledger has %s", words.Plural(l.Len(), "record"))
		}
		return position, nil
	}
	for position := 1; position <= l.Len(); position++ {
		if wanted(l.At(position)) {
			return position, nil
		}
	}
	if r.Record != "" {
		return 0, ErrNoSuchRecord
	}
	return 1, nil
}
