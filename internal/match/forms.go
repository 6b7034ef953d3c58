package match

import (
	"crypto/md5"  //nolint:gosec // to find other programs' digests
	"crypto/sha1" //nolint:gosec // likewise
	"crypto/sha256"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// identifier is one entry of the list.
type identifier struct {
	line, cell int
	text       string
}

// kind says which gaps a form may have, and what next to it makes it somebody else's.
type kind uint8

const (
	address     kind = iota // gaps as listed
	digest                  // of an address
	number                  // no gaps
	literal                 // gaps as listed, such as an IP address or a date
	phoneNumber             // any spacing
	account                 // any spacing
	code                    // letters and digits, with any joiner where the list has a gap
	name                    // likewise, and in more spellings and orders
	namePart                // counts only with the rest of the name in a neighbouring value, and for masking
	hint                    // counts only for masking
)

// form is one way to write an identifier.
type form struct {
	*identifier
	kind kind
	key  string
	// gaps has what the list has before a byte of the key. The length of the key stands for the end.
	gaps map[int]string
	// turned is set if the words of a name are in another order than listed.
	turned bool
	// speltOut is the listed key, where this one has u for its ue, and so fits only a text with ü.
	speltOut string
	// anyCountry lets a phone number that is listed without a country code follow one.
	anyCountry bool
	// parts are the values that a name was found split over.
	parts []place
}

const (
	minSpacedDigits = 7
	// minBareDigits is the fewest digits that are taken for a phone number with no + or 0 before them.
	minBareDigits = 9
	// northAmericanDigits follow a 1, which is often written without its plus.
	northAmericanDigits = 10
)

var (
	addressForm = regexp.MustCompile(`^[^\s@<>(),;]+@[^\s@<>(),;]+$`)
	iban        = regexp.MustCompile(`^[A-Za-z]{2} ?\d\d(?:[ .-]?[A-Za-z0-9]){11,30}$`)
	phone       = regexp.MustCompile(`^\(?\+?[\d ()./-]+$`)
	// No country code is the start of another, so its first digits give its length (ITU-T E.164).
	countryCode = regexp.MustCompile(`^(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})`)
)

func isAddress(text string) bool { return addressForm.MatchString(text) }

func isName(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.Pd, unicode.Cf, unicode.White_Space) &&
			!strings.ContainsRune(".,_'’·・", r)
	})
}

func (f *folder) formsOf(id *identifier) []*form {
	listed := f.formOf(id.text)
	text := strings.Map(plainPunctuation, norm.NFKC.String(id.text))
	_, notIP := netip.ParseAddr(text)
	switch {
	case isAddress(text):
		return f.addressForms(listed, id.text)
	case notIP == nil, date.MatchString(text):
		listed.kind = literal
	case phone.MatchString(text):
		return f.numberForms(listed, text)
	case iban.MatchString(text):
		listed.kind = account
	case isName(text):
		return f.nameForms(id.text)
	default:
		return f.spellings(code, f.wordsOf(id.text))
	}
	return []*form{listed}
}

func plainPunctuation(r rune) rune {
	g := glyphOf(r)
	switch {
	case g.gap == " " || g.gap == "-":
		return rune(g.gap[0])
	case unicode.Is(unicode.Cf, r):
		return -1
	}
	return r
}

// formOf returns the form that is exactly this text.
func (f *folder) formOf(text string) *form {
	return f.join(f.wordsOf(text))
}

// word is a run of letters and digits, and the gap before it. The last may be a gap alone.
type word struct{ gap, text string }

// wordsOf makes a word of each ideograph, as a name may be spaced or split anywhere between them.
func (f *folder) wordsOf(text string) []word {
	words := []word{{}}
	afterIdeograph := false
	for _, r := range text {
		g := glyphOf(r)
		last := &words[len(words)-1]
		if last.text != "" && (g.gap != "" || g.key != "" && (afterIdeograph || ideographic(r))) {
			words = append(words, word{})
			last = &words[len(words)-1]
		}
		if g.gap != "" {
			last.gap = f.gapOf([]byte(last.gap + g.gap))
		} else if g.key != "" || last.text != "" {
			last.text += string(r)
		}
		afterIdeograph = ideographic(r)
	}
	return words
}

func (f *folder) join(words []word) *form {
	joined := &form{gaps: map[int]string{}}
	for _, w := range words {
		joined.gaps[len(joined.key)] = w.gap
		joined.key += f.keyOf(w.text)
	}
	return joined
}

func (f *folder) addressForms(listed *form, text string) []*form {
	forms := []*form{listed}
	for _, spelling := range slices.Compact([]string{text, strings.ToLower(text)}) {
		b := []byte(spelling)
		sums := fmt.Sprintf("%x %x %x", md5.Sum(b), sha1.Sum(b), sha256.Sum256(b)) //nolint:gosec // see the imports
		for sum := range strings.FieldsSeq(sums) {
			forms = append(forms, &form{kind: digest, key: sum})
		}
	}
	localPart, _, _ := strings.Cut(text, "@")
	mailbox := f.formOf(localPart)
	// One plain word, such as "support", names nobody.
	if len(mailbox.gaps) > 1 && len(mailbox.key) > minCharacters {
		mailbox.kind = hint
		forms = append(forms, mailbox)
	}
	return forms
}

func (f *folder) numberForms(listed *form, text string) []*form {
	all, plain := listed.key, listed.key == text
	international := strings.Contains(text, "+") || strings.HasPrefix(all, "00") && len(all) > minBareDigits+2
	switch {
	case plain && len(all) < minBareDigits:
		return append(f.exponentForms(all), &form{kind: number, key: all})
	case len(all) < minSpacedDigits:
		listed.kind = literal
		return []*form{listed}
	case !international:
		forms := append(f.exponentForms(text), &form{kind: phoneNumber, key: all, anyCountry: true})
		if all[0] > '1' && len(all) == northAmericanDigits {
			forms = append(forms, &form{kind: phoneNumber, key: "1" + all})
		}
		if all[0] == '0' && len(all) > minBareDigits {
			forms = append(forms, &form{kind: phoneNumber, key: all[1:], anyCountry: true})
		}
		return forms
	}
	all = strings.TrimPrefix(f.keyOf(strings.Replace(text, "(0)", "", 1)), "00")
	country := countryCode.FindString(all)
	national := all[len(country):]
	keys := []string{all, "00" + all, country + "0" + national, "00" + country + "0" + national}
	if len(national) >= minSpacedDigits {
		keys = append(keys, "0"+national)
	}
	if len(national) >= minBareDigits {
		keys = append(keys, national)
	}
	var forms []*form
	for _, key := range keys {
		forms = append(forms, &form{kind: phoneNumber, key: key})
	}
	return forms
}

// exponentForms are the ways in which programs print a large whole number that they hold as a real one.
func (f *folder) exponentForms(text string) (forms []*form) {
	const exactDigits = 15
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil || text[0] == '0' || len(text) < minSpacedDigits || len(text) > exactDigits {
		return nil
	}
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(float64(value), 'e', -1, 64), "e")
	for _, layout := range []string{"%se%d", "%se+%d", "%se+%02d"} {
		printed := f.formOf(fmt.Sprintf(layout, mantissa, len(text)-1))
		printed.kind = literal
		forms = append(forms, printed)
	}
	return forms
}

// maxNameWords bounds the orders and parts of a name. Anything longer is a phrase.
const maxNameWords = 6

func (f *folder) nameForms(text string) []*form {
	words := slices.DeleteFunc(f.wordsOf(text), func(w word) bool { return w.text == "" })
	words[0].gap = ""
	forms := f.spellings(name, words)
	if len(words) > maxNameWords {
		return forms
	}
	// A name may be turned or split at a space, and Chinese, Japanese or Korean split after any character.
	cuts := []int{0}
	for i := 1; i < len(words); i++ {
		if words[i].gap == "-" || words[i].gap == "'" {
			continue
		}
		cuts = append(cuts, i)
		turned := slices.Concat(words[i:], words[:i])
		turned[0].gap = ""
		turned[len(words)-i].gap = " "
		for _, spelling := range f.spellings(name, turned) {
			spelling.turned = true
			forms = append(forms, spelling)
		}
	}
	cuts = append(cuts, len(words))
	for i, from := range cuts {
		for _, to := range cuts[i+1:] {
			part := slices.Clone(words[from:to])
			part[0].gap = ""
			if len(part) < len(words) {
				forms = append(forms, f.spellings(namePart, part)...)
			}
		}
	}
	// Each half of a double name would give the person away too.
	for i, w := range words {
		isPart := slices.Contains(cuts, i) && slices.Contains(cuts, i+1)
		if !isPart {
			forms = append(forms, f.spellings(hint, []word{{text: w.text}})...)
		}
	}
	return slices.DeleteFunc(forms, func(spelling *form) bool { return len(spelling.key) < 2 })
}

var (
	spellOut = strings.NewReplacer("ä", "ae", "ö", "oe", "ø", "oe", "ü", "ue", "å", "aa")
	contract = strings.NewReplacer("ae", "a", "oe", "o", "ue", "u", "aa", "a")
	// respellers give the common ways to write a word in plain Latin letters, besides that of its key.
	respellers = []*strings.Replacer{
		spellOut,
		strings.NewReplacer("đ", "dj", "ð", "dh", "æ", "a", "œ", "o"),
		strings.NewReplacer("ий", "y", "ый", "y", "ия", "ia", "й", "y", "ю", "yu", "я", "ya", "ё", "yo", "є", "ye"),
		strings.NewReplacer("й", "y", "ю", "yu", "я", "ya", "кс", "x"),
		strings.NewReplacer("й", "j", "ю", "ju", "я", "ja", "х", "h", "ц", "c", "ч", "c", "ш", "s", "ж", "z"),
		strings.NewReplacer("г", "h", "и", "y", "є", "ie", "ї", "i"),
		strings.NewReplacer("ου", "ou", "ού", "ou", "αυ", "av", "αύ", "av", "ευ", "ev", "εύ", "ev", "η", "i", "ή", "i",
			"υ", "y", "ύ", "y", "β", "v", "φ", "f", "χ", "ch", "ξ", "x"),
	}
)

// maxSpellings bounds the ways to mix the spellings of a name's words.
const maxSpellings = 32

func (f *folder) spellings(k kind, words []word) (forms []*form) {
	mixes := [][]word{nil}
	for _, w := range words {
		keys := []string{f.keyOf(w.text)}
		for _, respeller := range respellers {
			key := f.keyOf(respeller.Replace(strings.ToLower(w.text)))
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
		var longer [][]word
		for _, key := range keys {
			for _, mix := range mixes {
				longer = append(longer, append(slices.Clone(mix), word{w.gap, key}))
			}
		}
		mixes = longer[:min(len(longer), maxSpellings)]
	}
	for _, mix := range mixes {
		forms = append(forms, f.join(mix))
	}
	forms = append(forms, f.contracted(words, forms[0].key)...)
	for _, spelling := range forms {
		spelling.kind = k
	}
	return forms
}

// contracted returns the forms that find Müller when the list has Mueller. Each ue may be one, or stay as in Manuel.
func (f *folder) contracted(words []word, listedKey string) (forms []*form) {
	mixes := [][]word{slices.Clone(words)}
	for i, w := range words {
		key := f.keyOf(w.text)
		short := contract.Replace(key)
		if short == key || len(mixes) >= maxSpellings || utf8.RuneCountInString(w.text) != len(w.text) {
			continue
		}
		for _, mix := range mixes {
			mix = slices.Clone(mix)
			mix[i].text = short
			mixes = append(mixes, mix)
		}
	}
	for _, mix := range mixes[1:] {
		short := f.join(mix)
		short.speltOut = listedKey
		forms = append(forms, short)
	}
	return forms
}
