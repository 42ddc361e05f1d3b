package fca

import (
	"cmp"
	"sort"
)

// A Poset is some or all of the concepts of a context, ordered by inclusion of their extents.
// It is immutable and safe for concurrent use.
//
// Concepts are numbered from 0 by falling support, so parents come before their children. Of two
// with equal support, the first is the one that has the first attribute on which they differ.
// A method that is given a number out of range panics.
type Poset struct {
	source    *Context
	structure Structure
	order     *order
}

// Source returns the context whose objects and attributes the concepts are made of.
func (p *Poset) Source() *Context { return p.source }

// Len returns the number of concepts.
func (p *Poset) Len() int { return p.order.len() }

// Concept returns concept i.
func (p *Poset) Concept(i int) Concept {
	return p.source.concept(p.order.intents[i], int(p.order.support[i]))
}

// Parents returns the concepts directly above concept i: more general, with none of p in between.
func (p *Poset) Parents(i int) Set { return p.order.parents()[i] }

// Children returns the concepts directly below concept i.
func (p *Poset) Children(i int) Set { return p.order.children()[i] }

// Introduces returns the reduced labels of concept i: the objects that have exactly its intent,
// and the attributes that have exactly its extent.
func (p *Poset) Introduces(i int) (objects, attributes Set) {
	return setOfList(p.order.objects().at(i)), setOfList(p.order.attributes().at(i))
}

// Find returns the concept whose extent is the objects that have all the given attributes.
// Its intent is their closure. If p does not hold that concept, Find returns -1 and false.
func (p *Poset) Find(attributes Set) (i int, ok bool) {
	extent := p.source.Extent(attributes)
	intent := p.source.crosses.closure(attributes, extent)
	i, ok = sort.Find(p.Len(), func(c int) int {
		if bySupport := cmp.Compare(int(p.order.support[c]), extent.Len()); bySupport != 0 {
			return bySupport
		}
		return intent.compare(p.order.intents[c])
	})
	if !ok {
		return -1, false
	}
	return i, true
}
