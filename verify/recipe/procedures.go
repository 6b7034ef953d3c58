package recipe

import (
	"cmp"
	"fmt"
	"strings"

	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
)

// formula words a hash for a report.
func (h *Hash) formula(link string) string {
	name := cmp.Or(h.Field, "The next record's "+link)
	if h.Preimage == nil {
		return name + " is computed in a way that is not known."
	}
	var forms []string
	for _, form := range h.forms() {
		forms = append(forms, string(oneLine.Append(nil, new(asValue(form)))))
	}
	digest := strings.ToUpper(cmp.Or(h.Digest, "sha256"))
	return fmt.Sprintf("%s = %s of %s.", name, digest, strings.Join(forms, ", or of "))
}

func (c *checker) describeWork() {
	for i, h := range c.hashers() {
		p := finding.Procedure{
			Name:    "Recompute " + cmp.Or(h.Field, "the hash") + " of each record",
			Formula: h.formula(c.Link),
			Tested:  c.Count(ownMatches | ownFails),
			Codes: []finding.Code{
				finding.HashMismatch, finding.SignatureMismatch, finding.HashMissing, finding.Unhashed,
				finding.NoHashHolds, finding.FormulaGuard, finding.ExportAltered, finding.ColumnMissing,
				finding.KeyMissing, finding.RecipeUnknown, finding.RecipeMisfit, finding.ExtraMember,
			},
		}
		if i > 0 {
			p.Tested = c.Count(alsoFlag(alsoMatches|alsoFails, i-1))
			p.Codes = []finding.Code{finding.SignatureMismatch, finding.KeyMissing}
		}
		if h.Preimage == nil {
			p.Skipped = "The recipe is not known."
		} else if !h.ready() {
			p.Skipped = "No key was given."
		}
		c.Procedures = append(c.Procedures, p)
	}
	links := finding.Procedure{
		Name:    "Follow each link",
		Formula: "Each record links to the hash of the one before it, the first to the genesis, and none occurs twice.",
		Tested:  c.Len(),
		Codes: []finding.Code{
			finding.BrokenLink, finding.MissingParent, finding.Fork, finding.Restart, finding.Slice,
			finding.DuplicateRecord, finding.Unchained, finding.NewestFirst, finding.Resorted,
		},
	}
	if c.implied && c.Count(ownMatches) == 0 {
		links.Tested = 0
		links.Skipped = "No link is stored, and no hash was reproduced."
	}
	c.Procedures = append(c.Procedures, links)
	c.HeadCovers = c.headCovers()
}

func (c *checker) headCovers() string {
	if c.Count(ownMatches) == 0 && c.Hash.Field != "" {
		return "No hash was reproduced, so a head pins no content."
	}
	covered := 0
	chained := c.hashesLink()
	for position := c.Len(); position > 0 && !c.At(position).Has(ownFails); position = c.parent(position) {
		covered++
		if !c.follows(position) || !chained {
			break
		}
	}
	var names []string
	for _, f := range c.Description.Fields {
		if f.Cover != field.CoverNone && f.Group != field.GroupHashes && c.Present(f.Name) > 0 {
			names = append(names, f.Name)
		}
	}
	if c.Description.Others.Cover != field.CoverNone {
		names = append(names, "any other member")
	}
	return fmt.Sprintf("A head pins %s of %s of %s.", strings.Join(names, ", "),
		words.Plural(covered, "record"), words.Thousands(c.Len()))
}
