// Package meshflow verifies the MeshFlow ReplayLedger, versions 0.7.0 to 1.15.0.
//
// A row's entry_hash is the SHA-256 of nine of its fields as Python's sorted
// JSON, with both texts cut to 200 characters:
//
//	{"blocked": false, "input_task": "Refund for Zo\u00eb: \"kettle\" <cracked>", "node_id": "check_policy", "output_content": "OK \ud83d\udc4d\n", "prev_hash": "", "run_id": "refund-17", "step_id": "3fa85f64", "timestamp": "2026-07-01T09:30:00.250000+00:00", "verdict": "commit"}
//
// gives 8da025c09570088412cd48c300d9307b847227ec0b43bfaa0fd880e058196893.
//
// A row with a metadata.merkle_proof is batched: one chain runs through the
// whole ledger, and each batch has a Merkle root (batches.go). Any other row
// belongs to a chain of its run alone (runs.go).
package meshflow

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// Writer is MeshFlow.
type Writer struct{}

// The fields, in the order of the schema.
const (
	id = iota
	runID
	stepID
	nodeID
	nodeKind
	inputTask
	outputContent
	outputCompressed
	verdict
	blocked
	_ // block_reason
	_ // uncertainty
	costUSD
	tokensUsed
	_ // carbon_gco2
	_ // duration_ms
	timestamp
	prevHash
	entryHash
	_ // tenant_id
	metadata
)

var description = sync.OnceValue(func() *ledger.Description {
	return (&ledger.Description{
		Name: "meshflow", Title: "MeshFlow ReplayLedger", Table: "step_records", RunName: "run", RedactsWholeRuns: true,
		Decode:       decompress,
		RandomIDBits: 32, NumberedDensely: true,
		Outcomes: []string{"commit", "reject", "escalate"}, Blocking: []string{"reject"},
		Others: field.Field{Loose: true},
		Limits: []string{
			"There is no key: whoever can write the file can recompute the whole chain, or append to it.",
			"No hash covers text past character 200, costs, tokens, block reasons, tool calls, " +
				"approvers' comments or checkpoints.",
		},
	}).FromSchema()
})

// Name returns "meshflow".
func (Writer) Name() string { return "meshflow" }

// Describe returns the description.
func (Writer) Describe() *ledger.Description { return description() }

// Recognise knows the table, the run exports, and the export that has summaries only.
func (Writer) Recognise(t *formats.Table, sample []formats.Record) bool {
	return t.Named("step_records") || t.Name == "steps" && len(sample) == 0 && t.Traits().Document ||
		onlySummaries(t, sample) ||
		ledger.CountNames(t, sample, "run_id", "step_id", "node_id", "node_kind", "input_task", "output_content",
			"verdict", "blocked", "block_reason", "uncertainty", "carbon_gco2") >= 7
}

func onlySummaries(t *formats.Table, sample []formats.Record) bool {
	return t.Name == "runs" && t.Traits().Document &&
		(len(sample) == 0 || ledger.CountNames(t, sample, "run_id", "steps", "nodes", "verdicts") == 4)
}

// Start begins a check.
func (Writer) Start(chain *ledger.Chain, _ ledger.Given) (ledger.Checker, error) {
	t := chain.Table()
	sample, err := t.Sample(16)
	// Only the table itself has output_compressed. A run export is checked in file order.
	chain.BySequence = t.Traits().WholeTables || ledger.CountNames(t, sample, "output_compressed") == 1
	return &checker{Chain: chain, summaries: onlySummaries(t, sample)}, err
}

type checker struct {
	*ledger.Chain
	summaries bool
	steps     compact.Column[step]
	// roots holds each batch's pair once, or a few times. Entry.Own points into it.
	roots     compact.Column[roots]
	rootCount atomic.Uint32
	// runs does the same for the tags of run ids. step.run points into it.
	runs     compact.Column[compact.Tag]
	runCount atomic.Uint32
}

// step is what stage two needs beyond the Entry.
type step struct {
	run   uint32
	node  uint32
	index uint32 // in its batch
}

func (c *checker) step(position int) *step { return c.steps.Filled(c.Index(position)) }

func (c *checker) runOf(position int) compact.Tag { return *c.runs.Filled(int(c.step(position).run)) }

const (
	legacy      = ledger.FirstOwnFlag << iota
	forkCopy    // its step_id is its run_id, a hyphen, and the step_id that it copies
	batched     // it has a merkle_proof
	rooted      // and that is well-formed
	batchGoesOn // its proof shows a later row in its batch
	decision    // a human's decision, written on resuming
	hasChild    // a per-run row links to it
)

var unzippers = sync.Pool{New: func() any { return new(gzip.Reader) }}

// decompress undoes base64(gzip(text)). What does not decode stays as it is.
func decompress(row *ledger.Row) {
	output := row.Fields[outputContent]
	if !row.Fields[outputCompressed].True() || output.Kind != formats.String {
		return
	}
	unzip := unzippers.Get().(*gzip.Reader)
	defer unzippers.Put(unzip)
	if unzip.Reset(base64.NewDecoder(base64.StdEncoding.Strict(), bytes.NewReader(output.Text))) != nil {
		return
	}
	row.Buffer.Reset()
	limit := row.Table.File.MaxUnpacked()
	size, err := row.Buffer.ReadFrom(io.LimitReader(unzip, limit+1))
	if text := row.Buffer.Bytes(); size > limit {
		row.Abort(fmt.Errorf("%w: a compressed output expands to more than %d MiB", formats.ErrLimit, limit>>20))
	} else if err == nil {
		row.Replace(output, formats.Value{Kind: formats.String, Text: text})
	}
}
