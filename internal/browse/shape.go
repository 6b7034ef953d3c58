package browse

import (
	"bytes"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// shaper turns rows into the records of a copy.
type shaper struct {
	*plan
	source *Ledger
	repair func(*ledger.Row, *ledger.Entry)
	record formats.Record
	loaded []formats.Value
	fields []*field.Field // at each place in the last record, which the next will repeat
}

func (l *Ledger) newShaper(p *plan) *shaper {
	return &shaper{plan: p, source: l, repair: l.repairer().Row}
}

// shape gives the stored values, but for those that were repaired or edited, and those that the copy holds otherwise.
func (s *shaper) shape(row *ledger.Row, e *ledger.Entry) *formats.Record {
	if !row.Table.Traits().Tabular && !s.unpack && s.edit == nil && !s.Container.Traits().Tabular {
		row.Restore(0)
		return row.Record
	}
	s.loaded = append(s.loaded[:0], row.Items...)
	// A guarding apostrophe stays: to drop it would hide a doubt.
	if !s.source.Names(finding.FormulaGuard, row.Index) {
		s.repair(row, e)
	}
	if s.edit != nil {
		s.edit(row)
	}
	s.record.Value = formats.Value{Kind: formats.Object, Items: append(s.record.Items[:0], row.Items...)}
	changed := row.Repaired()
	row.Restore(0)
	for i := range s.record.Items {
		v := &s.record.Items[i]
		f := s.fieldAt(i, row)
		// A known writer's JSON has real objects, where its tables have text. A recipe may hash that text.
		parsed := f.JSON && !s.Container.Traits().Tabular && row.Description.Recipe == "" ||
			s.untabled && (f.JSON || f.Flag)
		switch {
		case s.unpack && isStorage(f):
			v.Kind = formats.Absent
		case changed && (v.Kind != s.loaded[i].Kind || !bytes.Equal(v.Text, s.loaded[i].Text)):
		case v.Kind == formats.Null && (f.NullIsAbsent || s.untabled):
			v.Kind = formats.Absent
		case !s.unpack && !parsed:
			*v = row.Items[i]
		}
		if v.Kind == formats.Bool && !f.Flag && s.Container.Traits().Pages {
			v.Kind = formats.String // as 0 or 1 it would pass for a number
		}
	}
	return &s.record
}

func (s *shaper) fieldAt(place int, row *ledger.Row) *field.Field {
	if place == len(s.fields) {
		s.fields = append(s.fields, &row.Description.Others)
	}
	if name := row.Items[place].Name; s.fields[place].Name != string(name) {
		s.fields[place] = fieldOf(row.Description, name)
	}
	return s.fields[place]
}
