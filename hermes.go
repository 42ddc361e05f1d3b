package fca

import (
	"context"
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
//  1. Merge equal columns, and order them by inclusion. The columns above one are its closure.
//  2. Add each closure as one more row, and merge equal rows. Each row is now a concept's intent.
//  3. Order the rows by inclusion.
//
// In between, attributes are numbered by rising support. So the first attribute of a closure is
// the one that it was made from, and the first of any intent is its rarest.

// hermes returns the order of the object concepts, the attribute concepts, or both.
func hermes(r *run, k incidence, objects, attributes bool) *order {
	// Step 1. From here on an attribute is a distinct column, and columnOf gives that of each of the context's.
	columns, columnOf := k.columns(r).distinctBySize(r)
	attributeOrder := newInclusion(r, columns, k.height())
	closures := attributeOrder.findAbove("closing attributes")

	// Step 2. The holders of the columns are the rows. intentOf gives the concept of each row, and then of
	// each column, or -1 where that is not asked for.
	r.reserve(int64(k.height()+len(closures)) * (setBytes + 4*sizeOf[int32]()))
	intents, intentOf := slices.Concat(attributeOrder.holders, closures).distinctBySize(r)
	if !objects || !attributes {
		wanted := intentOf[:k.height()]
		if attributes {
			wanted = intentOf[k.height():]
		}
		kept := sortUnique(slices.Clone(wanted))
		intents, intentOf = intents.pick(r, kept), pick(positions(kept, len(intents)), intentOf)
	}
	r.checkLimit(int64(len(intents)), "concepts")
	ofObject, ofColumn := intentOf[:k.height()], intentOf[k.height():]

	// Step 3. The supersets of an intent are the concepts below it. An attribute's concept has its column as
	// extent. Any other has the objects that it introduces, and those that the concepts below it do.
	conceptOrder := newInclusion(r, intents, len(columns))
	conceptOrder.principal = make([]bool, len(intents))
	support := make([]int32, len(intents))
	for m, c := range ofColumn {
		if c >= 0 {
			conceptOrder.principal[c], support[c] = true, int32(columns[m].Len())
		}
	}
	own := newTally(ofObject, len(intents))
	conceptOrder.findCovers("ordering concepts", func(c int32, below *supersets) {
		if !conceptOrder.principal[c] {
			support[c] = own.count[c] + own.sum(below)
		}
	})

	// Back to the context's own numbering of the attributes.
	closures = closures.pickColumns(r, len(columns), columnOf)
	intents = newMatrix(r, len(intents))
	intents.place(closures, ofColumn)
	if objects {
		intents.place(k.rows(r), ofObject)
	}
	o, number := newOrder(r, intents, k.width(), support)
	o.setCovers(renumberCovers(r, conceptOrder.covers, number), false)
	renumber(intentOf, number)
	o.setLabels(func() []int32 { return ofObject }, func() []int32 { return pick(ofColumn, columnOf) })
	return o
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
	for g, row := range rows {
		ofObject[g] = extentOrder.holders[g].first()
		if c := ofObject[g]; c >= 0 && intents[c].Len() < row.Len() {
			ofObject[g] = -1
		}
	}

	o, number := newOrder(r, intents, k.width(), rising.sizes())
	o.setCovers(renumberCovers(r, extentOrder.covers, number), true)
	renumber(ofObject, number)
	renumber(ofAttribute, number)
	o.setLabels(func() []int32 { return ofObject }, func() []int32 { return ofAttribute })
	slices.Reverse(number)
	return o, number
}

// renumberCovers returns lists of covers as sets, with each concept under its number. It overwrites the lists.
func renumberCovers(r *run, covers [][]int32, number []int32) matrix {
	sets := newMatrix(r, len(covers))
	r.each("", len(covers), usualGrain, func() func(int) {
		a := r.arena()
		return func(c int) { sets[number[c]] = a.ofList(a.sort(translate(covers[c], number), len(covers))) }
	})
	return sets
}

// A tally counts the objects that concepts introduce. Most introduce none or one, so it sums over a set of
// concepts by counting bits.
type tally struct {
	count      []int32
	some, many []uint64 // the concepts with a count of at least one, and at least two
}

func newTally(conceptOf []int32, concepts int) *tally {
	t := &tally{make([]int32, concepts), make([]uint64, wordsFor(concepts)), make([]uint64, wordsFor(concepts))}
	for _, c := range conceptOf {
		if c >= 0 {
			t.many[c/64] |= t.some[c/64] & bit(c)
			t.some[c/64] |= bit(c)
			t.count[c]++
		}
	}
	return t
}

// sum returns the number of objects that the concepts found introduce.
func (t *tally) sum(s *supersets) (n int32) {
	for _, w := range s.nonzero {
		n += int32(bits.OnesCount64(s.found[w] & t.some[w]))
		for x := s.found[w] & t.many[w]; x != 0; x &= x - 1 {
			n += t.count[lowBit(w, x)] - 1
		}
	}
	return n
}
