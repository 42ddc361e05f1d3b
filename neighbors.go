package fca

// Neighbors returns the concepts directly above and below the one whose objects are those that have
// the given attributes, in the order of a [Poset]. It builds no lattice: its cost is about that of
// reading the context.
func (k *Context) Neighbors(attributes Set) (above, below []Concept) {
	extent := k.Extent(attributes)
	intent := k.crosses.closure(attributes, extent)
	for _, upper := range largestParts(intent, k.crosses.rows(nil)) {
		above = append(above, k.concept(upper, k.crosses.extent(upper, 0).Len()))
	}
	for _, lower := range largestParts(extent, k.crosses.columns(nil)) {
		below = append(below, k.concept(k.crosses.closure(intent, lower), lower.Len()))
	}
	return sortConcepts(above, k.attributes.n), sortConcepts(below, k.attributes.n)
}

// largestParts returns the largest proper parts of a set that some of the others cut from it.
func largestParts(whole Set, others matrix) (largest []Set) {
	var parts matrix
	for _, other := range others {
		if part := whole.Intersection(other); part != whole {
			parts = append(parts, part)
		}
	}
	r := unbounded()
	parts, _ = parts.distinctBySize(r)
	for i, maximal := range newInclusion(r, parts, whole.end()).findMaximal() {
		if maximal {
			largest = append(largest, parts[i])
		}
	}
	return largest
}

func sortConcepts(concepts []Concept, width int) []Concept {
	intents, support := make(matrix, len(concepts)), make([]int32, len(concepts))
	for i, c := range concepts {
		intents[i], support[i] = c.Intent(), int32(c.Support())
	}
	return pick(concepts, intents.sortBy(unbounded(), support, width))
}
