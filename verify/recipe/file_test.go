package recipe_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/recipe"
)

func withPreimage(preimage string) string {
	return `{"recipe":1,"name":"x","link":"prev","hash":{"field":"hash","preimage":` + preimage + `}}`
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		" ":                                 "empty",
		"{\n\"recipe\": 1,\n}":              "is not valid JSON",
		`{"recipe":1,"recipe":1}`:           `"recipe" occurs twice`,
		`[{"seq":1}]`:                       "no recipe",
		`{"recipe":2}`:                      "version 2",
		`{"recipe":1,"name":"x"}`:           "hash",
		`{"recipe":1,"name":"x","hash":{}}`: `needs a "link"`,
		withPreimage(strings.Repeat(`{"array":[`, 7) + `"a"` + strings.Repeat("]}", 7)): "6 deep",
		withPreimage(`{"jion":["a"]}`):          "jion",
		withPreimage(`{"join":["$lnik"]}`):      "hash.preimage.join.0",
		withPreimage(`{"field":"a","text":""}`): "exactly one",
		withPreimage(`{"object":["$link"]}`):    `needs a "name"`,
		withPreimage(`{"record":".","json":1}`): "hash.preimage.json",
	} {
		if _, err := recipe.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestPreimages(t *testing.T) {
	const record = `"a":"é","b.c":2.0,"n":null,"t":"2026-05-01 10:00:00Z","o":{"z":1,"a":null},"f":1,"prev":"00ff00ff00ff00ff"`
	for preimage, want := range map[string]string{
		`{"join":["a","b\\.c","n","gone"],"separator":"|"}`:                                          "é|2.0||",
		`{"join":["a","n","gone"],"separator":"&","label":"=","ifNull":"None","ifAbsent":"omit"}`:    "a=é&n=None",
		`{"join":["a","o.z"],"lengthPrefix":"uint32le"}`:                                             "\x02\x00\x00\x00é\x01\x00\x00\x001",
		`{"join":[{"hex":"01"},{"field":"$link","convert":"bytes"}]}`:                                "\x01\x00\xff\x00\xff\x00\xff\x00\xff",
		`{"object":["o","a","gone"],"json":"python"}`:                                                `{"a": "\u00e9", "o": {"a": null, "z": 1}}`,
		`{"object":["o","b\\.c"],"json":"javascript","dropNestedNulls":true}`:                        `{"o":{"z":1},"b.c":2}`,
		`{"object":["o"],"nestedKeys":["a"]}`:                                                        `{"o":{"a":null}}`,
		`{"array":["gone",{"field":"f","convert":"boolean"},{"field":"t","convert":"python-time"}]}`: `[null,true,"2026-05-01T10:00:00+00:00"]`,
		`{"record":"o","without":["a"],"set":[{"name":"p","field":"$link"}]}`:                        `{"z":1,"p":"00ff00ff00ff00ff"}`,
		`{"field":"o","convert":"sha256"}`:                                                           sha(`{"z":1,"a":null}`),
		`{"when":{"f":"2"},"field":"t"},"alternatives":[{"when":{"f":"1"},"field":"a"}]`:             "é",
	} {
		l := must(verify.Open(t.Context(), verify.Options{Writer: must(recipe.Parse([]byte(strings.Replace(withPreimage(preimage), `"link"`, `"fields":{"gone":"any?"},"link"`, 1))))},
			formats.InputAt(save(t, `{`+record+`,"hash":"`+sha(want)+`"}`), nil)))
		if w := must(recipe.Explain(l.Checker, 1))[0]; string(w.Preimage) != want || !w.Matches {
			t.Errorf("%s: got %q, want %q", preimage, w.Preimage, want)
		}
		_ = l.Close()
	}
}

func TestTheSchemaKnowsEveryDialect(t *testing.T) {
	for _, d := range dialect.All {
		if _, err := recipe.Parse([]byte(withPreimage(`{"record":".","json":"` + d.Name + `"}`))); err != nil {
			t.Error(err)
		}
	}
}

// The file was saved by the first release. Never change it.
func TestVersion1StillOpens(t *testing.T) {
	path := filepath.Join(testdata, "version-1.json")
	w, _, err := recipe.Load(path)
	if err != nil || w.Describe().Recipe != string(must(os.ReadFile(path))) {
		t.Fatalf("it does not read back as it was written: %v", err)
	}
	ledger, options := sample(t, "agentmesh-filesink")
	options.Writer = w
	expect(t, "verified", options, ledger)
}

func FuzzParse(f *testing.F) {
	for _, w := range recipe.Builtin() {
		f.Add(w.Describe().Recipe)
	}
	f.Add(withPreimage(`{"array":[{"record":"data","set":["seq"],"convert":"sha256"},"$line"]}`))
	f.Fuzz(func(t *testing.T, text string) {
		w, err := recipe.Parse([]byte(text))
		if err != nil {
			return
		}
		if again, err := recipe.Parse([]byte(w.Describe().Recipe)); err != nil || again.Describe().Recipe != w.Describe().Recipe {
			t.Fatalf("its canonical text does not read back: %v", err)
		}
		path, _ := sample(t, "plain")
		if _, err := verify.Files(verify.Options{Writer: w}, path); err != nil && !strings.Contains(err.Error(), "not a ledger of") {
			t.Fatal(err)
		}
	})
}
