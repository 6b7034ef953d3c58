package app

import (
	"fmt"
	"strings"

	"ledgerproof/anonymize"
	"ledgerproof/formats"
	"ledgerproof/internal/words"
)

// Match is one wording in which identifiers occur, for an officer to look over before an erasure.
type Match struct {
	// Key is what excludes it, or takes its object or row whole.
	Key string `json:"key"`
	// Identifiers say which match here, such as "identifier 2".
	Identifiers []string `json:"identifiers"`
	Before      string   `json:"before"`
	Text        string   `json:"text"`
	After       string   `json:"after"`
	Encodings   []string `json:"encodings,omitempty"`
	Count       int      `json:"count"`
	// Places are the first few where it occurs.
	Places []MatchPlace `json:"places"`
}

// MatchPlace is a record or row, with the values in the innermost object or row that has the match.
type MatchPlace struct {
	Place  string   `json:"place"`
	Beside []string `json:"beside"`
}

func (j *copyJob) noteMatches(result *Erasure, found *anonymize.Matches) {
	for _, key := range found.Excluded {
		j.metKeys[key] = true
	}
	for _, distinct := range found.Distinct {
		j.metKeys[distinct.Key] = true
		if j.DryRun {
			result.Matches = append(result.Matches, j.describeMatch(distinct))
		}
	}
}

func (j *copyJob) describeMatch(distinct *anonymize.DistinctMatch) Match {
	m := Match{
		Key:       distinct.Key,
		Before:    distinct.Before,
		Text:      distinct.Text,
		After:     distinct.After,
		Encodings: distinct.Encodings,
		Count:     distinct.Count,
	}
	for _, line := range distinct.Lines {
		name := fmt.Sprint("identifier ", line)
		if j.cases != nil {
			index, own := anonymize.CaseOfLine(j.cases, line)
			name = fmt.Sprintf("identifier %d of case %s", own, j.cases[index].Request.Case)
		}
		m.Identifiers = append(m.Identifiers, name)
	}
	for _, p := range distinct.Places {
		place := fmt.Sprintf("record %s (position %s)", p.Record, words.Thousands(p.Position))
		if p.Position == 0 {
			place = p.Place + " of the table " + p.Table
		}
		m.Places = append(m.Places, MatchPlace{place, membersOf(&p.Holder)})
	}
	return m
}

// membersOf words the start of each value that could describe a person, which a hash or a flag does not.
func membersOf(holder *formats.Value) (members []string) {
	const most, longest, shortestHash = 30, 60, 32
	for i := range holder.Items {
		item := &holder.Items[i]
		text := strings.ToValidUTF8(string(formats.CellText(item)), "?")
		isHash := len(text) >= shortestHash && strings.Trim(text, "0123456789abcdef-") == ""
		if isHash || item.Empty() || item.Kind == formats.Bool || text == "{}" || text == "[]" {
			continue
		}
		if len(members) == most {
			return append(members, "…")
		}
		if start := fmt.Sprintf("%.*s", longest, text); start != text {
			text = start + "…"
		}
		members = append(members, strings.TrimPrefix(string(item.Name)+": "+text, ": "))
	}
	return members
}
