package proofchain

import (
	"fmt"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
)

// eventName is what an envelope copies from its event.
type eventName struct{ id, guidance compact.Tag }

func nameOf(id, guidance *formats.Value) eventName {
	tag := func(v *formats.Value) compact.Tag {
		var room [64]byte
		if v.Kind == formats.Absent {
			return 0
		}
		return compact.TagOf(js.Append(room[:0], v))
	}
	return eventName{tag(id), tag(guidance)}
}

type event struct {
	eventName
	hash, unfinished compact.Tag // as stored, and with durationMs 0
	line             int
	paired           bool
}

// appendEvent appends what contentHash is the SHA-256 of. The writer passes the
// event's sorted top-level names to JSON.stringify as an allow-list, so every
// object at every depth keeps only those.
func appendEvent(dst []byte, v *formats.Value, allowed []*formats.Value) []byte {
	switch v.Kind {
	case formats.Array:
		dst = append(dst, '[')
		for i := range v.Items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendEvent(dst, &v.Items[i], allowed)
		}
		return append(dst, ']')
	case formats.Object:
		dst = append(dst, '{')
		for _, member := range dialect.CodeUnit.Arrange(nil, v) {
			if _, found := slices.BinarySearchFunc(allowed, member, func(a, b *formats.Value) int {
				return dialect.CodeUnit.Compare(a.Name, b.Name)
			}); found {
				dst = appendEvent(js.AppendName(dst, member.Name), member, allowed)
			}
		}
		return append(dst, '}')
	}
	return js.Append(dst, v)
}

func hashEvent(r *formats.Record, text *[]byte) event {
	allowed := dialect.CodeUnit.Arrange(nil, &r.Value)
	tag := func() compact.Tag {
		*text = appendEvent((*text)[:0], &r.Value, allowed)
		digest := hashing.Sum(*text)
		return compact.TagOf(digest[:])
	}
	e := event{eventName: nameOf(r.Get("eventId"), r.Get("guidanceHash")), hash: tag(), line: r.Line}
	if duration := r.Get("durationMs"); duration != formats.None {
		duration.Kind, duration.Text = formats.Number, []byte("0")
		e.unfinished = tag()
	}
	return e
}

func (c *checker) readEvents() (events []event, err error) {
	unreadable := func(line int) {
		c.Report(0, finding.EventUnpaired, "Line %d of the events file cannot be read.", line)
	}
	for t, err := range c.events.Tables() {
		if err == nil {
			t.Claim(nil)
			err = t.Scan(nil, func() formats.Worker {
				var batch []event
				var text []byte
				return formats.Worker{Work: func(b *formats.Batch) error {
					batch = batch[:0]
					for i := range b.Records {
						batch = append(batch, hashEvent(&b.Records[i], &text))
					}
					return nil
				}, Commit: func(b *formats.Batch) error {
					for _, broken := range b.Broken {
						unreadable(broken.Line)
					}
					for _, r := range b.Records {
						if r.Repeated != nil {
							unreadable(r.Line)
						}
					}
					events = append(events, batch...)
					return nil
				}}
			})
		}
		if err != nil {
			return nil, fmt.Errorf("the events in %s: %w", c.events.Path, err)
		}
	}
	return events, nil
}

// checkEvents pairs envelopes and events by hash. The order of the lines means nothing.
func (c *checker) checkEvents() error {
	p := finding.Procedure{Name: "Recompute each contentHash from its run event",
		Codes: []finding.Code{finding.EventMismatch, finding.EventUnpaired},
		Formula: "contentHash = SHA-256(the event as JavaScript's JSON, " +
			"keeping at every depth only its sorted top-level names)."}
	defer func() { c.Procedures = append(c.Procedures, p) }()
	if c.events == nil {
		p.Skipped = "No events were given, so contentHash was not recomputed."
		return nil
	}
	events, err := c.readEvents()
	byHash := compact.NewLookup(len(events), func(i int) compact.Tag { return events[i-1].hash })
	var unpaired []int
	for position := 1; position <= c.Len(); position++ {
		i := byHash.First(c.At(position).Hash)
		if i == 0 {
			unpaired = append(unpaired, position)
			continue
		}
		p.Tested++
		events[i-1].paired = true
		if events[i-1].eventName != *c.names.At(c.Index(position)) {
			c.Report(position, finding.EventMismatch, "runEventId or guidanceHash differs from the event on line "+
				"%d, which has this contentHash.", events[i-1].line)
		}
	}
	loose := slices.DeleteFunc(slices.Clone(events), func(e event) bool {
		return events[byHash.First(e.hash)-1].paired
	})
	byID := compact.NewLookup(len(loose), func(i int) compact.Tag { return loose[i-1].id })
	byUnfinished := compact.NewLookup(len(loose), func(i int) compact.Tag { return loose[i-1].unfinished })
	explained := map[compact.Tag]bool{}
	for _, position := range unpaired {
		if i := byUnfinished.First(c.At(position).Hash); i != 0 {
			explained[loose[i-1].hash] = true
			c.Report(position, finding.EventUnpaired,
				"The event on line %d has this contentHash only with durationMs 0.", loose[i-1].line)
		} else if i := byID.First(c.names.At(c.Index(position)).id); i != 0 {
			explained[loose[i-1].hash] = true
			c.Report(position, finding.EventMismatch, "The event on line %d has this runEventId, and another hash.",
				loose[i-1].line)
		} else {
			c.Report(position, finding.EventUnpaired, "No event has this contentHash.")
		}
	}
	for _, e := range loose {
		if !explained[e.hash] {
			explained[e.hash] = true
			c.Report(0, finding.EventUnpaired, "No envelope has the event on line %d.", e.line)
		}
	}
	return err
}
