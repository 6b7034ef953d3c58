package cli

import (
	"slices"
	"strings"
	"testing"

	"ledgerproof/verify/finding"
)

func TestEachOptionIsAFlagOfSomeCommand(t *testing.T) {
	var flags []string
	for _, menu := range completionMenus("", commands(nil), nil) {
		flags = append(flags, menu.Flags...)
	}
	for option, flag := range flagFor {
		if !slices.Contains(flags, flag) {
			t.Errorf("%s: no command has %s", option, flag)
		}
	}
}

func TestTheCatalogueAsksOnlyForWhatHasAFlag(t *testing.T) {
	for _, about := range finding.Catalogue() {
		if strings.Contains(about.Title+about.Meaning+about.Innocent+about.Next, "--") {
			t.Errorf("%s names a flag", about.Code)
		}
		for _, option := range about.Options {
			if flagFor[option] == "" || !strings.Contains(NextStep(about), flagFor[option]) {
				t.Errorf("%s: no flag is shown for %s", about.Code, option)
			}
		}
	}
}
