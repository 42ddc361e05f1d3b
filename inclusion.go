package fca

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"
)

// This file orders a family of sets by inclusion. The proper supersets of a set are found by elimination:
//
//  1. The candidates are the larger sets that hold its first element.
//  2. Test the smallest candidate that is not proven yet. If it lacks an element, drop all candidates that
//     lack this element at once. That does most when rare elements come first.
//  3. If it lacks none, it is a cover: a set in between would be smaller, and have proven it already.
//     Its own supersets are proven without a test. Go on with step 2.
//
// For the sake of step 3, sets are taken from the largest down, and the supersets found for each are stored
// as long as there is room. A worker that needs some that are not stored, or not yet, finds them again.

// An inclusion is the order of some distinct sets, which are sorted by rising size.
type inclusion struct {
	r       *run
	sets    matrix
	holders matrix  // for each element, the sets that hold it
	larger  []int32 // for each set, the first that is larger

	// principal, unless nil, tells the sets that are known to lie in every holder of their first element,
	// so that all their candidates are supersets.
	principal []bool

	above  matrix          // for each set whose state is stored: itself and its supersets
	state  []atomic.Uint32 // published after above
	room   atomic.Int64    // bytes left for above
	covers [][]int32       // for each set, its least proper supersets, ascending
}

// The states of a set.
const (
	unstored = iota // it is not done yet, or there was no room
	maximal         // it has no proper superset
	stored
)

// newInclusion prepares to order distinct sets of indexes below width, sorted by rising size.
func newInclusion(r *run, sets matrix, width int) *inclusion {
	n := len(sets)
	o := &inclusion{
		r: r, sets: sets, holders: sets.transpose(r, width),
		larger: allocate[int32](r, n), above: newMatrix(r, n), state: allocate[atomic.Uint32](r, n),
	}
	for i := n - 1; i >= 0; i-- {
		o.larger[i] = int32(i + 1)
		if i+1 < n && sets[i+1].Len() == sets[i].Len() {
			o.larger[i] = o.larger[i+1]
		}
	}
	return o
}

// findAbove returns, for each set, itself and its supersets.
func (o *inclusion) findAbove(stage string) matrix {
	o.room.Store(math.MaxInt64)
	o.eachSet(stage, func(s *supersets, i int32) {
		s.find(i, wantAll)
		s.store(i)
	})
	return o.above
}

// findOrder is findAbove that also fills in covers.
func (o *inclusion) findOrder(stage string) matrix {
	o.covers = allocate[[]int32](o.r, len(o.sets))
	o.room.Store(math.MaxInt64)
	o.eachSet(stage, func(s *supersets, i int32) {
		s.find(i, wantCovers)
		o.covers[i] = s.arena.clone(s.covers)
		s.store(i)
	})
	return o.above
}

// findMaximal tells the sets that have no proper superset.
func (o *inclusion) findMaximal() []bool {
	maximal := make([]bool, len(o.sets))
	o.eachSet("", func(s *supersets, i int32) {
		s.find(i, wantOne)
		maximal[i] = len(s.covers) == 0
	})
	return maximal
}

// findCovers fills in covers. It shows visit, unless nil, the proper supersets of each set.
func (o *inclusion) findCovers(stage string, visit func(i int32, s *supersets)) {
	o.covers = allocate[[]int32](o.r, len(o.sets))
	quarterLeft := (o.r.MaxBytes - o.r.held.Load()) / 4
	o.room.Store(min(inclusionRoom, quarterLeft))
	o.eachSet(stage, func(s *supersets, i int32) {
		s.find(i, wantCovers)
		if visit != nil {
			visit(i, s)
		}
		if len(s.covers) == 0 {
			o.state[i].Store(maximal)
			return
		}
		o.covers[i] = s.arena.clone(s.covers)
		s.store(i)
	})
}

func (o *inclusion) eachSet(stage string, do func(s *supersets, i int32)) {
	n := len(o.sets)
	// Batches are a small part of the whole, as one worker cannot use what another has not stored yet.
	const leastGrain, batches = 8, 512
	o.r.each(stage, n, min(leastGrain+n/batches, usualGrain), func() func(int) {
		s := o.newSupersets()
		return func(done int) { do(s, int32(n-1-done)) }
	})
}

// supersets is one worker's search for the proper supersets of a set.
type supersets struct {
	*inclusion
	arena   *arena
	found   []uint64 // the candidates; in the end, the supersets
	proven  []uint64 // the candidates that are known to be supersets
	nonzero []int32  // the words of found that are not zero, ascending
	covers  []int32
	list    []int32    // scratch
	spare   *supersets // for a cover whose supersets are not stored
}

func (o *inclusion) newSupersets() *supersets {
	n := wordsFor(len(o.sets))
	return &supersets{inclusion: o, arena: o.r.arena(),
		found: allocate[uint64](o.r, n), proven: allocate[uint64](o.r, n), nonzero: allocate[int32](o.r, n+1)[:0]}
}

// A want is how much of a set's supersets is needed.
type want int

const (
	wantOne    want = iota // covers is empty only if there is none
	wantAll                // found is exact, and covers may hold too many
	wantCovers             // both are exact
)

// find finds the proper supersets of set i.
func (s *supersets) find(i int32, wanted want) {
	s.start(i)
	set := &s.sets[i]
	needsTests := s.principal == nil || !s.principal[i]
	found, proven := s.found, s.proven
	for at := 0; at < len(s.nonzero); {
		w := s.nonzero[at]
		unproven := found[w] &^ proven[w]
		if unproven == 0 {
			at++
			continue
		}
		j := lowBit(w, unproven)
		if needsTests {
			if lacked := set.firstOutside(s.sets[j]); lacked >= 0 {
				found[w] &^= bit(j)
				s.eliminate(at, s.holders[lacked])
				continue
			}
		}
		proven[w] |= bit(j)
		s.covers = append(s.covers, j)
		switch state := s.state[j].Load(); {
		case wanted == wantOne:
			return
		case state == stored:
			s.prove(s.above[j], w)
		case state == unstored && wanted == wantCovers:
			s.proveAfresh(j)
		}
	}
}

// start makes the candidates for set i: the larger sets that hold its first element.
func (s *supersets) start(i int32) {
	for _, w := range s.nonzero {
		s.found[w], s.proven[w] = 0, 0
	}
	s.nonzero, s.covers = s.nonzero[:0], s.covers[:0]
	from := s.larger[i]
	if int(from) == len(s.sets) {
		return
	}
	var holders Set
	if first := s.sets[i].first(); first >= 0 {
		holders = s.holders[first]
	} else {
		holders = span(0, len(s.sets))
	}
	if !holders.dense {
		s.add(seek(holders.list(), from))
		return
	}
	nonzero, n := s.nonzero[:cap(s.nonzero)], 0
	mask := ^(bit(from) - 1) // for the first word only
	for w := int(from / 64); w < len(holders.words()); w++ {
		x := holders.words()[w] & mask
		mask = math.MaxUint64
		s.found[w], nonzero[n] = x, int32(w)
		n += oneIf(x != 0)
	}
	s.nonzero = nonzero[:n]
}

// add adds an ascending list of candidates that lie past the nonzero words.
func (s *supersets) add(list []int32) {
	found, nonzero, n := s.found, s.nonzero[:cap(s.nonzero)], len(s.nonzero)
	for _, j := range list {
		w := j >> 6
		x := found[w]
		found[w], nonzero[n] = x|bit(j), w
		n += oneIf(x == 0)
	}
	s.nonzero = nonzero[:n]
}

// eliminate drops the candidates that are not among the holders of an element, from nonzero word at on.
// It leaves some to be tested where that is quicker.
func (s *supersets) eliminate(at int, holders Set) {
	found, nonzero := s.found, s.nonzero[at:]
	if words := holders.words(); words != nil {
		n := 0
		for _, w := range nonzero {
			var x uint64
			if int(w) < len(words) {
				x = found[w] & words[w]
			}
			found[w], nonzero[n] = x, w
			n += oneIf(x != 0)
		}
		s.nonzero = s.nonzero[:at+n]
		return
	}
	list := seek(holders.list(), nonzero[0]*64)
	const holdersPerWord = 32 // beyond that, going through the list costs more than the tests that it saves
	if len(list) > holdersPerWord*len(nonzero) {
		if found[nonzero[0]] == 0 { // the caller has dropped the one candidate that it tested
			s.nonzero = append(s.nonzero[:at], nonzero[1:]...)
		}
		return
	}
	kept := s.list[:0]
	for _, j := range list {
		if found[j>>6]&bit(j) != 0 {
			kept = append(kept, j)
		}
	}
	for _, w := range nonzero {
		found[w] = 0
	}
	s.nonzero, s.list = s.nonzero[:at], kept
	s.add(kept)
}

// prove marks some supersets, none of which lies before word w.
func (s *supersets) prove(above Set, w int32) {
	if above.dense {
		long.orWords(s.proven[w:len(above.words())], above.words()[w:])
	} else {
		above.addTo(s.proven)
	}
}

// proveAfresh marks the supersets of set j, which it first has to find.
func (s *supersets) proveAfresh(j int32) {
	if s.spare == nil {
		s.spare = s.newSupersets()
	}
	s.r.check()
	s.spare.find(j, wantAll)
	for _, w := range s.spare.nonzero {
		s.proven[w] |= s.spare.found[w]
	}
}

// store keeps set i and the supersets found for it, if there is room.
func (s *supersets) store(i int32) {
	if s.principal != nil && s.principal[i] {
		s.above[i] = s.holders[s.sets[i].first()]
		s.state[i].Store(stored)
		return
	}
	if s.room.Load() <= 0 {
		return
	}
	// Count first, to make the set in its final form at once.
	n, words := 1, wordsFor(i+1)
	for _, w := range s.nonzero {
		n, words = n+bits.OnesCount64(s.found[w]), int(w)+1
	}
	var above Set
	if isDense(n, words) {
		dense := s.arena.words.take(words, s.arena.charge)
		copy(dense, s.found)
		setBit(dense, i)
		above = denseSet(dense, n)
	} else {
		list := append(s.arena.lists.take(n, s.arena.charge)[:0], i)
		for _, w := range s.nonzero {
			for x := s.found[w]; x != 0; x &= x - 1 {
				list = append(list, lowBit(w, x))
			}
		}
		above = sparseSet(list)
	}
	s.room.Add(setBytes - above.bytes())
	s.above[i] = above
	s.state[i].Store(stored)
}

// A sortedFamily is some distinct sets, arranged to find one superset of each quickly. That takes far less than
// their whole order, above all where few of them include each other.
//
// Elements are renumbered with the rarest first, and the sets are sorted as by Set.compare. So supersets come before
// their subsets, and sets that start alike stand together. That helps twice: the holders of the first elements fill
// few words, and a set can reuse the candidates of the one before, as far as the two agree.
type sortedFamily struct {
	r       *run
	sets    matrix
	holders matrix // for each element, the sets that hold it
	largest int    // the size of the largest set
}

// newSortedFamily takes sets of indexes below width, which may repeat. It also returns the place of each.
func newSortedFamily(r *run, sets matrix, width int) (f *sortedFamily, class []int32) {
	firsts, class := sets.distinct(r)
	columns := sets.pick(r, firsts).transpose(r, width)
	rareFirst := group(r, columns.sizes(), len(firsts)+1).items
	sets = columns.pick(r, rareFirst).transpose(r, len(firsts))
	sorted := sets.sortBy(r, allocate[int32](r, len(sets)), width)
	f = &sortedFamily{r: r, sets: sets.pick(r, sorted)}
	f.holders = f.sets.transpose(r, width)
	for _, set := range sets {
		f.largest = max(f.largest, set.Len())
	}
	return f, translate(class, positions(sorted, len(sorted)))
}

// test returns the answer to a question for each set.
func (f *sortedFamily) test(question func(s *supersetFinder, i int32) bool) []bool {
	answers := allocate[bool](f.r, len(f.sets))
	f.r.each("", len(f.sets), cheapGrain, func() func(int) {
		s := &supersetFinder{sortedFamily: f}
		return func(i int) { answers[i] = question(s, int32(i)) }
	})
	return answers
}

// A supersetFinder is one worker on a sortedFamily.
type supersetFinder struct {
	*sortedFamily
	prefix     []int32                 // the first elements of the last set
	narrowed   [maxPrefix]shrinkingSet // for each of those, the sets that hold it and all before it
	candidates shrinkingSet
	holding    shrinkingSet // scratch
}

// maxPrefix bounds the work on a prefix. Where sets share more, they mostly include each other, and a test is quicker.
const maxPrefix = 64

// isMaximal reports whether set i has no proper superset.
func (s *supersetFinder) isMaximal(i int32) bool { return s.find(i, -1) < 0 }

// isIrreducible reports whether set i is less than the intersection of its proper supersets.
func (s *supersetFinder) isIrreducible(i int32) bool {
	j := s.find(i, -1)
	if j < 0 {
		return s.sets[i].Len() < len(s.holders)
	}
	// For each element that the supersets so far have in excess, look for one that lacks it.
	for excess := s.sets[j].Difference(s.sets[i]); excess.Len() > 0; excess = excess.Intersection(s.sets[j]) {
		j = s.find(i, excess.first())
		if j < 0 {
			return true
		}
	}
	return false
}

// find returns the last proper superset of set i that lacks an element, unless that is -1. It returns -1 if there is none.
func (s *supersetFinder) find(i, lacking int32) int32 {
	if s.sets[i].Len() == s.largest {
		return -1
	}
	s.start(i)
	if lacking >= 0 {
		s.dropHolders(lacking)
	}
	for len(s.candidates) > 0 {
		last := s.candidates[len(s.candidates)-1]
		j := last.at*wordBits + int32(bits.Len64(last.bits)) - 1
		lacked := s.sets[i].firstOutside(s.sets[j])
		if lacked < 0 {
			return j
		}
		s.candidates.keep(s.holders[lacked])
	}
	return -1
}

// start makes the candidates for set i: the earlier sets that hold its first elements.
func (s *supersetFinder) start(i int32) {
	// Narrow by the elements that the next set will reuse, and by one at least.
	differs := int32(0)
	if int(i)+1 < len(s.sets) {
		differs = s.sets[i].firstOutside(s.sets[i+1])
	}
	depth := 0
	for e := range s.sets[i].All() {
		isKnown := depth < len(s.prefix) && s.prefix[depth] == int32(e)
		if !isKnown {
			if depth == maxPrefix || depth > 0 && int32(e) >= differs {
				break
			}
			s.narrow(depth, int32(e))
		}
		depth++
	}
	if depth == 0 { // the set is empty
		s.candidates.reset(span(0, int(i)))
		return
	}
	holding := s.narrowed[depth-1]
	n, _ := slices.BinarySearchFunc(holding, i/wordBits, func(w placedWord, at int32) int { return int(w.at - at) })
	s.candidates = append(s.candidates[:0], holding[:n]...)
	if earlier := holding[n].bits & (bit(i) - 1); earlier != 0 { // set i is among them, so its word is there
		s.candidates = append(s.candidates, placedWord{earlier, i / wordBits})
	}
}

// narrow cuts the prefix to a depth, and adds an element.
func (s *supersetFinder) narrow(depth int, e int32) {
	s.prefix = append(s.prefix[:depth], e)
	if depth == 0 {
		s.narrowed[0].reset(s.holders[e])
		return
	}
	s.narrowed[depth] = append(s.narrowed[depth][:0], s.narrowed[depth-1]...)
	s.narrowed[depth].keep(s.holders[e])
}

// dropHolders drops the candidates that hold an element.
func (s *supersetFinder) dropHolders(e int32) {
	s.holding = append(s.holding[:0], s.candidates...)
	s.holding.keep(s.holders[e])
	holding, kept := s.holding, s.candidates[:0]
	for _, w := range s.candidates {
		if len(holding) > 0 && holding[0].at == w.at {
			w.bits, holding = w.bits&^holding[0].bits, holding[1:]
		}
		if w.bits != 0 {
			kept = append(kept, w)
		}
	}
	s.candidates = kept
}
