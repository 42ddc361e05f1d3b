package fca

import (
	"math/bits"
	"sync"
	"unsafe"
)

// This file records the tree of a complete concept search.

// A treeNode is a concept of the tree. Its id is its place in the blocks.
type treeNode struct {
	low        lowRanks  // of the intent
	steps      *treeStep // the first of its steps: one for each open attribute that leaves enough support, by rank
	stepCount  int32
	id         int32
	core       int32 // the rank of the attribute that was added to its parent
	attributes int32 // the size of the intent
}

// allSteps unpacks what is not kept as a slice only to make nodes smaller.
func (n *treeNode) allSteps() []treeStep { return unsafe.Slice(n.steps, n.stepCount) }

// lowRanks is the part of a set of ranks that lies below lowLimit. Those attributes occur most.
type lowRanks struct{ lo, hi uint64 }

const lowLimit = 128

// lowRank returns the set of one rank, or nothing if that is high.
func lowRank(rank int32) lowRanks { return lowRanks{1 << uint32(rank), 1 << uint32(rank-64)} }

func ranksBelow(rank int32) lowRanks {
	return lowRanks{1<<uint32(rank) - 1, 1<<uint32(max(rank-64, 0)) - 1}
}

func (s lowRanks) or(t lowRanks) lowRanks    { return lowRanks{s.lo | t.lo, s.hi | t.hi} }
func (s lowRanks) and(t lowRanks) lowRanks   { return lowRanks{s.lo & t.lo, s.hi & t.hi} }
func (s lowRanks) minus(t lowRanks) lowRanks { return lowRanks{s.lo &^ t.lo, s.hi &^ t.hi} }
func (s lowRanks) meets(t lowRanks) bool     { return s.lo&t.lo|s.hi&t.hi != 0 }
func (s lowRanks) count() int32              { return int32(bits.OnesCount64(s.lo) + bits.OnesCount64(s.hi)) }

// A treeStep leads from a concept to the closure of its intent and one more attribute.
type treeStep struct {
	rank   int32
	target int32 // a node's id; until that is known, the complement of a witness's rank
}

// Nodes are made in blocks, each by one worker, whose last block may not be full.
const (
	blockBits = 7
	blockSize = 1 << blockBits
)

type treeBlock struct {
	nodes   [blockSize]treeNode
	parents [blockSize]int32
	*conceptBlock
}

// A conceptBlock is dropped once its concepts are in the order. A support of 0 marks an unused place.
type conceptBlock struct {
	intents [blockSize]Set
	support [blockSize]int32
}

// A searchTree holds all concepts of a search. The top has id 0.
type searchTree struct {
	*conceptSearch
	ranks  []int32 // of each attribute
	blocks []*treeBlock
	adding sync.Mutex
}

func (t *searchTree) node(id int32) *treeNode {
	return &t.blocks[id>>blockBits].nodes[id&(blockSize-1)]
}

func (t *searchTree) parent(id int32) int32 { return t.blocks[id>>blockBits].parents[id&(blockSize-1)] }

// concept returns the intent and support of a node in the search, as long as its conceptBlock is there.
func (t *searchTree) concept(id int32) (Set, int32) {
	block := t.blocks[id>>blockBits]
	return block.intents[id&(blockSize-1)], block.support[id&(blockSize-1)]
}

// laterBytes is about what each concept will need after the search. It is counted during the search,
// so that a lattice that cannot be finished fails early.
const laterBytes = 120

// newSearchTree carries out the search. It also returns how many of the concepts are wanted.
func newSearchTree(c *conceptSearch) (t *searchTree, wanted int) {
	t = &searchTree{conceptSearch: c, ranks: positions(c.ranked, c.k.width())}
	n := t.run(func(w *walker[*searcher]) visitor { return &treeVisitor{searchTree: t, walker: w, arena: c.r.arena()} })
	c.r.reserve(-int64(len(t.blocks)) * blockSize * laterBytes)
	return t, int(n)
}

// A treeVisitor is one worker that adds to a searchTree.
type treeVisitor struct {
	*searchTree
	walker *walker[*searcher]
	arena  *arena
	steps  slab[treeStep]
	block  *treeBlock
	nextID int32
}

func (v *treeVisitor) found(parent label, slot int, j int32, added []int32, support int32) label {
	if v.nextID%blockSize == 0 {
		v.newBlock()
	}
	at := v.nextID & (blockSize - 1)
	intent, n := v.arena.extend(parent.intent, added), &v.block.nodes[at]
	n.id, n.core, n.attributes = v.nextID, int32(len(v.ranked)), intent.size
	v.block.intents[at], v.block.support[at] = intent, support
	v.nextID++
	if p := parent.node; p != nil {
		n.low, n.core, v.block.parents[at] = p.low, v.ranks[j], p.id
		p.allSteps()[slot] = treeStep{n.core, n.id}
	}
	for _, m := range added {
		n.low = n.low.or(lowRank(v.ranks[m]))
	}
	v.walker.count += int64(oneIf(int(v.supportOf(intent, support)) >= v.wanted))
	return label{intent, n}
}

func (v *treeVisitor) newBlock() {
	v.r.reserve(int64(unsafe.Sizeof(treeBlock{})+unsafe.Sizeof(conceptBlock{})) + blockSize*laterBytes)
	v.block = &treeBlock{conceptBlock: new(conceptBlock)}
	v.adding.Lock()
	defer v.adding.Unlock()
	if len(v.blocks) == maxIndex/blockSize {
		v.r.failLimit("there are more than 2³¹ concepts")
	}
	v.nextID, v.blocks = int32(len(v.blocks)*blockSize), append(v.blocks, v.block)
}

func (v *treeVisitor) opened(concept label, extensions int) {
	if extensions > 0 {
		concept.node.steps, concept.node.stepCount = &v.steps.take(extensions, v.arena.charge)[0], int32(extensions)
	}
}

func (v *treeVisitor) refused(parent label, slot int, j, witness int32) {
	parent.node.allSteps()[slot] = treeStep{v.ranks[j], ^v.ranks[witness]}
}
