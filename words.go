package fca

import (
	"math/bits"

	"golang.org/x/exp/constraints"
)

// Loops over bit vectors. Bit i is bit i%64 of word i/64, as in package bitset.

// wordsFor returns the number of words that hold n bits.
func wordsFor[I constraints.Integer](n I) int { return int((uint(n) + 63) / 64) }

// bit returns the mask of bit i within its word.
func bit[I constraints.Integer](i I) uint64 { return 1 << (uint(i) % 64) }

func setBit[I constraints.Integer](words []uint64, i I) { words[uint(i)/64] |= bit(i) }

// hasBit reports whether bit i is set. Bits past the end are clear.
func hasBit[I constraints.Integer](words []uint64, i I) bool {
	w := uint(i) / 64
	return w < uint(len(words)) && words[w]&bit(i) != 0
}

// lowBit returns the index of the lowest set bit of x, which is word number w.
func lowBit[I constraints.Integer](w I, x uint64) int32 {
	return int32(w)*64 + int32(bits.TrailingZeros64(x))
}

// oneIf turns a condition into a number without a branch.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func countBits(words []uint64) int {
	n := 0
	for _, x := range words {
		n += bits.OnesCount64(x)
	}
	return n
}

// appendBits appends the indexes of the set bits to list.
func appendBits(list []int32, words []uint64) []int32 {
	for w, x := range words {
		for ; x != 0; x &= x - 1 {
			list = append(list, lowBit(w, x))
		}
	}
	return list
}

// trimWords drops the zero words at the end.
func trimWords(words []uint64) []uint64 {
	n := len(words)
	for n > 0 && words[n-1] == 0 {
		n--
	}
	return words[:n]
}

// orWords adds src to dst, which is at least as long.
func orWords(dst, src []uint64) {
	dst = dst[:len(src)]
	for w, x := range src {
		dst[w] |= x
	}
}

// firstExcess returns the first word in which a has a bit that b lacks, or len(a).
// b is at least as long as a.
func firstExcess(a, b []uint64) int {
	b = b[:len(a)]
	for w, x := range a {
		if x&^b[w] != 0 {
			return w
		}
	}
	return len(a)
}

// transposeBlock mirrors a 64 × 64 bit matrix in its diagonal, by swapping ever smaller squares.
func transposeBlock(m *[64]uint64) {
	mask := uint64(1<<32 - 1)
	for half := uint(32); half != 0; half /= 2 {
		for i := uint(0); i < 64; i = (i + half + 1) &^ half {
			a, b := &m[i%64], &m[(i+half)%64]
			t := (*a>>(half%64) ^ *b) & mask
			*a ^= t << (half % 64)
			*b ^= t
		}
		mask ^= mask << (half / 2)
	}
}

// countCommonBits returns the number of bits that are set in both a and b.
func countCommonBits(a, b []uint64) int {
	n := 0
	for w := range min(len(a), len(b)) {
		n += bits.OnesCount64(a[w] & b[w])
	}
	return n
}
