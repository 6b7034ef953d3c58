package formats

import (
	"errors"
	"strings"
	"testing"
)

func TestParserKeepsWhatAHashMaySee(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"lone surrogates in a value", `["a\ud800b\udc00"]`, ""},
		{"lone surrogates in names", `{"\ud800":1,"\ud801":{"\"\udfff":2}}`, ""},
		{"a lone surrogate before a pair", `"\ud800\ud83d\udc4d"`, `"\ud800👍"`},
		{"U+FFFD is no surrogate", `{"\ufffd" : "�\n"}`, `{"�":"�\n"}`},
		{"bytes that are not UTF-8", "\"\xff\\n\xef\"", ""},
		{"number spellings", `[1.50,-0,1E+2,NaN,Infinity,-Infinity]`, ""},
		{"order and repeats", `{"b":[],"a":{},"b":[[null],[true,false]]}`, ""},
	} {
		if c.want == "" {
			c.want = c.text
		}
		v, err := new(Parser).Parse([]byte(c.text))
		if got := AppendJSON(nil, &v); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.name, got, err, c.want)
		}
	}
}

// Blocks end anywhere, and only a record that is called cut off is read again.
func TestEveryStartOfARecordIsCutOff(t *testing.T) {
	const record = "{\n \"a\" : [1.5e+10, -0, true, false, null, {}, []],\n \"\\u00e9\": \"\\ud83d\\udc4d\\ud800\\\"\\\\\"\n}"
	for size := range len(record) {
		if _, _, err := new(Parser).first([]byte(record[:size])); !errors.Is(err, errCutOff) {
			t.Errorf("%q: got %v", record[:size], err)
		}
	}
	if _, end, err := new(Parser).first([]byte(record + " ,{}")); err != nil || end != len(record) {
		t.Errorf("the whole record ends at %d, %v; want %d", end, err, len(record))
	}
}

func TestASyntaxErrorIsPlacedOnItsLine(t *testing.T) {
	for _, second := range []string{`b": 2,`, `"b" 2,`, `"b": 2.,`, `"b": 02,`, `"b": 'x',`, `"b": "\q",`, `"b": NaN1,`, `"b": [1,],`, `"b": True,`, `"b": "x`} {
		text := "{\"a\": 1,\n" + second + "\n\"c\": 3}"
		_, at, err := new(Parser).first([]byte(text))
		if line := 1 + strings.Count(text[:at], "\n"); !errors.Is(err, ErrSyntax) || line != 2 {
			t.Errorf("%s: got line %d, %v", second, line, err)
		}
	}
}

func TestValuesLastUntilReset(t *testing.T) {
	const text = `{"a":[{"b":"x\n"},["y\t"]],"c":{"d":[1]}}`
	var p Parser
	var all []Value
	for range 100 {
		v, err := p.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, v)
	}
	for i := range all {
		if got := AppendJSON(nil, &all[i]); string(got) != text {
			t.Fatalf("value %d has become %s", i, got)
		}
	}
}
