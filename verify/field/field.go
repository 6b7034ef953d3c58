// Package field says what the members of a record mean, which hash covers each, and which may be shown.
package field

import (
	"slices"
	"strings"

	"ledgerproof/formats"
)

// Role is what a field means to an auditor.
type Role uint8

// The roles. A writer has at most one field for each.
const (
	RoleID Role = iota
	RoleSequence
	RoleHash
	RoleLink
	RoleRun
	RoleTime
	RoleActor
	RoleTool
	RoleOutcome
	RoleBlocked
	RoleInput
	RoleOutput
	RoleCost
	RoleTokens
	RoleCarbon
	RoleDuration
	RoleMemory // an array of {key, namespace, operation, hash}
	RoleCount
)

// RoleNames are the roles' names in schemas and recipes.
var RoleNames = [RoleCount]string{"id", "sequence", "hash", "link", "run", "time", "actor", "tool", "outcome",
	"blocked", "input", "output", "cost", "tokens", "carbon", "duration", "memory"}

// Group sorts fields by why they might change. A seal has a digest for each.
type Group uint8

// The groups.
const (
	GroupFixed   Group = iota
	GroupOutcome       // what was decided
	GroupText          // erasable, and a seal can tell when all of it is redacted and nothing else changed
	GroupNotes         // erasable string by string
	GroupHashes        // changes when a chain is recomputed
	GroupStorage       // says how a value is stored, and is no value itself
)

// GroupNames are the groups' names in schemas and findings.
var GroupNames = [...]string{"fixed", "outcome", "text", "notes", "hashes", "storage"}

// Erasable reports whether an erasure may change the group's strings.
func (g Group) Erasable() bool { return g == GroupText || g == GroupNotes }

// Cover is what protects a field.
type Cover string

// The kinds of cover.
const (
	CoverNone   Cover = ""
	CoverPart   Cover = "part"   // some of it, or in some records
	CoverHash   Cover = "hash"   // a hash that anyone can recompute
	CoverMAC    Cover = "mac"    // a hash that needs a key
	CoverDigest Cover = "digest" // it is itself a hash, and is recomputed
)

// Field describes a member of a record.
type Field struct {
	Name  string
	Roles []Role
	Group Group
	Cover Cover
	By    string // which hash covers it, and how far
	Cell  formats.CellType
	// Flag is a boolean that may be stored as 0/1, false/true or f/t.
	Flag bool
	// JSON is an object or array that may be stored as text. Row holds it parsed.
	JSON bool
	// JSONText is a string that is hashed as it is stored, and must hold JSON.
	JSONText bool
	// Loose is set where the type is not known, so that a CSV cell may stand for any.
	Loose bool
	// NullIsAbsent is set where a table's null stands for a member that the JSON record lacks.
	NullIsAbsent bool
	// Added is the value that a migration gives to rows from before the field existed.
	Added *string
	// Parts describe members of an object, or of each object in an array.
	// The other members are like the field itself.
	Parts []*Field
}

// Part returns the part with the name, or nil.
func (f *Field) Part(name []byte) *Field {
	for _, part := range f.Parts {
		if part.Name == string(name) {
			return part
		}
	}
	return nil
}

// Walk visits v in the largest pieces that one Field describes.
func (f *Field) Walk(v *formats.Value, visit func(*Field, *formats.Value)) {
	if f.Parts == nil || v.Kind != formats.Object && v.Kind != formats.Array {
		visit(f, v)
		return
	}
	for i := range v.Items {
		if item := &v.Items[i]; v.Kind == formats.Array {
			f.Walk(item, visit)
		} else if part := f.Part(item.Name); part != nil {
			part.Walk(item, visit)
		} else {
			visit(f, item)
		}
	}
}

func FromSchema(s *formats.Value) []*Field {
	if items := s.Get("items"); !items.Missing() {
		s = items
	}
	var fields []*Field
	for _, property := range s.Get("properties").Items {
		note := property.Get("x-ledger")
		if note.Missing() {
			continue
		}
		text := func(name string) string { return string(note.Get(name).Text) }
		f := &Field{
			Name: string(property.Name), Cover: Cover(text("cover")), By: text("by"),
			Group: Group(max(0, slices.Index(GroupNames[:], text("group")))),
			Cell: map[string]formats.CellType{"optional": formats.OptionalCell, "number": formats.NumberCell,
				"integer": formats.IntegerCell}[text("cell")],
			Flag: note.Get("flag").True(), JSON: note.Get("json").True(), JSONText: note.Get("jsonText").True(),
			Loose: property.Get("type").Missing(), NullIsAbsent: note.Get("nullIsAbsent").True(),
			Parts: FromSchema(&property),
		}
		for _, role := range strings.Fields(text("role")) {
			f.Roles = append(f.Roles, Role(slices.Index(RoleNames[:], role)))
		}
		if !note.Get("added").Missing() {
			f.Added = new(text("added"))
		}
		fields = append(fields, f)
	}
	return fields
}

// Redacted is the text that stands in place of erased text.
const Redacted = "[REDACTED]"
