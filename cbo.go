package fca

import (
	"math"
	"slices"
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
// and thinly spread (listNode), and bit vectors from there on down (vectorNode).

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
	node   *treeNode // only where the tree is recorded
}

// A searcher is one worker of a search.
type searcher struct {
	*search
	*walker[*searcher]
	r          *run
	work       meter   // for the loops over one node, between which the walker cannot pause
	visitor    visitor // nil if concepts are only counted
	added      []int32 // has room for all attributes
	forLists   listScratch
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
		if newVisitor != nil {
			worker.visitor = newVisitor(w)
		}
		return worker
	}
	// The top is the extension of the root by an imaginary last attribute, which all rows have.
	root := newListRoot(s)
	return walkTree(s.r, "concepts", newSearcher, func(worker *searcher) {
		root.extend(worker, sequence(0, len(root.weights)), int32(len(s.ranked)))
	})
}

// A listNode is a concept of the search whose rows are lists. They hold only the attributes that
// still have enough support and are not in the intent. These are numbered afresh in each node, but stay
// in the order of their ranks, so the open ones come first.
type listNode struct {
	handle     conceptHandle
	attributes []int32 // the context's number of each
	rows       lists
	weights    []int32 // for each row, how many objects it stands for
	holders    lists   // for each open attribute, the rows that have it
}

// listScratch is what a worker needs to extend listNodes.
type listScratch struct {
	support   []int32 // for each attribute; zero between uses
	number    []int32 // for each attribute, its number in the child, or -1
	occurring []int32
	arena     arena
	free      []*listNode
}

// newListRoot returns the node with all the distinct rows. They are sorted, so that those that agree on
// the first ranks stand together, here and in every node below. vectorNode.merge relies on that.
func newListRoot(s *search) *listNode {
	rows := s.k.columns(s.r).pick(s.r, s.ranked).transpose(s.r, s.k.height())
	firsts, class := rows.distinct(s.r)
	rows = rows.pick(s.r, firsts)
	weights := make([]int32, len(rows))
	sorted := rows.sortBy(s.r, weights, len(s.ranked)) // while the weights are all zero, and so play no part
	for _, c := range class {
		weights[c]++
	}
	lists := incidenceOfRows(rows.pick(s.r, sorted), len(s.ranked)).rowLists(s.r)
	return &listNode{attributes: s.ranked, rows: lists, weights: pick(weights, sorted)}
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

	// Sort the attributes that occur into those that all rows have, which the closure adds, and those that
	// are frequent enough to matter below. The second kind overwrite the list, without a branch.
	total, occurring, crosses := n.countSupports(s, rows)
	support, number := s.forLists.support, s.forLists.number
	added, lastAdded := s.added[:0], int32(-1)
	frequent, open := 0, 0
	for _, m := range occurring {
		weight := support[m]
		support[m], number[m] = 0, -1
		if weight == total {
			added, lastAdded = append(added, m), max(lastAdded, m)
			continue
		}
		occurring[frequent] = m
		isFrequent := oneIf(weight >= s.minSupport)
		frequent += isFrequent
		open += isFrequent & oneIf(m < j)
	}
	if lastAdded > j {
		n.refuse(s, j, lastAdded)
		return
	}
	handle := n.accept(s, j, added, total)
	if open == 0 {
		return
	}

	// The concept is new, and can be extended. It keeps its blocked attributes too, as they may be witnesses.
	child := takeFrom(&s.forLists.free)
	child.handle, child.attributes = handle, resize(s.r, child.attributes, frequent)
	for at, m := range s.forLists.arena.sort(occurring[:frequent], len(n.attributes)) {
		child.attributes[at], number[m] = n.attributes[m], int32(at)
	}
	child.project(s, n, rows, crosses, int32(open))

	tasksGiven := s.tasksGiven
	if width := child.bestVectorWidth(); width >= 0 {
		vectorWidths[width].(vectorSearch).searchBelow(s, width, child, open)
	} else {
		child.findHolders(s, int32(open))
		if s.complete {
			s.visitor.opened(handle, open)
		}
		s.walk(child, 0, open)
	}
	if s.tasksGiven == tasksGiven {
		s.forLists.free = append(s.forLists.free, child)
	} else { // another worker may still read the node, if only for its attributes, so it is left to the collector
		s.r.reserve(-child.bytes())
	}
}

// countSupports adds up the support of each attribute in some rows, in listScratch.support. It returns the
// weight of the rows, the attributes that occur in them, and their number of crosses.
func (n *listNode) countSupports(s *searcher, rows []int32) (total int32, occurring []int32, crosses int) {
	scratch := &s.forLists
	if scratch.support == nil {
		scratch.support = resize(s.r, scratch.support, len(s.ranked))
		scratch.number = resize(s.r, scratch.number, len(s.ranked))
		scratch.occurring = resize(s.r, scratch.occurring, len(s.ranked)+1)
	}
	support, occurring, distinct := scratch.support, scratch.occurring, 0
	for _, g := range rows {
		row, weight := n.rows.at(int(g)), n.weights[g]
		total += weight
		crosses += len(row)
		s.work.spend(len(row))
		for _, m := range row {
			old := support[m]
			support[m] = old + weight
			occurring[distinct] = m
			distinct += oneIf(old == 0)
		}
	}
	s.spend(crosses)
	return total, occurring[:distinct], crosses
}

// project takes some rows of the parent, renumbered. It leaves out those with no open attribute, which no
// extension keeps.
func (n *listNode) project(s *searcher, parent *listNode, rows []int32, crosses int, open int32) {
	number := s.forLists.number
	items := resize(s.r, n.rows.items, crosses+1)
	start := resize(s.r, n.rows.start, len(rows)+1)
	weights := resize(s.r, n.weights, len(rows))
	end, kept := 0, 0
	for _, g := range rows {
		first, row := end, parent.rows.at(int(g))
		s.work.spend(len(row))
		for _, m := range row {
			items[end] = number[m]
			end += oneIf(number[m] >= 0)
		}
		if end == first || items[first] >= open {
			end = first
			continue
		}
		weights[kept], start[kept+1] = parent.weights[g], end
		kept++
	}
	n.rows, n.weights = lists{start[:kept+1], items[:end]}, weights[:kept]
}

// findHolders lists the rows of all extensions in one pass. That is LCM's occurrence deliver.
func (n *listNode) findHolders(s *searcher, open int32) {
	n.holders.invert(s.r, len(n.weights), int(open), func(g int) []int32 {
		row := n.rows.at(g)
		blocked := seek(row, open)
		return row[:len(row)-len(blocked)]
	})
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
	return bytesOf(n.attributes) + bytesOf(n.weights) + n.rows.bytes() + n.holders.bytes()
}

// bestVectorWidth returns the place in vectorWidths of the vectors that serve the node best, or -1 if lists do.
func (n *listNode) bestVectorWidth() int {
	if len(n.attributes) > searchVectorLimit {
		return -1
	}
	width := vectorWidth(len(n.attributes))
	if width == 0 || preferVectors {
		return width
	}
	// A cross costs the length of its row with lists, and the words of a vector otherwise. But lists shrink
	// further down and vectors do not, so the row of the average cross must be some times longer than a vector:
	// as many times as that has words, up to this bound.
	const mostAdvantage = 16
	words, squares := int64(vectorWidths[width].words()), int64(0)
	for g := range n.rows.len() {
		length := int64(len(n.rows.at(g)))
		squares += length * length
	}
	if squares < words*min(words, mostAdvantage)*int64(len(n.rows.items)) {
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
	children   []vectorChild[V] // the accepted extensions that have open attributes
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
	searchBelow(s *searcher, width int, from *listNode, open int)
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
	n.merge(&self.open)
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

func (n *vectorNode[V]) visit(s *searcher, i int) {
	scratch := vectorScratchOf[V](s, n.width)
	c, child := &n.children[i], takeFrom(&scratch.free)
	child.attributes, child.width = n.attributes, n.width
	child.project(s.r, n.rows, c.attribute)
	child.merge(&c.open)
	s.spend(len(n.rows))
	child.search(s, scratch, c)
}

// project takes the rows that have attribute j.
func (n *vectorNode[V]) project(r *run, rows []weightedRow[V], j int32) {
	const shortVector = 4 // words that cost less to copy in vain than a mispredicted branch does
	kept, count := resize(r, n.rows, len(rows)), 0
	w, mask := int(uint32(j)/64)%len(rows[0].bits), bit(j) // the remainder only spares a bounds check
	for i := range rows {
		if has := rows[i].bits[w]&mask != 0; has || len(rows[i].bits) <= shortVector {
			kept[count] = rows[i]
			count += oneIf(has)
		}
	}
	n.rows = kept[:count]
}

// merge joins neighbouring rows that agree on the open attributes.
func (n *vectorNode[V]) merge(open *V) {
	rows, last := n.rows, 0
	for i := 1; i < len(rows); i++ {
		var differ uint64
		for w := range len(*open) {
			differ |= (rows[i].bits[w] ^ rows[last].bits[w]) & (*open)[w]
		}
		if differ == 0 {
			vectorAnd(&rows[last].bits, &rows[i].bits)
			rows[last].weight += rows[i].weight
		} else {
			last++
			rows[last] = rows[i]
		}
	}
	n.rows = rows[:min(last+1, len(rows))]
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
	const rowsPerAttribute = 4 // roughly one row in so many has a given attribute
	s.spend((nodeWork + slots) * len(candidates) * (1 + len(n.rows)/rowsPerAttribute))

	// The extensions are no longer needed, so the children can use the same scratch space.
	if len(n.children) > 0 && s.walk(n, 0, len(n.children)) {
		s.r.reserve(-bytesOf(n.rows) - bytesOf(n.children)) // it is shared, and left to the collector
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
		handle = s.visitor.found(self.handle, slot, n.attributes[j], added[:count], e.support)
	}
	var open V
	if vectorMinus(&open, candidates, &e.closure) {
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

// A conceptSearch is the way to all concepts of a context that have some support: a search, and the
// concepts that this leaves out, which are emptyConcept and singletonConcepts.
//
// If that is quicker, the search is of the dual context, in which objects and attributes are swapped. The
// intents that it finds are then the context's extents, and it cannot prune by support.
type conceptSearch struct {
	*search
	dual   bool
	wanted int // the least support, in the context, of a concept that is wanted
}

func newConceptSearch(r *run, k incidence, minSupport int, complete bool) *conceptSearch {
	c := &conceptSearch{dual: favoursDual(r, k, minSupport), wanted: minSupport}
	if c.dual {
		k, minSupport = k.dual(), 1
	}
	isSparse := int64(k.height())*int64(k.width()) >= singletonDensity*k.columns(r).crosses()
	if minSupport <= 1 && !complete && isSparse {
		minSupport = 2 // which leaves the rest to singletonConcepts
	}
	c.search = newSearch(r, k, minSupport, complete)
	return c
}

// supportOf returns the support in the context of a concept of the search.
func (c *conceptSearch) supportOf(intent Set, support int32) int {
	if c.dual {
		return intent.Len()
	}
	return int(support)
}

// intentOf returns the intent in the context of a concept of the search.
func (c *conceptSearch) intentOf(intent Set, support int32) Set {
	if c.dual {
		return c.k.extent(intent, int(support))
	}
	return intent
}

// singletonConcepts returns the wanted concepts that have one object in the search, if it leaves them out.
// In a sparse context most extensions lead to one of them, and many to the same. They are simply
// the rows that occur once and lie in no other.
func (c *conceptSearch) singletonConcepts() (intents matrix) {
	searchFindsThem, noneIsWanted := c.minSupport == 1, !c.dual && c.wanted > 1
	if searchFindsThem || noneIsWanted {
		return nil
	}
	columns, _ := c.k.columns(c.r).distinctBySize(c.r) // an inclusion is quickest with the rare attributes first
	rows, class := columns.transpose(c.r, c.k.height()).distinctBySize(c.r)
	maximal, objects := newInclusion(c.r, rows, len(columns)).findExtremes(maximalSets), group(c.r, class, len(rows))
	for i := range rows {
		if own := objects.at(i); maximal[i] && len(own) == 1 {
			if row := c.k.rows(c.r)[own[0]]; c.supportOf(row, 1) >= c.wanted {
				intents = append(intents, row)
			}
		}
	}
	return intents
}

// emptyConcept returns the concept that has no objects in the search, if that exists and is wanted. In the
// context it is the bottom or, after a dual search, the top.
func (c *conceptSearch) emptyConcept() (intent Set, support int, ok bool) {
	if c.dual {
		support = c.k.width()
	} else {
		intent = span(0, c.k.width())
	}
	hasEverything := func(row Set) bool { return row.Len() == c.k.width() }
	return intent, support, support >= c.wanted && !slices.ContainsFunc(c.k.rows(c.r), hasEverything)
}

// favoursDual reports whether it is quicker to search with objects and attributes swapped. That is so
// where attributes are many more than objects, unless pruning by support, which is then lost, would
// save much. It saves little if any minSupport objects are likely to share an attribute.
func favoursDual(r *run, k incidence, minSupport int) bool {
	if searchDual != nil {
		return *searchDual
	}
	const fewObjects = 20 // so few that all their subsets can be visited
	objects := k.height()
	manyAttributes := max(2*objects, wordBits)
	if k.width() <= manyAttributes {
		return false
	}
	frequent := 0
	shared := 0.0 // the expected number of attributes that minSupport random objects share
	for _, column := range k.columns(r) {
		if column.Len() >= max(minSupport, 1) {
			frequent++
			shared += math.Pow(float64(column.Len())/float64(objects), float64(minSupport))
		}
	}
	prunesLittle := minSupport <= 1 || objects <= fewObjects || shared >= 1 && 2*minSupport <= objects
	return frequent > manyAttributes && prunesLittle
}
