package fca

import "sync/atomic"

// resolveSteps finds the targets of the steps that the search refused.
func (t *searchTree) resolveSteps() {
	t.r.each("", len(t.blocks), 4, func() func(int) {
		s := &stepResolver{searchTree: t, memo: make([]stepMemo, min(len(t.blocks), 32)*blockSize)}
		return func(done int) { s.resolveBlock(t.blocks[len(t.blocks)-1-done]) }
	})
}

// A stepResolver is one worker of resolveSteps. If the closure c+m of a concept and an attribute has
// the witness w, it is (c+w)+m. Workers may resolve the same step at once, with the same result.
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
	if rank == n.core || n.low.meets(lowRank(rank)) {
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
