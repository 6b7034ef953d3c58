package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"ledgerproof/formats"
	"ledgerproof/internal/browse"
	"ledgerproof/internal/words"
)

func diffCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "compare two runs, or two exports of one ledger",
		ArgsUsage: "EARLIER LATER | LEDGER [LEDGER] --run A --run B",
		Description: "Two exports are compared record by record, and two runs step by step. " +
			"--seal applies to the later export.\n" +
			"The exit code is the worse verdict, whether or not anything differs.\n" + exitCodesHelp,
		Flags: browseFlags(&cli.StringSliceFlag{
			Name:      "run",
			Usage:     "compare the run `NAME`; give it twice, or once for one run in two files",
			KeepSpace: true,
		}),
		Action: func(c *cli.Context) error {
			d, err := openDifference(c)
			if err != nil {
				return err
			}
			defer func() { _ = d.Close() }() // only read
			s.conclude(d.Verdict)
			if c.Bool("json") {
				return s.printJSON(d)
			}
			return s.printDifference(d, c.NArg())
		},
	}
}

func openDifference(c *cli.Context) (*browse.Difference, error) {
	paths := c.Args().Slice()
	runs := c.StringSlice("run")
	if len(runs) > 2 || len(paths) != 2 && (len(paths) != 1 || len(runs) != 2) {
		return nil, errors.New("diff takes two exports, or a ledger and --run twice; see `ledgerproof diff --help`")
	}
	options, err := verifyOptions(c)
	if err != nil {
		return nil, err
	}
	sources := []browse.Source{{Path: paths[0], Options: options}}
	if len(paths) == 2 {
		// The earlier export may be older than the seal and the erasure.
		sources[0].Options.Seal, sources[0].Options.Attestations = nil, nil
		sources = append(sources, browse.Source{Path: paths[1], Options: options})
	}
	if len(runs) == 0 {
		return browse.DiffExports(c.Context, sources[0], sources[1])
	}
	return browse.DiffRuns(c.Context, sources, [2]string{runs[0], runs[len(runs)-1]})
}

func (s *session) printDifference(d *browse.Difference, files int) error {
	s.printCheck(d.Before)
	if files == 2 {
		s.printCheck(d.After)
	}
	marks := newLegend(d.Roles)
	defer s.printLegend(marks)
	noun := "record"
	if d.Totals != nil {
		noun = "step"
	}
	s.line("")
	err := d.Changes(func(change *browse.Change) error {
		s.printChange(change, marks)
		return s.outputError()
	})
	if err != nil {
		return err
	}
	var counts []string
	n := d.Counts
	note := func(count int, kind browse.ChangeKind) {
		if count > 0 {
			counts = append(counts, words.Thousands(count)+" "+string(kind))
		}
	}
	note(n.Changed, browse.Changed)
	note(n.Moved, browse.Moved)
	note(n.Removed, browse.Removed)
	note(n.Added, browse.Added)
	note(n.Appended, browse.Appended)
	if counts == nil {
		s.line("No difference in %s.", words.Plural(n.Unchanged, noun))
	} else {
		s.line("")
		s.line("%s; %s unchanged.", strings.Join(counts, ", "), words.Plural(n.Unchanged, noun))
	}
	if d.Totals == nil {
		return nil
	}
	return s.printTotals(d.Totals[0], d.Totals[1], marks)
}

func (s *session) printChange(change *browse.Change, marks *legend) {
	var sides []string
	for _, r := range []*browse.Record{change.Before, change.After} {
		if r == nil {
			continue
		}
		place := "position " + words.Thousands(r.Position)
		if r.Step > 0 {
			place = "step " + words.Thousands(r.Step)
		}
		sides = append(sides, fmt.Sprintf("%s (%s, %s)", r.Record, place, integrityWord(r.Integrity)))
	}
	title := strings.Join(sides, " -> ")
	if change.Node != "" {
		title = cut(change.Node, 60) + ": " + title
	}
	s.paragraph(fmt.Sprintf("%-9s", change.Kind), title)
	for _, f := range change.Fields {
		before, after := excerpts(literal(f.Before), literal(f.After))
		s.folded("  ", marks.mark(f.Field, f.Cover))
		s.folded("    - ", before)
		s.folded("    + ", after)
	}
}

// literal tells the values apart that would all print as nothing.
func literal(v browse.Value) string {
	switch {
	case v.IsZero():
		return "(absent)"
	case v.Kind == formats.Null:
		return "null"
	case v.Kind == formats.String:
		return `"` + v.String() + `"`
	}
	return v.String()
}

// excerpts shortens two long texts to the place where they first differ.
func excerpts(a, b string) (string, string) {
	const lead, length = 40, 200
	left, right := []rune(a), []rune(b)
	same := 0
	for same < min(len(left), len(right)) && left[same] == right[same] {
		same++
	}
	if same > length-lead {
		a, b = "…"+string(left[same-lead:]), "…"+string(right[same-lead:])
	}
	return cut(a, length), cut(b, length)
}

func (s *session) printTotals(a, b browse.Sum, marks *legend) error {
	s.line("")
	t := s.newTable(
		column{},
		column{title: printable(a.ID), right: true, least: 9},
		column{title: printable(b.ID), right: true, least: 9},
		column{title: "CHANGE", right: true},
	)
	err := t.add("steps", words.Thousands(a.Steps), words.Thousands(b.Steps), fmt.Sprintf("%+d", b.Steps-a.Steps))
	for _, f := range figures {
		if cover, present := marks.roles[f.role]; present {
			before, after := f.of(a.Run), f.of(b.Run)
			change := fmt.Sprintf("%+.*f", f.places, after-before)
			err = errors.Join(err, t.add(marks.mark(f.title, cover), f.format(before), f.format(after), change))
		}
	}
	err = errors.Join(err, t.add("integrity", integrityCell(a), integrityCell(b), ""))
	t.end()
	return err
}
