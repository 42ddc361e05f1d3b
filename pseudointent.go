package fca

import (
	"context"
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"
)

// This file lists pseudo-intents after Bazin, "Depth-first search for pseudo-intents through minimal
// transversals" (FCA&A 2015). It never enumerates the intents.
//
// Let I be the rules found so far, and call a set I-closed if it respects them. Every intent does.
// Bazin shows that an I-closed set that is no intent, while all its lower covers among the I-closed
// sets are, is a new pseudo-intent. The paper descends to such sets from the set of all attributes,
// which on real data has too many generators. Here the context says where to start:
//
//  1. For an attribute m, list the minimal sets that imply it. A set implies m if it lies in no row
//     that lacks m, so they are the minimal transversals of the complements of those rows.
//     Skip a set if it and what its proper subsets imply hold another that comes first, in a fixed order. Most are skipped.
//  2. If I does not lead from such a set to m, then its closure under I is no intent.
//  3. Descend from that closure through lower covers that are no intents, as far as possible. The last
//     set is a pseudo-intent. Add its rule to I, and go back to step 2 with the same set.
//
// When I leads to each attribute from all the sets that are left, I is the canonical basis. None is missed: a pseudo-intent
// that implies m holds some minimal sets that do, and all that their proper subsets imply. So the first of them is not skipped.
//
// An attribute is reducible if its column is the intersection of others. Step 1 leaves those out, as each would multiply
// the transversals. It is enough that I leads from such an attribute to those others, and back.
//
// For example, take the rows a, ab and c, and m = b. The rows that lack b leave the edges {c} and {a},
// whose one transversal is ac. With I empty, ac is I-closed and no intent. Its lower covers a and c
// are intents, so ac → b is a rule of the basis.

// PseudoIntents yields the rules of [Context.Basis], each as soon as it is found. Their order depends on
// Options.Transversals and, unless there is one worker, differs from run to run. The time it takes does
// not depend on the number of concepts, so it suits dense contexts.
//
// Where a few objects have many attributes, or most columns are intersections of others, the minimal sets that imply an
// attribute far outnumber the rules. Then it finds them as Basis does, and yields them afterwards.
func (k *Context) PseudoIntents(ctx context.Context, opts *Options) (iter.Seq[Rule], func() error) {
	return stream(ctx, opts, func(r *run, yield func(Rule) bool) {
		r.advice = basisAdvice
		c, results := clarifyColumns(r, k.crosses, 0), &resultSink[Rule]{r: r, items: "rules", yield: yield}
		c.eachClassRule(results.deliver)
		deliver := func(rule Rule) bool {
			if !c.isClassRule(rule) {
				results.deliver(c.restoreRule(rule, c.unions))
			}
			return true
		}
		irreducible := c.irreducible()
		if !hasFewIrreducible(irreducible, c.k.width()) && !isWide(r, c.k) {
			searchHypergraphs(r, c.k, irreducible, (*pseudoWorker).completeRules, deliver)
			return
		}
		for _, rule := range sortRules(r, c.basis(irreducible, 0), c.k.width()) {
			deliver(rule)
		}
	})
}

// isWide reports whether a context has so few different rows that all its concepts are soon visited, and many more columns.
func isWide(r *run, k incidence) bool {
	const mostRows, leastColumnsPerRow = 20, 4
	rows, _ := k.rows(r).distinct(r)
	return len(rows) <= mostRows && k.width() > leastColumnsPerRow*len(rows)
}

// premiseHypergraphs makes the hypergraphs of step 1, for the premises that have some support.
//
// A set that lies in no row implies every attribute, and would be listed again for each. So hypergraph 0 has all
// such sets for its transversals. Hypergraph m+1 is for attribute m, and needs only the sets that lie in some row.
type premiseHypergraphs struct {
	width    int
	vertices Set     // the attributes that premises may have
	rows     matrix  // the distinct ones, but for one that has every attribute
	columns  matrix  // of those rows
	weights  []int32 // for each row, the number of its objects
	fullRows int     // the number of objects that have every attribute
	least    int32   // the support that a premise needs besides theirs
}

func newPremiseHypergraphs(r *run, rows matrix, width int, vertices Set, minSupport int) *premiseHypergraphs {
	h := &premiseHypergraphs{width: width, vertices: vertices}
	distinct, class := rows.distinctBySize(r)
	weights := allocate[int32](r, len(distinct))
	for _, c := range class {
		weights[c]++
	}
	n := len(distinct)
	if n > 0 && distinct[n-1].Len() == width {
		n--
		h.fullRows = int(weights[n])
	}
	h.rows, h.weights = distinct[:n], weights[:n]
	h.columns = h.rows.transpose(r, width)
	h.least = int32(min(max(minSupport, h.fullRows)-h.fullRows, math.MaxInt32))
	return h
}

// len returns the number of hypergraphs.
func (h *premiseHypergraphs) len() int { return h.width + 1 }

// goal returns what the transversals of hypergraph i imply.
func (h *premiseHypergraphs) goal(i int) closureGoal {
	if i == 0 {
		return sizeGoal(h.width)
	}
	return attributeGoal(i - 1)
}

// eachPremise shows visit the minimal transversals of hypergraph i. It may skip those that are not needed.
func (h *premiseHypergraphs) eachPremise(r *run, i int, visit func(premise Set)) {
	if i == 0 {
		if h.least == 0 {
			r.eachTransversal(complements(r, h.vertices, h.rows), nil, 1, visit)
		}
		return
	}
	m, having := i-1, &bounds{least: max(h.least, 1)}
	var members []int32
	support := make([]int32, h.width) // of each attribute together with m
	for g := range h.columns[m].All() {
		r.tick(len(having.sets))
		having.sets, having.weights = append(having.sets, h.rows[g]), append(having.weights, h.weights[g])
		for _, other := range h.rows[g].membersIn(&members) {
			support[other] += h.weights[g]
		}
	}
	// An attribute that is too rare together with m is in no premise. This much of the bounds serves any enumerator.
	// On sparse data, mostly not even all the others together imply m.
	vertices := setOfList(slices.DeleteFunc(h.vertices.appendTo(nil), func(v int32) bool { return int(v) == m || support[v] < having.least }))
	if support[m] < having.least || !h.columns.intersection(vertices, len(h.rows), 0).SubsetOf(h.columns[m]) {
		return
	}
	lacking := pick(h.rows, span(0, len(h.rows)).Difference(h.columns[m]).members())
	r.eachTransversal(complements(r, vertices, lacking), having, 1, visit)
}

// bounds say which transversals are wanted: those that lie within sets whose weights add up to at least so much.
// For the minimal sets that imply an attribute, these are the rows that have it, and the least support.
type bounds struct {
	sets    matrix
	weights []int32
	least   int32
}

// eachTransversal shows visit the minimal transversals of some edges. It uses the enumerator of the options,
// with so many workers. Unless within is nil, it may skip the transversals that are not within the bounds.
func (r *run) eachTransversal(edges matrix, within *bounds, workers int, visit func(Set)) {
	edgeBytes := edges.bytes()
	r.reserve(edgeBytes)
	opts := &Options{Workers: workers, MaxBytes: max(1, r.MaxBytes-r.held.Load())}
	transversals, failure := stream(r.ctx, opts, func(inner *run, yield func(Set) bool) {
		inner.outer, inner.advice = r, r.advice
		listTransversals(inner, edges, within, yield)
	})
	// An Enumerator has no parameter for the bounds. So if it is MinimalTransversals itself, its search is called directly.
	isForeign := r.Transversals != nil && reflect.ValueOf(r.Transversals).Pointer() != reflect.ValueOf(MinimalTransversals).Pointer()
	if isForeign {
		transversals, failure = r.Transversals(r.ctx, edges, opts)
	}
	// An abort must not pass through the enumerator, which might take it for its own.
	var aborted *abort
	for t := range transversals {
		aborted = attempt(func() {
			r.check()
			visit(t)
		})
		if aborted != nil {
			break
		}
	}
	if aborted != nil {
		r.fail(aborted.err)
	}
	r.reserve(-edgeBytes)
	r.check() // a cancellation is not the enumerator's fault
	if err := failure(); err != nil {
		if isForeign {
			err = fmt.Errorf("fca: Options.Transversals: %w", err)
		}
		r.fail(err)
	}
}

// complements returns the least of the sets that some others leave of a whole.
func complements(r *run, whole Set, others matrix) matrix {
	r = r.temporary()
	parts := buildMatrix(r, len(others), func(a *arena, i int) Set { return a.intersect(others[i], whole) })
	largest := parts.maximal(r, whole.end())
	for at, part := range largest {
		r.tick(at)
		largest[at] = whole.Difference(part)
		r.reserve(largest[at].bytes())
	}
	return largest
}

// premiseTables are the hypergraphs of step 1, with their rows and columns as bit vectors.
type premiseTables struct {
	*premiseHypergraphs
	rowBits, columnBits    bitMatrix
	allRows, allAttributes []uint64
	support                []int32 // of each attribute
}

func newPremiseTables(r *run, k incidence, vertices Set, minSupport int) *premiseTables {
	h := newPremiseHypergraphs(r, k.rows(r), k.width(), vertices, minSupport)
	t := &premiseTables{premiseHypergraphs: h, support: k.columns(r).sizes()}
	t.rowBits, t.columnBits = newBitMatrix(r, h.rows, h.width), newBitMatrix(r, h.columns, len(h.rows))
	t.allRows, t.allAttributes = span(0, len(h.rows)).toWords(t.columnBits.stride), span(0, h.width).toWords(t.rowBits.stride)
	return t
}

// A premiseProbe is one worker's scratch space for what the context says of a set of attributes.
type premiseProbe struct {
	*premiseTables
	arena               arena
	premise, others     []int32
	extent, lackingOne  []uint64 // the rows that have all of the premise, and those that lack exactly one of its attributes
	conclusion, implied []uint64
	wholeConclusion     []uint64
	singles             bitset.BitSet // the attributes that have been a premise on their own
}

func (t *premiseTables) newProbe(r *run) *premiseProbe {
	rows := func() []uint64 { return allocate[uint64](r, t.columnBits.stride) }
	attributes := func() []uint64 { return allocate[uint64](r, t.rowBits.stride) }
	return &premiseProbe{premiseTables: t, extent: rows(), lackingOne: rows(), conclusion: attributes(), implied: attributes(), wholeConclusion: attributes()}
}

// findClosure sets the conclusion to all that a premise implies, and returns the weight of the rows that have it.
func (p *premiseProbe) findClosure(premise Set) (weight int32) {
	p.premise = premise.appendTo(p.premise[:0])
	extent, lackingOne := p.extent, p.lackingOne[:len(p.extent)]
	copy(extent, p.allRows)
	clear(lackingOne)
	for _, m := range p.premise {
		for at, has := range p.columnBits.row(int(m))[:len(extent)] {
			lackingOne[at] = lackingOne[at]&has | extent[at]&^has
			extent[at] &= has
		}
	}
	copy(p.conclusion, p.allAttributes)
	for _, m := range p.premise {
		p.conclusion[m/wordBits] &^= bit(m)
	}
	for at, x := range extent {
		for ; x != 0; x &= x - 1 {
			g := lowBit(at, x)
			weight += p.weights[g]
			keepCommon(p.conclusion, p.rowBits.row(int(g)))
		}
	}
	return weight
}

// dropImpliedBySubsets takes from the conclusion what the premise implies without one of its attributes:
// that is what the rows that lack only this attribute have too.
func (p *premiseProbe) dropImpliedBySubsets() {
	for _, m := range p.premise {
		copy(p.implied, p.conclusion)
		column, anyLeft := p.columnBits.row(int(m)), true
		for at := 0; at < len(column) && anyLeft; at++ {
			for x := p.lackingOne[at] &^ column[at]; x != 0 && anyLeft; x &= x - 1 {
				anyLeft = keepCommon(p.implied, p.rowBits.row(int(lowBit(at, x))))
			}
		}
		for at, x := range p.implied {
			p.conclusion[at] &^= x
		}
	}
}

// keepCommon intersects dst with a vector of its length, and reports whether anything is left.
func keepCommon(dst, src []uint64) bool {
	var left uint64
	for at, x := range src[:len(dst)] {
		dst[at] &= x
		left |= dst[at]
	}
	return left != 0
}

// isNeeded reports whether step 1 keeps a transversal of hypergraph i, given its whole conclusion.
//
// Of the transversals within a set, the first is what is left after dropping, from the rarest attribute on, each that can be
// dropped. So an attribute of the first has a row without the goal that has the rest of it, and all the set's commoner attributes.
func (p *premiseProbe) isNeeded(i int) bool {
	p.dropImpliedBySubsets()
	for at, x := range p.wholeConclusion {
		p.implied[at] = x &^ p.conclusion[at]
	}
	p.others = appendBits(p.others[:0], p.implied)
	p.others = p.vertices.filter(p.others[:0], p.others, true)
	for _, m := range p.premise {
		clear(p.implied)
		for _, other := range p.others {
			p.implied[other/wordBits] |= bit(other) * uint64(oneIf(p.rank(other) > p.rank(m)))
		}
		hasRow, column := false, p.columnBits.row(int(m))
		for at := 0; at < len(column) && !hasRow; at++ {
			for x := p.lackingOne[at] &^ column[at]; x != 0 && !hasRow; x &= x - 1 {
				row := p.rowBits.row(int(lowBit(at, x)))
				hasRow = !hasBit(row, i-1) && firstExcess(p.implied, row) == len(row)
			}
		}
		if !hasRow {
			return false
		}
	}
	return true
}

// rank orders the attributes by rising support.
func (t *premiseTables) rank(m int32) int64 { return int64(t.support[m])<<32 | int64(m) }

// eachNeededRule shows visit the rules of step 1 for hypergraph i, each with all that its premise implies. It calls spend with its work.
func (p *premiseProbe) eachNeededRule(r *run, k incidence, i int, spend func(work int), visit func(Rule)) {
	if m := i - 1; i > 0 && !p.vertices.Has(m) {
		for _, rule := range rulesOfReducible(k, m, p.vertices) {
			visit(rule)
		}
	} else {
		p.eachPremise(r, i, func(premise Set) {
			spend(premiseWork + premise.Len()*len(p.extent))
			// A single attribute may come up for thousands of others, as in a long ordinal scale. Its rule is shown just once.
			isSingle := premise.Len() == 1
			if isSingle {
				if p.singles.Test(uint(premise.first())) {
					return
				}
				p.singles.Set(uint(premise.first()))
			}
			weight := p.findClosure(premise)
			copy(p.wholeConclusion, p.conclusion)
			if isSingle || (i == 0 || weight > 0) && p.isNeeded(i) {
				// The premise is copied, as it would keep all those that were made with it from the collector.
				visit(Rule{p.arena.copyList(p.premise), p.arena.copyWords(p.wholeConclusion), int(weight) + p.fullRows, 1})
			}
		})
	}
	spend(workBetweenPauses) // there may be thousands of hypergraphs, and each is worth sharing
}

// premiseWork is about the turns of inner loops that it takes to find and test a transversal.
const premiseWork = 512

// A pseudoSearch is what the workers share.
type pseudoSearch struct {
	r           *run
	k           incidence
	hypergraphs *premiseTables
	onRule      func(w *pseudoWorker, rule Rule) // is shown those of step 1

	mu       sync.Mutex
	rules    []implication // I, in the order of discovery
	premises map[Set]bool  // of rules
}

// A pseudoWorker has its own index of I, which may lag behind. That does no harm: with any part of
// the basis for I, a descent ends at a pseudo-intent, if perhaps at one that another worker has found.
type pseudoWorker struct {
	*pseudoSearch
	probe   *premiseProbe
	closure *ruleClosure
	walker  *walker[*pseudoWorker]
	buffer  *resultBuffer[Rule]
}

// searchHypergraphs does step 1, and yields what onRule puts in the workers' buffers.
// Of irreducible attributes with equal columns, only one need be among those given.
func searchHypergraphs(r *run, k incidence, irreducible Set, onRule func(*pseudoWorker, Rule), yield func(Rule) bool) {
	s := &pseudoSearch{r: r, k: k, hypergraphs: newPremiseTables(r, k, irreducible, 0), onRule: onRule, premises: map[Set]bool{}}
	results := &resultSink[Rule]{r: r, items: "rules", yield: yield}
	newWorker := func(w *walker[*pseudoWorker]) *pseudoWorker {
		closure := newRuleClosure(newRuleIndex(r, s.hypergraphs.support))
		return &pseudoWorker{s, s.hypergraphs.newProbe(r), closure, w, newResultBuffer(results, w)}
	}
	walkTree(r, results.items, newWorker, func(w *pseudoWorker) { w.walker.walk(s, 0, s.hypergraphs.len()) })
}

// visit does one of the independent parts of the search, that of hypergraph i.
func (s *pseudoSearch) visit(w *pseudoWorker, i int) {
	spend := func(work int) {
		w.walker.spend(work)
		w.walker.pauseIfDue()
	}
	w.probe.eachNeededRule(s.r, s.k, i, spend, func(rule Rule) { s.onRule(w, rule) })
}

// basisByTransversals returns the basis given some known rules. As it need not yield any before the end, it makes no
// descent: it collects the rules of step 1, and leaves the rest to minimalRules.
func basisByTransversals(r *run, k incidence, irreducible Set, known []Rule, found *atomic.Int64) []Rule {
	const collectedPerRule = 4 // or fewer, on most data
	var complete []Rule
	var collected atomic.Int64
	collect := func(w *pseudoWorker, rule Rule) {
		found.Store(collected.Add(1) / collectedPerRule)
		w.buffer.put(rule)
	}
	r.withoutLimit(func() {
		searchHypergraphs(r, k, irreducible, collect, func(rule Rule) bool {
			complete = appendRule(r, complete, rule)
			return true
		})
	})
	return minimalRules(r, k, complete, false, known)
}

// completeRules does steps 2 and 3: it adds rules to I until a rule follows from them.
func (w *pseudoWorker) completeRules(rule Rule) {
	w.indexNewRules()
	for !w.closure.reaches(rule.Premise, sizeGoal(rule.Premise.Len()+rule.Conclusion.Len())) {
		w.publish(w.descend(w.smallNonIntent(rule.Premise)))
		w.indexNewRules()
	}
}

// smallNonIntent returns an I-closed set that is no intent, given a set whose closure under I is one such.
// It drops attributes from that set as long as this stays so, which shortens the descent at little cost.
func (w *pseudoWorker) smallNonIntent(generator Set) Set {
	closed := w.closure.closureOf(generator)
	for m := range generator.All() {
		w.r.check()
		smaller := generator.Difference(NewSet(m))
		if below := w.closure.closureOf(smaller); below == closed || !w.isIntent(below) {
			generator, closed = smaller, below
		}
	}
	return closed
}

func (w *pseudoWorker) isIntent(attributes Set) bool {
	w.probe.findClosure(attributes)
	return countBits(w.probe.conclusion) == 0
}

// descend returns a pseudo-intent within an I-closed set that is no intent.
func (w *pseudoWorker) descend(closed Set) Set {
	// The least I-closed set, that of the empty set, has no lower cover. Else the search starts from it.
	for !w.closure.reaches(Set{}, sizeGoal(closed.Len())) {
		s := lowerCoverSearch{pseudoWorker: w, upper: closed, whole: sizeGoal(closed.Len())}
		lower, found := s.findNonIntent(new(bitset.BitSet))
		if !found {
			break
		}
		closed = lower
	}
	return closed
}

// publish adds the rule of a pseudo-intent to I and yields it, unless another worker has been first.
func (w *pseudoWorker) publish(premise Set) {
	rule := ruleFrom(w.k, premise)

	w.mu.Lock()
	isNew := !w.premises[premise]
	if isNew {
		w.premises[premise] = true
		w.rules = append(w.rules, implication{rule.Premise, rule.Conclusion})
	}
	w.mu.Unlock()

	if isNew {
		const mapEntryBytes = 64 // with the room that a map keeps free
		w.r.reserve(rule.bytes() + mapEntryBytes)
		w.walker.count++
		w.buffer.put(rule)
		w.buffer.flush()
	}
}

// indexNewRules brings the worker's index up to date.
func (w *pseudoWorker) indexNewRules() {
	w.mu.Lock()
	added := w.rules[len(w.closure.rules):]
	w.mu.Unlock()
	for i, rule := range added {
		w.r.tick(i + 1)
		w.closure.addRule(rule)
	}
}

// A lowerCoverSearch is one step of a descent: it looks for a lower cover of an I-closed set that is no intent.
//
// The paper gets the lower covers from the transversals of the set's minimal generators, but those can be
// far too many: k pairs of equal columns give 2ᵏ. This search builds the covers one by one. An I-closed
// subset that lies in no known cover grows into a new one. To find such a subset, it takes a known cover
// that holds the present subset, and branches on the attributes outside it, as a search for transversals
// would. It closes the subset after each choice, which leaves one branch of all those that are alike.
//
// The present subset is that of the worker's closure.
type lowerCoverSearch struct {
	*pseudoWorker
	upper  Set              // the set whose lower covers are sought
	whole  closureGoal      // a subset reaches it by growing into all of upper
	covers []*bitset.BitSet // those found so far, which are all intents
}

// findNonIntent returns a lower cover that is no intent. It finds one if there is any that holds the
// present subset and has no excluded attribute. If it finds none, it leaves the subset as it was.
func (s *lowerCoverSearch) findNonIntent(excluded *bitset.BitSet) (Set, bool) {
	s.r.check()
	start := s.closure.mark()
	subset := bitset.From(s.closure.bits) // a view, which changes with the closure

	// The largest cover that holds the subset leaves the fewest branches.
	var cover *bitset.BitSet
	for _, known := range s.covers {
		if known.IsSuperSet(subset) && (cover == nil || known.Count() > cover.Count()) {
			cover = known
		}
	}
	if cover == nil {
		for m := range s.upper.All() {
			s.r.tick(m)
			s.closure.extendReaches(int32(m), s.whole) // keeps m unless that gives all of upper
		}
		if lower := s.closure.set(); !s.isIntent(lower) {
			return lower, true
		}
		cover = subset.Clone()
		s.covers = append(s.covers, cover)
		s.closure.undo(start)
	}

	// Any other cover has an attribute outside that one. Those with m are all seen in the
	// branch of m, so the later branches exclude it.
	excluded = excluded.Clone()
	for m := range s.upper.All() {
		if cover.Test(uint(m)) || excluded.Test(uint(m)) {
			continue
		}
		if !s.closure.extendReaches(int32(m), s.whole) && subset.IntersectionCardinality(excluded) == 0 {
			if lower, found := s.findNonIntent(excluded); found {
				return lower, true
			}
		}
		s.closure.undo(start)
		excluded.Set(uint(m))
	}
	return Set{}, false
}

// DirectBasis yields the canonical direct basis, or those of its rules that have at least minSupport objects.
// Each rule has a proper premise: its conclusion is all that the premise implies and no proper subset does.
// So the rules give every minimal reason for each attribute, and one pass over them all closes any set.
// They are more than those of [Context.Basis], often many times.
//
// The premises are listed by Options.Transversals. The default enumerator does not visit those with too little
// support. The order of the rules depends on the enumerator and, unless there is one worker, differs from run to run.
func (k *Context) DirectBasis(ctx context.Context, minSupport int, opts *Options) (iter.Seq[Rule], func() error) {
	return stream(ctx, opts, func(r *run, yield func(Rule) bool) {
		r.advice = supportAdvice
		if minSupport > k.objects.n {
			return
		}
		c, results := clarifyColumns(r, k.crosses, minSupport), &resultSink[Rule]{r: r, items: "rules", yield: yield}

		// Premises of no attribute or one need no search.
		top := c.restore(c.top, c.unions)
		if top.Len() > 0 {
			results.deliver(exactRule(Set{}, top, k.objects.n))
		}
		for at, class := range c.classes {
			closure, support := c.closureOf(at)
			if closure.Len() > top.Len()+1 {
				for m := range class.All() {
					results.deliver(exactRule(NewSet(m), closure.Difference(top), support))
				}
			}
		}

		s := &directSearch{c, newPremiseTables(r, c.k, span(0, c.k.width()), minSupport)}
		newWorker := func(w *walker[*directWorker]) *directWorker {
			return &directWorker{directSearch: s, premiseProbe: s.hypergraphs.newProbe(r), walker: w, buffer: newResultBuffer(results, w), unions: c.newUnions()}
		}
		walkTree(r, results.items, newWorker, func(w *directWorker) { w.walker.walk(s, 0, s.hypergraphs.len()) })
	})
}

// A directSearch lists the proper premises of two attributes or more. They are the transversals of step 1, where one
// comes up once for each attribute of its conclusion. So that no list of them must be kept, the whole
// conclusion is worked out each time, and the rule is yielded only for its first attribute.
type directSearch struct {
	*clarification
	hypergraphs *premiseTables
}

// A directWorker has the scratch space for one premise at a time.
type directWorker struct {
	*directSearch
	*premiseProbe
	walker *walker[*directWorker]
	buffer *resultBuffer[Rule]
	unions *unionBuilder
	chosen []int32
}

// visit yields the rules that belong to hypergraph i.
func (s *directSearch) visit(w *directWorker, i int) {
	s.hypergraphs.eachPremise(s.r, i, func(premise Set) {
		w.walker.spend(premiseWork)
		w.walker.pauseIfDue()
		if premise.Len() < 2 {
			return
		}
		weight := w.findClosure(premise)
		if i > 0 && weight < max(s.hypergraphs.least, 1) {
			return
		}
		if i == 0 || countBits(w.conclusion) > 1 { // else it is the attribute for which the premise is minimal
			w.dropImpliedBySubsets()
		}
		if conclusion := w.arena.copyWords(w.conclusion); conclusion.Len() > 0 && (i == 0 || int(conclusion.first()) == i-1) {
			w.report(Rule{premise, s.restore(conclusion, w.unions), int(weight) + s.hypergraphs.fullRows, 1})
		}
	})
	w.buffer.flush()
	w.walker.spend(workBetweenPauses) // each hypergraph is worth sharing
}

// report yields a rule once for each way to choose an attribute of the original from each class of its premise.
func (w *directWorker) report(rule Rule) {
	depth := len(w.chosen)
	if w.isWhole() {
		w.walker.count++
		w.buffer.put(rule)
		return
	}
	if depth == len(w.premise) {
		rule.Premise = w.arena.ofList(sortUnique(w.arena.clone(w.chosen)))
		w.walker.count++
		w.buffer.put(rule)
		w.walker.spend(depth)
		w.walker.pauseIfDue()
		return
	}
	for m := range w.classes[w.premise[depth]].All() {
		w.chosen = append(w.chosen, int32(m))
		w.report(rule)
		w.chosen = w.chosen[:depth]
	}
}
