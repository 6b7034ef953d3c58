package app

import (
	"context"
	"fmt"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/words"
	"ledgerproof/report"
	"ledgerproof/verify/finding"
)

func checkReport(ctx context.Context, request CheckRequest, file *sign.File) (*SignedFile, error) {
	r, err := report.Decode(file.Payload)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", request.File, err)
	}
	if file.Format == sign.DSSE {
		file.Signature.ClaimedTime = r.Time
	}
	signed, err := request.Trust.CheckSignature(request.File, "report", file.Signature)
	if err != nil {
		return nil, err
	}
	signed.Format = file.Format
	signed.Signed = claimOfReport(r)
	if len(request.Ledgers) > 0 || request.Engagement != "" {
		if signed.Redone, err = redoReport(ctx, request, r); err != nil {
			return nil, err
		}
	}
	return signed, nil
}

func claimOfReport(r *report.Report) *SignedClaim {
	const most = 10
	result := r.Result
	lines := []string{fmt.Sprintf("Report %s, on %s in %s.",
		r.ID, words.Plural(result.Records, "record"), words.Plural(len(result.Ledgers), "ledger"))}
	for _, input := range result.Inputs[:min(len(result.Inputs), most)] {
		lines = append(lines, fmt.Sprintf("Examined %s (%s), SHA-256 %s", input.Name, input.Kind, input.SHA256))
	}
	if len(result.Inputs) > most {
		more := words.Plural(len(result.Inputs)-most, "more file")
		lines = append(lines, fmt.Sprintf("Examined %s, which the result as JSON lists", more))
	}
	for _, tally := range result.Tallies {
		lines = append(lines, "Found "+describeTally(tally)+".")
	}
	return &SignedClaim{
		Verdict: string(r.Verdict),
		Weight:  r.Verdict,
		Lines:   append(lines, "Main limit: "+r.MainLimit(), "Result digest "+r.ResultDigest),
		Details: map[string]any{
			"id":           r.ID,
			"resultDigest": r.ResultDigest,
			"records":      result.Records,
			"inputs":       result.Inputs,
			"tallies":      result.Tallies,
			"mainLimit":    r.MainLimit(),
		},
	}
}

func describeTally(tally finding.Tally) string {
	return words.Plural(tally.Total, string(tally.Severity)) + ": " + tally.Code.Explain().Title
}

var redoneReportIs = map[finding.Verdict]string{
	finding.Verified:     "confirmed: the same files give the same result",
	finding.Inconclusive: "not confirmed: this check lacks what the report had",
	finding.Failed:       "contradicted: this is not the result that the report states",
}

func redoReport(ctx context.Context, request CheckRequest, r *report.Report) (*RedoneWork, error) {
	if request.Engagement == "" {
		request.Checking = request.OfSignedFile()
	}
	job, err := request.prepare()
	if err != nil {
		return nil, err
	}
	defer job.release()
	if err := r.Apply(&job.options); err != nil {
		return nil, err
	}
	again, err := job.run(ctx)
	if err != nil {
		return nil, err
	}
	comparison := r.Compare(again)
	return &RedoneWork{
		Verdict: comparison.Verdict,
		Lines:   append([]string{redoneReportIs[comparison.Verdict]}, comparison.Differences...),
		Details: map[string]string{"resultDigest": comparison.ResultDigest},
	}, nil
}
