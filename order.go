package fca

import "sync"

// An order is what an engine makes of a context: some of its concepts and the covers between them,
// numbered by falling support and then by intent.
type order struct {
	intents     matrix
	support     []int32
	parents     lists
	ofObject    []int32 // the concept that introduces each object, or -1
	ofAttribute []int32

	// These follow from the above, and are made on first use.
	children, objects, attributes func() *lists
}

// newOrder numbers concepts that come in any order, given their children. Attributes are below width.
func newOrder(r *run, intents matrix, width int, support []int32, children [][]int32, ofObject, ofAttribute []int32) *order {
	n := len(intents)
	sorted := intents.sortBy(r, support, width)
	number := positions(sorted, n)
	renumber := func(concepts []int32) []int32 {
		for at, c := range concepts {
			if c >= 0 {
				concepts[at] = number[c]
			}
		}
		return concepts
	}
	r.each("", n, 256, func() func(int) { return func(c int) { renumber(children[c]) } })
	o := &order{
		intents:     intents.pick(r, sorted),
		support:     pick(support, sorted),
		parents:     invert(r, n, n, func(c int) []int32 { return children[sorted[c]] }),
		ofObject:    renumber(ofObject),
		ofAttribute: renumber(ofAttribute),
	}
	o.children = lazyLists(func(r *run) lists { return invert(r, n, n, o.parents.at) })
	o.objects = lazyLists(func(r *run) lists { return group(r, o.ofObject, n) })
	o.attributes = lazyLists(func(r *run) lists { return group(r, o.ofAttribute, n) })
	return o
}

func lazyLists(build func(*run) lists) func() *lists {
	return sync.OnceValue(func() *lists {
		l := build(unbounded())
		return &l
	})
}

func (o *order) len() int { return len(o.support) }

// extent returns the objects of concept c, in the context that the order was made of.
func (o *order) extent(k incidence, c int) Set {
	if own := o.objects().at(c); len(own) == int(o.support[c]) {
		return setOfList(own)
	}
	if own := o.attributes().at(c); len(own) > 0 {
		return k.columns(nil)[own[0]]
	}
	return k.extent(o.intents[c], int(o.support[c]))
}

// bytes returns the memory that the order takes once all its parts are made.
func (o *order) bytes() int64 {
	return o.intents.bytes() + 20*int64(o.len()) + 2*o.parents.bytes() + 8*int64(len(o.ofObject)+len(o.ofAttribute))
}
