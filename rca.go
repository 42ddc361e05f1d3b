package fca

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// This file runs Relational Concept Analysis, after Dolques, Le Ber and Huchard, "AOC-posets: a
// scalable alternative to Concept Lattices for Relational Concept Analysis" (CLA 2013).
//
// A step depends only on the extents that the targets of relations had one step earlier. So a
// context is rebuilt only when those have changed, and a run that shows the same extents twice
// repeats itself from there on.

// ErrOscillates is wrapped by the error of an analysis that repeats itself without settling.
// That takes relations that form a cycle, and does not happen with [RCF.Cumulative].
var ErrOscillates = errors.New("the analysis oscillates")

// Run carries out Relational Concept Analysis and returns its last step.
//
// Step 0 builds the structure of each context. Each later step takes the original context, adds an
// attribute for each relation that leaves it, each quantifier of that relation and each concept
// that its target had one step earlier, and builds the structure again. The analysis has settled
// when every context has the same extents as one step earlier.
//
// If they are those of an older step, the error wraps [ErrOscillates]. If Options.MaxSteps comes
// first, it wraps [ErrLimit]. In these two cases the last step is returned too.
func (f *RCF) Run(ctx context.Context, opts *Options) (*Step, error) {
	var last *Step
	_, err := execute(ctx, opts, func(r *run) *Step {
		analyse(r, *f, func(s *Step, isLast bool) bool {
			if isLast {
				last = s
			}
			return true
		})
		return last
	})
	return last, err
}

// Steps yields each step of the analysis that [RCF.Run] describes, from step 0 to the last.
// After the loop, the function returns the error that Run would, or nil if the loop was left early.
func (f *RCF) Steps(ctx context.Context, opts *Options) (iter.Seq[*Step], func() error) {
	family := *f
	return stream(ctx, opts, func(r *run, yield func(*Step) bool) {
		analyse(r, family, func(s *Step, _ bool) bool { return yield(s) })
	})
}

// An analysis is the state of a run between its steps. Its slices are indexed like the members.
type analysis struct {
	r       *run
	family  *RCF
	layers  []*layer
	offers  []*offer // what the next step makes attributes of; nil where no one needs to know
	history map[[sha256.Size]byte]int
}

// analyse shows visit each step, until that returns false or the run ends.
func analyse(r *run, family RCF, visit func(s *Step, last bool) bool) {
	n := len(family.members)
	a := &analysis{r: r, family: &family, layers: make([]*layer, n), offers: make([]*offer, n)}
	if !family.Cumulative && family.cyclic() {
		a.history = map[[sha256.Size]byte]int{}
	}
	for index := 0; ; index++ {
		r.check()
		r.progress("relational steps", index, 0)
		s, settled := a.step(index)
		var err error
		if !settled {
			if s.period = a.period(index); s.period > 0 {
				err = fmt.Errorf("fca: %w with period %d: step %d has the extents of step %d; with RCF.Cumulative it would end",
					ErrOscillates, s.period, index, index-s.period)
			} else if index == r.MaxSteps {
				err = fmt.Errorf("fca: %w: the analysis has not settled by step %d (Options.MaxSteps)", ErrLimit, index)
			}
		}
		if !visit(s, settled || err != nil) || settled {
			return
		}
		if err != nil {
			r.fail(err)
		}
	}
}

// step builds the next step, and reports whether the analysis has settled with it.
func (a *analysis) step(index int) (s *Step, settled bool) {
	before := a.layers
	a.layers = slices.Clone(before)
	for i := range a.layers {
		if blocks := a.blocks(i); index == 0 || !slices.EqualFunc(blocks, before[i].blocks, block.sameAttributes) {
			held := a.r.held.Load()
			a.layers[i] = newLayer(a.r, a.family.members[i], blocks)
			a.r.hold(held + a.layers[i].bytes)
		}
	}

	settled = index > 0
	homes := make([][]home, len(a.layers))
	for i, l := range a.layers {
		isTarget := slices.ContainsFunc(a.family.relations, func(rel relation) bool { return rel.to == i })
		if isTarget || a.family.Cumulative && len(a.family.Relations(l.name)) > 0 {
			old := a.offers[i]
			a.offers[i], homes[i] = old.renew(a.r, l, index, a.family.Cumulative)
			settled = settled && a.offers[i].targets == old.targets
		} else {
			settled = settled && l.sameExtents(a.r, before[i])
		}
	}
	a.r.hold(a.bytes())
	return newStep(a.family, index, a.layers, homes), settled
}

// blocks returns the relational attributes that member i gets from the present offers.
func (a *analysis) blocks(i int) (blocks []block) {
	first := a.family.members[i].context.attributes.n
	for at := range a.family.relations {
		if rel := &a.family.relations[at]; rel.from == i && a.offers[rel.to] != nil {
			for _, q := range rel.quantifiers {
				b := block{rel, q, a.offers[rel.to].targets, first}
				blocks, first = append(blocks, b), b.end()
			}
		}
	}
	return blocks
}

// period returns how many steps ago the extents were the same as now, or 0 if they never were.
// It remembers each step by the SHA-256 digest of its extents.
func (a *analysis) period(index int) int {
	if a.history == nil {
		return 0
	}
	h := sha256.New()
	for _, l := range a.layers {
		h.Write(l.digest(a.r))
	}
	state := [sha256.Size]byte(h.Sum(nil))
	if earlier, found := a.history[state]; found {
		return index - earlier
	}
	a.history[state] = index
	return 0
}

func (a *analysis) bytes() int64 {
	n := 2 * sha256.Size * int64(len(a.history))
	for i, l := range a.layers {
		if n += l.bytes; a.offers[i] != nil && a.family.Cumulative {
			n += a.offers[i].extents.bytes()
		}
	}
	return n
}
