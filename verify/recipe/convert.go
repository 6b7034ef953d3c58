package recipe

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/field"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/recipe/digests"
)

// conversion turns a stored value into the one that was hashed. It returns a value that it does not fit as it is.
type conversion func(*formats.Value, dialect.Dialect) *formats.Value

var conversions = map[string]conversion{
	"bytes": onText(func(text []byte) []byte {
		if raw := digests.Decode(text); raw != nil {
			return raw
		}
		return text
	}),
	"unprefixed":  onText(digests.WithoutPrefix),
	"python-time": respellTime("T", "+00:00"),
	"zulu-time":   respellTime("T", "Z"),
	"spaced-time": respellTime(" ", "+00:00"),
	"unix-ms":     unixTime(1e6),
	"unix-ns":     unixTime(1),
	"string":      func(v *formats.Value, d dialect.Dialect) *formats.Value { return text(textOf(v, d)) },
	"sha256": func(v *formats.Value, d dialect.Dialect) *formats.Value {
		sum := hashing.Sum(textOf(v, d))
		return text(sum[:])
	},
	"boolean": func(v *formats.Value, _ dialect.Dialect) *formats.Value {
		if isBit(v) {
			return new(formats.Boolean(v.Text[0] == '1'))
		}
		return v
	},
	"python-boolean": func(v *formats.Value, _ dialect.Dialect) *formats.Value {
		switch {
		case v.Kind != formats.Bool && !isBit(v):
			return v
		case v.True() || v.Text[0] == '1':
			return new(formats.Text("True"))
		}
		return new(formats.Text("False"))
	},
	"float": func(v *formats.Value, _ dialect.Dialect) *formats.Value {
		if v.PlainInteger() {
			return &formats.Value{Kind: formats.Number, Text: []byte(string(v.Text) + ".0")}
		}
		return v
	},
}

// Convert returns a value as the conversion of that name changes it.
func Convert(name string, v *formats.Value) *formats.Value {
	return conversions[name](v, dialect.Dialect{})
}

func text(content []byte) *formats.Value { return &formats.Value{Kind: formats.String, Text: content} }

func isBit(v *formats.Value) bool {
	return v.Kind == formats.Number && (string(v.Text) == "0" || string(v.Text) == "1")
}

func textOf(v *formats.Value, d dialect.Dialect) []byte {
	if v.Kind == formats.String || v.Kind == formats.Blob {
		return v.Text
	}
	return d.Append(nil, v)
}

func onText(change func([]byte) []byte) conversion {
	return func(v *formats.Value, _ dialect.Dialect) *formats.Value {
		if v.Kind != formats.String {
			return v
		}
		return text(change(v.Text))
	}
}

var isoTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?$`)

// respellTime sets what stands between date and time, and how UTC is written.
func respellTime(between, utc string) conversion {
	const date = len("2006-01-02")
	return onText(func(stored []byte) []byte {
		if !isoTime.Match(stored) {
			return stored
		}
		clock := string(stored[date+1:])
		if bare := strings.TrimSuffix(strings.TrimSuffix(clock, "Z"), "+00:00"); bare != clock {
			clock = bare + utc
		}
		return append(bytes.Clone(stored[:date]), between+clock...)
	})
}

// unixTime counts units of so many nanoseconds. It never rounds, which would hide an edit.
func unixTime(unit int64) conversion {
	return func(v *formats.Value, _ dialect.Dialect) *formats.Value {
		t, ok := field.ParseTime(v)
		if !ok || v.Kind != formats.String || t.UnixNano()%unit != 0 {
			return v
		}
		return &formats.Value{Kind: formats.Number, Text: strconv.AppendInt(nil, t.UnixNano()/unit, 10)}
	}
}
