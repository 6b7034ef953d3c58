package report

import (
	"cmp"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"ledgerproof/formats"
	"ledgerproof/internal/sign"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// Files are a report's three signed forms. The PDF and the workbook each carry JSON inside.
type Files struct {
	PDF, XLSX, JSON []byte
}

// Sign draws the report and signs it. If the signer names a timestamp
// authority, each file gets a token, or none is returned.
func (r *Report) Sign(signer ledger.Signer) (Files, error) {
	if err := signer.Validate(r.Time); err != nil {
		return Files{}, err
	}
	var about []formats.Checksum
	for _, input := range r.Result.Inputs {
		about = append(about, input.Checksum)
	}
	payload, err := statement.Encode(statement.ReportType, r.shortened(), about...)
	if err != nil {
		return Files{}, err
	}
	return r.compose(signer).sign(signer, payload, r.Letter)
}

// sign draws a document in both formats, and attaches its statement to each.
func (doc *document) sign(signer ledger.Signer, payload []byte, letter bool) (files Files, err error) {
	if files.JSON, err = envelopeOf(payload, signer); err != nil {
		return Files{}, err
	}
	attachment := sign.Attachment{
		Name:        sign.StatementName,
		MediaType:   "application/json",
		Description: "The signed result",
		Data:        files.JSON,
	}
	var both sync.WaitGroup
	var pdfError error
	var cause any
	both.Go(func() {
		defer func() { cause = recover() }()
		files.PDF, pdfError = drawPDF(doc, letter)
		if pdfError == nil {
			files.PDF, pdfError = signer.SignPDF(files.PDF, []sign.Attachment{attachment}, doc.time)
		}
	})
	if files.XLSX, err = drawWorkbook(doc, letter); err == nil {
		files.XLSX, err = signer.SignXLSX(files.XLSX, doc.time, attachment)
	}
	both.Wait()
	if cause != nil {
		panic(cause) // where the caller can recover it
	}
	if err = cmp.Or(pdfError, err); err != nil {
		return Files{}, err
	}
	return files, nil
}

func envelopeOf(payload []byte, signer ledger.Signer) ([]byte, error) {
	envelope, err := signer.SignStatement(payload)
	if err != nil {
		return nil, err
	}
	// Without any white space, there is no byte that could change unnoticed.
	return json.Marshal(struct {
		PayloadType string                   `json:"payloadType"`
		Payload     []byte                   `json:"payload"`
		Signatures  []sign.EnvelopeSignature `json:"signatures"`
	}(*envelope))
}

// How many findings of one code, and how many runs, the JSON lists. Several ledgers share them.
const (
	maxFindingsInJSON = 10_000
	maxRunsInJSON     = 1_000
)

// shortened returns a copy whose lists are fit to be attached twice. Totals stay exact.
func (r *Report) shortened() *Report {
	short, result := *r, *r.Result
	short.Result = &result
	result.Ledgers, result.Findings = nil, nil
	result.Tallies = slices.Clone(result.Tallies)
	share := func(most int) int { return max(most/100, most/max(1, len(r.Result.Ledgers))) }
	type kind struct {
		ledger string
		code   finding.Code
	}
	listed, listedInAll := map[kind]int{}, map[finding.Code]int{}
	for i := range r.Result.Findings {
		f := &r.Result.Findings[i]
		if k := (kind{ledgerOf(r.Result, f), f.Code}); listed[k] < share(maxFindingsInJSON) {
			listed[k]++
			listedInAll[f.Code]++
			result.Findings = append(result.Findings, *f)
		}
	}
	for i, tally := range result.Tallies {
		result.Tallies[i].Listed = listedInAll[tally.Code]
		short.Unlisted.Findings += tally.Total - listedInAll[tally.Code]
	}
	for _, whole := range r.Result.Ledgers {
		l := new(*whole)
		l.Tallies = slices.Clone(l.Tallies)
		for i, tally := range l.Tallies {
			l.Tallies[i].Listed = listed[kind{l.Name, tally.Code}]
		}
		if most := share(maxRunsInJSON); l.Population != nil && len(l.Population.Runs) > most {
			short.Unlisted.Runs += len(l.Population.Runs) - most
			l.Population = new(*l.Population)
			l.Population.Runs = l.Population.Runs[:most]
		}
		result.Ledgers = append(result.Ledgers, l)
	}
	return &short
}
