// Package fca finds the groups and rules in tables, by Formal Concept Analysis.
//
// # From tables to findings
//
// For most uses, three calls are enough. [ReadTables] reads a folder of CSV files, [LinkTables] finds how they
// are linked, and [RCF.Findings] gives the few rules that chance does not explain, in plain words:
//
//	Of 23 sites with Snow < 160, 16 (70%) have at least 60% of their plants with SLA < 13.7. Of the other 52, 1 (2%) does.
//
// [Context.Findings] does so for one table, or for baskets. The rest of the package is the exact theory beneath.
//
// # Contexts and concepts
//
// A [Context] is a table of objects and attributes, with a cross where an object has an attribute:
//
//	       flies  swims  hunts
//	duck   X      X      .
//	owl    X      .      X
//	otter  .      X      X
//	swan   X      X      .
//
// Take some attributes, say flies and swims. Their extent is the objects that have them all: duck
// and swan. The intent of these objects is all that they share, which is flies and swims again.
// Such a pair, each side of which gives exactly the other, is a [Concept]: a group, with its
// description. Its support is the number of its objects. Objects and attributes are numbered, a [Set]
// holds such numbers, and [Names] leads from numbers to names and back.
//
// One concept lies above another if it has all its objects, and so fewer attributes. All concepts in
// this order are the concept lattice. It can have exponentially many, but few of them matter: each
// object has a lowest concept and each attribute a highest, which introduce them. Those form the
// [AOCPoset]. It is no larger than the table has rows and columns, and loses nothing of it.
// Whichever concepts you choose with a [Structure], the result is a [Poset].
//
// A [Rule] says that objects with some attributes have others too. If it has no exception it is an
// implication. [Poset.Rules] reads those with one premise off the order, and [Context.Basis] gives
// the fewest from which all follow.
//
// # Linked tables
//
// An [RCF] is several contexts and relations between their objects: river sites, animals, and which
// site hosts which animal. Relational Concept Analysis finds the concepts of the animals, such as
// those with gills, and gives the sites an attribute for each: "hosts some animal with gills".
// A [Quantifier] chooses among "some", "only", "all" and the like. That makes new concepts of sites,
// and [RCF.Run] goes on until nothing changes. Its last [Step] has a Poset for each context,
// lists rules with [Step.Rules], and puts them into words with [Step.Explain]:
//
//	∃high.(oxygen) → ∃hosts.(∃has.(clinger) ⊓ ∃has.(predator))
//
// [RCF.Patterns] goes beyond such trees, to descriptions that are graphs.
//
// # In and out
//
// [ReadFile] and [ReadRCFFile] read the formats of other tools. [ReadTable] reads a table of words, lists
// and numbers as people write it, and a [Scale] for each column turns that into a context.
// [Poset.WriteSVG] draws a poset, and [Context.WriteRules] writes rules.
//
// # Conventions
//
// A formal context is called k, and a [context.Context] ctx. Calls that may take long have ctx first
// and [*Options], which may be nil, last. They stop within about a tenth of a second of being
// cancelled, and return [ErrLimit] rather than exhaust memory. The answer never depends on the number
// of workers. No goroutine outlives its call, and a panic in a callback reaches the caller.
//
// A stream is an iterator and a function. Call the function after the loop: it returns the error that
// cut the stream short, if any. The loop's body runs on your goroutine, the values are yours to keep,
// and leaving the loop stops all work.
//
// Bad data gives an error that names the place and the cause. An index out of range is a bug in the
// caller, and panics. All values but an RCF are immutable and safe for concurrent use.
package fca

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"
)

// A Context is a formal context: objects, attributes, and the crosses that say which object has
// which attribute. It is immutable and safe for concurrent use. Its memory follows the number of
// crosses, not objects × attributes.
//
// Objects and attributes are numbered from 0. A method that is given a number out of range panics.
// Make a Context with [New], [FromPairs], [Read] or [ReadFile]; the zero value is not usable.
type Context struct {
	objects, attributes Names
	crosses             incidence
	sources             []attributeSource // of the first attributes, or all, if they were made of a table
}

// New returns the context in which object i has the attributes in rows[i].
// Repeated names stay apart, as described at [Names].
func New(objects, attributes []string, rows []Set) (*Context, error) {
	if len(rows) != len(objects) {
		return nil, fmt.Errorf("fca: %d rows for %d objects", len(rows), len(objects))
	}
	for g := range rows {
		if end := rows[g].end(); end > len(attributes) {
			return nil, fmt.Errorf("fca: row %d (%q) has attribute %d, but there are only %d attributes",
				g, objects[g], end-1, len(attributes))
		}
	}
	return contextOfRows(newNames(objects), newNames(attributes), slices.Clone(rows)), nil
}

func contextOfRows(objects, attributes Names, rows matrix) *Context {
	return newContext(objects, attributes, incidenceOfRows(rows, attributes.n))
}

func contextOfColumns(objects, attributes Names, columns matrix) *Context {
	return newContext(objects, attributes, incidenceOfColumns(columns, objects.n))
}

func newContext(objects, attributes Names, crosses incidence) *Context {
	return &Context{objects: objects, attributes: attributes, crosses: crosses}
}

// FromPairs returns the context with a cross for each pair of an object and an attribute.
// Both are numbered in the order of their first pair. Pairs may repeat.
func FromPairs(pairs iter.Seq2[string, string]) *Context {
	var list pairList
	for object, attribute := range pairs {
		list.add(object, attribute)
	}
	return list.context()
}

// Objects returns the names of the objects.
func (k *Context) Objects() Names { return k.objects }

// Attributes returns the names of the attributes.
func (k *Context) Attributes() Names { return k.attributes }

// String returns the cross table, as in the package's introduction. Of a large one it shows the first
// 50 objects and 20 attributes, and counts the rest.
func (k *Context) String() string {
	const mostObjects, mostAttributes = 50, 20
	objects, attributes := min(k.objects.n, mostObjects), min(k.attributes.n, mostAttributes)
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for m := range attributes {
		fmt.Fprint(columns, "\t", quoteName(k.attributes.at(m), listNotation))
	}
	for g := range objects {
		fmt.Fprint(columns, "\n", quoteName(k.objects.at(g), listNotation))
		for m := range attributes {
			if k.Has(g, m) {
				fmt.Fprint(columns, "\tX")
			} else {
				fmt.Fprint(columns, "\t.")
			}
		}
	}
	columns.Flush() // a Builder does not fail
	if objects < k.objects.n || attributes < k.attributes.n {
		fmt.Fprintf(&table, "\n… of %d objects and %d attributes", k.objects.n, k.attributes.n)
	}
	return table.String()
}

// Has reports whether an object has an attribute.
func (k *Context) Has(object, attribute int) bool {
	mustBeBelow(object, k.objects.n, "object")
	mustBeBelow(attribute, k.attributes.n, "attribute")
	return k.crosses.rows(nil)[object].Has(attribute)
}

// Intent returns the attributes that all the given objects have: every attribute, if there are none.
func (k *Context) Intent(objects Set) Set {
	objects.mustIndex(k.objects.n, "object")
	return k.crosses.intent(objects)
}

// Extent returns the objects that have all the given attributes: every object, if there are none.
func (k *Context) Extent(attributes Set) Set {
	attributes.mustIndex(k.attributes.n, "attribute")
	return k.crosses.extent(attributes, 0)
}

// Closure returns the attributes that the given ones imply: the intent of their extent.
func (k *Context) Closure(attributes Set) Set {
	return k.crosses.closure(attributes, k.Extent(attributes))
}

// Transpose returns the context with objects and attributes swapped. It copies nothing.
// The result has no columns and no unknown cells.
func (k *Context) Transpose() *Context { return newContext(k.attributes, k.objects, k.crosses.dual()) }

// Select returns the part of the context that has the given objects and attributes.
// They keep their order and are numbered afresh.
func (k *Context) Select(objects, attributes Set) *Context {
	objects.mustIndex(k.objects.n, "object")
	attributes.mustIndex(k.attributes.n, "attribute")
	return k.pick(objects.members(), func(incidence) []int32 { return attributes.members() })
}

// pick is Select for ascending lists. That of the attributes may depend on the crosses of the objects that are kept.
func (k *Context) pick(objects []int32, choose func(kept incidence) []int32) *Context {
	part := k.pickObjects(objects)
	attributes := choose(part.crosses)
	part = part.Transpose().pickObjects(attributes).Transpose()
	for _, m := range attributes[:len(attributes)-len(seek(attributes, int32(len(k.sources))))] {
		part.sources = append(part.sources, k.sources[m])
	}
	part.sources = sourcesOver(part.sources, objects, k.objects.n)
	return part
}

// pickObjects returns the context of the objects in an ascending list.
func (k *Context) pickObjects(objects []int32) *Context {
	if len(objects) == k.objects.n {
		return k
	}
	return contextOfRows(k.objects.pick(objects), k.attributes, pick(k.crosses.rows(nil), objects))
}

// Clarify keeps only the first of all objects that have the same attributes, and the first of all
// attributes that have the same objects. The concept lattice keeps its shape.
func (k *Context) Clarify() *Context {
	return k.pickBothWays(func(r *run, sets matrix, _ int) []int32 {
		firsts, _ := sets.distinct(r)
		return firsts
	})
}

// pickBothWays keeps the rows that a function chooses, and then likewise the columns. Their members are below width.
func (k *Context) pickBothWays(choose func(r *run, sets matrix, width int) []int32) *Context {
	r := onAllCores()
	objects := choose(r, k.crosses.rows(r), k.attributes.n)
	return k.pick(objects, func(kept incidence) []int32 { return choose(r, kept.columns(r), len(objects)) })
}

// Appose returns the context that has the attributes of k and then those of other.
// The two must have the same objects, which are matched by name and keep the order of k.
// Attributes of the same name stay apart, as described at [Names].
func (k *Context) Appose(other *Context) (*Context, error) {
	aligned, stranger := other.withObjects(k.objects)
	if aligned == nil {
		return nil, fmt.Errorf("fca: cannot appose: only the second context has object %q", stranger)
	}
	if other.objects.n < k.objects.n {
		_, stranger = k.withObjects(other.objects)
		return nil, fmt.Errorf("fca: cannot appose: only the first context has object %q", stranger)
	}
	columns := slices.Concat(k.crosses.columns(nil), aligned.crosses.columns(nil))
	attributes := newNames(append(k.attributes.all(), other.attributes.all()...))
	both := contextOfColumns(k.objects, attributes, columns)
	both.sources = k.sources
	if other.sources != nil {
		inOther := make([]int32, k.objects.n)
		for g, name := range k.objects.All() {
			inOther[g] = other.objects.find(name, g)
		}
		none := make([]attributeSource, k.attributes.n-len(k.sources))
		both.sources = slices.Concat(k.sources, none, sourcesOver(other.sources, inOther, k.objects.n))
	}
	return both, nil
}

// withObjects returns the context with the named objects, in which those that k lacks have no
// attributes. If k has an object that is not among them, it returns nil and that object.
func (k *Context) withObjects(objects Names) (aligned *Context, stranger string) {
	if k.objects.id == objects.id {
		return k, ""
	}
	indexes, same := make([]int32, k.objects.n), objects.n == k.objects.n
	for g := range indexes {
		indexes[g] = objects.find(k.objects.at(g), g)
		if indexes[g] < 0 {
			return nil, k.objects.at(g)
		}
		same = same && int(indexes[g]) == g
	}
	if same {
		return k, ""
	}
	if k.crosses.hasFewerThan(objects.n) { // rows would be mostly empty, and take more room than pairs
		objectOf, attributeOf := k.crosses.pairs()
		return newContext(objects, k.attributes, incidenceOfPairs(pick(indexes, objectOf), attributeOf, objects.n, k.attributes.n)), ""
	}
	rows := make(matrix, objects.n)
	rows.place(k.crosses.rows(nil), indexes)
	return contextOfRows(objects, k.attributes, rows), ""
}

// Reduce returns the smallest context whose concept lattice has the same shape. It clarifies, then
// drops each object whose attributes are just those that some other objects share, and likewise
// each attribute. It uses all cores, and its time grows somewhat faster than the number of rows.
func (k *Context) Reduce() *Context { return k.pickBothWays(firstIrreducibles) }

// firstIrreducibles returns the first of each class of equal sets, unless it is the intersection of other sets.
func firstIrreducibles(r *run, sets matrix, width int) (kept []int32) {
	wanted, class := sets.extremes(r, width, irreducibleSets)
	kept = make([]int32, 0, len(wanted))
	for i, c := range class {
		if wanted[c] {
			kept, wanted[c] = append(kept, int32(i)), false
		}
	}
	return kept
}

// Column returns the name of the column of a [Table] that an attribute was scaled from, or "".
// [Context.Select], [Context.Appose] and families keep the columns, but files do not.
func (k *Context) Column(attribute int) string {
	if source := k.source(attribute); source.column != nil {
		return source.column.name
	}
	return ""
}

// Unknown returns the objects whose cell for an attribute was missing. They have no cross, but they may well have
// the attribute.
func (k *Context) Unknown(attribute int) Set {
	if source := k.source(attribute); source.column != nil {
		return source.column.unknown
	}
	return Set{}
}

func (k *Context) source(attribute int) attributeSource {
	mustBeBelow(attribute, k.attributes.n, "attribute")
	if attribute < len(k.sources) {
		return k.sources[attribute]
	}
	return attributeSource{}
}

type attributeSource struct {
	column   *sourceColumn // or nil
	inLevels bool          // the column's levels say all that the attribute does
	values   valueRange
}

// A valueRange tells which values of its column an attribute stands for, if the scale puts them all on one line: those
// from lo up to, but not including, hi. Only the order of these numbers has a meaning. It is zero if nothing is known.
type valueRange struct{ lo, hi int64 }

// A sourceColumn is what a context remembers of a column. One of a cross table has no name, and only unknown cells.
type sourceColumn struct {
	name     string
	unknown  Set
	oneValue bool // no object has two of its attributes
	// For an ordered column, levels has the objects in each range from low to high, and cuts names the points between
	// those. For yes and no there are no cuts, and levels has the objects that say no, and then those that say yes.
	// An object whose cell is unlike the rest is on no level.
	levels matrix
	cuts   []string
}

// sourcesOver returns the sources for a context with some of n objects, in the given order.
func sourcesOver(sources []attributeSource, objects []int32, n int) []attributeSource {
	if len(sources) == 0 || len(objects) == n && isAscending(objects) {
		return sources
	}
	number := positions(objects, n)
	renumbered := func(set Set) Set {
		list := slices.DeleteFunc(pick(number, set.members()), func(g int32) bool { return g < 0 })
		return setOfList(sortUnique(list))
	}
	sources, columns := slices.Clone(sources), map[*sourceColumn]*sourceColumn{nil: nil}
	for m, source := range sources {
		if _, done := columns[source.column]; !done {
			column := *source.column
			column.unknown, column.levels = renumbered(column.unknown), slices.Clone(column.levels)
			for at, level := range column.levels {
				column.levels[at] = renumbered(level)
			}
			columns[source.column] = &column
		}
		sources[m].column = columns[source.column]
	}
	return sources
}

// guessedRanges is how many ranges a column of numbers is cut into, unless a user says otherwise.
const guessedRanges = 4

// A countedNumber is a number, and how many objects have it.
type countedNumber struct {
	number  float64
	objects int64
}

// quantileCuts returns the cut points that [Quantiles] describes, for ascending numbers.
func quantileCuts(numbers []countedNumber, ranges int) (cuts []float64) {
	var all, reached int64
	for _, c := range numbers {
		all += c.objects
	}
	n := min(int64(ranges), all)
	// A number is the next cut if it is greater than the one before, and its objects reach the one that the cut aims at.
	for _, c := range numbers {
		reached += c.objects
		i, previous := int64(len(cuts)+1), numbers[0].number
		if len(cuts) > 0 {
			previous = cuts[len(cuts)-1]
		}
		if i < n && c.number > previous && reached > (i*all+n-1)/n {
			cuts = append(cuts, c.number)
		}
	}
	return cuts
}

// A pairList collects the crosses of a context by the names of their objects and attributes.
type pairList struct {
	objects, attributes   nameIndex
	objectOf, attributeOf []int32
}

func (p *pairList) add(object, attribute string) {
	p.objectOf = append(p.objectOf, p.objects.number(object))
	p.attributeOf = append(p.attributeOf, p.attributes.number(attribute))
}

func (p *pairList) context() *Context {
	return contextOfPairs(p.objects.names(), p.attributes.names(), p.objectOf, p.attributeOf)
}

// contextOfPairs is incidenceOfPairs for a context that is to keep only its rows.
func contextOfPairs(objects, attributes Names, objectOf, attributeOf []int32) *Context {
	return contextOfRows(objects, attributes, incidenceOfPairs(objectOf, attributeOf, objects.n, attributes.n).rows(nil))
}

// An incidence is the crosses of a context, without its names. It is given by rows, by columns or by pairs,
// and works out rows and columns on first use.
type incidence struct {
	byObject, byAttribute *side
}

// A side is the rows, or the columns.
type side struct {
	n     int
	sets  atomic.Pointer[matrix]
	maker sync.Mutex
	pairs []int32 // if the crosses were given so, this side's index in each pair
}

func incidenceOfRows(rows matrix, attributes int) incidence {
	k := incidence{&side{n: len(rows)}, &side{n: attributes}}
	k.byObject.sets.Store(&rows)
	return k
}

func incidenceOfColumns(columns matrix, objects int) incidence {
	return incidenceOfRows(columns, objects).dual()
}

// incidenceOfPairs takes the object and the attribute of each cross. Pairs may repeat, and one with a -1 is none.
func incidenceOfPairs(objectOf, attributeOf []int32, objects, attributes int) incidence {
	return incidence{&side{n: objects, pairs: objectOf}, &side{n: attributes, pairs: attributeOf}}
}

// dual swaps objects and attributes.
func (k incidence) dual() incidence { return incidence{k.byAttribute, k.byObject} }

// height returns the number of objects.
func (k incidence) height() int { return k.byObject.n }

// width returns the number of attributes.
func (k incidence) width() int { return k.byAttribute.n }

// rows returns the attributes of each object. With a nil run the work cannot be stopped.
func (k incidence) rows(r *run) matrix {
	s := k.byObject
	if rows := s.sets.Load(); rows != nil {
		return *rows
	}
	if r == nil {
		r = unbounded()
	}
	s.maker.Lock()
	defer s.maker.Unlock()
	if s.sets.Load() == nil {
		var rows matrix
		if columns := k.byAttribute.sets.Load(); columns != nil {
			rows = columns.transpose(r, s.n)
		} else {
			lists := k.rowLists(r)
			rows = buildMatrix(r, s.n, func(a *arena, g int) Set { return a.ofList(sortUnique(lists.at(g))) })
		}
		s.sets.Store(&rows)
	}
	return *s.sets.Load()
}

// rowLists is rows as new lists, in which attributes may repeat and come in any order. From pairs that takes much less work.
func (k incidence) rowLists(r *run) lists {
	if k.byObject.sets.Load() == nil && (k.byObject.pairs != nil || k.byAttribute.sets.Load() == nil) {
		return groupValues(r, k.byObject.pairs, k.byAttribute.pairs, k.height())
	}
	rows := k.rows(r)
	l := lists{allocate[int](r, len(rows)+1), allocate[int32](r, int(rows.crosses()))[:0]}
	work := r.meter()
	for g, row := range rows {
		work.spend(1 + row.Len())
		l.items = row.appendTo(l.items)
		l.start[g+1] = len(l.items)
	}
	return l
}

// hasFewerThan reports whether there surely are fewer than n crosses. It makes neither rows nor columns.
func (k incidence) hasFewerThan(n int) bool {
	if sets := cmp.Or(k.byObject.sets.Load(), k.byAttribute.sets.Load()); sets != nil {
		return sets.crosses() < int64(n)
	}
	return len(k.byObject.pairs) < n
}

// pairs returns the object and the attribute of each cross, once, and sorted. It makes neither rows nor columns.
func (k incidence) pairs() (objectOf, attributeOf []int32) {
	var crosses [][2]int32
	if rows := k.byObject.sets.Load(); rows != nil {
		for g, row := range *rows {
			for m := range row.All() {
				crosses = append(crosses, [2]int32{int32(g), int32(m)})
			}
		}
	} else {
		objects, attributes := k.byObject.pairs, k.byAttribute.pairs
		if k.byAttribute.sets.Load() != nil {
			attributes, objects = k.dual().pairs()
		}
		for at, g := range objects {
			if g >= 0 && attributes[at] >= 0 {
				crosses = append(crosses, [2]int32{g, attributes[at]})
			}
		}
		slices.SortFunc(crosses, func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) })
	}
	for _, cross := range slices.Compact(crosses) {
		objectOf, attributeOf = append(objectOf, cross[0]), append(attributeOf, cross[1])
	}
	return objectOf, attributeOf
}

// compact returns the same crosses in memory that follows their number. If they are fewer than
// the objects, that is a copy as pairs, so rows that are made of it do not stay with k.
func (k incidence) compact() incidence {
	if !k.hasFewerThan(k.height()) {
		return k
	}
	objectOf, attributeOf := k.pairs()
	return incidenceOfPairs(objectOf, attributeOf, k.height(), k.width())
}

// equal reports whether two incidences of one size have the same crosses.
func (k incidence) equal(other incidence) bool {
	if !k.hasFewerThan(k.height()) {
		return slices.Equal(k.rows(nil), other.rows(nil))
	}
	objectOf, attributeOf := k.pairs()
	otherObjectOf, otherAttributeOf := other.pairs()
	return slices.Equal(objectOf, otherObjectOf) && slices.Equal(attributeOf, otherAttributeOf)
}

// columns returns the objects of each attribute.
func (k incidence) columns(r *run) matrix { return k.dual().rows(r) }

// intent returns the attributes that all the objects have.
func (k incidence) intent(objects Set) Set { return k.rows(nil).intersection(objects, k.width(), 0) }

// extent returns the objects that have all the attributes, given that there are at least so many.
func (k incidence) extent(attributes Set, atLeast int) Set {
	return k.columns(nil).intersection(attributes, k.height(), atLeast)
}

// closure returns the intent of an extent, which holds the attributes that it was derived from.
func (k incidence) closure(attributes, extent Set) Set {
	return k.rows(nil).intersection(extent, k.width(), attributes.Len())
}
