// Package verify checks a hash-chained ledger: it recognises the writer,
// validates each record, recomputes every hash and follows every link.
package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/ask"
	"ledgerproof/schema"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// Options say how to check. The zero value recognises everything from the content.
type Options struct {
	Encoding string
	// Stdin is what the path "-" reads; standard input if nil.
	Stdin io.Reader
	// Writer fixes the writer, so that the file cannot choose its own rules.
	Writer ledger.Writer
	// NoBuiltinRecipes leaves to inference the ledgers that a built-in recipe would take.
	NoBuiltinRecipes bool
	// Table names the table or array to read, where a file has several ledgers.
	Table string
	// Rotated makes all the files one chain.
	Rotated bool

	Keys      [][]byte
	AnchorKey []byte
	// Events and Anchors are paths.
	Events, Anchors string
	// Schema is checked in addition to the writer's own.
	Schema *schema.Schema
	// Inputs are further files that the result should name, such as that schema's.
	Inputs []Input

	ExpectCount  *int
	ExpectHead   string
	EarlierHeads []string

	// Seal is compared with the ledger. It is untrusted unless its DecideTrust says otherwise.
	Seal *seal.Seal
	// Attestations account for erasures. They are untrusted unless their DecideTrust says otherwise.
	Attestations []*erasure.Attestation
	// OneLedger refuses several ledgers, as a seal or an expectation does.
	OneLedger bool

	// Extensions read along with the check.
	Extensions []Extension
	// Population asks for Summary.Population.
	Population bool
	// Period, with Population, compares the records' times with it.
	Period *Period
	// Progress, if set, is told from time to time how many records were read, and what share of the file.
	Progress func(records int, share float64)
}

// Input returns the file at a path, or Stdin for "-".
func (o *Options) Input(path string) formats.Input { return formats.InputAt(path, o.Stdin) }

func (o *Options) needsOneLedger() bool {
	return o.OneLedger || o.Seal != nil || len(o.Attestations) > 0 ||
		o.ExpectCount != nil || o.ExpectHead != "" || len(o.EarlierHeads) > 0
}

// Files checks each file as a ledger of its own, or with Options.Rotated all as
// one. A folder stands for the files in it. Among several ledgers, one that
// cannot be read is a doubt and not an error.
func Files(options Options, paths ...string) (*Result, error) {
	inputs, err := options.Expand(paths...)
	if err != nil {
		return nil, err
	}
	return Check(context.Background(), options, inputs...)
}

var errSeveralLedgers = ask.For(ask.Rotated, errors.New("a seal, attestation, expected count or head belongs "+
	"to one ledger; check the files one by one, or say that they are one rotated chain"))

// Check is Files for any inputs, and stops when the context does.
func Check(ctx context.Context, options Options, inputs ...formats.Input) (*Result, error) {
	switch {
	case len(inputs) == 0:
		return nil, errors.New("no ledger was named")
	case len(inputs) == 1 || options.Rotated:
		return checkOne(ctx, options, inputs...)
	case options.needsOneLedger():
		return nil, errSeveralLedgers
	}
	var results []*Result
	for _, input := range inputs {
		result, err := checkOne(ctx, options, input)
		if err != nil && (errors.Is(err, formats.ErrInternal) || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			result = unreadable(input, err)
		}
		results = append(results, result)
	}
	return merge(results), nil
}

func checkOne(ctx context.Context, options Options, inputs ...formats.Input) (*Result, error) {
	l, err := Open(ctx, options, inputs...)
	if err != nil {
		return nil, err
	}
	return l.Result, l.Close()
}

func unreadable(input formats.Input, err error) *Result {
	name := input.Name()
	cause := strings.TrimPrefix(err.Error(), name+": ")
	f := finding.New(finding.UnreadableFile, "%s could not be read: %s.", name, cause)
	tallies := []finding.Tally{{Severity: f.Severity, Code: f.Code, Total: 1, Listed: 1}}
	result := &Result{
		Verdict:  Inconclusive,
		Findings: []finding.Finding{f},
		Tallies:  tallies,
		Ledgers:  []*Summary{{Name: name, Verdict: Inconclusive, Error: cause, Tallies: tallies}},
	}
	if checksum, err := formats.ChecksumOf(name); err == nil {
		result.Inputs = []Input{{checksum, "ledger"}}
	}
	return result
}

// Open checks one ledger, which is one file or several rotated ones, and leaves it open to be read again.
func Open(ctx context.Context, options Options, inputs ...formats.Input) (*Ledger, error) {
	var files openFiles
	for _, input := range inputs {
		f, err := formats.Read(ctx, input, options.Encoding)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", input.Name(), err), files.close())
		}
		files = append(files, f)
	}
	l, err := chooseAndCheck(ctx, files, &options)
	if err != nil && len(inputs) == 1 {
		err = fmt.Errorf("%s: %w", inputs[0].Name(), err)
	}
	if err != nil {
		return nil, errors.Join(err, files.close())
	}
	l.files = files
	return l, nil
}

func chooseAndCheck(ctx context.Context, files []*formats.File, options *Options) (*Ledger, error) {
	chosen, err := chooseFor(ctx, files, options)
	if err != nil {
		return nil, err
	}
	l, err := check(ctx, chosen, options)
	if err != nil || options.Writer != nil {
		return l, err
	}
	other, err := reconsider(ctx, chosen, l, options)
	if other == nil {
		return l, err
	}
	return check(ctx, *other, options)
}
