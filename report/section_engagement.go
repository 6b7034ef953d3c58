package report

import (
	"cmp"
	"slices"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
)

func (s SignOff) String() string {
	if s == (SignOff{}) {
		return ""
	}
	return cmp.Or(s.Name, "name "+notSupplied) + ", " + cmp.Or(string(s.Date), "date "+notSupplied)
}

func (d Days) String() string { return joined(" to ", string(d.From), string(d.To)) }

func (c *composer) engagement() section {
	e := c.Engagement
	return section{title: "Engagement", sheet: "Engagement", blocks: []block{
		assertion{label: "Report id", value: c.ID, basis: either(e.ReportID == "", computed, declared)},
		declaration("Addressee", e.Addressee),
		declaration("Purpose", e.Purpose),
		declaration("Responsible for the ledger", e.ResponsibleParty),
		declaration("Period", e.Period.String()),
		declaration("Prepared by", e.Preparer.String()),
		declaration("Reviewed by", e.Reviewer.String()),
		declaration("Independence", e.Independence),
	}}
}

func formatOf(l *verify.Summary) string {
	return joined(", ", l.WriterTitle, l.Container.Title(),
		prefixed(either(l.Container.Traits().Document, "array ", "table "), l.Table))
}

func (c *composer) inputs() section {
	inputs := c.Result.Inputs
	byName := map[string]*verify.Summary{}
	for _, l := range c.ledgers {
		byName[ledgerKey(c.several, l.Name)] = l
	}
	t := &table{
		name:  "Inputs",
		title: "Items examined",
		note:  "Computed. Each digest is of the file's bytes as they were handed over.",
		columns: []column{
			{title: "File", share: 42},
			{title: "Kind", share: 13},
			{title: "Read as", share: 32},
			{title: "Bytes", share: 13},
			{title: "SHA-256", below: true},
		},
		count: len(inputs),
		row: func(i int) []any {
			input, format := inputs[i], ""
			if l := byName[ledgerKey(c.several, input.Name)]; l != nil && input.Kind == "ledger" {
				format = either(l.Error == "", formatOf(l), "could not be read")
			}
			return []any{input.Name, input.Kind, format, int(input.Size), digest(input.SHA256)}
		},
	}
	s := section{title: "Items examined", tables: []*table{t}, blocks: []block{heading{text: "Files", basis: computed}}}
	s.add(t.first(maxRowsInPDF))
	keys := 0
	for _, l := range c.read {
		keys = max(keys, l.Keys)
	}
	s.add(fact("Ledger keys", either(keys == 0, "None was given.",
		words.Plural(keys, "key")+" given. A key is secret, so neither it nor its digest is printed.")))
	return s
}

// ledgerKey makes every part of a rotated ledger stand for the whole.
func ledgerKey(several bool, name string) string { return either(several, name, "") }

func (c *composer) custody() section {
	e := c.Engagement.Custody
	return section{title: "Custody", sheet: "Engagement", blocks: []block{
		declaration("Exported by", e.ExportedBy),
		declaration("From the system", e.System),
		declaration("Query or filter", e.Query),
		declaration("Exported on", e.ExportedOn),
		declaration("Held since by", e.HeldBy),
		fact("Handling", "ledgerproof opened the files for reading only. "+
			"Section 3 has their digests, and section 12 the software."),
		unchecked("Original and copy",
			"Whether these files equal those at the source. Compare the digests of section 3 with ones taken there."),
	}}
}

func (c *composer) controls() section {
	var rows [][]any
	for _, control := range controls {
		if len(c.Frameworks) == 0 || slices.Contains(c.Frameworks, control.framework) {
			rows = append(rows, []any{control.name, control.asks, control.shows, control.doesNotShow})
		}
	}
	const note = "This report is evidence relevant to these controls. It does not say that any of them is met. " +
		"What it shows holds only for " +
		"covered fields of records that were recomputed. The controls are paraphrased: " +
		"read the official text before citing one."
	t := (&table{name: "Controls", title: "Control references", note: note, columns: []column{
		{title: "Evidence relevant to", share: 19}, {title: "The control asks", share: 28},
		{title: "This report shows", share: 26}, {title: "It does not show", share: 27}}}).withRows(rows)
	return section{title: "Control references", tables: []*table{t},
		blocks: []block{remark(note), heading{text: "Controls", basis: notChecked}, t}}
}
