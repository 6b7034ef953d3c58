package cli

import (
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/browse"
	"ledgerproof/internal/words"
)

func lineageCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "lineage",
		Usage:     "list who read, wrote or deleted which memory key",
		ArgsUsage: "LEDGER",
		Description: "Each read is traced to the write with the same key and value hash. Times are UTC.\n" +
			exitCodesHelp,
		Flags: browseFlags(
			textFlag("key", "only the memory key `NAME`"),
			textFlag("namespace", "only the namespace `NAME`"),
			textFlag("agent", "only what the agent `NAME` did"),
			switchFlag("unmatched", "only reads whose value hash matches no earlier write"),
		),
		Action: func(c *cli.Context) error {
			filter := browse.MemoryFilter{
				Key:       c.String("key"),
				Namespace: c.String("namespace"),
				Agent:     c.String("agent"),
				Unmatched: c.Bool("unmatched"),
			}
			// To the seal's trust, --key would name a signing identity.
			if err := c.Set("key", ""); err != nil {
				return err
			}
			source, err := sourceOf(c)
			if err != nil {
				return err
			}
			lineage, err := browse.TraceMemory(c.Context, source, filter)
			if err != nil {
				return err
			}
			defer func() { _ = lineage.Close() }() // only read
			s.conclude(lineage.Verdict)
			if c.Bool("json") {
				return s.printJSON(lineage)
			}
			return s.printLineage(lineage)
		},
	}
}

func (s *session) printLineage(lineage *browse.Lineage) error {
	s.printCheck(lineage.Check)
	s.line("")
	marks := newLegend(lineage.Roles)
	defer s.printLegend(marks)
	t := s.newTable(
		column{title: "POS", right: true},
		marks.column("time", column{title: "TIME", spare: 2}),
		marks.column("actor", column{title: "AGENT", least: 16, spare: 1}),
		marks.column("memory", column{title: "OP", least: 6}),
		marks.column("memory", column{title: "NAMESPACE", least: 10, spare: 3}),
		marks.column("memory", column{title: "KEY", least: 24}),
		marks.column("memory", column{title: "VALUE HASH", spare: 4}),
		column{title: "READ FROM"},
		column{title: "INTEGRITY"},
	)
	err := lineage.Accesses(func(a *browse.Access) error {
		return t.add(
			strconv.Itoa(a.Position),
			timeValueCell(a.Time),
			preview(a.Agent),
			preview(a.Operation),
			preview(a.Namespace),
			cut(a.Key.String(), 200),
			cut(a.Hash.String(), 12),
			originCell(a),
			integrityWord(a.Integrity),
		)
	})
	t.end()
	if err != nil {
		return err
	}
	n := lineage.Counts
	s.line("%s: %s, %s, %s.", words.Plural(n.Operations, "operation"),
		words.Plural(n.Reads, "read"), words.Plural(n.Writes, "write"), words.Plural(n.Deletes, "delete"))
	if n.Unmatched > 0 {
		s.paragraph("", "No earlier write in this ledger matches "+words.Plural(n.Unmatched, "read")+
			": the value is older than the ledger, or was written outside it.")
	}
	return nil
}

func originCell(a *browse.Access) string {
	switch a.Origin {
	case browse.Current:
		return fmt.Sprintf("pos %d", a.WrittenAt)
	case browse.Stale:
		return fmt.Sprintf("pos %d, stale", a.WrittenAt)
	case browse.Unmatched:
		return "NO WRITE"
	}
	return ""
}
