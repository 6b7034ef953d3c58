package verify

import (
	"fmt"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/writers/flightrecorder"
	"ledgerproof/verify/writers/meshflow"
	"ledgerproof/verify/writers/proofchain"
)

// mainWriters are those that have a package of their own.
var mainWriters = []ledger.Writer{meshflow.Writer{}, flightrecorder.Writer{}, proofchain.Writer{}}

// Writers lists the known writers: those with a package of their own, then the built-in recipes.
func Writers() []ledger.Writer {
	all := append([]ledger.Writer{}, mainWriters...)
	for _, w := range recipe.Builtin() {
		all = append(all, w)
	}
	return all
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

// nobody is the writer of an empty array, which does not say who wrote it.
type nobody struct{}

func (nobody) Name() string                                    { return "unknown" }
func (nobody) Recognise(*formats.Table, []formats.Record) bool { return false }
func (nobody) Describe() *ledger.Description {
	return (&ledger.Description{Name: "unknown", Title: "An unknown writer"}).Prepare()
}
func (nobody) Start(*ledger.Chain, ledger.Given) (ledger.Checker, error) { return nobody{}, nil }
func (nobody) Worker() func(*ledger.Row, *ledger.Entry)                  { return nil }
func (nobody) CheckChain() error                                         { return nil }
