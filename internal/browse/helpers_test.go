package browse

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ledgerproof/verify"
)

var background = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testdata(name string) string { return filepath.Join("..", "..", "testdata", name) }

var key = bytes.TrimSpace(must(os.ReadFile(testdata("samples/proofchain.key"))))

// sample is a file of testdata, with its key if it needs one.
func sample(name string) Source {
	source := Source{Path: testdata(name)}
	if strings.Contains(name, "proofchain") {
		source.Options.Keys = [][]byte{key}
	}
	return source
}

func target(t testing.TB, ending string) Target {
	return Target{Path: filepath.Join(t.TempDir(), "copy"+ending)}
}

func (s Source) at(path string) Source { return Source{path, s.Options} }

func save(t testing.TB, lines []string) Source {
	path := target(t, ".jsonl").Path
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return Source{Path: path}
}

// envelope holds the JSON text of a ProofChain envelope's free members. An empty event or guidance is absent.
type envelope struct{ session, agent, event, guidance, memory string }

// proofChain signs envelopes as they are spelled, without the verifier's own code.
func proofChain(t testing.TB, envelopes ...envelope) Source {
	member := func(name, value string) string {
		if value == "" {
			return ""
		}
		return fmt.Sprintf("%q:%s,", name, value)
	}
	var lines []string
	for i, e := range envelopes {
		head := fmt.Sprintf(`{"envelopeId":"00000000-0000-4000-8000-%012d",%s"timestamp":"2026-05-11T08:00:00.000Z","contentHash":"%064d",`+
			`"previousHash":"%064d","toolCallHashes":{},%s"memoryLineage":[%s],`, i, member("runEventId", e.event), i+1, i, member("guidanceHash", e.guidance), e.memory)
		tail := fmt.Sprintf(`"metadata":{"agentId":%q,"sessionId":%q}}`, e.agent, e.session)
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(head + tail))
		lines = append(lines, fmt.Sprintf(`%s"signature":"%x",%s`, head, mac.Sum(nil), tail))
	}
	source := save(t, lines)
	source.Options = verify.Options{Keys: [][]byte{key}}
	return source
}

// unhashedStep is a MeshFlow row of the version without hashes, which a test may fill as it likes.
func unhashedStep(run, id, node, output string) string {
	return fmt.Sprintf(`{"run_id":%q,"step_id":%q,"node_id":%q,"node_kind":"python","input_task":"task","output_content":%q,`+
		`"verdict":"commit","blocked":0,"cost_usd":0.5,"timestamp":"2026-07-01T09:30:00+00:00","metadata":{}}`, run, id, node, output)
}

// summarise gives each change as its kind, its node and its fields.
func summarise(d *Difference, err error) string {
	d = must(d, err)
	defer func() { _ = d.Close() }()
	var all []string
	for _, change := range must(d.Changes.Collect()) {
		words := []string{string(change.Kind), change.Node}
		for _, f := range change.Fields {
			words = append(words, f.Field)
		}
		all = append(all, strings.Join(words, " "))
	}
	return strings.Join(all, "; ")
}
