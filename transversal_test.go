package fca

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// subsets returns all subsets of a few indexes, each after its own subsets.
func subsets(of []int) (all [][]int) {
	for mask := range 1 << len(of) {
		subset := []int{}
		for at, i := range of {
			if mask>>at&1 == 1 {
				subset = append(subset, i)
			}
		}
		all = append(all, subset)
	}
	return all
}

// minimalSubsets returns the minimal subsets that pass a test, which their supersets pass too.
func minimalSubsets(of []int, test func(subset []int) bool) []Set {
	minimal := []Set{}
	for _, subset := range subsets(of) {
		if test(subset) && every(upTo(len(subset), func(int) bool { return true }), func(at int) bool {
			return !test(slices.Delete(slices.Clone(subset), at, at+1))
		}) {
			minimal = append(minimal, NewSet(subset...))
		}
	}
	return inOrder(minimal)
}

func inOrder(sets []Set) []Set {
	slices.SortFunc(sets, func(s, t Set) int { return slices.Compare(ints(s), ints(t)) })
	return sets
}

func forceTransversalPaths(t *testing.T, rng *rand.Rand) {
	with(t, &leastVectorWidth, oneOf(rng, 0, 0, rng.IntN(len(vectorWidths))))
	with(t, &searchDense, oneOf(rng, nil, new(true), new(false)))
}

func TestTransversalsAgreeWithOracle(t *testing.T) {
	forSeeds(t, 400, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceTransversalPaths(t, rng)
		vertices := make([]int, rng.IntN(12))
		for at, spread := 0, oneOf(rng, 12, 70, maxIndex); at < len(vertices); at++ {
			vertices[at] = rng.IntN(spread)
		}
		vertices = sorted(vertices)
		edges, density := make([]Set, randomSize(rng, 70)), oneOf(rng, 0.15, 0.3, 0.6, 0.9)
		for e := range edges {
			for try := 0; try < 5 && edges[e].Len() == 0; try++ {
				edges[e] = NewSet(slices.DeleteFunc(slices.Clone(vertices), func(int) bool { return rng.Float64() > density })...)
			}
		}
		want := minimalSubsets(vertices, func(subset []int) bool {
			return !slices.ContainsFunc(edges, func(edge Set) bool { return !slices.ContainsFunc(subset, edge.Has) })
		})
		require.Equal(t, want, inOrder(must(collect(MinimalTransversals(t.Context(), edges, opts)))))
	})
}

// With many edges the dense search makes smaller tables, and with few that are small it finds products.
func TestTransversalsOfManyEdgesAndOfFew(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceTransversalPaths(t, rng)
		const vertices = 14
		shape, spread := oneOf(rng, [2]int{2000, 9}, [2]int{1500, 7}, [2]int{6, 2}, [2]int{5, 3}), oneOf(rng, 1, 9, 100)
		setOf := func(mask int) Set {
			return NewSet(upTo(vertices*spread, func(v int) bool { return v%spread == 0 && mask>>(v/spread)&1 == 1 })...)
		}
		// A set is no transversal if it lies within the complement of an edge.
		edges, misses := make([]Set, shape[0]), make([]bool, 1<<vertices)
		for e := range edges {
			mask := 0
			for _, v := range rng.Perm(vertices)[:shape[1]] {
				mask |= 1 << v
			}
			edges[e], misses[len(misses)-1-mask] = setOf(mask), true
		}
		want := []Set{}
		for v := range vertices {
			for mask := range misses {
				misses[mask] = misses[mask] || misses[mask|1<<v]
			}
		}
		for mask := range misses {
			minimal := !misses[mask]
			for rest := mask; rest != 0 && minimal; rest &= rest - 1 {
				minimal = misses[mask-rest&-rest]
			}
			if minimal {
				want = append(want, setOf(mask))
			}
		}
		require.Equal(t, inOrder(want), inOrder(must(collect(MinimalTransversals(t.Context(), edges, opts)))))
	})
}

// With too many vertices for the oracle, the transversals of the transversals must be the minimal edges.
func TestTransversalsAcrossWordEdges(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceTransversalPaths(t, rng)
		width := oneOf(rng, 63, 64, 65, 129, 200)
		edges := tabulate(3+rng.IntN(8), width, func(int, int) bool { return rng.IntN(width) >= 3 }).context().crosses.rows(nil)
		transversals := must(collect(MinimalTransversals(t.Context(), edges, opts)))
		want := slices.Compact(inOrder(slices.DeleteFunc(slices.Clone(edges), func(e Set) bool {
			return slices.ContainsFunc(edges, func(f Set) bool { return f != e && f.SubsetOf(e) })
		})))
		require.Equal(t, want, inOrder(must(collect(MinimalTransversals(t.Context(), transversals, opts)))))
	})
}

func TestTransversalsWorkedValues(t *testing.T) {
	list := func(edges ...Set) []Set { return inOrder(must(collect(MinimalTransversals(t.Context(), edges, nil)))) }
	k := parse("1:ace 2:bce 3:cde")
	require.Equal(t, []Set{letters(k, "abd"), letters(k, "c"), letters(k, "e")}, list(k.crosses.rows(nil)...))
	require.Equal(t, []Set{{}}, list())
	require.Empty(t, list(NewSet(1), Set{}))

	star := generated(50_000, 50_001, func(e int) []int { return []int{0, e + 1} })
	require.Equal(t, []Set{NewSet(0), span(1, 50_001)}, list(star.crosses.rows(nil)...))
}

func TestTransversalsOfData(t *testing.T) {
	forData(t, "hypergraphs", func(t *testing.T, path string, want expectation) {
		if !longTests && want.count("minimal_transversals") > 15_000 {
			t.Skip("large")
		}
		transversals, err := MinimalTransversals(t.Context(), must(ReadFile(path)).crosses.rows(nil), nil)
		n := 0
		for range transversals {
			n++
		}
		require.Equal(t, want.count("minimal_transversals"), must(n, err()))
	})
}

// reordering returns an enumerator that lists the transversals in another order.
func reordering(reorder func([]Set)) Enumerator {
	return func(ctx context.Context, edges []Set, opts *Options) (iter.Seq[Set], func() error) {
		all, err := collect(MinimalTransversals(ctx, edges, opts))
		reorder(all)
		return slices.Values(all), func() error { return err }
	}
}

var shuffling = reordering(func(sets []Set) {
	seeded(len(sets)).Shuffle(len(sets), func(i, j int) { sets[i], sets[j] = sets[j], sets[i] })
})
