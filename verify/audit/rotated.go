package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// rotatedFile is what places one of several files in their chain.
type rotatedFile struct {
	*ledger.Part
	// after are the files that its records link to.
	after []*rotatedFile
	// seq and time are the lowest of its first records.
	seq    int64
	time   time.Time
	placed bool
}

// orderParts puts rotated files in the order of their links. Where those say
// nothing, as when a writer starts each file anew or an edit broke the link,
// sequence numbers decide, then times, then names: never the order of the arguments.
func (r *run) orderParts() {
	if len(r.Parts) < 2 {
		return
	}
	files := make([]*rotatedFile, len(r.Parts))
	for i, part := range r.Parts {
		files[i] = r.startOf(part)
	}
	r.linkFiles(files)
	slices.SortStableFunc(files, func(a, b *rotatedFile) int {
		// Of two numbered names the shorter has the lower number.
		x, y := a.Table.File.Path, b.Table.File.Path
		return cmp.Or(cmp.Compare(a.seq, b.seq), a.time.Compare(b.time), len(x)-len(y), strings.Compare(x, y))
	})
	followers := map[*rotatedFile][]*rotatedFile{}
	for _, f := range files {
		for _, earlier := range f.after {
			followers[earlier] = append(followers[earlier], f)
		}
	}
	r.Parts = r.Parts[:0]
	var place func(*rotatedFile)
	place = func(f *rotatedFile) {
		f.placed, r.Parts = true, append(r.Parts, f.Part)
		for _, next := range followers[f] {
			if next.ready() {
				place(next)
			}
		}
	}
	// The second round takes files that link to each other in a circle.
	for _, inCircle := range []bool{false, true} {
		for _, f := range files {
			if f.ready() || inCircle && !f.placed {
				place(f)
			}
		}
	}
}

func (f *rotatedFile) ready() bool {
	return !f.placed && !slices.ContainsFunc(f.after, func(earlier *rotatedFile) bool { return !earlier.placed })
}

func (r *run) startOf(part *ledger.Part) *rotatedFile {
	f, numbered := &rotatedFile{Part: part}, false
	for index := part.First; index < part.First+part.Count && r.BySequence; index++ {
		if e := r.AtIndex(index); e.Has(ledger.HasSeq) && (!numbered || e.Seq < f.seq) {
			f.seq, numbered = e.Seq, true
		}
	}
	// The table has been read whole, so this cannot fail; and a time only breaks ties.
	sample, _ := part.Table.Sample(2)
	row := ledger.NewRow(r.Description, part.Table)
	for i := range sample {
		row.Load(&sample[i])
		if t, ok := field.ParseTime(row.Role(field.RoleTime)); ok && f.time.IsZero() {
			f.time = t
		}
	}
	return f
}

// linkFiles notes which files link into which. They are in the order in which they were read.
func (r *run) linkFiles(files []*rotatedFile) {
	last := files[len(files)-1]
	byHash := compact.NewLookup(last.First+last.Count, func(index int) compact.Tag { return r.AtIndex(index - 1).Hash })
	for _, f := range files {
		for index := f.First; index < f.First+f.Count; index++ {
			link := r.AtIndex(index).Link
			if link == 0 || index > f.First && link == r.AtIndex(index-1).Hash {
				continue
			}
			target := byHash.First(link) - 1
			at, _ := slices.BinarySearchFunc(files, target, func(f *rotatedFile, index int) int {
				return cmp.Compare(f.First+f.Count-1, index)
			})
			if target >= 0 && files[at] != f && !slices.Contains(f.after, files[at]) {
				f.after = append(f.after, files[at])
			}
		}
	}
}

// reportMissingFiles fails a later file that starts from a record which no file has.
// Alone, such a file could be an honest slice; among rotated ones it leaves a hole.
func (r *run) reportMissingFiles() {
	if len(r.Parts) < 2 {
		return
	}
	byHash, position := r.ByHash(), 1
	for _, part := range r.Parts {
		first := position
		for position <= r.Len() && r.Index(position) >= part.First && r.Index(position) < part.First+part.Count {
			position++
		}
		if first == 1 || first == position || byHash.First(r.At(first).Link) > 0 {
			continue
		}
		index := r.Index(first)
		if slices.ContainsFunc([]finding.Code{finding.BrokenLink, finding.Slice, finding.MissingParent,
			finding.RecordsMissing, finding.Gap},
			func(code finding.Code) bool { return r.Names(code, index) }) {
			r.Report(first, finding.FileMissing, "%s continues from a record that none of the files holds.",
				part.Table.File.Path)
		}
	}
}

func (r *run) skipOverlaps() {
	for _, part := range r.Parts {
		part.Repeats = r.Overlaps[part.Table]
		if part.Repeats > 0 {
			r.Report(0, finding.Overlap, "%s starts with the last %s of the file before it.",
				part.Table.File.Path, words.Plural(part.Repeats, "record"))
		}
	}
}
