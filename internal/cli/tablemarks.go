package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/browse"
	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
)

// browseFlags are a command's own flags, and those of every command that looks inside a ledger.
func browseFlags(own ...cli.Flag) []cli.Flag {
	return slices.Concat(own, readFlags(), sealFlags(), attestationFlags(), []cli.Flag{jsonFlag()})
}

// sourceOf returns the command's one ledger, and how to check it.
func sourceOf(c *cli.Context) (browse.Source, error) {
	path, err := oneOperand(c, "ledger")
	if err != nil {
		return browse.Source{}, err
	}
	options, err := verifyOptions(c)
	return browse.Source{Path: path, Options: options}, err
}

// printCheck heads a view with the verdict of what it shows.
func (s *session) printCheck(check browse.Check) {
	l := check.Ledger
	s.heading(l.Verdict, "%s  %s  (%s, %s)",
		strings.ToUpper(string(l.Verdict)), l.Name, l.WriterTitle, words.Plural(l.Records, "record"))
	for _, tally := range l.Tallies {
		if tally.Severity != finding.Note {
			text := fmt.Sprintf("%s (%s, %s)", tally.Code.Explain().Title, tally.Code, words.Thousands(tally.Total))
			s.paragraph("  "+string(tally.Severity)+": ", text)
		}
	}
	if l.Verdict != finding.Verified {
		s.paragraph("  ", "`ledgerproof verify` explains each finding.")
	}
}

// legend marks what is not protected, and explains the marks that it gave out.
type legend struct {
	roles browse.Roles
	used  map[browse.Cover]bool
}

func newLegend(roles browse.Roles) *legend { return &legend{roles, map[browse.Cover]bool{}} }

var markOf = map[browse.Cover]string{browse.Uncovered: "*", browse.Partly: "~"}

func (l *legend) mark(name string, cover browse.Cover) string {
	l.used[cover] = true
	return name + markOf[cover]
}

// column completes the column of a role: marked, or absent if the records lack the role.
func (l *legend) column(role string, c column) column {
	cover, present := l.roles[role]
	c.absent = c.absent || !present
	if !c.absent {
		c.title = l.mark(c.title, cover)
	}
	return c
}

func (s *session) printLegend(l *legend) {
	if l.used[browse.Uncovered] || l.used[browse.Partly] {
		s.line("")
	}
	if l.used[browse.Uncovered] {
		s.paragraph("* ", "No hash covers this value, so an edit would not show.")
	}
	if l.used[browse.Partly] {
		s.paragraph("~ ", "A hash covers this value only in part.")
	}
}

// integrityWord makes a failure stand out.
func integrityWord(integrity browse.Integrity) string {
	if integrity == browse.Failed {
		return "FAILED"
	}
	return string(integrity)
}

// preview is the start of a value, short enough for a cell.
func preview(v browse.Value) string { return cut(v.String(), 60) }

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.DateTime)
}

// timeValueCell shows a time in UTC, and anything else as it is stored.
func timeValueCell(v browse.Value) string {
	if !v.IsZero() {
		if t, ok := field.ParseTime(v.Value); ok {
			return timeCell(t)
		}
	}
	return preview(v)
}

// figure is one of the amounts that records add up to.
type figure struct {
	role, title string
	places      int
	// spare is that of its column in a list of runs.
	spare int
	of    func(*verify.Run) float64
}

var figures = []figure{
	{"cost", "cost", 6, 1, func(r *verify.Run) float64 { return r.Cost }},
	{"tokens", "tokens", 0, 3, func(r *verify.Run) float64 { return r.Tokens }},
	{"carbon", "carbon", 4, 6, func(r *verify.Run) float64 { return r.Carbon }},
	{"duration", "duration ms", 1, 5, func(r *verify.Run) float64 { return r.Duration }},
}

func (f figure) format(amount float64) string { return strconv.FormatFloat(amount, 'f', f.places, 64) }
