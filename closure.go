package fca

import (
	"slices"
	"sync"
)

// ClosureUnder returns a function that adds to a set of attributes the conclusion of each rule whose
// premise it holds, until nothing is added. With the rules of [Context.Basis], that is [Context.Closure].
// Support and confidence play no part.
//
// The rules are indexed once, so a call looks only at those that nearly apply, and takes at most time
// linear in their size. The function is safe for concurrent use.
func ClosureUnder(rules []Rule) func(Set) Set {
	sides := make(matrix, 0, 2*len(rules))
	for _, rule := range rules {
		sides = append(sides, rule.Premise, rule.Conclusion)
	}
	r := unbounded()
	sides, names := sides.compact(r)
	uses := make([]int32, len(names))
	for at := 0; at < len(sides); at += 2 {
		for m := range sides[at].All() {
			uses[m]++
		}
	}
	index := newRuleIndex(r, uses)
	for at := 0; at < len(sides); at += 2 {
		index.add(sides[at], sides[at+1])
	}
	closers := sync.Pool{New: func() any { return index.newCloser() }}
	renumbered := len(names) > 0 && int(names[len(names)-1]) >= len(names)
	return func(attributes Set) Set {
		c := closers.Get().(*closer)
		defer closers.Put(c)
		if !renumbered && attributes.end() <= len(names) {
			return c.closure(attributes)
		}
		var known []int32
		for m := range attributes.All() {
			if at, found := slices.BinarySearch(names, int32(m)); found {
				known = append(known, int32(at))
			}
		}
		return setOfList(pick(names, c.closure(setOfList(known)).members())).Union(attributes)
	}
}
