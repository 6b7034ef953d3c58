package match

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// sight is how far to either side of a match its surroundings are read.
const sight = 96

// surroundings are a match and the text on its two sides.
type surroundings struct{ before, text, after []byte }

func around(text []byte, p *place) surroundings {
	return surroundings{tail(text[:p.start], sight), text[p.start:p.end], head(text[p.end:], sight)}
}

// extension is the bytes that go on from an identifier to one side, and so make it something longer.
type extension struct {
	*identifier
	before bool
	text   string
}

// stands reports whether a place is the person, and no part of something else. It widens the place to all of the match.
func (s *Searcher) stands(text []byte, p *place, l layer) bool {
	if !s.widen(text, p) && !l.masking {
		return false
	}
	a := around(text, p)
	switch {
	case l.guessed && a.byChance(len(p.key)):
		return false
	case l.masking:
		return p.kind < namePart || a.givesAway(p.key)
	case p.kind == namePart:
		return isWholeValue(text, p.start, p.end)
	case a.insideHash(l.unused) && p.kind != digest, p.isSomeoneElse(a):
		return false
	}
	left, right := p.goesOn(a)
	if !l.unused {
		s.remember(p.identifier, a, left, right)
		return !left && !right
	}
	known := left && s.isKnown(p.identifier, true, a.before) || right && s.isKnown(p.identifier, false, a.after)
	return !known
}

const (
	extensionBytes = 3
	maxExtensions  = 1 << 16
)

var inExtension = func() *byteSet {
	set := *inAddress
	for c := utf8.RuneSelf; c < len(set); c++ {
		set[c] = true
	}
	set['+'] = true
	return &set
}()

func (s *Searcher) remember(id *identifier, a surroundings, left, right bool) {
	if left && len(s.longer) < maxExtensions {
		n := min(extensionBytes, inExtension.trailing(a.before))
		s.longer[extension{id, true, string(tail(a.before, n))}] = true
	}
	if right && len(s.longer) < maxExtensions {
		n := min(extensionBytes, inExtension.leading(a.after))
		s.longer[extension{id, false, string(head(a.after, n))}] = true
	}
}

func (s *Searcher) isKnown(id *identifier, before bool, side []byte) bool {
	for n := 1; n <= extensionBytes; n++ {
		text := head(side, n)
		if before {
			text = tail(side, n)
		}
		if s.longer[extension{id, before, string(text)}] {
			return true
		}
	}
	return false
}

var (
	phonePrefix   = regexp.MustCompile(`\(?\+ ?\(?$|\($`)
	countryPrefix = regexp.MustCompile(`(?:\+|\b00)[1-9]\d{0,2}[ .-]?\(?(?:0\) ?)?$`)
	zeroFraction  = regexp.MustCompile(`^\.0+\b`)
)

// widen takes in the signs that belong to a match, and reports whether it has those that the list has at its ends.
func (s *Searcher) widen(text []byte, p *place) bool {
	a := around(text, p)
	if p.kind == number || p.kind == phoneNumber && decimalDigits.all(a.text) {
		p.end += len(zeroFraction.Find(a.after))
	}
	if p.kind == phoneNumber {
		prefix := phonePrefix.Find(tail(a.before, 4))
		if bytes.HasPrefix(prefix, []byte("(")) && !bytes.Contains(a.text, []byte(")")) {
			prefix = prefix[1:]
		}
		if p.anyCountry && countryPrefix.Match(a.before) {
			prefix = countryPrefix.Find(a.before)
		} else if len(prefix) > 0 && alphanumerics.at(a.before, len(a.before)-len(prefix)-1) {
			prefix = nil // the plus is a web form's space
		}
		p.start -= len(prefix)
	}
	if p.kind == account || p.kind == phoneNumber {
		return true
	}
	lead, trail := p.gaps[0], p.gaps[len(p.key)]
	if !bytes.HasSuffix(a.before, []byte(lead)) || !bytes.HasPrefix(a.after, []byte(trail)) {
		return false
	}
	p.start -= len(lead)
	p.end += len(trail)
	return true
}

// goesOn reports on which sides the match runs into more of its kind. In unused bytes that may be another column.
func (f *form) goesOn(a surroundings) (left, right bool) {
	first, _ := utf8.DecodeRune(a.text)
	last, _ := utf8.DecodeLastRune(a.text)
	before, after := visibleBefore(a.before), visibleAfter(a.after)
	left, right = joins(before, first), joins(last, after)
	switch {
	case f.kind == digest:
		return hexDigits.trailing(a.before) > 0, hexDigits.leading(a.after) > 0
	case f.kind == address:
		left = left || a.localPartGoesOn()
	case f.kind == name && len(f.gaps) > 1:
		startsHump := a.isCamelCase() && unicode.IsLower(before) && unicode.IsUpper(first)
		endsHump := a.isCamelCase() && unicode.IsUpper(after)
		left = left && !unicode.IsDigit(before) && !startsHump
		right = right && !unicode.IsDigit(after) && !endsHump
	case (f.kind == number || f.kind == phoneNumber) && a.hasLabel():
		left, right = false, false
	}
	// Binary formats put a tag, which may be a letter, and a small length after a string.
	isTag := len(a.after) > 1 && a.after[1] != 0 && byteTraits[a.after[1]]&hasControl != 0
	return left, right && !isTag
}

func (a surroundings) isCamelCase() bool {
	return !bytes.ContainsAny(a.text, " _.-,") && bytes.ContainsFunc(a.text, unicode.IsLower)
}

// hasLabel is true of a long number with only letters next to it, as in "customer48291735", but not in a hex id.
func (a surroundings) hasLabel() bool {
	const unmistakable = 6
	before, after := tail(a.before, alphanumerics.trailing(a.before)), head(a.after, alphanumerics.leading(a.after))
	label := slices.Concat(before, after)
	return len(a.text) >= unmistakable && letters.all(label) && !hexDigits.all(label)
}

// localPartGoesOn is true after "mary." and the like. Several pluses are the spaces of a web form.
func (a surroundings) localPartGoesOn() bool {
	rest := bytes.TrimRight(a.before, "._-+")
	joiners := a.before[len(rest):]
	word := tail(rest, inExtension.trailing(rest))
	if len(joiners) == 0 || len(joiners) > 2 || string(joiners) == ".." {
		return false
	}
	if joiners[0] == '+' && (bytes.Contains(word, []byte("+")) || bytes.HasPrefix(a.after, []byte("+"))) {
		return false
	}
	return inWord(visibleBefore(rest))
}

var (
	longerDomain = regexp.MustCompile(`^(?:-[\pL\d-]+)?(?:\.[\pL\d-]+)+`)
	// notDomain is a file's extension, or the next sentence where the space was left out.
	notDomain = regexp.MustCompile(`^\.(?:pdf|jsonl?|txt|csv|eml|msg|vcf|html?|xml|log|png|jpe?g|\p{Lu}\p{Ll}+)$`)
	// A comma is a decimal one before two digits, unless it is one of several, as in a row of numbers.
	fractionAfter  = regexp.MustCompile(`^\.\d|^,\d*[1-9]\d?(?:$|[^\d,\]])`)
	fractionBefore = regexp.MustCompile(`\d\.$|(?:^|[^\w,\[])0,$`)
	digitsBefore   = regexp.MustCompile(`\+\d{1,3}[ .-]?\(?$|\d-$`)
	digitsAfter    = regexp.MustCompile(`^-\d`)
	hyphenAfter    = regexp.MustCompile(`^[-‐‑](\p{Lu}[\pL\pM]+)`)
	hyphenBefore   = regexp.MustCompile(`(\p{Lu}[\pL\pM]+)[-‐‑]$`)
	nameAfter      = regexp.MustCompile(`^ \p{Lu}\p{Ll}`)
	nameBefore     = regexp.MustCompile(`\p{Lu}[\p{Ll}\pM]+ $`)
)

// isSomeoneElse is true where punctuation joins the match to more, which the next column of a row would not do.
func (f *form) isSomeoneElse(a surroundings) bool {
	switch f.kind {
	case address:
		more := longerDomain.Find(a.after)
		return more != nil && !notDomain.Match(more)
	case name:
		return a.isDoubleBarrelled() || f.spansTwoPeople(a)
	case phoneNumber:
		spaced := !decimalDigits.all(bytes.TrimPrefix(a.text, []byte("+")))
		if a.text[0] != '+' && digitsBefore.Match(a.before) && (spaced || bytes.Contains(a.before, []byte("+"))) {
			return true
		}
		return a.isPartOfNumber() || spaced && digitsAfter.Match(a.after) || a.isAmount()
	case digest, account:
		return false
	}
	return a.isPartOfNumber()
}

func (a surroundings) isPartOfNumber() bool {
	const cents = len(",50")
	if decimalDigits[a.text[0]] && fractionBefore.Match(tail(a.before, 3)) {
		return true
	}
	if !decimalDigits[a.text[len(a.text)-1]] || !fractionAfter.Match(a.after) {
		return false
	}
	inRow := bytes.ContainsAny(tail(a.before, 1), ",[") || !decimalDigits.all(a.text)
	return a.after[0] == '.' || !inRow && 1+decimalDigits.leading(a.after[1:]) == cents
}

var amount = regexp.MustCompile(`^\d+\.\d*[1-9]\d*$`)

// isAmount is true of digits whose only gap is a decimal point.
func (a surroundings) isAmount() bool { return amount.Match(a.text) }

func isHyphen(r rune) bool { return strings.ContainsRune("-‐‑", r) }

func (a surroundings) isDoubleBarrelled() bool {
	if !isHyphen(visibleBefore(a.before)) && !isHyphen(visibleAfter(a.after)) {
		return false
	}
	inCapitals := !bytes.ContainsFunc(a.text, unicode.IsLower)
	for _, joined := range [][][]byte{hyphenAfter.FindSubmatch(a.after), hyphenBefore.FindSubmatch(a.before)} {
		// Capitals beside a name that is not in capitals are a label, as in DSAR-Berg.
		if joined != nil && (inCapitals || bytes.ContainsFunc(joined[1], unicode.IsLower)) {
			return true
		}
	}
	return false
}

// spansTwoPeople is true of the middle of "Tom Berg, Ann Olsen".
func (f *form) spansTwoPeople(a surroundings) bool {
	first, _ := utf8.DecodeRune(a.text)
	if f.turned && unspaced(first) {
		return !bytes.ContainsFunc(a.text, func(r rune) bool { return !unspaced(r) }) // just other words
	}
	listed := bytes.ContainsAny(a.text, ",;/|") || f.turned && bytes.ContainsAny(a.text, "\n\t")
	return listed && nameBefore.Match(a.before) && nameAfter.Match(a.after)
}

// givesAway reports whether a word of a name shows in a text. A short one must start a word, and end it if very short.
func (a surroundings) givesAway(key string) bool {
	const anywhere, atStart, whole = 6, 4, 3
	first, _ := utf8.DecodeRune(a.text)
	if ideographic(first) {
		return utf8.RuneCount(a.text) >= minIdeographs
	}
	before, after := visibleBefore(a.before), visibleAfter(a.after)
	starts := !unicode.IsLetter(before) || unicode.IsLower(before) && unicode.IsUpper(first)
	ends := !unicode.IsLower(after)
	if len(key) < whole {
		return starts && ends && unicode.IsUpper(first)
	}
	return len(key) >= anywhere || starts && (ends || len(key) >= atStart && unicode.IsUpper(first))
}

func invisible(r rune) bool { return r >= 0xad && unicode.In(r, unicode.Cf, optionalMarks) }

func visibleBefore(text []byte) rune {
	r, _ := utf8.DecodeLastRune(bytes.TrimRightFunc(text, invisible))
	return r
}

func visibleAfter(text []byte) rune {
	r, _ := utf8.DecodeRune(bytes.TrimLeftFunc(text, invisible))
	return r
}

func inWord(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) && !unspaced(r) }

// joins reports whether two characters belong to one word. A decomposed syllable goes on in any script.
func joins(a, b rune) bool {
	const firstVowelJamo, lastJamo = 0x1160, 0x11ff
	if b >= firstVowelJamo && b <= lastJamo || strings.ContainsRune("\u3099\u309a", b) {
		return true
	}
	return inWord(a) && inWord(b)
}

// The lengths of an MD5 in hex, and of a UUID.
const shortestHash, uuidSize = 32, 36

var (
	uuid      = regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	standard  = setOf(digits + lowerCase + upperCase + "+/")
	hashSizes = []int{shortestHash, uuidSize, 40, 64}
)

// isOtherHash reports whether hex digits and hyphens are a whole hash or UUID that is not on the list.
func (s *Searcher) isOtherHash(text []byte) bool {
	if !slices.Contains(hashSizes, len(text)) {
		return false
	}
	s.key = s.appendKey(s.key[:0], text[:indexedDigestBytes])
	if len(s.key) < indexedDigestBytes || s.hashes[string(s.key)] {
		return false
	}
	if len(text) == uuidSize {
		return text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-'
	}
	return bytes.IndexByte(text, '-') < 0
}

// insideHash reports whether a match is a small part of a hash, a UUID or base64, where any few characters occur.
func (a surroundings) insideHash(unused bool) bool {
	const short, shortestBase64, side = 8, 22, 32
	if len(a.text) >= shortestHash {
		return false
	}
	if hexOrHyphen.all(a.text) {
		left, right := hexOrHyphen.trailing(a.before), hexOrHyphen.leading(a.after)
		run := slices.Concat(tail(a.before, left), a.text, head(a.after, right))
		for _, id := range uuid.FindAllIndex(run, -1) {
			if id[0] < left+len(a.text) && left < id[1] {
				return true
			}
		}
		// In unused bytes a long number may well stand next to a hash.
		isHex := hexDigits.trailing(a.before)+len(a.text)+hexDigits.leading(a.after) >= shortestHash
		if isHex && hexDigits.all(a.text) && (!unused || len(a.text) < minBareDigits) {
			return true
		}
	}
	if !standard.all(a.text) {
		return false
	}
	left, right := standard.trailing(a.before), standard.leading(a.after)
	if unused {
		return len(a.text) < short && left >= side && right >= side && !hexDigits.all(tail(a.before, side))
	}
	run := slices.Concat(tail(a.before, left), head(a.after, right))
	return len(a.text) < short && len(run)+len(a.text) >= shortestBase64 && looksRandom(run)
}

// looksRandom tells base64 from a path or a query by how often it changes from small letters to something else.
func looksRandom(run []byte) bool {
	changes := 0
	for i := 1; i < len(run); i++ {
		if notInWords[run[i]] && letters[run[i-1]] && !notInWords[run[i-1]] {
			changes++
		}
	}
	return changes*8 >= len(run)
}
