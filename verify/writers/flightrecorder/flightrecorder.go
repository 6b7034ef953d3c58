// Package flightrecorder verifies the audit_log of FlightRecorder, from the
// Agent Governance Toolkit, in all four of its versions.
//
// A row has two SHA-256 hashes over fields joined by colons, with NULL written None:
//
//	entry_hash   = PREV:trace_id:timestamp:agent_id:tool_name:tool_args:pending
//	content_hash = trace_id:timestamp:agent_id:tool_name:tool_args:policy_verdict:REASON:RESULT:MS
//
// PREV is previous_hash, or "genesis". The verdict decides which of the last
// three slots hold their column; the others are None. So
//
//	2b6f2342-45b0-4730-9510-4c91e76b6e29:2027-01-02T14:35:28.921388+00:00:support:delete_order:None:blocked:Role support cannot use tool delete_order:None:None
//
// gives 4664d7a8f7db9a0c1beb7f3c42d39ba5d5d2b46eab5d62cdd2c030c16438f2d1.
// Only entry_hash is chained.
package flightrecorder

import (
	"sync"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// Writer is FlightRecorder.
type Writer struct{}

// The fields, in the order of the schema.
const (
	_ = iota // id
	traceID
	timestamp
	agentID
	toolName
	toolArgs
	prompt
	verdict
	reason
	result
	duration
	_ // metadata
	entryHash
	previousHash
	contentHash
)

var description = sync.OnceValue(func() *ledger.Description {
	return (&ledger.Description{
		Name: "flightrecorder", Title: "FlightRecorder", Table: "audit_log", RunName: "agent", Rewind: rewind,
		Outcomes: []string{"allowed", "blocked", "error", "shadow", "pending"}, Blocking: []string{"blocked"},
		NumberedDensely: true,
		Others:          field.Field{Loose: true},
		Limits: []string{
			"There is no key: whoever can write the file can recompute the whole chain, or append to it.",
			"Nothing chains content_hash, so a verdict or result that was rewritten together with it does not show, " +
				"not even against the head.",
			"The text None hashes like NULL, and text can move across a colon between agent_id and tool_name.",
		},
	}).FromSchema()
})

// Name returns "flightrecorder".
func (Writer) Name() string { return "flightrecorder" }

// Describe returns the description.
func (Writer) Describe() *ledger.Description { return description() }

// Recognise goes by the columns, as other writers call their table audit_log too.
func (Writer) Recognise(t *formats.Table, sample []formats.Record) bool {
	if t.Traits().WholeTables && !t.Named("audit_log") {
		if proper, _ := t.File.Table("audit_log"); proper != nil && proper.Computed {
			return false // the view is what the application reads
		}
	}
	return t.Computed && t.Named("audit_log") ||
		ledger.CountNames(t, sample, "trace_id", "agent_id", "tool_name", "tool_args",
			"input_prompt", "policy_verdict", "violation_reason", "execution_time_ms") >= 6 ||
		ledger.CountNames(t, sample, "trace_id", "policy_verdict", "entry_hash", "tool_name") == 4
}

// Start begins a check.
func (Writer) Start(chain *ledger.Chain, _ ledger.Given) (ledger.Checker, error) {
	chain.BySequence = true
	return &checker{chain}, nil
}

type checker struct{ *ledger.Chain }

const (
	entryFails   = ledger.FirstOwnFlag << iota // entry_hash does not fit the stored previous_hash
	contentFails                               // reported already
	versionD                                   // its timestamp ends in +00:00
	pending
	noContentHash
	timed // its content_hash covers a duration
)

// rewind gives a row as it was while pending: form 0 with the content_hash of
// that time, form 1 with none.
func rewind(row *ledger.Row, form int) bool {
	f := row.Fields
	if form > 1 || f[verdict].Is("pending") {
		return false
	}
	null := formats.Value{Kind: formats.Null}
	row.Replace(f[verdict], formats.Text("pending"))
	for _, field := range []int{reason, result, duration, contentHash} {
		row.Replace(f[field], null)
	}
	if form == 0 {
		digest := new(hasher).content(row, none)
		row.Replace(f[contentHash], formats.Text(string(digest[:])))
	}
	return true
}
