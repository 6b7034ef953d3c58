package watch

import (
	"cmp"
	"slices"
	"time"

	"ledgerproof/verify/finding"
)

// Event is something that a watch has to say. It holds no ledger text.
type Event struct {
	Time time.Time `json:"time"`
	Kind string    `json:"event"`
	// Verdict is on all that has been seen, and Doubts are why it is inconclusive.
	Verdict finding.Verdict `json:"verdict,omitempty"`
	Doubts  []finding.Code  `json:"doubts,omitempty"`
	File    string          `json:"file"`
	// Records counts all that were checked, in rotated files too, and New those of this event.
	Records     int               `json:"records,omitzero"`
	New         int               `json:"new,omitzero"`
	Head        string            `json:"head,omitempty"`
	Seal        string            `json:"seal,omitempty"`
	Fingerprint string            `json:"fingerprint,omitempty"`
	Findings    []finding.Finding `json:"findings,omitempty"`
	Message     string            `json:"message,omitempty"`
}

// The kinds of event, which docs/watch.md describes.
const (
	eventSealed    = "sealed"
	eventAppended  = "appended"
	eventRotated   = "rotated"
	eventUnchanged = "unchanged"
	eventWaiting   = "waiting"
	eventError     = "error"
	eventFailed    = "failed"
)

// failure carries the findings that end a watch.
type failure struct {
	file     string
	findings []finding.Finding
}

func (*failure) Error() string { return "the ledger has failed" }

// reportError means that nobody hears the events any more.
type reportError struct{ error }

func (e reportError) Unwrap() error { return e.error }

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

func (w *Watcher) report(event Event) error {
	event.Time = cmp.Or(event.Time, now())
	event.File = cmp.Or(event.File, w.Ledger)
	if err := w.Report(event); err != nil {
		return reportError{err}
	}
	return nil
}

// tell reports an event together with how things stand.
func (p *pass) tell(event Event) error {
	if p.state.isSealed() {
		event.Verdict = p.state.verdict()
	}
	if m := p.state.Mark; m != nil && m.Size > m.End {
		event.Message = "The last line is not finished, and has not been checked yet."
	}
	event.Doubts = p.state.Doubts
	event.Records = p.state.total()
	event.Head = p.state.Frontier.Head
	p.told = true
	return p.report(event)
}

// firstOf keeps an event to a line that a log can take.
func firstOf(findings []finding.Finding) []finding.Finding {
	const most = 20
	return slices.Clone(findings[:min(len(findings), most)])
}
