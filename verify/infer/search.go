package infer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"ledgerproof/verify/dialect"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/digests"
	"ledgerproof/verify/recipe/jsonpath"
)

// hit is a preimage that gives one record's hash.
type hit struct {
	*site
	digest string
	// envelope has hole in the place of body.
	envelope, body *recipe.Part
}

// search looks for the preimage of one record. Each list of atoms gets a share of the
// hashes that shrinks with each step of its cost, and the shares double from level to level.
type search struct {
	sites   []*site
	keys    [][]byte
	digests map[string]*digests.Digester
	streams []*stream
	scratch scratch
	left    int // of the budget
}

var (
	allFrames     = sync.OnceValue(frames)
	allTreatments = sync.OnceValue(treatments)
)

// The costliest list of atoms, and the level at which even that has had the whole budget.
const mostCost, lastLevel = 11, 44

// find runs a search for each probe, side by side. The result does not depend on which is quicker.
// Once the context has stopped, it means nothing.
func find(ctx context.Context, probes [][]*site, keys [][]byte, budget int) *hit {
	searches, hits := make([]*search, len(probes)), make([]*hit, len(probes))
	for i, sites := range probes {
		searches[i] = &search{sites: sites, keys: keys, digests: map[string]*digests.Digester{}, left: budget}
	}
	defer context.AfterFunc(ctx, func() {
		for _, s := range searches {
			s.scratch.stopped.Store(true)
		}
	})()
	for level := range lastLevel {
		var running sync.WaitGroup
		for i, s := range searches {
			running.Go(func() { hits[i] = s.runLevel(level) })
		}
		running.Wait()
		if h := cmp.Or(hits...); h != nil || ctx.Err() != nil {
			return h
		}
	}
	return nil
}

func (s *search) mayGoOn() bool { return s.left > 0 && !s.scratch.stopped.Load() }

func (s *search) runLevel(level int) *hit {
	// A dearer list starts later than its cost says, since making it takes as long as many hashes.
	for _, at := range s.sites {
		s.open(at, min(level/2, mostCost))
	}
	slices.SortStableFunc(s.streams, func(a, b *stream) int { return a.cost - b.cost })
	for i, st := range s.streams {
		share := 1 << max(0, level-st.cost*3/2)
		for s.streams[i] != nil && s.mayGoOn() && level >= st.cost && st.spent < share {
			before := st.spent
			h, more := st.advance(s.left)
			if h != nil {
				return h
			}
			s.left -= st.spent - before
			if !more {
				s.streams[i] = nil
			}
		}
	}
	s.streams = slices.DeleteFunc(s.streams, func(st *stream) bool { return st == nil })
	return nil
}

// open starts the streams of a site that cost no more than limit.
func (s *search) open(at *site, limit int) {
	if at.next == nil {
		at.next = make([]int, len(allFrames()))
		at.seen = map[string]bool{}
		if at.Hash.Field == "" && at.scope == jsonpath.Root {
			line := &recipe.Part{Field: recipe.LineField, Style: recipe.Style{JSON: "go"}}
			whole := atom{part: line, text: at.write(line), usual: true, flip: never, novel: true}
			s.start(at, at.cost, &recipe.Part{Array: []*recipe.Part{}}, list{atoms: []atom{whole}, bare: true})
		}
	}
	for i, frame := range allFrames() {
		for ; at.next[i] < len(allTreatments()) && s.mayGoOn(); at.next[i]++ {
			t := allTreatments()[at.next[i]]
			cost := at.cost + frame.cost + t.cost
			if cost > limit {
				break
			}
			body := frame.block
			atoms := at.atoms(&body, t)
			for _, a := range atoms {
				s.left -= 4 + len(a.text)/64
			}
			if key := fingerprint(i, &body, atoms); len(atoms) > 0 && !at.seen[key] {
				at.seen[key] = true
				at.markNovel(i, &body, atoms)
				for _, l := range at.lists(&body, atoms) {
					s.start(at, cost+l.cost, &body, l)
				}
			}
		}
	}
}

// markNovel notes which atoms no cheaper treatment of the frame has written alike.
func (at *site) markNovel(frame int, body *recipe.Part, atoms []atom) {
	for i := range atoms {
		key := "atom " + fingerprint(frame, body, atoms[i:i+1])
		atoms[i].novel = !at.seen[key]
		at.seen[key] = true
	}
	// Known atoms may come together in a new way.
	if !slices.ContainsFunc(atoms, func(a atom) bool { return a.novel }) {
		for i := range atoms {
			atoms[i].novel = true
		}
	}
}

func fingerprint(frame int, body *recipe.Part, atoms []atom) string {
	key := fmt.Append(nil, frame)
	if d := dialect.ByName(body.JSON); body.Join == nil {
		key = fmt.Append(key, d.Spaced, d.Sorts() && body.Object != nil)
	}
	for _, a := range atoms {
		key = append(append(key, 0), a.text...)
	}
	sum := hashing.Sum(key)
	return string(sum[:])
}

// start adds a stream for each envelope and digest that may go with a list.
func (s *search) start(at *site, cost int, body *recipe.Part, l list) {
	wanted := digests.Decode(at.wanted.Text)
	open, separator, closing := l.punctuation(body)
	linkInside, linkBeside := at.withLink(l.atoms, false), at.withLink(l.atoms, true)
	for _, e := range envelopesFor(body) {
		if cost+e.cost > mostCost || e.hasLink && at.further && at.Link == "" {
			continue
		}
		s.left -= 16
		atoms := linkInside
		if e.hasLink {
			atoms = linkBeside
		}
		before, after, _ := bytes.Cut(at.write(e.part), []byte(*hole.Text))
		for _, digest := range digestsOf(at.size, len(s.keys) > 0 && at.Hash.Field != "") {
			if s.digests[digest.block] == nil {
				s.digests[digest.block] = digests.New(digest.block, s.keys)
			}
			s.streams = append(s.streams, &stream{
				cost:      cost + e.cost + digest.cost,
				atoms:     atoms,
				ordered:   l.ordered,
				before:    slices.Concat(before, open),
				separator: separator,
				after:     slices.Concat(closing, after),
				digest:    s.digests[digest.block],
				wanted:    wanted,
				scratch:   &s.scratch,
				found: func(members []*recipe.Part) *hit {
					if l.bare {
						return &hit{at, digest.block, e.part, members[0]}
					}
					return &hit{at, digest.block, e.part, body.With(members...)}
				},
			})
		}
	}
}
