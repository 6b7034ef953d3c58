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
func (j *judge) rootsOf(position int) *roots {
	if position < 1 || position > j.Len() || !j.At(position).Has(rooted) {
		return nil
	}
	return j.roots.At(int(j.At(position).Own))
}

// batchTag stands for the place in a row's batch that is step away from its own.
func (j *judge) batchTag(position, step int) compact.Tag {
	own := j.rootsOf(position)
	if own == nil {
		return 0
	}
	var room [36]byte
	return compact.TagOf(binary.BigEndian.AppendUint32(append(room[:0], own.batch[:]...), j.step(position).index+uint32(step)))
}

// neighbour returns the row before (-1) or after (+1) a row in its batch, or 0.
func (j *judge) neighbour(position, step int) int {
	if next := position + step; next >= 1 && next <= j.Len() {
		own, other := j.At(position), j.At(next)
		if other.Flags&(rooted|forkCopy) == rooted && (other.Own == own.Own || j.rootsOf(next).batch == j.rootsOf(position).batch) &&
			j.step(next).index == j.step(position).index+uint32(step) {
			return next
		}
	}
	return j.batchRows.find(j.batchTag(position, step), position)
}

// judgeBatched judges a batched row. A missing neighbour is a doubt if its id
// is missing too, since delete_run and a run export both leave such holes.
func (j *judge) judgeBatched(position int) {
	e := j.At(position)
	if j.step(position).index > 0 {
		j.judgeInBatch(position)
	} else {
		j.judgeBatchHead(position)
	}
	if !e.Has(batchGoesOn) || j.neighbour(position, +1) != 0 {
		return
	}
	if j.idMissing(position, +1) && (j.sequence < 0 || e.Seq < j.sequence) {
		j.reportHole(position, +1, "The proof shows that the batch goes on after this record, and its next record is not in the file.")
	} else {
		j.Report(position, finding.RecordsMissing, "The proof shows that the batch goes on after this record, and neither its next record nor a hole in the ids is there.")
	}
}

func (j *judge) reportHole(position int, step int64, message string) {
	f := finding.New(finding.Slice, "%s", message)
	if j.BySequence {
		f.Code = finding.Gap
	}
	if e := j.At(position); e.Has(ledger.HasSeq) && step != 0 {
		f.Missing = &finding.Range{From: e.Seq + step, To: e.Seq + step}
	}
	j.AddAt(position, f)
}

func (j *judge) judgeInBatch(position int) {
	e, before := j.At(position), j.neighbour(position, -1)
	switch other := j.At(max(before, 1)); {
	case before == 0 && j.idMissing(position, -1):
		j.reportHole(position, -1, "The record before this one in its batch is not in the file.")
	case before == 0:
		j.Report(position, finding.BrokenLink, "The record before this one in its batch is gone, and the ids show no hole.")
	case before > position || other.Hash != e.Link:
		j.Report(position, finding.BrokenLink, "The record does not follow the one before it in its batch, at position %d.", before)
	case other.Own != e.Own && j.rootsOf(before).master != j.rootsOf(position).master:
		j.Report(position, finding.ProofMismatch, "master_root differs from that of the record before it in its batch.")
	case e.Has(ledger.HasSeq) && other.Has(ledger.HasSeq) && other.Seq != e.Seq-1:
		j.Report(position, finding.Fork, "Other ids lie between this record and the one before it in its batch.")
	}
}

func (j *judge) judgeBatchHead(position int) {
	own, parent := j.rootsOf(position), j.parent(position, position-1)
	switch {
	case parent == 0 && j.At(position).Link != 0 && j.lowerIDMissing(position):
		step := int64(0)
		if j.idMissing(position, -1) {
			step = -1
		}
		j.reportHole(position, step, "The batch continues from a record that is not in the file.")
	case parent == 0 && j.At(position).Link != 0:
		j.orphans = append(j.orphans, position)
	case parent >= position:
		j.Report(position, finding.BrokenLink, "prev_hash is the hash of a later record, at position %d.", parent)
	// A reopened ledger continues the links, and starts master_root afresh.
	case !own.extends(j.rootsOf(parent)) && !own.extends(nil):
		j.Report(position, finding.ProofMismatch, "master_root does not follow from batch_root and the batch before.")
	case parent == 0 && position > 1 && j.At(position-1).Hash != 0:
		j.Report(position, finding.Restart, "prev_hash is empty, though records stand before this batch.")
	case parent != 0 && parent != position-1:
		j.Report(position, finding.Branch, "The batch continues from position %d.", parent)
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

// judgeOrphans tells a batch that was retried on a locked database from a broken link.
func (j *judge) judgeOrphans() error {
	if j.orphans == nil {
		return nil
	}
	type stored struct {
		preimage preimage
		hash     []byte
	}
	rows, batches := map[int]*stored{}, map[int][]int{}
	for _, head := range j.orphans {
		for position, last := head, 0; position > last && len(rows) < searchRows; position, last = j.neighbour(position, +1), position {
			batches[head], rows[position], rows[head-1] = append(batches[head], position), &stored{}, &stored{}
		}
	}
	err := j.Each(func(position int) bool { return rows[position] != nil }, func(row *ledger.Row, _ *ledger.Entry) error {
		rows[row.Position].preimage.build(row)
		rows[row.Position].hash = slices.Clone(row.Fields[entryHash].Text)
		return nil
	})
	budget, failed := searchHashes, false
	for _, head := range j.orphans {
		var batch []*preimage
		undecided := batches[head] == nil && !failed
		for _, position := range batches[head] {
			batch = append(batch, &rows[position].preimage)
			undecided = undecided || j.At(position).Status() == ledger.NotRecomputed
		}
		retried := batch != nil && isRetry(batch, rows[head-1].hash, j.At(head).Link, &budget)
		if retried || undecided || budget <= 0 && !failed {
			j.Report(head, finding.MissingParent, "prev_hash is the hash of no record, as when the writer retries a batch on a locked database.")
		} else {
			failed = true
			j.Report(head, finding.BrokenLink, "prev_hash is the hash of no record, and no id is missing before it.")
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
			if left -= k; compact.TagOf(previous) == link {
				return true
			}
		}
	}
	*budget = left
	return false
}
