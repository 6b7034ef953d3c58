package anonymize

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"ledgerproof/formats"
)

func finderOf(t testing.TB, identifiers ...string) *finder {
	s, err := NewSubjects(identifiers...)
	if err != nil {
		t.Fatal(err)
	}
	return s.newFinder()
}

func packed(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return base64.StdEncoding.EncodeToString(out.Bytes())
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		identifier, text string
		want             bool
	}{
		{"Anna", "for ANNA.", true},
		{"Anna", "user_anna_2", true},
		{"Anna", `line\nAnna`, true},
		{"Anna", `C:\anna`, true},
		{"Anna", "Anna%20wrote", true},
		{"Anna", "Annabel and Hanna", false},
		{"Anna", `Anna\u00efs`, false},
		{"Anna", "&Eacute;anna", false},
		{"Rene", "Rene\u0301", false},
		{"Straße", "STRASSE", true},
		{"İpek Işık", "ipek IŞIK", true},
		{"Οδυσσεύς", "ΟΔΥΣΣΕΎΣ", true},
		{"Việt", "Viê\u0323t", true},
		{"O'Sample", "O’Sam\u00adple", true},
		{"Test Person", "Ｔｅｓｔ\r\n  Person", true},
		{"見本太郎", "これは見本太郎さんです", true},
		{"0142", "ticket 0142", true},
		{"0142", "39005a11-0142-4102-9b36-cd0c89546144", false},
		{"0142", strings.Repeat("ab", 20) + "0142" + strings.Repeat("cd", 10), false},
		{"anna", "q1Zr8Kc0pXv7Lm2Tn5Yw+Anna/9Hs3Jd6Fg4Bb8Uu0E=", false},
		{strings.Repeat("ab", 32), strings.Repeat("ab", 32), true},
	} {
		if got := finderOf(t, c.identifier).find([]byte(c.text), wholeWords) != nil; got != c.want {
			t.Errorf("%q in %q: got %v", c.identifier, c.text, got)
		}
	}
}

func TestFindInUnusedBytes(t *testing.T) {
	noise := strings.Repeat("q1Zr8Kc0pXv7Lm2T", 3)
	for text, want := range map[string]bool{"pythonAnnacommit": true, strings.Repeat("ab", 32) + "Anna" + noise: true, noise + "aNnA" + noise: false} {
		if got := finderOf(t, "Anna").find([]byte(text), looseBytes) != nil; got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestFindUnderAnyLayers(t *testing.T) {
	layers := []func(string) string{
		func(s string) string { return string(formats.AppendString(nil, []byte(s), formats.EscapeNonASCII)) },
		func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") },
		html.EscapeString,
		func(s string) string { return "data: " + packed(s) },
	}
	spellings := []func(string) string{strings.ToUpper, norm.NFD.String, norm.NFKC.String}
	random, f := rand.New(rand.NewPCG(1, 2)), finderOf(t, "unused", "Zoë O'Brûlé")
	for range 150 {
		with, without := spellings[random.IntN(3)]("to <Zoë O'Brûlé>"), "to <Zoë O'Brûlée>"
		for range random.IntN(5) {
			layer := layers[random.IntN(len(layers))]
			with, without = layer(with), layer(without)
		}
		if got := f.find([]byte(with), wholeWords); len(got) != 1 || got[0] != 2 || f.find([]byte(without), wholeWords) != nil {
			t.Fatalf("wrong for %q or %q", with, without)
		}
	}
	if f.find([]byte("?q="+url.QueryEscape("Zoë O'Brûlé")), wholeWords) == nil {
		t.Error("not found in a query")
	}
}

func TestSubjectsAreRefusedWithoutRepeatingThem(t *testing.T) {
	for _, list := range [][]string{{"long enough", "Zoë"}, {"Zoe\u0308"}, {" ", ""}} {
		if _, err := NewSubjects(list...); err == nil || strings.Contains(err.Error(), "Zo") {
			t.Errorf("%q: got %v", list, err)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add([]byte(`%5C\u00e9 &amp;#233; H4sIAAAA`))
	finder := finderOf(f, "Test Person")
	f.Fuzz(func(t *testing.T, noise []byte) {
		finder.find(noise, looseBytes)
		if finder.find(append([]byte("Test Person, "), noise...), wholeWords) == nil {
			t.Error("the text after the identifier hides it")
		}
	})
}

func BenchmarkFind100(b *testing.B) {
	var identifiers []string
	for i := range 100 {
		identifiers = append(identifiers, fmt.Sprintf("customer%d@example.org", i))
	}
	f, text := finderOf(b, identifiers...), bytes.Repeat([]byte("The customer's parcel was déjà damaged on delivery.\n"), 20)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		f.find(text, wholeWords)
	}
}
