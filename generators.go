package fca

import (
	"context"
	"iter"
)

// MinimalGenerators yields each set of attributes that has the same closure as the given one, and has no
// proper subset that does: the shortest ways to describe a concept. It uses Options.Transversals.
func (k *Context) MinimalGenerators(ctx context.Context, attributes Set, opts *Options) (iter.Seq[Set], func() error) {
	attributes.mustIndex(k.attributes.n, "attribute")
	return stream(ctx, opts, func(r *run, yield func(Set) bool) {
		// A generator has, for each object outside the extent, an attribute that the object lacks.
		k.crosses.columns(r)
		rows, intent := k.crosses.rows(r), k.Closure(attributes)
		results := &delivery[Set]{r: r, items: "generators", yield: yield}
		r.progress(results.items, 0, 0)
		r.eachTransversal(complements(r, intent, properParts(r, intent, rows)), nil, r.Workers, func(generator Set) bool {
			results.deliver(generator)
			r.progress(results.items, int(results.count), 0)
			return true
		})
		r.progress(results.items, int(results.count), int(results.count))
	})
}
