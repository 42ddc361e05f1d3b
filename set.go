package fca

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"math/bits"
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
		if a[0] == i {
			a = a[1:]
		}
		if b[0] == i {
			b = b[1:]
		}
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

// MarshalJSON writes the members as an array of numbers, in ascending order.
func (s Set) MarshalJSON() ([]byte, error) { return json.Marshal(s.appendTo([]int32{})) }

// UnmarshalJSON reads an array of indexes, which may repeat and come in any order.
func (s *Set) UnmarshalJSON(data []byte) error {
	var indexes []*int32 // pointers, as a null would otherwise be read as 0
	if err := json.Unmarshal(data, &indexes); err != nil || indexes == nil {
		return err
	}
	list := make([]int32, len(indexes))
	for at, i := range indexes {
		if i == nil || *i < 0 || *i > maxIndex {
			return fmt.Errorf("fca: element %d of a Set is not an index from 0 to %d", at, maxIndex)
		}
		list[at] = *i
	}
	*s = setOfList(sortUnique(list))
	return nil
}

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
	if s.Len() > 0 {
		mustBeBelow(s.end()-1, n, what)
	}
}

// mustBeBelow panics unless i is one of n indexes.
func mustBeBelow(i, n int, what string) {
	if i < 0 || i >= n {
		panic(fmt.Sprintf("fca: %s %d out of range: there are %d", what, i, n))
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
	list, words := slices.Grow((*buffer)[:0], s.Len()), s.words()
	if s.Len() <= 2*len(words) {
		list = list[:s.Len()]
		listFewBits(list, words)
	} else {
		list = appendBits(list, words)
	}
	*buffer = list
	return list
}

// firstMembers is membersIn for at most the first n members.
func (s Set) firstMembers(n int, buffer *[]int32) []int32 {
	if !s.dense || s.Len() <= n {
		return s.membersIn(buffer)[:min(n, s.Len())]
	}
	list := slices.Grow((*buffer)[:0], n+wordBits)
	for w, words := 0, s.words(); len(list) < n; w++ {
		for x := words[w]; x != 0; x &= x - 1 {
			list = append(list, lowBit(w, x))
		}
	}
	*buffer = list
	return list[:n]
}

// appendTo appends the members to list, in ascending order.
func (s Set) appendTo(list []int32) []int32 {
	return appendBits(append(list, s.list()...), s.words())
}

// appendOutside appends the members that t lacks to list, in ascending order.
func (s Set) appendOutside(list []int32, t Set) []int32 {
	if !s.dense || t.list() != nil {
		n := len(list)
		list = s.appendTo(list)
		return t.filter(list[:n], list[n:], false)
	}
	for w, x := range s.words() {
		if w < len(t.words()) {
			x &^= t.words()[w]
		}
		for ; x != 0; x &= x - 1 {
			list = append(list, lowBit(w, x))
		}
	}
	return list
}

// addTo sets the members' bits in words, which must be long enough.
func (s Set) addTo(words []uint64) {
	orWords(words, s.words())
	setBits(words, s.list())
}

// addToLong is addTo for a vector that is likely to be long.
func (s Set) addToLong(words []uint64) {
	if own := s.words(); len(own) >= longVector {
		long.orWords(words[:len(own)], own)
	} else {
		s.addTo(words)
	}
}

// toWords returns the members as a new bit vector of n words.
func (s Set) toWords(n int) []uint64 {
	words := make([]uint64, n)
	s.addTo(words)
	return words
}

// seek drops the indexes below i from an ascending list, in time logarithmic in their number.
func seek(list []int32, i int32) []int32 {
	// Double the step until it overshoots, and then halve it. All before at are below i.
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
	const shortList = 64 // is quicker to go through than to seek in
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
	case !s.dense && t.Len() <= shortList:
		rest, at := t.list(), 0
		for _, i := range s.list() {
			for at < len(rest) && rest[at] < i {
				at++
			}
			if at == len(rest) || rest[at] != i {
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
				if lowest := differ & -differ; a[w]&lowest != 0 {
					return -1
				}
				return 1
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
	return cmp.Compare(t.size, s.size) // one begins with the other, and the longer has the next index
}

// countCommon returns the size of the intersection.
func (s Set) countCommon(t Set) int {
	if s.dense && t.dense {
		return s.countIn(t.words())
	}
	if t.Len() < s.Len() {
		s, t = t, s
	}
	n := 0
	for i := range s.All() {
		if t.has(int32(i)) {
			n++
		}
	}
	return n
}

// countIn returns the number of members whose bits are set in words, which must be long enough for a sparse set.
func (s Set) countIn(words []uint64) int {
	if len(s.words()) >= longVector {
		return long.countCommonBits(s.words(), words)
	}
	n := countCommonBits(s.words(), words)
	for _, i := range s.list() {
		n += int(words[i>>6] >> (i & 63) & 1)
	}
	return n
}

// intersectWords sets dst to the bits of src that are members. They are equally long, long enough, and may be the same.
func (s Set) intersectWords(dst, src []uint64) {
	words, list := s.words(), s.list()
	for w, x := range words {
		dst[w] = src[w] & x
	}
	done := len(words)
	for len(list) > 0 {
		w, x := int(list[0]/wordBits), uint64(0)
		for ; len(list) > 0 && int(list[0]/wordBits) == w; list = list[1:] {
			x |= bit(list[0])
		}
		clear(dst[done:w])
		dst[w], done = src[w]&x, w+1
	}
	clear(dst[done:])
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
	}
	if s.dense {
		return t.meets(s.words())
	}
	if t.size < s.size {
		s, t = t, s
	}
	return slices.ContainsFunc(s.list(), t.has)
}

// A slab carves small slices from blocks that double in size, up to a bound.
type slab[T any] struct {
	block []T
	used  int
}

// maxSlabBlock bounds the elements in a block, and so what one small slice can keep from the collector.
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
		charge(int64(size) * sizeOf[T]())
	}
	block := makeWritten[T](size)
	if !alone {
		s.block, s.used = block, n
	}
	return block[:n:n]
}

// An arena makes sets without an allocation for each. The zero value is ready for one goroutine to use.
type arena struct {
	words  slab[uint64]
	lists  slab[int32]
	charge func(bytes int64) // if not nil, is told of each allocation
	seen   []uint64          // for sort; zero between uses
}

// ofWords returns the set with the given bits. It may keep words.
func (a *arena) ofWords(words []uint64) Set { return a.fromWords(words, false) }

// copyWords is ofWords for a vector that the caller will reuse.
func (a *arena) copyWords(words []uint64) Set { return a.fromWords(words, true) }

func (a *arena) fromWords(words []uint64, copied bool) Set {
	words = trimWords(words)
	var n int
	if len(words) >= longVector {
		n = long.countCommonBits(words, words)
	} else {
		n = countBits(words)
	}
	switch {
	case n == 0:
		return Set{}
	case !isDense(n, len(words)):
		list := a.lists.take(n, a.charge)
		listFewBits(list, words)
		return sparseSet(list)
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

// extend returns a set with some new members, which come in any order. It may reorder them.
func (a *arena) extend(s Set, added []int32) Set {
	n := s.Len() + len(added)
	if n == 0 {
		return s
	}
	last := int32(len(s.words())*wordBits - 1) // only its word matters
	if list := s.list(); list != nil {
		last = list[len(list)-1]
	}
	for _, i := range added {
		last = max(last, i)
	}
	if size := wordsFor(uint(last) + 1); isDense(n, size) {
		words := a.words.take(size, a.charge)
		s.addTo(words)
		setBits(words, added)
		return denseSet(words, n)
	}
	// Merge from the back, so that the old members can stand in the same list.
	slices.Sort(added)
	list := s.appendTo(a.lists.take(n, a.charge)[:0])[:n]
	for old, fresh, at := s.Len()-1, len(added)-1, n-1; fresh >= 0; at-- {
		if old >= 0 && list[old] > added[fresh] {
			list[at] = list[old]
			old--
		} else {
			list[at] = added[fresh]
			fresh--
		}
	}
	return sparseSet(list)
}

// with is extend for one new member.
func (a *arena) with(s Set, i int32) Set {
	old := s.words()
	if int(i) >= wordBits*len(old) {
		return a.extend(s, []int32{i})
	}
	words := a.words.take(len(old), a.charge)
	for w, x := range old {
		words[w] = x | bit(i)&-uint64(oneIf(w == int(uint32(i)/wordBits)))
	}
	return denseSet(words, s.Len()+1)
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
	// Filter the list of a sparse set: the shorter one, if both are.
	if s.dense || !t.dense && t.size < s.size {
		s, t = t, s
	}
	return a.ofList(t.filter(a.lists.take(s.Len(), a.charge)[:0], s.list(), true))
}

// sort sorts distinct indexes below n, in place. Unless they are few or far apart, it sets their bits and reads them back.
func (a *arena) sort(list []int32, n int) []int32 {
	const wordsPerIndex = 6
	words := wordsFor(n)
	if len(list) <= mostInserted || words >= wordsPerIndex*len(list) {
		sortNumbers(list)
		return list
	}
	if len(a.seen) < words {
		a.seen = make([]uint64, words)
	}
	setBits(a.seen, list)
	listFewBits(list, trimWords(a.seen[:words]))
	clear(a.seen[:words])
	return list
}

// ofUnsorted returns the set of distinct indexes below n that come in any order. It may reorder the list and,
// unless the caller will reuse it, keep it.
func (a *arena) ofUnsorted(list []int32, n int, reused bool) Set {
	if len(list) == 0 || !isDense(len(list), wordsFor(n)) {
		return a.fromList(a.sort(list, n), reused)
	}
	words := a.words.take(wordsFor(n), a.charge)
	setBits(words, list)
	return denseSet(trimWords(words), len(list))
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
	return setOfWords(bitset.New(uint(hi)).FlipRange(uint(lo), uint(hi)).Words())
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

func vectorOf[V vector](s Set) (v V) {
	s.addTo(vectorSlice(&v))
	return v
}
