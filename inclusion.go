package fca

import (
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync/atomic"
)

// This file orders a family of sets by inclusion. The proper supersets of a set are found by elimination:
//
//  1. The candidates are the larger sets that hold one of its elements, and pass a quick filter for the others.
//     For a short set in a family that is not very sparse, the filter is exact and step 2 needs no test.
//  2. Test the smallest candidate that is not proven yet. If it lacks an element, drop all candidates that
//     lack this element at once. In long sets, that does most when rare elements come first.
//  3. If it lacks none, it is a cover: a set in between would be smaller, and have proven it already.
//     Its own supersets are proven without a test. Go on with step 2.
//
// For the sake of step 3, sets are taken from the largest down, and the supersets found for each are stored
// as long as there is room. A worker that needs some that are not stored, or not yet, finds them again.

// An inclusion is the order of some distinct sets, which are sorted by rising size.
type inclusion struct {
	r     *run
	sets  matrix
	width int

	// The holders of an element are the sets that hold it. They are plain vectors, unless that takes too much memory.
	holderBits bitMatrix
	holderSets matrix
	signatures []uint64 // with holderSets, the elements of each set modulo 64
	rarest     []int32  // and its element with the fewest holders

	// principal, unless nil, has for each set an element whose holders are known to include the set, or -1.
	principal []int32

	// These three leave out the sets of the largest size, which have no supersets. In a table that is most.
	larger []int32                  // for each set, the first that is larger
	covers [][]int32                // its least proper supersets, ascending
	above  []atomic.Pointer[uint64] // its proper supersets if they are stored; see store

	mayHaveAbove []uint64 // a bit for each set, which is clear only if it has no proper superset

	room atomic.Int64 // bytes left for above
}

// newInclusion prepares to order distinct sets of indexes below width, sorted by rising size.
func newInclusion(r *run, sets matrix, width int) *inclusion {
	n := sort.Search(len(sets), func(i int) bool { return sets[i].Len() == sets[len(sets)-1].Len() })
	o := &inclusion{r: r, sets: sets, width: width, larger: allocate[int32](r, n), above: allocate[atomic.Pointer[uint64]](r, n)}
	clear(o.above) // see makeWritten
	for i := n - 1; i >= 0; i-- {
		o.larger[i] = int32(i + 1)
		if sets[i+1].Len() == sets[i].Len() {
			o.larger[i] = o.larger[i+1]
		}
	}
	o.mayHaveAbove = span(0, n).toWords(wordsFor(len(sets)))
	if sets.suitsBits(width) {
		o.holderBits = transposeBits(r, len(sets), width, sets.fillBlocks)
		return o
	}
	o.holderSets, o.signatures, o.rarest = sets.transposeLists(r, width), allocate[uint64](r, len(sets)), allocate[int32](r, len(sets))
	counts := o.holderSets.sizes()
	r.eachRange(len(sets), func(lo, hi int) {
		var buffer []int32
		for i := lo; i < hi; i++ {
			signature, rarest := uint64(0), uint64(math.MaxUint64) // the number of holders, and then the element
			for _, e := range sets[i].membersIn(&buffer) {
				signature, rarest = signature|bit(e), min(rarest, uint64(counts[e])<<32|uint64(e))
			}
			o.signatures[i], o.rarest[i] = signature, int32(rarest)
		}
	})
	return o
}

// holders returns the holders of each element.
func (o *inclusion) holders() matrix {
	if o.holderSets == nil {
		return o.holderBits.sets(o.r, o.width)
	}
	return o.holderSets
}

// holderWords returns the holders of an element as a vector, or nil if they are a list.
func (o *inclusion) holderWords(e int32) []uint64 {
	if o.holderSets == nil {
		return o.holderBits.row(int(e))
	}
	return o.holderSets[e].words()
}

// coversOf returns the least proper supersets of set i, once they are found.
func (o *inclusion) coversOf(i int) []int32 {
	if i < len(o.covers) {
		return o.covers[i]
	}
	return nil
}

// findAbove returns, for each set, itself and its supersets.
func (o *inclusion) findAbove(stage string) matrix { return o.listAbove(stage, wantAll) }

// findOrder is findAbove that also fills in covers.
func (o *inclusion) findOrder(stage string) matrix {
	o.covers = allocate[[]int32](o.r, len(o.larger))
	return o.listAbove(stage, wantCovers)
}

func (o *inclusion) listAbove(stage string, wanted want) matrix {
	above := newMatrix(o.r, len(o.sets))
	o.eachSet(stage, len(o.sets), func(s *supersets, i int32) {
		s.find(i, wanted)
		if wanted == wantCovers && len(s.covers) > 0 {
			o.covers[i] = s.arena.clone(s.covers)
		}
		above[i] = s.foundWith(i)
		s.store(i)
	})
	return above
}

// findExtremes tells the sets of a kind.
func (o *inclusion) findExtremes(kind extremeKind) []bool {
	isExtreme := allocate[bool](o.r, len(o.sets))
	o.eachSet("", len(o.sets), func(s *supersets, i int32) {
		s.excess.kind = kind
		s.excess.reset(o.sets[i], o.width)
		s.find(i, wantExcess)
		if !s.excess.settled {
			isExtreme[i] = true
			s.store(i)
		}
	})
	return isExtreme
}

// findCovers fills in covers, but for those of principal sets, which are many and are left to coverSets.
// It shows visit, unless nil, the proper supersets of each set that has some.
func (o *inclusion) findCovers(stage string, visit func(i int32, s *supersets)) {
	o.covers = allocate[[]int32](o.r, len(o.larger))
	o.eachSet(stage, len(o.larger), func(s *supersets, i int32) {
		if o.isPrincipal(i) {
			s.find(i, wantAll)
		} else {
			s.find(i, wantCovers)
		}
		s.store(i)
		if len(s.covers) > 0 {
			o.covers[i] = s.arena.clone(s.covers)
		}
		if len(s.nonzero) > 0 && visit != nil {
			visit(i, s)
		}
	})
}

// coverSets follows findCovers or findOrder. It puts the covers in a matrix of empty sets, with a new number for
// each set. It overwrites the lists.
func (o *inclusion) coverSets(sets matrix, number []int32) matrix {
	for i := range o.above {
		o.mayHaveAbove[i/wordBits] &^= uint64(oneIf(o.above[i].Load() == &noSupersets)) << (i % wordBits)
	}
	o.eachSet("", len(o.larger), func(s *supersets, i int32) {
		covers := o.covers[i]
		if o.isPrincipal(i) {
			s.find(i, wantCovers)
			covers = s.covers
		}
		if len(covers) > 0 {
			sets[number[i]] = s.arena.ofUnsorted(translate(covers, number), len(number), o.isPrincipal(i))
		}
	})
	return sets
}

func (o *inclusion) isPrincipal(i int32) bool { return o.principal != nil && o.principal[i] >= 0 }

// eachSet takes the first n sets, from the largest down.
func (o *inclusion) eachSet(stage string, n int, do func(s *supersets, i int32)) {
	quarterLeft := (o.r.MaxBytes - o.r.held.Load()) / 4
	o.room.Store(min(inclusionRoom, quarterLeft))
	// Batches are a small part of the whole, as one worker cannot use what another has not stored yet.
	const leastGrain, batches = 4, 256
	o.r.each(stage, n, min(leastGrain+n/batches, usualGrain), func() func(int) {
		s := o.newSupersets()
		return func(done int) { do(s, int32(n-1-done)) }
	})
}

// supersets is one worker's search for the proper supersets of a set.
type supersets struct {
	*inclusion
	arena   *arena
	stored  slab[uint64] // for above, which does not last as long as what the arena makes
	found   []uint64     // the candidates; in the end, the supersets
	proven  []uint64     // the candidates that are known to be supersets
	nonzero []int32      // the words of found that are not zero, ascending
	covers  []int32
	excess  excess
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
	wantExcess want = iota // found is exact, unless the excess is settled
	wantAll                // found is exact
	wantCovers             // so is covers
)

// find finds the proper supersets of set i.
func (s *supersets) find(i int32, wanted want) {
	exact := s.start(i)
	for _, w := range s.nonzero { // only these words of proven count
		s.proven[w] = 0
	}
	switch {
	case !exact || wanted == wantExcess:
		s.testCandidates(s.sets[i], exact, wanted)
	case wanted == wantCovers:
		s.pickCovers(s.sets[i])
	}
}

// testCandidates takes steps 2 and 3 for a set. The flag tells that all candidates will pass.
func (s *supersets) testCandidates(set Set, exact bool, wanted want) {
	found, proven := s.found, s.proven
	for at := 0; at < len(s.nonzero); {
		w := s.nonzero[at]
		unproven := found[w] &^ proven[w]
		if unproven == 0 {
			at++
			continue
		}
		j := lowBit(w, unproven)
		if !exact {
			if lacked := set.firstOutside(s.sets[j]); lacked >= 0 {
				found[w] &^= bit(j)
				s.eliminate(at, lacked)
				continue
			}
		}
		if wanted == wantExcess && s.excess.meet(s.sets[j]) {
			return
		}
		proven[w] |= bit(j)
		s.covers = append(s.covers, j)
		if int(j) < len(s.above) {
			s.proveAbove(j, Set{}, wanted)
		}
	}
}

// pickCovers is step 3 alone, where all candidates are supersets of a set.
func (s *supersets) pickCovers(set Set) {
	found, proven, covers := s.found, s.proven, s.covers
	for _, w := range s.nonzero {
		var provers uint64 // covers, though they may have proven themselves
		for x := found[w] & s.mayHaveAbove[w] &^ proven[w]; x != 0; x &= (x - 1) &^ proven[w] {
			provers |= x & -x
			s.proveAbove(lowBit(w, x), set, wantCovers)
		}
		for x := found[w]&^proven[w] | provers; x != 0; x &= x - 1 {
			covers = append(covers, lowBit(w, x))
		}
	}
	s.covers = covers
}

// shortSet is the most elements that the filter of step 1 takes at once.
const shortSet = 64

// start makes the candidates for set i (step 1), and reports whether all of them are known to be supersets.
func (s *supersets) start(i int32) (exact bool) {
	for _, w := range s.nonzero {
		s.found[w] = 0
	}
	s.nonzero, s.covers = s.nonzero[:0], s.covers[:0]
	if int(i) >= len(s.larger) {
		return true
	}
	// Take the holders of one element. That is exact if they are known to hold the others.
	set, from := s.sets[i], s.larger[i]
	var first int32
	switch {
	case set.Len() == 0:
		s.add(sequence(int(from), len(s.sets)))
		return true
	case s.isPrincipal(i):
		first, exact = s.principal[i], true
	case s.holderSets != nil:
		first, exact = s.rarest[i], set.Len() == 1
	default:
		first, exact = set.first(), set.Len() == 1
	}

	// Keep the larger ones, and filter them: a list by signatures, and a vector by the holders of more elements.
	words := s.holderWords(first)
	if words == nil {
		if holders := s.holderSets[first].list(); exact {
			s.add(seek(holders, from))
		} else {
			s.add(s.matching(holders, from, s.signatures[i]))
		}
		return exact
	}
	lo := int(from / wordBits)
	if lo >= len(words) {
		return true
	}
	found := s.found[lo:len(words)]
	copy(found, words[lo:])
	found[0] &^= bit(from) - 1
	if !exact && s.holderSets == nil {
		exact = s.filterByBits(set, lo)
	} else if !exact {
		exact = s.filterBySets(set, lo, len(words))
	}
	s.nonzero = s.nonzero[:long.listNonzero(s.nonzero[:cap(s.nonzero)], found, int32(lo))]
	return exact
}

// filterByBits keeps the candidates, from word lo on, that hold the elements of a set. It goes on with the next
// few as long as that drops enough candidates, and reports whether it has taken all.
func (s *supersets) filterByBits(set Set, lo int) (all bool) {
	found, holders := s.found[lo:], s.holderBits
	if !set.dense || set.Len() <= shortSet {
		elements := set.membersIn(&s.list)
		long.meetRows(found, holders.words[lo:], holders.stride, elements[:min(len(elements), shortSet)], false)
		return len(elements) <= shortSet
	}
	const wordsPerTest = 32 // a round over so many words costs as much as a test that fails
	for w, words, left := 0, set.words(), math.MaxInt; w < len(words); {
		elements := s.list[:0]
		for ; w < len(words) && len(elements) < shortSet/2; w++ {
			for x := words[w]; x != 0; x &= x - 1 {
				elements = append(elements, lowBit(w, x))
			}
		}
		s.list = elements
		long.meetRows(found, holders.words[lo:], holders.stride, elements, false)
		before := left
		left = long.countCommonBits(found, found)
		if left == 0 || before-left <= len(found)/wordsPerTest {
			return left == 0 || w == len(words)
		}
	}
	return true
}

// filterBySets is filterByBits for the words from lo up to hi, and those of the first elements whose holders are dense.
func (s *supersets) filterBySets(set Set, lo, hi int) (all bool) {
	elements := set.membersIn(&s.list)
	all = len(elements) <= shortSet
	for _, e := range elements[:min(len(elements), shortSet)] {
		words := s.holderSets[e].words()
		if words == nil {
			all = false
			continue
		}
		end := max(lo, min(hi, len(words)))
		clear(s.found[end:hi])
		hi, words = end, words[min(lo, len(words)):]
		if long.andFour(s.found[lo:hi], words, words, words, words) == 0 {
			return true
		}
	}
	return all
}

// matching returns the sets of an ascending list, from one on, whose signatures include a given one.
func (s *supersets) matching(list []int32, from int32, signature uint64) []int32 {
	s.list = slices.Grow(s.list[:0], len(list))
	kept, signatures, n := s.list[:len(list)], s.signatures, len(list)
	for at := len(list) - 1; at >= 0 && list[at] >= from; at-- {
		if j := list[at]; signatures[j]&signature == signature {
			n--
			kept[n] = j
		}
	}
	return kept[n:]
}

// add adds an ascending list of candidates that lie past the nonzero words.
func (s *supersets) add(list []int32) {
	found, nonzero, n := s.found, s.nonzero[:cap(s.nonzero)], len(s.nonzero)
	last, x := int32(-1), uint64(0) // the latest word, which is quicker to keep than to read back
	for _, j := range list {
		w := j >> 6
		isNew := oneIf(w != last)
		x = x&uint64(int64(isNew-1)) | bit(j)
		found[w], nonzero[n] = x, w
		last, n = w, n+isNew
	}
	s.nonzero = nonzero[:n]
}

// eliminate drops the candidates that lack an element, from nonzero word at on. It leaves some to be tested where
// that is quicker.
func (s *supersets) eliminate(at int, e int32) {
	found, nonzero := s.found, s.nonzero[at:]
	if words := s.holderWords(e); words != nil {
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
	holders := s.holderSets[e]
	const holdersPerWord = 16 // beyond that, going through the list costs more than the tests that it saves
	if holders.Len() > holdersPerWord*len(nonzero) {
		if found[nonzero[0]] == 0 { // the caller has dropped the one candidate that it tested
			s.nonzero = append(s.nonzero[:at], nonzero[1:]...)
		}
		return
	}
	kept := s.list[:0]
	for _, j := range seek(holders.list(), nonzero[0]*64) {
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

// proveAbove marks the candidates that include set j, given some elements that all are known to hold.
// If the supersets of j are not stored, it finds them again where covers are wanted.
func (s *supersets) proveAbove(j int32, held Set, wanted want) {
	proven, header := s.proven, s.above[j].Load()
	switch {
	case header == &noSupersets:
	case header == &byHolders:
		s.proveByHolders(j, held)
	case header != nil && *header&isPlaced == 0:
		above := sliceAt(header, *header)[1:]
		long.orWords(proven[j/wordBits:][:len(above)], above)
	case header != nil:
		for above := sliceAt(header, *header&^isPlaced)[1:]; len(above) >= 2; above = above[2:] {
			proven[above[0]] |= above[1]
		}
	case wanted == wantCovers:
		if s.spare == nil {
			s.spare = s.newSupersets()
		}
		s.r.check()
		s.spare.find(j, wantAll)
		for _, w := range s.spare.nonzero {
			proven[w] |= s.spare.found[w]
		}
	}
}

// proveByHolders is proveAbove for a set that is principal, or is short and has plain vectors for holders.
func (s *supersets) proveByHolders(j int32, held Set) {
	lo, hi := int(j/wordBits), int(s.nonzero[len(s.nonzero)-1])+1
	if s.isPrincipal(j) {
		if words := s.holderWords(s.principal[j]); words != nil {
			hi = min(hi, len(words))
			long.orWords(s.proven[lo:hi], words[lo:hi])
		} else {
			setBits(s.proven, s.holderSets[s.principal[j]].list())
		}
		return
	}
	s.list = s.sets[j].appendOutside(s.list[:0], held)
	long.meetRows(s.proven[lo:hi], s.holderBits.words[lo:], s.holderBits.stride, s.list, true)
}

// The supersets of a set are stored as words, of which the first is the number of all. The others are a vector, less
// the words before that of the set itself. With the flag isPlaced they are only those that are not zero, each after its place.
const isPlaced = 1 << 32

// The addresses of these two stand for supersets that need no words.
var noSupersets, byHolders uint64

// store keeps the supersets found for set i, if there is room.
func (s *supersets) store(i int32) {
	if len(s.nonzero) == 0 {
		if int(i) < len(s.above) {
			s.above[i].Store(&noSupersets)
		}
		return
	}
	// In a vector, words that are zero cost little time. They cost memory, though, unless it is there anyway.
	// Supersets that fill fewer words than the set has elements are quicker to read than to find again.
	const wordsPerNonzero, sharedWordsPerNonzero = 2, 32
	lo, hi := int(i/wordBits), int(s.nonzero[len(s.nonzero)-1])+1
	var above []uint64
	switch {
	case s.isPrincipal(i), s.holderSets == nil && s.sets[i].Len() <= min(shortSet, len(s.nonzero)) && len(s.found)-lo <= sharedWordsPerNonzero*len(s.nonzero):
		s.above[i].Store(&byHolders)
		return
	case s.room.Load() <= 0:
		return
	case hi-lo <= wordsPerNonzero*len(s.nonzero):
		above = s.stored.take(1+hi-lo, s.takeRoom)
		above[0] = uint64(len(above))
		copy(above[1:], s.found[lo:])
	default:
		above = s.stored.take(1+2*len(s.nonzero), s.takeRoom)
		above[0] = uint64(len(above)) | isPlaced
		for at, w := range s.nonzero {
			above[1+2*at], above[2+2*at] = uint64(w), s.found[w]
		}
	}
	s.above[i].Store(&above[0])
}

func (o *inclusion) takeRoom(bytes int64) {
	o.room.Add(-bytes)
	o.r.reserve(bytes)
}

// foundWith returns the supersets found, and set i, which comes before them.
func (s *supersets) foundWith(i int32) Set {
	// Count first, to make the set in its final form at once.
	n, words := 1, wordsFor(i+1)
	for _, w := range s.nonzero {
		n, words = n+bits.OnesCount64(s.found[w]), int(w)+1
	}
	if isDense(n, words) {
		dense := s.arena.words.take(words, s.arena.charge)
		copy(dense, s.found)
		setBit(dense, i)
		return denseSet(dense, n)
	}
	list := append(s.arena.lists.take(n, s.arena.charge)[:0], i)
	for _, w := range s.nonzero {
		for x := s.found[w]; x != 0; x &= x - 1 {
			list = append(list, lowBit(w, x))
		}
	}
	return sparseSet(list)
}

// Finding a few supersets of each set takes far less than their whole order. That is enough to tell two things.
type extremeKind int

const (
	maximalSets     extremeKind = iota // have no proper superset
	irreducibleSets                    // are less than the intersection of their proper supersets
)

// extremes tells the sets of a kind among some, which may repeat. Members are below width. It answers for each class of
// equal sets, and also returns the class of each set.
func (m matrix) extremes(r *run, width int, kind extremeKind) (isExtreme []bool, class []int32) {
	sets, class := m.distinctBySize(r)
	if len(sets) > leastSortedFamily*wordsFor(width) && sets.suitsBits(width) && sets[0].Len() < sets[len(sets)-1].Len() {
		f, place := newSortedFamily(r, sets, width)
		return f.findExtremes(kind), translate(class, place)
	}
	return newInclusion(r, sets, width).findExtremes(kind), class
}

// An excess is what the supersets of a set have in common beyond it, as far as they are known.
type excess struct {
	kind     extremeKind
	set      Set
	elements shrinkingSet // empty until the first superset
	settled  bool         // the set is not of the kind
}

// reset begins with a set. One that has all of so many elements is the intersection of no sets.
func (x *excess) reset(set Set, width int) {
	x.set, x.elements, x.settled = set, x.elements[:0], x.kind == irreducibleSets && set.Len() == width
}

// meet takes in a proper superset, and reports whether that settles the question.
func (x *excess) meet(superset Set) (settled bool) {
	if len(x.elements) > 0 {
		x.elements.keep(superset)
	} else if x.kind == irreducibleSets {
		x.elements.reset(superset)
		x.elements.subtract(x.set)
	}
	x.settled = len(x.elements) == 0
	return x.settled
}

// A sortedFamily is many distinct sets that are not very sparse, arranged so that most pairs need no look.
//
// Elements are renumbered with the rarest first, and the sets are sorted as by Set.compare. So supersets come before
// their subsets, and sets that start alike stand together. That helps twice: the holders of the first elements fill
// few words, and a run of sets shares the candidates that hold their common start.
type sortedFamily struct {
	r       *run
	sets    matrix
	width   int
	holders bitMatrix // for each element, the sets that hold it
}

// newSortedFamily takes distinct sets of indexes below width. It also returns the place of each.
func newSortedFamily(r *run, sets matrix, width int) (f *sortedFamily, place []int32) {
	holders, counts := transposeBits(r, len(sets), width, sets.fillBlocks), allocate[int32](r, width)
	for e := range width {
		counts[e] = int32(long.countCommonBits(holders.row(e), holders.row(e)))
	}
	sets = holders.transposePicked(r, group(r, counts, len(sets)+1).items, len(sets))
	sorted := sets.sortBy(r, allocate[int32](r, len(sets)), width)
	sets = sets.pick(r, sorted)
	return &sortedFamily{r, sets, width, transposeBits(r, len(sets), width, sets.fillBlocks)}, positions(sorted, len(sorted))
}

func (f *sortedFamily) findExtremes(kind extremeKind) []bool {
	isExtreme := allocate[bool](f.r, len(f.sets))
	f.r.each("", len(f.sets), cheapGrain, func() func(int) {
		s := &sortedSearch{sortedFamily: f, excess: excess{kind: kind}}
		s.holding[0].reset(span(0, len(f.sets)))
		return func(i int) { isExtreme[i] = s.isExtreme(i) }
	})
	return isExtreme
}

// A sortedSearch is one worker on a sortedFamily.
type sortedSearch struct {
	*sortedFamily
	excess     excess
	prefix     []int32                     // the first elements of the last set
	holding    [maxPrefix + 1]shrinkingSet // for each number of those, the sets that hold so many
	candidates shrinkingSet
	elements   []int32 // scratch
}

// maxPrefix bounds the work on a prefix. Where sets share more, they mostly include each other.
const maxPrefix = 64

func (s *sortedSearch) isExtreme(i int) bool {
	s.excess.reset(s.sets[i], s.width)
	elements := s.sets[i].firstMembers(2*maxPrefix, &s.elements)
	depth := s.followPrefix(i, elements)

	// The candidates are the earlier sets that hold the prefix. Set i holds it too, so its word is among those.
	holding := s.holding[depth]
	own, _ := slices.BinarySearchFunc(holding, int32(i/wordBits), func(w placedWord, at int32) int { return int(w.at - at) })
	// Take them in ever larger batches, the nearest first, as a set with many supersets is soon settled.
	const firstBatch, largestBatch = 16, 256 // words
	for end, batch := own+1, firstBatch; end > 0 && !s.excess.settled; end, batch = end-batch, min(2*batch, largestBatch) {
		s.candidates = append(s.candidates[:0], holding[max(end-batch, 0):end]...)
		if end > own {
			s.candidates[len(s.candidates)-1].bits &= bit(i) - 1
		}
		s.keepHolders(&s.candidates, elements[depth:])
		s.meetCandidates(len(elements) == s.sets[i].Len())
	}
	return !s.excess.settled
}

// followPrefix makes the prefix those first elements of set i that it shares with enough sets, and returns their number.
func (s *sortedSearch) followPrefix(i int, elements []int32) (depth int) {
	const leastSharers = 8
	for depth < min(len(s.prefix), len(elements)) && s.prefix[depth] == elements[depth] {
		depth++
	}
	s.prefix = s.prefix[:depth]
	unshared := s.sets[i].firstOutside(s.sets[min(i+leastSharers, len(s.sets)-1)])
	for ; depth < min(len(elements), maxPrefix) && elements[depth] < unshared; depth++ {
		s.prefix = append(s.prefix, elements[depth])
		s.holding[depth+1] = append(s.holding[depth+1][:0], s.holding[depth]...)
		s.keepHolders(&s.holding[depth+1], elements[depth:depth+1])
	}
	return depth
}

// keepHolders keeps of some sets those that hold all the elements, and drops the words that have none left.
func (s *sortedSearch) keepHolders(sets *shrinkingSet, elements []int32) {
	for ; len(elements) > 0 && len(*sets) > 0; elements = elements[min(4, len(elements)):] {
		holders := func(at int) []uint64 { return s.holders.row(int(elements[min(at, len(elements)-1)])) }
		sets.keepFour(holders(0), holders(1), holders(2), holders(3))
	}
}

// meetCandidates shows the excess those candidates that are supersets, as far as they make it less.
// The flag tells that all are supersets.
func (s *sortedSearch) meetCandidates(exact bool) {
	// Any superset will do at first. Then look for one that lacks each element of the excess in turn.
	for e := s.excess.elements.next(0); len(s.candidates) > 0 && !s.excess.settled; {
		j := s.lastCandidate(e)
		if j >= 0 && !exact {
			if lacked := s.excess.set.firstOutside(s.sets[j]); lacked >= 0 {
				s.keepHolders(&s.candidates, []int32{lacked})
				continue
			}
		}
		if j >= 0 {
			s.excess.meet(s.sets[j])
		}
		if e = s.excess.elements.next(e + 1); e < 0 {
			return
		}
	}
}

// lastCandidate returns the last candidate that lacks an element, unless that is -1. It returns -1 if there is none.
func (s *sortedSearch) lastCandidate(lacking int32) int32 {
	for _, w := range slices.Backward(s.candidates) {
		if lacking >= 0 {
			w.bits &^= s.holders.row(int(lacking))[w.at]
		}
		if w.bits != 0 {
			return w.at*wordBits + int32(bits.Len64(w.bits)) - 1
		}
	}
	return -1
}
