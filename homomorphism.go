package fca

import "slices"

// This file has the operations on graphs that pattern.go needs. A homomorphism maps each vertex of one graph
// to a vertex of another, so that labels and arcs are kept; an object matches a pattern if one maps the root to it.
//
//   - The product of two patterns is the most specific pattern that maps into both.
//   - The core of a pattern is its smallest part that it maps into. The same objects match both.
//   - A matcher looks for a homomorphism, as a constraint problem.

// A graph has labelled vertices and arcs. Where it is a pattern, vertex 0 is its root.
type graph []vertex

type vertex struct {
	labels Set
	arcs   []arcSet // by kind
}

// An arcSet is the arcs of one kind that leave a vertex.
type arcSet struct {
	kind arcKind
	to   Set
}

// An arcKind is a relation and a direction: 2j for relation j, and 2j+1 for its converse.
// A graph has each arc in both directions.
type arcKind int32

func forwardKind(relation int) arcKind { return arcKind(2 * relation) }
func (k arcKind) relation() int        { return int(k / 2) }
func (k arcKind) isForward() bool      { return k%2 == 0 }
func (k arcKind) reversed() arcKind    { return k ^ 1 }

func (v *vertex) neighbours(kind arcKind) Set {
	for _, arcs := range v.arcs {
		if arcs.kind == kind {
			return arcs.to
		}
	}
	return Set{}
}

// bytes returns the memory of a clone.
func (g graph) bytes() (n int64) {
	for _, v := range g {
		n += sizeOf[vertex]() + v.labels.bytes() - setBytes
		for _, arcs := range v.arcs {
			n += sizeOf[arcSet]() + arcs.to.bytes() - setBytes
		}
	}
	return n
}

// clone returns a copy in memory of its own, with none to spare, and counts that.
func (g graph) clone(r *run) graph {
	var words, members, arcSets int
	for _, v := range g {
		words, members, arcSets = words+len(v.labels.words()), members+len(v.labels.list()), arcSets+len(v.arcs)
		for _, arcs := range v.arcs {
			words, members = words+len(arcs.to.words()), members+len(arcs.to.list())
		}
	}
	r.reserve(g.bytes())
	a := arena{words: slab[uint64]{block: make([]uint64, words)}, lists: slab[int32]{block: make([]int32, members)}}
	copied, room := make(graph, len(g)), slab[arcSet]{block: make([]arcSet, arcSets)}
	for at, v := range g {
		copied[at] = vertex{a.extend(v.labels, nil), room.take(len(v.arcs), nil)}
		for i, arcs := range v.arcs {
			copied[at].arcs[i] = arcSet{arcs.kind, a.extend(arcs.to, nil)}
		}
	}
	return copied
}

// A graphWorker is one goroutine's memory for the operations on graphs, of which a search makes millions.
// The graphs that it returns last until it is reset. Clone those that are to be kept.
type graphWorker struct {
	r        *run // counts the memory used since the last reset
	work     meter
	arena    *arena
	vertices slab[vertex]
	arcSets  slab[arcSet]
	matcher  matcher

	// Scratch space.
	pairs                  []vertexPair
	pairNumbers            hashTable
	list, bufferA, bufferB []int32
}

type vertexPair struct{ a, b int32 }

func newGraphWorker(r *run) *graphWorker {
	inner := r.temporary()
	return &graphWorker{r: inner, work: inner.meter(), arena: inner.arena()}
}

// reset frees the memory of all graphs that the worker has made.
func (w *graphWorker) reset() {
	w.r.held.Store(w.r.outer.held.Load())
	reuse(&w.arena.words)
	reuse(&w.arena.lists)
	reuse(&w.matcher.arena.words)
	reuse(&w.matcher.arena.lists)
	reuse(&w.vertices)
	reuse(&w.arcSets)
}

func reuse[T any](s *slab[T]) {
	clear(s.block[:s.used])
	s.used = 0
}

// words and indexes return so many zeros.
func (w *graphWorker) words(n int) []uint64  { return w.arena.words.take(n, w.arena.charge) }
func (w *graphWorker) indexes(n int) []int32 { return w.arena.lists.take(n, w.arena.charge) }

// product returns the part of a × b within a radius of the pair of roots, or all that is connected to it for 0.
// A pair of vertices has the labels that both have, and an arc to another pair where both have one.
func (w *graphWorker) product(a, b graph, roots vertexPair, radius int) graph {
	// Pairs are numbered as they are reached, and become vertices in that order: breadth first. So every
	// pair within the radius has its number before one at the radius has its turn.
	w.forgetPairs()
	w.numberOf(roots, true)
	var g graph
	for depth, endOfDepth := 0, 1; len(g) < len(w.pairs); {
		if len(g) == endOfDepth {
			depth, endOfDepth = depth+1, len(w.pairs)
		}
		if len(g) == cap(g) {
			g = append(w.vertices.take(2*len(w.pairs), w.arena.charge)[:0], g...)
		}
		u, v := &a[w.pairs[len(g)].a], &b[w.pairs[len(g)].b]
		next := vertex{w.arena.intersect(u.labels, v.labels), w.arcSets.take(min(len(u.arcs), len(v.arcs)), w.arena.charge)[:0]}
		w.work.spend(int(next.labels.bytes()))
		for _, arcs := range u.arcs {
			others := v.neighbours(arcs.kind).membersIn(&w.bufferB)
			w.list = w.list[:0]
			for _, x := range arcs.to.membersIn(&w.bufferA) {
				w.work.spend(1 + len(others))
				for _, y := range others {
					if number := w.numberOf(vertexPair{x, y}, radius == 0 || depth < radius); number >= 0 {
						w.list = append(w.list, number)
					}
				}
			}
			if len(w.list) > 0 {
				next.arcs = append(next.arcs, arcSet{arcs.kind, w.arena.copyList(w.arena.sort(w.list, len(w.pairs)))})
			}
		}
		g = append(g, next)
	}
	return g
}

// numberOf returns the number of a pair. A new one gets the next if it may, and is otherwise -1.
func (w *graphWorker) numberOf(pair vertexPair, mayBeNew bool) int32 {
	const (
		spread    = 0x9e3779b97f4a7c15 // Fibonacci hashing
		pairBytes = 48                 // in the list and the table, which grow by doubling
	)
	hash, isSame := (uint64(pair.a)<<32|uint64(pair.b))*spread>>32, func(number int32) bool { return w.pairs[number] == pair }
	number, _ := w.pairNumbers.find(hash, isSame)
	if number < 0 && mayBeNew {
		w.r.reserve(pairBytes)
		number, _ = w.pairNumbers.number(hash, isSame)
		w.pairs = append(w.pairs, pair)
	}
	return number
}

func (w *graphWorker) forgetPairs() {
	const mostKeptSlots = 1 << 11 // to clear more would take longer than a usual product
	if len(w.pairNumbers.slots) > mostKeptSlots {
		w.pairs, w.pairNumbers = nil, hashTable{}
	}
	clear(w.pairNumbers.slots)
	w.pairs, w.pairNumbers.count = w.pairs[:0], 0
}

// induced returns the graph on the vertices whose bits are set, numbered anew in the same order.
func (w *graphWorker) induced(g graph, kept []uint64) graph {
	vertices, number := appendBits(w.indexes(len(g))[:0], kept), w.indexes(len(g))
	if len(vertices) == len(g) {
		return g
	}
	for at, v := range vertices {
		number[v] = int32(at)
	}
	part := graph(w.vertices.take(len(vertices), w.arena.charge))
	for at, v := range vertices {
		part[at] = vertex{g[v].labels, w.arcSets.take(len(g[v].arcs), w.arena.charge)[:0]}
		for _, arcs := range g[v].arcs {
			w.work.spend(arcs.to.Len())
			w.list = w.list[:0]
			for x := range arcs.to.All() {
				if hasBit(kept, x) {
					w.list = append(w.list, number[x])
				}
			}
			if len(w.list) > 0 {
				part[at].arcs = append(part[at].arcs, arcSet{arcs.kind, w.arena.copyList(w.list)})
			}
		}
	}
	return part
}

// fold drops each vertex but the root that another one dominates: it can be mapped to that, all else staying
// put. In "likes(x, y1) ∧ likes(x, y2) ∧ Man(y2)", y2 dominates y1. This is a cheap start towards the core,
// and all that a tree needs.
func (w *graphWorker) fold(g graph) graph {
	kept := w.words(wordsFor(len(g)))
	for v := range g {
		setBit(kept, v)
	}
	// A vertex that goes may leave its neighbours dominated, so repeat until none goes.
	for again := true; again; {
		again = false
		for u := len(g) - 1; u > 0; u-- {
			if !hasBit(kept, u) {
				continue
			}
			for v := range g.possibleDominators(u, kept).All() {
				w.work.spend(int(g[u].labels.bytes()))
				if v != u && hasBit(kept, v) && g.dominates(v, u, kept) {
					kept[u/wordBits] &^= bit(u)
					again = true
					break
				}
			}
		}
	}
	return w.induced(g, kept)
}

// possibleDominators returns a set with all vertices that dominate u. Any neighbour of u reaches them as it
// does u, so try one neighbour for each kind of arc, and take the smallest such set.
func (g graph) possibleDominators(u int, kept []uint64) (fewest Set) {
	for _, arcs := range g[u].arcs {
		for x := range arcs.to.All() {
			if x != u && hasBit(kept, x) {
				if reached := g[x].neighbours(arcs.kind.reversed()); fewest.Len() == 0 || reached.Len() < fewest.Len() {
					fewest = reached
				}
				break
			}
		}
	}
	return fewest
}

// dominates reports whether w has all labels of u, and all its arcs to the vertices that are kept.
func (g graph) dominates(w, u int, kept []uint64) bool {
	if !g[u].labels.SubsetOf(g[w].labels) {
		return false
	}
	for _, arcs := range g[u].arcs {
		ofW := g[w].neighbours(arcs.kind)
		for x := range arcs.to.All() {
			if x == u { // a loop at u needs a loop at w
				x = w
			}
			if hasBit(kept, x) && !ofW.has(int32(x)) {
				return false
			}
		}
	}
	return true
}

// core returns a smallest part of a pattern that the whole maps into, with the root in place.
func (w *graphWorker) core(g graph) graph {
	// Look for a map of g into itself that leaves out some vertex, and go on with its image. A vertex that
	// no map leaves out cannot be left out of an image either, so each vertex is tried only once.
	for untried := len(g); ; {
		m := w.newMatcher(g, g, w.arena.single(0))
		var image []uint64
		for ; untried > 1 && image == nil; untried-- {
			// The identity is a map, so a vertex with one possible value can only go to itself.
			if v := untried - 1; m.domains[v].Len() > 1 {
				image = m.imageWithout(int32(v))
			}
		}
		if image == nil {
			return g
		}
		// The vertices that have been tried come last, and only the latest of them has gone.
		tried := len(g) - untried - 1
		g = w.induced(g, image)
		untried = len(g) - tried
	}
}

func (a *arena) single(v int32) Set { return a.copyList([]int32{v}) }

// A matcher looks for homomorphisms from a pattern into a data graph, by backtracking with arc consistency.
//
// Each vertex of the pattern has a domain: the vertices of the data, its values, that it may still be mapped to.
// Domains are arc consistent if, along each arc of the pattern, each value at one end has a neighbour among
// the values at the other. A tree with such domains, none empty, always has a map. Otherwise the search tries
// the values of one vertex, restores consistency, and solves each connected part of what is left on its own.
type matcher struct {
	*graphWorker
	pattern, data graph
	possible      bool // no domain became empty at the start

	domains  []Set          // empty only at the start, until the vertex is reached
	trail    []domainChange // the changes since the start, for undo
	queue    []int32        // the vertices whose domains have shrunk since their neighbours were revised
	queued   []bool
	failures []int32 // for each vertex, how often its domain has run out

	// Scratch space.
	arena   arena    // not counted, as most domains are garbage at once
	all     []int32  // the vertices of the pattern
	seen    []bool   // all false between calls of openParts
	reached []uint64 // a bit for each vertex of the data
}

type domainChange struct {
	vertex int32
	before Set
}

// newMatcher prepares to map a pattern into a graph, with its root among some vertices. It makes the
// domains consistent once, for all the questions that follow. A worker has one matcher at a time.
func (w *graphWorker) newMatcher(pattern, data graph, roots Set) *matcher {
	const vertexBytes = 96 // its entries in the slices
	m, n := &w.matcher, len(pattern)
	bytes := int64(n) * int64(vertexBytes+2*len(data)/8) // with a domain, and a former one on the trail
	w.r.reserve(bytes)
	w.r.reserve(-bytes) // the next matcher takes its place
	*m = matcher{graphWorker: w, pattern: pattern, data: data, arena: m.arena, trail: m.trail[:0], queue: m.queue[:0],
		domains: zeroed(m.domains, n), queued: zeroed(m.queued, n), failures: zeroed(m.failures, n),
		all: zeroed(m.all, n), seen: zeroed(m.seen, n), reached: zeroed(m.reached, wordsFor(len(data)))}
	for v := range m.all {
		m.all[v] = int32(v)
	}
	m.possible = m.restrict(0, m.fitting(0, roots.membersIn(&w.bufferA))) && m.propagate()
	m.trail = m.trail[:0]
	return m
}

// zeroed returns n zero elements, in the memory of a slice if that will do.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// fitting returns those of some values that have the labels and the loops of a vertex.
func (m *matcher) fitting(v int32, values []int32) Set {
	labels := m.pattern[v].labels
	m.list = m.list[:0]
	for _, x := range values {
		m.work.spend(int(labels.bytes()))
		if labels.SubsetOf(m.data[x].labels) {
			m.list = append(m.list, x)
		}
	}
	for _, arcs := range m.pattern[v].arcs {
		if arcs.to.has(v) {
			m.list = slices.DeleteFunc(m.list, func(x int32) bool { return !m.data[x].neighbours(arcs.kind).has(x) })
		}
	}
	return m.arena.copyList(m.list)
}

// restrict gives a vertex a part of its domain, and reports whether that is not empty.
func (m *matcher) restrict(v int32, domain Set) bool {
	if domain.Len() == 0 {
		m.failures[v]++
	} else if domain.Len() != m.domains[v].Len() {
		m.trail = append(m.trail, domainChange{v, m.domains[v]})
		m.domains[v] = domain
		if !m.queued[v] {
			m.queued[v] = true
			m.queue = append(m.queue, v)
		}
	}
	return domain.Len() > 0
}

// propagate makes the domains arc consistent, as AC-3 does, and reports whether none has run out.
// Either way it leaves the queue empty.
func (m *matcher) propagate() bool {
	possible := true
	for at := 0; at < len(m.queue); at++ { // revise adds to the queue
		u := m.queue[at]
		m.queued[u] = false
		possible = possible && m.revise(u)
	}
	m.queue = m.queue[:0]
	return possible
}

// revise leaves each neighbour of u only the values that go with some value of u, and reports whether each has any.
func (m *matcher) revise(u int32) bool {
	for _, arcs := range m.pattern[u].arcs {
		reached := m.neighbours(m.domains[u], arcs.kind)
		for v := range arcs.to.All() {
			m.work.spend(int(reached.bytes()))
			domain := m.domains[v]
			if domain.Len() == 0 {
				domain = m.fitting(int32(v), reached.membersIn(&m.bufferA))
			} else if !domain.SubsetOf(reached) {
				domain = m.arena.intersect(domain, reached)
			}
			if !m.restrict(int32(v), domain) {
				return false
			}
		}
	}
	return true
}

// neighbours returns the vertices of the data that arcs of one kind lead to from some values.
func (m *matcher) neighbours(values Set, kind arcKind) Set {
	if values.Len() == 1 {
		return m.data[values.first()].neighbours(kind)
	}
	clear(m.reached)
	for x := range values.All() {
		m.data[x].neighbours(kind).addTo(m.reached)
	}
	m.work.spend(values.Len() * len(m.reached))
	return m.arena.copyWords(m.reached)
}

// undo restores the domains to what they were when the trail had some length.
func (m *matcher) undo(length int) {
	for _, change := range slices.Backward(m.trail[length:]) {
		m.domains[change.vertex] = change.before
	}
	m.trail = m.trail[:length]
}

// matches reports whether some map gives the root a value.
func (m *matcher) matches(value int32) bool {
	if !m.possible || !m.domains[0].has(value) {
		return false
	}
	defer m.undo(0)
	m.restrict(0, m.arena.single(value))
	return m.propagate() && m.solve(m.all, false)
}

// imageWithout returns the values, as bits, of a map that leaves out one vertex of the data, or nil if there is none.
func (m *matcher) imageWithout(avoided int32) []uint64 {
	defer m.undo(0)
	possible := true
	for v, domain := range m.domains {
		if domain.has(avoided) {
			m.list = slices.DeleteFunc(domain.appendTo(m.list[:0]), func(x int32) bool { return x == avoided })
			m.work.spend(len(m.list))
			possible = m.restrict(int32(v), m.arena.copyList(m.list)) && possible
		}
	}
	// propagate comes first, as it must empty the queue in any case.
	if !m.propagate() || !possible || !m.solve(m.all, true) {
		return nil
	}
	image := m.words(wordsFor(len(m.data)))
	for _, domain := range m.domains {
		setBit(image, domain.first())
	}
	return image
}

// solve reports whether some vertices can all be given a value. The domains are consistent, and each of their
// other neighbours has a single value. With assign, it leaves each of the vertices with just the value found.
func (m *matcher) solve(vertices []int32, assign bool) bool {
	// No arc joins two parts, so a part that fails does so whatever values the others have.
	for _, part := range m.openParts(vertices, assign) {
		// Branch where a failure is likeliest: on the vertex with the least ratio of values to past failures.
		v := slices.MinFunc(part, func(a, b int32) int {
			return m.domains[a].Len()*int(1+m.failures[b]) - m.domains[b].Len()*int(1+m.failures[a])
		})
		solved, before := false, len(m.trail)
		for x := range m.domains[v].All() {
			m.restrict(v, m.arena.single(int32(x)))
			if solved = m.propagate() && m.solve(part, assign); solved {
				break
			}
			m.undo(before)
		}
		if !solved {
			return false
		}
	}
	return true
}

// openParts returns the connected parts of those vertices that have more than one value left.
// It leaves out the trees, which always have a solution, unless asked for them.
func (m *matcher) openParts(vertices []int32, withTrees bool) (parts [][]int32) {
	found := m.arena.lists.take(len(vertices), nil)[:0]
	m.work.spend(len(vertices))
	for _, start := range vertices {
		if m.seen[start] || m.domains[start].Len() == 1 {
			continue
		}
		// Search breadth first, and count each arc within the part at both its ends.
		first, arcEnds := len(found), 0
		found = append(found, start)
		m.seen[start] = true
		for at := first; at < len(found); at++ {
			for _, arcs := range m.pattern[found[at]].arcs {
				for v := range arcs.to.All() {
					if m.domains[v].Len() > 1 && int32(v) != found[at] {
						arcEnds++
						if !m.seen[v] {
							found = append(found, int32(v))
							m.seen[v] = true
						}
					}
				}
			}
		}
		// A tree has one arc less than it has vertices.
		if part := found[first:]; withTrees || arcEnds/2 > len(part)-1 {
			parts = append(parts, part)
		}
	}
	for _, v := range found {
		m.seen[v] = false
	}
	return parts
}
