package field

import (
	"math"
	"time"

	"ledgerproof/formats"
)

// ParseTime reads an ISO 8601 time, which is UTC unless it says otherwise, or
// a count of seconds, milliseconds, microseconds or nanoseconds since 1970.
func ParseTime(v *formats.Value) (time.Time, bool) {
	if count, ok := v.Float(); ok {
		for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
			if seconds := count / perSecond; seconds > 1e8 && seconds < 1e11 {
				return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC(), true
			}
		}
	}
	const date, clock = len("2006-01-02"), len("2006-01-02T15:04:05")
	if v.Kind != formats.String || len(v.Text) < clock || len(v.Text) > 40 {
		return time.Time{}, false
	}
	var room [41]byte
	text := append(room[:0], v.Text...)
	if text[date] == ' ' {
		text[date] = 'T'
	}
	if end := len(text); string(text[end-6:]) == "+00:00" {
		text = append(text[:end-6], 'Z')
	} else if sign := text[end-6]; text[end-1] != 'Z' && sign != '+' && sign != '-' {
		text = append(text, 'Z')
	}
	var t time.Time
	err := t.UnmarshalText(text)
	return t.UTC(), err == nil
}
