package fca

import (
	"slices"
	"sync"
)

// A patternSearch is Close-by-One over the objects of one member of a family. Objects that match just the
// same patterns are taken together, as one class.
type patternSearch struct {
	r       *run
	data    *familyGraph
	first   int32 // the vertex of object 0
	radius  int
	objects []int32 // one of each class
	own     []graph // the pattern of each class
	implied matrix  // the classes that match it

	adding  sync.Mutex
	extents matrix // of classes
	graphs  []graph
}

// A patternNode is a closed set of classes, whose branches add one more.
type patternNode struct {
	children []patternChild
	witness  []int32 // for each class, an earlier one that adding it has been seen to bring in, or -1
}

type patternChild struct {
	extent  Set
	pattern graph
	added   int
}

type patternWorker struct {
	*patternSearch
	walker *walker[*patternWorker]
}

// patternConcepts returns the extent and the pattern of each concept, by falling support.
func patternConcepts(r *run, data *familyGraph, member, radius int) (matrix, []graph) {
	s := &patternSearch{r: r, data: data, first: int32(data.firstVertex[member]), radius: radius}
	n, everything := data.firstVertex[member+1]-int(s.first), data.everything()
	patterns, matching := make([]graph, n), newMatrix(r, n)
	r.each("patterns of objects", n, 1, func() func(int) {
		return func(g int) {
			patterns[g] = s.keep(product(r.aside(), everything, data.graph, int32(member), s.first+int32(g), radius).fold(r))
			m := newMatcher(r.aside(), patterns[g], data.host, span(int(s.first), int(s.first)+n))
			matching[g] = setOfList(slices.DeleteFunc(sequence(0, n), func(h int32) bool { return int(h) != g && !m.matches(s.first+h) }))
		}
	})
	// General patterns come first, so that the classes that match one come after it.
	_, class := matching.distinctBySize(r)
	byClass := group(r, class, n)
	for c := 0; c < n && len(byClass.at(c)) > 0; c++ {
		s.objects = append(s.objects, byClass.at(c)[0])
	}
	slices.Reverse(s.objects)
	s.own, s.implied = pick(patterns, s.objects), matching.pick(r, s.objects).pickColumns(r, n, s.objects)
	for g := range class {
		class[g] = int32(len(s.objects)-1) - class[g]
	}

	// The least extent is that of the pattern that has everything.
	bottom := patternChild{pattern: s.keep(product(r, everything, everything, int32(member), int32(member), radius)), added: -1}
	bottom.extent, _ = s.close(bottom.pattern, Set{}, 0)
	explore(r, "concepts", func(w *walker[*patternWorker]) *patternWorker { return &patternWorker{s, w} },
		func(w *patternWorker) { w.search(bottom, slices.Repeat([]int32{-1}, len(s.objects))) })

	extents := s.extents.pickColumns(r, len(s.objects), class)
	order := extents.sortBy(r, extents.sizes(), n)
	return pick(extents, order), pick(s.graphs, order)
}

// keep returns the core of a pattern, and counts its memory.
func (s *patternSearch) keep(pattern graph) graph {
	pattern = pattern.core(s.r, len(s.data.holders))
	s.r.reserve(2 * pattern.bytes())
	return pattern
}

// close returns the classes that match a pattern, given some that do. If a further one comes before
// class added, it returns only that, as a witness, and otherwise -1.
func (s *patternSearch) close(pattern graph, known Set, added int) (extent Set, witness int32) {
	var roots []int32
	for c, g := range s.objects {
		if !known.Has(c) {
			roots = append(roots, s.first+g)
		}
	}
	m := newMatcher(s.r.aside(), pattern, s.data.host, setOfList(sortUnique(roots)))
	for c, g := range s.objects {
		if !known.Has(c) && m.matches(s.first+g) {
			if c < added {
				return Set{}, int32(c)
			}
			known = known.Union(s.implied[c])
		}
	}
	return known, -1
}

func (n *patternNode) visit(w *patternWorker, i int) { w.search(n.children[i], n.witness) }

// search reports a concept, and finds those that adding a later class leads to.
func (w *patternWorker) search(self patternChild, witness []int32) {
	w.adding.Lock()
	w.extents, w.graphs = append(w.extents, self.extent), append(w.graphs, self.pattern)
	w.adding.Unlock()
	w.walker.count++
	n := &patternNode{witness: slices.Clone(witness)}
	for c := self.added + 1; c < len(w.objects); c++ {
		// A witness holds for all larger sets, until it is in them.
		if self.extent.Has(c) || witness[c] >= 0 && !self.extent.has(witness[c]) {
			continue
		}
		w.walker.pause()
		if first := w.implied[c].firstOutside(self.extent); int(first) < c {
			n.witness[c] = first
			continue
		}
		child := patternChild{extent: w.implied[c], pattern: w.own[c], added: c}
		if !self.extent.SubsetOf(child.extent) {
			child.pattern = product(w.r.aside(), self.pattern, w.own[c], 0, 0, w.radius).fold(w.r)
			if child.extent, n.witness[c] = w.close(child.pattern, self.extent.Union(child.extent), c); n.witness[c] >= 0 {
				continue
			}
			child.pattern = w.keep(child.pattern)
		}
		n.children = append(n.children, child)
	}
	w.walker.walk(n, 0, len(n.children))
}
