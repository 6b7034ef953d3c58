package cli

import (
	"strings"
	"testing"
)

func TestCommandLineHoldsNoSecret(t *testing.T) {
	const authority = "https://user:secret@tsa.example/stamp?token=secret"
	for _, args := range [][]string{{"--tsa", authority}, {"--tsa=" + authority}} {
		got := strings.Join(commandLine(args, authority), " ")
		if strings.Contains(got, "secret") || !strings.HasSuffix(got, "https://tsa.example/stamp") {
			t.Errorf("got %s", got)
		}
	}
}
