package verify

import (
	"strings"

	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
)

// compareReferences compares the ledger with the count and the heads that were kept elsewhere.
func (r *run) compareReferences() error {
	if err := r.ends.complete(r.Records); err != nil {
		return err
	}
	o := r.options
	tested := len(o.EarlierHeads)
	if o.ExpectCount != nil {
		tested++
		r.compareCount(*o.ExpectCount)
	}
	if o.ExpectHead != "" {
		tested++
		r.compareHead(o.ExpectHead)
	}
	for _, head := range o.EarlierHeads {
		r.compareEarlierHead(head)
	}
	p := finding.Procedure{Name: "Compare with a reference held elsewhere", Tested: tested,
		Codes: []finding.Code{finding.ExpectationMissed},
		Formula: "The number of records and the last record's hash equal the expected ones; " +
			"each earlier head is some record's hash."}
	if tested == 0 {
		p.Skipped = "No expected count or head was given."
	}
	r.chain.Procedures = append(r.chain.Procedures, p)
	return nil
}

func (r *run) compareCount(expected int) {
	found := words.Thousands(r.Len())
	if expected != r.Len() {
		r.chain.Report(0, finding.ExpectationMissed, "Expected %s, found %s.", words.Plural(expected, "record"), found)
		return
	}
	r.chain.References = append(r.chain.References, "The count equals the expected "+found+". A count pins no content.")
	r.reach.count = true
}

func (r *run) compareHead(head string) {
	if r.Len() == 0 || r.positionOf(head) != r.Len() {
		r.missHead(head, "The last record's hash is not the expected head.")
		return
	}
	r.chain.References = append(r.chain.References, "The head equals the expected one. "+r.chain.HeadCovers)
	r.reach.lastHead = true
	r.reach.heads = append(r.reach.heads, r.Len())
}

func (r *run) compareEarlierHead(head string) {
	position := r.positionOf(head)
	if position == 0 {
		r.missHead(head, "No record has the earlier head.")
		return
	}
	r.chain.References = append(r.chain.References,
		"The earlier head "+head+" is the hash at position "+words.Thousands(position)+
			". It pins what a head there would, and none of the "+words.Plural(r.Len()-position, "record")+" after it.")
	r.reach.heads = append(r.reach.heads, position)
}

func (r *run) missHead(head, message string) {
	f := finding.New(finding.ExpectationMissed, "%s", message)
	if position := r.positionOf(head); position > 0 {
		f.Message += " The record at position " + words.Thousands(position) + " has it, so the ledger has grown since."
	}
	f.Stored, f.Recomputed = r.ends.head(), head
	r.chain.AddAt(0, f)
}

// positionOf returns the last position that has the hash, as typed or in lower case.
func (r *run) positionOf(hash string) int {
	typed, lower := compact.TagOf([]byte(hash)), compact.TagOf([]byte(strings.ToLower(hash)))
	for position := r.Len(); position > 0 && typed != 0; position-- {
		if tag := r.At(position).Hash; tag == typed || tag == lower {
			return position
		}
	}
	return 0
}
