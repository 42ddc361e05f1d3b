package fca

import "sync"

// An order is what an engine makes of a context: some of its concepts and the covers between them,
// numbered by falling support and then by intent. Its parts that are functions are made on first use.
type order struct {
	intents           matrix
	support           []int32
	parents, children func() *lists

	ofObject, ofAttribute func() []int32 // the concept that introduces each, or -1
	objects, attributes   func() *lists  // those that each concept introduces

	size int64 // in bytes, once all parts are made
}

// newOrder numbers concepts that come in any order, and also returns the number of each. It is given
// the covers below each concept or, if upward, those above. Attributes are below width.
func newOrder(r *run, intents matrix, width int, support []int32, covers [][]int32, upward bool) (*order, []int32) {
	n := len(intents)
	sorted := intents.sortBy(r, support, width)
	number := positions(sorted, n)
	r.each("", n, 256, func() func(int) { return func(c int) { translate(covers[c], number) } })
	inverse := invert(r, n, n, func(c int) []int32 { return covers[sorted[c]] })
	o := &order{
		intents:  intents.pick(r, sorted),
		support:  pick(support, sorted),
		parents:  func() *lists { return &inverse },
		children: lazyLists(func(r *run) lists { return invert(r, n, n, inverse.at) }),
		size:     intents.bytes() + 20*int64(n) + 2*inverse.bytes(),
	}
	if upward {
		o.parents, o.children = o.children, o.parents
	}
	return o, number
}

// label says how to find the concepts that introduce the objects and the attributes.
func (o *order) label(ofObject, ofAttribute func() []int32) {
	o.ofObject, o.ofAttribute = sync.OnceValue(ofObject), sync.OnceValue(ofAttribute)
	o.objects = lazyLists(func(r *run) lists { return group(r, o.ofObject(), o.len()) })
	o.attributes = lazyLists(func(r *run) lists { return group(r, o.ofAttribute(), o.len()) })
}

func lazyLists(build func(*run) lists) func() *lists {
	return sync.OnceValue(func() *lists { return new(build(unbounded())) })
}

func (o *order) len() int { return len(o.support) }

// extent returns the objects of concept c, in the context that the order was made of.
func (o *order) extent(k incidence, c int) Set {
	if own := o.objects().at(c); len(own) == int(o.support[c]) {
		return setOfList(own)
	}
	return k.extent(o.intents[c], int(o.support[c]))
}
