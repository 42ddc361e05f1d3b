package fca

import (
	"math/bits"
	"slices"
	"sync/atomic"
)

// This file finds the covers of a lattice from the tree of its search, without a look at the context.
//
// Write c+m for the closure of a concept and an attribute. The lower covers of c are among the c+m:
// d is one if every attribute that d has and c lacks leads to d (Lindig, "Fast Concept Analysis").
// The search has left c+m for each open m. For the others, let c be p+j. Then c+m is (p+m)+j, and j
// is open to p+m. So a walk down the tree gets each c+m from its parent's in one step.

// findCovers returns the covers below each concept in the search, or lowest where it has none.
// They are numbered as in the order, and number gives that number for each node.
func (t *searchTree) findCovers(o *order, number []int32, lowest Set) matrix {
	covers := newMatrix(t.r, o.len())
	if len(t.blocks) == 0 {
		return covers
	}
	t.r.each("", len(t.blocks), 4, func() func(int) {
		s := &stepResolver{searchTree: t, memo: make([]stepMemo, min(len(t.blocks), 32)*blockSize)}
		return func(done int) { s.resolveBlock(t.blocks[len(t.blocks)-1-done]) }
	})
	explore(t.r, "covers", func(w *walker[*coverFinder]) *coverFinder {
		t.r.reserve(4 * int64(len(number)+len(t.ranked)))
		f := &coverFinder{searchTree: t, walker: w, intents: o.intents, number: number, covers: covers, lowest: lowest,
			arena: t.r.arena(), lacking: make([]int32, len(number)), childAt: make([]int32, len(t.ranked))}
		for id := range f.lacking {
			f.lacking[id] = t.node(int32(id)).attributes
		}
		return f
	}, func(f *coverFinder) { f.enter(t.node(0), nil) })
	return covers
}

// A stepResolver finds the targets of the steps that the search refused. If c+m has the witness w,
// it is (c+w)+m. Workers may resolve the same step at once, with the same result.
type stepResolver struct {
	*searchTree
	memo []stepMemo
}

type stepMemo struct{ from, rank, to int32 }

func (s *stepResolver) resolveBlock(block *treeBlock) {
	for i := blockSize - 1; i >= 0; i-- {
		n := &block.nodes[i]
		for steps, at := n.allSteps(), n.stepCount-1; at >= 0; at-- {
			s.target(n, &steps[at])
		}
	}
}

func (s *stepResolver) target(n *treeNode, step *treeStep) int32 {
	target := atomic.LoadInt32(&step.target)
	if target < 0 {
		target = s.add(s.add(n.id, ^target), step.rank)
		atomic.StoreInt32(&step.target, target)
	}
	return target
}

// add returns id+rank, which must have enough support.
func (s *stepResolver) add(id, rank int32) int32 {
	n := s.node(id)
	if rank == n.core || n.low>>uint32(rank)&1 != 0 {
		return id
	}
	if rank < n.core {
		steps := n.allSteps()
		for len(steps) > 1 {
			if half := len(steps) / 2; steps[half].rank <= rank {
				steps = steps[half:]
			} else {
				steps = steps[:half]
			}
		}
		if len(steps) == 0 || steps[0].rank != rank {
			return id // it has the attribute already
		}
		return s.target(n, &steps[0])
	}
	memo := &s.memo[uint64(uint32(id)*0x9e3779b1+uint32(rank)*0x85ebca6b)*uint64(len(s.memo))>>32]
	if memo.from != id || memo.rank != rank {
		to := s.add(s.add(s.parent(id), rank), n.core)
		*memo = stepMemo{id, rank, to}
	}
	return memo.to
}

// A coverFinder is one worker of the walk down the tree.
type coverFinder struct {
	*searchTree
	walker  *walker[*coverFinder]
	intents matrix // by number
	number  []int32
	covers  matrix
	lowest  Set
	arena   *arena
	lacking []int32 // for each node, the size of its intent, less the steps that have been seen to lead to it
	childAt []int32 // for each rank, one more than the place of the child that it makes, or 0
	list    []int32
	targets []treeNode
	touched int32
	free    []*coverNode
}

// A coverNode is a concept's children in the tree, and the steps from each by closed-off attributes.
type coverNode struct {
	children []*treeNode
	steps    [][]treeStep
	low      uint64 // the children's cores that are below 64
}

func (c *coverNode) visit(f *coverFinder, i int) { f.enter(c.children[i], c.steps[i]) }

// enter finds the covers of a concept and of all below it in the tree.
func (f *coverFinder) enter(n *treeNode, closedOff []treeStep) {
	open := n.allSteps()
	f.walker.fuel -= 8 + 4*(len(open)+len(closedOff))
	f.keepCovers(n, open, closedOff)
	if len(open) == 0 {
		return
	}
	c := takeFrom(&f.free)
	c.children, c.low = c.children[:0], 0
	for _, step := range open {
		if child := f.node(step.target); child.core == step.rank && f.parent(step.target) == n.id {
			c.children, c.low = append(c.children, child), c.low|1<<uint32(step.rank)
			f.childAt[step.rank] = int32(len(c.children))
		}
	}
	c.steps = resize(f.r, c.steps, len(c.children))
	for i := range c.steps {
		c.steps[i] = c.steps[i][:0]
	}
	if len(c.children) > 0 {
		f.handDown(c, n, open)
		f.handDown(c, n, closedOff)
	}
	for _, child := range c.children {
		f.childAt[child.core] = 0
	}
	if !f.walker.walk(c, 0, len(c.children)) {
		f.free = append(f.free, c)
	}
}

// handDown turns steps n+m into steps (n+j)+m, for the children n+j to which m is closed off.
func (f *coverFinder) handDown(c *coverNode, n *treeNode, steps []treeStep) {
	// The targets lie all over memory. Loops that do nothing else fetch many of them at once.
	f.targets = resize(f.r, f.targets, len(steps))
	targets := f.targets
	for at, step := range steps {
		targets[at] = *f.node(step.target)
	}
	for at := range targets {
		if first := targets[at].steps; first != nil {
			f.touched += first.rank
		}
	}
	lastCore := c.children[len(c.children)-1].core
	for at, step := range steps {
		q, limit := &targets[at], min(step.rank-1, lastCore)
		for _, next := range q.allSteps() {
			if next.rank > limit {
				break
			}
			f.hand(c, next.rank, step.rank, next.target)
		}
		// Where n+m has j already, it stays.
		for x := q.low & c.low & (1<<uint32(step.rank) - 1); x != 0; x &= x - 1 {
			f.hand(c, int32(bits.TrailingZeros64(x)), step.rank, q.id)
		}
		if limit >= 64 && int(q.attributes-n.attributes) > bits.OnesCount64(q.low&^n.low)+1 {
			f.handHigh(c, step, limit)
		}
	}
}

// hand gives a step to the child made by rank j, if there is one.
func (f *coverFinder) hand(c *coverNode, j, rank, target int32) {
	if at := f.childAt[j]; at > 0 {
		c.steps[at-1] = append(c.steps[at-1], treeStep{rank, target})
	}
}

// handHigh hands on a step as it is, to the children whose core is in its target and from 64 to limit.
func (f *coverFinder) handHigh(c *coverNode, step treeStep, limit int32) {
	var intent Set
	if block := f.blocks[step.target>>blockBits]; block.conceptBlock != nil {
		intent = block.intents[step.target&(blockSize-1)]
	} else {
		intent = f.intents[f.number[step.target]]
	}
	if intent.dense && len(c.children) < intent.Len() {
		for _, child := range slices.Backward(c.children) {
			if child.core < 64 {
				break
			} else if child.core <= limit && intent.has(f.ranked[child.core]) {
				f.hand(c, child.core, step.rank, step.target)
			}
		}
		return
	}
	for _, m := range intent.membersIn(&f.list) {
		if j := f.ranks[m]; 64 <= j && j <= limit {
			f.hand(c, j, step.rank, step.target)
		}
	}
}

func (f *coverFinder) keepCovers(n *treeNode, open, closedOff []treeStep) {
	if f.number[n.id] < 0 {
		return
	}
	f.list = resize(f.r, f.list, len(open)+len(closedOff))
	lacking, list, count := f.lacking, f.list, 0
	for _, steps := range [...][]treeStep{open, closedOff} {
		for _, step := range steps {
			lacking[step.target]--
			list[count] = step.target
			count += oneIf(lacking[step.target] == n.attributes)
		}
	}
	for _, steps := range [...][]treeStep{open, closedOff} {
		for _, step := range steps {
			lacking[step.target]++
		}
	}
	covers := f.lowest
	if count > 0 {
		covers = f.arena.copyList(f.arena.sort(translate(list[:count], f.number), len(f.covers)))
	}
	f.covers[f.number[n.id]] = covers
}
