package meshflow

import (
	"crypto/sha256"
	"encoding/hex"

	"ledgerproof/formats"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
)

// roots are a batch's batch_root and master_root.
type roots struct{ batch, master [sha256.Size]byte }

// lastRoots spares a worker decoding the same pair for each row of a batch.
type lastRoots struct {
	batch, master hashing.Hex
	index         uint32
}

// extends reports whether master_root = H(previous, batch_root), where H hashes
// two hex strings joined. A nil previous is the empty string.
func (r *roots) extends(previous *roots) bool {
	text := make([]byte, 0, 128)
	if previous != nil {
		text = hex.AppendEncode(text, previous.master[:])
	}
	return sha256.Sum256(hex.AppendEncode(text, r.batch[:])) == r.master
}

// tree remembers the last node of each level, since neighbours share most of a proof.
type tree [16]struct {
	children [128]byte
	node     hashing.Hex
}

func (t *tree) join(level int, left, right []byte) *hashing.Hex {
	last := &t[level%len(t)]
	if string(last.children[:64]) != string(left) || string(last.children[64:]) != string(right) || last.node[0] == 0 {
		var children [128]byte
		copy(children[copy(children[:], left):], right)
		last.children, last.node = children, hashing.Sum(children[:])
	}
	return &last.node
}

// checkProof folds the row's leaf, which is its hash with an empty prev_hash, up to batch_root.
func (w *worker) checkProof(row *ledger.Row, e *ledger.Entry, s *step, proof *formats.Value) {
	index, whole := proof.Get("index").Int()
	root, siblings := proof.Get("batch_root"), proof.Get("proof")
	if !whole || index < 0 || siblings.Kind != formats.Array || !w.noteRoots(root.Text, proof.Get("master_root").Text) {
		return // the schema reports it
	}
	e.Flags, e.Own, s.index = e.Flags|rooted, w.last.index, uint32(index)
	if e.Status() != ledger.Matches {
		return
	}
	leaf, goesOn := w.digest.Finish(w.preimage.text[w.preimage.linkEnd:]), false
	node := &leaf
	for level := range siblings.Items {
		if sibling := siblings.Items[level].Text; index%2 == 0 {
			goesOn = goesOn || !node.Is(sibling) // an odd node pairs with itself
			node = w.tree.join(level, node[:], sibling)
		} else {
			node = w.tree.join(level, sibling, node[:])
		}
		index /= 2
	}
	if index != 0 || !node.Is(root.Text) {
		row.Mismatch(finding.ProofMismatch, root, node[:])
		return
	}
	e.Set(batchGoesOn, goesOn)
}

func (w *worker) noteRoots(batch, master []byte) bool {
	if w.last.index != 0 && w.last.batch.Is(batch) && w.last.master.Is(master) {
		return true
	}
	var pair roots
	if !decodeDigest(&pair.batch, batch) || !decodeDigest(&pair.master, master) {
		return false
	}
	w.last = lastRoots{hashing.Hex(batch), hashing.Hex(master), w.rootCount.Add(1)}
	*w.roots.At(int(w.last.index)) = pair
	return true
}

func decodeDigest(digest *[sha256.Size]byte, text []byte) bool {
	if len(text) != 2*len(digest) {
		return false
	}
	_, err := hex.Decode(digest[:], text)
	return err == nil
}
