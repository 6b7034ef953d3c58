package seal

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// The layout of a Digest, which docs/seals.md describes. Stored seals depend on it.
const (
	IDTagSize, runTagSize, groupSize = 12, 8, 14
	groupCount                       = int(field.GroupStorage)
	// DigestSize is a multiple of three, so that each record has its own base64.
	DigestSize = IDTagSize + runTagSize + groupCount*groupSize
)

// Digest stands for a record: tags of its id and run, and a digest of each group of fields.
type Digest [DigestSize]byte

// IDTag is a salted tag of a record's id or, where the writer has none, of its fixed fields.
type IDTag [IDTagSize]byte

// ID returns the id's tag.
func (d *Digest) ID() IDTag { return IDTag(d[:IDTagSize]) }

// Run returns the run's tag.
func (d *Digest) Run() [runTagSize]byte { return [runTagSize]byte(d[IDTagSize:]) }

// Group returns one group's digest.
func (d *Digest) Group(g field.Group) []byte {
	return d[IDTagSize+runTagSize+int(g)*groupSize:][:groupSize]
}

// Groups is a set of groups.
type Groups uint8

// GroupsOf makes a set.
func GroupsOf(groups ...field.Group) (set Groups) {
	for _, g := range groups {
		set |= 1 << g
	}
	return set
}

// String lists the groups' names.
func (s Groups) String() string {
	var names []string
	for g, name := range field.GroupNames {
		if s>>g&1 == 1 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// Differs returns the groups in which two records differ.
func (d *Digest) Differs(other *Digest) (set Groups) {
	for g := range field.Group(groupCount) {
		if !bytes.Equal(d.Group(g), other.Group(g)) {
			set |= 1 << g
		}
	}
	return set
}

// Digester computes digests, for one goroutine. It takes values in a canonical
// form, so that every container of a ledger gives the same digests.
type Digester struct {
	// Omitted is set by Digest if it passed over a value that is not empty.
	Omitted bool

	salt    []byte
	sorted  []int // the fields, by name
	omitted func(name []byte) bool
	groups  [groupCount + 1][]byte
	path    []byte
	text    []byte
	// recent has the tags of the runs seen last, as a few may take turns.
	recent [32]recentRun
}

type recentRun struct {
	name []byte
	tag  [runTagSize]byte
}

// NewDigester prepares for a writer's rows. If omitted is not nil, it names top-level members to pass over.
func NewDigester(salt []byte, d *ledger.Description, omitted func(name []byte) bool) *Digester {
	g := &Digester{salt: salt, omitted: omitted}
	for i, f := range d.Fields {
		if f.Group != field.GroupStorage {
			g.sorted = append(g.sorted, i)
		}
	}
	slices.SortFunc(g.sorted, func(a, b int) int { return strings.Compare(d.Fields[a].Name, d.Fields[b].Name) })
	g.recent[0].tag = g.RunTag(nil) // the place of the empty name
	return g
}

// Tag is the salted SHA-256 of a text, for one purpose.
func (g *Digester) Tag(purpose byte, text []byte) [sha256.Size]byte {
	g.text = append(append(append(g.text[:0], g.salt...), purpose), text...)
	return sha256.Sum256(g.text)
}

// RunTag returns the tag that the records of a run have.
func (g *Digester) RunTag(run []byte) [runTagSize]byte {
	tag := g.Tag('r', run)
	return [runTagSize]byte(tag[:])
}

// Digest returns a row's digest.
func (g *Digester) Digest(row *ledger.Row) (d Digest) {
	id, header := row.Role(field.RoleID), len(g.salt)+1+IDTagSize
	if id != formats.None {
		tag := g.Tag('i', id.Text)
		copy(d[:IDTagSize], tag[:])
	}
	for i := range g.groups {
		// The id's tag keeps equal values in two records from showing as equal.
		g.groups[i] = append(append(append(g.groups[i][:0], g.salt...), byte('0'+i)), d[:IDTagSize]...)
	}
	g.Omitted = false
	for _, i := range g.sorted {
		g.addMember(row.Description.Fields[i], row.Fields[i])
	}
	slices.SortStableFunc(row.Others, func(a, b *formats.Value) int { return bytes.Compare(a.Name, b.Name) })
	for _, other := range row.Others {
		g.addMember(&row.Description.Others, other)
	}
	for i, text := range g.groups[:groupCount] {
		if len(text) > header {
			sum := sha256.Sum256(text)
			copy(d.Group(field.Group(i)), sum[:])
		}
	}
	if id == formats.None {
		copy(d[:IDTagSize], d.Group(field.GroupFixed))
	}
	run := row.Run()
	recent := &g.recent[int(formats.Sketch(run))%len(g.recent)]
	if !bytes.Equal(run, recent.name) {
		recent.name, recent.tag = append(recent.name[:0], run...), g.RunTag(run)
	}
	copy(d[IDTagSize:], recent.tag[:])
	return d
}

func (g *Digester) addMember(f *field.Field, v *formats.Value) {
	if v == formats.None || f.Added != nil && string(v.Text) == *f.Added && v.Kind <= formats.String {
		return
	}
	value := retype(f, v)
	if f.Added == nil && isEmpty(value) {
		return
	}
	if g.omitted != nil && g.omitted(v.Name) {
		g.Omitted = true
		return
	}
	g.path = appendText(g.path[:0], v.Name)
	if value.Kind < formats.Object {
		g.groups[f.Group] = appendScalar(append(g.groups[f.Group], g.path...), value)
	} else {
		g.addParts(f, value)
	}
}

// addParts gives each part of an object or array to its own group, after its path.
func (g *Digester) addParts(f *field.Field, v *formats.Value) {
	if f.Parts == nil || v.Kind < formats.Object {
		g.groups[f.Group] = appendNested(append(g.groups[f.Group], g.path...), v)
		return
	}
	depth := len(g.path)
	if v.Kind == formats.Array {
		g.groups[f.Group] = binary.AppendUvarint(append(append(g.groups[f.Group], g.path...), '#'),
			uint64(len(v.Items)))
		for i := range v.Items {
			g.path = binary.AppendUvarint(append(g.path[:depth], '/'), uint64(i))
			g.addParts(f, &v.Items[i])
		}
		return
	}
	var room [16]*formats.Value
	for _, member := range dialect.CodePoint.Arrange(room[:0], v) {
		g.path = appendText(append(g.path[:depth], '.'), member.Name)
		if part := f.Part(member.Name); part != nil {
			g.addParts(part, member)
		} else {
			g.groups[f.Group] = appendNested(append(g.groups[f.Group], g.path...), member)
		}
	}
}

// Digests reads a ledger again, for the digest of each record under a salt.
func Digests(l *ledger.Records, salt []byte) (digestAt func(position int) *Digest, err error) {
	digests := new(compact.Column[Digest])
	err = l.Revisit(nil, func() ledger.Visitor {
		digester := NewDigester(salt, l.Description, nil)
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			*digests.At(row.Position) = digester.Digest(row)
		}}
	})
	return digests.At, err
}
