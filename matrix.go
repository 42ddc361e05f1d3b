package fca

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

// A matrix is a list of sets: the rows or the columns of a cross table.
type matrix []Set

func newMatrix(r *run, n int) matrix {
	r.reserve(int64(n) * setBytes)
	return make(matrix, n)
}

func (m matrix) crosses() (n int64) {
	for i := range m {
		n += int64(m[i].Len())
	}
	return n
}

func (m matrix) bytes() (n int64) {
	for i := range m {
		n += m[i].bytes()
	}
	return n
}

// sizes returns the number of members of each set.
func (m matrix) sizes() []int32 {
	sizes := make([]int32, len(m))
	for i := range m {
		sizes[i] = m[i].size
	}
	return sizes
}

// pick returns the sets at the given indexes.
func (m matrix) pick(r *run, indexes []int32) matrix { return gather(r, m, indexes) }

// place copies each of the sets to its index in m, unless that is -1.
func (m matrix) place(sets matrix, indexes []int32) {
	for i, at := range indexes {
		if at >= 0 {
			m[at] = sets[i]
		}
	}
}

// meet returns the indexes below width that are in all the chosen sets.
// The caller knows that there are at least so many, which may end the work early.
func (m matrix) meet(chosen Set, width, atLeast int) Set {
	if chosen.Len() == 0 {
		return span(0, width)
	}
	rarest := int(chosen.first())
	for i := range chosen.All() {
		if m[i].Len() < m[rarest].Len() {
			rarest = i
		}
	}
	common := m[rarest]
	if chosen.Len() == 1 || common.Len() <= atLeast {
		return common
	}
	// Plain loops are quickest while most words have members.
	rest := chosen.members()
	for words, shared := common.words(), true; len(words) >= 8 && common.Len() > max(len(words), atLeast) && len(rest) >= 4; rest = rest[4:] {
		a, b, c, d := m[rest[0]].words(), m[rest[1]].words(), m[rest[2]].words(), m[rest[3]].words()
		if a == nil || b == nil || c == nil || d == nil {
			break
		}
		words = words[:min(len(words), len(a), len(b), len(c), len(d))]
		if shared {
			words, shared = slices.Clone(words), false
		}
		andFour(words, a, b, c, d)
		common = setOfWords(words)
	}
	var s sieve
	s.reset(common)
	for _, i := range rest {
		if int(i) != rarest && s.keep(m[i]) <= atLeast {
			break
		}
	}
	return s.set()
}

// distinct sorts the sets into classes of equal ones, numbered in the order of their first members.
// It returns the first member of each class, and the class of each set.
func (m matrix) distinct(r *run) (firsts, class []int32) {
	size := 2 << bits.Len(uint(len(m)))
	r.reserve(8*int64(size) + 8*int64(len(m)))
	firsts, class = make([]int32, 0, len(m)), make([]int32, len(m))
	type slot struct {
		hash  uint32
		class int32 // plus one
	}
	table, seed := make([]slot, size), maphash.MakeSeed()
	for i := range m {
		r.tick(i)
		h := m[i].hash(seed)
		for at := h; ; at++ {
			s := &table[at&uint64(size-1)]
			if s.class == 0 {
				firsts = append(firsts, int32(i))
				*s = slot{uint32(h >> 32), int32(len(firsts))}
			} else if s.hash != uint32(h>>32) || m[i] != m[firsts[s.class-1]] {
				continue
			}
			class[i] = s.class - 1
			break
		}
	}
	return firsts, class
}

// find returns the index in m, whose sets are distinct, of each of the given sets, or -1.
func (m matrix) find(sets matrix) []int32 {
	_, class := slices.Concat(m, sets).distinct(unbounded())
	found := slices.Clone(class[len(m):])
	for at, c := range found {
		if int(c) >= len(m) {
			found[at] = -1
		}
	}
	return found
}

// distinctBySize returns the distinct sets by rising size, and the place of each set among them.
func (m matrix) distinctBySize(r *run) (sets matrix, class []int32) {
	firsts, class := m.distinct(r)
	sizes := make([]int32, len(firsts))
	largest := 0
	for c, i := range firsts {
		sizes[c], largest = int32(m[i].Len()), max(largest, m[i].Len())
	}
	bySize := group(r, sizes, largest+1).items
	return m.pick(r, pick(firsts, bySize)), pick(positions(bySize, len(bySize)), class)
}

// maximal returns the distinct sets that lie in no other. Members are below width.
func (m matrix) maximal(r *run, width int) (largest matrix) {
	m, _ = m.distinctBySize(r)
	if len(m) == 0 || m[0].size == m[len(m)-1].size {
		return m
	}
	for i, maximal := range newInclusion(r, m, width).findMaximal() {
		if maximal {
			largest = append(largest, m[i])
		}
	}
	return largest
}

// compact returns the sets over indexes of which not too many are unused, and what each stands for, ascending.
func (m matrix) compact(r *run) (sets matrix, names []int32) {
	end := 0
	for _, s := range m {
		end = max(end, s.end())
	}
	if int64(end) <= 4*m.crosses()+64 {
		return m, sequence(0, end)
	}
	r.reserve(4 * m.crosses())
	for _, s := range m {
		names = append(names, s.members()...)
	}
	names = sortUnique(names)
	return buildMatrix(r, len(m), func(a *arena, i int) Set {
		list := a.clone(m[i].members())
		for at, name := range list {
			index, _ := slices.BinarySearch(names, name)
			list[at] = int32(index)
		}
		return a.ofList(list)
	}), names
}
