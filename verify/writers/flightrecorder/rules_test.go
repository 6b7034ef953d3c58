package flightrecorder_test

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

// honestDB has the ids 1 to 14.
const honestDB = "samples/flightrecorder.db"

func TestCases(t *testing.T) { casetest.Run(t, "flightrecorder") }

func wantAfter(t *testing.T, statements string, findings ...string) *verify.Result {
	t.Helper()
	return casetest.Want(t, verify.Options{}, casetest.AfterSQL(t, honestDB, statements), findings...)
}

func TestTheCounterEqualsTheHighestID(t *testing.T) {
	wantAfter(t, "DELETE FROM audit_log WHERE id = 14", "counter-mismatch")
	wantAfter(t, "UPDATE sqlite_sequence SET seq = 13", "counter-mismatch")
}

func TestTheTableHasNoTrigger(t *testing.T) {
	wantAfter(t, "CREATE TRIGGER guard BEFORE DELETE ON audit_log BEGIN SELECT RAISE(ABORT, 'no'); END", "table-altered")
}

func TestALinkToNoRowWithNoIDMissingIsADoubt(t *testing.T) {
	wantAfter(t, `DELETE FROM audit_log WHERE id = 13;
		UPDATE audit_log SET id = 13 WHERE id = 14;
		UPDATE sqlite_sequence SET seq = 13`, "missing-parent@13")
}

func TestEntryHashIsRecomputed(t *testing.T) {
	// Nothing links to the last row, and its content_hash still matches.
	forged := strings.Repeat("ab", 32)
	result := wantAfter(t, "UPDATE audit_log SET entry_hash = '"+forged+"' WHERE id = 14", "hash-mismatch@14")
	if matching := result.Ledgers[0].Holding; matching != 13 {
		t.Errorf("%d rows match, want 13", matching)
	}
}

func TestContentHashIsRecomputed(t *testing.T) {
	wantAfter(t, "UPDATE audit_log SET violation_reason = 'another' WHERE id = 3", "hash-mismatch@3")
}

func TestATraceIDOccursOnce(t *testing.T) {
	// The copy of the last row gets the next id and is chained, as the writer would chain it.
	records := casetest.Records(t, "cases/flightrecorder/sqlite340.json")
	last := records[len(records)-1]
	twin := maps.Clone(last)
	twin["id"] = len(records) + 1
	twin["previous_hash"] = last["entry_hash"]
	text := ""
	for _, name := range strings.Fields("previous_hash trace_id timestamp agent_id tool_name tool_args") {
		text += fmt.Sprint(twin[name], ":")
	}
	twin["entry_hash"] = fmt.Sprintf("%x", sha256.Sum256([]byte(text+"pending")))
	file := casetest.WriteJSON(t, slices.Concat(records, []casetest.Record{twin}))
	casetest.Want(t, verify.Options{}, file, fmt.Sprint("duplicate-record@", len(records)+1))
}
