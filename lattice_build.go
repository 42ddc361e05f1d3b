package fca

import (
	"slices"
	"sync"
	"unsafe"
)

// This file records the tree of a concept search, and turns it into an order.

// A latticeNode is a concept in the tree of the search.
type latticeNode struct {
	intent  Set
	steps   []latticeStep // one for each open attribute that leaves enough support, by rank
	id      int32
	parent  int32
	core    int32 // the rank of the attribute that was added to the parent
	support int32
}

// A latticeStep leads from a concept to the closure of its intent and one more attribute.
type latticeStep struct {
	rank   int32
	target int32 // a node's id; until that is known, the complement of a witness's rank
}

// Nodes are made in blocks, each by one worker, whose last block may not be full.
const (
	nodeBlockBits = 7
	nodeBlock     = 1 << nodeBlockBits
)

// A searchTree holds all concepts of a complete search. The top has id 0.
type searchTree struct {
	*conceptSearch
	blocks []*[nodeBlock]latticeNode
	adding sync.Mutex
}

func (t *searchTree) node(id int32) *latticeNode {
	return &t.blocks[id>>nodeBlockBits][id&(nodeBlock-1)]
}

// bytesPerConcept is what building an order takes for each concept, at the least, beyond its node.
const bytesPerConcept = 100

// A treeVisitor adds to a searchTree.
type treeVisitor struct {
	*searchTree
	walker *walker[*searcher]
	arena  *arena
	steps  slab[latticeStep]
	free   []latticeNode // of the present block
	nextID int32
}

func (v *treeVisitor) found(parent label, slot int, j int32, added []int32, support int32) label {
	if len(v.free) == 0 {
		v.newBlock()
	}
	n := &v.free[0]
	*n = latticeNode{intent: v.intent(v.arena, parent, added), id: v.nextID, core: j, support: support}
	v.free, v.nextID = v.free[1:], v.nextID+1
	if parent.node != nil {
		n.parent, parent.node.steps[slot] = parent.node.id, latticeStep{j, n.id}
	}
	v.walker.count += int64(oneIf(int(v.supportOf(n.intent, support)) >= v.wanted))
	return label{n.intent, n}
}

func (v *treeVisitor) newBlock() {
	v.r.reserve(nodeBlock * (int64(unsafe.Sizeof(latticeNode{})) + bytesPerConcept))
	block := new([nodeBlock]latticeNode)
	v.adding.Lock()
	defer v.adding.Unlock()
	if len(v.blocks) == maxIndex/nodeBlock {
		v.r.failLimit("there are more than 2³¹ concepts")
	}
	v.free, v.nextID, v.blocks = block[:], int32(len(v.blocks)*nodeBlock), append(v.blocks, block)
}

func (v *treeVisitor) opened(concept label, extensions int) {
	concept.node.steps = v.steps.take(extensions, v.arena.charge)
}

func (v *treeVisitor) refused(parent label, slot int, j, witness int32) {
	parent.node.steps[slot] = latticeStep{j, ^witness}
}

// buildLattice returns the order of the concepts that have at least minSupport objects.
func buildLattice(r *run, k incidence, minSupport int) *order {
	defer func(advice string) { r.advice = advice }(r.advice)
	r.advice = "try an Iceberg with a higher support, the AOC-poset, or the stream Context.Concepts"

	t := &searchTree{conceptSearch: newConceptSearch(r, k, minSupport)}
	t.complete = true
	n := int(t.run(func(w *walker[*searcher]) visitor { return &treeVisitor{searchTree: t, walker: w, arena: r.arena()} }))
	lastIntent, lastSupport, hasLast := t.leftOut()
	r.admit(int64(n+oneIf(hasLast)), "concepts")
	r.reserve(-int64(len(t.blocks)) * nodeBlock * (bytesPerConcept - 60)) // the rest is counted as it is made

	// Number the wanted nodes from 0. The concept that the search left out comes after them.
	index, next := make([]int32, len(t.blocks)*nodeBlock), int32(0)
	for id := range index {
		r.tick(id)
		if node := t.node(int32(id)); node.support > 0 && int(t.supportOf(node.intent, node.support)) >= minSupport {
			index[id], next = next, next+1
		} else {
			index[id] = -1
		}
	}
	covers := t.findCovers(index, n+oneIf(hasLast))
	intents, support := make(matrix, len(covers)), make([]int32, len(covers))
	r.each("", len(index), 1024, func() func(int) {
		return func(id int) {
			if c, node := index[id], t.node(int32(id)); c >= 0 {
				intents[c], support[c] = t.intentOf(node.intent, node.support), t.supportOf(node.intent, node.support)
				if t.dual {
					r.reserve(intents[c].bytes())
				}
				if hasLast && len(covers[c]) == 0 {
					covers[c] = []int32{int32(n)}
				}
			}
		}
	})
	if hasLast {
		intents[n], support[n] = lastIntent, int32(lastSupport)
	}
	o, _ := newOrder(r, intents, k.width(), support, covers, t.dual)
	o.label(func() []int32 { return o.intents.find(k.rows(nil)) }, func() []int32 { return firstHolders(o.intents, k.width()) })
	return o
}

// firstHolders returns the first intent that has each attribute, or -1.
// In a lattice or an iceberg, its concept introduces the attribute.
func firstHolders(intents matrix, width int) []int32 {
	first, seen, list := slices.Repeat([]int32{-1}, width), make([]uint64, wordsFor(width)), []int32(nil)
	for c, intent := range intents {
		if words := intent.words(); words != nil && firstExcess(words, seen) == len(words) {
			continue
		}
		for _, m := range intent.membersIn(&list) {
			if !hasBit(seen, m) {
				first[m] = int32(c)
				setBit(seen, m)
			}
		}
	}
	return first
}
