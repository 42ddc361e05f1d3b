package fca

import (
	"cmp"
	"slices"
	"sync"
)

// targets are the extents of one context that relational attributes are made of.
//
// They come by falling size and then in the order of Set.compare. Were they in the order of their
// concepts, which depends on the attributes, concepts of equal support could swap at every step.
type targets struct {
	extents matrix
	born    []int32       // for each extent, the step since which it has been offered
	above   func() matrix // for each extent, itself and those that include it, counted from the last
}

func newTargets(extents matrix, born []int32, objects int) *targets {
	return &targets{extents, born, sync.OnceValue(func() matrix {
		rising := slices.Clone(extents)
		slices.Reverse(rising)
		return newInclusion(unbounded(), rising, objects).findAbove("")
	})}
}

// A home is the latest step that had an extent, and the number of its concept there.
type home struct{ step, concept int32 }

// An offer is the targets of a context after some step, and their homes.
type offer struct {
	*targets
	homes []home
}

// renew returns the offer after a step that built l, and the homes that the old targets have now.
// The targets stay the same value as long as their extents do. The old offer is nil at step 0.
func (old *offer) renew(r *run, l *layer, step int, cumulative bool) (*offer, []home) {
	first := old == nil
	if first {
		old = &offer{targets: &targets{}}
	}
	fresh, homes := l.sortedExtents(r), slices.Clone(old.homes)
	next := offer{targets: &targets{}}
	add := func(extent Set, born int32, h home) {
		next.extents, next.born, next.homes = append(next.extents, extent), append(next.born, born), append(next.homes, h)
	}
	changed := first
	for i, j := 0, 0; i < len(old.extents) || j < len(fresh); {
		r.tick(i + j)
		side := oneIf(i == len(old.extents)) - oneIf(j == len(fresh))
		if side == 0 {
			if side = cmp.Compare(fresh[j].Len(), old.extents[i].Len()); side == 0 {
				side = old.extents[i].compare(fresh[j])
			}
		}
		switch {
		case side == 0:
			homes[i] = home{int32(step), l.concepts[j]}
			add(old.extents[i], old.born[i], homes[i])
			i, j = i+1, j+1
		case side > 0:
			add(fresh[j], int32(step), home{int32(step), l.concepts[j]})
			j, changed = j+1, true
		case cumulative:
			add(old.extents[i], old.born[i], homes[i])
			i++
		default:
			i, changed = i+1, true
		}
	}
	if !changed {
		return &offer{old.targets, next.homes}, homes
	}
	return &offer{newTargets(next.extents, next.born, l.crosses.height()), next.homes}, homes
}
