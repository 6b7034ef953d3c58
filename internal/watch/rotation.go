package watch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// checkWhole checks the ledger against the last seal. If it has none of the
// sealed records, it counts as rotated only if a file beside it has them all.
func (p *pass) checkWhole(ctx context.Context) error {
	live, err := p.takeSnapshot(ctx, p.Ledger)
	if err != nil {
		return err
	}
	defer live.close()
	done, unreadable := p.acceptIfPresent(ctx, live)
	if done {
		return unreadable
	}
	if !p.state.isSealed() {
		return p.waitForRecords(live)
	}
	if err := p.findRotated(ctx, live, unreadable); err != nil {
		return err
	}
	for {
		found, err := p.acceptRotatedSince(ctx, live)
		if err != nil {
			return err
		}
		if !found {
			return p.acceptAsNext(ctx, live)
		}
		// That file may be a copy of the ledger, which has not been emptied yet.
		if done, err := p.acceptIfPresent(ctx, live); done {
			return err
		}
	}
}

// acceptIfPresent is done if the file is the one that was watched so far, sound or not.
// Otherwise its error says why the file could not be read, if that is so.
func (p *pass) acceptIfPresent(ctx context.Context, live *snapshot) (done bool, err error) {
	if live.view == nil {
		return false, nil
	}
	c, err := p.checkAsPresent(ctx, live)
	if err != nil {
		return !p.state.isSealed() || !isAboutContent(ctx, err), err
	}
	defer c.close()
	isFirst := !p.state.isSealed() && (c.Len() > 0 || c.failed())
	if !isFirst && !c.hasSealedRecords() {
		return false, nil
	}
	if p.shouldInferAgain(c) {
		return true, p.inferAgain(ctx, live)
	}
	return true, p.accept(c, live)
}

// isAboutContent tells a file that is no ledger from a check that could not run.
func isAboutContent(ctx context.Context, err error) bool {
	_, ofSystem := errors.AsType[*fs.PathError](err)
	_, ofState := errors.AsType[stateError](err)
	return !ofSystem && !ofState && ctx.Err() == nil && !errors.Is(err, errBusy) && !errors.Is(err, formats.ErrInternal)
}

func (p *pass) acceptAsNext(ctx context.Context, live *snapshot) error {
	if live.view == nil {
		return p.waitForRecords(live)
	}
	c, err := p.checkAsNext(ctx, live)
	if err != nil {
		return err
	}
	defer c.close()
	if c.Len() == 0 && !c.failed() {
		return p.waitForRecords(live)
	}
	return p.accept(c, live)
}

func (p *pass) waitForRecords(live *snapshot) error {
	next := p.state
	next.Stamp = live.stamp
	next.Rechecked = time.Now().UTC()
	if err := p.save(next); err != nil {
		return err
	}
	return p.tell(Event{Kind: eventWaiting, Message: "The ledger has no record yet."})
}

// findRotated accepts the file that has every record checked so far. Of several it
// takes the longest, since the writer may have gone on after a copy was made.
func (p *pass) findRotated(ctx context.Context, live *snapshot, unreadable error) error {
	var longest string
	var most int
	var failed error
	err := p.eachNeighbour(ctx, p.checkAsPresent, func(c *checked) (bool, error) {
		switch {
		case c.failed() && c.Summary.Seal.Unchanged > 0: // another ledger may have the same ids, but no equal record
			failed = c.failure()
		case !c.failed() && c.Len() > most:
			longest = c.file.path
			most = c.Len()
		}
		return false, nil
	})
	switch {
	case err != nil:
		return err
	case longest != "":
		return p.acceptAt(ctx, longest, live)
	case failed != nil:
		return failed
	case p.state.RotatedTo != "":
		// Retention may remove a file that was checked and sealed after its rotation.
		p.state.RotatedStamp = stampOf(p.state.RotatedTo)
		return nil
	case unreadable != nil && p.state.Mark == nil:
		return unreadable // it may be half written
	}
	gone := finding.New(finding.SealMissing, "The file no longer has the %s that it had, and no file beside it does. "+
		"It was removed, emptied or replaced.", words.Plural(p.state.Records, "record"))
	return &failure{file: p.Ledger, findings: []finding.Finding{gone}}
}

func (p *pass) acceptAt(ctx context.Context, path string, live *snapshot) error {
	done, err := p.visitAt(ctx, path, p.checkAsPresent, func(c *checked) (bool, error) {
		return true, p.accept(c, live)
	})
	if err == nil && !done {
		return errBusy // it has been renamed or packed meanwhile
	}
	return err
}

// acceptRotatedSince accepts a file that was begun and rotated away between two checks.
func (p *pass) acceptRotatedSince(ctx context.Context, live *snapshot) (found bool, err error) {
	err = p.eachNeighbour(ctx, p.checkAsNext, func(c *checked) (bool, error) {
		found = c.startsAtSealedEnd()
		if !found {
			return false, nil
		}
		return true, p.accept(c, live)
	})
	return found, err
}

// startsAtSealedEnd goes by ids where there are any, since a later file too may continue an open run.
func (c *checked) startsAtSealedEnd() bool {
	if c.Len() == 0 {
		return false
	}
	if c.Description.NumberedDensely && c.At(1).Has(ledger.HasSeq) {
		return numberedNext(c.Ledger)
	}
	return c.At(1).Has(ledger.Joined)
}

type checkFunc func(context.Context, *snapshot) (*checked, error)

// eachNeighbour checks the files that rotation may have made, until visit is done.
func (p *pass) eachNeighbour(ctx context.Context, check checkFunc, visit func(*checked) (done bool, err error)) error {
	for _, path := range neighbours(p.Ledger, p.state.Modified) {
		done, err := p.visitAt(ctx, path, check, visit)
		if done || err != nil {
			return err
		}
	}
	return nil
}

// visitAt passes over a file that is no ledger.
func (p *pass) visitAt(ctx context.Context, path string, check checkFunc,
	visit func(*checked) (bool, error)) (done bool, err error) {
	file, err := p.takeSnapshot(ctx, path)
	if errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer file.close()
	if file.view == nil {
		return false, nil
	}
	c, err := check(ctx, file)
	if err != nil && isAboutContent(ctx, err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer c.close()
	return visit(c)
}

var workingFile = regexp.MustCompile(`-(wal|shm|journal)(\.gz)?$`)

// neighbours lists the files whose names start as the ledger's does, in its folder
// and those just below, that are no older than the last record checked. The oldest is first.
func neighbours(path string, since time.Time) (paths []string) {
	const coarsestClock = 2 * time.Second
	dir, name := filepath.Split(path)
	dir = filepath.Clean(dir)
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	own, _ := os.Stat(path) // it may be gone
	modified := map[string]time.Time{}
	var search func(dir string, depth int)
	search = func(dir string, depth int) {
		entries, _ := os.ReadDir(dir) // what cannot be listed is not found
		for _, entry := range entries {
			other := filepath.Join(dir, entry.Name())
			if entry.IsDir() && depth == 0 {
				search(other, 1)
			}
			if !strings.HasPrefix(entry.Name(), stem) || workingFile.MatchString(entry.Name()) {
				continue
			}
			info, err := os.Stat(other)
			if err != nil || !info.Mode().IsRegular() || os.SameFile(own, info) {
				continue
			}
			if info.ModTime().After(since.Add(-coarsestClock)) {
				paths = append(paths, other)
				modified[other] = info.ModTime()
			}
		}
	}
	search(dir, 0)
	slices.SortStableFunc(paths, func(a, b string) int { return modified[a].Compare(modified[b]) })
	return paths
}
