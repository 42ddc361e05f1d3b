package fca

import (
	"context"
	"math"
	"math/bits"
	"slices"
)

// An AOCPoset is the [Poset] of the concepts that introduce an object or an attribute, also known
// as the Galois sub-hierarchy. It has at most as many concepts as there are objects and attributes,
// and the context can be rebuilt from it. No top or bottom is added.
type AOCPoset struct{ *Poset }

// AOCPoset returns the AOC-poset of the context.
func (k *Context) AOCPoset(ctx context.Context, opts *Options) (*AOCPoset, error) {
	p, err := k.Poset(ctx, AOC(), opts)
	if err != nil {
		return nil, err
	}
	return &AOCPoset{p}, nil
}

// AsAOCPoset returns p as an AOCPoset, if it was built with the structure [AOC].
func (p *Poset) AsAOCPoset() (*AOCPoset, bool) {
	if p.structure != AOC() {
		return nil, false
	}
	return &AOCPoset{p}, true
}

// ObjectConcept returns the concept that introduces an object: the lowest that has it.
func (p *AOCPoset) ObjectConcept(object int) int { return int(p.order.ofObject()[object]) }

// AttributeConcept returns the concept that introduces an attribute: the highest that has it.
func (p *AOCPoset) AttributeConcept(attribute int) int { return int(p.order.ofAttribute()[attribute]) }

// This file builds AOC-posets by the method of Berry, Huchard, Napoli and Sigayret, "Hermes: an
// efficient algorithm for building Galois sub-hierarchies" (CLA 2012):
//
//  1. Close each attribute.
//  2. Add each closure as one more row, and merge equal rows. Each row is now a concept's intent.
//  3. Order the rows by inclusion.

// hermes returns the order of the object concepts, the attribute concepts, or both.
func hermes(r *run, k incidence, objects, attributes bool) *order {
	// Steps 1 and 2.
	var f *intentFamily
	if objects && hasShortRows(r, k) {
		f = intentsByRows(r, k, attributes)
	} else {
		f = intentsByColumns(r, k, objects, attributes)
	}
	n := len(f.intents)
	r.checkLimit(int64(n), "concepts")

	// Step 3. The supersets of an intent are the concepts below it. A concept has the objects that it introduces,
	// and those that the concepts below it do. Without object concepts, each has a column as its extent.
	conceptOrder := newInclusion(r, f.working, f.width)
	conceptOrder.principal = f.closureOf
	own := newTally(r, f.ofObject, n)
	support := slices.Clone(own.count)
	conceptOrder.findCovers("ordering concepts", func(c int32, below *supersets) { support[c] += own.sum(below) })
	if !objects {
		for m, column := range k.columns(r) {
			support[f.ofAttribute[m]] = column.size
		}
	}

	o, number := newOrder(r, f.intents, k.width(), support)
	o.setCovers(conceptOrder.coverSets(newMatrix(r, n), number), false)
	ofObject, ofAttribute := f.ofObject, f.ofAttribute // so that the functions do not keep f alive
	renumber(ofObject, number)
	renumber(ofAttribute, number)
	o.setLabels(func() []int32 { return ofObject }, func() []int32 { return ofAttribute })
	return o
}

// An intentFamily is the intents of the concepts that are asked for, ready to be ordered.
type intentFamily struct {
	intents   matrix
	working   matrix  // the same by rising size, maybe over other numbers for the attributes
	width     int     // how many such numbers there are
	closureOf []int32 // for each intent, one of these numbers whose closure it is, or -1

	ofObject, ofAttribute []int32 // the concept of each, or -1 where that is not asked for
}

// hasShortRows reports whether it is cheap to go through the attributes of each row one by one.
func hasShortRows(r *run, k incidence) bool {
	const longestPerMean = 16
	rows := k.rows(r)
	return rows.crosses() <= int64(shortRow)*int64(len(rows)) &&
		!slices.ContainsFunc(rows, func(row Set) bool { return row.Len() > longestPerMean*shortRow })
}

// intentsByRows takes steps 1 and 2 for short rows, with all object concepts. It merges equal rows first.
func intentsByRows(r *run, k incidence, attributes bool) *intentFamily {
	all := k.rows(r)
	objects, rowOf := all.firstsBySize(r)
	intents := newMatrix(r, len(objects)+k.width()) // for now the rows, with room for the closures
	rows := intents[:len(objects)]
	r.eachRange(len(rows), func(lo, hi int) {
		for row := lo; row < hi; row++ {
			rows[row] = all[objects[row]]
		}
	})
	columns := rows.transpose(r, k.width())
	firsts, columnOf := columns.distinct(r)

	// The closure of an attribute lies in the shortest row that has it. It is those whose columns include its own.
	closures := buildMatrix(r, len(firsts), func(a *arena, c int) Set {
		column := columns[firsts[c]]
		if column.Len() == 0 {
			return span(0, k.width())
		}
		row := rows[column.first()]
		if column.Len() == 1 {
			return row
		}
		closure := a.lists.take(row.Len(), a.charge)[:0]
		for m := range row.All() {
			if int(columnOf[m]) == c || column.SubsetOf(columns[m]) {
				closure = append(closure, int32(m))
			}
		}
		return a.ofList(closure)
	})

	// So a closure is equal to that row, or to none. The others are new intents.
	ofColumn := slices.Repeat([]int32{-1}, len(closures)) // for now, the equal row
	var added []int32
	for c, closure := range closures {
		if row := columns[firsts[c]].first(); row >= 0 && rows[row].Len() == closure.Len() {
			ofColumn[c] = row
		} else if attributes {
			added = append(added, int32(c))
		}
	}
	slices.SortFunc(added, func(c, d int32) int { return closures[c].Len() - closures[d].Len() })

	// Merge those in among the rows by size, from the back.
	intents = intents[:len(rows)+len(added)]
	ofRow, ofAdded := objects, make([]int32, len(added))
	for row, a, at := len(rows)-1, len(added)-1, len(intents)-1; at >= 0; at-- {
		r.tick(at)
		if a < 0 || row >= 0 && rows[row].Len() > closures[added[a]].Len() {
			intents[at], ofRow[row] = rows[row], int32(at)
			row--
		} else {
			intents[at], ofAdded[a] = closures[added[a]], int32(at)
			a--
		}
	}
	renumber(ofColumn, ofRow)
	for a, c := range added {
		ofColumn[c] = ofAdded[a]
	}
	return &intentFamily{intents, intents, k.width(), closureOf(ofColumn, firsts, len(intents)), translate(rowOf, ofRow), translate(columnOf, ofColumn)}
}

// closureOf returns, for each concept, one of the attributes that it introduces, or -1.
func closureOf(conceptOf, attributes []int32, concepts int) []int32 {
	introduced := slices.Repeat([]int32{-1}, concepts)
	for at, c := range conceptOf {
		if c >= 0 {
			introduced[c] = attributes[at]
		}
	}
	return introduced
}

// intentsByColumns takes steps 1 and 2 for any context. It merges equal columns first, and numbers them by
// rising support, so that the first attributes of a long intent are its rarest.
func intentsByColumns(r *run, k incidence, objects, attributes bool) *intentFamily {
	// The columns that include one are its closure.
	columns, columnOf := k.columns(r).distinctBySize(r)
	attributeOrder := newInclusion(r, columns, k.height())
	closures := attributeOrder.findAbove("closing attributes")

	// The holders of the columns are the rows. intentOf gives the concept of each row, and then of each column.
	r.reserve(int64(k.height()+len(closures)) * (setBytes + 4*sizeOf[int32]()))
	working, intentOf := slices.Concat(attributeOrder.holders(), closures).distinctBySize(r)
	ofObject, ofColumn := intentOf[:k.height()], intentOf[k.height():]
	if !objects || !attributes {
		wanted := ofObject
		if attributes {
			wanted = ofColumn
		}
		kept := sortUnique(slices.Clone(wanted))
		translate(intentOf, positions(kept, len(working)))
		working = working.pick(r, kept)
	}
	principal := closureOf(ofColumn, sequence(0, len(columns)), len(working))

	// Back to the context's own numbering of the attributes.
	intents := newMatrix(r, len(working))
	intents.place(closures.pickColumns(r, len(columns), columnOf), ofColumn)
	if objects {
		intents.place(k.rows(r), ofObject)
	}
	return &intentFamily{intents, working, len(columns), principal, ofObject, translate(columnOf, ofColumn)}
}

// objectExtents returns the extents of the object concepts of some columns, and which of them each object has.
// That is much less work than to order them.
func objectExtents(r *run, columns matrix, objects int) (extents matrix, extentOf []int32) {
	// The extent of an object's concept is the objects whose rows include its own. Rare attributes come first.
	columns = columns.pick(r, group(r, columns.sizes(), objects+1).items)
	rows, rowOf := columns.transpose(r, objects).distinctBySize(r)
	return newInclusion(r, rows, len(columns)).findAbove("").pickColumns(r, len(rows), rowOf), rowOf
}

// orderOfExtents is hermes for a caller who knows the extents, and gives them by falling size. It also returns the
// number of each. The flag tells that the attribute concepts are among them.
func orderOfExtents(r *run, k incidence, extents matrix, attributes bool) (*order, []int32) {
	// The search for inclusions takes sets by rising size, so until the concepts have their numbers they count from the last.
	rising, n := slices.Clone(extents), len(extents)
	slices.Reverse(rising)
	extentOrder := newInclusion(r, rising, k.height())
	above := extentOrder.findOrder("ordering concepts")

	// The intent of a concept is the attributes that it and those above it introduce, if each has its concept.
	rows, ofAttribute := k.rows(r), rising.find(r, k.columns(r))
	var intents matrix
	if attributes {
		intents = above.pickColumns(r, n, ofAttribute)
	} else {
		intents = buildMatrix(r, n, func(_ *arena, c int) Set {
			intent := k.intent(rising[c])
			r.reserve(intent.bytes())
			return intent
		})
	}

	// An object's concept is the least that holds it, unless that lacks some of its attributes.
	ofObject := allocate[int32](r, len(rows))
	for g, holders := range extentOrder.holders() {
		ofObject[g] = holders.first()
		if c := ofObject[g]; c >= 0 && intents[c].Len() < rows[g].Len() {
			ofObject[g] = -1
		}
	}

	o, number := newOrder(r, intents, k.width(), rising.sizes())
	o.setCovers(extentOrder.coverSets(newMatrix(r, n), number), true)
	renumber(ofObject, number)
	renumber(ofAttribute, number)
	o.setLabels(func() []int32 { return ofObject }, func() []int32 { return ofAttribute })
	slices.Reverse(number)
	return o, number
}

// A tally counts the objects that concepts introduce. Most introduce few, so it sums over a set of concepts by counting bits.
type tally struct {
	count  []int32
	digits []countDigits // for each 64 concepts
}

// countDigits has the two lowest binary digits of some counts, and tells those that have more.
type countDigits struct{ ones, twos, more uint64 }

func newTally(r *run, conceptOf []int32, concepts int) *tally {
	t := &tally{allocate[int32](r, concepts), allocate[countDigits](r, wordsFor(concepts))}
	clear(t.count) // see makeWritten
	for _, c := range conceptOf {
		if c >= 0 {
			t.count[c]++
		}
	}
	for w := range t.digits {
		var d countDigits
		for _, n := range slices.Backward(t.count[w*wordBits : min(w*wordBits+wordBits, concepts)]) {
			d = countDigits{d.ones<<1 | uint64(n&1), d.twos<<1 | uint64(n>>1&1), d.more<<1 | uint64(oneIf(n > 3))}
		}
		t.digits[w] = d
	}
	return t
}

// sum returns the number of objects that the concepts found introduce.
func (t *tally) sum(s *supersets) (n int32) {
	for _, w := range s.nonzero {
		found, d := s.found[w], &t.digits[w]
		n += int32(bits.OnesCount64(found&d.ones) + 2*bits.OnesCount64(found&d.twos))
		for x := found & d.more; x != 0; x &= x - 1 {
			n += t.count[lowBit(w, x)] &^ 3
		}
	}
	return n
}

// hasFewObjects reports whether a context with relational attributes is one for orderOfFewObjects, as that of some dozens
// of sites is. That is quadratic in the attributes, and only gains where many extents include each other.
func hasFewObjects(k incidence) bool {
	const attributesPerObject, mostAttributes = 4, 1 << 13
	return k.height() <= fewObjects && attributesPerObject*k.height() <= k.width() && k.width() <= mostAttributes
}

// aocOfFewObjects is hermes for such a context.
func aocOfFewObjects(r *run, k incidence) *order {
	ofObjects, _ := objectExtents(r, k.columns(r), k.height())
	extents, _ := slices.Concat(k.columns(r), ofObjects).distinctBySize(r)
	r.checkLimit(int64(len(extents)), "concepts")
	o, _ := orderOfFewObjects(r, k, extents)
	return o
}

// orderOfFewObjects is orderOfExtents for short extents, many of which include each other. They may come in any order.
// It needs no search, and half the memory.
func orderOfFewObjects(r *run, k incidence, extents matrix) (*order, []int32) {
	// An intent is the intersection of a few rows. With the intents, the concepts have their numbers.
	n, rows := len(extents), newBitMatrix(r, k.rows(r), k.width())
	intents := newMatrix(r, n)
	r.each("", n, usualGrain, func() func(int) {
		a, common := r.arena(), allocate[uint64](r, wordsFor(k.width()))
		return func(c int) { intents[c] = a.copyWords(rows.intersectInto(common, extents[c], k.width())) }
	})
	o, number := newOrder(r, intents, k.width(), extents.sizes())
	extents = extents.pick(r, positions(number, n))

	// A concept and those above it, which come earlier, are the concepts that hold each of its objects.
	holders := extents.transpose(r, k.height())
	table, above := newBitMatrix(r, holders, n), allocate[[]uint64](r, n)
	r.each("", n, usualGrain, func() func(int) {
		var words slab[uint64]
		return func(c int) { above[c] = table.intersectInto(words.take(wordsFor(c+1), r.reserve), extents[c], c+1) }
	})

	// The last of these that is above none of the parents so far is the next parent.
	parents := newMatrix(r, n)
	r.each("ordering concepts", n, usualGrain, func() func(int) {
		a, passed, found := r.arena(), allocate[uint64](r, wordsFor(n)), allocate[uint64](r, wordsFor(n))
		return func(c int) {
			clear(passed)
			clear(found)
			setBit(passed, c)
			for w, x := range slices.Backward(above[c]) {
				for x &^= passed[w]; x != 0; x &^= passed[w] {
					parent := w*wordBits + bits.Len64(x) - 1
					setBit(found, parent)
					long.orWords(passed[:w+1], above[parent])
				}
			}
			parents[c] = a.copyWords(found)
		}
	})
	o.setCovers(parents, true)

	// An object's concept is the last that holds it, unless that lacks some of its attributes.
	ofObject := allocate[int32](r, len(holders))
	for g, row := range k.rows(r) {
		ofObject[g] = int32(holders[g].end() - 1)
		if c := ofObject[g]; c >= 0 && o.intents.at(int(c)).Len() < row.Len() {
			ofObject[g] = -1
		}
	}
	ofAttribute := extents.find(r, k.columns(r))
	o.setLabels(func() []int32 { return ofObject }, func() []int32 { return ofAttribute })
	return o, number
}

// intersectInto fills some words with the start of the intersection of the chosen sets, and returns them.
// The sets have indexes below width.
func (b bitMatrix) intersectInto(common []uint64, chosen Set, width int) []uint64 {
	for w := range common {
		common[w] = math.MaxUint64 >> max(0, (w+1)*wordBits-width)
	}
	four, n := [4][]uint64{common, common, common, common}, 0
	for i := range chosen.All() {
		four[n%4], n = b.row(i)[:len(common)], n+1
		if n%4 == 0 || n == chosen.Len() {
			long.andFour(common, four[0], four[1], four[2], four[3])
		}
	}
	return common
}
