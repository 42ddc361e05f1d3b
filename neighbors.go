package fca

// Neighbors returns the concepts directly above and below the one whose objects are those that have
// the given attributes, in the order of a [Poset]. It builds no lattice: its cost is about that of
// reading the context.
func (k *Context) Neighbors(attributes Set) (above, below []Concept) {
	r, extent := unbounded(), k.Extent(attributes)
	intent := k.crosses.closure(attributes, extent)
	for _, upper := range properParts(r, intent, k.crosses.rows(r)).maximal(r, intent.end()) {
		above = append(above, k.concept(upper, k.crosses.extent(upper, 0).Len()))
	}
	for _, lower := range properParts(r, extent, k.crosses.columns(r)).maximal(r, extent.end()) {
		below = append(below, k.concept(k.crosses.closure(intent, lower), lower.Len()))
	}
	return sortConcepts(above, k.attributes.n), sortConcepts(below, k.attributes.n)
}

// properParts returns the proper parts of a set that some of the others cut from it.
func properParts(r *run, whole Set, others matrix) (parts matrix) {
	a := r.arena()
	for i, other := range others {
		if r.tick(i); !whole.SubsetOf(other) {
			parts = append(parts, a.intersect(whole, other))
		}
	}
	return parts
}

func sortConcepts(concepts []Concept, width int) []Concept {
	intents, support := make(matrix, len(concepts)), make([]int32, len(concepts))
	for i, c := range concepts {
		intents[i], support[i] = c.Intent(), int32(c.Support())
	}
	return pick(concepts, intents.sortBy(unbounded(), support, width))
}
