package fca

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// This file builds a lattice from the tree of its search (cbo.go), and finds the covers without a look at the context.
//
// Write c+m for the concept that results from adding attribute m to concept c and closing. Call that an edge
// from c, by m, to the target c+m. The lower covers of c are the targets that lie below no other target (Lindig,
// "Fast Concept Analysis"). So we need the edges of each concept:
//
//  1. Record the tree. Each node gets an edge for each of its open attributes. Where the search accepted
//     the extension, the target is a child. Where it refused, only the witness is known so far.
//  2. Resolve the refused edges. If c+m has the witness w, then c+m = (c+w)+m.
//  3. Walk down the tree, and hand each child the edges for its blocked attributes. If c is the child p+j,
//     and m is blocked for c, then c+m = (p+m)+j. The walk has the edge from p to p+m already, and j is
//     open to p+m, unless that has it, as attributes later than j generate p+m. So the tree has the second
//     edge, and each new edge takes one look-up.
//  4. At each node of the walk, pick the covers from the targets.
//
// For an iceberg, edges to targets with too little support are simply missing throughout.
// Attributes are named by their ranks. "Below" means with a larger intent in the searched context, which may be
// the dual, and "under" means in the subtree. Nearly nothing here holds a pointer, so the collector has little to do.

// buildLattice returns the order of the concepts that have at least minSupport objects.
func buildLattice(r *run, k incidence, minSupport int) *order {
	defer func(advice string) { r.advice = advice }(r.advice)
	r.advice = "try an Iceberg with a higher support, the AOC-poset, or the stream Context.Concepts"

	c := newConceptSearch(r, k, minSupport, true)
	t, n := newSearchTree(c, !c.dual && k.width() <= lowLimit)
	hasRoot := len(t.blocks) > 0

	// The search leaves out the concept that has no objects in it. That covers those that have nothing else below them.
	intent, support, hasEmpty := t.emptyConcept()
	var emptyID int32
	if hasEmpty {
		emptyID = t.addEmptyConcept(intent, support)
		n++
	}
	r.checkLimit(int64(n), "concepts")
	o := t.numberConcepts(n)
	var lowest []int32
	if hasEmpty {
		lowest = []int32{t.node(emptyID).number}
	}

	covers := &pooledLists{spans: allocate[poolSpan](r, n)}
	if hasRoot {
		t.findCovers(covers, lowest)
	}
	o.setCovers(covers, t.dual)
	ofObject := func() []int32 {
		intents := buildMatrix(unbounded(), o.len(), func(_ *arena, c int) Set { return o.intents.at(c) })
		return intents.find(unbounded(), k.rows(nil))
	}
	o.setLabels(ofObject, func() []int32 { return firstHolders(o.intents, k.width()) })
	return o
}

// firstHolders returns the first intent that has each attribute, or -1.
// In a lattice or an iceberg, its concept introduces the attribute.
func firstHolders(intents setList, width int) []int32 {
	first := slices.Repeat([]int32{-1}, width)
	seen := make([]uint64, wordsFor(width))
	for c := range intents.len() {
		intent := intents.at(c)
		if intent.firstClear(seen) < 0 { // as for nearly all
			continue
		}
		for m := range intent.All() {
			if first[m] < 0 {
				first[m] = int32(c)
			}
		}
		intent.addTo(seen)
	}
	return first
}

// A searchTree holds all concepts of a complete search. A node's id is its place in the blocks. The top has id 0.
type searchTree struct {
	*conceptSearch
	ranks  []int32 // of each attribute
	blocks []*treeBlock
	adding sync.Mutex // guards blocks and intents during the search
	edges  pool[treeEdge]

	// In a narrow tree, a lowSet has each attribute at its own number, and so is the whole intent. In any other it has
	// each low rank at that number, and the intents are kept beside the blocks.
	narrow  bool
	intents []*[blockSize]Set
	lowOf   [lowLimit + 1]lowSet // each low rank alone; then nothing, for the high ones
	rankAt  [lowLimit]int32      // the rank at each bit of a lowSet
	before  [lowLimit + 1]lowSet // the ranks before each low one; then all
}

// A treeNode is what the walk needs of a concept, in half a cache line.
type treeNode struct {
	low       lowSet   // of the intent
	edges     poolSpan // one for each open attribute that leaves enough support, by rank
	number    int32    // its id at first; then the concept's number in the order, or -1 if it is not wanted
	highCount int32    // the attributes of the intent that are not low
}

// A treeEdge leads from a concept c to c+m.
type treeEdge struct {
	key    int32 // twice the rank of m, plus 1 if the search refused the edge
	target int32 // a node's id; for a refused edge until it is resolved, ^w for the rank w of the witness
}

func (e treeEdge) rank() int32 { return e.key >> 1 }

func (e treeEdge) isRefused() bool { return e.key&1 != 0 }

// A lowSet is a set of the attributes whose ranks are low: below lowLimit. Those occur most, so it
// answers most questions about an intent. It is no array, as the compiler keeps those out of registers.
type lowSet struct{ lo, hi uint64 }

const lowLimit = 2 * wordBits

func (s lowSet) or(t lowSet) lowSet    { return lowSet{s.lo | t.lo, s.hi | t.hi} }
func (s lowSet) and(t lowSet) lowSet   { return lowSet{s.lo & t.lo, s.hi & t.hi} }
func (s lowSet) minus(t lowSet) lowSet { return lowSet{s.lo &^ t.lo, s.hi &^ t.hi} }
func (s lowSet) meets(t lowSet) bool   { return s.lo&t.lo|s.hi&t.hi != 0 }
func (s lowSet) count() int32          { return int32(bits.OnesCount64(s.lo) + bits.OnesCount64(s.hi)) }

// lowIndex returns the place of a rank in searchTree.lowOf and searchTree.before.
func lowIndex(rank int32) uint32 { return min(uint32(rank), lowLimit) }

// Nodes are made in blocks, so that workers seldom need the lock. Each worker's last block may not be full.
const (
	blockBits = 8
	blockSize = 1 << blockBits
)

type treeBlock struct {
	nodes   [blockSize]treeNode
	origins [blockSize]treeOrigin
}

// A treeOrigin is what the search found besides.
type treeOrigin struct {
	parent   int32
	coreRank int32 // of the attribute that extended the parent; the earlier ranks are open
	weight   int32 // one more than the support; 0 marks an unused place
}

func (t *searchTree) node(id int32) *treeNode {
	return &t.blocks[id>>blockBits].nodes[id&(blockSize-1)]
}

func (t *searchTree) origin(id int32) *treeOrigin {
	return &t.blocks[id>>blockBits].origins[id&(blockSize-1)]
}

// concept returns the intent and support of a node in the search, unless the tree is narrow.
func (t *searchTree) concept(id int32) (Set, int32) { return t.intent(id), t.origin(id).weight - 1 }

func (t *searchTree) intent(id int32) Set { return t.intents[id>>blockBits][id&(blockSize-1)] }

// len returns the end of the ids.
func (t *searchTree) len() int { return len(t.blocks) * blockSize }

// laterBytes is about what each concept will need after the search. It is counted during the search,
// so that a lattice that cannot be finished fails early.
const laterBytes = 80

// newSearchTree carries out the search (step 1). It also returns how many of the concepts are wanted.
func newSearchTree(c *conceptSearch, narrow bool) (t *searchTree, wanted int) {
	t = &searchTree{conceptSearch: c, ranks: positions(c.ranked, c.k.width()), narrow: narrow}
	for rank := range int32(lowLimit) {
		if int(rank) < len(c.ranked) {
			place := rank
			if narrow {
				place = c.ranked[rank]
			}
			setBit(sliceAt(&t.lowOf[rank].lo, 2), place)
			t.rankAt[place] = rank
		}
		t.before[rank+1] = t.before[rank].or(t.lowOf[rank])
	}
	n := t.run(func(w *walker[*searcher]) visitor { return &treeVisitor{searchTree: t, walker: w, arena: c.r.arena()} })
	c.r.reserve(-int64(t.len()) * laterBytes)
	return t, int(n)
}

// A treeVisitor is one worker that adds to a searchTree.
type treeVisitor struct {
	*searchTree
	walker     *walker[*searcher]
	arena      *arena
	edgeWriter poolWriter[treeEdge]
	block      *treeBlock
	ownIntents *[blockSize]Set
	nextID     int32
}

func (v *treeVisitor) found(parent conceptHandle, slot int, j int32, added []int32, support int32) conceptHandle {
	if v.nextID%blockSize == 0 {
		v.newBlock()
	}
	id, at := v.nextID, v.nextID&(blockSize-1)
	v.nextID++
	n, origin := treeNode{number: id}, treeOrigin{coreRank: int32(len(v.ranked)), weight: support + 1} // everything is open to the top
	if p := parent.node; p != nil {
		n.low, n.highCount, origin.parent, origin.coreRank = p.low, p.highCount, p.number, v.ranks[j]
		v.edges.at(p.edges)[slot] = treeEdge{2 * origin.coreRank, id}
	}
	for _, m := range added {
		n.low = n.low.or(v.lowOf[lowIndex(v.ranks[m])])
		n.highCount += int32(oneIf(v.ranks[m] >= lowLimit))
	}
	v.block.nodes[at], v.block.origins[at] = n, origin
	var intent Set
	if !v.narrow {
		intent = v.arena.extend(parent.intent, added)
		v.ownIntents[at] = intent
	}
	v.walker.count += int64(oneIf(v.supportOf(intent, support) >= v.wanted))
	return conceptHandle{intent, &v.block.nodes[at]}
}

func (v *treeVisitor) newBlock() {
	v.r.reserve(sizeOf[treeBlock]() + blockSize*laterBytes)
	v.block = new(treeBlock)
	if !v.narrow {
		v.ownIntents = (*[blockSize]Set)(newMatrix(v.r, blockSize))
	}
	v.adding.Lock()
	defer v.adding.Unlock()
	if len(v.blocks) == maxIndex/blockSize {
		v.r.failLimit("there are more than 2³¹ concepts")
	}
	v.nextID = int32(v.len())
	v.blocks, v.intents = append(v.blocks, v.block), append(v.intents, v.ownIntents)
}

func (v *treeVisitor) opened(concept conceptHandle, extensions int) {
	_, concept.node.edges = v.edgeWriter.take(v.r, &v.edges, extensions)
}

func (v *treeVisitor) refused(parent conceptHandle, slot int, j, witness int32) {
	v.edges.at(parent.node.edges)[slot] = treeEdge{2*v.ranks[j] + 1, ^v.ranks[witness]}
}

// addEmptyConcept gives a node with no edges to the concept that has no objects in the search, and returns its id.
// It takes the intent and support in the context.
func (t *searchTree) addEmptyConcept(intent Set, support int) int32 {
	v := &treeVisitor{searchTree: t}
	v.newBlock()
	if t.narrow {
		intent.addTo(sliceAt(&v.block.nodes[0].low.lo, 2))
	} else if t.dual {
		v.ownIntents[0] = span(0, support)
	} else {
		v.ownIntents[0] = intent
	}
	v.block.origins[0].weight = 1
	return v.nextID
}

// numberConcepts puts the n wanted concepts in order, and gives each node its number. It goes through the nodes
// only in the order of their memory.
func (t *searchTree) numberConcepts(n int) *order {
	// What is not wanted has no weight, and so comes last.
	r, weights, width := t.r, allocate[int32](t.r, t.len()), t.k.width()
	var lows lowSets
	var sets matrix
	var intents storedSetList
	if t.narrow {
		lows = allocate[lowSet](r, t.len())
		intents = lows
	} else {
		sets = newMatrix(r, t.len())
		intents = sets
	}
	blocksPerBatch := costlyGrain
	if t.dual { // each intent must be derived
		width, blocksPerBatch = t.k.height(), 1
	}
	r.each("", len(t.blocks), blocksPerBatch, func() func(int) {
		return func(b int) {
			for at := range blockSize {
				id, weight := b*blockSize+at, t.blocks[b].origins[at].weight
				switch {
				case t.narrow:
					lows[id], weights[id] = t.blocks[b].nodes[at].low, weight
				case !t.dual:
					sets[id], weights[id] = t.intents[b][at], weight
				case weight > 0 && t.intents[b][at].Len() >= t.wanted: // what the search took for the intent is the extent
					r.check()
					sets[id], weights[id] = t.intentOf(t.intents[b][at], weight-1), t.intents[b][at].size+1
					r.reserve(sets[id].bytes())
				}
			}
		}
	})
	ids := sortSets(r, intents, weights, width)[:n]

	// Once a weight is read, its place takes ^number. The weight 0 of what is not wanted then reads as -1.
	support := allocate[int32](r, n)
	r.eachRange(n, func(lo, hi int) {
		for c := lo; c < hi; c++ {
			support[c], weights[ids[c]] = weights[ids[c]]-1, ^int32(c)
		}
	})
	r.eachRange(t.len(), func(lo, hi int) {
		for id := lo; id < hi; id++ {
			t.node(int32(id)).number = ^weights[id]
		}
	})
	return orderOf(pickedSets{intents, ids}, support)
}

// lowSets is the intents of a narrow tree, as a setList.
type lowSets []lowSet

func (l lowSets) len() int { return len(l) }

func (l lowSets) at(i int) Set { return setOfWords(sliceAt(&l[i].lo, 2)) }

func (l lowSets) bytes() int64 { return bytesOf(l) }

// pickedSets is the sets at some indexes of a list, without a copy.
type pickedSets struct {
	from    storedSetList
	indexes []int32
}

func (p pickedSets) len() int { return len(p.indexes) }

func (p pickedSets) at(i int) Set { return p.from.at(int(p.indexes[i])) }

func (p pickedSets) bytes() int64 { return p.from.bytes() + bytesOf(p.indexes) }

// resolveEdges finds the targets of the edges that the search refused (step 2). c+m needs c+w, by a later rank,
// and then the edge by m from there, which has a larger intent; so the recursion ends. Those edges are resolved on
// demand, but they are mostly of later nodes, so going backwards keeps it short.
func (t *searchTree) resolveEdges() {
	const blocksPerBatch, mostCached = 4, 4096 // the cache is to fit the processor's own
	t.r.each("", len(t.blocks), blocksPerBatch, func() func(int) {
		s := &edgeResolver{searchTree: t, cache: make([]cachedEdge, min(t.len(), mostCached))}
		return func(done int) {
			first := int32(len(t.blocks)-1-done) * blockSize
			for id := first + blockSize - 1; id >= first; id-- {
				edges := t.edges.at(t.node(id).edges)
				for at := len(edges) - 1; at >= 0; at-- {
					s.resolve(id, &edges[at])
				}
			}
		}
	})
}

// An edgeResolver is one worker of resolveEdges. Two may resolve the same edge at once, with the same result.
type edgeResolver struct {
	*searchTree
	cache []cachedEdge // of edges by blocked attributes, which the tree has no place for; a new one evicts an old one
}

type cachedEdge struct{ from, rank, target int32 }

// resolve returns the target of an edge of a node.
func (s *edgeResolver) resolve(id int32, edge *treeEdge) int32 {
	target := atomic.LoadInt32(&edge.target)
	if target < 0 {
		witness := ^target
		target = s.plus(s.plus(id, witness), edge.key>>1)
		atomic.StoreInt32(&edge.target, target)
	}
	return target
}

// plus returns c+m, given the id of c and the rank of m. It must have enough support.
func (s *edgeResolver) plus(id, rank int32) int32 {
	n := s.node(id)
	if n.low.meets(s.lowOf[lowIndex(rank)]) {
		return id
	}
	origin := s.origin(id)
	if rank <= origin.coreRank {
		// Then c has an edge by the attribute, unless it has the attribute itself.
		edges := s.edges.at(n.edges)
		const few = 8 // not worth a binary search
		for len(edges) > few {
			if half := len(edges) / 2; edges[half].key>>1 <= rank {
				edges = edges[half:]
			} else {
				edges = edges[:half]
			}
		}
		for at := range edges {
			if edges[at].key>>1 == rank {
				return s.resolve(id, &edges[at])
			}
		}
		return id
	}
	// It is blocked, so go by way of the parent, as in step 3. The hash multiplies by two large odd numbers,
	// and is scaled to the length of the cache.
	hash := uint32(id)*0x9e3779b1 + uint32(rank)*0x85ebca6b
	cached := &s.cache[uint64(hash)*uint64(len(s.cache))>>32]
	if cached.from != id || cached.rank != rank {
		target := s.plus(s.plus(origin.parent, rank), origin.coreRank)
		*cached = cachedEdge{id, rank, target}
	}
	return cached.target
}

// findCovers stores the lower covers in the search of each wanted concept (steps 2 to 4). One with no edge gets lowest.
func (t *searchTree) findCovers(covers *pooledLists, lowest []int32) {
	t.resolveEdges()
	newFinder := func(w *walker[*coverFinder]) *coverFinder {
		f := &coverFinder{searchTree: t, walker: w, work: t.r.meter(), covers: covers, lowest: lowest, childAt: allocate[int32](t.r, len(t.ranked))}
		if len(t.ranked) > lowLimit {
			f.arrivals = allocate[int32](t.r, t.len())
		}
		return f
	}
	walkTree(t.r, "covers", newFinder, func(f *coverFinder) { f.enter(0, nil, lowSet{}) })
}

// A coverFinder is one worker of the walk down the tree.
type coverFinder struct {
	*searchTree
	walker *walker[*coverFinder]
	work   meter // for the loops over one node
	covers *pooledLists
	writer poolWriter[int32]
	lowest []int32

	// Of the present concept.
	highCount int32
	childBits lowSet     // the low attributes that lead to its children
	kept      []treeEdge // the open ones first
	found     []int32    // the numbers of its covers

	arrivals   []int32      // for each node, how many kept edges have been seen to lead to it; zero between uses
	childAt    []int32      // for each rank, one more than the place of the child that it leads to; zero between uses
	onward     [][]treeEdge // for each kept edge, the edges from its target
	prefetched int32        // a sum that nobody reads, so that the compiler keeps the loads behind it
	list       []int32
	arena      arena
	free       []*coverFork
}

// A coverFork is the children of a concept in the tree, with what they inherit from it.
type coverFork struct {
	children  []treeEdge
	inherited [][]treeEdge // first a list that nobody reads; then for each child, its edges by blocked attributes
	kept      lowSet       // the attributes of the concept's kept edges
	bytes     int64        // that are counted for inherited
}

func (c *coverFork) visit(f *coverFinder, i int) {
	child := c.children[i]
	f.enter(child.target, c.inherited[i+1], c.kept.minus(f.before[lowIndex(child.rank()+1)]))
}

// enter finds the covers of a concept, and of all under it in the tree. Blocked has the low attributes
// of the inherited edges, and maybe some that are too rare to be in any target.
//
// Most edges are of no use. Let c+m have m', which is blocked or later than m. Then c+m is c+m' or lies below it,
// so the edge by m shows no cover that the edge by m' does not. That holds too for every node under c to which m is
// blocked, as none of them has m'. So the edge by m is dropped for good, if that by m' is still kept. That drops
// every refused edge, and of the inherited ones all but one to each highest target. Only low ranks take part.
func (f *coverFinder) enter(id int32, inherited []treeEdge, blocked lowSet) {
	const passes = 4 // over the edges, here and in the functions below
	n := f.node(id)
	open := f.edges.at(n.edges)
	f.walker.spend(nodeWork + passes*(len(open)+len(inherited)))
	f.kept = resize(f.r, f.kept, len(open)+len(inherited))
	f.found = resize(f.r, f.found, len(f.kept))[:0]
	f.highCount = n.highCount
	openCount := f.keepOpen(open)
	copy(f.kept[openCount:], inherited)
	f.kept = f.kept[:openCount+len(inherited)]
	blocked = f.pickCovers(blocked)
	if n.number >= 0 { // else it is not wanted; whatever lies below a wanted concept is wanted too
		if f.arrivals != nil {
			f.pickHighCovers(f.childBits.or(blocked))
		}
		f.storeCovers(n.number)
	}
	if openCount == 0 {
		return
	}

	fork := takeFrom(&f.free)
	fork.children, fork.kept = fork.children[:0], f.childBits.or(blocked)
	for _, e := range f.kept[:openCount] {
		if !e.isRefused() {
			fork.children = append(fork.children, e)
			f.childAt[e.rank()] = int32(len(fork.children))
		}
	}
	if len(fork.children) > 0 {
		f.handDown(fork)
	}
	for _, child := range fork.children {
		f.childAt[child.rank()] = 0
	}
	// The fork now has all that the children need, so they can reuse the worker's scratch space.
	if shared := f.walker.walk(fork, 0, len(fork.children)); !shared {
		f.free = append(f.free, fork)
	} else {
		f.r.reserve(-fork.bytes) // it is left to the collector
	}
}

// keepOpen puts the open edges that are not dropped in f.kept. It returns their number.
func (f *coverFinder) keepOpen(open []treeEdge) (count int) {
	var childBits lowSet
	for _, e := range open {
		f.kept[count] = e
		count += oneIf(!e.isRefused()) | oneIf(e.rank() >= lowLimit)
	}
	for _, e := range f.kept[:count] {
		childBits = childBits.or(f.lowOf[lowIndex(e.rank())])
	}
	f.childBits = childBits
	return count
}

// pickCovers drops edges from f.kept, and returns what is left of blocked. Of the targets that add only low attributes,
// it puts the covers in f.found (step 4): those that have no kept attribute but that of their edge.
func (f *coverFinder) pickCovers(blocked lowSet) lowSet {
	edges, kept := f.kept, 0
	for _, e := range edges {
		target, own := f.node(e.target), f.lowOf[lowIndex(e.rank())]
		others := target.low.minus(own)
		if others.meets(blocked) && e.rank() < lowLimit {
			blocked = blocked.minus(own)
			continue
		}
		edges[kept] = e
		kept++
		others = others.and(f.childBits)
		count := len(f.found) // no branch: the number is written in any case
		f.found[:count+1][count] = target.number
		f.found = f.found[:count+oneIf(others.lo|others.hi|uint64(target.highCount^f.highCount) == 0)]
	}
	f.kept = f.kept[:kept]
	return blocked
}

// storeCovers keeps those that were found for a concept, in order.
func (f *coverFinder) storeCovers(number int32) {
	if len(f.found) == 0 {
		f.found = append(f.found, f.lowest...)
	}
	f.arena.sort(f.found, f.covers.len())
	list, span := f.writer.take(f.r, &f.covers.pool, len(f.found))
	copy(list, f.found)
	f.covers.spans[number] = span
}

// pickHighCovers adds the covers that add high attributes. Such a target is one if it has as many
// edges leading to it as it adds attributes. The dropped ones count on neither side: a target that
// adds one adds a kept one that it implies, and if that leads to the target, so does the dropped one.
func (f *coverFinder) pickHighCovers(keptBits lowSet) {
	counted := f.list[:0] // the targets whose arrivals must be cleared
	for _, e := range f.kept {
		target := f.node(e.target)
		if target.highCount == f.highCount {
			continue
		}
		missing := target.highCount - f.highCount + target.low.and(keptBits).count() - 1
		if missing > 0 { // else this edge alone is enough, as it mostly is
			missing -= f.arrivals[e.target]
			f.arrivals[e.target]++
			counted = append(counted, e.target)
		}
		if missing == 0 {
			f.found = append(f.found, target.number)
		}
	}
	for _, id := range counted {
		f.arrivals[id] = 0
	}
	f.list = counted
}

// handDown gives the children of p their edges by blocked attributes (step 3). Each kept edge from p by some m
// gives one to each child p+j with j before m. Its target is (p+m)+j.
func (f *coverFinder) handDown(fork *coverFork) {
	fork.inherited = resize(f.r, fork.inherited, len(fork.children)+1)
	inherited := fork.inherited
	for i := range inherited {
		inherited[i] = inherited[i][:0]
	}
	kept, lastChild := f.kept[1:], fork.children[len(fork.children)-1].rank() // no child comes before the first edge
	// The targets' own edges lie all over memory. A loop that does little else fetches many at once.
	f.onward = resize(f.r, f.onward, len(kept))
	onward, sum := f.onward[:len(kept)], int32(0)
	for at, e := range kept {
		target := f.node(e.target)
		onward[at] = f.edges.at(target.edges)
		if len(onward[at]) > 0 {
			sum += onward[at][0].key
		}
		// Where p+m has j, (p+m)+j is p+m itself.
		addsOtherHigh := lastChild >= lowLimit && target.highCount-f.highCount > 1
		if addsOtherHigh || target.low.and(f.childBits).meets(f.before[lowIndex(e.rank())]) {
			f.work.spend(len(fork.children))
			f.handOn(fork, e, addsOtherHigh)
		}
	}
	// Where it lacks j, it has an edge by j, unless too few objects are left.
	for at, e := range kept {
		f.work.spend(len(onward[at]))
		handEach(inherited, f.childAt[:min(e.rank(), lastChild+1)], e.key, onward[at])
	}
	// The new targets lie all over memory too.
	blocks, bytes := f.blocks, int64(0)
	for _, edges := range inherited[1:] {
		f.work.spend(len(edges))
		bytes += bytesOf(edges)
		for _, e := range edges {
			sum += blocks[e.target>>blockBits].nodes[e.target&(blockSize-1)].number
		}
	}
	f.prefetched += sum
	if bytes > fork.bytes {
		f.r.reserve(bytes - fork.bytes)
		fork.bytes = bytes
	}
}

// handEach gives the targets of some edges to the children by the same ranks, as far as childAt goes.
// Inlined, its loop would not fit the registers.
//
//go:noinline
func handEach(inherited [][]treeEdge, childAt []int32, key int32, edges []treeEdge) {
	for _, byJ := range edges {
		j := uint(byJ.rank())
		if j >= uint(len(childAt)) {
			break
		}
		list := &inherited[childAt[j]]
		*list = append(*list, treeEdge{key, byJ.target})
	}
	inherited[0] = inherited[0][:0]
}

// handOn gives an edge as it is to the earlier children whose attributes its target has. High ones need a look at the intent.
func (f *coverFinder) handOn(fork *coverFork, e treeEdge, anyHigh bool) {
	handTo := func(j int32) {
		list := &fork.inherited[f.childAt[j]]
		*list = append(*list, e)
	}
	has := f.node(e.target).low.and(f.childBits).and(f.before[lowIndex(e.rank())])
	for ; has.lo != 0; has.lo &= has.lo - 1 {
		handTo(f.rankAt[lowBit(0, has.lo)])
	}
	for ; has.hi != 0; has.hi &= has.hi - 1 {
		handTo(f.rankAt[lowBit(1, has.hi)])
	}
	if !anyHigh || e.rank() <= lowLimit {
		return
	}
	// Go through the children or through the intent, whichever is shorter.
	intent := f.intent(e.target)
	if intent.dense && len(fork.children) < intent.Len() {
		for _, child := range fork.children {
			if j := child.rank(); lowLimit <= j && j < e.rank() && intent.has(f.ranked[j]) {
				handTo(j)
			}
		}
		return
	}
	for _, attribute := range intent.membersIn(&f.list) {
		if j := f.ranks[attribute]; lowLimit <= j && j < e.rank() && f.childAt[j] > 0 {
			handTo(j)
		}
	}
}
