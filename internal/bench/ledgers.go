package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/hashing"
)

const key = "bench-key"

var words = append(strings.Fields(`order refund parcel invoice vendor approved limit policy receipt
	carrier amount customer
	checked warranty account delivery déjà EUR "urgent"`), "\n")

// source makes seeded records.
type source struct {
	*rand.Rand
	count int
	// runLength is the steps in a MeshFlow run, and padding is added to each plain record.
	runLength, padding int
	now                time.Time
}

func (s *source) text(count int) string {
	chosen := make([]string, count)
	for i := range chosen {
		chosen[i] = words[s.IntN(len(words))]
	}
	return strings.Join(chosen, " ")
}

func (s *source) uuid() string {
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x",
		s.Uint32(), s.IntN(1<<16), s.IntN(1<<12), s.IntN(1<<12), s.Int64N(1<<48))
}

func (s *source) time(layout string) string {
	s.now = s.now.Add(time.Duration(1+s.IntN(900_000)) * time.Microsecond)
	return s.now.Format(layout)
}

const pythonTime = "2006-01-02T15:04:05.000000-07:00"

func sum(text string) string {
	digest := hashing.Sum([]byte(text))
	return string(digest[:])
}

func valueOf(v any) formats.Value {
	switch v := v.(type) {
	case formats.Value:
		return v
	case string:
		return formats.Text(v)
	case bool:
		return formats.Boolean(v)
	case int:
		return formats.Value{Kind: formats.Number, Text: fmt.Append(nil, v)}
	case float64:
		return formats.Value{Kind: formats.Number, Text: formats.AppendFloat(nil, v)}
	case []formats.Value:
		return formats.Value{Kind: formats.Array, Items: v}
	}
	return formats.Value{Kind: formats.Null}
}

// object takes names and values in turn.
func object(members ...any) formats.Value {
	o := formats.Value{Kind: formats.Object}
	for i := 0; i < len(members); i += 2 {
		member := valueOf(members[i+1])
		member.Name = []byte(members[i].(string))
		o.Items = append(o.Items, member)
	}
	return o
}

func meshflowHash(row *formats.Value, link string) string {
	cut := func(name string) string { return fmt.Sprintf("%.200s", row.Get(name).Text) }
	hashed := object("blocked", row.Get("verdict").Is("reject"),
		"input_task", cut("input_task"), "output_content", cut("output_content"), "prev_hash", link)
	for _, name := range []string{"node_id", "run_id", "step_id", "timestamp", "verdict"} {
		hashed.Items = append(hashed.Items, *row.Get(name))
	}
	return sum(string(dialect.PythonSorted.Append(nil, &hashed)))
}

func (s *source) meshflowStep(i int, run string) formats.Value {
	blocked := min(s.IntN(50), 1) ^ 1
	return object("id", i+1, "run_id", run, "step_id", fmt.Sprintf("%08x", uint32(i)*2654435761),
		"node_id", fmt.Sprint("node_", i%8), "node_kind", "python",
		"input_task", fmt.Sprintf("Request from customer%d@example.com: %s", i/12, s.text(16)),
		"output_content", s.text(25+s.IntN(85)),
		"verdict", []string{"commit", "reject"}[blocked], "blocked", blocked,
		"block_reason", []string{"", "over limit"}[blocked],
		"uncertainty", float64(s.IntN(1000))/1000, "cost_usd", float64(s.IntN(4000))/1e5,
		"tokens_used", s.IntN(1500), "carbon_gco2", 0.0,
		"duration_ms", 900*s.Float64(), "timestamp", s.time(pythonTime), "tenant_id", "default")
}

// meshflow writes batches of 64, as version 1.15 does under load.
func (s *source) meshflow(yield func(formats.Value) bool) {
	var run, link, master string
	for first := 0; first < s.count; first += 64 {
		rows, levels := make([]formats.Value, min(64, s.count-first)), [][]string{nil}
		for i := range rows {
			if (first+i)%s.runLength == 0 {
				run = s.uuid()
			}
			rows[i] = s.meshflowStep(first+i, run)
			levels[0] = append(levels[0], meshflowHash(&rows[i], ""))
		}
		for level := levels[0]; len(level) > 1; level = levels[len(levels)-1] {
			var above []string
			for i := 0; i < len(level); i += 2 {
				above = append(above, sum(level[i]+level[min(i+1, len(level)-1)]))
			}
			levels = append(levels, above)
		}
		root := levels[len(levels)-1][0]
		master = sum(master + root)
		for i, row := range rows {
			proof := []formats.Value{}
			for depth, level := range levels[:len(levels)-1] {
				proof = append(proof, formats.Text(level[min(i>>depth^1, len(level)-1)]))
			}
			hash := meshflowHash(&row, link)
			row.Items = append(row.Items, object("prev_hash", link, "entry_hash", hash, "metadata",
				object("merkle_proof",
					object("proof", proof, "index", i, "batch_root", root, "master_root", master))).Items...)
			link = hash
			if !yield(row) {
				return
			}
		}
	}
}

func (s *source) flightrecorder(yield func(formats.Value) bool) {
	link, hashedLink := any(nil), "genesis"
	for i := range s.count {
		id, at, agent := s.uuid(), s.time(pythonTime), []string{"support", "billing", "claims"}[s.IntN(3)]
		args := fmt.Sprintf(`{"order": "ORD-%d", "amount": %.2f, "email": "customer%d@example.com"}`,
			100000+i, 900*s.Float64(), s.IntN(5000))
		verdict, reason, result, ms := "blocked", any("above the approval limit"), any(nil), any(nil)
		outcome := "blocked:above the approval limit:None:None"
		if s.IntN(7) > 0 {
			verdict, reason = "allowed", nil
			result = fmt.Sprintf(`{"status": "done", "ref": %d}`, s.IntN(1e8))
			ms = 900 * s.Float64()
			outcome = fmt.Sprintf("allowed:None:%s:%s", result, valueOf(ms).Text)
		}
		call := strings.Join([]string{id, at, agent, "issue_refund", args}, ":")
		hash := sum(hashedLink + ":" + call + ":pending")
		if !yield(object("id", i+1, "trace_id", id, "timestamp", at, "agent_id", agent,
			"tool_name", "issue_refund", "tool_args", args,
			"input_prompt", s.text(14), "policy_verdict", verdict, "violation_reason", reason,
			"result", result, "execution_time_ms", ms,
			"metadata", nil, "entry_hash", hash, "previous_hash", link, "content_hash", sum(call+":"+outcome))) {
			return
		}
		link, hashedLink = hash, hash
	}
}

func (s *source) proofchain(yield func(formats.Value) bool) {
	link := strings.Repeat("0", 64)
	for i := range s.count {
		var calls []any
		for n := range 1 + i%4 {
			calls = append(calls, fmt.Sprint("call-", n), sum(s.uuid()))
		}
		var lineage []formats.Value
		for _, operation := range []string{"read", "write"} {
			lineage = append(lineage, object("key", fmt.Sprintf("customer%d@example.com", i%5000),
				"namespace", "refunds", "operation", operation, "hash", sum(s.uuid())))
		}
		hash := sum(s.uuid())
		envelope := object("envelopeId", s.uuid(), "runEventId", s.uuid(),
			"timestamp", s.time("2006-01-02T15:04:05.000Z"), "contentHash", hash,
			"previousHash", link, "toolCallHashes", object(calls...),
			"guidanceHash", "4fdc1db8ceef1064", "memoryLineage", lineage,
			"metadata", object("agentId", "refund-clerk", "sessionId", fmt.Sprint("shift-", i/500)))
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write(formats.AppendJSON(nil, &envelope))
		// The writer stores the signature before metadata.
		signature := object("signature", hex.EncodeToString(mac.Sum(nil)))
		envelope.Items = slices.Insert(envelope.Items, len(envelope.Items)-1, signature.Items...)
		link = hash
		if !yield(envelope) {
			return
		}
	}
}

func (s *source) plain(yield func(formats.Value) bool) {
	link := strings.Repeat("0", 64)
	for i := range s.count {
		data := fmt.Sprintf("%s customer%d@example.com %s", s.time(pythonTime), i%5000, s.text(22+s.IntN(85)+s.padding))
		hash := sum(data + link)
		if !yield(object("seq", i+1, "data", data, "prev_hash", link, "hash", hash)) {
			return
		}
		link = hash
	}
}

// changed alters one field of every record, and leaves the hashes.
func changed(records iter.Seq[formats.Value], texts map[string]string) iter.Seq[formats.Value] {
	return func(yield func(formats.Value) bool) {
		for record := range records {
			for field, text := range texts {
				record.Get(field).Text = []byte(text)
			}
			if !yield(record) {
				return
			}
		}
	}
}
