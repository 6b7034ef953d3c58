package match

import (
	"slices"
	"strings"
	"testing"
)

func TestLinesAsPeoplePasteThem(t *testing.T) {
	both := []string{"Ann Berg", "ann@example.com"}
	for line, want := range map[string][]string{
		"Ann Berg\tann@example.com":                      both,
		"17\tAnn\tBerg\t\tann@example.com\t1980-03-04\t": both,
		"Ann Berg;ann@example.com":                       both,
		"Ann,Berg,ann@example.com":                       both,
		"| Ann Berg | ann@example.com |":                 both,
		`"Ann Berg" <ann@example.com>`:                   both,
		`"Berg, Ann",+44 20 7946 0142`:                   {"Berg, Ann", "+44 20 7946 0142"},
		"Berg, Ann":                                      {"Berg, Ann"},
		"12 High Street, Leeds":                          {"12 High Street, Leeds"},
		"\ufeff- E-mail: ann@example.com,\u00a0":         {"ann@example.com"},
		"mailto:ann@example.com":                         {"ann@example.com"},
		"2. Ann Berg":                                    {"Ann Berg"},
		"'02079460142":                                   {"02079460142"},
		"Name\tE-mail\tTown":                             nil,
		" \t ":                                           nil,
	} {
		cells, err := cellsOf(line)
		var got []string
		for _, c := range cells {
			got = append(got, c.text)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", line, got, err)
		}
	}
}

func TestListsAreRefusedWithoutRepeatingThem(t *testing.T) {
	for list, want := range map[string]string{
		"long enough\nZoë":              "identifier 2 has fewer than 4",
		"Zoe\u0308":                     "identifier 1 has fewer than 4",
		"欧":                             "identifier 1 has fewer than 4",
		" \n":                           "no identifier",
		"Zoë Berg\tLeeds\tK-40417":      "identifier 1 is a row with a single word in cell 2",
		strings.Repeat("Zoë Berg", 200): "identifier 1 is longer",
	} {
		_, err := NewList(strings.Split(list, "\n")...)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Zo") {
			t.Errorf("%.40q: got %v", list, err)
		}
	}
}

func TestLinesKeepTheirNumbers(t *testing.T) {
	s := searcherOf(t, "Name\tPhone", "Ann Berg\tK-40417", "", "ann berg", "ann@example.com")
	matches := s.Find([]byte("K-40417"))
	if !slices.Equal(s.Lines(), []int{2, 5}) || len(matches) != 1 || matches[0].Line != 2 || matches[0].Cell != 2 {
		t.Errorf("got %v and %v", s.Lines(), matches)
	}
}

func FuzzList(f *testing.F) {
	for identifier := range spellings {
		f.Add(identifier)
	}
	f.Fuzz(func(t *testing.T, line string) {
		list, err := NewList(line)
		if err == nil {
			list.NewSearcher().Erase([]byte(line), marker)
		}
	})
}
