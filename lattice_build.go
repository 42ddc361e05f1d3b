package fca

import "slices"

// buildLattice returns the order of the concepts that have at least minSupport objects.
func buildLattice(r *run, k incidence, minSupport int) *order {
	defer func(advice string) { r.advice = advice }(r.advice)
	r.advice = "try an Iceberg with a higher support, the AOC-poset, or the stream Context.Concepts"

	t, n := newSearchTree(newConceptSearch(r, k, minSupport, true))
	intents, support, number := t.wantedConcepts(n)
	last, lastSupport, hasLast := t.emptyConcept()
	if hasLast {
		intents, support = append(intents, last), append(support, int32(lastSupport))
	}
	r.admit(int64(len(intents)), "concepts")
	o, numberAt := newOrder(r, intents, k.width(), support)
	renumber(number, numberAt)

	// The concept that has no objects in the search covers those that have nothing else below them.
	var lowest Set
	if hasLast {
		lowest = setOfList(slices.Clone(numberAt[n:]))
	}
	o.link(t.findCovers(o, number, lowest), t.dual)
	o.label(func() []int32 { return o.intents.find(k.rows(nil)) }, func() []int32 { return firstHolders(o.intents, k.width()) })
	return o
}

// wantedConcepts returns the n concepts that have enough support, and the place of each node among them, or -1.
func (t *searchTree) wantedConcepts(n int) (intents matrix, support, place []int32) {
	t.r.reserve(4 * int64(len(t.blocks)*blockSize+n))
	intents, support = newMatrix(t.r, n+1)[:0], make([]int32, 0, n+1)
	place = slices.Repeat([]int32{-1}, len(t.blocks)*blockSize)
	for b, block := range t.blocks {
		t.r.check()
		for at, weight := range block.support {
			if weight > 0 && int(t.supportOf(block.intents[at], weight)) >= t.wanted {
				place[b*blockSize+at] = int32(len(intents))
				intents, support = append(intents, block.intents[at]), append(support, weight)
			}
		}
		if !t.dual {
			block.conceptBlock = nil
		}
	}
	if t.dual {
		t.r.each("", n, 16, func() func(int) {
			return func(c int) {
				intents[c], support[c] = t.intentOf(intents[c], support[c]), intents[c].size
				t.r.reserve(intents[c].bytes())
			}
		})
	}
	return intents, support, place
}

// firstHolders returns the first intent that has each attribute, or -1.
// In a lattice or an iceberg, its concept introduces the attribute.
func firstHolders(intents matrix, width int) []int32 {
	first, seen, list := slices.Repeat([]int32{-1}, width), make([]uint64, wordsFor(width)), []int32(nil)
	for c, intent := range intents {
		if words := intent.words(); words != nil && firstExcess(words, seen) == len(words) {
			continue
		}
		for _, m := range intent.membersIn(&list) {
			if !hasBit(seen, m) {
				first[m] = int32(c)
				setBit(seen, m)
			}
		}
	}
	return first
}
