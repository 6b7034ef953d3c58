package app

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ledgerproof/report"
	"ledgerproof/verify"
)

// handoverOf adds to the named paths those that an engagement leads to, each file once.
func handoverOf(scope report.Scope, named []string) []string {
	wanted := slices.Clone(scope.Handover)
	for _, l := range scope.Ledgers {
		for _, path := range l.Path {
			wanted = append(wanted, onDisk(path)...)
		}
	}
	slices.SortStableFunc(wanted, func(a, b string) int { return len(a) - len(b) }) // folders before their files
	paths := slices.Clone(named)
	for _, path := range wanted {
		if !slices.ContainsFunc(paths, func(given string) bool { _, is := below(given, path); return is }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// onDisk returns what a path or pattern names, or the archive that it leads into.
func onDisk(path string) []string {
	if _, err := os.Stat(path); err == nil {
		return []string{path}
	}
	if matches, _ := filepath.Glob(path); matches != nil {
		return matches
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return []string{path}
		}
	}
	return nil
}

// below returns the way from a folder or an archive to a path in it, which is "." for itself.
func below(outer, path string) (way string, is bool) {
	way = relative(outer, path)
	return way, filepath.IsLocal(way)
}

// relative returns the way from a folder to a path, or the whole path if there is none.
func relative(folder, path string) string {
	folder, _ = filepath.Abs(folder) // without a working folder, no relative name can be opened
	path, _ = filepath.Abs(path)
	way, _ := filepath.Rel(folder, path)
	return cmp.Or(way, path)
}

// isAboutOneLedger reports whether anything is set that an engagement gives for each of its ledgers.
func (c Checking) isAboutOneLedger() bool {
	texts := c.Table + c.Writer + c.Recipe + c.AnchorKeyFile + c.Events + c.Anchors + c.ExpectHead +
		c.Seal + c.ExpectSeal + c.Continues
	return texts != "" || c.Rotated || c.ExpectCount != nil || !c.PrunedBefore.IsZero() ||
		len(c.KeyFiles)+len(c.EarlierHeads)+len(c.Attestations) > 0
}

// forOthers is for the ledgers that an engagement does not list.
func (c Checking) forOthers(listed []report.Ledger) Checking {
	if listed != nil {
		c.Trust.Attesters = nil
	}
	return c
}

func (c Checking) forListed(l report.Ledger) Checking {
	return Checking{
		Encoding:      cmp.Or(l.Encoding, c.Encoding),
		Table:         l.Table,
		Rotated:       l.Rotated,
		Writer:        l.Writer,
		Recipe:        l.Recipe,
		Schema:        cmp.Or(l.Schema, c.Schema),
		KeyFiles:      l.Keys,
		AnchorKeyFile: l.AnchorKey,
		Events:        l.Events,
		Anchors:       l.Anchors,
		ExpectCount:   l.Expectations.Count,
		ExpectHead:    l.Expectations.Head,
		EarlierHeads:  l.Expectations.EarlierHeads,
		Seal:          l.Seal,
		ExpectSeal:    l.Expectations.Seal,
		Continues:     l.Continues,
		PrunedBefore:  l.PrunedBefore.Time(),
		Attestations:  l.Attestations,
		Trust:         c.Trust,
	}.withoutIdleAttesters()
}

// asListed is the reverse of forListed.
func (c Checking) asListed(name string, paths []string) report.Ledger {
	return report.Ledger{
		Name:         name,
		Path:         paths,
		Rotated:      c.Rotated,
		Table:        c.Table,
		Encoding:     c.Encoding,
		Writer:       c.Writer,
		Recipe:       c.Recipe,
		Schema:       c.Schema,
		Keys:         slices.Clone(c.KeyFiles),
		Events:       c.Events,
		Anchors:      c.Anchors,
		AnchorKey:    c.AnchorKeyFile,
		Seal:         c.Seal,
		PrunedBefore: dateOf(c.PrunedBefore),
		Continues:    c.Continues,
		Attestations: slices.Clone(c.Attestations),
		Expectations: report.Expectations{
			Count:        c.ExpectCount,
			Head:         c.ExpectHead,
			EarlierHeads: c.EarlierHeads,
			Seal:         c.ExpectSeal,
		},
	}
}

func dateOf(t time.Time) report.Date {
	if t.IsZero() {
		return ""
	}
	return report.Date(t.Format(time.DateOnly))
}

// scope says what was checked, in a form that lets another check do the same.
func (j *checkJob) scope(c Checking, result *verify.Result) report.Scope {
	scope := report.Scope{Handover: slices.Clone(j.paths), Ledgers: j.engagement.Ledgers}
	if scope.Ledgers != nil {
		for i := range scope.Ledgers {
			scope.Ledgers[i].Schema = cmp.Or(scope.Ledgers[i].Schema, c.Schema)
		}
		return scope
	}
	for _, l := range result.Ledgers {
		listed := c.asListed(freeName(scope.Ledgers, l.Files), slices.Clone(l.Files))
		scope.Ledgers = append(scope.Ledgers, listed)
	}
	return scope
}
