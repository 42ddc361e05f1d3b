package fca

import (
	"cmp"
	"slices"
)

// A ruleIndex is a digital search tree of implications. Each is one node, and the way to it from a
// root is labelled with attributes of its premise, those least likely to be met first.
type ruleIndex struct {
	r        *run
	likely   []int32 // for each attribute, how likely it is to be met
	nodes    []ruleNode
	roots    []int32 // for each attribute, a node or -1
	always   []int32 // the rules with an empty premise
	sequence []int32
}

type ruleNode struct {
	premise, conclusion Set
	edges               []ruleEdge
}

type ruleEdge struct{ attribute, node int32 }

func newRuleIndex(r *run, likely []int32) *ruleIndex {
	return &ruleIndex{r: r, likely: likely, roots: slices.Repeat([]int32{-1}, len(likely))}
}

func (x *ruleIndex) add(premise, conclusion Set) {
	id := int32(len(x.nodes))
	x.r.reserve(16)
	x.nodes = resize(x.r, x.nodes, len(x.nodes)+1)
	x.nodes[id] = ruleNode{premise: premise, conclusion: conclusion}
	way := appendBits(append(x.sequence[:0], premise.list()...), premise.words())
	x.sequence = way
	slices.SortFunc(way, func(a, b int32) int { return cmp.Or(cmp.Compare(x.likely[a], x.likely[b]), cmp.Compare(a, b)) })
	if len(way) == 0 {
		x.always = append(x.always, id)
		return
	} else if x.roots[way[0]] < 0 {
		x.roots[way[0]] = id
		return
	}
	n, last := &x.nodes[x.roots[way[0]]], way[len(way)-1]
	for _, m := range way[1:] {
		at, found := n.find(m)
		if !found {
			n.edges = slices.Insert(n.edges, at, ruleEdge{m, id})
			return
		}
		n = &x.nodes[n.edges[at].node]
	}
	// The way is used up, so it goes on by its last attribute once more.
	at, _ := n.find(last + 1)
	n.edges = slices.Insert(n.edges, at, ruleEdge{last, id})
}

func (n *ruleNode) find(m int32) (at int, found bool) {
	return slices.BinarySearchFunc(n.edges, m, func(e ruleEdge, m int32) int { return cmp.Compare(e.attribute, m) })
}

// A closer is one goroutine's means to close sets under the rules of an index, which may grow between uses.
type closer struct {
	*ruleIndex
	set     []uint64
	members []int32 // of set, in the order in which they came
	waiting []int32 // for each attribute, one more than the latest of the waits for it, or 0
	waits   []ruleWait
	ready   []int32 // nodes that have been reached, or complements of those whose premise is to be tested again
	fired   []int32
	arena   arena
}

// A ruleWait is something to put in ready once an attribute comes.
type ruleWait struct{ attribute, ready, next int32 }

func (x *ruleIndex) newCloser() *closer {
	return &closer{ruleIndex: x, set: make([]uint64, wordsFor(len(x.likely))), waiting: make([]int32, len(x.likely))}
}

func (c *closer) closure(attributes Set) Set {
	c.reaches(attributes, -1)
	return c.result()
}

// result returns the closure that reaches has worked out.
func (c *closer) result() Set {
	if len(c.set) <= 8*len(c.members) {
		return c.arena.copyWords(c.set)
	}
	slices.Sort(c.members)
	return c.arena.copyList(c.members)
}

// reaches closes a set, but stops if that brings in the goal, and reports whether it does.
func (c *closer) reaches(attributes Set, goal int32) bool {
	for _, m := range c.members {
		c.set[m>>6] = 0
	}
	for _, wait := range c.waits {
		c.waiting[wait.attribute] = 0
	}
	c.members, c.waits, c.fired, c.ready = c.members[:0], c.waits[:0], c.fired[:0], append(c.ready[:0], c.always...)
	c.include(attributes)
	for at := 0; at < len(c.ready) && !hasBit(c.set, goal); at++ {
		id := c.ready[at]
		if id < 0 {
			c.test(^id)
			continue
		}
		c.test(id)
		for _, e := range c.nodes[id].edges {
			if c.set[e.attribute>>6]&bit(e.attribute) != 0 {
				c.ready = append(c.ready, e.node)
			} else {
				c.wait(e.attribute, e.node)
			}
		}
	}
	return hasBit(c.set, goal)
}

// test applies a rule, or has it wait for an attribute of its premise.
func (c *closer) test(id int32) {
	n := &c.nodes[id]
	if m := n.premise.firstClear(c.set); m >= 0 {
		c.wait(m, ^id)
		return
	}
	c.fired = append(c.fired, id)
	c.include(n.conclusion)
}

func (c *closer) wait(m, ready int32) {
	c.waits = append(c.waits, ruleWait{m, ready, c.waiting[m]})
	c.waiting[m] = int32(len(c.waits))
}

func (c *closer) include(attributes Set) {
	old := len(c.members)
	for w, x := range attributes.words() {
		for x &^= c.set[w]; x != 0; x &= x - 1 {
			c.members = append(c.members, lowBit(w, x))
		}
	}
	for _, m := range attributes.list() {
		if !hasBit(c.set, m) {
			c.members = append(c.members, m)
		}
	}
	for _, m := range c.members[old:] {
		if setBit(c.set, m); c.roots[m] >= 0 {
			c.ready = append(c.ready, c.roots[m])
		}
		for at := c.waiting[m]; at > 0; at = c.waits[at-1].next {
			c.ready = append(c.ready, c.waits[at-1].ready)
		}
	}
}
