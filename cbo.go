package fca

import (
	"math"
	"slices"
	"sort"
)

// This file finds all concepts that have some support, by Close-by-One (Kuznetsov), with the occurrence
// deliver and row merging of LCM (Uno, Kiyomi and Arimura) and the inherited failures of FCbO (Outrata
// and Vychodil).
//
//  1. Rank the attributes by falling support, so that rank 0 is the most common.
//  2. Start at the top concept. To extend a concept by an attribute j, keep the objects that have j, and
//     take all the attributes that they share.
//  3. If that brings in an attribute of a later rank than j, refuse the extension: the search comes to
//     the same concept by way of that attribute, which is called the witness.
//  4. Otherwise the concept is new. Extend it in turn, but only by its open attributes: those of an
//     earlier rank than j that it lacks. All others that it lacks are blocked: no concept below it in the
//     search tree has them.
//
// So each concept is found once. The rare attributes have the most open attributes, and so the largest
// subtrees, but they leave the fewest objects.
//
// A node of the search carries the rows of its objects. They are lists as long as the attributes are many
// and thinly spread (listNode), and bit vectors from there on down (vectorNode). Once at most 64 rows are left,
// a node is only a mask of those (cbo_masks.go).

// A search is one enumeration of concepts.
type search struct {
	r          *run
	k          incidence
	minSupport int32   // at least 1: the concept with no objects is left to the caller
	complete   bool    // the visitors hear of every extension that has minSupport, even where its refusal can be foreseen
	ranked     []int32 // the attributes that have minSupport, by rank
}

// A visitor is told what one worker finds. Attributes have the context's own numbers. The slot of an extension
// is its place, by rank, among those of the same concept that have minSupport.
type visitor interface {
	// found is told of a new concept: the extension of a parent by attribute j, which added some attributes
	// in all. It may change added. The parent of the top is the zero handle.
	found(parent conceptHandle, slot int, j int32, added []int32, support int32) conceptHandle
	// opened is told how many extensions a concept has, before any of them. Only a complete search calls it.
	opened(concept conceptHandle, extensions int)
	// refused is told of an extension that is found elsewhere. Only a complete search calls it.
	refused(parent conceptHandle, slot int, j, witness int32)
}

// A conceptHandle is what a visitor returns for a concept, and is handed back with each of its extensions.
type conceptHandle struct {
	intent Set
	node   *treeNode // only where the tree is recorded; or else one of the next two, or nil
}

// The visitor of a part of the concepts marks whole subtrees as left to others, or as its own.
var othersSubtree, ownSubtree = new(treeNode), new(treeNode)

// isLeaf reports whether the visitor wants to hear of nothing under the concept.
func (h conceptHandle) isLeaf() bool { return h.node == othersSubtree }

// A searcher is one worker of a search.
type searcher struct {
	*search
	*walker[*searcher]
	r          *run
	work       meter   // for the loops over one node, between which the walker cannot pause
	visitor    visitor // nil if concepts are only counted
	added      []int32 // has room for all attributes
	forLists   listScratch
	masks      maskSearch
	forVectors [len(vectorWidths)]any // a *vectorScratch for each width in use
}

func newSearch(r *run, k incidence, minSupport int, complete bool) *search {
	s := &search{r: r, k: k, complete: complete, minSupport: int32(min(max(minSupport, 1), math.MaxInt32))}
	// A counting sort by the number of objects that lack an attribute.
	lacking := slices.Repeat([]int32{-1}, k.width())
	for m, column := range k.columns(r) {
		if column.size >= s.minSupport {
			lacking[m] = int32(k.height()) - column.size
		}
	}
	s.ranked = group(r, lacking, k.height()).items
	return s
}

// run carries out the search, with a visitor for each worker unless newVisitor is nil.
// It returns the number of concepts or, with visitors, what they counted.
func (s *search) run(newVisitor func(*walker[*searcher]) visitor) int64 {
	if s.k.height() < int(s.minSupport) {
		return 0
	}
	newSearcher := func(w *walker[*searcher]) *searcher {
		worker := &searcher{search: s, walker: w, r: s.r, work: s.r.meter(), added: make([]int32, 0, len(s.ranked))}
		worker.forLists = newListScratch(s.r, len(s.ranked))
		if newVisitor != nil {
			worker.visitor = newVisitor(w)
		}
		return worker
	}
	// The attributes that all objects have come first, and are the intent of the top.
	rows, weights := s.distinctRows()
	columns := s.k.columns(s.r)
	common := sort.Search(len(s.ranked), func(rank int) bool { return columns[s.ranked[rank]].Len() < s.k.height() })
	width := bestVectorWidth(len(s.ranked), len(rows), func(g int) int { return rows[g].Len() - common })
	return walkTree(s.r, "concepts", newSearcher, func(worker *searcher) {
		// The top is the extension of the root by an imaginary last attribute, which all rows have.
		root, last := &listNode{attributes: s.ranked, weights: weights}, int32(len(s.ranked))
		if width < 0 {
			root.rows = incidenceOfRows(rows, len(s.ranked)).rowLists(s.r)
			root.extend(worker, sequence(0, len(rows)), last)
			return
		}
		// As lists, dense rows would take up to 32 times the memory.
		top := root.accept(worker, last, sequence(0, common), int32(s.k.height()))
		if common < len(s.ranked) && !top.isLeaf() {
			vectorWidths[width].(vectorSearch).searchFromTop(worker, width, rows, weights, top, common)
		}
	})
}

// distinctRows returns those of the context over the ranks, and how many objects have each. They are sorted, so that those
// that agree on the first ranks stand together, here and in every node below. vectorNode.take relies on that.
func (s *search) distinctRows() (rows matrix, weights []int32) {
	rows = s.k.columns(s.r).pick(s.r, s.ranked).transpose(s.r, s.k.height())
	firsts, class := rows.distinct(s.r)
	rows, weights = rows.pick(s.r, firsts), make([]int32, len(firsts))
	sorted := rows.sortBy(s.r, weights, len(s.ranked)) // while the weights are all zero, and so play no part
	for _, c := range class {
		weights[c]++
	}
	return rows.pick(s.r, sorted), pick(weights, sorted)
}

// A listNode is a concept of the search whose rows are lists. They hold only the attributes that
// still have enough support and are not in the intent. These are numbered afresh in each node, but stay
// in the order of their ranks, so the open ones come first.
type listNode struct {
	handle     conceptHandle
	attributes []int32 // the context's number of each
	rows       lists
	weights    []int32  // for each row, how many objects it stands for
	bits       []uint64 // the rows again, as bit vectors one after the other; or empty
	holders    lists    // for each open attribute, the rows that have it
}

// listScratch is what a worker needs to extend listNodes.
type listScratch struct {
	occurrences []occurrence // of each attribute in the rows of an extension; zero between uses
	attributes  []int32      // those that occur
	number      []int32      // for each attribute, one more than its number in the child; zero between uses
	arena       arena
	free        []*listNode
}

func newListScratch(r *run, attributes int) listScratch {
	return listScratch{occurrences: allocate[occurrence](r, attributes), attributes: allocate[int32](r, attributes+1), number: allocate[int32](r, attributes)}
}

// An occurrence tells how many of some rows have an attribute, and what these weigh.
type occurrence struct {
	rows, support int32
}

// What a search spends on a node apart from its loops, in turns of those.
const (
	singleRowWork = 4
	nodeWork      = 8
)

func (n *listNode) visit(s *searcher, j int) { n.extend(s, n.holders.at(j), int32(j)) }

// extend adds attribute j, which the given rows have, and searches on from there if the concept is new.
func (n *listNode) extend(s *searcher, rows []int32, j int32) {
	if len(rows) == 1 {
		// The closure is the row, and nothing lies below it.
		s.spend(singleRowWork)
		if row := n.rows.at(int(rows[0])); len(row) > 0 && row[len(row)-1] > j {
			n.refuse(s, j, row[len(row)-1])
		} else {
			n.accept(s, j, append(s.added[:0], row...), n.weights[rows[0]])
		}
		return
	}

	if len(n.bits) > 0 && len(rows) <= maskRowLimit && n.extendByMasks(s, rows, j) {
		return
	}

	// Of the attributes that are frequent enough, the closure adds those that all rows have. The others matter below.
	total, frequent := n.findFrequent(s, rows)
	occurrences := s.forLists.occurrences
	added, kept, open := s.added[:0], frequent[:0], 0
	for _, m := range s.forLists.arena.sort(frequent, len(n.attributes)) {
		if o := &occurrences[m]; o.support == total {
			added, *o = append(added, m), occurrence{}
		} else {
			kept = append(kept, m)
			open += oneIf(m < j)
		}
	}
	if len(added) > 0 && added[len(added)-1] > j {
		n.refuse(s, j, added[len(added)-1])
		s.forLists.forget(kept)
		return
	}
	handle := n.accept(s, j, added, total)
	if open == 0 || handle.isLeaf() {
		s.forLists.forget(kept)
		return
	}

	// The concept is new, and can be extended. It keeps its blocked attributes too, as they may be witnesses.
	child := takeFrom(&s.forLists.free)
	child.handle = handle
	child.project(s, n, rows, kept, open)
	child.search(s, open)
}

// search finds all concepts below the node, whose first attributes are open.
func (n *listNode) search(s *searcher, open int) {
	tasksGiven := s.tasksGiven
	if width := bestVectorWidth(len(n.attributes), n.rows.len(), func(g int) int { return len(n.rows.at(g)) }); width >= 0 {
		vectorWidths[width].(vectorSearch).searchBelow(s, width, n, open)
	} else {
		n.findHolders(s, int32(open))
		n.findBits(s.r)
		if s.complete {
			s.visitor.opened(n.handle, open)
		}
		s.walk(n, 0, open)
	}
	if s.tasksGiven == tasksGiven {
		s.forLists.free = append(s.forLists.free, n)
	} else { // another worker may still read the node, if only for its attributes, so it is left to the collector
		s.r.reserve(-n.bytes())
	}
}

// findFrequent returns the weight of some rows, and the attributes that have minSupport in them. It leaves
// the occurrences of these in the scratch space.
func (n *listNode) findFrequent(s *searcher, rows []int32) (total int32, frequent []int32) {
	scratch, distinct, crosses := &s.forLists, 0, 0
	for _, g := range rows {
		row := n.rows.at(int(g))
		total += n.weights[g]
		crosses += len(row)
		s.work.spend(len(row))
		distinct = scratch.addRow(row, distinct, n.weights[g])
	}
	s.spend(crosses)
	// Most are too rare, but the processor cannot predict which.
	count, occurrences, attributes, minSupport := 0, scratch.occurrences, scratch.attributes, s.minSupport
	for _, m := range attributes[:distinct] {
		o := &occurrences[m]
		isFrequent := oneIf(o.support >= minSupport)
		o.rows, o.support = o.rows&-int32(isFrequent), o.support&-int32(isFrequent)
		attributes[count] = m
		count += isFrequent
	}
	return total, attributes[:count]
}

// addRow adds a row to the occurrences. So many attributes have occurred before, and it returns how many have now.
// Inlined, its loop would not fit the registers.
//
//go:noinline
func (s *listScratch) addRow(row []int32, distinct int, weight int32) int {
	occurrences, attributes := s.occurrences, s.attributes
	for _, m := range row {
		o := &occurrences[m]
		attributes[distinct] = m
		distinct += oneIf(o.rows == 0)
		o.rows++
		o.support += weight
	}
	return distinct
}

// forget clears the occurrences of some attributes.
func (s *listScratch) forget(attributes []int32) {
	for _, m := range attributes {
		s.occurrences[m] = occurrence{}
	}
}

// findBits makes the rows as bits too, unless these would be long, or each would be read only once or twice.
func (n *listNode) findBits(r *run) {
	words := wordsFor(len(n.attributes))
	n.bits = n.bits[:0]
	if words*len(n.weights) > bitWordsPerCross*len(n.rows.items) || len(n.holders.items) < leastBitReads*len(n.weights) {
		return
	}
	n.bits = resize(r, n.bits, words*len(n.weights))
	for g := range n.weights {
		r.tick(g + 1)
		row := n.bits[g*words:][:words]
		clear(row)
		setBits(row, n.rows.at(g))
	}
}

// project takes some rows of the parent, with the kept attributes renumbered. It leaves out the rows with no open
// attribute, which no extension keeps. It uses up the occurrences, and notes for findHolders how often each open one occurs.
func (n *listNode) project(s *searcher, parent *listNode, rows, kept []int32, open int) {
	n.attributes, n.holders.start = resize(s.r, n.attributes, len(kept)), resize(s.r, n.holders.start, open+2)
	crosses := 0
	for at, m := range kept {
		n.attributes[at], s.forLists.number[m] = parent.attributes[m], int32(at+1)
		crosses += int(s.forLists.occurrences[m].rows)
		if at < open {
			n.holders.start[at+2] = crosses
		}
	}
	s.forLists.forget(kept)

	items := resize(s.r, n.rows.items, crosses+1)
	start := resize(s.r, n.rows.start, len(rows)+1)
	weights := resize(s.r, n.weights, len(rows))
	count := 0
	for _, g := range rows {
		first, row := start[count], parent.rows.at(int(g))
		s.work.spend(len(row))
		length := renumberRow(items[first:], row, s.forLists.number)
		weights[count], start[count+1] = parent.weights[g], first+length
		count += oneIf(length > 0) & oneIf(int(items[first]) < open)
	}
	n.rows, n.weights = lists{start[:count+1], items[:start[count]]}, weights[:count]
	for _, m := range kept {
		s.forLists.number[m] = 0
	}
}

// renumberRow writes the new numbers of those attributes that have one, and returns how many do.
// Inlined, its loop would not fit the registers.
//
//go:noinline
func renumberRow(to, row, number []int32) (length int) {
	for _, m := range row {
		to[length] = number[m] - 1
		length += oneIf(number[m] > 0)
	}
	return length
}

// findHolders lists the rows of all extensions in one pass. That is LCM's occurrence deliver.
func (n *listNode) findHolders(s *searcher, open int32) {
	// As in invert, next[j] moves from where the holders of j start to where those of j+1 do.
	next := n.holders.start[1:]
	next[0] = 0
	items := resize(s.r, n.holders.items, next[open])
	for g := range n.weights {
		row := n.rows.at(g)
		s.work.spend(len(row))
		for _, j := range row {
			if j >= open {
				break
			}
			items[next[j]] = int32(g)
			next[j]++
		}
	}
	n.holders.items = items
}

// accept reports the extension by attribute j, whose closure adds some attributes.
func (n *listNode) accept(s *searcher, j int32, added []int32, support int32) conceptHandle {
	if s.visitor == nil {
		s.count++
		return conceptHandle{}
	}
	attribute := int32(-1) // for the top
	if int(j) < len(n.attributes) {
		attribute = n.attributes[j]
	}
	return s.visitor.found(n.handle, int(j), attribute, translate(added, n.attributes), support)
}

func (n *listNode) refuse(s *searcher, j, witness int32) {
	if s.complete {
		s.visitor.refused(n.handle, int(j), n.attributes[j], n.attributes[witness])
	}
}

func (n *listNode) bytes() int64 {
	return bytesOf(n.attributes) + bytesOf(n.weights) + bytesOf(n.bits) + n.rows.bytes() + n.holders.bytes()
}

// bestVectorWidth returns the place in vectorWidths of the vectors that serve a node best, or -1 if lists do.
func bestVectorWidth(attributes, rows int, rowLength func(g int) int) int {
	if attributes > searchVectorLimit {
		return -1
	}
	width := vectorWidth(attributes)
	if width == 0 || preferVectors {
		return width
	}
	// A cross costs the length of its row with lists, and the words of a vector otherwise. But lists shrink
	// further down and vectors do not, so the row of the average cross must be some times longer than a vector:
	// as many times as that has words, up to this bound.
	const mostAdvantage = 16
	words, crosses, squares := int64(vectorWidths[width].words()), int64(0), int64(0)
	for g := range rows {
		length := int64(rowLength(g))
		crosses, squares = crosses+length, squares+length*length
	}
	if squares < words*min(words, mostAdvantage)*crosses {
		return -1
	}
	return width
}

// A vectorNode is a concept of the search whose rows are bit vectors. It numbers the attributes as the last
// listNode above it does.
type vectorNode[V vector] struct {
	attributes []int32 // the context's number of each
	width      int     // the place of V in vectorWidths
	rows       []weightedRow[V]
	holders    [][wordBits]uint64 // the rows transposed, in blocks: those of their first word, then of the next; or empty
	children   []vectorChild[V]   // the accepted extensions that have open attributes
}

// A weightedRow stands for some objects that agree on the open attributes, and so stay together in all
// extensions. Of the blocked attributes it has those that they all have, as only these can be in a closure.
type weightedRow[V vector] struct {
	bits   V
	weight int32
}

// A vectorChild is a concept that has been reported, and whose rows are yet to be taken from its parent.
type vectorChild[V vector] struct {
	intent, open V
	handle       conceptHandle
	attribute    int32 // by which it extends the parent
}

// An extension is the result of adding an open attribute to a node.
type extension[V vector] struct {
	closure V
	retry   V // the earlier attributes whose extensions were refused with this attribute as their witness
	support int32
}

// vectorScratch is what a worker needs to extend vectorNodes of one width.
type vectorScratch[V vector] struct {
	extensions []extension[V] // for each attribute
	free       []*vectorNode[V]
}

func vectorScratchOf[V vector](s *searcher, width int) *vectorScratch[V] {
	if s.forVectors[width] == nil {
		s.forVectors[width] = new(vectorScratch[V])
	}
	return s.forVectors[width].(*vectorScratch[V])
}

// A vectorSearch is an entry of vectorWidths.
type vectorSearch interface {
	searchFromTop(s *searcher, width int, rows matrix, weights []int32, top conceptHandle, common int)
	searchBelow(s *searcher, width int, from *listNode, open int)
}

// searchFromTop searches with vectors from the start. The top has the first so many ranks in common.
func (widthOf[V]) searchFromTop(s *searcher, width int, rows matrix, weights []int32, top conceptHandle, common int) {
	n := &vectorNode[V]{attributes: s.ranked, width: width}
	n.loadSets(s.r, rows, weights)
	self := vectorChild[V]{intent: vectorOf[V](span(0, common)), open: vectorOf[V](span(common, len(s.ranked))), handle: top}
	n.search(s, vectorScratchOf[V](s, width), &self)
}

// loadSets takes the rows of the top.
func (n *vectorNode[V]) loadSets(r *run, rows matrix, weights []int32) {
	n.rows = allocate[weightedRow[V]](r, len(rows))
	for g, row := range rows {
		r.tick(g + 1)
		n.rows[g].weight = weights[g]
		row.addTo(vectorSlice(&n.rows[g].bits))
	}
}

// searchBelow goes on with vectors from a listNode, whose first attributes are open.
func (widthOf[V]) searchBelow(s *searcher, width int, from *listNode, open int) {
	scratch := vectorScratchOf[V](s, width)
	n := takeFrom(&scratch.free)
	n.attributes, n.width = from.attributes, width
	n.load(s.r, from)
	self := vectorChild[V]{handle: from.handle}
	for m := range int32(open) {
		vectorAdd(&self.open, m)
	}
	rows := n.rows
	for n.rows = rows[:0]; len(rows) > 0; rows = rows[min(len(rows), wordBits):] {
		n.take(rows, 1<<min(len(rows), wordBits)-1, &self.open)
	}
	n.search(s, scratch, &self)
}

// load takes the rows of a listNode.
func (n *vectorNode[V]) load(r *run, from *listNode) {
	n.rows = resize(r, n.rows, len(from.weights))
	work := r.meter()
	for g := range n.rows {
		work.spend(len(n.rows[g].bits) + len(from.rows.at(g)))
		n.rows[g] = weightedRow[V]{weight: from.weights[g]}
		for _, m := range from.rows.at(g) {
			vectorAdd(&n.rows[g].bits, m)
		}
	}
}

const rowsPerAttribute = 4 // roughly one row in so many has a given attribute

func (n *vectorNode[V]) visit(s *searcher, i int) {
	scratch := vectorScratchOf[V](s, n.width)
	c, child := &n.children[i], takeFrom(&scratch.free)
	child.attributes, child.width = n.attributes, n.width
	child.project(s.r, n, c.attribute, &c.open)
	s.spend(len(n.rows) / rowsPerAttribute)
	child.search(s, scratch, c)
}

// findHolders transposes the rows, up to the last attribute of some children. That spares each child a look at all.
func (n *vectorNode[V]) findHolders(r *run, children int, last int32) {
	bands, words := wordsFor(len(n.rows)), wordsFor(last+1)
	if children < words {
		return
	}
	n.holders = resize(r, n.holders, words*bands)
	for band := range bands {
		r.tick(band + 1)
		rows := n.rows[band*wordBits : min((band+1)*wordBits, len(n.rows))]
		for w := range words {
			block := &n.holders[w*bands+band]
			for g := range rows {
				block[g%wordBits] = rows[g].bits[w]
			}
			clear(block[len(rows):])
			long.transposeBlock(block)
		}
	}
}

// project takes the rows of a parent that have attribute j.
func (n *vectorNode[V]) project(r *run, parent *vectorNode[V], j int32, open *V) {
	n.rows = resize(r, n.rows, len(parent.rows))[:0]
	bands := wordsFor(len(parent.rows))
	for band := range bands {
		var holders uint64
		rows := parent.rows[band*wordBits:]
		if len(parent.holders) > 0 {
			holders = parent.holders[int(j)/wordBits*bands+band][j%wordBits]
		} else {
			for g := min(len(rows), wordBits) - 1; g >= 0; g-- {
				holders = 2*holders + uint64(oneIf(vectorHas(&rows[g].bits, j)))
			}
		}
		n.take(rows, holders, open)
	}
}

// take appends the chosen ones of 64 rows, for which there is room. It joins neighbours that agree on the open attributes.
func (n *vectorNode[V]) take(rows []weightedRow[V], chosen uint64, open *V) {
	kept := n.rows
	for ; chosen != 0; chosen &= chosen - 1 {
		row, last := &rows[lowBit(0, chosen)], len(kept)-1
		if last >= 0 && vectorsAgree(&row.bits, &kept[last].bits, open) {
			vectorAnd(&kept[last].bits, &row.bits)
			kept[last].weight += row.weight
		} else {
			kept = kept[:last+2]
			kept[last+1] = *row
		}
	}
	n.rows = n.rows[:len(kept)]
}

// findExtensions works out the support and the closure of the extension by each open attribute, in one
// pass over the rows. A closure starts full, and each row that has the attribute cuts it down.
func (n *vectorNode[V]) findExtensions(r *run, open *V, extensions []extension[V]) {
	for w := range len(*open) {
		for x := (*open)[w]; x != 0; x &= x - 1 {
			e := &extensions[lowBit(w, x)]
			*e = extension[V]{}
			vectorFill(&e.closure)
		}
	}
	// A row costs at most the words of a vector for each attribute.
	rowsPerCheck := 1 + workPerCheck/(len(*open)*len(*open)*wordBits)
	rows := n.rows
	for ; len(rows) > rowsPerCheck; rows = rows[rowsPerCheck:] {
		cutClosures(rows[:rowsPerCheck], open, extensions)
		r.check()
	}
	cutClosures(rows, open, extensions)
}

func cutClosures[V vector](rows []weightedRow[V], open *V, extensions []extension[V]) {
	for i := range rows {
		row := &rows[i]
		for w := range len(*open) {
			for x := row.bits[w] & (*open)[w]; x != 0; x &= x - 1 {
				e := &extensions[lowBit(w, x)]
				e.support += row.weight
				vectorAnd(&e.closure, &row.bits)
			}
		}
	}
}

// search finds all concepts below the node, whose rows are in place.
func (n *vectorNode[V]) search(s *searcher, scratch *vectorScratch[V], self *vectorChild[V]) {
	if len(n.rows) <= maskRowLimit && n.searchByMasks(s, self) {
		scratch.free = append(scratch.free, n)
		return
	}
	scratch.extensions = resize(s.r, scratch.extensions, len(n.attributes))
	extensions := scratch.extensions
	n.findExtensions(s.r, &self.open, extensions)
	if s.complete {
		s.visitor.opened(self.handle, countFrequent(&self.open, extensions, s.minSupport))
	}

	// Accept or refuse each extension, by rising rank. Candidates gathers the attributes so far that are worth
	// opening to the next child. One that is too rare here is too rare there. One that was refused would be
	// refused again below each child that comes before its witness, so it joins only at its witness.
	n.children = n.children[:0]
	var candidates V
	slots := 0
	for w := range len(candidates) {
		for x := self.open[w]; x != 0; x &= x - 1 {
			j := lowBit(w, x)
			e := &extensions[j]
			if e.support < s.minSupport {
				continue
			}
			slot := slots
			slots++
			vectorOr(&candidates, &e.retry)
			if lastAdded := vectorLastOutside(&e.closure, &self.intent); lastAdded == j {
				n.accept(s, self, slot, j, e, &candidates)
			} else if s.complete {
				s.visitor.refused(self.handle, slot, n.attributes[j], n.attributes[lastAdded])
			} else {
				vectorAdd(&extensions[lastAdded].retry, j)
				continue
			}
			candidates[w] |= x & -x // the lowest bit of x, which is j
		}
	}
	s.spend((nodeWork + slots) * len(candidates) * (1 + len(n.rows)/rowsPerAttribute))

	// The extensions are no longer needed, so the children can use the same scratch space.
	n.holders = n.holders[:0]
	if len(n.children) > 0 {
		n.findHolders(s.r, len(n.children), n.children[len(n.children)-1].attribute)
	}
	if len(n.children) > 0 && s.walk(n, 0, len(n.children)) {
		s.r.reserve(-bytesOf(n.rows) - bytesOf(n.holders) - bytesOf(n.children)) // it is shared, and left to the collector
	} else {
		scratch.free = append(scratch.free, n)
	}
}

// accept reports the extension by attribute j, and makes it a child if it lacks some of the candidates.
func (n *vectorNode[V]) accept(s *searcher, self *vectorChild[V], slot int, j int32, e *extension[V], candidates *V) {
	var handle conceptHandle
	if s.visitor == nil {
		s.count++
	} else {
		added, count := s.added[:cap(s.added)], 0
		for w := range len(e.closure) {
			for x := e.closure[w] &^ self.intent[w]; x != 0; x &= x - 1 {
				added[count] = n.attributes[lowBit(w, x)]
				count++
			}
		}
		s.work.spend(count)
		handle = s.visitor.found(self.handle, slot, n.attributes[j], added[:count], e.support)
	}
	var open V
	if vectorMinus(&open, candidates, &e.closure) && !handle.isLeaf() {
		n.children = resize(s.r, n.children, len(n.children)+1)
		c := &n.children[len(n.children)-1]
		c.intent, c.open, c.handle, c.attribute = e.closure, open, handle, j
	}
}

func countFrequent[V vector](open *V, extensions []extension[V], minSupport int32) (n int) {
	for w := range len(*open) {
		for x := (*open)[w]; x != 0; x &= x - 1 {
			n += oneIf(extensions[lowBit(w, x)].support >= minSupport)
		}
	}
	return n
}
