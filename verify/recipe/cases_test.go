package recipe_test

import (
	"slices"
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
	"ledgerproof/verify/recipe"
)

func TestALinkToNoRecordBreaksTheChain(t *testing.T) {
	lines := slices.Delete(casetest.Lines(t, "samples/plain.jsonl"), 4, 5)
	casetest.Want(t, verify.Options{}, casetest.WriteLines(t, lines), "broken-link@5")
}

func TestALinkToNoRecordIsADoubtWithoutAPreimage(t *testing.T) {
	const linksOnly = `{"recipe": 1, "name": "links-only", "link": "prev_hash", "hash": {"field": "hash"}}`
	writer, err := recipe.Parse([]byte(linksOnly))
	if err != nil {
		t.Fatal(err)
	}
	options, lines := verify.Options{Writer: writer}, casetest.Lines(t, "samples/plain.jsonl")
	casetest.Want(t, options, casetest.WriteLines(t, lines), "recipe-unknown")
	lines = slices.Delete(lines, 4, 5)
	casetest.Want(t, options, casetest.WriteLines(t, lines), "recipe-unknown", "missing-parent@5")
}
