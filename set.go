package fca

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/bits-and-blooms/bitset"
)

// A Set is an immutable set of indexes: of objects, attributes or concepts.
// The zero value is the empty set. Sets with the same members are ==, so they can be keys of a map.
// A Set takes at most 8 bytes for each member, however large the members are.
type Set struct {
	// The members alone decide the form; see set_form.go.
	data  string
	size  int32
	dense bool
}

// maxIndex is the largest member of a Set.
const maxIndex = math.MaxInt32 - 1

// NewSet returns the set of the given indexes, which may repeat and come in any order.
// It panics if one is negative or above 2³¹−2.
func NewSet(indexes ...int) Set {
	list := make([]int32, len(indexes))
	for at, i := range indexes {
		if i < 0 || i > maxIndex {
			panic(fmt.Sprintf("fca: index %d out of range", i))
		}
		list[at] = int32(i)
	}
	return setOfList(sortUnique(list))
}

// FromBitSet returns the set of the bits that are set in b, which it copies.
// It panics if one is above 2³¹−2.
func FromBitSet(b *bitset.BitSet) Set {
	if b == nil {
		return Set{}
	}
	if i, found := b.NextSet(maxIndex + 1); found {
		panic(fmt.Sprintf("fca: index %d out of range", i))
	}
	return new(arena).copyWords(b.Words())
}

// BitSet returns the members as a new bitset, just long enough to hold them.
func (s Set) BitSet() *bitset.BitSet {
	return bitset.FromWithLength(uint(s.end()), s.toWords(wordsFor(s.end())))
}

// Len returns the number of members.
func (s Set) Len() int { return int(s.size) }

// Has reports whether i is a member.
func (s Set) Has(i int) bool { return uint(i) <= maxIndex && s.has(int32(i)) }

// All yields the members in ascending order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, i := range s.list() {
			if !yield(int(i)) {
				return
			}
		}
		for w, x := range s.words() {
			for ; x != 0; x &= x - 1 {
				if !yield(int(lowBit(w, x))) {
					return
				}
			}
		}
	}
}

// Equal reports whether s and t have the same members.
func (s Set) Equal(t Set) bool { return s == t }

// SubsetOf reports whether every member of s is in t.
func (s Set) SubsetOf(t Set) bool { return s.Len() <= t.Len() && s.firstOutside(t) < 0 }

// Union returns the indexes that are in s or in t.
func (s Set) Union(t Set) Set {
	if words := wordsFor(max(s.end(), t.end())); isDense(s.Len()+t.Len(), words) {
		union := s.toWords(words)
		t.addTo(union)
		return setOfWords(union)
	}
	a, b := s.members(), t.members()
	union := make([]int32, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		i := min(a[0], b[0])
		union = append(union, i)
		a, b = a[oneIf(a[0] == i):], b[oneIf(b[0] == i):]
	}
	return setOfList(append(append(union, a...), b...))
}

// Intersection returns the indexes that are in both s and t.
func (s Set) Intersection(t Set) Set { return new(arena).intersect(s, t) }

// Difference returns the members of s that are not in t.
func (s Set) Difference(t Set) Set {
	if !s.dense {
		return setOfList(t.filter(nil, s.list(), false))
	}
	rest := bitset.From(slices.Clone(s.words()))
	rest.InPlaceDifference(bitset.From(t.words()))
	for _, i := range t.list() {
		rest.Clear(uint(i))
	}
	return setOfWords(rest.Words())
}

// String lists the members, as in "{0, 2, 5}".
func (s Set) String() string {
	text := []byte{'{'}
	for i := range s.All() {
		if len(text) > 1 {
			text = append(text, ", "...)
		}
		text = strconv.AppendInt(text, int64(i), 10)
	}
	return string(append(text, '}'))
}
