package fca

import (
	"math/bits"
	"slices"
)

// A matrix is a list of sets: the rows or the columns of a cross table.
type matrix []Set

// A setList is a list of sets that is only read, in whatever form.
type setList interface {
	len() int
	at(i int) Set
}

func (m matrix) len() int { return len(m) }

func (m matrix) at(i int) Set { return m[i] }

func newMatrix(r *run, n int) matrix { return allocate[Set](r, n) }

func (m matrix) crosses() (n int64) {
	for i := range m {
		n += int64(m[i].Len())
	}
	return n
}

func (m matrix) bytes() (n int64) {
	for i := range m {
		n += m[i].bytes()
	}
	return n
}

// form returns a text that is the same only for the same sets.
func (m matrix) form() string {
	var text []byte
	for _, s := range m {
		text = s.appendForm(text)
	}
	return string(text)
}

// sizes returns the number of members of each set.
func (m matrix) sizes() []int32 {
	sizes := make([]int32, len(m))
	for i := range m {
		sizes[i] = m[i].size
	}
	return sizes
}

// pick returns the sets at the given indexes.
func (m matrix) pick(r *run, indexes []int32) matrix { return gather(r, m, indexes) }

// place copies each of the sets to its index in m, unless that is -1.
func (m matrix) place(sets matrix, indexes []int32) {
	for i, at := range indexes {
		if at >= 0 {
			m[at] = sets[i]
		}
	}
}

// intersection returns the indexes below width that are in all the chosen sets.
// The caller knows that there are at least so many, which may end the work early.
func (m matrix) intersection(chosen Set, width, atLeast int) Set {
	if chosen.Len() == 0 {
		return span(0, width)
	}
	rarest := int(chosen.first())
	for i := range chosen.All() {
		if m[i].Len() < m[rarest].Len() {
			rarest = i
		}
	}
	common := m[rarest]
	if chosen.Len() == 1 || common.Len() <= atLeast {
		return common
	}
	// While most words of a long set have members, plain loops are quickest, with four sets in each pass.
	const longSet = 8 // words
	rest := chosen.members()
	words, size := common.words(), common.Len()
	var own []uint64 // a copy of words, as those of a Set must not change
	for ; len(words) >= longSet && size > max(len(words), atLeast) && len(rest) >= 4; rest = rest[4:] {
		a, b, c, d := m[rest[0]].words(), m[rest[1]].words(), m[rest[2]].words(), m[rest[3]].words()
		if a == nil || b == nil || c == nil || d == nil {
			break
		}
		words = words[:min(len(words), len(a), len(b), len(c), len(d))]
		if own == nil {
			words = slices.Clone(words)
		}
		long.andFour(words, a, b, c, d)
		own, size = words, long.countCommonBits(words, words)
	}
	if own != nil {
		common = setOfWords(own)
	}
	var s shrinkingSet
	s.reset(common)
	for _, i := range rest {
		if int(i) != rarest && s.keep(m[i]) <= atLeast {
			break
		}
	}
	return s.set()
}

// distinct sorts the sets into classes of equal ones, numbered in the order of their first members.
// It returns the first member of each class, and the class of each set.
func (m matrix) distinct(r *run) (firsts, class []int32) {
	class = allocate[int32](r, len(m))
	r.eachRange(len(m), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			class[i] = int32(m[i].hash()) // until the class is known
		}
	})
	// A slot has the index of a first member plus one, below some bits of its hash. That takes a quarter of the
	// memory of a hashTable, whose page faults were a fifth of the time for the AOC-poset of a tall table.
	slots, indexMask := allocate[uint32](r, len(m)+len(m)/2+1), uint32(1)<<bits.Len(uint(len(m)))-1
	clear(slots) // see makeWritten
	classes := int32(0)
	for i, hash := range class {
		r.tick(i)
		tag := bits.ReverseBytes32(uint32(hash)) &^ indexMask // the high bits of the hash choose the slot
		for at := int(uint64(uint32(hash)) * uint64(len(slots)) >> 32); ; at++ {
			if at == len(slots) {
				at = 0
			}
			if slots[at] == 0 {
				slots[at], class[i] = tag|uint32(i+1), classes
				classes++
				break
			}
			if first := slots[at]&indexMask - 1; slots[at]&^indexMask == tag && m[first] == m[i] {
				class[i] = class[first]
				break
			}
		}
	}
	firsts = allocate[int32](r, int(classes))
	for i, c := range slices.Backward(class) {
		firsts[c] = int32(i)
	}
	return firsts, class
}

// find returns the index in m, whose sets are distinct, of each of the given sets, or -1.
func (m matrix) find(r *run, sets matrix) []int32 {
	_, class := slices.Concat(m, sets).distinct(r)
	found := slices.Clone(class[len(m):])
	for at, c := range found {
		if int(c) >= len(m) {
			found[at] = -1
		}
	}
	return found
}

// distinctBySize returns the distinct sets by rising size, and the place of each set among them.
func (m matrix) distinctBySize(r *run) (sets matrix, class []int32) {
	firsts, class := m.firstsBySize(r)
	return m.pick(r, firsts), class
}

// firstsBySize is distinct with the classes numbered by rising size.
func (m matrix) firstsBySize(r *run) (firsts, class []int32) {
	firsts, class = m.distinct(r)
	sizes, largest := allocate[int32](r, len(firsts)), int32(0)
	for c, i := range firsts {
		sizes[c], largest = m[i].size, max(largest, m[i].size)
	}
	bySize, place := group(r, sizes, int(largest)+1).items, sizes // the sizes are no longer needed
	for at, c := range bySize {
		bySize[at], place[c] = firsts[c], int32(at)
	}
	return bySize, translate(class, place)
}

// maximal returns the distinct sets that lie in no other. Members are below width.
func (m matrix) maximal(r *run, width int) (largest matrix) {
	m, _ = m.distinctBySize(r)
	if len(m) == 0 || m[0].size == m[len(m)-1].size {
		return m
	}
	for i, maximal := range newInclusion(r, m, width).findExtremes(maximalSets) {
		if maximal {
			largest = append(largest, m[i])
		}
	}
	return largest
}

// compact returns the sets over indexes of which not too many are unused, and what each stands for, ascending.
func (m matrix) compact(r *run) (sets matrix, names []int32) {
	end := 0
	for _, s := range m {
		end = max(end, s.end())
	}
	const indexesPerCross = 4 // up to here, arrays over all indexes cost no more than the sets themselves
	if int64(end) <= indexesPerCross*m.crosses()+wordBits {
		return m, sequence(0, end)
	}
	names = allocate[int32](r, int(m.crosses()))[:0]
	for _, s := range m {
		names = s.appendTo(names)
	}
	names = sortUnique(names)
	return buildMatrix(r, len(m), func(a *arena, i int) Set {
		list := a.clone(m[i].members())
		for at, name := range list {
			index, _ := slices.BinarySearch(names, name)
			list[at] = int32(index)
		}
		return a.ofList(list)
	}), names
}

// A unionBuilder is one worker's scratch space for unions of the sets of a matrix.
type unionBuilder struct {
	sets      matrix
	arena     *arena
	words     []uint64
	list, buf []int32
}

// newUnionBuilder takes sets whose members are below width.
func newUnionBuilder(r *run, sets matrix, width int) *unionBuilder {
	return &unionBuilder{sets: sets, arena: r.arena(), words: allocate[uint64](r, wordsFor(width))}
}

// union returns the union of the chosen sets.
func (u *unionBuilder) union(chosen Set) Set {
	if chosen.Len() == 1 {
		return u.sets[chosen.first()]
	}
	const wordsPerSortedIndex = 8 // sorting an index costs about as much as clearing and reading so many words
	if wordsPerSortedIndex*u.crosses(chosen) < int64(len(u.words)) {
		u.list = u.list[:0]
		for i := range chosen.All() {
			u.list = u.sets[i].appendTo(u.list)
		}
		return u.arena.copyList(sortUnique(u.list))
	}
	clear(u.words)
	for i := range chosen.All() {
		u.sets[i].addToLong(u.words)
	}
	return u.arena.copyWords(u.words)
}

// crosses returns the sum of the sizes of the chosen sets.
func (u *unionBuilder) crosses(chosen Set) (n int64) {
	for i := range chosen.All() {
		n += int64(u.sets[i].size)
	}
	return n
}

// transpose returns, for each index below width, the numbers of the sets that hold it.
func (m matrix) transpose(r *run, width int) matrix {
	if m.suitsBits(width) {
		return transposeBits(r, len(m), width, m.fillBlocks).sets(r, width)
	}
	return m.transposeLists(r, width)
}

// suitsBits reports whether sets of indexes below width are dense enough to be transposed as bits.
func (m matrix) suitsBits(width int) bool {
	return int64(len(m))*int64(width) <= blockDensity*m.crosses()
}

// A bitMatrix is a list of vectors of one length.
type bitMatrix struct {
	words  []uint64
	stride int
}

func newBitMatrix(r *run, sets matrix, width int) bitMatrix {
	b := bitMatrix{stride: wordsFor(width)}
	r.reserve(sizeOf[uint64]() * int64(len(sets)) * int64(b.stride)) // before the product can overflow an int
	b.words = make([]uint64, len(sets)*b.stride)
	work := r.meter()
	for i, set := range sets {
		work.spend(1 + len(set.words()) + len(set.list()))
		set.addTo(b.row(i))
	}
	return b
}

func (b bitMatrix) row(i int) []uint64 { return b.words[i*b.stride:][:b.stride] }

// sets returns the n vectors as sets, which may share their memory.
func (b bitMatrix) sets(r *run, n int) matrix {
	return buildMatrix(r, n, func(a *arena, i int) Set { return a.ofWords(b.row(i)) })
}

// fillColumns works out the words of some columns of a table whose source is b. The others are left undefined.
func (b bitMatrix) fillColumns(r *run, t *columnTable, columns []int32) {
	stride, work := b.stride, r.meter()
	t.words = resize(r, t.words, wordsFor(len(t.rows))*wordBits*stride)
	wanted := make([]bool, stride) // for each block of 64 columns
	for _, m := range columns {
		wanted[m/wordBits] = true
	}
	for first := 0; first < len(t.rows); first += wordBits {
		work.spend(wordBits * stride)
		for w := range wanted {
			if wanted[w] {
				block := (*[wordBits]uint64)(t.words[first*stride+w*wordBits:])
				for i, row := range t.rows[first:min(first+wordBits, len(t.rows))] {
					block[i%wordBits] = b.words[int(row)*stride+w]
				}
				long.transposeBlock(block)
			}
		}
	}
}

// transposeBits transposes n sets of indexes below width, in blocks of 64 × 64. It gets these from fill, which puts
// the sets from lo up to hi in cleared blocks: one word of each in each block, from some word on.
func transposeBits(r *run, n, width int, fill func(blocks [][64]uint64, lo, hi, firstWord int)) bitMatrix {
	stride, words := wordsFor(n), wordsFor(width)
	r.reserve(sizeOf[uint64]() * int64(stride) * int64(width)) // before the product can overflow an int
	out := make([]uint64, stride*width)
	// A band is 64 sets, and gives one word of each result. A worker takes a tile: as many bands as fill a cache
	// line of the results, and as many words of each set as keep all that it writes in the cache.
	const tileBands, tileWords = 8, 32
	across := (words + tileWords - 1) / tileWords
	r.each("", across*((stride+tileBands-1)/tileBands), 1, func() func(int) {
		scratch := allocate[[64]uint64](r, min(words, tileWords))
		return func(tile int) {
			firstBand, firstWord := tile/across*tileBands, tile%across*tileWords
			blocks := scratch[:min(words-firstWord, tileWords)]
			for band := firstBand; band < min(firstBand+tileBands, stride); band++ {
				clear(blocks)
				fill(blocks, band*64, min(band*64+64, n), firstWord)
				for b := range blocks {
					long.transposeBlock(&blocks[b])
					first := (firstWord + b) * 64
					at := first*stride + band
					for _, x := range blocks[b][:min(64, width-first)] {
						out[at] = x
						at += stride
					}
				}
			}
		}
	})
	return bitMatrix{out, stride}
}

func (m matrix) fillBlocks(blocks [][64]uint64, lo, hi, firstWord int) {
	for i, s := range m[lo:hi] {
		if words := s.words(); len(words) > firstWord {
			for b, x := range words[firstWord:min(len(words), firstWord+len(blocks))] {
				blocks[b][i&63] = x
			}
			continue
		}
		list := s.list()
		if firstWord > 0 {
			list = seek(list, int32(firstWord*64))
		}
		for _, j := range list {
			b := int(j>>6) - firstWord
			if b >= len(blocks) {
				break
			}
			blocks[b][i&63] |= bit(j)
		}
	}
}

func (m matrix) transposeLists(r *run, width int) matrix {
	// Cut the sets into parts with about the same number of crosses.
	crosses := m.crosses()
	parts := make([]matrix, sortParts(r, int(crosses)/(1+width/leastSortPart)))
	firsts, end, reached := make([]int, len(parts)), 0, int64(0)
	for p := range parts {
		firsts[p] = end
		for ; reached < crosses*int64(p+1)/int64(len(parts)); end++ {
			reached += int64(m[end].size)
		}
		parts[p] = m[firsts[p]:end]
	}
	holders := countingSort(r, len(parts), width, func(p int, counts []int) {
		var buffer []int32
		work := r.meter()
		for _, s := range parts[p] {
			work.spend(1 + s.Len())
			for _, j := range s.membersIn(&buffer) {
				counts[j]++
			}
		}
	}, func(p int, next []int, items []int32) {
		var buffer []int32
		work := r.meter()
		for i, s := range parts[p] {
			work.spend(1 + s.Len())
			for _, j := range s.membersIn(&buffer) {
				items[next[j]] = int32(firsts[p] + i)
				next[j]++
			}
		}
	})
	return buildMatrix(r, width, func(a *arena, j int) Set { return a.ofList(holders.at(j)) })
}

// transposeToWords is transpose for at most 64 sets, with each result as one word.
func (m matrix) transposeToWords(r *run, out []uint64) {
	vectors := make([][]uint64, len(m))
	for i, s := range m {
		vectors[i] = s.toWords(wordsFor(len(out)))
	}
	r.each("", wordsFor(len(out)), cheapGrain, func() func(int) {
		var block [wordBits]uint64
		return func(w int) {
			clear(block[:])
			for i, vector := range vectors {
				block[i] = vector[w]
			}
			long.transposeBlock(&block)
			copy(out[w*wordBits:], block[:])
		}
	})
}

// transposePicked is transpose for the sets at some indexes, which may be many more than the sets.
func (m matrix) transposePicked(r *run, indexes []int32, width int) matrix {
	if int64(width) > blockDensity || slices.ContainsFunc(m, func(s Set) bool { return s.Len() > 1 }) {
		return m.pick(r, indexes).transpose(r, width)
	}
	// Each set is one of a few members or none, as for most scales. None sets a bit in one more vector, to no end.
	stride, start := wordsFor(len(indexes)), make([]int32, len(m))
	for i, s := range m {
		start[i] = (s.first() + 1) * int32(stride)
	}
	out := allocate[uint64](r, stride*(width+1))
	for at, i := range indexes {
		setBit(out[start[i]:], at)
	}
	return buildMatrix(r, width, func(a *arena, j int) Set { return a.ofWords(out[(j+1)*stride:][:stride]) })
}

// buildMatrix makes n sets in parallel.
func buildMatrix(r *run, n int, set func(a *arena, i int) Set) matrix {
	m := newMatrix(r, n)
	const leastBatches = 16 // a few sets may well be long
	r.each("", n, min(costlyGrain+n/leastBatches, cheapGrain), func() func(int) {
		a := r.arena()
		return func(i int) { m[i] = set(a, i) }
	})
	return m
}

// pickColumns returns the sets over new indexes: index j stands for the old index columns[j].
// The old ones are below width.
func (m matrix) pickColumns(r *run, width int, columns []int32) matrix {
	const cheaperThanLists = 4 // to rename the members is so much quicker than to transpose lists twice
	if cheaperThanLists*int64(len(m))*int64(max(width, len(columns))) <= blockDensity*m.crosses() {
		return transposeBits(r, len(m), width, m.fillBlocks).transposePicked(r, columns, len(m))
	}
	newIndexes, sets := group(r, columns, width), newMatrix(r, len(m))
	r.each("", len(m), usualGrain, func() func(int) {
		var members, list []int32
		a := r.arena()
		return func(i int) {
			list = list[:0]
			for _, old := range m[i].membersIn(&members) {
				list = append(list, newIndexes.at(int(old))...)
			}
			sets[i] = a.ofUnsorted(list, len(columns), true)
		}
	})
	return sets
}

// transposePicked returns, for each index below width, the places in a list of those vectors that hold it.
func (b bitMatrix) transposePicked(r *run, picked []int32, width int) matrix {
	return transposeBits(r, len(picked), width, func(blocks [][64]uint64, lo, hi, firstWord int) {
		for i, row := range picked[lo:hi] {
			for w, x := range b.row(int(row))[firstWord:][:len(blocks)] {
				blocks[w][i&63] = x
			}
		}
	}).sets(r, width)
}

// sortSets returns the indexes of the sets by falling weight, and then in the order of Set.compare.
// Members are below width.
//
// A comparison of two sets follows two pointers. So it groups the sets by weight, and sorts each group by
// keys of one word, which hold the start of a set. Only sets with the same start are looked at again.
func sortSets(r *run, m setList, weight []int32, width int) []int32 {
	n := m.len()
	if n == 0 {
		return nil
	}
	// Listing members says more in a word than a bit for each index does, if the average set is short.
	s := setSorter{r: r, sets: m, width: width, indexBits: bits.Len(uint(n))}
	const samples = 32
	crosses := int64(0)
	for i := range int64(samples) {
		crosses += int64(m.at(int(i * int64(n) / samples)).Len())
	}
	if memberBits := bits.Len(uint(width)); crosses*int64(memberBits) < samples*int64(width) {
		s.memberBits = memberBits
	}
	// A counting sort gives each set a place in its group. The keys are made in the order of the sets, which is
	// that of their memory.
	next, sorted := allocate[int32](r, int(slices.Max(weight))+1), allocate[int32](r, n)
	clear(next) // see makeWritten
	for _, w := range weight {
		next[w]++
	}
	keys, start := allocate[uint64](r, n), int32(0)
	var pieces [][]uint64
	for w, count := range slices.Backward(next) {
		if count > 1 {
			pieces = append(pieces, keys[start:start+count])
		}
		next[w] = start
		start += count
	}
	for i, w := range weight {
		r.tick(i)
		sorted[i] = next[w]
		next[w]++
	}
	r.eachRange(n, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			keys[sorted[i]] = s.key(int32(i), 0)
		}
	})
	pieces = s.split(pieces)
	r.each("", len(pieces), 1+len(pieces)*cheapGrain/n, func() func(int) { return func(p int) { s.sort(pieces[p], 0) } })
	for at, key := range keys {
		sorted[at] = s.index(key)
	}
	return sorted
}

func (m matrix) sortBy(r *run, weight []int32, width int) []int32 {
	return sortSets(r, m, weight, width)
}

// A setSorter sorts sets by keys. The high bits of a key are a part of a set, and the low ones its index.
type setSorter struct {
	r          *run
	sets       setList
	width      int
	indexBits  int
	memberBits int // a key lists members in so many bits each; if 0, it has a bit for each index
}

func (s *setSorter) index(key uint64) int32 { return int32(key & (1<<s.indexBits - 1)) }

// split cuts up the large pieces, so that workers can share them. Keys that are tied stay together.
func (s *setSorter) split(pieces [][]uint64) [][]uint64 {
	const leastPieces, mostSplits = 8, 64
	large := max(s.sets.len()/leastPieces, 4*cheapGrain)
	for p, splits := 0, 0; p < len(pieces) && splits < mostSplits; p++ {
		for ; len(pieces[p]) > large && splits < mostSplits; splits++ {
			s.r.check()
			keys := pieces[p]
			n := partition(keys, medianOfThree(keys)>>s.indexBits<<s.indexBits)
			if n == 0 {
				break
			}
			pieces[p] = keys[:n]
			pieces = append(pieces, keys[n:])
		}
	}
	return pieces
}

// sort sorts the keys of sets that agree up to some place, from which the keys were made.
func (s *setSorter) sort(keys []uint64, from int) {
	sortWords(s.r, keys)
	// Sets that agree for long are likely to go on so, and are better compared.
	const mostKeyedIndexes, mostKeyedMembers = 1024, 32
	next, end := from+wordBits-s.indexBits, min(s.width, mostKeyedIndexes)
	if s.memberBits > 0 {
		next, end = from+(wordBits-s.indexBits)/s.memberBits, mostKeyedMembers
	}
	// Take each run of keys that differ only in their indexes, and break the tie.
	for lo, hi := 0, 1; hi < len(keys); lo, hi = hi, hi+1 {
		for hi < len(keys) && (keys[hi]^keys[lo])>>s.indexBits == 0 {
			hi++
		}
		if tied := keys[lo:hi]; len(tied) > 1 && next < end {
			for at, key := range tied {
				s.r.tick(at + 1)
				tied[at] = s.key(s.index(key), next)
			}
			s.sort(tied, next)
		} else if len(tied) > 1 {
			slices.SortFunc(tied, func(a, b uint64) int {
				s.r.tick(int(s.index(a ^ b))) // as good as a counter
				return s.sets.at(int(s.index(a))).compare(s.sets.at(int(s.index(b))))
			})
		}
	}
}

// key returns the key of set i from some place on: a number of members if keys list those, and otherwise an index.
// Among sets that agree up to there, one with a lower key comes first.
func (s *setSorter) key(i int32, from int) uint64 {
	set, key := s.sets.at(int(i)), uint64(0)
	if s.memberBits > 0 {
		// The members that are shifted in push out those before the place. A set that ends comes after those that go on.
		shift, fit := uint(s.memberBits)%64, (wordBits-s.indexBits)/s.memberBits
		n := min(set.Len(), from+fit)
		if words := set.words(); words != nil {
			for w, left := 0, n; left > 0; w++ {
				for x := words[w]; x != 0 && left > 0; x, left = x&(x-1), left-1 {
					key = key<<shift | uint64(lowBit(w, x))
				}
			}
		} else {
			for _, m := range set.list()[:n] {
				key = key<<shift | uint64(m)
			}
		}
		key = ^(^key << (wordBits - max(n-from, 0)*s.memberBits))
	} else {
		// Take the 64 bits from index from on.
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
		key = ^bits.Reverse64(key) // the least index counts most, and having it comes first
	}
	return key>>s.indexBits<<s.indexBits | uint64(i)
}

// sortWords is sortNumbers for a list of any length, which can be stopped.
func sortWords(r *run, keys []uint64) {
	const mostUnchecked = 1 << 17
	for splits := wordBits; len(keys) > mostUnchecked && splits > 0; splits-- {
		r.check()
		n := partition(keys, medianOfThree(keys))
		low, high := keys[:n], keys[n:]
		if len(low) > len(high) {
			low, high = high, low
		}
		sortWords(r, low)
		keys = high
	}
	sortNumbers(keys)
}
