package formats

import "testing"

func TestAFormulaIsGuardedBehindWhiteSpace(t *testing.T) {
	for text, want := range map[string]bool{
		"=1": true, "\t=1": true, " \r\n@A1": true, "\u00a0+A1": true, "\u200b-A1": true,
		" -5": false, " a=1": false, " ": false,
	} {
		if got := needsGuard(new(Text(text))); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
