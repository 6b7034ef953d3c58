package app

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"ledgerproof/report"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
)

// Drafted is an engagement file for a hand-over, and what is still wanted.
type Drafted struct {
	Text []byte
	// Asks are sentences that each start with a ledger's name.
	Asks []string
}

// asksFor says what to ask the client for, where a check without evidence gives a finding.
var asksFor = map[finding.Code]string{
	finding.KeyMissing:     "ask for its key, and name the file under keys",
	finding.NoHashHolds:    "ask whether it is keyed; if so, ask for the key and name the file under keys",
	finding.WALMissing:     "ask for the -wal file that goes with the database, or for a backup made by SQLite",
	finding.Slice:          startsLate,
	finding.MissingParent:  startsLate,
	finding.RedactedRecord: "ask for the erasure attestations, and name them under attestations",
	finding.RecipeUnknown:  "ask how its hashes are made, and name a recipe under recipe",
	finding.UnreadableFile: "ask for a copy that can be read",
}

const startsLate = "it may start in mid-chain; name the last period's seal under continues, " +
	"or under seal with pruned_before"

// DraftEngagement lists the ledgers of a hand-over, for an engagement file that is saved in a folder.
func DraftEngagement(ctx context.Context, handover []string, folder string) (*Drafted, error) {
	result, err := checkFiles(ctx, verify.Options{}, handover...)
	if err != nil {
		return nil, err
	}
	d := new(Drafted)
	scope := report.Scope{Handover: slices.Clone(handover)}
	for _, found := range result.Ledgers {
		l := report.Ledger{Name: freeName(scope.Ledgers, found.Files), Path: slices.Clone(found.Files)}
		misfit := func(t finding.Tally) bool { return t.Code == finding.NoHashHolds }
		if _, err := verify.WriterNamed(found.Writer); err == nil && !slices.ContainsFunc(found.Tallies, misfit) {
			l.Writer = found.Writer
		}
		scope.Ledgers = append(scope.Ledgers, l)
		for _, wanted := range asksOf(result, found) {
			d.Asks = append(d.Asks, l.Name+": "+wanted+".")
		}
	}
	for _, path := range scope.Paths() {
		*path = filepath.ToSlash(relative(folder, *path))
	}
	listed, err := yaml.Marshal(scope)
	declarations, _, _ := strings.Cut(report.EngagementTemplate, "# What the client sent")
	d.Text = fmt.Appendf(nil, "%s# What the client sent. Paths start from this file's folder.\n"+
		"# Each ledger also takes keys, recipe, seal, pruned_before, continues, attestations and expectations.\n%s",
		declarations, listed)
	d.Text = append(d.Text, "\n# Still wanted:\n"...)
	for _, wanted := range d.Asks {
		d.Text = fmt.Appendf(d.Text, "# - %s\n", wanted)
	}
	return d, err
}

func asksOf(result *verify.Result, l *verify.Summary) (asks []string) {
	for _, tally := range l.Tallies {
		wanted := asksFor[tally.Code]
		if tally.Code.Explain().Gap && hasAtStart(result, l, tally.Code) {
			wanted = startsLate
		} else if wanted == startsLate {
			continue
		}
		if wanted != "" && !slices.Contains(asks, wanted) {
			asks = append(asks, wanted)
		}
	}
	if asks == nil {
		asks = []string{"if these records were sealed before, name that seal under seal; " +
			"if not, ask for its count and head from another source"}
	}
	return asks
}

func hasAtStart(result *verify.Result, l *verify.Summary, code finding.Code) bool {
	return slices.ContainsFunc(result.Findings, func(f finding.Finding) bool {
		return f.Code == code && f.Position <= 1 && (len(result.Ledgers) == 1 || f.Ledger == l.Name)
	})
}

// freeName makes a name from a ledger's last file, and from its folder where that name is taken.
func freeName(taken []report.Ledger, files []string) string {
	file := files[len(files)-1]
	stem, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(file), "."), ".")
	name := fileName(stem)
	for i := 1; slices.ContainsFunc(taken, func(l report.Ledger) bool { return strings.EqualFold(l.Name, name) }); i++ {
		name = fileName(fmt.Sprint(stem, "-", i))
		if i == 1 {
			name = fileName(filepath.Base(filepath.Dir(file)) + "-" + stem)
		}
	}
	return name
}

// fileName keeps of a name what every disk takes.
func fileName(name string) string {
	return cmp.Or(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' {
			return r
		}
		return '-'
	}, name), "ledger")
}
