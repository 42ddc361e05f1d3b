package fca

import (
	"cmp"
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Factors returns few concepts that together cover exactly the crosses: an object has an attribute if and only
// if some factor has both. Where objects are users and attributes are permissions, the factors are roles.
//
// They come by falling number of crosses that they add to those before, so the first few approximate the context.
// None can be left out, and they are never more than the objects or the attributes. To find the very fewest
// is NP-hard, so there may be a smaller cover. The same context always gives the same factors.
func (k *Context) Factors(ctx context.Context, opts *Options) ([]Concept, error) {
	return execute(ctx, opts, func(r *run) []Concept {
		r.advice = "try a part of the context, with Context.Select"
		generators := smallCover(r, k.crosses)

		// Any concept that holds a tile will do in its place.
		k.crosses.rows(r) // closure needs them, and could not be cancelled while it works them out
		factors := allocate[factor](r, len(generators))
		r.each("factors", len(factors), usualGrain, func() func(int) {
			return func(f int) {
				extent := k.crosses.extent(generators[f], 0)
				factors[f] = factor{extent, k.crosses.closure(generators[f], extent)}
				r.reserve(extent.bytes() + factors[f].attributes.bytes())
			}
		})
		factors = withoutSpare(r, factors, k.crosses)
		r.checkLimit(int64(len(factors)), "factors")

		concepts := allocate[Concept](r, len(factors))
		for at, f := range byNewCrosses(r, factors, k.crosses) {
			concepts[at] = k.concept(f.attributes, f.objects.Len())
		}
		return concepts
	})
}

// This file covers the crosses of a context with few tiles.
//
//  1. Keep only the essential crosses (Belohlavek and Trnecka, 2015). A cross is not essential if a smaller row has
//     it in the same column, or a smaller column in the same row: any concept that covers that one covers it too.
//  2. Take the forced tiles (Ene and others, 2008). If all uncovered crosses that can share a tile with some cross
//     fit in one tile, no choice is better. On real permissions, this often leaves nothing to do.
//  3. Cover the rest in two ways, and keep the smaller: with a tile for each attribute, and greedily.
//  4. Improve that as in Culberson's iterated greedy colouring. Go through the tiles in a new order, shrink each to
//     the crosses that are still uncovered, and let it grow again. This never adds a tile, and some end up empty.

// A tile is some objects that all have some attributes.
type tile struct {
	objects    shrinkingSet
	attributes []int32 // ascending
}

func (t tile) bytes() int64 { return sizeOf[tile]() + bytesOf(t.objects) + bytesOf(t.attributes) }

// A factor is a concept whose extent is at hand.
type factor struct{ objects, attributes Set }

// smallCover returns the attributes of some tiles whose concepts cover all crosses.
func smallCover(r *run, k incidence) matrix {
	// From here on, rows and columns are distinct.
	columns, columnOf := k.columns(r).distinctBySize(r)
	rows, _ := columns.transpose(r, k.height()).distinctBySize(r)
	rowOrder := newInclusion(r, rows, len(columns))
	columns = rowOrder.holders()

	// Step 1.
	inSmallerRows := unionsOfSubsets(rowOrder).transpose(r, len(columns))
	inSmallerColumns := unionsOfSubsets(newInclusion(r, columns, len(rows)))
	uncovered := buildMatrix(r, len(columns), func(_ *arena, m int) Set {
		essential := columns[m]
		for _, inSmaller := range [...]Set{inSmallerRows[m], inSmallerColumns[m]} {
			if inSmaller.Len() > 0 {
				essential = essential.Difference(inSmaller)
			}
		}
		r.reserve(essential.bytes())
		return essential
	})

	cover := forcedTiles(r, rows, columns, uncovered)
	cover = append(cover, coverRest(r, columns, uncovered, len(rows))...)

	attributeOf := allocate[int32](r, len(columns))
	for m, column := range columnOf {
		attributeOf[column] = int32(m)
	}
	return buildMatrix(r, len(cover), func(a *arena, i int) Set { return a.ofList(sortUnique(translate(cover[i], attributeOf))) })
}

// unionsOfSubsets returns, for each set of an inclusion, the union of its proper subsets.
func unionsOfSubsets(o *inclusion) matrix {
	o.findCovers("", nil)
	n := len(o.sets)
	subsets, unions := invert(o.r, n, n, o.coversOf), newMatrix(o.r, n)
	o.r.each("", n, cheapGrain, func() func(int) {
		u := newUnionBuilder(o.r, o.sets, o.width)
		return func(i int) {
			if len(subsets.at(i)) > 0 {
				unions[i] = u.union(u.arena.ofList(subsets.at(i)))
			}
		}
	})
	return unions
}

// forcedTiles returns the attributes of the forced tiles (step 2), and takes their crosses from the uncovered columns.
// In each column it tries only the cross of the smallest row, which has the fewest others to share a tile with.
func forcedTiles(r *run, rows, columns, uncovered matrix) (tiles [][]int32) {
	var scratch arena
	var attributes []int32
	work := r.meter()
	// isForced collects the columns that have an uncovered cross that can share a tile with that of g and m.
	isForced := func(g int32, m int) bool {
		attributes = attributes[:0]
		needed, allowed := Set{}, columns[m] // the objects that the tile must have, and those that it can have
		for n := range rows[g].All() {
			work.spend(int(uncovered[n].bytes()))
			if !uncovered[n].intersects(columns[m]) {
				continue
			}
			attributes = append(attributes, int32(n))
			if objects := scratch.intersect(uncovered[n], columns[m]); needed.SubsetOf(objects) {
				needed = objects
			} else if !objects.SubsetOf(needed) {
				needed = needed.Union(objects)
			}
			allowed = scratch.intersect(allowed, columns[n])
			if !needed.SubsetOf(allowed) {
				return false
			}
		}
		return true
	}
	for before := -1; before < len(tiles); {
		before = len(tiles)
		for m := range columns {
			work.spend(1)
			if uncovered[m].Len() == 0 || !isForced(uncovered[m].first(), m) {
				continue
			}
			for _, n := range attributes {
				work.spend(int(uncovered[n].bytes()))
				uncovered[n] = uncovered[n].Difference(columns[m])
			}
			r.reserve(setBytes + int64(len(attributes))*sizeOf[int32]())
			tiles = append(tiles, slices.Clone(attributes))
		}
	}
	return tiles
}

// coverRest returns the attributes of tiles that cover the uncovered crosses (steps 3 and 4).
func coverRest(r *run, columns, uncovered matrix, height int) (tiles [][]int32) {
	// Only the rows and columns with such a cross matter.
	attributes := nonEmpty(uncovered)
	if len(attributes) == 0 {
		return nil
	}
	wantedRows := uncovered.pick(r, attributes).transpose(r, height)
	objects := nonEmpty(wantedRows)
	wanted := incidenceOfRows(wantedRows.pick(r, objects), len(attributes))
	k := incidenceOfRows(columns.pick(r, attributes).transpose(r, height).pick(r, objects), len(attributes))

	// A tiler makes at most one tile for each attribute, so these are to be the smaller side.
	dual := len(objects) < len(attributes)
	if dual {
		k, wanted = k.dual(), wanted.dual()
	}
	for _, t := range newTiler(r, k, wanted).cover() {
		if dual {
			t.attributes = t.objects.set().members()
		}
		tiles = append(tiles, gather(r, attributes, t.attributes))
	}
	return tiles
}

// nonEmpty returns the indexes of the sets that have a member.
func nonEmpty(sets matrix) (indexes []int32) {
	for i, s := range sets {
		if s.Len() > 0 {
			indexes = append(indexes, int32(i))
		}
	}
	return indexes
}

// A tiler covers the wanted crosses of a context with tiles, in passes that each start afresh.
type tiler struct {
	r         *run
	work      meter
	k, wanted incidence
	columns   bitMatrix // of k
	words     slab[placedWord]
	arena     arena

	// The state of a pass.
	tiles     []tile
	uncovered bitMatrix // for each attribute, the objects of the wanted crosses that are in no tile yet
	left      []int     // their number

	// The tile that grows.
	attributes []int32
	objects    shrinkingSet // all that have those attributes
	useful     []uint64     // for each word of objects, those that have an uncovered cross in the tile
	needed     shrinkingSet // the objects that it must keep
	candidates []int32      // the attributes that it may yet take
	best       shrinkingSet // its objects when it covered most
}

func newTiler(r *run, k, wanted incidence) *tiler {
	words := wordsFor(k.height())
	t := &tiler{r: r, work: r.meter(), k: k, wanted: wanted, left: allocate[int](r, k.width()), useful: allocate[uint64](r, words)}
	t.columns, t.uncovered = newBitMatrix(r, k.columns(r), k.height()), newBitMatrix(r, make(matrix, k.width()), k.height())
	return t
}

// cover returns few tiles that cover the wanted crosses, and at most one for each attribute.
func (t *tiler) cover() []tile {
	// Step 3.
	columns := allocate[tile](t.r, t.k.width())
	for m, objects := range t.wanted.columns(t.r) {
		t.objects.reset(objects)
		columns[m] = t.copyTile(t.objects, []int32{int32(m)})
	}
	tiles := t.regrow(columns)
	if greedy := t.greedy(len(tiles)); greedy != nil {
		tiles = greedy
	}

	// Step 4. The longer the passes have gone on gaining, the longer we wait for another gain.
	const leastPatience = 4 // passes
	rng := rand.New(rand.NewPCG(1, 1))
	for pass, lastGain := 1, 0; pass <= lastGain+leastPatience+lastGain/2; pass++ {
		t.r.progress("improving the cover", pass, 0)
		if pass%2 == 1 { // the last tiles cover least, so they can grow most when they come first
			slices.Reverse(tiles)
		} else {
			rng.Shuffle(len(tiles), func(i, j int) { tiles[i], tiles[j] = tiles[j], tiles[i] })
		}
		before := len(tiles)
		tiles = t.regrow(tiles)
		if len(tiles) < before {
			lastGain = pass
		}
	}
	return tiles
}

func (t *tiler) beginPass() {
	t.tiles = make([]tile, 0, len(t.tiles))
	for m, objects := range t.wanted.columns(t.r) {
		t.work.spend(objects.Len())
		objects.addTo(t.uncovered.row(m))
		t.left[m] = objects.Len()
	}
}

// greedy grows each tile from the column with the most uncovered crosses. It returns nil if that takes too many tiles.
func (t *tiler) greedy(most int) []tile {
	t.beginPass()
	rows := newUnionBuilder(t.r, t.wanted.rows(t.r), t.k.width())
	rows.arena = new(arena) // not counted, as its sets are garbage at once
	for largest := slices.Max(t.left); largest > 0; largest = slices.Max(t.left) {
		if len(t.tiles) == most {
			return nil
		}
		t.work.spend(len(t.left) + largest)
		m := slices.Index(t.left, largest)
		t.attributes, t.needed = append(t.attributes[:0], int32(m)), t.needed[:0]
		t.grow(rows.union(rows.arena.copyWords(t.uncovered.row(m))))
	}
	return t.tiles
}

// regrow makes a cover from an old one. Each new tile has at least the crosses of an old one that are still uncovered.
func (t *tiler) regrow(old []tile) []tile {
	t.beginPass()
	rows := t.k.rows(t.r)
	for _, o := range old {
		t.r.reserve(-o.bytes())
		t.objects = append(t.objects[:0], o.objects...)
		t.attributes, t.needed = t.attributes[:0], t.needed[:0]
		clear(t.useful[:len(t.objects)])
		for _, m := range o.attributes {
			if t.left[m] > 0 && t.countUncovered(m) > 0 {
				t.attributes = append(t.attributes, m)
			}
		}
		for at, w := range t.objects {
			if t.useful[at] != 0 {
				t.needed = append(t.needed, placedWord{t.useful[at], w.at})
			}
		}
		if len(t.needed) > 0 {
			t.grow(rows[lowBit(t.needed[0].at, t.needed[0].bits)])
		}
	}
	return t.tiles
}

// grow adds a tile that has the present attributes, which ascend, and the needed objects. It takes more attributes
// from a choice, one by one, and so loses objects. Of the tiles on that way it keeps the one that covers most.
func (t *tiler) grow(choice Set) {
	columns := t.k.columns(t.r)
	t.objects.reset(columns[t.attributes[0]])
	for _, m := range t.attributes[1:] {
		t.work.spend(len(t.objects))
		t.objects.keep(columns[m])
	}
	t.candidates = t.candidates[:0]
	own := t.attributes
	for m := range choice.All() {
		if len(own) > 0 && own[0] == int32(m) {
			own = own[1:]
		} else if t.left[m] > 0 && t.allHave(t.needed, int32(m)) {
			t.candidates = append(t.candidates, int32(m))
		}
	}

	bestArea, bestWidth := 0, 0
	for {
		area := t.close()
		if area > bestArea {
			t.best = append(t.best[:0], t.objects...)
			bestArea, bestWidth = area, len(t.attributes)
		}
		const deepestDip = 3 // the area may fall before it rises, but seldom by more than one part in so many
		if deepestDip*(bestArea-area) > bestArea {
			break
		}
		next, mostGained := t.chooseCandidate(area)
		if area+mostGained <= bestArea {
			break
		}
		t.objects.keep(columns[next])
	}
	t.addTile(t.best, t.attributes[:bestWidth])
}

// close gives the tile the candidates that all its objects have, and returns its area: its number of uncovered crosses.
func (t *tiler) close() (area int) {
	others := t.candidates[:0]
	for _, m := range t.candidates {
		if t.allHave(t.objects, m) {
			t.attributes = append(t.attributes, m)
		} else {
			others = append(others, m)
		}
	}
	t.candidates = others
	clear(t.useful[:len(t.objects)])
	for _, m := range t.attributes {
		area += t.countUncovered(m)
	}
	return area
}

// chooseCandidate returns the candidate that promises the largest area, and what all of them could add at most.
// It drops those that can add nothing.
func (t *tiler) chooseCandidate(area int) (best int32, mostGained int) {
	useful := t.useful[:len(t.objects)]
	usefulObjects, bestScore := int64(countBits(useful)), int64(0)
	kept := t.candidates[:0]
	for _, m := range t.candidates {
		t.work.spend(len(useful))
		uncovered, column := t.uncovered.row(int(m)), t.columns.row(int(m))
		gained, staying := 0, 0
		for at, w := range t.objects {
			gained += bits.OnesCount64(w.bits & uncovered[w.at])
			staying += bits.OnesCount64(useful[at] & column[w.at])
		}
		if gained == 0 {
			continue
		}
		kept = append(kept, m)
		mostGained += gained
		// The new area if each useful object has an equal part in the present one, times their number.
		if score := int64(gained)*usefulObjects + int64(area)*int64(staying); score > bestScore {
			best, bestScore = m, score
		}
	}
	t.candidates = kept
	return best, mostGained
}

// countUncovered returns how many of the tile's objects have an uncovered cross at m, and marks them as useful.
func (t *tiler) countUncovered(m int32) (n int) {
	t.work.spend(len(t.objects))
	uncovered, useful := t.uncovered.row(int(m)), t.useful[:len(t.objects)]
	for at, w := range t.objects {
		x := w.bits & uncovered[w.at]
		useful[at] |= x
		n += bits.OnesCount64(x)
	}
	return n
}

func (t *tiler) allHave(objects shrinkingSet, m int32) bool {
	t.work.spend(len(objects))
	column := t.columns.row(int(m))
	for _, w := range objects {
		if w.bits&^column[w.at] != 0 {
			return false
		}
	}
	return true
}

// addTile marks the crosses of a tile as covered, and adds it to the cover.
func (t *tiler) addTile(objects shrinkingSet, attributes []int32) {
	for _, m := range attributes {
		t.work.spend(len(objects))
		uncovered, covered := t.uncovered.row(int(m)), 0
		for _, w := range objects {
			covered += bits.OnesCount64(uncovered[w.at] & w.bits)
			uncovered[w.at] &^= w.bits
		}
		t.left[m] -= covered
	}
	t.tiles = append(t.tiles, t.copyTile(objects, sortUnique(attributes)))
}

// copyTile makes a tile of scratch space, and counts its memory until regrow has used it.
func (t *tiler) copyTile(objects shrinkingSet, attributes []int32) tile {
	copied := tile{append(t.words.take(len(objects), nil)[:0], objects...), t.arena.clone(attributes)}
	t.r.reserve(copied.bytes())
	return copied
}

// withoutSpare drops factors, one by one, as long as the others cover all crosses.
func withoutSpare(r *run, factors []factor, k incidence) (kept []factor) {
	extents, intents := newMatrix(r, len(factors)), newMatrix(r, len(factors))
	for f, factor := range factors {
		extents[f], intents[f] = factor.objects, factor.attributes
	}
	holders := intents.transpose(r, k.width())
	others, work := newUnionBuilder(r, extents, k.height()), r.meter()
	others.arena = new(arena) // not counted, as its sets are garbage at once
	var buffer []int32
	for f, factor := range factors {
		// An empty extent takes the factor out of the unions, and it is put back if some column needs it.
		extents[f] = Set{}
		isNeededFor := func(m int32) bool {
			work.spend(holders[m].Len() * int(factor.objects.bytes()))
			return !factor.objects.SubsetOf(others.union(holders[m]))
		}
		attributes := factor.attributes.membersIn(&buffer)
		work.spend(len(attributes))
		likeliest := slices.MinFunc(attributes, func(m, n int32) int { return holders[m].Len() - holders[n].Len() })
		if isNeededFor(likeliest) || slices.ContainsFunc(attributes, isNeededFor) {
			extents[f] = factor.objects
			kept = append(kept, factor)
		}
	}
	return kept
}

// byNewCrosses sorts factors so that each adds at least as many crosses to those before it as any later one would.
func byNewCrosses(r *run, factors []factor, k incidence) (sorted []factor) {
	// What a factor adds only falls, so an old count is a bound, and only the highest needs to be counted again.
	type counted struct {
		factor int
		adds   int64
	}
	byRisingCount := func(a, b counted) int { return cmp.Or(cmp.Compare(a.adds, b.adds), b.factor-a.factor) }
	queue := allocate[counted](r, len(factors))
	for f, factor := range factors {
		queue[f] = counted{f, int64(factor.objects.Len()) * int64(factor.attributes.Len())}
	}
	slices.SortFunc(queue, byRisingCount)

	uncovered, work := allocate[shrinkingSet](r, k.width()), r.meter()
	for m, column := range k.columns(r) {
		work.spend(int(column.bytes()))
		uncovered[m].reset(column)
		r.reserve(bytesOf(uncovered[m]))
	}
	extent := allocate[uint64](r, wordsFor(k.height()))
	for len(queue) > 0 {
		highest := counted{factor: queue[len(queue)-1].factor}
		queue = queue[:len(queue)-1]
		factor := factors[highest.factor]
		factor.objects.addTo(extent)
		for m := range factor.attributes.All() {
			work.spend(1 + len(uncovered[m]))
			for _, w := range uncovered[m] {
				highest.adds += int64(bits.OnesCount64(w.bits & extent[w.at]))
			}
		}
		if at, _ := slices.BinarySearchFunc(queue, highest, byRisingCount); at < len(queue) {
			work.spend(len(queue) - at)
			queue = slices.Insert(queue, at, highest)
		} else {
			for m := range factor.attributes.All() {
				uncovered[m].drop(extent)
			}
			sorted = append(sorted, factor)
		}
		clear(extent[factor.objects.first()/wordBits : wordsFor(factor.objects.end())])
	}
	return sorted
}

// drop removes the members whose bits are set in words, which must be long enough.
func (s *shrinkingSet) drop(words []uint64) {
	left := (*s)[:0]
	for _, w := range *s {
		w.bits &^= words[w.at]
		if w.bits != 0 {
			left = append(left, w)
		}
	}
	*s = left
}
