package fca

import (
	"math/bits"
	"slices"
	"unsafe"
)

// A vector is a set of a few indexes. The compiler makes its own code for each width.
type vector interface {
	[1]uint64 | [2]uint64 | [3]uint64 | [4]uint64 | [8]uint64 | [16]uint64 | [32]uint64 | [64]uint64 | [128]uint64
}

// vectorWords lists the widths of vectors.
var vectorWords = [...]int{1, 2, 3, 4, 8, 16, 32, 64, 128}

func vectorAdd[V vector](v *V, i int32) { (*v)[uint32(i)/64] |= bit(i) }

func vectorHas[V vector](v *V, i int32) bool { return (*v)[uint32(i)/64]&bit(i) != 0 }

func vectorFill[V vector](v *V) {
	for w := range len(*v) {
		(*v)[w] = ^uint64(0)
	}
}

func vectorAnd[V vector](v, with *V) {
	for w := range len(*v) {
		(*v)[w] &= (*with)[w]
	}
}

func vectorOr[V vector](v, with *V) {
	for w := range len(*v) {
		(*v)[w] |= (*with)[w]
	}
}

// vectorMinus sets v to a without b, and reports whether anything is left.
func vectorMinus[V vector](v, a, b *V) bool {
	var left uint64
	for w := range len(*v) {
		x := (*a)[w] &^ (*b)[w]
		(*v)[w], left = x, left|x
	}
	return left != 0
}

// vectorLastOutside returns the greatest index in a that b lacks, or -1.
func vectorLastOutside[V vector](a, b *V) int32 {
	for w := len(*a) - 1; w >= 0; w-- {
		if x := (*a)[w] &^ (*b)[w]; x != 0 {
			return int32(w*64 + bits.Len64(x) - 1)
		}
	}
	return -1
}

func vectorMeets[V vector](a, b *V) bool {
	var common uint64
	for w := range len(*a) {
		common |= (*a)[w] & (*b)[w]
	}
	return common != 0
}

// appendVector appends the indexes in v.
func appendVector[V vector](list []int32, v *V) []int32 { return appendBits(list, vectorSlice(v)) }

func vectorSlice[V vector](v *V) []uint64 { return unsafe.Slice(&(*v)[0], len(*v)) }

func vectorOf[V vector](s Set) (v V) {
	s.addTo(vectorSlice(&v))
	return v
}

func vectorSet[V vector](a *arena, v *V) Set {
	return a.ofWords(append(a.words.take(len(*v), a.charge)[:0], vectorSlice(v)...))
}

// vectorWidth returns the place in vectorWords of the least width for so many indexes, or -1.
func vectorWidth(indexes int) int {
	return slices.IndexFunc(vectorWords[:], func(words int) bool { return 64*words >= indexes })
}
