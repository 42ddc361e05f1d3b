package fca

import (
	"slices"
	"sync/atomic"
)

// This file finds the covers of a lattice from the tree of its search, without a look at the context.
//
// Write c+m for the closure of a concept and an attribute. The lower covers of c are among the c+m:
// d is one if every attribute that d has and c lacks leads to d (Lindig, "Fast Concept Analysis").
// The search has left c+m for each open m. For the others, let c be p+j. Then c+m is (p+m)+j, and j
// is open to p+m. So a walk down the tree gets each c+m from its parent's in one step.

// findCovers returns the lower covers of each of n concepts. The index gives their numbers by node.
func (t *searchTree) findCovers(index []int32, n int) [][]int32 {
	covers := make([][]int32, n)
	if len(t.blocks) == 0 {
		return covers
	}
	t.r.each("", len(t.blocks), 4, func() func(int) {
		resolver := &stepResolver{searchTree: t, memo: make([]stepMemo, min(len(t.blocks), 32)*nodeBlock)}
		return func(done int) { resolver.resolveBlock(t.blocks[len(t.blocks)-1-done]) }
	})
	sizes, ranks := make([]int32, len(index)), positions(t.ranked, t.k.width())
	for id := range sizes {
		sizes[id] = t.node(int32(id)).intent.size
	}
	explore(t.r, "covers", func(w *walker[*coverFinder]) *coverFinder {
		t.r.reserve(4 * int64(len(sizes)+len(t.ranked)))
		return &coverFinder{searchTree: t, walker: w, index: index, ranks: ranks, covers: covers, arena: t.r.arena(),
			lacking: slices.Clone(sizes), childAt: make([]int32, len(t.ranked))}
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

func (s *stepResolver) resolveBlock(block *[nodeBlock]latticeNode) {
	for i := nodeBlock - 1; i >= 0; i-- {
		for n, at := &block[i], len(block[i].steps)-1; at >= 0; at-- {
			s.target(n, &n.steps[at])
		}
	}
}

func (s *stepResolver) target(n *latticeNode, step *latticeStep) int32 {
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
	if rank < n.core {
		lo, hi := 0, len(n.steps)
		for lo < hi {
			if mid := int(uint(lo+hi) / 2); n.steps[mid].rank < rank {
				lo = mid + 1
			} else {
				hi = mid
			}
		}
		if lo == len(n.steps) || n.steps[lo].rank != rank {
			return id // it has the attribute already
		}
		return s.target(n, &n.steps[lo])
	}
	if rank == n.core {
		return id
	}
	memo := &s.memo[uint64(uint32(id)*0x9e3779b1+uint32(rank)*0x85ebca6b)*uint64(len(s.memo))>>32]
	if memo.from != id || memo.rank != rank {
		to := s.add(s.add(n.parent, rank), n.core)
		*memo = stepMemo{id, rank, to}
	}
	return memo.to
}

// A coverFinder is one worker of the walk down the tree.
type coverFinder struct {
	*searchTree
	walker  *walker[*coverFinder]
	index   []int32
	ranks   []int32 // of each attribute
	covers  [][]int32
	arena   *arena
	lacking []int32 // for each node, the size of its intent, less the steps that have been seen to lead to it
	childAt []int32 // for each rank, one more than the place of the child that it makes, or 0
	list    []int32
	free    []*coverNode
}

// A coverNode is a concept's children in the tree, and the steps from each by closed-off attributes.
type coverNode struct {
	children []*latticeNode
	steps    [][]latticeStep
}

func (c *coverNode) visit(f *coverFinder, i int) { f.enter(c.children[i], c.steps[i]) }

// enter finds the covers of a concept and of all below it in the tree.
func (f *coverFinder) enter(n *latticeNode, closedOff []latticeStep) {
	f.walker.fuel -= 8 + 4*(len(n.steps)+len(closedOff))
	f.keepCovers(n, closedOff)
	if len(n.steps) == 0 {
		return
	}
	c := takeFrom(&f.free)
	c.children = c.children[:0]
	for _, step := range n.steps {
		if child := f.node(step.target); child.parent == n.id && child.core == step.rank {
			c.children = append(c.children, child)
			f.childAt[step.rank] = int32(len(c.children))
		}
	}
	c.steps = resize(f.r, c.steps, len(c.children))
	for i := range c.steps {
		c.steps[i] = c.steps[i][:0]
	}
	if len(c.children) > 0 {
		f.handDown(c, n, n.steps)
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
func (f *coverFinder) handDown(c *coverNode, n *latticeNode, steps []latticeStep) {
	for _, step := range steps {
		if step.rank <= c.children[0].core {
			continue
		}
		hand := func(rank, target int32) {
			if at := f.childAt[rank]; at > 0 && rank < step.rank {
				c.steps[at-1] = append(c.steps[at-1], latticeStep{step.rank, target})
			}
		}
		q := f.node(step.target)
		for _, next := range q.steps {
			if next.rank >= n.core {
				break
			}
			hand(next.rank, next.target)
		}
		// Where n+m has j already, it stays.
		if q.intent.size == n.intent.size+1 {
			continue
		} else if len(c.children) <= q.intent.Len() {
			for _, child := range c.children {
				if q.intent.has(f.ranked[child.core]) {
					hand(child.core, q.id)
				}
			}
		} else {
			for m := range q.intent.All() {
				hand(f.ranks[m], q.id)
			}
		}
	}
}

func (f *coverFinder) keepCovers(n *latticeNode, closedOff []latticeStep) {
	if f.index[n.id] < 0 {
		return
	}
	f.list = resize(f.r, f.list, len(n.steps)+len(closedOff))
	lacking, list, count := f.lacking, f.list, 0
	for _, steps := range [...][]latticeStep{n.steps, closedOff} {
		for _, step := range steps {
			lacking[step.target]--
			list[count] = step.target
			count += oneIf(lacking[step.target] == n.intent.size)
		}
	}
	for _, steps := range [...][]latticeStep{n.steps, closedOff} {
		for _, step := range steps {
			lacking[step.target]++
		}
	}
	f.covers[f.index[n.id]] = f.arena.clone(translate(list[:count], f.index))
}
