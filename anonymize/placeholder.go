package anonymize

import (
	"regexp"
	"strings"
	"sync"

	"ledgerproof/formats"
	"ledgerproof/internal/match"
	"ledgerproof/verify/field"
)

// replacement is what a changed value amounts to. The worse comes later.
type replacement int

const (
	// blanked says nothing in place of what went: null, no text, or a word such as "<removed>".
	blanked replacement = iota
	// substituted has the controller's own text in place of an identifier, which could as well be someone else's.
	substituted
	// unchecked has gained the marker inside a string, and the identifiers that would show what went are not known.
	unchecked
	edited
)

var blankText = regexp.MustCompile(
	`(?i)^(?:[\[<({*_ -]*(?:redacted|removed|deleted|erased|anonymi[sz]ed)[\]>)}*_ -]*|[*x#█]{3,}|)$`)

// ownPlaceholder is a text in brackets, or one word that speaks of an erasure,
// such as "[gone: case 17]" or "deleted-17".
var ownPlaceholder = regexp.MustCompile(
	`(?i)^(?:\[[^\[\]"]{1,60}\]|<[^<>]{1,60}>|\S*(?:redact|remov|delet|eras|anonym|gdpr)\S*)$`)

func isBlank(v *formats.Value) bool {
	return v.Missing() || v.Kind == formats.String && blankText.Match(v.Text)
}

// replacementOf classes a value that a controller erased in its own way, string by string.
func (f *finder) replacementOf(was, now *formats.Value) replacement {
	innerWas, wasJSON := innerJSON(was)
	innerNow, isJSON := innerJSON(now)
	switch {
	case erases(was, now):
		return blanked
	case f.erasesTo(was, now):
		return blanked
	case isBlank(now) && (was.Kind == formats.String && !wasJSON || f.holds(was)):
		return blanked
	case wasJSON && isJSON:
		return f.replacementOf(&innerWas, &innerNow)
	case f.partial && gainsMarker(was, now):
		return unchecked
	case was.Kind == formats.String && now.Kind == formats.String && ownPlaceholder.Match(now.Text):
		return substituted
	case was.Kind < formats.Object && now.Kind < formats.Object && !wasJSON && f.holds(was):
		return f.replacementInText(was, now)
	case was.Kind < formats.Object || was.Kind != now.Kind:
		return edited
	}
	worst := blanked
	for place, from := range pairMembers(was, now, true) {
		if from < 0 || place < 0 && !f.holds(&was.Items[from]) {
			return edited
		}
		worst = max(worst, f.replacementOf(&was.Items[from], item(now, place)))
	}
	return worst
}

// markerList finds the marker under any encoding, which is where an erasure leaves it.
var markerList = sync.OnceValue(func() *match.List {
	list, _ := match.NewList(field.Redacted) // it is a valid identifier
	return list
})

func gainsMarker(was, now *formats.Value) bool {
	if was.Kind != formats.String || now.Kind != formats.String {
		return false
	}
	markers := markerList().NewSearcher()
	return len(markers.Find(now.Text)) > len(markers.Find(was.Text))
}

// erasesTo reports whether now is, byte for byte, what the eraser makes of an earlier string.
func (f *finder) erasesTo(was, now *formats.Value) bool {
	if was.Kind != formats.String || now.Kind != formats.String {
		return false
	}
	erased := *was
	(&eraser{finder: f, replace: overwrite}).eraseStrings(&erased, false)
	return now.Is(string(erased.Text))
}

// replacementInText demands that all around the identifiers is as it was.
func (f *finder) replacementInText(was, now *formats.Value) replacement {
	erased := *was
	(&eraser{finder: f, replace: overwrite}).eraseStrings(&erased, false)
	kept := strings.Split(string(erased.Text), field.Redacted)
	rest, found := strings.CutPrefix(string(now.Text), kept[0])
	if found && len(kept) > 1 {
		rest, found = strings.CutSuffix(rest, kept[len(kept)-1])
	}
	if !found || len(kept) == 1 {
		return edited
	}
	var standIns []string
	for _, between := range kept[1 : len(kept)-1] {
		var standIn string
		standIn, rest, found = strings.Cut(rest, between)
		if !found {
			return edited
		}
		standIns = append(standIns, standIn)
	}
	for _, standIn := range append(standIns, rest) {
		if !blankText.MatchString(standIn) {
			return substituted
		}
	}
	return blanked
}
