package infer_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ledgerproof/verify"
)

// randomWriter hashes with the standard library alone, so that it shares no code with the recipes.
type randomWriter struct {
	hashed          []string
	link, genesis   string
	separator       string
	layout, spelled int
	keyed           bool
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newRandomWriter(random *rand.Rand) randomWriter {
	w := randomWriter{hashed: []string{"at", "who", "what", "amount", "note"}, link: pick(random, "prev", "parent_hash", "previousDigest"),
		genesis: pick(random, "", strings.Repeat("0", 64), "GENESIS", sha("genesis")), separator: pick(random, "|", ":", "\x00", ""),
		layout: random.IntN(5), spelled: random.IntN(3), keyed: random.IntN(4) == 0}
	if drop := random.IntN(5); drop > 2 {
		w.hashed = slices.Delete(w.hashed, drop, drop+1)
	}
	return w
}

func (w randomWriter) hash(record map[string]any, link string) string {
	object, texts := map[string]any{}, []string{}
	for _, name := range w.hashed {
		object[name], texts = record[name], append(texts, fmt.Sprint(record[name]))
	}
	alone := string(must(json.Marshal(object)))
	object[w.link] = link
	preimage := []string{string(must(json.Marshal(object))), link + alone, alone + link,
		strings.Join(append(texts, link), w.separator), link + w.separator + strings.Join(texts, w.separator)}[w.layout]
	digest := sha256.New()
	if w.keyed {
		digest = hmac.New(sha256.New, sampleKey)
	}
	digest.Write([]byte(preimage))
	sum := digest.Sum(nil)
	return []string{hex.EncodeToString(sum), "sha256:" + hex.EncodeToString(sum), base64.StdEncoding.EncodeToString(sum)}[w.spelled]
}

func TestRandomRecipesAreInferred(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			w, options := newRandomWriter(random), verify.Options{}
			if w.keyed {
				options.Keys = [][]byte{sampleKey}
			}
			lines := chain(6+random.IntN(10), w.genesis, func(n int, link string) (string, string) {
				r := map[string]any{"at": fmt.Sprintf("2026-05-01T10:%02d:00Z", n), "who": pick(random, "ann", "bot"), "what": "pay",
					"amount": random.IntN(999), "note": pick(random, "plain", "café <b>", "two\nlines")}
				hash := w.hash(r, link)
				return fmt.Sprintf(`{"at":%q,"who":%q,"what":"pay","amount":%d,"note":%q,%q:%q,"digest":%q}`,
					r["at"], r["who"], r["amount"], r["note"], w.link, link, hash), hash
			})
			expect(t, "verified", options, save(t, lines...))
			position, code := pick(random, 1, 2+random.IntN(len(lines)-1), len(lines)), "hash"
			if w.keyed {
				code = "signature"
			}
			expect(t, fmt.Sprintf("failed %s-mismatch@%d", code, position), options, save(t, replaced(lines, position, "pay", "ask")...))
		})
	}
}

func wholeRecord(n int, link string) (line, hash string) {
	return withHash(fmt.Sprintf(`{"n":%d,"text":"step %d","prev":%q`, n, n, link))
}

func tenants() []string {
	heads := map[int]string{}
	return chain(12, "", func(n int, _ string) (line, hash string) {
		line, heads[n%3] = withHash(fmt.Sprintf(`{"customer":"c%d","text":"step %d","prev":%q`, n%3, n, heads[n%3]))
		return line, ""
	})
}

func TestRulesOfInference(t *testing.T) {
	honest := chain(9, "a label", wholeRecord)
	// listed hashes a list of fields that leaves three out. From a record on, one more is hashed.
	listed := func(count, from int, last string) []string {
		return chain(count, "", func(n int, link string) (string, string) {
			hashed := fmt.Sprintf(`"text":"step %d","prev":%q`, n, link)
			if n == from {
				hashed += `,"error":"late"`
			}
			hash := sha("{" + hashed + map[bool]string{true: last}[n == from] + "}")
			return fmt.Sprintf(`{"a":1,"b":2,"c":3,%s,"hash":%q}`, hashed, hash), hash
		})
	}
	for _, c := range []struct {
		name  string
		lines []string
		want  string
	}{
		{"any label as the genesis", honest, "verified"},
		{"a first link like any other hash", chain(9, sha("random"), wholeRecord), "inconclusive slice@1"},
		{"cut at its start, without numbers", listed(9, 0, "")[1:], "inconclusive slice@1"},
		{"slice by its numbers", honest[3:], "inconclusive slice@1"},
		{"deletion", slices.Delete(slices.Clone(honest), 4, 5), "failed broken-link@5"},
		{"newest first", reversed(listed(9, 0, "")), "inconclusive newest-first@0"},
		{"extra member", replaced(honest, 4, "{", `{"approved":true,`), "inconclusive extra-member@4"},
		{"optional field outside a list", chain(6, "", func(n int, link string) (string, string) {
			line, hash := wholeRecord(n, link)
			return strings.Replace(line, "{", []string{`{"host":"a",`, `{"host":"a","note":"b",`}[n%2], 1), hash
		}), "verified"},
		{"edit behind a digest", replaced(chain(6, "", func(n int, link string) (string, string) {
			content := sha(fmt.Sprintf(`{"amount":%d}`, n))
			hash := sha(link + content)
			return fmt.Sprintf(`{"payload":{"amount":%d},"payload_hash":%q,"prev":%q,"hash":%q}`, n, content, link, hash), hash
		}), 3, `"amount":3`, `"amount":9`), "failed hash-mismatch@3"},
		{"two versions", chain(8, "", func(n int, link string) (string, string) {
			hash := sha(fmt.Sprintf([]string{"step %d|%s", `{"text":"step %d","prev":%q}`}[n/5], n, link))
			return fmt.Sprintf(`{"text":"step %d","prev":%q,"hash":%q}`, n, link, hash), hash
		}), "verified"},
		{"a chain for each tenant", tenants(), "verified"},
		{"header line", slices.Insert(slices.Clone(honest), 0, `{"format":"audit"}`), "verified"},
		{"optional field beyond the sample", listed(400, 390, ""), "verified"},
		{"optional field hashed by an unknown rule", listed(9, 5, "unknown"), "inconclusive recipe-misfit@5"},
		{"numbers that start again", chain(300, "", func(n int, link string) (string, string) { return wholeRecord(n%280, link) }), "verified"},
		{"link outside the hash", chain(5, "", func(n int, link string) (string, string) {
			line, hash := withHash(fmt.Sprintf(`{"text":"step %d"`, n))
			return strings.Replace(line, "{", fmt.Sprintf(`{"prev":%q,`, link), 1), hash
		}), "inconclusive unchained@0"},
		{"the plain chain's names", chain(5, "", func(n int, link string) (string, string) {
			return withHash(fmt.Sprintf(`{"seq":%d,"data":"step %d","prev_hash":%q`, n, n, link))
		}), "verified"},
		{"FlightRecorder's fields", chain(5, "", func(n int, link string) (string, string) {
			open := fmt.Sprintf(`{"id":%d,"trace_id":"t%d","timestamp":"2026-05-01T10:00:00+00:00","agent_id":"a","tool_name":"b","tool_args":"{}",`+
				`"input_prompt":"p","policy_verdict":"allowed","violation_reason":null,"result":null,"execution_time_ms":null,"previous_hash":%q`, n, n, link)
			line, hash := withHash(open)
			return strings.Replace(line, `"hash"`, `"entry_hash"`, 1), hash
		}), "inconclusive foreign-recipe@0"},
		{"no hashes", []string{`{"a":1}`, `{"a":2}`}, "error"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got, _, _ := strings.Cut(outcome(t, verify.Options{}, save(t, c.lines...)), ":"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAnInferredRecipeOutlastsGrowth(t *testing.T) {
	lines := chain(40, "", wholeRecord)
	_, early := linesOf(save(t, lines[:5]...), verify.Options{})
	if _, late := linesOf(save(t, lines...), verify.Options{}); early.Recipe != late.Recipe {
		t.Errorf("it changed from\n%s\nto\n%s", early.Recipe, late.Recipe)
	}
}
