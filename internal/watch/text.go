package watch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"ledgerproof/formats"
)

const (
	// window is how much of a text's start, and of its checked end, must be as it was for the rest to count as new.
	window = 64 << 10
	// abandoned is how long after the last write an unfinished line is taken as it is.
	abandoned = time.Hour
)

// layout is how a text holds records that can be appended to it.
type layout struct {
	// Header is the length of what stands before the first record.
	Header int64 `json:"header,omitzero"`
	// Tabular is set if a record may hold line ends, and shows its own end only by one.
	Tabular bool `json:"tabular,omitzero"`
}

// mark is how far a text has been checked.
type mark struct {
	layout
	End int64 `json:"end"`
	// Size is more than End if a line was unfinished.
	Size   int64  `json:"size"`
	Digest []byte `json:"digest"`
}

// text is an open file, as long as it was when it was opened.
type text struct {
	layout
	file     *os.File
	info     fs.FileInfo
	encoding string
}

// between returns the header and the records from one offset to another.
func (t *text) between(from, to int64) *view {
	content := io.NewSectionReader(spliced{t.file, t.Header, from}, 0, t.Header+to-from)
	return &view{name: t.file.Name(), content: content, info: t.info}
}

func (t *text) read(from, to int64) ([]byte, error) {
	content := make([]byte, to-from)
	_, err := t.file.ReadAt(content, from)
	return content, err
}

// form is what a look at a file's start shows.
type form int

const (
	formOther form = iota
	formAppendable
	// formUnstarted is a text that has no whole record yet.
	formUnstarted
)

// recognise sets the layout, if the file has records that stand in its bytes one after another.
func (t *text) recognise(ctx context.Context) (form, error) {
	head, err := t.read(0, min(t.info.Size(), 16*window))
	if err != nil {
		return formOther, err
	}
	if len(bytes.TrimSpace(head)) == 0 && int64(len(head)) == t.info.Size() {
		return formUnstarted, nil
	}
	// Databases, archives, gzip and UTF-16 all have such a byte near their start.
	if bytes.IndexByte(head[:min(len(head), 512)], 0) >= 0 {
		return formOther, nil
	}
	table, first := t.firstRecord(ctx)
	if first == nil {
		return t.formWithoutRecord(head, table), nil
	}
	traits := table.Traits()
	start := bytes.Index(head, first.Raw)
	hasLines := traits.RawLines || bytes.IndexByte(head, '\n') >= 0
	if traits.Document || traits.WholeTables || len(first.Raw) == 0 || start < 0 || !hasLines {
		return formOther, nil
	}
	if traits.Tabular {
		t.layout = layout{Header: int64(start), Tabular: true}
	}
	return formAppendable, nil
}

// formWithoutRecord tells a text that its writer has only begun from one that cannot be read.
func (t *text) formWithoutRecord(head []byte, table *formats.Table) form {
	lines := bytes.Count(head, []byte("\n"))
	onlyHeader := table != nil && table.Traits().Tabular && !table.Traits().WholeTables && lines <= 1
	halfLine := lines == 0 && !bytes.HasPrefix(head, []byte("[")) && !jsontext.Value(head).IsValid()
	if (onlyHeader || halfLine) && int64(len(head)) == t.info.Size() && !t.isAbandoned() {
		return formUnstarted
	}
	return formOther
}

// firstRecord leaves it to the check to say why a file cannot be read.
func (t *text) firstRecord(ctx context.Context) (*formats.Table, *formats.Record) {
	f, err := formats.Read(ctx, t.between(0, t.info.Size()), t.encoding)
	if err != nil {
		return nil, nil
	}
	defer func() { _ = f.Close() }() // it is only read
	for table, err := range f.Tables() {
		if err != nil {
			break
		}
		sample, _ := table.Sample(1)
		if len(sample) == 0 {
			return table, nil
		}
		return table, &sample[0]
	}
	return nil, nil
}

func (t *text) isAbandoned() bool { return time.Since(t.info.ModTime()) > abandoned }

// finishedEnd returns where the last whole record ends, of those that start at an offset.
func (t *text) finishedEnd(ctx context.Context, from int64) (int64, error) {
	size := t.info.Size()
	if t.isAbandoned() {
		return size, nil
	}
	from = max(from, t.Header)
	end, err := t.lastLineEnd(from, size)
	switch {
	case err != nil:
		return 0, err
	case size-end > formats.MaxRecordSize:
		return size, nil // the check refuses it
	case t.Tabular:
		return t.beforeOpenRow(ctx, from, end)
	}
	rest, err := t.read(end, size)
	if jsontext.Value(rest).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return size, err
	}
	return end, err
}

func (t *text) lastLineEnd(from, to int64) (int64, error) {
	for end := to; end > from; end -= window {
		start := max(from, end-window)
		block, err := t.read(start, end)
		if err != nil {
			return 0, err
		}
		if at := bytes.LastIndexByte(block, '\n'); at >= 0 {
			return start + int64(at) + 1, nil
		}
	}
	return from, nil
}

// beforeOpenRow steps back over a row that stops at a line end inside one of its cells.
func (t *text) beforeOpenRow(ctx context.Context, from, end int64) (int64, error) {
	if end == from {
		return end, nil
	}
	f, err := formats.Read(ctx, t.between(from, end), t.encoding)
	if err != nil {
		return end, nil // the check says why
	}
	defer func() { _ = f.Close() }() // it is only read
	openLines := 0
	findOpenRow := func(b *formats.Batch) error {
		for _, broken := range b.Broken {
			if bytes.HasSuffix(broken.Raw, []byte("\n")) {
				openLines = bytes.Count(broken.Raw, []byte("\n"))
			}
		}
		return nil
	}
	for table, err := range f.Tables() {
		if err == nil {
			_ = table.Scan(nil, func() formats.Worker { return formats.Worker{Commit: findOpenRow} }) // as above
		}
	}
	// Lines are counted, since the row's length in bytes depends on the encoding.
	for ; openLines > 0 && err == nil; openLines-- {
		end, err = t.lastLineEnd(from, end-1)
	}
	return end, err
}

// markAt notes that the text is checked up to an offset.
func (t *text) markAt(end int64) (*mark, error) {
	digest := sha256.New()
	for _, from := range []int64{0, max(0, end-window)} {
		part, err := t.read(from, min(from+window, end))
		if err != nil {
			return nil, err
		}
		digest.Write(part)
	}
	return &mark{layout: t.layout, End: end, Size: t.info.Size(), Digest: digest.Sum(nil)}, nil
}

// has reports whether the file starts, and ends at the mark, as it did.
func (t *text) has(m *mark) bool {
	again, err := t.markAt(m.End)
	return err == nil && bytes.Equal(again.Digest, m.Digest)
}
