package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"ledgerproof/internal/ask"
	"ledgerproof/report"
	"ledgerproof/verify"
)

// VerifyRequest names ledgers to check. A folder or an archive stands for the files in it.
type VerifyRequest struct {
	Ledgers []string
	// Engagement is a file that may name more, each with its own rules and evidence.
	Engagement string
	Checking
}

// Verify checks ledgers.
func Verify(ctx context.Context, request VerifyRequest) (*verify.Result, error) {
	job, err := request.prepare()
	if err != nil {
		return nil, err
	}
	defer job.release()
	return job.run(ctx)
}

// checkJob is a request whose engagement and evidence have been read.
type checkJob struct {
	engagement report.Engagement
	paths      []string
	options    verify.Options
}

func (r VerifyRequest) prepare() (job *checkJob, err error) {
	job = new(checkJob)
	if r.Engagement != "" {
		if job.engagement, err = report.ReadEngagement(r.Engagement); err != nil {
			return nil, unusable(ask.Engagement, "the engagement", err)
		}
	}
	for _, path := range job.engagement.Handover {
		if _, err := os.Stat(path); err != nil {
			return nil, unusable(ask.Engagement, "the engagement's hand-over", err)
		}
	}
	listed := job.engagement.Ledgers
	job.paths = handoverOf(job.engagement.Scope, r.Ledgers)
	if len(job.paths) == 0 && listed == nil {
		return nil, errors.New("name a ledger file, or - for standard input")
	}
	if listed != nil && r.isAboutOneLedger() {
		return nil, ask.For(ask.Engagement, errors.New("the engagement lists its ledgers, so keys, rules, seals, "+
			"attestations and expectations belong there, each with its ledger"))
	}
	if job.options, err = r.forOthers(listed).Options(); err != nil {
		return nil, err
	}
	for _, l := range listed {
		options, err := r.forListed(l).Options()
		if err != nil {
			job.release()
			return nil, fmt.Errorf("the ledger %s: %s", l.Name, err.Error()) // no flag would help
		}
		job.options.Listed = append(job.options.Listed, verify.Listed{Name: l.Name, Paths: l.Path, Options: options})
	}
	return job, nil
}

func (j *checkJob) run(ctx context.Context) (*verify.Result, error) {
	return checkFiles(ctx, j.options, j.paths...)
}

func (j *checkJob) release() {
	Release(j.options)
	for _, listed := range j.options.Listed {
		Release(listed.Options)
	}
}

// checkFiles is verify.Files with a context.
func checkFiles(ctx context.Context, options verify.Options, paths ...string) (*verify.Result, error) {
	return verify.Check(ctx, options, options.InputsAt(paths...)...)
}

// guard keeps an output from replacing a file that the engagement names.
func (j *checkJob) guard(output Output) Output {
	output.Inputs = slices.Clone(output.Inputs)
	for _, path := range j.engagement.Paths() {
		files, _ := j.options.Expand(onDisk(*path)...) // the check reports what is wrong with a folder
		for _, file := range files {
			output.Inputs = append(output.Inputs, file.Name())
		}
	}
	return output
}
