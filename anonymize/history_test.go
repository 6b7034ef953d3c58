package anonymize_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ledgerproof/anonymize"
	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

type row = map[string]any

// imitation writes records as one writer does, so that a test can append, and edit without breaking the chain.
type imitation struct {
	name, id string
	// editable are fields that hold text. The first is erasable string by string.
	editable []string
	create   func(n int, person string) row
	// stamp sets the hash and link of a record that follows the others.
	stamp func(r row, earlier []row)
}

func hexSum(format string, args ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, format, args...)))
}

func minute(n int) string { return fmt.Sprintf("2026-07-01T09:%02d:00+00:00", n) }

func meshflow(name string, numbered bool) imitation {
	create := func(n int, person string) row {
		r := row{"run_id": "run-" + hexSum("%s", person)[:6], "step_id": fmt.Sprintf("5e7a%04d", n), "node_id": "node",
			"node_kind": "python", "input_task": "Write to " + person, "output_content": "Done", "verdict": "commit",
			"blocked": false, "block_reason": "", "uncertainty": 0, "cost_usd": 0, "tokens_used": 0, "carbon_gco2": 0,
			"duration_ms": 0, "timestamp": minute(n), "metadata": row{}}
		if numbered {
			r["id"] = n
		}
		return r
	}
	stamp := func(r row, earlier []row) {
		r["prev_hash"] = ""
		for _, other := range earlier {
			if other["run_id"] == r["run_id"] {
				r["prev_hash"] = other["entry_hash"]
			}
		}
		r["entry_hash"] = hexSum(`{"blocked": false, "input_task": %q, "node_id": %q, "output_content": %q, `+
			`"prev_hash": %q, "run_id": %q, "step_id": %q, "timestamp": %q, "verdict": "commit"}`,
			r["input_task"], r["node_id"], r["output_content"], r["prev_hash"],
			r["run_id"], r["step_id"], r["timestamp"])
	}
	return imitation{name, "step_id", []string{"block_reason", "output_content", "node_id"}, create, stamp}
}

var imitations = []imitation{meshflow("meshflow", true), meshflow("meshflow without ids", false), {
	name: "plain", id: "seq", editable: []string{"data"},
	create: func(n int, person string) row {
		return row{"seq": n, "data": fmt.Sprintf(`{"to": %q, "n": %d}`, person, n)}
	},
	stamp: func(r row, earlier []row) {
		r["prev_hash"] = strings.Repeat("0", 64)
		if len(earlier) > 0 {
			r["prev_hash"] = earlier[len(earlier)-1]["hash"]
		}
		r["hash"] = hexSum("%s%s", r["data"], r["prev_hash"])
	},
}, {
	name: "flightrecorder", id: "trace_id", editable: []string{"tool_args", "input_prompt", "tool_name"},
	create: func(n int, person string) row {
		return row{"id": n, "trace_id": fmt.Sprintf("00000000-0000-4000-8000-%012d", n), "timestamp": minute(n),
			"agent_id": "support", "tool_name": "lookup", "tool_args": fmt.Sprintf(`{"to": %q}`, person),
			"input_prompt": "Help " + person, "policy_verdict": []string{"allowed", "pending"}[n%2],
			"violation_reason": nil, "result": nil, "execution_time_ms": nil, "metadata": nil}
	},
	stamp: func(r row, earlier []row) {
		link := any("genesis")
		r["previous_hash"] = nil
		if len(earlier) > 0 {
			link = earlier[len(earlier)-1]["entry_hash"]
			r["previous_hash"] = link
		}
		r["entry_hash"] = hexSum("%s:%s:pending", link, call(r))
		r["content_hash"] = hexSum("%s:%s:None:None:None", call(r), r["policy_verdict"])
	},
}}

func call(r row) string {
	return fmt.Sprintf("%s:%s:%s:%s:%s", r["trace_id"], r["timestamp"], r["agent_id"], r["tool_name"], r["tool_args"])
}

// history is a ledger with all that was done to it.
type history struct {
	*testing.T
	imitation
	random  *rand.Rand
	path    string
	created int
	// writer spares a search for other rules whenever hashes do not match.
	writer       ledger.Writer
	people       []string
	seals        []*sealedState
	attestations []*erasure.Attestation
	edited       bool
	// careless is set once an erasure was not given all earlier attestations, or could not tie itself to them.
	careless bool
	log      []string
}

type sealedState struct {
	*seal.Seal
	ids []any
	// edited is set once a sealed record was edited.
	// erased is set by the next erasure, and skipped if that lacked the seal.
	edited, erased, skipped bool
}

func (h *history) rows() (rows []row) {
	for line := range bytes.Lines(must(os.ReadFile(h.path))) {
		var r row
		check(h, json.Unmarshal(line, &r))
		rows = append(rows, r)
	}
	return rows
}

func (h *history) file(rows []row) string {
	var text []byte
	for _, r := range rows {
		text = append(append(text, must(json.Marshal(r))...), '\n')
	}
	return write(h, "ledger.jsonl", text)
}

func (h *history) append() {
	rows, person := h.rows(), fmt.Sprintf("person%d@example.com", h.created)
	h.people = append(h.people, person)
	for range 2 {
		h.created++
		r := h.create(h.created, person)
		h.stamp(r, rows)
		rows = append(rows, r)
	}
	h.path = h.file(rows)
	h.log = append(h.log, "append")
}

// complete fills in a pending outcome, as FlightRecorder does.
func (h *history) complete() {
	rows := h.rows()
	i := slices.IndexFunc(rows, func(r row) bool {
		return r["policy_verdict"] == "pending" && r["content_hash"] == hexSum("%s:pending:None:None:None", call(r))
	})
	if i < 0 {
		return
	}
	rows[i]["policy_verdict"], rows[i]["content_hash"] = "allowed", hexSum("%s:allowed:None:None:None", call(rows[i]))
	h.path, h.careless = h.file(rows), h.careless || len(h.attestations) > 0
	h.log = append(h.log, fmt.Sprint("complete ", i+1))
}

// edit changes, drops or moves a record, and recomputes the chain from there.
func (h *history) edit() {
	rows := h.rows()
	i := h.random.IntN(len(rows) - 1)
	touched, kind := rows[i][h.id], h.random.IntN(6)
	switch kind {
	case 0:
		rows = slices.Delete(rows, i, i+1)
	case 1:
		a, b := maps.Clone(rows[i]), maps.Clone(rows[i+1])
		for _, number := range []string{"id", "seq"} {
			if a[number] != nil {
				a[number], b[number] = b[number], a[number]
			}
		}
		rows[i], rows[i+1] = b, a
		rows[i+1][h.editable[0]] = fmt.Sprintf(`{"moved": %d}`, len(h.log))
	default:
		rows[i][h.editable[h.random.IntN(len(h.editable))]] = fmt.Sprintf(`{"approved": %d}`, len(h.log))
		// The planted person gives an erasure a reason to touch the record.
		planted := fmt.Sprintf("planted%d@example.com", len(h.log))
		rows[i][h.editable[0]] = fmt.Sprintf(`{"approved": %d, "to": %q}`, len(h.log), planted)
		h.people = append(h.people, planted)
	}
	for at := i; at < len(rows); at++ {
		h.stamp(rows[at], rows[:at])
	}
	for _, seal := range h.seals {
		seal.edited = seal.edited || slices.Contains(seal.ids, touched)
	}
	h.path, h.edited = h.file(rows), true
	h.log = append(h.log, fmt.Sprint("edit ", i+1, " in way ", kind))
}

func (h *history) seal() {
	options := with(h.attestations...)
	options.Writer = h.writer
	if must(verify.Files(options, h.path)).Verdict == finding.Failed {
		return
	}
	state := &sealedState{Seal: sealOf(h, h.path, options)}
	for _, r := range h.rows() {
		state.ids = append(state.ids, r[h.id])
	}
	h.seals = append(h.seals, state)
	h.log = append(h.log, "seal")
}

// erase redacts or deletes a person, with whatever evidence the officer happens to have.
func (h *history) erase() {
	if len(h.people) < 3 {
		return
	}
	i := max(h.random.IntN(len(h.people)), (len(h.people)-1)*h.random.IntN(2))
	person, way := h.people[i], h.random.IntN(4)
	options := about(person)
	options.Now = time.Date(2027, 1, 1, 0, len(h.log)/2, 0, 0, time.UTC)
	options.Verify.Writer = h.writer
	sealNumber := h.random.IntN(len(h.seals) + 1)
	if sealNumber < len(h.seals) {
		options.Verify.Seal = h.seals[sealNumber].Seal
	}
	if h.random.IntN(5) > 0 {
		options.Verify.Attestations = h.attestations
	}
	path, a, err := h.eraseIn(way, person, options)
	if err != nil || a.Before.Verdict == string(finding.Failed) && !h.edited {
		return // an honest officer stops at a ledger that fails for want of its attestations
	}
	h.careless = h.careless || len(options.Verify.Attestations) < len(h.attestations) || a.Verdict != statement.Upheld
	for _, seal := range h.seals {
		seal.skipped = seal.skipped || !seal.erased && seal.Seal != options.Verify.Seal
		seal.erased = true
	}
	h.path, h.people, h.attestations = path, slices.Delete(h.people, i, i+1), append(h.attestations, signed(h, a))
	h.log = append(h.log, fmt.Sprintf("erase %s in way %d with seal %d and %d attestations: %s %s",
		person, way, sealNumber, len(options.Verify.Attestations), a.Verdict, codes(a.Tallies)))
}

// eraseCases erases two people and a stranger in one pass.
func (h *history) eraseCases() {
	if len(h.people) < 4 {
		return
	}
	i := h.random.IntN(len(h.people) - 1)
	people := []string{h.people[i], h.people[len(h.people)-1], "stranger@example.com"}
	options := anonymize.Options{Now: time.Date(2027, 1, 1, 0, len(h.log)/2, 0, 0, time.UTC)}
	options.Verify.Writer = h.writer
	sealNumber := h.random.IntN(len(h.seals) + 1)
	if sealNumber < len(h.seals) {
		options.Verify.Seal = h.seals[sealNumber].Seal
	}
	if h.random.IntN(5) > 0 {
		options.Verify.Attestations = h.attestations
	}
	plan := anonymize.Plan{KeepHashes: h.random.IntN(4) == 0}
	path, each, err := eraseCases(h, h.path, casesOf(people...), plan, options)
	if err != nil {
		return
	}
	h.careless = h.careless || len(options.Verify.Attestations) < len(h.attestations) ||
		each[0].Verdict != statement.Upheld || each[1].Verdict != statement.Upheld
	for _, seal := range h.seals {
		seal.skipped = seal.skipped || !seal.erased && seal.Seal != options.Verify.Seal
		seal.erased = true
	}
	for _, a := range each {
		h.attestations = append(h.attestations, signed(h, a))
	}
	h.path, h.people = path, slices.Delete(h.people[:len(h.people)-1], i, i+1)
	h.log = append(h.log, fmt.Sprintf("erase the cases %s, keeping hashes %v, with seal %d and %d attestations: %s %s",
		people, plan.KeepHashes, sealNumber, len(options.Verify.Attestations), each[0].Verdict, each[1].Verdict))
}

func (h *history) eraseIn(way int, person string, options anonymize.Options) (string, *statement.Attestation, error) {
	rows := h.rows()
	i := slices.IndexFunc(rows, func(r row) bool { return strings.Contains(fmt.Sprint(r), person) })
	if way > 1 && i >= 0 && rows[i]["run_id"] != nil && len(rows) > 5 {
		run := rows[i]["run_id"]
		path := h.file(slices.DeleteFunc(rows, func(r row) bool { return r["run_id"] == run }))
		a, err := anonymize.Attest(h.path, path, options)
		return path, a, err
	}
	return erase(h, h.path, anonymize.Plan{KeepHashes: way == 0}, options)
}

func (h *history) judge() {
	for number, seal := range h.seals {
		options := with(h.attestations...)
		options.Writer = h.writer
		options.Seal = seal.Seal
		result := must(verify.Files(options, h.path))
		wrong := result.Verdict == finding.Failed && !h.edited
		if seal.edited {
			leftOut := func(*erasure.Attestation) bool { return h.random.IntN(2) == 0 }
			options.Attestations = slices.DeleteFunc(slices.Clone(h.attestations), leftOut)
			wrong = result.Verdict == finding.Verified || must(verify.Files(options, h.path)).Verdict == finding.Verified
		}
		if !h.edited && !h.careless && !seal.skipped {
			wrong = result.Verdict != finding.Verified
		}
		if wrong {
			h.Fatalf("%s against seal %d after:\n%s\n%+v",
				result.Verdict, number, strings.Join(h.log, "\n"), result.Findings)
		}
	}
}

func TestNoHistoryLaundersAnEditOrFailsAnHonestLedger(t *testing.T) {
	for _, writer := range imitations {
		for seed := range uint64(20) {
			t.Run(fmt.Sprint(writer.name, " ", seed), func(t *testing.T) {
				t.Parallel()
				h := &history{T: t, imitation: writer, random: rand.New(rand.NewPCG(seed, 1)),
					path: write(t, "empty", nil)}
				for range 4 {
					h.append()
				}
				wantVerify(t, h.path, verify.Options{}, "")
				opened := must(verify.Open(t.Context(), verify.Options{}, formats.InputAt(h.path, nil)))
				h.writer = opened.Writer
				check(t, opened.Close())
				h.seal()
				steps := []func(){h.append, h.complete, h.seal, h.erase, h.erase, h.eraseCases}
				if seed%2 == 1 {
					steps = append(steps, h.edit)
				}
				for range 9 {
					steps[h.random.IntN(len(steps))]()
					h.judge()
				}
			})
		}
	}
}
