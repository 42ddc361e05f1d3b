package fca

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// This file reads the result of a relational analysis: it maps each relational attribute back to its
// relation, quantifier and target, prunes rules by quantifiers and the order of targets, and explains an
// attribute by describing its target with other attributes, in turn.

// A Step is the state of a relational analysis after one round: for each context of the family, a
// [Poset] over its own attributes and the relational ones. It is immutable and safe for concurrent use.
//
// A context's own attributes keep their numbers. The relational ones follow, by relation, then by
// quantifier, then by the falling support of their targets. They have names like "∃contains.(taxa#12)",
// for concept 12 of the context "taxa".
type Step struct {
	family        *RCF
	index, period int
	definitions   sync.Map // from a targetKey to its definition

	// These are indexed like the family's contexts.
	contexts       []*scaledContext
	posets         []*Poset
	targetConcepts [][]conceptRef // for each target of this step's attributes, the latest concept with its extent
	targetNames    []Names        // the names of those concepts
}

// A conceptRef names a concept of a context by a step and its number in that step.
type conceptRef struct{ step, concept int32 }

// show returns the latest step as users see it.
func (a *analysis) show(period int) *Step {
	a.numberVanished()
	contexts, targetConcepts := make([]*scaledContext, len(a.contexts)), make([][]conceptRef, len(a.contexts))
	for i, k := range a.contexts {
		contexts[i] = a.scaledContext(k, latestStep)
		if !k.isTarget {
			continue
		}
		targets := a.targetList(k, latestStep).sets
		targetConcepts[i] = allocate[conceptRef](a.r, len(targets))
		for t, target := range targets {
			targetConcepts[i][t] = conceptRef{int32(a.index), target.concept}
			if !target.isExtent {
				targetConcepts[i][t].step = target.since - 1
			}
		}
	}
	return newStep(a.family, a.index, period, contexts, targetConcepts)
}

// A targetList is a targetSet, and what the analysis knows of each of its extents.
type targetList struct {
	*targetSet
	sets []*objectSet
}

// targetList returns the targets that a context gives to one of the two latest steps.
func (a *analysis) targetList(k *contextState, step int) *targetList {
	if k.targets[step] == nil {
		targets := k.sets.where(a.r, func(t *objectSet) bool { return t.isTarget && int(t.firstStep) < a.index-step })
		if step == stepBefore {
			targets = append(targets, k.removed...)
		}
		extents, objects := setsOf(a.r, targets), k.context.crosses.height()
		targets = gather(a.r, targets, extents.sortBy(a.r, extents.sizes(), objects))
		set := &targetSet{extents: setsOf(a.r, targets), firstStep: allocate[int32](a.r, len(targets))}
		for t, target := range targets {
			set.firstStep[t] = target.firstStep
		}
		set.aboveFinder = sync.OnceValue(func() func(int) Set { return newAboveFinder(set.extents, objects) })
		k.targets[step] = &targetList{set, targets}
	}
	return k.targets[step]
}

// scaledContext returns a context as it is in one of the two latest steps, with its concepts in order.
func (a *analysis) scaledContext(k *contextState, step int) *scaledContext {
	if k.scaled[step] != nil {
		return k.scaled[step]
	}
	r, held := a.r, a.r.held.Load()
	scaled := &scaledContext{familyContext: k.familyContext, crosses: k.context.crosses}
	if a.index > step && len(k.scales) > 0 {
		a.addAttributes(scaled, k, step)
	}
	if k.isFollowed && k.structure.kind != latticeKind {
		scaled.order = a.orderExtents(k, step, scaled.crosses)
	} else if k.structure == AOC() && len(scaled.relations) > 0 && hasFewObjects(scaled.crosses) {
		scaled.order = aocOfFewObjects(r, scaled.crosses)
	} else {
		scaled.order = k.structure.build(r, scaled.crosses)
	}
	scaled.bytes += scaled.order.size
	r.resetHeld(held + scaled.bytes)
	k.scaled[step] = scaled
	return scaled
}

// addAttributes gives a scaled context the relational attributes that it has in one of the two latest steps.
func (a *analysis) addAttributes(scaled *scaledContext, k *contextState, step int) {
	width := k.context.attributes.Len()
	for _, s := range k.scales {
		rel := scaledRelation{s.relation, s.quantifier, a.targetList(s.target, step).targetSet, width}
		scaled.relations, width = append(scaled.relations, rel), rel.end()
	}
	columns := newMatrix(a.r, width)
	copy(columns, k.context.crosses.columns(a.r))
	for at, rel := range scaled.relations {
		if s := k.scales[at]; k.isFollowed {
			for t, target := range a.targetList(s.target, step).sets {
				columns[rel.first+t] = target.columns[s.slot].Set
			}
		} else {
			copy(columns[rel.first:], rel.columns(a.r, rel.quantifier, rel.targets.extents))
		}
	}
	scaled.crosses, scaled.bytes = incidenceOfColumns(columns, k.context.crosses.height()), bytesOf(columns)
	if !k.isFollowed {
		scaled.bytes = columns.bytes()
	}
}

// orderExtents returns the order of the extents that a context has in one of the two latest steps, and numbers them.
func (a *analysis) orderExtents(k *contextState, step int, crosses incidence) *order {
	if step == latestStep && objectsPerColumn*k.sets.columns < crosses.height() {
		// Intents are much shorter than extents, and so quicker to order.
		o := k.structure.build(a.r, crosses)
		for g, c := range o.ofObject()[:len(k.concepts)] {
			k.concepts[g].concept = c
		}
		for m, column := range k.sets.intern(a.r, crosses.columns(a.r)) {
			if column.isExtent {
				column.concept = o.ofAttribute()[m]
			}
		}
		return o
	}
	extents := k.sets.where(a.r, func(e *objectSet) bool { return e.isExtent && int(e.since) <= a.index-step })
	if step == stepBefore {
		extents = append(extents, k.vanished...)
	}
	var o *order
	var number []int32
	if hasFewObjects(crosses) {
		o, number = orderOfFewObjects(a.r, crosses, setsOf(a.r, extents))
	} else {
		extents = byFallingSize(a.r, extents)
		o, number = orderOfExtents(a.r, crosses, setsOf(a.r, extents), k.structure.hasAllAttributeConcepts())
	}
	for at, extent := range extents {
		extent.concept = number[at]
	}
	return o
}

func newStep(family *RCF, index, period int, contexts []*scaledContext, targetConcepts [][]conceptRef) *Step {
	s := &Step{family: family, index: index, period: period, contexts: contexts, targetConcepts: targetConcepts}
	for i := range contexts {
		s.posets = append(s.posets, s.poset(i, 0))
		s.targetNames = append(s.targetNames, lazyNames(len(targetConcepts[i]), func(t int) string { return s.targetName(targetKey{i, t}) }))
	}
	return s
}

// poset returns the concepts of context i, with its relational attributes named by their explanations.
func (s *Step) poset(i, depth int) *Poset {
	k := s.contexts[i]
	if len(k.relations) == 0 {
		return &Poset{k.context, k.structure, k.order}
	}
	// Explanations are costly, so each is made when it is asked for. They differ from each other, as each tells its
	// relation, quantifier and target. But an own attribute may have the same name, and keeps it.
	own := k.context.attributes
	names := lazyNames(k.crosses.width(), func(m int) string {
		if m < own.Len() {
			return own.at(m)
		}
		text := s.explain(i, m, depth)
		name := text
		for n := 2; own.find(name, -1) >= 0; n++ {
			name = text + " (" + strconv.Itoa(n) + ")"
		}
		return name
	})
	names.guess = func(name string) int32 {
		if m := own.find(name, -1); m >= 0 {
			return m
		}
		m, _ := s.readAttribute(i, name, depth)
		return m
	}
	return &Poset{&Context{k.context.objects, names, k.crosses, k.context.sources}, k.structure, k.order}
}

// contextNames returns what [RCF.Contexts] did when the analysis began.
func (s *Step) contextNames() []string { return s.family.Contexts() }

// Index returns the number of the step. Step 0 has no relational attributes.
func (s *Step) Index() int { return s.index }

// Period returns the number of steps after which the analysis repeats itself, if this is the last
// step of one that oscillates, and otherwise 0.
func (s *Step) Period() int { return s.period }

// Poset returns the concepts of the named context, or nil if there is no such context.
func (s *Step) Poset(name string) *Poset {
	i, err := s.family.indexOf(name)
	if err != nil {
		return nil
	}
	return s.posets[i]
}

// Explained is [Step.Poset] with each relational attribute named as [Step.Explain] describes it.
// Use it to draw the concepts, and to write rules with [Context.WriteRules]. Each name is made when it is asked for.
//
// Explained panics if there is no such context.
func (s *Step) Explained(name string, depth int) *Poset {
	i := s.family.mustIndexOf(name)
	if depth <= 0 {
		return s.posets[i]
	}
	return s.poset(i, depth)
}

// From returns the attributes of the named context that are made of the given relations,
// or the context's own attributes if no relation is given.
func (s *Step) From(name string, relations ...string) (Set, error) {
	i, err := s.family.indexOf(name)
	if err != nil {
		return Set{}, prefixed(err)
	}
	if len(relations) == 0 {
		return span(0, s.contexts[i].context.attributes.Len()), nil
	}
	known := s.family.Relations(name)
	for _, relation := range relations {
		if !slices.Contains(known, relation) {
			return Set{}, fmt.Errorf("fca: unknown relation %q: those that leave %q are %q", relation, name, known)
		}
	}
	var attributes Set
	for _, rel := range s.contexts[i].relations {
		if slices.Contains(relations, rel.name) {
			attributes = attributes.Union(span(rel.first, rel.end()))
		}
	}
	return attributes, nil
}

// A Target is what a relational attribute is made of: a relation, a quantifier and a concept.
type Target struct {
	Relation   string
	Quantifier Quantifier
	Context    string // the context that the relation leads to
	Extent     Set    // the concept's objects

	// Concept is the concept's number in step Step, the latest that had it. That is the attribute's
	// own step unless the concept has vanished, which it never has in the last step of an analysis
	// that settled without Cumulative. The attribute's name then ends as in "taxa#12@3", for step 3.
	Concept, Step int
}

// Target returns what an attribute of the named context is made of.
// It returns false for one of the context's own attributes, and if there is no such context.
func (s *Step) Target(name string, attribute int) (Target, bool) {
	i, err := s.family.indexOf(name)
	if err != nil {
		return Target{}, false
	}
	rel, t := s.contexts[i].relationOf(attribute)
	if rel == nil {
		return Target{}, false
	}
	ref := s.targetConcepts[rel.to][t]
	return Target{rel.name, rel.quantifier, s.contexts[rel.to].name, rel.targets.extents[t], int(ref.concept), int(ref.step)}, true
}

// Rules yields the implications of the named context that lead from one of the premises to some of
// the conclusions, by falling support. [Step.From] makes such sets of attributes.
//
// Unlike [Poset.Rules], it leaves out each conclusion that follows from the premise, or from another
// conclusion of the same relation, by their quantifiers and targets alone: whoever is linked only to
// mayflies is linked mostly to mayflies, and to some insect. For targets C and D:
//
//   - Any attribute of C implies ∃ of each D that includes C.
//   - ∀≥p% of C implies ∀ with p or less of each D that includes C.
//   - ⊇≥p% of C implies ⊇ with p or less of C.
//   - ⊇ of C implies ⊇ with any percentage of each D that C includes, and ∃ of each D that shares an object with C.
//   - ≡ implies ∀ and ⊇, and all that they do.
//
// Of two conclusions that imply each other, the first stays. A premise that is left with no conclusion has no rule,
// and nor has one that no object has.
//
// Each other premise has its rule whether or not the context's [Structure] holds its concept, as [ObjectConcepts] may
// not. Only an [Iceberg], which asks for a least support, leaves out the rules that have less.
//
// The rules are exact, and are not tested against chance. [RCF.Findings] finds those that chance does not explain.
//
// Rules panics if there is no such context.
func (s *Step) Rules(name string, premises, conclusions Set) iter.Seq[Rule] {
	i := s.family.mustIndexOf(name)
	k := s.contexts[i]
	premises.mustIndex(k.crosses.width(), "attribute")
	conclusions.mustIndex(k.crosses.width(), "attribute")
	return func(yield func(Rule) bool) {
		p := newRulePruner(k)
		for c := range k.premiseConcepts(premises) {
			// Following is transitive, so what a premise does not imply is among the strongest of its intent.
			strongest := p.strongest(c.intent.Intersection(conclusions))
			for _, m := range c.premises {
				rule := Rule{Premise: NewSet(int(m)), Conclusion: k.notImpliedBy(m, strongest), Support: c.support, Confidence: 1}
				if rule.Conclusion.Len() > 0 && !yield(rule) {
					return
				}
			}
		}
	}
}

// A premiseConcept is an attribute concept, and some of the attributes that it introduces.
type premiseConcept struct {
	intent   Set
	support  int
	premises []int32
}

// premiseConcepts yields the concepts of those premises that have rules, in the order of a Poset.
func (k *scaledContext) premiseConcepts(premises Set) iter.Seq[premiseConcept] {
	if k.structure == ObjectConcepts() {
		return k.derivedConcepts(premises)
	}
	return func(yield func(premiseConcept) bool) {
		for c, support := range k.order.support {
			introduced := premises.filter(nil, k.order.attributes().at(c), true)
			if support > 0 && len(introduced) > 0 && !yield(premiseConcept{k.order.intents.at(c), int(support), introduced}) {
				return
			}
		}
	}
}

// derivedConcepts is premiseConcepts for a structure that lacks them. It derives the intents of one support at a time.
func (k *scaledContext) derivedConcepts(premises Set) iter.Seq[premiseConcept] {
	return func(yield func(premiseConcept) bool) {
		r, attributes := unbounded(), premises.members()
		extents, extentOf := k.crosses.columns(nil).pick(r, attributes).distinctBySize(r)
		introduced := groupValues(r, extentOf, attributes, len(extents))
		for last := len(extents) - 1; last >= 0 && extents[last].Len() > 0; {
			var tied []premiseConcept
			for support := extents[last].Len(); last >= 0 && extents[last].Len() == support; last-- {
				tied = append(tied, premiseConcept{k.crosses.intent(extents[last]), support, introduced.at(last)})
			}
			slices.SortFunc(tied, func(a, b premiseConcept) int { return a.intent.compare(b.intent) })
			for _, c := range tied {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// A rulePruner finds the strongest attributes of intents, for one loop over the rules of a context.
// It compares only targets that occur in them: the order of all targets can be far larger than the rules.
type rulePruner struct {
	*scaledContext
	above  map[targetKey]Set // for some targets, those that include them
	room   int64             // bytes left for above
	marked []uint64          // scratch

	// Finding the targets above one takes an index of all. Until they have cost about as much, pairs are compared instead.
	comparisonsLeft int64
}

const bytesPerComparison = 256 // of targets, which can be indexed or read in the same time

func newRulePruner(k *scaledContext) *rulePruner {
	p := &rulePruner{scaledContext: k, above: map[targetKey]Set{}, room: inclusionRoom}
	for _, rel := range k.relations {
		p.comparisonsLeft += rel.targets.extents.bytes() / bytesPerComparison
	}
	return p
}

// strongest returns those of some attributes that follow from no other. As following is transitive,
// one that has been dropped is not needed to drop another.
func (p *rulePruner) strongest(attributes Set) []attributeGroup {
	groups := p.groupByScale(attributes)
	for at, g := range groups {
		if g.scaledRelation != nil && len(g.attributes) > 1 {
			groups[at].attributes = p.strongestWithin(g)
		}
	}
	for from := range groups {
		for at, g := range groups {
			if other := groups[from]; at != from && g.scaledRelation != nil && other.scaledRelation != nil && g.relation == other.relation {
				groups[at].attributes = slices.DeleteFunc(g.attributes, p.followsFrom(other, g.scaledRelation))
			}
		}
	}
	return groups
}

// strongestWithin drops the attributes that follow from another of their group.
func (p *rulePruner) strongestWithin(g attributeGroup) []int32 {
	var kept []int32
	switch implied := g.quantifier.implies(g.quantifier); {
	case implied == impliesAbove:
		return p.smallestTargets(g)
	case implied == impliesBelow: // go from large targets to small
		larger := extentIndex{}
		for _, m := range g.attributes {
			if !larger.includes(g.extent(m)) {
				kept = append(kept, m)
				larger.add(g.extent(m))
			}
		}
	default:
		return g.attributes
	}
	return kept
}

// smallestTargets returns the attributes of a group whose targets include no other. It goes from small targets to large.
func (p *rulePruner) smallestTargets(g attributeGroup) (kept []int32) {
	var marked []uint64 // the targets above the first so many that are kept
	markedFor := 0
	for _, m := range slices.Backward(g.attributes) {
		for ; len(g.attributes) > fewTargets && p.comparisonsLeft < 0 && markedFor < len(kept); markedFor++ {
			if marked == nil {
				marked = p.noTargets(g.targets)
			}
			p.targetsAbove(g.scaledRelation, kept[markedFor]).addTo(marked)
		}
		isSmaller := func(other int32) bool {
			within := g.extent(other).SubsetOf(g.extent(m)) // it mostly fails at once, and else reads all
			p.comparisonsLeft -= 1 + int64(oneIf(within))*g.extent(other).bytes()/bytesPerComparison
			return within
		}
		if !hasBit(marked, g.target(m)) && !slices.ContainsFunc(kept[markedFor:], isSmaller) {
			kept = append(kept, m)
		}
	}
	slices.Reverse(kept)
	return kept
}

// followsFrom returns a test of whether an attribute of rel follows from one of a group of the same relation,
// which has the same targets. The test is good until the pruner's next use.
func (p *rulePruner) followsFrom(g attributeGroup, rel *scaledRelation) func(m int32) bool {
	switch implied := g.quantifier.implies(rel.quantifier); implied {
	case impliesSame, impliesAbove:
		marked := p.noTargets(g.targets)
		for _, m := range g.attributes {
			setBit(marked, g.target(m))
			if implied == impliesAbove {
				p.targetsAbove(g.scaledRelation, m).addTo(marked)
			}
		}
		return func(m int32) bool { return hasBit(marked, rel.target(m)) }
	case impliesBelow:
		given := extentIndex{}
		for _, m := range g.attributes {
			given.add(g.extent(m))
		}
		return func(m int32) bool { return given.includes(rel.extent(m)) }
	case impliesMeeting:
		var linked []int32
		for _, m := range g.attributes {
			linked = g.extent(m).appendTo(linked)
		}
		objects := setOfList(sortUnique(linked))
		return func(m int32) bool { return rel.extent(m).intersects(objects) }
	}
	return func(int32) bool { return false }
}

// noTargets returns a cleared bit for each target.
func (p *rulePruner) noTargets(targets *targetSet) []uint64 {
	n := wordsFor(len(targets.extents))
	p.marked = slices.Grow(p.marked[:0], n)[:n]
	clear(p.marked)
	return p.marked
}

// targetsAbove returns the targets that include that of attribute m, and remembers them while there is room.
func (p *rulePruner) targetsAbove(rel *scaledRelation, m int32) Set {
	key := targetKey{rel.to, rel.target(m)}
	above, found := p.above[key]
	if !found {
		above = rel.targets.aboveFinder()(rel.target(m))
		if p.room > 0 {
			p.above[key] = above
			p.room -= above.bytes()
		}
	}
	return above
}

// Explain returns an attribute of the named context as an expression that selects exactly the objects
// that have it, such as
//
//	∃contains.(∃prefers.(gravel) ⊓ ∃breathes.(gills))
//
// It describes the target of a relational attribute by a few attributes that define its extent,
// joined by ⊓, or by ⊤ if that is all objects. It prefers a context's own attributes, and then those
// made at early steps. Descriptions nest to the given depth. Past that depth, on a cycle, and for a
// vanished concept that the step's attributes do not define, it names the concept (see [Target]).
// A name that could be taken for part of the expression is quoted as in Go. The text can grow
// exponentially with the depth; 2 or 3 is usually enough.
//
// Explain panics if there is no such context.
func (s *Step) Explain(name string, attribute, depth int) string {
	return s.explain(s.family.mustIndexOf(name), attribute, depth)
}

// A targetKey identifies a target of a step's attributes: by the index of its context, and its own index there.
type targetKey struct{ context, target int }

// explain is Explain for context i.
func (s *Step) explain(i, attribute, depth int) string {
	var text strings.Builder
	s.writeAttribute(&text, i, attribute, depth, nil)
	return text.String()
}

// writeAttribute writes an attribute of context i, inside the descriptions of the targets on path.
func (s *Step) writeAttribute(text *strings.Builder, i, attribute, depth int, path []targetKey) {
	rel, t := s.contexts[i].relationOf(attribute)
	if rel == nil {
		text.WriteString(quoteName(s.contexts[i].context.attributes.at(attribute), expressionNotation))
		return
	}
	text.WriteString(rel.opening())

	// Describe the target, unless that is too deep or would be part of its own description.
	key := targetKey{rel.to, t}
	var d definition
	if len(path) < depth && !slices.Contains(path, key) {
		d = s.definitionOf(key, rel.targets.extents[t])
	}
	if !d.exists {
		text.WriteString(s.targetName(key))
	} else if len(d.attributes) == 0 {
		text.WriteString("⊤")
	}
	for at, m := range d.attributes {
		if at > 0 {
			text.WriteString(" ⊓ ")
		}
		s.writeAttribute(text, key.context, int(m), depth, append(path, key))
	}
	text.WriteByte(')')
}

// readAttribute is the reverse of writeAttribute. It returns the only attribute of context i
// that a text may begin with, or -1, and the rest of the text.
func (s *Step) readAttribute(i int, text string, depth int) (attribute int32, rest string) {
	k := s.contexts[i]
	for _, rel := range k.relations {
		if text, found := strings.CutPrefix(text, rel.opening()); found {
			if t, rest := s.readTarget(&rel, text, depth); t >= 0 && strings.HasPrefix(rest, ")") {
				return int32(rel.first + t), rest[1:]
			}
			return -1, ""
		}
	}
	name, rest := readName(text, " ⊓ ")
	return k.context.attributes.find(name, -1), rest
}

// readTarget returns the target whose name or description a text begins with, or -1, and the rest of the text.
func (s *Step) readTarget(rel *scaledRelation, text string, depth int) (target int, rest string) {
	k := s.contexts[rel.to]
	if number, found := strings.CutPrefix(text, quoteName(k.name, expressionNotation)+"#"); found {
		rest = strings.TrimLeft(number, "0123456789@")
		if t := s.targetNames[rel.to].find(text[:len(text)-len(rest)], -1); t >= 0 && strings.HasPrefix(rest, ")") {
			return int(t), rest
		}
	}
	var attributes []int32
	rest, isTop := strings.CutPrefix(text, "⊤")
	for more := !isTop; more; rest, more = strings.CutPrefix(rest, " ⊓ ") {
		m := int32(-1)
		if depth > 0 {
			m, rest = s.readAttribute(rel.to, rest, depth-1)
		}
		if m < 0 {
			return -1, ""
		}
		attributes = append(attributes, m)
	}
	return rel.targets.find(k.crosses.extent(setOfList(sortUnique(attributes)), 0)), rest
}

// targetName returns a name like "taxa#12", or "taxa#12@3" for a concept that has vanished.
func (s *Step) targetName(key targetKey) string {
	ref := s.targetConcepts[key.context][key.target]
	name := quoteName(s.contexts[key.context].name, expressionNotation) + "#" + strconv.Itoa(int(ref.concept))
	if int(ref.step) != s.index {
		name += "@" + strconv.Itoa(int(ref.step))
	}
	return name
}

var conceptSuffix = regexp.MustCompile(`#\d+(@\d+)?$`)

// expressionNotation is that of "∃r.(a ⊓ k#3)".
var expressionNotation = notation{symbols: "∃∀⊇≡⊓⊤→", reserved: func(name string) bool {
	return strings.Contains(name, ".(") || strings.Contains(name, "#") && conceptSuffix.MatchString(name)
}}

// A definition is some attributes that exactly the objects of a target share.
// A concept of the step has one, but a concept that has vanished may not.
type definition struct {
	attributes []int32
	exists     bool
}

// definitionOf returns the definition of a target with some extent, and remembers it.
func (s *Step) definitionOf(key targetKey, extent Set) definition {
	if d, found := s.definitions.Load(key); found {
		return d.(definition)
	}
	k := s.contexts[key.context]
	var intent Set
	if ref := s.targetConcepts[key.context][key.target]; int(ref.step) == s.index {
		intent = k.order.intents.at(int(ref.concept))
	} else {
		intent = k.crosses.intent(extent)
	}
	d := k.define(extent, intent)
	s.definitions.Store(key, d)
	return d
}

// define picks from the intent of some objects a few attributes that no other object has together.
func (k *scaledContext) define(extent, intent Set) definition {
	if extent.Len() == k.crosses.height() {
		return definition{exists: true}
	}
	// Group the attributes by the step that first had them, which is 0 for the context's own.
	byStep := map[int32][]int32{}
	for _, g := range k.groupByScale(intent) {
		for _, m := range g.attributes {
			var step int32
			if g.scaledRelation != nil {
				step = g.targets.firstStep[g.target(m)] + 1
			}
			byStep[step] = append(byStep[step], m)
		}
	}

	// Use the attributes of as few steps as will do. That keeps descriptions shallow and out of cycles.
	columns := k.crosses.columns(nil)
	var usable []int32
	var selected shrinkingSet
	for _, step := range slices.Sorted(maps.Keys(byStep)) {
		attributes := byStep[step]
		rarest := columns[rarestOf(columns, attributes)]
		if usable == nil {
			selected.reset(rarest)
		}
		usable = append(usable, attributes...)
		left := selected.keep(rarest)
		for at := 0; at < len(attributes) && left > extent.Len(); at++ {
			left = selected.keep(columns[attributes[at]])
		}
		if left == extent.Len() {
			return definition{withoutNeedless(columns, cover(columns, usable, extent), extent, &selected), true}
		}
	}
	return definition{}
}

// rarestOf returns the first of some attributes that has the fewest objects.
func rarestOf(columns matrix, attributes []int32) int32 {
	return slices.MinFunc(attributes, func(a, b int32) int { return columns[a].Len() - columns[b].Len() })
}

// cover returns a few of some attributes that define an extent, which do so too.
// As a greedy set cover does, it takes the one that leaves the fewest other objects, again and again.
func cover(columns matrix, usable []int32, extent Set) []int32 {
	chosen := []int32{rarestOf(columns, usable)}
	for others := columns[chosen[0]].Difference(extent); others.Len() > 0; {
		best, fewest := int32(-1), others.Len()
		for _, m := range usable {
			if n := countCommonUpTo(others, columns[m], fewest); n < fewest {
				best, fewest = m, n
			}
		}
		chosen = append(chosen, best)
		others = others.Intersection(columns[best])
	}
	return chosen
}

// countCommonUpTo is Set.countCommon, but may stop when it has counted enough.
func countCommonUpTo(s, t Set, enough int) (n int) {
	if s.dense && enough > 0 {
		return s.countCommon(t)
	}
	for rest := s.list(); len(rest) > 0 && n < enough; rest = rest[1:] {
		if t.has(rest[0]) {
			n++
		}
	}
	return n
}

// withoutNeedless sorts the attributes that define an extent, and drops each that later choices have made needless.
func withoutNeedless(columns matrix, chosen []int32, extent Set, scratch *shrinkingSet) []int32 {
	needed := chosen[len(chosen)-1] // the last choice
	slices.Sort(chosen)
	for at := len(chosen) - 1; at >= 0; at-- {
		if chosen[at] == needed {
			continue
		}
		others := slices.Delete(slices.Clone(chosen), at, at+1)
		rarest := rarestOf(columns, others)
		scratch.reset(columns[rarest])
		left := columns[rarest].Len()
		for _, m := range others {
			if m != rarest {
				left = scratch.keep(columns[m])
			}
		}
		if left == extent.Len() {
			chosen = others
		}
	}
	return chosen
}
