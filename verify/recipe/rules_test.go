package recipe_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ledgerproof/verify"
)

func plainRecord(n int, link string) (line, hash string) {
	hash = sha(fmt.Sprint("event ", n) + link)
	return fmt.Sprintf(`{"seq":%d,"data":"event %d","prev_hash":%q,"hash":%q}`, n, n, link, hash), hash
}

func hashOf(line string) string { return line[len(line)-66 : len(line)-2] }

func TestRulesOfThePlainChain(t *testing.T) {
	honest := chain(6, "", plainRecord)
	continued := func(link string) []string {
		line, _ := plainRecord(7, link)
		return append(slices.Clone(honest), line)
	}
	linkless := chain(6, "genesis", func(n int, link string) (string, string) {
		line, hash := plainRecord(n, link)
		return strings.Replace(line, fmt.Sprintf(`"prev_hash":%q,`, link), "", 1), hash
	})
	for _, c := range []struct {
		name  string
		lines []string
		want  string
	}{
		{"untouched", honest, "verified"},
		{"newest first", reversed(honest), "verified"},
		{"null genesis", replaced(honest, 1, `""`, "null"), "verified"},
		{"edit", replaced(honest, 3, "event", "other"), "failed hash-mismatch@3"},
		{"edited hash", replaced(honest, 3, hashOf(honest[2]), sha("x")), "failed hash-mismatch@3"},
		{"blank hash", replaced(honest, 6, hashOf(honest[5]), ""), "failed hash-missing@6"},
		{"deletion", slices.Delete(slices.Clone(honest), 2, 3), "failed broken-link@3"},
		{"record twice", append(slices.Clone(honest), honest[5]), "failed duplicate-record@7 fork@7"},
		{"fork", continued(hashOf(honest[3])), "inconclusive fork@7"},
		{"restart", continued(""), "inconclusive restart@7"},
		{"slice", honest[2:], "inconclusive slice@1"},
		{"link to a later record", replaced(honest, 1, `"seq":1`, `"seq":9`), "inconclusive resorted@0"},
		{"link to a later record, in no one line", replaced(slices.Delete(slices.Clone(honest), 3, 4), 1, `"seq":1`, `"seq":9`),
			"failed broken-link@1 broken-link@3 restart@5"},
		{"torn last line", append(slices.Clone(honest), `{"seq":7,"da`), "inconclusive torn-line@0"},
		{"no hash holds", strings.Split(strings.ReplaceAll(strings.Join(honest, "\n"), "event", "other"), "\n"), "inconclusive no-hash-holds@0"},
		{"no links", linkless, "verified"},
		{"no links, newest first", reversed(linkless), "verified"},
		{"no links, slice", linkless[2:], "inconclusive slice@1"},
		{"no links, first edited", replaced(linkless, 1, "event", "other"), "failed hash-mismatch@1"},
		{"no links, deletion", slices.Delete(slices.Clone(linkless), 2, 3), "failed hash-mismatch@3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, c.want, verify.Options{Writer: must(verify.WriterNamed("plain"))}, save(t, c.lines...))
		})
	}
}

func TestRotatedFiles(t *testing.T) {
	rotated := verify.Options{Rotated: true}
	for _, name := range []string{"plain", "rampart", "chainwatch", "agt-golang", "air-trust"} {
		t.Run(name, func(t *testing.T) {
			path, options := sample(t, name)
			lines, _ := linesOf(path, options)
			options.Rotated = true
			first, middle, last := save(t, lines[:3]...), save(t, lines[3:6]...), save(t, lines[6:]...)
			expect(t, "verified", options, last, first, middle)
			if got := outcome(t, options, last, first); !strings.HasPrefix(got, "failed") || !strings.Contains(got, "@4") {
				t.Errorf("without the middle file: %s", got)
			}
		})
	}
	path, _ := sample(t, "rampart")
	lines, _ := linesOf(path, rotated)
	const header = `{"chain_continue":"sha256:0","prev_file":"a.jsonl"}`
	second := save(t, slices.Insert(slices.Clone(lines[5:]), 0, header)...)
	expect(t, "verified", rotated, second, save(t, lines[:5]...))
	expect(t, "failed hash-mismatch@5", rotated, second, save(t, replaced(lines[:5], 5, "refund", "other")...))
	expect(t, "inconclusive slice@1", verify.Options{}, second)
	expect(t, "inconclusive restart@3", rotated, save(t, chain(2, "", plainRecord)...), save(t, chain(2, "GENESIS", plainRecord)...))
}
