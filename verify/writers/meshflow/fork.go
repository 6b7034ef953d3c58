package meshflow

import (
	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

// Fork does what the writer's own fork does to a row: it changes the run and
// prefixes the step_id with it, and leaves the hashes and metadata as they are.
func (Writer) Fork(row *ledger.Row, run string) {
	row.Replace(row.Fields[stepID], formats.Text(run+"-"+string(row.Fields[stepID].Text)))
	row.Replace(row.Fields[runID], formats.Text(run))
}
