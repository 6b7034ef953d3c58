package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/finding"
)

// handover sorts what was given into ledgers, and other files that are only listed.
type handover struct {
	*formats.Handover
	ctx     context.Context
	options *Options
	// others are the archives and the files that are no ledgers, and notes what became of the latter.
	others []Input
	notes  []finding.Finding
	// firstAside is the error to give if no file is a ledger.
	firstAside error
}

func openHandover(ctx context.Context, options *Options, inputs []formats.Input) (*handover, error) {
	if len(inputs) == 0 {
		return nil, errors.New("no ledger was named")
	}
	files, err := formats.NewHandover(ctx, options.Encoding, inputs...)
	return &handover{Handover: files, ctx: ctx, options: options}, err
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
			return h.setAside(item)
		}
		found = true
		return visit(item)
	})
	switch {
	case err != nil || found:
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
	_, err := chooseFor(h.ctx, []*formats.File{item.File}, h.options)
	return err == nil
}

func (h *handover) setAside(item formats.Item) (err error) {
	name := item.Input.Name()
	if h.firstAside == nil {
		h.firstAside = fmt.Errorf("%s: %w", name, cmp.Or(item.Err, errNoLedger))
	}
	if item.File != nil {
		err = item.File.Close()
	}
	h.notes = append(h.notes, finding.New(finding.NotALedger, "%s is %s.", name, item.Aside))
	if checksum, err := formats.ChecksumOfInput(h.ctx, item.Input); err == nil {
		h.others = append(h.others, Input{checksum, "other"})
	}
	return err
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
	if len(pieces) == 1 && pieces[0].err != nil {
		return nil, pieces[0].err
	}
	for _, line := range joinPieces(pieces) {
		result := line[0].result
		if len(line) > 1 {
			if result, err = h.checkLine(line); err != nil {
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

func (h *handover) checkLine(line []*piece) (*Result, error) {
	var files openFiles
	for _, p := range line {
		f, err := formats.Read(h.ctx, p.input, h.options.Encoding)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", p.input.Name(), err), files.close())
		}
		files = append(files, f)
	}
	l, err := h.checkFiles(files)
	if err != nil {
		return nil, err
	}
	return l.Result, l.Close()
}

func (h *handover) unreadable(input formats.Input, err error) *Result {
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
