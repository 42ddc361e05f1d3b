package fca

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// A naiveGraph has a context and labels for each vertex, and arcs of a vertex, a relation and a vertex.
type naiveGraph struct {
	contexts []int
	labels   [][]int
	arcs     [][3]int
}

// graph returns the family as one graph. The objects of its first context are its first vertices.
func (f naiveFamily) graph() (g naiveGraph) {
	var first []int
	for i, k := range f.contexts {
		first = append(first, len(g.contexts))
		for o := range k.rows {
			g.contexts, g.labels = append(g.contexts, i), append(g.labels, k.intent([]int{o}))
		}
	}
	for j, r := range f.relations {
		for from := range r.links.rows {
			for _, to := range r.links.intent([]int{from}) {
				g.arcs = append(g.arcs, [3]int{first[r.from] + from, j, first[r.to] + to})
			}
		}
	}
	return g
}

// maps reports whether the values given to the first vertices of a pattern extend to a homomorphism.
func (p naiveGraph) maps(into naiveGraph, values ...int) bool {
	last := len(values) - 1
	if p.contexts[last] != into.contexts[values[last]] || !within(p.labels[last], into.labels[values[last]]) {
		return false
	}
	for _, arc := range p.arcs {
		if max(arc[0], arc[2]) == last && !slices.Contains(into.arcs, [3]int{values[arc[0]], arc[1], values[arc[2]]}) {
			return false
		}
	}
	return len(values) == len(p.contexts) || !every(upTo(len(into.contexts), func(int) bool { return true }), func(x int) bool {
		return !p.maps(into, append(values, x)...)
	})
}

// power returns the part of a power of the graph within a radius of a tuple, in depth-first order, or false if it is large.
func (g naiveGraph) power(root []int, radius int) (p naiveGraph, ok bool) {
	// steps returns the tuples that an arc leads to, in either direction.
	steps := func(tuple []int, relation, side int) [][]int {
		next := [][]int{{}}
		for _, v := range tuple {
			var longer [][]int
			for _, arc := range g.arcs {
				for _, start := range next {
					if arc[1] == relation && arc[side] == v {
						longer = append(longer, append(slices.Clone(start), arc[2-side]))
					}
				}
			}
			next = longer
		}
		return next
	}
	tuples, depths := [][]int{root}, []int{0}
	find := func(tuple []int) int {
		return slices.IndexFunc(tuples, func(t []int) bool { return slices.Equal(t, tuple) })
	}
	for at := 0; at < len(tuples); at++ {
		for kind := range 6 {
			for _, next := range steps(tuples[at], kind/2, kind%2*2) {
				if find(next) < 0 && (radius == 0 || depths[at] < radius) {
					tuples, depths = append(tuples, next), append(depths, depths[at]+1)
				}
				if kind%2 == 0 && find(next) >= 0 {
					p.arcs = append(p.arcs, [3]int{at, kind / 2, find(next)})
				}
			}
		}
		p.contexts = append(p.contexts, g.contexts[tuples[at][0]])
		p.labels = append(p.labels, upTo(9, func(m int) bool {
			return every(tuples[at], func(v int) bool { return slices.Contains(g.labels[v], m) })
		}))
		if len(tuples) > 14 {
			return p, false
		}
	}
	return p, true
}

func naivePattern(p Pattern) (g naiveGraph) {
	for _, v := range p.Vertices {
		labels := []int{}
		for _, label := range v.Labels {
			labels = append(labels, int(label[1]-'0'))
		}
		g.contexts, g.labels = append(g.contexts, int(v.Context[1]-'0')), append(g.labels, labels)
	}
	for _, arc := range p.Arcs {
		g.arcs = append(g.arcs, [3]int{arc.From, int(arc.Relation[1] - '0'), arc.To})
	}
	return g
}

func randomGraphFamily(rng *rand.Rand) (f naiveFamily) {
	for range 1 + rng.IntN(2) {
		k := tabulate(rng.IntN(6), rng.IntN(3), func(int, int) bool { return rng.IntN(2) == 0 })
		f.contexts, f.structures = append(f.contexts, k), append(f.structures, AllConcepts())
	}
	for range 1 + rng.IntN(2) {
		r := naiveRelation{from: rng.IntN(len(f.contexts)), to: rng.IntN(len(f.contexts))}
		r.links = tabulate(len(f.contexts[r.from].rows), len(f.contexts[r.to].rows), func(int, int) bool { return rng.IntN(5) == 0 })
		f.relations = append(f.relations, r)
	}
	return f
}

func TestPatternsAgreeWithOracle(t *testing.T) {
	compared := 0
	forSeeds(t, 600, func(t *testing.T, rng *rand.Rand, opts *Options) {
		f, radius := randomGraphFamily(rng), rng.IntN(3)
		data, n := f.graph(), len(f.contexts[0].rows)
		matching := func(p naiveGraph) []int { return upTo(n, func(g int) bool { return p.maps(data, g) }) }
		k, patterns, err := f.rcf().Patterns(t.Context(), "k0", radius, opts)
		require.NoError(t, err)
		require.EqualValues(t, len(patterns), must(k.CountConcepts(t.Context(), 0, nil)), "one attribute for each extent")

		for m, pattern := range patterns {
			if p := naivePattern(pattern); len(p.contexts) <= 10 {
				requireSet(t, matching(p), k.Extent(NewSet(m)))
				for v := 1; v < len(p.contexts); v++ {
					without := p
					without.contexts = slices.Replace(slices.Clone(p.contexts), v, v+1, -1)
					require.False(t, p.maps(without, 0), "%s is no core", k.Attributes().At(m))
				}
			}
		}
		for _, objects := range subsets(upTo(n, func(int) bool { return true }))[1:] {
			if shared, ok := data.power(objects, radius); ok {
				intent := k.Intent(NewSet(objects...))
				requireSet(t, matching(shared), k.Extent(intent))
				require.True(t, shared.maps(naivePattern(patterns[intent.end()-1]), 0), "the pattern is the most specific")
				compared++
			}
		}
		for p, c := must(f.rcf().Run(t.Context(), nil)).Poset("k0"), 0; radius == 0 && c < p.Len(); c++ {
			extent := p.Concept(c).Extent()
			require.Equal(t, extent, k.Extent(k.Intent(extent)), "an extent of RCA is missing")
		}
	})
	require.Greater(t, compared, 500)
}

func TestPatternSupportOnlyFilters(t *testing.T) {
	forSeeds(t, 150, func(t *testing.T, rng *rand.Rand, opts *Options) {
		f, radius := randomGraphFamily(rng).rcf(), rng.IntN(3)
		name := "k0"
		if rng.IntN(30) == 0 {
			f, name, radius = socialFamily(70, 1), "people", 1
		}
		all, patterns, err := f.Patterns(t.Context(), name, radius, opts)
		require.NoError(t, err)
		f.PatternSupport = 1 + rng.IntN(all.Objects().Len()+1)
		k, frequent, err := f.Patterns(t.Context(), name, radius, opts)
		require.NoError(t, err)
		want := upTo(len(patterns), func(m int) bool { return all.Extent(NewSet(m)).Len() >= f.PatternSupport })
		require.Len(t, frequent, len(want))
		for m, pattern := range frequent {
			require.Equal(t, all.Extent(NewSet(m)), k.Extent(NewSet(m)))
			require.Len(t, pattern.Vertices, len(patterns[m].Vertices))
			require.Len(t, pattern.Arcs, len(patterns[m].Arcs))
		}
	})

	f := socialFamily(5, 1)
	f.PatternSupport = -1
	_, _, err := f.Patterns(t.Context(), "people", 1, nil)
	require.EqualError(t, err, "fca: RCF.PatternSupport is -1, but it cannot be negative")
}

func TestTooManyPatternsAreRefused(t *testing.T) {
	_, _, err := socialFamily(200, 1).Patterns(t.Context(), "people", 2, nil)
	require.ErrorIs(t, err, ErrLimit)
	require.ErrorContains(t, err, "more than 50,000 patterns (Options.Limit can allow more); try radius 1")

	// These searches are long enough to draw a sample, which must refuse nothing that is within the limit.
	f := socialFamily(26, 1)
	for _, f.PatternSupport = range []int{0, 6} {
		_, patterns, err := f.Patterns(t.Context(), "people", 2, nil)
		require.NoError(t, err)
		_, same, err := f.Patterns(t.Context(), "people", 2, &Options{Limit: len(patterns)})
		require.NoError(t, err)
		require.Len(t, same, len(patterns))
		for _, limit := range []int{len(patterns) - 1, len(patterns) / 5} {
			_, _, err = f.Patterns(t.Context(), "people", 2, &Options{Limit: limit})
			require.ErrorIs(t, err, ErrLimit)
			require.ErrorContains(t, err, fmt.Sprintf("more than %d concepts", limit))
		}
	}
}

// A pattern is found by another way where objects come in another order, and in other words of a set.
func TestPatternsDependNeitherOnWorkersNorOnOrder(t *testing.T) {
	f := socialFamily(70, 1)
	k, patterns, err := f.Patterns(t.Context(), "people", 1, &Options{Workers: 1})
	require.NoError(t, err)
	again, samePatterns, err := f.Patterns(t.Context(), "people", 1, &Options{Workers: 3})
	require.NoError(t, err)
	require.True(t, slices.Equal(k.Attributes().all(), again.Attributes().all()) && len(patterns) == len(samePatterns))

	var reversed RCF
	for _, m := range slices.Backward(f.contexts) {
		names := m.context.Objects().all()
		slices.Reverse(names)
		backwards, _ := m.context.withObjects(newNames(names))
		require.NoError(t, reversed.Add(m.name, backwards))
	}
	for _, link := range f.Links() {
		require.NoError(t, reversed.Relate(link.Name, link.From, link.To, link.Pairs))
	}
	other, _, err := reversed.Patterns(t.Context(), "people", 1, nil)
	require.NoError(t, err)
	other, _ = other.withObjects(k.objects)
	require.True(t, slices.Equal(inOrder(slices.Clone(k.crosses.columns(nil))), inOrder(slices.Clone(other.crosses.columns(nil)))))
}

func TestPatternsWorkedValues(t *testing.T) {
	var f RCF
	require.NoError(t, f.Add("k", parse("a: b: c: d: e:")))
	require.NoError(t, f.Relate("r", "k", "k", parse("a:b b:a c:d d:e e:c")))
	require.Equal(t, 1, must(f.Run(t.Context(), nil)).Poset("k").Len())
	k, patterns, err := f.Patterns(t.Context(), "k", 0, nil)
	require.NoError(t, err)
	var found []string
	for m, p := range patterns {
		found = append(found, fmt.Sprint(k.Objects().Of(k.Extent(NewSet(m))), len(p.Vertices)))
	}
	require.Equal(t, []string{"[a b c d e] 6", "[c d e] 3", "[a b] 2", "[] 1"}, found)
	require.Equal(t, "r(x, y1) ∧ r(y1, x)", k.Attributes().At(2))

	_, _, err = f.Patterns(t.Context(), "j", 0, nil)
	require.ErrorContains(t, err, `unknown context "j"`)
}
