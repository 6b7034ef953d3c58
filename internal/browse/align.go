package browse

import (
	"slices"
	"sort"

	"ledgerproof/internal/compact"
)

// pair is a place in each of two lists, counted from 1, or 0 for none.
type pair struct {
	before, after int
	moved         bool
}

// align pairs the nth occurrence of a key in one list with its nth in the
// other, and yields all places: those of after in order, and each that only
// before has where it stood. Unlike a line diff it is never quadratic.
func align(before, after []compact.Tag, yield func(pair) error) error {
	partner := partners(before, after)
	inOrder := longestRise(partner)
	taken := make([]bool, len(before)+1)
	for _, place := range partner {
		taken[place] = true
	}
	next := 1
	removedBelow := func(limit int) error {
		for ; next < limit; next++ {
			if !taken[next] {
				if err := yield(pair{before: next}); err != nil {
					return err
				}
			}
		}
		return nil
	}
	for i, place := range partner {
		if inOrder[i] {
			if err := removedBelow(place); err != nil {
				return err
			}
		}
		if err := yield(pair{place, i + 1, place != 0 && !inOrder[i]}); err != nil {
			return err
		}
	}
	return removedBelow(len(before) + 1)
}

// partners returns for each key of after its place in before, or 0.
func partners(before, after []compact.Tag) []int {
	partner := make([]int, len(after))
	common := 0
	// Two exports mostly start alike, which needs no index.
	for ; common < min(len(before), len(after)) && before[common] == after[common]; common++ {
		partner[common] = common + 1
	}
	first := map[compact.Tag]int{}
	following := make([]int, len(before)-common)
	for i := len(before) - 1; i >= common; i-- {
		following[i-common] = first[before[i]]
		first[before[i]] = i + 1
	}
	for i := common; i < len(after); i++ {
		partner[i] = first[after[i]]
		if partner[i] != 0 {
			first[after[i]] = following[partner[i]-1-common]
		}
	}
	return partner
}

// longestRise marks a longest rising subsequence of the places that are not 0. The others have moved.
func longestRise(places []int) []bool {
	var ends []int // for each length, the index that ends the best rise of that length
	previous := slices.Repeat([]int{-1}, len(places))
	for i, place := range places {
		if place == 0 {
			continue
		}
		length := sort.Search(len(ends), func(n int) bool { return places[ends[n]] > place })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	marked := make([]bool, len(places))
	if len(ends) > 0 {
		for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
			marked[i] = true
		}
	}
	return marked
}
