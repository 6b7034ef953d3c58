package match

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
)

// searchRuns searches the stretches of a text that may be base64 or hex.
func (s *Searcher) searchRuns(text []byte, l layer) (edits []edit) {
	shortest := max(minCharacters+1, s.shortest*4/3)
	for at := notInWords.index(text); at < len(text); at += notInWords.index(text[at:]) {
		start := at - base64Digits.trailing(text[:at])
		end := at + base64Digits.leading(text[at:])
		at = end
		if end-start < shortest {
			continue
		}
		r := runAt(text, start, end)
		at = r.end
		before := len(s.matches)
		edits = append(edits, s.searchRun(text, r, l)...)
		if len(s.matches) == before && r.wrap != nil && !slices.Contains(usualWidths, r.width) {
			edits = append(edits, s.searchLines(text, r, l)...)
		}
	}
	return edits
}

// usualWidths are those at which programs wrap base64. Lines of any other may as well be a list of values.
var usualWidths = []int{60, 64, 72, 76}

func (s *Searcher) searchLines(text []byte, r run, l layer) (edits []edit) {
	for at := r.start; at < r.end; at += base64Digits.index(text[at:]) {
		end := at + base64Digits.leading(text[at:])
		edits = append(edits, s.searchRun(text, run{start: at, end: end, digits: text[at:end]}, l)...)
		at = end
	}
	return edits
}

func (s *Searcher) searchRun(text []byte, r run, l layer) []edit {
	before := len(s.matches)
	edits := s.searchHexRuns(text, r, l)
	if len(s.matches) == before && r.mayBeBase64(text) {
		return s.searchBase64(text, r, l)
	}
	return edits
}

// run is a stretch of base64 digits, in one line or several.
type run struct {
	start, end int
	// digits has all the lines together.
	digits []byte
	// width is that of the first line, and wrap what ends it. Both are zero for a single line.
	width int
	wrap  []byte
}

var (
	inReferenceNumber = setOf(digits + upperCase + "+-_")
	smallLetters      = setOf(lowerCase)
)

// mayBeBase64 rules out a number, a hash, a UUID, a time, and the like of Order, customer17 and ORD-100417.
func (r run) mayBeBase64(text []byte) bool {
	afterWord := r.digits[1+smallLetters.leading(r.digits[1:]):]
	isWord := decimalDigits.all(afterWord) && !bytes.HasPrefix(text[r.end:], []byte("="))
	isReference := len(r.digits) < shortestHash && inReferenceNumber.all(r.digits) && !alphanumerics.all(r.digits)
	return !isWord && !isReference && !hexOrHyphen.all(r.digits)
}

var inIndent = setOf(" \t>")

// runAt follows a run over line ends, where the lines are as long or as even as wrapped ones.
func runAt(text []byte, start, end int) run {
	const usualWidth, narrowest, longestIndent = 56, 16, 16
	r := run{start: start, end: end, digits: text[start:end]}
	for width := end - start; width >= narrowest && width >= r.width; {
		next := r.end + lineEnd(text[r.end:])
		if next == r.end && width < usualWidth {
			break
		}
		next += inIndent.leading(head(text[next:], longestIndent))
		line := head(text[next:], base64Digits.leading(text[next:]))
		padded := bytes.HasPrefix(text[next+len(line):], []byte("="))
		even := len(line) == width || width == r.width
		isLast := width%4 == 0 && len(line) < width
		// A space stands for a line end where YAML has folded them.
		folded := lineEnd(text[r.end:]) == 0
		goesOn := even || isLast && (padded || !folded) || width >= usualWidth && !folded
		if len(line) == 0 || !goesOn || hexDigits.all(text[r.end-width:r.end]) && isHashSize(width) {
			break
		}
		if r.wrap == nil {
			r.width, r.wrap = width, text[r.end:next]
			r.digits = slices.Clone(r.digits)
		}
		r.digits = append(r.digits, line...)
		r.end = next + len(line)
		if len(line) > width {
			r.width = len(line) // the first line started after a label
		}
		width = len(line)
	}
	return r
}

func isHashSize(size int) bool { return slices.Contains(hashSizes, size) }

// rewrap breaks new digits into lines as the run was.
func (r run) rewrap(digits []byte) []byte {
	if r.wrap == nil {
		return digits
	}
	return bytes.Join(slices.Collect(slices.Chunk(digits, r.width)), r.wrap)
}

// withoutLastLine is the run if its short last line was the next word of a text.
func (r run) withoutLastLine(text []byte) run {
	last := base64Digits.trailing(text[r.start:r.end])
	r.digits = r.digits[:len(r.digits)-last]
	r.end = r.start + len(bytes.TrimRight(text[r.start:r.end-last], "\r\n \t>"))
	return r
}

var sextets = func() (values [256]byte) {
	for i, c := range []byte(upperCase + lowerCase + digits + "+/") {
		values[c] = byte(i)
	}
	values['-'], values['_'] = values['+'], values['/']
	return values
}()

// unbase64 takes both alphabets at once, as a path may run into either, and digits that are cut off anywhere.
func unbase64(dst, digits []byte) []byte {
	dst = slices.Grow(dst, len(digits)*3/4+1)
	for ; len(digits) >= 4; digits = digits[4:] {
		a, b, c, d := sextets[digits[0]], sextets[digits[1]], sextets[digits[2]], sextets[digits[3]]
		dst = append(dst, a<<2|b>>4, b<<4|c>>2, c<<6|d)
	}
	if len(digits) >= 2 {
		dst = append(dst, sextets[digits[0]]<<2|sextets[digits[1]]>>4)
	}
	if len(digits) == 3 {
		dst = append(dst, sextets[digits[1]]<<4|sextets[digits[2]]>>2)
	}
	return dst
}

// searchBase64 tries each of the four places where the first group can start, until one gives text or a match.
func (s *Searcher) searchBase64(text []byte, r run, l layer) []edit {
	decoded := unbase64(s.room(), r.digits)
	if r.wrap != nil && !isText(decoded) {
		shorter := r.withoutLastLine(text)
		if len(shorter.digits)%4 == 0 && isText(decoded[:len(shorter.digits)*3/4]) {
			r = shorter
		}
	}
	before := len(s.matches)
	for skipped := 0; skipped < min(4, len(r.digits)); skipped++ {
		decoded = unbase64(decoded[:0], r.digits[skipped:])
		inner := l
		inner.guessed = !isText(decoded)
		var edits []edit
		if inner.guessed && skipped == 0 {
			edits = s.searchRawDeflate(decoded, inner)
		}
		if len(s.matches) == before {
			edits = s.descend("base64", decoded, inner)
		}
		if len(edits) > 0 {
			return []edit{r.redoBase64(text, skipped, apply(decoded, edits))}
		}
		if len(s.matches) > before || !inner.guessed {
			break
		}
	}
	return nil
}

// redoBase64 encodes the edited bytes with the alphabet, padding and line width of the run.
func (r run) redoBase64(text []byte, skipped int, edited []byte) edit {
	old := r.digits[skipped:]
	padding := len(head(text[r.end:], 2)) - len(bytes.TrimLeft(head(text[r.end:], 2), "="))
	// Where the digits do not tell, a token or link is taken to have the alphabet made for those.
	inLink := padding == 0 && (len(old)%4 != 0 || bytes.ContainsAny(tail(text[:r.start], 1), "."))
	encoding := base64.RawStdEncoding
	sign := bytes.LastIndexAny(old, "+/-_")
	if sign >= 0 && (old[sign] == '-' || old[sign] == '_') || sign < 0 && inLink {
		encoding = base64.RawURLEncoding
	}
	if !inLink {
		encoding = encoding.WithPadding(base64.StdPadding)
	}
	now := encoding.AppendEncode(nil, edited)
	// What ran into the base64 from before keeps its own signs.
	for i := 0; i < min(len(old), len(now)) && now[i] != '=' && sextets[old[i]] == sextets[now[i]]; i++ {
		now[i] = old[i]
	}
	return edit{r.start, r.end + padding, r.rewrap(slices.Concat(r.digits[:skipped], now))}
}

// searchHexRuns searches the stretches of hex digits in a run.
func (s *Searcher) searchHexRuns(text []byte, r run, l layer) (edits []edit) {
	if r.wrap != nil && hexDigits.all(r.digits) {
		inner := s.searchHex(r.digits, l)
		if len(inner) == 0 {
			return nil
		}
		return []edit{{r.start, r.end, r.rewrap(apply(r.digits, inner))}}
	}
	shortest := 2 * max(minCharacters, s.shortest)
	for at := r.start; at+shortest <= r.end; at++ {
		n := hexDigits.leading(text[at:r.end])
		if n >= shortest {
			edits = append(edits, shifted(s.searchHex(text[at:at+n], l), at)...)
		}
		at += n
	}
	return edits
}

func unhex(dst, digits []byte) []byte {
	for ; len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, hexValue(digits[0])<<4|hexValue(digits[1]))
	}
	return dst
}

// searchHex is quick to pass over a hash, which decodes to noise.
func (s *Searcher) searchHex(digits []byte, l layer) []edit {
	if len(digits) == uuidSize && digits[8] == '-' || isHashSize(len(digits)) && !s.nonLatin && isNoise(digits) {
		return nil
	}
	for skipped := range 2 {
		decoded := unhex(s.room(), digits[skipped:])
		if cap(decoded) <= keptRoom {
			s.decoded[len(s.encodings)] = decoded
		}
		l.guessed = !isText(decoded)
		if l.guessed && isHashSize(len(digits)) && !s.isEncodedText(decoded) {
			return nil
		}
		before := len(s.matches)
		edits := s.descend("hex", decoded, l)
		if len(edits) > 0 {
			now := hex.AppendEncode(nil, apply(decoded, edits))
			if bytes.ContainsAny(digits, "ABCDEF") {
				now = bytes.ToUpper(now)
			}
			return []edit{{skipped, skipped + 2*len(decoded), now}}
		}
		if len(s.matches) > before || !l.guessed {
			break
		}
	}
	return nil
}

// isNoise tells most hashes without decoding them, by a control byte where no text or compressed stream has one.
func isNoise(digits []byte) bool {
	if digits[0] == '7' && digits[1] == '8' || digits[0] == '1' && digits[1]|' ' == 'f' {
		return false
	}
	for at := 0; at+1 < len(digits); at += 2 {
		if digits[at] == '1' && digits[at+1]|' ' != 'b' { // 1b starts a colour code
			return true
		}
	}
	return false
}

// isEncodedText reports whether a few bytes that are no UTF-8 may be compressed, UTF-16 or Latin-1.
func (s *Searcher) isEncodedText(decoded []byte) bool {
	controls, wide := 0, 0
	for _, c := range decoded {
		controls += int(byteTraits[c] & hasControl)
		if s.pages[c] {
			wide++
		}
	}
	return controls == 0 || 3*wide >= len(decoded) || compressionAt(decoded) != nil
}
