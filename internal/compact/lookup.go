package compact

// Lookup finds the first position with a tag. It builds its table on first
// use, so a ledger without exceptions never pays for it.
type Lookup struct {
	count int
	tag   func(position int) Tag
	slots []uint32
}

// NewLookup covers the positions 1 to count. Those with tag 0 are left out.
func NewLookup(count int, tag func(position int) Tag) *Lookup { return &Lookup{count: count, tag: tag} }

// First returns the first position with the tag, or 0.
func (l *Lookup) First(tag Tag) int {
	if l.slots == nil {
		l.slots = make([]uint32, l.count*3/2+1)
		for position := 1; position <= l.count; position++ {
			if own := l.tag(position); own != 0 {
				if slot := l.slot(own); *slot == 0 {
					*slot = uint32(position)
				}
			}
		}
	}
	return int(*l.slot(tag))
}

func (l *Lookup) slot(tag Tag) *uint32 {
	for i := int(uint64(tag) % uint64(len(l.slots))); ; i++ {
		if i == len(l.slots) {
			i = 0
		}
		if l.slots[i] == 0 || l.tag(int(l.slots[i])) == tag {
			return &l.slots[i]
		}
	}
}
