package fca

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
)

// The operations on sets that the engines need.

func (s Set) has(i int32) bool {
	if s.dense {
		return hasBit(s.words(), i)
	}
	_, found := slices.BinarySearch(s.list(), i)
	return found
}

// first returns the least member, or -1.
func (s Set) first() int32 {
	if list := s.list(); list != nil {
		return list[0]
	}
	for w, x := range s.words() {
		if x != 0 {
			return lowBit(w, x)
		}
	}
	return -1
}

// end returns one more than the greatest member, or 0.
func (s Set) end() int {
	if words := s.words(); words != nil {
		return (len(words)-1)*64 + bits.Len64(words[len(words)-1])
	}
	if list := s.list(); list != nil {
		return int(list[len(list)-1]) + 1
	}
	return 0
}

// mustIndex panics unless all members are below n.
func (s Set) mustIndex(n int, what string) {
	if s.end() > n {
		panic(fmt.Sprintf("fca: %s %d out of range: there are %d", what, s.end()-1, n))
	}
}

// members returns the members in ascending order, for reading only.
func (s Set) members() []int32 {
	var buffer []int32
	return s.membersIn(&buffer)
}

// membersIn is members with a buffer, which it grows if need be. The result lasts until its next use.
func (s Set) membersIn(buffer *[]int32) []int32 {
	if !s.dense {
		return s.list()
	}
	*buffer = appendBits(slices.Grow((*buffer)[:0], s.Len()), s.words())
	return *buffer
}

// appendTo appends the members to list, in ascending order.
func (s Set) appendTo(list []int32) []int32 {
	return appendBits(append(list, s.list()...), s.words())
}

// addTo sets the members' bits in words, which must be long enough.
func (s Set) addTo(words []uint64) {
	orWords(words, s.words())
	setBits(words, s.list())
}

// toWords returns the members as a new bit vector of n words.
func (s Set) toWords(n int) []uint64 {
	words := make([]uint64, n)
	s.addTo(words)
	return words
}

// seek drops the indexes below i from an ascending list, in time logarithmic in their number.
func seek(list []int32, i int32) []int32 {
	at, step := 0, 1
	for ; at+step <= len(list) && list[at+step-1] < i; step *= 2 {
		at += step
	}
	for step /= 2; step > 0; step /= 2 {
		if at+step <= len(list) {
			at += step * oneIf(list[at+step-1] < i)
		}
	}
	return list[at:]
}

// filter appends to dst those of an ascending list that are in s, or those that are not.
// dst may be list[:0].
func (s Set) filter(dst, list []int32, in bool) []int32 {
	rest := s.list()
	for _, i := range list {
		found := hasBit(s.words(), i)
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
func (s Set) firstOutside(t Set) int32 {
	a, b := s.words(), t.words()
	switch {
	case s.dense && t.dense:
		n := min(len(a), len(b))
		if w := firstExcess(a[:n], b); w < n {
			return lowBit(w, a[w]&^b[w])
		}
		for w := n; w < len(a); w++ {
			if a[w] != 0 {
				return lowBit(w, a[w])
			}
		}
	case t.dense:
		for _, i := range s.list() {
			if !hasBit(b, i) {
				return i
			}
		}
	default:
		rest := t.list()
		for i := range s.All() {
			if len(rest) > 0 && rest[0] < int32(i) {
				rest = seek(rest, int32(i))
			}
			if len(rest) == 0 || rest[0] != int32(i) {
				return int32(i)
			}
			rest = rest[1:]
		}
	}
	return -1
}

// compare orders sets lexicographically: first comes the one that has the least index on which they differ.
func (s Set) compare(t Set) int {
	switch {
	case s.dense && t.dense:
		a, b := s.words(), t.words()
		for w := range min(len(a), len(b)) {
			if differ := a[w] ^ b[w]; differ != 0 {
				return 1 - 2*oneIf(a[w]&differ&-differ != 0)
			}
		}
	case !s.dense && !t.dense:
		a, b := s.list(), t.list()
		for at := range min(len(a), len(b)) {
			if a[at] != b[at] {
				return cmp.Compare(a[at], b[at])
			}
		}
	default:
		// As unsigned, the -1 for "none" comes last.
		return cmp.Compare(uint32(s.firstOutside(t)), uint32(t.firstOutside(s)))
	}
	return cmp.Compare(t.size, s.size)
}

// countCommon returns the size of the intersection.
func (s Set) countCommon(t Set) int {
	if s.dense && t.dense {
		return countCommonBits(s.words(), t.words())
	}
	if t.Len() < s.Len() {
		s, t = t, s
	}
	n := 0
	for i := range s.All() {
		n += oneIf(t.has(int32(i)))
	}
	return n
}

// meets reports whether some member's bit is set in words.
func (s Set) meets(words []uint64) bool {
	return countCommonBits(s.words(), words) > 0 || slices.ContainsFunc(s.list(), func(i int32) bool { return hasBit(words, i) })
}

// firstClear returns the least member whose bit is not set in words, which must be long enough, or -1.
func (s Set) firstClear(words []uint64) int32 {
	for w, x := range s.words() {
		if x &^= words[w]; x != 0 {
			return lowBit(w, x)
		}
	}
	for _, i := range s.list() {
		if words[i>>6]&bit(i) == 0 {
			return i
		}
	}
	return -1
}

// intersects reports whether s and t have a member in common.
func (s Set) intersects(t Set) bool {
	if t.dense {
		return s.meets(t.words())
	} else if s.dense {
		return t.meets(s.words())
	} else if t.size < s.size {
		s, t = t, s
	}
	return slices.ContainsFunc(s.list(), t.has)
}
