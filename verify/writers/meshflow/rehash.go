package meshflow

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rechain"
)

type node = [sha256.Size]byte

// rehash is the state of recomputing. Nodes of the Merkle trees are followed
// by their old value, so a batch needs only the rows that changed: the proofs
// supply the rest, even of rows that are deleted or redacted.
type rehash struct {
	*chainCheck
	erasure  rechain.Erasure
	preimage preimage
	// leaf and oldLeaf are the preimages of a row's leaf.
	leaf, oldLeaf []byte
	climbers      map[int]*climber       // by position
	renamed       map[node]node          // tree nodes and master roots
	hashes        map[compact.Tag][]byte // of the rows that a fork copied
}

// climber is a changed leaf on its way up to the batch's root.
type climber struct {
	node     node
	index    uint32
	siblings []node
}

// Rehash recomputes the rows, then the batches' trees, then the master roots.
func (c *checker) Rehash(erasure rechain.Erasure) (func(*ledger.Row), error) {
	r := &rehash{chainCheck: &chainCheck{checker: c}, erasure: erasure, climbers: map[int]*climber{},
		renamed: map[node]node{}, hashes: map[compact.Tag][]byte{}}
	r.parents = r.newFinder(func(position int) compact.Tag { return c.At(position).Hash })
	if c.Count(rooted)+c.Count(forkCopy) == 0 {
		return rechain.Linked(c.Chain, r.dependency, r.stamp)
	}
	stamp, err := rechain.Ahead(c.Chain, r.dependency, r.stamp)
	r.climb()
	r.renameMasters()
	return func(row *ledger.Row) {
		stamp(row)
		r.stampCopy(row)
		r.stampProof(row)
	}, err
}

// dependency is the original row whose hash a row links to. A copy has the hash of its source.
func (r *rehash) dependency(position int) int {
	if link := r.At(position).Link; link != 0 {
		return r.parents.originals.First(link)
	}
	return 0
}

func (r *rehash) stamp(row *ledger.Row, e *ledger.Entry, link []byte) (hash []byte) {
	f := row.Fields
	var digest hashing.Hex
	matches := func() bool {
		r.preimage.build(row)
		digest = hashing.Sum(r.preimage.text)
		return e.Status() != ledger.Matches || digest.Is(f[entryHash].Text)
	}
	row.AsHashed(matches, func() {
		r.oldLeaf = r.preimage.withLink(r.oldLeaf[:0], nil)
		erased := r.erasure.Erase(row)
		if link != nil {
			row.Replace(f[prevHash], formats.Text(string(link)))
		}
		if !erased && link == nil || matches() {
			return
		}
		row.Replace(f[entryHash], digest.Value())
		hash = f[entryHash].Text
		if r.parents.copies.First(e.Hash) != 0 {
			r.hashes[e.Hash] = hash
		}
		r.leaf = r.preimage.withLink(r.leaf[:0], nil)
		if !bytes.Equal(r.leaf, r.oldLeaf) && e.Has(rooted) && r.climbers != nil {
			r.noteLeaf(row, sha256.Sum256(r.oldLeaf), sha256.Sum256(r.leaf))
		}
	})
	return hash
}

func (r *rehash) noteLeaf(row *ledger.Row, old, leaf node) {
	siblings := row.Fields[metadata].Get("merkle_proof").Get("proof").Items
	c := &climber{old, r.step(row.Position).index, make([]node, len(siblings))}
	for i := range siblings {
		decodeDigest(&c.siblings[i], siblings[i].Text)
	}
	r.renamed[old], r.climbers[row.Position] = leaf, c
}

func (r *rehash) now(old node) node {
	if renamed, changed := r.renamed[old]; changed {
		return renamed
	}
	return old
}

func joinNodes(left, right node) node {
	return sha256.Sum256(hex.AppendEncode(hex.AppendEncode(make([]byte, 0, 128), left[:]), right[:]))
}

// climb renames one level of all trees at a time, so that a sibling is settled before it is used.
func (r *rehash) climb() {
	for len(r.climbers) > 0 {
		for position, c := range r.climbers {
			if len(c.siblings) == 0 {
				delete(r.climbers, position)
				continue
			}
			left, right := c.node, c.siblings[0]
			if c.index%2 == 1 {
				left, right = right, left
			}
			c.node, c.index, c.siblings = joinNodes(left, right), c.index/2, c.siblings[1:]
			r.renamed[c.node] = joinNodes(r.now(left), r.now(right))
		}
	}
	r.climbers = nil
}

// renameMasters leaves a master_root alone if the batch before it is not in the file.
func (r *rehash) renameMasters() {
	for position := 1; position <= r.Len(); position++ {
		own := r.rootsOf(position)
		if own == nil || r.step(position).index > 0 {
			continue
		}
		batch := r.now(own.batch)
		if before := r.rootsOf(r.dependency(position)); own.extends(nil) {
			r.renamed[own.master] = sha256.Sum256(hex.AppendEncode(nil, batch[:]))
		} else if own.extends(before) {
			r.renamed[own.master] = joinNodes(r.now(before.master), batch)
		}
	}
}

// stampCopy gives a fork's copy the new hash of its source.
func (r *rehash) stampCopy(row *ledger.Row) {
	if e := r.AtIndex(row.Index); e.Has(forkCopy) && r.hashes[e.Hash] != nil {
		row.Replace(row.Fields[entryHash], formats.Text(string(r.hashes[e.Hash])))
	}
}

func (r *rehash) stampProof(row *ledger.Row) {
	rename := func(v *formats.Value) {
		var old node
		if !decodeDigest(&old, v.Text) {
			return
		}
		if now := r.now(old); now != old {
			row.Replace(v, formats.Value{Kind: formats.String, Text: hex.AppendEncode(nil, now[:])})
		}
	}
	proof := row.Fields[metadata].Get("merkle_proof")
	rename(proof.Get("batch_root"))
	rename(proof.Get("master_root"))
	for i := range proof.Get("proof").Items {
		rename(&proof.Get("proof").Items[i])
	}
}
