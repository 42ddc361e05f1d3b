package fca

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// This file finds the covers of a lattice from the tree of its search (cbo.go), without a look at the context.
//
// Write c+m for the concept that results from adding attribute m to concept c and closing. Call that an edge
// from c, by m, to the target c+m. A target d is a lower cover of c if and only if every attribute that d has
// and c lacks leads from c to d (Lindig, "Fast Concept Analysis"). So we need all edges of each concept:
//
//  1. Record the tree. Each node gets an edge for each of its open attributes. Where the search accepted
//     the extension, the target is a child. Where it refused, only the witness is known so far.
//  2. Resolve the refused edges. If c+m has the witness w, then c+m = (c+w)+m.
//  3. Walk down the tree, and hand each child the edges for its blocked attributes. If c is the child p+j,
//     and m is blocked for c, then c+m = (p+m)+j. The walk has the edge from p to p+m already, and j is
//     open to p+m, unless that has it, as attributes later than j generate p+m. So the tree has the second
//     edge, and each new edge takes one look-up.
//  4. At each node of the walk, count the edges that lead to each target, for Lindig's test.
//
// For an iceberg, edges to targets with too little support are simply missing throughout.
// Attributes are named by their ranks. "Below" means with a larger intent in the searched context, which may be
// the dual, and "under" means in the subtree.

// buildLattice returns the order of the concepts that have at least minSupport objects.
func buildLattice(r *run, k incidence, minSupport int) *order {
	defer func(advice string) { r.advice = advice }(r.advice)
	r.advice = "try an Iceberg with a higher support, the AOC-poset, or the stream Context.Concepts"

	// Search, add the concept that the search leaves out, and put all in order. Then number leads from a node
	// of the tree to its concept's number.
	t, n := newSearchTree(newConceptSearch(r, k, minSupport, true))
	intents, support, number := t.wantedConcepts(n)
	last, lastSupport, hasLast := t.emptyConcept()
	if hasLast {
		intents, support = append(intents, last), append(support, int32(lastSupport))
	}
	r.checkLimit(int64(len(intents)), "concepts")
	o, numberAt := newOrder(r, intents, k.width(), support)
	renumber(number, numberAt)

	// The concept that has no objects in the search covers those that have nothing else below them.
	var lowest Set
	if hasLast {
		lowest = setOfList(slices.Clone(numberAt[n:]))
	}
	o.setCovers(t.findCovers(o, number, lowest), t.dual)
	o.setLabels(func() []int32 { return o.intents.find(unbounded(), k.rows(nil)) }, func() []int32 { return firstHolders(o.intents, k.width()) })
	return o
}

// wantedConcepts returns the n concepts that have enough support, and the place of each node among them, or -1.
func (t *searchTree) wantedConcepts(n int) (intents matrix, support, place []int32) {
	intents, support = newMatrix(t.r, n+1)[:0], allocate[int32](t.r, n+1)[:0] // with room for the empty concept
	place = allocate[int32](t.r, len(t.blocks)*blockSize)
	for b, block := range t.blocks {
		t.r.check()
		for at, weight := range block.support {
			place[b*blockSize+at] = -1
			if weight > 0 && t.supportOf(block.intents[at], weight) >= t.wanted {
				place[b*blockSize+at] = int32(len(intents))
				intents, support = append(intents, block.intents[at]), append(support, weight)
			}
		}
		if !t.dual { // the order will have the same intents
			block.conceptBlock = nil
		}
	}
	if t.dual { // what the search took for intents are the extents
		t.r.each("", n, costlyGrain, func() func(int) {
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
	first := slices.Repeat([]int32{-1}, width)
	seen := make([]uint64, wordsFor(width))
	for c, intent := range intents {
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
	adding sync.Mutex // guards blocks during the search
}

// A treeNode is what the walk needs of a concept. It is kept small, as the walk waits mostly for memory.
type treeNode struct {
	low        lowRanks  // of the intent
	firstEdge  *treeEdge // with edgeCount, a slice in half the room
	edgeCount  int32
	id         int32
	coreRank   int32 // of the attribute that extended its parent to it; the earlier ranks are open
	intentSize int32
}

// edges returns an edge for each open attribute that leaves enough support, by rank.
func (n *treeNode) edges() []treeEdge { return sliceAt(n.firstEdge, n.edgeCount) }

// A treeEdge leads from a concept c to c+m.
type treeEdge struct {
	rank   int32 // of m
	target int32 // a node's id; for a refused edge until it is resolved, ^w for the rank w of the witness
}

// lowRanks is the part of a set of ranks that lies below lowLimit. Those attributes occur most, and this
// answers most questions about an intent without a look at it.
type lowRanks struct{ lo, hi uint64 }

const lowLimit = 2 * wordBits

// lowRank returns the set of one rank, or nothing if that is high. A shift out of range gives 0.
func lowRank(rank int32) lowRanks { return lowRanks{1 << uint32(rank), 1 << uint32(rank-wordBits)} }

func ranksBefore(rank int32) lowRanks {
	return lowRanks{1<<uint32(rank) - 1, 1<<uint32(max(rank-wordBits, 0)) - 1}
}

func (s lowRanks) or(t lowRanks) lowRanks    { return lowRanks{s.lo | t.lo, s.hi | t.hi} }
func (s lowRanks) and(t lowRanks) lowRanks   { return lowRanks{s.lo & t.lo, s.hi & t.hi} }
func (s lowRanks) minus(t lowRanks) lowRanks { return lowRanks{s.lo &^ t.lo, s.hi &^ t.hi} }
func (s lowRanks) meets(t lowRanks) bool     { return s.lo&t.lo|s.hi&t.hi != 0 }
func (s lowRanks) count() int32              { return int32(bits.OnesCount64(s.lo) + bits.OnesCount64(s.hi)) }

// Nodes are made in blocks, so that workers seldom need the lock. Each worker's last block may not be full.
const (
	blockBits = 7
	blockSize = 1 << blockBits
)

type treeBlock struct {
	nodes   [blockSize]treeNode
	parents [blockSize]int32
	*conceptBlock
}

// A conceptBlock stands apart so that it can be dropped before the walk. A support of 0 marks an unused place.
type conceptBlock struct {
	intents [blockSize]Set
	support [blockSize]int32
}

func (t *searchTree) node(id int32) *treeNode {
	return &t.blocks[id>>blockBits].nodes[id&(blockSize-1)]
}

func (t *searchTree) parent(id int32) int32 { return t.blocks[id>>blockBits].parents[id&(blockSize-1)] }

// concept returns the intent and support of a node in the search, as long as its conceptBlock is there.
func (t *searchTree) concept(id int32) (Set, int32) {
	block := t.blocks[id>>blockBits]
	return block.intents[id&(blockSize-1)], block.support[id&(blockSize-1)]
}

// laterBytes is about what each concept will need after the search. It is counted during the search,
// so that a lattice that cannot be finished fails early.
const laterBytes = 120

// newSearchTree carries out the search (step 1). It also returns how many of the concepts are wanted.
func newSearchTree(c *conceptSearch) (t *searchTree, wanted int) {
	t = &searchTree{conceptSearch: c, ranks: positions(c.ranked, c.k.width())}
	n := t.run(func(w *walker[*searcher]) visitor { return &treeVisitor{searchTree: t, walker: w, arena: c.r.arena()} })
	c.r.reserve(-int64(len(t.blocks)) * blockSize * laterBytes)
	return t, int(n)
}

// A treeVisitor is one worker that adds to a searchTree.
type treeVisitor struct {
	*searchTree
	walker *walker[*searcher]
	arena  *arena
	edges  slab[treeEdge]
	block  *treeBlock
	nextID int32
}

func (v *treeVisitor) found(parent conceptHandle, slot int, j int32, added []int32, support int32) conceptHandle {
	if v.nextID%blockSize == 0 {
		v.newBlock()
	}
	at := v.nextID & (blockSize - 1)
	intent, n := v.arena.extend(parent.intent, added), &v.block.nodes[at]
	v.block.intents[at], v.block.support[at] = intent, support
	n.id, n.intentSize = v.nextID, intent.size
	v.nextID++
	if p := parent.node; p != nil {
		n.low, n.coreRank = p.low, v.ranks[j]
		v.block.parents[at] = p.id
		p.edges()[slot] = treeEdge{n.coreRank, n.id}
	} else {
		n.coreRank = int32(len(v.ranked)) // everything is open to the top
	}
	for _, m := range added {
		n.low = n.low.or(lowRank(v.ranks[m]))
	}
	if v.supportOf(intent, support) >= v.wanted {
		v.walker.count++
	}
	return conceptHandle{intent, n}
}

func (v *treeVisitor) newBlock() {
	v.r.reserve(sizeOf[treeBlock]() + sizeOf[conceptBlock]() + blockSize*laterBytes)
	v.block = &treeBlock{conceptBlock: new(conceptBlock)}
	v.adding.Lock()
	defer v.adding.Unlock()
	if len(v.blocks) == maxIndex/blockSize {
		v.r.failLimit("there are more than 2³¹ concepts")
	}
	v.nextID = int32(len(v.blocks) * blockSize)
	v.blocks = append(v.blocks, v.block)
}

func (v *treeVisitor) opened(concept conceptHandle, extensions int) {
	if extensions > 0 {
		edges := v.edges.take(extensions, v.arena.charge)
		concept.node.firstEdge, concept.node.edgeCount = &edges[0], int32(extensions)
	}
}

func (v *treeVisitor) refused(parent conceptHandle, slot int, j, witness int32) {
	parent.node.edges()[slot] = treeEdge{v.ranks[j], ^v.ranks[witness]}
}

// resolveEdges finds the targets of the edges that the search refused (step 2). c+m needs c+w, by a later rank,
// and then the edge by m from there, which has a larger intent; so the recursion ends. Those edges are resolved on
// demand, but they are mostly of later nodes, so going backwards keeps it short.
func (t *searchTree) resolveEdges() {
	const blocksPerBatch, mostCached = 4, 4096 // the cache is to fit the processor's own
	t.r.each("", len(t.blocks), blocksPerBatch, func() func(int) {
		s := &edgeResolver{searchTree: t, cache: make([]cachedEdge, min(len(t.blocks)*blockSize, mostCached))}
		return func(done int) {
			block := t.blocks[len(t.blocks)-1-done]
			for i := blockSize - 1; i >= 0; i-- {
				n := &block.nodes[i]
				for edges, at := n.edges(), n.edgeCount-1; at >= 0; at-- {
					s.resolve(n, &edges[at])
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

// resolve returns the target of an edge of n.
func (s *edgeResolver) resolve(n *treeNode, edge *treeEdge) int32 {
	target := atomic.LoadInt32(&edge.target)
	if target < 0 {
		witness := ^target
		target = s.plus(s.plus(n.id, witness), edge.rank)
		atomic.StoreInt32(&edge.target, target)
	}
	return target
}

// plus returns c+m, given the id of c and the rank of m. It must have enough support.
func (s *edgeResolver) plus(id, rank int32) int32 {
	n := s.node(id)
	if rank == n.coreRank || n.low.meets(lowRank(rank)) {
		return id
	}
	if rank < n.coreRank {
		// The attribute is open, so c has an edge by it, unless it has the attribute itself.
		edges := n.edges()
		for len(edges) > 1 {
			if half := len(edges) / 2; edges[half].rank <= rank {
				edges = edges[half:]
			} else {
				edges = edges[:half]
			}
		}
		if len(edges) == 0 || edges[0].rank != rank {
			return id
		}
		return s.resolve(n, &edges[0])
	}
	// It is blocked, so go by way of the parent, as in step 3. The hash multiplies by two large odd numbers,
	// and is scaled to the length of the cache.
	hash := uint32(id)*0x9e3779b1 + uint32(rank)*0x85ebca6b
	cached := &s.cache[uint64(hash)*uint64(len(s.cache))>>32]
	if cached.from != id || cached.rank != rank {
		target := s.plus(s.plus(s.parent(id), rank), n.coreRank)
		*cached = cachedEdge{id, rank, target}
	}
	return cached.target
}

// findCovers returns the lower covers of each concept in the search (steps 2 to 4). Concepts are numbered as in
// the order, and number gives that number for each node, or -1 if it is not wanted. A concept with no edge
// gets lowest as its covers: the concept with no objects, which is not in the tree, or else nothing.
func (t *searchTree) findCovers(o *order, number []int32, lowest Set) matrix {
	covers := newMatrix(t.r, o.len())
	if len(t.blocks) == 0 {
		return covers
	}
	t.resolveEdges()
	newFinder := func(w *walker[*coverFinder]) *coverFinder {
		return &coverFinder{searchTree: t, walker: w, intents: o.intents, number: number, covers: covers, lowest: lowest,
			arena: t.r.arena(), arrivals: allocate[int32](t.r, len(number)), childAt: allocate[int32](t.r, len(t.ranked))}
	}
	walkTree(t.r, "covers", newFinder, func(f *coverFinder) { f.enter(t.node(0), nil, lowRanks{}) })
	return covers
}

// A coverFinder is one worker of the walk down the tree.
type coverFinder struct {
	*searchTree
	walker  *walker[*coverFinder]
	intents matrix  // by number in the order
	number  []int32 // as in findCovers, like the next two
	covers  matrix
	lowest  Set

	edges      []loadedEdge // all those of the present concept: the open ones first, as in its node
	arrivals   []int32      // for each node, how many of those edges have been seen to lead to it; zero between uses
	childAt    []int32      // for each rank, one more than the place of the child that it leads to; zero between uses
	prefetched int32        // a sum that nobody reads, so that the compiler keeps the loads behind it
	list       []int32
	arena      *arena
	free       []*coverFork
}

// A loadedEdge is an edge with a copy of its target, which is read several times.
type loadedEdge struct {
	target treeNode
	rank   int32
}

// A coverFork is the children of a concept in the tree, with what they inherit from it.
type coverFork struct {
	children   []*treeNode
	childRanks lowRanks     // their core ranks
	inherited  [][]treeEdge // for each child, its edges by blocked attributes
	dropped    lowRanks     // the blocked attributes whose edges are left out; see loadEdges
}

func (c *coverFork) visit(f *coverFinder, i int) { f.enter(c.children[i], c.inherited[i], c.dropped) }

// enter finds the covers of a concept, and of all under it in the tree.
func (f *coverFinder) enter(n *treeNode, inherited []treeEdge, dropped lowRanks) {
	const passes = 4 // over the edges, here and in the functions below
	open := n.edges()
	f.walker.spend(nodeWork + passes*(len(open)+len(inherited)))
	dropped = f.loadEdges(open, inherited, dropped)
	f.keepCovers(n, dropped)
	if len(open) == 0 {
		return
	}

	// The children are the targets that the search reached by these very edges.
	fork := takeFrom(&f.free)
	fork.children, fork.childRanks, fork.dropped = fork.children[:0], lowRanks{}, dropped
	for at := range open {
		if e := &f.edges[at]; e.target.coreRank == e.rank && f.parent(e.target.id) == n.id {
			fork.children = append(fork.children, f.node(e.target.id))
			fork.childRanks = fork.childRanks.or(lowRank(e.rank))
			f.childAt[e.rank] = int32(len(fork.children))
		}
	}
	if len(fork.children) > 0 {
		f.handDown(fork, n)
	}
	for _, child := range fork.children {
		f.childAt[child.coreRank] = 0
	}
	// The fork now has all that the children need, so they can reuse the worker's scratch space.
	if shared := f.walker.walk(fork, 0, len(fork.children)); !shared {
		f.free = append(f.free, fork)
	}
}

// loadEdges fills in f.edges, and returns the dropped attributes with those that it drops itself.
//
// Most inherited edges are of no use. Let m and m' be blocked for c, and let c+m have m'. Then c+m is c+m' or lies
// below it, so the edge by m shows no cover that the edge by m' does not. That holds for every node under c
// in the tree too, as none of them has m'. So the edge by m is dropped for good, if that by m' is still kept.
// Only low ranks take part.
func (f *coverFinder) loadEdges(open, inherited []treeEdge, dropped lowRanks) lowRanks {
	f.edges = resize(f.r, f.edges, len(open)+len(inherited))
	edges := f.edges
	for at, e := range open {
		edges[at].target, edges[at].rank = *f.node(e.target), e.rank
	}
	var blocked lowRanks
	for _, e := range inherited {
		blocked = blocked.or(lowRank(e.rank))
	}
	count, kept := len(open), blocked
	for _, e := range inherited {
		// No branch, so that the loads of many targets overlap. A dropped edge is overwritten by the next.
		target, own := f.node(e.target), lowRank(e.rank)
		edges[count].target, edges[count].rank = *target, e.rank
		drop := oneIf(target.low.meets(kept.minus(own))) & oneIf(e.rank < lowLimit)
		allIfDropped := -uint64(drop)
		kept = kept.minus(own.and(lowRanks{allIfDropped, allIfDropped}))
		count += 1 - drop
	}
	f.edges = edges[:count]
	return dropped.or(blocked.minus(kept))
}

// keepCovers stores the lower covers of the present concept (step 4). A target is one if it has as many
// edges leading to it as it adds attributes. The dropped attributes count on neither side: a target that
// adds one adds a kept one that it implies, and if that leads to the target, so does the dropped one.
func (f *coverFinder) keepCovers(n *treeNode, dropped lowRanks) {
	if f.number[n.id] < 0 { // it is not wanted; whatever lies below a wanted concept is wanted too
		return
	}
	edges := f.edges
	f.list = resize(f.r, f.list, 2*len(edges))
	found, count := f.list, 0
	counted := f.list[len(edges):][:0] // the targets whose arrivals must be cleared
	for at := range edges {
		target := &edges[at].target
		missing := target.intentSize - n.intentSize - target.low.and(dropped).count() - 1
		if missing > 0 { // else this edge alone is enough, as it mostly is
			missing -= f.arrivals[target.id]
			f.arrivals[target.id]++
			counted = append(counted, target.id)
		}
		found[count] = target.id
		count += oneIf(missing == 0)
	}
	for _, id := range counted {
		f.arrivals[id] = 0
	}
	covers := f.lowest
	if count > 0 {
		covers = f.arena.copyList(f.arena.sort(translate(found[:count], f.number), len(f.covers)))
	}
	f.covers[f.number[n.id]] = covers
}

// handDown gives the children of p their edges by blocked attributes (step 3). Each edge from p by some m
// gives one to each child p+j with j before m. Its target is (p+m)+j.
func (f *coverFinder) handDown(fork *coverFork, p *treeNode) {
	fork.inherited = resize(f.r, fork.inherited, len(fork.children))
	for i := range fork.inherited {
		fork.inherited[i] = fork.inherited[i][:0]
	}
	// The targets' own edges lie all over memory. A loop that does nothing else fetches many at once.
	for at := range f.edges {
		if first := f.edges[at].target.firstEdge; first != nil {
			f.prefetched += first.rank
		}
	}
	lastChild := fork.children[len(fork.children)-1].coreRank
	for at := range f.edges {
		m, target := f.edges[at].rank, &f.edges[at].target
		lastJ := min(m-1, lastChild)
		// Where p+m lacks j, it has an edge by j, unless too few objects are left.
		for _, byJ := range target.edges() {
			if byJ.rank > lastJ {
				break
			}
			f.handTo(fork, byJ.rank, treeEdge{m, byJ.target})
		}
		// Where it has j, (p+m)+j is p+m itself. First for the low ranks j.
		same := treeEdge{m, target.id}
		has := target.low.and(fork.childRanks).and(ranksBefore(m))
		for w, x := range [...]uint64{has.lo, has.hi} {
			for ; x != 0; x &= x - 1 {
				f.handTo(fork, lowBit(w, x), same)
			}
		}
		// A high j needs a look at the intent, which is spared if m is the only high rank that p+m adds.
		if lastJ >= lowLimit && target.intentSize-p.intentSize-target.low.minus(p.low).count() > 1 {
			f.handToHighRanks(fork, same, lastJ)
		}
	}
}

// handTo gives an edge to the child by rank j, if there is one.
func (f *coverFinder) handTo(fork *coverFork, j int32, e treeEdge) {
	if at := f.childAt[j]; at > 0 {
		fork.inherited[at-1] = append(fork.inherited[at-1], e)
	}
}

// handToHighRanks gives an edge to the children by the high ranks, up to lastJ, that its target has.
func (f *coverFinder) handToHighRanks(fork *coverFork, e treeEdge, lastJ int32) {
	var intent Set
	if f.dual { // the order then has the other side of the concept, and the conceptBlocks were kept
		intent, _ = f.concept(e.target)
	} else {
		intent = f.intents[f.number[e.target]]
	}
	// Go through the children or through the intent, whichever is shorter.
	if intent.dense && len(fork.children) < intent.Len() {
		for _, child := range slices.Backward(fork.children) {
			if child.coreRank < lowLimit {
				break
			}
			if child.coreRank <= lastJ && intent.has(f.ranked[child.coreRank]) {
				f.handTo(fork, child.coreRank, e)
			}
		}
		return
	}
	for _, attribute := range intent.membersIn(&f.list) {
		if j := f.ranks[attribute]; lowLimit <= j && j <= lastJ {
			f.handTo(fork, j, e)
		}
	}
}
