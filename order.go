package fca

import "sync"

// An order is what an engine makes of a context: some of its concepts and the covers between them,
// numbered by falling support and then by intent. Its parts that are functions are made on first use.
type order struct {
	intents           matrix
	support           []int32
	parents, children func() matrix

	ofObject, ofAttribute func() []int32 // the concept that introduces each, or -1
	objects, attributes   func() *lists  // those that each concept introduces

	size int64 // in bytes, once all parts are made
}

// newOrder numbers concepts that come in any order, and also returns the number of each. Attributes
// are below width. The engine then calls link and label.
func newOrder(r *run, intents matrix, width int, support []int32) (*order, []int32) {
	sorted := intents.sortBy(r, support, width)
	r.reserve(8 * int64(len(sorted)))
	o := &order{intents: intents.pick(r, sorted), support: pick(support, sorted), size: intents.bytes() + 20*int64(len(sorted))}
	return o, positions(sorted, len(sorted))
}

// link sets the covers: those below each concept or, if upward, those above.
func (o *order) link(covers matrix, upward bool) {
	o.children = func() matrix { return covers }
	o.parents = sync.OnceValue(func() matrix { return covers.transpose(unbounded(), len(covers)) })
	if o.size += 2 * covers.bytes(); upward {
		o.parents, o.children = o.children, o.parents
	}
}

// label says how to find the concepts that introduce the objects and the attributes.
func (o *order) label(ofObject, ofAttribute func() []int32) {
	o.ofObject, o.ofAttribute = sync.OnceValue(ofObject), sync.OnceValue(ofAttribute)
	o.objects = sync.OnceValue(func() *lists { return new(group(unbounded(), o.ofObject(), o.len())) })
	o.attributes = sync.OnceValue(func() *lists { return new(group(unbounded(), o.ofAttribute(), o.len())) })
}

func (o *order) len() int { return len(o.support) }

// extent returns the objects of concept c, in the context that the order was made of.
func (o *order) extent(k incidence, c int) Set {
	if own := o.objects().at(c); len(own) == int(o.support[c]) {
		return setOfList(own)
	}
	return k.extent(o.intents[c], int(o.support[c]))
}
