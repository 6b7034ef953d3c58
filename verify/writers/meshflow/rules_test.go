package meshflow_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
)

const (
	perRunJSON  = "samples/meshflow.json"
	perRunDB    = "browse/meshflow-per-run.db"
	batchedJSON = "cases/meshflow/batched-first-run-json.json"
	// batchedDB has 20 rows. Its last batch is the ids 16 to 20, and the one before it 14 and 15.
	batchedDB = "samples/meshflow.db"
)

var otherHash = strings.Repeat("ab", 32)

func TestCases(t *testing.T) { casetest.Run(t, "meshflow") }

// rehash does what a forger would. It is right only for short ASCII texts.
func rehash(r casetest.Record) {
	text := fmt.Sprintf(`{"blocked": %t`, fmt.Sprint(r["blocked"]) == "1")
	for _, name := range strings.Fields("input_task node_id output_content prev_hash run_id step_id timestamp verdict") {
		text += fmt.Sprintf(`, %q: %q`, name, r[name])
	}
	r["entry_hash"] = fmt.Sprintf("%x", sha256.Sum256([]byte(text+"}")))
}

func want(t *testing.T, file string, findings ...string) {
	t.Helper()
	casetest.Want(t, verify.Options{}, file, findings...)
}

func TestALinkToNoRecordBreaksItsRun(t *testing.T) {
	records := slices.Delete(casetest.Records(t, perRunJSON), 2, 3)
	want(t, casetest.WriteJSON(t, records), "broken-link@3")
	// Without metadata the rows may be batched ones, whose parents are in other runs.
	want(t, casetest.WriteJSON(t, casetest.Without("metadata", records)), "slice@3")
}

func TestARecordLinksToTheOneBeforeItInItsBatch(t *testing.T) {
	// A proof's leaf leaves the link out, so the proof still leads to its root.
	records := casetest.Records(t, batchedJSON)
	last := records[len(records)-1]
	last["prev_hash"] = otherHash
	rehash(last)
	want(t, casetest.WriteJSON(t, records), "broken-link@9")
}

func TestARecordComesAfterTheOneBeforeItInItsBatch(t *testing.T) {
	records := casetest.Without("id", casetest.Records(t, batchedJSON))
	want(t, casetest.WriteJSON(t, records))
	records[1], records[2] = records[2], records[1]
	want(t, casetest.WriteJSON(t, records), "broken-link@2")
}

func withProof(t *testing.T, member, value, where string) string {
	const update = "UPDATE step_records SET metadata = json_set(metadata, '$.merkle_proof.%s', '%s') WHERE %s"
	return casetest.AfterSQL(t, batchedDB, fmt.Sprintf(update, member, value, where))
}

func TestMasterRootFollowsFromTheBatchBefore(t *testing.T) {
	want(t, withProof(t, "master_root", otherHash, "id >= 16"), "proof-mismatch@16")
}

func TestMasterRootIsTheSameInAWholeBatch(t *testing.T) {
	want(t, withProof(t, "master_root", otherHash, "id = 20"), "proof-mismatch@20")
}

func TestMasterRootMayStartAfreshAfterAReopening(t *testing.T) {
	records := casetest.Records(t, batchedJSON)
	for _, record := range records[3:] {
		proof := record["metadata"].(map[string]any)["merkle_proof"].(map[string]any)
		proof["master_root"] = fmt.Sprintf("%x", sha256.Sum256([]byte(proof["batch_root"].(string))))
	}
	want(t, casetest.WriteJSON(t, records))
}

func TestAProofLeadsToItsBatchRoot(t *testing.T) {
	want(t, withProof(t, "proof[0]", otherHash, "id = 17"), "proof-mismatch@17")
}

func TestACounterAboveTheHighestIDIsAGapAtTheEnd(t *testing.T) {
	want(t, casetest.AfterSQL(t, perRunDB, "DELETE FROM step_records WHERE id >= 19"), "gap")
}

func TestAStepIDOccursOnce(t *testing.T) {
	// The copy starts a run of its own, so that its empty link is in order.
	records := casetest.Without("id", casetest.Records(t, perRunJSON))
	twin := maps.Clone(records[0])
	twin["run_id"] = "another-run"
	rehash(twin)
	want(t, casetest.WriteJSON(t, append(records, twin)), "duplicate-record@9")
}
