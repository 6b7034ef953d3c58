package cli

import (
	"bufio"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestJSONIsEscapedHoweverItIsCut(t *testing.T) {
	const text = "{\n \"a\": \"é\u009b\x7f\u202e\U000e0041𠮷\"}"
	const want = "{\n " + `"a": "é\u009b\u007f\u202e\udb40\udc41𠮷"}`
	for size := 1; size <= len(text); size++ {
		var got strings.Builder
		w := &escapedJSON{out: bufio.NewWriter(&got)}
		for piece := range slices.Chunk([]byte(text), size) {
			_, _ = w.Write(piece)
		}
		if w.out.Flush() != nil || got.String() != want {
			t.Errorf("in pieces of %d: got %q", size, got.String())
		}
	}
}

func write(t *testing.T, name, content string) {
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestPatternsAreExpanded(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.db", "b.db", "c[1].json"} {
		write(t, name, "")
	}
	got := expandPatterns([]string{"*.db", "-", "c[1].*", "*.csv"})
	if want := []string{"a.db", "b.db", "-", "c[1].json", "*.csv"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
