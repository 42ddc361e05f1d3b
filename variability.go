package fca

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// This file finds the constraints of a product line. A product has a feature for certain if it has the cross,
// and possibly if it has the cross or its cell is unknown.
//
//  1. A feature is core if every product has it for certain, and dead if none possibly has it.
//  2. One feature requires another if all products that possibly have the one have the other for certain. Of features
//     that require each other, the first stands for all. The covers of this order are reported.
//  3. The values of a single-valued column are a group. Other groups are minimal transversals: each product with
//     the parent gives an edge, of the features that it has for certain and that require the parent (Ryssel,
//     Ploennigs and Kabitzsch 2011).
//  4. Two features exclude each other if no product possibly has both. That is reported unless a group says so, or
//     it follows from step 2: if a requires b, and b excludes c, then a excludes c.

// Variability is the constraints that hold among the features, or attributes, of a line of products, or objects.
// No product could break one, whatever its unknown cells are (see [Context.Unknown]). So a feature that is unknown
// anywhere is neither core nor dead. An unknown cell may stand for any of the attributes of its column, but for
// no more than one if the column is single-valued.
//
// Each requirement or exclusion that holds follows from those that are given, and from the groups. No pair follows
// from the other pairs and the exclusions within groups.
//
// Pairs have neither core nor dead features, and name features that occur together by the first of them.
// They are sorted.
type Variability struct {
	Core     Set      // every product has these
	Dead     Set      // no product has these
	Together []Set    // sets of two or more other features that the same products have
	Requires [][2]int // every product that has the first has the second
	Excludes [][2]int // no product has both, and no group says so
	Groups   []Group  // disjoint, and sorted by their first features
}

// A Group is a choice among two or more features, which each require its parent. It is an alternative if a product
// with the parent has exactly one of them, an or-group if at least one, and a mutex group if at most one.
//
// The values of a single-valued column are always a group. It is a mutex group if a cell is unknown, as that
// may hold none of them.
//
// Any other group has no feature to spare, and its features are all values of one column, or all plain yes-or-no
// features. There can be exponentially many, so they are chosen: alternatives before or-groups, lower parents
// before higher ones, and then the smallest. Where more than 12 features could join a group, the search is greedy.
// It may then miss some, and finds no or-group of more than 12.
type Group struct {
	Parent     int // a feature, or -1 for the root, which every product has
	Features   Set
	AtLeastOne bool // every product that has the parent has one of the features
	AtMostOne  bool // no product has two of them
}

// rootFeature is the parent of the features that need no other.
const rootFeature = -1

// fewCandidates is the most features among which all groups are listed. They have at most 924 minimal transversals.
// To bound the input of the enumerator, and not its output, keeps the choice independent of its order.
const fewCandidates = 12

// Variability returns the constraints among the attributes. Options.Limit bounds the number of pairs.
func (p *AOCPoset) Variability(ctx context.Context, opts *Options) (*Variability, error) {
	return execute(ctx, opts, func(r *run) *Variability {
		l := newProductLine(r, p.source)
		requires := l.orderFeatures(p)
		l.findMeetings()
		l.groupColumns()
		l.groupOthers()
		excludes := l.exclusions(requires)
		r.checkLimit(requires.crosses()+excludes.crosses(), "constraints")
		l.v.Requires = listPairs(r, requires)
		l.v.Excludes = listPairs(r, excludes)
		return l.v
	})
}

// A productLine is what the steps share. Its matrices have a set for each attribute.
type productLine struct {
	r *run
	k *Context
	v *Variability // the result so far

	products          Set
	certain, possible matrix
	variable          []int32 // the attributes that are neither core nor dead

	// From step 2 on, a feature is a variable attribute that is the first of those that it occurs with.
	features  Set
	featureOf []int32 // for each variable attribute, the feature that stands for it
	topDown   []int32 // the features, each after all that it requires
	implied   matrix  // for each feature, itself and all attributes that it requires
	meeting   matrix  // for each feature, those that some product possibly has with it

	grouped []bool // for each attribute, whether it is in a group
}

// newProductLine does step 1.
func newProductLine(r *run, k *Context) *productLine {
	width := k.crosses.width()
	l := &productLine{r: r, k: k, v: &Variability{}, products: span(0, k.crosses.height()),
		certain: k.crosses.columns(r), possible: newMatrix(r, width), grouped: allocate[bool](r, width)}
	var core, dead []int32
	for m, certain := range l.certain {
		r.check()
		l.possible[m] = certain
		if unknown := k.Unknown(m); unknown.Len() > 0 {
			l.possible[m] = certain.Union(unknown)
			r.reserve(l.possible[m].bytes())
		}
		isCore, isDead := certain.Len() == l.products.Len(), l.possible[m].Len() == 0 // both, if there are no products
		if isCore {
			core = append(core, int32(m))
		}
		if isDead {
			dead = append(dead, int32(m))
		}
		if !isCore && !isDead {
			l.variable = append(l.variable, int32(m))
		}
	}
	l.v.Core, l.v.Dead = setOfList(core), setOfList(dead)
	return l
}

// hasUnknown reports whether an attribute is unknown for some product.
func (l *productLine) hasUnknown(m int32) bool { return l.possible[m].Len() > l.certain[m].Len() }

// orderFeatures does step 2. It returns, for each feature, those that it requires with none in between.
func (l *productLine) orderFeatures(p *AOCPoset) (requires matrix) {
	r, width := l.r, len(l.certain)
	rows, implied := l.k.crosses.rows(r), newMatrix(r, len(l.variable))
	r.each("", len(implied), usualGrain, func() func(int) {
		return func(at int) {
			m := l.variable[at]
			implied[at] = p.Concept(p.AttributeConcept(int(m))).Intent()
			if l.hasUnknown(m) {
				r.check()
				implied[at] = rows.intersection(l.possible[m], width, l.v.Core.Len()).Union(NewSet(int(m)))
				r.reserve(implied[at].bytes())
			}
		}
	})

	// Attributes occur together if they imply the same. One that implies more than another requires that other.
	distinct, class := implied.distinctBySize(r)
	classes := groupValues(r, class, l.variable, len(distinct))
	l.featureOf = allocate[int32](r, width)
	for c := range classes.len() {
		together := classes.at(c)
		l.topDown = append(l.topDown, together[0])
		for _, m := range together {
			l.featureOf[m] = together[0]
		}
		if len(together) > 1 {
			l.v.Together = append(l.v.Together, setOfList(together))
		}
	}
	slices.SortFunc(l.v.Together, Set.compare)
	l.features = setOfList(sortUnique(slices.Clone(l.topDown)))
	l.implied = newMatrix(r, width)
	l.implied.place(distinct, l.topDown)

	order := newInclusion(r, distinct, width)
	order.findCovers("requires", nil)
	children := newMatrix(r, width)
	children.place(buildMatrix(r, len(distinct), func(a *arena, c int) Set {
		return a.ofList(sortUnique(translate(order.coversOf(c), l.topDown)))
	}), l.topDown)
	return children.transpose(r, width)
}

// findMeetings fills in meeting.
func (l *productLine) findMeetings() {
	r, width := l.r, len(l.certain)
	possible := newMatrix(r, width)
	possible.place(l.possible.pick(r, l.topDown), l.topDown)
	rows := possible.transpose(r, l.products.Len())
	l.meeting = newMatrix(r, width)
	r.each("", width, costlyGrain, func() func(int) {
		unions := newUnionBuilder(r, rows, width)
		return func(m int) { l.meeting[m] = unions.union(possible[m]) }
	})
}

func (l *productLine) addGroup(g Group) {
	l.r.reserve(sizeOf[Group]() + g.Features.bytes())
	l.v.Groups = append(l.v.Groups, g)
	for m := range g.Features.All() {
		l.grouped[m] = true
	}
}

// groupColumns makes a group of the values of each single-valued column.
func (l *productLine) groupColumns() {
	values := map[*sourceColumn][]int32{}
	for _, m := range l.variable {
		// A value that no product is known to have gives no sign that it excludes the others: it may be a higher level.
		if source := l.k.source(int(m)); isOnlyValue(source) && l.certain[m].Len() > 0 {
			values[source.column] = append(values[source.column], m)
		}
	}
	unions := newUnionBuilder(l.r, l.certain, l.products.Len())
	for _, list := range values {
		l.r.check()
		g := Group{Parent: rootFeature, Features: setOfList(list), AtMostOne: true}
		covered := unions.union(g.Features)
		hasRepeats := int64(covered.Len()) < unions.crosses(g.Features) // Appose can bring a value in twice
		if len(list) < 2 || hasRepeats {
			continue
		}
		g.AtLeastOne = covered == l.products
		for parent := range l.implied[l.featureOf[list[0]]].Intersection(l.features).All() {
			if l.certain[parent] == covered && l.possible[parent] == covered {
				g.Parent, g.AtLeastOne = parent, true
			}
		}
		l.addGroup(g)
	}
}

// isOnlyValue reports whether a cell has at most one of the attributes of its column for which this is true.
// Yes and no are such values even where a condition comes on top of them.
func isOnlyValue(source attributeSource) bool {
	return source.column != nil && (source.column.oneValue || source.inLevels && source.column.cuts == nil)
}

// groupOthers chooses the alternatives and the or-groups among the features that are in no group yet.
func (l *productLine) groupOthers() {
	// A group that mixes values of several columns is an accident of the data, so each column is a pool of its own.
	// Yes-or-no features, which are named like their columns or have none, share the pool "".
	poolOf := allocate[string](l.r, len(l.certain))
	for m := range l.features.All() {
		if column := l.k.Column(m); column != "" && column != l.k.attributes.at(m) {
			poolOf[m] = column
		}
	}
	below := l.implied.transpose(l.r, len(l.certain))
	parents := slices.Concat([]int32{rootFeature}, l.topDown)
	for _, exclusive := range []bool{true, false} {
		for _, parent := range slices.Backward(parents) {
			l.r.check()
			products, descendants := l.products, l.features
			if parent != rootFeature {
				products, descendants = l.possible[parent], below[parent]
			}
			pools := map[string][]int32{}
			for _, m := range descendants.members() {
				if m != parent && !l.grouped[m] {
					pools[poolOf[m]] = append(pools[poolOf[m]], m)
				}
			}
			for _, candidates := range pools {
				if len(candidates) > 1 {
					groupSearch{l, int(parent), products, setOfList(candidates), exclusive}.choose()
				}
			}
		}
	}
	slices.SortFunc(l.v.Groups, func(a, b Group) int { return a.Features.compare(b.Features) })
}

// A groupSearch looks for the groups of one parent.
type groupSearch struct {
	*productLine
	parent     int
	withParent Set  // the products that possibly have it
	candidates Set  // features that require it
	exclusive  bool // only alternatives are wanted
}

// choose adds disjoint groups: first the smallest, and of those the ones whose features overlap least.
func (s groupSearch) choose() {
	type option struct {
		features Set
		crosses  int // the sum of the numbers of products that possibly have each
	}
	var options []option
	scratch := s.r.temporary()
	rows, products := s.k.crosses.rows(s.r), s.withParent.members()
	for _, shortlist := range s.shortlists() {
		edges := buildMatrix(scratch.temporary(), len(products), func(a *arena, at int) Set {
			return a.intersect(rows[products[at]], shortlist)
		})
		s.r.eachTransversal(edges, nil, 1, func(features Set) {
			scratch.reserve(sizeOf[option]() + features.bytes())
			o := option{features: features}
			for m := range features.All() {
				o.crosses += s.possible[m].Len()
			}
			options = append(options, o)
		})
	}
	slices.SortFunc(options, func(a, b option) int {
		return cmp.Or(a.features.Len()-b.features.Len(), a.crosses-b.crosses, a.features.compare(b.features))
	})
	for _, o := range options {
		isAlternative := o.crosses == len(products) // each has at least one, so then exactly one
		isTaken := slices.ContainsFunc(o.features.members(), func(m int32) bool { return s.grouped[m] })
		if !isTaken && (isAlternative || !s.exclusive) {
			s.addGroup(Group{Parent: s.parent, Features: o.features, AtLeastOne: true, AtMostOne: isAlternative})
		}
	}
}

// shortlists returns sets of candidates that each hold a group, and have few minimal transversals.
func (s groupSearch) shortlists() matrix {
	// Every group has one of the seeds.
	seeds := s.fewestChoices(s.withParent, s.candidates).members()
	if len(seeds) == 0 {
		return nil
	}
	if s.candidates.Len() <= fewCandidates {
		return matrix{s.candidates}
	}
	covers := make(matrix, len(seeds))
	s.r.each("", len(seeds), 1, func() func(int) {
		return func(at int) { covers[at] = s.greedyCover(seeds[at]) }
	})
	covers = slices.DeleteFunc(covers, func(cover Set) bool { return cover.Len() == 0 })
	slices.SortFunc(covers, Set.compare)
	return slices.Compact(covers)
}

// fewestChoices returns those of some features that a product has for certain, for the product that has the fewest.
func (s groupSearch) fewestChoices(products, features Set) Set {
	rows := s.k.crosses.rows(s.r)
	fewest, row := features.Len(), features
	for g := range products.All() {
		s.r.tick(g)
		if n := rows[g].countCommon(features); n < fewest {
			fewest, row = n, rows[g]
		}
		if fewest == 0 {
			break
		}
	}
	return row.Intersection(features)
}

// greedyCover returns candidates, a seed among them, of which each product with the parent has one, or else the empty
// set. Each turn takes the uncovered product with the fewest choices, and of those the feature that is most
// overrepresented among the uncovered products. To take the one that covers most would favour features that are merely
// common over those that stand in for the chosen ones.
func (s groupSearch) greedyCover(seed int32) Set {
	chosen, uncovered, open := []int32{seed}, s.withParent, s.candidates
	for {
		s.r.check()
		latest := chosen[len(chosen)-1]
		uncovered = uncovered.Difference(s.certain[latest])
		if uncovered.Len() == 0 {
			return setOfList(sortUnique(chosen))
		}
		if s.exclusive {
			open = open.Difference(s.meeting[latest])
		} else if len(chosen) == fewCandidates {
			return Set{}
		}
		choices := s.fewestChoices(uncovered, open)
		if choices.Len() == 0 {
			return Set{}
		}
		best, mostExcess := 0, math.Inf(-1)
		for m := range choices.All() {
			amongUncovered := float64(s.certain[m].countCommon(uncovered)) / float64(uncovered.Len())
			amongAll := float64(s.certain[m].Len()) / float64(s.withParent.Len())
			if excess := amongUncovered - amongAll; excess > mostExcess {
				best, mostExcess = m, excess
			}
		}
		chosen = append(chosen, int32(best))
	}
}

// exclusions does step 4. It returns, for each feature, the later ones that it excludes, while neither of the two
// can be replaced by one that it requires.
func (l *productLine) exclusions(requires matrix) matrix {
	r, width := l.r, len(l.certain)
	// The rivals of a feature are those that a group keeps apart from it. They do not meet even in an unknown cell.
	var exclusive matrix
	for _, g := range l.v.Groups {
		if g.AtMostOne {
			exclusive = append(exclusive, setOfList(sortUnique(pick(l.featureOf, g.Features.members()))))
		}
	}
	groupsOf, withRivals := exclusive.transpose(r, width), newMatrix(r, width)
	r.each("", width, costlyGrain, func() func(int) {
		unions := newUnionBuilder(r, exclusive, width)
		return func(m int) {
			withRivals[m] = unions.union(groupsOf[m])
			if withRivals[m].Len() > 0 && l.hasUnknown(int32(m)) {
				l.meeting[m] = l.meeting[m].Difference(withRivals[m]).Union(NewSet(m))
				r.reserve(l.meeting[m].bytes())
			}
		}
	})

	excluded := newMatrix(r, width) // for each feature, those that meet all that it requires but not the feature itself
	r.each("excludes", len(l.topDown), costlyGrain, func() func(int) {
		return func(at int) {
			m, others := l.topDown[at], l.features
			if requires[m].Len() > 0 {
				others = l.meeting.intersection(requires[m], width, 0)
			}
			excluded[m] = others.Difference(withRivals[m]).Difference(l.meeting[m])
			r.reserve(excluded[m].bytes())
		}
	})
	// That has tried to replace the first of each pair. Its transpose has tried the second.
	mirrored := excluded.transpose(r, width)
	return buildMatrix(r, width, func(a *arena, m int) Set {
		return a.copyList(seek(excluded[m].Intersection(mirrored[m]).members(), int32(m)))
	})
}

// listPairs returns the sorted pairs of a relation.
func listPairs(r *run, relation matrix) [][2]int {
	n := relation.crosses()
	if n == 0 {
		return nil
	}
	r.reserve(sizeOf[[2]int]() * n)
	pairs := make([][2]int, 0, n)
	for a, others := range relation {
		r.check()
		for b := range others.All() {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	return pairs
}
