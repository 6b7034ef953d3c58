package recipe

import (
	"cmp"
	"slices"

	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// CheckChain is stage two.
func (c *checker) CheckChain() (err error) {
	if c.Table().Computed {
		c.Report(0, finding.TableAltered, "The table is a view or is computed. It was not evaluated.")
		return nil
	}
	if !c.implied && c.chains == nil && c.ArrangeByLinks() {
		c.Report(0, finding.Resorted, "The links form one line, and the file lists the records in another order.")
	}
	c.findParents()
	linksKnown := true
	if c.implied {
		err = c.settleImplied()
	} else if c.Hash.Field == "" {
		linksKnown, err = c.linkOnlyHashes()
	}
	if err != nil {
		return err
	}
	if linksKnown {
		c.checkLinks()
	}
	for i, h := range c.hashers() {
		if err := c.checkHash(i, h); err != nil {
			return err
		}
	}
	if c.Count(ownMatches) > 0 && !c.hashesLink() {
		c.Report(0, finding.Unchained, "The link does not go into the hash.")
	}
	c.setStatuses()
	c.describeWork()
	return c.checkSummaries()
}

// setStatuses says that a record matches only if each of its hashes does.
func (c *checker) setStatuses() {
	all := ownMatches
	for i := range c.Also {
		all |= alsoFlag(alsoMatches, i)
	}
	for position := 1; position <= c.Len(); position++ {
		switch e := c.At(position); {
		case e.Flags&all == all:
			e.SetStatus(ledger.Matches)
		case e.Has(ownMatches):
			e.SetStatus(ledger.MatchesInPart)
		case e.Has(ownFails):
			e.SetStatus(ledger.Differs)
		}
	}
}

// checkHash reports on the hash with that place in hashers.
func (c *checker) checkHash(i int, h *Hasher) error {
	name := cmp.Or(h.Field, c.Link)
	matches, fails := ownMatches, ownFails
	if i > 0 {
		matches, fails = alsoFlag(alsoMatches, i-1), alsoFlag(alsoFails, i-1)
	}
	failing := c.Count(fails)
	switch omitted := c.omitted(h); {
	case c.Len() == 0:
	case h.Preimage == nil:
		c.Report(0, finding.RecipeUnknown, "No recipe was found that reproduces %s, so it was not recomputed.", name)
	case !h.ready():
		c.Report(0, finding.KeyMissing, "%s is an HMAC, and no key was given.", name)
	case failing == 0:
	case omitted != nil:
		c.ReportOmitted(omitted)
	case c.Count(matches) > 0 || failing == 1 && c.Len() > 1 && c.Count(excused) == 0:
		return c.accuse(i, matches, fails)
	case i > 0 || !c.Table().Untyped || h.keyed() || c.Total(finding.BrokenLink, finding.DuplicateRecord) > 0:
		// In the remaining case the engine reports this, and names the column that a spreadsheet has respelled.
		c.Report(0, finding.NoHashHolds,
			"%s holds in no record: the recipe, the key or the export does not fit.", name)
	}
	return nil
}

// omitted lists the declared fields that a hash needs and no record has.
func (c *checker) omitted(h *Hasher) (names []string) {
	for _, f := range c.Fields {
		needed := c.Description.Fields[c.Description.Index(f.Name)].By == h.Field
		if needed && h.Field != "" && f.Name != c.Link && !f.optional() && c.Present(f.Name) == 0 {
			names = append(names, f.Name)
		}
	}
	return names
}

// accuse names the records that fail a hash which others match.
func (c *checker) accuse(i int, matches, fails ledger.Flags) error {
	excuse, err := c.excuses(matches, fails)
	if err != nil {
		return err
	}
	accused := func(position int) bool {
		// One failure is enough for a record.
		return c.At(position).Has(fails) && (i == 0 || !c.At(position).Has(ownFails))
	}
	return c.Revisit(accused, func() ledger.Visitor {
		all := c.hashers()
		return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
			h := all[i]
			s := c.subjectOf(all[0], row)
			impliedStart := c.implied && c.parent(row.Position) == 0
			switch stored := h.place.In(row); {
			case h.Field == "":
				row.Report(finding.HashMismatch, "The next record's %s is not this record's hash: "+
					"this one was edited, or records after it were removed.", c.Link).Recomputed = string(row.Hash())
			case impliedStart && (c.AnyGenesis || c.Inferred || c.Past.Known || c.numberedLater(row.Position)):
				row.Report(finding.Slice, "No known genesis gives the first record's hash: "+
					"the start of the chain is missing, or this record was edited.")
			case excuse(h, s):
			case stored.Empty():
				row.Report(finding.HashMissing, "%s is empty or missing.", h.Field).Field = h.Field
			case h.keyed():
				// The right HMAC is not shown: it would let a reader of the report sign the edit.
				row.Mismatch(finding.SignatureMismatch, stored, nil)
			default:
				row.Mismatch(finding.HashMismatch, stored, h.compute(s))
			}
		}}
	})
}

// hashesLink reports whether the link goes into the hash, without which nothing ties the records together.
func (c *checker) hashesLink() bool {
	if link := c.Description.Field(field.RoleLink); link != nil {
		return link.Cover != field.CoverNone
	}
	return slices.ContainsFunc(c.Hash.forms(), func(form *Part) bool {
		return slices.ContainsFunc(slices.Collect(form.all()), func(p *Part) bool { return p.Field == LinkField })
	})
}
