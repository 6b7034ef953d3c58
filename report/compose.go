package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// How much of a long list the PDF prints. The workbook holds the rest.
const (
	maxLedgersInDetail = 8
	maxRowsInPDF       = 60
	maxRunsInPDF       = 20
	maxFindingsInPDF   = 120
)

// composer words a report as a document.
type composer struct {
	*Report
	signer ledger.Signer
	// ledgers are all of them, the worst first; read are those that could be
	// read, and detailed those that the PDF has room for.
	ledgers, read, detailed []*verify.Summary
	several                 bool
	// tallies are in the order of their first findings, so that the first bad record leads.
	tallies []finding.Tally
}

func (r *Report) compose(signer ledger.Signer) *document {
	c := &composer{
		Report:  r,
		signer:  signer,
		ledgers: slices.Clone(r.Result.Ledgers),
		several: len(r.Result.Ledgers) > 1,
	}
	order := []finding.Verdict{finding.Failed, finding.Inconclusive, finding.Verified}
	slices.SortStableFunc(c.ledgers, func(a, b *verify.Summary) int {
		return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict)
	})
	firstOf := map[finding.Code]int{}
	for i := len(r.Result.Findings) - 1; i >= 0; i-- {
		firstOf[r.Result.Findings[i].Code] = i
	}
	c.tallies = slices.SortedStableFunc(slices.Values(r.Result.Tallies), func(a, b finding.Tally) int {
		return cmp.Or(a.Severity.Rank()-b.Severity.Rank(), firstOf[a.Code]-firstOf[b.Code])
	})
	c.read = readable(c.ledgers)
	c.detailed = c.read[:min(len(c.read), maxLedgersInDetail)]
	return &document{
		title:      "Ledger verification report",
		kind:       "Report",
		id:         r.ID,
		time:       r.Time,
		verdict:    marked{string(r.Verdict), markOf(r.Verdict)},
		digest:     r.ResultDigest,
		program:    "ledgerproof " + r.Program.Version,
		cover:      c.cover(),
		guide:      readingGuide(),
		tilesTitle: "Records by result",
		sheetsNote: "Section numbers refer to report.pdf. The sheets here hold the same sections, with every row. " +
			noAssurance,
		sections: []section{
			c.engagement(), c.inputs(), c.custody(), c.population(), c.coverage(), c.procedures(), c.exceptions(),
			c.erasures(), c.controls(), c.limits(), c.redoing(), c.signature(), c.courtDeclaration(),
		},
	}
}

// eachDetailed adds blocks for each ledger that the PDF has room for. Ledgers
// with the same key share them.
func (c *composer) eachDetailed(
	s *section, sheet string, key func(*verify.Summary) any, describe func(*verify.Summary),
) {
	var firsts []*verify.Summary
	names, firstOf := map[*verify.Summary][]string{}, map[string]*verify.Summary{}
	for _, l := range c.detailed {
		same := fmt.Sprint(key(l))
		if firstOf[same] == nil {
			firstOf[same] = l
			firsts = append(firsts, l)
		}
		names[firstOf[same]] = append(names[firstOf[same]], l.Name)
	}
	for _, l := range firsts {
		s.add(heading{text: either(c.several, strings.Join(names[l], ", "), l.WriterTitle), basis: computed})
		describe(l)
	}
	if len(c.read) > len(c.detailed) {
		s.add(remark(fmt.Sprintf("This section describes %d of %s, the worst verdicts first. "+
			"The workbook's sheet %s has all of them.",
			len(c.detailed), words.Plural(len(c.read), "ledger"), sheet)))
	}
}

func (c *composer) cover() section {
	s := section{title: "Result"}
	counts := tiles{{label: "Records"}, {label: "Match their hash"}, {label: "With a failure", mark: finding.Failure},
		{label: "In doubt", mark: finding.Doubt}, {label: "Redacted"}}
	for _, l := range c.read {
		for i, n := range []int{l.Records, l.Holding, l.Failed, l.Doubted, l.Redacted} {
			counts[i].count += n
		}
	}
	s.add(banner{marked{string(c.Verdict), markOf(c.Verdict)}, c.meaning()}, counts)
	if c.several {
		c.coverLedgers(&s)
	} else if len(c.read) == 1 {
		c.coverLedger(&s, c.read[0])
	}
	s.add(heading{text: "Main findings"})
	if len(c.Erasures) > 0 {
		s.add(c.erasureHeadline())
	}
	c.coverFindings(&s)
	s.add(heading{text: "Main limit"}, unchecked("", c.MainLimit()).within(4))
	s.add(signedBy(c.signer, c.Time)...)
	s.add(declaration("For", c.Engagement.Addressee).within(1))
	return s
}

func signedBy(signer ledger.Signer, at time.Time) []block {
	caveat := either(selfSigned(signer), " (a self-signed certificate: the name is the signer's own word)", "")
	clock := either(signer.TSA == "", ", by the signer's own clock", ", with an RFC 3161 timestamp")
	return []block{
		heading{text: "Signed"},
		fact("By", sign.Name(signer.Chain[0])+caveat).within(2),
		fact("Certificate SHA-256", digest(sign.Fingerprint(signer.Chain[0]))),
		declaration("On", formatTime(at)+clock),
	}
}

// isMissing is true of a listed ledger that the hand-over lacks. One that only cannot be read is a doubt.
func isMissing(l *verify.Summary) bool { return l.Error != "" && l.Verdict == finding.Failed }

func (c *composer) meaning() string {
	if c.several {
		var counts []string
		for _, v := range []finding.Verdict{finding.Failed, finding.Inconclusive, finding.Verified} {
			n := count(c.read, func(l *verify.Summary) bool { return l.Verdict == v })
			if n > 0 {
				counts = append(counts, words.Thousands(n)+" "+string(v))
			}
		}
		missing := count(c.ledgers, isMissing)
		if missing > 0 {
			counts = append(counts, words.Thousands(missing)+" missing")
		}
		if unread := len(c.ledgers) - len(c.read) - missing; unread > 0 {
			counts = append(counts, words.Thousands(unread)+" could not be read")
		}
		return fmt.Sprintf("This is the worst verdict of %s: %s.", words.Plural(len(c.ledgers), "ledger"),
			strings.Join(counts, ", ")) +
			either(c.Verdict == finding.Verified, " No inconsistency was found by the procedures of section 7.", "")
	}
	if count(c.ledgers, isMissing) > 0 {
		return "The engagement lists this ledger, and the hand-over lacks it."
	}
	inFile := func(t finding.Tally) bool {
		return t.Severity == finding.Failure && t.Code != finding.ExpectationMissed
	}
	if c.Verdict == finding.Failed && !slices.ContainsFunc(c.tallies, inFile) {
		return "The ledger, or its seal, differs from the reference that was given."
	}
	refuted := func(t finding.Tally) bool { return t.Code == finding.AttestationRefuted }
	if c.Verdict == finding.Inconclusive && slices.ContainsFunc(c.tallies, refuted) {
		return "The chain shows no failure, but an erasure that comes with this ledger was refuted (section 9)."
	}
	if c.Verdict != finding.Verified || len(c.read) == 0 {
		return c.Verdict.Meaning()
	}
	l := c.read[0]
	found := "No inconsistency was found by the procedures of section 7"
	if rest := l.Records - l.Holding; rest > 0 {
		return fmt.Sprintf("%s. The hash of %s could not be recomputed; %s.", found, words.Plural(rest, "record"),
			either(l.Attested > 0, "there the verdict relies on an erasure attestation (section 9)",
				"section 5 shows where"))
	}
	return found + ": each record matches its recomputed hash, and every link holds."
}

func (c *composer) coverLedger(s *section, l *verify.Summary) {
	if l.Records > 0 && l.Population != nil {
		s.add(heading{text: chainHeading, basis: computed}, strip{l.Population})
	}
	s.add(heading{text: "What was examined"}, fact(either(c.Rules.Rotated, "Files", "File"), l.Name).within(2),
		fact("Read as", formatOf(l)+
			either(len(l.Files) > 1 || len(c.Result.Inputs) < 2, "",
				", with "+words.Plural(len(c.Result.Inputs)-1, "more file"))).within(1))
	if len(l.Files) < 2 && len(c.Result.Inputs) > 0 && !isMissing(l) {
		s.add(fact("SHA-256", digest(c.Result.Inputs[0].SHA256)))
	}
	if l.Head != "" {
		s.add(fact("Head", digest(l.Head)))
	}
	if p := l.Population; p != nil && !p.Total.First.IsZero() {
		s.add(fact("Stated times", periodFound(p)))
	}
	if l.Seal != nil {
		s.add(fact("Seal", sealHeadline(l)).within(2))
	} else if len(l.Pins) > 0 {
		s.add(fact("Pinned from outside", strings.Join(l.Pins, " ")).within(2))
	}
}

func (c *composer) coverLedgers(s *section) {
	const room = 6
	t := c.ledgersTable(c.ledgers)
	t.count, t.oneLine = min(t.count, room), true
	s.add(heading{text: "What was examined", basis: computed}, t)
	if len(c.ledgers) > room {
		s.add(remark(fmt.Sprintf("Section 5 goes on with %s.", words.Plural(len(c.ledgers)-room, "more file"))))
	}
}

func (c *composer) coverFindings(s *section) {
	room := either(len(c.Erasures) > 0, 2, 3)
	tallies := c.tallies
	if len(tallies) == 0 {
		s.add(fact("", "There is no failure, doubt or note."))
	}
	for _, tally := range tallies[:min(len(tallies), room)] {
		text := tally.Code.Explain().Title + "."
		at := slices.IndexFunc(c.Result.Findings, func(f finding.Finding) bool { return f.Code == tally.Code })
		if at >= 0 && c.Result.Findings[at].Position > 0 && !c.several {
			f := c.Result.Findings[at]
			text += fmt.Sprintf(" %s position %s, record %s.", either(tally.Total > 1, "First at", "At"),
				words.Thousands(f.Position), f.Record)
		}
		s.add(assertion{
			label: words.Plural(tally.Total, string(tally.Severity)),
			value: text,
			basis: computed,
			mark:  tally.Severity,
			lines: 2,
		})
	}
	if len(tallies) > room {
		s.add(remark(fmt.Sprintf("Section 8 has %s of finding.", words.Plural(len(tallies)-room, "more kind"))))
	}
	outside, empty := 0, 0
	for _, l := range c.read {
		if l.Population != nil && l.Population.Period != nil {
			use := l.Population.Period
			outside, empty = outside+use.Before+use.After, empty+len(use.Empty)
		}
	}
	if outside+empty > 0 {
		s.add(factf("Period", "%s outside it; %s of it without records (section 5).", words.Plural(outside, "record"),
			words.Plural(empty, "part")).within(1))
	}
}

func readingGuide() []block {
	return []block{
		heading{text: "How each statement is known"},
		assertion{
			label: "Computed",
			value: "Worked out from the files by the program. Anyone who has the files can redo it.",
			basis: computed,
		},
		assertion{
			label: "Declared",
			value: "Said by a person, and printed as given. Nothing checks it.",
			basis: declared,
		},
		assertion{label: "Not checked", value: "Outside what these files and procedures can show.", basis: notChecked},
		heading{text: "Findings and verdicts"},
		assertion{
			label: "Failure",
			mark:  finding.Failure,
			value: "Something that the untouched writer cannot have produced. One failure makes the verdict " +
				"“failed”. It shows a mismatch, and not who caused it or why.",
		},
		assertion{
			label: "Doubt",
			mark:  finding.Doubt,
			value: "Something that the writer could have produced, but that an edit would also explain. " +
				"With doubts and no failure, the verdict is “inconclusive”.",
		},
		assertion{
			label: "Note",
			mark:  finding.Note,
			value: "Something worth knowing that weighs on no verdict. With nothing worse, the verdict is " +
				"“verified”, within the limits of section 11.",
		},
		heading{text: "Terms"},
		assertion{label: "Writer", value: "The program that wrote the ledger. ledgerproof shares no code with it."},
		assertion{
			label: "Hash and link",
			value: "A hash is a digest of some of a record's fields. A link is the hash of the record before, stored " +
				"in the next, so that a removed or moved record shows.",
		},
		assertion{label: "Head", value: "The last record's hash. Kept somewhere else, it pins the chain behind it."},
		assertion{label: "Position", value: "A record's place in the chain, counted from 1."},
		assertion{
			label: "Seal",
			value: "A signed digest of every field of every record, made earlier with ledgerproof.",
		},
		remark("This report holds ids, places, sums and digests, and none of the ledger's text. " +
			"A character that it cannot print " +
			"appears as its code point, such as [U+4E2D]; the attached report.json has the exact text."),
	}
}
