// Package proofchain verifies the ProofChain of the npm package @claude-flow/guidance.
//
// An envelope's signature is the HMAC-SHA256 of the rest of it as JavaScript's
// JSON, with the members in the order of the schema. With the key "k",
//
//	{"envelopeId":"f43ce04d-84de-4d59-856b-286e24726c82","runEventId":"e1","timestamp":"2026-05-11T08:00:00.000Z","contentHash":"63093a9686c2f45781c5a3d47498fd046c70160f71dc6b96d42cbdaaef8e4278","previousHash":"0000000000000000000000000000000000000000000000000000000000000000","toolCallHashes":{"b":"091222c0d3e8c8cbcf5e13ad534a646e3621c932be4c38d3470e5834ac2146eb"},"guidanceHash":"g1","memoryLineage":[{"key":"é<","namespace":"n","operation":"write","hash":"h"}],"metadata":{"agentId":"unknown","sessionId":"unknown"}}
//
// gives eefbb7760912a3f65c43e4a8b9b2d6a4e066b93caf7b460a0bfc210e8ccf7771.
//
// previousHash is the contentHash of the envelope before. contentHash is the
// hash of a run event that is stored elsewhere (events.go), so the last one
// says nothing about the history.
package proofchain

import (
	"errors"
	"strings"
	"sync"

	"ledgerproof/formats"
	"ledgerproof/internal/ask"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rules"
)

// Writer is ProofChain.
type Writer struct{}

// The fields, in the order of the schema.
const (
	_ = iota // envelopeId
	runEventID
	_ // timestamp
	_ // contentHash
	_ // previousHash
	toolCallHashes
	guidanceHash
	_ // memoryLineage
	signature
)

var description = sync.OnceValue(func() *ledger.Description {
	return (&ledger.Description{
		Name: "proofchain", Title: "ProofChain", Table: "envelopes", RunName: "session", NativeJSON: true,
		Limits: []string{
			"Whoever has the key to verify can also sign, and can rebuild envelopes while count, head, " +
				"events and anchors still match.",
			"Envelopes cut from between two equal contentHash values leave no trace.",
			"Tool calls are stored only as hashes, which cannot be recomputed from an export.",
			"contentHash is recomputed only if the run events are given, " +
				"and covers nothing inside an event's diffSummary, testResults or violations.",
		},
	}).FromSchema()
})

// Name returns "proofchain".
func (Writer) Name() string { return "proofchain" }

// Describe returns the description.
func (Writer) Describe() *ledger.Description { return description() }

// Recognise knows the export object, and envelopes in any container.
func (Writer) Recognise(t *formats.Table, sample []formats.Record) bool {
	return isExport(t) && len(sample) == 0 || ledger.CountNames(t, sample, "envelopeId", "runEventId", "contentHash",
		"previousHash", "toolCallHashes", "guidanceHash", "memoryLineage") >= 5
}

// isExport tells the writer's own export, which holds the whole chain, from what an application saved.
func isExport(t *formats.Table) bool { return t.Traits().Document && t.Name == "envelopes" }

// Start begins a check.
func (Writer) Start(chain *ledger.Chain, given ledger.Given) (ledger.Checker, error) {
	c := &checker{Chain: chain, given: given}
	c.keys, c.events = given.Take(ask.Key).Keys, given.Take(ask.Events).File
	return c, nil
}

type checker struct {
	*ledger.Chain
	given  ledger.Given
	keys   [][]byte
	events *formats.File
	names  compact.Column[eventName] // filled only with events
	slice  bool
}

var genesis = compact.TagOf([]byte(strings.Repeat("0", 64)))

// CheckChain is stage two.
func (c *checker) CheckChain() error {
	for _, part := range c.Parts {
		if version, _ := part.Table.File.Wrapper.Get("version").Int(); isExport(part.Table) && version != 1 {
			return errors.New("the export's version is not 1, the only one that is known; ask which writer made it")
		}
	}
	c.checkSignatures()
	c.checkLinks()
	c.HeadCovers = "A head pins one run event, that of the last envelope, and nothing else of any envelope."
	if err := rules.ReportRepeats(c.Chain, "envelopeId"); err != nil {
		return err
	}
	if err := c.checkEvents(); err != nil {
		return err
	}
	return c.checkAnchors()
}

func (c *checker) checkSignatures() {
	p := finding.Procedure{Name: "Recompute each signature",
		Tested:  c.CountStatus(ledger.Matches, ledger.MatchesInPart, ledger.Differs),
		Formula: "signature = HMAC-SHA256(key, the envelope without its signature, as JavaScript's JSON).",
		Codes: []finding.Code{finding.SignatureMismatch, finding.KeyMissing, finding.NoHashHolds,
			finding.ExportAltered, finding.FormulaGuard}}
	switch {
	case c.Len() == 0:
	case c.keys == nil:
		p.Skipped = "No key was given."
		c.Report(0, finding.KeyMissing, "The envelopes are signed with a key, and none was given.")
	case c.CountStatus(ledger.Matches) == 0:
		c.Withdraw(finding.SignatureMismatch, finding.ExportAltered)
		c.Report(0, finding.NoHashHolds,
			"No signature holds under the given key: it is the wrong key, or every envelope was edited.")
	}
	c.Procedures = append(c.Procedures, p)
}

func (c *checker) checkLinks() {
	whole, previous := isExport(c.Table()) && !c.Past.Known, genesis
	for position := 1; position <= c.Len(); position++ {
		switch e := c.At(position); {
		case e.Link == previous:
		case !whole && position == 1:
			c.slice = true
			c.Report(position, finding.Slice,
				"The first previousHash is not zeros, so the start of the chain is missing.")
		case !whole && e.Link == genesis:
			c.Report(position, finding.Restart, "previousHash is zeros again.")
		case position == 1:
			c.Report(position, finding.BrokenLink, "The export's first previousHash is not zeros.")
		default:
			c.Report(position, finding.BrokenLink, "previousHash is not the contentHash of the envelope before.")
		}
		previous = c.At(position).Hash
	}
	c.Procedures = append(c.Procedures, finding.Procedure{Name: "Follow each link", Tested: c.Len(),
		Formula: "previousHash is the contentHash of the envelope before, or 64 zeros. Each envelopeId occurs once.",
		Codes: []finding.Code{finding.BrokenLink, finding.Slice, finding.Restart, finding.DuplicateRecord,
			finding.NewestFirst}})
}
