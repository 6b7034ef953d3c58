package proofchain

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/ask"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
)

// anchorMembers are an anchor's members in the writer's order. The signature
// is the HMAC of the others joined by "|".
var anchorMembers = []string{"id", "kind", "claim", "evidence", "attesterId", "timestamp", "validFrom", "validUntil",
	"supersedes", "tags", "metadata", "signature"}

var pinClaim = regexp.MustCompile(`^Proof chain root hash: ([0-9a-f]{64})$`)

func anchorText(anchor *formats.Value) []byte {
	var parts [][]byte
	for _, name := range anchorMembers[:len(anchorMembers)-1] {
		if v := anchor.Get(name); v.Kind != formats.Absent &&
			(name == "metadata" || name == "validUntil" && v.Kind == formats.Null) {
			parts = append(parts, js.Append(nil, v))
		} else {
			parts = append(parts, joined(v))
		}
	}
	return bytes.Join(parts, []byte("|"))
}

// joined is a value as JavaScript's Array.join writes it.
func joined(v *formats.Value) []byte {
	switch v.Kind {
	case formats.Absent, formats.Null:
		return nil
	case formats.String:
		return dialect.AppendWellFormed(nil, v.Text)
	case formats.Object:
		return []byte("[object Object]")
	case formats.Array:
		var items [][]byte
		for i := range v.Items {
			items = append(items, joined(&v.Items[i]))
		}
		return bytes.Join(items, []byte(","))
	}
	return js.Append(nil, v)
}

// anchor is what is kept of one.
type anchor struct {
	name             string
	id, pin          compact.Tag
	supersedes, tags []compact.Tag
	matches, resaved bool
}

func readAnchor(number int, r *formats.Record, keys *hashing.Keyring) anchor {
	a := anchor{name: fmt.Sprintf("Anchor %d (%s)", number, field.Identifier(r.Get("id"))),
		id: compact.TagOf(r.Get("id").Text)}
	a.matches = r.Repeated == nil && keys.Signed(anchorText(&r.Value), r.Get("signature").Text)
	a.resaved = len(r.Get("metadata").Items) > 0 && !slices.IsSortedFunc(r.Items, func(a, b formats.Value) int {
		return slices.Index(anchorMembers, string(a.Name)) - slices.Index(anchorMembers, string(b.Name))
	})
	if match := pinClaim.FindSubmatch(r.Get("claim").Text); match != nil {
		a.pin = compact.TagOf(match[1])
	}
	for _, id := range r.Get("supersedes").Items {
		a.supersedes = append(a.supersedes, compact.TagOf(id.Text))
	}
	for _, tag := range r.Get("tags").Items {
		a.tags = append(a.tags, compact.TagOf(formats.CellText(&tag)))
	}
	return a
}

func (c *checker) checkAnchors() error {
	p := finding.Procedure{Name: "Check the truth anchors",
		Codes: []finding.Code{finding.AnchorMismatch, finding.AnchorUnchecked},
		Formula: "An anchor's signature is HMAC-SHA256(anchor key, its members joined by |). " +
			"A pin that is not superseded is some envelope's contentHash."}
	defer func() { c.Procedures = append(c.Procedures, p) }()
	file := c.given.Take(ask.Anchors).File
	if file == nil {
		p.Skipped = "No anchors were given."
		return nil
	}
	keys := c.given.Take(ask.AnchorKey).Keys
	var anchors []anchor
	keyring := hashing.NewKeyring(keys)
	for t, err := range file.Tables() {
		if err == nil {
			t.Claim(nil)
			err = t.Each(func(index int, r *formats.Record) error {
				anchors = append(anchors, readAnchor(index+1, r, keyring))
				return nil
			})
		}
		if err != nil {
			return fmt.Errorf("the anchors in %s: %w", file.Path, err)
		}
	}
	if !slices.ContainsFunc(anchors, func(a anchor) bool { return a.matches }) {
		c.Report(0, finding.AnchorUnchecked,
			"No anchor's signature holds: the anchor key is missing or wrong, or there are no anchors.")
		p.Skipped = "No anchor's signature holds."
		return nil
	}
	p.Tested = len(anchors)
	superseded := map[compact.Tag]bool{}
	for _, a := range anchors {
		switch {
		case a.matches:
			for _, id := range a.supersedes {
				superseded[id] = superseded[id] || id != a.id
			}
		case a.resaved:
			c.Report(0, finding.AnchorUnchecked,
				"%s does not match its signature, and a re-save may have sorted its metadata.", a.name)
		default:
			c.Report(0, finding.AnchorMismatch, "%s does not match its signature.", a.name)
		}
	}
	return c.checkPins(slices.DeleteFunc(anchors, func(a anchor) bool {
		return !a.matches || a.pin == 0 || superseded[a.id]
	}))
}

// checkPins accepts a pin on any envelope, as each was the tip at its time.
func (c *checker) checkPins(pins []anchor) error {
	byHash, sessions, last := c.ByHash(), map[compact.Tag]bool{}, 0
	lost := slices.DeleteFunc(pins, func(a anchor) bool {
		last = max(last, byHash.First(a.pin))
		return byHash.First(a.pin) != 0
	})
	if last > 0 {
		c.References = append(c.References, fmt.Sprintf("A signed anchor pins the contentHash at position %s of %s.",
			words.Thousands(last), words.Thousands(c.Len())))
	}
	if len(lost) == 0 {
		return nil
	}
	err := c.Each(nil, func(row *ledger.Row, _ *ledger.Entry) error {
		sessions[compact.TagOf(row.Run())] = true
		return nil
	})
	for _, a := range lost {
		if !c.slice && slices.ContainsFunc(a.tags, func(tag compact.Tag) bool { return sessions[tag] }) {
			c.Report(0, finding.AnchorMismatch, "%s pins a hash of this session that no envelope has.", a.name)
		} else {
			c.Report(0, finding.AnchorUnchecked, "%s pins a hash that no envelope here has.", a.name)
		}
	}
	return err
}
