package fca

import (
	"math"
	"slices"
)

// A conceptSearch is the way to all concepts of a context that have some support: a search, and the
// concepts that this leaves out.
//
// If that is quicker, the search is of the dual context. The intents that it finds are then extents,
// and it cannot prune by support.
type conceptSearch struct {
	*search
	dual   bool
	wanted int // the least support of a concept of the context
}

// lonerDensity is the number of cells for each cross from which loners are left out of a search.
var lonerDensity int64 = 16

func newConceptSearch(r *run, k incidence, minSupport int, complete bool) *conceptSearch {
	c := &conceptSearch{dual: k.favoursDual(r, minSupport), wanted: minSupport}
	if c.dual {
		k, minSupport = k.dual(), 1
	}
	if minSupport <= 1 && !complete && int64(k.height())*int64(k.width()) >= lonerDensity*k.columns(r).crosses() {
		minSupport = 2
	}
	c.search = newSearch(r, k, minSupport, complete)
	return c
}

// supportOf returns the support in the context of a concept of the search.
func (c *conceptSearch) supportOf(intent Set, support int32) int32 {
	if c.dual {
		return intent.size
	}
	return support
}

// intentOf returns the intent in the context of a concept of the search.
func (c *conceptSearch) intentOf(intent Set, support int32) Set {
	if c.dual {
		return c.k.extent(intent, int(support))
	}
	return intent
}

// loners returns the wanted concepts that have one object in the search, if it leaves them out.
// In a sparse context most extensions lead to one of them, and many to the same. They are simply
// the rows that lie in no other.
func (c *conceptSearch) loners() (intents matrix) {
	if c.minSupport == 1 || !c.dual && c.wanted > 1 {
		return nil
	}
	columns, _ := c.k.columns(c.r).distinctBySize(c.r)
	rows, class := columns.transpose(c.r, c.k.height()).distinctBySize(c.r)
	maximal, objects := newInclusion(c.r, rows, len(columns)).findMaximal(), group(c.r, class, len(rows))
	for i := range rows {
		if own := objects.at(i); maximal[i] && len(own) == 1 {
			if row := c.k.rows(c.r)[own[0]]; int(c.supportOf(row, 1)) >= c.wanted {
				intents = append(intents, row)
			}
		}
	}
	return intents
}

// emptyConcept returns the concept that has no objects in the search, if that exists and is wanted.
func (c *conceptSearch) emptyConcept() (intent Set, support int, ok bool) {
	if support = c.k.width() * oneIf(c.dual); support < c.wanted || !c.k.hasEmptyExtent(c.r) {
		return Set{}, 0, false
	}
	return span(0, c.k.width()*oneIf(!c.dual)), support, true
}

// hasEmptyExtent reports whether there is a concept with no objects.
func (k incidence) hasEmptyExtent(r *run) bool {
	return !slices.ContainsFunc(k.rows(r), func(row Set) bool { return row.Len() == k.width() })
}

// searchDual, if not nil, overrides favoursDual.
var searchDual *bool

// favoursDual reports whether it is quicker to search with objects and attributes swapped. That is so
// where attributes are many more than objects, unless pruning by support, which is then lost, would
// save much. It saves little if any minSupport objects are likely to share an attribute.
func (k incidence) favoursDual(r *run, minSupport int) bool {
	if searchDual != nil {
		return *searchDual
	}
	const tiny = 20 // so few objects that all their subsets can be visited
	n, frequent, shared := k.height(), 0, 0.0
	if k.width() <= max(2*n, 64) {
		return false
	}
	for _, column := range k.columns(r) {
		if column.Len() >= max(minSupport, 1) {
			frequent++
			shared += math.Pow(float64(column.Len())/float64(n), float64(minSupport))
		}
	}
	return frequent > max(2*n, 64) && (minSupport <= 1 || n <= tiny || shared >= 1 && 2*minSupport <= n)
}
