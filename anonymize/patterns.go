package anonymize

import (
	"bytes"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// pattern is a kind of personal data that can be told by its form.
type pattern struct {
	name string
	// digits is the fewest that a match has, which spares most texts the regular expression.
	digits int
	form   *regexp.Regexp
	valid  func(match []byte) bool
}

// patterns are tried in order, and what one takes the next does not see.
var patterns = [...]pattern{
	{"e-mail addresses", 0, regexp.MustCompile(`[\pL\pN._%+-]+@[\pL\pN-]+(\.[\pL\pN-]+)*\.\pL{2,}`), nil},
	{"IBANs", 8, regexp.MustCompile(`\b[A-Z]{2}\d{2}( ?[A-Z0-9]{4}){2,7}( ?[A-Z0-9]{1,3})?\b`), isIBAN},
	{"card numbers", 13, regexp.MustCompile(`\b[2-6]\d{3}([ -]?\d){9,15}\b`), passesLuhn},
	{"IP addresses", 4, regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}\b|` +
		`\b[0-9a-fA-F]{1,4}(:[0-9a-fA-F]{0,4}){2,7}\b`), isAddress},
	{"phone numbers", 7, regexp.MustCompile(`\B\+\d([ ()./-]{0,2}\d){6,14}\b|` +
		`(\B\(\d{2,5}\) ?|\b0\d{1,4}[ /-]|\b\d{3}[.-])\d{3,4}[ .-]?\d{3,4}\b`), nil},
}

type patternCounts [len(patterns)]int

var (
	uuids        = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	hexDigits    = byteSet("0123456789abcdef")
	hexOrHyphen  = byteSet("0123456789abcdef-")
	base64Digits = byteSet("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/")
)

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// span counts the leading bytes that are in the set.
func span(text []byte, set *[256]bool) int {
	for i, c := range text {
		if !set[c] {
			return i
		}
	}
	return len(text)
}

func isDigest(text []byte) bool { return len(text) == 64 && span(text, &hexDigits) == 64 }

// inPatterns has all but some punctuation that no pattern holds, such as JSON's.
var inPatterns = func() (set [256]bool) {
	for c := range set {
		set[c] = !strings.ContainsRune(`"',;{}[]<>`, rune(c))
	}
	return set
}()

// addText goes piece by piece, as most pieces then need no regular expression.
func (c *patternCounts) addText(text []byte) {
	if bytes.IndexByte(text, '\\') >= 0 {
		text = formats.AppendUnescaped(nil, text)
	}
	for len(text) > 0 {
		n := span(text, &inPatterns)
		c.addPiece(text[:n])
		text = text[min(n+1, len(text)):]
	}
}

func (c *patternCounts) addPiece(text []byte) {
	const fewestDigits = 4
	digits := 0
	for _, b := range text {
		if b-'0' < 10 {
			digits++
		}
	}
	// Most of what is left is ids and hashes.
	hex := span(text, &hexOrHyphen) == len(text) && bytes.ContainsAny(text, "abcdef")
	if hex || bytes.IndexByte(text, '@') < 0 && digits < fewestDigits {
		return
	}
	if bytes.Count(text, []byte("-")) >= 4 {
		text = uuids.ReplaceAll(text, nil)
	}
	for i, p := range patterns {
		if digits < p.digits || p.digits == 0 && bytes.IndexByte(text, '@') < 0 {
			continue
		}
		text = p.form.ReplaceAllFunc(text, func(match []byte) []byte {
			if p.valid != nil && !p.valid(match) {
				return match
			}
			c[i]++
			return []byte(" ")
		})
	}
}

func (c *patternCounts) add(v *formats.Value) {
	c.addText(v.Name)
	if v.Kind == formats.String {
		c.addText(v.Text)
	}
	for i := range v.Items {
		c.add(&v.Items[i])
	}
}

func isIBAN(match []byte) bool {
	compact, rest := bytes.ReplaceAll(match, []byte(" "), nil), 0
	for _, c := range slices.Concat(compact[4:], compact[:4]) {
		if c <= '9' {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c-'A') + 10) % 97
		}
	}
	return rest == 1
}

func passesLuhn(match []byte) bool {
	sum, doubled := 0, false
	for _, c := range slices.Backward(match) {
		if digit := int(c - '0'); digit < 10 {
			if doubled {
				digit = digit*2%10 + digit/5
			}
			sum, doubled = sum+digit, !doubled
		}
	}
	return sum%10 == 0
}

func isAddress(match []byte) bool {
	_, err := netip.ParseAddr(string(match))
	return err == nil
}

// countPatterns counts what looks like anybody's personal data in the erased records, in all and for each case.
func (c *comparison) countPatterns() error {
	wanted := func(position int) bool {
		return c.fateOf(position)&redacted != 0 || !c.result.Changes.Compared && c.after.record(position).textRedacted
	}
	count := func(found map[int]patternCounts) {
		for position, own := range found {
			if !wanted(position) {
				continue
			}
			c.patterns.merge(own)
			for _, s := range c.sharesIn(int(c.origin[position])) {
				s.patterns.merge(own)
			}
		}
	}
	count(c.patternsAt)
	uncounted := func(position int) bool {
		_, counted := c.patternsAt[position]
		return wanted(position) && !counted
	}
	return c.after.Revisit(uncounted, func() ledger.Visitor {
		found := map[int]patternCounts{}
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			found[row.Position] = patternsIn(row)
		}, Commit: func() error {
			count(found)
			clear(found)
			return nil
		}}
	})
}

func patternsIn(row *ledger.Row) (counts patternCounts) {
	row.Walk(func(f *field.Field, v *formats.Value) {
		if f.Group != field.GroupHashes && !slices.Contains(f.Roles, field.RoleTime) {
			counts.add(v)
		}
	})
	return counts
}

func (c *patternCounts) merge(other patternCounts) {
	for i, count := range other {
		c[i] += count
	}
}

func (c *patternCounts) named() (counts []statement.PatternCount) {
	for i, p := range patterns {
		counts = append(counts, statement.PatternCount{Name: p.name, Count: c[i]})
	}
	return counts
}
