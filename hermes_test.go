package fca

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const animals = "Anc:05 Ani:015 Ano:2 Ant:3 Aph:24 Ase:045 Ath:034"

func TestAOCPosetWorkedValues(t *testing.T) {
	for text, want := range map[string]int{"": 0, "g1:a g2:ab g3:c": 3, "g1:ab g2:ac": 3, "g1:abc g2:abd g3:a g4:b": 4, animals: 9} {
		require.Equal(t, want, must(parse(text).AOCPoset(t.Context(), nil)).Len(), text)
	}

	k := parse("g1:a g2:ab g3:c")
	objects, attributes := must(k.AOCPoset(t.Context(), nil)).Introduces(0)
	require.Equal(t, []Set{NewSet(0), letters(k, "a")}, []Set{objects, attributes})

	k = parse("g1:abc g2:abd g3:a g4:b")
	_, found := must(k.AOCPoset(t.Context(), nil)).Find(letters(k, "ab"))
	require.False(t, found)

	k = parse(animals)
	require.Contains(t, slices.Collect(must(k.AOCPoset(t.Context(), nil)).Rules()), Rule{letters(k, "1"), letters(k, "05"), 1, 1})
}

func TestHermesAgreesWithOracle(t *testing.T) {
	forSeeds(t, 400, func(t *testing.T, rng *rand.Rand, opts *Options) {
		with(t, &blockDensity, oneOf[int64](rng, 0, 64, 1<<20))
		with(t, &inclusionRoom, oneOf[int64](rng, 0, 100, 1<<20))
		with(t, &shortRow, oneOf(rng, 0, 1000))
		k := randomNaive(rng, randomSize(rng, 300), randomSize(rng, 200))
		s := oneOf(rng, AOC(), AOC(), AttributeConcepts(), ObjectConcepts())
		p := must(k.context().Poset(t.Context(), s, opts))
		requirePoset(t, k, s, p)

		want := []Rule{}
		for _, c := range k.concepts(s) {
			for _, m := range c.intent {
				if len(k.extent([]int{m})) == len(c.extent) && len(c.intent) > 1 {
					want = append(want, Rule{NewSet(m), NewSet(c.intent...).Difference(NewSet(m)), len(c.extent), 1})
				}
			}
		}
		require.Equal(t, want, slices.AppendSeq([]Rule{}, p.Rules()))

		aoc, ok := p.AsAOCPoset()
		require.Equal(t, s == AOC(), ok)
		for g := 0; ok && g < len(k.rows); g++ {
			requireSet(t, k.intent([]int{g}), p.Concept(aoc.ObjectConcept(g)).Intent())
		}
		for m := 0; ok && m < k.width; m++ {
			requireSet(t, k.extent([]int{m}), p.Concept(aoc.AttributeConcept(m)).Extent())
		}
	})
}

// Lists of holders grow long only in a tall context.
func TestHermesOnTallSparseContexts(t *testing.T) {
	if !longTests {
		t.Skip("large")
	}
	for _, room := range []int64{0, 1 << 20} {
		with(t, &inclusionRoom, room)
		k := basketContext(4000, 600, 3)
		requirePoset(t, naiveOf(k), AOC(), must(k.Poset(t.Context(), AOC(), nil)))
	}
}

func TestAOCPosetsOfData(t *testing.T) {
	forData(t, "contexts", func(t *testing.T, path string, want expectation) {
		k := must(ReadFile(path))
		require.Equal(t, []int{want.count("objects"), want.count("attributes"), want.count("crosses")},
			[]int{k.Objects().Len(), k.Attributes().Len(), int(k.crosses.rows(nil).crosses())})
		p := must(k.AOCPoset(t.Context(), nil))
		require.Equal(t, []int{want.count("aoc_concepts"), want.count("aoc_covers")}, []int{p.Len(), countCovers(p.Poset)})
		for c := 0; c < p.Len(); c += 37 {
			require.Equal(t, k.Extent(p.Concept(c).Intent()).Len(), p.Concept(c).Support())
		}
	})
}
