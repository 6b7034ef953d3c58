// Bench times a ledgerproof binary on seeded ledgers, and prints Markdown tables.
//
//	go build . && go run ./internal/bench ./ledgerproof
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ledgerproof/internal/sign"
)

//go:embed proofchain.mjs
var writersVerifier []byte

type bench struct {
	binary, dir string
	count, runs int
	seed        uint64
}

func main() {
	var b bench
	flag.IntVar(&b.count, "records", 200_000, "records in each ledger")
	flag.IntVar(&b.runs, "runs", 5, "timed runs of each command")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the ledgers")
	flag.StringVar(&b.dir, "dir", filepath.Join(os.TempDir(), "ledgerproof-timing"),
		"where the ledgers are kept (5 GB for all)")
	only := flag.String("only", "verify,forms,commands,writer", "the tables to print")
	ledgersUsage := "the ledgers of the first table (default " + strings.Join(mainLedgers, ",") + ")"
	flag.Func("ledgers", ledgersUsage, func(names string) error {
		mainLedgers = strings.Split(names, ",")
		return nil
	})
	generate := flag.String("generate", "", "only write the ledger with this name")
	flag.Parse()
	b.binary = flag.Arg(0)
	var err error
	if *generate != "" {
		err = b.generate(*generate)
	} else {
		err = b.printTables(strings.Split(*only, ","))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) path(name string) string {
	return filepath.Join(b.dir, fmt.Sprintf("%d-%d-%s", b.count, b.seed, name))
}

func (b *bench) printTables(names []string) error {
	if b.binary == "" || b.runs < 1 {
		return errors.New("usage: go run ./internal/bench [flags] BINARY")
	}
	if _, _, err := sign.LoadOrCreate(b.path("identity.pem"), "Benchmark", sign.RSA3072, time.Now()); err != nil {
		return err
	}
	var subjects []byte
	for i := range 100 {
		subjects = fmt.Appendf(subjects, "customer%d@example.com\n", 100+7*i)
	}
	err := errors.Join(
		os.WriteFile(b.path("key"), []byte(key), 0o600),
		os.WriteFile(b.path("subjects"), subjects, 0o600),
	)
	tables := map[string]func() error{
		"verify":   func() error { return b.timeVerify(mainLedgers) },
		"forms":    func() error { return b.timeVerify(otherForms) },
		"commands": b.timeCommands, "writer": b.timeWriter,
	}
	for _, name := range names {
		if tables[name] == nil {
			return fmt.Errorf("there is no table %q", name)
		} else if err == nil {
			err = tables[name]()
			fmt.Println()
		}
	}
	return err
}

var (
	mainLedgers = []string{
		"meshflow.json", "meshflow.db", "flightrecorder.db", "flightrecorder.csv", "flightrecorder.sql",
		"proofchain.json", "plain.jsonl",
	}
	otherForms = []string{
		"flightrecorder.csv.gz", "flightrecorder-utf16.csv", "<flightrecorder.csv", "flightrecorder-newest-first.jsonl",
		"flightrecorder-all-failing.jsonl", "meshflow-tiny-runs.jsonl", "meshflow-all-redacted.jsonl",
		"plain-megabyte-records.jsonl",
	}
)

// ledger returns a file's path and the arguments that check it, making it first if need be.
func (b *bench) ledger(name string) (path string, args []string, err error) {
	path = b.path(name)
	args = []string{path}
	if strings.HasPrefix(name, "proofchain") {
		args = append(args, "--hmac-key-file", b.path("key"))
	}
	if _, err := os.Stat(path); err == nil {
		return path, args, nil
	}
	if stem, isDatabase := strings.CutSuffix(name, ".db"); isDatabase {
		source, _, err := b.ledger(stem + ".jsonl")
		if err == nil {
			_, err = b.execute(0, b.binary, "export", source, "--out", path)
		}
		if err == nil {
			err = storeAsWriter(path, stem)
		}
		return path, args, err
	}
	// A child makes it, since a large parent would inflate the peak memory of what it starts.
	_, err = b.execute(0, os.Args[0], "-generate", name, "-dir", b.dir,
		"-records", fmt.Sprint(b.count), "-seed", fmt.Sprint(b.seed))
	return path, args, err
}

func (b *bench) time(code int, args ...[]string) (timing, error) {
	return b.median(func() (int64, error) { return b.execute(code, b.binary, slices.Concat(args...)...) })
}

func (b *bench) timeVerify(names []string) error {
	fmt.Println("| Ledger | Size | `verify` | Times the floor | Memory |\n|---|--:|--:|--:|--:|")
	for _, label := range names {
		name, piped := strings.CutPrefix(label, "<")
		path, args, err := b.ledger(name)
		if err != nil {
			return err
		}
		code := 0
		switch {
		case piped:
			args[0], label = "<"+path, name+", piped"
		case strings.Contains(name, "failing"):
			code = 1
		case strings.Contains(name, "redacted"):
			code = 3
		}
		floor, floorErr := b.floor(path)
		ours, ourErr := b.time(code, []string{"verify", "--json"}, args)
		info, err := os.Stat(path)
		if err = errors.Join(floorErr, ourErr, err); err != nil {
			return err
		}
		fmt.Printf("| %s | %d MB | %.2f s | %.1f | %d MiB |\n",
			label, info.Size()/1e6, ours.seconds, ours.seconds/floor.seconds, ours.mib)
	}
	return nil
}

// commands are timed in this order, as later ones use what earlier ones wrote.
// @ is the ledger, and OUT a scratch folder.
var commands = []struct{ label, args string }{
	{"verify", "verify @"},
	{"seal", "seal @ --force --out OUT/seal"},
	{"verify --seal", "verify @ --seal OUT/seal"},
	{"report", "report @ --force --out OUT/report"},
	{"runs", "runs @"},
	{"show, filtered", "show @ FILTER"},
	{"export to JSON Lines", "export @ --force --out OUT/copy.jsonl"},
	{"export to CSV", "export @ --force --out OUT/copy.csv"},
	{"export to SQLite", "export @ --force --out OUT/copy.db"},
	{"diff of two exports", "diff OUT/copy.jsonl @"},
	{"anonymize, 100 identifiers", "anonymize @ --subjects-file SUBJECTS --force --out OUT/erased"},
	{"attest, 100 identifiers",
		"attest --after OUT/erased --before @ --subjects-file SUBJECTS --force --out OUT/attestation"},
}

func (b *bench) timeCommands() error {
	out := b.path("out")
	if err := os.MkdirAll(out, 0o700); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(out) }()
	names := []string{"meshflow.db", "flightrecorder.csv", "proofchain.json", "plain.jsonl"}
	rows, paths := make([]string, len(commands)), strings.NewReplacer("SUBJECTS", b.path("subjects"), "OUT", out)
	for _, name := range names {
		_, ledger, err := b.ledger(name)
		filter := "--since 2026-07-01T10:00 --until 2026-07-01T10:00"
		if name == "plain.jsonl" {
			filter = fmt.Sprint("--record ", b.count) // its records have no time
		}
		var base timing
		for i := 0; i < len(commands) && err == nil; i++ {
			args := strings.Fields(strings.Replace(commands[i].args, "FILTER", filter, 1))
			for j := range args {
				args[j] = paths.Replace(args[j])
			}
			at := slices.Index(args, "@")
			var t timing
			if t, err = b.time(0, args[:at], ledger, args[at+1:]); i == 0 {
				base = t
			}
			rows[i] += fmt.Sprintf(" %.2f s, %.1fx, %d MiB |", t.seconds, t.seconds/base.seconds, t.mib)
		}
		if err != nil {
			return err
		}
	}
	fmt.Printf("| Command | %s |\n|---|%s\n", strings.Join(names, " | "), strings.Repeat("--:|", len(names)))
	for i, row := range rows {
		fmt.Printf("| %s |%s\n", commands[i].label, row)
	}
	return nil
}

// timeWriter installs ProofChain from npm, and times its own verifier beside ours.
func (b *bench) timeWriter() error {
	if _, err := exec.LookPath("npm"); err != nil {
		fmt.Println("ProofChain's own verifier was not timed, as Node.js is not installed.")
		return nil
	}
	script := filepath.Join(b.dir, "proofchain.mjs")
	_, installErr := b.execute(0, "npm", "install", "--prefix", b.dir,
		"--ignore-scripts", "--omit=optional", "--no-audit", "@claude-flow/guidance@3.0.0-alpha.3")
	path, args, err := b.ledger("proofchain.json")
	if err = errors.Join(installErr, err, os.WriteFile(script, writersVerifier, 0o600)); err != nil {
		return err
	}
	ours, ourErr := b.time(0, []string{"verify"}, args)
	theirs, err := b.median(func() (int64, error) { return b.execute(0, "node", script, path, key) })
	if err = errors.Join(ourErr, err); err == nil {
		fmt.Printf("| Verifier of proofchain.json | Time | Memory |\n|---|--:|--:|\n"+
			"| ledgerproof | %.2f s | %d MiB |\n| The writer's own | %.2f s | %d MiB |\n",
			ours.seconds, ours.mib, theirs.seconds, theirs.mib)
	}
	return err
}
