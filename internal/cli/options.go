package cli

import (
	"strings"

	"ledgerproof/internal/ask"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
)

// flagFor words what the lower layers ask for as the command line takes it.
var flagFor = map[ask.Option]string{
	ask.Key:           "--hmac-key-file",
	ask.AnchorKey:     "--anchor-key-file",
	ask.Events:        "--events",
	ask.Anchors:       "--anchors",
	ask.Encoding:      "--encoding",
	ask.Table:         "--table",
	ask.Rotated:       "--rotated",
	ask.Writer:        "--writer",
	ask.Recipe:        "--recipe",
	ask.Schema:        "--schema",
	ask.ExpectedCount: "--expect-count",
	ask.EarlierHead:   "--earlier-head",
	ask.Seal:          "--seal",
	ask.Continues:     "--continues",
	ask.PrunedBefore:  "--pruned-before",
	ask.ExpectedSeal:  "--expect-seal",
	ask.Signer:        "--trust",
	ask.Attestation:   "--attestation",
	ask.Attester:      "--trust-attester",
	ask.Before:        "--before",
	ask.After:         "--after",
	ask.Subjects:      "--subjects-file",
	ask.Request:       "--request",
	ask.KeepHashes:    "--keep-hashes",
	ask.Run:           "--run",
	ask.Replace:       "--force",
	ask.Output:        "--out",
	ask.Flagged:       "--flagged",
	ask.Ledger:        "--ledger",
	ask.Authority:     "--trust-tsa",
	ask.Identity:      "--key",
	ask.Engagement:    "--engagement",
}

// withFlag words an error, with the flag that it is about. Further lines are remarks, or other errors.
func withFlag(err error) string {
	option, found := ask.In(err)
	if !found {
		return err.Error()
	}
	lines := strings.Split(err.Error(), "\n")
	lines[0] += " (" + flagFor[option] + ")"
	return strings.Join(lines, "\n")
}

// withFlags ends a sentence with the flags for some options.
func withFlags(sentence string, options ...ask.Option) string {
	if len(options) == 0 {
		return sentence
	}
	var flags []string
	for _, option := range options {
		flags = append(flags, flagFor[option])
	}
	return strings.TrimSuffix(sentence, ".") + " (" + strings.Join(flags, ", ") + ")."
}

// NextStep words what to do about a finding, as the terminal and docs/findings.md show it.
func NextStep(about *finding.Explanation) string { return withFlags(about.Next, about.Options...) }

// messageOf words a finding. One about unused evidence opens with the evidence's name, and gets its flag.
func messageOf(f *finding.Finding) string {
	if f.Code != finding.Unused {
		return f.Message
	}
	for option := range flagFor {
		if strings.HasPrefix(f.Message, words.Capital(string(option))+" was given") {
			return withFlags(f.Message, option)
		}
	}
	return f.Message
}
