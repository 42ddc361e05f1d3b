package fca

import (
	"slices"
	"unsafe"
)

// A slab carves small slices from blocks that double in size, up to a bound.
type slab[T any] struct {
	free  []T
	block int
}

const maxSlabBlock = 8 << 10

// take returns n zero elements. It tells charge, unless nil, of each block before it allocates it.
func (s *slab[T]) take(n int, charge func(bytes int64)) []T {
	if n > len(s.free) {
		s.block = min(max(n, 2*s.block), maxSlabBlock)
		size := s.block
		if n > maxSlabBlock/8 {
			size = n // a slice this large is not worth sharing a block for
		}
		if charge != nil {
			charge(int64(size) * int64(unsafe.Sizeof(*new(T))))
		}
		if size == n {
			return make([]T, n)
		}
		s.free = make([]T, size)
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// An arena makes sets without an allocation for each. The zero value is ready for one goroutine to use.
type arena struct {
	words  slab[uint64]
	lists  slab[int32]
	charge func(bytes int64)
}

// ofWords returns the set with the given bits. It may keep words.
func (a *arena) ofWords(words []uint64) Set { return a.fromWords(words, false) }

// copyWords is ofWords for a vector that the caller will reuse.
func (a *arena) copyWords(words []uint64) Set { return a.fromWords(words, true) }

func (a *arena) fromWords(words []uint64, copied bool) Set {
	words = trimWords(words)
	switch n := countBits(words); {
	case n == 0:
		return Set{}
	case !isDense(n, len(words)):
		return sparseSet(appendBits(a.lists.take(n, a.charge)[:0], words))
	case copied:
		return denseSet(append(a.words.take(len(words), a.charge)[:0], words...), n)
	default:
		return denseSet(words, n)
	}
}

// ofList returns the set of a strictly ascending list. It may keep list.
func (a *arena) ofList(list []int32) Set { return a.fromList(list, false) }

// copyList is ofList for a list that the caller will reuse.
func (a *arena) copyList(list []int32) Set { return a.fromList(list, true) }

func (a *arena) fromList(list []int32, copied bool) Set {
	if len(list) == 0 {
		return Set{}
	}
	if n := wordsFor(list[len(list)-1] + 1); isDense(len(list), n) {
		words := a.words.take(n, a.charge)
		setBits(words, list)
		return denseSet(words, len(list))
	}
	if copied {
		list = a.clone(list)
	}
	return sparseSet(list)
}

// extend returns a set with some new members, which come in any order.
func (a *arena) extend(s Set, added []int32) Set {
	n, end := s.Len()+len(added), int32(s.end())
	for _, i := range added {
		end = max(end, i+1)
	}
	if n == 0 {
		return s
	}
	if isDense(n, wordsFor(end)) {
		words := a.words.take(wordsFor(end), a.charge)
		s.addTo(words)
		setBits(words, added)
		return denseSet(words, n)
	}
	slices.Sort(added)
	list := appendBits(append(a.lists.take(n, a.charge)[:0], s.list()...), s.words())[:n]
	for old, at := s.Len(), n-1; len(added) > 0; at-- {
		if last := len(added) - 1; old > 0 && list[old-1] > added[last] {
			list[at], old = list[old-1], old-1
		} else {
			list[at], added = added[last], added[:last]
		}
	}
	return sparseSet(list)
}

func (a *arena) intersect(s, t Set) Set {
	if s.dense && t.dense {
		x, y := s.words(), t.words()
		common := a.words.take(min(len(x), len(y)), a.charge)
		for w := range common {
			common[w] = x[w] & y[w]
		}
		return a.ofWords(common)
	}
	if s.dense || !t.dense && t.size < s.size {
		s, t = t, s
	}
	return a.ofList(t.filter(a.lists.take(s.Len(), a.charge)[:0], s.list(), true))
}

func (a *arena) clone(list []int32) []int32 {
	return append(a.lists.take(len(list), a.charge)[:0], list...)
}

func setOfWords(words []uint64) Set { return new(arena).ofWords(words) }

func setOfList(list []int32) Set { return new(arena).ofList(list) }

// span returns the set of the indexes from lo up to, but not including, hi.
func span(lo, hi int) Set {
	if !isDense(hi-lo, wordsFor(hi)) {
		return setOfList(sequence(lo, hi))
	}
	words := make([]uint64, wordsFor(hi))
	for i := lo; i < hi; i = i&^63 + 64 {
		words[i/64] = ^(bit(i) - 1)
	}
	if hi%64 != 0 {
		words[hi/64] &= bit(hi) - 1
	}
	return setOfWords(words)
}

// sequence is span as a list.
func sequence(lo, hi int) []int32 {
	list := make([]int32, hi-lo)
	for i := range list {
		list[i] = int32(lo + i)
	}
	return list
}

// sortUnique makes a list strictly ascending, in place.
func sortUnique(list []int32) []int32 {
	slices.Sort(list)
	return slices.Compact(list)
}
