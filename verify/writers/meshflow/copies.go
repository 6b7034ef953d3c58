package meshflow

import (
	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// likeness is what a fork's copy must share with its source.
type likeness struct {
	source        compact.Tag // the step_id that a copy names
	fields, texts compact.Tag
}

// checkCopies compares each copy with its source, where that is in the file.
func (c *chainCheck) checkCopies() error {
	if c.Count(forkCopy) == 0 {
		return nil
	}
	rows := new(compact.Column[likeness])
	err := c.Revisit(nil, func() ledger.Visitor {
		var text []byte
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			l := rows.At(row.Position)
			l.source, text = compact.TagOf(copiedStep(row)), text[:0]
			for _, field := range []int{entryHash, prevHash, nodeID, verdict, blocked, timestamp} {
				text = formats.AppendJSON(text, row.Fields[field])
			}
			l.fields, text = compact.TagOf(text), text[:0]
			for _, field := range []int{inputTask, outputContent} {
				text = formats.AppendString(text, first200(row.Fields[field].Text), formats.EscapeLeast)
			}
			l.texts = compact.TagOf(text)
		}}
	})
	withStep := compact.NewLookup(c.Len(), func(position int) compact.Tag { return c.At(position).ID })
	for position := 1; position <= c.Len(); position++ {
		if !c.At(position).Has(forkCopy) {
			continue
		}
		own := rows.At(position)
		source := withStep.First(own.source)
		if source == 0 {
			continue
		}
		redacted := c.At(position).Has(ledger.IsRedacted) || c.At(source).Has(ledger.IsRedacted)
		if other := rows.At(source); own.fields != other.fields || !redacted && own.texts != other.texts {
			c.Report(position, finding.CopyDiffers, "The copy differs from its source at position %d.", source)
		}
	}
	return err
}
