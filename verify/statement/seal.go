package statement

import (
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
)

// Sealed is the predicate of SealType. The digests follow the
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

	// The rest is new in version 2, and lets a later period follow.

	// Number is the highest sequence number, and Ends counts the open ends that follow the records in the table.
	Number int64 `json:"number,omitzero"`
	Ends   int   `json:"ends,omitzero"`
	// From and To are the earliest and the latest date of a record, in UTC.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Newest has a position and its day since 1970 for each record that is from a later day than all before it.
	Newest [][2]int `json:"newest,omitempty"`
	// StartsLater is set if an earlier seal accounted for the records before the first.
	StartsLater bool `json:"startsLater,omitzero"`
	// Earlier is the line of periods that this one continues, the oldest first.
	Earlier []Period `json:"earlier,omitempty"`
}

// Period is one seal in a line of seals.
type Period struct {
	Fingerprint string    `json:"fingerprint"`
	Sealed      time.Time `json:"sealed"`
	Records     int       `json:"records"`
	From        string    `json:"from,omitempty"`
	To          string    `json:"to,omitempty"`
}

// String words the period for people.
func (p Period) String() string {
	text := words.Plural(p.Records, "record")
	if p.From != "" {
		text += " from " + p.From + " to " + p.To
	}
	return text + ", sealed on " + p.Sealed.UTC().Format(time.DateOnly) + "."
}
