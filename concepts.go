package fca

import (
	"context"
	"iter"
)

// A Concept is a group of objects, its extent, with the attributes that they share, its intent,
// such that no other object has all those attributes.
type Concept struct {
	source  *Context
	intent  Set
	support int
}

// Extent returns the concept's objects. They are derived on each call.
func (c Concept) Extent() Set {
	if c.support == 0 {
		return Set{}
	}
	return c.source.crosses.extent(c.intent, c.support)
}

// Intent returns the concept's attributes.
func (c Concept) Intent() Set { return c.intent }

// Support returns the number of the concept's objects.
func (c Concept) Support() int { return c.support }

// Concepts yields each concept that has at least minSupport objects; for 0, every concept.
// It never visits the others, and its memory does not grow with the number of concepts.
// Their order is the same on every run only with one worker.
func (k *Context) Concepts(ctx context.Context, minSupport int, opts *Options) (iter.Seq[Concept], func() error) {
	return stream(ctx, opts, func(r *run, yield func(Concept) bool) {
		d := &delivery[Concept]{r: r, items: "concepts", yield: yield}
		c := newConceptSearch(r, k.crosses, minSupport)
		c.run(func(w *walker[*searcher]) visitor {
			return &conceptVisitor{conceptSearch: c, walker: w, source: k, outbox: newOutbox(d, w)}
		})
		if intent, support, ok := c.leftOut(); ok {
			d.deliver(Concept{k, intent, support})
		}
	})
}

// CountConcepts returns the number of concepts that [Context.Concepts] would yield, in less time.
func (k *Context) CountConcepts(ctx context.Context, minSupport int, opts *Options) (int64, error) {
	return execute(ctx, opts, func(r *run) int64 {
		c := newConceptSearch(r, k.crosses, minSupport)
		var newVisitor func(*walker[*searcher]) visitor
		if c.dual {
			newVisitor = func(w *walker[*searcher]) visitor { return &conceptVisitor{conceptSearch: c, walker: w} }
		}
		_, _, leftOut := c.leftOut()
		n := c.run(newVisitor) + int64(oneIf(leftOut))
		r.admit(n, "concepts")
		return n
	})
}

// A conceptSearch is a search of a context or, if that is quicker, of its dual. The intents that
// the search finds are then extents, and it cannot prune by support.
type conceptSearch struct {
	*search
	dual   bool
	wanted int // the least support of a concept of the context
}

func newConceptSearch(r *run, k incidence, minSupport int) *conceptSearch {
	if k.favoursDual(r, minSupport) {
		return &conceptSearch{newSearch(r, k.dual(), 1), true, minSupport}
	}
	return &conceptSearch{newSearch(r, k, minSupport), false, minSupport}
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

// leftOut returns the concept that the search cannot find, as it has no objects there, if that exists and is wanted.
func (c *conceptSearch) leftOut() (intent Set, support int, ok bool) {
	if support = c.k.width() * oneIf(c.dual); support < c.wanted || !c.k.hasEmptyExtent(c.r) {
		return Set{}, 0, false
	}
	return span(0, c.k.width()*oneIf(!c.dual)), support, true
}

// A conceptVisitor counts the concepts that are wanted, and puts them in its outbox if it has one.
type conceptVisitor struct {
	*conceptSearch
	walker *walker[*searcher]
	source *Context
	outbox *outbox[Concept]
	arena  arena
}

func (v *conceptVisitor) found(parent label, _ int, _ int32, added []int32, support int32) label {
	intent := v.intent(&v.arena, parent, added)
	if objects := int(v.supportOf(intent, support)); objects >= v.wanted {
		if v.walker.count++; v.outbox != nil {
			v.outbox.put(Concept{v.source, v.intentOf(intent, support), objects})
		}
	}
	return label{intent: intent}
}

func (v *conceptVisitor) opened(label, int) {}

func (v *conceptVisitor) refused(label, int, int32, int32) {}
