package resave_test

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
)

func TestATextExportThatASpreadsheetSaved(t *testing.T) {
	var saved bytes.Buffer
	w := csv.NewWriter(&saved)
	for line := range strings.Lines(string(casetest.Read(t, "cases/handover/psql-text.txt"))) {
		_ = w.Write(strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	w.Flush()
	result, err := verify.Files(verify.Options{}, casetest.Write(t, "saved.csv", saved.Bytes()))
	if err != nil || result.Verdict != "inconclusive" {
		t.Fatalf("got %+v, %v", result, err)
	}
}
