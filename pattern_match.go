package fca

import "slices"

// This file looks for homomorphisms. Each vertex of the pattern has a domain: the vertices of the host that
// it may still be given. Domains are kept arc consistent, which settles the matter for a tree. Otherwise the
// search tries the values of one vertex, and then solves each connected part of what is left on its own.

// A host is a graph that patterns are mapped into.
type host struct {
	graph
	holders matrix // for each label, the vertices that have it
}

func newHost(r *run, g graph, labels int) *host {
	sets := newMatrix(r, len(g))
	for v := range g {
		sets[v] = g[v].labels
	}
	return &host{g, sets.transpose(r, labels)}
}

type matcher struct {
	r        *run
	pattern  graph
	host     *host
	possible bool // no domain became empty at the start
	domains  []Set
	trail    []domainChange
	queue    []int32
	queued   []bool
	failures []int32 // for each vertex, how often its domain has run out
	seen     []bool
	arena    arena
	list     []int32
	buffer   []int32
}

type domainChange struct {
	vertex int32
	before Set
}

// newMatcher prepares to map a pattern into a host, with its root among some vertices.
func newMatcher(r *run, pattern graph, h *host, roots Set) *matcher {
	n := len(pattern)
	r.reserve(int64(n) * int64(64+len(h.graph)/4))
	m := &matcher{r: r, pattern: pattern, host: h, domains: make([]Set, n), queued: make([]bool, n), failures: make([]int32, n), seen: make([]bool, n)}
	for v := range pattern {
		r.tick(v)
		m.domains[v], m.queued[v], m.queue = h.holders.meet(pattern[v].labels, len(h.graph), 0), true, append(m.queue, int32(v))
	}
	m.domains[0] = m.domains[0].Intersection(roots)
	for v := range pattern {
		for _, l := range pattern[v].links {
			if l.to.Has(v) {
				m.domains[v] = m.where(m.domains[v], func(x int32) bool { return h.graph[x].neighbours(l.kind).has(x) })
			}
		}
	}
	m.possible = !slices.Contains(m.domains, Set{}) && m.propagate()
	m.trail = m.trail[:0]
	return m
}

func (m *matcher) where(domain Set, test func(x int32) bool) Set {
	m.list = m.list[:0]
	for _, x := range domain.membersIn(&m.buffer) {
		if test(x) {
			m.list = append(m.list, x)
		}
	}
	if len(m.list) == domain.Len() {
		return domain
	}
	return m.arena.copyList(m.list)
}

// narrow gives a vertex a part of its domain, and reports whether that is not empty.
func (m *matcher) narrow(v int32, domain Set) bool {
	if domain.size == 0 {
		m.failures[v]++
	} else if domain.size < m.domains[v].size {
		m.trail, m.domains[v] = append(m.trail, domainChange{v, m.domains[v]}), domain
		if !m.queued[v] {
			m.queued[v], m.queue = true, append(m.queue, v)
		}
	}
	return domain.size > 0
}

// propagate works off the queue of vertices whose domains have shrunk, and reports whether none has run out.
func (m *matcher) propagate() (possible bool) {
	possible = true
	for at := 0; at < len(m.queue); at++ {
		u := m.queue[at]
		m.queued[u] = false
		possible = possible && m.revise(u)
	}
	m.queue = m.queue[:0]
	return possible
}

// revise leaves each neighbour of u only the values that go with some value of u.
func (m *matcher) revise(u int32) bool {
	m.r.check()
	domain, targets := m.domains[u], m.host.graph
	for _, l := range m.pattern[u].links {
		for v := range l.to.All() {
			var supported Set
			if domain.size == 1 {
				supported = m.arena.intersect(m.domains[v], targets[domain.first()].neighbours(l.kind))
			} else {
				supported = m.where(m.domains[v], func(x int32) bool { return targets[x].neighbours(l.kind ^ 1).intersects(domain) })
			}
			if !m.narrow(int32(v), supported) {
				return false
			}
		}
	}
	return true
}

func (m *matcher) undo(to int) {
	for _, change := range slices.Backward(m.trail[to:]) {
		m.domains[change.vertex] = change.before
	}
	m.trail = m.trail[:to]
}

// matches reports whether the root can be given a value.
func (m *matcher) matches(root int32) bool {
	if !m.possible || !m.domains[0].has(root) {
		return false
	}
	defer m.undo(0)
	m.narrow(0, NewSet(int(root)))
	return m.propagate() && m.solve(sequence(0, len(m.pattern)), false)
}

// imageWithout returns the values of a map that leaves out one vertex of the host, or nothing if there is none.
func (m *matcher) imageWithout(avoided int32) Set {
	defer m.undo(0)
	possible, unwanted := true, NewSet(int(avoided))
	for v, domain := range m.domains {
		if domain.has(avoided) {
			possible = m.narrow(int32(v), domain.Difference(unwanted)) && possible
		}
	}
	if !m.propagate() || !possible || !m.solve(sequence(0, len(m.pattern)), true) {
		return Set{}
	}
	image := make([]int32, len(m.domains))
	for v, domain := range m.domains {
		image[v] = domain.first()
	}
	return setOfList(sortUnique(image))
}

// solve reports whether some vertices, whose other neighbours have their values, can all be given one.
// With assign, it leaves each with just that value.
func (m *matcher) solve(vertices []int32, assign bool) bool {
	for _, part := range m.openParts(vertices, assign) {
		v := slices.MinFunc(part, func(a, b int32) int {
			return int(m.domains[a].size)*int(1+m.failures[b]) - int(m.domains[b].size)*int(1+m.failures[a])
		})
		solved, mark := false, len(m.trail)
		for x := range m.domains[v].All() {
			m.narrow(v, NewSet(x))
			if solved = m.propagate() && m.solve(part, assign); solved {
				break
			}
			m.undo(mark)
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
	found := make([]int32, 0, len(vertices))
	for _, start := range vertices {
		if m.seen[start] || m.domains[start].size == 1 {
			continue
		}
		first, ends := len(found), 0
		found, m.seen[start] = append(found, start), true
		for at := first; at < len(found); at++ {
			for _, l := range m.pattern[found[at]].links {
				for v := range l.to.All() {
					if m.domains[v].size > 1 && int32(v) != found[at] {
						if ends++; !m.seen[v] {
							found, m.seen[v] = append(found, int32(v)), true
						}
					}
				}
			}
		}
		if part := found[first:]; withTrees || ends > 2*(len(part)-1) {
			parts = append(parts, part)
		}
	}
	for _, v := range found {
		m.seen[v] = false
	}
	return parts
}
