package fca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// This file finds graph-pattern concepts, after Kötters, "Concept Lattices of RDF Graphs" (FCA&A 2015).
// The operations on graphs are in homomorphism.go.
//
//  1. Read the family as one graph. The pattern of an object is the part of it around that object.
//  2. The most specific pattern that some objects share is the product of their patterns, as far as it is
//     connected to the root, and reduced to its core. The objects that match it are their closure.
//  3. List the closed sets of objects with Close-by-One.
//
// For example, the product of a cycle of 2 people who like the next and a cycle of 3 is a cycle of 6.
// It maps into both, so all five people match it.
//
// That goes from small extents to large, so a least support prunes little. At radius 1 there is a way down.
// Without its root, such a pattern falls into parts that match independently: the root's labels, lone
// neighbours, and linked neighbours, which have arcs among them. The search above then takes only the linked
// neighbours. Its results and the other parts are the attributes of a context, whose iceberg has the extents.

// A Pattern is a small connected graph that describes an object, as a conjunctive query does. The object
// matches if each vertex can be given an object, vertex 0 itself, so that all labels and arcs hold.
// Two vertices may be given the same object.
type Pattern struct {
	Vertices []struct {
		Context string   // of the object
		Labels  []string // attributes that it has
	}
	Arcs []struct {
		From, To int // vertices
		Relation string
	}
}

// These are names for the elements of a Pattern's slices.
type patternVertex = struct {
	Context string
	Labels  []string
}

type patternArc = struct {
	From, To int
	Relation string
}

// Patterns returns a context with the objects of the named one, whose attributes are graph patterns, and the
// pattern of each attribute. The family is read as a graph: attributes label its vertices, and relations are
// arcs that are followed in both directions. Structures and quantifiers play no part.
//
// The extents of the context are exactly the sets of objects that match some pattern. Each has one
// attribute, its most specific pattern with nothing to spare, named as in "Man(x) ∧ likes(x, y1)". They
// come by falling support. Patterns tell more objects apart than [RCF.Run], whose descriptions are trees.
//
// A radius above 0 allows only patterns in which every vertex is within so many arcs of vertex 0. The result
// is then exact for those patterns, and each of its extents is also one of any larger radius. With 0 there is
// no bound, which suits only small graphs: both the patterns and their number can grow exponentially.
//
// With RCF.PatternSupport, only the patterns that so many objects match are returned, and intersections
// of their extents that have fewer objects have no attribute of their own. At radius 1 it saves most of the
// work, unless the neighbours of many objects are linked among themselves. At other radii it saves
// much only if it is a large share of the objects.
//
// At those radii some dozens of objects can have millions of patterns. So unless Options.Limit is set, the error
// wraps [ErrLimit] if there are more than 50,000, or if it takes more than 500,000 rarer ones to reach PatternSupport.
func (f *RCF) Patterns(ctx context.Context, name string, radius int, opts *Options) (*Context, []Pattern, error) {
	subject, err := f.indexOf(name)
	if err != nil {
		return nil, nil, prefixed(err)
	} else if radius < 0 {
		return nil, nil, fmt.Errorf("fca: the radius of patterns is %d", radius)
	} else if f.PatternSupport < 0 {
		return nil, nil, fmt.Errorf("fca: RCF.PatternSupport is %d, but it cannot be negative", f.PatternSupport)
	}
	var patterns []Pattern
	k, err := execute(ctx, opts, func(r *run) *Context {
		r.advice = "try radius 1, a higher RCF.PatternSupport, or fewer attributes and relations"
		if radius == 1 {
			r.advice = "try a higher RCF.PatternSupport, or fewer attributes and relations"
		}
		data := newFamilyGraph(r, f)
		search := &patternSearch{r: r, data: data, subject: subject, radius: radius, minSupport: f.PatternSupport}
		extents, graphs := search.concepts()
		names := allocate[string](r, len(graphs))
		patterns = allocate[Pattern](r, len(graphs))
		r.each("", len(graphs), usualGrain, func() func(int) {
			return func(m int) {
				r.reserve(2 * graphs[m].bytes()) // about as much for the Pattern, and again for its name
				patterns[m] = data.pattern(graphs[m])
				names[m] = patterns[m].name()
			}
		})
		objects := f.contexts[subject].context.objects
		return contextOfColumns(objects, newNames(names), extents)
	})
	if err != nil {
		return nil, nil, err
	}
	return k, patterns, nil
}

// patternNotation is that of "Man(x) ∧ likes(x, y1)".
var patternNotation = notation{symbols: expressionNotation.symbols + "∧", reserved: func(name string) bool {
	return strings.Contains(name, "(") || expressionNotation.reserved(name)
}}

// name writes the pattern as a conjunction: for each vertex its labels, and then its arcs to later ones.
func (p Pattern) name() string {
	var text []byte
	writeAtom := func(name string, vertices ...int) {
		if len(text) > 0 {
			text = append(text, " ∧ "...)
		}
		text = append(append(text, quoteName(name, patternNotation)...), '(')
		for at, v := range vertices {
			if at > 0 {
				text = append(text, ", "...)
			}
			if v == 0 {
				text = append(text, 'x')
			} else {
				text = strconv.AppendInt(append(text, 'y'), int64(v), 10)
			}
		}
		text = append(text, ')')
	}
	arcs := p.Arcs
	for v, vertex := range p.Vertices {
		for _, label := range vertex.Labels {
			writeAtom(label, v)
		}
		for ; len(arcs) > 0 && min(arcs[0].From, arcs[0].To) == v; arcs = arcs[1:] {
			writeAtom(arcs[0].Relation, arcs[0].From, arcs[0].To)
		}
	}
	return cmp.Or(string(text), "⊤")
}

// A familyGraph is a family as one graph, with a vertex for each object and an arc for each related pair.
//
// Object g of context i is vertex firstVertex[i]+g. It has the label firstLabel[i], which keeps it from
// matching objects of other contexts, and the label firstLabel[i]+1+m for each of its attributes m.
type familyGraph struct {
	graph
	family                  *RCF
	firstVertex, firstLabel []int // for each context, and one past the last
}

func newFamilyGraph(r *run, f *RCF) *familyGraph {
	d := &familyGraph{family: f, firstVertex: []int{0}, firstLabel: []int{0}}
	for i, k := range f.contexts {
		d.firstVertex = append(d.firstVertex, d.firstVertex[i]+k.context.objects.Len())
		d.firstLabel = append(d.firstLabel, d.firstLabel[i]+1+k.context.attributes.Len())
	}
	a, work := r.arena(), r.meter()
	var list []int32
	shifted := func(first []int32, s Set, by int) Set { // the first members, and those of s increased
		work.spend(1 + s.Len())
		list = s.appendTo(append(list[:0], first...))
		for at := len(first); at < len(list); at++ {
			list[at] += int32(by)
		}
		return a.copyList(list)
	}
	g := graph(allocate[vertex](r, d.firstVertex[len(f.contexts)]))
	for i, k := range f.contexts {
		for at, row := range k.context.crosses.rows(r) {
			g[d.firstVertex[i]+at].labels = shifted([]int32{int32(d.firstLabel[i])}, row, d.firstLabel[i]+1)
		}
	}
	addArcs := func(kind arcKind, pairs incidence, from, to int) {
		for at, linked := range pairs.rows(r) {
			r.tick(at)
			if v := &g[d.firstVertex[from]+at]; linked.Len() > 0 {
				v.arcs = resize(r, v.arcs, len(v.arcs)+1)
				v.arcs[len(v.arcs)-1] = arcSet{kind, shifted(nil, linked, d.firstVertex[to])}
			}
		}
	}
	for j, rel := range f.relations {
		addArcs(forwardKind(j), rel.pairs, rel.from, rel.to)
		addArcs(forwardKind(j).reversed(), rel.pairs.dual(), rel.to, rel.from)
	}
	d.graph = g
	return d
}

// labels returns the number of labels.
func (d *familyGraph) labels() int { return d.firstLabel[len(d.family.contexts)] }

// universal returns the graph that all patterns map into: vertex i has all labels and arcs of context i.
// A product with it changes nothing, and so serves to cut out the part of a graph around a root.
func (d *familyGraph) universal() graph {
	g := make(graph, len(d.family.contexts))
	for i := range g {
		g[i].labels = span(d.firstLabel[i], d.firstLabel[i+1])
	}
	for j, rel := range d.family.relations {
		g[rel.from].arcs = append(g[rel.from].arcs, arcSet{forwardKind(j), NewSet(rel.to)})
		g[rel.to].arcs = append(g[rel.to].arcs, arcSet{forwardKind(j).reversed(), NewSet(rel.from)})
	}
	return g
}

// pattern gives a graph its names. Arcs come by their lower vertex.
func (d *familyGraph) pattern(g graph) Pattern {
	p := Pattern{Vertices: make([]patternVertex, len(g))}
	for v, vertex := range g {
		// The least label tells the context.
		i, _ := slices.BinarySearch(d.firstLabel, int(vertex.labels.first()))
		k := d.family.contexts[i]
		p.Vertices[v].Context = k.name
		for _, label := range vertex.labels.members()[1:] {
			p.Vertices[v].Labels = append(p.Vertices[v].Labels, k.context.attributes.at(int(label)-d.firstLabel[i]-1))
		}
		// The graph has each arc at both ends. Take it at the lower, and a loop only forwards.
		for _, arcs := range vertex.arcs {
			name := d.family.relations[arcs.kind.relation()].name
			for w := range arcs.to.All() {
				if arcs.kind.isForward() && w >= v {
					p.Arcs = append(p.Arcs, patternArc{v, w, name})
				} else if w > v {
					p.Arcs = append(p.Arcs, patternArc{w, v, name})
				}
			}
		}
	}
	return p
}

// A patternSearch is Close-by-One over the objects of one context of a family. Objects that match just the
// same patterns are in the same extents, so it takes them together, as one class.
type patternSearch struct {
	r                  *run
	data               *familyGraph
	subject            int // the context
	radius, minSupport int

	// These have an entry for each class.
	sizes    []int32 // the number of its objects
	roots    []int32 // the vertex of one of its objects
	patterns []graph // the pattern of that object
	closures matrix  // the classes that match that pattern

	products       atomic.Int64 // so far
	frequent, rare atomic.Int64 // the patterns that have the support, and the products of those that lack it

	foundLock sync.Mutex
	extents   matrix  // the concepts found so far, as sets of classes,
	graphs    []graph // and their patterns
}

// A patternConcept is a closed set of classes, and the most specific pattern that they share.
type patternConcept struct {
	extent  Set
	pattern graph
	added   int // the class whose addition led to it; only later ones are added to it
}

// A patternNode is a concept in the search tree, with the branches that are still to be searched.
type patternNode struct {
	children []patternConcept
	witness  []int32 // for each class, an earlier one that adding it has been seen to bring in, or -1
}

// A patternWorker is one goroutine's part in a search.
type patternWorker struct {
	*patternSearch
	graphWorker *graphWorker
	walker      *walker[*patternWorker] // nil outside the search tree
}

func (s *patternSearch) newWorker(w *walker[*patternWorker]) *patternWorker {
	return &patternWorker{s, newGraphWorker(s.r), w}
}

// vertices returns the range of the vertices of the subject's objects.
func (s *patternSearch) vertices() (first, end int) {
	return s.data.firstVertex[s.subject], s.data.firstVertex[s.subject+1]
}

// concepts returns the extent and the pattern of each concept that has the support, by falling support.
func (s *patternSearch) concepts() (extents matrix, patterns []graph) {
	if s.radius == 1 {
		extents, patterns = s.conceptsByParts()
	} else {
		extents, patterns = s.conceptsByProducts()
	}
	s.r.checkLimit(int64(len(extents)), "concepts")
	first, end := s.vertices()
	order := extents.sortBy(s.r, extents.sizes(), end-first)
	return pick(extents, order), pick(patterns, order)
}

// conceptsByProducts returns the concepts in any order. At radius 1 they are those of the linked neighbours.
func (s *patternSearch) conceptsByProducts() (matrix, []graph) {
	r, data, universal := s.r, s.data, s.data.universal()
	first, end := s.vertices()
	n := end - first
	everyone := span(0, n)

	// Find the pattern of each object, and the objects that match it.
	patterns, matching := allocate[graph](r, n), newMatrix(r, n)
	r.each("patterns of objects", n, 1, func() func(int) {
		w := s.newWorker(nil)
		return func(g int) {
			patterns[g] = w.keepCore(w.product(universal, data.graph, s.subject, first+g))
			matching[g] = everyone
			if len(patterns[g][0].arcs) > 0 || patterns[g][0].labels.Len() > 1 {
				matching[g] = w.matching(patterns[g])
			}
		}
	})

	// Objects with the same matches form a class. Number the classes by falling count of matches: those that
	// match the pattern of a class then come after it, so that fewer branches fail the canonicity test.
	distinct, classOf := matching.distinctBySize(r)
	objects := make([]int32, len(distinct)) // the first of each class
	s.roots, s.sizes = make([]int32, len(distinct)), make([]int32, len(distinct))
	for g := n - 1; g >= 0; g-- {
		classOf[g] = int32(len(distinct)-1) - classOf[g]
		objects[classOf[g]], s.roots[classOf[g]] = int32(g), int32(first+g)
		s.sizes[classOf[g]]++
	}
	s.patterns = pick(patterns, objects)
	s.closures = matching.pick(r, objects).pickColumns(r, n, objects)

	// Search from the least extent, which is that of the pattern that has everything.
	walkTree(r, "concepts", s.newWorker, func(w *patternWorker) {
		bottom := patternConcept{pattern: w.keepCore(w.product(universal, universal, s.subject, s.subject)), added: -1}
		bottom.extent, _ = w.close(bottom.pattern, Set{}, 0)
		w.search(bottom, slices.Repeat([]int32{-1}, len(objects)))
	})
	return s.extents.pickColumns(r, len(objects), classOf), s.graphs
}

// product returns the product of two graphs around two roots, folded. At radius 1 it keeps only the linked neighbours.
// The result lasts until the next product.
func (w *patternWorker) product(a, b graph, rootA, rootB int) graph {
	w.graphWorker.reset()
	g := w.graphWorker.product(a, b, vertexPair{int32(rootA), int32(rootB)}, w.radius)
	if w.radius == 1 {
		g = w.graphWorker.linkedNeighbours(g)
	}
	return w.graphWorker.fold(g)
}

// matching returns the objects that match a pattern.
func (w *patternWorker) matching(pattern graph) Set {
	first, end := w.vertices()
	m := w.graphWorker.newMatcher(pattern, w.data.graph, span(first, end))
	var objects []int32
	for v := range m.domains[0].All() {
		if m.matches(int32(v)) {
			objects = append(objects, int32(v-first))
		}
	}
	return w.r.arena().copyList(objects)
}

// support returns the number of objects in some classes.
func (s *patternSearch) support(classes Set) (n int) {
	for c := range classes.All() {
		n += int(s.sizes[c])
	}
	return n
}

// keepCore returns the core of a pattern, in memory of its own.
func (w *patternWorker) keepCore(pattern graph) graph { return w.graphWorker.core(pattern).clone(w.r) }

// close returns the classes that match a pattern, given some that do, and the witness -1. It is also the
// canonicity test: at a further class that matches and comes before class added, it stops, with that as the witness.
func (w *patternWorker) close(pattern graph, known Set, added int) (extent Set, witness int32) {
	roots := w.graphWorker.words(wordsFor(len(w.data.graph)))
	for c, root := range w.roots {
		if !known.has(int32(c)) {
			setBit(roots, root)
		}
	}
	m := w.graphWorker.newMatcher(pattern, w.data.graph, w.graphWorker.arena.ofWords(roots))
	if !m.possible {
		return known, -1
	}
	for c, root := range w.roots {
		if !known.has(int32(c)) && m.matches(root) {
			if c < added {
				return Set{}, int32(c)
			}
			// The pattern maps into that of c, so whatever matches the latter needs no test.
			known = known.Union(w.closures[c])
		}
	}
	return known, -1
}

// visit searches branch i. The walker calls it, perhaps with another worker than the one that made the node.
func (n *patternNode) visit(w *patternWorker, i int) { w.search(n.children[i], n.witness) }

// search records a concept, and finds those that adding a later class leads to. If that also brings in an
// earlier class, the concept belongs to another branch. The tests for this go from cheap to costly.
func (w *patternWorker) search(parent patternConcept, witness []int32) {
	lacking := w.minSupport - w.support(parent.extent)
	within := w.supportWithinReach(parent, witness) // it falls as classes turn out to be barred
	if within < lacking {
		return
	}
	if lacking <= 0 {
		w.countPattern(&w.frequent, mostPatterns)
		w.foundLock.Lock()
		w.extents, w.graphs = append(w.extents, parent.extent), append(w.graphs, parent.pattern)
		w.foundLock.Unlock()
		w.walker.count++
	}
	n := &patternNode{witness: slices.Clone(witness)}
	for c := parent.added + 1; c < len(w.sizes); c++ {
		// What c brought into a smaller extent, it brings into this one too, as in FCbO.
		if parent.extent.Has(c) || witness[c] >= 0 && !parent.extent.has(witness[c]) {
			continue
		}
		w.walker.pause()
		var child patternConcept
		// At the least, c brings in its own closure. That has c, so something is outside.
		if n.witness[c] = w.closures[c].firstOutside(parent.extent); int(n.witness[c]) >= c {
			child, n.witness[c] = w.add(parent, c, c)
			if w.products.Add(1) == productsBeforeSample && w.radius != 1 {
				w.refuseIfTooMany()
			}
			if lacking > 0 {
				w.countPattern(&w.rare, mostRarePatterns)
			}
		}
		if n.witness[c] < 0 {
			n.children = append(n.children, child)
		} else if int(n.witness[c]) < parent.added {
			if within -= int(w.sizes[c]); within < lacking {
				return
			}
		}
	}
	w.walker.walk(n, 0, len(n.children))
}

// add returns the least concept that has the extent of another and class c. As close does, it may stop at a witness.
func (w *patternWorker) add(parent patternConcept, c, witnessBefore int) (child patternConcept, witness int32) {
	// If the closure of c includes the parent, it is the child. Otherwise it takes a product, whose core
	// is worth finding only once the child has passed the test.
	if parent.extent.SubsetOf(w.closures[c]) {
		return patternConcept{w.closures[c], w.patterns[c], c}, -1
	}
	shared := w.product(parent.pattern, w.patterns[c], 0, 0)
	extent, witness := w.close(shared, parent.extent.Union(w.closures[c]), witnessBefore)
	if witness >= 0 {
		return patternConcept{}, witness
	}
	return patternConcept{extent, w.keepCore(shared), c}, -1
}

// supportWithinReach returns how many objects the branches of a concept may gain. They gain only
// later classes, and none that brings in a class that the search has passed over.
func (s *patternSearch) supportWithinReach(parent patternConcept, witness []int32) (objects int) {
	for c := parent.added + 1; c < len(s.sizes); c++ {
		barred := witness[c] >= 0 && int(witness[c]) < parent.added && !parent.extent.has(witness[c])
		if !parent.extent.Has(c) && !barred {
			objects += int(s.sizes[c])
		}
	}
	return objects
}

const (
	mostPatterns, mostRarePatterns = 50_000, 500_000 // unless Options.Limit is set, or the radius is 1
	productsBeforeSample           = 1000            // a search that ends sooner is not worth a sample
)

// countPattern counts one more pattern against a default limit.
func (s *patternSearch) countPattern(count *atomic.Int64, limit int) {
	if count.Add(1) > int64(limit) && s.r.Limit == 0 && s.radius != 1 {
		s.refuse(limit)
	}
}

func (s *patternSearch) refuse(limit int) {
	s.r.failLimit(fmt.Sprintf("it takes more than %s patterns (Options.Limit can allow more)", inDigits(limit)))
}

// refuseIfTooMany aborts a search that is certain to pass the limit, long before it would. Each intersection of extents
// is an extent. So it draws some at random and counts their intersections, for as long as their number grows quickly.
func (s *patternSearch) refuseIfTooMany() {
	const (
		firstSample  = 256
		mostVertices = 100 // products of larger patterns take long
	)
	r, rng, classes := s.r.temporary(), rand.New(rand.NewPCG(1, 1)), len(s.sizes)
	w := (&patternSearch{r: r, data: s.data, radius: s.radius, roots: s.roots, patterns: s.patterns, closures: s.closures}).newWorker(nil)
	limit := cmp.Or(s.r.Limit, mostPatterns)
	var extents matrix
	for sample, before := firstSample, int64(0); ; sample *= 2 {
		// Large extents have the most intersections. So start from a pattern without the attributes
		// of its root, and add classes until the extent is large.
		var drawn patternConcept
		for len(extents) < sample {
			c := rng.IntN(classes)
			switch {
			case drawn.pattern == nil || 3*drawn.extent.Len() > 2*classes || len(drawn.pattern) > mostVertices:
				drawn.pattern = slices.Clone(s.patterns[c])
				drawn.pattern[0].labels = NewSet(s.data.firstLabel[s.subject])
				drawn.extent, _ = w.close(drawn.pattern, s.closures[c], 0)
			case !drawn.extent.Has(c):
				drawn, _ = w.add(drawn, c, 0)
			default:
				continue
			}
			extents = append(extents, drawn.extent)
		}
		s.foundLock.Lock()
		known := slices.Concat(extents, s.extents) // other workers have gone on searching
		s.foundLock.Unlock()
		k := contextOfColumns(rowNumbers(classes), rowNumbers(len(known)), known)
		// A class has one object or more, so the count is also a lower bound where there is a least support.
		n, err := k.CountConcepts(r.ctx, s.minSupport, &Options{Workers: 1, Limit: limit})
		r.check()
		if errors.Is(err, ErrLimit) && !errors.As(err, new(memoryError)) {
			s.r.checkLimit(int64(limit)+1, "concepts")
			s.refuse(limit)
		} else if n < int64(sample) || n < before+before/3 {
			return
		}
		before = n
	}
}

// linkedNeighbours returns a pattern of radius 1 without the attributes of its root and without its lone neighbours,
// which have arcs to the root only. If the root has a loop, the parts do not match independently, and all stay.
func (w *graphWorker) linkedNeighbours(g graph) graph {
	if g.hasRootLoop() {
		return g
	}
	kept := w.words(wordsFor(len(g)))
	for v := range g {
		if v == 0 || slices.ContainsFunc(g[v].arcs, func(arcs arcSet) bool { return arcs.to.end() > 1 }) {
			setBit(kept, v)
		}
	}
	g = w.induced(g, kept)
	g[0].labels = w.arena.single(g[0].labels.first())
	return g
}

func (g graph) hasRootLoop() bool {
	return slices.ContainsFunc(g[0].arcs, func(arcs arcSet) bool { return arcs.to.has(0) })
}

// A loneNeighbour is a vertex with arcs to the root only. It is a set of the labels of the data and, numbered
// after these, of the kinds of the arcs by which the root reaches it.
type loneNeighbour = Set

// conceptsByParts returns the concepts at radius 1, in any order.
func (s *patternSearch) conceptsByParts() (extents matrix, patterns []graph) {
	r, own := s.r, s.data.family.contexts[s.subject].context.crosses
	var loneExtents, linkedExtents matrix
	var lone []loneNeighbour
	var linked []graph
	r.withoutLimit(func() {
		loneExtents, lone = s.loneNeighbours()
		linkedExtents, linked = s.conceptsByProducts()
	})
	parts := incidenceOfColumns(slices.Concat(own.columns(r), loneExtents, linkedExtents), own.height())
	firstLone, firstLinked := own.width(), own.width()+len(lone)

	// The pattern of a concept joins the most specific parts in its intent.
	iceberg := s.iceberg(parts)
	extents, patterns = newMatrix(r, iceberg.len()), allocate[graph](r, iceberg.len())
	r.each("patterns", iceberg.len(), usualGrain, func() func(int) {
		w := newGraphWorker(r)
		return func(c int) {
			var labels []int
			var neighbours []loneNeighbour
			least := int32(-1)
			for _, m := range slices.Backward(iceberg.intents.at(c).members()) {
				switch m := int(m); {
				case m >= firstLinked:
					if least < 0 || linkedExtents[m-firstLinked].Len() < linkedExtents[least].Len() {
						least = int32(m - firstLinked)
					}
				case m < firstLone:
					labels = append(labels, s.data.firstLabel[s.subject]+1+m)
				case !slices.ContainsFunc(neighbours, lone[m-firstLone].SubsetOf): // the more specific come first
					neighbours = append(neighbours, lone[m-firstLone])
				}
			}
			extents[c] = parts.extent(iceberg.intents.at(c), int(iceberg.support[c]))
			patterns[c] = w.fold(s.join(linked[least], NewSet(labels...), neighbours)).clone(r) // a linked neighbour may stand for a lone one
			r.reserve(extents[c].bytes())
			w.reset()
		}
	})

	// The pattern that has everything is the only one that no object may match.
	if s.minSupport == 0 {
		w, universal := s.newWorker(nil), s.data.universal()
		bottom := w.keepCore(w.graphWorker.product(universal, universal, vertexPair{int32(s.subject), int32(s.subject)}, 1))
		if w.matching(bottom).Len() == 0 {
			extents, patterns = append(extents, Set{}), append(patterns, bottom)
		}
	}
	return extents, patterns
}

// iceberg returns the concepts of a context that have the support, and some object.
func (s *patternSearch) iceberg(k incidence) *order {
	return Iceberg(max(s.minSupport, 1)).build(s.r, k)
}

// loneNeighbours returns the most specific lone neighbours that enough objects have, the more general first,
// and those objects. They are the intents of a context with a row for each object and each of its neighbours.
func (s *patternSearch) loneNeighbours() (extents matrix, neighbours []loneNeighbour) {
	first, end := s.vertices()
	labels, a := s.data.labels(), s.r.arena()
	var rows, objectOf matrix
	for v := first; v < end; v++ {
		s.r.check()
		object, kinds := NewSet(v-first), map[int][]int32{}
		for _, arcs := range s.data.graph[v].arcs {
			for w := range arcs.to.All() {
				kinds[w] = append(kinds[w], int32(labels)+int32(arcs.kind))
			}
		}
		s.r.reserve(4 * setBytes * int64(len(kinds))) // two lists, which grow by doubling
		for _, w := range slices.Sorted(maps.Keys(kinds)) {
			rows, objectOf = append(rows, a.extend(s.data.graph[w].labels, kinds[w])), append(objectOf, object)
		}
	}
	pairs := incidenceOfRows(rows, labels+int(forwardKind(len(s.data.family.relations))))
	pairs.columns(s.r) // extents are derived from these; made here, they count against the run

	// An object may have several such neighbours, so the support of the pairs is only a bound.
	iceberg, objects := s.iceberg(pairs), newUnionBuilder(s.r, objectOf, end-first)
	for c := range iceberg.len() {
		intent := iceberg.intents.at(c)
		s.r.check()
		if hasArc := intent.end() > labels; hasArc {
			if extent := objects.union(pairs.extent(intent, int(iceberg.support[c]))); extent.Len() >= s.minSupport {
				extents, neighbours = append(extents, extent), append(neighbours, intent)
			}
		}
	}
	return extents, neighbours
}

// join returns a pattern of linked neighbours with more labels at its root, and some lone neighbours.
func (s *patternSearch) join(linked graph, rootLabels Set, neighbours []loneNeighbour) graph {
	if linked.hasRootLoop() {
		return linked // it has all its parts
	}
	g, labels := slices.Clone(linked), s.data.labels()
	reached := map[arcKind]Set{}
	for _, arcs := range g[0].arcs {
		reached[arcs.kind] = arcs.to
	}
	for _, neighbour := range slices.Backward(neighbours) {
		members := neighbour.members()
		firstKind, _ := slices.BinarySearch(members, int32(labels))
		v := vertex{labels: setOfList(members[:firstKind])}
		for _, member := range members[firstKind:] {
			kind := arcKind(int(member) - labels)
			v.arcs = append(v.arcs, arcSet{kind.reversed(), NewSet(0)})
			reached[kind] = reached[kind].Union(NewSet(len(g)))
		}
		g = append(g, v)
	}
	g[0] = vertex{labels: g[0].labels.Union(rootLabels)}
	for _, kind := range slices.Sorted(maps.Keys(reached)) {
		g[0].arcs = append(g[0].arcs, arcSet{kind, reached[kind]})
	}
	return g
}
