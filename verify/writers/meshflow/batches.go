package meshflow

import (
	"encoding/binary"
	"slices"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
)

// rootsOf returns a row's roots, or nil.
func (c *chainCheck) rootsOf(position int) *roots {
	if position < 1 || position > c.Len() || !c.At(position).Has(rooted) {
		return nil
	}
	return c.roots.At(int(c.At(position).Own))
}

// batchTag stands for the place in a row's batch that is step away from its own.
func (c *chainCheck) batchTag(position, step int) compact.Tag {
	own := c.rootsOf(position)
	if own == nil {
		return 0
	}
	var room [36]byte
	return compact.TagOf(binary.BigEndian.AppendUint32(append(room[:0], own.batch[:]...),
		c.step(position).index+uint32(step)))
}

// neighbour returns the row before (-1) or after (+1) a row in its batch, or 0.
func (c *chainCheck) neighbour(position, step int) int {
	if next := position + step; next >= 1 && next <= c.Len() {
		own, other := c.At(position), c.At(next)
		if other.Flags&(rooted|forkCopy) == rooted &&
			(other.Own == own.Own || c.rootsOf(next).batch == c.rootsOf(position).batch) &&
			c.step(next).index == c.step(position).index+uint32(step) {
			return next
		}
	}
	return c.batchRows.find(c.batchTag(position, step), position)
}

// checkBatched checks a batched row. A missing neighbour is a doubt if its id
// is missing too, since delete_run and a run export both leave such holes.
func (c *chainCheck) checkBatched(position int) {
	e := c.At(position)
	if c.step(position).index > 0 {
		c.checkInBatch(position)
	} else {
		c.checkBatchHead(position)
	}
	if !e.Has(batchGoesOn) || c.neighbour(position, +1) != 0 {
		return
	}
	if c.idMissing(position, +1) && (c.sequence < 0 || e.Seq < c.sequence) {
		c.reportHole(position, +1,
			"The proof shows that the batch goes on after this record, and its next record is not in the file.")
	} else {
		c.Report(position, finding.RecordsMissing, "The proof shows that the batch goes on after this record, "+
			"and neither its next record nor a hole in the ids is there.")
	}
}

func (c *chainCheck) reportHole(position int, step int64, message string) {
	f := finding.New(finding.Slice, "%s", message)
	if c.BySequence {
		f.Code = finding.Gap
	}
	if e := c.At(position); e.Has(ledger.HasSeq) && step != 0 {
		f.Missing = &finding.Range{From: e.Seq + step, To: e.Seq + step}
	}
	c.AddAt(position, f)
}

func (c *chainCheck) checkInBatch(position int) {
	e, before := c.At(position), c.neighbour(position, -1)
	switch other := c.At(max(before, 1)); {
	case before == 0 && e.Has(ledger.Joined):
	case before == 0 && c.idMissing(position, -1):
		c.reportHole(position, -1, "The record before this one in its batch is not in the file.")
	case before == 0:
		c.Report(position, finding.BrokenLink,
			"The record before this one in its batch is gone, and the ids show no hole.")
	case before > position || other.Hash != e.Link:
		c.Report(position, finding.BrokenLink,
			"The record does not follow the one before it in its batch, at position %d.", before)
	case other.Own != e.Own && c.rootsOf(before).master != c.rootsOf(position).master:
		c.Report(position, finding.ProofMismatch, "master_root differs from that of the record before it in its batch.")
	case e.Has(ledger.HasSeq) && other.Has(ledger.HasSeq) && other.Seq != e.Seq-1:
		c.Report(position, finding.Fork, "Other ids lie between this record and the one before it in its batch.")
	}
}

func (c *chainCheck) checkBatchHead(position int) {
	own, parent := c.rootsOf(position), c.parent(position, position-1)
	switch {
	case parent == 0 && c.At(position).Link != 0 && c.At(position).Has(ledger.Joined):
	case parent == 0 && c.At(position).Link != 0 && c.lowerIDMissing(position):
		step := int64(0)
		if c.idMissing(position, -1) {
			step = -1
		}
		c.reportHole(position, step, "The batch continues from a record that is not in the file.")
	case parent == 0 && c.At(position).Link != 0:
		c.orphans = append(c.orphans, position)
	case parent >= position:
		c.Report(position, finding.BrokenLink, "prev_hash is the hash of a later record, at position %d.", parent)
	// A reopened ledger continues the links, and starts master_root afresh.
	case !own.extends(c.rootsOf(parent)) && !own.extends(nil):
		c.Report(position, finding.ProofMismatch, "master_root does not follow from batch_root and the batch before.")
	case parent == 0 && position > 1 && c.At(position-1).Hash != 0:
		c.Report(position, finding.Restart, "prev_hash is empty, though records stand before this batch.")
	case parent != 0 && parent != position-1:
		c.Report(position, finding.Branch, "The batch continues from position %d.", parent)
	}
}

// A retry chains a batch's first rows up to eight times before one attempt is
// stored. Searching for that is quadratic, so it has bounds; by the time that
// they are spent on batches that fit no retry, those have failed the ledger.
const (
	maxRetries   = 8
	searchHashes = 4 << 20
	searchRows   = 100_000
)

// checkOrphans tells a batch that was retried on a locked database from a broken link.
func (c *chainCheck) checkOrphans() error {
	if c.orphans == nil {
		return nil
	}
	type stored struct {
		preimage preimage
		hash     []byte
	}
	rows, batches := map[int]*stored{}, map[int][]int{}
	for _, head := range c.orphans {
		for position, last := head, 0; position > last && len(rows) < searchRows; {
			batches[head] = append(batches[head], position)
			rows[position], rows[head-1] = &stored{}, &stored{}
			position, last = c.neighbour(position, +1), position
		}
	}
	err := c.Each(func(position int) bool {
		return rows[position] != nil
	}, func(row *ledger.Row, _ *ledger.Entry) error {
		rows[row.Position].preimage.build(row)
		rows[row.Position].hash = slices.Clone(row.Fields[entryHash].Text)
		return nil
	})
	if rows[0] != nil {
		rows[0].hash = c.Past.Head
	}
	budget, failed := searchHashes, false
	for _, head := range c.orphans {
		var batch []*preimage
		undecided := batches[head] == nil && !failed
		for _, position := range batches[head] {
			batch = append(batch, &rows[position].preimage)
			undecided = undecided || c.At(position).Status() == ledger.NotRecomputed
		}
		retried := batch != nil && isRetry(batch, rows[head-1].hash, c.At(head).Link, &budget)
		if retried || undecided || budget <= 0 && !failed {
			c.Report(head, finding.MissingParent,
				"prev_hash is the hash of no record, as when the writer retries a batch on a locked database.")
		} else {
			failed = true
			c.Report(head, finding.BrokenLink, "prev_hash is the hash of no record, and no id is missing before it.")
		}
	}
	return err
}

func isRetry(batch []*preimage, start []byte, link compact.Tag, budget *int) bool {
	var text []byte
	left := *budget
	for k := 1; k <= len(batch) && left > 0; k++ {
		var digest hashing.Hex
		previous := start
		for range maxRetries {
			for _, row := range batch[:k] {
				text = row.withLink(text[:0], previous)
				digest = hashing.Sum(text)
				previous = digest[:]
			}
			left -= k
			if compact.TagOf(previous) == link {
				return true
			}
		}
	}
	*budget = left
	return false
}
