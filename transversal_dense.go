package fca

import (
	"math/bits"
	"slices"
)

// This file is the search for transversals with edges as bit vectors. All vertices that would take
// the last critical edge from a chosen one are ruled out at once, all that complete a transversal are
// reported at once, and all that are the last candidate of an edge are chosen at once.

// A denseWorker is one worker of the search.
type denseWorker[V vector] struct {
	*hypergraph
	rows   []V // the edges, and then the hosts
	walker *walker[*denseWorker[V]]
	outbox *outbox[Set]
	arena  arena
	added  []int32
	free   []*denseNode[V]
}

// A denseNode is some chosen vertices, each of which has a critical edge.
type denseNode[V vector] struct {
	chosen     Set // as the caller numbers them
	candidates V
	uncovered  []int32 // the edges that no chosen vertex meets

	// The critical edges of each chosen vertex, one list after another. A vertex is left out once it has
	// one with no candidate in it, which it cannot lose.
	critical []int32
	ends     []int32

	hosting []int32 // hosts, among them all that have the chosen vertices

	branches []int32
	branched V
}

func listDense[V vector](h *hypergraph) {
	rows := resize(h.r, []V(nil), len(h.edges)+len(h.hosts))
	for e, edge := range slices.Concat(h.edges, h.hosts) {
		rows[e] = vectorOf[V](edge)
	}
	explore(h.r, h.results.items, func(w *walker[*denseWorker[V]]) *denseWorker[V] {
		return &denseWorker[V]{hypergraph: h, rows: rows, walker: w, outbox: newOutbox(h.results, w)}
	}, func(w *denseWorker[V]) {
		w.search(&denseNode[V]{candidates: vectorOf[V](span(0, len(h.vertices))),
			uncovered: sequence(0, len(h.edges)), hosting: sequence(len(h.edges), len(rows))})
	})
}

func (n *denseNode[V]) visit(w *denseWorker[V], branch int) {
	v, child := n.branches[branch], takeFrom(&w.free)
	word, mask := int(uint32(v)/64)%len(n.branched), bit(v)
	child.chosen = w.with(n.chosen, v)
	child.candidates = n.candidates
	child.candidates[word] &^= n.branched[word] &^ (mask - 1)
	for i := word + 1; i < len(n.branched); i++ {
		child.candidates[i] &^= n.branched[i]
	}

	rows := w.rows
	if w.hosts != nil && !child.findHosts(w, n.hosting, word, mask) {
		w.free = append(w.free, child)
		return
	}

	// The edges that v meets are no longer critical for others. Those that were uncovered are critical for v.
	critical := resize(w.r, child.critical, len(n.critical)+len(n.uncovered))
	uncovered, ends := resize(w.r, child.uncovered, len(n.uncovered)), resize(w.r, child.ends, len(n.ends)+1)
	start, count, left := int32(0), 0, 0
	for at, end := range n.ends {
		for _, e := range n.critical[start:end] {
			critical[count] = e
			count += oneIf(rows[e][word]&mask == 0)
		}
		ends[at], start = int32(count), end
	}
	for _, e := range n.uncovered {
		met := oneIf(rows[e][word]&mask != 0)
		critical[count], uncovered[left] = e, e
		count, left = count+met, left+1-met
	}
	ends[len(n.ends)] = int32(count)
	child.critical, child.uncovered, child.ends = critical[:count], uncovered[:left], ends
	w.walker.fuel -= 16 + len(n.critical) + len(n.uncovered)
	w.search(child)
}

// findHosts keeps the hosts that have a vertex and the candidates that are in one, and reports whether any are left.
func (n *denseNode[V]) findHosts(w *denseWorker[V], hosts []int32, word int, mask uint64) bool {
	hosting, count := resize(w.r, n.hosting, len(hosts)), 0
	for _, host := range hosts {
		hosting[count] = host
		count += oneIf(w.rows[host][word]&mask != 0)
	}
	var hosted V
	n.hosting = hosting[:count]
	for _, host := range n.hosting {
		vectorOr(&hosted, &w.rows[host])
	}
	w.walker.fuel -= len(hosts)
	vectorAnd(&n.candidates, &hosted)
	return vectorMeets(&n.candidates, &hosted)
}

func (w *denseWorker[V]) with(chosen Set, v int32) Set {
	added := [1]int32{w.vertices[v]}
	return w.arena.extend(chosen, added[:])
}

func (w *denseWorker[V]) report(transversal Set) {
	w.walker.count++
	w.outbox.put(transversal)
}

// search finds the transversals below a node that has uncovered edges.
func (w *denseWorker[V]) search(n *denseNode[V]) {
	for {
		var inAll, inSome, forced V
		vectorFill(&inAll)
		for at, e := range n.uncovered {
			vectorAnd(&inAll, &w.rows[e])
			vectorOr(&inSome, &w.rows[e])
			if at%32 == 31 && !vectorMeets(&inAll, &n.candidates) && vectorLastOutside(&n.candidates, &inSome) < 0 {
				break
			}
		}
		vectorAnd(&n.candidates, &inSome)
		n.protect(w.rows)
		for i := range len(inAll) {
			for x := inAll[i] & n.candidates[i]; x != 0; x &= x - 1 {
				w.report(w.with(n.chosen, lowBit(i, x)))
			}
		}
		if !vectorMinus(&n.candidates, &n.candidates, &inAll) {
			break
		}
		fewest := n.pickEdge(w.rows, &forced)
		if fewest > 1 {
			n.branches = appendVector(n.branches[:0], &n.branched)
			if w.walker.walk(n, 0, len(n.branches)) {
				w.r.reserve(-bytesOf(n.critical) - bytesOf(n.uncovered) - bytesOf(n.ends) - bytesOf(n.hosting))
				return
			}
		}
		if fewest != 1 || !w.force(n, &forced) {
			break
		}
	}
	w.free = append(w.free, n)
}

// protect rules out the candidates that meet all critical edges of some chosen vertex.
func (n *denseNode[V]) protect(rows []V) {
	start, count, kept := int32(0), 0, 0
	for _, end := range n.ends {
		edges, common, safe := n.critical[start:end], n.candidates, 0
		for _, e := range edges {
			var candidates, left uint64
			for i := range len(common) {
				common[i] &= rows[e][i]
				candidates, left = candidates|rows[e][i]&n.candidates[i], left|common[i]
			}
			if safe |= oneIf(candidates == 0); len(common) > 2 && left == 0 {
				break
			}
		}
		vectorMinus(&n.candidates, &n.candidates, &common)
		if safe == 0 {
			if count != int(start) {
				copy(n.critical[count:], edges)
			}
			count += len(edges)
			n.ends[kept] = int32(count)
			kept++
		}
		start = end
	}
	n.critical, n.ends = n.critical[:count], n.ends[:kept]
}

// pickEdge returns the fewest candidates that an uncovered edge has, and makes them the branches.
// It adds to forced each vertex that is the only candidate of an edge.
func (n *denseNode[V]) pickEdge(rows []V, forced *V) (fewest int) {
	best := uint64(1) << 63 // a count above an edge
	for _, e := range n.uncovered {
		count := 0
		for i, row := 0, &rows[e]; i < len(*row); i++ {
			count += bits.OnesCount64((*row)[i] & n.candidates[i])
		}
		if best = min(best, uint64(count)<<32|uint64(e)); count == 0 {
			return 0
		}
		if len(*forced) <= 2 || count == 1 {
			for i, only := 0, -uint64(oneIf(count == 1)); i < len(*forced); i++ {
				(*forced)[i] |= rows[e][i] & only
			}
		}
	}
	vectorAnd(forced, &n.candidates)
	n.branched = rows[uint32(best)]
	vectorAnd(&n.branched, &n.candidates)
	return int(best >> 32)
}

// force chooses vertices that have a critical edge for good, and reports whether the search goes on.
func (w *denseWorker[V]) force(n *denseNode[V], forced *V) bool {
	if w.walker.fuel -= 16 + len(n.critical) + len(n.uncovered); w.walker.fuel < 0 {
		w.walker.pause()
	}
	start, count := int32(0), 0
	for at, end := range n.ends {
		kept := keepMissing(n.critical[count:], n.critical[start:end], w.rows, forced)
		if kept == 0 {
			return false
		}
		count += kept
		n.ends[at], start = int32(count), end
	}
	n.critical, n.uncovered = n.critical[:count], n.uncovered[:keepMissing(n.uncovered, n.uncovered, w.rows, forced)]
	vectorMinus(&n.candidates, &n.candidates, forced)
	w.added = appendVector(w.added[:0], forced)
	if n.chosen = w.arena.extend(n.chosen, translate(w.added, w.vertices)); len(n.uncovered) == 0 {
		w.report(n.chosen)
	}
	return len(n.uncovered) > 0
}

// keepMissing copies to dst the edges that miss some vertices, and returns their number.
func keepMissing[V vector](dst, edges []int32, rows []V, vertices *V) (count int) {
	for _, e := range edges {
		dst[count] = e
		count += 1 - oneIf(vectorMeets(&rows[e], vertices))
	}
	return count
}
