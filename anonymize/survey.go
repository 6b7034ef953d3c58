package anonymize

import (
	"context"
	"errors"
	"maps"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/match"
	"ledgerproof/verify"
	"ledgerproof/verify/ledger"
)

// Matches is where the subjects occur in an export. Unlike all else that this package returns, it holds their data.
type Matches struct {
	// Distinct are in the order of their first occurrences, records before other tables.
	Distinct []*DistinctMatch
	// Counts has the number of matches for each of Subjects.Lines, which is 0 for a line that matched nothing.
	Counts map[int]int
	// Excluded are the keys of the excluded matches that were met.
	Excluded []string
	// Incomplete is set if a value was past a limit of the search.
	Incomplete bool

	byKey map[string]*DistinctMatch
}

// DistinctMatch stands for the matches of one identifier that are spelt alike and stand between the same two words.
type DistinctMatch struct {
	// Match is the first of them.
	match.Match
	// Key is what Subjects.Without takes to exclude them.
	Key   string
	Count int
	// Lines are those of all the identifiers that match so.
	Lines []int
	// Places are the first few where they occur.
	Places []MatchPlace
}

// MatchPlace is a record of the ledger, or a row of another table.
type MatchPlace struct {
	// Record and Position are those of a record; Table and Place those of another row.
	Record       string
	Position     int
	Table, Place string
	// Holder is the innermost object, array or row that has the match, with all else that stands in it.
	Holder formats.Value
}

// maxPlaces is how many places a distinct match keeps.
const maxPlaces = 20

// FindMatches lists the matches in the records and other tables of an export, so that they can be looked over before
// an erasure. Options.Subjects must be set.
func FindMatches(ctx context.Context, source string, options Options) (_ *Matches, err error) {
	if options.Subjects == nil {
		return nil, errors.New("there are no identifiers to search for")
	}
	t := &trial{Options: options, ctx: ctx}
	defer func() { err = t.close(err, source) }()
	t.after = &export{name: source}
	reading := options.Verify
	reading.Extensions = slices.Concat(reading.Extensions, []verify.Extension{t.searchRecords})
	t.after.Ledger, err = openOneFile(ctx, reading, source)
	if err != nil {
		t.after = nil
		return nil, err
	}
	return t.survey(t.after, func(index int) bool { return *t.search.hit.At(index) })
}

// survey reads again the records in which the first pass found somebody, and all other tables.
func (t *trial) survey(e *export, hit func(index int) bool) (*Matches, error) {
	found := &Matches{Counts: map[int]int{}, byKey: map[string]*DistinctMatch{}}
	for _, line := range t.Subjects.Lines() {
		found.Counts[line] = 0
	}
	f := t.newFinder()
	err := errors.Join(found.addRecords(f, e, hit), found.addOtherTables(f, e.Table()))
	found.Excluded = slices.Sorted(maps.Keys(t.Subjects.list.Excluded()))
	found.Incomplete = slices.ContainsFunc(t.search.finders, func(f *finder) bool { return f.searcher.Incomplete() })
	return found, err
}

func (m *Matches) addRecords(f *finder, e *export, hit func(index int) bool) error {
	isHit := func(position int) bool { return hit(e.Index(position)) }
	return e.Each(isHit, func(row *ledger.Row, _ *ledger.Entry) error {
		m.add(f, &row.Value, MatchPlace{Record: row.ID(), Position: row.Position})
		return nil
	})
}

func (m *Matches) addOtherTables(f *finder, own *formats.Table) error {
	tables, err := readableTables(own)
	for _, table := range tables {
		err = errors.Join(err, eachRecord(table, func(index int, r *formats.Record) error {
			m.add(f, &r.Value, MatchPlace{Table: table.Name, Place: table.Place(index, r)})
			return nil
		}))
	}
	return err
}

func (m *Matches) add(f *finder, record *formats.Value, place MatchPlace) {
	var listed []*DistinctMatch
	f.eachMatch(record, record, func(found match.Match, holder, in *formats.Value) {
		key := found.Key()
		distinct := m.byKey[key]
		if distinct == nil {
			distinct = &DistinctMatch{Match: found, Key: key}
			m.byKey[key] = distinct
			m.Distinct = append(m.Distinct, distinct)
		}
		m.Counts[found.Line]++
		if !slices.Contains(distinct.Lines, found.Line) {
			distinct.Lines = append(distinct.Lines, found.Line)
		}
		if found.Line == distinct.Line {
			distinct.Count++
		}
		if len(distinct.Places) < maxPlaces && !slices.Contains(listed, distinct) {
			place.Holder = f.innermost(holder, in, key).Clone()
			distinct.Places = append(distinct.Places, place)
			listed = append(listed, distinct)
		}
	})
}

// innermost follows a match into JSON that is stored as text, to the object that the eraser would take.
func (f *finder) innermost(holder, in *formats.Value, key string) *formats.Value {
	if !isJSONText(in) {
		return holder
	}
	parsed, _ := innerJSON(in)
	holders, texts := f.holdersIn(&parsed, []string{key})
	switch {
	case holders != nil:
		return holders[0]
	case texts != nil:
		return f.innermost(&parsed, texts[0], key)
	}
	return &parsed
}
