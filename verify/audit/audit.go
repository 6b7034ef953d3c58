// Package audit runs the check of one ledger under one writer, from its tables to its verdict.
package audit

import (
	"fmt"

	"ledgerproof/formats"
	"ledgerproof/internal/words"
	"ledgerproof/schema"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// Job is one ledger with all that its check needs.
type Job struct {
	// Tables hold the records: one, unless the files were rotated.
	Tables []*formats.Table
	// Overlaps counts the first records of a table that only repeat the end of another.
	Overlaps map[*formats.Table]int
	Writer   ledger.Writer
	Evidence ledger.Given
	// Schema, if set, is checked in addition to the writer's own.
	Schema *schema.Schema
	// Doubts are those that choosing the writer left.
	Doubts []finding.Finding
	// Extend, if set, adds stages once the chain exists.
	Extend func(*ledger.Chain) ([]Stage, error)
}

// Stage joins a check, as the comparison with a seal does. Any part may be nil.
type Stage struct {
	// Visitor makes one worker's visitor for the first pass. It sees each row after the writer has.
	Visitor func() ledger.Visitor
	// Prepare runs once the records are in order, before the writer's check.
	Prepare func()
	// Check runs after the writer's own, and may add findings.
	Check func() error
}

// Outcome is what a job found.
type Outcome struct {
	Verdict  finding.Verdict
	Findings []finding.Finding
	Tallies  []finding.Tally
	Checker  ledger.Checker
	// Checksums has for each table those of its file and that file's sidecars.
	Checksums [][]formats.Checksum
}

type run struct {
	Job
	*ledger.Chain
	outcome Outcome
	stages  []Stage
}

// Run checks the ledger. It stops when the context does that the files were opened with.
func Run(job Job) (*Outcome, error) {
	r := &run{Job: job, Chain: ledger.NewChain(job.Writer.Describe(), job.Tables...)}
	for _, step := range []func() error{r.start, r.read, r.checkChain, r.decide} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return &r.outcome, nil
}

func (r *run) start() (err error) {
	r.outcome.Checker, err = r.Writer.Start(r.Chain, r.Evidence)
	if err == nil && r.Extend != nil {
		r.stages, err = r.Extend(r.Chain)
	}
	return err
}

// read is stage one: each record alone, on all cores.
func (r *run) read() error {
	visitors := []func() ledger.Visitor{r.checkRecords}
	for _, stage := range r.stages {
		if stage.Visitor != nil {
			visitors = append(visitors, stage.Visitor)
		}
	}
	r.skipOverlaps()
	if err := r.Read(visitors...); err != nil {
		return err
	}
	for _, table := range r.Tables {
		checksums, err := table.File.Finish()
		if err != nil {
			return err
		}
		r.outcome.Checksums = append(r.outcome.Checksums, checksums)
	}
	r.orderParts()
	r.Arrange()
	for _, stage := range r.stages {
		if stage.Prepare != nil {
			stage.Prepare()
		}
	}
	return nil
}

// checkChain is stage two: all that needs the order.
func (r *run) checkChain() error {
	if err := r.outcome.Checker.CheckChain(); err != nil {
		return err
	}
	if r.Len() == 0 {
		r.Report(0, finding.NoRecords, "The file holds no records.")
	}
	if err := r.reportOddities(); err != nil {
		return err
	}
	r.reportMissingFiles()
	r.excuseRespelledColumns()
	for _, e := range r.Evidence {
		if !e.Used() {
			r.Report(0, finding.Unused, "%s was given, and nothing in this check uses it.",
				words.Capital(string(e.Kind)))
		}
	}
	for _, doubt := range r.Doubts {
		r.AddAt(0, doubt)
	}
	for _, stage := range r.stages {
		if stage.Check == nil {
			continue
		}
		if err := stage.Check(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) decide() (err error) {
	o := &r.outcome
	o.Findings, o.Tallies, err = r.Conclude()
	if err != nil {
		return err
	}
	o.Verdict, err = finding.Decide(o.Tallies, r.countUnconfirmed())
	if err != nil {
		return fmt.Errorf("%w: %w", formats.ErrInternal, err)
	}
	return nil
}

func (r *run) countUnconfirmed() (count int) {
	// Where only the next record holds a hash, nothing can confirm the last one. Where no record
	// holds its link, only the seal confirms the first after a pruning. The result says so.
	linkOnly := r.Description.Hash != nil
	for position := 1; position <= r.Len(); position++ {
		e := r.At(position)
		confirmed := e.Status() == ledger.Matches || e.Has(ledger.Attested) ||
			(linkOnly || e.Has(ledger.Joined)) && e.Status() == ledger.NotRecomputed
		if !confirmed {
			count++
		}
	}
	return count
}
