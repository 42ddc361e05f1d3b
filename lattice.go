package fca

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
)

// A Lattice is the [Poset] of all concepts of a context. Concept 0 is the top, which has every
// object, and the last is the bottom, which has every attribute.
type Lattice struct{ *Poset }

// Lattice returns the concept lattice of the context. It can be exponentially larger than the
// context. If it does not fit Options.MaxBytes, the error wraps [ErrLimit].
func (k *Context) Lattice(ctx context.Context, opts *Options) (*Lattice, error) {
	p, err := k.Poset(ctx, AllConcepts(), opts)
	if err != nil {
		return nil, err
	}
	return &Lattice{p}, nil
}

// AsLattice returns p as a Lattice, if it was built with the structure [AllConcepts].
func (p *Poset) AsLattice() (*Lattice, bool) {
	if p.structure != AllConcepts() {
		return nil, false
	}
	return &Lattice{p}, true
}

// Meet returns the highest concept below both i and j. It has the objects that they share.
func (l *Lattice) Meet(i, j int) int {
	meet, _ := l.Find(l.Concept(i).Intent().Union(l.Concept(j).Intent()))
	return meet
}

// Join returns the lowest concept above both i and j. It has the attributes that they share.
func (l *Lattice) Join(i, j int) int {
	join, _ := l.Find(l.Concept(i).Intent().Intersection(l.Concept(j).Intent()))
	return join
}

// Concepts yields each concept that has at least minSupport objects; for 0, every concept.
// It never visits the others, and its memory does not grow with the number of concepts.
// Their order is the same on every run only with one worker.
func (k *Context) Concepts(ctx context.Context, minSupport int, opts *Options) (iter.Seq[Concept], func() error) {
	return k.ConceptsPart(ctx, minSupport, 0, 1, opts)
}

// ConceptsPart yields one of several parts of [Context.Concepts], for as many machines to share the work. The parts
// are numbered from 0. They are disjoint, of about the same size, and together have every concept.
//
// No communication is needed: a part is the same on every machine and with any Options, given the same
// version of this package. Each call repeats the top of the search, so only dense data gains from parts.
func (k *Context) ConceptsPart(ctx context.Context, minSupport, part, parts int, opts *Options) (iter.Seq[Concept], func() error) {
	return stream(ctx, opts, func(r *run, yield func(Concept) bool) {
		if part < 0 || part >= parts {
			r.fail(fmt.Errorf("fca: there is no part %d of %d; parts are numbered from 0", part, parts))
		}
		r.advice = "try a higher minSupport"
		d := &resultSink[Concept]{r: r, items: "concepts", yield: yield}
		c := newConceptSearch(r, k.crosses, minSupport, false)
		division := newDivision(c, part, parts)
		c.run(func(w *walker[*searcher]) visitor {
			return &conceptVisitor{conceptSearch: c, walker: w, division: division, source: k, buffer: newResultBuffer(d, w)}
		})
		for _, row := range c.singletonConcepts() {
			if division.isOwn(row) {
				d.deliver(k.concept(c.intentOf(row, 1), c.supportOf(row, 1)))
			}
		}
		if intent, support, ok := c.emptyConcept(); ok && division.isOwn(intent) {
			d.deliver(k.concept(intent, support))
		}
	})
}

// CountConcepts returns the number of concepts that [Context.Concepts] would yield, in less time.
func (k *Context) CountConcepts(ctx context.Context, minSupport int, opts *Options) (int64, error) {
	return execute(ctx, opts, func(r *run) int64 {
		r.advice = "try a higher minSupport"
		c := newConceptSearch(r, k.crosses, minSupport, false)
		// A dual search finds concepts that are not wanted too, so it needs a visitor to tell them apart.
		var newVisitor func(*walker[*searcher]) visitor
		if c.dual {
			newVisitor = func(w *walker[*searcher]) visitor { return &conceptVisitor{conceptSearch: c, walker: w} }
		}
		n := c.run(newVisitor) + int64(len(c.singletonConcepts()))
		if _, _, exists := c.emptyConcept(); exists {
			n++
		}
		r.checkLimit(n, "concepts")
		return n
	})
}

// A conceptVisitor counts the concepts that are wanted, and puts them in its buffer if it has one.
type conceptVisitor struct {
	*conceptSearch
	streamVisitor
	walker   *walker[*searcher]
	division *division
	source   *Context
	buffer   *resultBuffer[Concept]
}

// A streamVisitor is the part of a visitor that keeps no tree.
type streamVisitor struct{ arena arena }

func (streamVisitor) opened(conceptHandle, int) {}

func (streamVisitor) refused(conceptHandle, int, int32, int32) {}

func (v *conceptVisitor) found(parent conceptHandle, slot int, _ int32, added []int32, support int32) conceptHandle {
	handle := conceptHandle{intent: v.arena.extend(parent.intent, added), node: parent.node}
	objects := v.supportOf(handle.intent, support)
	isWanted := objects >= v.wanted
	switch d := v.division; {
	case d == nil || parent.node == ownSubtree:
	case d.sizeClass(slot, support) >= d.leastDivided: // it lies above the pieces, and is dealt alone
		isWanted = isWanted && d.isOwn(handle.intent)
	case d.isOwn(handle.intent):
		handle.node = ownSubtree
	default:
		return conceptHandle{node: othersSubtree}
	}
	if isWanted {
		v.walker.count++
		if v.buffer != nil {
			v.buffer.put(v.source.concept(v.intentOf(handle.intent, support), objects))
		}
	}
	return handle
}

// A division deals the concepts of a search out to parts, and tells those of one part. It cuts the search tree into
// subtrees, the pieces, and each goes to a part by the hash of its root. So does each single concept above the pieces,
// which all parts must visit. The size of a piece can only be guessed, so there are many for each part.
type division struct {
	*conceptSearch
	part, parts  int
	leastDivided int32 // a concept of a lower sizeClass is the root of a piece, or lies in one
	turn         int   // if nothing is a piece: how many concepts have been dealt
}

// newDivision returns nil for one part. Otherwise it searches the top of the tree, for the concepts of the highest classes.
func newDivision(c *conceptSearch, part, parts int) *division {
	if parts == 1 {
		return nil
	}
	const mostDivided = 1 << 22
	d := &division{conceptSearch: c, part: part, parts: parts}
	census := &classCensus{division: d, most: int(min(int64(min(parts, mostDivided))*dividedPerPart, mostDivided)), counts: map[int32]int{}}
	c.run(func(*walker[*searcher]) visitor { return &censusVisitor{classCensus: census} })
	d.leastDivided = census.least
	if d.leastDivided == 0 { // the concepts are too few for a hash to be fair, so they are dealt in turn
		c.r.Workers = 1
	}
	return d
}

// sizeClass guesses the size of the subtree of a concept from the table that is left below it. That has at most as
// many open attributes as the concept has earlier siblings, its slot, and so many objects that it can lose.
// No concept has a higher class than its parent.
func (d *division) sizeClass(slot int, support int32) int32 {
	spare := support - d.minSupport
	if slot == 0 || spare == 0 {
		return 0
	}
	// The bits of a float are a rough logarithm, and the same on every machine. This one has eight steps to each doubling.
	log := func(n int32) int32 { return int32(math.Float32bits(float32(n))-math.Float32bits(1)) >> 20 }
	// The shorter side of a table says most about its concepts.
	const shorterPower = 4
	return 1 + shorterPower*log(min(int32(slot), spare)) + log(int32(slot)) + log(spare)
}

// isOwn reports whether a concept, or the piece that it is the root of, belongs to the part.
func (d *division) isOwn(intent Set) bool {
	if d == nil {
		return true
	}
	if d.leastDivided == 0 {
		d.turn++
		return (d.turn-1)%d.parts == d.part
	}
	var members []byte
	for m := range intent.All() {
		members = binary.AppendUvarint(members, uint64(m))
	}
	hash := sha256.Sum256(members)
	return binary.BigEndian.Uint64(hash[:])%uint64(d.parts) == uint64(d.part)
}

// A classCensus finds the least size class from which on there are at most so many concepts. That class only rises
// as concepts are seen, so whatever lies under a concept of a lower one need not be. The order does not matter.
type classCensus struct {
	*division
	most int

	counting sync.Mutex
	least    int32
	topSize  int           // of the top concept's intent
	counts   map[int32]int // of the concepts of each class
	total    int           // from the least class on
}

// The concepts that add so few attributes to the top are not counted. In sparse data very many of them have high
// classes and small subtrees, which would keep a dense corner of the data from being divided.
const uncountedLevels = 2

type censusVisitor struct {
	*classCensus
	streamVisitor
}

func (v *censusVisitor) found(parent conceptHandle, slot int, j int32, added []int32, support int32) conceptHandle {
	intent := v.arena.extend(parent.intent, added)
	class := v.sizeClass(slot, support)
	v.counting.Lock()
	defer v.counting.Unlock()
	if class < v.least {
		return conceptHandle{node: othersSubtree}
	}
	if j < 0 {
		v.topSize = intent.Len()
	}
	if intent.Len() <= v.topSize+uncountedLevels {
		return conceptHandle{intent: intent}
	}
	v.counts[class]++
	for v.total++; v.total > v.most; v.least++ {
		v.total -= v.counts[v.least]
	}
	return conceptHandle{intent: intent}
}

// A conceptSearch is the way to all concepts of a context that have some support: a search, and the
// concepts that this leaves out, which are emptyConcept and singletonConcepts.
//
// If that is quicker, the search is of the dual context, in which objects and attributes are swapped. The
// intents that it finds are then the context's extents, and it cannot prune by support.
type conceptSearch struct {
	*search
	dual   bool
	wanted int // the least support, in the context, of a concept that is wanted
}

func newConceptSearch(r *run, k incidence, minSupport int, complete bool) *conceptSearch {
	c := &conceptSearch{dual: favoursDual(r, k, minSupport), wanted: minSupport}
	if c.dual {
		k, minSupport = k.dual(), 1
	}
	isSparse := int64(k.height())*int64(k.width()) >= singletonDensity*k.columns(r).crosses()
	if minSupport <= 1 && !complete && isSparse {
		minSupport = 2 // which leaves the rest to singletonConcepts
	}
	c.search = newSearch(r, k, minSupport, complete)
	return c
}

// supportOf returns the support in the context of a concept of the search.
func (c *conceptSearch) supportOf(intent Set, support int32) int {
	if c.dual {
		return intent.Len()
	}
	return int(support)
}

// intentOf returns the intent in the context of a concept of the search.
func (c *conceptSearch) intentOf(intent Set, support int32) Set {
	if c.dual {
		return c.k.extent(intent, int(support))
	}
	return intent
}

// singletonConcepts returns the wanted concepts that have one object in the search, if it leaves them out.
// In a sparse context most extensions lead to one of them, and many to the same. They are simply
// the rows that occur once and lie in no other.
func (c *conceptSearch) singletonConcepts() (intents matrix) {
	searchFindsThem, noneIsWanted := c.minSupport == 1, !c.dual && c.wanted > 1
	if searchFindsThem || noneIsWanted {
		return nil
	}
	columns, _ := c.k.columns(c.r).distinctBySize(c.r) // an inclusion is quickest with the rare attributes first
	rows, class := columns.transpose(c.r, c.k.height()).distinctBySize(c.r)
	maximal, objects := newInclusion(c.r, rows, len(columns)).findExtremes(maximalSets), group(c.r, class, len(rows))
	for i := range rows {
		if own := objects.at(i); maximal[i] && len(own) == 1 {
			if row := c.k.rows(c.r)[own[0]]; c.supportOf(row, 1) >= c.wanted {
				intents = append(intents, row)
			}
		}
	}
	return intents
}

// emptyConcept returns the concept that has no objects in the search, if that exists and is wanted. In the
// context it is the bottom or, after a dual search, the top.
func (c *conceptSearch) emptyConcept() (intent Set, support int, ok bool) {
	if c.dual {
		support = c.k.width()
	} else {
		intent = span(0, c.k.width())
	}
	hasEverything := func(row Set) bool { return row.Len() == c.k.width() }
	return intent, support, support >= c.wanted && !slices.ContainsFunc(c.k.rows(c.r), hasEverything)
}

// favoursDual reports whether it is quicker to search with objects and attributes swapped. That is so
// where attributes are many more than objects, unless pruning by support, which is then lost, would
// save much. It saves little if any minSupport objects are likely to share an attribute.
func favoursDual(r *run, k incidence, minSupport int) bool {
	if searchDual != nil {
		return *searchDual
	}
	const smallHeight = 20 // so few objects that all their subsets can be visited
	objects := k.height()
	manyAttributes := max(2*objects, wordBits)
	if k.width() <= manyAttributes {
		return false
	}
	frequent := 0
	shared := 0.0 // the expected number of attributes that minSupport random objects share
	for _, column := range k.columns(r) {
		if column.Len() >= max(minSupport, 1) {
			frequent++
			shared += math.Pow(float64(column.Len())/float64(objects), float64(minSupport))
		}
	}
	prunesLittle := minSupport <= 1 || objects <= smallHeight || shared >= 1 && 2*minSupport <= objects
	return frequent > manyAttributes && prunesLittle
}

// Neighbors returns the concepts directly above and below the one whose objects are those that have
// the given attributes, in the order of a [Poset]. It builds no lattice: its cost is about that of
// reading the context.
func (k *Context) Neighbors(attributes Set) (above, below []Concept) {
	r, extent := onAllCores(), k.Extent(attributes)
	intent := k.crosses.closure(attributes, extent)
	// An intent above is what some other object shares with this one, and the largest are the nearest. Such a concept
	// gains just the objects that share exactly this. Likewise for an extent below.
	uppers, objects := largestParts(r, intent, k.crosses.rows(r), extent)
	for at, upper := range uppers {
		above = append(above, k.concept(upper, extent.Len()+len(objects[at])))
	}
	lowers, added := largestParts(r, extent, k.crosses.columns(r), intent)
	a := r.arena()
	for at, lower := range lowers {
		below = append(below, k.concept(a.extend(intent, added[at]), lower.Len()))
	}
	return sortConcepts(above, k.attributes.n), sortConcepts(below, k.attributes.n)
}

// properParts returns the proper parts of a set that some of the others cut from it.
func properParts(r *run, whole Set, others matrix) (parts matrix) {
	a, work := r.arena(), r.meter()
	parts = newMatrix(r, len(others))[:0]
	for _, other := range others {
		work.spend(1 + other.Len())
		if !whole.SubsetOf(other) {
			parts = append(parts, a.intersect(whole, other))
		}
	}
	return parts
}

// largestParts returns the maximal ones of the properParts, and for each the others that cut it.
// The holders are the others that have the whole set.
func largestParts(r *run, whole Set, others matrix, holders Set) (largest matrix, cutters [][]int32) {
	parts, proper := properParts(r, whole, others), span(0, len(others)).Difference(holders).members()
	maximal, class := parts.extremes(r, whole.end(), maximalSets)
	members := group(r, class, len(maximal))
	for i, isMaximal := range maximal {
		if isMaximal {
			largest = append(largest, parts[members.at(i)[0]])
			cutters = append(cutters, translate(members.at(i), proper))
		}
	}
	return largest, cutters
}

// Stability returns the share σ of the subsets of concept i's extent that have exactly its intent
// in common: how likely the concept is to survive if each object is dropped with probability ½.
//
// With many objects σ rounds to 1, so it also returns log₂(1−σ), which is the lower the more stable
// the concept is. Both are computed, not sampled, to the precision of a float64. The cost grows with
// the number of concepts that are meets of the concept's children. For all concepts, use [Lattice.Stabilities].
func (l *Lattice) Stability(i int) (sigma, log2Instability float64) {
	// A subset has a larger intent if it lies in a child's extent. Count those by inclusion and exclusion.
	children, whole := l.Children(i).members(), l.Concept(i).Support()
	if len(children) == 0 {
		return 1, math.Inf(-1)
	}
	largest := l.Concept(int(children[0])).Support()
	c := subsetCounter{least: max(0, largest-negligibleSupport)}
	c.terms = make([]int64, largest+1-c.least)
	var extents matrix
	for _, child := range children {
		if concept := l.Concept(int(child)); concept.Support() >= c.least {
			extents = append(extents, concept.Extent())
		}
	}
	c.add(extents, l.Concept(i).Extent(), 1)

	// Add the terms up exactly, by Horner's rule, and divide by the number of all subsets.
	unstable := new(big.Int)
	for _, term := range slices.Backward(c.terms) {
		unstable.Add(unstable.Lsh(unstable, 1), big.NewInt(term))
	}
	share := new(big.Float).SetMantExp(new(big.Float).SetInt(unstable), c.least-whole)
	sigma, _ = new(big.Float).SetPrec(53).Sub(big.NewFloat(1), share).Float64()
	exponent := share.MantExp(share)
	mantissa, _ := share.Float64()
	return sigma, logInstability(sigma, mantissa, exponent)
}

// negligibleSupport is how many objects fewer than the largest child a set may have, and still count for stability.
// The subsets of smaller ones cannot change the 53 bits of a float64, even if there are 2⁴⁰ such sets.
const negligibleSupport = 96

// logInstability returns log₂(1−σ), given also that 1−σ is mantissa × 2^exponent, which may be too small for a float64.
func logInstability(sigma, mantissa float64, exponent int) float64 {
	if sigma < 0.5 {
		return math.Log1p(-sigma) / math.Ln2
	}
	return float64(exponent) + math.Log2(mantissa)
}

// A subsetCounter counts the sets that lie in some member of a family, as a sum of powers of two.
type subsetCounter struct {
	least int     // smaller powers are left out
	terms []int64 // the coefficient of each power from least on
	arena arena
	words []uint64 // a stack of families for addWords
	table []uint64 // for countByTable
}

// add adds sign times the count for a family of parts of a whole: for each member, its subsets that lie in no later one.
func (c *subsetCounter) add(family matrix, whole Set, sign int64) {
	if whole.Len() <= wordBits && len(family) > 1 {
		objects := whole.members()
		c.words = c.words[:0]
		for _, set := range family {
			var word uint64
			for at, g := range objects {
				word |= uint64(oneIf(set.has(g))) << at
			}
			c.words = append(c.words, word)
		}
		c.addWords(0, sign)
		return
	}
	var holders matrix // for each object, the members that have it
	meanHolders := 0
	if len(family) >= manySets {
		holders = family.transpose(unbounded(), whole.end())
		meanHolders = 1 + int(family.crosses()/int64(whole.Len()+1))
	}
	var parts matrix
	var meeting, buffer []int32
members:
	for i, set := range family {
		later := family[i+1:]
		if holders != nil && set.Len() < len(later)/meanHolders {
			meeting = append(meeting[:0], int32(i+1)) // one at least, which stands for those that share only the empty set
			for g := range set.All() {
				meeting = append(meeting, seek(holders[g].membersIn(&buffer), int32(i+1))...)
			}
			later = pick(family, sortUnique(meeting))
		}
		// Its subsets that do lie in a later member are those of the parts that it shares with them.
		parts = parts[:0]
		for _, other := range later {
			part := c.arena.intersect(set, other)
			if part == set {
				continue members
			}
			if part.Len() >= c.least && (part.Len() > 0 || len(parts) == 0) {
				parts = append(parts, part)
			}
		}
		c.terms[set.Len()-c.least] += sign
		if len(parts) > 0 {
			// With the small ones first, those that lie in others drop out.
			slices.SortFunc(parts, func(s, t Set) int { return s.Len() - t.Len() })
			c.add(parts, set, -sign)
		}
	}
}

// addWords is add for the sets of at most 64 objects that stand in c.words from a place on. It takes them off.
func (c *subsetCounter) addWords(from int, sign int64) {
	var objects uint64
	for _, set := range c.words[from:] {
		objects |= set
	}
	// A table takes a pass for each object, over a bit for each subset. The other way takes all pairs of sets, and more.
	const mostInTable, leastSets = 24, 4
	if n, sets := bits.OnesCount64(objects), int64(len(c.words)-from); n <= mostInTable && sets >= leastSets &&
		int64(n*wordsFor(1<<n)) <= tableWordsPerPair*sets*sets {
		c.terms[0] += sign * int64(c.countByTable(c.words[from:], objects)>>c.least)
		c.words = c.words[:from]
		return
	}
	end := from + len(maximalWords(c.words[from:]))
	for i := from; i < end; i++ {
		set := c.words[i]
		c.terms[bits.OnesCount64(set)-c.least] += sign
		c.words = c.words[:end]
		for _, other := range c.words[i+1 : end] {
			if bits.OnesCount64(set&other) >= c.least {
				c.words = append(c.words, set&other)
			}
		}
		if len(c.words) > end {
			c.addWords(end, -sign)
		}
	}
	c.words = c.words[:from]
}

// maximalWords keeps those sets that lie in no other, once each, in place.
func maximalWords(sets []uint64) []uint64 {
	kept := sets[:0]
	for _, set := range sets {
		if slices.ContainsFunc(kept, func(other uint64) bool { return set&^other == 0 }) {
			continue
		}
		n := 0
		for _, other := range kept {
			kept[n] = other
			n += oneIf(other&^set != 0)
		}
		kept = append(kept[:n], set)
	}
	return kept
}

// countByTable counts the subsets of a few objects that lie in some set. It marks the sets in a table with a bit for
// each subset. Then, for each object in turn, it marks what is left of each marked subset without that object.
func (c *subsetCounter) countByTable(sets []uint64, objects uint64) int {
	words := wordsFor(1 << bits.OnesCount64(objects))
	c.table = append(c.table[:0], make([]uint64, words)...)
	table := c.table
	for _, set := range sets {
		subset := 0
		for x := objects; x != 0; x &= x - 1 {
			subset = 2*subset + oneIf(set&x&-x != 0)
		}
		setBit(table, subset)
	}
	for w, x := range table { // six objects choose the bit within a word
		x |= x & 0xaaaaaaaaaaaaaaaa >> 1
		x |= x & 0xcccccccccccccccc >> 2
		x |= x & 0xf0f0f0f0f0f0f0f0 >> 4
		x |= x & 0xff00ff00ff00ff00 >> 8
		x |= x & 0xffff0000ffff0000 >> 16
		table[w] = x | x>>32
	}
	for step := 1; step < words; step *= 2 { // and the others choose the word
		for w := step; w < words; w = (w + 1) | step {
			table[w-step] |= table[w]
		}
	}
	return countBits(table)
}

// Stabilities returns log₂(1−σ) for each concept, as [Lattice.Stability] does for one. The most stable concepts
// have the lowest values, and the bottom has −Inf. It takes about as long as it took to build the lattice.
func (l *Lattice) Stabilities(ctx context.Context, opts *Options) (log2Instability []float64, err error) {
	return execute(ctx, opts, func(r *run) []float64 {
		r.advice = "try Lattice.Stability for the concepts that matter"
		r.checkLimit(int64(l.Len()), "concepts")
		s := &stabilityTable{order: l.order, children: l.order.coversOf(r, false), classes: allocate[[]subsetClass](r, l.Len())}
		columns, bySupport := l.source.crosses.columns(r).distinctBySize(r)
		for _, place := range bySupport {
			s.rank = append(s.rank, int32(len(columns))-1-place)
		}
		s.byRank = group(r, s.rank, len(columns)).items
		logs := allocate[float64](r, l.Len())

		// Concepts of equal support do not need each other, so workers share out one such level at a time.
		workers := make([]*classFinder, r.Workers)
		for end := l.Len(); end > 0; {
			r.progress("stability", l.Len()-end, l.Len())
			start := sort.Search(end, func(c int) bool { return s.support[c] == s.support[end-1] })
			var busy atomic.Int32
			r.each("", end-start, cheapGrain, func() func(int) {
				f := &workers[busy.Add(1)-1]
				if *f == nil {
					*f = &classFinder{stabilityTable: s, r: r, work: r.meter(), placeOf: allocate[int32](r, len(s.rank))}
				}
				return func(i int) { logs[start+i] = (*f).find(start + i) }
			})
			end = start
		}
		r.progress("stability", l.Len(), l.Len())
		return logs
	})
}

// A stabilityTable is for working out all stabilities from the bottom up, in time near the number of covers.
// It is a Möbius inversion, one attribute at a time.
//
// Take the attributes in order of falling support. A subset of concept c's extent is unstable if its objects share
// an attribute that c lacks. Put it in the class of the first such attribute, m.
//
//  1. The class of m lies in the extent of c+m, the concept that results from adding m to c. If that adds an earlier
//     attribute too, the class is empty. Otherwise it is the subsets of c+m that are in no class of c+m before m.
//  2. If c+m is a child of c, then m is the first attribute that it adds, and the child's classes give the number.
//  3. If not, some child between the two has the very same class. Other children may have a class of m that lies in a
//     lower concept, so c takes the one with the most support.
type stabilityTable struct {
	*order
	children setList
	byRank   []int32         // the attributes
	rank     []int32         // of each attribute, by falling support; equal attributes have the same
	classes  [][]subsetClass // of each concept that is done
}

// A subsetClass is the subsets of a concept c whose first common attribute beyond its intent is m.
type subsetClass struct {
	attribute int32      // m
	support   int32      // of c+m
	share     preciseSum // the size of the class, over 2^support
}

// A classFinder is one worker on a stabilityTable.
type classFinder struct {
	*stabilityTable
	r           *run
	work        meter
	present     []subsetClass // of the present concept
	placeOf     []int32       // for each attribute, one more than the place of its class in present; zero between uses
	memory      slab[subsetClass]
	list, added []int32
	prefetched  int32 // a sum that nobody reads, so that the compiler keeps the loads behind it
}

// find stores the classes of a concept whose children are done, and returns its log₂(1−σ).
func (f *classFinder) find(c int) float64 {
	children := f.children.at(c).membersIn(&f.list)
	if len(children) == 0 {
		return math.Inf(-1)
	}
	// The children lie all over memory. A loop that does nothing else fetches many at once.
	for _, child := range children {
		f.prefetched += f.intents.at(int(child)).first()
		if classes := f.classes[child]; len(classes) > 0 {
			f.prefetched += classes[0].support + classes[len(classes)/2].support + classes[len(classes)-1].support
		}
	}
	largest := f.support[children[0]]
	f.present = f.present[:0]
	for _, child := range children {
		if f.support[child] >= largest-negligibleSupport {
			f.inherit(c, int(child), largest-negligibleSupport)
		}
	}
	f.classes[c] = append(f.memory.take(len(f.present), f.r.reserve)[:0], f.present...)

	var unstable preciseSum // in units of all the subsets of the largest child
	for _, class := range f.present {
		unstable.add(class.share, halves[largest-class.support])
		f.placeOf[class.attribute] = 0
	}
	exponent, stable := int(largest-f.support[c]), preciseSum{high: 1}
	stable.add(unstable, -math.Ldexp(1, exponent))
	return logInstability(stable.value(), unstable.value(), exponent)
}

// inherit gives concept c the classes that lie in one of its children (steps 2 and 3), and have the least support.
func (f *classFinder) inherit(c, child int, least int32) {
	f.work.spend(1 + len(f.classes[child]))
	own := subsetClass{attribute: f.firstAdded(c, child), support: f.support[child], share: preciseSum{high: 1}}
	for _, class := range f.classes[child] {
		if class.support >= least && f.rank[class.attribute] < f.rank[own.attribute] {
			own.share.add(class.share, -halves[own.support-class.support])
			f.offer(class)
		}
	}
	f.offer(own)
}

// firstAdded returns the attribute of the least rank that a child has and its parent lacks.
func (f *classFinder) firstAdded(parent, child int) int32 {
	old, intent, added := f.intents.at(parent), f.intents.at(child), f.added[:0]
	if intent.Len() == len(f.byRank) { // the bottom, which may have very many attributes and parents
		f.work.spend(old.Len())
		return f.byRank[slices.IndexFunc(f.byRank, func(m int32) bool { return !old.has(m) })]
	}
	f.work.spend(intent.Len())
	if intent.dense && old.dense {
		for w, x := range intent.words() {
			if w < len(old.words()) {
				x &^= old.words()[w]
			}
			for ; x != 0; x &= x - 1 {
				added = append(added, lowBit(w, x))
			}
		}
	} else {
		added = intent.appendTo(added)
		added = old.filter(added[:0], added, false)
	}
	f.added = added
	return slices.MinFunc(added, func(m, n int32) int { return int(f.rank[m] - f.rank[n]) })
}

// offer adds a class to the present concept, unless that has a larger one of the same attribute.
func (f *classFinder) offer(class subsetClass) {
	if place := f.placeOf[class.attribute]; place == 0 {
		f.present = append(f.present, class)
		f.placeOf[class.attribute] = int32(len(f.present))
	} else if class.support > f.present[place-1].support {
		f.present[place-1] = class
	}
}

// halves holds 2⁻ⁿ. A look-up is several times as fast as math.Ldexp.
var halves = func() (powers [negligibleSupport + 1]float64) {
	for n := range powers {
		powers[n] = math.Ldexp(1, -n)
	}
	return powers
}()

// A preciseSum keeps the rounding errors of a sum beside it, so that a small difference of large terms is still precise.
type preciseSum struct{ high, low float64 }

// add adds another sum times a factor, which is a power of two or its negative. It is Knuth's TwoSum.
func (s *preciseSum) add(t preciseSum, factor float64) {
	term := t.high * factor
	sum := s.high + term
	rounded := sum - s.high
	s.low += (s.high - (sum - rounded)) + (term - rounded) + t.low*factor
	s.high = sum
}

func (s preciseSum) value() float64 { return s.high + s.low }
