package fca

import (
	"math/bits"
	"slices"
)

// sortBy returns the indexes of the sets by falling weight, and then in the order of Set.compare.
// Members are below width.
func (m matrix) sortBy(r *run, weight []int32, width int) []int32 {
	if len(m) == 0 {
		return nil
	}
	heaviest := slices.Max(weight)
	r.reserve(20 * int64(len(m)))
	rank := make([]int32, len(m))
	for i, w := range weight {
		rank[i] = heaviest - w
	}
	groups := group(r, rank, int(heaviest)+1)

	s := setSorter{r: r, sets: m, width: width, indexBits: bits.Len(uint(len(m))), memberBits: bits.Len(uint(width))}
	if m.crosses()*int64(s.memberBits) >= int64(len(m))*int64(width) {
		s.memberBits = 0
	}
	keys, spare := make([]uint64, len(m)), make([]uint64, len(m))
	r.each("", len(m), 1024, func() func(int) { return func(i int) { spare[i] = s.key(int32(i), 0) } })
	for at, i := range groups.items {
		keys[at] = spare[i]
	}
	r.each("", groups.len(), 1+groups.len()/min(256, 1+len(m)/256), func() func(int) {
		return func(g int) {
			if indexes := groups.at(g); len(indexes) > 1 {
				s.sort(indexes, keys[groups.start[g]:], spare[groups.start[g]:], 0)
			}
		}
	})
	return groups.items
}

// A setSorter settles most comparisons by keys: a part of a set, with its index in the low bits.
type setSorter struct {
	r          *run
	sets       matrix
	width      int
	indexBits  int
	memberBits int // a key lists the first members in so many bits each; if 0, it has a bit for each index
}

// sort sorts sets that agree below index from, given their keys from there on.
func (s *setSorter) sort(indexes []int32, keys, spare []uint64, from int) {
	keys, mask := keys[:len(indexes)], uint64(1)<<s.indexBits-1
	sortWords(s.r, keys, spare)
	for lo, hi := 0, 0; lo < len(keys); lo = hi {
		for ; hi < len(keys) && keys[hi]^keys[lo] <= mask; hi++ {
			indexes[hi] = int32(keys[hi] & mask)
		}
		tied, next := indexes[lo:hi], from+64-s.indexBits
		if len(tied) > 2 && s.memberBits == 0 && next < min(s.width, 1024) {
			for at, i := range tied {
				keys[lo+at] = s.key(i, next)
			}
			s.sort(tied, keys[lo:], spare, next)
		} else if len(tied) > 1 {
			slices.SortFunc(tied, func(i, j int32) int {
				s.r.tick(int(i ^ j))
				return s.sets[i].compare(s.sets[j])
			})
		}
	}
}

// key returns a number that never falls as sets that agree below index from rise in the order of compare.
func (s *setSorter) key(i int32, from int) uint64 {
	set, key := s.sets[i], uint64(0)
	if s.memberBits > 0 {
		shift := 64
		for m := range set.All() {
			if shift < s.memberBits {
				break
			}
			shift -= s.memberBits
			key |= uint64(m) << shift
		}
		key |= 1<<shift - 1
	} else {
		if words := set.words()[min(from/64, len(set.words())):]; len(words) > 1 {
			key = words[0]>>(from%64) | words[1]<<(64-from%64)
		} else if len(words) == 1 {
			key = words[0] >> (from % 64)
		}
		for _, m := range seek(set.list(), int32(from)) {
			if int(m) >= from+64 {
				break
			}
			key |= bit(int(m) - from)
		}
		key = ^bits.Reverse64(key)
	}
	return key>>s.indexBits<<s.indexBits | uint64(i)
}

// sortWords sorts by the eight highest bits in which the keys differ, and then each part alike.
func sortWords(r *run, keys, spare []uint64) {
	if len(keys) <= 48 {
		slices.Sort(keys)
		return
	}
	r.check()
	var differ uint64
	for _, key := range keys {
		differ |= key ^ keys[0]
	}
	shift := uint(max(bits.Len64(differ)-8, 0)) % 64
	var next [256]int32
	for _, key := range keys {
		next[byte(key>>shift)]++
	}
	at := int32(0)
	for digit, n := range next {
		next[digit], at = at, at+n
	}
	for _, key := range keys {
		spare[next[byte(key>>shift)]] = key
		next[byte(key>>shift)]++
	}
	copy(keys, spare)
	at = 0
	for _, end := range next {
		if end > at+1 && shift > 0 {
			sortWords(r, keys[at:end], spare)
		}
		at = end
	}
}
