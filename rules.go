package fca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"time"
)

// This file has the rules that users ask for. The canonical basis is found in three steps:
//
//  1. Of each class of equal columns, one is kept (clarification).
//  2. Two engines race on what is left: lincbo.go, whose time follows the number of concepts, and
//     pseudointent.go, whose time follows the number of minimal sets that imply an attribute.
//     If most columns are intersections of others, the engines get only those others (basisOfReducible).
//  3. The other columns are put back into the rules, and get rules of their own.
//
// The rest of the file is about rules that are known beforehand: from the user, from scales, or from an expert.

// A Rule says that objects with all the attributes of its premise also have those of its conclusion.
type Rule struct {
	Premise, Conclusion Set     // disjoint sets of attributes
	Support             int     // the number of objects that have both
	Confidence          float64 // their share of the objects that have the premise; 1 for an implication
}

// exactRule returns the implication from a premise to the rest of its closure.
func exactRule(premise, closure Set, support int) Rule {
	return Rule{Premise: premise, Conclusion: closure.Difference(premise), Support: support, Confidence: 1}
}

// appendRule appends a rule to a result, within the limits of the run.
func appendRule(r *run, rules []Rule, rule Rule) []Rule {
	r.check()
	r.checkLimit(int64(len(rules)+1), "rules")
	r.reserve(rule.bytes())
	return append(rules, rule)
}

// Rules yields the implications with one premise, by falling support: each attribute that a concept
// of p introduces implies the rest of that concept's intent. An attribute that implies nothing has no
// rule. One that no object has implies all others, with support 0.
func (p *Poset) Rules() iter.Seq[Rule] {
	return func(yield func(Rule) bool) {
		introduced := p.order.attributes().items // in the order of their concepts
		for at, m := range introduced {
			c := p.Concept(int(p.order.ofAttribute()[m]))
			premise := setOfList(introduced[at : at+1])
			rule := exactRule(premise, c.Intent(), c.Support())
			if rule.Conclusion.Len() > 0 && !yield(rule) {
				return
			}
		}
	}
}

// bytes returns the memory of a rule.
func (rule Rule) bytes() int64 {
	const numberBytes = 16 // Support and Confidence
	return rule.Premise.bytes() + rule.Conclusion.bytes() + numberBytes
}

// sortRules returns rules by falling support, then by premise, then by conclusion. Attributes are below width.
func sortRules(r *run, rules []Rule, width int) []Rule {
	r.checkLimit(int64(len(rules)), "rules")
	premises, support := newMatrix(r, len(rules)), make([]int32, len(rules))
	for i, rule := range rules {
		r.tick(i)
		premises[i], support[i] = rule.Premise, int32(rule.Support)
	}
	rules = gather(r, rules, premises.sortBy(r, support, width))

	// Only association rules can agree in both support and premise.
	for lo, hi := 0, 0; lo < len(rules); lo = hi {
		r.tick(lo)
		for hi < len(rules) && rules[hi].Premise == rules[lo].Premise && rules[hi].Support == rules[lo].Support {
			hi++
		}
		slices.SortFunc(rules[lo:hi], func(a, b Rule) int { return a.Conclusion.compare(b.Conclusion) })
	}
	return rules
}

// Basis returns the canonical basis of Duquenne and Guigues: the fewest implications from which all
// that hold in the context follow. Each premise is a pseudo-intent, and its conclusion is the rest of its
// closure. Rules that no object supports are included. They come by falling support, and then by premise
// as the intents of a [Poset] do.
//
// Basis has two methods take turns, and gives most time to the one that finds rules faster. One visits every
// concept. The other starts from minimal transversals, as [Context.PseudoIntents] does.
func (k *Context) Basis(ctx context.Context, opts *Options) ([]Rule, error) {
	return execute(ctx, opts, func(r *run) []Rule {
		r.advice = basisAdvice
		return sortRules(r, basis(r, k.crosses, 0), k.attributes.n)
	})
}

// What to try when there are too many rules.
const (
	basisAdvice   = "try AssociationRules with a minimum support, or select fewer attributes"
	supportAdvice = "raise the minimum support"
)

// basis returns the rules of the canonical basis that have some support, in any order.
func basis(r *run, k incidence, minSupport int) (rules []Rule) {
	c := clarifyColumns(r, k, minSupport)
	clarified := c.basis(c.irreducible(), minSupport)
	if c.isWhole() {
		return clarified
	}
	rules = slices.DeleteFunc(clarified, c.isClassRule)
	r.each("", len(rules), cheapGrain, func() func(int) {
		unions := newUnionBuilder(r, c.classes, c.width)
		return func(i int) { rules[i] = c.restoreRule(rules[i], unions) }
	})
	c.eachClassRule(func(rule Rule) { rules = appendRule(r, rules, rule) })
	return rules
}

// basis is the function of that name for the clarified context, given its irreducible attributes.
func (c *clarification) basis(irreducible Set, minSupport int) []Rule {
	byEngines := func(k incidence, irreducible Set) []Rule {
		if minSupport > 0 {
			return basisByConcepts(c.r, k, minSupport, nil)(c.r, new(atomic.Int64))
		}
		return raceForBasis(c.r, k, irreducible, nil)
	}
	if hasFewIrreducible(irreducible, c.k.width()) {
		return basisOfReducible(c.r, c.k, irreducible, byEngines)
	}
	return byEngines(c.k, irreducible)
}

func hasFewIrreducible(irreducible Set, width int) bool {
	return float64(irreducible.Len()) < fewIrreducible*float64(width)
}

// basisOfReducible returns the canonical basis of a clarified context, given a way to that of its irreducible attributes.
// All implications follow from that one, and from rules between each other attribute and the irreducible ones that it implies.
func basisOfReducible(r *run, k incidence, irreducible Set, basisOf func(k incidence, irreducible Set) []Rule) []Rule {
	k.rows(r) // closure needs them, and could not be cancelled while it works them out
	var complete []Rule
	r.withoutLimit(func() {
		kept := irreducible.members()
		for _, rule := range basisOf(incidenceOfColumns(k.columns(r).pick(r, kept), k.height()), span(0, len(kept))) {
			complete = appendRule(r, complete, ruleFrom(k, setOfList(pick(kept, rule.Premise.members()))))
		}
		for m := range span(0, k.width()).Difference(irreducible).All() {
			for _, rule := range rulesOfReducible(k, m, irreducible) {
				complete = appendRule(r, complete, rule)
			}
		}
	})
	return minimalRules(r, k, complete, false, nil)
}

// ruleFrom returns the implication from a premise to all that it implies in a context.
func ruleFrom(k incidence, premise Set) Rule {
	extent := k.extent(premise, 0)
	return exactRule(premise, k.closure(premise, extent), extent.Len())
}

// rulesOfReducible returns the rules from an attribute to the irreducible ones that it implies, and back.
func rulesOfReducible(k incidence, m int, irreducible Set) [2]Rule {
	rule := ruleFrom(k, NewSet(m))
	return [2]Rule{rule, exactRule(rule.Conclusion.Intersection(irreducible), rule.Premise.Union(rule.Conclusion), rule.Support)}
}

// raceForBasis returns the basis given some known rules, from the engine that finishes first.
func raceForBasis(r *run, k incidence, irreducible Set, known []Rule) []Rule {
	byTransversals := func(r *run, found *atomic.Int64) []Rule { return basisByTransversals(r, k, irreducible, known, found) }
	if k.width() > maxVectorIndexes {
		return byTransversals(r, new(atomic.Int64))
	}
	k.rows(r) // an engine must not lose its turn while it works these out
	rules := race(r, basisByConcepts(r, k, 0, known), byTransversals)
	r.progress("rules", len(rules), len(rules)) // the second engine does not report its end
	return rules
}

// A clarification is a context with one attribute for each class of equal columns of another. A wide context
// has many of those, and they would multiply the work of every engine.
type clarification struct {
	r       *run
	k       incidence
	top     Set           // the top intent of k
	kept    []uint64      // the attributes of the original that are in some class
	width   int           // of the original
	classes matrix        // for each attribute of k, those of the original
	unions  *unionBuilder // of classes, for the caller's goroutine
}

// clarifyColumns also leaves out the attributes that have less than some support, which are in no rule that has it.
func clarifyColumns(r *run, k incidence, minSupport int) *clarification {
	columns := k.columns(r)
	representatives, classOf := columns.distinct(r)
	kept := slices.DeleteFunc(slices.Clone(representatives), func(m int32) bool { return columns[m].Len() < minSupport })
	members := group(r, classOf, len(representatives))
	c := &clarification{r: r, k: k, width: k.width()}
	c.classes = buildMatrix(r, len(kept), func(a *arena, at int) Set { return a.ofList(members.at(int(classOf[kept[at]]))) })
	if !c.isWhole() {
		c.k = incidenceOfColumns(columns.pick(r, kept), k.height())
	}
	var full []int32
	for m, column := range c.k.columns(r) {
		if column.Len() == k.height() {
			full = append(full, int32(m))
		}
	}
	c.top, c.unions = setOfList(full), c.newUnions()
	c.kept = c.restore(span(0, len(kept)), c.unions).toWords(wordsFor(c.width))
	return c
}

// irreducible returns the attributes of k whose column is not the intersection of others.
func (c *clarification) irreducible() Set {
	return setOfList(firstIrreducibles(c.r, c.k.columns(c.r), c.k.height()))
}

// isWhole reports whether nothing was set aside.
func (c *clarification) isWhole() bool { return len(c.classes) == c.width }

// newUnions returns what one worker needs for restore. The sets that it makes are not counted, as a stream does not keep them.
func (c *clarification) newUnions() *unionBuilder {
	unions := newUnionBuilder(c.r, c.classes, c.width)
	unions.arena = new(arena)
	return unions
}

// restore returns the attributes of the original that some of k stand for.
func (c *clarification) restore(attributes Set, unions *unionBuilder) Set {
	if c.isWhole() {
		return attributes
	}
	return unions.union(attributes)
}

// restoreRule puts whole classes for the attributes of a rule of k. That makes a rule of the canonical
// basis one of the original's, unless isClassRule holds.
func (c *clarification) restoreRule(rule Rule, unions *unionBuilder) Rule {
	impliesAll := rule.Premise.Len()+rule.Conclusion.Len() == len(c.classes)
	rule.Premise = c.restore(rule.Premise, unions)
	if impliesAll && !c.isWhole() && rule.Premise.Len() < rule.Conclusion.Len() { // as for most rules of sparse data
		rest := unions.words
		copy(rest, c.kept)
		for m := range rule.Premise.All() {
			rest[m/wordBits] &^= bit(m)
		}
		rule.Conclusion = unions.arena.copyWords(rest)
	} else {
		rule.Conclusion = c.restore(rule.Conclusion, unions)
	}
	return rule
}

// isClassRule reports whether the premise of a rule of the canonical basis of k is the top intent with one class of several attributes.
func (c *clarification) isClassRule(rule Rule) bool {
	return rule.Premise.Len() == c.top.Len()+1 && c.classes[rule.Premise.firstOutside(c.top)].Len() > 1
}

// eachClassRule shows visit the rules of the original's canonical basis that stand in for those. The top intent with one attribute of
// a class of several is a pseudo-intent, as it implies the rest of the class.
func (c *clarification) eachClassRule(visit func(Rule)) {
	top := c.restore(c.top, c.unions)
	for at, class := range c.classes {
		if class.Len() == 1 || c.top.Has(at) {
			continue
		}
		closure, support := c.closureOf(at)
		for m := range class.All() {
			visit(exactRule(top.Union(NewSet(m)), closure, support))
		}
	}
}

// closureOf returns the closure in the original, and the support, of an attribute of k.
func (c *clarification) closureOf(attribute int) (closure Set, support int) {
	c.r.check()
	c.k.rows(c.r) // closure needs them, and could not be cancelled while it works them out
	extent := c.k.columns(c.r)[attribute]
	return c.restore(c.k.closure(NewSet(attribute), extent), c.unions), extent.Len()
}

// BasisGiven is [Context.Basis] for someone who knows some rules already, such as those of [Context.ScaleRules].
// It returns the fewest implications from which, together with the known ones, all that hold in the context follow
// (Stumme, 1996). Each premise respects the known rules, and its conclusion is the rest of its closure.
//
// A known rule that does not hold is an error, which names an object that breaks it. Support and confidence play no part.
func (k *Context) BasisGiven(ctx context.Context, known []Rule, opts *Options) ([]Rule, error) {
	return execute(ctx, opts, func(r *run) []Rule {
		r.advice = basisAdvice
		return sortRules(r, basisGiven(r, k.crosses, k.checkKnown(r, known)), k.attributes.n)
	})
}

// basisGiven is basis with known rules. These tell equal columns apart, so the engines need all attributes,
// or else the rules are brought in afterwards.
func basisGiven(r *run, k incidence, known []Rule) []Rule {
	irreducible := setOfList(firstIrreducibles(r, k.columns(r), k.height()))
	if !hasFewIrreducible(irreducible, k.width()) {
		return raceForBasis(r, k, irreducible, known)
	}
	var canonical []Rule
	r.withoutLimit(func() { canonical = basis(r, k, 0) })
	return minimalRules(r, k, canonical, true, known)
}

// checkKnown returns rules as implications with their support in k. It fails if one does not hold.
func (k *Context) checkKnown(r *run, known []Rule) []Rule {
	const broken = -1
	k.crosses.columns(r) // Extent needs them, and could not be cancelled while it works them out
	checked := allocate[Rule](r, len(known))
	r.each("", len(known), usualGrain, func() func(int) {
		return func(i int) {
			rule := known[i]
			rule.Conclusion.mustIndex(k.attributes.n, "attribute")
			support := k.Extent(rule.Premise).Len()
			if support > 0 && k.Extent(rule.Premise.Union(rule.Conclusion)).Len() < support {
				support = broken
			}
			checked[i] = Rule{rule.Premise, rule.Conclusion, support, 1}
			if rule.Premise.intersects(rule.Conclusion) {
				checked[i] = exactRule(rule.Premise, rule.Conclusion, support)
			}
		}
	})
	if i := slices.IndexFunc(checked, func(rule Rule) bool { return rule.Support == broken }); i >= 0 {
		g := int(k.Extent(known[i].Premise).Difference(k.Extent(known[i].Conclusion)).first())
		r.fail(k.breaksError(k.objects.at(g), k.crosses.rows(r)[g], checked[i]))
	}
	return checked
}

// breaksError says that an object has the premise of a known rule, but not its conclusion.
func (k *Context) breaksError(object string, row Set, rule Rule) error {
	return fmt.Errorf("fca: object %s breaks the known rule %s: it lacks %s",
		excerpt(object), k.describeRule(rule), k.describe(rule.Conclusion.Difference(row)))
}

func (k *Context) describeRule(rule Rule) string {
	return k.describe(rule.Premise) + " → " + k.describe(rule.Conclusion)
}

// describe lists the first few of some attributes, for a message.
func (k *Context) describe(attributes Set) string {
	const mostListed = 10
	if more := attributes.Len() - mostListed; more > 0 {
		return fmt.Sprintf("%s and %d more", k.attributes.list(setOfList(attributes.members()[:mostListed])), more)
	}
	return cmp.Or(k.attributes.list(attributes), "{}")
}

// ScaleRules returns the implications that hold only because of how a [Table] was scaled, for [Context.BasisGiven] and
// [Context.Explore]. A level implies the next wider one, as in "n≥2 → n≥1", and so does a yes with a condition. Two attributes
// of one column that no cell can have together imply all others, so a column of v single values has v(v−1)/2 rules.
// Of a [Scale] of your own, or of [MultiValued], it knows only whether no cell had two attributes.
//
// The rules come in the order of [Context.Basis]. A context that has no columns has none; see [Context.Column].
func (k *Context) ScaleRules(ctx context.Context, opts *Options) ([]Rule, error) {
	return execute(ctx, opts, func(r *run) (rules []Rule) {
		r.advice = "leave out the columns that have very many values"
		columns := map[*sourceColumn][]int{}
		for m, source := range k.sources {
			if source.values != (valueRange{}) {
				columns[source.column] = append(columns[source.column], m)
			}
		}
		for _, attributes := range columns {
			rules = k.appendScaleRules(r, rules, attributes)
		}
		return sortRules(r, rules, k.attributes.n)
	})
}

// appendScaleRules appends the rules among the attributes of one column.
func (k *Context) appendScaleRules(r *run, rules []Rule, attributes []int) []Rule {
	const none = -1
	values := func(m int) valueRange { return k.sources[m].values }
	isWider := func(a, b valueRange) bool { return a != b && a.lo <= b.lo && b.hi <= a.hi }
	exclude := func(m, n int) bool {
		return m != none && n != none && (values(m).hi <= values(n).lo || values(n).hi <= values(m).lo)
	}

	// In every scale, the ranges that are wider than a given one form a chain.
	nextWider := slices.Repeat([]int{none}, len(attributes))
	for at, m := range attributes {
		r.check()
		for _, n := range attributes {
			if isWider(values(n), values(m)) && (nextWider[at] == none || isWider(values(nextWider[at]), values(n))) {
				nextWider[at] = n
			}
		}
		if nextWider[at] != none {
			rules = appendRule(r, rules, Rule{NewSet(m), NewSet(nextWider[at]), k.crosses.columns(r)[m].Len(), 1})
		}
	}

	// Two attributes need no rule if they exclude each other by way of a wider one.
	all := span(0, k.attributes.n)
	for i, m := range attributes {
		r.check()
		for j, n := range attributes[:i] {
			if exclude(m, n) && !exclude(nextWider[i], n) && !exclude(m, nextWider[j]) && all.Len() > 2 {
				rules = appendRule(r, rules, exactRule(NewSet(m, n), all, 0))
			}
		}
	}
	return rules
}

// An Expert answers the questions of [Context.Explore]: has every object with the premise the conclusion too?
// It accepts the rule by returning "" as the counterexample. Otherwise it names an object that has all of the premise and not
// all of the conclusion, and gives all the attributes of that object. An error ends the exploration.
type Expert func(question Rule) (counterexample string, attributes Set, err error)

// Explore is Ganter's attribute exploration. It finds the implications of a domain, of which the context has only some
// objects, or none. It asks the expert about each rule that holds so far, and does not follow from the known and the accepted
// ones. No question is redundant: without known rules, the accepted ones are the canonical basis of the domain.
// They come in the lectic order of their premises, so the last attributes are settled first.
//
// It returns the context with the counterexamples added, and the known rules followed by the accepted ones, each with
// its support there. It does so with any error too, and passing them in again resumes the exploration. The expert's error
// is returned as it is. A known rule that does not hold is an error, as is a counterexample that is none, or that breaks a
// known or accepted rule; such an object is not added. A context that has gained objects has no columns and no unknown cells.
//
// The expert is called on the caller's goroutine. There may be 8,192 attributes. Where a great many concepts lie between two
// questions, Explore looks ahead with Options.Transversals.
func (k *Context) Explore(ctx context.Context, known []Rule, ask Expert, opts *Options) (*Context, []Rule, error) {
	e := &exploration{k: k, ask: ask, rules: slices.Clone(known)}
	_, err := execute(ctx, opts, func(r *run) struct{} {
		r.advice = "select fewer attributes"
		if k.attributes.n > maxVectorIndexes {
			r.failLimit(fmt.Sprintf("there are more than %d attributes to explore", maxVectorIndexes))
		}
		e.r, e.rules, e.rows = r, k.checkKnown(r, known), slices.Clip(k.crosses.rows(r))
		e.closure = closureOfRules(r, k.crosses.columns(r).sizes(), e.rules)
		e.exploreTop()
		exploreByConcepts(e)
		r.progress("rules", len(e.rules), len(e.rules))
		return struct{}{}
	})
	if len(e.counterexamples) == 0 {
		return k, e.rules, err
	}
	objects := deferredNames(len(e.rows), func() []string { return append(k.objects.all(), e.counterexamples...) })
	return contextOfRows(objects, k.attributes, e.rows), e.rules, err
}

// An exploration is what the expert has said so far. The search of lincbo.go leads it from question to question.
type exploration struct {
	r               *run
	k               *Context // as it was at the start
	ask             Expert
	rows            matrix   // those of k, and then those of the counterexamples
	counterexamples []string // their names
	rules           []Rule
	closure         *ruleClosure // under the rules
}

func (e *exploration) crosses() incidence { return incidenceOfRows(e.rows, e.k.attributes.n) }

// exploreTop asks about the least set that respects the rules, until that is the top intent.
func (e *exploration) exploreTop() {
	for {
		least, top := e.closure.closureOf(Set{}), e.crosses().intent(span(0, len(e.rows)))
		if least == top {
			return
		}
		e.put(exactRule(least, top, len(e.rows)))
	}
}

// put asks a question, and records the answer. If that is a counterexample, it returns its attributes.
func (e *exploration) put(question Rule) (row Set, refuted bool) {
	r, k := e.r, e.k
	r.check()
	name, row, err := e.ask(question)
	if err != nil {
		r.fail(err)
	}
	if name == "" {
		e.rules = append(e.rules, question) // first, so that no limit loses an answer
		r.checkLimit(int64(len(e.rules)), "rules")
		r.reserve(question.bytes())
		e.closure.addRule(implication{question.Premise, question.Conclusion})
		return Set{}, false
	}

	row.mustIndex(k.attributes.n, "attribute")
	if lacked := question.Premise.Difference(row); lacked.Len() > 0 {
		r.fail(fmt.Errorf("fca: object %s is no counterexample to %s: it lacks %s of the premise", excerpt(name), k.describeRule(question), k.describe(lacked)))
	}
	if question.Conclusion.SubsetOf(row) {
		r.fail(fmt.Errorf("fca: object %s is no counterexample to %s: it has all of the conclusion", excerpt(name), k.describeRule(question)))
	}
	var supported []*Rule
	for i := range e.rules {
		if rule := &e.rules[i]; rule.Premise.SubsetOf(row) {
			if !rule.Conclusion.SubsetOf(row) {
				r.fail(k.breaksError(name, row, *rule))
			}
			supported = append(supported, rule)
		}
	}
	for _, rule := range supported {
		rule.Support++
	}
	e.rows, e.counterexamples = append(e.rows, row), append(e.counterexamples, name)
	r.reserve(row.bytes() + int64(len(name)))
	return row, true
}

// lookAhead returns the premise of the next question if that adds to the top intent only attributes from the first on, and
// otherwise the top intent with all of these. It gives up after some time, or if memory is short.
//
// Such a premise is the least of the sets that respect the rules and are no intents. So it is the closure under the rules
// of a minimal set that implies an attribute, to which they do not lead from there.
func (e *exploration) lookAhead(top Set, first int, patience time.Duration) (premise Set, found bool) {
	ctx, cancel := context.WithTimeout(e.r.ctx, patience)
	defer cancel()
	opts := &Options{Workers: 1, MaxBytes: max(1, e.r.MaxBytes-e.r.held.Load()), Transversals: e.r.Transversals}
	premise, err := execute(ctx, opts, func(r *run) Set {
		later := span(first, e.k.attributes.n)
		h := newPremiseHypergraphs(r, e.rows, e.k.attributes.n, later.Difference(top), 0)
		least := later.Union(top)
		for i := range h.len() {
			h.eachPremise(r, i, func(premise Set) {
				// The lectic order is the reverse of Set.compare.
				if !e.closure.reaches(premise, h.goal(i)) {
					if closed := e.closure.set(); closed.compare(least) > 0 {
						least = closed
					}
				}
			})
		}
		return least
	})
	if err != nil && ctx.Err() == nil && !errors.Is(err, ErrLimit) {
		e.r.fail(err)
	}
	return premise, err == nil
}

// AssociationRules returns a basis of the rules that have at least the given support and confidence, in
// the order of [Context.Basis]. Those of confidence 1 are the rules of the canonical basis that have the
// support. The others are the basis of Luxenburger: from the intent of a concept to that of each of its
// children.
func (k *Context) AssociationRules(ctx context.Context, minSupport int, minConfidence float64, opts *Options) ([]Rule, error) {
	if !(0 <= minConfidence && minConfidence <= 1) {
		return nil, fmt.Errorf("fca: the minimum confidence is %v, not a fraction from 0 to 1", minConfidence)
	}
	return execute(ctx, opts, func(r *run) []Rule {
		r.advice = supportAdvice
		rules := basis(r, k.crosses, minSupport)
		if minConfidence < 1 {
			rules = appendPartialRules(r, rules, k.crosses, minSupport, minConfidence)
		}
		return sortRules(r, rules, k.attributes.n)
	})
}

// appendPartialRules appends the basis of Luxenburger: a rule for each edge of the iceberg lattice that has the confidence.
func appendPartialRules(r *run, rules []Rule, k incidence, minSupport int, minConfidence float64) []Rule {
	var o *order
	r.withoutLimit(func() { o = buildLattice(r, k, max(minSupport, 0)) })
	eachRule := func(visit func(c, child int, confidence float64)) {
		children := o.coversOf(r, false)
		for c := range o.len() {
			r.tick(c)
			for child := range children.at(c).All() {
				if confidence := float64(o.support[child]) / float64(o.support[c]); confidence >= minConfidence {
					visit(c, child, confidence)
				}
			}
		}
	}

	// The rules are counted first, so that too many fail before they take memory.
	n := len(rules)
	eachRule(func(int, int, float64) { n++ })
	r.checkLimit(int64(n), "rules")
	rules = resize(r, slices.Clip(rules), n)[:len(rules)]
	eachRule(func(c, child int, confidence float64) {
		conclusion := o.intents.at(child).Difference(o.intents.at(c))
		r.reserve(conclusion.bytes() - setBytes) // resize has counted the Set itself
		rules = append(rules, Rule{Premise: o.intents.at(c), Conclusion: conclusion, Support: int(o.support[child]), Confidence: confidence})
	})
	return rules
}

// MinimalGenerators yields each set of attributes that has the same closure as the given one, and has no
// proper subset that does: the shortest ways to describe a concept. It uses Options.Transversals.
func (k *Context) MinimalGenerators(ctx context.Context, attributes Set, opts *Options) (iter.Seq[Set], func() error) {
	attributes.mustIndex(k.attributes.n, "attribute")
	return stream(ctx, opts, func(r *run, yield func(Set) bool) {
		k.crosses.columns(r) // Closure needs them, and could not be cancelled while it works them out
		rows, intent := k.crosses.rows(r), k.Closure(attributes)
		results := &resultSink[Set]{r: r, items: "generators", yield: yield}
		r.progress(results.items, 0, 0)
		// A generator has, for each object outside the extent, an attribute of the intent that the object lacks.
		lacked := complements(r, intent, properParts(r, intent, rows))
		r.eachTransversal(lacked, nil, r.Workers, func(generator Set) {
			results.deliver(generator)
			r.progress(results.items, int(results.count), 0)
		})
		r.progress(results.items, int(results.count), int(results.count))
	})
}
