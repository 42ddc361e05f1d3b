package fca

import (
	"context"
	"iter"
)

// A Concept is a group of objects, its extent, with the attributes that they share, its intent,
// such that no other object has all those attributes.
type Concept struct {
	source *Context
	intent packedSet // its spare number is the support
}

func (k *Context) concept(intent Set, support int) Concept {
	return Concept{k, pack(intent, int32(support))}
}

// Extent returns the concept's objects. They are derived on each call.
func (c Concept) Extent() Set {
	if c.Support() == 0 {
		return Set{}
	}
	return c.source.crosses.extent(c.Intent(), c.Support())
}

// Intent returns the concept's attributes.
func (c Concept) Intent() Set { return c.intent.set() }

// Support returns the number of the concept's objects.
func (c Concept) Support() int { return int(c.intent.spare) }

// Concepts yields each concept that has at least minSupport objects; for 0, every concept.
// It never visits the others, and its memory does not grow with the number of concepts.
// Their order is the same on every run only with one worker.
func (k *Context) Concepts(ctx context.Context, minSupport int, opts *Options) (iter.Seq[Concept], func() error) {
	return stream(ctx, opts, func(r *run, yield func(Concept) bool) {
		d := &delivery[Concept]{r: r, items: "concepts", yield: yield}
		c := newConceptSearch(r, k.crosses, minSupport, false)
		c.run(func(w *walker[*searcher]) visitor {
			return &conceptVisitor{conceptSearch: c, walker: w, source: k, outbox: newOutbox(d, w)}
		})
		for _, row := range c.loners() {
			d.deliver(k.concept(c.intentOf(row, 1), int(c.supportOf(row, 1))))
		}
		if intent, support, ok := c.emptyConcept(); ok {
			d.deliver(k.concept(intent, support))
		}
	})
}

// CountConcepts returns the number of concepts that [Context.Concepts] would yield, in less time.
func (k *Context) CountConcepts(ctx context.Context, minSupport int, opts *Options) (int64, error) {
	return execute(ctx, opts, func(r *run) int64 {
		c := newConceptSearch(r, k.crosses, minSupport, false)
		var newVisitor func(*walker[*searcher]) visitor
		if c.dual {
			newVisitor = func(w *walker[*searcher]) visitor { return &conceptVisitor{conceptSearch: c, walker: w} }
		}
		_, _, hasEmpty := c.emptyConcept()
		n := c.run(newVisitor) + int64(len(c.loners())+oneIf(hasEmpty))
		r.admit(n, "concepts")
		return n
	})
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
	intent := v.arena.extend(parent.intent, added)
	if objects := int(v.supportOf(intent, support)); objects >= v.wanted {
		if v.walker.count++; v.outbox != nil && v.dual {
			v.outbox.put(v.source.concept(v.intentOf(intent, support), objects))
		} else if v.outbox != nil {
			v.outbox.put(v.source.concept(intent, objects))
		}
	}
	return label{intent: intent}
}

func (v *conceptVisitor) opened(label, int) {}

func (v *conceptVisitor) refused(label, int, int32, int32) {}
