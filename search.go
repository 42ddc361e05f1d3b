package fca

import (
	"math"
)

// This file and its companions find all concepts that have some support, by Close-by-One
// (Kuznetsov), with the occurrence deliver and row merging of LCM (Uno, Kiyomi and Arimura) and the
// inherited failures of FCbO (Outrata and Vychodil).
//
// Attributes are ranked by falling support. A concept that was reached by adding attribute j is
// extended by each attribute before j, which are open to it. The others are closed off: if the
// closure of an extension brings in one that comes after the attribute added, then that is the
// witness that the same concept is reached elsewhere. So each is found once, and rare attributes,
// which leave few rows, have the most to do below them.
//
// A node of the search carries the rows of its extent. They are lists as long as the attributes are
// many and thinly spread (search_wide.go), and bit vectors from there on (search_narrow.go).

// A search is one enumeration of concepts.
type search struct {
	r          *run
	k          incidence
	minSupport int32   // at least 1: the concept with no objects is left to the caller
	complete   bool    // the visitors must hear of every refused extension, even where that can be foreseen
	ranked     []int32 // the attributes that have minSupport, by rank
}

// A visitor is told what one worker finds.
type visitor interface {
	// found is told of a concept: extension number slot of its parent, by attribute j, which added
	// some attributes in all. It may change added. The top has the zero label as its parent.
	found(parent label, slot int, j int32, added []int32, support int32) label

	// opened is told how many extensions a concept has, before any of them. Only a complete search calls it.
	opened(concept label, extensions int)

	// refused is told of an extension that is found elsewhere. Only a complete search calls it.
	refused(parent label, slot int, j, witness int32)
}

// A label is what a visitor wants to be reminded of about a concept.
type label struct {
	intent Set
	node   *treeNode
}

// A searcher is one worker of a search.
type searcher struct {
	*search
	*walker[*searcher]
	r       *run
	visitor visitor // nil if concepts are only counted
	added   []int32 // has room for all attributes
	wide    wideScratch
	narrow  [len(vectorWords)]any // a *narrowScratch for each width in use
}

func newSearch(r *run, k incidence, minSupport int, complete bool) *search {
	s := &search{r: r, k: k, complete: complete, minSupport: int32(min(max(minSupport, 1), math.MaxInt32))}
	columns := k.columns(r)
	lacks := make([]int32, len(columns))
	for m, column := range columns {
		if lacks[m] = -1; column.size >= s.minSupport {
			lacks[m] = int32(k.height()) - column.size
		}
	}
	s.ranked = group(r, lacks, k.height()).items
	return s
}

// rankedRows returns the distinct rows over the ranks, and how many objects have each. They are
// sorted, so that those that agree on the first ranks stand together, here and in every node below.
func (s *search) rankedRows() (rows matrix, weights []int32) {
	rows = s.k.columns(s.r).pick(s.r, s.ranked).transpose(s.r, s.k.height())
	firsts, class := rows.distinct(s.r)
	rows, weights = rows.pick(s.r, firsts), make([]int32, len(firsts))
	order := rows.sortBy(s.r, weights, len(s.ranked))
	for _, c := range class {
		weights[c]++
	}
	return rows.pick(s.r, order), pick(weights, order)
}

// run carries out the search, with a visitor for each worker unless newVisitor is nil.
// It returns the number of concepts or, with visitors, what they counted.
func (s *search) run(newVisitor func(*walker[*searcher]) visitor) int64 {
	if s.k.height() < int(s.minSupport) {
		return 0
	}
	all := newWideRoot(s)
	return explore(s.r, "concepts", func(w *walker[*searcher]) *searcher {
		worker := &searcher{search: s, walker: w, r: s.r, added: make([]int32, 0, len(s.ranked))}
		if newVisitor != nil {
			worker.visitor = newVisitor(w)
		}
		return worker
	}, func(worker *searcher) { all.extend(worker, sequence(0, len(all.weights)), int32(len(s.ranked))) })
}
