package match

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/coregx/ahocorasick"
)

const marker = "[X]"

var markedStretch = regexp.MustCompile(`«[^»]*»`)

func searcherOf(t testing.TB, lines ...string) *Searcher {
	t.Helper()
	list, err := NewList(lines...)
	if err != nil {
		t.Fatal(err)
	}
	return list.NewSearcher()
}

// In each text, «» mark what is the person. All else must be left as it is.
var spellings = map[string][]string{
	"Anna": {
		"for «ANNA».", "user_«anna»_2", `line\n«Anna»`, `C:\«anna»`, "«Anna»%20wrote", "«Анна»", "Annabel and Hanna",
		`Anna\u00efs`, "&Eacute;anna", "an na", "q1Zr8Kc0pXv7Lm2Tn5Yw+Anna/9Hs3Jd6Fg4Bb8Uu0E=", "token=\n«Anna»",
		"/home/users/documents/«anna»/letters", "\x0a\x04«Anna»Z\x02ok",
	},
	"Nancy": {`C:\users\«nancy»\file`, `C:\\users\\«nancy»`},
	"Berg": {
		"Ms «Berg» asks", "Mr Berg-Olsen", "Dr Holm-Berg",
		"BERG-OLSEN", "DSAR-«Berg»", "iceberg", "«Berg»—Tom",
	},
	"Straße":    {"«STRASSE»"},
	"İpek Işık": {"«ipek IŞIK»", "«Ipek Isik»"},
	"Việt":      {"«Viê\u0323t»", "«Viet»"},
	"Jo Hanna":  {"Johanna", "«JoHanna»", "«jo.hanna»"},
	"Zoë Mühlberg": {
		"«Zoe Muhlberg»", "«Zoe Muehlberg»", "«Mühlberg, Zoë»", "«MÜHLBERG Zoë»", "«zoe_muehlberg»_2024.pdf",
		"«zoe-muhlberg»-profile", "«zoemuhlberg»84", "«Ｚｏë\r\n  Mühl\u00adberg»", "«Zo%EB+M%FChlberg»",
		"«Zo&euml;&nbsp;M&#xFC;hlberg»", `«Zo\303\253 M\u{fc}hlberg»`, "«Zo=EB M=FChlberg»", "for«ZoeMuhlberg»Only",
		"\x1b[1m«Zoë\x1b[0m Mühlberg»", "Zoë Mühlberger", "Zoë Mühlberg-Olsen", "Mary-Zoë Mühlberg", "Mühlberg, Tom",
		"Tom Mühlberg, Zoë Olsen", "I met Zoë. Mühlberg is a town.", `Zoë Mühlberg\u002dOlsen`,
		`{"first": "«Zoë»", "middle": null, "last": "«Mühlberg»"}`, `['«Mühlberg»', '«Zoë»']`,
		"<given>«Zoë»</given> <family>«Mühlberg»</family>", "first=«Zo%C3%AB»&last=«Muhlberg»",
		"First name: «Zoë»\nLast name: «Mühlberg»", `[{"last": "Mühlberg"}, {"first": "Zoë"}]`,
		`["Tom Mühlberg", "Zoë Olsen"]`,
	},
	"Manuel Mueller":  {"«Manuel Müller»", "Manuel Muller", "Manul Mueller"},
	"Łucja Bjørnstad": {"«Lucja Bjornstad»", "«Bjoernstad, Lucja»"},
	"Ann Berg-Olsen":  {"«Berg-Olsen, Ann»", "«ann_berg_olsen»", "Ann Berg"},
	"Ann Marie Berg":  {"«Berg, Ann Marie»", `"«Ann»","«Marie»","«Berg»"`, `"«Ann Marie»", "«Berg»"`},
	"Sean O'Sample":   {"«Sean O’Sample»", "«sean.osample»", "«Sean O&#39;Sample»"},
	"Юлия Образцова":  {"«Yulia Obraztsova»", "«Iuliia Obraztsova»", "«ОБРАЗЦОВА Юлия»"},
	"Νίκος Δείγματης": {"«Nikos Deigmatis»", "«ΝΙΚΟΣ ΔΕΙΓΜΑΤΗΣ»"},
	"欧岚汀":             {"客户«欧岚汀»申请", "«欧 岚汀»", "客户欧岚泽", "岚汀欧", `{"姓": "«欧»", "名": "«岚汀»"}`},
	"김민수":             {"«김민수»님", "김민숙"},
	"李明":              {"请«李明»来", "李，明天"},
	"ann@example.com": {
		"to «ann@example.com».", "<«ANN@Example.com»>", "«ann%40example.com»", "Write+to+«ann%40example.com»+now",
		"«ann@example.com».pdf", "b'«ann@example.com»'", "«ann=40example.com»", "«ann@=\nexample.com»",
		"mary.ann@example.com", "mary+ann@example.com", "mary%2Eann@example.com", "ann@example.com.test",
		"ann@example.com-mail.test", "ann@example.community", "ann.example.com", "a.nn@example.com",
		"mary.\x1b[1mann@example.com",
	},
	"+44 20 7946 0142": {
		"«+442079460142»", "call «+44 (0)20 7946-0142».", "«0044 20 7946 0142»", "(«020.7946.0142»)",
		"«(020) 7946 0142»",
		"to=«%2B44+20+7946+0142»&x", "+4420794601427", "+33 20 7946 0142", "+44 20 7946 0142-7", "0.2079460142",
	},
	"(202) 555-0142":         {"«1-202-555-0142»", "«+12025550142»", "92025550142"},
	"020 7946 0142":          {"«+44 20 7946 0142»", "«02079460142»", "102079460142"},
	"GB78EXMP60161331926819": {"«gb78 exmp 6016 1331 9268 19»", "GB78EXMP601613319268190"},
	"4711": {
		"customer-«4711».", "«4711.0»", "id=«4711»", "7,«4711»,50,3", "14711", "4711.50", "4711,50 EUR", "0.4711",
		"47 11",
		"amount=204711", "a4711f00", "39005a11-4711-4102-9b36-cd0c89546144",
	},
	"48291735":               {"customer«48291735»", "id=«48291735»", "«4.8291735e+07»", "48291735.5", "ab48291735cd"},
	"K-40417":                {"«k-40417»", "«K40417»", "K-404170", "UK-40417"},
	"192.0.2.1":              {"from «192.0.2.1»:80", "192.0.2.10", "19.20.2.1"},
	"@annberg":               {"cc «@annberg»", "annberg"},
	strings.Repeat("ab", 32): {"«" + strings.Repeat("AB", 32) + "»"},
}

func TestOnlyThePersonIsErased(t *testing.T) {
	for identifier, texts := range spellings {
		s := searcherOf(t, identifier)
		for _, marked := range texts {
			text := strings.NewReplacer("«", "", "»", "").Replace(marked)
			want := ""
			if text != marked {
				want = markedStretch.ReplaceAllString(marked, marker)
			}
			got := string(s.Erase([]byte(text), marker))
			if got != want {
				t.Errorf("%q in %q: got %q, want %q", identifier, text, got, want)
			}
		}
	}
}

func TestLinesOfBase64(t *testing.T) {
	s := searcherOf(t, "larkin@example.com")
	for _, text := range []string{
		"dG9iaW4xQGV4YW1wbGUuY29t\nbGFya2luQGV4YW1wbGUuY29t",
		"bGFya2luQGV4YW1wbGUuY29t\nRegards",
		"UGxlYXNlIGFuc3dlciB0byBtZSBsYXJr\naW5AZXhhbXBsZS5jb20gbm93",
	} {
		erased := s.Erase([]byte(text), marker)
		if erased == nil || s.Find(erased) != nil {
			t.Errorf("%q: got %q", text, erased)
		}
	}
}

func TestDigestsOfAnAddress(t *testing.T) {
	s := searcherOf(t, "Larkin@Example.Com")
	for text, want := range map[string]bool{
		"9db0f82b99f7616af564efe8cc11955df60ae5bd7e6b6eacd4c12abb8f1df2c7":  true,
		"https://avatars.example.com/06DD3A7C51CEA0DB99CBBAA082E5DD41?s=80": true,
		string(unhex(nil, []byte("06dd3a7c51cea0db99cbbaa082e5dd41"))):      true,
		"9db0f82b99f7616af564efe8cc11955df60ae5bd7e6b6eacd4c12abb8f1df2c8":  false,
	} {
		if got := s.Find([]byte(text)) != nil; got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestUnusedBytesHaveNoWordEnds(t *testing.T) {
	s := searcherOf(t, "Anna", "ann@example.com")
	other := s.NewSearcher()
	other.Find([]byte("mary.ann@example.com"))
	s.Learn(other)
	noise := strings.Repeat("q1Zr8Kc0pXv7Lm2T", 3)
	for text, want := range map[string]bool{
		"pythonAnnacommit":                        true,
		strings.Repeat("ab", 32) + "Anna" + noise: true,
		noise + "aNnA" + noise:                    false,
		"Done.ann@example.comcommit":              true,
		"pythonmary.ann@example.comcommit":        false,
		"\x05x\x00A\x00n\x00n\x00a\x07":           true,
		"commit" + base64.StdEncoding.EncodeToString([]byte("to ann@example.com")) + "python": true,
	} {
		if got := s.FindInUnused([]byte(text)) != nil; got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestMentions(t *testing.T) {
	s := searcherOf(t, "Odile Quennell-Berg", "o.q.berg@example.com", "欧岚汀", "K-40417")
	for text, want := range map[string]bool{
		"refund-odile_quennell": true, "DSAR Quennell, O.": true, "msquennell2": true, "forOdile": true, "岚汀的": true,
		"T2RpbGUgUXVlbm5lbGw=": true, "xk40417": true, "mail-o.q.berg": true,
		"crocodile": false, "iceberg": false, "stock-7": false, "欧洲": false, "example.com": false,
	} {
		if got := s.Mentions([]byte(text)); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestAMatchCanBeShownAndExcluded(t *testing.T) {
	s := searcherOf(t, "", "Quennell")
	text := []byte("Ms Quennell wrote: " + base64.StdEncoding.EncodeToString([]byte("Sent to Bram QUENNELL today")))
	matches := s.Find(text)
	want := Match{2, 1, "Sent to Bram ", "QUENNELL", " today", []string{"base64"}}
	if len(matches) != 2 || fmt.Sprint(matches[1]) != fmt.Sprint(want) {
		t.Fatalf("got %v", matches)
	}
	rest := s.Without(want.Key()).NewSearcher()
	erased := rest.Erase(text, marker)
	if string(erased) != strings.Replace(string(text), "Quennell", marker, 1) || rest.Find(erased) != nil {
		t.Errorf("got %q", erased)
	}
	if !rest.Mentions(erased) {
		t.Error("an excluded match is not masked")
	}
}

func TestEachMatchCountsOnce(t *testing.T) {
	s := searcherOf(t, "Zoë Mühlberg", "+44 20 7946 0142")
	for _, padding := range []int{0, window - 30, window - 4, window, window + overlap - 4} {
		text := strings.Repeat(" ", padding) + `Zoe Muhlberg\n+44 20 7946 0142, {"a": "Zoe", "b": "Muhlberg"}`
		if got := s.Find([]byte(text)); len(got) != 3 {
			t.Errorf("after %d bytes: got %v", padding, got)
		}
	}
}

func TestRandomDataHoldsNobody(t *testing.T) {
	data := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	s := searcherOf(t, "Anna", "Berg", "4711", "Li Na", "ann@example.com")
	if got := s.Find(base64.StdEncoding.AppendEncode(nil, data)); got != nil || s.Incomplete() {
		t.Errorf("got %v, incomplete: %v", got, s.Incomplete())
	}
}

func TestBombsAreCutShort(t *testing.T) {
	pack := func(text string) string { return encodeBase64(base64.StdEncoding, compress(text, newGzip)) }
	for name, bomb := range map[string]string{
		"one stream":   pack(strings.Repeat("\x00", MaxUnpacked+100)),
		"many streams": pack(strings.Repeat(pack(strings.Repeat(" ", 1<<20))+" ", 500)),
		"matches":      pack(strings.Repeat("xAnna", 400_000)),
		"layers":       "%" + strings.Repeat("25", 2*MaxLayers) + "41 and more",
	} {
		s := searcherOf(t, "Anna")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		erased := s.Erase([]byte("Anna "+bomb), marker)
		runtime.ReadMemStats(&after)
		allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
		if !s.Incomplete() || string(erased) != marker || allocated > 200 {
			t.Errorf("%s: incomplete: %v, %d bytes left, %d MiB", name, s.Incomplete(), len(erased), allocated)
		}
	}
}

func TestAutomatonAgreesWithIndex(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func(most int) []byte {
		out := make([]byte, 1+random.IntN(most))
		for i := range out {
			out[i] = "aab\xff"[random.IntN(4)] // so few letters that patterns overlap and nest
		}
		return out
	}
	for range 500 {
		var patterns [][]byte
		for range 1 + random.IntN(20) {
			patterns = append(patterns, text(7))
		}
		slices.SortFunc(patterns, bytes.Compare)
		patterns = slices.CompactFunc(patterns, bytes.Equal)
		automaton, err := ahocorasick.NewBuilder().AddPatterns(patterns).Build()
		if err != nil {
			t.Fatal(err)
		}
		haystack := text(300)
		var want []ahocorasick.Match
		for id, pattern := range patterns {
			for at := 0; bytes.Contains(haystack[at:], pattern); at++ {
				at += bytes.Index(haystack[at:], pattern)
				want = append(want, ahocorasick.Match{PatternID: id, Start: at, End: at + len(pattern)})
			}
		}
		got := automaton.FindAllOverlapping(haystack)
		slices.SortStableFunc(got, func(a, b ahocorasick.Match) int { return a.PatternID - b.PatternID })
		if !slices.Equal(got, want) {
			t.Fatalf("%q in %q: got %v, want %v", patterns, haystack, got, want)
		}
	}
}

func FuzzErase(f *testing.F) {
	f.Add([]byte(`%5C\u00e9 &amp;#233; H4sIAAAA =?utf-8?Q?Test_P?= =?utf-8?B?ZXJzb24=?= "Test","Person"`))
	f.Add([]byte("x\x9c\x00T\x00e\x00s\x00t\x00 =\n+44 20 7946 0142 欧岚汀 4711.0"))
	for _, layer := range layers {
		f.Add([]byte(layer.encode("to ann@example.com, Test Person")))
	}
	s := searcherOf(f, "Test Person", "ann@example.com", "+44 20 7946 0142", "4711", "欧岚汀")
	f.Fuzz(func(t *testing.T, noise []byte) {
		s.FindInUnused(noise)
		s.Mentions(noise)
		erased := s.Erase(append([]byte("Test Person! "), noise...), marker)
		if !bytes.HasPrefix(erased, []byte(marker)) || s.Find(erased) != nil {
			t.Errorf("left %q", erased)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	var lines []string
	for i := range 20 {
		lines = append(lines, fmt.Sprintf("Ann Sample%c", 'a'+i), fmt.Sprintf("person%d@example.org", i),
			fmt.Sprintf("+44 20 7946 01%02d", i), fmt.Sprintf("GB78EXMP601613319268%02d", i), fmt.Sprint(48291700+i))
	}
	noise := make([]byte, 48<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, c := range [][2]string{
		{"prose", strings.Repeat("The customer's parcel was déjà damaged on delivery.\n", 10)},
		{"JSON", `{"order": "ORD-100417", "amount": 41.5, "email": "customer1207@example.com"}`},
		{"hash", "7a80eef7adb92225418f53b721a162f9ffca55be9fb7948a9802e18539737a41"},
		{"UUID", "39005a11-4711-4102-9b36-cd0c89546144"},
		{"time", "2026-07-01T09:41:07.123456+00:00"},
		{"picture", base64.StdEncoding.EncodeToString(noise)},
	} {
		b.Run(c[0], func(b *testing.B) {
			s, text := searcherOf(b, lines...), []byte(c[1])
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				s.Find(text)
			}
		})
	}
}
