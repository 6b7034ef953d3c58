package recipe_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
)

func TestPlainCases(t *testing.T) { casetest.Run(t, "plain") }

func TestCasesOfOtherWriters(t *testing.T) { casetest.Run(t, "others") }

func TestALinkToNoRecordBreaksTheChain(t *testing.T) {
	lines := slices.Delete(casetest.Lines(t, "samples/plain.jsonl"), 4, 5)
	casetest.Want(t, verify.Options{}, casetest.WriteLines(t, lines), "broken-link@5")
}

func TestALinkToNoRecordIsADoubtWithoutAPreimage(t *testing.T) {
	// No built-in recipe has these names, and no search finds the text that was hashed.
	var lines [][]byte
	for i, line := range casetest.Lines(t, "samples/plain.jsonl") {
		_, hashes, _ := bytes.Cut(line, []byte(`"prev_hash"`))
		hashes = bytes.Replace(hashes, []byte(`"hash"`), []byte(`"digest"`), 1)
		lines = append(lines, fmt.Appendf(nil, `{"note": "step %d", "parent"%s`, i, hashes))
	}
	casetest.Want(t, verify.Options{}, casetest.WriteLines(t, lines), "recipe-unknown")
	lines = slices.Delete(lines, 4, 5)
	casetest.Want(t, verify.Options{}, casetest.WriteLines(t, lines), "recipe-unknown", "missing-parent@5")
}
