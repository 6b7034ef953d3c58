package report

import (
	"bytes"
	"compress/zlib"
	"io"
	"regexp"
	"testing"

	"ledgerproof/verify"
)

func TestEveryPageRestoresTheGraphicsStatesThatItSaves(t *testing.T) {
	pdf := signed(t, reportOn(t, Settings{}, verify.Options{}, editedSample)).PDF
	pages := regexp.MustCompile(`(?s)/Type /Page\n.*?stream\n`).FindAllIndex(pdf, -1)
	if len(pages) < 2 {
		t.Fatalf("found %d pages", len(pages))
	}
	text := regexp.MustCompile(`(?s)\((\\.|[^\\)])*\)`)
	for i, at := range pages {
		content := must(io.ReadAll(must(zlib.NewReader(bytes.NewReader(pdf[at[1]:])))(t)))(t)
		operators := map[string]int{}
		for word := range bytes.FieldsSeq(text.ReplaceAll(content, nil)) {
			operators[string(word)]++
		}
		if operators["q"] != operators["Q"] {
			t.Errorf("page %d saves the state %d times and restores it %d times", i+1, operators["q"], operators["Q"])
		}
	}
}
