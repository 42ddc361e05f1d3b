package fca

import (
	"context"
	"maps"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// forceSearchPaths makes the search take any direction, and any width that holds a node.
func forceSearchPaths(t *testing.T, rng *rand.Rand) {
	with(t, &searchDual, oneOf(rng, nil, new(true), new(false), new(false)))
	with(t, &singletonDensity, oneOf[int64](rng, 0, 16))
	with(t, &leastVectorWidth, oneOf(rng, 0, rng.IntN(len(vectorWidths))))
	with(t, &searchVectorLimit, oneOf(rng, 0, 3, 10, maxVectorIndexes, maxVectorIndexes))
	with(t, &preferVectors, rng.IntN(3) > 0)
	with(t, &bitWordsPerCross, oneOf(rng, 0, 100))
	with(t, &leastBitReads, rng.IntN(3))
	with(t, &maskRowLimit, oneOf(rng, 0, 3, wordBits, wordBits))
	with(t, &maskCrossLimit, oneOf(rng, 20, wordBits*wordBits))
}

// smallLattice returns a context with few concepts, though it may have many objects and attributes.
func smallLattice(rng *rand.Rand) naive {
	for {
		k := randomNaive(rng, randomSize(rng, 140), randomSize(rng, 270))
		if errorOf(k.context().CountConcepts(context.Background(), 0, &Options{Limit: 250})) == nil {
			return k
		}
	}
}

func requireConcepts(t *testing.T, want []naiveConcept, got []Concept) {
	require.Len(t, got, len(want))
	for c := range want {
		requireSet(t, want[c].intent, got[c].Intent())
		requireSet(t, want[c].extent, got[c].Extent())
		require.Equal(t, len(want[c].extent), got[c].Support())
	}
}

func TestConceptSearchAgreesWithOracle(t *testing.T) {
	forSeeds(t, 400, func(t *testing.T, rng *rand.Rand, opts *Options) {
		want := smallLattice(rng)
		forceSearchPaths(t, rng)
		k, minSupport := want.context(), oneOf(rng, 0, 0, 0, 1, 2, rng.IntN(len(want.rows)+2), -1)
		concepts := want.concepts(Iceberg(minSupport))
		require.EqualValues(t, len(concepts), must(k.CountConcepts(t.Context(), minSupport, opts)))
		requireConcepts(t, concepts, sortConcepts(must(collect(k.Concepts(t.Context(), minSupport, opts))), want.width))
		p := must(k.Poset(t.Context(), Iceberg(minSupport), opts))
		requirePoset(t, want, Iceberg(minSupport), p)
		_, isLattice := p.AsLattice()
		require.Equal(t, minSupport <= 0, isLattice)
	})
}

func TestConceptsPartsAgreeWithOracle(t *testing.T) {
	forSeeds(t, 150, func(t *testing.T, rng *rand.Rand, opts *Options) {
		want := smallLattice(rng)
		forceSearchPaths(t, rng)
		with(t, &dividedPerPart, oneOf[int64](rng, 1, 4, 256))
		k, minSupport, parts := want.context(), oneOf(rng, 0, 0, 1, 2, rng.IntN(len(want.rows)+2)), 1+rng.IntN(5)
		var all []Concept
		for part := range parts {
			own := sortConcepts(must(collect(k.ConceptsPart(t.Context(), minSupport, part, parts, opts))), want.width)
			alone := must(collect(k.ConceptsPart(t.Context(), minSupport, part, parts, &Options{Workers: 1})))
			require.True(t, slices.Equal(own, sortConcepts(alone, want.width)), "the workers must not change a part")
			all = append(all, own...)
		}
		requireConcepts(t, want.concepts(Iceberg(minSupport)), sortConcepts(all, want.width))
	})
}

// partSizes returns the number of concepts in each of 16 parts.
func partSizes(ctx context.Context, k *Context, minSupport int) (sizes [16]int, total int) {
	for part := range sizes {
		concepts, err := k.ConceptsPart(ctx, minSupport, part, len(sizes), nil)
		for range concepts {
			sizes[part]++
		}
		total += must(sizes[part], err())
	}
	return sizes, total
}

func TestNoPartHasTwiceItsShare(t *testing.T) {
	for name, k := range map[string]*Context{
		"tiny": denseContext(10, 10, 0.4), "dense": denseContext(50, 30, 0.6), "wide": denseContext(16, 500, 0.5),
		"nominal": typedContext(300, 12, 5, 0.3, false), "ordinal": typedContext(300, 6, 6, 0.3, true),
		"baskets": basketContext(3000, 500, 6), "contranominal": contranominalContext(16), "chain": chainContext(200),
		"dense corner": withBlock(denseContext(1500, 300, 0.02), 100, 16, 0.8),
	} {
		sizes, total := partSizes(t.Context(), k, 0)
		require.EqualValues(t, must(k.CountConcepts(t.Context(), 0, nil)), total, name)
		require.LessOrEqual(t, slices.Max(sizes[:])*len(sizes), 2*total, name)
	}
}

// The parts agree only if the search takes the same course, whatever a worker has searched before.
func TestPartsOfLargerLatticesAreWhole(t *testing.T) {
	forSeeds(t, 10, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceSearchPaths(t, rng)
		with(t, &dividedPerPart, oneOf[int64](rng, 16, 256))
		k, parts := oneOf(rng, denseContext(30, 28, 0.6), typedContext(100, 10, 4, 0.3, false), basketContext(800, 200, 6)), 3
		seen := map[Set]int{}
		for part := range parts {
			for _, c := range must(collect(k.ConceptsPart(t.Context(), 0, part, parts, opts))) {
				seen[c.Intent()]++
			}
		}
		require.EqualValues(t, must(k.CountConcepts(t.Context(), 0, opts)), len(seen))
		require.Equal(t, 1, slices.Max(slices.Collect(maps.Values(seen))))
	})
}

func TestPartOutOfRange(t *testing.T) {
	for _, c := range [][2]int{{-1, 4}, {4, 4}, {0, 0}} {
		require.ErrorContains(t, drain(identityContext(3).ConceptsPart(t.Context(), 0, c[0], c[1], nil)), "there is no part")
	}
}

// Lattices too large for the oracle are checked against Neighbors, which shares no engine with them.
func TestLatticeAgreesWithNeighbors(t *testing.T) {
	forSeeds(t, 15, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceSearchPaths(t, rng)
		k := oneOf(rng, denseContext(40, 30, 0.5), denseContext(130, 200, 0.08), basketContext(600, 300, 5))
		l := must(k.Lattice(t.Context(), opts))
		require.EqualValues(t, l.Len(), must(k.CountConcepts(t.Context(), 0, opts)))
		for range 100 {
			c := oneOf(rng, rng.IntN(l.Len()), rng.IntN(20), l.Len()-1-rng.IntN(20))
			above, below := k.Neighbors(l.Concept(c).Intent())
			for covers, want := range map[*Set][]Concept{new(l.Parents(c)): above, new(l.Children(c)): below} {
				got := []Concept{}
				for d := range covers.All() {
					got = append(got, l.Concept(d))
				}
				require.True(t, slices.Equal(want, got))
			}
		}
	})
}

func TestNavigationAgreesWithOracle(t *testing.T) {
	forSeeds(t, 100, func(t *testing.T, rng *rand.Rand, opts *Options) {
		k := smallLattice(rng)
		concepts := k.concepts(AllConcepts())
		parents, l := naiveParents(concepts), must(k.context().Lattice(t.Context(), opts))
		at := func(indexes []int) (picked []naiveConcept) {
			for _, c := range indexes {
				picked = append(picked, concepts[c])
			}
			return picked
		}
		for range 10 {
			attributes := randomSubset(rng, k.width)
			i, found := l.Find(NewSet(attributes...))
			require.True(t, found)
			require.Equal(t, k.extent(attributes), concepts[i].extent)
			above, below := l.Source().Neighbors(NewSet(attributes...))
			requireConcepts(t, at(parents[i]), above)
			requireConcepts(t, at(upTo(len(concepts), func(c int) bool { return slices.Contains(parents[c], i) })), below)

			j := rng.IntN(len(concepts))
			require.Equal(t, k.extent(append(attributes, concepts[j].intent...)), concepts[l.Meet(i, j)].extent)
			require.Equal(t, k.intent(slices.Concat(concepts[i].extent, concepts[j].extent)), concepts[l.Join(i, j)].intent)
		}
	})
}

func TestStabilityAgreesWithOracle(t *testing.T) {
	forSeeds(t, 100, func(t *testing.T, rng *rand.Rand, opts *Options) {
		with(t, &tableWordsPerPair, oneOf[int64](rng, 0, 8, 1000))
		k := randomNaive(rng, rng.IntN(11), randomSize(rng, 70))
		subsets := map[Set]float64{}
		for mask := range 1 << len(k.rows) {
			subsets[NewSet(k.intent(upTo(len(k.rows), func(g int) bool { return mask>>g&1 == 1 }))...)]++
		}
		l := must(k.context().Lattice(t.Context(), opts))
		logs := must(l.Stabilities(t.Context(), opts))
		for c := range l.Len() {
			want := math.Ldexp(subsets[l.Concept(c).Intent()], -l.Concept(c).Support())
			sigma, log := l.Stability(c)
			require.Equal(t, want, sigma)
			require.InDelta(t, 1-want, math.Exp2(log), 1e-14)
			require.InDelta(t, 1-want, math.Exp2(logs[c]), 1e-14)
		}
	})
}

// With more objects, the oracle counts exactly: the unstable subsets of a concept are the stable ones of those below it.
func TestStabilityOfLargeConceptsAgreesWithOracle(t *testing.T) {
	forSeeds(t, 150, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceSearchPaths(t, rng)
		with(t, &manySets, oneOf(rng, 1, 64))
		with(t, &tableWordsPerPair, oneOf[int64](rng, 0, 8, 1000))
		k := oneOf(rng, smallLattice(rng), randomNaive(rng, randomSize(rng, 500), rng.IntN(9)))
		l := must(k.context().Lattice(t.Context(), opts))
		logs, stable, extents := must(l.Stabilities(t.Context(), opts)), make([]*big.Int, l.Len()), make([]Set, l.Len())
		for c := l.Len() - 1; c >= 0; c-- {
			extents[c] = NewSet(k.extent(ints(l.Concept(c).Intent()))...)
			unstable := new(big.Int)
			for d := c + 1; d < l.Len(); d++ {
				if extents[d].SubsetOf(extents[c]) {
					unstable.Add(unstable, stable[d])
				}
			}
			stable[c] = new(big.Int).Lsh(big.NewInt(1), uint(extents[c].Len()))
			stable[c].Sub(stable[c], unstable)
			count, _ := unstable.Float64()
			want := math.Log2(count) - float64(extents[c].Len())
			_, log := l.Stability(c)
			require.InDeltaSlice(t, []float64{want, want}, []float64{log, logs[c]}, 1e-12)
		}
	})
}

// The top is stable only for subsets that have a copy of each row, and σ is a small difference of large numbers.
func TestStabilitiesArePrecise(t *testing.T) {
	for copies, sigma := range map[int]float64{1: math.Pow(0.5, 12), 2: math.Pow(0.75, 12), 7: math.Pow(127.0/128, 12)} {
		k := generated(12*copies, 12, func(g int) []int { return upTo(12, func(m int) bool { return m != g%12 }) })
		logs := must(must(k.Lattice(t.Context(), nil)).Stabilities(t.Context(), nil))
		require.InEpsilon(t, math.Log1p(-sigma)/math.Ln2, logs[0], 1e-14)
	}
}

func TestStabilityRanksLargeConcepts(t *testing.T) {
	// 3,000 objects have a, of which 1,000 have b and 1,000 others c. 1−σ is (2·2¹⁰⁰⁰ − 1) / 2³⁰⁰⁰.
	l := must(generated(3000, 3, func(g int) []int { return []int{0, g % 3} }).Lattice(t.Context(), nil))
	sigma, log := l.Stability(0)
	require.Equal(t, []float64{1, -1999}, []float64{sigma, log})

	l = must(identityContext(5000).Lattice(t.Context(), nil))
	_, log = l.Stability(0)
	require.InDelta(t, math.Log2(5001)-5000, log, 1e-9)
}

func TestLatticeWorkedValues(t *testing.T) {
	for text, want := range map[string]int{"": 1, "g1:a g2:ab g3:c": 5, "g1:ab g2:ac": 4, "g1:abc g2:abd g3:a g4:b": 7, animals: 12} {
		require.Equal(t, want, must(parse(text).Lattice(t.Context(), nil)).Len(), text)
	}
	require.Equal(t, 72, must(identityContext(70).Lattice(t.Context(), nil)).Len())
	require.EqualValues(t, 18, must(parse(bazin).CountConcepts(t.Context(), 0, nil)))
	require.Equal(t, 41, must(contranominalContext(40).Poset(t.Context(), Iceberg(39), nil)).Len())

	l := must(parse("g1:a g2:ab g3:c").Lattice(t.Context(), nil))
	for _, c := range []int{0, l.Len() - 1} {
		objects, attributes := l.Introduces(c)
		require.Zero(t, objects.Len()+attributes.Len())
	}

	k := parse("g1:abc g2:abd g3:a g4:b")
	above, below := k.Neighbors(letters(k, "a"))
	require.Equal(t, []Concept{k.concept(Set{}, 4), k.concept(letters(k, "ab"), 2)}, append(above, below...))

	l = must(parse("g1:a g2:a g3:b").Lattice(t.Context(), nil))
	for c, want := range map[int]float64{1: 0.75, 2: 0.5} {
		sigma, _ := l.Stability(c)
		require.Equal(t, want, sigma)
	}
}

const bazin = "1:ab 2:ad 3:cd 4:ae 5:ce 6:bcd 7:bde 8:abcd 9:abde"

func TestHugeLatticesAreRefused(t *testing.T) {
	_, err := contranominalContext(40).Lattice(t.Context(), &Options{MaxBytes: 20 << 20})
	require.ErrorIs(t, err, ErrLimit)
	require.ErrorContains(t, err, "try an Iceberg")
}

func TestLeavingAStreamStopsIt(t *testing.T) {
	before := runtime.NumGoroutine()
	for workers := 1; workers <= 4; workers++ {
		concepts, err := contranominalContext(40).Concepts(t.Context(), 0, &Options{Workers: workers, MaxBytes: 1 << 20})
		n := 0
		for c := range concepts {
			if n++; n == 200_000 {
				require.Equal(t, 40, c.Support()+bits.OnesCount64(c.Intent().toWords(1)[0]))
				break
			}
		}
		require.NoError(t, err())
		require.PanicsWithValue(t, "mine", func() {
			for range concepts {
				if n++; n == 400_000 {
					panic("mine")
				}
			}
		})
	}
	requireGoroutines(t, before)

	concepts, err := collect(contranominalContext(40).Concepts(t.Context(), 0, &Options{Limit: 50_000}))
	require.ErrorIs(t, err, ErrLimit)
	require.Len(t, concepts, 50_000)
}

func TestLatticesOfData(t *testing.T) {
	forData(t, "contexts", func(t *testing.T, path string, want expectation) {
		if !longTests && (want.count("concepts") < 0 || want.count("concepts") > 200_000) {
			t.Skip("large")
		}
		k := must(ReadFile(path))
		counts := map[string]map[int]int{"chess.dat.gz": {1000: 4445374, 700: 17153929}, "connect.dat.gz": {5000: 14475836}}[want["file"]]
		if want.count("concepts") >= 0 {
			counts = map[int]int{0: want.count("concepts")}
		}
		for minSupport, n := range counts {
			require.EqualValues(t, n, must(k.CountConcepts(t.Context(), minSupport, nil)))
		}
		if want.count("lattice_covers") >= 0 {
			l := must(k.Lattice(t.Context(), nil))
			require.Equal(t, []int{want.count("concepts"), want.count("lattice_covers")}, []int{l.Len(), countCovers(l.Poset)})
		}
	})
}
