package meshflow

import (
	"bytes"
	"math"

	"ledgerproof/formats"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// checkWrapper compares the run_id and summary around an export's steps with the steps.
func (c *chainCheck) checkWrapper() error {
	wrapper := &c.Table().File.Wrapper
	outer, summary := wrapper.Get("run_id"), wrapper.Get("summary")
	if len(c.Parts) > 1 || outer.Missing() && summary.Missing() {
		return nil
	}
	differs := map[string]bool{}
	lists := map[string]int{"nodes": nodeID, "verdicts": verdict}
	var cost, tokens float64
	err := c.Each(nil, func(row *ledger.Row, _ *ledger.Entry) error {
		if !outer.Missing() && !bytes.Equal(outer.Text, row.Fields[runID].Text) {
			differs["run_id"] = true
		}
		for name, field := range lists {
			if list := summary.Get(name).Items; row.Position <= len(list) &&
				!bytes.Equal(list[row.Position-1].Text, row.Fields[field].Text) {
				differs[name] = true
			}
		}
		cost, tokens = cost+number(row.Fields[costUSD]), tokens+number(row.Fields[tokensUsed])
		return nil
	})
	for name := range lists {
		differs[name] = differs[name] || !summary.Get(name).Missing() && len(summary.Get(name).Items) != c.Len()
	}
	for name, total := range map[string]float64{"steps": float64(c.Len()), "total_cost_usd": cost,
		"total_tokens": tokens} {
		differs[name] = !agrees(summary.Get(name), total)
	}
	for _, name := range []string{"run_id", "steps", "nodes", "verdicts", "total_tokens", "total_cost_usd"} {
		if differs[name] {
			c.Report(0, finding.CounterMismatch, "The export's own %q disagrees with its %s.",
				name, words.Plural(c.Len(), "record"))
		}
	}
	return err
}

// agrees allows for the writer's rounding to six places, and for a re-save that turns what is not finite into null.
func agrees(stated *formats.Value, total float64) bool {
	f, isNumber := stated.Float()
	switch {
	case stated.Kind == formats.Absent:
		return true
	case math.IsNaN(total) || math.IsInf(total, 0):
		return !isNumber || math.IsNaN(f) || math.Abs(f) >= math.MaxFloat64
	}
	return isNumber && math.Abs(f-total) <= 0.51e-6+1e-12*math.Abs(total)
}

func number(v *formats.Value) float64 {
	f, _ := v.Float()
	return f
}
