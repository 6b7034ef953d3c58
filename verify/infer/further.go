package infer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/jsonpath"
)

// furtherHashes explains the other digests of each record: a keyed signature,
// or a hash of content that the chain's hash covers in its place.
func (u *Unknown) furtherHashes(ctx context.Context, r *recipe.Recipe, v *view) (also []recipe.Hash) {
	const mostSearched = 6
	chain := v.column(cmp.Or(r.Hash.Field, r.Link)).places()
	searched := 0
	only := *u
	only.views = []*view{v}
	isCopy := func(v *formats.Value) bool {
		_, found := chain[string(v.Text)]
		return found
	}
	for _, c := range v.columns() {
		if c.digest == nil || !hashNames.At(c.path) || c.count(isCopy) > 0 || searched == mostSearched {
			continue
		}
		isMAC := macNames.At(c.path) && c.size == sha256.Size
		if macNames.At(c.path) && len(u.keys) == 0 {
			if isMAC && r.Hash.Field != "" {
				// This is a guess, which the check does not rely on without a key.
				c.digest.Digest = "hmac-sha256"
				c.digest.Preimage = &recipe.Part{Field: r.Hash.Field}
				also = append(also, *c.digest)
				searched++
			}
			continue
		}
		searched++
		needed := isMAC || standsForContent(c.path, r, v)
		budget := u.budget / 64
		if needed {
			budget = u.budget / 4
		}
		l := &layout{size: c.size, further: true, Recipe: recipe.Recipe{Link: r.Link, Hash: *c.digest}}
		// One that fits all but an edited record is the writer's rule; one that fits fewer may be chance.
		m := only.solve(ctx, []*layout{l}, budget)
		if m != nil && (len(m.left()) <= 1 || needed) {
			also = append(also, m.recipe().Hash)
		} else if needed {
			also = append(also, *c.digest)
		}
	}
	return also
}

// standsForContent reports whether the chain's hash covers a digest, and leaves out
// what that seems to be the digest of.
func standsForContent(path string, r *recipe.Recipe, v *view) bool {
	d := v.describe(*r)
	if d.Fields[d.Index(jsonpath.Split(path)[0])].Cover == field.CoverNone {
		return false
	}
	return slices.ContainsFunc(d.Fields, func(f *field.Field) bool {
		namedAfter := strings.HasPrefix(jsonpath.SnakeCase(jsonpath.Last(path)), jsonpath.SnakeCase(f.Name)+"_")
		isContent := contentNames.At(path) && f.JSON && !signatureNames.Has(f.Name)
		return f.Cover == field.CoverNone && (namedAfter || isContent)
	})
}
