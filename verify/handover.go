package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/finding"
)

// handover sorts what was given into ledgers, and other files that are only listed.
type handover struct {
	*formats.Handover
	ctx     context.Context
	options *Options
	roll    roll
	// others are the archives and the files that are no ledgers, and notes what became of the latter.
	others []Input
	notes  []finding.Finding
	// firstAside is the error to give if no file is a ledger.
	firstAside error
}

func openHandover(ctx context.Context, options *Options, inputs []formats.Input) (*handover, error) {
	if len(inputs) == 0 && options.Listed == nil {
		return nil, errors.New("no ledger was named")
	}
	files, err := formats.NewHandover(ctx, options.Encoding, inputs...)
	return &handover{Handover: files, ctx: ctx, options: options, roll: newRoll(options.Listed)}, err
}

// eachLedger visits the files that are ledgers, or look like one and cannot be read.
func (h *handover) eachLedger(visit func(formats.Item) error) error {
	found := false
	err := h.Each(func(item formats.Item) error {
		switch {
		case item.Unpacked != nil:
			h.others = append(h.others, Input{*item.Unpacked, "archive"})
			return item.Err
		case item.Aside != "" && !h.isLedgerAfterAll(item):
			h.roll.call(item.Input, false)
			return h.setAside(item)
		case h.roll.call(item.Input, true):
			return item.Close() // it is opened again by its own options
		}
		found = true
		return visit(item)
	})
	switch {
	case err != nil || found || h.roll != nil:
		return err
	case len(h.notes) == 1:
		return h.firstAside
	}
	return errors.New("none of the files is a ledger; ask for an export that has the hash columns")
}

// isLedgerAfterAll finds the ledger that is too short, or has hashes too short, to look like one.
func (h *handover) isLedgerAfterAll(item formats.Item) bool {
	if item.File == nil {
		return false
	}
	fits := func(options *Options) bool {
		_, err := chooseFor(h.ctx, []*formats.File{item.File}, options)
		return err == nil
	}
	return fits(h.options) || slices.ContainsFunc(h.roll, func(e *entry) bool { return fits(&e.Options) })
}

func (h *handover) setAside(item formats.Item) error {
	name := item.Input.Name()
	if h.firstAside == nil {
		h.firstAside = fmt.Errorf("%s: %w", name, cmp.Or(item.Err, errNoLedger))
	}
	h.notes = append(h.notes, finding.New(finding.NotALedger, "%s is %s.", name, item.Aside))
	if checksum, err := formats.ChecksumOfInput(h.ctx, item.Input); err == nil && item.Aside != formats.MaybeKey {
		h.others = append(h.others, Input{checksum, "other"})
	}
	return item.Close()
}

// openAll opens the files of one ledger.
func (h *handover) openAll() (files openFiles, err error) {
	err = h.eachLedger(func(item formats.Item) error {
		if item.Err != nil {
			return fmt.Errorf("%s: %w", item.Input.Name(), item.Err)
		}
		files = append(files, item.File)
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, files.close())
	}
	return files, nil
}

// needOneChain closes the files unless their links join.
func (h *handover) needOneChain(files openFiles) error {
	alone := Options{Writer: h.options.Writer, Table: h.options.Table, Keys: h.options.Keys}
	var pieces []*piece
	for _, f := range files {
		l, err := chooseAndCheck(h.ctx, openFiles{f}, &alone)
		if err != nil {
			return errors.Join(fmt.Errorf("%s: %w", f.Path, err), files.close())
		}
		pieces = append(pieces, new(piece))
		pieces[len(pieces)-1].summarise(l, true)
	}
	if len(joinPieces(pieces)) > 1 {
		return errors.Join(errSeveralLedgers, files.close())
	}
	return nil
}

// checkFiles checks the files of one ledger, and leaves them open unless that fails.
func (h *handover) checkFiles(files openFiles) (*Ledger, error) {
	l, err := chooseAndCheck(h.ctx, files, h.options)
	if err != nil && len(files) == 1 {
		err = fmt.Errorf("%s: %w", files[0].Path, err)
	}
	if err != nil {
		return nil, errors.Join(err, files.close())
	}
	l.files = files
	return l, nil
}

// checkEach checks each file as a ledger of its own, and then those together whose links join.
func (h *handover) checkEach() (results []*Result, err error) {
	var pieces []*piece
	err = h.eachLedger(func(item formats.Item) error {
		p, err := h.checkPiece(item)
		pieces = append(pieces, p)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(pieces) == 1 && pieces[0].err != nil && h.roll == nil {
		return nil, pieces[0].err
	}
	for _, e := range h.roll {
		result, err := h.checkListed(e)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	for _, line := range joinPieces(pieces) {
		result := line[0].result
		if len(line) > 1 {
			var inputs []formats.Input
			for _, p := range line {
				inputs = append(inputs, p.input)
			}
			if result, err = h.checkInputs(inputs, false); err != nil {
				return nil, err
			}
		}
		results = append(results, result)
	}
	return results, nil
}

// checkPiece returns an error only if the check cannot go on with the next file.
func (h *handover) checkPiece(item formats.Item) (*piece, error) {
	p := &piece{input: item.Input}
	if item.Err != nil {
		p.err = fmt.Errorf("%s: %w", item.Input.Name(), item.Err)
	} else if l, err := h.checkFiles(openFiles{item.File}); err != nil {
		p.err = err
	} else {
		p.summarise(l, len(h.Files()) > 1 || h.others != nil)
		return p, l.Close()
	}
	if errors.Is(p.err, formats.ErrInternal) || h.ctx.Err() != nil {
		return p, p.err
	}
	p.result = h.unreadable(item.Input, p.err)
	return p, nil
}

// checkInputs checks files as one ledger.
func (h *handover) checkInputs(inputs []formats.Input, onlyIfJoined bool) (*Result, error) {
	var files openFiles
	for _, input := range inputs {
		f, err := formats.Read(h.ctx, input, h.options.Encoding)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", input.Name(), err), files.close())
		}
		files = append(files, f)
	}
	if onlyIfJoined && len(files) > 1 {
		if err := h.needOneChain(files); err != nil {
			return nil, err
		}
	}
	l, err := h.checkFiles(files)
	if err != nil {
		return nil, err
	}
	return l.Result, l.Close()
}

// unread is the result for a ledger of which no record was read.
func unread(name, cause string, code finding.Code) *Result {
	f := finding.New(code, "%s could not be read: %s.", name, cause)
	verdict := finding.VerdictOf(f.Severity)
	tallies := []finding.Tally{{Severity: f.Severity, Code: f.Code, Total: 1, Listed: 1}}
	return &Result{
		Verdict:  verdict,
		Inputs:   []Input{},
		Findings: []finding.Finding{f},
		Tallies:  tallies,
		Ledgers:  []*Summary{{Name: name, Verdict: verdict, Error: cause, Tallies: tallies}},
	}
}

func (h *handover) unreadable(input formats.Input, err error) *Result {
	name := input.Name()
	result := unread(name, strings.TrimPrefix(err.Error(), name+": "), finding.UnreadableFile)
	result.Ledgers[0].Files = []string{name}
	if checksum, err := formats.ChecksumOfInput(h.ctx, input); err == nil {
		result.Inputs = []Input{{checksum, "ledger"}}
	}
	return result
}

// list adds the other files to a result.
func (h *handover) list(result *Result) {
	result.Inputs = append(result.Inputs, h.others...)
	if h.notes == nil {
		return
	}
	tally := finding.Tally{Severity: finding.Note, Code: finding.NotALedger, Total: len(h.notes), Listed: len(h.notes)}
	result.Findings, result.Tallies = append(result.Findings, h.notes...), append(result.Tallies, tally)
	if len(result.Ledgers) == 1 {
		result.Ledgers[0].Tallies = append(result.Ledgers[0].Tallies, tally)
	}
}
