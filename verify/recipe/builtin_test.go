package recipe_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/recipe"
)

func TestBuiltinRecipesVerifyTheirWriters(t *testing.T) {
	for _, w := range recipe.Builtin() {
		path, options := sample(t, w.Name())
		result := must(verify.Files(options, path))
		if result.Verdict != finding.Verified || result.Ledgers[0].Writer != w.Name() {
			t.Errorf("%s: %s as %s", w.Name(), result.Verdict, result.Ledgers[0].Writer)
		}
		// Seals hold this text, so the file is kept in it and any change shows in review.
		file := must(os.ReadFile("builtin/" + w.Name() + ".json"))
		if text := must(recipe.Parse(file)).Describe().Recipe; text != strings.ReplaceAll(string(file), "\r", "") {
			t.Errorf("%s is not in its canonical spelling:\n%s", w.Name(), text)
		}
	}
}

// editLeaf changes the first value in v that is no object or array, and reports whether there is one.
func editLeaf(v *formats.Value) bool {
	switch v.Kind {
	case formats.Object, formats.Array:
		return len(v.Items) > 0 && editLeaf(&v.Items[0])
	case formats.Number:
		v.Text = append([]byte("1"), v.Text...)
	default:
		v.Kind, v.Text = formats.String, append([]byte("x"), v.Text...)
	}
	return true
}

func TestEveryCoveredFieldIsCovered(t *testing.T) {
	for _, w := range recipe.Builtin() {
		t.Run(w.Name(), func(t *testing.T) {
			t.Parallel()
			path, options := sample(t, w.Name())
			lines, d := linesOf(path, options)
			options.Writer = w
			expect(t, "verified", options, save(t, lines...))
			for i, f := range d.Fields {
				position := i%(len(lines)-1) + 1
				record := must(new(formats.Parser).Parse([]byte(lines[position-1])))
				if v := record.Get(f.Name); v == formats.None || f.Cover == field.CoverNone || f.Name == "seq" || !editLeaf(v) {
					continue
				}
				edited := slices.Clone(lines)
				edited[position-1] = string(formats.AppendJSON(nil, &record))
				got := outcome(t, options, save(t, edited...))
				if !strings.HasPrefix(got, "failed") || !strings.Contains(got+" ", fmt.Sprintf("@%d ", position)) {
					t.Errorf("%s of record %d was edited: %s", f.Name, position, got)
				}
			}
		})
	}
}

func TestKeys(t *testing.T) {
	wrong := []byte("another key")
	for _, c := range []struct {
		writer string
		keys   [][]byte
		want   string
	}{
		{"agent-bom", nil, "inconclusive key-missing@0"},
		{"agent-bom", [][]byte{wrong}, "inconclusive no-hash-holds@0"},
		{"agent-bom", [][]byte{wrong, sampleKey}, "verified"},
		{"air-trust", nil, "inconclusive key-missing@0"},
		{"agentmesh-filesink", nil, "inconclusive key-missing@0"},
		{"agentmesh-filesink", [][]byte{wrong}, "inconclusive no-hash-holds@0"},
		{"rampart", [][]byte{sampleKey}, "inconclusive unused-evidence@0"},
	} {
		path, _ := sample(t, c.writer)
		expect(t, c.want, verify.Options{Writer: must(verify.WriterNamed(c.writer)), Keys: c.keys}, path)
	}
}

func TestSummariesShowACutEnd(t *testing.T) {
	path, options := sample(t, "agentmesh-export")
	wrapper := must(new(formats.Parser).Parse(must(os.ReadFile(path))))
	entries := wrapper.Get("entries")
	entries.Items = entries.Items[:12]
	expect(t, "failed counter-mismatch@0 counter-mismatch@0 counter-mismatch@0", options, save(t, string(formats.AppendJSON(nil, &wrapper))))
	wrapper.Get("entry_count").Text = []byte("12")
	expect(t, "failed counter-mismatch@0 counter-mismatch@0", options, save(t, string(formats.AppendJSON(nil, &wrapper))))
}
