package fca

import "slices"

// This file is the search for transversals where vertices are many and edges small. Each worker has
// one state, which a step changes, and then changes back, in the time of the vertex's degree.

// A sparseNode is some chosen vertices, as a path from the root, and the branches of one more edge.
type sparseNode struct {
	parent   *sparseNode
	via      int     // the parent's branch
	forced   []int32 // chosen after that, each as the only candidate of an edge
	branches []int32
}

// A sparseWorker is one worker of the search.
type sparseWorker struct {
	*hypergraph
	walker *walker[*sparseWorker]
	outbox *outbox[Set]
	arena  arena

	node     *sparseNode // the one that the state stands at
	allowed  int         // how many of its branches are candidates again
	chosen   []int32
	banned   []bool  // for each vertex, whether it is no candidate
	open     []int32 // for each edge, the candidates in it
	hits     []int32 // for each edge, the chosen vertices in it
	owners   []int32 // for each edge, the XOR of those vertices
	critical []int32 // for each chosen vertex, the number of its critical edges

	uncovered []int32 // edges; those past its length have been covered, the latest first
	place     []int32 // of each edge in uncovered

	// A linked list with all uncovered edges that have at most one candidate, and some others.
	urgent     []urgentEdge
	mostUrgent int32 // one more than the place of its head

	list, edgeList []int32
}

type urgentEdge struct{ edge, next int32 }

func listSparse(h *hypergraph) {
	h.holders = h.edges.transpose(h.r, len(h.vertices))
	explore(h.r, h.results.items, func(w *walker[*sparseWorker]) *sparseWorker {
		m, n := len(h.edges), len(h.vertices)
		h.r.reserve(16*int64(m) + 200*int64(min(m, n)) + 12*int64(n))
		uncovered := sequence(0, m)
		slices.Reverse(uncovered) // the small edges are looked at first
		s := &sparseWorker{hypergraph: h, walker: w, outbox: newOutbox(h.results, w), uncovered: uncovered, place: positions(uncovered, m),
			banned: make([]bool, n), critical: make([]int32, n), open: make([]int32, m), hits: make([]int32, m), owners: make([]int32, m)}
		for e, edge := range h.edges {
			s.open[e] = edge.size
			s.watch(int32(e))
		}
		return s
	}, func(w *sparseWorker) {
		before := w.mark()
		w.search(0)
		w.undo(before)
	})
}

func (n *sparseNode) visit(w *sparseWorker, branch int) {
	before := w.mark()
	if w.allow(branch); w.choose(n.branches[branch]) {
		w.search(branch)
	}
	w.undo(before)
}

func (n *sparseNode) seat(w *sparseWorker, do func()) {
	replay := func() {
		before := w.mark()
		if n.parent != nil {
			w.allow(n.via)
			w.choose(n.parent.branches[n.via])
		}
		for _, v := range n.forced {
			w.choose(v)
		}
		w.enter(n, do)
		w.undo(before)
	}
	if n.parent == nil {
		replay()
	} else {
		n.parent.seat(w, replay)
	}
}

// enter calls do with the state at a child of the present node, and all its branches ruled out.
func (w *sparseWorker) enter(n *sparseNode, do func()) {
	allowed, urgent := w.allowed, len(w.urgent)
	for _, v := range n.branches {
		w.banned[v] = true
		for _, e := range w.holders[v].membersIn(&w.edgeList) {
			w.open[e]--
			w.watch(e)
		}
	}
	w.node, w.allowed = n, 0
	do()
	w.allow(len(n.branches))
	w.node, w.allowed, w.urgent = n.parent, allowed, w.urgent[:urgent]
}

// watch notes an edge if it is urgent.
func (w *sparseWorker) watch(e int32) {
	if w.open[e] == 1 && w.hits[e] == 0 {
		w.urgent = append(w.urgent, urgentEdge{e, w.mostUrgent})
		w.mostUrgent = int32(len(w.urgent))
	}
}

// allow makes the first branches of the present node candidates again.
func (w *sparseWorker) allow(branches int) {
	for ; w.allowed < branches; w.allowed++ {
		v := w.node.branches[w.allowed]
		w.banned[v] = false
		for _, e := range w.holders[v].membersIn(&w.edgeList) {
			w.open[e]++
		}
	}
}

// choose chooses a vertex, and reports whether all others still have a critical edge.
func (w *sparseWorker) choose(v int32) (minimal bool) {
	uncovered, minimal := len(w.uncovered), true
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
	w.critical[v], w.chosen = int32(uncovered-len(w.uncovered)), append(w.chosen, v)
	w.walker.fuel -= 16 + 4*w.holders[v].Len()
	return minimal
}

// A sparseMark is a state to which a worker can return.
type sparseMark struct {
	chosen, uncovered int
	mostUrgent        int32
}

func (w *sparseWorker) mark() sparseMark {
	return sparseMark{len(w.chosen), len(w.uncovered), w.mostUrgent}
}

func (w *sparseWorker) undo(to sparseMark) {
	for _, v := range slices.Backward(w.chosen[to.chosen:]) {
		for _, e := range w.holders[v].membersIn(&w.edgeList) {
			w.owners[e] ^= v
			if w.hits[e]--; w.hits[e] == 1 {
				w.critical[w.owners[e]]++
			}
		}
	}
	w.chosen, w.uncovered, w.mostUrgent = w.chosen[:to.chosen], w.uncovered[:to.uncovered], to.mostUrgent
}

// cover moves an edge just past the end of uncovered.
func (w *sparseWorker) cover(e int32) {
	last := len(w.uncovered) - 1
	other, at := w.uncovered[last], w.place[e]
	w.uncovered[at], w.uncovered[last] = other, e
	w.place[other], w.place[e] = at, int32(last)
	w.uncovered = w.uncovered[:last]
}

// search goes on from the present state, which a branch has led to. The caller takes back what it chooses.
func (w *sparseWorker) search(via int) {
	before := len(w.chosen)
	for len(w.uncovered) > 0 {
		w.r.tick(len(w.chosen))
		w.list = append(w.list[:0], w.edges[w.pickEdge()].membersIn(&w.edgeList)...)
		w.list = slices.DeleteFunc(w.list, func(v int32) bool { return w.banned[v] })
		if len(w.list) > 1 {
			n := &sparseNode{w.node, via, slices.Clone(w.chosen[before:]), slices.Clone(w.list)}
			w.enter(n, func() { w.walker.walk(n, 0, len(n.branches)) })
			return
		} else if len(w.list) == 0 || !w.choose(w.list[0]) {
			return
		}
	}
	w.list = translate(append(w.list[:0], w.chosen...), w.vertices)
	w.walker.count++
	w.walker.fuel -= len(w.list)
	w.outbox.put(w.arena.copyList(w.arena.sort(w.list, int(slices.Max(w.list))+1)))
}

// pickEdge returns an uncovered edge with at most one candidate, or else the best of a sample.
func (w *sparseWorker) pickEdge() int32 {
	for ; w.mostUrgent > 0; w.mostUrgent = w.urgent[w.mostUrgent-1].next {
		if e := w.urgent[w.mostUrgent-1].edge; w.hits[e] == 0 && w.open[e] <= 1 {
			return e
		}
	}
	sample := w.uncovered[max(0, len(w.uncovered)-256):]
	w.walker.fuel -= len(sample)
	best := sample[len(sample)-1]
	for _, e := range sample {
		if w.open[e] < w.open[best] {
			best = e
		}
	}
	return best
}
