package fca

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"fmt"
	"slices"
)

// This file runs Relational Concept Analysis, after Dolques, Le Ber and Huchard, "AOC-posets: a
// scalable alternative to Concept Lattices for Relational Concept Analysis" (CLA 2013). Each step does this:
//
//  1. Scale. For each relation r that leaves a context, each quantifier q of r, and each concept C that
//     the context at its other end had one step earlier, add the attribute q r.(C). C is its target.
//  2. Find the concepts of each scaled context.
//  3. Take their extents as the targets of the next step, and stop if they are the same as before.
//
// For example, step 0 finds the concept C = {stonefly, mayfly} among taxa. Step 1 gives the attribute
// ∃hosts.(C) to each site that hosts one of the two, which may make new concepts of sites.
//
// Only the extent of C matters for who has the attribute. So the analysis follows extents alone, and only as far as they
// change: a new target gives new columns, which are extents themselves and may give some objects another concept.
// Attributes are numbered, and concepts ordered, when a step is shown. A run that has the same extents twice
// repeats itself from there on.

// An analysis is the state of a run after its latest step.
type analysis struct {
	r        *run
	family   *RCF
	index    int // of the latest step
	contexts []*contextState

	// history maps the digest of each step to its index. It is nil if the run ends without it.
	history map[digest]int
	digest  digest

	sampledAt int64 // the bound on the intents' bytes when checkRoom last took a sample
}

// A contextState is a context of the family in the course of an analysis.
type contextState struct {
	familyContext
	scales       []relationalScale
	isTarget     bool // some relation leads to it
	leadsToCycle bool

	// Its extents are followed from step to step if another context depends on them, or the end of the run on those
	// of older steps. Otherwise it is built only when it is shown, and the fields from here to targets stay empty.
	isFollowed bool
	sets       objectSets
	ownColumns []*objectSet
	slots      int // the scales of followed contexts that lead to it

	concepts    []*objectSet // the extent of each object's concept or, in a lattice, of each concept
	ownConcepts []*objectSet // the same in step 0
	moved       Set          // the objects whose concept has another extent since the latest step

	appeared, vanished []*objectSet // the extents that the latest step has gained and lost
	added, removed     []*objectSet // the targets that it has gained and lost, which is one step behind

	// These are made on demand, for the latest step and for the one before.
	targets [2]*targetList
	scaled  [2]*scaledContext
}

// The steps whose contexts an analysis can still make.
const (
	latestStep = iota
	stepBefore
)

// A relationalScale is a relation and one of its quantifiers.
type relationalScale struct {
	*relation
	quantifier Quantifier
	target     *contextState
	slot       int // the place of its column among those of a target
}

func newAnalysis(r *run, family *RCF) *analysis {
	a := &analysis{r: r, family: family}
	for i, leadsToCycle := range family.leadsToCycle() {
		a.contexts = append(a.contexts, &contextState{familyContext: family.contexts[i], leadsToCycle: leadsToCycle})
		if leadsToCycle && !family.Cumulative && family.Depth == 0 {
			a.history = map[digest]int{}
		}
	}
	for at, rel := range family.relations {
		from, to := a.contexts[rel.from], a.contexts[rel.to]
		to.isTarget = true
		for _, q := range rel.quantifiers {
			from.scales = append(from.scales, relationalScale{relation: &family.relations[at], quantifier: q, target: to})
		}
	}
	for _, k := range a.contexts {
		k.isFollowed = k.isTarget || len(k.scales) > 0 && (family.Cumulative || a.history != nil)
		for at, s := range k.scales {
			if k.isFollowed {
				k.scales[at].slot = s.target.slots
				s.target.slots++
			}
		}
	}
	return a
}

// leadsToCycle tells, for each context, whether some relations lead from it into a cycle.
func (f *RCF) leadsToCycle() []bool {
	// Each round makes depth right for paths of one more relation. Only by a cycle can a path have as many
	// relations as there are contexts.
	n := len(f.contexts)
	depth := make([]int, n)
	for grown := true; grown; {
		grown = false
		for _, rel := range f.relations {
			if longer := min(depth[rel.to]+1, n); depth[rel.from] < longer {
				depth[rel.from] = longer
				grown = true
			}
		}
	}
	leads := make([]bool, n)
	for i := range leads {
		leads[i] = depth[i] == n
	}
	return leads
}

// analyse shows visit each step, or only the last, until that returns false or the run ends.
func analyse(r *run, family RCF, eachStep bool, visit func(*Step) bool) {
	if family.Depth < 0 {
		r.fail(fmt.Errorf("fca: RCF.Depth is %d, but it cannot be negative", family.Depth))
	}
	for a := newAnalysis(r, &family); ; a.index++ {
		r.check()
		r.progress("relational steps", a.index, 0)
		r.advice = adviceForStep(a.index)
		a.step()
		if a.index > 0 && (a.index == family.Depth || a.hasSettled()) {
			visit(a.show(0))
			return
		}
		period := a.period()
		var err error
		if period > 0 {
			err = fmt.Errorf("fca: %w with period %d: step %d has the extents of step %d; with RCF.Depth or RCF.Cumulative it would end",
				ErrOscillates, period, a.index, a.index-period)
		} else if a.index == r.MaxSteps {
			err = fmt.Errorf("fca: %w: the analysis has not settled by step %d (Options.MaxSteps); with an RCF.Depth up to that it would end",
				ErrLimit, a.index)
		}
		if (eachStep || err != nil) && !visit(a.show(period)) {
			return
		}
		if err != nil {
			r.fail(err)
		}
	}
}

// adviceForStep says what to try when a step is too large.
func adviceForStep(index int) string {
	const smaller = "fewer relations, or an Iceberg or AttributeConcepts for a large context (RCF.Use)"
	if index < 2 { // no Depth ends an analysis earlier
		return "try " + smaller
	}
	return fmt.Sprintf("this is step %d: try an RCF.Depth below that, %s", index, smaller)
}

// step takes the step a.index.
func (a *analysis) step() {
	for _, k := range a.contexts {
		k.takeTargets(a.r, a.index-1, a.family.Cumulative)
	}

	// Scale and find the concepts. None takes effect until all are found, so the order of the contexts does not matter.
	changes := make([]conceptChange, len(a.contexts))
	for i, k := range a.contexts {
		k.scaled[stepBefore] = k.scaled[latestStep]
		if a.index == 0 || a.index == 1 && len(k.scales) > 0 || k.hasOtherTargets() {
			k.scaled[latestStep] = nil
			if k.isFollowed {
				changes[i] = a.findConcepts(k)
			}
		}
	}
	for i, k := range a.contexts {
		k.setConcepts(a.r, changes[i])
		if a.index == 0 {
			k.ownConcepts = slices.Clone(k.concepts)
			for _, extent := range k.ownConcepts {
				extent.isOwn = len(k.scales) > 0
			}
		}
		k.appeared, k.vanished = k.sets.updateExtents(a.r, a.index, k.structure.hasAllAttributeConcepts())
		a.r.checkLimit(int64(k.sets.extents), "concepts")
		k.sets.collect(a.r, k.leadsToCycle)
	}
	a.r.resetHeld(a.bytes())
	a.checkRoom()
	if a.family.Cumulative { // its targets outlast the steps that can number them
		a.numberVanished()
	}
}

// takeTargets makes the extents of the latest step, which has some index, the targets of the next.
func (k *contextState) takeTargets(r *run, index int, cumulative bool) {
	for _, t := range k.removed {
		t.columns = nil
	}
	k.added, k.removed = slices.DeleteFunc(k.appeared, func(t *objectSet) bool { return t.isTarget }), nil
	k.added = byFallingSize(r, k.added)
	if !cumulative {
		k.removed = k.vanished
	}
	for at, t := range k.added {
		r.tick(at + 1)
		t.isTarget, t.firstStep, t.columns = true, int32(index), allocate[*objectSet](r, k.slots)
	}
	for _, t := range k.removed {
		t.isTarget = false
	}
	k.sets.bytes += int64(len(k.added)*k.slots) * sizeOf[*objectSet]()
	k.targets[stepBefore] = k.targets[latestStep]
	if len(k.added)+len(k.removed) > 0 {
		k.targets[latestStep] = nil
	}
}

// hasOtherTargets reports whether the context's attributes differ from those of the step before.
func (k *contextState) hasOtherTargets() bool {
	return slices.ContainsFunc(k.scales, func(s relationalScale) bool { return len(s.target.added)+len(s.target.removed) > 0 })
}

// scale makes the columns of the new targets, and drops those of the targets that have gone.
// It returns the sets that have become columns by that, and those that have ceased to be.
func (k *contextState) scale(r *run) (gained, lost []*objectSet) {
	for _, s := range k.scales {
		for t, column := range k.sets.intern(r, s.columns(r, s.quantifier, setsOf(r, s.target.added))) {
			s.target.added[t].columns[s.slot] = column
			if k.sets.countColumn(column, +1) {
				gained = append(gained, column)
			}
		}
	}
	for _, s := range k.scales {
		for _, t := range s.target.removed {
			if k.sets.countColumn(t.columns[s.slot], -1) {
				lost = append(lost, t.columns[s.slot])
			}
		}
	}
	return gained, lost
}

// A conceptChange gives each of some objects, which ascend, the extent of its class as that of its concept.
// For a lattice it has only extents, which are all of them.
type conceptChange struct {
	objects, class []int32
	extents        matrix
}

// findConcepts brings the columns of a context up to date, and returns what that does to its concepts.
func (a *analysis) findConcepts(k *contextState) conceptChange {
	r := a.r
	var gained, lost []*objectSet
	if a.index > 0 {
		gained, lost = k.scale(r)
	} else {
		k.ownColumns = k.sets.intern(r, k.context.crosses.columns(r))
		for _, column := range k.ownColumns {
			k.sets.countColumn(column, +1)
		}
	}
	switch {
	case k.structure.kind == latticeKind:
		return conceptChange{extents: a.scaledContext(k, latestStep).extents(r)}
	case k.structure.kind == attributeKind || a.index > 0 && len(gained)+len(lost) == 0:
		return conceptChange{}
	case a.index > 0:
		if change, isQuick := k.conceptsByLinks(r); isQuick {
			return change
		}
		if change, isQuick := k.conceptsByChange(r, gained, lost); isQuick {
			return change
		}
	}
	extents, class := objectExtents(r, setsOf(r, k.sets.where(r, (*objectSet).isColumn)), k.context.crosses.height())
	return conceptChange{sequence(0, len(class)), class, extents}
}

// conceptsByLinks finds the concepts of the objects where all quantifiers act as ∃, and each object at the other end of
// a relation has a concept. That is the least target that holds it. An object's ∃ of any other target follows from
// the ∃ of these, one for each of its links. So only those are needed, and only where one of them has changed.
func (k *contextState) conceptsByLinks(r *run) (_ conceptChange, isQuick bool) {
	const mostScales = 64 // each takes a row for every object, however few links it has
	if len(k.scales) > mostScales {
		return conceptChange{}, false
	}
	var objects Set
	linked := make([]matrix, len(k.scales))
	for at, s := range k.scales {
		if !s.target.structure.hasAllObjectConcepts() || !s.actsAsExists(r, s.quantifier) {
			return conceptChange{}, false
		}
		linked[at] = s.pairs.rows(r)
		objects = objects.Union(newUnionBuilder(r, s.pairs.columns(r), s.pairs.height()).union(s.target.moved))
	}
	classes, isQuick := k.sets.classify(r, objects, func(sets []*objectSet, g int32) []*objectSet {
		for at := range k.scales {
			concepts, slot := k.scales[at].target.concepts, k.scales[at].slot
			for h := range linked[at][g].All() {
				sets = append(sets, concepts[h].columns[slot])
			}
		}
		return append(sets, k.ownConcepts[g])
	})
	if !isQuick {
		return conceptChange{}, false
	}
	return classes.intersect(r), true
}

// conceptsByChange finds the concepts of the objects from those of the step before, if few columns have changed.
func (k *contextState) conceptsByChange(r *run, gained, lost []*objectSet) (_ conceptChange, isQuick bool) {
	const mostPasses = 64 // over the objects or the columns; about so many cost as much as to start afresh
	if len(gained)+len(lost) > mostPasses {
		return conceptChange{}, false
	}
	var gaining, losing Set
	for _, column := range gained {
		gaining = gaining.Union(column.Set)
	}
	for _, column := range lost {
		losing = losing.Union(column.Set)
	}
	holding := func(sets, columns []*objectSet, g int32) []*objectSet {
		for _, column := range columns {
			if column.isColumn() && column.has(g) {
				sets = append(sets, column)
			}
		}
		return sets
	}

	// A new column cuts down the extents of the objects that it holds.
	classes, isQuick := k.sets.classify(r, gaining.Union(losing), func(sets []*objectSet, g int32) []*objectSet {
		return append(holding(sets, gained, g), k.concepts[g])
	})
	// The extent of an object that has lost a column may grow, so it takes all that are left.
	passes := 0
	for c := 0; c < len(classes.classes) && isQuick; c++ {
		if class := &classes.classes[c]; losing.has(class.object) {
			r.check()
			class.sets = append(holding(nil, k.sets.all, class.object), k.ownConcepts[class.object])
			passes++
			isQuick = passes <= mostPasses
		}
	}
	if !isQuick {
		return conceptChange{}, false
	}
	return classes.intersect(r), true
}

// setConcepts carries out a change.
func (k *contextState) setConcepts(r *run, change conceptChange) {
	extents, before := k.sets.intern(r, change.extents), k.concepts
	if k.structure.kind == latticeKind && change.extents != nil {
		k.concepts = extents
		for c, extent := range extents {
			extent.concept = int32(c)
			k.sets.countConcept(extent, +1)
		}
		for _, extent := range before {
			k.sets.countConcept(extent, -1)
		}
		return
	}
	if before == nil {
		k.concepts = allocate[*objectSet](r, len(change.objects))
	}
	moved := change.objects[:0]
	for at, g := range change.objects {
		if old, extent := k.concepts[g], extents[change.class[at]]; old != extent {
			k.concepts[g], moved = extent, append(moved, g)
			k.sets.countConcept(extent, +1)
			if old != nil {
				k.sets.countConcept(old, -1)
			}
		}
	}
	k.moved = setOfList(moved)
}

// numberVanished orders the contexts of the step before whose targets have lost their concepts in the latest.
// Attributes are named after the numbers that these had.
func (a *analysis) numberVanished() {
	for _, k := range a.contexts {
		if k.isTarget && len(k.vanished) > 0 && k.structure.kind != latticeKind {
			a.scaledContext(k, stepBefore)
		}
	}
}

// hasSettled reports whether the latest step has the extents of the one before or, in a cumulative run, no new one.
func (a *analysis) hasSettled() bool {
	for _, k := range a.contexts {
		if slices.ContainsFunc(k.appeared, func(e *objectSet) bool { return !e.isTarget }) || len(k.vanished) > 0 && !a.family.Cumulative {
			return false
		}
	}
	// The targets are final, and so are the contexts that are not followed: they are not built in vain.
	return !slices.ContainsFunc(a.contexts, func(k *contextState) bool {
		return !k.isFollowed && k.hasOtherTargets() && !a.hasSameExtents(k)
	})
}

// hasSameExtents compares a context that is not followed with what it was in the step before. It tries cheap tests first.
func (a *analysis) hasSameExtents(k *contextState) bool {
	latest := a.scaledContext(k, latestStep)
	if k.structure.kind != latticeKind {
		// With the same extents, objects have the same concepts. Each other concept needs an attribute of the step before.
		attributes := k.context.attributes.Len()
		for _, s := range k.scales {
			attributes += len(a.targetList(s.target, stepBefore).extents)
		}
		introducing, concepts := latest.order.objects(), latest.order.len()
		for c := range concepts {
			attributes -= oneIf(len(introducing.at(c)) == 0)
		}
		if attributes < 0 {
			return false
		}
	}
	before := a.scaledContext(k, stepBefore)
	return slices.Equal(latest.order.support, before.order.support) &&
		!slices.Contains(latest.extents(a.r).find(a.r, before.extents(a.r)), -1)
}

// A digest stands for the extents of a step. It is the exclusive or of their SHA-256 sums, so that it can be updated.
type digest [sha256.Size]byte

// period returns how many steps ago the extents were the same as now, or 0 if they never were.
// It remembers only a digest of each step, as periods can be thousands of steps long.
func (a *analysis) period() int {
	if a.history == nil {
		return 0
	}
	var text []byte
	work := a.r.meter()
	for i, k := range a.contexts {
		for _, extent := range slices.Concat(k.appeared, k.vanished) {
			work.spend(sha256.BlockSize + int(extent.bytes()))
			text = extent.appendForm(binary.AppendUvarint(text[:0], uint64(i)))
			sum := sha256.Sum256(text)
			subtle.XORBytes(a.digest[:], a.digest[:], sum[:])
		}
	}
	if earlier, found := a.history[a.digest]; found {
		return a.index - earlier
	}
	a.history[a.digest] = a.index
	return 0
}

// bytes returns the memory that is held between two steps.
func (a *analysis) bytes() int64 {
	const historyEntryBytes = 2 * sha256.Size // a digest, an index and the map's overhead
	n := historyEntryBytes * int64(len(a.history))
	for _, k := range a.contexts {
		n += k.sets.bytes + bytesOf(k.concepts) + bytesOf(k.ownConcepts)
		for _, scaled := range slices.Compact([]*scaledContext{k.scaled[latestStep], k.scaled[stepBefore]}) {
			if scaled != nil {
				n += scaled.bytes
			}
		}
	}
	return n
}

// checkRoom aborts if the concepts of the latest step, where they are not ordered yet, clearly could not be.
// Extents take much less room, so an analysis that keeps growing would go on for long to no end.
func (a *analysis) checkRoom() {
	const copies = 2 // intents are made by transposing
	var unordered []*objectSets
	var atMost, expected int64
	for _, k := range a.contexts {
		if k.scaled[latestStep] == nil && k.leadsToCycle {
			unordered = append(unordered, &k.sets)
			atMost += copies * int64(k.sets.extents) * int64(wordsFor(k.sets.attributes)) * sizeOf[uint64]()
		}
	}
	// A sample takes passes over all columns, so the next is due when the bound has grown by an eighth.
	if a.r.held.Load()+atMost <= a.r.MaxBytes || atMost <= a.sampledAt+a.sampledAt/8 {
		return
	}
	a.sampledAt = atMost
	for _, sets := range unordered {
		expected += copies * sets.sampleIntentBytes(a.r)
	}
	a.r.reserve(expected)
	a.r.reserve(-expected)
}

// An objectSet is a set of objects that plays a part in an analysis, as a column, an extent or a target.
type objectSet struct {
	Set
	key uint64 // its hash

	attributes int32 // so many have it as their column
	concepts   int32 // so many of contextState.concepts are it
	isOwn      bool  // it is one of contextState.ownConcepts
	isCopy     bool  // it shares its memory with no other

	isExtent bool
	since    int32 // the step in which isExtent last changed
	concept  int32 // its number when it was last ordered

	isTarget  bool
	firstStep int32        // the step that made it a target
	columns   []*objectSet // what the scales make of it as a target

	seen int64 // for classify
}

func (s *objectSet) isColumn() bool { return s.attributes > 0 }

func setsOf(r *run, list []*objectSet) matrix {
	sets := newMatrix(r, len(list))
	for at, s := range list {
		sets[at] = s.Set
	}
	return sets
}

// byFallingSize returns a sorted copy of a list.
func byFallingSize(r *run, list []*objectSet) []*objectSet {
	keys, sorted := allocate[uint64](r, len(list)), allocate[*objectSet](r, len(list))
	for at, s := range list {
		keys[at] = uint64(maxIndex-s.Len())<<32 | uint64(at)
	}
	sortWords(r, keys)
	for at, key := range keys {
		sorted[at] = list[uint32(key)]
	}
	return sorted
}

// objectSets holds each objectSet of a context once, so that equal sets are the same pointer.
type objectSets struct {
	all     []*objectSet
	table   hashTable
	touched []*objectSet // those that may have become extents in this step, or ceased to be

	extents, columns, attributes int // how many there are; columns are distinct

	bytes, collected int64 // their memory, and what it was after the last collection
	classified       int64 // the objects that classify has seen
}

const objectSetBytes = 128 // with its places in the list and the table

// intern returns the objectSet of each set.
func (t *objectSets) intern(r *run, sets matrix) []*objectSet {
	interned, work := allocate[*objectSet](r, len(sets)), r.meter()
	for at, s := range sets {
		work.spend(int(s.bytes()))
		key := s.hash()
		i, isNew := t.table.number(key, func(i int32) bool { return t.all[i].Set == s })
		if isNew {
			r.reserve(objectSetBytes)
			t.all = appendDoubling(t.all, &objectSet{Set: s, key: key})
		}
		// A set that is not new may still share its memory with one that is.
		t.bytes += s.bytes() + objectSetBytes*int64(oneIf(isNew))
		interned[at] = t.all[i]
	}
	return interned
}

// collect drops the sets that play no part any more, once enough have been added to pay for the pass. As sets share
// their memory with those that were made with them, it can also copy the others.
func (t *objectSets) collect(r *run, copies bool) {
	if t.bytes <= t.collected+t.collected/2 {
		return
	}
	t.all = slices.DeleteFunc(t.all, func(s *objectSet) bool { return !s.isColumn() && !s.isExtent && !s.isTarget && !s.isOwn })
	t.table, t.bytes = newHashTable(len(t.all)), 0
	work := r.meter()
	for _, s := range t.all {
		work.spend(int(s.bytes()))
		if copies && !s.isCopy {
			s.Set, s.isCopy = new(arena).extend(s.Set, nil), true
		}
		t.table.number(s.key, func(int32) bool { return false })
		t.bytes += objectSetBytes + s.bytes() + bytesOf(s.columns)
	}
	t.collected = t.bytes
}

func (t *objectSets) where(r *run, test func(*objectSet) bool) []*objectSet {
	r.reserve(bytesOf(t.all))
	return slices.DeleteFunc(slices.Clone(t.all), func(s *objectSet) bool { return !test(s) })
}

// countColumn counts one attribute more or less for a column, and reports whether that is its first or its last.
func (t *objectSets) countColumn(s *objectSet, attributes int32) bool {
	was := s.isColumn()
	s.attributes += attributes
	t.attributes += int(attributes)
	if s.isColumn() == was {
		return false
	}
	t.touched, t.columns = append(t.touched, s), t.columns+int(attributes)
	return true
}

// countConcept counts one concept more or less for an extent.
func (t *objectSets) countConcept(s *objectSet, concepts int32) {
	if s.concepts == 0 || s.concepts+concepts == 0 {
		t.touched = append(t.touched, s)
	}
	s.concepts += concepts
}

// updateExtents ends a step, and returns the extents that it has gained and lost. Columns may count as extents.
func (t *objectSets) updateExtents(r *run, step int, columns bool) (appeared, vanished []*objectSet) {
	for at, s := range t.touched {
		r.tick(at + 1)
		if isExtent := s.concepts > 0 || columns && s.isColumn(); isExtent != s.isExtent {
			s.isExtent, s.since = isExtent, int32(step)
			if isExtent {
				appeared = append(appeared, s)
			} else {
				vanished = append(vanished, s)
			}
		}
	}
	t.touched, t.extents = nil, t.extents+len(appeared)-len(vanished)
	return appeared, vanished
}

// sampleIntentBytes estimates the memory of the intents from those of a few extents, evenly spread.
func (t *objectSets) sampleIntentBytes(r *run) (bytes int64) {
	const samples = 16
	extents := t.where(r, func(s *objectSet) bool { return s.isExtent && s.Len() > 0 }) // the empty one stands for no other
	stride := max(1, len(extents)/samples)
	sizes := make([]int64, len(extents)/stride)
	r.eachLong(len(sizes), func(sample int) {
		extent := extents[sample*stride+stride/2]
		for at, column := range t.all {
			r.tick(at)
			if column.isColumn() && extent.SubsetOf(column.Set) {
				sizes[sample] += int64(column.attributes)
			}
		}
	})
	for _, size := range sizes {
		if words := wordsFor(t.attributes); isDense(int(size), words) {
			bytes += int64(stride) * int64(words) * sizeOf[uint64]()
		} else {
			bytes += int64(stride) * size * sizeOf[int32]()
		}
	}
	return bytes
}

// An objectClass is some objects whose concept has the intersection of the same sets as its extent.
type objectClass struct {
	sets         []*objectSet
	object, size int32 // one of the objects, and their number
}

// A classification gives each of some objects its class.
type classification struct {
	objects, class []int32
	classes        []objectClass
}

// classify groups objects by the sets that a function appends for each, which may repeat.
// It gives up if to intersect those is more work than to start afresh from all columns.
func (t *objectSets) classify(r *run, objects Set, appendSets func([]*objectSet, int32) []*objectSet) (c classification, isQuick bool) {
	const setsPerColumn = 16
	c.objects, c.class = objects.appendTo(allocate[int32](r, objects.Len())[:0]), allocate[int32](r, objects.Len())
	var table hashTable
	var sets []*objectSet
	budget, work := setsPerColumn*t.columns, r.meter()
	for at, g := range c.objects {
		sets = appendSets(sets[:0], g)
		work.spend(len(sets))
		t.classified++
		distinct, key := sets[:0], uint64(0)
		for _, s := range sets {
			if s.seen != t.classified {
				s.seen, key, distinct = t.classified, key+s.key, append(distinct, s)
			}
		}
		class, isNew := table.number(key, func(class int32) bool {
			other := c.classes[class].sets
			return len(other) == len(distinct) && !slices.ContainsFunc(other, func(s *objectSet) bool { return s.seen != t.classified })
		})
		if isNew {
			if budget -= len(distinct); budget < 0 {
				return c, false
			}
			c.classes = append(c.classes, objectClass{sets: slices.Clone(distinct), object: g})
		}
		c.class[at] = class
		c.classes[class].size++
	}
	return c, true
}

// intersect returns the extents of the classes.
func (c classification) intersect(r *run) conceptChange {
	extents := newMatrix(r, len(c.classes))
	r.each("", len(extents), costlyGrain, func() func(int) {
		var common shrinkingSet
		return func(at int) {
			class := c.classes[at]
			least := slices.MinFunc(class.sets, func(s, t *objectSet) int { return s.Len() - t.Len() })
			left := least.Len()
			common.reset(least.Set)
			for _, s := range class.sets {
				if s != least && left > int(class.size) {
					left = common.keep(s.Set)
				}
			}
			if extents[at] = least.Set; left < least.Len() {
				extents[at] = common.set()
				r.reserve(extents[at].bytes())
			}
		}
	})
	return conceptChange{c.objects, c.class, extents}
}
