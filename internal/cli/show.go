package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ledgerproof/formats"
	"ledgerproof/internal/browse"
	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

func showCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:        "show",
		Usage:       "list records, or go back to one step of a run",
		ArgsUsage:   "LEDGER",
		Description: "A record must match every filter. Times are UTC unless they say otherwise.\n" + exitCodesHelp,
		Flags: browseFlags(
			runFlag("only the run `NAME`"),
			textFlag("step", "show step `N` of the run in full, and the state so far"),
			textFlag("agent", "only what the agent or node `NAME` did"),
			textFlag("tool", "only the tool or kind of node `NAME`"),
			textFlag("outcome", "only the outcome `NAME`; blocked finds every step that was stopped"),
			textFlag("since", "only from `TIME` on, such as 2026-07-01 or 2026-07-01T09:30"),
			textFlag("until", "only up to and including that day, minute or second `TIME`"),
			textFlag("record", "show the record `ID` in full; a start of it will do"),
			switchFlag("flagged", "only records that a failure or a doubt names"),
		),
		Action: func(c *cli.Context) error {
			if c.IsSet("step") {
				return s.showStep(c)
			}
			return s.showRecords(c)
		},
	}
}

func runFlag(usage string) cli.Flag { return textFlag("run", usage+"; a start of it will do") }

func stepNumber(c *cli.Context) (int, error) {
	text, err := required(c, "step")
	if err != nil {
		return 0, err
	}
	step, err := strconv.Atoi(text)
	if err != nil {
		return 0, errors.New("--step takes a whole number, from 1")
	}
	return step, nil
}

var spanOfLayout = map[string]time.Duration{
	time.DateOnly:         24 * time.Hour,
	"2006-01-02T15:04":    time.Minute,
	"2006-01-02T15:04:05": time.Second,
}

// timeSpan reads a flag as the day, minute, second or instant that it names. The end is not included.
func timeSpan(c *cli.Context, flag string) (start, end time.Time, err error) {
	if !c.IsSet(flag) {
		return start, end, nil
	}
	text := strings.Replace(c.String(flag), " ", "T", 1)
	for layout, length := range spanOfLayout {
		if strings.Contains(text, ".") {
			length = time.Nanosecond
		}
		for _, zone := range []string{"", "Z07:00"} {
			if start, err := time.Parse(layout+zone, text); err == nil {
				return start, start.Add(length), nil
			}
		}
	}
	const examples = "2026-07-01, 2026-07-01T09:30 or 2026-07-01T09:30:00+02:00"
	return start, end, fmt.Errorf("--%s takes a time such as %s", flag, examples)
}

func (s *session) showRecords(c *cli.Context) (err error) {
	filter := browse.Filter{
		Run:     c.String("run"),
		Agent:   c.String("agent"),
		Tool:    c.String("tool"),
		Outcome: c.String("outcome"),
		Record:  c.String("record"),
		Flagged: c.Bool("flagged"),
	}
	if filter.Since, _, err = timeSpan(c, "since"); err != nil {
		return err
	}
	if _, filter.Until, err = timeSpan(c, "until"); err != nil {
		return err
	}
	source, err := sourceOf(c)
	if err != nil {
		return err
	}
	listing, err := browse.Show(c.Context, source, filter)
	if err != nil {
		return err
	}
	defer func() { _ = listing.Close() }() // only read
	s.conclude(listing.Verdict)
	if c.Bool("json") {
		return s.printJSON(listing)
	}
	s.printCheck(listing.Check)
	marks := newLegend(listing.Roles)
	defer s.printLegend(marks)
	if filter.Record == "" {
		return s.printRecords(listing, marks, filter.Run != "")
	}
	findings := byPosition(listing.Findings)
	return listing.Matches(func(r *browse.Record) error {
		s.printRecord(r, findings[r.Position], marks)
		return s.outputError()
	})
}

func (s *session) printRecords(listing *browse.Listing, marks *legend, oneRun bool) error {
	s.line("")
	actorIsRun := slices.Equal(listing.Description.Path(field.RoleActor), listing.Description.Path(field.RoleRun))
	bare := listing.Roles["actor"]+listing.Roles["tool"]+listing.Roles["output"] == ""
	tool := column{title: "TOOL", least: 14}
	if !actorIsRun {
		tool.spare = 6
	}
	t := s.newTable(
		marks.column("run", column{title: strings.ToUpper(listing.RunName), least: 9, absent: oneRun}),
		column{title: "STEP", right: true},
		column{title: "RECORD", least: 9, spare: 2},
		marks.column("time", column{title: "TIME", spare: 1}),
		marks.column("actor", column{title: "AGENT", least: 14, absent: actorIsRun}),
		marks.column("tool", tool),
		marks.column("outcome", column{title: "OUTCOME", least: 8}),
		marks.column("cost", column{title: "COST", right: true, spare: 4}),
		marks.column("tokens", column{title: "TOKENS", right: true, spare: 5}),
		column{title: "INTEGRITY"},
		marks.column("output", column{title: "OUTPUT", least: 16, spare: 3}),
		column{title: "FIELDS", least: 16, absent: !bare},
	)
	err := listing.Matches(func(r *browse.Record) error {
		cell := func(role field.Role) string { return preview(r.Roles[role]) }
		var fields string
		if bare {
			fields = otherFields(listing.Description, r, marks)
		}
		return t.add(
			r.Run.String(),
			strconv.Itoa(r.Step),
			r.Record,
			timeValueCell(r.Roles[field.RoleTime]),
			cell(field.RoleActor),
			cell(field.RoleTool),
			cell(field.RoleOutcome),
			cell(field.RoleCost),
			cell(field.RoleTokens),
			integrityWord(r.Integrity),
			cell(field.RoleOutput),
			fields,
		)
	})
	if t.rows == 0 {
		clear(marks.used)
	}
	t.end()
	if err == nil {
		s.line("%s of %s.", words.Thousands(t.rows), words.Plural(listing.Records, "record"))
	}
	return err
}

// otherFields previews a record whose writer does not say what its fields mean.
func otherFields(d *ledger.Description, r *browse.Record, marks *legend) string {
	var parts []string
	fields, _ := r.Fields.Collect() // they are in memory
	for _, f := range fields {
		if i := d.Index(f.Name); i < 0 || d.Fields[i].Roles == nil && d.Fields[i].Group != field.GroupHashes {
			parts = append(parts, marks.mark(f.Name, f.Cover)+"="+cut(f.Value.String(), 120))
		}
	}
	return cut(strings.Join(parts, " "), 120)
}

func byPosition(findings []finding.Finding) map[int][]finding.Finding {
	index := map[int][]finding.Finding{}
	for _, f := range findings {
		index[f.Position] = append(index[f.Position], f)
	}
	return index
}

// printRecord prints every field, and what was found about the record.
func (s *session) printRecord(r *browse.Record, findings []finding.Finding, marks *legend) {
	s.line("")
	s.heading("", "Record %s (position %s, step %s): %s",
		r.Record, words.Thousands(r.Position), words.Thousands(r.Step), integrityWord(r.Integrity))
	for _, f := range findings {
		s.paragraph("  "+string(f.Severity)+": ", f.Message)
	}
	fields, _ := r.Fields.Collect() // they are in memory
	labels := make([]string, len(fields))
	widest := 0
	for i, f := range fields {
		labels[i] = marks.mark(printable(f.Name), f.Cover)
		widest = min(max(widest, displayWidth(labels[i])), 24)
	}
	for i, f := range fields {
		text := f.Value.String()
		if f.Value.Kind == formats.Null {
			text = "null"
		}
		s.folded(fmt.Sprintf("  %-*s  ", widest, labels[i]), text)
	}
}

// folded prints all of a value after a label. Unlike paragraph it keeps every space.
func (s *session) folded(label, text string) {
	text = printable(text)
	for room := max(width()-displayWidth(label), 10); ; label = strings.Repeat(" ", displayWidth(label)) {
		line := cut(text, room)
		if line == text {
			s.line("%s%s", label, line)
			return
		}
		line = strings.TrimSuffix(line, "…")
		s.line("%s%s", label, line)
		text = text[len(line):]
	}
}

func (s *session) showStep(c *cli.Context) error {
	for _, flag := range []string{"agent", "tool", "outcome", "since", "until", "record", "flagged"} {
		if c.IsSet(flag) {
			return fmt.Errorf("--step counts all the steps of a run, so it does not go with --%s", flag)
		}
	}
	step, err := stepNumber(c)
	if err != nil {
		return err
	}
	source, err := sourceOf(c)
	if err != nil {
		return err
	}
	m, err := browse.Travel(c.Context, source, c.String("run"), step)
	if err != nil {
		return err
	}
	s.conclude(m.Verdict)
	if c.Bool("json") {
		return s.printJSON(m)
	}
	s.printCheck(m.Check)
	marks := newLegend(m.Roles)
	defer s.printLegend(marks)
	s.printRecord(m.Step, byPosition(m.Findings)[m.Step.Position], marks)
	s.line("")
	s.heading("", "State of %s after step %s of %s",
		strings.TrimSpace(m.RunName+" "+m.Total.ID), words.Thousands(step), words.Thousands(m.Steps))
	t := s.newTable(
		column{title: "NODE", least: 10},
		column{title: "LATEST STEP", right: true},
		marks.column("outcome", column{title: "OUTCOME", least: 8}),
		column{title: "INTEGRITY"},
		marks.column("output", column{title: "OUTPUT", least: 10}),
	)
	for _, n := range m.Nodes {
		output := cut(n.Output.String(), 200)
		err := t.add(n.Node, strconv.Itoa(n.Step), preview(n.Outcome), integrityWord(n.Integrity), output)
		if err != nil {
			return err
		}
	}
	t.end()
	totals := []string{words.Plural(m.Total.Steps, "step") + " (" + integrityCell(m.Total) + ")"}
	if len(m.Total.Outcomes) > 0 {
		totals = append(totals, m.Total.Outcomes.String())
	}
	for _, f := range figures {
		if cover, present := m.Roles[f.role]; present {
			totals = append(totals, marks.mark(f.title, cover)+" "+f.format(f.of(m.Total.Run)))
		}
	}
	s.paragraph("So far: ", strings.Join(totals, "; ")+".")
	return nil
}
