package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"ledgerproof/verify/finding"
)

// printable shows control, direction and other invisible characters as
// escapes, so that text from a file cannot command the terminal.
func printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for at, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[at:], string(r)):
			fmt.Fprintf(&out, `\x%02x`, text[at])
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return out.String()
}

// line prints one line of standard output, made printable.
func (s *session) line(format string, args ...any) {
	_, _ = s.out.WriteString(printable(fmt.Sprintf(format, args...)) + "\n") // Flush reports a failed write.
}

// paragraph prints text after a label, wrapped to the terminal and hanging under itself.
func (s *session) paragraph(label, text string) {
	indent := strings.Repeat(" ", utf8.RuneCountInString(label))
	room := width() - len(indent)
	var current string
	for word := range strings.FieldsSeq(printable(text)) {
		if current != "" && utf8.RuneCountInString(current+word) >= room {
			s.line("%s%s", label, current)
			label = indent
			current = ""
		}
		current = strings.TrimPrefix(current+" "+word, " ")
	}
	s.line("%s%s", label, current)
}

var colourOf = map[finding.Verdict]string{finding.Verified: ";32", finding.Inconclusive: ";33", finding.Failed: ";31"}

// heading prints a line in the colour of a verdict, or in bold for none.
func (s *session) heading(v finding.Verdict, format string, args ...any) {
	text := printable(fmt.Sprintf(format, args...))
	if s.colour {
		text = "\x1b[1" + colourOf[v] + "m" + text + "\x1b[0m"
	}
	_, _ = s.out.WriteString(text + "\n")
}

// warn prints to standard error.
func (s *session) warn(format string, args ...any) {
	progress.erase()
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		fmt.Fprintln(os.Stderr, printable(line))
	}
}

// printJSON prints a value as indented JSON, with map keys in a fixed order.
func (s *session) printJSON(value any) error {
	options := json.JoinOptions(jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err := json.MarshalWrite(&escapedJSON{out: s.out}, value, options); err != nil {
		return err
	}
	return s.out.WriteByte('\n')
}

// escapedJSON passes JSON on with its invisible characters as escapes, which mean the same to a program.
// JSON itself escapes only those below U+0020.
type escapedJSON struct {
	out *bufio.Writer
	cut []byte // the start of a character that the next write completes
}

// needsEscape is also true of a character that is cut off, which decodes as RuneError.
func needsEscape(r rune) bool { return r > '~' && (r == utf8.RuneError || !unicode.IsGraphic(r)) }

func (w *escapedJSON) Write(p []byte) (int, error) {
	text := p
	if len(w.cut) > 0 {
		text = append(w.cut, p...)
	}
	for {
		at := bytes.IndexFunc(text, needsEscape)
		if at < 0 {
			at = len(text)
		}
		_, err := w.out.Write(text[:at])
		text = text[at:]
		if err != nil || !utf8.FullRune(text) {
			w.cut = bytes.Clone(text)
			return len(p), err
		}
		r, size := utf8.DecodeRune(text)
		for _, unit := range utf16.AppendRune(nil, r) {
			_, _ = fmt.Fprintf(w.out, `\u%04x`, unit) // the next write repeats an error
		}
		text = text[size:]
	}
}

// width is that of the terminal. Output to a file or pipe is not wrapped, so that it can be searched.
func width() int {
	if columns, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && columns > 0 {
		return max(columns, 40)
	}
	return unlimitedWidth
}

const unlimitedWidth = 1 << 20

func wantsColour() bool { return os.Getenv("NO_COLOR") == "" && takesEscapes(os.Stdout) }

func takesEscapes(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(file)
}

var startingState, _ = term.GetState(int(os.Stdin.Fd()))

// restoreTerminal turns echo back on if a password prompt is interrupted.
func restoreTerminal() {
	if startingState != nil {
		_ = term.Restore(int(os.Stdin.Fd()), startingState)
	}
}
