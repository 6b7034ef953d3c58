package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ledgerproof/formats"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// RegisterType is the predicate type of a signed [Register].
const RegisterType = "urn:ledgerproof:erasure-register:v1"

// Register lists erasure requests by case, from their attestations.
type Register struct {
	ID string `json:"id"`
	// Verdict is the worst that any case or altered attestation counts as. Deadlines have no part in it.
	Verdict finding.Verdict `json:"verdict"`
	// Time is the signer's own clock. Its day decides which cases are still open.
	Time    time.Time `json:"time"`
	Program Program   `json:"program"`
	// ResultDigest covers each attestation and what it counted as.
	ResultDigest string `json:"resultDigest"`
	// Cases are in the order of their receipt.
	Cases   []*Case   `json:"cases"`
	Altered []Altered `json:"altered"`

	inputs []formats.Checksum
}

// Altered is an attestation that is not as it was signed.
type Altered struct {
	File    string `json:"file"`
	Problem string `json:"problem"`
	// Case is the number that the file claims, if any can be read. It only keeps that case from being confirmed.
	Case string `json:"-"`
}

// NewRegister groups intact attestations, whose trust has been decided, by case.
func NewRegister(attestations []*erasure.Attestation, altered []Altered, program Program, now time.Time) *Register {
	r := &Register{Verdict: finding.Verified, Time: now.UTC().Truncate(time.Second), Program: program, Altered: altered}
	attestations = slices.SortedFunc(slices.Values(attestations), func(a, b *erasure.Attestation) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.After.Name, b.After.Name),
			cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	byCase := map[[2]string]*Case{}
	for _, a := range attestations {
		number := caseNumber(a)
		key := [2]string{number, either(number == "", a.Fingerprint, "")}
		if byCase[key] == nil {
			byCase[key] = &Case{Number: number}
			r.Cases = append(r.Cases, byCase[key])
		}
		if byCase[key].add(a) {
			r.inputs = append(r.inputs, a.Checksum)
		}
	}
	for _, a := range altered {
		r.Verdict = finding.Failed
		if c := byCase[[2]string{a.Case}]; c != nil {
			c.Outcome = outcomeAltered
			c.remark("The altered attestation %s names this case.", a.File)
		}
	}
	for _, c := range r.Cases {
		c.conclude(r.today())
		r.Verdict = r.Verdict.Worse(c.Weight())
	}
	slices.SortStableFunc(r.Cases, func(a, b *Case) int {
		const undated = "9999"
		return cmp.Or(cmp.Compare(cmp.Or(a.Received, undated), cmp.Or(b.Received, undated)),
			cmp.Compare(a.Number, b.Number))
	})
	r.nameLetters()
	r.ResultDigest = digestOf(r.facts())
	r.ID = "ER-" + r.Time.Format("20060102-150405-") + strings.ToUpper(r.ResultDigest[:6])
	return r
}

func (r *Register) today() Date { return Date(r.Time.Format(time.DateOnly)) }

func (r *Register) facts() []string {
	var facts []string
	for _, c := range r.Cases {
		for _, test := range c.Attestations {
			facts = append(facts, "attestation "+test.Fingerprint+" "+string(test.Outcome))
		}
	}
	slices.Sort(facts)
	return slices.Insert(facts, 0, "verdict "+string(r.Verdict), fmt.Sprint("altered ", len(r.Altered)))
}

// RegisterFiles are the signed register, and the letters by [Case.Letter].
type RegisterFiles struct {
	PDF, XLSX []byte
	Letters   map[string][]byte
}

// Sign draws the letters, records their digests, and draws and signs the register.
func (r *Register) Sign(ctx context.Context, signer ledger.Signer, usLetter bool) (*RegisterFiles, error) {
	if err := signer.Validate(r.Time); err != nil {
		return nil, err
	}
	letters := map[string][]byte{}
	for _, c := range r.Cases {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if c.Letter == "" {
			continue
		}
		pdf, err := c.reply(r.Time).draw(usLetter)
		if err != nil {
			return nil, err
		}
		letters[c.Letter] = pdf
		c.LetterSHA256 = fmt.Sprintf("%x", sha256.Sum256(pdf))
	}
	payload, err := statement.Encode(RegisterType, r, r.inputs...)
	if err != nil {
		return nil, err
	}
	files, err := r.compose(signer).sign(signer, payload, usLetter)
	if err != nil {
		return nil, err
	}
	return &RegisterFiles{PDF: files.PDF, XLSX: files.XLSX, Letters: letters}, nil
}

// DecodeRegister reads the payload of a signed register.
func DecodeRegister(payload []byte) (*Register, error) {
	signed, err := statement.Decode[Register](RegisterType, payload)
	if err != nil {
		return nil, err
	}
	r := &signed.Predicate
	if markOf(r.Verdict) == "" || slices.Contains(r.Cases, nil) || r.ResultDigest != digestOf(r.facts()) {
		return nil, errors.New("its statement contradicts itself")
	}
	return r, nil
}
