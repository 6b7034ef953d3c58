package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ledgerproof/verify/finding"
	"ledgerproof/verify/statement"
)

func masked(position int) string { return "#" + strconv.Itoa(position) }

// runMasks numbers runs as they are first met, so that a run has one name in the whole report.
type runMasks map[string]string

func (m runMasks) of(id string) string {
	if id != "" && m[id] == "" {
		m[id] = "run " + masked(len(m)+1)
	}
	return m[id]
}

func (r *Report) mask() {
	runs := runMasks{}
	for i, l := range r.Result.Ledgers {
		if l.Records > 0 {
			l.First, l.Last = masked(1), masked(l.Records)
		}
		if l.Population != nil {
			for _, run := range l.Population.Runs {
				run.ID = runs.of(run.ID)
			}
		}
		for j := range r.records[i] {
			record := &r.records[i][j]
			record.id, record.run = masked(record.position), runs.of(record.run)
		}
	}
	maskFindings(r.Result.Findings)
	for i := range r.Erasures {
		maskAttestation(&r.Erasures[i].Attestation, runs)
	}
}

// namedItem matches a message that starts with a number and an id, as in "Anchor 3 (id) ".
var namedItem = regexp.MustCompile(`(?s)^(\pL+ \d+) \(.*\) `)

func maskFindings(findings []finding.Finding) {
	for i := range findings {
		f := &findings[i]
		id := f.Record
		f.Record = ""
		if f.Position > 0 {
			f.Record = masked(f.Position)
		}
		f.Message = namedItem.ReplaceAllString(f.Message, "$1 ")
		// A short id or a row number would also match innocent words and counts.
		if len(id) >= 4 && strings.Trim(id, "0123456789") != "" {
			f.Message = strings.ReplaceAll(f.Message, id, "(masked)")
		}
	}
}

// maskAttestation copies what it changes: the attestation is the caller's.
func maskAttestation(a *statement.Attestation, runs runMasks) {
	a.Findings, a.Changes.Runs = slices.Clone(a.Findings), slices.Clone(a.Changes.Runs)
	maskFindings(a.Findings)
	for i := range a.Changes.Runs {
		scope := &a.Changes.Runs[i]
		for j := range a.Findings {
			if f := &a.Findings[j]; len(scope.Run) >= 4 {
				f.Message = strings.ReplaceAll(f.Message, scope.Run, runs.of(scope.Run))
			}
		}
		scope.Run = runs.of(scope.Run)
	}
	if a.Declared != nil {
		a.Declared = new(*a.Declared)
		a.Declared.Runs = slices.Clone(a.Declared.Runs)
		for i, id := range a.Declared.Runs {
			a.Declared.Runs[i] = runs.of(id)
		}
	}
}
