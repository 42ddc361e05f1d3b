package fca

import "slices"

// followPaper finds all pseudo-intents as Bazin does. It descends from the lower covers of the set of all
// attributes, and then from the sets that are reachable from it. Of those it takes the largest stable sets
// without one attribute, which is enough: every stable set is an intersection of them. The least
// reachable sets, which the paper asks for, would miss some.
func (w *pseudoWorker) followPaper() {
	all := span(0, w.k.width())
	lowerCover := func(stable Set) (Set, bool) { return w.nonIntentWithout(stable, stable) }
	exhaust := func(target Set) {
		for start, found := w.nonIntentWithout(all, target); found; start, found = w.nonIntentWithout(all, target) {
			w.descend(start, lowerCover)
		}
	}
	exhaust(all)
	for m := range all.All() {
		exhaust(NewSet(m))
	}
}

// nonIntentWithout looks for one that is no intent among the largest stable subsets of a stable set that
// lack part of the target. They are what the minimal transversals of the target's generators leave.
func (w *pseudoWorker) nonIntentWithout(stable, target Set) (below Set, found bool) {
	w.eachTransversal(w.closer.generators(stable, target), nil, func(t Set) bool {
		below = stable.Difference(t)
		found = !w.isIntent(below)
		return !found
	})
	return below, found
}

// generators returns the minimal subsets of a closed set whose closure under the rules holds the target.
//
// It is the method of Lucchesi and Osborn for the keys of a relation: replace, in a known generator, the
// conclusion of a rule by its premise. If the result holds no known generator, it holds a new one.
func (c *closer) generators(closed, target Set) []Set {
	minimize := func(generator Set) Set {
		for m := range generator.All() {
			if smaller := generator.Difference(NewSet(m)); target.SubsetOf(c.closure(smaller)) {
				generator = smaller
			}
		}
		return generator
	}
	found := []Set{minimize(target)}
	for at := 0; at < len(found); at++ {
		for _, rule := range c.rules {
			next := found[at].Difference(rule.conclusion).Union(rule.premise)
			if next.SubsetOf(closed) && !slices.ContainsFunc(found, func(known Set) bool { return known.SubsetOf(next) }) {
				found = append(found, minimize(next))
			}
		}
	}
	return found
}
