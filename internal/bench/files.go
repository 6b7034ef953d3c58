package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/field"
)

// records returns the ledger that a file name such as "meshflow-redacted.json" stands for.
func (b *bench) records(name string) iter.Seq[formats.Value] {
	s := &source{
		Rand:      rand.New(rand.NewPCG(b.seed, 0)),
		count:     b.count,
		runLength: 12,
		now:       time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC),
	}
	writer, variant, _ := strings.Cut(name[:strings.IndexByte(name, '.')], "-")
	records := map[string]iter.Seq[formats.Value]{
		"meshflow":       s.meshflow,
		"flightrecorder": s.flightrecorder,
		"proofchain":     s.proofchain,
		"plain":          s.plain,
	}[writer]
	switch variant {
	case "tiny-runs":
		s.runLength = 1
	case "megabyte-records":
		s.count, s.padding = max(b.count/1000, 2), 150_000
	case "all-failing":
		return changed(records, map[string]string{"tool_name": "another_tool"})
	case "all-redacted":
		return changed(records, map[string]string{"input_task": field.Redacted, "output_content": field.Redacted})
	case "newest-first":
		all := slices.Collect(records)
		slices.Reverse(all)
		return slices.Values(all)
	}
	return records
}

// generate writes the file with the name, in the container that its ending says.
func (b *bench) generate(name string) error {
	file, err := os.Create(b.path(name) + ".draft")
	if err != nil {
		return err
	}
	var encoded io.WriteCloser = file
	if strings.HasSuffix(name, ".gz") {
		encoded = gzip.NewWriter(file)
	} else if strings.Contains(name, "utf16") {
		encoded = transform.NewWriter(file, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder())
	}
	out := bufio.NewWriter(encoded)
	writeRecords(out, strings.TrimSuffix(name, ".gz"), b.records(name))
	if err = errors.Join(out.Flush(), encoded.Close()); encoded != file {
		err = errors.Join(err, file.Close())
	}
	return errors.Join(err, os.Rename(file.Name(), b.path(name)))
}

// writeRecords leaves a failed write for Flush to report.
func writeRecords(out *bufio.Writer, name string, records iter.Seq[formats.Value]) {
	python := dialect.Dialect{Spaced: true, Escapes: formats.EscapeNonASCII}
	before, between, after := "", "\n", "\n"
	encode := func(r *formats.Value) []byte { return python.Append(nil, r) }
	switch ending := filepath.Ext(name); {
	case ending == ".json" && strings.HasPrefix(name, "proofchain"):
		before, between, after = `{"envelopes":[`, ",", `],"createdAt":"2026-08-01T00:00:00.000Z","version":1}`
		encode = func(r *formats.Value) []byte { return formats.AppendJSON(nil, r) }
	case ending == ".json":
		before, between, after = "[\n", ",\n", "\n]"
		encode = func(r *formats.Value) []byte {
			var indented bytes.Buffer
			_ = json.Indent(&indented, python.Append(nil, r), "", "    ") // it is valid
			return indented.Bytes()
		}
	case ending == ".csv":
		before = "COLUMNS\n"
		encode = func(r *formats.Value) []byte {
			return cells(r, func(dst []byte, v *formats.Value) []byte { return formats.AppendCSVCell(dst, v, ',') })
		}
	case ending == ".sql":
		const insert = "INSERT INTO audit_log VALUES("
		before = "BEGIN TRANSACTION;\nCREATE TABLE audit_log (COLUMNS);\n" + insert
		between = ");\n" + insert
		after = ");\nCOMMIT;\n"
		encode = func(r *formats.Value) []byte { return cells(r, formats.AppendSQLLiteral) }
	}
	for record := range records {
		if strings.Contains(before, "COLUMNS") {
			names := cells(&record, func(dst []byte, v *formats.Value) []byte { return append(dst, v.Name...) })
			before = strings.Replace(before, "COLUMNS", string(names), 1)
		}
		_, _ = out.Write(append([]byte(before), encode(&record)...))
		before = between
	}
	_, _ = out.WriteString(after)
}

func cells(r *formats.Value, encode func([]byte, *formats.Value) []byte) (row []byte) {
	for i := range r.Items {
		row = append(encode(row, &r.Items[i]), ',')
	}
	return row[:len(row)-1]
}

// indexed names each writer's table, and then the columns that its own database has an index on.
var indexed = map[string][]string{
	"meshflow":       {"step_records", "step_id", "run_id", "node_id", "timestamp"},
	"flightrecorder": {"audit_log", "trace_id", "agent_id", "timestamp", "policy_verdict"},
}

// storeAsWriter gives an exported database the page size and indexes of the writer's own.
func storeAsWriter(path, writer string) error {
	conn, err := sqlite3.Open(path)
	if err != nil {
		return err
	}
	err = conn.Exec("PRAGMA page_size=4096; VACUUM")
	for i, column := range indexed[writer] {
		if i > 0 {
			create := fmt.Sprintf("CREATE INDEX by_%s ON %s(%[1]s)", column, indexed[writer][0])
			err = errors.Join(err, conn.Exec(create))
		}
	}
	return errors.Join(err, conn.Close())
}
