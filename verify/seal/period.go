package seal

import (
	"crypto/sha256"
	"encoding/base64"
	"io"
	"math"
	"slices"
	"time"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// endTag stands for a hash that a record of a later period may link to.
type endTag [12]byte

const encodedEndSize = 16

// endTagOf has no salt: the hash is as hard to guess, and an end is carried from seal to seal.
func endTagOf(hash []byte) endTag {
	sum := sha256.Sum256(hash)
	return endTag(sum[:])
}

// trace is what a later period needs to know of one record.
type trace struct {
	hash endTag
	day  int32
}

const (
	undated = math.MaxInt32
	// mostDays keeps the statement small. It is 27 years of days.
	mostDays = 10_000
)

func dayOf(t time.Time) int32 { return int32(math.Floor(float64(t.Unix()) / (24 * 60 * 60))) }

func dateOf(day int32) string { return time.Unix(int64(day)*24*60*60, 0).UTC().Format(time.DateOnly) }

func traceOf(row *ledger.Row) trace {
	own := trace{hash: endTagOf(row.Hash()), day: undated}
	if t, ok := field.ParseTime(row.Role(field.RoleTime)); ok {
		own.day = dayOf(t)
	}
	return own
}

// describePeriod notes the dates and the numbering that the next period is checked against.
func (s *Draft) describePeriod(sealed *statement.Sealed) {
	l := s.ledger
	first, last, newest := int32(undated), int32(math.MinInt32), int32(math.MinInt32)
	for position := 1; position <= l.Len(); position++ {
		if e := l.At(position); e.Has(ledger.HasSeq) {
			sealed.Number = max(sealed.Number, e.Seq)
		}
		day := s.traces.At(l.Index(position)).day
		if day != undated {
			first, last = min(first, day), max(last, day)
		}
		if day <= newest {
			continue
		}
		newest = day
		if len(sealed.Newest) == mostDays {
			newest = undated
		}
		sealed.Newest = append(sealed.Newest, [2]int{position, int(newest)})
	}
	if first != undated {
		sealed.From, sealed.To = dateOf(first), dateOf(last)
	}
}

// openEnds returns the hashes that no record links to yet, as the table's text has them.
func (s *Draft) openEnds(carried []endTag) (text []byte) {
	l := s.ledger
	linked, byHash := make([]bool, l.Len()+1), l.ByHash()
	for position := 2; position <= l.Len(); position++ {
		switch link := l.At(position).Link; link {
		case 0:
		case l.At(position - 1).Hash:
			linked[position-1] = true
		default:
			linked[byHash.First(link)] = true
		}
	}
	for position := 1; position <= l.Len(); position++ {
		if !linked[position] && l.At(position).Hash != compact.Tag(0) {
			carried = append(carried, s.traces.At(l.Index(position)).hash)
		}
	}
	for _, end := range carried {
		text = base64.StdEncoding.AppendEncode(text, end[:])
	}
	return text
}

// readEnds returns the seal's open ends. Version 1 knows only its head.
func (s *Seal) readEnds() ([]endTag, error) {
	if s.version1 {
		return []endTag{endTagOf([]byte(s.Head))}, nil
	}
	text := io.NewSectionReader(s.table, int64(s.Records)*encodedSize, int64(s.Ends)*encodedEndSize)
	tags, err := io.ReadAll(base64.NewDecoder(base64.StdEncoding, text))
	ends := make([]endTag, 0, s.Ends)
	for ; len(tags) >= len(endTag{}); tags = tags[len(endTag{}):] {
		ends = append(ends, endTag(tags))
	}
	return ends, err
}

// newestOf returns the latest day among the first records, if the seal knows it.
func (s *Seal) newestOf(count int) (day int32, known bool) {
	after := slices.IndexFunc(s.Newest, func(step [2]int) bool { return step[0] > count })
	if after < 0 {
		after = len(s.Newest)
	}
	if after == 0 {
		return 0, false
	}
	day = int32(s.Newest[after-1][1])
	return day, day != undated
}

// Line lists the periods that the seal continues, and then its own.
func (s *Seal) Line() []statement.Period {
	own := statement.Period{Fingerprint: s.Fingerprint, Sealed: s.Time, Records: s.Records, From: s.From, To: s.To}
	return append(slices.Clip(s.Earlier), own)
}
