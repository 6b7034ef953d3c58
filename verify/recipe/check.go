package recipe

import (
	"slices"
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/internal/ask"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe/jsonpath"
)

// checker checks one ledger by a recipe.
type checker struct {
	*Recipe
	*ledger.Chain
	keys [][]byte
	// implied is set if no link is stored, so that the order supplies it.
	implied bool
	// anyGenesis is set if the user's own recipe allows any first link.
	anyGenesis bool
	// chains holds each record's value of ChainPer, by index.
	chains *compact.Column[compact.Tag]
	// parents holds the position before each in its own chain, if there are several chains.
	parents []uint32
	// impliedLinks holds the stored hashes that settleImplied needed, by position.
	impliedLinks *compact.Column[[]byte]
}

const (
	fromGenesis = ledger.FirstOwnFlag << iota // its link is a genesis
	unchained                                 // it has neither hash nor link
	unlikeHash                                // its link has not the form of a hash
	excused                                   // its hash fails, and an export has damaged it
	ownMatches                                // the chain's own hash matches
	ownFails
	alsoMatches // this bit and the next are those of Also[0], and so on
	alsoFails
)

func alsoFlag(flag ledger.Flags, i int) ledger.Flags { return flag << (2 * i) }

// Start begins a check.
func (w *Writer) Start(chain *ledger.Chain, given ledger.Given) (ledger.Checker, error) {
	r := w.recipe
	c := &checker{Recipe: r, Chain: chain, implied: r.Link == ""}
	chain.BySequence = r.Order != ""
	c.anyGenesis = r.AnyGenesis && !w.unconfirmed
	if slices.ContainsFunc(r.hashes(), (*Hash).keyed) {
		c.keys = given.Take(ask.Key).Keys
	}
	if r.ChainPer != "" {
		c.chains = new(compact.Column[compact.Tag])
	}
	if r.Link == "" || r.Hash.Field == "" {
		return c, nil
	}
	const enough = 16
	c.implied = true
	for _, part := range chain.Parts {
		sample, err := part.Table.Sample(enough)
		if err != nil {
			return nil, err
		}
		c.implied = c.implied && ledger.CountNames(part.Table, sample, jsonpath.Split(r.Link)[0]) == 0
	}
	return c, nil
}

// hashers returns the chain's own hash and then those of Also.
func (c *checker) hashers() (all []*Hasher) {
	for _, h := range c.hashes() {
		all = append(all, newHasher(h, c.Description, c.Link, c.keys))
	}
	return all
}

// recordChecker is stage one on one core. It only sets flags: whether a
// mismatch accuses its record depends on all the others.
type recordChecker struct {
	*checker
	all      []*Hasher
	chain    jsonpath.Place
	erasable []jsonpath.Place
	// previous is the hash of the record that this core saw last.
	previous formats.Value
}

// Worker returns stage one.
func (c *checker) Worker() func(*ledger.Row, *ledger.Entry) {
	w := &recordChecker{
		checker:  c,
		all:      c.hashers(),
		chain:    jsonpath.PlaceOf(c.Description, c.ChainPer),
		previous: formats.Text(""),
	}
	for _, path := range c.Erasable {
		w.erasable = append(w.erasable, jsonpath.PlaceOf(c.Description, path))
	}
	return w.check
}

func (w *recordChecker) check(row *ledger.Row, e *ledger.Entry) {
	hash, link := row.Role(field.RoleHash), row.Role(field.RoleLink)
	if hash.Missing() && link.Missing() && (w.Hash.Field != "" || w.Header != "") {
		e.Set(ledger.Skipped, w.isHeader(row))
		e.Set(unchained, w.Inferred && w.Hash.Field != "")
		if e.Has(ledger.Skipped | unchained) {
			return
		}
	}
	if seq := row.Role(field.RoleSequence); seq.Kind == formats.String {
		number, ok := SequenceNumber(seq)
		e.Seq = number
		e.Set(ledger.HasSeq, ok)
	}
	if w.chains != nil {
		*w.chains.At(row.Index) = compact.TagOf(w.chain.In(row).Text)
	}
	for _, text := range w.erasable {
		e.Set(ledger.IsRedacted, text.In(row).Is(field.Redacted))
	}
	if w.implied {
		// Nearly always the record before it in the file is its parent; settleImplied sees to the rest.
		link = &w.previous
		e.Link = compact.TagOf(link.Text)
	}
	w.recompute(w.all, row, link, e)
	if w.implied {
		w.previous.Text = append(w.previous.Text[:0], hash.Text...)
		return
	}
	e.Set(unlikeHash, w.Inferred && w.Hash.isUnlike(link.Text, hash.Text))
	e.Set(fromGenesis, w.IsGenesis(link.Text) || e.Has(unlikeHash) && w.Genesis == nil)
}

// SequenceNumber also reads the digits that an export has turned into text.
func SequenceNumber(v *formats.Value) (int64, bool) {
	if v.Kind != formats.String {
		return v.Int()
	}
	number, err := strconv.ParseInt(string(v.Text), 10, 64)
	return number, err == nil
}

func (c *checker) isHeader(row *ledger.Row) bool {
	opens := func(part *ledger.Part) bool { return part.Table == row.Table && part.First == row.Index }
	return c.Header != "" && !row.Get(c.Header).Missing() && row.Role(field.RoleID).Missing() &&
		slices.ContainsFunc(c.Parts, opens)
}

// recompute sets the flags that say which of a record's hashes match.
func (c *checker) recompute(all []*Hasher, row *ledger.Row, link *formats.Value, e *ledger.Entry) {
	e.Flags &^= ownMatches | ownFails | ^(alsoMatches - 1)
	// With an implied link, stage one may have guessed the parent wrongly.
	guessed := c.implied && row.Position == 0
	for i, h := range all {
		if !h.ready() || h.Field == "" {
			continue
		}
		matches := func() bool { return h.matchesStored(c.Linked(row, link)) }
		matched := matches() || !guessed && row.Repair(matches)
		switch {
		case !matched && !guessed && (e.Has(excused) || row.Excuse()):
			e.Flags |= excused
		case i > 0:
			e.Set(alsoFlag(alsoMatches, i-1), matched)
			e.Set(alsoFlag(alsoFails, i-1), !matched)
		case matched:
			e.Flags |= ownMatches
		default:
			e.Flags |= ownFails
			e.Own = uint32(compact.TagOf(h.compute(c.Linked(row, link))))
		}
	}
}
