// Package report writes up the result of a check as a signed PDF, workbook and
// JSON statement. One document model is drawn in both formats, and nothing here
// decides a verdict. docs/reports.md describes the files.
//
// [Start] prepares a check, [Draft.Finish] takes its result, and [Report.Sign]
// gives the files. [Decode] and [Report.Compare] serve whoever redoes the work.
package report

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"ledgerproof/internal/sign"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/statement"
)

// Settings say what a report holds besides the result.
type Settings struct {
	Program Program `json:"program"`
	// Command is the command line. It must hold no secret.
	Command    []string   `json:"command"`
	Engagement Engagement `json:"engagement"`
	// Frameworks picks the control references. With none, all are given.
	Frameworks []Framework `json:"frameworks"`
	// MaskIDs replaces the ids of records and runs by their positions.
	MaskIDs bool `json:"maskIds"`
	// Records adds a row for each record to the workbook.
	Records bool `json:"-"`
	// Letter sets the paper to US Letter instead of A4.
	Letter bool `json:"-"`
	// RedoCommand, if set, is printed for a reviewer who wants to repeat the check.
	RedoCommand string `json:"-"`
}

// Program names the software that made a report.
type Program struct {
	Version string `json:"version"`
	// SHA256 is that of the executable.
	SHA256 string `json:"sha256,omitempty"`
}

// Erasure is an attestation whose signature is intact.
type Erasure struct {
	Name string `json:"name"`
	// Fingerprint ties it to a [verify.AttestationUse].
	Fingerprint string `json:"fingerprint"`
	Signer      string `json:"signer"`
	// SignerFingerprint is the SHA-256 of the signer's certificate.
	SignerFingerprint string `json:"signerFingerprint"`
	// Trusted is set if the signer is a trusted attester.
	Trusted     bool                  `json:"trusted"`
	Attestation statement.Attestation `json:"attestation"`
}

// Report is the predicate of [statement.ReportType].
type Report struct {
	ID      string          `json:"id"`
	Verdict finding.Verdict `json:"verdict"`
	// Time is when the report was made, by the signer's own clock.
	Time time.Time `json:"time"`
	// ResultDigest is the SHA-256 of Facts, each followed by a line feed.
	ResultDigest string `json:"resultDigest"`
	// Facts are the result without its names and wording: the same inputs give the same facts.
	Facts []string `json:"facts"`
	Settings
	Rules    Rules          `json:"rules"`
	Result   *verify.Result `json:"result"`
	Erasures []Erasure      `json:"erasures"`
	// Unlisted counts what the signed JSON leaves out of Result's lists.
	Unlisted struct {
		Findings int `json:"findings"`
		Runs     int `json:"runs"`
	} `json:"unlisted"`

	// records are, for each of Result.Ledgers, the redacted records, or all of them.
	records [][]record
}

// Rules are the options of a check that are neither files nor secrets.
type Rules struct {
	Writer       string    `json:"writer,omitempty"`
	Table        string    `json:"table,omitempty"`
	Encoding     string    `json:"encoding,omitempty"`
	Rotated      bool      `json:"rotated,omitzero"`
	ExpectCount  *int      `json:"expectCount,omitzero"`
	ExpectHead   string    `json:"expectHead,omitempty"`
	EarlierHeads []string  `json:"earlierHeads,omitempty"`
	PrunedBefore time.Time `json:"prunedBefore,omitzero"`
	// Listed has the rules of each ledger that the engagement listed, by its name.
	Listed map[string]Rules `json:"listed,omitempty"`
}

// Draft is a report that waits for its result.
type Draft struct {
	settings Settings
	rules    Rules
	erasures []Erasure
	records  map[*verify.Summary][]record
}

// Start changes the options so that the check gathers what a report needs.
// Call it once they are complete.
func Start(settings Settings, options *verify.Options) *Draft {
	d := &Draft{settings: settings, records: map[*verify.Summary][]record{}}
	d.rules = d.note(options)
	options.Population, options.Period = true, settings.Engagement.period()
	options.Extensions = append(slices.Clip(options.Extensions), d.gatherRecords)
	return d
}

// note keeps the attestations of some options, and returns their rules.
func (d *Draft) note(options *verify.Options) Rules {
	rules := Rules{
		Table:        options.Table,
		Encoding:     options.Encoding,
		Rotated:      options.Rotated,
		ExpectCount:  options.ExpectCount,
		ExpectHead:   options.ExpectHead,
		EarlierHeads: options.EarlierHeads,
		PrunedBefore: options.PrunedBefore,
		Listed:       map[string]Rules{},
	}
	if options.Writer != nil {
		rules.Writer = options.Writer.Name()
	}
	for _, listed := range options.Listed {
		rules.Listed[listed.Name] = d.note(&listed.Options)
	}
	for _, a := range options.Attestations {
		if a.Signature.Intact {
			erasure := Erasure{
				Name:              a.Checksum.Name,
				Fingerprint:       a.Fingerprint,
				Signer:            a.Signer(),
				SignerFingerprint: sign.Fingerprint(a.Signature.Signer()),
				Trusted:           a.Trusted,
				Attestation:       a.Attestation,
			}
			erasure.Attestation.Pins = nil // they serve verify, and can be large
			d.erasures = append(d.erasures, erasure)
		}
	}
	return rules
}

// Finish makes the report of a result, which it takes over: with MaskIDs, the
// result is masked in place.
func (d *Draft) Finish(result *verify.Result, now time.Time) *Report {
	r := &Report{
		Verdict:  result.Verdict,
		Facts:    factsOf(result),
		Settings: d.settings,
		Rules:    d.rules,
		Result:   result,
		Erasures: d.erasures,
	}
	r.Time, r.ResultDigest = now.UTC().Truncate(time.Second), digestOf(r.Facts)
	r.ID = cmp.Or(r.Engagement.ReportID, "LP-"+r.Time.Format("20060102-150405-")+strings.ToUpper(r.ResultDigest[:6]))
	for _, l := range result.Ledgers {
		r.records = append(r.records, d.records[l])
	}
	r.withholdEarlierDigests()
	if r.MaskIDs {
		r.mask()
	}
	return r
}

// Decode reads the payload of a signed report.
func Decode(payload []byte) (*Report, error) {
	statement, err := statement.Decode[Report](statement.ReportType, payload)
	if err != nil {
		return nil, err
	}
	r := &statement.Predicate
	known := slices.Contains([]finding.Verdict{finding.Verified, finding.Inconclusive, finding.Failed}, r.Verdict)
	if !known || r.Result == nil || r.Result.Verdict != r.Verdict || slices.Contains(r.Result.Ledgers, nil) ||
		r.ResultDigest != digestOf(r.Facts) || !slices.EqualFunc(r.Facts, factsOf(r.Result), sameTotals) {
		return nil, errors.New("its statement contradicts itself")
	}
	return r, nil
}

// findingsOf returns the listed findings of one of the result's ledgers.
func findingsOf(result *verify.Result) func(*verify.Summary) []*finding.Finding {
	byLedger := map[string][]*finding.Finding{}
	for i := range result.Findings {
		f := &result.Findings[i]
		name := ledgerOf(result, f)
		byLedger[name] = append(byLedger[name], f)
	}
	return func(l *verify.Summary) []*finding.Finding { return byLedger[l.Name] }
}

// ledgerOf names a finding's ledger. In a rotated one, Finding.Ledger names only a part.
func ledgerOf(result *verify.Result, f *finding.Finding) string {
	if len(result.Ledgers) == 1 {
		return result.Ledgers[0].Name
	}
	return f.Ledger
}
