// Package verify checks a hash-chained ledger: it recognises the writer,
// validates each record, recomputes every hash and follows every link.
package verify

import (
	"context"
	"errors"
	"io"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/ask"
	"ledgerproof/schema"
	"ledgerproof/verify/erasure"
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
	// PrunedBefore, with Seal, lets the oldest sealed records be gone if they were from before that day in UTC.
	PrunedBefore time.Time
	// Continues is the seal of the records before this ledger's first. It is trusted as Seal is.
	Continues *seal.Seal
	// Attestations account for erasures. They are untrusted unless their DecideTrust says otherwise.
	Attestations []*erasure.Attestation
	// OneLedger refuses several ledgers, as a seal or an expectation does.
	OneLedger bool

	// Listed are the ledgers that must be among the files. The options above are then for the other ledgers.
	Listed []Listed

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

// InputsAt is Input for several paths.
func (o *Options) InputsAt(paths ...string) (inputs []formats.Input) {
	for _, path := range paths {
		inputs = append(inputs, o.Input(path))
	}
	return inputs
}

// Expand lists the files at some paths, and those below each folder.
func (o *Options) Expand(paths ...string) ([]formats.Input, error) {
	h, err := formats.NewHandover(context.Background(), "", o.InputsAt(paths...)...)
	if err != nil {
		return nil, err
	}
	return h.Files(), nil
}

func (o *Options) needsOneLedger() bool {
	return o.OneLedger || o.Seal != nil || o.Continues != nil || len(o.Attestations) > 0 ||
		o.ExpectCount != nil || o.ExpectHead != "" || len(o.EarlierHeads) > 0
}

// Files checks the ledgers at some paths. A folder or an archive stands for the files in it. Each file is
// a ledger of its own, unless its links join another's or Options.Rotated is set. Among several ledgers,
// one that cannot be read is a doubt and not an error.
func Files(options Options, paths ...string) (*Result, error) {
	return Check(context.Background(), options, options.InputsAt(paths...)...)
}

var errSeveralLedgers = ask.For(ask.Rotated, errors.New("these files are several ledgers, and this job or "+
	"evidence belongs to one ledger; name the files one by one, or say that they are one rotated chain"))

// Check is Files for any inputs, and stops when the context does.
func Check(ctx context.Context, options Options, inputs ...formats.Input) (_ *Result, err error) {
	if options.Listed == nil && (options.Rotated || options.needsOneLedger()) {
		l, err := Open(ctx, options, inputs...)
		if err != nil {
			return nil, err
		}
		return l.Result, l.Close()
	}
	h, err := openHandover(ctx, &options, inputs)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	results, err := h.checkEach()
	if err != nil {
		return nil, err
	}
	result := merge(results)
	h.list(result)
	return result, nil
}

// Open checks one ledger, which is one file or several that continue one another, and leaves it open to be read again.
func Open(ctx context.Context, options Options, inputs ...formats.Input) (*Ledger, error) {
	options.Listed = nil
	h, err := openHandover(ctx, &options, inputs)
	if err != nil {
		return nil, err
	}
	files, err := h.openAll()
	if err == nil && len(files) > 1 && !options.Rotated {
		err = h.needOneChain(files)
	}
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	l, err := h.checkFiles(files)
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	l.handover = h.Handover
	h.list(l.Result)
	return l, nil
}

func chooseAndCheck(ctx context.Context, files []*formats.File, options *Options) (*Ledger, error) {
	chosen, err := chooseFor(ctx, files, options)
	if err != nil {
		return nil, err
	}
	l, err := check(ctx, chosen, nil, options)
	if err != nil {
		return nil, err
	}
	overlaps, err := findOverlaps(l)
	if overlaps != nil {
		l, err = check(ctx, chosen, overlaps, options)
	}
	if err != nil || options.Writer != nil {
		return l, err
	}
	other, err := reconsider(ctx, chosen, l, options)
	if other == nil {
		return l, err
	}
	return check(ctx, *other, overlaps, options)
}
