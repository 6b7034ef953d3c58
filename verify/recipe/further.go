package recipe

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
)

// furtherHashes explains the other digests of each record: a keyed signature,
// or a hash of content that the chain's hash covers in its place.
func (u *Unknown) furtherHashes(r *Recipe, v *view) (also []Hash) {
	const mostSearched = 6
	chain, only, searched := v.column(cmp.Or(r.Hash.Field, r.Link)).places(), *u, 0
	only.views = []*view{v}
	isCopy := func(v *formats.Value) bool { _, found := chain[string(v.Text)]; return found }
	for _, c := range v.columns() {
		if c.digest == nil || !hashNames.at(c.path) || c.count(isCopy) > 0 || searched == mostSearched {
			continue
		}
		isMAC := macNames.at(c.path) && c.size == sha256.Size
		if macNames.at(c.path) && len(u.keys) == 0 {
			if isMAC && r.Hash.Field != "" {
				// This is a guess, which the check does not rely on without a key.
				c.digest.Digest, c.digest.Preimage = "hmac-sha256", &Part{Field: r.Hash.Field}
				also, searched = append(also, *c.digest), searched+1
			}
			continue
		}
		needed, budget := isMAC || standsForContent(c.path, r, v), u.budget/64
		if searched++; needed {
			budget = u.budget / 4
		}
		l := &layout{size: c.size, further: true, Recipe: Recipe{Link: r.Link, Hash: *c.digest}}
		// One that fits all but an edited record is the writer's rule; one that fits fewer may be chance.
		if m := only.solve([]*layout{l}, budget); m != nil && (len(m.left()) <= 1 || needed) {
			also = append(also, m.recipe().Hash)
		} else if needed {
			also = append(also, *c.digest)
		}
	}
	return also
}

// standsForContent reports whether the chain's hash covers a digest, and leaves out what that seems to be the digest of.
func standsForContent(path string, r *Recipe, v *view) bool {
	trial := *r
	trial.Inferred, trial.Fields = true, v.fields
	d := describe(&trial)
	if d.Fields[d.Index(splitPath(path)[0])].Cover == field.CoverNone {
		return false
	}
	return slices.ContainsFunc(d.Fields, func(f *field.Field) bool {
		return f.Cover == field.CoverNone && (strings.HasPrefix(snakeCase(lastName(path)), snakeCase(f.Name)+"_") ||
			contentNames.at(path) && f.JSON && !signatureNames.has(f.Name))
	})
}
