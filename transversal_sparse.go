package fca

import "slices"

// This file is the search for transversals where vertices are many and edges small. Each worker has
// one state, which a step changes, and then changes back, in the time of the vertex's degree.

// A sparseNode is some chosen vertices, as a path from the root, and the branches of one more edge.
type sparseNode struct {
	parent   *sparseNode
	via      int // the parent's branch
	branches []int32
}

// A sparseWorker is one worker of the search.
type sparseWorker struct {
	*hypergraph
	walker *walker[*sparseWorker]
	outbox *outbox[Set]
	arena  arena

	node     *sparseNode // the one that the state stands at
	path     []int32     // at each depth, the branch taken
	chosen   []int32
	offers   []branchPlace // for each vertex, the deepest branch that it is
	hits     []int32       // for each edge, the chosen vertices in it
	owners   []int32       // for each edge, the XOR of those vertices
	critical []int32       // for each chosen vertex, the number of its critical edges

	uncovered []int32 // edges; those past its length have been covered, the latest first
	place     []int32 // of each edge in uncovered
	list      []int32
	edgeList  []int32
}

// A branchPlace is a depth, plus one, and a branch there. The zero value is no place.
type branchPlace struct{ depth, branch int32 }

func listSparse(h *hypergraph) {
	h.holders = h.edges.transpose(h.r, len(h.vertices))
	explore(h.r, h.results.items, func(w *walker[*sparseWorker]) *sparseWorker {
		m, n := len(h.edges), len(h.vertices)
		h.r.reserve(16*int64(m) + 200*int64(min(m, n)) + 12*int64(n))
		uncovered := sequence(0, m)
		slices.Reverse(uncovered) // the small edges are looked at first
		return &sparseWorker{hypergraph: h, walker: w, outbox: newOutbox(h.results, w), uncovered: uncovered, place: positions(uncovered, m),
			offers: make([]branchPlace, n), critical: make([]int32, n), hits: make([]int32, m), owners: make([]int32, m)}
	}, func(w *sparseWorker) { w.search(0) })
}

func (n *sparseNode) visit(w *sparseWorker, branch int) { w.take(branch, func() { w.search(branch) }) }

func (n *sparseNode) seat(w *sparseWorker, do func()) {
	if n.parent == nil {
		w.open(n, do)
	} else {
		n.parent.seat(w, func() { w.take(n.via, func() { w.open(n, do) }) })
	}
}

// open calls do with the branches of a child of the present node on offer.
func (w *sparseWorker) open(n *sparseNode, do func()) {
	before := pick(w.offers, n.branches)
	for branch, v := range n.branches {
		w.offers[v] = branchPlace{int32(len(w.path) + 1), int32(branch)}
	}
	w.node = n
	do()
	w.node = n.parent
	for branch, v := range n.branches {
		w.offers[v] = before[branch]
	}
}

// take calls do with the vertex of a branch chosen, unless that leaves another without a critical edge.
func (w *sparseWorker) take(branch int, do func()) {
	v, minimal := w.node.branches[branch], true
	covered := len(w.uncovered)
	for _, e := range w.holders[v].membersIn(&w.edgeList) {
		if w.hits[e] == 0 {
			w.cover(e)
		} else if w.hits[e] == 1 {
			w.critical[w.owners[e]]--
			minimal = minimal && w.critical[w.owners[e]] > 0
		}
		w.hits[e]++
		w.owners[e] ^= v
	}
	w.critical[v] = int32(covered - len(w.uncovered))
	w.walker.fuel -= 16 + 4*w.holders[v].Len()
	if minimal {
		w.path, w.chosen = append(w.path, int32(branch)), append(w.chosen, w.vertices[v])
		do()
		w.path, w.chosen = w.path[:len(w.path)-1], w.chosen[:len(w.chosen)-1]
	}
	for _, e := range w.holders[v].membersIn(&w.edgeList) {
		w.owners[e] ^= v
		if w.hits[e]--; w.hits[e] == 1 {
			w.critical[w.owners[e]]++
		}
	}
	w.uncovered = w.uncovered[:covered]
}

// cover moves an edge just past the end of uncovered.
func (w *sparseWorker) cover(e int32) {
	last := len(w.uncovered) - 1
	other, at := w.uncovered[last], w.place[e]
	w.uncovered[at], w.uncovered[last] = other, e
	w.place[other], w.place[e] = at, int32(last)
	w.uncovered = w.uncovered[:last]
}

// search goes on from the present state, which a branch has led to.
func (w *sparseWorker) search(via int) {
	if len(w.uncovered) == 0 {
		w.list = append(w.list[:0], w.chosen...)
		w.walker.count++
		w.walker.fuel -= len(w.list)
		w.outbox.put(w.arena.copyList(w.arena.sort(w.list, int(slices.Max(w.list))+1)))
		return
	}
	n := &sparseNode{w.node, via, w.pickEdge(via)}
	w.open(n, func() { w.walker.walk(n, 0, len(n.branches)) })
}

// pickEdge returns the candidates of an uncovered edge that has few. It looks at only some edges:
// first at those of the vertices that have just been ruled out.
func (w *sparseWorker) pickEdge(via int) (fewest []int32) {
	const looks = 64
	edges := make([]int32, 0, looks)
	if w.node != nil {
		for _, v := range w.node.branches[via+1 : min(via+looks, len(w.node.branches))] {
			left := looks
			for e := range w.holders[v].All() {
				if left--; left == 0 || len(edges) == looks-4 {
					break
				} else if w.hits[e] == 0 {
					edges = append(edges, int32(e))
				}
			}
		}
	}
	for at, e := range append(edges, w.uncovered[max(0, len(w.uncovered)-4):]...) {
		w.list = w.list[:0]
		for _, v := range w.edges[e].membersIn(&w.edgeList) {
			if offer := w.offers[v]; offer.depth == 0 || offer.branch < w.path[offer.depth-1] {
				w.list = append(w.list, v)
			}
		}
		if w.walker.fuel -= w.edges[e].Len(); at == 0 || len(w.list) < len(fewest) {
			fewest = append(fewest[:0], w.list...)
		}
		if len(fewest) <= 1 {
			break
		}
	}
	return fewest
}
