package schema

import "ledgerproof/formats"

// Members has a schema's quick checks for a list of member names. It spares a
// caller that has found those members already a second search by name.
type Members struct {
	root  *node
	rules []property
}

// Members prepares the checks for objects with these names.
func (s *Schema) Members(names []string) *Members {
	m := &Members{root: s.root}
	for _, name := range names {
		p := s.root.property([]byte(name))
		if p == nil {
			p = &property{rule: s.root.others}
		}
		m.rules = append(m.rules, *p)
	}
	return m
}

// Accept reports whether an object is certainly valid; if not, Validate decides.
// members has the object's member for each name, or formats.None.
func (m *Members) Accept(object *formats.Value, members []*formats.Value) bool {
	present, count := uint64(0), 0
	for i, member := range members {
		if p := &m.rules[i]; member.Kind != formats.Absent {
			present, count = present|p.bit, count+1
			if !p.rule.admits(member) {
				return false
			}
		}
	}
	return m.root.checksByMember(object) && count == len(object.Items) && present == m.root.required
}
