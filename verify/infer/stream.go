package infer

import (
	"bytes"
	"slices"
	"sync/atomic"

	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/digests"
)

// atom is one field, as a frame writes it for the probe record.
type atom struct {
	part *recipe.Part
	text []byte
	// It is usually hashed or usually not, and flip is the cost of the opposite.
	usual bool
	flip  int
	// novel marks the atoms of which one must be chosen, as a cheaper stream tries the rest.
	novel bool
}

// never is the cost of a choice that is not open.
const never = 1000

// guessCost is the cost of a member whose very name is a guess.
const guessCost = 7

// jumpCost is the cost of taking a field out of turn.
const jumpCost = 8

// skipsPerHash is how many selections can be passed over in the time of one hash.
const skipsPerHash = 4

// stream tries the selections and orders of one list of atoms, the cheapest first.
// It works on bytes alone, which is many times quicker than building each recipe.
type stream struct {
	cost                     int
	atoms                    []atom
	ordered                  bool // the order of the atoms is open
	before, separator, after []byte
	digest                   *digests.Digester
	wanted                   []byte
	// found turns the atoms that gave the wanted digest into a finding.
	found func(members []*recipe.Part) *hit

	depth, spent int
	skipped      int
	flips        []int // what the atoms from each on can cost at most
	*scratch
	stop int // the value of spent at which to give up
}

// scratch is the memory that the streams of one search take turns with.
type scratch struct {
	chosen []int
	buffer []byte
	// stopped is set when the context ends.
	stopped atomic.Bool
}

// advance tries everything of the next cost, within an allowance. It reports whether more is left.
func (s *stream) advance(allowance int) (h *hit, more bool) {
	if s.flips == nil {
		s.flips = make([]int, len(s.atoms)+1)
		for i, a := range slices.Backward(s.atoms) {
			s.flips[i] = s.flips[i+1] + a.flip%never
		}
	}
	s.chosen = s.chosen[:0]
	s.stop = s.spent + allowance
	if s.choose(0, s.depth) {
		var members []*recipe.Part
		for _, i := range s.chosen {
			members = append(members, s.atoms[i].part)
		}
		return s.found(members), false
	}
	s.depth++
	return nil, s.depth <= s.deepest()
}

func (s *stream) exhausted() bool { return s.spent > s.stop || s.stopped.Load() }

// deepest is the highest cost that is worth a try: every choice, but only two guessed names.
func (s *stream) deepest() (cost int) {
	guesses := 0
	for _, a := range s.atoms {
		if a.flip == guessCost {
			guesses++
		} else {
			cost += a.flip % never
		}
		if s.ordered {
			cost += jumpCost
		}
	}
	return cost + guessCost*min(guesses, 2)
}

// choose decides on the atoms from next on, at exactly the cost that is left.
func (s *stream) choose(next, left int) bool {
	unspent := left
	if s.ordered {
		unspent %= jumpCost
	}
	if s.exhausted() || left < 0 || unspent > s.flips[next] {
		return false
	}
	if next == len(s.atoms) {
		novel := slices.ContainsFunc(s.chosen, func(i int) bool { return s.atoms[i].novel })
		if !novel || left/jumpCost >= len(s.chosen) {
			s.skipped++
			s.spent += s.skipped / skipsPerHash
			s.skipped %= skipsPerHash
			return false
		}
		s.buffer = append(s.buffer[:0], s.before...)
		return s.arrange(0, 0, left/jumpCost)
	}
	with, without := s.atoms[next].flip, 0
	if s.atoms[next].usual {
		with, without = without, with
	}
	s.chosen = append(s.chosen, next)
	if s.choose(next+1, left-with) {
		return true
	}
	s.chosen = s.chosen[:len(s.chosen)-1]
	return s.choose(next+1, left-without)
}

// arrange writes the chosen atoms from place on, with exactly so many jumps.
// Those before place are written. Going on from turn, or back to the first that
// was passed over, is no jump: so one field that moved, either way, costs one.
func (s *stream) arrange(place, turn, jumps int) bool {
	rest := s.chosen[place:]
	if jumps >= len(rest) || s.exhausted() {
		return false
	}
	turn %= len(rest)
	if jumps == 0 && turn == 0 {
		// Nothing is left to choose, which is by far the most frequent case.
		for i, atom := range rest {
			s.write(place+i, atom)
		}
		return s.matches()
	}
	length := len(s.buffer)
	for i := range rest {
		left := jumps
		if i != turn && i != 0 {
			left--
		}
		if left < 0 {
			continue
		}
		taken := rest[i]
		copy(rest[1:i+1], rest[:i])
		rest[0] = taken
		s.buffer = s.buffer[:length]
		s.write(place, taken)
		if s.arrange(place+1, i, left) {
			return true
		}
		copy(rest[:i], rest[1:i+1])
		rest[i] = taken
	}
	return false
}

func (s *stream) write(place, atom int) {
	if place > 0 {
		s.buffer = append(s.buffer, s.separator...)
	}
	s.buffer = append(s.buffer, s.atoms[atom].text...)
}

func (s *stream) matches() bool {
	s.buffer = append(s.buffer, s.after...)
	for key := range s.digest.Keys() {
		s.spent += s.digest.Work(len(s.buffer))
		if bytes.HasPrefix(s.digest.Sum(key, s.buffer), s.wanted) {
			return true
		}
	}
	return false
}
