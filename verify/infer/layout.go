package infer

import (
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/recipe"
)

// layout is a guess at which fields make the chain. Its Recipe lacks the preimage.
type layout struct {
	recipe.Recipe
	cost int
	size int // of the digest, in bytes
	// linked is set if stored links were seen to point at stored hashes.
	linked bool
	// otherLinks are copies of the link, of which one may be the hashed one.
	otherLinks []string
	// further is set while one of Also is looked for, which need not cover the link.
	further bool
}

// layoutsOf lists the guesses, the likeliest first.
func layoutsOf(columns []*column) []*layout {
	digests := slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return c.digest == nil })
	if l := linkedLayout(columns, digests); l != nil {
		return []*layout{l}
	}
	var layouts []*layout
	order := orderOf(columns, nil)
	for _, c := range digests {
		if !c.unique() && !linkNames.At(c.path) {
			continue
		}
		implied := &layout{cost: 4, size: c.size, Recipe: recipe.Recipe{Hash: *c.digest, Order: order}}
		linkOnly := &layout{cost: 6, size: c.size, Recipe: recipe.Recipe{Hash: *c.digest, Order: order, Link: c.path}}
		linkOnly.Hash.Field = ""
		switch {
		case linkNames.At(c.path):
			linkOnly.cost, implied.cost = 0, 6
		case chainHashNames.At(c.path):
			implied.cost = 0
		case hashNames.At(c.path):
			implied.cost = 1
		}
		layouts = append(layouts, implied, linkOnly)
		// With no links to go by, only a hash can show that there are several chains.
		if i := slices.IndexFunc(columns, mayNameChains); i >= 0 {
			several := *slices.MinFunc(layouts[len(layouts)-2:], func(a, b *layout) int { return a.cost - b.cost })
			several.ChainPer = columns[i].path
			layouts = slices.Insert(layouts, len(layouts)-2, &several)
		}
	}
	slices.SortStableFunc(layouts, func(a, b *layout) int { return a.cost - b.cost })
	const most = 4
	return layouts[:min(len(layouts), most)]
}

func mayNameChains(c *column) bool {
	return chainNames.At(c.path) && !c.unique() && len(c.places()) > 1
}

// parentsBy returns, for each record, the other record whose hash its link is, or -1.
func parentsBy(link *column, hashes map[string]int) (parents []int, count int) {
	for i, v := range link.values {
		parent, found := hashes[string(v.Text)]
		if found && parent != i {
			count++
		} else {
			parent = -1
		}
		parents = append(parents, parent)
	}
	return parents, count
}

// linkedLayout finds the field whose values are those of a digest field in other records.
func linkedLayout(columns, digests []*column) *layout {
	var hash, link *column
	var copies []string
	best := 0
	for _, h := range digests {
		hashes := h.places()
		for _, l := range columns {
			switch score := linkScore(l, h, hashes); {
			case score > best:
				best = score
				hash, link = h, l
				copies = nil
			case score > 0 && h == hash:
				copies = append(copies, l.path)
			}
		}
	}
	if hash == nil {
		return nil
	}
	parents, _ := parentsBy(link, hash.places())
	r := recipe.Recipe{
		Hash:     *hash.digest,
		Link:     link.path,
		Order:    orderOf(columns, parents),
		ChainPer: chainsOf(columns, link, parents),
	}
	return &layout{Recipe: r, size: hash.size, linked: true, otherLinks: copies}
}

// linkScore is 0 for a field that is no link to the hash. The hashes point at
// the links as often as the links at the hashes, so names and direction decide.
func linkScore(link, hash *column, hashes map[string]int) int {
	parents, count := parentsBy(link, hashes)
	named := linkNames.At(link.path)
	records := len(parents)
	tooFewToTell := records == 1 && named && hashNames.At(hash.path) && !linkNames.At(hash.path)
	if link == hash || !tooFewToTell && (count == 0 || !named && 3*count < records-1) {
		return 0
	}
	backward := 0
	for i, parent := range parents {
		if parent >= 0 && parent < i {
			backward++
		}
	}
	score := 16*count + 1
	if named {
		score += 8
	}
	if link.count(func(v *formats.Value) bool { return new(recipe.Recipe).IsGenesis(v.Text) }) > 0 {
		score += 4
	}
	if 2*backward > count {
		score += 2
	}
	if chainHashNames.At(hash.path) {
		score++
	}
	return score
}

// orderOf finds a field of whole numbers that counts along the chain.
func orderOf(columns []*column, parents []int) string {
	best, bestScore := "", 0
	for _, c := range columns {
		steps, falls := 0, 0
		for i, v := range c.values {
			parent := i - 1
			if parents != nil {
				parent = parents[i]
			}
			own, isNumber := recipe.SequenceNumber(v)
			if parent < 0 || !isNumber {
				continue
			}
			before, _ := recipe.SequenceNumber(c.values[parent])
			if own == before+1 || parents == nil && own == before-1 {
				steps++
			} else if parents != nil && own <= before {
				falls++
			}
		}
		named := orderNames.At(c.path)
		numbered := 2*c.count(isSequenceNumber) > len(c.values)
		counts := steps > 1 && 2*steps >= len(c.values) && (parents != nil || c.unique())
		if score := 2*steps + 1; numbered && falls <= len(c.values)/8 && (counts || named && c.unique()) {
			if named {
				score++
			}
			if score > bestScore {
				best, bestScore = c.path, score
			}
		}
	}
	return best
}

func isSequenceNumber(v *formats.Value) bool {
	_, ok := recipe.SequenceNumber(v)
	return ok
}

// chainsOf finds a field with a chain for each of its values, if that explains more links than one chain does.
func chainsOf(columns []*column, link *column, parents []int) string {
	// A chain has no record with two children, stays within one value, and has one start.
	starts, straight := 0, true
	for i, parent := range parents {
		if parent < 0 {
			starts++
		}
		straight = straight && (parent < 0 || parent == i-1)
	}
	for _, c := range columns {
		if starts < 2 || c.digest != nil || len(c.places()) < 2 || len(c.places()) == len(parents) {
			continue
		}
		crossing := 0
		started, geneses := map[string]bool{}, map[string]bool{}
		for i, parent := range parents {
			if value := string(c.values[i].Text); parent < 0 && !started[value] {
				started[value], geneses[string(link.values[i].Text)] = true, true
			} else if parent < 0 || value != string(c.values[parent].Text) {
				crossing++
			}
		}
		// Blocks one after another may be one chain that was restarted, or had a record cut out.
		blocks := crossing == 0 && (chainNames.At(c.path) || len(geneses) > 2)
		if len(started) > 1 && crossing <= min(1, len(parents)/8) && (!straight || blocks) {
			return c.path
		}
	}
	return ""
}
