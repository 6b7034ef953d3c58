package finding

import "testing"

func TestDecide(t *testing.T) {
	for _, c := range []struct {
		severities  []Severity
		unconfirmed int
		want        Verdict
	}{
		{nil, 0, Verified},
		{[]Severity{Note}, 0, Verified},
		{[]Severity{Note, Doubt}, 0, Inconclusive},
		{[]Severity{Doubt}, 3, Inconclusive},
		{[]Severity{Failure, Doubt, Note}, 1, Failed},
		{[]Severity{Doubt, Failure}, 0, Failed},
		{nil, 1, ""},
		{[]Severity{Note}, 1, ""},
		{[]Severity{"", Failure}, 0, ""},
	} {
		var tallies []Tally
		for _, severity := range c.severities {
			tallies = append(tallies, Tally{Severity: severity, Total: 1})
		}
		got, err := Decide(tallies, c.unconfirmed)
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
}
