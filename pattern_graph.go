package fca

import "slices"

// A graph has labelled vertices and arcs. Where it is a pattern, vertex 0 is its root.
type graph []vertex

type vertex struct {
	labels Set
	links  []link // by kind
}

// A link is the neighbours of a vertex by one kind of arc. Kind k^1 is kind k backwards, and both are kept.
type link struct {
	kind int32
	to   Set
}

func (v *vertex) neighbours(kind int32) Set {
	for _, l := range v.links {
		if l.kind == kind {
			return l.to
		}
	}
	return Set{}
}

func (g graph) bytes() (n int64) {
	for _, v := range g {
		n += v.labels.bytes() + 24
		for _, l := range v.links {
			n += l.to.bytes() + 8
		}
	}
	return n
}

// product returns the part of a × b within a radius of the pair of roots, or all that is connected to it for 0.
func product(r *run, a, b graph, rootA, rootB int32, radius int) graph {
	type pair struct{ a, b int32 }
	pairs, number := []pair{{rootA, rootB}}, map[pair]int32{{rootA, rootB}: 0}
	var g graph
	var list, left, right []int32
	store := r.arena()
	// In breadth-first order, every vertex within the radius has its number before one at the radius has its turn.
	for depth, end := 0, 1; len(g) < len(pairs); {
		if len(g) == end {
			depth, end = depth+1, len(pairs)
		}
		r.check()
		u, v := &a[pairs[len(g)].a], &b[pairs[len(g)].b]
		next := vertex{labels: store.intersect(u.labels, v.labels)}
		for _, l := range u.links {
			others := v.neighbours(l.kind).membersIn(&right)
			list = list[:0]
			for at, x := range l.to.membersIn(&left) {
				r.tick(at + 1)
				for _, y := range others {
					w, known := number[pair{x, y}]
					if !known && depth == radius && radius > 0 {
						continue
					} else if !known {
						r.reserve(200)
						w, pairs = int32(len(pairs)), append(pairs, pair{x, y})
						number[pair{x, y}] = w
					}
					list = append(list, w)
				}
			}
			if len(list) > 0 {
				next.links = append(next.links, link{l.kind, store.copyList(store.sort(list, len(pairs)))})
			}
		}
		g = append(g, next)
	}
	return g
}

// induced returns the graph on some of the vertices.
func (g graph) induced(kept Set) graph {
	if kept.Len() == len(g) {
		return g
	}
	var a arena
	var list, buffer []int32
	members := kept.members()
	part, number := make(graph, len(members)), positions(members, len(g))
	for at, v := range members {
		part[at].labels = a.copyList(g[v].labels.membersIn(&buffer))
		for _, l := range g[v].links {
			if list = kept.filter(list[:0], l.to.membersIn(&buffer), true); len(list) > 0 {
				part[at].links = append(part[at].links, link{l.kind, a.copyList(translate(list, number))})
			}
		}
	}
	return part
}

// fold drops each vertex for which another one could stand, all else staying put. That is a cheap first step
// towards the core, and the only one needed for a tree.
func (g graph) fold(r *run) graph {
	alive := span(0, len(g)).toWords(wordsFor(len(g)))
	var buffer []int32
	for again := true; again; {
		again = false
		for u := len(g) - 1; u > 0; u-- {
			if !hasBit(alive, u) {
				continue
			}
			r.check()
			for _, w := range g.rivals(u, alive).membersIn(&buffer) {
				if int(w) != u && hasBit(alive, w) && g.standsFor(w, int32(u), alive) {
					alive[u/64] &^= bit(u)
					again = true
					break
				}
			}
		}
	}
	return g.induced(setOfWords(alive))
}

// rivals returns a set with all vertices that could stand for u: those that some neighbour reaches as it does u.
func (g graph) rivals(u int, alive []uint64) (fewest Set) {
	for _, l := range g[u].links {
		for x := range l.to.All() {
			if x != u && hasBit(alive, x) {
				if rivals := g[x].neighbours(l.kind ^ 1); fewest.Len() == 0 || rivals.Len() < fewest.Len() {
					fewest = rivals
				}
				break
			}
		}
	}
	return fewest
}

func (g graph) standsFor(w, u int32, alive []uint64) bool {
	return g[u].labels.SubsetOf(g[w].labels) && !slices.ContainsFunc(g[u].links, func(l link) bool {
		own := g[w].neighbours(l.kind)
		for x := range l.to.All() {
			if image := int32(x) + (w-u)*int32(oneIf(int32(x) == u)); hasBit(alive, x) && !own.has(image) {
				return true
			}
		}
		return false
	})
}

// core returns a smallest part of a pattern that the whole maps into, with the root in place.
func (g graph) core(r *run, labels int) graph {
	needed := make([]bool, len(g)) // the vertices that no such map leaves out, here or in any part
	for {
		m := newMatcher(r.aside(), g, newHost(r.aside(), g, labels), NewSet(0))
		var image Set
		for v := len(g) - 1; v > 0 && image.Len() == 0; v-- {
			if !needed[v] && m.domains[v].Len() > 1 {
				image = m.imageWithout(int32(v))
			}
			needed[v] = true // or else it is not in the image
		}
		if image.Len() == 0 {
			return g
		}
		g, needed = g.induced(image), pick(needed, image.members())
	}
}
