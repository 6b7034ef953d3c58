package verify

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/finding"
)

// Listed is a ledger that a hand-over must hold.
type Listed struct {
	Name string
	// Paths name its files, also within archives. A folder, an archive or a pattern with * stands for several.
	Paths []string
	// Options are its own. Only extensions, the population and the progress are those of the whole check.
	Options Options
}

// roll notes which of a hand-over's files belong to the listed ledgers.
type roll []*entry

type entry struct {
	*Listed
	files []formats.Input
	// absent are the paths that no file has answered to.
	absent []string
}

func newRoll(listed []Listed) (r roll) {
	for i := range listed {
		r = append(r, &entry{Listed: &listed[i], absent: slices.Clone(listed[i].Paths)})
	}
	return r
}

// call reports whether a file is part of a listed ledger. An empty file is present, and is no part.
func (r roll) call(input formats.Input, isLedger bool) (listed bool) {
	answers := func(path string) bool { return isAtOrBelow(input.Name(), path) }
	for _, e := range r {
		e.absent = slices.DeleteFunc(e.absent, answers)
		if isLedger && slices.ContainsFunc(e.Paths, answers) {
			e.files, listed = append(e.files, input), true
		}
	}
	return listed
}

func isAtOrBelow(name, path string) bool {
	name, _ = filepath.Abs(name) // without a working folder, no relative name can be opened
	path, _ = filepath.Abs(path)
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		if matches, _ := filepath.Match(path, name); matches || name == path {
			return true
		}
	}
	return false
}

// checkListed returns an error only if the check cannot go on with the next ledger.
func (h *handover) checkListed(e *entry) (*Result, error) {
	if len(e.absent) > 0 {
		return unread(e.Name, "the hand-over has no file "+e.absent[0], finding.LedgerMissing), nil
	} else if len(e.files) == 0 {
		return unread(e.Name, e.Paths[0]+" is empty, or holds no ledger", finding.LedgerMissing), nil
	}
	own := e.Options
	own.Extensions = slices.Concat(own.Extensions, h.options.Extensions)
	own.Population, own.Period, own.Progress = h.options.Population, h.options.Period, h.options.Progress
	own.Rotated = own.Rotated || len(e.Paths) > 1
	alone := &handover{ctx: h.ctx, options: &own}
	result, err := alone.checkInputs(e.files, !own.Rotated)
	switch {
	case errors.Is(err, formats.ErrInternal), h.ctx.Err() != nil, err != nil && len(h.roll) == 1:
		return nil, errors.Join(h.ctx.Err(), fmt.Errorf("the ledger %s: %w", e.Name, err))
	case err != nil:
		result = h.unreadable(e.files[0], err)
	}
	result.Ledgers[0].Name = e.Name
	return result, nil
}
