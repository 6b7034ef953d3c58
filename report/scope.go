package report

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Scope is the part of an engagement that says what to check. It names files and keys, so no report holds it.
type Scope struct {
	// Handover are the files, folders and archives that the client sent.
	Handover []string `yaml:"handover,omitempty"`
	Ledgers  []Ledger `yaml:"ledgers,omitempty"`
}

// Ledger is one that the hand-over must hold, with its own rules and evidence.
type Ledger struct {
	Name string `yaml:"name"`
	// Path may lead into an archive. Several paths are one chain.
	Path     []string `yaml:"path"`
	Rotated  bool     `yaml:"rotated,omitempty"`
	Table    string   `yaml:"table,omitempty"`
	Encoding string   `yaml:"encoding,omitempty"`
	Writer   string   `yaml:"writer,omitempty"`
	Recipe   string   `yaml:"recipe,omitempty"`
	Schema   string   `yaml:"schema,omitempty"`

	Keys      []string `yaml:"keys,omitempty"`
	Events    string   `yaml:"events,omitempty"`
	Anchors   string   `yaml:"anchors,omitempty"`
	AnchorKey string   `yaml:"anchor_key,omitempty"`

	Seal         string       `yaml:"seal,omitempty"`
	PrunedBefore Date         `yaml:"pruned_before,omitempty"`
	Continues    string       `yaml:"continues,omitempty"`
	Attestations []string     `yaml:"attestations,omitempty"`
	Expectations Expectations `yaml:"expectations,omitempty"`
}

// Expectations are facts about a ledger that come from outside it.
type Expectations struct {
	Count        *int     `yaml:"count,omitempty"`
	Head         string   `yaml:"head,omitempty"`
	EarlierHeads []string `yaml:"earlier_heads,omitempty"`
	// Seal is the fingerprint that the seal must have.
	Seal string `yaml:"seal,omitempty"`
}

// Paths returns every path that the scope holds, so that they can be changed.
func (s *Scope) Paths() (paths []*string) {
	lists := [][]string{s.Handover}
	for i := range s.Ledgers {
		l := &s.Ledgers[i]
		lists = append(lists, l.Path, l.Keys, l.Attestations)
		single := []*string{&l.Recipe, &l.Schema, &l.Events, &l.Anchors, &l.AnchorKey, &l.Seal, &l.Continues}
		for _, path := range single {
			if *path != "" {
				paths = append(paths, path)
			}
		}
	}
	for _, list := range lists {
		for i := range list {
			paths = append(paths, &list[i])
		}
	}
	return paths
}

// resolve makes the paths start from a folder, and checks that each ledger can be told from the others.
func (s *Scope) resolve(folder string) error {
	named := map[string]bool{}
	for _, l := range s.Ledgers {
		switch name := strings.ToLower(l.Name); {
		case name == "":
			return errors.New("a ledger has no name; give each one")
		case named[name]:
			return fmt.Errorf("two ledgers have the name %s; give each its own", l.Name)
		case len(l.Path) == 0:
			return fmt.Errorf("the ledger %s has no path; say where in the hand-over it is", l.Name)
		default:
			named[name] = true
		}
	}
	for _, path := range s.Paths() {
		*path = strings.ReplaceAll(*path, `\`, "/")
		if !filepath.IsAbs(*path) {
			*path = filepath.Join(folder, *path)
		}
	}
	return nil
}
