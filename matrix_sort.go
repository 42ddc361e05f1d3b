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

	// Most comparisons are settled by a key: the start of the set, with its index in the low bits.
	indexMask := uint64(1)<<bits.Len(uint(len(m))) - 1
	memberBits := bits.Len(uint(width))
	if m.crosses()*int64(memberBits) >= int64(len(m))*int64(width) {
		memberBits = 0 // a bit for each index tells more than a list of members
	}
	keys, spare := make([]uint64, len(m)), make([]uint64, len(m))
	r.each("", len(m), 1024, func() func(int) {
		return func(i int) { spare[i] = m[i].sortKey(memberBits)&^indexMask | uint64(i) }
	})
	for at, i := range groups.items {
		keys[at] = spare[i]
	}
	r.each("", groups.len(), 1+groups.len()/min(256, 1+len(m)/256), func() func(int) {
		return func(g int) {
			indexes, keys := groups.at(g), keys[groups.start[g]:groups.start[g+1]]
			sortWords(r, keys, spare[groups.start[g]:])
			for lo, hi := 0, 0; lo < len(keys); lo = hi {
				for ; hi < len(keys) && keys[hi]^keys[lo] <= indexMask; hi++ {
					indexes[hi] = int32(keys[hi] & indexMask)
				}
				if hi-lo > 1 {
					r.check()
					slices.SortFunc(indexes[lo:hi], func(i, j int32) int { return m[i].compare(m[j]) })
				}
			}
		}
	})
	return groups.items
}

// sortKey returns a number that never falls as sets rise in the order of compare.
// It holds the first members in so many bits each, or, for 0, the first 64 bits of the set.
func (s Set) sortKey(memberBits int) uint64 {
	var key uint64
	if memberBits == 0 {
		if s.dense {
			key = s.words()[0]
		}
		for _, i := range s.list() {
			if i >= 64 {
				break
			}
			key |= bit(i)
		}
		return ^bits.Reverse64(key)
	}
	shift := 64
	for i := range s.All() {
		if shift < memberBits {
			break
		}
		shift -= memberBits
		key |= uint64(i) << shift
	}
	return key | (1<<shift - 1)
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
