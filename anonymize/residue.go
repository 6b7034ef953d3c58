package anonymize

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/match"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// leftoverSearch is the state of the search for the person in the later export.
type leftoverSearch struct {
	finders []*finder
	// hit is set for each record that holds the person.
	hit     *compact.Column[bool]
	extents []formats.Extent
	packed  packedPieces
	// clean, if set, knows some records to hold nobody, by their index.
	clean func(index int) bool
}

func (t *trial) newFinder() *finder {
	f := t.Subjects.newFinder()
	t.search.finders = append(t.search.finders, f)
	return f
}

// searchRecords joins the first pass. It only marks records: the few that it marks are read again.
func (t *trial) searchRecords(*verify.Ledger) (verify.Hooks, error) {
	t.search.hit, t.search.extents = new(compact.Column[bool]), nil
	if t.Subjects == nil {
		return verify.Hooks{}, nil
	}
	return verify.Hooks{Visitor: func() ledger.Visitor {
		f := t.newFinder()
		var extents []formats.Extent
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			known := t.search.clean != nil && t.search.clean(row.Index)
			*t.search.hit.At(row.Index) = !known && f.holds(&row.Value)
			extents = appendExtent(extents, row.Record)
		}, Commit: func() error {
			t.search.extents, extents = append(t.search.extents, extents...), extents[:0]
			return nil
		}}
	}}, nil
}

func appendExtent(extents []formats.Extent, r *formats.Record) []formats.Extent {
	if r.Raw == nil {
		return extents
	}
	return append(extents, formats.Extent{Offset: r.Offset, Size: int64(len(r.Raw))})
}

// searchRest reports the marked records, and searches all else that was handed over.
func (t *trial) searchRest() error {
	if t.Subjects == nil {
		return nil
	}
	f, after := t.newFinder(), t.after
	isHit := func(position int) bool { return *t.search.hit.At(after.Index(position)) }
	err := after.Each(isHit, func(row *ledger.Row, _ *ledger.Entry) error {
		t.reportMembers(f, &row.Value, "", t.about(row, finding.Finding{}))
		return nil
	})
	if err != nil {
		return err
	}
	err = errors.Join(
		t.searchDatabase(f),
		t.searchBeside(f, "events", t.Verify.Events),
		t.searchBeside(f, "anchors", t.Verify.Anchors),
	)
	if f.searcher.Incomplete() {
		t.report(finding.NotSearched, "A value expands to more than %d MiB or has more than %d layers of encodings, "+
			"and was searched only in part.", match.MaxUnpacked>>20, match.MaxLayers)
	}
	return err
}

// searchDatabase searches all of the export's file but its records.
func (t *trial) searchDatabase(f *finder) error {
	own := t.after.Table()
	tables, err := otherTables(own)
	if err != nil {
		return err
	}
	for i, index := range formats.FullTextIndexes(tables) {
		name := t.Subjects.Hide(index.Name, "index %d", i+1)
		words, err := index.Words()
		if errors.Is(err, formats.ErrFullText) {
			t.report(finding.NotSearched, "The full-text index %.60s cannot be compared with its text here, "+
				"and keeps words in a packed form. Drop it.", name)
			continue
		}
		if err != nil {
			return err
		}
		t.searchIndex(f, words, name)
		// As bytes, the end of one word could pass for another.
		tables = slices.DeleteFunc(tables, func(t *formats.Table) bool { return slices.Contains(index.Parts, t) })
	}
	return t.searchFile(f, own.File, "", tables, t.search.extents)
}

// searchIndex looks at the words that a full-text index has beyond its text, which is searched as any table is.
func (t *trial) searchIndex(f *finder, words formats.IndexWords, name string) {
	lines := f.searcher.FindAmongWords(words.Stored)
	if lines != nil {
		const where = "among the old words of the full-text index %.60s. Rebuild it."
		t.addResidue(lines, finding.New(finding.FileResidue, where, name))
	} else if !words.Current {
		t.report(finding.NotSearched, "The full-text index %.60s has words of text that is gone. Rebuild it.", name)
	}
}

func (t *trial) searchBeside(f *finder, kind, path string) error {
	if path == "" {
		return nil
	}
	file, err := formats.ReadJSON(t.ctx, formats.InputAt(path, nil), kind == "events")
	if err != nil {
		return fmt.Errorf("the %s file %s: %w", kind, path, err)
	}
	defer func() { _ = file.Close() }()
	var tables []*formats.Table
	for table, err := range file.Tables() {
		if err != nil {
			return fmt.Errorf("the %s file %s: %w", kind, path, err)
		}
		table.Claim(nil)
		tables = append(tables, table)
	}
	return t.searchFile(f, file, kind, tables, nil)
}

// searchFile searches tables, and all that lies outside the extents and them. kind is empty for the export itself.
func (t *trial) searchFile(
	f *finder, file *formats.File, kind string, tables []*formats.Table, extents []formats.Extent,
) error {
	of := ""
	if kind != "" {
		of = " of the " + kind + " file"
	}
	for i, table := range tables {
		in := cmp.Or(of, " of the table "+t.tableName(table, i))
		if table.Computed && table.Columns != nil {
			t.report(finding.NotSearched,
				"The rows%s have computed columns, and reading them would run the file's own code.", in)
		}
		err := eachRecord(table, func(index int, r *formats.Record) error {
			extents = appendExtent(extents, r)
			place := table.Place(index, r) + in
			t.reportMembers(f, &r.Value, " in "+place, finding.Finding{Place: place, Ledger: kind})
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, other := range t.search.finders {
		f.searcher.Learn(other.searcher)
	}
	last := ""
	return file.Leftovers(extents, func(l formats.Leftover) {
		lines, hit := t.inLeftover(f, l, of)
		if hit.Code == "" || fmt.Sprint(lines, hit.Message) == last {
			return
		}
		last = fmt.Sprint(lines, hit.Message)
		hit.Place = l.Place
		hit.Ledger = kind
		t.addResidue(lines, hit)
	})
}

func (t *trial) tableName(table *formats.Table, i int) string {
	return fmt.Sprintf("%.60s", t.Subjects.Hide(table.Name, "other table %d", i+1))
}

// inLeftover returns what addResidue takes, or a finding without a code.
func (t *trial) inLeftover(f *finder, l formats.Leftover, of string) (lines []int, hit finding.Finding) {
	code, r := finding.FileResidue, looseBytes
	if l.Area.Current() {
		code, r = finding.LiveResidue, wholeWords
	}
	lines = f.find(l.Text, r)
	if lines != nil {
		hit = finding.New(code, "in %s%s (%s).", l.Area, of, l.Place)
	} else if !l.Area.Current() && t.search.packed.in(l.Text) {
		const piece = "A piece of an erased compressed value that held the person is in %s (%s)."
		hit = finding.New(code, piece, l.Area, l.Place)
	}
	return lines, hit
}

// reportMembers reports each member of a record that holds the person, at the place that at has.
// Deeper names are content, and are not given.
func (t *trial) reportMembers(f *finder, record *formats.Value, where string, at finding.Finding) {
	if !f.holds(record) {
		return
	}
	split := f.splitNames(record)
	for place := range record.Items {
		lines := f.linesIn(&record.Items[place])
		for _, name := range split {
			if slices.Contains(name.places, place) {
				lines = append(lines, linesOf(name.matches)...)
			}
		}
		if lines == nil {
			continue
		}
		name := t.Subjects.memberName(record, place)
		hit := finding.New(finding.LiveResidue, "in %s%s.", name, where)
		hit.Field = name
		hit.Record = at.Record
		hit.Position = at.Position
		hit.Place = at.Place
		hit.Ledger = at.Ledger
		t.addResidue(lines, hit)
	}
}

// addResidue reports identifiers that are left, also to each case that has some of them.
// Unless there are no lines, the finding's message goes on from the words "Identifier 1 is".
func (t *trial) addResidue(lines []int, hit finding.Finding) {
	if lines == nil {
		t.add(hit)
		t.unowned = append(t.unowned, hit.Code)
		return
	}
	t.noteLeft(lines, hit)
	for _, s := range t.cases {
		s.noteLeft(s.ownLines(lines), hit)
	}
}

func (a *account) noteLeft(lines []int, hit finding.Finding) {
	if len(lines) == 0 {
		return
	}
	markLines(a.foundAfter, lines)
	var numbers []string
	for _, line := range slices.Compact(slices.Sorted(slices.Values(lines))) {
		numbers = append(numbers, strconv.Itoa(line))
	}
	if len(numbers) == 1 {
		hit.Message = "Identifier " + numbers[0] + " is " + hit.Message
	} else {
		hit.Message = "Identifiers " + strings.Join(numbers, ", ") + " are " + hit.Message
	}
	a.add(hit)
}

// packedPieces knows erased values that were stored compressed, as base64.
// The middle of such a value cannot be decoded alone, and can be once its pages are put together.
type packedPieces map[uint64]bool

// Any 64 characters of a value contain one whole piece.
const pieceSize, pieceStep = 48, 16

var pieceSeed = maphash.MakeSeed()

func (p packedPieces) add(stored []byte) {
	// The first piece is mostly a header, which other values share.
	for at := pieceStep; at+pieceSize <= len(stored); at += pieceStep {
		p[maphash.Bytes(pieceSeed, stored[at:at+pieceSize])] = true
	}
}

func (p packedPieces) in(text []byte) bool {
	for len(p) > 0 && len(text) >= pieceSize {
		run := span(text, &base64Digits)
		for at := 0; at+pieceSize <= run; at++ {
			if p[maphash.Bytes(pieceSeed, text[at:at+pieceSize])] {
				return true
			}
		}
		text = text[min(run+1, len(text)):]
	}
	return false
}
