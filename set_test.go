package fca

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bits-and-blooms/bitset"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// anyIndexes draws dense and sparse sets alike.
func anyIndexes(t *rapid.T, label string) []int {
	most := rapid.SampledFrom([]int{3, 64, 130, 700, 5000, maxIndex}).Draw(t, "most")
	return rapid.SliceOfN(rapid.OneOf(rapid.IntRange(0, most), rapid.IntRange(60, 68)), 0, 90).Draw(t, label)
}

func sorted(list []int) []int {
	return append([]int{}, slices.Compact(slices.Sorted(slices.Values(list)))...)
}

func TestSetAlgebra(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		listA, listB := anyIndexes(rt, "a"), anyIndexes(rt, "b")
		if rapid.Bool().Draw(rt, "nested") {
			listB = append(listB, listA...)
		}
		for range 2 {
			s, u := NewSet(listA...), NewSet(listB...)
			a, b := sorted(listA), sorted(listB)
			common := slices.DeleteFunc(slices.Clone(a), func(i int) bool { return !slices.Contains(b, i) })
			onlyA := slices.DeleteFunc(slices.Clone(a), func(i int) bool { return slices.Contains(b, i) })

			require.Equal(rt, a, ints(s))
			require.Equal(rt, len(a), s.Len())
			require.Equal(rt, NewSet(append(a, b...)...), s.Union(u))
			require.Equal(rt, NewSet(common...), s.Intersection(u))
			require.Equal(rt, NewSet(onlyA...), s.Difference(u))
			require.Equal(rt, len(common), s.countCommon(u))
			require.Equal(rt, len(common) > 0, s.intersects(u))
			require.Equal(rt, len(onlyA) == 0, s.SubsetOf(u))
			require.Equal(rt, slices.Equal(a, b), s.Equal(u))
			require.EqualValues(rt, append(onlyA, -1)[0], s.firstOutside(u))
			require.Equal(rt, slices.Compare(append(a, math.MaxInt), append(b, math.MaxInt)), s.compare(u))
			for _, i := range append(b, -1, math.MaxInt, math.MinInt) {
				require.Equal(rt, slices.Contains(a, i), s.Has(i))
			}
			listA, listB = listB, listA
		}
	})
}

// On a processor that has no assembly, this compares the Go loops with themselves.
func TestLongLoopsAgreeWithGoLoops(t *testing.T) {
	rng := seeded(1)
	// Each vector starts at any word, and has words after its end that must stay as they are.
	random := func(n int) []uint64 {
		const margin = 8
		words := make([]uint64, n+2*margin)[rng.IntN(margin):]
		for w := range words {
			words[w] = oneOf(rng, 0, math.MaxUint64, math.MaxUint64, rng.Uint64(), rng.Uint64(), bit(rng.IntN(64)))
		}
		return words
	}
	for _, n := range append(upTo(70, func(int) bool { return true }), 255, 256, 257, 1000) {
		a, b, c, d := random(n), random(n), random(n), random(n)
		require.Equal(t, countCommonBits(a[:n], b), long.countCommonBits(a[:n], b))
		require.Equal(t, countCommonBits(a[:n], b), long.countCommonBits(b, a[:n]))
		full := slices.Repeat([]uint64{math.MaxUint64}, n)
		require.Equal(t, 64*n, long.countCommonBits(full, full))

		got := random(n)
		want := slices.Clone(got)
		require.Equal(t, andFour(want[:n], a, b, c, d), long.andFour(got[:n], a, b, c, d))
		require.Equal(t, want, got)
		orWords(want, a[:n])
		long.orWords(got, a[:n])
		require.Equal(t, want, got)

		const rows = 20
		stride := n + rng.IntN(3)
		matrix := random(rows * stride)
		for _, add := range []bool{false, true} {
			chosen := make([]int32, oneOf(rng, 1, 2, 3, 8, 9, 40))
			common := slices.Clone(full)
			for at := range chosen {
				chosen[at] = rng.Int32N(oneOf[int32](rng, 2, rows))
				row := matrix[int(chosen[at])*stride:]
				andFour(common, row, row, row, row)
			}
			before := random(n)
			met := slices.Clone(before)
			if add {
				orWords(met, common)
			} else {
				andFour(met[:n], common, common, common, common)
			}
			for _, meet := range []func(_, _ []uint64, _ int, _ []int32, _ bool){meetRows, long.meetRows} {
				dst := slices.Clone(before)
				meet(dst[:n], matrix, stride, chosen, add)
				require.Equal(t, met, dst)
			}
		}

		sparse, list, wantList := random(n)[:n], make([]int32, n+1), make([]int32, n)
		andFour(sparse, a, a, a, b)
		require.Equal(t, wantList[:listNonzero(wantList, sparse, 7)], list[:long.listNonzero(list[:n], sparse, 7)])
		require.Zero(t, list[n])

		block := [64]uint64(random(64))
		var mirrored [64]uint64
		for i := range 64 * 64 {
			mirrored[i%64] |= block[i/64] >> (i % 64) & 1 << (i / 64)
		}
		for _, transpose := range []func(*[64]uint64){transposeBlock, long.transposeBlock} {
			transposed := block
			transpose(&transposed)
			require.Equal(t, mirrored, transposed)
		}
	}
}

func TestSpan(t *testing.T) {
	edges := []int{0, 1, 63, 64, 65, 128, 129, 1000, 1001}
	for _, lo := range edges {
		for _, hi := range edges {
			if lo <= hi {
				requireSet(t, upTo(hi, func(i int) bool { return i >= lo }), span(lo, hi))
			}
		}
	}
}

func TestBitSetsAreCopied(t *testing.T) {
	for _, members := range [][]int{{}, {0, 63}, {1, 64, 65}, {9000}} {
		b := bitset.New(10_000)
		for _, i := range members {
			b.Set(uint(i))
		}
		s := FromBitSet(b)
		b.ClearAll()
		requireSet(t, members, FromBitSet(s.BitSet()))
		s.BitSet().ClearAll()
		requireSet(t, members, s)
	}
	require.Zero(t, FromBitSet(nil))
}

func TestSetRefusesNegativeIndexes(t *testing.T) {
	require.PanicsWithValue(t, "fca: index -1 out of range", func() { NewSet(2, -1) })
}

func TestNames(t *testing.T) {
	names := newNames([]string{"a", "b", "a", "a (2)", "a", "b"})
	require.Equal(t, []string{"a", "b", "a (3)", "a (2)", "a (4)", "b (2)"}, names.all())
	require.Equal(t, NewSet(0, 2, 3), must(names.Lookup("a (2)", "a (3)", "a", "a")))
	_, err := names.Lookup("a", "c")
	require.EqualError(t, err, `fca: unknown name "c"`)
	_, err = Names{}.Lookup("a")
	require.Error(t, err)
	require.Panics(t, func() { names.At(6) })
	for i, name := range names.All() {
		index, found := names.Index(name)
		require.True(t, found && index == i && name == names.At(i))
	}
	_, found := names.Index("c")
	require.False(t, found)
	require.Equal(t, `a, "b, c", "two\nlines"`, fmt.Sprint(newNames([]string{"a", "b, c", "two\nlines"})))
}

func TestSortBy(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, rng *rand.Rand, opts *Options) {
		// The sets share a start of any length, so that keys tie.
		width, density := 1+randomSize(rng, 1500), oneOf(rng, 0.004, 0.05, 0.5)
		shared, start := rng.IntN(width), upTo(width, func(int) bool { return rng.Float64() < density })
		sets, weights := make(matrix, randomSize(rng, 1000)), []int32{}
		for i := range sets {
			sets[i] = NewSet(upTo(width, func(m int) bool {
				_, found := slices.BinarySearch(start, m)
				return m < shared && found || m >= shared && rng.Float64() < density
			})...)
			weights = append(weights, rng.Int32N(2))
		}
		order := must(execute(t.Context(), opts, func(r *run) []int32 { return sets.sortBy(r, weights, width) }))
		require.True(t, slices.Equal(sequence(0, len(sets)), slices.Sorted(slices.Values(order))))
		require.True(t, slices.IsSortedFunc(order, func(i, j int32) int { return cmp.Or(int(weights[j]-weights[i]), sets[i].compare(sets[j])) }))
	})
}

// These are enough sets for workers to share a group, and many of them are equal.
func TestSortByOnManyShortSets(t *testing.T) {
	for _, k := range []*Context{basketContext(5000, 40, 4), basketContext(5000, 100_000, 40)} {
		sets, weights := k.crosses.rows(nil), make([]int32, k.objects.n)
		order := sets.sortBy(onAllCores(), weights, k.attributes.n)
		require.True(t, slices.Equal(sequence(0, len(sets)), slices.Sorted(slices.Values(order))))
		require.True(t, slices.IsSortedFunc(pick(sets, order), Set.compare))
	}
}

func TestSortWords(t *testing.T) {
	rng := seeded(1)
	for _, n := range []int{0, 1, mostInserted, mostInserted + 1, 1000, 140_000} {
		for _, values := range []uint64{1, 5, math.MaxUint64} {
			keys := make([]uint64, n)
			for at := range keys {
				keys[at] = rng.Uint64N(values)
			}
			want := slices.Sorted(slices.Values(keys))
			sortWords(unbounded(), keys)
			require.True(t, slices.Equal(want, keys))
		}
	}
}

// The sizes are past those of a tile, and of one part of a counting sort.
func TestTransposeLargeMatrices(t *testing.T) {
	for _, k := range []*Context{denseContext(600, 2200, 0.11), basketContext(20_000, 2200, 9)} {
		rows, width := k.crosses.rows(nil), k.attributes.n
		holders, reversed := make([][]int, width), sequence(0, width)
		slices.Reverse(reversed)
		var wantColumns, wantReversed matrix
		for g, row := range rows {
			var mirrored []int
			for m := range row.All() {
				holders[m], mirrored = append(holders[m], g), append(mirrored, width-1-m)
			}
			wantReversed = append(wantReversed, NewSet(mirrored...))
		}
		for _, list := range holders {
			wantColumns = append(wantColumns, NewSet(list...))
		}
		r := unbounded()
		r.Workers = 3
		for _, density := range []int64{0, 1 << 20} {
			with(t, &blockDensity, density)
			require.True(t, slices.Equal(wantColumns, rows.transpose(r, width)))
			require.True(t, slices.Equal(wantReversed, rows.pickColumns(r, width, reversed)))
		}
	}
}

func TestSetsAreJSONArrays(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		members := sorted(anyIndexes(rt, "members"))
		data := must(json.Marshal(NewSet(members...)))
		require.Equal(rt, must(json.Marshal(members)), data)
		back := NewSet(7)
		require.NoError(rt, json.Unmarshal(data, &back))
		require.Equal(rt, NewSet(members...), back)
	})
	s := NewSet(7)
	for _, bad := range []string{"[-1]", "[2147483647]", "[1e10]", "[1.5]", "[null]", `["1"]`, "{}", "3"} {
		require.Error(t, json.Unmarshal([]byte(bad), &s), bad)
	}
	require.NoError(t, json.Unmarshal([]byte("null"), &s))
	require.Equal(t, NewSet(7), s, "as for other types, null changes nothing")
	require.NoError(t, json.Unmarshal([]byte("[3, 1, 3]"), &s))
	require.Equal(t, NewSet(1, 3), s)
}
