package fca

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
)

// The operations on sets that the engines need. They take pointers, as a Set is seven words long.

// setBytes is the size of a Set, without its members, on a 64-bit machine.
const setBytes = 56

func (s *Set) bytes() int64 { return setBytes + 8*int64(len(s.words)) + 4*int64(len(s.list)) }

func (s *Set) has(i int32) bool {
	if s.words != nil {
		return hasBit(s.words, i)
	}
	_, found := slices.BinarySearch(s.list, i)
	return found
}

// first returns the least member, or -1.
func (s *Set) first() int32 {
	if s.list != nil {
		return s.list[0]
	}
	for w, x := range s.words {
		if x != 0 {
			return lowBit(w, x)
		}
	}
	return -1
}

// end returns one more than the greatest member, or 0.
func (s *Set) end() int {
	if w := len(s.words) - 1; w >= 0 {
		return w*64 + bits.Len64(s.words[w])
	}
	if s.list != nil {
		return int(s.list[s.n-1]) + 1
	}
	return 0
}

// mustIndex panics unless all members are below n.
func (s *Set) mustIndex(n int, what string) {
	if s.end() > n {
		panic(fmt.Sprintf("fca: %s %d out of range: there are %d", what, s.end()-1, n))
	}
}

// members returns the members in ascending order, for reading only.
func (s *Set) members() []int32 {
	var buffer []int32
	return s.membersIn(&buffer)
}

// membersIn is members with a buffer, which it grows if need be. The result lasts until its next use.
func (s *Set) membersIn(buffer *[]int32) []int32 {
	if s.words == nil {
		return s.list
	}
	*buffer = appendBits(slices.Grow((*buffer)[:0], s.n), s.words)
	return *buffer
}

// addTo sets the members' bits in words, which must be long enough.
func (s *Set) addTo(words []uint64) {
	orWords(words, s.words)
	for _, i := range s.list {
		setBit(words, i)
	}
}

// toWords returns the members as a new bit vector of n words.
func (s *Set) toWords(n int) []uint64 {
	words := make([]uint64, n)
	s.addTo(words)
	return words
}

func (s *Set) equal(t *Set) bool {
	return s.n == t.n && slices.Equal(s.words, t.words) && slices.Equal(s.list, t.list)
}

// hash mixes the members into a seed.
func (s *Set) hash(h uint64) uint64 {
	for _, x := range s.words {
		h = mix(h ^ x)
	}
	for _, i := range s.list {
		h = mix(h ^ uint64(i))
	}
	return mix(h)
}

func mix(x uint64) uint64 {
	hi, lo := bits.Mul64(x, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

// seek drops the indexes below i from an ascending list, in time logarithmic in their number.
func seek(list []int32, i int32) []int32 {
	step := 1
	for step <= len(list) && list[step-1] < i {
		list = list[step:]
		step *= 2
	}
	at, _ := slices.BinarySearch(list[:min(step-1, len(list))], i)
	return list[at:]
}

// filter appends to dst those of an ascending list that are in s, or those that are not.
// dst may be list[:0].
func (s *Set) filter(dst, list []int32, in bool) []int32 {
	rest := s.list
	for _, i := range list {
		found := hasBit(s.words, i)
		if rest != nil {
			rest = seek(rest, i)
			found = len(rest) > 0 && rest[0] == i
		}
		if found == in {
			dst = append(dst, i)
		}
	}
	return dst
}

// firstOutside returns the least member of s that t lacks, or -1.
func (s *Set) firstOutside(t *Set) int32 {
	if s.words != nil && t.words != nil {
		n := min(len(s.words), len(t.words))
		if w := firstExcess(s.words[:n], t.words); w < n {
			return lowBit(w, s.words[w]&^t.words[w])
		}
		for w := n; w < len(s.words); w++ {
			if x := s.words[w]; x != 0 {
				return lowBit(w, x)
			}
		}
		return -1
	}
	rest := t.list
	for i := range s.All() {
		if hasBit(t.words, i) {
			continue
		}
		if rest = seek(rest, int32(i)); len(rest) == 0 || rest[0] != int32(i) {
			return int32(i)
		}
		rest = rest[1:]
	}
	return -1
}

// compare orders sets lexicographically: first comes the one that has the least index on which they differ.
func (s *Set) compare(t *Set) int {
	if s.words != nil && t.words != nil {
		for w, x := range s.words[:min(len(s.words), len(t.words))] {
			if differ := x ^ t.words[w]; differ != 0 {
				return 1 - 2*oneIf(x&differ&-differ != 0)
			}
		}
		return cmp.Compare(t.n, s.n)
	}
	// As unsigned, the -1 for "none" comes last.
	return cmp.Compare(uint32(s.firstOutside(t)), uint32(t.firstOutside(s)))
}

// countCommon returns the size of the intersection.
func (s *Set) countCommon(t *Set) int {
	if s.words != nil && t.words != nil {
		return countCommonBits(s.words, t.words)
	}
	if t.n < s.n {
		s, t = t, s
	}
	n := 0
	for i := range s.All() {
		n += oneIf(t.has(int32(i)))
	}
	return n
}

// meets reports whether some member's bit is set in words.
func (s *Set) meets(words []uint64) bool {
	return countCommonBits(s.words, words) > 0 || slices.ContainsFunc(s.list, func(i int32) bool { return hasBit(words, i) })
}
