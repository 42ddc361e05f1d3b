package fca

import (
	"context"
	"slices"
)

// Variability is the constraints that hold among the features, or attributes, of a line of products, or
// objects. They imply all others of their kinds that hold, and none of the pairs follows from the rest.
//
// Pairs have neither core nor dead features, and name features that occur together by the first of them.
// They are sorted.
type Variability struct {
	Core     Set      // every product has these
	Dead     Set      // no product has these
	Together []Set    // groups of two or more other features that the same products have
	Requires [][2]int // every product that has the first has the second
	Excludes [][2]int // no product has both
}

// Variability returns the constraints among the attributes. Options.Limit bounds the number of pairs.
func (p *AOCPoset) Variability(ctx context.Context, opts *Options) (*Variability, error) {
	return execute(ctx, opts, func(r *run) *Variability {
		k, v := p.source.crosses, &Variability{}
		var core, dead, features []int32 // the last by rising support
		for c := range slices.Backward(p.order.support) {
			support, group := int(p.order.support[c]), p.order.attributes().at(c)
			if support == k.height() {
				core = group
			}
			if support == 0 {
				dead = group
			}
			if 0 < support && support < k.height() && len(group) > 0 {
				if features = append(features, group[0]); len(group) > 1 {
					v.Together = append(v.Together, setOfList(group))
				}
			}
		}
		v.Core, v.Dead = setOfList(core), setOfList(dead)
		slices.SortFunc(v.Together, Set.compare)

		order := newInclusion(r, k.columns(r).pick(r, features), k.height())
		order.findCovers("requires", nil)
		add := func(pairs *[][2]int, a, b int32) {
			r.admit(int64(len(v.Requires)+len(v.Excludes)+1), "constraints")
			*pairs = resize(r, *pairs, len(*pairs)+1)
			(*pairs)[len(*pairs)-1] = [2]int{int(a), int(b)}
		}
		for a, covers := range order.covers {
			for _, b := range covers {
				add(&v.Requires, features[a], features[b])
			}
		}
		eachExclusion(order, func(a, b int32) { add(&v.Excludes, min(features[a], features[b]), max(features[a], features[b])) })
		v.Requires, v.Excludes = sortPairs(r, v.Requires, k.width()), sortPairs(r, v.Excludes, k.width())
		return v
	})
}

// eachExclusion visits each pair of disjoint sets of which neither can be replaced by one that covers it.
func eachExclusion(order *inclusion, visit func(a, b int32)) {
	r, n := order.r, len(order.sets)
	meeting := newMatrix(r, n)
	r.each("", n, 16, func() func(int) {
		j := newJoiner(r, order.holders, n)
		return func(a int) { meeting[a] = j.join(order.sets[a]) }
	})
	for a := range n {
		r.check()
		r.progress("excludes", a, n)
		for b := range meeting.meet(setOfList(order.covers[a]), n, 0).Difference(meeting[a]).All() {
			if b > a && !slices.ContainsFunc(order.covers[b], func(above int32) bool { return !meeting[a].has(above) }) {
				visit(int32(a), int32(b))
			}
		}
	}
	r.progress("excludes", n, n)
}

// sortPairs sorts pairs of indexes below width in linear time.
func sortPairs(r *run, pairs [][2]int, width int) [][2]int {
	keys := resize(r, []int32(nil), len(pairs))
	for side := 1; side >= 0; side-- {
		for at, pair := range pairs {
			keys[at] = int32(pair[side])
		}
		r.reserve(bytesOf(pairs) / 2)
		pairs = pick(pairs, group(r, keys, width).items)
	}
	return pairs
}
