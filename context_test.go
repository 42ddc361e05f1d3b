package fca

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func randomSubset(rng *rand.Rand, n int) []int {
	size := oneOf(rng, 0, 1, 2, 3, n/2, n)
	return upTo(n, func(int) bool { return rng.IntN(n) < size })
}

func requireSameContext(t *testing.T, want, got *Context) {
	t.Helper()
	require.Equal(t, want.Objects().all(), got.Objects().all())
	require.Equal(t, want.Attributes().all(), got.Attributes().all())
	require.Equal(t, naiveOf(want), naiveOf(got))
}

func TestDerivation(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, rng *rand.Rand, _ *Options) {
		with(t, &blockDensity, oneOf[int64](rng, 0, 64, 1<<20))
		want := randomNaive(rng, randomSize(rng, 700), randomSize(rng, 700))
		k := want.context()
		for range 10 {
			objects, attributes := randomSubset(rng, len(want.rows)), randomSubset(rng, want.width)
			requireSet(t, want.intent(objects), k.Intent(NewSet(objects...)))
			requireSet(t, want.intent(objects), k.Transpose().Extent(NewSet(objects...)))
			requireSet(t, want.extent(attributes), k.Extent(NewSet(attributes...)))
			requireSet(t, want.closure(attributes), k.Closure(NewSet(attributes...)))
		}
		require.Panics(t, func() { k.Extent(NewSet(want.width)) })
		require.Panics(t, func() { k.Intent(NewSet(len(want.rows))) })
	})
}

// requirePart checks that a context is k on some objects and attributes.
func requirePart(t *testing.T, k naive, objects, attributes []int, got *Context) {
	require.Equal(t, k.context().Objects().Of(NewSet(objects...)), got.Objects().all())
	require.Equal(t, k.context().Attributes().Of(NewSet(attributes...)), got.Attributes().all())
	require.Equal(t, tabulate(len(objects), len(attributes), func(g, m int) bool { return k.rows[objects[g]][attributes[m]] }), naiveOf(got))
}

func TestSelectClarifyReduce(t *testing.T) {
	forSeeds(t, 150, func(t *testing.T, rng *rand.Rand, _ *Options) {
		with(t, &leastSortedFamily, oneOf(rng, 0, 1<<20))
		with(t, &blockDensity, oneOf[int64](rng, 0, 64, 1<<20))
		k := randomNaive(rng, randomSize(rng, 130), randomSize(rng, 130))
		objects, attributes := randomSubset(rng, len(k.rows)), randomSubset(rng, k.width)
		requirePart(t, k, objects, attributes, k.context().Select(NewSet(objects...), NewSet(attributes...)))

		var firsts, irreducible [2][]int
		for side, k := range []naive{k, naiveOf(k.context().Transpose())} {
			firsts[side] = upTo(len(k.rows), func(g int) bool {
				return !slices.ContainsFunc(k.rows[:g], func(row []bool) bool { return slices.Equal(row, k.rows[g]) })
			})
			irreducible[side] = slices.DeleteFunc(slices.Clone(firsts[side]), func(g int) bool {
				row := k.intent([]int{g})
				others := slices.DeleteFunc(k.extent(row), func(h int) bool { return slices.Equal(k.rows[h], k.rows[g]) })
				return slices.Equal(k.intent(others), row)
			})
		}
		requirePart(t, k, firsts[0], firsts[1], k.context().Clarify())
		requirePart(t, k, irreducible[0], irreducible[1], k.context().Reduce())
	})
}

func TestAppose(t *testing.T) {
	k := must(parse("x:a y:b z:ab").Appose(parse("z:c x:ac y:")))
	require.Equal(t, []string{"a", "b", "a (2)", "c"}, k.Attributes().all())
	require.Equal(t, matrix{NewSet(0, 2, 3), NewSet(1), NewSet(0, 1, 3)}, k.crosses.rows(nil))
	_, err := parse("x:a y:b").Appose(parse("x:c"))
	require.ErrorContains(t, err, `only the first context has object "y"`)
	_, err = parse("x:a").Appose(parse("w:c"))
	require.ErrorContains(t, err, `only the second context has object "w"`)
}

func TestNewChecksItsInput(t *testing.T) {
	_, err := New([]string{"g"}, nil, nil)
	require.EqualError(t, err, "fca: 0 rows for 1 objects")
	_, err = New([]string{"g"}, []string{"m"}, []Set{NewSet(1)})
	require.ErrorContains(t, err, `row 0 ("g") has attribute 1`)

	objects, rows := []string{"g"}, []Set{NewSet(0)}
	k := must(New(objects, []string{"m"}, rows))
	objects[0], rows[0] = "changed", Set{}
	requireSameContext(t, parse("g:m"), k)
}

func TestFromPairs(t *testing.T) {
	k := FromPairs(func(yield func(string, string) bool) {
		for _, pair := range []string{"za", "ab", "zb", "za", "ma"} {
			yield(pair[:1], pair[1:])
		}
	})
	requireSameContext(t, parse("z:ab a:b m:a"), k)
}

func TestMemoryFollowsCrosses(t *testing.T) {
	if !longTests {
		t.Skip("large")
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	k := sparseContext(1_000_000, 100_000, 10)
	row := k.Intent(NewSet(123_456))
	require.True(t, k.Extent(row).Has(123_456))
	require.Equal(t, row, k.Closure(row))
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<30), "all that was allocated, garbage too")

	p, err := k.AOCPoset(t.Context(), &Options{MaxBytes: 1 << 30})
	require.NoError(t, err)
	require.Equal(t, row, p.Concept(p.ObjectConcept(123_456)).Intent())
}

func TestValuesPrint(t *testing.T) {
	require.Equal(t, "({}, {})", fmt.Sprint(Concept{}))
	require.Empty(t, fmt.Sprint(parse("")))
	lines := strings.Split(fmt.Sprint(identityContext(100_000)), "\n")
	require.Len(t, lines, 52)
	require.Equal(t, "… of 100000 objects and 100000 attributes", lines[51])
	require.PanicsWithValue(t, "fca: attribute 1 out of range: there are 1", func() { parse("g:m").Has(0, 1) })
}
