package fca

import (
	"cmp"
	"math/bits"
	"slices"
	"sync/atomic"
	"time"
)

// This file finds the canonical basis during a search for concepts, as LinCbO does (Janostik, Konecny and
// Krajča, 2021). The search is one of its own, with the order and the rows of that in cbo.go.
//
// Attributes are numbered by rank. A node of the search is an intent A with some open attributes,
// which alone may be added below it. The search takes them in ascending order and goes depth first,
// so it comes to a set only after all its subsets, and then knows the rules of the pseudo-intents
// among these. For each open attribute j:
//
//  1. Take the closure C of A+j in the context, from the rows of the node.
//  2. Close A+j under the rules so far. Give up if they add an attribute that is after j or not open:
//     that set is reached on another branch. This is the canonicity test of Close-by-One.
//  3. If the rules stop at a set P short of C, then P is a pseudo-intent. Add the rule P → C.
//  4. If C passes the same test, it is a child of A, and the attributes before j are open to it,
//     but for those that it has or that are known to fail.
//
// For example, take the rows a, ab and c, whose top intent is empty, with no least support:
//
//	A   j  C    the rules give  so
//	{}  a  a    a               nothing is new
//	{}  b  ab   b               add b → a
//	{}  c  c    c               nothing is new; the child c has a and b open
//	c   a  abc  ac              add ac → b; abc is no child here, as b is after a
//	c   b  abc  abc             nothing is new
//
// The paper does step 2 with a counter for every rule. Here the rules stay where they were found, in a copy of the search
// tree without the branches that have none. The attributes j on the way to a rule imply its premise by earlier rules, so
// they can stand for it. Step 2 then follows only the paths that lie within the set, and a node hands down those within A.
//
// Workers take the branches of the top in ascending order. That of j needs the rules in that of an earlier i only when
// it adds i to a set. As it adds attributes in ascending order too, it seldom has to wait.

// basisByConcepts prepares a search for the rules of the canonical basis that have at least minSupport objects.
// If that is 0, the attributes must fit in a vector. Only then may there be known rules, for a basis given those.
func basisByConcepts(r *run, k incidence, minSupport int, known []Rule) method[Rule] {
	if k.height() < minSupport {
		return func(*run, *atomic.Int64) []Rule { return nil }
	}
	s := newSearch(r, k, minSupport, false)
	if minSupport == 0 {
		// The concept search leaves out attributes that no object has, but they have rules too.
		for m, column := range k.columns(r) {
			if column.Len() == 0 {
				s.ranked = append(s.ranked, int32(m))
			}
		}
	} else if len(s.ranked) > basisVectorLimit {
		return func(r *run, _ *atomic.Int64) []Rule { return basisByTree(r, k, minSupport) }
	}
	type engine interface {
		basis(*search, int, []Rule) method[Rule]
	}
	return vectorWidths[vectorWidth(len(s.ranked))].(engine).basis(s, minSupport, known)
}

func (widthOf[V]) basis(s *search, minSupport int, known []Rule) method[Rule] {
	return newBasisSearch[V](s, minSupport, known).run
}

// A premiseTree holds rules. The labels on the path to a rule descend, and are its premise or stand for it.
// Its slices have an element for each label in a vector, in their order.
type premiseTree[V vector] struct {
	toRules, toTrees V // the labels that end the path of a rule, and those that lead on; one may do both
	implied          []*V
	trees            []premiseTree[V]
}

func (t *premiseTree[V]) addRule(r *run, label int32, implied *V) {
	vectorAdd(&t.toRules, label)
	t.implied = resize(r, t.implied, len(t.implied)+1)
	t.implied[len(t.implied)-1] = implied
}

func (t *premiseTree[V]) addTree(r *run, label int32) *premiseTree[V] {
	vectorAdd(&t.toTrees, label)
	t.trees = resize(r, t.trees, len(t.trees)+1)
	return &t.trees[len(t.trees)-1]
}

func (t *premiseTree[V]) hasLabelIn(set *V) bool {
	var common uint64
	for i := range len(*set) {
		common |= (t.toRules[i] | t.toTrees[i]) & (*set)[i]
	}
	return common != 0
}

// A basisSearch is what the workers have in common, and only read.
type basisSearch[V vector] struct {
	minSupport    int32
	objects       int32
	ranked, ranks []int32 // the attribute of each rank, and the rank of each attribute
	all           V
	top           basisNode[V]   // with its rows and extensions
	least         V              // the least set that respects the known rules
	known         premiseTree[V] // those rules
}

// A basisNode is a node on the present path of a worker. One is reused for all nodes of a depth.
type basisNode[V vector] struct {
	vectorNode[V] // the rows of the extent
	parent, child *basisNode[V]
	intent, open  V
	reachable     V // intent and open together: all sets below the node lie within it

	// For each open attribute. After step 3, a closure is replaced by the part of it that the rules were seen to give.
	extensions []extension[V]

	tree premiseTree[V] // the rules found at and below the node so far

	// The trees at the ends of all paths within the intent, if they have an open label. Many nodes
	// never need them, so they are listed on first use, by findSubtrees.
	subtrees []*premiseTree[V]
}

func newBasisSearch[V vector](s *search, minSupport int, known []Rule) *basisSearch[V] {
	b := &basisSearch[V]{minSupport: int32(minSupport), objects: int32(s.k.height()), ranked: s.ranked}
	b.ranks, b.all = positions(s.ranked, s.k.width()), vectorOf[V](span(0, len(s.ranked)))

	// The root is the top concept. All other attributes are open to it.
	top := &b.top
	rows, weights := s.distinctRows()
	top.loadSets(s.r, rows, weights)
	top.intent, top.reachable = b.all, b.all
	for i := range top.rows {
		vectorAnd(&top.intent, &top.rows[i].bits)
	}
	vectorMinus(&top.open, &b.all, &top.intent)
	top.extensions = allocate[extension[V]](s.r, len(s.ranked))
	top.findExtensions(s.r, &top.open, top.extensions)
	top.findHolders(s.r, len(s.ranked), int32(len(s.ranked))-1)
	if len(known) > 0 {
		b.least = b.ranksOf(closureOfRules(s.r, s.k.columns(s.r).sizes(), known).closureOf(Set{}))
	}
	rules := allocate[vectorRule[V]](s.r, len(known))
	for i, rule := range known {
		s.r.tick(i)
		rules[i] = vectorRule[V]{premise: b.ranksOf(rule.Premise), implied: b.ranksOf(rule.Conclusion)}
		vectorMinus(&rules[i].premise, &rules[i].premise, &top.intent)
	}
	b.known.build(s.r, rules, sequence(0, len(rules)))
	return b
}

// A vectorRule is a rule over ranks. What it implies may include its premise.
type vectorRule[V vector] struct {
	premise, implied V
	support          int32
}

// build fills an empty tree with the rules of some numbers, and uses up their premises.
// It returns what those with an empty premise imply, or nil.
func (t *premiseTree[V]) build(r *run, rules []vectorRule[V], numbers []int32) (implied *V) {
	r.check()
	var none V
	last := func(i int32) int32 { return vectorLastOutside(&rules[i].premise, &none) }
	slices.SortFunc(numbers, func(i, j int32) int {
		r.tick(int(i ^ j)) // as good as a counter
		return int(last(i) - last(j))
	})
	for ; len(numbers) > 0 && last(numbers[0]) < 0; numbers = numbers[1:] {
		implied = cmp.Or(implied, &rules[numbers[0]].implied)
		vectorOr(implied, &rules[numbers[0]].implied)
	}
	for len(numbers) > 0 {
		label, n := last(numbers[0]), 0
		for ; n < len(numbers) && last(numbers[n]) == label; n++ {
			rules[numbers[n]].premise[label/wordBits] &^= bit(label)
		}
		var below premiseTree[V]
		if byLabel := below.build(r, rules, numbers[:n]); byLabel != nil {
			t.addRule(r, label, byLabel)
		}
		if !below.isEmpty() {
			*t.addTree(r, label) = below
		}
		numbers = numbers[n:]
	}
	return implied
}

func (t *premiseTree[V]) isEmpty() bool { return len(t.implied)+len(t.trees) == 0 }

func (b *basisSearch[V]) ranksOf(attributes Set) (ranks V) {
	for m := range attributes.All() {
		vectorAdd(&ranks, b.ranks[m])
	}
	return ranks
}

// attributesOf is the inverse of ranksOf, but for the form of its result.
func (b *basisSearch[V]) attributesOf(ranks *V, words []uint64) {
	clear(words)
	for w := range len(*ranks) {
		for x := (*ranks)[w]; x != 0; x &= x - 1 {
			setBit(words, b.ranked[lowBit(w, x)])
		}
	}
}

// A basisWorker searches some branches of the top.
type basisWorker[V vector] struct {
	*basisSearch[V]
	r        *run
	top      *basisNode[V]
	workLeft int          // turns of inner loops until the next pause
	pause    func()       // is called after a check for cancellation
	explorer *explorer[V] // nil unless an expert is to be asked about each rule

	// The branches of the top that the worker has not yet seen to be finished are those from awaited on.
	branches []topBranch
	awaited  int32

	rules       [][]vectorRule[V] // in blocks that never move, as edges point into them
	uncounted   int64             // the rules since the last pause
	treeSlab    slab[premiseTree[V]]
	impliedSlab slab[*V]
	paths       []*premiseTree[V] // scratch space of follow
}

// A topBranch tells when the search has left a branch of the top, and whether that was at its end.
type topBranch struct {
	left     chan struct{}
	finished bool
}

func (b *basisSearch[V]) newWorker(r *run, top basisNode[V]) *basisWorker[V] {
	top.subtrees = []*premiseTree[V]{&b.known, &top.tree}
	return &basisWorker[V]{basisSearch: b, r: r, top: &top}
}

// run finds the rules, in any order.
func (b *basisSearch[V]) run(r *run, found *atomic.Int64) []Rule {
	r.progress("rules", 0, 0)
	// The workers share the extensions and the tree of the top, which has all labels from the start. Each writes only to its own branches.
	top, branches := b.top, make([]topBranch, len(b.ranked))
	top.extensions = append(allocate[extension[V]](r, len(branches))[:0], top.extensions...)
	top.tree = premiseTree[V]{b.all, b.all, slices.Repeat([]*V{&top.intent}, len(branches)), allocate[premiseTree[V]](r, len(branches))}
	for j := range branches {
		branches[j].left = make(chan struct{})
	}
	var taken, started atomic.Int32
	workers := max(1, min(r.Workers, len(branches)))
	rules := make([][][]vectorRule[V], workers)
	work := func(report func()) {
		w := b.newWorker(r, top)
		w.branches = branches
		w.pause = func() {
			r.checkLimit(found.Add(w.uncounted), "rules")
			w.uncounted = 0
			report()
		}
		for j := taken.Add(1) - 1; int(j) < len(branches); j = taken.Add(1) - 1 {
			w.searchBranch(j)
		}
		w.pause()
		rules[started.Add(1)-1] = w.rules
	}
	lead := func(startHelpers func()) {
		work(func() {
			if n := found.Load(); n > 0 {
				r.progress("rules", int(n), 0)
			}
			startHelpers()
		})
	}
	r.together(workers-1, soloTime, lead, func() { work(func() {}) })

	// The least set that respects the known rules is a pseudo-intent unless it is an intent.
	blocks := slices.Concat(rules...)
	if b.least != top.intent {
		blocks = append(blocks, []vectorRule[V]{{b.least, top.intent, b.objects}})
	}
	return b.restore(r, blocks)
}

// searchBranch finds the rules whose premises add j last to the top intent.
func (w *basisWorker[V]) searchBranch(j int32) {
	top, branch := w.top, &w.branches[j]
	defer close(branch.left)
	if vectorHas(&top.open, j) {
		// The extension itself needs the branches of the earlier attributes in its closure.
		var earlier V
		for i := range j / wordBits {
			earlier[i] = top.open[i]
		}
		earlier[j/wordBits] = top.open[j/wordBits] & (bit(j) - 1)
		needed := top.extensions[j].closure
		vectorAnd(&needed, &earlier)
		w.await(vectorLastOutside(&needed, &top.intent))
		implied, last := w.closeExtension(top, j)
		if implied != nil {
			top.tree.implied[j] = implied
		}
		if last == j && w.searchChild(top, j, &earlier) {
			w.keepTree(&top.tree.trees[j], top.child)
		}
	}
	branch.finished = true
}

// await waits until the branches of the top up to that of j are finished.
func (w *basisWorker[V]) await(j int32) {
	for ; w.awaited <= j; w.awaited++ {
		branch := &w.branches[w.awaited]
		if <-branch.left; !branch.finished {
			w.r.fail(nil) // its worker has the error
		}
	}
}

// search finds the rules at and below a node whose extensions are known.
func (w *basisWorker[V]) search(n *basisNode[V]) {
	// viable is the attributes before j that are worth a try below its child. One that fails the
	// canonicity test here, because it brings in a later attribute, fails below every child that lacks
	// this witness. So it is left out until j comes to the witness, as in FCbO.
	var viable V
	for i := range len(viable) {
		for x := n.open[i]; x != 0; x &= x - 1 {
			j := lowBit(i, x)
			e := &n.extensions[j]
			vectorOr(&viable, &e.retry)
			if e.support < w.minSupport {
				continue
			}
			if j >= w.awaited {
				w.await(j)
			}
			implied, last := w.closeExtension(n, j)
			if implied != nil {
				n.tree.addRule(w.r, j, implied)
			}
			switch last {
			case j:
				if w.searchChild(n, j, &viable) {
					w.keepTree(n.tree.addTree(w.r, j), n.child)
				}
				viable[i] |= x & -x
			case notOpen: // no child has the witness, so j is never tried again below n
			default:
				vectorAdd(&n.extensions[last].retry, j)
			}
		}
	}
}

// fewExtensions is the most for which it does not pay to prepare anything at a node.
const fewExtensions = 4

// notOpen is what lastAdded returns for a set that is not reachable from the node.
const notOpen = -1

// lastAdded returns the last attribute that a set adds to the node's intent, or notOpen if it adds one
// that is not open. An extension by j passes the canonicity test if the result is j.
func (n *basisNode[V]) lastAdded(set *V) int32 {
	if vectorLastOutside(set, &n.reachable) >= 0 {
		return notOpen
	}
	return vectorLastOutside(set, &n.intent)
}

// closeExtension does steps 2 and 3 for the extension of a node by j. It returns the closure if it has found a rule, and
// lastAdded of the set that the rules lead to: the closure in the context, or the first that fails the test.
func (w *basisWorker[V]) closeExtension(n *basisNode[V], j int32) (implied *V, last int32) {
	const extensionWork = 8 // what an extension costs apart from its rows, in turns of inner loops
	w.workLeft -= (extensionWork + len(n.rows)) * len(n.open)
	if w.workLeft < 0 {
		w.workLeft = workBetweenPauses
		w.r.check()
		w.pause()
	}
	e := &n.extensions[j]
	vectorAnd(&e.closure, &w.all) // with no rows, it has every bit of the vector

	// Step 2 starts from what the rules gave for j at the parent, which mostly settles it.
	set := n.intent
	vectorAdd(&set, j)
	if n.parent != nil {
		vectorOr(&set, &n.parent.extensions[j].closure)
	}
	last = n.lastAdded(&set)
	if last == j && set != e.closure {
		if w.stopsShort(n, j, &set) {
			implied = w.addRule(n, &set, e)
			set = e.closure
		}
		last = n.lastAdded(&set)
	}
	e.closure = set
	return implied, last
}

// stopsShort applies the rules to a set that extends a node by j. It reports whether they
// stop before the set has grown to its closure in the context or fails the canonicity test.
func (w *basisWorker[V]) stopsShort(n *basisNode[V], j int32, set *V) bool {
	closure, start := &n.extensions[j].closure, n
	// With few extensions, it costs less to start from the parent's subtrees each time than to list the node's.
	if len(n.subtrees) == 0 && countBits(vectorSlice(&n.open)) <= fewExtensions {
		start = n.parent
	}
	subtrees := w.findSubtrees(start)
	w.paths = w.paths[:0]
	if start != n {
		w.paths = append(w.paths, &n.tree)
	}

	// Each round follows the labels that the round before has added. Trees are listed
	// after those above them, and a rule that is new to this node is likeliest in the last.
	for old := start.intent; ; {
		var added V
		if !vectorMinus(&added, set, &old) {
			return true
		}
		old = *set
		for _, trees := range [...][]*premiseTree[V]{w.paths, subtrees} {
			w.workLeft -= len(trees) * len(added)
			for at := len(trees) - 1; at >= 0; at-- {
				if t := trees[at]; t.hasLabelIn(&added) {
					w.follow(t, &added, &old, set)
					if *set != old && (*set == *closure || n.lastAdded(set) != j) {
						return false
					}
				}
			}
		}
	}
}

// follow goes along some first labels of a tree, and on from there along all paths within a set. It adds what
// the rules on the way imply to another set, and appends the trees that it comes to to w.paths.
func (w *basisWorker[V]) follow(t *premiseTree[V], first, within, implied *V) {
	rules, trees := 0, 0 // those of the earlier words
	for i := range len(*first) {
		if i > 0 {
			rules += bits.OnesCount64(t.toRules[i-1])
			trees += bits.OnesCount64(t.toTrees[i-1])
		}
		for x := t.toRules[i] & (*first)[i]; x != 0; x &= x - 1 {
			vectorOr(implied, t.implied[rules+countBelow(t.toRules[i], x)])
		}
		for x := t.toTrees[i] & (*first)[i]; x != 0; x &= x - 1 {
			below := &t.trees[trees+countBelow(t.toTrees[i], x)]
			w.paths = append(w.paths, below)
			if below.hasLabelIn(within) {
				w.follow(below, within, within, implied)
			}
		}
	}
}

// appendTrees appends the trees that some labels lead to.
func (t *premiseTree[V]) appendTrees(trees []*premiseTree[V], labels *V) []*premiseTree[V] {
	before := 0
	for i := range len(*labels) {
		if i > 0 {
			before += bits.OnesCount64(t.toTrees[i-1])
		}
		for x := t.toTrees[i] & (*labels)[i]; x != 0; x &= x - 1 {
			trees = append(trees, &t.trees[before+countBelow(t.toTrees[i], x)])
		}
	}
	return trees
}

// countBelow returns how many bits of a word are below the lowest of x.
func countBelow(word, x uint64) int { return bits.OnesCount64(word & (x&-x - 1)) }

// findSubtrees returns the field of that name, and works it out if this is its first use.
func (w *basisWorker[V]) findSubtrees(n *basisNode[V]) []*premiseTree[V] {
	if len(n.subtrees) > 0 {
		return n.subtrees
	}
	inherited := w.findSubtrees(n.parent)
	var added V
	vectorMinus(&added, &n.intent, &n.parent.intent)

	// The inherited trees have been followed along the parent's intent already. Which of them go on is hard to
	// predict, so they are picked without a branch. The new trees are their own queue.
	onward, count := append(w.paths[:0], inherited...), 0
	for _, t := range inherited {
		onward[count] = t
		count += oneIf(vectorMeets(&t.toTrees, &added))
	}
	trees := append(n.subtrees, inherited...)
	for _, t := range onward[:count] {
		trees = t.appendTrees(trees, &added)
	}
	for at := len(inherited); at < len(trees); at++ {
		if vectorMeets(&trees[at].toTrees, &n.intent) {
			trees = trees[at].appendTrees(trees, &n.intent)
		}
	}
	w.paths = onward
	w.workLeft -= len(trees) * len(added)
	kept := 0
	for _, t := range trees {
		trees[kept] = t
		kept += oneIf(t.hasLabelIn(&n.open))
	}
	trees = append(trees[:kept], &n.tree)
	if cap(trees) > cap(n.subtrees) {
		w.r.reserve(bytesOf(trees) - bytesOf(n.subtrees))
	}
	n.subtrees = trees
	return trees
}

// addRule does step 3, and returns the closure. An explorer may first make that smaller, so that no rule is left.
func (w *basisWorker[V]) addRule(n *basisNode[V], premise *V, e *extension[V]) *V {
	for w.explorer != nil && w.explorer.refutes(n, premise, e) {
		if e.closure == *premise {
			return nil
		}
	}
	const firstBlock, largestBlock = 16, 1024
	last := len(w.rules) - 1
	if last < 0 || len(w.rules[last]) == cap(w.rules[last]) {
		last++
		w.rules = append(w.rules, allocate[vectorRule[V]](w.r, min(firstBlock*(last+1), largestBlock))[:0])
	}
	at := len(w.rules[last])
	w.rules[last] = append(w.rules[last], vectorRule[V]{*premise, e.closure, e.support})
	w.uncounted++
	if e.support == 0 {
		return &w.all // which is the same, and likelier to be in the cache
	}
	return &w.rules[last][at].implied
}

// searchChild does step 4: it searches the child of a node by attribute j, to which
// some attributes may be open. It reports whether it has found rules, which are then in the child's tree.
func (w *basisWorker[V]) searchChild(n *basisNode[V], j int32, viable *V) bool {
	var open V
	intent := &n.extensions[j].closure
	if !vectorMinus(&open, viable, intent) || w.explorer != nil && w.explorer.isSettled(intent, &open) {
		return false
	}
	if n.child == nil {
		n.child = &basisNode[V]{parent: n, extensions: allocate[extension[V]](w.r, len(n.extensions))}
	}
	child := n.child
	child.intent, child.open, child.reachable = *intent, open, *intent
	vectorOr(&child.reachable, &open)
	child.subtrees = child.subtrees[:0]
	child.project(w.r, &n.vectorNode, j, &open)
	child.findExtensions(w.r, &open, child.extensions) // step 1, for every attribute at once
	child.holders = child.holders[:0]
	if children := countBits(vectorSlice(&open)); children > fewExtensions && len(child.rows) > wordBits/2 {
		child.findHolders(w.r, children, j)
	}
	w.search(child)
	return !child.tree.isEmpty()
}

// keepTree moves the tree of a node to memory of its own, and leaves the node an empty one.
func (w *basisWorker[V]) keepTree(to *premiseTree[V], n *basisNode[V]) {
	*to = n.tree
	to.implied = append(w.impliedSlab.take(len(to.implied), w.r.reserve)[:0], to.implied...)
	to.trees = append(w.treeSlab.take(len(to.trees), w.r.reserve)[:0], to.trees...)
	n.tree = premiseTree[V]{implied: n.tree.implied[:0], trees: n.tree.trees[:0]}
}

// restore returns rules in the context's own numbering of the attributes.
func (b *basisSearch[V]) restore(r *run, blocks [][]vectorRule[V]) []Rule {
	starts, n := make([]int, len(blocks)), 0
	for i, block := range blocks {
		starts[i], n = n, n+len(block)
	}
	r.checkLimit(int64(n), "rules")
	rules := allocate[Rule](r, n)
	r.each("", len(blocks), 1, func() func(int) {
		a, words := r.arena(), wordsFor(len(b.ranks))
		premise, conclusion, all := make([]uint64, words), make([]uint64, words), make([]uint64, words)
		b.attributesOf(&b.all, all)
		return func(i int) {
			for at := range blocks[i] {
				rule := &blocks[i][at]
				b.attributesOf(&rule.premise, premise)
				if rule.implied == b.all {
					for w := range all {
						conclusion[w] = all[w] &^ premise[w]
					}
				} else {
					vectorMinus(&rule.implied, &rule.implied, &rule.premise)
					b.attributesOf(&rule.implied, conclusion)
				}
				rules[starts[i]+at] = Rule{a.copyWords(premise), a.copyWords(conclusion), int(rule.support), 1}
			}
		}
	})
	r.progress("rules", n, n)
	return rules
}

// An explorer makes the search an exploration. With the last attribute as rank 0, the search comes to the pseudo-intents in
// lectic order. It need not start again after a counterexample: that has the premise, so it belongs to the extent of each
// node on the path, and whatever was an intent stays one.
//
// On dense contexts there can be far too many intents between two questions. So when the next is long in coming, the
// explorer spends as much time again on a look ahead. If that finds the question, the search skips all that lies before it.
type explorer[V vector] struct {
	*exploration
	search   *basisSearch[V]
	top      *basisNode[V]
	frontier V // each set before it in lectic order that respects the rules is an intent

	waitingSince time.Time     // for the next question
	patience     time.Duration // how long after that the next look ahead is due
	reach        int           // how many more branches of the top it takes in
}

// exploreByConcepts asks all questions after those about the top intent.
func exploreByConcepts(e *exploration) {
	type engine interface{ explore(*exploration) }
	vectorWidths[vectorWidth(e.k.attributes.n)].(engine).explore(e)
}

func (widthOf[V]) explore(e *exploration) {
	s := &search{r: e.r, k: e.crosses(), ranked: sequence(0, e.k.attributes.n)}
	slices.Reverse(s.ranked)
	b := newBasisSearch[V](s, 0, e.rules)
	w := b.newWorker(e.r, b.top)
	w.explorer = &explorer[V]{exploration: e, search: b, top: w.top}
	w.awaited = int32(len(s.ranked)) // there is no other worker
	known := len(e.rules)
	w.pause = func() {
		e.r.progress("rules", len(e.rules)-known, 0)
		w.explorer.lookAheadIfDue()
	}
	e.r.progress("rules", 0, 0)
	w.explorer.startWaiting()
	w.search(w.top)
}

func (x *explorer[V]) attributesOf(ranks *V) Set {
	words := make([]uint64, wordsFor(x.k.attributes.n))
	x.search.attributesOf(ranks, words)
	return setOfWords(words)
}

// refutes asks about the rule from a set to the closure of an extension of a node. If the answer is a counterexample,
// it adds that to the node and all above it, and reports true.
func (x *explorer[V]) refutes(n *basisNode[V], premise *V, e *extension[V]) bool {
	attributes, refuted := x.put(exactRule(x.attributesOf(premise), x.attributesOf(&e.closure), int(e.support)))
	x.startWaiting()
	if !refuted {
		return false
	}
	row := x.search.ranksOf(attributes)
	for ; n != nil; n = n.parent {
		n.rows = resize(x.r, n.rows, len(n.rows)+1)
		n.rows[len(n.rows)-1], n.holders = weightedRow[V]{row, 1}, n.holders[:0]
		for w := range len(row) {
			for open := row[w] & n.open[w]; open != 0; open &= open - 1 {
				extension := &n.extensions[lowBit(w, open)]
				extension.support++
				vectorAnd(&extension.closure, &row)
			}
		}
	}
	return true
}

func (x *explorer[V]) startWaiting() {
	x.waitingSince = time.Now()
	x.patience, x.reach = explorePatience, 0
}

func (x *explorer[V]) lookAheadIfDue() {
	waited := time.Since(x.waitingSince)
	if waited < x.patience || x.top.child == nil {
		return
	}
	// A look goes to the end of the branch of the top that the search is in. After each that succeeds, the next goes further.
	rank := x.reach + int(vectorLastOutside(&x.top.child.intent, &x.top.intent))
	premise, found := x.lookAhead(x.attributesOf(&x.top.intent), max(x.k.attributes.n-1-rank, 0), waited)
	if found {
		x.frontier = x.search.ranksOf(premise)
		x.reach = min(2*x.reach+1, x.k.attributes.n)
		x.patience = time.Since(x.waitingSince) + explorePatience
	} else {
		x.reach = 0
		x.patience = 2 * time.Since(x.waitingSince)
	}
}

// isSettled reports whether all sets that add open attributes to an intent lie before the frontier.
func (x *explorer[V]) isSettled(intent, open *V) bool {
	last := *intent
	vectorOr(&last, open)
	return vectorLastOutside(&x.frontier, &last) > vectorLastOutside(&last, &x.frontier)
}

// basisByTree is basisByConcepts for a minSupport of at least 1 and too many attributes for vectors.
// It first records the whole tree of the concept search, which does steps 1 and 4. Then it walks the
// tree in the same order, and does steps 2 and 3 with one index of all rules.
func basisByTree(r *run, k incidence, minSupport int) (rules []Rule) {
	var t *searchTree
	concepts := &conceptSearch{search: newSearch(r, k, minSupport, true), wanted: minSupport}
	r.withoutLimit(func() { t, _ = newSearchTree(concepts, false) })
	t.resolveEdges()

	c := newRuleClosure(newRuleIndex(r, k.columns(r).sizes()))
	addRule := func(premise, closure Set, support int32) {
		rule := exactRule(premise, closure, int(support))
		rules = appendRule(r, rules, rule)
		c.addRule(implication{rule.Premise, rule.Conclusion})
	}
	closeExtension := func(intent Set, edge treeEdge) {
		closure, support := t.concept(edge.target)
		if closure.Len() == intent.Len()+1 {
			return // the extension is an intent as it stands
		}
		set := c.closureOf(c.arena.extend(intent, []int32{t.ranked[edge.rank()]}))
		if set == closure {
			return
		}
		for _, m := range c.members {
			if t.ranks[m] > edge.rank() && !intent.has(m) {
				return // the set is reached on another branch
			}
		}
		addRule(set, closure, support)
	}
	var walk func(id int32)
	walk = func(id int32) {
		intent, _ := t.concept(id)
		for _, edge := range t.edges.at(t.node(id).edges) {
			r.check()
			closeExtension(intent, edge)
			if !edge.isRefused() {
				walk(edge.target)
			}
		}
	}
	if top, support := t.concept(0); top.Len() > 0 {
		addRule(Set{}, top, support)
	}
	walk(0)
	return rules
}
