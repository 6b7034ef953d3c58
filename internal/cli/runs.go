package cli

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/browse"
	"ledgerproof/internal/words"
)

func runsCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "runs",
		Usage:     "list the runs, with their totals and integrity",
		ArgsUsage: "LEDGER",
		Description: "A run is what the writer groups records by: a run, a session or an agent. Times are UTC.\n" +
			exitCodesHelp,
		Flags: browseFlags(),
		Action: func(c *cli.Context) error {
			source, err := sourceOf(c)
			if err != nil {
				return err
			}
			list, err := browse.Runs(c.Context, source)
			if err != nil {
				return err
			}
			s.conclude(list.Verdict)
			if c.Bool("json") {
				return s.printJSON(list)
			}
			return s.printRuns(list)
		},
	}
}

func (s *session) printRuns(list *browse.RunList) error {
	s.printCheck(list.Check)
	s.line("")
	marks := newLegend(list.Roles)
	blockedBy := "blocked"
	if _, own := list.Roles[blockedBy]; !own {
		blockedBy = "outcome"
	}
	columns := []column{
		marks.column("run", column{title: strings.ToUpper(list.RunName), least: 14}),
		{title: "STEPS", right: true},
		marks.column("time", column{title: "FIRST", spare: 2}),
		marks.column("time", column{title: "LAST", spare: 7}),
		marks.column("outcome", column{title: "OUTCOMES", least: 20, spare: 4}),
		marks.column(blockedBy, column{title: "BLOCKED", right: true, spare: 1}),
	}
	for _, f := range figures {
		amounts := column{title: strings.ToUpper(f.title), right: true, spare: f.spare}
		columns = append(columns, marks.column(f.role, amounts))
	}
	t := s.newTable(append(columns, column{title: "INTEGRITY"})...)
	add := func(name string, sum browse.Sum) error {
		cells := []string{
			name,
			words.Thousands(sum.Steps),
			timeCell(sum.First),
			timeCell(sum.Last),
			sum.Outcomes.String(),
			words.Thousands(sum.Blocked),
		}
		for _, f := range figures {
			cells = append(cells, f.format(f.of(sum.Run)))
		}
		return t.add(append(cells, integrityCell(sum))...)
	}
	for _, run := range list.Runs {
		if err := add(cmp.Or(run.ID, "(no name)"), run); err != nil {
			return err
		}
	}
	if len(list.Runs) > 1 {
		if err := add("("+words.Plural(len(list.Runs), list.RunName)+")", list.Total); err != nil {
			return err
		}
	}
	t.end()
	s.printLegend(marks)
	return nil
}

func integrityCell(sum browse.Sum) string {
	if count := cmp.Or(sum.Failed, sum.Doubted); count > 0 {
		return words.Thousands(count) + " " + integrityWord(sum.Integrity)
	}
	return integrityWord(sum.Integrity)
}
