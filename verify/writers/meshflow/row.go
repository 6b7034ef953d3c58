package meshflow

import (
	"bytes"
	"encoding/binary"

	"github.com/segmentio/asm/utf8"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
)

// hashedTexts are the hashed fields after "blocked", in the order of the preimage.
var hashedTexts = []int{inputTask, nodeID, outputContent, prevHash, runID, stepID, timestamp, verdict}

var memberStarts = []string{`, "input_task": `, `, "node_id": `, `, "output_content": `, `, "prev_hash": `,
	`, "run_id": `, `, "step_id": `, `, "timestamp": `, `, "verdict": `}

// preimage is a row's hashed text, with the place where the link goes.
type preimage struct {
	text               []byte
	linkStart, linkEnd int
}

func (p *preimage) build(row *ledger.Row) {
	text := append(append(p.text[:0], `{"blocked": `...), row.Fields[blocked].Text...)
	for i, field := range hashedTexts {
		value := row.Fields[field].Text
		if field == inputTask || field == outputContent {
			value = first200(value)
		}
		text = append(text, memberStarts[i]...)
		start := len(text)
		text = formats.AppendString(text, value, formats.EscapeNonASCII)
		if field == prevHash {
			p.linkStart, p.linkEnd = start+1, len(text)-1
		}
	}
	p.text = append(text, '}')
}

// withLink appends the preimage as it would be with another prev_hash.
func (p *preimage) withLink(dst, link []byte) []byte {
	return append(append(append(dst, p.text[:p.linkStart]...), link...), p.text[p.linkEnd:]...)
}

// first200 cuts UTF-8 after 200 characters, counting the bytes that start one.
func first200(text []byte) []byte {
	at, left := 0, 200
	if len(text) <= left {
		return text
	}
	for size := left; size > 0; size = min(left, len(text)-at) &^ 7 {
		at, left = at+size, left-size+continuations(text[at:at+size])
	}
	for ; at < len(text); at++ {
		if text[at]&0xC0 != 0x80 {
			left--
			if left < 0 {
				return text[:at]
			}
		}
	}
	return text
}

// continuations counts the bytes of the form 10xxxxxx in up to 31 words of eight.
func continuations(text []byte) int {
	const ones = 0x0101010101010101
	var counts uint64
	for ; len(text) >= 8; text = text[8:] {
		w := binary.LittleEndian.Uint64(text)
		counts += w &^ (w << 1) >> 7 & ones
	}
	return int(counts * ones >> 56)
}

type worker struct {
	*checker
	preimage preimage
	// digest has the text before the link, which the hash and the leaf share.
	digest hashing.Prefix
	tree   tree
	last   lastRoots
	// recentRuns are places in checker.runs, as a few runs may take turns.
	recentRuns [64]uint32
}

// Worker returns stage one.
func (c *checker) Worker() func(*ledger.Row, *ledger.Entry) {
	if c.summaries {
		return func(_ *ledger.Row, e *ledger.Entry) { e.Flags |= ledger.Skipped }
	}
	return (&worker{checker: c}).check
}

func (w *worker) check(row *ledger.Row, e *ledger.Entry) {
	f := row.Fields
	proof := f[metadata].Get("merkle_proof")
	redacted := f[inputTask].Is(field.Redacted) && f[outputContent].Is(field.Redacted)
	e.Set(batched, proof != formats.None)
	e.Set(ledger.IsRedacted, redacted)
	e.Set(decision, e.Link == 0 && f[nodeKind].Is("human") && f[metadata].Get("human_decision") != formats.None &&
		(f[outputContent].Is("approved") || f[outputContent].Is("rejected") || redacted))
	hashable := checkTexts(row)

	switch {
	case e.Hash == 0:
		e.Flags |= legacy
	case hashable && w.matches(row):
		e.SetStatus(ledger.Matches)
	case copiedStep(row) != nil:
		e.Flags |= forkCopy
	case redacted, !hashable:
	case row.Repair(func() bool { return w.matches(row) }):
		e.SetStatus(ledger.Matches)
	case row.Excuse():
	default:
		w.preimage.build(row)
		recomputed := hashing.Sum(w.preimage.text)
		row.Mismatch(finding.HashMismatch, f[entryHash], recomputed[:])
		e.SetStatus(ledger.Differs)
	}

	s := w.steps.At(row.Index)
	s.run, s.node = w.noteRun(compact.TagOf(f[runID].Text)|1), uint32(compact.TagOf(f[nodeID].Text))
	if e.Has(batched) {
		w.checkProof(row, e, s, proof)
	}
}

func (w *worker) noteRun(tag compact.Tag) uint32 {
	place := &w.recentRuns[tag>>58]
	if *place == 0 || *w.runs.Filled(int(*place)) != tag {
		*place = w.runCount.Add(1)
		*w.runs.At(int(*place)) = tag
	}
	return *place
}

func (w *worker) matches(row *ledger.Row) bool {
	p := &w.preimage
	p.build(row)
	w.digest.Start(p.text[:p.linkStart])
	digest := w.digest.Finish(p.text[p.linkStart:])
	return digest.Is(row.Fields[entryHash].Text)
}

// checkTexts reports what the schema cannot see, and whether the row has all that its hash needs.
func checkTexts(row *ledger.Row) (hashable bool) {
	hashable = row.Fields[blocked].Kind == formats.Bool
	output := row.Fields[outputContent]
	unpacked := row.Stored(output) != output
	for _, field := range hashedTexts {
		v, checked := row.Fields[field], row.AllUTF8 && !unpacked
		hashable = hashable && v.Kind == formats.String
		if v.Kind == formats.String && !checked && !utf8.Valid(v.Text) {
			row.Report(finding.SchemaViolation, "%s holds a lone surrogate or bytes that are not UTF-8, "+
				"which the writer cannot store.", v.Name).Field = string(v.Name)
		}
	}
	if row.Fields[outputCompressed].True() && output.Kind == formats.String && !unpacked && !output.Is(field.Redacted) {
		row.Report(finding.SchemaViolation,
			"output_content is marked as compressed and does not decompress.").Field = "output_content"
		return false
	}
	return hashable
}

// copiedStep returns the step_id that a fork's copy names after its own run_id, or nil.
func copiedStep(row *ledger.Row) []byte {
	rest, found := bytes.CutPrefix(row.Fields[stepID].Text, row.Fields[runID].Text)
	if !found || len(rest) < 2 || rest[0] != '-' {
		return nil
	}
	return rest[1:]
}
