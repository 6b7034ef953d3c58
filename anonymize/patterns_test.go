package anonymize

import "testing"

func TestPatternsAreCountedWhereverTheyStand(t *testing.T) {
	for text, want := range map[string]patternCounts{
		`{"to":["zo\u00eb@example.com","<a@example.org>"],"order":"ORD-100001"}`: {2},
		`pay DE89 3704 0044 0532 0130 00, not DE89370400440532013002`:            {1: 1},
		`{"card":4111111111111111,"ref":4111111111111112}`:                       {2: 1},
		`[2001:db8::8a2e:370];192.0.2.1;300.0.2.1`:                               {3: 2},
		`call '+44 20 7946 0958' about 4a9270e6-0e6c-4794-88cb-616640011108`:     {4: 1},
	} {
		var got patternCounts
		if got.addText([]byte(text)); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
