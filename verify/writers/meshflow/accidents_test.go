package meshflow_test

import (
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
)

// Two runs take turns in this ledger's first rows: 1, 3 and 5 are of one.
const interleaved = "browse/meshflow-per-run.db"

func TestForkIntoARunThatExists(t *testing.T) {
	const fork = `CREATE TEMP TABLE copies AS SELECT * FROM step_records WHERE id IN (1, 3);
		UPDATE copies SET id = NULL, run_id = (SELECT run_id FROM step_records WHERE id = 20);
		UPDATE copies SET step_id = run_id || '-' || step_id;
		INSERT INTO step_records SELECT * FROM copies;`
	casetest.Want(t, verify.Options{}, casetest.AfterSQL(t, interleaved, fork), "fork-copy@21", "fork-copy@22")
	casetest.Want(t, verify.Options{}, casetest.AfterSQL(t, interleaved, fork+"UPDATE step_records SET verdict = 'x' WHERE id = 22"),
		"fork-copy@21", "fork-copy@22", "copy-differs@22")
	const renamed = "UPDATE step_records SET step_id = run_id || '-' || step_id, verdict = 'x' WHERE id = 20"
	casetest.Want(t, verify.Options{}, casetest.AfterSQL(t, interleaved, renamed), "copy-differs@20")
}

func TestLostRecordIsADoubtOnlyInALargeLedger(t *testing.T) {
	const lose = "DELETE FROM step_records WHERE id = 3;"
	casetest.Want(t, verify.Options{}, casetest.AfterSQL(t, interleaved, lose), "gap@3", "broken-link@4")
	const large = "UPDATE step_records SET id = 90000 WHERE id = 20; UPDATE sqlite_sequence SET seq = 90000;"
	casetest.Want(t, verify.Options{}, casetest.AfterSQL(t, interleaved, lose+large), "gap@3", "id-reused@4", "gap@19")
	const loseMore = "DELETE FROM step_records WHERE id = 4;"
	casetest.Want(t, verify.Options{}, casetest.AfterSQL(t, interleaved, lose+loseMore+large),
		"gap@3", "broken-link@3", "broken-link@4", "gap@18")
}

func TestSealedIDThatIsDrawnAgain(t *testing.T) {
	seal := casetest.TrustedSeal(t, verify.Options{}, casetest.Copy(t, interleaved))
	// This is the worked example in the comment of the package.
	const example = `INSERT OR REPLACE INTO step_records (run_id, step_id, node_id, node_kind, input_task, output_content, verdict, timestamp, entry_hash)
		VALUES ('refund-17', '3fa85f64', 'check_policy', 'python', 'Refund for Zoë: "kettle" <cracked>', 'OK 👍' || char(10), 'commit',
		'2026-07-01T09:30:00.250000+00:00', '8da025c09570088412cd48c300d9307b847227ec0b43bfaa0fd880e058196893');`
	casetest.Want(t, verify.Options{Seal: seal}, casetest.AfterSQL(t, interleaved, example))

	// A redacted run keeps its links whatever its ids are, so it can lend the id.
	const lend = `UPDATE step_records SET input_task = '[REDACTED]', output_content = '[REDACTED]', step_id = '3fa85f64' WHERE id = 1;`
	seal = casetest.TrustedSeal(t, verify.Options{}, casetest.AfterSQL(t, interleaved, lend))
	casetest.Want(t, verify.Options{Seal: seal}, casetest.AfterSQL(t, interleaved, lend+example), "gap@1", "id-reused@2", "id-reused@20")
}
