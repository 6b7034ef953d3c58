package anonymize

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rechain"
)

func (c *copying) write(out *os.File) (err error) {
	name := cmp.Or(c.Name, out.Name())
	if err := c.before.Table().CheckCopyName(name); err != nil {
		return err
	}
	source, erasure := c.before, c.erasure()
	change := func(row *ledger.Row) { erasure.Erase(row) }
	if !c.KeepHashes {
		if change, err = source.Checker.(rechain.Rehasher).Rehash(erasure); err != nil {
			return err
		}
	}
	w, err := source.Table().File.NewRewriter()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	summaries := c.newSummaries()
	err = source.Each(nil, func(row *ledger.Row, _ *ledger.Entry) error {
		summaries.note(summaries.old, row)
		mark := row.Mark()
		change(row)
		summaries.note(summaries.now, row)
		if row.Mark() == mark {
			return nil
		}
		if values := c.eraser.storedChanges(row); values != nil {
			return w.Change(row.Table, row.Index, row.Record, values)
		}
		return nil
	})
	if err != nil {
		return err
	}
	renamed := summaries.renamed()
	if err := c.eraseOtherTables(w, renamed); err != nil {
		return err
	}
	if err := w.ChangeWrapper(renamed); err != nil {
		return err
	}
	if formats.NamedGzip(name) {
		return formats.Compress(out, w.Save)
	}
	return w.Save(out)
}

// summaries follows the heads and roots that a writer stores beside its records.
type summaries struct {
	rechain.Summariser
	old, now []string
}

func (c *copying) newSummaries() *summaries {
	s, stored := c.before.Checker.(rechain.Summariser)
	if !stored || c.KeepHashes || c.before.Table().Name == "" {
		return &summaries{}
	}
	return &summaries{s, make([]string, c.before.Len()), make([]string, c.before.Len())}
}

func (s *summaries) note(hashes []string, row *ledger.Row) {
	if s.Summariser != nil {
		hashes[row.Position-1] = string(row.Hash())
	}
}

// renamed gives the new value for each old one. A summary that did not hold is none of the old ones, and stays.
func (s *summaries) renamed() map[string]string {
	renamed := map[string]string{}
	if s.Summariser != nil {
		now := s.Summaries(s.now)
		for i, old := range s.Summaries(s.old) {
			if old != now[i] && old != "" {
				renamed[old] = now[i]
			}
		}
	}
	return renamed
}

func (c *copying) eraseOtherTables(w formats.Rewriter, renamed map[string]string) error {
	d := c.before.Description
	tables, err := readableTables(c.before.Table())
	for _, t := range tables {
		// Statistics hold samples of indexed values, so only the counters are passed over.
		if err != nil || t.Named("sqlite_sequence") {
			continue
		}
		var taken takenMarkers
		taken, err = markersIn(t)
		if err != nil {
			return err
		}
		err = eachRecord(t, func(index int, r *formats.Record) error {
			values := make([]*formats.Value, len(r.Items))
			c.eraser.all = c.inRuns(runColumn(d, &r.Value))
			if c.eraser.all || c.eraser.holds(&r.Value) {
				c.eraser.eraseOther(d, r, values)
				taken.keepUnique(values)
			}
			for i := range r.Items {
				if now, found := renamed[string(r.Items[i].Text)]; found {
					values[i] = new(formats.Text(now))
				}
			}
			if slices.ContainsFunc(values, func(v *formats.Value) bool { return v != nil }) {
				return w.Change(t, index, r, values)
			}
			return nil
		})
	}
	return err
}
