package fca

import (
	"math/bits"
	"slices"
)

// A matrix is a list of sets: the rows or the columns of a cross table.
type matrix []Set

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
	firsts, class = allocate[int32](r, len(m))[:0], allocate[int32](r, len(m))
	table := newHashTable(len(m))
	r.reserve(bytesOf(table.slots))
	for i := range m {
		r.tick(i)
		c, isNew := table.number(m[i].hash(), func(c int32) bool { return m[i] == m[firsts[c]] })
		if isNew {
			firsts = append(firsts, int32(i))
		}
		class[i] = c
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
	firsts, class := m.distinct(r)
	sizes := make([]int32, len(firsts))
	largest := 0
	for c, i := range firsts {
		sizes[c], largest = int32(m[i].Len()), max(largest, m[i].Len())
	}
	bySize := group(r, sizes, largest+1).items
	return m.pick(r, pick(firsts, bySize)), pick(positions(bySize, len(bySize)), class)
}

// maximal returns the distinct sets that lie in no other. Members are below width.
func (m matrix) maximal(r *run, width int) (largest matrix) {
	m, _ = m.distinctBySize(r)
	if len(m) == 0 || m[0].size == m[len(m)-1].size {
		return m
	}
	for i, maximal := range newInclusion(r, m, width).findMaximal() {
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
	if int64(len(m))*int64(width) <= blockDensity*m.crosses() {
		return m.transposeBits(r, width)
	}
	return m.transposeLists(r, width)
}

func (m matrix) transposeBits(r *run, width int) matrix {
	stride := wordsFor(len(m))
	r.reserve(sizeOf[uint64]() * int64(stride) * int64(width)) // before the product can overflow an int
	out := make([]uint64, stride*width)
	// A band is 64 sets, and gives one word of each result. Workers take as many as fill a cache line.
	const bandsPerBatch = 8
	r.each("", stride, bandsPerBatch, func() func(int) {
		blocks := allocate[[64]uint64](r, wordsFor(width))
		return func(band int) {
			clear(blocks)
			for i := band * 64; i < min(band*64+64, len(m)); i++ {
				for w, x := range m[i].words() {
					blocks[w][i&63] = x
				}
				for _, j := range m[i].list() {
					blocks[j/64][i&63] |= bit(j)
				}
			}
			for w := range blocks {
				long.transposeBlock(&blocks[w])
				at := w*64*stride + band
				for _, x := range blocks[w][:min(64, width-w*64)] {
					out[at] = x
					at += stride
				}
			}
		}
	})
	return buildMatrix(r, width, func(a *arena, j int) Set { return a.ofWords(out[j*stride:][:stride]) })
}

func (m matrix) transposeLists(r *run, width int) matrix {
	var buffer []int32
	holders := invert(r, len(m), width, func(i int) []int32 { return m[i].membersIn(&buffer) })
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
	r.each("", n, cheapGrain, func() func(int) {
		a := r.arena()
		return func(i int) { m[i] = set(a, i) }
	})
	return m
}

// pickColumns returns the sets over new indexes: index j stands for the old index columns[j].
// The old ones are below width.
func (m matrix) pickColumns(r *run, width int, columns []int32) matrix {
	return m.transpose(r, width).pick(r, columns).transpose(r, len(m))
}

// sortBy returns the indexes of the sets by falling weight, and then in the order of Set.compare.
// Members are below width.
//
// A comparison of two sets follows two pointers. So it groups the sets by weight, and sorts each group by
// keys of one word, which hold the start of a set. Only sets with the same start are compared. For the intents of
// a large lattice, that is twice as fast as slices.SortFunc on one core, and it uses all.
func (m matrix) sortBy(r *run, weight []int32, width int) []int32 {
	if len(m) == 0 {
		return nil
	}
	heaviest := slices.Max(weight)
	lightness := allocate[int32](r, len(m))
	for i, w := range weight {
		lightness[i] = heaviest - w
	}
	groups := group(r, lightness, int(heaviest)+1)

	// Listing members says more in a word than a bit for each index does, if the average set is short.
	s := setSorter{r: r, sets: m, width: width, indexBits: bits.Len(uint(len(m)))}
	if memberBits := bits.Len(uint(width)); m.crosses()*int64(memberBits) < int64(len(m))*int64(width) {
		s.memberBits = memberBits
	}
	// Make the keys in the order of the sets, which is that of their memory, and then put them in their groups.
	keys, spare := allocate[uint64](r, len(m)), allocate[uint64](r, len(m))
	r.each("", len(m), 4*cheapGrain, func() func(int) { return func(i int) { spare[i] = s.key(int32(i), 0) } })
	for at, i := range groups.items {
		keys[at] = spare[i]
	}
	const mostBatches = 256
	batches := min(1+len(m)/cheapGrain, mostBatches)
	r.each("", groups.len(), 1+groups.len()/batches, func() func(int) {
		return func(g int) {
			if indexes := groups.at(g); len(indexes) > 1 {
				s.sort(indexes, keys[groups.start[g]:], spare[groups.start[g]:], 0)
			}
		}
	})
	return groups.items
}

// A setSorter sorts sets by keys. The high bits of a key are a part of a set, and the low ones its index.
type setSorter struct {
	r          *run
	sets       matrix
	width      int
	indexBits  int
	memberBits int // a key lists the first members in so many bits each; if 0, it has a bit for each index
}

// sort sorts sets that agree below index from, given their keys from there on.
func (s *setSorter) sort(indexes []int32, keys, spare []uint64, from int) {
	const mostKeyedIndexes = 1024 // sets that agree this far are likely to go on so, and are better compared
	keys = keys[:len(indexes)]
	sortWords(s.r, keys, spare)
	indexMask := uint64(1)<<s.indexBits - 1
	next := from + wordBits - s.indexBits // the first index that the keys did not cover
	// Take each run of keys that differ only in their indexes, and break the tie.
	for lo, hi := 0, 0; lo < len(keys); lo = hi {
		for ; hi < len(keys) && keys[hi]^keys[lo] <= indexMask; hi++ {
			indexes[hi] = int32(keys[hi] & indexMask)
		}
		tied := indexes[lo:hi]
		if len(tied) > 2 && s.memberBits == 0 && next < min(s.width, mostKeyedIndexes) {
			for at, i := range tied {
				keys[lo+at] = s.key(i, next)
			}
			s.sort(tied, keys[lo:], spare, next)
		} else if len(tied) > 1 {
			slices.SortFunc(tied, func(i, j int32) int {
				s.r.tick(int(i ^ j)) // as good as a counter
				return s.sets[i].compare(s.sets[j])
			})
		}
	}
}

// key returns the key of set i. Among sets that agree below index from, one with a lower key comes first.
func (s *setSorter) key(i int32, from int) uint64 {
	set, key := s.sets[i], uint64(0)
	if s.memberBits > 0 {
		free := wordBits
		for m := range set.All() {
			if free < s.memberBits {
				break
			}
			free -= s.memberBits
			key |= uint64(m) << free
		}
		key |= 1<<free - 1 // a set that ends here comes after those that go on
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

// sortWords is a radix sort: by the eight highest bits in which the keys differ, and then each part alike.
// On 10,000 keys it is 2.4 times as fast as slices.Sort.
func sortWords(r *run, keys, spare []uint64) {
	const few = 48 // not worth the 256 counters
	if len(keys) <= few {
		slices.Sort(keys)
		return
	}
	r.check()
	var differ uint64
	for _, key := range keys {
		differ |= key ^ keys[0]
	}
	shift := uint(max(bits.Len64(differ)-8, 0)) % 64 // the remainder only spares a check of the shift
	var next [256]int32                              // for each digit: its count, then its next place, and so at last its end
	for _, key := range keys {
		next[byte(key>>shift)]++
	}
	start := int32(0)
	for digit, count := range next {
		next[digit] = start
		start += count
	}
	for _, key := range keys {
		spare[next[byte(key>>shift)]] = key
		next[byte(key>>shift)]++
	}
	copy(keys, spare)
	start = 0
	for _, end := range next {
		if end > start+1 && shift > 0 {
			sortWords(r, keys[start:end], spare)
		}
		start = end
	}
}

// lists holds many lists of indexes in two flat arrays.
type lists struct {
	start []int // list i is items[start[i]:start[i+1]]
	items []int32
}

func (l *lists) len() int { return len(l.start) - 1 }

func (l *lists) at(i int) []int32 { return l.items[l.start[i]:l.start[i+1]] }

func (l *lists) bytes() int64 { return bytesOf(l.start) + bytesOf(l.items) }

// invert returns, for each index below width, the ascending numbers of those of n lists that hold it.
func invert(r *run, n, width int, list func(i int) []int32) (l lists) {
	l.invert(r, n, width, list)
	return l
}

// invert is the function of that name, in memory that l may have already.
func (l *lists) invert(r *run, n, width int, list func(i int) []int32) {
	// A counting sort in one array. First next[j+2] counts the holders of j. After the running sum, next[j+1] is
	// where its list starts. Filling moves that on to where the list ends, which is where list j+1 starts.
	next := resize(r, l.start, width+2)
	clear(next)
	work := r.meter()
	for i := range n {
		indexes := list(i)
		work.spend(1 + len(indexes))
		for _, j := range indexes {
			next[j+2]++
		}
	}
	for j := range width {
		next[j+2] += next[j+1]
	}
	items := resize(r, l.items, next[width+1])
	for i := range n {
		indexes := list(i)
		work.spend(1 + len(indexes))
		for _, j := range indexes {
			items[next[j+1]] = int32(i)
			next[j+1]++
		}
	}
	l.start, l.items = next[:width+1], items
}

// group returns, for each key below width, the ascending indexes that have it. A key of -1 is no key.
func group(r *run, keys []int32, width int) lists {
	return invert(r, len(keys), width, func(i int) []int32 {
		if keys[i] < 0 {
			return nil
		}
		return keys[i : i+1]
	})
}

// groupValues returns, for each key below width, the values that stand at its places. A -1 on either side is no pair.
// It is a counting sort, in which each of a few workers counts and then places the pairs of one part.
func groupValues(r *run, keys, values []int32, width int) lists {
	const leastPart, mostParts = 1 << 16, 4 // each part needs a counter for each key
	parts := max(1, min(len(keys)/leastPart, r.Workers, mostParts))
	next := make([][]int32, parts) // for each key: how often the part has it, and then its next place
	eachPart := func(do func(next, keys, values []int32)) {
		r.eachLong(parts, func(part int) {
			if next[part] == nil {
				next[part] = allocate[int32](r, width)
			}
			end := (part + 1) * (len(keys)/parts + 1)
			for at := part * (len(keys)/parts + 1); at < min(end, len(keys)); at += leastPart {
				r.check()
				to := min(at+leastPart, end, len(keys))
				do(next[part], keys[at:to], values[at:to])
			}
		})
	}
	eachPart(func(counts, keys, values []int32) {
		for at, key := range keys {
			if key >= 0 && values[at] >= 0 {
				counts[key]++
			}
		}
	})
	start := allocate[int](r, width+1)
	for key := range width {
		place := int32(start[key])
		for _, next := range next {
			next[key], place = place, place+next[key]
		}
		start[key+1] = int(place)
	}
	items := allocate[int32](r, start[width])
	eachPart(func(next, keys, values []int32) {
		for at, key := range keys {
			if key >= 0 && values[at] >= 0 {
				items[next[key]] = values[at]
				next[key]++
			}
		}
	})
	r.reserve(-int64(parts) * bytesOf(next[0]))
	return lists{start, items}
}
