package fca

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"golang.org/x/exp/constraints"
)

// A dense Set holds the words of a bitset.BitSet, the last of which is not zero. A sparse one holds
// its members as an ascending list. Either array is kept as a string, which makes a Set comparable
// and three words long. This file alone knows that, and alone uses package unsafe.
// An array must never change once a Set has been made of it.

// setBytes is the size of a Set, without its members.
const setBytes = int64(unsafe.Sizeof(Set{}))

func sizeOf[T any]() int64 { return int64(unsafe.Sizeof(*new(T))) }

// sliceAt returns the slice of n elements that begins with first.
func sliceAt[T any, I constraints.Integer](first *T, n I) []T { return unsafe.Slice(first, n) }

// isDense reports whether n members that reach over so many words are stored as bits.
func isDense(n, words int) bool { return words <= n }

// denseSet returns the set of n members, at least one, for which isDense holds. It keeps words.
func denseSet(words []uint64, n int) Set {
	return Set{unsafe.String((*byte)(unsafe.Pointer(&words[0])), 8*len(words)), int32(n), true}
}

// sparseSet returns the set of some members, at least one, for which isDense does not hold. It keeps list.
func sparseSet(list []int32) Set {
	return Set{unsafe.String((*byte)(unsafe.Pointer(&list[0])), 4*len(list)), int32(len(list)), false}
}

// words returns the bits of a dense set, or nil. They must not be changed.
func (s Set) words() []uint64 {
	if !s.dense {
		return nil
	}
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.StringData(s.data))), uint(len(s.data))/8)
}

// list returns the members of a sparse set, or nil. They must not be changed.
func (s Set) list() []int32 {
	if s.dense || s.size == 0 {
		return nil
	}
	return unsafe.Slice((*int32)(unsafe.Pointer(unsafe.StringData(s.data))), uint(len(s.data))/4)
}

func (s Set) bytes() int64 { return setBytes + int64(len(s.data)) }

func (s Set) hash() uint64 { return maphash.String(hashSeed, s.data) }

// appendForm appends bytes that tell the set from all others, and where it ends.
func (s Set) appendForm(b []byte) []byte {
	header := uint64(len(s.data)) // always even, which leaves the lowest bit for the form
	if s.dense {
		header++
	}
	return append(binary.AppendUvarint(b, header), s.data...)
}

// A packedSet is a Set and a number in the room of a Set. With a pointer beside it, as in a Concept, it is
// still passed in registers, which matters to a stream of millions.
type packedSet struct {
	data   string
	size   int32 // negative for a dense set
	number int32
}

func pack(s Set, number int32) packedSet {
	if s.dense {
		return packedSet{s.data, -s.size, number}
	}
	return packedSet{s.data, s.size, number}
}

func (p packedSet) set() Set { return Set{p.data, max(p.size, -p.size), p.size < 0} }

// The rest of this file is the loops over the dense form, and over other bit vectors.
// Bit i is bit i%64 of word i/64, as in package bitset.
//
// Hot loops go through the set bits of word w like this, as x &= x-1 clears the lowest:
//
//	for x := words[w]; x != 0; x &= x - 1 {
//		i := lowBit(w, x)
//	}

const wordBits = 64

// wordsFor returns the number of words that hold n bits.
func wordsFor[I constraints.Integer](n I) int { return int((uint(n) + 63) / 64) }

// bit returns the mask of bit i within its word.
func bit[I constraints.Integer](i I) uint64 { return 1 << (uint(i) % 64) }

func setBit[I constraints.Integer](words []uint64, i I) { words[uint(i)/64] |= bit(i) }

func setBits(words []uint64, list []int32) {
	for _, i := range list {
		setBit(words, i)
	}
}

// hasBit reports whether bit i is set. Bits past the end are clear.
func hasBit[I constraints.Integer](words []uint64, i I) bool {
	w := uint(i) / 64
	return w < uint(len(words)) && words[w]&bit(i) != 0
}

// lowBit returns the index of the lowest set bit of x, which is word number w.
func lowBit[I constraints.Integer](w I, x uint64) int32 {
	return int32(w)*64 + int32(bits.TrailingZeros64(x))
}

// oneIf turns a condition into a number without a branch. It is for hot loops whose condition the processor
// cannot predict, mostly to filter a list: write each element at list[n], and then add oneIf(keep) to n.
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

// listFewBits is appendBits for words that mostly have one bit or none, and do not end in zero. It fills the list.
func listFewBits(list []int32, words []uint64) {
	n := 0
	for w, x := range words {
		list[n] = lowBit(w, x)
		n += oneIf(x != 0)
		for x &= x - 1; x != 0; x &= x - 1 {
			list[n] = lowBit(w, x)
			n++
		}
	}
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

// andFour intersects dst with four vectors that are at least as long. It returns how many of its words are not zero.
func andFour(dst, a, b, c, d []uint64) (nonzero int) {
	a, b, c, d = a[:len(dst)], b[:len(dst)], c[:len(dst)], d[:len(dst)]
	for w, x := range dst {
		x &= a[w] & b[w] & c[w] & d[w]
		dst[w] = x
		nonzero += oneIf(x != 0)
	}
	return nonzero
}

// meetRows intersects dst with the bits that some rows of a matrix have in common, or else adds them to dst.
// Row i begins at matrix[i*stride], and is at least as long as dst. There is at least one.
func meetRows(dst, matrix []uint64, stride int, rows []int32, add bool) {
	combine := func(w int, common uint64) {
		if add {
			dst[w] |= common
		} else {
			dst[w] &= common
		}
	}
	// Take four words at a time through all rows, and then the rest one by one.
	w := 0
	for ; w+4 <= len(dst); w += 4 {
		a, b, c, d := ^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)
		for at, i := range rows {
			row := (*[4]uint64)(matrix[int(i)*stride+w:])
			a, b, c, d = a&row[0], b&row[1], c&row[2], d&row[3]
			if at%8 == 7 && a|b|c|d == 0 {
				break
			}
		}
		combine(w, a)
		combine(w+1, b)
		combine(w+2, c)
		combine(w+3, d)
	}
	for ; w < len(dst); w++ {
		common := ^uint64(0)
		for _, i := range rows {
			common &= matrix[int(i)*stride+w]
		}
		combine(w, common)
	}
}

// listNonzero lists the places of the words that are not zero, counted from first, and returns how many they are.
// The list has room for all, and any of that may be overwritten.
func listNonzero(list []int32, words []uint64, first int32) (n int) {
	for w, x := range words {
		list[n] = first + int32(w)
		n += oneIf(x != 0)
	}
	return n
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
// Each pass does three sizes on eight words, which stay in registers.
func transposeBlock(m *[64]uint64) {
	for i := range 8 {
		a, b, c, d, e, f, g, h := m[i], m[i+8], m[i+16], m[i+24], m[i+32], m[i+40], m[i+48], m[i+56]
		a, c, e, g = swapSquares(a, c, e, g, 16, 0x0000ffff0000ffff)
		b, d, f, h = swapSquares(b, d, f, h, 16, 0x0000ffff0000ffff)
		a, e, b, f = swapSquares(a, e, b, f, 32, 0x00000000ffffffff)
		c, g, d, h = swapSquares(c, g, d, h, 32, 0x00000000ffffffff)
		m[i], m[i+8], m[i+16], m[i+24] = swapSquares(a, b, c, d, 8, 0x00ff00ff00ff00ff)
		m[i+32], m[i+40], m[i+48], m[i+56] = swapSquares(e, f, g, h, 8, 0x00ff00ff00ff00ff)
	}
	for i := 0; i <= 56; i += 8 {
		a, b, c, d, e, f, g, h := m[i], m[i+1], m[i+2], m[i+3], m[i+4], m[i+5], m[i+6], m[i+7]
		a, c, e, g = swapSquares(a, c, e, g, 2, 0x3333333333333333)
		b, d, f, h = swapSquares(b, d, f, h, 2, 0x3333333333333333)
		a, e, b, f = swapSquares(a, e, b, f, 4, 0x0f0f0f0f0f0f0f0f)
		c, g, d, h = swapSquares(c, g, d, h, 4, 0x0f0f0f0f0f0f0f0f)
		m[i], m[i+1], m[i+2], m[i+3] = swapSquares(a, b, c, d, 1, 0x5555555555555555)
		m[i+4], m[i+5], m[i+6], m[i+7] = swapSquares(e, f, g, h, 1, 0x5555555555555555)
	}
}

// swapSquares swaps the high half of each field of a with the low half of that of b, and likewise
// for c and d. The mask selects the low halves.
func swapSquares(a, b, c, d uint64, half uint, mask uint64) (_, _, _, _ uint64) {
	s, t := (a>>half^b)&mask, (c>>half^d)&mask
	return a ^ s<<half, b ^ s, c ^ t<<half, d ^ t
}

// countCommonBits returns the number of bits that are set in both a and b.
func countCommonBits(a, b []uint64) int {
	n := 0
	for w := range min(len(a), len(b)) {
		n += bits.OnesCount64(a[w] & b[w])
	}
	return n
}

// wordLoops are the loops above that are worth a call of assembly.
type wordLoops struct {
	countCommonBits func(a, b []uint64) int
	orWords         func(dst, src []uint64)
	andFour         func(dst, a, b, c, d []uint64) int
	meetRows        func(dst, matrix []uint64, stride int, rows []int32, add bool)
	listNonzero     func(list []int32, words []uint64, first int32) int
	transposeBlock  func(m *[64]uint64)
}

// long has the fastest form of each loop that the processor can run; see set_amd64.go. Call it where vectors are
// likely to have longVector words or more, and slice them first, as assembly checks no length. Elsewhere call the
// Go function, which is inlined.
var long = wordLoops{countCommonBits, orWords, andFour, meetRows, listNonzero, transposeBlock}

const longVector = 12

// mostInserted is the most that are sorted by insertion.
const mostInserted = 12

// sortNumbers is a quicksort with no branch that depends on a comparison. On 10,000 random numbers it is four times
// as fast as slices.Sort.
func sortNumbers[I int32 | uint64](list []I) {
	for splits := 2 * bits.Len(uint(len(list))); len(list) > mostInserted; splits-- {
		if splits == 0 { // the pivots were bad, as they are where numbers repeat
			slices.Sort(list)
			return
		}
		n := partition(list, medianOfThree(list))
		low, high := list[:n], list[n:]
		if len(low) > len(high) {
			low, high = high, low
		}
		sortNumbers(low)
		list = high
	}
	for i := 1; i < len(list); i++ {
		x := list[i]
		for j := i; j > 0; j-- {
			x, list[j] = min(x, list[j-1]), max(x, list[j-1])
		}
		list[0] = x
	}
}

func medianOfThree[I int32 | uint64](list []I) I {
	a, b, c := list[len(list)/4], list[len(list)/2], list[len(list)-1-len(list)/4]
	return max(min(a, b), min(max(a, b), c))
}

// partition moves the numbers below a pivot to the front, and returns how many they are.
func partition[I int32 | uint64](list []I, pivot I) (n int) {
	for i, x := range list {
		list[i] = list[n]
		list[n] = x
		n += oneIf(x < pivot)
	}
	return n
}

// A shrinkingSet is a set that is intersected with many others in turn. It keeps only its words that are
// not zero, with their places, so each intersection costs less than the one before.
type shrinkingSet []placedWord

type placedWord struct {
	bits uint64
	at   int32
}

func (s *shrinkingSet) reset(to Set) {
	live := slices.Grow((*s)[:0], len(to.words())+len(to.list()))
	for w, x := range to.words() {
		if x != 0 {
			live = append(live, placedWord{x, int32(w)})
		}
	}
	for _, i := range to.list() {
		if n := len(live); n == 0 || live[n-1].at != i/64 {
			live = append(live, placedWord{0, i / 64})
		}
		live[len(live)-1].bits |= bit(i)
	}
	*s = live
}

// keep drops the members that t lacks, and returns how many are left.
func (s *shrinkingSet) keep(t Set) (left int) { return s.mask(t, 0) }

// subtract drops the members of t.
func (s *shrinkingSet) subtract(t Set) { s.mask(t, math.MaxUint64) }

// mask intersects each word with that of t, in which some bits are flipped.
func (s *shrinkingSet) mask(t Set, flipped uint64) (left int) {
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
		w.bits &= mask ^ flipped
		live[n] = w
		n += oneIf(w.bits != 0)
		left += bits.OnesCount64(w.bits)
	}
	*s = live[:n]
	return left
}

// keepFour drops the members that one of four vectors lacks, which are long enough.
func (s *shrinkingSet) keepFour(a, b, c, d []uint64) {
	live, n := *s, 0
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	for _, w := range live {
		w.bits &= a[w.at] & b[w.at] & c[w.at] & d[w.at]
		live[n] = w
		n += oneIf(w.bits != 0)
	}
	*s = live[:n]
}

// next returns the least member from i on, or -1.
func (s shrinkingSet) next(i int32) int32 {
	for _, w := range s {
		if w.at == i/wordBits {
			w.bits &^= bit(i) - 1
		}
		if w.at >= i/wordBits && w.bits != 0 {
			return lowBit(w.at, w.bits)
		}
	}
	return -1
}

func (s shrinkingSet) set() Set {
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

// A vector is a set of a few indexes. The compiler makes its own code for each width, with no bounds checks.
type vector interface {
	[1]uint64 | [2]uint64 | [3]uint64 | [4]uint64 | [8]uint64 | [16]uint64 | [32]uint64 | [64]uint64 | [128]uint64
}

// maxVectorIndexes is the most indexes that a vector holds.
const maxVectorIndexes = 128 * 64

// A widthOf stands for one type of vector, so that an engine can choose among them at run time, which Go
// does not allow with a type argument. Each engine adds a method to it, and calls that on an entry of
// vectorWidths through an interface of its own.
type widthOf[V vector] struct{}

func (widthOf[V]) words() int { return len(*new(V)) }

// vectorWidths has an entry for each type of vector, the shortest first.
var vectorWidths = [...]interface{ words() int }{
	widthOf[[1]uint64]{}, widthOf[[2]uint64]{}, widthOf[[3]uint64]{}, widthOf[[4]uint64]{}, widthOf[[8]uint64]{},
	widthOf[[16]uint64]{}, widthOf[[32]uint64]{}, widthOf[[64]uint64]{}, widthOf[[128]uint64]{},
}

func vectorAdd[V vector](v *V, i int32) { (*v)[uint32(i)/64] |= bit(i) }

func vectorHas[V vector](v *V, i int32) bool { return (*v)[uint32(i)/64]&bit(i) != 0 }

func vectorFill[V vector](v *V) {
	for w := range len(*v) {
		(*v)[w] = ^uint64(0)
	}
}

// vectorAnd and vectorsAgree take the first and the last word apart, which spares the shortest vectors a loop.
func vectorAnd[V vector](v, with *V) {
	last := len(*v) - 1
	(*v)[0], (*v)[last] = (*v)[0]&(*with)[0], (*v)[last]&(*with)[last]
	for w := 1; w < last; w++ {
		(*v)[w] &= (*with)[w]
	}
}

// vectorsAgree reports whether a and b have the same of some indexes.
func vectorsAgree[V vector](a, b, on *V) bool {
	last := len(*a) - 1
	differ := ((*a)[0]^(*b)[0])&(*on)[0] | ((*a)[last]^(*b)[last])&(*on)[last]
	for w := 1; w < last; w++ {
		differ |= ((*a)[w] ^ (*b)[w]) & (*on)[w]
	}
	return differ == 0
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

func vectorSlice[V vector](v *V) []uint64 { return sliceAt(&(*v)[0], len(*v)) }

// A columnTable is the transpose of some rows of a matrix of bits, its source. A search that drops rows as it goes
// keeps its sets of them short by making a new table now and then, of those that are left.
type columnTable struct {
	rows   []int32  // for each bit, its row in the source
	words  []uint64 // for each 64 rows, a word for each column
	stride int      // the words in a row of the source
}

// A rowWord is some of 64 rows of a columnTable, and where their words begin. A list of these is a set of rows.
type rowWord struct {
	bits   uint64
	offset int
}

func countRows(set []rowWord) (n int) {
	for _, word := range set {
		n += bits.OnesCount64(word.bits)
	}
	return n
}

// rowsOf returns the rows in the source that the bits of a word stand for.
func (t *columnTable) rowsOf(word rowWord) []int32 { return t.rows[word.offset/t.stride:] }

// appendRange appends the set of the rows from lo up to hi.
func (t *columnTable) appendRange(set []rowWord, lo, hi int) []rowWord {
	for lo < hi {
		count := min(hi-lo, wordBits-lo%wordBits)
		set = append(set, rowWord{math.MaxUint64 >> (wordBits - count) << (lo % wordBits), lo / wordBits * wordBits * t.stride})
		lo += count
	}
	return set
}

// adopt gives the next bits to a set of rows of another table, and appends the new set to dst, which may be set[:0].
func (t *columnTable) adopt(dst []rowWord, other *columnTable, set []rowWord) []rowWord {
	rows, first := t.rows, len(t.rows)
	for _, word := range set {
		old := other.rowsOf(word)
		for x := word.bits; x != 0; x &= x - 1 {
			rows = append(rows, old[bits.TrailingZeros64(x)])
		}
	}
	t.rows = rows
	return t.appendRange(dst, first, len(rows))
}

// What meeting looks for: a row in which a column is present, or one from which it is absent.
const (
	present uint64 = 0
	absent  uint64 = math.MaxUint64
)

// meeting returns a bit for each of 1 to 64 columns, which is set if it is present in, or absent from, some row of a set.
func (t *columnTable) meeting(columns []int32, set []rowWord, how uint64) uint64 {
	return t.meetingEach(columns, set, []int32{int32(len(set))}, how)
}

// meetingBothWays is meeting for present and for absent.
func (t *columnTable) meetingBothWays(columns []int32, set []rowWord) (inSome, notInAll uint64) {
	if len(set) > 1 {
		return t.meeting(columns, set, present), t.meeting(columns, set, absent)
	}
	words, rows := t.words[set[0].offset:], set[0].bits
	for i := len(columns) - 1; i >= 0; i-- {
		having := words[columns[i]] & rows
		inSome, notInAll = 2*inSome+uint64(oneIf(having != 0)), 2*notInAll+uint64(oneIf(having != rows))
	}
	return inSome, notInAll
}

// meetingEach is meeting for each of several sets at once, which stand one after another and end at some places. None is empty.
func (t *columnTable) meetingEach(columns []int32, sets []rowWord, ends []int32, how uint64) uint64 {
	left, start := uint64(math.MaxUint64)>>(uint(wordBits-len(columns))%wordBits), int32(0)
	for _, end := range ends {
		// The first word settles most columns. The others are read only for the rest.
		first, found := sets[start], uint64(0)
		words, none := t.words[first.offset:], how&first.bits
		for i := len(columns) - 1; i >= 0; i-- {
			found = 2*found + uint64(oneIf(words[columns[i]]&first.bits != none))
		}
		for at := start + 1; at < end && left&^found != 0; at++ {
			for x, next := left&^found, sets[at]; x != 0; x &= x - 1 {
				word := t.words[next.offset+int(columns[bits.TrailingZeros64(x)])]
				found |= x & -x & -uint64(oneIf((word^how)&next.bits != 0))
			}
		}
		left, start = left&found, end
	}
	return left
}

// havingAny returns those of some rows that have any of some columns.
func (t *columnTable) havingAny(rows rowWord, columns []int32) (some uint64) {
	words := t.words[rows.offset:]
	for _, m := range columns {
		some |= words[m]
	}
	return some & rows.bits
}
