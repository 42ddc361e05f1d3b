package fca

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file and its companions find graph-pattern concepts, after Kötters, "Concept Lattices of RDF
// Graphs" (FCA&A 2015).
//
// The most specific pattern that some objects share is the part of the product of their patterns that is
// connected to the root, reduced to its core. The objects that match it are their closure, and Close-by-One
// lists the closed sets.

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
func (f *RCF) Patterns(ctx context.Context, name string, radius int, opts *Options) (*Context, []Pattern, error) {
	member, err := f.member(name)
	if err != nil {
		return nil, nil, prefixed(err)
	} else if radius < 0 {
		return nil, nil, fmt.Errorf("fca: the radius of patterns is %d", radius)
	}
	var patterns []Pattern
	k, err := execute(ctx, opts, func(r *run) *Context {
		r.advice = "try a smaller radius, or fewer attributes and relations"
		data, objects := newFamilyGraph(r, f), f.members[member].context.objects
		extents, graphs := patternConcepts(r, data, member, radius)
		for i, g := range graphs {
			r.tick(i)
			r.reserve(2 * g.bytes())
			patterns = append(patterns, data.pattern(g))
		}
		names := make([]string, len(patterns))
		for m, p := range patterns {
			r.tick(m)
			names[m] = p.name()
		}
		return &Context{objects, newNames(names), incidenceOfColumns(extents, objects.n)}
	})
	if err != nil {
		return nil, nil, err
	}
	return k, patterns, nil
}

func (p Pattern) name() string {
	variable := func(v int) string {
		if v == 0 {
			return "x"
		}
		return "y" + strconv.Itoa(v)
	}
	term := func(name string) string {
		if strings.ContainsAny(name, "∧(") {
			return strconv.Quote(name)
		}
		return quoteName(name)
	}
	var atoms []string
	arcs := p.Arcs
	for v, vertex := range p.Vertices {
		for _, label := range vertex.Labels {
			atoms = append(atoms, term(label)+"("+variable(v)+")")
		}
		for ; len(arcs) > 0 && min(arcs[0].From, arcs[0].To) == v; arcs = arcs[1:] {
			atoms = append(atoms, term(arcs[0].Relation)+"("+variable(arcs[0].From)+", "+variable(arcs[0].To)+")")
		}
	}
	if len(atoms) == 0 {
		return "⊤"
	}
	return strings.Join(atoms, " ∧ ")
}

// A familyGraph is a family as one graph. Member i has the label firstLabel[i], and its attributes follow.
// Relation j is the kinds 2j, forwards, and 2j+1.
type familyGraph struct {
	*host
	family                  *RCF
	firstVertex, firstLabel []int // for each member, and one past the last
}

func newFamilyGraph(r *run, f *RCF) *familyGraph {
	d, a := &familyGraph{family: f, firstVertex: []int{0}, firstLabel: []int{0}}, r.arena()
	shifted := func(s Set, by int) Set {
		list := a.clone(s.members())
		for at := range list {
			list[at] += int32(by)
		}
		return a.ofList(list)
	}
	var g graph
	for i, m := range f.members {
		for at, row := range m.context.crosses.rows(r) {
			r.tick(at)
			g = append(g, vertex{labels: a.extend(shifted(row, d.firstLabel[i]+1), []int32{int32(d.firstLabel[i])})})
		}
		d.firstVertex, d.firstLabel = append(d.firstVertex, len(g)), append(d.firstLabel, d.firstLabel[i]+1+m.context.attributes.n)
	}
	for j, rel := range f.relations {
		ends := [2]int{d.firstVertex[rel.from], d.firstVertex[rel.to]}
		for side, links := range []incidence{rel.links, rel.links.dual()} {
			for at, linked := range links.rows(r) {
				if v := &g[ends[side]+at]; linked.Len() > 0 {
					r.tick(at)
					v.links = append(v.links, link{int32(2*j + side), shifted(linked, ends[1-side])})
				}
			}
		}
	}
	d.host = newHost(r, g, d.firstLabel[len(f.members)])
	return d
}

// everything returns the graph that all patterns map into: for each member, one vertex with all its labels and arcs.
func (d *familyGraph) everything() graph {
	g := make(graph, len(d.family.members))
	for i := range g {
		g[i].labels = span(d.firstLabel[i], d.firstLabel[i+1])
	}
	for j, rel := range d.family.relations {
		g[rel.from].links = append(g[rel.from].links, link{int32(2 * j), NewSet(rel.to)})
		g[rel.to].links = append(g[rel.to].links, link{int32(2*j + 1), NewSet(rel.from)})
	}
	return g
}

// pattern gives a graph its names. Arcs come by their lower vertex.
func (d *familyGraph) pattern(g graph) (p Pattern) {
	p.Vertices = slices.Grow(p.Vertices, len(g))[:len(g)]
	for v, vertex := range g {
		i, _ := slices.BinarySearch(d.firstLabel, int(vertex.labels.first()))
		p.Vertices[v].Context = d.family.members[i].name
		for _, label := range vertex.labels.members()[1:] {
			p.Vertices[v].Labels = append(p.Vertices[v].Labels, d.family.members[i].context.attributes.at(int(label)-d.firstLabel[i]-1))
		}
		for _, l := range vertex.links {
			for _, w := range seek(l.to.members(), int32(v)+l.kind%2) {
				p.Arcs = slices.Grow(p.Arcs, 1)[:len(p.Arcs)+1]
				arc := &p.Arcs[len(p.Arcs)-1]
				if arc.From, arc.To, arc.Relation = v, int(w), d.family.relations[l.kind/2].name; l.kind%2 == 1 {
					arc.From, arc.To = arc.To, arc.From
				}
			}
		}
	}
	return p
}
