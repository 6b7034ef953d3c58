package ledger

import (
	"strconv"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
)

// ID is the writer's name for the record, or its position if it has none that can be shown.
func (r *Row) ID() string {
	if id := field.Identifier(r.Role(field.RoleID)); id != "" || r.Position == 0 {
		return id
	}
	return strconv.Itoa(r.Position)
}

// Run returns the text that tells the record's run from others. Some writers take any JSON value as its id.
func (r *Row) Run() []byte { return formats.CellText(r.Role(field.RoleRun)) }

// RunID is that text, or "" if it cannot be shown.
func (r *Row) RunID() string {
	if r.Role(field.RoleRun).Kind == formats.Blob {
		return "" // in hex, a person's name would pass the search for it
	}
	return field.Identifier(&formats.Value{Kind: formats.String, Text: r.Run()})
}

// Place says where a person finds the record in its file.
func (r *Row) Place() string { return r.Table.Place(r.Index-r.base, r.Record) }

// name completes the findings of stage two, which knew only summaries.
func (c *Chain) name(findings []*finding.Finding) error {
	unnamed := map[int][]*finding.Finding{}
	for _, f := range findings {
		if f.Index() < 0 {
			continue
		}
		f.Position = c.Position(f.Index())
		if f.Place == "" {
			unnamed[f.Position] = append(unnamed[f.Position], f)
		} else if f.Record == "" {
			f.Record = strconv.Itoa(f.Position)
		}
		for _, part := range c.Parts {
			if len(c.Parts) > 1 && f.Index() >= part.First && f.Index() < part.First+part.Count {
				f.Ledger = part.Table.File.Path
			}
		}
	}
	if len(unnamed) == 0 {
		return nil
	}
	return c.Revisit(func(position int) bool { return unnamed[position] != nil }, func() Visitor {
		return Visitor{Row: func(row *Row, _ *Entry) {
			for _, f := range unnamed[row.Position] {
				f.Record, f.Place = row.ID(), row.Place()
				if f.Code.Explain().Gap && f.Stored == "" {
					f.Stored = field.Digest(row.Role(field.RoleLink))
				}
			}
		}}
	})
}
