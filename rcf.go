package fca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
	"sort"
)

// This file holds what a relational analysis starts from: a family, the quantifiers that make attributes of its relations,
// and the contexts with those attributes. The analysis is in rca.go, its result in step.go, and the search for graph patterns in pattern.go.

// An RCF is a relational context family: named contexts, and relations between their objects.
// The zero value is an empty family. It must not be changed while another goroutine uses it;
// an analysis that has begun does not see later changes.
type RCF struct {
	// Cumulative keeps the relational attributes of all earlier steps, as FCA4J does.
	// An analysis then always ends, at the first step that shows no new extent.
	Cumulative bool

	// Depth, unless it is 0, ends an analysis with no error at the step with that index, if it has not
	// settled before. Attributes then follow at most so many relations in a row. Use it where relations
	// form a cycle, on which an analysis may oscillate or grow for long. [RCF.Findings] does not use it.
	Depth int

	// PatternSupport, unless it is 0, has [RCF.Patterns] leave out the patterns that fewer objects match.
	// At radius 1 that makes it fit for thousands of objects.
	PatternSupport int

	// Changes replace these slices, so a copy of the struct is a snapshot.
	contexts  []familyContext
	relations []relation
}

// A familyContext is a context of a family, as it was added.
type familyContext struct {
	name      string
	context   *Context
	structure Structure
}

// hasAllObjectConcepts and hasAllAttributeConcepts tell what a structure other than a lattice is made of.
func (s Structure) hasAllObjectConcepts() bool    { return s == AOC() || s == ObjectConcepts() }
func (s Structure) hasAllAttributeConcepts() bool { return s == AOC() || s == AttributeConcepts() }

// A relation links the objects of one context to those of another, or of the same.
type relation struct {
	name        string
	from, to    int       // indexes of contexts
	pairs       incidence // a row for each object of from, and a column for each of to
	quantifiers []Quantifier
}

// Add adds a context under a new name. Its structure is [AOC] until [RCF.Use] changes it.
func (f *RCF) Add(name string, k *Context) error { return prefixed(f.add(name, k)) }

// add is Add without the prefix on its errors, for a reader that puts the place first. So is relate.
func (f *RCF) add(name string, k *Context) error {
	switch {
	case name == "":
		return fmt.Errorf("a context needs a name")
	case k == nil:
		return fmt.Errorf("context %q is nil", name)
	case f.Context(name) != nil:
		return fmt.Errorf("there is a context %q already", name)
	}
	f.contexts = append(slices.Clip(f.contexts), familyContext{name: name, context: k})
	return nil
}

// Use sets the structure that is built for the named context at each step.
func (f *RCF) Use(name string, s Structure) error {
	i, err := f.indexOf(name)
	if err != nil {
		return prefixed(err)
	}
	f.contexts = slices.Clone(f.contexts)
	f.contexts[i].structure = s
	return nil
}

// Relate adds a relation from the objects of one context to those of another, or of the same.
// The objects of links name the former and its attributes the latter, in any order; those left out
// have no links. Each quantifier makes its own attributes, and the default is [Exists].
//
// Relations that leave different contexts may share a name. Relating the same links again under
// the same name adds the new quantifiers.
func (f *RCF) Relate(name, from, to string, links *Context, q ...Quantifier) error {
	return prefixed(f.relate(name, from, to, links, q...))
}

func (f *RCF) relate(name, from, to string, links *Context, quantifiers ...Quantifier) error {
	rel, err := f.newRelation(name, from, to, links)
	if err != nil {
		return fmt.Errorf("relation %q: %w", name, err)
	}
	// Work on a copy, so that an error leaves the family as it was.
	relations := slices.Clone(f.relations)
	at := slices.IndexFunc(relations, func(o relation) bool { return o.name == name && o.from == rel.from })
	if at < 0 {
		at = len(relations)
		relations = append(relations, rel)
	} else if old := relations[at]; old.to != rel.to || !old.pairs.equal(rel.pairs) {
		return fmt.Errorf("context %q has a relation %q already, with other links", from, name)
	}
	if len(quantifiers) == 0 {
		quantifiers = []Quantifier{Exists()}
	}
	for _, q := range quantifiers {
		if q.percent < 0 || q.percent > 100 {
			return fmt.Errorf("relation %q: the percentage of %v is not between 0 and 100", name, q)
		}
		if known := relations[at].quantifiers; !slices.Contains(known, q) {
			relations[at].quantifiers = append(slices.Clip(known), q)
		}
	}
	f.relations = relations
	return nil
}

// newRelation matches the names in links with the objects of two contexts.
func (f *RCF) newRelation(name, from, to string, links *Context) (rel relation, err error) {
	if name == "" || links == nil {
		return rel, fmt.Errorf("a relation needs a name and links")
	}
	if rel.from, err = f.indexOf(from); err != nil {
		return rel, err
	}
	if rel.to, err = f.indexOf(to); err != nil {
		return rel, err
	}
	// Put the rows in the order of the first context and transpose, then do the same for the second.
	for _, end := range []familyContext{f.contexts[rel.from], f.contexts[rel.to]} {
		if a, b := links.objects.origin, end.context.objects.origin; a != b && a != givenNames && b != givenNames {
			return rel, fmt.Errorf("context %q: %w", end.name, errNumberedRows)
		}
		aligned, unknown := links.withObjects(end.context.objects)
		if aligned == nil {
			return rel, fmt.Errorf("%q is not an object of %q", unknown, end.name)
		}
		links = aligned.Transpose()
	}
	return relation{name: name, from: rel.from, to: rel.to, pairs: links.crosses}, nil
}

// Contexts returns the names of the contexts, in the order in which they were added.
func (f *RCF) Contexts() []string {
	names := make([]string, len(f.contexts))
	for i, k := range f.contexts {
		names[i] = k.name
	}
	return names
}

// Context returns the named context as it was added, or nil if there is no such context.
func (f *RCF) Context(name string) *Context {
	i, err := f.indexOf(name)
	if err != nil {
		return nil
	}
	return f.contexts[i].context
}

// structureOf returns the structure of the named context, which must be in the family.
func (f *RCF) structureOf(name string) Structure { return f.contexts[f.mustIndexOf(name)].structure }

// A Link is a relation of a family, as [RCF.Relate] takes it.
type Link struct {
	Name, From, To string

	// Pairs has all objects of From as its objects, and all objects of To as its attributes,
	// numbered as they are there.
	Pairs *Context

	Quantifiers []Quantifier
}

// Links returns the relations, in the order in which they were added.
// Changing the result does not change the family.
func (f *RCF) Links() []Link {
	links := make([]Link, len(f.relations))
	for i, rel := range f.relations {
		from, to := f.contexts[rel.from], f.contexts[rel.to]
		pairs := newContext(from.context.objects, to.context.objects, rel.pairs)
		links[i] = Link{Name: rel.name, From: from.name, To: to.name, Pairs: pairs, Quantifiers: slices.Clone(rel.quantifiers)}
	}
	return links
}

// Relations returns the names of the relations that leave the given contexts, or any context if
// none is given. Each name comes once, in the order in which they were added.
func (f *RCF) Relations(from ...string) []string {
	var names nameIndex
	for _, rel := range f.relations {
		if len(from) == 0 || slices.Contains(from, f.contexts[rel.from].name) {
			names.number(rel.name)
		}
	}
	return names.list
}

// indexOf returns the index of the named context, or an error that lists the known names.
func (f *RCF) indexOf(name string) (int, error) {
	i := slices.IndexFunc(f.contexts, func(k familyContext) bool { return k.name == name })
	if i < 0 {
		return i, fmt.Errorf("unknown context %q: the family has %q", name, f.Contexts())
	}
	return i, nil
}

// mustIndexOf is indexOf for a method that has no way to report an error.
func (f *RCF) mustIndexOf(name string) int {
	i, err := f.indexOf(name)
	if err != nil {
		panic("fca: " + err.Error())
	}
	return i
}

// ErrOscillates is wrapped by the error of an analysis that repeats itself without settling.
// That takes relations that form a cycle, and does not happen with RCF.Cumulative or RCF.Depth.
var ErrOscillates = errors.New("the analysis oscillates")

// Run carries out Relational Concept Analysis and returns its last step.
//
// Step 0 builds the structure of each context. Each later step takes the original context, adds an
// attribute for each relation that leaves it, each quantifier of that relation and each concept
// that its target had one step earlier, and builds the structure again. The analysis has settled
// when every context has the same extents as one step earlier.
//
// If they are those of an older step, the error wraps [ErrOscillates]. If Options.MaxSteps comes
// first, it wraps [ErrLimit]. In these two cases the last step is returned too.
//
// With RCF.Depth, an analysis that has not settled by that step ends there with no error, even if it
// has begun to repeat itself. Options.MaxSteps still holds.
func (f *RCF) Run(ctx context.Context, opts *Options) (*Step, error) {
	var last *Step // not the result of execute, which has none after an error
	_, err := execute(ctx, opts, func(r *run) *Step {
		analyse(r, *f, false, func(s *Step) bool {
			last = s
			return true
		})
		return last
	})
	return last, err
}

// Steps yields each step of the analysis that [RCF.Run] describes, from step 0 to the last.
// After the loop, the function returns the error that Run would, or nil if the loop was left early.
//
// Where relations form a cycle it is much slower than Run, which orders the concepts of the last step only.
func (f *RCF) Steps(ctx context.Context, opts *Options) (iter.Seq[*Step], func() error) {
	family := *f
	return stream(ctx, opts, func(r *run, yield func(*Step) bool) { analyse(r, family, true, yield) })
}

// prefixed marks an error, unless it is nil, as one of this package.
func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("fca: %w", err)
}

// A Quantifier turns a relation and a concept of its target into an attribute of its source.
// Whatever the quantifier, an object that has the attribute is linked to at least one object of
// the concept. The zero value is [Exists].
type Quantifier struct {
	kind    quantifierKind
	percent int
	strict  bool // more than the percentage is needed, as in some RCAExplore files
}

type quantifierKind uint8

const (
	existsKind quantifierKind = iota
	forAllKind
	containsKind
	equalsKind
)

// Exists holds if the object is linked to some object of the concept. It is written ∃.
func Exists() Quantifier { return Quantifier{} }

// ForAll holds if at least percent, from 0 to 100, of the object's links lead into the concept.
// It is written ∀ for 100, and otherwise like ∀≥60%.
func ForAll(percent int) Quantifier { return Quantifier{kind: forAllKind, percent: percent} }

// Contains holds if the object is linked to at least percent, from 0 to 100, of the concept's
// objects. It is written ⊇ for 100, and otherwise like ⊇≥60%.
func Contains(percent int) Quantifier { return Quantifier{kind: containsKind, percent: percent} }

// Equals holds if the object is linked to exactly the concept's objects. It is written ≡.
func Equals() Quantifier { return Quantifier{kind: equalsKind} }

// String returns the quantifier as it is written in the names of attributes.
func (q Quantifier) String() string {
	symbol := [...]string{"∃", "∀", "⊇", "≡"}[q.kind]
	switch {
	case !q.partial():
		return symbol
	case q.strict:
		return fmt.Sprintf("%s>%d%%", symbol, q.percent)
	default:
		return fmt.Sprintf("%s≥%d%%", symbol, q.percent)
	}
}

// partial reports whether the quantifier asks for a percentage other than 100.
func (q Quantifier) partial() bool {
	return (q.kind == forAllKind || q.kind == containsKind) && q.percent != 100
}

// isExists reports whether one link into the concept is enough, as it also is for 0%.
func (q Quantifier) isExists() bool { return q.kind == existsKind || q.partial() && q.percent == 0 }

// A targetCondition says for which targets D an attribute q r.(C) implies another, p r.(D), whatever the links
// are and however many objects the targets have. Neither target is empty.
type targetCondition uint8

const (
	impliesNone    targetCondition = iota
	impliesSame                    // D is C
	impliesAbove                   // D includes C
	impliesBelow                   // C includes D
	impliesMeeting                 // C and D share an object
)

// holds reports whether two targets meet the condition.
func (t targetCondition) holds(c, d Set) bool {
	switch t {
	case impliesSame:
		return c == d
	case impliesAbove:
		return c.SubsetOf(d)
	case impliesBelow:
		return d.SubsetOf(c)
	case impliesMeeting:
		return c.intersects(d)
	}
	return false
}

// implies tells when an attribute with q implies one of the same relation with p.
func (q Quantifier) implies(p Quantifier) targetCondition {
	linkedToAll := q == Contains(100) || q == Equals()
	asksAsMuch := q.kind == p.kind && (q.percent > p.percent || q.percent == p.percent && (q.strict || !p.strict))
	switch {
	case p.isExists() && linkedToAll:
		return impliesMeeting
	case p.isExists(), p.kind == forAllKind && (asksAsMuch || q == Equals()):
		return impliesAbove
	case p.kind == containsKind && linkedToAll:
		return impliesBelow
	case asksAsMuch:
		return impliesSame
	}
	return impliesNone
}

// linksNeeded returns how many links into a target the quantifier asks for, where its percentage is of some whole.
func (q Quantifier) linksNeeded(whole int) int {
	share := int64(q.percent) * int64(whole)
	if q.strict {
		return int(share/100) + 1
	}
	return max(1, int((share+99)/100))
}

// actsAsExists reports whether a quantifier makes the same attributes of the relation as ∃ does.
func (rel *relation) actsAsExists(r *run, q Quantifier) bool {
	return q.isExists() || q.kind == forAllKind && q.linksNeeded(1) == 1 && rel.hasSingleLinks(r)
}

// hasSingleLinks reports whether no object has more than one link.
func (rel *relation) hasSingleLinks(r *run) bool {
	return !slices.ContainsFunc(rel.pairs.rows(r), func(linked Set) bool { return linked.Len() > 1 })
}

// A targetSet is the extents of one context that the relational attributes of a step are made of.
//
// They come by falling size and then in the order of Set.compare. Were they in the order of their
// concepts, which depends on the attributes, concepts of equal support could swap at every step.
type targetSet struct {
	extents   matrix
	firstStep []int32 // for each extent, the step since which it has been in the set

	// aboveFinder is that of newAboveFinder. Only Step.Rules needs it, so it is made on first use.
	aboveFinder func() func(target int) Set
}

// find returns the index of an extent, or -1.
func (t *targetSet) find(extent Set) int {
	at, found := slices.BinarySearchFunc(t.extents, extent, func(a, b Set) int { return cmp.Or(b.Len()-a.Len(), a.compare(b)) })
	if !found {
		return -1
	}
	return at
}

// newAboveFinder returns a function that gives the targets that include one of them. The order of all targets is the
// quickest way, but that of a lattice can be far larger than the targets. Then each is looked up by its objects.
func newAboveFinder(extents matrix, objects int) func(target int) Set {
	n := len(extents)
	if int64(n)*int64(n)/8 > max(inclusionRoom, extents.bytes()) {
		holders := extents.transpose(onAllCores(), objects)
		return func(target int) Set { return holders.intersection(extents[target], n, 1) }
	}
	// The search for inclusions takes sets by rising size, and so counts from the last.
	rising := slices.Clone(extents)
	slices.Reverse(rising)
	above := newInclusion(onAllCores(), rising, objects).findAbove("")
	return func(target int) Set {
		list := above[n-1-target].appendTo(nil)
		slices.Reverse(list)
		for at, fromLast := range list {
			list[at] = int32(n-1) - fromLast
		}
		return setOfList(list)
	}
}

// An extentIndex lists some extents under each of their objects.
type extentIndex map[int32][]Set

func (x extentIndex) add(extent Set) {
	for g := range extent.All() {
		x[int32(g)] = append(x[int32(g)], extent)
	}
}

// includes reports whether one of the extents includes a set that is not empty.
func (x extentIndex) includes(s Set) bool { return slices.ContainsFunc(x[s.first()], s.SubsetOf) }

// A scaledRelation is the attributes made of one relation and one quantifier, such as all ∃hosts.(C).
// Attribute first+t is made of target t.
type scaledRelation struct {
	*relation
	quantifier Quantifier
	targets    *targetSet
	first      int
}

// end returns the number after that of the last attribute.
func (s *scaledRelation) end() int { return s.first + len(s.targets.extents) }

// target returns the index of the target of attribute m, and extent its objects.
func (s *scaledRelation) target(m int32) int { return int(m) - s.first }
func (s *scaledRelation) extent(m int32) Set { return s.targets.extents[s.target(m)] }

// opening returns what comes before the target in the name of an attribute, such as "∃hosts.(".
func (s *scaledRelation) opening() string {
	quantifier := s.quantifier.String()
	if s.quantifier.partial() {
		quantifier += " "
	}
	return quantifier + quoteName(s.name, expressionNotation) + ".("
}

// A scaledContext is a context of the family as it is in some step: with its relational attributes after
// its own, and its concepts. Steps share it until it changes.
type scaledContext struct {
	familyContext
	relations []scaledRelation
	crosses   incidence
	order     *order
	bytes     int64
}

// extents derives the extents of the concepts.
func (k *scaledContext) extents(r *run) matrix {
	k.crosses.columns(r) // extents are derived from these; made here, they count against the run
	extents := newMatrix(r, k.order.len())
	r.each("", len(extents), usualGrain, func() func(int) {
		return func(c int) {
			extents[c] = k.order.extent(k.crosses, c)
			r.reserve(extents[c].bytes())
		}
	})
	return extents
}

// relationOf returns what an attribute was scaled from and the index of its target,
// or nil for one of the context's own attributes.
func (k *scaledContext) relationOf(attribute int) (rel *scaledRelation, target int) {
	mustBeBelow(attribute, k.crosses.width(), "attribute")
	if attribute < k.context.attributes.Len() {
		return nil, 0
	}
	rel = &k.relations[sort.Search(len(k.relations), func(at int) bool { return k.relations[at].end() > attribute })]
	return rel, attribute - rel.first
}

// An attributeGroup is some attributes of one relation and quantifier, or some of a context's own, which have no
// relation. They ascend, so their targets come by falling size. None of these is empty, as some object has them.
type attributeGroup struct {
	*scaledRelation
	attributes []int32
}

// groupByScale splits some attributes into groups.
func (k *scaledContext) groupByScale(attributes Set) (groups []attributeGroup) {
	for rest := attributes.appendTo(make([]int32, 0, attributes.Len())); len(rest) > 0; {
		rel, _ := k.relationOf(int(rest[0]))
		end := k.context.attributes.Len()
		if rel != nil {
			end = rel.end()
		}
		n, _ := slices.BinarySearch(rest, int32(end))
		groups = append(groups, attributeGroup{rel, rest[:n]})
		rest = rest[n:]
	}
	return groups
}

// notImpliedBy returns the attributes of some groups but for a premise and those that follow from it.
func (k *scaledContext) notImpliedBy(premise int32, groups []attributeGroup) Set {
	rel, _ := k.relationOf(int(premise))
	var kept []int32
	for _, g := range groups {
		implied := impliesNone
		if rel != nil && g.scaledRelation != nil && rel.relation == g.relation {
			implied = rel.quantifier.implies(g.quantifier)
		}
		for _, m := range g.attributes {
			if m != premise && (implied == impliesNone || !implied.holds(rel.extent(premise), g.extent(m))) {
				kept = append(kept, m)
			}
		}
	}
	return setOfList(kept)
}

// columns returns, for each of some targets, the objects that have the attribute made of q and it.
// The targets come by falling size. Sources are the objects that the relation leaves.
func (rel *relation) columns(r *run, q Quantifier, targets matrix) matrix {
	if len(targets) > 0 && rel.actsAsExists(r, q) {
		q = Exists()
	}
	columns, large := newMatrix(r, len(targets)), rel.countLarge(r, q, targets)
	if large > 0 {
		// A source has the targets that hold enough of the objects that it is linked to. That takes 64 targets at a time.
		holders, linked := targets[:large].transpose(r, rel.pairs.width()), rel.pairs.rows(r)
		rows := newMatrix(r, len(linked))
		r.each("scaling "+rel.name, len(rows), usualGrain, func() func(int) {
			c := newSetCounter(r, holders, large)
			return func(g int) { rows[g] = c.atLeast(q.linksNeeded(linked[g].Len()), linked[g]) }
		})
		copy(columns, rows.transpose(r, large))
	}
	var byLinks []int32
	if q.kind == forAllKind && large < len(targets) {
		byLinks = group(r, rel.pairs.rows(r).sizes(), rel.pairs.width()+1).items
	}
	r.each("scaling "+rel.name, len(targets)-large, costlyGrain, func() func(int) {
		c := newSetCounter(r, rel.pairs.columns(r), rel.pairs.height())
		return func(t int) { columns[large+t] = rel.column(c, q, targets[large+t], byLinks) }
	})
	return columns
}

// countLarge returns how many of the first targets are quicker to scale by rows, which only ∃ and ∀ allow.
func (rel *relation) countLarge(r *run, q Quantifier, targets matrix) int {
	if len(targets) < wordBits || q.kind != existsKind && q.kind != forAllKind {
		return 0
	}
	// Costs are counted in members of a list. A word costs less, a set and the transposition of a word more.
	const perWord, perSet, perTransposed = 0.25, 8, 6
	sources, objects := float64(rel.pairs.height()), float64(rel.pairs.width())
	links := float64(rel.pairs.columns(r).crosses())
	perMember := perSet + links/objects
	if q.kind == existsKind {
		perMember = min(perMember, perSet+perWord*sources/wordBits)
	}
	byRows := (perWord*links + perTransposed*(sources+objects)) / wordBits // for each target
	large, saved := 0, 0.0
	for ; large < len(targets) && perMember*float64(targets[large].Len()) > byRows; large++ {
		saved += perMember*float64(targets[large].Len()) - byRows
	}
	if saved < perSet*(links+sources+objects) {
		return 0
	}
	return large
}

// column returns the sources that have the attribute made of q and the extent of a target.
// The counter's sets are, for each object at the other end of the relation, the sources that are linked to it.
// For ∀ it is given the sources by their rising number of links.
func (rel *relation) column(c *setCounter, q Quantifier, extent Set, byLinks []int32) Set {
	if q.kind == existsKind || q.kind == containsKind || extent.Len() == 0 {
		return c.atLeast(q.linksNeeded(extent.Len()), extent)
	}
	linked := rel.pairs.rows(c.r)
	if q == Equals() {
		return c.where(c.atLeast(extent.Len(), extent), func(g int32) bool { return linked[g].Len() == extent.Len() })
	}
	// A source with many links needs more of them than a small extent has objects.
	few := byLinks[:sort.Search(len(byLinks), func(at int) bool { return q.linksNeeded(linked[byLinks[at]].Len()) > extent.Len() })]
	switch {
	case int64(len(few))*int64(extent.Len()) < c.crosses(extent):
		c.list = slices.DeleteFunc(append(c.list[:0], few...), func(g int32) bool {
			return linked[g].countCommon(extent) < q.linksNeeded(linked[g].Len())
		})
		return c.arena.copyList(c.arena.sort(c.list, c.width))
	case q == ForAll(100) && int64(len(c.sets))*int64(len(c.words)) < c.crosses(extent):
		// Some link in and none out. That reads each set once, which is here less work than counting links.
		outside := span(0, len(c.sets)).Difference(extent)
		return c.reserved(c.union(extent).Difference(c.union(outside)))
	}
	return c.whereCount(extent, func(g, links int32) bool { return int(links) >= q.linksNeeded(linked[g].Len()) })
}

// A setCounter is one worker's scratch space for counting how many of some sets of a matrix hold each index.
type setCounter struct {
	*unionBuilder
	r      *run
	width  int
	counts []int32  // zero between uses
	digits []uint64 // for each binary digit of the counts, a bit for each index
}

func newSetCounter(r *run, sets matrix, width int) *setCounter {
	return &setCounter{unionBuilder: newUnionBuilder(r, sets, width), r: r, width: width}
}

// atLeast returns the indexes that are in at least n of the chosen sets, where n is positive.
func (c *setCounter) atLeast(n int, chosen Set) Set {
	words, digits := len(c.words), bits.Len(uint(n-1))
	switch {
	case n > chosen.Len():
		return Set{}
	case n == 1:
		return c.union(chosen)
	case n == chosen.Len():
		return c.reserved(c.sets.intersection(chosen, c.width, 0))
	case 4*c.crosses(chosen) < int64(chosen.Len())*int64(digits*words): // a member costs as much as four words
		return c.whereCount(chosen, func(_, count int32) bool { return int(count) >= n })
	}

	// Count for 64 indexes at a time, in binary. The counts start so high that they overflow at n.
	c.digits = resize(c.r, c.digits, (digits+1)*words)
	clear(c.digits)
	for d, start := 0, 1<<digits-n; d < digits; d++ {
		for w := 0; w < words && start>>d&1 == 1; w++ {
			c.digits[d*words+w] = math.MaxUint64
		}
	}
	carry, overflow := c.words, c.digits[digits*words:]
	for i := range chosen.All() {
		c.r.tick(i + 1)
		clear(carry)
		c.sets[i].addTo(carry)
		for d := range digits {
			digit := c.digits[d*words:][:len(carry)]
			for w, x := range carry {
				digit[w], carry[w] = digit[w]^x, digit[w]&x
			}
		}
		orWords(overflow, carry)
	}
	return c.arena.copyWords(overflow)
}

// whereCount returns those indexes in the chosen sets that pass a test, which is told how many of the sets hold each.
func (c *setCounter) whereCount(chosen Set, test func(i, count int32) bool) Set {
	c.counts = resize(c.r, c.counts, c.width)
	for s := range chosen.All() {
		c.r.tick(s + 1)
		for _, i := range c.sets[s].membersIn(&c.buf) {
			c.counts[i]++
		}
	}
	return c.where(c.union(chosen), func(i int32) bool {
		count := c.counts[i]
		c.counts[i] = 0
		return test(i, count)
	})
}

// where returns the members of a set that pass a test.
func (c *setCounter) where(s Set, test func(i int32) bool) Set {
	c.list = s.appendTo(c.list[:0])
	return c.arena.copyList(slices.DeleteFunc(c.list, func(i int32) bool { return !test(i) }))
}

// reserved counts the memory of a set that does not come from the arena, and returns it.
func (c *setCounter) reserved(s Set) Set {
	c.r.reserve(s.bytes() - setBytes)
	return s
}
