package main

import (
	"bytes"
	"testing"
)

func TestNoticesCoverWhatIsLinkedAndNoMore(t *testing.T) {
	text, err := notices("../..")
	if err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]bool{
		"\nGo go1.":                       true,
		"\ngithub.com/urfave/cli/v2 v":    true,
		"\ngithub.com/ncruces/go-sqlite3": true,
		"SIL OPEN FONT LICENSE":           true,
		"github.com/rogpeppe/go-internal": false, // only tests use it
	} {
		if bytes.Contains(text, []byte(part)) != want {
			t.Errorf("the notices hold %q: %v, want %v", part, !want, want)
		}
	}
}

func TestAModuleWithoutALicenceIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := (component{dir, map[string]bool{dir: true}}).write(new(bytes.Buffer), "bare"); err == nil {
		t.Error("a module without a licence file passed")
	}
}
