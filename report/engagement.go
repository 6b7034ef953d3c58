package report

import (
	_ "embed" // for the template
	"fmt"
	"path/filepath"

	"ledgerproof/internal/form"
	"ledgerproof/verify"
)

// EngagementTemplate is an empty engagement file, with comments.
//
//go:embed engagement.yaml
var EngagementTemplate string

// Date is a calendar day, written as 2026-03-31, or empty.
type Date = form.Date

// Engagement holds what people declare. Nothing checks it.
type Engagement struct {
	ReportID         string    `json:"report_id,omitempty"`
	Addressee        string    `json:"addressee,omitempty"`
	Purpose          string    `json:"purpose,omitempty"`
	ResponsibleParty string    `json:"responsible_party,omitempty"`
	Period           Days      `json:"period,omitzero"`
	Preparer         SignOff   `json:"preparer,omitzero"`
	Reviewer         SignOff   `json:"reviewer,omitzero"`
	Independence     string    `json:"independence,omitempty"`
	Custody          Custody   `json:"custody,omitzero"`
	Reference        Reference `json:"reference,omitzero"`
	Scope            `json:"-"`
}

// Days is a span of days in UTC, both included.
type Days struct {
	From Date `json:"from"`
	To   Date `json:"to"`
}

// SignOff says who did a job, and when.
type SignOff struct {
	Name string `json:"name,omitempty"`
	Date Date   `json:"date,omitempty"`
}

// Custody says how the files reached the preparer.
type Custody struct {
	ExportedBy string `json:"exported_by,omitempty"`
	System     string `json:"system,omitempty"`
	Query      string `json:"query,omitempty"`
	ExportedOn Date   `json:"exported_on,omitempty"`
	HeldBy     string `json:"held_by,omitempty"`
}

// Reference says where an expected count or head came from.
type Reference struct {
	Source string `json:"source,omitempty"`
	Date   Date   `json:"date,omitempty"`
}

// ReadEngagement reads an engagement file, in YAML or JSON.
func ReadEngagement(path string) (e Engagement, err error) {
	if err := form.Read(path, &e); err != nil {
		return e, err
	}
	if (e.Period.From == "") != (e.Period.To == "") {
		return e, fmt.Errorf("%s: the period needs both from and to", path)
	}
	if e.Period.To < e.Period.From {
		return e, fmt.Errorf("%s: the period ends before it starts", path)
	}
	if err := e.resolve(filepath.Dir(path)); err != nil {
		return e, fmt.Errorf("%s: %w", path, err)
	}
	return e, nil
}

func (e *Engagement) period() *verify.Period {
	if e.Period.From == "" || e.Period.To < e.Period.From {
		return nil
	}
	return &verify.Period{From: e.Period.From.Time(), To: e.Period.To.Time().AddDate(0, 0, 1)}
}
