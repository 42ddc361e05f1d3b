package fca

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// This file lists minimal transversals by MMCS (Murakami and Uno, "Efficient algorithms for dualizing
// large-scale hypergraphs", 2014). A node of the search has chosen vertices, and candidates that may
// still be chosen. An edge is uncovered if it has no chosen vertex, and critical for v if v is its only
// one. A transversal is minimal exactly if each of its vertices has a critical edge.
//
//  1. If no edge is uncovered, the chosen vertices are a minimal transversal.
//  2. Otherwise pick an uncovered edge with few candidates, and branch on which of them to choose.
//     In a branch, those of the later branches are no candidates, so nothing is found twice.
//  3. Give up a branch in which a chosen vertex has lost its last critical edge.
//
// For example, take the edges ab and bc, and branch on ab. After a, with b ruled out, bc leaves only c:
// that gives ac. After b, nothing is uncovered: that gives b.
//
// There are two searches. The dense one has a bit for each edge, and each node has its own sets of them.
// The sparse one, for many vertices and small edges, updates counters and takes the updates back.

// MinimalTransversals yields each set of vertices that meets every edge and has no proper subset that
// does. With no edges that is the empty set; with an empty edge there is none. Its memory follows the
// edges, not the number of results. Their order is the same on every run only with one worker.
// A search that must branch more than 200,000 times for one transversal fails with [ErrLimit].
//
// It is the default [Enumerator], and does not itself use Options.Transversals.
func MinimalTransversals(ctx context.Context, edges []Set, opts *Options) (iter.Seq[Set], func() error) {
	return stream(ctx, opts, func(r *run, yield func(Set) bool) { listTransversals(r, edges, nil, yield) })
}

// A hypergraph has distinct edges, by rising size, over vertices that are numbered by rising degree.
type hypergraph struct {
	r        *run
	edges    matrix
	bounds   bounds    // over these vertices, or zero; only the dense search uses them
	rows     bitMatrix // for the dense search: the edges, and then the bounds
	vertices []int32   // for each vertex, the caller's number for it
	results  *resultSink[Set]
}

// choiceWork is what choosing a vertex costs apart from its edges, in turns of inner loops.
const choiceWork = 16

// listTransversals prepares the hypergraph, and starts the search that suits it.
func listTransversals(r *run, edges matrix, within *bounds, yield func(Set) bool) {
	h := &hypergraph{r: r, results: &resultSink[Set]{r: r, items: "transversals", yield: yield}}
	if len(edges) == 0 {
		h.results.deliver(Set{})
		return
	}
	if slices.Contains(edges, Set{}) {
		return
	}

	edges, original := edges.compact(r)
	incident := edges.transpose(r, len(original))
	withDegree := group(r, incident.sizes(), len(edges)+1)
	byDegree := withDegree.items[len(withDegree.at(0)):] // without the vertices that are in no edge
	h.vertices = pick(original, byDegree)
	h.edges, _ = incident.pick(r, byDegree).transpose(r, len(edges)).distinctBySize(r)
	if within != nil {
		end := int(original[len(original)-1]) + 1
		for _, bound := range within.sets {
			end = max(end, bound.end())
		}
		h.bounds = bounds{within.sets.pickColumns(r, end, h.vertices), within.weights, within.least}
	}

	// The dense search is quicker if the vertices are few, or the average edge has one in 64 of them. Only it can prune by support.
	const fewWords = 4
	words := int64(wordsFor(len(h.vertices)))
	isDense := words <= fewWords || h.edges.crosses() >= words*int64(len(h.edges)) || h.bounds.least > 1 && len(h.vertices) <= maxVectorIndexes
	if *cmp.Or(searchDense, &isDense) {
		listDense(h)
	} else {
		listSparse(h)
	}
}

// The dense search. It has the edges in a columnTable, so that one operation on words tests a vertex against 64 of them.
// It does step 3 ahead of time, by ruling out all candidates that would take the last critical edge from a chosen vertex.
// Without a branch, it reports all candidates that complete a transversal, and chooses all that are the only candidate of an edge.

// A denseWorker is one worker of the dense search.
type denseWorker struct {
	*hypergraph
	walker  *walker[*denseWorker]
	buffer  *resultBuffer[Set]
	arena   arena
	free    []*denseNode // to be reused
	units   []rowWord    // the uncovered edges that have one candidate
	product []uint64     // scratch space, as is list
	list    []int32
}

// A denseNode is some chosen vertices, each of which has a critical edge.
type denseNode struct {
	chosen     Set          // as the caller numbers them
	table      *columnTable // ownTable, or that of a node above
	ownTable   columnTable
	candidates []int32
	branches   int // so many of the last candidates are those of the edge that step 2 picked
	uncovered  []rowWord
	bounds     []rowWord // all that have every chosen vertex, and maybe others

	// The critical edges of each chosen vertex, one list after another, and where each list ends.
	// A vertex is left out once it has one with no candidate in it, which it cannot lose.
	critical []rowWord
	ends     []int32
}

func (n *denseNode) bytes() int64 {
	return bytesOf(n.ownTable.rows) + bytesOf(n.ownTable.words) + bytesOf(n.candidates) +
		bytesOf(n.uncovered) + bytesOf(n.bounds) + bytesOf(n.critical) + bytesOf(n.ends)
}

func listDense(h *hypergraph) {
	h.rows = newBitMatrix(h.r, slices.Concat(h.edges, h.bounds.sets), len(h.vertices))
	newWorker := func(w *walker[*denseWorker]) *denseWorker {
		return &denseWorker{hypergraph: h, walker: w, buffer: newResultBuffer(h.results, w)}
	}
	walkTree(h.r, h.results.items, newWorker, func(w *denseWorker) {
		edges, end := len(h.edges), len(h.edges)+len(h.bounds.sets)
		root := &denseNode{candidates: sequence(0, len(h.vertices)), ownTable: columnTable{rows: sequence(0, end), stride: h.rows.stride}}
		t := &root.ownTable
		root.table, root.uncovered, root.bounds = t, t.appendRange(nil, 0, edges), t.appendRange(nil, edges, end)
		h.r.reserve(root.bytes())
		h.rows.fillColumns(h.r, t, root.candidates)
		w.search(root, root.candidates)
	})
}

func (w *denseWorker) spend(work int) {
	w.walker.spend(work)
	w.walker.pauseIfDue()
}

// search finds the transversals below a node that has uncovered edges, given its candidates, and then frees the node.
func (w *denseWorker) search(n *denseNode, candidates []int32) {
	tasksGiven := w.walker.tasksGiven
	for w.keepCandidates(n, candidates) {
		edge, fewest := w.pickEdge(n)
		if fewest > 1 {
			w.branch(n, edge)
		}
		if fewest != 1 || !w.chooseForced(n) {
			break
		}
		candidates = n.candidates
	}
	if w.walker.tasksGiven == tasksGiven {
		w.free = append(w.free, n)
	} else { // another worker may still read the node, if only for its table, so it is left to the collector
		w.r.reserve(-n.bytes())
	}
}

// keepCandidates gives a node those of some candidates that may be in a transversal with other candidates, and reports whether
// there are any. It reports the transversals that one of them completes.
func (w *denseWorker) keepCandidates(n *denseNode, candidates []int32) bool {
	t, kept, count := n.table, resize(w.r, n.candidates, len(candidates)), 0
	for len(candidates) > 0 {
		some := candidates[:min(len(candidates), wordBits)]
		candidates = candidates[len(some):]
		w.spend(choiceWork + len(some)*(len(n.uncovered)+len(n.critical)+len(n.bounds)))

		// A candidate must be of use, and leave each chosen vertex a critical edge.
		allowed, incomplete := t.meetingBothWays(some, n.uncovered)
		if len(n.bounds) > 0 {
			allowed &= t.meeting(some, n.bounds, present)
		}
		allowed &= t.meetingEach(some, n.critical, n.ends, absent)
		// One that is in all uncovered edges completes a transversal, and so is in no other below this node.
		for x := allowed &^ incomplete; x != 0; x &= x - 1 {
			w.report(w.arena.with(n.chosen, w.vertices[some[bits.TrailingZeros64(x)]]))
		}
		for x := allowed & incomplete; x != 0; x &= x - 1 {
			kept[count] = some[bits.TrailingZeros64(x)]
			count++
		}
	}
	n.candidates = kept[:count]
	return count > 1
}

// pickEdge returns an uncovered edge with the fewest candidates, and their number. From 32 on, that is not exact.
// Unless it is 0, the edges with one candidate are left in w.units.
func (w *denseWorker) pickEdge(n *denseNode) (edge rowWord, fewest int) {
	fewest, w.units = math.MaxInt, w.units[:0]
	for _, e := range n.uncovered {
		w.spend(len(n.candidates))
		// Count for 64 edges at once. Each variable holds one binary digit of all the counts.
		column := n.table.words[e.offset:]
		var d1, d2, d4, d8, d16, more uint64
		for _, v := range n.candidates {
			carry := column[v]
			d1, carry = d1^carry, d1&carry
			d2, carry = d2^carry, d2&carry
			d4, carry = d4^carry, d4&carry
			d8, carry = d8^carry, d8&carry
			d16, more = d16^carry, more|d16&carry
		}
		// From the highest digit down, keep the edges that have a 0 there, if any has.
		least, count := e.bits, 0
		for _, digit := range [...]uint64{more, d16, d8, d4, d2, d1} {
			allHave := oneIf(least&^digit == 0)
			least &^= digit & uint64(allHave-1)
			count = 2*count + allHave
		}
		switch count {
		case 0:
			return edge, 0
		case 1:
			w.units = append(w.units, rowWord{least, e.offset})
		}
		if count < fewest {
			edge, fewest = rowWord{least & -least, e.offset}, count
		}
	}
	return edge, fewest
}

// moveToEnd moves the candidates that are in any of some edges behind the others, and returns them.
func (w *denseWorker) moveToEnd(n *denseNode, edges []rowWord) []int32 {
	moved, others, count := resize(w.r, w.list, len(n.candidates)), 0, 0
	for rest := n.candidates; len(rest) > 0; {
		some := rest[:min(len(rest), wordBits)]
		rest = rest[len(some):]
		w.spend(len(some) * len(edges))
		found := n.table.meeting(some, edges, present)
		for _, v := range some {
			n.candidates[others], moved[count] = v, v
			others += 1 - int(found&1)
			count += int(found & 1)
			found >>= 1
		}
	}
	w.list = moved
	copy(n.candidates[others:], moved[:count])
	return n.candidates[others:]
}

// chooseForced chooses, in place, the candidates of w.units. Such an edge is critical for good,
// so they need no lists. It reports whether there is more to search below the node.
func (w *denseWorker) chooseForced(n *denseNode) bool {
	forced := w.moveToEnd(n, w.units)
	n.candidates = n.candidates[:len(n.candidates)-len(forced)]

	// Together they may take the last critical edge from a vertex, though none does so alone.
	start, count := int32(0), 0
	for at, end := range n.ends {
		kept := w.copyDisjoint(n, n.critical[count:], n.critical[start:end], forced)
		if kept == 0 {
			return false
		}
		count += kept
		n.ends[at] = int32(count)
		start = end
	}
	n.critical = n.critical[:count]
	n.uncovered = n.uncovered[:w.copyDisjoint(n, n.uncovered, n.uncovered, forced)]
	n.chosen = w.arena.extend(n.chosen, translate(forced, w.vertices))
	if len(n.uncovered) == 0 {
		w.report(n.chosen)
		return false
	}
	return true
}

// copyDisjoint copies to dst the edges that have none of some vertices, and returns the length that they take.
func (w *denseWorker) copyDisjoint(n *denseNode, dst, edges []rowWord, vertices []int32) (count int) {
	for _, e := range edges {
		w.spend(len(vertices))
		e.bits &^= n.table.havingAny(e, vertices)
		dst[count] = e
		count += oneIf(e.bits != 0)
	}
	return count
}

// branch searches below a node for each candidate of an edge.
func (w *denseWorker) branch(n *denseNode, edge rowWord) {
	w.dropSafeLists(n)
	if len(n.ends) == 0 && len(n.bounds) == 0 && w.reportProduct(n) {
		return
	}
	branches := w.moveToEnd(n, []rowWord{edge})
	slices.Sort(branches) // by rising degree
	n.branches = len(branches)
	w.shrinkTable(n)
	w.walker.walk(n, 0, n.branches)
}

// dropSafeLists drops the critical edges of each chosen vertex that has one with no candidate.
func (w *denseWorker) dropSafeLists(n *denseNode) {
	start, keptWords, keptLists := int32(0), 0, 0
	offset, reachable := -1, uint64(0) // the edges of one word that have a candidate
	for _, end := range n.ends {
		edges, isSafe := n.critical[start:end], false
		for i := 0; i < len(edges) && !isSafe; i++ {
			if edges[i].offset != offset {
				w.spend(len(n.candidates))
				offset = edges[i].offset
				reachable = n.table.havingAny(rowWord{math.MaxUint64, offset}, n.candidates)
			}
			n.critical[keptWords+i] = edges[i]
			isSafe = n.critical[keptWords+i].bits&^reachable != 0
		}
		if !isSafe {
			keptWords += len(edges)
			n.ends[keptLists] = int32(keptWords)
			keptLists++
		}
		start = end
	}
	n.critical, n.ends = n.critical[:keptWords], n.ends[:keptLists]
}

// reportProduct is for a node in which no chosen vertex can lose its critical edges. If the uncovered edges share no candidate,
// each choice of one from each is a minimal transversal. Where those are few enough for one worker, it reports them, and true.
func (w *denseWorker) reportProduct(n *denseNode) bool {
	const mostCandidates, mostWords = 16, 16
	if len(n.uncovered) > 1 || len(n.candidates) > mostCandidates {
		return false
	}
	edgesOf, uncovered, words := n.table.words[n.uncovered[0].offset:], n.uncovered[0].bits, wordsFor(n.chosen.end())
	for _, v := range n.candidates {
		words = max(words, wordsFor(w.vertices[v]+1))
		if bits.OnesCount64(edgesOf[v]&uncovered) > 1 || words > mostWords {
			return false
		}
	}
	// The sets are bit vectors, one after another. For each edge, each of its candidates is added to a copy of those from the edge before.
	sets, from := append(w.product[:0], make([]uint64, words)...), 0
	n.chosen.addTo(sets)
	for x := uncovered; x != 0; x &= x - 1 {
		to := len(sets)
		for _, v := range n.candidates {
			if edgesOf[v]&x&-x != 0 {
				at := len(sets) + int(w.vertices[v]/wordBits)
				for sets = append(sets, sets[from:to]...); at < len(sets); at += words {
					sets[at] |= bit(w.vertices[v])
				}
			}
		}
		from = to
	}
	w.product = sets
	for rest := append(w.arena.words.take(len(sets)-from, nil)[:0], sets[from:]...); len(rest) > 0; rest = rest[words:] {
		w.report(w.arena.ofWords(rest[:words]))
	}
	w.spend(choiceWork * len(sets))
	return true
}

// shrinkTable gives a node a table of its own, if its edges are spread so thinly over their words that this pays.
func (w *denseWorker) shrinkTable(n *denseNode) {
	// Each list needs a word in any case. The others must be more than a few, and less than a third full.
	const fewWords, thinness = 8, 3
	spare := len(n.uncovered) + len(n.critical) + len(n.bounds) - len(n.ends) - fewWords
	if spare < 0 || n.table == &n.ownTable {
		return
	}
	count := countRows(n.uncovered) + countRows(n.critical) + countRows(n.bounds)
	if spare < thinness*count/wordBits {
		return
	}
	t, before := &n.ownTable, n.bytes()
	t.stride, t.rows = w.rows.stride, slices.Grow(t.rows[:0], count)
	n.uncovered = t.adopt(n.uncovered[:0], n.table, n.uncovered)
	n.bounds = t.adopt(n.bounds[:0], n.table, n.bounds)
	old, start := append(w.units[:0], n.critical...), int32(0) // a copy, as a list may come to need one more word
	w.units, n.critical = old, n.critical[:0]
	for at, end := range n.ends {
		n.critical = t.adopt(n.critical, n.table, old[start:end])
		n.ends[at], start = int32(len(n.critical)), end
	}
	w.r.reserve(n.bytes() - before)
	w.rows.fillColumns(w.r, t, n.candidates)
	n.table = t
}

// visit makes the child that chooses the vertex v of a branch, and searches it.
func (n *denseNode) visit(w *denseWorker, branch int) {
	// The vertices of this branch and the later ones are no candidates.
	candidates := n.candidates[:len(n.candidates)-n.branches+branch]
	v, child := n.candidates[len(candidates)], takeFrom(&w.free)
	child.table = n.table
	if len(n.bounds) > 0 && !child.keepWithinBounds(w, n.bounds, v) {
		w.free = append(w.free, child)
		return
	}
	child.chosen = w.arena.with(n.chosen, w.vertices[v])

	hasV := n.table.words[v:]
	critical := resize(w.r, child.critical, len(n.critical)+len(n.uncovered))
	uncovered := resize(w.r, child.uncovered, len(n.uncovered))
	ends := resize(w.r, child.ends, len(n.ends)+1)

	// The edges that have v are no longer critical for others.
	start, criticalEnd := int32(0), 0
	for at, end := range n.ends {
		for _, e := range n.critical[start:end] {
			e.bits &^= hasV[e.offset]
			critical[criticalEnd] = e
			criticalEnd += oneIf(e.bits != 0)
		}
		ends[at] = int32(criticalEnd)
		start = end
	}
	// An uncovered edge becomes critical for v if it has v, and else stays uncovered.
	uncoveredEnd := 0
	for _, e := range n.uncovered {
		covered := e.bits & hasV[e.offset]
		critical[criticalEnd], uncovered[uncoveredEnd] = rowWord{covered, e.offset}, rowWord{e.bits &^ covered, e.offset}
		criticalEnd += oneIf(covered != 0)
		uncoveredEnd += oneIf(covered != e.bits)
	}
	ends[len(n.ends)] = int32(criticalEnd)
	child.critical, child.uncovered, child.ends = critical[:criticalEnd], uncovered[:uncoveredEnd], ends
	w.search(child, candidates)
}

// keepWithinBounds gives the node those of its parent's bounds that have the vertex just chosen, and reports whether they weigh enough.
func (n *denseNode) keepWithinBounds(w *denseWorker, parentBounds []rowWord, v int32) bool {
	bounds, end, lacked := resize(w.r, n.bounds, len(parentBounds)), 0, w.bounds.least
	for _, b := range parentBounds {
		b.bits &= n.table.words[b.offset+int(v)]
		bounds[end] = b
		end += oneIf(b.bits != 0)
		for x := b.bits; x != 0 && lacked > 0; x &= x - 1 {
			lacked -= w.bounds.weights[int(n.table.rowsOf(b)[bits.TrailingZeros64(x)])-len(w.edges)]
		}
	}
	n.bounds = bounds[:end]
	return lacked <= 0
}

func (w *denseWorker) report(transversal Set) {
	w.walker.count++
	w.buffer.put(transversal)
}

// The sparse search. Each worker has one state, which it changes when it chooses a vertex and changes
// back afterwards, both in the time of the vertex's degree. A node has no state of its own, only the
// choices that lead to it, which a worker replays when it takes over branches from another.

// A sparseNode is a place where the sparse search branches.
type sparseNode struct {
	parent       *sparseNode
	parentBranch int     // the one that leads here
	forced       []int32 // the vertices chosen after that, each as the only candidate of an edge
	branches     []int32 // the candidates of the edge that step 2 picked
	depth        int     // the number of chosen vertices
}

// A sparseWorker is one worker of the sparse search.
type sparseWorker struct {
	*hypergraph
	incident lists // for each vertex, the edges that have it
	walker   *walker[*sparseWorker]
	buffer   *resultBuffer[Set]
	arena    arena

	node     *sparseNode // the last on the present path
	allowed  int         // how many of its branches are candidates again
	chosen   []int32
	replayed []sparseEntry // for the nodes on the path up to that of the present task

	// For each vertex.
	ruledOut      []bool  // it is no candidate
	criticalCount []int32 // of its critical edges, if it is chosen
	lost          []int32 // scratch space of reportIfCompleting; zero between uses

	// For each edge.
	candidateCount []int32
	hits           []edgeHits
	place          []int32 // in uncovered

	// The uncovered edges. The covered ones follow past its length, the latest first,
	// so that to lengthen the slice uncovers them again.
	uncovered []int32

	// A linked list with all uncovered edges that have at most one candidate, and some that no longer
	// are such. A link is one more than a place in units, and 0 is the end.
	units     []unitEdge
	firstUnit int32

	list, branches []int32 // scratch space
}

// edgeHits is the number of chosen vertices in an edge, and their XOR: if there is only one, that is the vertex.
type edgeHits struct{ count, xor int32 }

type unitEdge struct{ edge, next int32 }

func listSparse(h *hypergraph) {
	var members []int32
	incident := invert(h.r, len(h.edges), len(h.vertices), func(e int) []int32 { return h.edges[e].membersIn(&members) })
	newWorker := func(w *walker[*sparseWorker]) *sparseWorker { return newSparseWorker(h, incident, w) }
	walkTree(h.r, h.results.items, newWorker, func(w *sparseWorker) {
		before := w.mark()
		w.search(0)
		w.undo(before) // the worker goes on to take branches from others
	})
}

func newSparseWorker(h *hypergraph, incident lists, walker *walker[*sparseWorker]) *sparseWorker {
	// About what a worker needs for each edge, each vertex, and each level of the search.
	const edgeBytes, vertexBytes, levelBytes = 20, 16, 200
	edges, vertices := len(h.edges), len(h.vertices)
	h.r.reserve(edgeBytes*int64(edges) + vertexBytes*int64(vertices) + levelBytes*int64(min(edges, vertices)))

	uncovered := sequence(0, edges)
	slices.Reverse(uncovered) // pickEdge looks at the end, where the small edges should be
	w := &sparseWorker{
		hypergraph: h, incident: incident, walker: walker, buffer: newResultBuffer(h.results, walker),
		ruledOut: make([]bool, vertices), criticalCount: make([]int32, vertices), lost: make([]int32, vertices),
		candidateCount: h.edges.sizes(), hits: make([]edgeHits, edges),
		uncovered: uncovered, place: positions(uncovered, edges),
	}
	for e := range int32(edges) {
		w.noteIfUnit(e)
	}
	return w
}

// search goes on from the present state, which a branch of w.node has led to. The caller takes back what it chooses.
func (w *sparseWorker) search(branch int) {
	firstForced := len(w.chosen)
	for {
		// The candidates that complete a transversal come last, and are not visited.
		w.branches = slices.DeleteFunc(w.edges[w.pickEdge()].appendTo(w.branches[:0]), func(v int32) bool { return w.ruledOut[v] })
		branches, toVisit := w.branches, 0
		for at, v := range branches {
			if !w.reportIfCompleting(v) {
				branches[at], branches[toVisit] = branches[toVisit], v
				toVisit++
			}
		}
		if toVisit > 0 && len(branches) > 1 {
			n := &sparseNode{w.node, branch, slices.Clone(w.chosen[firstForced:]), slices.Clone(branches), len(w.chosen)}
			entry := w.enter(n)
			w.walker.walk(n, 0, toVisit)
			w.leave(entry)
			return
		}
		if toVisit == 0 || !w.choose(branches[0]) { // an only candidate needs no node
			return
		}
	}
}

// reportIfCompleting reports whether a vertex is in all uncovered edges, and if so, the transversal that it completes, provided that this
// is minimal. Such a vertex is in no other below the node, so the state need not change.
func (w *sparseWorker) reportIfCompleting(v int32) bool {
	edges, covered := w.incident.at(int(v)), 0
	if len(edges) < len(w.uncovered) || !w.edges[w.uncovered[0]].has(v) {
		return false
	}
	w.spend(len(edges) + len(w.chosen))
	for _, e := range edges {
		if hits := w.hits[e]; hits.count == 0 {
			covered++
		} else if hits.count == 1 {
			w.lost[hits.xor]++
		}
	}
	minimal := true
	for _, other := range w.chosen {
		minimal = minimal && w.lost[other] < w.criticalCount[other]
		w.lost[other] = 0
	}
	if minimal && covered == len(w.uncovered) {
		w.list = translate(append(append(w.list[:0], w.chosen...), v), w.vertices)
		w.walker.count++
		w.buffer.put(w.arena.copyList(w.arena.sort(w.list, int(slices.Max(w.list))+1)))
	}
	return covered == len(w.uncovered)
}

func (w *sparseWorker) spend(work int) {
	w.walker.spend(work)
	w.walker.pauseIfDue()
}

// pickEdge returns an uncovered edge with at most one candidate, or else the best of a sample.
func (w *sparseWorker) pickEdge() int32 {
	for w.firstUnit > 0 {
		unit := w.units[w.firstUnit-1]
		if w.hits[unit.edge].count == 0 && w.candidateCount[unit.edge] <= 1 {
			return unit.edge
		}
		w.firstUnit = unit.next
	}
	const sampleSize = 256 // to look at all would make each node cost as much as the whole hypergraph
	sample := w.uncovered[max(0, len(w.uncovered)-sampleSize):]
	w.walker.spend(len(sample))
	best := sample[len(sample)-1]
	for _, e := range sample {
		if w.candidateCount[e] < w.candidateCount[best] {
			best = e
		}
	}
	return best
}

// noteIfUnit adds an edge to units if it is uncovered and has one candidate.
func (w *sparseWorker) noteIfUnit(e int32) {
	if w.candidateCount[e] == 1 && w.hits[e].count == 0 {
		w.units = append(w.units, unitEdge{e, w.firstUnit})
		w.firstUnit = int32(len(w.units))
	}
}

// A sparseEntry is what it takes to leave a node: the state at its parent.
type sparseEntry struct {
	allowed, units int
	mark           sparseMark // only for a node that was replayed
}

// enter takes the state to a child of the present node, and rules out all its branches.
func (w *sparseWorker) enter(n *sparseNode) sparseEntry {
	entry := sparseEntry{allowed: w.allowed, units: len(w.units)}
	for _, v := range n.branches {
		w.ruledOut[v] = true
		w.spend(len(w.incident.at(int(v))))
		for _, e := range w.incident.at(int(v)) {
			w.candidateCount[e]--
			w.noteIfUnit(e)
		}
	}
	w.node, w.allowed = n, 0
	return entry
}

func (w *sparseWorker) leave(entry sparseEntry) {
	w.allow(len(w.node.branches))
	w.node, w.allowed, w.units = w.node.parent, entry.allowed, w.units[:entry.units]
}

// allow makes the vertices of the first so many branches of the present node candidates again.
func (w *sparseWorker) allow(branches int) {
	for ; w.allowed < branches; w.allowed++ {
		v := w.node.branches[w.allowed]
		w.ruledOut[v] = false
		w.spend(len(w.incident.at(int(v))))
		for _, e := range w.incident.at(int(v)) {
			w.candidateCount[e]++
		}
	}
}

// visit chooses the vertex of a branch, with those of the earlier branches as candidates, and searches on.
func (n *sparseNode) visit(w *sparseWorker, branch int) {
	before := w.mark()
	w.allow(branch)
	if w.choose(n.branches[branch]) {
		w.search(branch)
	}
	w.undo(before)
}

// bring takes an idle worker to the node, with at most so many of its branches allowed. It starts from the node
// of the worker's last task, which is often near.
func (n *sparseNode) bring(w *sparseWorker, branch int) {
	for w.node != nil && w.node.depth >= n.depth {
		if w.node == n && w.allowed <= branch {
			return
		}
		entry := w.replayed[len(w.replayed)-1]
		w.replayed = w.replayed[:len(w.replayed)-1]
		w.leave(entry)
		w.undo(entry.mark)
	}
	before := w.mark()
	if n.parent != nil {
		n.parent.bring(w, n.parentBranch)
		before = w.mark()
		w.allow(n.parentBranch)
		w.choose(n.parent.branches[n.parentBranch])
	}
	for _, v := range n.forced {
		w.choose(v)
	}
	entry := w.enter(n)
	entry.mark = before
	w.replayed = append(w.replayed, entry)
}

// choose chooses a vertex, and reports whether all others still have a critical edge.
func (w *sparseWorker) choose(v int32) bool {
	const edgeWork = 4 // an edge is updated here and in undo, each time in several tables
	wasUncovered, minimal := len(w.uncovered), true
	for _, e := range w.incident.at(int(v)) {
		hits := &w.hits[e]
		switch hits.count {
		case 0: // the edge becomes critical for v
			w.cover(e)
		case 1: // it was critical for another vertex
			w.criticalCount[hits.xor]--
			minimal = minimal && w.criticalCount[hits.xor] > 0
		}
		*hits = edgeHits{hits.count + 1, hits.xor ^ v}
	}
	w.criticalCount[v] = int32(wasUncovered - len(w.uncovered))
	w.chosen = append(w.chosen, v)
	w.spend(choiceWork + edgeWork*len(w.incident.at(int(v))))
	return minimal
}

// cover moves an edge just past the end of uncovered.
func (w *sparseWorker) cover(e int32) {
	last := len(w.uncovered) - 1
	other, at := w.uncovered[last], w.place[e]
	w.uncovered[at], w.uncovered[last] = other, e
	w.place[other], w.place[e] = at, int32(last)
	w.uncovered = w.uncovered[:last]
}

// A sparseMark is a state that undo can return to.
type sparseMark struct {
	chosen, uncovered int // lengths
	firstUnit         int32
}

func (w *sparseWorker) mark() sparseMark {
	return sparseMark{len(w.chosen), len(w.uncovered), w.firstUnit}
}

// undo takes back the choices since a mark, the latest first.
func (w *sparseWorker) undo(to sparseMark) {
	for _, v := range slices.Backward(w.chosen[to.chosen:]) {
		for _, e := range w.incident.at(int(v)) {
			hits := edgeHits{w.hits[e].count - 1, w.hits[e].xor ^ v}
			w.hits[e] = hits
			if hits.count == 1 {
				w.criticalCount[hits.xor]++
			}
		}
	}
	w.chosen, w.uncovered, w.firstUnit = w.chosen[:to.chosen], w.uncovered[:to.uncovered], to.firstUnit
}
