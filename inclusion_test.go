package fca

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// forNestedSets runs a test on families in which many sets are parts of others.
func forNestedSets(t *testing.T, test func(t *testing.T, rng *rand.Rand, opts *Options, sets matrix, width int)) {
	for name, c := range map[string]struct {
		sets, width, rare int // the first elements are rare
		density           float64
	}{
		"narrow":                 {1500, 12, 0, 0.5},
		"short":                  {1500, 70, 0, 0.1},
		"sparse":                 {1500, 300, 300, 0},
		"rare and common":        {1200, 400, 370, 0.5},
		"long":                   {1100, 300, 0, 0.5},
		"long and partly rare":   {300, 900, 600, 0.5},
		"long and nearly equal":  {600, 900, 0, 0.997},
		"long and nearly sparse": {200, 9000, 9000, 0},
	} {
		t.Run(name, func(t *testing.T) {
			forSeeds(t, 5, func(t *testing.T, rng *rand.Rand, opts *Options) {
				sets := make(matrix, c.sets)
				for i := range sets {
					switch kind := rng.IntN(4); {
					case i < 10 || kind < 2:
						sets[i] = NewSet(upTo(c.width, func(e int) bool { return rng.Float64() < []float64{c.density, 0.01}[oneIf(e < c.rare)] })...)
					case kind == 2 && sets[i-1].Len() > 0:
						sets[i] = sets[i-1].Difference(NewSet(oneOf(rng, ints(sets[i-1])...)))
					default:
						sets[i] = sets[rng.IntN(i)].Intersection(sets[rng.IntN(i)])
					}
				}
				test(t, rng, opts, sets, c.width)
			})
		})
	}
}

func TestInclusionAgreesWithAllPairs(t *testing.T) {
	forNestedSets(t, func(t *testing.T, rng *rand.Rand, opts *Options, sets matrix, width int) {
		sets, _ = sets.distinctBySize(unbounded())
		wantAbove, wantCovers := make(matrix, len(sets)), make(matrix, len(sets))
		for i, set := range slices.Backward(sets) {
			above := upTo(len(sets), func(j int) bool { return set.SubsetOf(sets[j]) })
			wantAbove[i], wantCovers[i] = NewSet(above...), NewSet(above[1:]...)
			for _, j := range above[1:] {
				wantCovers[i] = wantCovers[i].Difference(wantCovers[j])
			}
		}
		for _, c := range []struct{ density, room int64 }{{0, 1 << 20}, {1 << 20, 1 << 20}, {oneOf[int64](rng, 0, 1<<20), 1000}} {
			with(t, &blockDensity, c.density)
			with(t, &inclusionRoom, c.room)
			must(execute(t.Context(), opts, func(r *run) any {
				require.True(t, slices.Equal(wantAbove, newInclusion(r, sets, width).findAbove("")))
				o := newInclusion(r, sets, width)
				o.findCovers("", nil)
				require.True(t, slices.Equal(wantCovers, o.coverSets(newMatrix(r, len(sets)), sequence(0, len(sets)))))
				return nil
			}))
		}
	})
}

func TestExtremesAgreeWithAllPairs(t *testing.T) {
	forNestedSets(t, func(t *testing.T, _ *rand.Rand, opts *Options, sets matrix, width int) {
		want := map[extremeKind][]bool{}
		for _, set := range sets {
			shared, maximal := span(0, width), true
			for _, other := range sets {
				if other != set && set.SubsetOf(other) {
					shared, maximal = shared.Intersection(other), false
				}
			}
			want[maximalSets], want[irreducibleSets] = append(want[maximalSets], maximal), append(want[irreducibleSets], shared != set)
		}
		for _, c := range []struct{ density, least int }{{0, 0}, {1 << 20, 0}, {1 << 20, 1 << 20}} {
			with(t, &blockDensity, int64(c.density))
			with(t, &leastSortedFamily, c.least)
			for _, kind := range []extremeKind{maximalSets, irreducibleSets} {
				require.Equal(t, want[kind], must(execute(t.Context(), opts, func(r *run) []bool { return pick(sets.extremes(r, width, kind)) })))
			}
		}
	})
}
