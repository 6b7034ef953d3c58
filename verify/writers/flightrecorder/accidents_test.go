package flightrecorder_test

import (
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
)

func TestOutcomeWrittenByAnOlderVersion(t *testing.T) {
	const outcome = "UPDATE audit_log SET policy_verdict = 'allowed', result = 'ok' WHERE id = 3"
	file := casetest.AfterSQL(t, "cases/flightrecorder/pending-at-seal.db", outcome)
	casetest.Want(t, verify.Options{}, file, "outcome-unhashed@3")
}
