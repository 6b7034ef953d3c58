package schema

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ledgerproof/formats"
)

func parse(t testing.TB, text string) *formats.Value {
	t.Helper()
	v, err := new(formats.Parser).Parse([]byte(text))
	if err != nil {
		t.Fatal(text, err)
	}
	return &v
}

const sample = `{"type":"object","required":["id"],"additionalProperties":false,"$defs":{"hex":{"type":"string","pattern":"^([0-9a-f]{8})?$"}},
 "properties":{"id":{"type":"integer","minimum":1,"maximum":10},"hash":{"$ref":"#/$defs/hex"},"word":{"enum":["a",1,null]},
 "text":{"type":["string","null"],"minLength":2,"maxLength":3},"list":{"items":{"anyOf":[{"type":"boolean"},{"const":"a"}]}},
 "odd":{"not":{"type":"number"}},"mail":{"format":"email"},"never":false,"share":{"minimum":0.1},
 "map":{"additionalProperties":{"type":"number"},"required":["id"]}}}`

func TestViolationsNameFieldAndRuleAndNoValue(t *testing.T) {
	s, err := Compile([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	for record, want := range map[string][]Violation{
		`{"id":1,"hash":""}`:           nil,
		`{"id":1.0}`:                   nil,
		`{"id":777}`:                   {{"id", `"maximum"`}},
		`{"id":NaN}`:                   {{"id", `"type": expected integer, but got number`}},
		`{"id":1,"mail":"secret"}`:     {{"mail", `"format"`}},
		`{"id":1,"list":[true,"bad"]}`: {{"list.1", `"anyOf"`}},
		`{"z":1,"y":2}`:                {{"", `"additionalProperties": 'y' is not a listed member`}, {"", `"required": missing properties: 'id'`}},
	} {
		if got := s.Validate(parse(t, record)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", record, got, want)
		}
	}
}

func TestQuickChecksAgreeWithTheLibrary(t *testing.T) {
	s, err := Compile([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	names := strings.Fields("id hash word text list odd mail never share map other")
	values := strings.Fields(`0 1 10 11 1.0 1.5 0.1 0.09999999999999999999 -1 1e1 null true "" "a" "é" "éé" "abcd" "0123abcd" "0123abcg" [] [true,"a"] ["b"] {} {"id":1} {"id":"a"}`)
	random, valid, accepted := rand.New(rand.NewPCG(1, 2)), 0, 0
	listed := slices.Delete(slices.Clone(names), 1, 2)
	quick := s.Members(listed)
	for range 5000 {
		members := []string{`"id":` + values[random.IntN(4)]}[:random.IntN(8)&1|random.IntN(2)]
		for _, i := range random.Perm(len(names) - 1)[:random.IntN(3)] {
			members = append(members, `"`+names[i+1]+`":`+values[random.IntN(len(values))])
		}
		text := "{" + strings.Join(members, ",") + "}"
		v := parse(t, text)
		want := s.root.schema.Validate(libraryValue(v)) == nil
		if got := s.Validate(v); (got == nil) != want {
			t.Fatalf("%s: got %v, and the library says valid is %v", text, got, want)
		} else if want {
			valid++
		}
		var found []*formats.Value
		for _, name := range listed {
			found = append(found, v.Get(name))
		}
		if quick.Accept(v, found) {
			if accepted++; !want {
				t.Fatalf("%s: Members accepts it, and the library does not", text)
			}
		}
	}
	if accepted < valid/4 {
		t.Errorf("Members accepted %d of %d valid objects", accepted, valid)
	}
	if valid < 500 || valid > 4500 {
		t.Errorf("%d of 5000 are valid, which tests one side only", valid)
	}
}

func TestHostileSchemasAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		`{"$ref":"other.json"}`:                "outside itself",
		`{"$ref":"file:///no/such/file.json"}`: "outside itself",
		`{"$ref":"#"}`:                         "loop",
		`{"minimum":1e1000001}`:                "exponent",
		`{"type":7}`:                           "not a usable",
		`{`:                                    "not valid JSON",
	} {
		if _, err := Compile([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", text, err, cause)
		}
	}
}

func FuzzPatternsAgainstRegexp(f *testing.F) {
	f.Add(`^[0-9a-f]{4}-4[89ab]\d{2}(\.\d{2})?$`, "01af-4b77.25")
	f.Add(`^([0-9a-f]{8})?$`, "0123abcg")
	f.Add(`^[0-9]{8}$`, "0123456\xb0")
	f.Add(`^(?i)abc[^x]{5}$`, "ABCé1234")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if re, err := regexp.Compile(pattern); err == nil && compilePattern(re).match([]byte(text)) != re.MatchString(text) {
			t.Errorf("regexp says %v", re.MatchString(text))
		}
	})
}
