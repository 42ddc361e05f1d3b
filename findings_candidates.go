package fca

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"
)

// This file makes the ruleSpace of a study: its conditions and conclusions as sets, the pairs of columns that make no rule,
// and on a wide table, the conditions that make none with a second.

// A ruleSpace is the candidates: any few conditions, with any conclusion that is not barred to them.
type ruleSpace struct {
	conditions  []condition
	conclusions []conclusion // those of a topic stand together
	// sets has a row for each row. Its columns are the rows that meet each condition, and after those the rows
	// for which some condition is known.
	sets   incidence
	merged bool          // a row may stand for several objects
	barred map[int32]Set // for a conclusion's column, other columns that make no rule with it
}

// A condition can be part of a premise.
type condition struct {
	known         int32 // the column of sets that tells where it is known, or alwaysKnown
	topic, column int32
	isExclusive   bool // it shares a premise with no other condition on its column
	isConclusion  bool
}

const alwaysKnown = -1

type conclusion struct {
	has, known    matrix // as planes
	knownID       int32  // equal for conclusions with the same known objects
	topic, column int32
	asCondition   int32 // the condition that says the same, or -1
}

// A spaceBuilder makes the ruleSpace of a study.
type spaceBuilder struct {
	*study
	ruleSpace
	rowOf       []int32 // for each object; nil unless merged
	topics      map[featureKey]int32
	conditionOf map[featureKey]int32
	knownIDs    map[string]int32
	counts      map[string]bool // the levels of the numbers of targets so far
}

// space makes the candidates.
func (s *study) space() *ruleSpace {
	conditions, conclusions := s.sides()
	b := &spaceBuilder{study: s, topics: map[featureKey]int32{}, conditionOf: map[featureKey]int32{}, knownIDs: map[string]int32{}, counts: map[string]bool{}}
	for _, p := range s.paths {
		s.conditions = append(s.conditions, s.ofObjects(p, conditions.on(p))...)
	}
	b.addConditions(!conclusions.paths[s.paths[0]])
	for _, p := range s.paths {
		features := conclusions.on(p)
		if len(s.conditions) == 0 || len(features) == 0 && !conclusions.paths[p] {
			continue
		}
		p.reach(s.r, s.objects)
		if counted := p.counted(); len(counted) > 0 {
			p.eachShare(s.r, s.objects, features, counted, b.addShares)
		} else {
			b.addFeatures(s.ofObjects(p, features))
		}
		if p.isMany && conclusions.paths[p] {
			// An invoice has as many tracks as lines, and one finding on that is enough.
			features := p.linkCount(s.r, s.objects)
			if len(features) > 0 && !b.counts[features[0].column.values.form()] {
				b.counts[features[0].column.values.form()] = true
				b.addFeatures(features)
			}
		}
	}
	// Bring the conclusions of each topic together.
	order := sequence(0, len(b.conclusions))
	slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(b.conclusions[i].topic, b.conclusions[j].topic) })
	b.conclusions, s.claims = pick(b.conclusions, order), pick(s.claims, order)
	b.barred = s.barRestatements(&b.ruleSpace)
	return &b.ruleSpace
}

func (b *spaceBuilder) topicID(f *feature) int32 {
	id, known := b.topics[f.topic()]
	if !known {
		id = int32(len(b.topics))
		b.topics[f.topic()] = id
	}
	return id
}

// addConditions fills in the conditions and the rows. If it may, it merges objects that meet the same conditions.
func (b *spaceBuilder) addConditions(mayMerge bool) {
	features := b.study.conditions
	sets, knownSets := newMatrix(b.r, len(features)), map[Set]int32{{}: alwaysKnown}
	for i, f := range features {
		if _, seen := knownSets[f.unknown]; !seen {
			knownSets[f.unknown] = int32(len(sets))
			sets = append(sets, span(0, b.objects).Difference(f.unknown))
		}
		sets[i], b.conditionOf[f.key()] = f.has, int32(i)
		isExclusive := f.column.isExclusive && len(f.column.path.counted()) == 0 // many targets can have many values
		b.ruleSpace.conditions = append(b.ruleSpace.conditions, condition{knownSets[f.unknown], b.topicID(f), b.columnID(f.column), isExclusive, false})
	}
	b.sets = incidenceOfColumns(sets, b.objects)
	if !mayMerge || b.objects < leastMergedObjects {
		return
	}
	// A merged row has a weight of about so many bits, and each bit is a plane to count.
	rows := b.sets.rows(b.r)
	firsts, rowOf := rows.distinct(b.r)
	if planes := bits.Len(uint(b.objects / len(firsts))); 2*planes*len(firsts) <= b.objects {
		b.sets, b.merged, b.rowOf = incidenceOfRows(rows.pick(b.r, firsts), len(sets)), true, rowOf
	}
}

// planesOf returns numbers for each row as planes.
func planesOf(r *run, weights []int32) matrix {
	planes := make(matrix, bits.Len32(uint32(slices.Max(weights))))
	for i := range planes {
		plane := allocate[uint64](r, wordsFor(len(weights)))
		for row, weight := range weights {
			plane[row/wordBits] |= uint64(weight>>i&1) << (row % wordBits)
		}
		planes[i] = setOfWords(plane)
	}
	return planes
}

// weigh returns a set of objects as planes.
func (b *spaceBuilder) weigh(objects Set) matrix {
	if !b.merged {
		return matrix{objects}
	}
	weights := make([]int32, b.sets.height())
	for g := range objects.All() {
		weights[b.rowOf[g]]++
	}
	return planesOf(b.r, weights)
}

func (b *spaceBuilder) addFeatures(features []*feature) {
	var known matrix
	var knownID int32
	for at, f := range features {
		b.r.tick(at)
		if at == 0 || f.unknown != features[at-1].unknown {
			known = b.weigh(span(0, b.objects).Difference(f.unknown))
			knownID = b.knownID(known)
		}
		b.add(claim{feature: f}, b.weigh(f.has), known, knownID)
	}
}

// addShares adds the conclusions on the share of some groups among the objects that a path reaches.
func (b *spaceBuilder) addShares(counted *path, features []*feature, shares [][]share) {
	// For each feature and each share, the objects that have at least that.
	atLeast := make([][topShare + 1]matrix, len(features))
	b.r.each("", len(features), 1, func() func(int) {
		var exactly [][topShare + 1]int32 // for each merged row
		var weights []int32
		return func(i int) {
			if !b.merged {
				for least := noShare; least <= topShare; least++ {
					atLeast[i][least] = matrix{objectsFrom(shares[i], least)}
					b.r.reserve(atLeast[i][least].bytes())
				}
				return
			}
			exactly, weights = resize(b.r, exactly, b.sets.height()), resize(b.r, weights, b.sets.height())
			clear(exactly)
			clear(weights)
			for g, share := range shares[i] {
				exactly[b.rowOf[g]][share]++
			}
			for least := topShare; least >= noShare; least-- {
				for row := range weights {
					weights[row] += exactly[row][least]
				}
				atLeast[i][least] = planesOf(b.r, weights)
			}
		}
	})
	for i, f := range features {
		known := atLeast[i][noShare]
		knownID := b.knownID(known)
		// Of shares that the same objects have, the highest says most.
		for least := topShare; least >= someShare; least-- {
			if least == topShare || countWeighted(atLeast[i][least]) > countWeighted(atLeast[i][least+1]) {
				b.add(claim{f, counted, least}, atLeast[i][least], known, knownID)
			}
		}
	}
}

func (b *spaceBuilder) knownID(known matrix) int32 {
	form := known.form()
	if _, seen := b.knownIDs[form]; !seen {
		b.knownIDs[form] = int32(len(b.knownIDs))
	}
	return b.knownIDs[form]
}

// add adds a conclusion, unless all objects or none have it.
func (b *spaceBuilder) add(c claim, has, known matrix, knownID int32) {
	if n := countWeighted(has); n == 0 || n == countWeighted(known) {
		return
	}
	topic := b.topicID(c.feature)
	asCondition, isCondition := b.conditionOf[c.key()]
	if isCondition && c.counted == nil {
		b.ruleSpace.conditions[asCondition].isConclusion = true
	} else {
		asCondition = -1
	}
	b.r.reserve(sizeOf[conclusion]() + sizeOf[claim]())
	b.conclusions = append(b.conclusions, conclusion{has, known, knownID, topic, b.columnID(c.column), asCondition})
	b.claims = append(b.claims, c)
}

// barRestatements returns, for the column of each conclusion, the columns of conditions that make no finding with it.
// Those are the ones that it is a function of, or that are one of it. And of two columns that are copies, the later
// would only repeat the findings of the earlier, so it makes none. Notes tell of these.
func (s *study) barRestatements(space *ruleSpace) map[int32]Set {
	var conditions, conclusions bitset.BitSet
	for _, c := range space.conditions {
		conditions.Set(uint(c.column))
	}
	for _, c := range space.conclusions {
		conclusions.Set(uint(c.column))
	}
	values := make([][]int32, len(s.columns))
	var compared []int // the columns with one value for each object; those of conditions come first
	for id, column := range s.columns {
		s.r.tick(id)
		values[id] = column.valueOfEach(s.r, s.objects)
		if values[id] != nil {
			compared = append(compared, id)
		}
	}
	barred := map[int32]Set{}
	bar := func(conclusion int, conditions Set) {
		barred[int32(conclusion)] = barred[int32(conclusion)].Union(conditions)
	}
	var copies bitset.BitSet
	for at, a := range compared {
		var same, following []string // the columns that say no more than a, and those that follow from it
		first := s.columnName(s.columns[a])
		for _, b := range compared[at+1:] {
			s.r.check()
			canRelate := conclusions.Test(uint(b)) || conclusions.Test(uint(a))
			if !conditions.Test(uint(a)) || copies.Test(uint(a)) || copies.Test(uint(b)) {
				continue
			}
			second := s.columnName(s.columns[b])
			aGivesB, bGivesA := determines(values[a], values[b], len(s.columns[a].values)), determines(values[b], values[a], len(s.columns[b].values))
			isCopy := aGivesB && bGivesA || s.columns[a].isOrdered && s.columns[b].isOrdered && nearlyEqual(values[a], values[b])
			isAskedFor := len(s.question.Then) > 0 && conclusions.Test(uint(a)) != conclusions.Test(uint(b))
			switch {
			case isCopy && !isAskedFor && isKnownWhere(values[a], values[b]):
				copies.Set(uint(b))
				same = append(same, second)
			case canRelate && (isCopy || aGivesB || bGivesA):
				bar(a, NewSet(b))
				bar(b, NewSet(a))
				if aGivesB {
					following = append(following, second)
				} else {
					s.noteFollowing([]string{first}, second)
				}
			}
		}
		if n := len(same); n > 0 {
			s.notes = append(s.notes, fmt.Sprintf("%s %s no more than %s, and so %s no finding.", inWords(same), verb(n, "says", "say"), first, verb(n, "makes", "make")))
		}
		s.noteFollowing(following, first)
	}
	for id := range conclusions.EachSet() {
		if copies.Test(id) {
			bar(int(id), FromBitSet(&conditions))
		} else if copies.Any() {
			bar(int(id), FromBitSet(&copies))
		}
	}
	return barred
}

func (s *study) noteFollowing(columns []string, from string) {
	if n := len(columns); n > 0 {
		s.notes = append(s.notes, fmt.Sprintf("%s %s from %s, so no finding relates %s to that.", inWords(columns), verb(n, "follows", "follow"), from, verb(n, "it", "them")))
	}
}

// inWords joins some names as in "a, b and c".
func inWords(names []string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// determines reports whether one column, with so many values, gives another where both are known. That must say something:
// the other varies, and there are two objects or more for each value.
func determines(from, to []int32, values int) bool {
	image := slices.Repeat([]int32{-1}, values)
	objects, used, varies, first := 0, 0, false, int32(-1)
	for g, value := range from {
		if value < 0 || to[g] < 0 {
			continue
		}
		if image[value] < 0 {
			image[value] = to[g]
			used++
		}
		if image[value] != to[g] {
			return false
		}
		if first < 0 {
			first = to[g]
		}
		varies = varies || to[g] != first
		objects++
	}
	return varies && objects >= 2*used
}

// nearlyEqual reports whether 99 objects in 100 are on the same level of two ordered columns, as for the start and the
// end of a trip, while no level has as much as half of them.
func nearlyEqual(a, b []int32) bool {
	const oneIn = 100
	both, differ, most := 0, 0, 0
	var onLevel []int
	for g, level := range a {
		if level < 0 || b[g] < 0 {
			continue
		}
		both++
		if level != b[g] {
			differ++
			if differ > len(a)/oneIn {
				return false
			}
			continue
		}
		for int(level) >= len(onLevel) {
			onLevel = append(onLevel, 0)
		}
		onLevel[level]++
		most = max(most, onLevel[level])
	}
	return both >= oneIn && differ <= both/oneIn && 2*most < both
}

// isKnownWhere reports whether one column is known wherever another is.
func isKnownWhere(a, b []int32) bool {
	for g := range a {
		if a[g] < 0 && b[g] >= 0 {
			return false
		}
	}
	return true
}

// A pairScreen tells which conditions can share a premise of two for each conclusion. The candidates grow
// with the cube of the columns, and few can be ruled out unseen: three columns may be related though no two of them
// are. So it makes the look at each cheap:
//
//  1. In a finding a, b → c, the test of b and c passes among the objects that meet a. So for each a, pack those objects,
//     and count each pair once: it stands for both rules, and for those with the opposite of b or c as well.
//  2. For n objects, −ln p is at most χ² + ln n. Nearly all pairs fail by that, for a few multiplications.
//  3. Put the others to the exact tests of both conditions.
type pairScreen struct {
	*ruleSearch
	cutoffs []float64       // for each conclusion, the largest ln p that is of use
	laxest  float64         // the largest of those
	splits  []*split        // by rising least support
	known   [][]uint64      // the different sets of objects for which a split is known
	rows    [][]uint64      // for each object, a bit for each split and then for each of known
	allowed []atomic.Uint32 // a bit for each conclusion and condition

	hasOpposites bool // the second side of some split is in use
}

// A split is a set of objects and its opposite, with the conditions and conclusions that are either side.
type split struct {
	sides                   [2][]uint64
	conditions, conclusions [2][]int32
	known                   int32 // both sides together, in pairScreen.known
	least                   int32 // the least support of a finding that concludes a side
}

const noConclusion = math.MaxInt32 // as a least support

func (s *split) isCondition() bool { return len(s.conditions[0])+len(s.conditions[1]) > 0 }

// isWorthScreening reports whether there are many candidates, and so many crosses that bit vectors count them best.
func (s *ruleSearch) isWorthScreening(sets matrix) bool {
	const cellsPerCross = 16
	return !s.merged && s.maxSize() == 2 && min(len(s.conditions), len(s.conclusions)) >= leastScreened &&
		cellsPerCross*sets.crosses() >= int64(len(sets))*int64(s.sets.height())
}

func (p *pairScreen) place(condition, conclusion int32) (word *atomic.Uint32, mask uint32) {
	at := uint64(conclusion)*uint64(len(p.conditions)) + uint64(condition)
	return &p.allowed[at/32], 1 << (at % 32)
}

// allows reports whether a condition may be one of two for a conclusion. A nil screen allows all.
func (p *pairScreen) allows(condition, conclusion int32) bool {
	if p == nil {
		return true
	}
	word, mask := p.place(condition, conclusion)
	return word.Load()&mask != 0
}

func (s *ruleSearch) screenPairs(sets matrix, cutoffs []float64) *pairScreen {
	p := &pairScreen{ruleSearch: s, cutoffs: cutoffs, laxest: slices.Max(cutoffs)}
	p.allowed = allocate[atomic.Uint32](s.r, int(min(int64(len(s.conditions))*int64(len(s.conclusions))/32+1, maxIndex)))
	p.findSplits(sets)
	s.r.each("screening pairs", 2*len(p.splits), 1, func() func(int) {
		w := &stratum{pairScreen: p, work: s.r.meter()}
		return func(i int) { w.screen(int32(i/2), i%2) }
	})
	return p
}

// findSplits fills in the splits, the known objects and the rows.
func (p *pairScreen) findSplits(sets matrix) {
	r, objects := p.r, p.sets.height()
	vector := func(s Set) []uint64 {
		words := allocate[uint64](r, wordsFor(objects))
		s.addTo(words)
		return words
	}
	splits, knownIDs := map[[2]Set]*split{}, map[Set]int32{}
	sideOf := func(has, known Set) (*split, int) {
		r.check()
		opposite := known.Difference(has)
		if s := splits[[2]Set{opposite, has}]; s != nil {
			p.hasOpposites = true
			return s, 1
		}
		if _, seen := knownIDs[known]; !seen {
			knownIDs[known], p.known = int32(len(p.known)), append(p.known, vector(known))
		}
		key := [2]Set{has, opposite}
		if splits[key] == nil {
			r.reserve(2 * sizeOf[split]()) // with its key
			splits[key] = &split{sides: [2][]uint64{vector(has), vector(opposite)}, known: knownIDs[known], least: noConclusion}
			p.splits = append(p.splits, splits[key])
		}
		return splits[key], 0
	}
	all := span(0, objects)
	for b, condition := range p.conditions {
		known := all
		if condition.known != alwaysKnown {
			known = sets[condition.known]
		}
		s, side := sideOf(sets[b], known)
		s.conditions[side] = append(s.conditions[side], int32(b))
	}
	for c, conclusion := range p.conclusions {
		has, known := conclusion.has[0], conclusion.known[0]
		s, side := sideOf(has, known)
		s.conclusions[side] = append(s.conclusions[side], int32(c))
		having := has.size
		for _, knownSet := range sets[len(p.conditions):] {
			having = min(having, int32(has.countCommon(knownSet)))
		}
		if least := p.fisher.leastSupport(known.size, surelyLeft(has.size, having, 2), p.cutoffs[c]); least <= has.size {
			s.least = min(s.least, least)
		}
	}
	// Splits with the same unknown cells share some counts, so they stay together.
	least := slices.Repeat([]int32{noConclusion}, len(p.known))
	for _, s := range p.splits {
		least[s.known] = min(least[s.known], s.least)
	}
	for _, s := range p.splits {
		if countBits(p.known[s.known]) < objects && s.least != noConclusion {
			s.least = least[s.known]
		}
	}
	slices.SortStableFunc(p.splits, func(a, b *split) int { return cmp.Or(cmp.Compare(a.least, b.least), cmp.Compare(a.known, b.known)) })

	columns := buildMatrix(r, len(p.splits)+len(p.known), func(a *arena, i int) Set {
		if i < len(p.splits) {
			return a.ofWords(p.splits[i].sides[0])
		}
		return a.ofWords(p.known[i-len(p.splits)])
	})
	p.rows = allocate[[]uint64](r, objects)
	for g, row := range columns.transpose(r, objects) {
		r.tick(g)
		p.rows[g] = allocate[uint64](r, wordsFor(len(columns)))
		row.addTo(p.rows[g])
	}
}

// packedSets are many short bit vectors: the first two words of each, then the next two, and so on. So a loop
// goes through all sets, where one through the few words of each would spend half of its time on starting and ending.
type packedSets struct {
	n, bands int
	words    [][2]uint64
}

func (s *packedSets) reset(r *run, n, bands int) {
	*s = packedSets{n, bands, resize(r, s.words, n*bands)}
}

func (s *packedSets) band(b int) [][2]uint64 { return s.words[b*s.n : (b+1)*s.n] }

// countWith counts what each set from the first on has in common with set i of some others, for as many as there are counts.
func (s *packedSets) countWith(counts []int32, first int, others *packedSets, i int) {
	clear(counts)
	for b := range s.bands {
		addCommonBits(counts, s.band(b)[first:], others.band(b)[i][0], others.band(b)[i][1])
	}
}

// addCommonBits is not inlined, like firstAssociated, so that its loop keeps its values in registers.
//
//go:noinline
func addCommonBits(counts []int32, sets [][2]uint64, x, y uint64) {
	sets = sets[:len(counts)]
	for j := range counts {
		counts[j] += int32(bits.OnesCount64(sets[j][0]&x) + bits.OnesCount64(sets[j][1]&y))
	}
}

// A stratum is the objects that meet a first condition, its members, as one worker holds them.
type stratum struct {
	*pairScreen
	work    meter
	members []int32
	block   [wordBits]uint64 // scratch space
	all     packedSets       // as in the rows, over the members alone
	sizes   []int32          // of each split, the larger side that is a condition or a conclusion

	// The partners are the splits that may be the second condition. The counts are with the split that they are tried with.
	partners         []int32
	packed           packedSets
	both, withKnown  []int32 // for each partner, in common with the split, and with its known objects
	own, knownToBoth []int32 // the same for each set of known objects
	shares           []partnerShare
	expected         []ownShare
}

// A partnerShare is the share q of the objects that count which have a partner, and q(1−q).
type partnerShare struct {
	share, variance float64
	known           int32
}

// An ownShare is how many of the n objects that count have a split, and the χ² that is needed times own(n−own)/n.
type ownShare struct{ own, spread float64 }

// pack fills in all and sizes for some objects.
func (w *stratum) pack(objects []uint64) {
	w.members = appendBits(resize(w.r, w.members, countBits(objects))[:0], objects)
	n := len(w.splits) + len(w.known)
	w.all.reset(w.r, n, (wordsFor(len(w.members))+1)/2)
	for word := range 2 * w.all.bands {
		w.work.spend(n)
		members, band := w.members[min(word*wordBits, len(w.members)):], w.all.band(word/2)
		for first := 0; first < n; first += wordBits {
			block := &w.block
			clear(block[:])
			for at, g := range members[:min(len(members), wordBits)] {
				block[at] = w.rows[g][first/wordBits]
			}
			long.transposeBlock(block)
			for at, x := range block[:min(n-first, wordBits)] {
				band[first+at][word%2] = x
			}
		}
	}
	w.sizes = resize(w.r, w.sizes, n)
	clear(w.sizes)
	for b := range w.all.bands {
		addCommonBits(w.sizes, w.all.band(b), math.MaxUint64, math.MaxUint64)
	}
	for i, s := range w.splits {
		if len(s.conditions[1])+len(s.conclusions[1]) > 0 {
			w.sizes[i] = max(w.sizes[i], w.sizes[len(w.splits)+int(s.known)]-w.sizes[i])
		}
	}
}

// keepPartners drops the partners that are too small for a least support, and packs the rest. It reports whether it dropped any.
func (w *stratum) keepPartners(least int32) bool {
	w.partners = slices.DeleteFunc(w.partners, func(y int32) bool { return w.sizes[y] < least })
	if len(w.partners) == w.packed.n {
		return false
	}
	w.packed.reset(w.r, len(w.partners), w.all.bands)
	for b := range w.all.bands {
		from, to := w.all.band(b), w.packed.band(b)
		for at, y := range w.partners {
			to[at] = from[y]
		}
	}
	w.both, w.withKnown, w.shares = resize(w.r, w.both, w.packed.n), resize(w.r, w.withKnown, w.packed.n), resize(w.r, w.shares, w.packed.n)
	return true
}

// screen is steps 1 and 2 for a side of split a. A pair of conditions is found from the earlier one, and a pair of
// splits that can swap their roles from the earlier too, which has the lower least support.
func (w *stratum) screen(a int32, side int) {
	if len(w.splits[a].conditions[side]) == 0 || countBits(w.splits[a].sides[side]) < int(w.splits[0].least) {
		return
	}
	w.pack(w.splits[a].sides[side])
	w.partners, w.packed.n = w.partners[:0], -1
	for y := a + 1; int(y) < len(w.splits); y++ {
		if w.splits[y].isCondition() {
			w.partners = append(w.partners, y)
		}
	}
	w.own, w.knownToBoth, w.expected = resize(w.r, w.own, len(w.known)), resize(w.r, w.knownToBoth, len(w.known)), resize(w.r, w.expected, len(w.known))
	leastChiSquare := max(-w.laxest-math.Log(float64(len(w.members)))-rounding, 0)
	least, known := int32(-1), int32(-1) // what the partners, and their shares, were made for
	for x, s := range w.splits {
		if w.sizes[x] < s.least || x == int(a) {
			continue
		}
		if s.least != least && w.keepPartners(s.least) {
			known = -1
		}
		first := 0
		if s.isCondition() {
			first, _ = slices.BinarySearch(w.partners, int32(x+1))
		}
		if s.known != known {
			w.findShares(s.known)
		}
		least, known = s.least, s.known
		w.work.spend((len(w.partners) - first + len(w.known)) * w.all.bands)
		w.all.countWith(w.own, len(w.splits), &w.all, x)
		for k, own := range w.own {
			n := float64(w.knownToBoth[k])
			w.expected[k] = ownShare{float64(own), leastChiSquare * float64(own) * (n - float64(own)) / max(n, 1)}
		}
		w.packed.countWith(w.both[first:], first, &w.all, x)
		leastBoth := least
		if w.hasOpposites { // then the count of both is not the only support
			leastBoth = 0
		}
		for at := first; ; at++ {
			at += firstAssociated(w.both[at:], leastBoth, w.shares[at:], w.expected)
			if at == len(w.partners) {
				break
			}
			y := w.splits[w.partners[at]]
			t := contingency{w.own[y.known], w.both[at], w.knownToBoth[y.known], w.withKnown[at]}
			w.test(w.splits[a], side, s, y, t)
			w.test(w.splits[a], side, y, s, t.mirrored())
		}
	}
}

// findShares fills in the shares of the partners among some known objects.
func (w *stratum) findShares(known int32) {
	w.work.spend(len(w.partners) * w.all.bands)
	w.all.countWith(w.knownToBoth, len(w.splits), &w.all, len(w.splits)+int(known))
	w.packed.countWith(w.withKnown, 0, &w.all, len(w.splits)+int(known))
	for at, y := range w.partners {
		k := w.splits[y].known
		share := float64(w.withKnown[at]) / float64(max(w.knownToBoth[k], 1))
		w.shares[at] = partnerShare{share, share * (1 - share), k}
	}
}

// firstAssociated returns the place of the first count, from a least one on, whose χ² is high enough, or their number.
//
//go:noinline
func firstAssociated(both []int32, least int32, partners []partnerShare, expected []ownShare) int {
	partners = partners[:len(both)]
	for at, count := range both {
		if count < least {
			continue
		}
		partner := &partners[at]
		own := &expected[partner.known]
		if excess := float64(count) - own.own*partner.share; excess*excess > own.spread*partner.variance {
			return at
		}
	}
	return len(both)
}

// test is step 3 for the rules from a side of one split and either side of a second to either side of a third.
// It takes the table of the first sides of those two, among the members.
func (w *stratum) test(first *split, side int, second, third *split, table contingency) {
	for sides := range 4 {
		secondSide, thirdSide, t := sides/2, sides%2, table
		if secondSide == 1 {
			t.covered, t.support = t.all-t.covered, t.allSupport-t.support
		}
		if thirdSide == 1 {
			t.support, t.allSupport = t.covered-t.support, t.all-t.allSupport
		}
		// The test of the first condition has the same cells for the objects that meet both.
		firstPasses := func(cutoff float64) bool {
			w.work.spend(len(first.sides[0]))
			t := contingency{covered: t.covered, support: t.support}
			known, has, knownToThird := w.known[first.known], third.sides[thirdSide], w.known[third.known]
			for word, x := range second.sides[secondSide] {
				t.all += int32(bits.OnesCount64(x & known[word] & knownToThird[word]))
				t.allSupport += int32(bits.OnesCount64(x & known[word] & has[word]))
			}
			return w.fisher.logP(t, cutoff) <= cutoff
		}
		for _, c := range third.conclusions[thirdSide] {
			as, bs, cutoff := first.conditions[side], second.conditions[secondSide], w.cutoffs[c]+rounding
			isNews := func(b int32) bool { return !w.allows(b, c) }
			isFree := func(b int32) bool { return !w.isBarred(&w.conclusions[c], b) }
			if slices.ContainsFunc(as, isFree) && slices.ContainsFunc(bs, isFree) && (slices.ContainsFunc(as, isNews) || slices.ContainsFunc(bs, isNews)) &&
				w.fisher.logP(t, cutoff) <= cutoff && firstPasses(cutoff) {
				for _, b := range slices.Concat(as, bs) {
					word, mask := w.place(b, c)
					word.Or(mask)
				}
			}
		}
	}
}
