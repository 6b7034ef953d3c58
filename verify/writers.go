package verify

import (
	"errors"
	"fmt"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/flightrecorder"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/meshflow"
	"ledgerproof/verify/proofchain"
)

// Writers lists the known writers, in the order in which they are tried.
func Writers() []ledger.Writer {
	return []ledger.Writer{meshflow.Writer{}, flightrecorder.Writer{}, proofchain.Writer{}}
}

// WriterNamed returns a known writer.
func WriterNamed(name string) (ledger.Writer, error) {
	var names []string
	for _, w := range Writers() {
		if strings.EqualFold(w.Name(), name) {
			return w, nil
		}
		names = append(names, w.Name())
	}
	return nil, fmt.Errorf("there is no writer %q; the known ones are %s", name, strings.Join(names, ", "))
}

// sampleSize is enough that one edited record cannot change who the writer seems to be.
const sampleSize = 16

var errNoLedger = errors.New("no hash-chained ledger was found in this file; ask for an export that has the hash columns")

// recognise finds the first table that one of the writers knows as its own.
func recognise(f *formats.File, writers []ledger.Writer, name string) (*formats.Table, ledger.Writer, error) {
	for t, err := range f.Tables() {
		if err != nil {
			return nil, nil, err
		}
		if name != "" && !t.Named(name) {
			continue
		}
		if w, err := writerOf(t, writers); w != nil || err != nil {
			return t, w, err
		}
	}
	return nil, nil, errNoLedger
}

func writerOf(t *formats.Table, writers []ledger.Writer) (ledger.Writer, error) {
	sample, err := t.Sample(sampleSize)
	if err != nil {
		return nil, err
	}
	for _, w := range writers {
		if w.Recognise(t, sample) {
			return w, nil
		}
	}
	if len(sample) == 0 && t.Container == formats.JSON && t.Name == "" {
		return nobody{}, nil
	}
	return nil, nil
}

// checkFiles decides whose ledger the files hold, and checks it.
func checkFiles(files []*formats.File, options *Options) (*Ledger, error) {
	writers := Writers()
	if options.Writer != nil {
		writers = []ledger.Writer{options.Writer}
	}
	var tables []*formats.Table
	for _, f := range files {
		t, w, err := recognise(f, writers, options.Table)
		if errors.Is(err, errNoLedger) && options.Writer != nil {
			err = fmt.Errorf("this is not a ledger of the writer %s", options.Writer.Name())
		}
		if err != nil {
			return nil, err
		}
		tables, writers = append(tables, t), []ledger.Writer{w}
	}
	return checkTables(files, tables, writers[0], options)
}

// nobody is the writer of an empty array, which does not say who wrote it.
type nobody struct{}

func (nobody) Name() string                                    { return "unknown" }
func (nobody) Recognise(*formats.Table, []formats.Record) bool { return false }
func (nobody) Describe() *ledger.Description {
	return (&ledger.Description{Name: "unknown", Title: "An unknown writer"}).Prepare()
}
func (nobody) Start(*ledger.Chain, *ledger.Given) (ledger.Checker, error) { return nobody{}, nil }
func (nobody) Worker() func(*ledger.Row, *ledger.Entry)                   { return nil }
func (nobody) Judge() error                                               { return nil }
