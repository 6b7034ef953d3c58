package watch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

const stateVersion = 1

// state is how far a watch has come. It holds digests, counts and names of files, and no ledger text.
type state struct {
	Version int `json:"version"`
	// Ledger is the file's name without its folder, which may move.
	Ledger string `json:"ledger"`
	Writer string `json:"writer,omitempty"`
	Recipe string `json:"recipe,omitempty"`
	// Keys counts those that were given. With another number, the last whole check no longer stands.
	Keys int `json:"keys,omitzero"`

	// Seal is of the present file, at the time Rechecked. Earlier is of the file before it, if one was rotated away.
	Seal      storedSeal `json:"seal,omitzero"`
	Earlier   storedSeal `json:"earlier,omitzero"`
	Rechecked time.Time  `json:"rechecked,omitzero"`
	// Records counts those of the present file, and EarlierRecords those of all before it.
	Records        int      `json:"records"`
	EarlierRecords int      `json:"earlierRecords,omitzero"`
	Unsealed       unsealed `json:"unsealed,omitzero"`

	// Stamp and Modified are of the file as it was checked. Mark is set if it can be appended to.
	Stamp    string    `json:"stamp,omitempty"`
	Modified time.Time `json:"modified,omitzero"`
	Mark     *mark     `json:"mark,omitempty"`
	// RotatedTo is where the present file went, while no new one has a record.
	RotatedTo    string `json:"rotatedTo,omitempty"`
	RotatedStamp string `json:"rotatedStamp,omitempty"`

	// Frontier goes with the file Index, if there is one. ManyChains is set if the seal has several open ends.
	Frontier   seal.Frontier `json:"frontier,omitzero"`
	Index      string        `json:"index,omitempty"`
	ManyChains bool          `json:"manyChains,omitzero"`

	// Doubts stand at present. Lasting are those of them that a later check could no longer see.
	Doubts  []finding.Code `json:"doubts,omitempty"`
	Lasting []finding.Code `json:"lasting,omitempty"`
	Failure *Event         `json:"failure,omitempty"`
}

// storedSeal is a seal in the folder. It is trusted for its fingerprint.
type storedSeal struct {
	Name        string `json:"name"`
	Fingerprint string `json:"fingerprint"`
}

func (s *state) total() int { return s.EarlierRecords + s.Records }

func (s *state) isSealed() bool { return s.Seal.Name != "" }

func (s *state) verdict() finding.Verdict {
	if len(s.Doubts) > 0 {
		return finding.Inconclusive
	}
	return finding.Verified
}

func (p *pass) damaged(cause error) error {
	return fmt.Errorf("the state in %s is damaged (%w); restore the folder from a backup, or start with a new one",
		p.Folder, cause)
}

func (p *pass) load() error {
	name := filepath.Base(p.Ledger)
	text, err := os.ReadFile(p.folder.path(stateName))
	if errors.Is(err, fs.ErrNotExist) && len(p.folder.parts()) == 0 {
		p.state = state{Version: stateVersion, Ledger: name}
		return nil
	}
	if err == nil {
		err = json.Unmarshal(text, &p.state, jsontext.AllowInvalidUTF8(true))
	}
	switch {
	case err != nil:
		return p.damaged(err)
	case p.state.Version != stateVersion:
		return fmt.Errorf("the state in %s is not one that this release knows", p.Folder)
	case p.state.Ledger != name && p.state.isSealed():
		return fmt.Errorf("the state in %s is that of %s; give each ledger a folder of its own",
			p.Folder, p.state.Ledger)
	}
	p.state.Ledger = name
	if !p.state.isSealed() {
		return nil
	}
	p.writer, err = p.keptWriter()
	return err
}

// keptWriter returns the rules of the first check, so that the file cannot choose others later.
func (p *pass) keptWriter() (ledger.Writer, error) {
	given := p.Options.Writer
	if given != nil && (given.Name() != p.state.Writer || given.Describe().Recipe != p.state.Recipe) {
		return nil, fmt.Errorf("the state in %s was made under other rules, those of %q; "+
			"give the same as then, or start with a new folder", p.Folder, p.state.Writer)
	}
	if given != nil {
		return given, nil
	}
	if p.state.Recipe == "" {
		return verify.WriterNamed(p.state.Writer)
	}
	kept, err := recipe.Parse([]byte(p.state.Recipe))
	if err != nil {
		return nil, p.damaged(err)
	}
	if kept.Describe().Inferred {
		return kept.Unconfirmed(), nil
	}
	return kept, nil
}

// save makes a state the present one in one step. The files that it names are in the folder already.
func (p *pass) save(next state) error {
	if next.Frontier.NeedsIndex() {
		if err := p.renewIndex(&next); err != nil {
			return err
		}
	}
	err := p.folder.write(stateName, func(w io.Writer) error {
		return json.MarshalWrite(w, &next, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	})
	if err != nil {
		return err
	}
	p.state = next
	p.folder.sweep(next.Seal.Name, next.Index)
	return nil
}

func (p *pass) renewIndex(next *state) error {
	old, err := p.folder.openIndex(next.Index)
	if err != nil {
		return p.damaged(err)
	}
	defer old.close()
	next.Index = newName(indexEnding)
	return p.folder.write(next.Index, func(w io.Writer) error { return next.Frontier.WriteIndex(w, old) })
}

// openSeal returns nil if there is no such seal yet.
func (p *pass) openSeal(stored storedSeal) (*seal.Seal, error) {
	if stored.Name == "" {
		return nil, nil
	}
	s, err := seal.Read(p.folder.path(stored.Name))
	if err != nil {
		return nil, stateError{p.damaged(err)}
	}
	err = s.DecideTrust(statement.Trust{}, stored.Fingerprint, time.Now())
	if err == nil && !s.Trusted {
		err = fmt.Errorf("%s: %s", stored.Name, s.Reason)
	}
	if err != nil {
		return nil, stateError{errors.Join(p.damaged(err), s.Close())}
	}
	return s, nil
}

// stateError says nothing about the ledger.
type stateError struct{ error }

// withDoubts adds the codes of the findings that are wanted.
func withDoubts(codes []finding.Code, findings []finding.Finding, wanted func(finding.Code) bool) []finding.Code {
	codes = slices.Clone(codes)
	for _, f := range findings {
		if wanted(f.Code) && !slices.Contains(codes, f.Code) {
			codes = append(codes, f.Code)
		}
	}
	return codes
}
