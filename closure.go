package fca

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// This file closes a set of attributes under implications, by forward chaining. Unlike LinClosure,
// which counts down every premise that has a new attribute, it looks only at rules that nearly apply.
//
//  1. The premises are indexed in a tree whose edges are labelled with attributes (ruleIndex).
//  2. Each attribute that joins the set starts a walk at its root. The walk follows the edges whose
//     labels are in the set. Any other edge waits for its label, and is followed if that joins too.
//  3. A walk ends in the test of a whole premise. If that is in the set, the conclusion joins it.
//     If not, the test waits for one attribute that is missing.
//
// The set is closed when all that is left is waiting.

// ClosureUnder returns a function that adds to a set of attributes the conclusion of each rule whose
// premise it holds, until nothing is added. With the rules of [Context.Basis], that is [Context.Closure].
// Support and confidence play no part.
//
// The rules are indexed once, so a call looks only at those that nearly apply, and takes at most time
// linear in their size. The function is safe for concurrent use.
func ClosureUnder(rules []Rule) func(Set) Set {
	// The index has tables by attribute, so attributes that lie far apart are numbered afresh.
	r, sides := unbounded(), make(matrix, 2*len(rules))
	for i, rule := range rules {
		sides[i], sides[len(rules)+i] = rule.Premise, rule.Conclusion
	}
	sides, original := sides.compact(r)
	renumbered := len(original) > 0 && int(original[len(original)-1]) >= len(original)

	// Rules with one premise are joined, as to index them one by one would take quadratic time.
	premises, conclusions := sides[:len(rules)], newUnionBuilder(r, sides[len(rules):], len(original))
	firsts, class := premises.distinct(r)
	alike := group(r, class, len(firsts))

	// With no context at hand, an attribute counts as frequent if many premises have it.
	frequency := make([]int32, len(original))
	for _, i := range firsts {
		for m := range premises[i].All() {
			frequency[m]++
		}
	}
	index := newRuleIndex(r, frequency)
	for c, i := range firsts {
		index.addRule(implication{premises[i], conclusions.union(setOfList(alike.at(c)))})
	}

	pool := sync.Pool{New: func() any { return newRuleClosure(index) }}
	return func(attributes Set) Set {
		c := pool.Get().(*ruleClosure)
		defer pool.Put(c)
		if !renumbered && attributes.end() <= len(original) {
			return c.closureOf(attributes)
		}
		var indexed []int32 // the other attributes are in no rule
		for m := range attributes.All() {
			if at, found := slices.BinarySearch(original, int32(m)); found {
				indexed = append(indexed, int32(at))
			}
		}
		closure := c.closureOf(setOfList(indexed))
		return setOfList(pick(original, closure.members())).Union(attributes)
	}
}

type implication struct{ premise, conclusion Set }

// A ruleIndex is a digital search tree of implications. The path of a rule is its premise, the rarest
// attribute first, so that most walks end early. A rule becomes a node at the first free place on its
// path, and the next attribute of the path leads from there to the test of its premise. So the tree
// has at most one node and two edges for each rule. With premises ab, acd and ace, in that order:
//
//	root a: node 0 ─b→ test 0
//	               ─c→ node 1 ─d→ test 1
//	                          ─e→ test 2
type ruleIndex struct {
	r             *run
	frequency     []int32        // of each attribute; it affects only the speed
	rules         []implication  // a rule and its node have the same number
	lowWords      []uint64       // the first word of each premise, which settles most tests
	roots         []int32        // for each attribute, the node of the paths that start with it, or -1
	edges         [][]ruleEdge   // for each node, sorted by compareEdges
	unconditional []int32        // the tests of the rules with an empty premise
	path          []int32        // scratch space of addRule
	edgeSlab      slab[ruleEdge] // keeps the edges close together in memory
}

// A ruleEdge leads to a task: node i is written i, and the test of rule i is ^i, which is negative.
type ruleEdge struct{ attribute, task int32 }

func compareEdges(a, b ruleEdge) int {
	return cmp.Or(cmp.Compare(a.attribute, b.attribute), cmp.Compare(a.task, b.task))
}

// newRuleIndex returns an empty index for as many attributes as have a frequency.
func newRuleIndex(r *run, frequency []int32) *ruleIndex {
	return &ruleIndex{r: r, frequency: frequency, roots: slices.Repeat([]int32{-1}, len(frequency))}
}

func (x *ruleIndex) addRule(rule implication) {
	id := int32(len(x.rules))
	test := ^id
	x.rules = resize(x.r, x.rules, len(x.rules)+1)
	x.edges = resize(x.r, x.edges, len(x.edges)+1)
	x.rules[id] = rule
	x.path = rule.premise.appendTo(x.path[:0])
	path, last := x.path, len(x.path)-1
	low, _ := slices.BinarySearch(path, 64) // so many attributes are in the first word
	x.lowWords = resize(x.r, x.lowWords, len(x.lowWords)+1)
	setBits(x.lowWords[id:], path[:low])
	if len(path) == 0 {
		x.unconditional = append(x.unconditional, test)
		return
	}
	slices.SortFunc(path, func(a, b int32) int {
		return cmp.Or(cmp.Compare(x.frequency[a], x.frequency[b]), cmp.Compare(a, b))
	})

	node := x.roots[path[0]]
	if node < 0 {
		x.roots[path[0]] = id
		x.addEdge(id, ruleEdge{path[min(1, last)], test}) // a path of one attribute repeats it
		return
	}
	for at := 1; at < last; at++ {
		// Of the edges with one label, those to tests sort before task 0, and at most one leads to a node.
		edges := x.edges[node]
		i, _ := slices.BinarySearchFunc(edges, ruleEdge{path[at], 0}, compareEdges)
		if i == len(edges) || edges[i].attribute != path[at] {
			x.addEdge(node, ruleEdge{path[at], id})
			x.addEdge(id, ruleEdge{path[at+1], test})
			return
		}
		node = edges[i].task
	}
	x.addEdge(node, ruleEdge{path[last], test}) // the path is used up, so the rule needs no node
}

func (x *ruleIndex) addEdge(node int32, e ruleEdge) {
	edges := x.edges[node]
	if len(edges) == cap(edges) {
		edges = append(x.edgeSlab.take(max(2, 2*len(edges)), x.r.reserve)[:0], edges...)
	}
	at, _ := slices.BinarySearchFunc(edges, e, compareEdges)
	x.edges[node] = slices.Insert(edges, at, e)
}

// A ruleClosure is a set of attributes that one goroutine closes under the rules of an index.
// Once the index has gained a rule, the next call must be closureOf or reaches, which start afresh.
type ruleClosure struct {
	*ruleIndex
	bits     []uint64 // the set
	members  []int32  // the set again, in the order in which the attributes joined
	ready    []int32  // the queue of tasks, numbered as in ruleEdge
	waits    []waitingTask
	lastWait []int32 // for each attribute, the head of the list of tasks that wait for it
	arena    arena
}

// A waitingTask becomes ready when an attribute joins the set. The tasks for one attribute
// form a linked list, in which a link is one more than a place in waits, and 0 is the end.
type waitingTask struct{ attribute, task, previous int32 }

// A closureGoal lets a closure stop early: once it has the attribute, or has so many attributes.
// Only rules whose sides are disjoint may be used with a size.
type closureGoal struct{ attribute, size int }

func attributeGoal(m int) closureGoal { return closureGoal{attribute: m, size: math.MaxInt} }

func sizeGoal(size int) closureGoal { return closureGoal{attribute: -1, size: size} }

func newRuleClosure(index *ruleIndex) *ruleClosure {
	width := len(index.frequency)
	return &ruleClosure{ruleIndex: index, bits: make([]uint64, wordsFor(width)), lastWait: make([]int32, width)}
}

// closureOfRules returns a closure with an index of its own.
func closureOfRules(r *run, frequency []int32, rules []Rule) *ruleClosure {
	index := newRuleIndex(r, frequency)
	for i, rule := range rules {
		r.tick(i)
		index.addRule(implication{rule.Premise, rule.Conclusion})
	}
	return newRuleClosure(index)
}

// closureOf returns the closure of a set, and leaves c at it.
func (c *ruleClosure) closureOf(attributes Set) Set {
	c.reaches(attributes, sizeGoal(math.MaxInt)) // which it never does
	return c.set()
}

// set returns a copy of the present set.
func (c *ruleClosure) set() Set {
	const wordsPerMember = 8 // beyond this, sorting the members is quicker than scanning the words
	if len(c.bits) <= wordsPerMember*len(c.members) {
		return c.arena.copyWords(c.bits)
	}
	return c.arena.ofList(sortUnique(c.arena.clone(c.members)))
}

// reaches reports whether the rules lead from a set to the goal. If not, c is left at the closure.
func (c *ruleClosure) reaches(attributes Set, goal closureGoal) bool {
	c.undo(closureMark{})
	c.ready = append(c.ready, c.unconditional...)
	c.includeAll(attributes)
	return c.propagate(goal)
}

// extendReaches is reaches for the present set, which is closed, with one more attribute.
// If that reaches the goal, c is left as it was.
func (c *ruleClosure) extendReaches(m int32, goal closureGoal) bool {
	before := c.mark()
	c.include(m)
	reached := c.propagate(goal)
	if reached {
		c.undo(before)
	}
	return reached
}

// A closureMark is the lengths of the slices that only grow, and so a state that undo can return to.
type closureMark struct{ members, waits int }

func (c *ruleClosure) mark() closureMark {
	return closureMark{len(c.members), len(c.waits)}
}

func (c *ruleClosure) undo(to closureMark) {
	for _, m := range c.members[to.members:] {
		c.bits[uint32(m)/64] &^= bit(m)
	}
	for _, wait := range slices.Backward(c.waits[to.waits:]) {
		c.lastWait[wait.attribute] = wait.previous
	}
	c.members, c.waits = c.members[:to.members], c.waits[:to.waits]
	c.ready = c.ready[:0]
}

// propagate does the ready tasks, and those that they make ready, and reports whether that reaches
// the goal. It stops as soon as that is certain, and the set is then not closed.
func (c *ruleClosure) propagate(goal closureGoal) bool {
	for at := 0; at < len(c.ready) && len(c.members) < goal.size; at++ {
		task := c.ready[at]
		if task >= 0 {
			c.followEdges(task)
			continue
		}
		id := ^task
		if m := c.missingFromPremise(id); m >= 0 {
			c.waits = append(c.waits, waitingTask{m, task, c.lastWait[m]})
			c.lastWait[m] = int32(len(c.waits))
			continue
		}
		// The rule applies. If it gives the goal by itself, its conclusion, which may be long, need not be added.
		rule := &c.rules[id]
		if rule.conclusion.Has(goal.attribute) || rule.premise.Len()+rule.conclusion.Len() >= goal.size {
			return true
		}
		c.includeAll(rule.conclusion)
	}
	c.ready = c.ready[:0]
	return hasBit(c.bits, goal.attribute) || len(c.members) >= goal.size
}

// followEdges makes ready the task of each edge of a node whose label is in the set, and has the others wait.
func (c *ruleClosure) followEdges(node int32) {
	edges := c.edges[node]
	readyEnd, waitsEnd := len(c.ready), len(c.waits)
	ready := slices.Grow(c.ready, len(edges))[:readyEnd+len(edges)]
	waits := slices.Grow(c.waits, len(edges))[:waitsEnd+len(edges)]
	// Which of the two it will be is hard to predict, so this loop has no branch. It writes each
	// task to both slices, and moves the end of only one. lastWait changes only if inSet is 0.
	for _, e := range edges {
		inSet := oneIf(c.bits[uint32(e.attribute)/64]&bit(e.attribute) != 0)
		previous := c.lastWait[e.attribute]
		ready[readyEnd] = e.task
		waits[waitsEnd] = waitingTask{e.attribute, e.task, previous}
		readyEnd += inSet
		waitsEnd += 1 - inSet
		c.lastWait[e.attribute] = int32(waitsEnd) + (previous-int32(waitsEnd))*int32(inSet)
	}
	c.ready, c.waits = ready[:readyEnd], waits[:waitsEnd]
}

// missingFromPremise returns an attribute of a rule's premise that the set lacks, or -1.
func (c *ruleClosure) missingFromPremise(id int32) int32 {
	if low := c.lowWords[id]; low != 0 && low&^c.bits[0] != 0 {
		return lowBit(0, low&^c.bits[0])
	}
	return c.rules[id].premise.firstClear(c.bits)
}

// includeAll includes each of some attributes. It skips a word of known ones at a time.
func (c *ruleClosure) includeAll(attributes Set) {
	for w, word := range attributes.words() {
		for x := word &^ c.bits[w]; x != 0; x &= x - 1 {
			c.include(lowBit(w, x))
		}
	}
	for _, m := range attributes.list() {
		c.include(m)
	}
}

// include adds an attribute to the set, and makes ready its root and all that waits for it.
func (c *ruleClosure) include(m int32) {
	if hasBit(c.bits, m) {
		return
	}
	setBit(c.bits, m)
	c.members = append(c.members, m)
	if c.roots[m] >= 0 {
		c.ready = append(c.ready, c.roots[m])
	}
	for link := c.lastWait[m]; link > 0; link = c.waits[link-1].previous {
		c.ready = append(c.ready, c.waits[link-1].task)
	}
}

// minimalRules returns the basis given some known rules, from any complete list of rules that lead to the closures of their premises.
// It is quicker if told that the list is the canonical basis.
//
// Each premise of the result holds one of the list that has the same closure. So it goes by falling support, closes each premise
// under the known rules and those kept for greater supports, and keeps the least of the sets that fall short of their closure.
func minimalRules(r *run, k incidence, complete []Rule, isCanonical bool, known []Rule) (rules []Rule) {
	r.withoutLimit(func() { complete = sortRules(r, complete, k.width()) })
	complete = slices.Compact(complete)
	frequency := k.columns(r).sizes()
	byKnown, byAll := closureOfRules(r, frequency, known).ruleIndex, closureOfRules(r, frequency, known).ruleIndex
	scratch := sync.Pool{New: func() any { return &[2]*ruleClosure{newRuleClosure(byKnown), newRuleClosure(byAll)} }}
	goal := func(rule Rule) closureGoal { return sizeGoal(rule.Premise.Len() + rule.Conclusion.Len()) }
	closePremise := func(rule Rule) Rule {
		c := scratch.Get().(*[2]*ruleClosure)
		defer scratch.Put(c)
		// A pseudo-intent respects every rule of greater support, so only a known rule can start to add to it.
		if isCanonical && !c[0].reaches(rule.Premise, sizeGoal(rule.Premise.Len()+1)) {
			return rule
		}
		if c[1].reaches(rule.Premise, goal(rule)) {
			return Rule{}
		}
		return exactRule(c[1].set(), rule.Premise.Union(rule.Conclusion), rule.Support)
	}

	for len(complete) > 0 {
		n := 1
		for n < len(complete) && complete[n].Support == complete[0].Support {
			n++
		}
		candidates := complete[:n]
		complete = complete[n:]
		r.each("", n, costlyGrain, func() func(int) { return func(i int) { candidates[i] = closePremise(candidates[i]) } })
		candidates = slices.DeleteFunc(candidates, func(rule Rule) bool { return rule.Conclusion.Len() == 0 })

		// A premise that holds another of the same support has its closure, and is not the least.
		slices.SortFunc(candidates, func(a, b Rule) int { return a.Premise.Len() - b.Premise.Len() })
		smaller := newRuleClosure(newRuleIndex(r.temporary(), frequency))
		for _, rule := range candidates {
			r.check()
			if !smaller.reaches(rule.Premise, goal(rule)) {
				rules = appendRule(r, rules, rule)
				smaller.addRule(implication{rule.Premise, rule.Conclusion})
				byAll.addRule(implication{rule.Premise, rule.Conclusion})
			}
		}
	}
	return rules
}
