package fca

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
)

// This file finds the best rules among the candidates that findings.go makes, exactly as if it tested each.
//
//  1. Test every rule with one condition. For each conclusion, one pass counts its objects in all conditions.
//  2. Those rules show how good a finding must be to make the list. Look for longer premises that are as good,
//     depth first. Each condition of a premise must pass a test among the objects that meet the others. If n
//     objects meet some conditions, and s of these have the conclusion, no such test can give a p below
//     1/C(n, s). So most premises need not be extended (after Hämäläinen's Kingfisher). On a wide, dense
//     table that bound is too weak, and a pairScreen first rules out most conditions for each conclusion.
//  3. If too few rules pass, and the input is small, search again on shuffled data, to see how good the best
//     rule of pure chance is (Westfall and Young). Then repeat steps 1 and 2 with that as the limit.
//
// The search counts rows, and a row may stand for many objects that meet the same conditions. So a set of objects
// is a number for each row, which is kept in binary: plane i has the rows whose number has bit i. Where each row
// is one object there is one plane, and it is the set itself.

// A contingency is the table of a rule.
type contingency struct {
	covered, support int32 // the objects that meet the premise, and those of them that have the conclusion
	all, allSupport  int32 // likewise for all objects that count
}

func (t contingency) confidence() float64 { return float64(t.support) / float64(t.covered) }

// mirrored returns the table of the rule with premise and conclusion swapped.
func (t contingency) mirrored() contingency {
	return contingency{t.allSupport, t.support, t.all, t.covered}
}

// A testedRule is a candidate that has passed its tests.
type testedRule struct {
	premise    []int32 // ascending
	conclusion int32
	table      contingency
	logP       float64 // of that table
	weakest    float64 // the largest logP of all its tests, with which it counts
}

func compareRules(a, b testedRule) int {
	return cmp.Or(cmp.Compare(a.weakest, b.weakest), len(a.premise)-len(b.premise), slices.Compare(a.premise, b.premise), cmp.Compare(a.conclusion, b.conclusion))
}

// A fisherTest holds ln k! for the small k.
type fisherTest []float64

func newFisherTest(objects int) fisherTest {
	const mostTabled = 1 << 15 // a larger table costs more to fill, and to read, than it saves
	f := make(fisherTest, min(objects+1, mostTabled))
	for k := range f {
		f[k], _ = math.Lgamma(float64(k) + 1)
	}
	return f
}

func (f fisherTest) logFactorial(k int32) float64 {
	if int(k) < len(f) {
		return f[k]
	}
	value, _ := math.Lgamma(float64(k) + 1)
	return value
}

func (f fisherTest) logChoose(n, k int32) float64 {
	return f.logFactorial(n) - f.logFactorial(k) - f.logFactorial(n-k)
}

// logP returns the logarithm of the one-sided p of Fisher's exact test. To save time it returns 0 where the
// conclusion is no more common under the premise, and may do so where the result would be above a cutoff.
func (f fisherTest) logP(t contingency, cutoff float64) float64 {
	both, onlyPremise, onlyConclusion := t.support, t.covered-t.support, t.allSupport-t.support
	neither := t.all - t.covered - onlyConclusion
	if int64(both)*int64(neither) <= int64(onlyPremise)*int64(onlyConclusion) {
		return 0
	}
	// p is at least the chance that some given objects, as many as have both, all meet the premise. That is above all^-both.
	if -float64(both)*math.Ln2*float64(bits.Len32(uint32(t.all))) > cutoff {
		return 0
	}
	// Tables that differ only by a swap of roles have the same p. One order of the cells gives them the same rounding too.
	a, d := min(both, neither), max(both, neither)
	b, c := min(onlyPremise, onlyConclusion), max(onlyPremise, onlyConclusion)
	point := f.logChoose(a+b, a) + f.logChoose(c+d, c) - f.logChoose(t.all, a+c)
	if point > cutoff {
		return 0
	}
	// Add the more extreme tables, each as a multiple of this one. They fall faster than geometrically.
	const negligible = 1e-17
	sum := 1.0
	for term := 1.0; b > 0 && term > negligible; a, b, c, d = a+1, b-1, c-1, d+1 {
		term *= float64(b) * float64(c) / (float64(a+1) * float64(d+1))
		sum += term
	}
	return min(point+math.Log(sum), 0)
}

// leastSupport returns a support below which no rule has a ln p up to a cutoff, if at most so many objects count and
// at least so many of them have the conclusion. Its p is at least the chance that all who support it have that.
func (f fisherTest) leastSupport(all, having int32, cutoff float64) int32 {
	return int32(sort.Search(int(having)+1, func(support int) bool {
		return f.logChoose(having, int32(support))-f.logChoose(all, int32(support)) <= cutoff+rounding
	}))
}

// A ruleSearch is a search of a ruleSpace.
//
// The value of a rule is the logarithm of its p, times the number of candidates of its size, times the number of
// sizes. By Bonferroni's inequality, chance gives a rule whose value is below ln α at most α of the time.
type ruleSearch struct {
	*ruleSpace
	r        *run
	question Question
	fisher   fisherTest
	topics   []int // where the conclusions of each topic start, and the last ends

	candidates []float64 // for each size of premise, from 0
	cost       []float64 // for each size, what the value adds to ln p
	limit      float64   // the largest value of a finding
	chance     []float64 // the best value in each shuffled round, ascending; nil if there were none
}

func newRuleSearch(r *run, space *ruleSpace, q Question, objects int) *ruleSearch {
	s := &ruleSearch{ruleSpace: space, r: r, question: q, fisher: newFisherTest(objects), limit: math.Log(q.Alpha)}
	for c := range space.conclusions {
		if c == 0 || space.conclusions[c].topic != space.conclusions[c-1].topic {
			s.topics = append(s.topics, c)
		}
	}
	s.topics = append(s.topics, len(space.conclusions))
	s.candidates = space.countCandidates(min(q.MaxPremise, len(space.conditions)))
	for _, n := range s.candidates {
		s.cost = append(s.cost, math.Log(n)+math.Log(float64(s.maxSize())))
	}
	return s
}

func (s *ruleSearch) maxSize() int { return len(s.candidates) - 1 }

func (s *ruleSpace) isBarred(c *conclusion, condition int32) bool {
	column := s.conditions[condition].column
	return column == c.column || len(s.barred) > 0 && s.barred[c.column].has(column)
}

// countCandidates returns the number of candidates with each size of premise, from 0 to the largest that occurs.
//
// The premises of size k are counted by the coefficient of xᵏ in a product: of 1+nx for each column with n
// exclusive conditions, and of 1+x for each other condition. Barring a column divides its factors out again.
func (s *ruleSpace) countCandidates(maxSize int) []float64 {
	factors := map[int32][]float64{} // the n of each, by column
	for _, c := range s.conditions {
		if own := factors[c.column]; c.isExclusive && own != nil {
			own[0]++
		} else {
			factors[c.column] = append(own, 1)
		}
	}
	all := make([]float64, maxSize+1)
	all[0] = 1
	for _, column := range slices.Sorted(maps.Keys(factors)) {
		for _, n := range factors[column] {
			for k := maxSize; k > 0; k-- {
				all[k] += n * all[k-1]
			}
		}
	}
	candidates, allowed := make([]float64, maxSize+1), make([]float64, maxSize+1)
	for at, c := range s.conclusions {
		if at == 0 || c.column != s.conclusions[at-1].column {
			copy(allowed, all)
			for _, column := range s.barred[c.column].Union(NewSet(int(c.column))).members() {
				for _, n := range factors[column] {
					for k := 1; k <= maxSize; k++ {
						allowed[k] -= n * allowed[k-1]
					}
				}
			}
		}
		for k := 1; k <= maxSize; k++ {
			candidates[k] += allowed[k]
		}
	}
	for len(candidates) > 1 && candidates[len(candidates)-1] < 1 {
		candidates = candidates[:len(candidates)-1]
	}
	return candidates
}

// run returns the findings, in their order.
func (s *ruleSearch) run() []testedRule {
	if s.maxSize() == 0 {
		return nil
	}
	found := s.bestRules()
	if rounds := s.affordableRounds(); len(found) < s.question.Top && rounds > 0 {
		s.chance = s.shuffle(rounds)
		// A rule passes if it is better than all but so many rounds, itself counted as one.
		allowed := int(s.question.Alpha*float64(rounds+1)+rounding) - 1
		if limit := s.chance[min(allowed, rounds-1)] - rounding; limit > s.limit {
			s.limit = limit
			found = s.bestRules()
		}
	}
	return found
}

// rounding is more than the error of any sum of logarithms here.
const rounding = 1e-6

// adjusted returns how likely chance is to give a rule as good as this one, among all candidates.
func (s *ruleSearch) adjusted(rule testedRule) float64 {
	value := rule.weakest + s.cost[len(rule.premise)]
	asGood := sort.SearchFloat64s(s.chance, value+rounding)
	return min(math.Exp(value), float64(1+asGood)/float64(1+len(s.chance)))
}

// bestRules is steps 1 and 2.
func (s *ruleSearch) bestRules() []testedRule {
	byTopic := make([][]testedRule, len(s.topics)-1)
	// Until the list is full, any finding can be on it.
	last := listPlace{round: s.question.Top - 1, weakest: math.Inf(1)}
	sets := newCountedSets(s.r, s.sets)
	var pairable *pairScreen
	search := func(stage string, leastSize, mostSize int) {
		s.r.each(stage, len(byTopic), 1, func() func(int) {
			f := s.newFinder(s.r, sets)
			f.leastSize, f.mostSize, f.last, f.pairable = leastSize, mostSize, last, pairable
			return func(t int) { byTopic[t] = f.searchTopic(t, byTopic[t]) }
		})
	}
	search("testing conditions", 1, 1)
	if s.maxSize() > 1 {
		if list, end := inRounds(byTopic, s.question.Top); len(list) == s.question.Top {
			last = end
		}
		if s.isWorthScreening(sets.columns) {
			cutoffs := allocate[float64](s.r, len(s.conclusions))
			for t, best := range byTopic {
				for c := s.topics[t]; c < s.topics[t+1]; c++ {
					cutoffs[c] = min(last.bound(best), s.limit-s.cost[2])
				}
			}
			pairable = s.screenPairs(sets.columns, cutoffs)
		}
		search("testing longer premises", 2, s.maxSize())
	}
	list, _ := inRounds(byTopic, s.question.Top)
	return list
}

// A listPlace is where a rule stands in the list: its round is its rank, from 0, among those of its topic.
type listPlace struct {
	round   int
	weakest float64
}

// bound returns how good a rule must be to get an earlier round than this place, or to come before it in its round,
// given the best rules of its topic.
func (last listPlace) bound(best []testedRule) float64 {
	inRound := func(round int) float64 {
		if round < len(best) {
			return best[round].weakest
		}
		return math.Inf(1)
	}
	bound := min(last.weakest, inRound(last.round))
	if last.round > 0 {
		bound = max(bound, inRound(last.round-1))
	}
	return bound
}

// inRounds lists the best rule of each topic, then the second best of each, and so on, up to some number.
func inRounds(byTopic [][]testedRule, top int) (list []testedRule, last listPlace) {
	for round := 0; len(list) < top; round++ {
		first := len(list)
		for _, rules := range byTopic {
			if round < len(rules) {
				list = append(list, rules[round])
			}
		}
		if len(list) == first {
			break
		}
		slices.SortFunc(list[first:], compareRules)
		list = list[:min(len(list), top)]
		last = listPlace{round, list[len(list)-1].weakest}
	}
	return list, last
}

// affordableRounds returns how many shuffled rounds the size of the input allows, or 0 if that is too few to be of use.
// The work of all is bounded, to some tenths of a second.
func (s *ruleSearch) affordableRounds() int {
	const wordsPerTest = 16     // what a test costs apart from counting
	const fewestBetter = 5      // rounds that a finding need not beat; with fewer, the limit is too rough
	const mostRounds = 1000 - 1 // with the real data they make a round number, which α divides evenly
	const wordsPerObject = 25   // what it costs to shuffle one
	work := wordsPerObject * float64(s.sets.height())
	for _, n := range s.candidates {
		work += n * float64(wordsFor(s.sets.height())+wordsPerTest)
	}
	for _, rounds := range []int{mostRounds, 400 - 1, 200 - 1, 100 - 1} {
		if !s.merged && work*float64(rounds) <= shuffleBudget && s.question.Alpha*float64(rounds+1) >= fewestBetter {
			return rounds
		}
	}
	return 0
}

// shuffle returns the best value in each of some rounds, ascending. A round gives each object the conditions of
// another, which keeps all that the conditions have to do with each other, and likewise the conclusions.
func (s *ruleSearch) shuffle(rounds int) []float64 {
	best, rows := make([]float64, rounds), s.sets.rows(s.r)
	s.r.each("shuffling", rounds, 1, func() func(int) {
		return func(round int) {
			r, shuffled := s.r.temporary(), slices.Clone(rows)
			rng := rand.New(rand.NewPCG(uint64(round), 0)) // the same on every run, and for any number of workers
			rng.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			f := s.newFinder(r, newCountedSets(r, incidenceOfRows(shuffled, s.sets.width())))
			f.leastSize, f.mostSize, f.wantsOnlyValue = 1, s.maxSize(), true
			f.limit, f.bound = s.cost[1], math.Inf(1) // the value of a rule with p = 1
			for c := range s.conclusions {
				f.searchConclusion(int32(c))
			}
			best[round] = f.limit
		}
	})
	slices.Sort(best)
	return best
}

// A ruleFinder is one worker of a ruleSearch.
type ruleFinder struct {
	*ruleSearch
	r                   *run
	countedSets             // those of the search, or shuffled
	meanRow             int // the mean number of sets that have a row
	leastSize, mostSize int
	limit               float64
	wantsOnlyValue      bool        // in a shuffled round: keep no rule, but lower limit to the best value
	last                listPlace   // that of the last finding so far; no later place is of use
	pairable            *pairScreen // nil if there is none

	best  []testedRule // of the present topic, sorted, with one for each set of the premise's topics
	bound float64      // the largest ln p with which a rule of this topic can be of use

	current    int32 // the conclusion
	least      int32 // the least support of a rule with it that is of use
	premise    []int32
	has, known weightedSet // the objects that have the conclusion, and those for which it is known
	levels     []premiseLevel
	knownID    int32     // of the conclusion that known, and the next field, were made for
	knownPairs [][]int32 // for each condition, premiseLevel.known after it alone; nil until it is needed
	scratch    []uint64
	everySet   []int32
}

// countedSets are the sets of a ruleSpace in the forms in which they are counted.
type countedSets struct {
	incidence
	columns matrix
	rows    func() *lists // only sparse data needs them
}

func newCountedSets(r *run, sets incidence) countedSets {
	return countedSets{sets, sets.columns(r), sync.OnceValue(func() *lists { return new(sets.rowLists(r)) })}
}

// A weightedSet is planes as bit vectors, with their number of objects.
type weightedSet struct {
	planes [][]uint64
	total  int32
}

// A premiseLevel is what is known of the first so many conditions of the premise, the prefix.
type premiseLevel struct {
	// For each set in among, the number of objects in it that meet the prefix and have the conclusion,
	// and the number for which the conclusion is known.
	has, known []int32
	among      []int32 // the conditions that may come next, ascending, and then the sets of known rows
	ownKnown   []int32 // the memory of known, unless that is one of knownPairs
	extendable []int32
}

func (s *ruleSearch) newFinder(r *run, sets countedSets) *ruleFinder {
	f := &ruleFinder{ruleSearch: s, r: r, countedSets: sets, limit: s.limit, knownID: -1,
		levels: make([]premiseLevel, s.maxSize()), scratch: allocate[uint64](r, wordsFor(sets.height())), everySet: sequence(0, sets.width())}
	f.meanRow = int(f.columns.crosses()/int64(max(sets.height(), 1))) + 1
	for d := range f.levels {
		f.levels[d].has, f.levels[d].ownKnown = allocate[int32](r, sets.width()), allocate[int32](r, sets.width())
	}
	f.levels[0].among, f.levels[0].known = f.everySet, f.levels[0].ownKnown
	const mostCached = 2048 // conditions; the cache grows with their square
	if len(s.conditions) <= mostCached {
		f.knownPairs = make([][]int32, len(s.conditions))
	}
	return f
}

// searchTopic returns the best rules of a topic, given those found before.
func (f *ruleFinder) searchTopic(topic int, before []testedRule) []testedRule {
	f.best = before
	f.bound = f.last.bound(f.best)
	for c := f.topics[topic]; c < f.topics[topic+1]; c++ {
		f.searchConclusion(int32(c))
	}
	if f.mostSize == 1 {
		f.chooseSingles()
	}
	f.r.reserve(bytesOf(f.best) - bytesOf(before))
	return f.best
}

// cutoff returns the largest ln p that is of use for a premise of some size.
func (f *ruleFinder) cutoff(size int) float64 { return min(f.bound, f.limit-f.cost[size]) }

// mayPass reports whether a premise of some size or more can be of use, if one of its tests is among so many
// objects, of which so many have the conclusion.
func (f *ruleFinder) mayPass(size int, known, has int32) bool {
	return int(has) >= f.question.MinSupport && has < known &&
		-f.fisher.logChoose(known, has) <= min(f.bound, f.limit-slices.Min(f.cost[size:]))+rounding
}

func (f *ruleFinder) searchConclusion(c int32) {
	f.r.check()
	conclusion := &f.conclusions[c]
	f.current = c
	if conclusion.knownID != f.knownID {
		f.knownID = conclusion.knownID
		f.load(&f.known, conclusion.known)
		f.countAll(f.levels[0].known, &f.known, nil, f.everySet)
		for at := range f.knownPairs {
			f.knownPairs[at] = f.knownPairs[at][:0]
		}
	}
	if f.mayPass(f.leastSize, f.known.total, countWeighted(conclusion.has)) {
		f.load(&f.has, conclusion.has)
		f.countAll(f.levels[0].has, &f.has, nil, f.everySet)
		having := f.has.total // the fewest of these for which one condition is known
		for _, k := range f.knownSets() {
			having = min(having, f.levels[0].has[k])
		}
		having = surelyLeft(f.has.total, having, f.mostSize)
		laxest := min(f.bound, f.limit-slices.Min(f.cost[f.leastSize:]))
		f.least = max(f.fisher.leastSupport(f.known.total, having, laxest), int32(min(f.question.MinSupport, maxIndex)))
		f.extend(f.known.total, f.has.total)
	}
}

// surelyLeft returns how many of some objects count for any premise of a size, if so many do for any one condition.
func surelyLeft(objects, leftByOne int32, size int) int32 {
	return int32(max(int64(objects)-int64(size)*int64(objects-leftByOne), 0))
}

func countWeighted(planes matrix) (n int32) {
	for i, plane := range planes {
		n += plane.size << i
	}
	return n
}

func (f *ruleFinder) load(to *weightedSet, planes matrix) {
	to.planes, to.total = resize(f.r, to.planes, len(planes)), countWeighted(planes)
	for i, plane := range planes {
		to.planes[i] = resize(f.r, to.planes[i], len(f.scratch))
		clear(to.planes[i])
		plane.addTo(to.planes[i])
	}
}

// extend tests the premise with each condition that may come next, and then extends those that are worth it. So many
// objects meet the premise and count for the conclusion, and so many of these have it. Its level has been counted.
func (f *ruleFinder) extend(known, has int32) {
	size := len(f.premise) + 1
	level, conclusion := &f.levels[size-1], &f.conclusions[f.current]
	next := level.among[:len(level.among)-len(f.knownSets())]
	level.extendable = level.extendable[:0]
	for _, b := range next {
		if level.has[b] < f.least || !f.pairable.allows(b, f.current) || f.isBarred(conclusion, b) {
			continue
		}
		if size >= f.leastSize {
			// The test of b among the objects that meet the rest needs no more counting, and nearly always fails.
			t := contingency{level.known[b], level.has[b], known, has}
			if k := f.conditions[b].known; k != alwaysKnown {
				t.all, t.allSupport = level.known[k], level.has[k]
			}
			if cutoff := f.cutoff(size); f.fisher.logP(t, cutoff) <= min(cutoff, -rounding) {
				f.test(b)
			}
		}
		if size < f.mostSize && f.mayPass(size+1, level.known[b], level.has[b]) {
			level.extendable = append(level.extendable, b)
		}
	}
	for at, a := range level.extendable {
		rest := level.extendable[at+1:]
		for f.conditions[a].isExclusive && len(rest) > 0 && f.conditions[rest[0]].column == f.conditions[a].column {
			rest = rest[1:]
		}
		if len(rest) > 0 && f.mayPass(size+1, level.known[a], level.has[a]) { // the bound may have fallen since
			f.r.check()
			f.premise = append(f.premise, a)
			f.countLevel(rest)
			f.extend(level.known[a], level.has[a])
			f.premise = f.premise[:size-1]
		}
	}
}

func (f *ruleFinder) knownSets() []int32 { return f.everySet[len(f.conditions):] }

// countLevel fills in the level of the whole premise, given the conditions that may come next.
func (f *ruleFinder) countLevel(next []int32) {
	level := &f.levels[len(f.premise)]
	level.among = append(append(level.among[:0], next...), f.knownSets()...)
	f.countAll(level.has, &f.has, f.premise, level.among)
	if len(f.premise) > 1 || f.knownPairs == nil {
		level.known = level.ownKnown
		f.countAll(level.known, &f.known, f.premise, level.among)
		return
	}
	// Many conclusions are known for the same objects, and so share these counts.
	first := f.premise[0]
	if len(f.knownPairs[first]) == 0 {
		f.knownPairs[first] = resize(f.r, f.knownPairs[first], len(f.everySet))
		f.countAll(f.knownPairs[first], &f.known, f.premise, f.everySet[first+1:])
	}
	level.known = f.knownPairs[first]
}

// restricted returns the rows of a plane that are in some sets. They last until the next call.
func (f *ruleFinder) restricted(plane []uint64, within []int32) []uint64 {
	for _, set := range within {
		f.columns[set].intersectWords(f.scratch, plane)
		plane = f.scratch
	}
	return plane
}

// countAll counts, for each set among some, the objects of a weightedSet that are in it and within some others.
// It may overwrite the other counts.
func (f *ruleFinder) countAll(counts []int32, objects *weightedSet, within, among []int32) {
	clear(counts)
	for i, plane := range objects.planes {
		plane = f.restricted(plane, within)
		// Go through the rows of the plane if they are few and short, and otherwise through the sets, 64 rows at a time.
		const wordsPerCross = 3
		if len(plane) > wordsPerCross*f.meanRow && wordsPerCross*f.meanRow*countBits(plane) < len(among)*len(plane) {
			addRows(counts, f.rows(), plane, 1<<i)
			continue
		}
		for _, set := range among {
			counts[set] += int32(f.columns[set].countIn(plane)) << i
		}
	}
}

// addRows adds a weight to the count of each member of some rows.
func addRows(counts []int32, rows *lists, chosen []uint64, weight int32) {
	for w, x := range chosen {
		for ; x != 0; x &= x - 1 {
			for _, set := range rows.at(int(lowBit(w, x))) {
				counts[set] += weight
			}
		}
	}
}

// count returns the number of objects that are in some sets and count for the conclusion, and how many of these
// have it. It looks them up if the sets are a prefix of the premise, and one more.
func (f *ruleFinder) count(sets []int32) (known, has int32) {
	if len(sets) == 0 {
		return f.known.total, f.has.total
	}
	slices.Sort(sets) // like the premise, and with the sets of known rows last
	sets = slices.Compact(sets)
	if d := len(sets) - 1; d <= len(f.premise) && slices.Equal(sets[:d], f.premise[:d]) {
		return f.levels[d].known[sets[d]], f.levels[d].has[sets[d]]
	}
	countOf := func(objects *weightedSet) (n int32) {
		for i, plane := range objects.planes {
			n += int32(f.columns[sets[0]].countIn(f.restricted(plane, sets[1:]))) << i
		}
		return n
	}
	return countOf(&f.known), countOf(&f.has)
}

// table returns the table for some conditions of a premise, among the objects that meet some others. Both are given
// by a bit for each place in the premise.
func (f *ruleFinder) table(premise []int32, tested, given uint) (t contingency) {
	var meeting, counting []int32
	var room [2][maxPremise]int32
	meeting, counting = room[0][:0], room[1][:0]
	for at, c := range premise {
		if given>>at&1 == 1 {
			meeting, counting = append(meeting, c), append(counting, c)
		} else if tested>>at&1 == 1 {
			meeting = append(meeting, c)
			if known := f.conditions[c].known; known != alwaysKnown {
				counting = append(counting, known)
			}
		}
	}
	t.covered, t.support = f.count(meeting)
	t.all, t.allSupport = f.count(counting)
	return t
}

// test puts the premise with one more condition through all its tests, and keeps the rule if it passes.
func (f *ruleFinder) test(last int32) {
	var room [maxPremise]int32
	premise := append(append(room[:0], f.premise...), last)
	whole, cutoff := uint(1)<<len(premise)-1, f.cutoff(len(premise))
	rule := testedRule{conclusion: f.current, table: f.table(premise, whole, 0)}
	rule.logP = f.fisher.logP(rule.table, cutoff)
	rule.weakest = rule.logP
	for at := 0; at < len(premise) && len(premise) > 1 && rule.weakest <= cutoff; at++ {
		rule.weakest = max(rule.weakest, f.fisher.logP(f.table(premise, 1<<at, whole&^(1<<at)), cutoff))
	}
	if rule.weakest > cutoff || int(rule.table.support) < f.question.MinSupport {
		return
	}
	for part := uint(1); part < whole; part++ {
		if f.fisher.logP(f.table(premise, part, 0), rule.logP) <= rule.logP {
			return
		}
	}
	isConfident := rule.table.confidence() >= f.question.MinConfidence
	switch {
	case f.wantsOnlyValue:
		if isConfident {
			f.limit = rule.weakest + f.cost[len(premise)]
		}
	case len(premise) == 1: // its mirror image may matter even if it is not confident itself
		rule.premise = f.everySet[last : last+1 : last+1]
		f.best = append(f.best, rule)
	case isConfident:
		rule.premise = slices.Clone(premise)
		f.keep(rule)
	}
}

// keep adds a rule to the best, unless one with the same topics is better.
func (f *ruleFinder) keep(rule testedRule) {
	rival := slices.IndexFunc(f.best, func(other testedRule) bool {
		return slices.EqualFunc(rule.premise, other.premise, func(a, b int32) bool { return f.conditions[a].topic == f.conditions[b].topic })
	})
	if rival >= 0 && compareRules(f.best[rival], rule) < 0 {
		return
	}
	if rival >= 0 {
		f.best = slices.Delete(f.best, rival, rival+1)
	}
	at, _ := slices.BinarySearchFunc(f.best, rule, compareRules)
	f.best = slices.Insert(f.best, at, rule)
	f.best = f.best[:min(len(f.best), f.last.round+1)]
	f.bound = f.last.bound(f.best)
}

// chooseSingles reduces all rules with one condition that have passed to the best for each topic of a condition.
//
// A rule a → b and its mirror image b → a have the same p, so only one of two topics keeps the rule between them:
// that whose best rule is the more confident. Both come to the same verdict, each from its own tables.
func (f *ruleFinder) chooseSingles() {
	topicOf := func(rule testedRule) int32 { return f.conditions[rule.premise[0]].topic }
	slices.SortFunc(f.best, func(a, b testedRule) int { return cmp.Or(cmp.Compare(topicOf(a), topicOf(b)), compareRules(a, b)) })
	var chosen []testedRule
	for rest := f.best; len(rest) > 0; {
		var best, mirror *testedRule
		for topic := topicOf(rest[0]); len(rest) > 0 && topicOf(rest[0]) == topic; rest = rest[1:] {
			rule := &rest[0]
			if best == nil && rule.table.confidence() >= f.question.MinConfidence {
				best = rule
			}
			premise := f.conclusions[rule.conclusion].asCondition
			if premise < 0 || !f.conditions[rule.premise[0]].isConclusion || rule.table.mirrored().confidence() < f.question.MinConfidence {
				continue
			}
			// Conditions and conclusions come in the same order, so the one's number can stand for the other's.
			image := testedRule{premise: f.everySet[premise : premise+1], conclusion: rule.premise[0], table: rule.table.mirrored(), weakest: rule.weakest}
			if mirror == nil || compareRules(image, *mirror) < 0 {
				mirror = new(image)
			}
		}
		if best != nil && (mirror == nil || compareMirrors(*best, *mirror) < 0) {
			chosen = append(chosen, *best)
		}
	}
	slices.SortFunc(chosen, compareRules)
	f.best = slices.Clone(chosen[:min(len(chosen), f.question.Top)])
}

func compareMirrors(a, b testedRule) int {
	return cmp.Or(cmp.Compare(a.weakest, b.weakest), cmp.Compare(b.table.confidence(), a.table.confidence()), cmp.Compare(a.premise[0], b.premise[0]))
}
