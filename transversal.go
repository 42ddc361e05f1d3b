package fca

import (
	"context"
	"fmt"
	"iter"
	"slices"
)

// This file and its companions list minimal transversals by MMCS (Murakami and Uno, "Efficient
// algorithms for dualizing large-scale hypergraphs", 2014).
//
// The search picks an edge that is not met yet, and branches on its candidates: the vertices that may
// still be chosen. A branch rules out the vertices of the later ones, so nothing is found twice.
// Each chosen vertex must keep a critical edge, one that no other chosen vertex meets.

// An Enumerator lists the minimal transversals of a hypergraph, as [MinimalTransversals] does: each
// once, in any order. Set [Options].Transversals to have the library use one of your own. It may be
// called concurrently unless Options.Workers is 1, and should stop soon after ctx is cancelled.
type Enumerator func(ctx context.Context, edges []Set, opts *Options) (iter.Seq[Set], func() error)

// MinimalTransversals yields each set of vertices that meets every edge and has no proper subset that
// does. With no edges that is the empty set; with an empty edge there is none. Its memory follows the
// edges, not the number of results. Their order is the same on every run only with one worker.
// A search that must branch more than 200,000 times for one transversal fails with [ErrLimit].
//
// It is the default [Enumerator], and does not itself use Options.Transversals.
func MinimalTransversals(ctx context.Context, edges []Set, opts *Options) (iter.Seq[Set], func() error) {
	return stream(ctx, opts, func(r *run, yield func(Set) bool) { listTransversals(r, edges, nil, yield) })
}

// A hypergraph has distinct edges, by rising size, over vertices that are numbered by rising degree.
type hypergraph struct {
	r        *run
	edges    matrix
	holders  matrix  // for each vertex, the edges that have it; only the sparse search needs them
	hosts    matrix  // if not nil, only transversals that lie in one of these are needed
	vertices []int32 // as the caller numbers them
	results  *delivery[Set]
}

// transversalWidth returns the place in vectorWords of the vectors that serve a hypergraph best, or -1 if lists do.
var transversalWidth = func(h *hypergraph) int {
	width := vectorWidth(len(h.vertices))
	if width >= 0 && vectorWords[width] > 4 && h.edges.crosses() < int64(vectorWords[width])*int64(len(h.edges)) {
		return -1
	}
	return width
}

func listTransversals(r *run, edges, hosts matrix, yield func(Set) bool) {
	h := &hypergraph{r: r, results: &delivery[Set]{r: r, items: "transversals", yield: yield}}
	if len(edges) == 0 {
		h.results.deliver(Set{})
		return
	} else if slices.Contains(edges, Set{}) {
		return
	}
	edges, names := edges.compact(r)
	holders := edges.transpose(r, len(names))
	degrees := make([]int32, len(holders))
	for v, set := range holders {
		degrees[v] = set.size - 1
	}
	byDegree := group(r, degrees, len(edges)).items
	h.vertices = pick(names, byDegree)
	h.edges, _ = holders.pick(r, byDegree).transpose(r, len(edges)).distinctBySize(r)
	if hosts != nil {
		end := int(names[len(names)-1]) + 1
		for _, host := range hosts {
			end = max(end, host.end())
		}
		h.hosts = hosts.pickColumns(r, end, h.vertices)
	}
	if width := transversalWidth(h); width < 0 {
		listSparse(h)
	} else {
		[...]func(*hypergraph){
			listDense[[1]uint64], listDense[[2]uint64], listDense[[3]uint64], listDense[[4]uint64],
			listDense[[8]uint64], listDense[[16]uint64], listDense[[32]uint64], listDense[[64]uint64], listDense[[128]uint64],
		}[width](h)
	}
}

// eachTransversal shows visit the minimal transversals of some edges, until it returns false.
// It uses the enumerator of the options, with so many workers. If there are hosts, it may skip
// the transversals that lie in none of them.
func (r *run) eachTransversal(edges, hosts matrix, workers int, visit func(Set) bool) {
	opts := &Options{Workers: workers, MaxBytes: max(1, r.MaxBytes-r.held.Load())}
	var transversals iter.Seq[Set]
	var failure func() error
	if r.Transversals == nil {
		transversals, failure = stream(r.ctx, opts, func(inner *run, yield func(Set) bool) {
			inner.outer = r
			listTransversals(inner, edges, hosts, yield)
		})
	} else {
		transversals, failure = r.Transversals(r.ctx, edges, opts)
	}
	// An abort must not pass through the enumerator, which might take it for its own.
	var aborted *abort
	for t := range transversals {
		more := false
		if aborted = attempt(func() { r.check(); more = visit(t) }); !more {
			break
		}
	}
	if aborted != nil {
		r.fail(aborted.err)
	}
	if r.check(); failure() != nil && r.Transversals != nil {
		r.fail(fmt.Errorf("fca: Options.Transversals: %w", failure()))
	} else if failure() != nil {
		r.fail(failure())
	}
}
