package fca

import (
	"math/bits"
	"slices"
)

// A sieve is a set that shrinks. It keeps its words that are not zero, and where they belong.
type sieve []sieveWord

type sieveWord struct {
	bits uint64
	at   int32
}

func (s *sieve) reset(to Set) {
	live := slices.Grow((*s)[:0], len(to.words())+len(to.list()))
	for w, x := range to.words() {
		if x != 0 {
			live = append(live, sieveWord{x, int32(w)})
		}
	}
	for _, i := range to.list() {
		if n := len(live); n == 0 || live[n-1].at != i/64 {
			live = append(live, sieveWord{0, i / 64})
		}
		live[len(live)-1].bits |= bit(i)
	}
	*s = live
}

// keep drops the members that t lacks, and returns how many are left.
func (s *sieve) keep(t Set) (left int) {
	live, n, rest := *s, 0, t.list()
	for _, w := range live {
		var mask uint64
		if int(w.at) < len(t.words()) {
			mask = t.words()[w.at]
		} else {
			for rest = seek(rest, w.at*64); len(rest) > 0 && rest[0]/64 == w.at; rest = rest[1:] {
				mask |= bit(rest[0])
			}
		}
		w.bits &= mask
		live[n] = w
		n += oneIf(w.bits != 0)
		left += bits.OnesCount64(w.bits)
	}
	*s = live[:n]
	return left
}

func (s sieve) set() Set {
	n := 0
	for _, w := range s {
		n += bits.OnesCount64(w.bits)
	}
	if n > 0 && isDense(n, int(s[len(s)-1].at)+1) {
		words := make([]uint64, s[len(s)-1].at+1)
		for _, w := range s {
			words[w.at] = w.bits
		}
		return denseSet(words, n)
	}
	list := make([]int32, 0, n)
	for _, w := range s {
		for x := w.bits; x != 0; x &= x - 1 {
			list = append(list, lowBit(w.at, x))
		}
	}
	return setOfList(list)
}
