package statement

import (
	"time"

	"ledgerproof/formats"
	"ledgerproof/verify/finding"
)

// Sealed is the predicate of ledger.SealType. The digests follow the
// envelope as its "table" member, so that a seal can be streamed.
type Sealed struct {
	Time    time.Time `json:"time"`
	Program string    `json:"program"`
	Writer  string    `json:"writer"`
	// Recipe is the text of the recipe that the ledger was read by.
	Recipe    string            `json:"recipe,omitempty"`
	Inferred  bool              `json:"inferred,omitzero"`
	Container formats.Container `json:"container"`
	Verdict   finding.Verdict   `json:"verdict"`
	// Doubts are those that the ledger had when it was sealed.
	Doubts  []finding.Tally `json:"doubts"`
	Records int             `json:"records"`
	Head    string          `json:"head,omitempty"`
	Salt    []byte          `json:"salt"`
	// Fields are the writer's fields that the export had, and Others salted tags of
	// the names of further members. Others is not complete if OthersCapped is set.
	Fields       []string `json:"fields"`
	Others       []string `json:"others"`
	OthersCapped bool     `json:"othersCapped,omitzero"`
	// Table is the SHA-256 of the table's base64 text.
	Table string `json:"table"`
}
