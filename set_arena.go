package fca

import (
	"slices"
	"unsafe"
)

// A slab carves small slices from blocks that double in size, up to a bound.
type slab[T any] struct {
	block []T
	used  int
}

const maxSlabBlock = 8 << 10

// take returns n zero elements. It tells charge, unless nil, of each block before it allocates it.
func (s *slab[T]) take(n int, charge func(bytes int64)) []T {
	if n > len(s.block)-s.used {
		return s.takeNew(n, charge)
	}
	s.used += n
	return s.block[s.used-n : s.used : s.used]
}

func (s *slab[T]) takeNew(n int, charge func(bytes int64)) []T {
	size := min(max(n, 2*len(s.block)), maxSlabBlock)
	alone := n > maxSlabBlock/8 // a slice this large is not worth sharing a block for
	if alone {
		size = n
	}
	if charge != nil {
		charge(int64(size) * int64(unsafe.Sizeof(*new(T))))
	}
	block := make([]T, size)
	if !alone {
		s.block, s.used = block, n
	}
	return block[:n:n]
}

// An arena makes sets without an allocation for each. The zero value is ready for one goroutine to use.
type arena struct {
	words  slab[uint64]
	lists  slab[int32]
	charge func(bytes int64)
	seen   []uint64 // zero between uses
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
	n, last := s.Len()+len(added), int32(len(s.words())*64-1)
	if list := s.list(); list != nil {
		last = list[len(list)-1]
	}
	for _, i := range added {
		last = max(last, i)
	}
	if n == 0 {
		return s
	}
	if size := int(last>>6) + 1; isDense(n, size) {
		words := a.words.take(size, a.charge)
		s.addTo(words)
		setBits(words, added)
		return denseSet(words, n)
	}
	slices.Sort(added)
	list := s.appendTo(a.lists.take(n, a.charge)[:0])[:n]
	for left, at := s.Len(), n-1; len(added) > 0; at-- {
		if last := len(added) - 1; left > 0 && list[left-1] > added[last] {
			list[at], left = list[left-1], left-1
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

// sort sorts distinct indexes below n, in place.
func (a *arena) sort(list []int32, n int) []int32 {
	words := wordsFor(n)
	if words >= 16*len(list) || len(list) < 8 {
		slices.Sort(list)
		return list
	}
	if len(a.seen) < words {
		a.seen = make([]uint64, words)
	}
	setBits(a.seen, list)
	appendBits(list[:0], a.seen[:words])
	clear(a.seen[:words])
	return list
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
