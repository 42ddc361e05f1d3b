package fca

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// smallNaive returns a context whose sets of attributes can all be tried.
func smallNaive(rng *rand.Rand) naive {
	k := randomNaive(rng, randomSize(rng, 130), rng.IntN(9))
	if rng.IntN(2) == 0 {
		k = tabulate(len(k.rows)%20, k.width, func(int, int) bool { return rng.IntN(2) == 0 })
	}
	return k
}

// directRule returns a set with all that it implies and no proper subset does.
func (k naive) directRule(set []int) Rule {
	conclusion := NewSet(k.closure(set)...).Difference(NewSet(set...))
	for at := range set {
		conclusion = conclusion.Difference(NewSet(k.closure(slices.Delete(slices.Clone(set), at, at+1))...))
	}
	return Rule{NewSet(set...), conclusion, len(k.extent(set)), 1}
}

func TestDirectBasisAgreesWithOracle(t *testing.T) {
	forSeeds(t, 600, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceBasisPaths(t, rng, opts)
		k, minSupport := smallNaive(rng), oneOf(rng, -1, 0, 0, 1, 2, 3, 10)
		var want []Rule
		for _, set := range subsets(k.intent(nil)) {
			if rule := k.directRule(set); rule.Conclusion.Len() > 0 && rule.Support >= minSupport {
				want = append(want, rule)
			}
		}
		require.Equal(t, naiveOrder(want), naiveOrder(must(collect(k.context().DirectBasis(t.Context(), minSupport, opts)))))
	})
}

// With too many attributes for the oracle, each rule must be right, and one pass must close any set.
func TestDirectBasisAcrossWordEdges(t *testing.T) {
	forSeeds(t, 20, func(t *testing.T, rng *rand.Rand, opts *Options) {
		k := naiveOf(sparseContext(oneOf(rng, 63, 65, 130), oneOf(rng, 63, 64, 65, 70), 2+rng.IntN(3)))
		rules := must(collect(k.context().DirectBasis(t.Context(), 0, opts)))
		require.Equal(t, naiveOrder(withSupport(rules, 1)), naiveOrder(must(collect(k.context().DirectBasis(t.Context(), 1, opts)))))
		for range 20 {
			rule := oneOf(rng, rules...)
			require.Equal(t, k.directRule(ints(rule.Premise)), rule)

			set := NewSet(k.intent([]int{rng.IntN(len(k.rows))})...).Difference(NewSet(randomSubset(rng, k.width)...))
			set = set.Union(oneOf(rng, Set{}, NewSet(rng.IntN(k.width))))
			closure := set
			for _, rule := range rules {
				if rule.Premise.SubsetOf(set) {
					closure = closure.Union(rule.Conclusion)
				}
			}
			requireSet(t, k.closure(ints(set)), closure)
		}
	})
}

func TestDirectBasisPrunesBySupport(t *testing.T) {
	// All its rules would be far too many to list.
	k := denseContext(200, 100, 0.5)
	for _, opts := range []*Options{nil, {Transversals: MinimalTransversals}} {
		require.Empty(t, must(collect(k.DirectBasis(t.Context(), 40, opts))))
	}
}

func TestDirectBasesOfData(t *testing.T) {
	for name, want := range map[string][2]int{"zoo": {554, 6206}, "spect": {8358, 13257}, "nursery": {1675, 12034}, "votes": {88252, 239337}, "mushroom": {40996, 1922027}} {
		if want[0] > 10_000 && !longTests {
			continue
		}
		rules, pairs := must(collect(must(ReadFile(dataPath(t, "contexts", name+".dat.gz"))).DirectBasis(t.Context(), 0, nil))), 0
		for _, rule := range rules {
			pairs += rule.Conclusion.Len()
		}
		require.Equal(t, want, [2]int{len(rules), pairs}, name)
	}
}

// basisGiven tests every set of attributes against the definition of a relative pseudo-intent.
func (k naive) basisGiven(known []Rule) (rules []Rule) {
	for _, members := range subsets(k.intent(nil)) {
		set, closure := NewSet(members...), NewSet(k.closure(members)...)
		if closure != set && naiveClosure(slices.Concat(known, rules), set) == set {
			rules = append(rules, Rule{set, closure.Difference(set), len(k.extent(members)), 1})
		}
	}
	return naiveOrder(rules)
}

// someImplications returns rules that hold, with parts of closures for their conclusions.
func (k naive) someImplications(rng *rand.Rand) []Rule {
	rules := make([]Rule, rng.IntN(12))
	for i := range rules {
		premise := NewSet(randomSubset(rng, k.width)...).Intersection(NewSet(randomSubset(rng, k.width)...))
		rules[i] = Rule{Premise: premise, Conclusion: NewSet(k.closure(ints(premise))...).Intersection(NewSet(randomSubset(rng, k.width)...))}
	}
	return rules
}

func TestBasisGivenAgreesWithOracle(t *testing.T) {
	forSeeds(t, 1000, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceBasisPaths(t, rng, opts)
		k := smallNaive(rng)
		known := k.someImplications(rng)
		want := k.basisGiven(known)
		require.Equal(t, want, must(k.context().BasisGiven(t.Context(), known, opts)))

		// The race hides the engine that loses it.
		must(execute(t.Context(), opts, func(r *run) any {
			crosses, known := k.context().crosses, k.context().checkKnown(r, known)
			require.Equal(t, want, naiveOrder(basisByConcepts(r, crosses, 0, known)(r, new(atomic.Int64))))
			require.Equal(t, want, naiveOrder(basisByTransversals(r, crosses, span(0, k.width), known, new(atomic.Int64))))
			return nil
		}))
	})
}

func TestKnownRulesMustHold(t *testing.T) {
	k := parse("g1:abc g2:ab g3:c")
	known := []Rule{{Premise: letters(k, "a"), Conclusion: letters(k, "b")}, {Premise: letters(k, "a"), Conclusion: letters(k, "bc")}}
	const want = `fca: object "g2" breaks the known rule a → b, c: it lacks c`
	require.EqualError(t, errorOf(k.BasisGiven(t.Context(), known, nil)), want)
	explored, rules, err := k.Explore(t.Context(), known, nil, nil)
	require.EqualError(t, err, want)
	require.Same(t, k, explored)
	require.Equal(t, known, rules)
	require.Panics(t, func() {
		_, _ = k.BasisGiven(t.Context(), []Rule{{Premise: letters(k, "abc"), Conclusion: NewSet(3)}}, nil)
	})
}

// expertOn answers from a hidden context: with any counterexample, or with the first if rng is nil.
func expertOn(hidden *Context, rng *rand.Rand) Expert {
	return func(question Rule) (string, Set, error) {
		against := ints(hidden.Extent(question.Premise).Difference(hidden.Extent(question.Conclusion)))
		if len(against) == 0 {
			return "", Set{}, nil
		}
		g := against[0]
		if rng != nil {
			g = oneOf(rng, against...)
		}
		return hidden.Objects().At(g), hidden.Intent(NewSet(g)), nil
	}
}

// lecticOrder sorts rules by their premises: first comes the one that lacks the first attribute in which they differ.
func lecticOrder(rules []Rule) []Rule {
	key := func(s Set) []int { return append(ints(s), math.MaxInt) }
	slices.SortFunc(rules, func(a, b Rule) int { return slices.Compare(key(b.Premise), key(a.Premise)) })
	return rules
}

// explore runs an exploration to its end, and interrupts and resumes it at random. It shows each question to check.
func explore(t *testing.T, rng *rand.Rand, hidden *Context, known []Rule, opts *Options, check func(k naive, rules []Rule, question Rule)) (*Context, []Rule) {
	with(t, &explorePatience, oneOf(rng, 0, 50*time.Microsecond, time.Hour))
	k := hidden.Select(span(0, rng.IntN(1+hidden.Objects().Len())/oneOf(rng, 1, 100)), span(0, hidden.Attributes().Len()))
	seen, accepted, expert, stopsEvery := naiveOf(k), slices.Clone(known), expertOn(hidden, rng), oneOf(rng, 10, 1000)
	ask := func(question Rule) (string, Set, error) {
		if rng.IntN(stopsEvery) == 0 {
			return "", Set{}, errBroken
		}
		check(seen, accepted, question)
		name, row, err := expert(question)
		if name == "" {
			accepted = append(accepted, question)
		} else {
			seen.rows = append(seen.rows, tabulate(1, seen.width, func(_, m int) bool { return row.Has(m) }).rows...)
		}
		return name, row, err
	}
	for {
		var err error
		k, known, err = k.Explore(t.Context(), known, ask, opts)
		if err != errBroken {
			require.NoError(t, err)
			require.Equal(t, seen, naiveOf(k))
			return k, known
		}
	}
}

// recounted returns rules with their support in a context.
func recounted(k *Context, rules []Rule) []Rule {
	counted := []Rule{}
	for _, rule := range rules {
		counted = append(counted, Rule{rule.Premise, rule.Conclusion.Difference(rule.Premise), k.Extent(rule.Premise).Len(), 1})
	}
	return counted
}

func TestExploreAgreesWithOracle(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, rng *rand.Rand, opts *Options) {
		forceBasisPaths(t, rng, opts)
		hidden := smallNaive(rng)
		hidden.rows = hidden.rows[:min(len(hidden.rows), 12)] // the oracle works out the whole basis for each question
		known := oneOf(rng, nil, hidden.someImplications(rng))
		k, rules := explore(t, rng, hidden.context(), known, opts, func(k naive, rules []Rule, question Rule) {
			require.Equal(t, lecticOrder(k.basisGiven(rules))[0], question)
		})
		require.Equal(t, recounted(k, slices.Concat(known, lecticOrder(hidden.basisGiven(known)))), rules)
	})
}

func TestExploreAcrossWordEdges(t *testing.T) {
	forSeeds(t, 15, func(t *testing.T, rng *rand.Rand, opts *Options) {
		hidden := randomNaive(rng, 2+rng.IntN(5), oneOf(rng, 63, 64, 65, 130))
		if rng.IntN(2) == 0 {
			hidden = tabulate(8, hidden.width, func(int, int) bool { return rng.IntN(2) == 0 })
		}
		known := hidden.someImplications(rng)
		k, rules := explore(t, rng, hidden.context(), known, opts, func(naive, []Rule, Rule) {})
		require.Equal(t, recounted(k, lecticOrder(must(hidden.context().BasisGiven(t.Context(), known, opts)))), rules[len(known):])
	})
}

// Here a node has enough rows to transpose them, and then gains more.
func TestExploreWithManyCounterexamples(t *testing.T) {
	hidden := typedContext(400, 8, 3, 0.3, false)
	k, rules, err := hidden.Select(Set{}, span(0, 24)).Explore(t.Context(), nil, expertOn(hidden, nil), nil)
	require.NoError(t, err)
	require.Equal(t, recounted(k, lecticOrder(must(hidden.Basis(t.Context(), nil)))), rules)
}

// fewRulesContext lacks one attribute in each object, but for some that lack two. So it has few rules, and nearly 2ⁿ concepts.
func fewRulesContext(n int) *Context {
	return generated(n, n, func(g int) []int {
		return upTo(n, func(m int) bool { return m != g && (g%10 != 0 || m != (g+13)%n) })
	})
}

func TestExploreSkipsIntentsWithoutQuestions(t *testing.T) {
	hidden := fewRulesContext(70)
	k, rules, err := hidden.Select(Set{}, span(0, 70)).Explore(t.Context(), nil, expertOn(hidden, nil), nil)
	require.NoError(t, err)
	require.Len(t, rules, 7)
	require.Equal(t, recounted(k, lecticOrder(must(hidden.Basis(t.Context(), nil)))), rules)
}

func TestExploreRefusesWhatIsNoCounterexample(t *testing.T) {
	k := parse("g1:abc g2:a g3:")
	known := []Rule{{letters(k, "b"), letters(k, "a"), 1, 1}}
	for row, want := range map[string]string{
		"a":   `fca: object "x" is no counterexample to c → a, b: it lacks c of the premise`,
		"abc": `fca: object "x" is no counterexample to c → a, b: it has all of the conclusion`,
		"bc":  `fca: object "x" breaks the known rule b → a: it lacks a`,
	} {
		explored, rules, err := k.Explore(t.Context(), known, func(Rule) (string, Set, error) { return "x", letters(k, row), nil }, nil)
		require.EqualError(t, err, want)
		require.Same(t, k, explored)
		require.Equal(t, known, rules)
	}
	_, _, err := identityContext(10_000).Explore(t.Context(), nil, nil, nil)
	require.ErrorIs(t, err, ErrLimit)
}

func TestExploreKeepsTheAnswerThatCancels(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, rules, err := parse(bazin).Explore(ctx, nil, func(Rule) (string, Set, error) {
		cancel()
		return "", Set{}, nil
	}, nil)
	require.ErrorIs(t, err, context.Canceled)
	require.Len(t, rules, 1)
}

// The rules of a scale are those that hold when every cell that it allows occurs, be it in the data or not.
func TestScaleRulesAgreeWithOracle(t *testing.T) {
	numbers := strings.Fields("5 10 15 20 25 30 35 ?")
	columns := []struct {
		scale Scale
		cells []string
	}{
		{Nominal(), strings.Fields("red green blue ?")},
		{MultiValued(), []string{"p", "q", "p, q", "?"}},
		{Boolean(false), strings.Fields("yes no partial ?")},
		{Boolean(true), []string{"yes", "no", "yes (plugin)", "yes (paid)", "partial", "partial (beta)", "?"}},
		{Bins(10, 20, 30), numbers},
		{Ordinal("10", "20", "30"), numbers},
		{Interordinal("10", "20", "30"), numbers},
	}
	forSeeds(t, 200, func(t *testing.T, rng *rand.Rand, opts *Options) {
		a, b := oneOf(rng, columns...), oneOf(rng, columns...)
		var rows [][]string
		for _, x := range a.cells {
			for _, y := range b.cells {
				rows = append(rows, []string{x, y})
			}
		}
		table := must(NewTable([]string{"a", "b"}, slices.Values(rows), &TableOptions{NoKey: true}))
		k := must(table.Context(map[string]Scale{"a": a.scale, "b": b.scale}))
		dropped := oneOf(rng, Set{}, NewSet(randomSubset(rng, k.Attributes().Len())...))
		k = k.Select(span(0, len(rows)), span(0, k.Attributes().Len()).Difference(dropped))

		some := k.Select(NewSet(randomSubset(rng, len(rows))...), span(0, k.Attributes().Len()))
		rules := must(some.ScaleRules(t.Context(), opts))
		require.Equal(t, naiveOrder(recounted(some, rules)), rules)
		whole := naiveOf(k)
		for _, set := range subsets(whole.intent(nil)) {
			require.Equal(t, NewSet(whole.closure(set)...), naiveClosure(rules, NewSet(set...)))
		}
		require.Empty(t, must(k.BasisGiven(t.Context(), rules, opts)))
	})
	require.Empty(t, must(parse(bazin).ScaleRules(t.Context(), nil)))
}

func TestWideContextsHaveQuickBases(t *testing.T) {
	for _, k := range []*Context{denseContext(6, 250, 0.5), denseContext(10, 60, 0.5), denseContext(7, 2100, 0.5)} {
		rules := must(k.Basis(t.Context(), nil))
		require.Equal(t, rules, naiveOrder(must(collect(k.PseudoIntents(t.Context(), nil)))))
		require.Equal(t, withSupport(rules, 2), must(k.AssociationRules(t.Context(), 2, 1, nil)))
		require.Equal(t, rules[1:], must(k.BasisGiven(t.Context(), rules[:1], nil)))
		if k.Attributes().Len() < 1000 {
			require.Equal(t, byConcepts(t, k, 0), rules)
		}
	}
}

// A foreign enumerator lists all transversals, as it knows of no bounds. It must give the same rules.
func TestDirectBasisUsesTheEnumerator(t *testing.T) {
	k, listed := denseContext(30, 15, 0.5), 0
	counting := reordering(func(sets []Set) { listed += len(sets) })
	rules := naiveOrder(must(collect(k.DirectBasis(t.Context(), 2, &Options{Workers: 1, Transversals: counting}))))
	require.Equal(t, naiveOrder(must(collect(k.DirectBasis(t.Context(), 2, nil)))), rules)
	require.Greater(t, listed, len(rules))
}
